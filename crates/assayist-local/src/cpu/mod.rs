//! The forward pass on the processor, with vector instructions that are chosen at run time.
//!
//! Weights are widened from their file as they are needed, and all sums are 32-bit. A vector's lanes are different
//! tokens or positions, and each sum is taken in one fixed order. So a token's logits are the same to the last bit,
//! whatever shares its pass and however many threads there are.

mod attention;
mod columns;
mod exp;
mod product;
mod store;

use anyhow::Result;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use self::columns::Columns;
use self::exp::exp;
pub use self::store::Store;
use crate::backend::{Backend, Linear, Norm, PassSize, Span};
use crate::cache::PageCopy;
use crate::config::Config;
use crate::weights::Stored;

/// The numbers that are worth handing to another thread.
const SHARE: usize = 1 << 14;

pub struct Cpu {
    pub config: Config,
    pub arch: Arch,
}

pub struct Plan {
    spans: Vec<Span>,
    /// A feature for each of the rotary frequencies.
    cos: Columns,
    sin: Columns,
}

impl Cpu {
    /// Compiles `work`, and whatever is always inlined into it, for each instruction set. Given to `dispatch` directly,
    /// a closure is called through a wrapper that is not inlined, and gets none of them.
    fn vectorised(&self, work: impl FnOnce()) {
        self.arch.dispatch(work);
    }
}

/// How many numbers a vector holds.
fn lanes(arch: Arch) -> usize {
    struct Lanes;
    impl WithSimd for Lanes {
        type Output = usize;

        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }
    arch.dispatch(Lanes)
}

impl Backend for Cpu {
    type Values = Columns;
    type Matrix = Stored;
    type Vector = Vec<f32>;
    type Store = Store;
    type Plan = Plan;

    fn pass_size(&self) -> PassSize {
        PassSize { most: 256, least: 8, unit: lanes(self.arch) }
    }

    fn matrix(&self, stored: &Stored) -> Result<Stored> {
        Ok(stored.clone())
    }

    fn vector(&self, numbers: Vec<f32>) -> Result<Vec<f32>> {
        Ok(numbers)
    }

    fn values(&self, rows: &[Vec<f32>]) -> Result<Columns> {
        Ok(Columns::from_rows(rows, lanes(self.arch)))
    }

    fn rows(&self, values: &Columns) -> Result<Vec<Vec<f32>>> {
        Ok(values.to_rows())
    }

    fn select(&self, values: &Columns, tokens: &[usize]) -> Result<Columns> {
        self.values(&tokens.iter().map(|&token| values.token(token, 0).collect()).collect::<Vec<_>>())
    }

    fn add(&self, mut sum: Columns, change: &Columns) -> Result<Columns> {
        sum.numbers.iter_mut().zip(&change.numbers).for_each(|(sum, change)| *sum += change);
        Ok(sum)
    }

    fn normalise(&self, values: &Columns, norm: &Norm<Self>) -> Result<Columns> {
        let mut normed = values.clone();
        for features in normed.numbers.chunks_mut(norm.size * values.width) {
            self.vectorised(
                #[inline(always)]
                || normalise(features, values.width, norm, self.config.norm_epsilon),
            );
        }
        Ok(normed)
    }

    fn project(&self, values: &Columns, linear: &Linear<Self>) -> Result<Columns> {
        Ok(product::product(self.arch, &linear.weight, linear.bias.as_deref(), values))
    }

    fn activate(&self, mut up: Columns, gate: Option<Columns>) -> Result<Columns> {
        up.numbers.par_chunks_mut(SHARE).enumerate().for_each(|(index, up)| {
            let gate = gate.as_ref().map(|gate| &gate.numbers[index * SHARE..]);
            self.vectorised(
                #[inline(always)]
                || activate(up, gate),
            );
        });
        Ok(up)
    }

    fn plan(&self, spans: Vec<Span>) -> Result<Plan> {
        let [cos, sin] = self.config.rotation(spans.iter().flat_map(|span| span.positions.clone()));
        Ok(Plan { spans, cos: self.values(&cos)?, sin: self.values(&sin)? })
    }

    fn rotate(&self, mut heads: Columns, plan: &Plan) -> Result<Columns> {
        let width = heads.width;
        // The features that turn together are this far apart.
        let distance = if self.config.rotates_neighbours { 1 } else { self.config.head_size / 2 };
        for head in heads.numbers.chunks_mut(self.config.head_size * width) {
            let turns = plan.cos.numbers.chunks(distance * width).zip(plan.sin.numbers.chunks(distance * width));
            for (pairs, (cos, sin)) in head.chunks_mut(2 * distance * width).zip(turns) {
                let (firsts, seconds) = pairs.split_at_mut(distance * width);
                for ((x, y), (cos, sin)) in firsts.iter_mut().zip(seconds).zip(cos.iter().zip(sin)) {
                    (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
                }
            }
        }
        Ok(heads)
    }

    fn grow(&self, store: &mut Store, pages: usize, _: usize) -> Result<()> {
        store.grow(pages, &self.config);
        Ok(())
    }

    fn write(&self, store: &mut Store, layer: usize, plan: &Plan, new: [&Columns; 2]) -> Result<()> {
        self.vectorised(
            #[inline(always)]
            || store.write(layer, &plan.spans, new),
        );
        Ok(())
    }

    fn copy(&self, store: &mut Store, layer: usize, copy: &PageCopy) -> Result<()> {
        store.copy(layer, copy);
        Ok(())
    }

    fn attend(&self, store: &Store, layer: usize, plan: &Plan, queries: &Columns) -> Result<Columns> {
        Ok(attention::Attention { config: &self.config, store, layer, queries }.mix(self.arch, &plan.spans))
    }

    fn weigh(&self, store: &Store, layer: usize, plan: &Plan, queries: &Columns) -> Result<Vec<f32>> {
        Ok(attention::Attention { config: &self.config, store, layer, queries }.mean_weights(&plan.spans[0]))
    }
}

#[inline(always)]
fn normalise(features: &mut [f32], width: usize, norm: &Norm<Cpu>, epsilon: f32) {
    let size = norm.size as f32;
    if norm.bias.is_some() {
        let mut sums = vec![0.0; width];
        for feature in features.chunks(width) {
            sums.iter_mut().zip(feature).for_each(|(sum, number)| *sum += number);
        }
        for feature in features.chunks_mut(width) {
            feature.iter_mut().zip(&sums).for_each(|(number, sum)| *number -= sum / size);
        }
    }
    let mut squares = vec![0.0; width];
    for feature in features.chunks(width) {
        squares.iter_mut().zip(feature).for_each(|(sum, number)| *sum += number * number);
    }
    let scales: Vec<f32> = squares.iter().map(|sum| (sum / size + epsilon).sqrt().recip()).collect();
    for (index, feature) in features.chunks_mut(width).enumerate() {
        let (weight, bias) = (norm.weight[index], norm.bias.as_ref().map_or(0.0, |bias| bias[index]));
        feature.iter_mut().zip(&scales).for_each(|(number, scale)| *number = *number * scale * weight + bias);
    }
}

#[inline(always)]
fn activate(up: &mut [f32], gate: Option<&[f32]>) {
    if let Some(gate) = gate {
        for (up, &gate) in up.iter_mut().zip(gate) {
            *up *= gate / (1.0 + exp(-gate));
        }
    } else {
        // (1 + tanh y) / 2 is 1 / (1 + exp(-2y)).
        let slope = (8.0 / std::f32::consts::PI).sqrt();
        for up in up {
            *up /= 1.0 + exp(-slope * (*up + 0.044715 * *up * *up * *up));
        }
    }
}
