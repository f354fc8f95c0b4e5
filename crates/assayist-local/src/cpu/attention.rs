//! Attention over the store's pages, for a few queries of one key-value head at a time.
//!
//! A position that a query may not see gets a weight of exactly 0, which changes no sum. So it does not matter which
//! queries are taken together.

use std::ops::Range;

use pulp::{Arch, Scalar, Simd, WithSimd};
use rayon::prelude::*;

use super::columns::Columns;
use super::exp::exp;
use super::store::{Block, KEYS, Store, VALUES};
use crate::backend::Span;
use crate::cache::PAGE;
use crate::config::Config;
use crate::raw::{CACHE_LINE, prefetch};

/// The most queries whose sums fit AVX2's registers.
const MOST_QUERIES: usize = 6;

/// A page takes about half as long to go through as to come from memory.
const PAGES_AHEAD: usize = 2;

/// A number for each of a page's positions, or of a block's features.
type Row = [f32; PAGE];

#[derive(Clone, Copy)]
pub struct Attention<'a> {
    pub config: &'a Config,
    pub store: &'a Store,
    pub layer: usize,
    pub queries: &'a Columns,
}

#[derive(Clone, Copy)]
struct Query {
    token: usize,
    position: usize,
    head: usize,
}

/// Queries of one sequence and key-value head, in the order of their positions.
#[derive(Clone, Copy)]
struct Job<'a> {
    attention: Attention<'a>,
    pages: &'a [usize],
    kv_head: usize,
    queries: &'a [Query],
}

impl Attention<'_> {
    /// Each head's mix of values.
    pub fn mix(self, arch: Arch, spans: &[Span]) -> Columns {
        let Config { heads, kv_heads, head_size, .. } = *self.config;
        let group = heads / kv_heads;
        let (mut lists, mut first_token) = (Vec::new(), 0);
        for span in spans {
            for kv_head in 0..kv_heads {
                let queries = span.positions.clone().zip(first_token..).flat_map(|(position, token)| {
                    (kv_head * group..(kv_head + 1) * group).map(move |head| Query { token, position, head })
                });
                lists.push((&span.pages, kv_head, Vec::from_iter(queries)));
            }
            first_token += span.positions.len();
        }
        let jobs = lists.iter().flat_map(|&(pages, kv_head, ref queries)| {
            queries.chunks(MOST_QUERIES).map(move |queries| Job { attention: self, pages, kv_head, queries })
        });
        let jobs: Vec<Job> = jobs.collect();
        let results: Vec<Vec<Row>> = jobs.par_iter().map(|&job| arch.dispatch(job)).collect();

        let mut mixed = Columns { numbers: vec![0.0; self.queries.numbers.len()], ..*self.queries };
        for (job, result) in jobs.iter().zip(results) {
            for (query, rows) in job.queries.iter().zip(result.chunks(self.store.blocks_in_head())) {
                let features = mixed.numbers[query.head * head_size * mixed.width..].chunks_exact_mut(mixed.width);
                for (feature, number) in features.zip(&rows.as_flattened()[..head_size]) {
                    feature[query.token] = *number;
                }
            }
        }
        mixed
    }

    /// The attention that a span's only token pays to each position, as the mean over heads.
    pub fn mean_weights(self, span: &Span) -> Vec<f32> {
        let Config { heads, kv_heads, .. } = *self.config;
        let mut means = vec![0.0; span.positions.end];
        for head in 0..heads {
            let queries = &[Query { token: 0, position: span.positions.start, head }];
            let job = Job { attention: self, pages: &span.pages, kv_head: head / (heads / kv_heads), queries };
            let weights = job.weights::<Scalar, 1, PAGE>(Scalar::new());
            for (mean, weight) in
                means[job.seen_pages().start * PAGE..].iter_mut().zip(weights.iter().flatten().flatten())
            {
                *mean += weight / heads as f32;
            }
        }
        means
    }
}

impl WithSimd for Job<'_> {
    /// Each query's features, in whole rows.
    type Output = Vec<Row>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Row> {
        match const { PAGE / S::F32_LANES } {
            1 => self.mix_any::<S, 1>(simd),
            2 => self.mix_any::<S, 2>(simd),
            4 => self.mix_any::<S, 4>(simd),
            _ => self.mix_any::<S, PAGE>(simd),
        }
    }
}

// In these, `Q` is the number of queries and `V` the vectors in a row.
impl Job<'_> {
    #[inline(always)]
    fn mix_any<S: Simd, const V: usize>(self, simd: S) -> Vec<Row> {
        match self.queries.len() {
            1 => self.mix::<S, 1, V>(simd),
            2 => self.mix::<S, 2, V>(simd),
            3 => self.mix::<S, 3, V>(simd),
            4 => self.mix::<S, 4, V>(simd),
            5 => self.mix::<S, 5, V>(simd),
            _ => self.mix::<S, MOST_QUERIES, V>(simd),
        }
    }

    /// Which of the sequence's pages any of the queries may see.
    #[inline(always)]
    fn seen_pages(self) -> Range<usize> {
        let (first, last) = (self.queries[0], self.queries[self.queries.len() - 1]);
        self.attention.config.visible(first.position).start / PAGE..last.position / PAGE + 1
    }

    /// The seen pages' keys are read in turn, and then their values. These are the blocks to prefetch at a turn.
    #[inline(always)]
    fn later(&self, turn: usize) -> &[Block] {
        let (pages, turn) = (&self.pages[self.seen_pages()], turn + PAGES_AHEAD);
        let (side, page) = match turn.checked_sub(pages.len()) {
            None => (KEYS, pages[turn]),
            Some(turn) => (VALUES, pages[turn.min(pages.len() - 1)]),
        };
        let (blocks, scales) = self.attention.store.head(page, self.attention.layer, self.kv_head, side);
        prefetch_all(scales);
        blocks
    }

    #[inline(always)]
    fn mix<S: Simd, const Q: usize, const V: usize>(self, simd: S) -> Vec<Row> {
        let Attention { store, layer, .. } = self.attention;
        let mut mixed = vec![[[0.0; PAGE]; Q]; store.blocks_in_head()];
        let pages = &self.pages[self.seen_pages()];
        for (index, (mut weights, &page)) in self.weights::<S, Q, V>(simd).into_iter().zip(pages).enumerate() {
            let (blocks, scales) = store.head(page, layer, self.kv_head, VALUES);
            for row in &mut weights {
                row.iter_mut().zip(scales).for_each(|(weight, scale)| *weight *= scale);
            }
            for ((sums, block), later) in mixed.iter_mut().zip(blocks).zip(self.later(pages.len() + index)) {
                prefetch_all(later);
                add_rows::<S, Q, V>(simd, sums, block, &weights);
            }
        }
        (0..Q).flat_map(|query| mixed.iter().map(move |rows| rows[query])).collect()
    }

    /// For each of the seen pages, each query's weights.
    #[inline(always)]
    fn weights<S: Simd, const Q: usize, const V: usize>(self, simd: S) -> Vec<[Row; Q]> {
        let Attention { config, store, layer, queries } = self.attention;
        let mut features = vec![[[0.0; PAGE]; Q]; store.blocks_in_head()];
        let scale = (config.head_size as f32).sqrt().recip();
        for (index, query) in self.queries.iter().enumerate() {
            let numbers = queries.token(query.token, query.head * config.head_size);
            for (feature, number) in (0..config.head_size).zip(numbers) {
                features[feature / PAGE][index][feature % PAGE] = number * scale;
            }
        }

        let pages = &self.pages[self.seen_pages()];
        let mut scores = vec![[[0.0; PAGE]; Q]; pages.len()];
        for (index, (scores, &page)) in scores.iter_mut().zip(pages).enumerate() {
            let (blocks, scales) = store.head(page, layer, self.kv_head, KEYS);
            let later = self.later(index);
            for ((block, features), later) in blocks.iter().zip(&features).zip(later) {
                prefetch_all(later);
                add_rows::<S, Q, V>(simd, scores, block, features);
            }
            for row in scores {
                row.iter_mut().zip(scales).for_each(|(score, scale)| *score *= scale);
            }
        }
        let first = self.seen_pages().start * PAGE;
        for (index, query) in self.queries.iter().enumerate() {
            let visible = config.visible(query.position);
            for hidden in (0..visible.start - first).chain(visible.end - first..pages.len() * PAGE) {
                scores[hidden / PAGE][index][hidden % PAGE] = f32::NEG_INFINITY;
            }
            softmax(&mut scores, index);
        }
        scores
    }
}

#[inline(always)]
fn prefetch_all<T>(value: &T) {
    for offset in (0..size_of::<T>()).step_by(CACHE_LINE) {
        prefetch(std::ptr::from_ref(value).cast::<u8>().wrapping_add(offset));
    }
}

#[inline(always)]
fn softmax<const Q: usize>(scores: &mut [[Row; Q]], query: usize) {
    let mut highest = [f32::NEG_INFINITY; PAGE];
    for rows in scores.iter() {
        for (highest, &score) in highest.iter_mut().zip(&rows[query]) {
            *highest = if score > *highest { score } else { *highest };
        }
    }
    let highest = highest.into_iter().fold(f32::NEG_INFINITY, f32::max);
    let mut totals = [0.0; PAGE];
    for rows in scores.iter_mut() {
        for (total, score) in totals.iter_mut().zip(&mut rows[query]) {
            *score = exp(*score - highest);
            *total += *score;
        }
    }
    let share = totals.iter().sum::<f32>().recip();
    for rows in scores {
        rows[query].iter_mut().for_each(|weight| *weight *= share);
    }
}

/// Adds to each query's sums every row of the block, times that query's factor for the row.
#[inline(always)]
fn add_rows<S: Simd, const Q: usize, const V: usize>(simd: S, sums: &mut [Row; Q], block: &Block, factors: &[Row; Q]) {
    let mut held = [[simd.splat_f32s(0.0); V]; Q];
    held.as_flattened_mut().copy_from_slice(S::as_simd_f32s(sums.as_flattened()).0);
    for pair in 0..PAGE / 2 {
        for (index, widened) in (2 * pair..).zip(block.two_rows(pair)) {
            for (sums, factors) in held.iter_mut().zip(factors) {
                let factor = simd.splat_f32s(factors[index]);
                for (sum, &vector) in sums.iter_mut().zip(S::as_simd_f32s(&widened).0) {
                    *sum = simd.mul_add_e_f32s(factor, vector, *sum);
                }
            }
        }
    }
    S::as_mut_simd_f32s(sums.as_flattened_mut()).0.copy_from_slice(held.as_flattened());
}
