//! Weights times tokens, where a pass spends nearly all its time.
//!
//! A thread takes a stripe of the weights' rows. It widens a part of each row into a panel that stays in the
//! processor's cache, and runs all tokens past it, a tile of one or two vectors at a time. A tile's sums for several
//! rows stay in registers. Meanwhile the next stripe is fetched from memory.

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::columns::Columns;
use super::lanes;
use crate::raw::{CACHE_LINE, prefetch};
use crate::weights::Stored;
use crate::widen::widen;

/// How much of a row a panel holds: whole blocks of every quantised format.
const DEPTH: usize = 256;
/// Rows come in multiples of this. Twelve sums hide the delay of a multiplication, and fit AVX2's sixteen registers.
const ROWS: usize = 12;
/// Up to this many tokens stay in the cache themselves. More are run past a taller panel, to read them less often.
const FEW_TOKENS: usize = 64;
const TALL: usize = 4 * ROWS;

/// The extra cache line keeps the rows from competing for the same places in the cache.
#[derive(Clone)]
#[repr(align(64))]
struct PanelRow([f32; DEPTH + CACHE_LINE / 4]);

pub fn product(arch: Arch, weight: &Stored, bias: Option<&[f32]>, input: &Columns) -> Columns {
    let Columns { tokens, width, .. } = *input;
    let (buffer, start) = pack(input, lanes(arch));
    let tiles = &buffer[start..];
    let (rows, height) = (weight.shape[0], if width <= FEW_TOKENS { ROWS } else { TALL });
    let mut numbers = vec![0.0; rows.next_multiple_of(ROWS) * width];
    numbers.chunks_mut(width).zip(bias.unwrap_or_default()).for_each(|(sums, &bias)| sums.fill(bias));
    let row_size = weight.size_of(weight.row_length());
    let stripes = numbers.par_chunks_mut(height * width).zip(weight.bytes().par_chunks(height * row_size));
    // Short runs of stripes let a free thread take over from one that the system has paused.
    stripes.with_max_len(240 / height).for_each_init(
        || vec![PanelRow([0.0; _]); height],
        |panel, (sums, bytes)| arch.dispatch(Stripe { weight, bytes, tiles, width, panel, sums }),
    );
    numbers.truncate(rows * width);
    Columns { tokens, width, numbers }
}

/// Lays the input out in the order that it is read in: by part of a row, then by tile, then by feature. It starts at the
/// returned index, on a cache line.
fn pack(input: &Columns, lanes: usize) -> (Vec<f32>, usize) {
    let mut buffer: Vec<f32> = Vec::with_capacity(input.numbers.len() + CACHE_LINE);
    let start = buffer.as_ptr().align_offset(CACHE_LINE);
    buffer.resize(start, 0.0);
    for part in input.numbers.chunks(DEPTH * input.width) {
        for first in (0..input.width).step_by(2 * lanes) {
            let end = input.width.min(first + 2 * lanes);
            part.chunks_exact(input.width).for_each(|feature| buffer.extend_from_slice(&feature[first..end]));
        }
    }
    (buffer, start)
}

struct Stripe<'a> {
    weight: &'a Stored,
    /// The stripe's rows.
    bytes: &'a [u8],
    tiles: &'a [f32],
    width: usize,
    panel: &'a mut [PanelRow],
    /// `width` for each row.
    sums: &'a mut [f32],
}

impl WithSimd for Stripe<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { weight, bytes, tiles, width, panel, sums } = self;
        let (sums, tiles) = (S::as_mut_simd_f32s(sums).0, S::as_simd_f32s(tiles).0);
        let vectors = width / S::F32_LANES;
        let (row_size, part_size) = (weight.size_of(weight.row_length()), weight.size_of(DEPTH));
        let panel = &mut panel[..sums.len() / vectors];

        // Each tile prefetches once for every `ROWS` weights, and together they cover the next stripe.
        let step = bytes.len().div_ceil(panel.len() / ROWS * weight.row_length() * vectors.div_ceil(2));
        let mut ahead = Ahead { address: bytes.as_ptr_range().end, step };

        for (part, tiles) in tiles.chunks(DEPTH * vectors).enumerate() {
            let depth = tiles.len() / vectors;
            let stored = part * part_size..row_size.min((part + 1) * part_size);
            for (row, bytes) in panel.iter_mut().zip(bytes.chunks_exact(row_size)) {
                widen(weight.format, &bytes[stored.clone()], &mut row.0[..depth]);
            }
            for (index, tile) in tiles.chunks(2 * depth).enumerate() {
                let sums = &mut sums[2 * index..];
                if tile.len() == depth {
                    multiply::<S, ROWS, 1, 1>(simd, panel, tile, sums, vectors, &mut ahead);
                } else if S::REGISTER_COUNT >= 32 {
                    multiply::<S, ROWS, 2, 1>(simd, panel, tile, sums, vectors, &mut ahead);
                } else {
                    multiply::<S, { ROWS / 2 }, 2, 2>(simd, panel, tile, sums, vectors, &mut ahead);
                }
            }
        }
    }
}

/// Where prefetching has got to.
struct Ahead {
    address: *const u8,
    step: usize,
}

/// Adds the panel times a tile of `V` vectors to the sums, `R` rows and `F` features at a time. A row's sums are
/// `stride` after the last's.
#[inline(always)]
fn multiply<S: Simd, const R: usize, const V: usize, const F: usize>(
    simd: S,
    panel: &[PanelRow],
    tile: &[S::f32s],
    sums: &mut [S::f32s],
    stride: usize,
    ahead: &mut Ahead,
) {
    let (turns, odd) = tile.as_chunks::<V>().0.as_chunks::<F>();
    for (group, rows) in panel.as_chunks::<R>().0.iter().enumerate() {
        let sums = &mut sums[group * R * stride..];
        let mut held = [[simd.splat_f32s(0.0); V]; R];
        for (features, turn) in turns.iter().zip(0..DEPTH / F) {
            prefetch(ahead.address);
            ahead.address = ahead.address.wrapping_add(ahead.step);
            for (index, inputs) in features.iter().enumerate() {
                add_feature(simd, &mut held, rows, F * turn + index, *inputs);
            }
        }
        if let [last] = odd {
            add_feature(simd, &mut held, rows, F * turns.len(), *last);
        }
        for row in 0..R {
            for vector in 0..V {
                let sum = &mut sums[row * stride + vector];
                *sum = simd.add_f32s(*sum, held[row][vector]);
            }
        }
    }
}

#[inline(always)]
fn add_feature<S: Simd, const R: usize, const V: usize>(
    simd: S,
    sums: &mut [[S::f32s; V]; R],
    rows: &[PanelRow; R],
    feature: usize,
    inputs: [S::f32s; V],
) {
    for (sums, row) in sums.iter_mut().zip(rows) {
        let weight = simd.splat_f32s(row.0[feature]);
        for (sum, input) in sums.iter_mut().zip(inputs) {
            *sum = simd.mul_add_e_f32s(weight, input, *sum);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use candle_core::quantized::{GgmlDType::*, QTensor};
    use candle_core::{Device, Tensor};

    use super::*;

    fn wave(rows: usize, length: usize) -> Tensor {
        let numbers = (0..rows * length).map(|index| ((index * index % 1009) as f32).sin());
        Tensor::from_iter(numbers, &Device::Cpu).unwrap().reshape((rows, length)).unwrap()
    }

    #[test]
    fn every_format_and_awkward_shape_gives_candles_product_of_the_widened_weights() {
        let quantised = [Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q2K, Q3K, Q4K, Q5K, Q6K].map(|format| (format, 13, 512, 3));
        let plain = [(F32, 1, 1, 1), (F16, 12, 257, 17), (BF16, 61, 300, 73), (Q8_0, 250, 288, 40)];
        for (format, rows, length, tokens) in quantised.into_iter().chain(plain) {
            let weight = QTensor::quantize(&wave(rows, length), format).unwrap();
            let (input, bias) = (wave(tokens, length), wave(1, rows));
            let widened = weight.dequantize(&Device::Cpu).unwrap();
            let expected = input.matmul(&widened.t().unwrap()).unwrap().broadcast_add(&bias).unwrap();

            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(file.path(), weight.data().unwrap()).unwrap();
            let stored = Stored::new(&Arc::new(crate::raw::map(file.path()).unwrap()), 0, format, &[rows, length]);
            let (stored, bias) = (stored.unwrap(), bias.to_vec2().unwrap().remove(0));
            for arch in [Arch::new(), Arch::Scalar] {
                let input = Columns::from_rows(&input.to_vec2().unwrap(), lanes(arch));
                let ours = product(arch, &stored, Some(&bias), &input).to_rows().concat();
                let theirs = expected.to_vec2::<f32>().unwrap().concat();
                assert_eq!(ours.len(), theirs.len());
                assert!(ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() < 5e-4), "{format:?}");
            }
        }
    }
}
