//! From weights as they are stored to 32-bit floats, which hold each of them exactly.
//!
//! The loops here are written for the compiler to turn into vector instructions, and are inlined into callers that have
//! chosen an instruction set. candle's loops for quantised blocks take a cycle or more for each weight, which is as long
//! as multiplying it by sixteen tokens, so the formats in the usual Q8_0 and Q4_K_M files have their own.

use candle_core::quantized::k_quants::{BlockQ2K, BlockQ3K, BlockQ4_0, BlockQ4_1, BlockQ5_1, BlockQ5K};
use candle_core::quantized::{GgmlDType, GgmlType};

use crate::raw::blocks;

/// Formats that llama.cpp uses only for values in passing, and never writes to a model's file.
pub const NOT_FOR_WEIGHTS: [GgmlDType; 2] = [GgmlDType::Q8_1, GgmlDType::Q8K];

#[inline(always)]
pub fn widen(format: GgmlDType, bytes: &[u8], numbers: &mut [f32]) {
    match format {
        GgmlDType::F32 => each(bytes, numbers, f32::from_le_bytes),
        GgmlDType::BF16 => each(bytes, numbers, |bytes| f32::from_bits(u32::from(u16::from_le_bytes(bytes)) << 16)),
        GgmlDType::F16 => each(bytes, numbers, from_f16),
        GgmlDType::Q8_0 => from_q8_0(bytes, numbers),
        GgmlDType::Q4_0 => BlockQ4_0::to_float(blocks(bytes), numbers),
        GgmlDType::Q4_1 => BlockQ4_1::to_float(blocks(bytes), numbers),
        GgmlDType::Q5_0 => from_q5_0(bytes, numbers),
        GgmlDType::Q5_1 => BlockQ5_1::to_float(blocks(bytes), numbers),
        GgmlDType::Q2K => BlockQ2K::to_float(blocks(bytes), numbers),
        GgmlDType::Q3K => BlockQ3K::to_float(blocks(bytes), numbers),
        GgmlDType::Q4K => from_q4_k(bytes, numbers),
        GgmlDType::Q5K => BlockQ5K::to_float(blocks(bytes), numbers),
        GgmlDType::Q6K => from_q6_k(bytes, numbers),
        GgmlDType::Q8_1 | GgmlDType::Q8K => unreachable!("{format:?} is refused as the weights are read"),
    }
}

#[inline(always)]
fn each<const SIZE: usize>(bytes: &[u8], numbers: &mut [f32], convert: impl Fn([u8; SIZE]) -> f32) {
    for (number, stored) in numbers.iter_mut().zip(bytes.as_chunks().0) {
        *number = convert(*stored);
    }
}

/// Each `N` numbers, with the `SIZE` bytes that they are stored in.
#[inline(always)]
fn each_block<'a, const N: usize, const SIZE: usize>(
    bytes: &'a [u8],
    numbers: &'a mut [f32],
) -> impl Iterator<Item = (&'a mut [f32; N], &'a [u8; SIZE])> {
    // Without the barrier, the compiler may make a vector of one number from each of several blocks, which is slow.
    numbers.as_chunks_mut().0.iter_mut().zip(bytes.as_chunks().0).inspect(|_| std::hint::black_box(()))
}

#[inline(always)]
fn from_f16(bytes: [u8; 2]) -> f32 {
    const EXPONENT_OFFSET: u32 = (127 - 15) << 23;
    const SMALLEST: f32 = 1.0 / (1 << 24) as f32;
    let bits = u32::from(u16::from_le_bytes(bytes));
    let (sign, size) = (bits >> 15 << 31, bits & 0x7fff);
    let size = match size {
        ..0x400 => (size as f32 * SMALLEST).to_bits(),
        0x400..0x7c00 => (size << 13) + EXPONENT_OFFSET,
        _ => size << 13 | 0x7f80_0000,
    };
    f32::from_bits(sign | size)
}

/// A block is a 16-bit scale and 32 signed bytes.
#[inline(always)]
fn from_q8_0(bytes: &[u8], numbers: &mut [f32]) {
    for (numbers, block) in each_block::<32, 34>(bytes, numbers) {
        let [low, high, steps @ ..] = *block;
        let scale = from_f16([low, high]);
        for (number, step) in numbers.iter_mut().zip(steps) {
            *number = f32::from(step as i8) * scale;
        }
    }
}

/// A block is a 16-bit scale, the high bits of 32 weights, and their 4 low bits.
#[inline(always)]
fn from_q5_0(bytes: &[u8], numbers: &mut [f32]) {
    for (numbers, block) in each_block::<32, 22>(bytes, numbers) {
        let (scale, lows): (_, [u8; 16]) = (from_f16([block[0], block[1]]), std::array::from_fn(|at| block[6 + at]));
        for (half, numbers) in numbers.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let highs = i32::from(u16::from_le_bytes([block[2 + 2 * half], block[3 + 2 * half]]));
            for (index, (number, low)) in numbers.iter_mut().zip(lows).enumerate() {
                let step = i32::from(low) >> (half * 4) & 15 | (highs >> index & 1) << 4;
                *number = (step - 16) as f32 * scale;
            }
        }
    }
}

/// A block is two 16-bit floats, eight 6-bit scales and minimums, and eight runs of 32 weights of 4 bits.
#[inline(always)]
fn from_q4_k(bytes: &[u8], numbers: &mut [f32]) {
    for (numbers, block) in each_block::<256, 144>(bytes, numbers) {
        let (scale, minimum) = (from_f16([block[0], block[1]]), from_f16([block[2], block[3]]));
        let (packed, steps) = (&block[4..16], block[16..].as_chunks::<32>().0);
        for (run, numbers) in numbers.as_chunks_mut::<32>().0.iter_mut().enumerate() {
            // The last four of each have their two highest bits above the first four.
            let (run_scale, run_minimum) = match run {
                0..4 => (packed[run] & 63, packed[run + 4] & 63),
                _ => (packed[run + 4] & 15 | packed[run - 4] >> 6 << 4, packed[run + 4] >> 4 | packed[run] >> 6 << 4),
            };
            let (scale, minimum) = (scale * f32::from(run_scale), minimum * f32::from(run_minimum));
            for (number, step) in numbers.iter_mut().zip(steps[run / 2]) {
                *number = scale * (i32::from(step) >> (run % 2 * 4) & 15) as f32 - minimum;
            }
        }
    }
}

/// A block is the 4 low bits of 256 weights, their 2 high bits, a signed byte to scale each 16, and a 16-bit scale.
#[inline(always)]
fn from_q6_k(bytes: &[u8], numbers: &mut [f32]) {
    for (numbers, block) in each_block::<256, 210>(bytes, numbers) {
        let (lows, highs) = (block[..128].as_chunks::<16>().0, block[128..192].as_chunks::<16>().0);
        let scale = from_f16([block[208], block[209]]);
        for (run, numbers) in numbers.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            // Each half of the block goes twice through its low bytes, and four times through its high ones.
            let (half, place) = (run / 8, run % 8);
            let (lows, highs) = (lows[half * 4 + place % 4], highs[half * 2 + place % 2]);
            let scale = scale * f32::from(block[192 + run] as i8);
            for (number, (low, high)) in numbers.iter_mut().zip(lows.into_iter().zip(highs)) {
                let step = i32::from(low) >> (place / 4 * 4) & 15 | (i32::from(high) >> (place / 2 * 2) & 3) << 4;
                *number = scale * (step - 32) as f32;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use candle_core::quantized::ggml_file::qtensor_from_ggml;
    use candle_core::{DType, Device, Tensor};

    use super::*;

    #[test]
    fn our_own_loops_give_candles_numbers_for_any_block() {
        // The bytes at odd places stay below 0x7c, so that every scale is finite.
        let byte = |index: usize| (index * index % 1021 % if index % 2 == 1 { 0x7c } else { 256 }) as u8;
        for format in [GgmlDType::Q8_0, GgmlDType::Q5_0, GgmlDType::Q4K, GgmlDType::Q6K] {
            let bytes: Vec<u8> = (0..20 * format.type_size()).map(byte).collect();
            let mut ours = vec![0.0; 20 * format.block_size()];
            widen(format, &bytes, &mut ours);
            let theirs = qtensor_from_ggml(format, &bytes, vec![ours.len()], &Device::Cpu).unwrap();
            assert_eq!(ours, theirs.dequantize(&Device::Cpu).unwrap().to_vec1::<f32>().unwrap(), "{format:?}");
        }
    }

    #[test]
    fn every_16_bit_float_is_widened_as_candle_does_it() {
        let bytes: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
        for (format, dtype) in [(GgmlDType::F16, DType::F16), (GgmlDType::BF16, DType::BF16)] {
            let mut ours = vec![0.0; 1 << 16];
            widen(format, &bytes, &mut ours);
            let theirs = Tensor::from_raw_buffer(&bytes, dtype, &[1 << 16], &Device::Cpu).unwrap();
            for (ours, theirs) in ours.iter().zip(theirs.to_dtype(DType::F32).unwrap().to_vec1::<f32>().unwrap()) {
                assert!(ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan(), "{ours} {theirs}");
            }
        }
    }
}
