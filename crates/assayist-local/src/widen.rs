//! From weights as they are stored to 32-bit floats, which hold each of them exactly.
//!
//! The loops here are written for the compiler to turn into vector instructions, and are inlined into callers that have
//! chosen an instruction set.

use candle_core::quantized::k_quants::{
    BlockQ2K, BlockQ3K, BlockQ4_0, BlockQ4_1, BlockQ4K, BlockQ5_0, BlockQ5_1, BlockQ5K, BlockQ6K,
};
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
        GgmlDType::Q5_0 => BlockQ5_0::to_float(blocks(bytes), numbers),
        GgmlDType::Q5_1 => BlockQ5_1::to_float(blocks(bytes), numbers),
        GgmlDType::Q2K => BlockQ2K::to_float(blocks(bytes), numbers),
        GgmlDType::Q3K => BlockQ3K::to_float(blocks(bytes), numbers),
        GgmlDType::Q4K => BlockQ4K::to_float(blocks(bytes), numbers),
        GgmlDType::Q5K => BlockQ5K::to_float(blocks(bytes), numbers),
        GgmlDType::Q6K => BlockQ6K::to_float(blocks(bytes), numbers),
        GgmlDType::Q8_1 | GgmlDType::Q8K => unreachable!("{format:?} is refused as the weights are read"),
    }
}

#[inline(always)]
fn each<const SIZE: usize>(bytes: &[u8], numbers: &mut [f32], convert: impl Fn([u8; SIZE]) -> f32) {
    for (number, stored) in numbers.iter_mut().zip(bytes.as_chunks().0) {
        *number = convert(*stored);
    }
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

/// A block is a 16-bit scale and 32 signed bytes. candle's own loop for it is built without AVX2.
#[inline(always)]
fn from_q8_0(bytes: &[u8], numbers: &mut [f32]) {
    for (numbers, block) in numbers.as_chunks_mut::<32>().0.iter_mut().zip(bytes.as_chunks::<34>().0) {
        let [low, high, steps @ ..] = *block;
        let scale = from_f16([low, high]);
        for (number, step) in numbers.iter_mut().zip(steps) {
            *number = f32::from(step as i8) * scale;
        }
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{DType, Device, Tensor};

    use super::*;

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
