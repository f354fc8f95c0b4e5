//! Keys and values in main memory, as 20-bit whole numbers with a scale for each token's head.
//!
//! That keeps logits within 1e-4 of those from 32-bit floats. 16-bit whole numbers move them by 1e-3, and 16-bit floats
//! by more.

use super::columns::Columns;
use super::exp::ROUNDER;
use crate::backend::Span;
use crate::cache::{PAGE, PageCopy};
use crate::config::Config;

/// A page's positions by as many features. Keys have a row for each feature and values a row for each position, so that
/// attention only ever adds up multiples of rows.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Block {
    high: [[i16; PAGE]; PAGE],
    /// The four lowest bits, of two rows in each byte.
    low: [[u8; PAGE]; PAGE / 2],
}

const LARGEST: f32 = ((1 << 19) - 1) as f32;

impl Block {
    /// The rows `2 * pair` and `2 * pair + 1`.
    #[inline(always)]
    pub fn two_rows(&self, pair: usize) -> [[f32; PAGE]; 2] {
        let mut rows = [[0.0; PAGE]; 2];
        for (half, row) in rows.iter_mut().enumerate() {
            for (column, number) in row.iter_mut().enumerate() {
                *number = self.get(2 * pair + half, column) as f32;
            }
        }
        rows
    }

    #[inline(always)]
    fn get(&self, row: usize, column: usize) -> i32 {
        i32::from(self.high[row][column]) << 4 | i32::from(self.low[row / 2][column]) >> (row % 2 * 4) & 15
    }

    #[inline(always)]
    fn set(&mut self, row: usize, column: usize, number: i32) {
        let (low, shift) = (&mut self.low[row / 2][column], row % 2 * 4);
        *low = *low & !(15 << shift) | (number as u8 & 15) << shift;
        self.high[row][column] = (number >> 4) as i16;
    }
}

pub const KEYS: usize = 0;
pub const VALUES: usize = 1;

/// Both lists go by layer, then by key-value head, then keys before values.
struct Page {
    blocks: Vec<Block>,
    scales: Vec<[f32; PAGE]>,
}

#[derive(Default)]
pub struct Store {
    pages: Vec<Page>,
    kv_heads: usize,
    head_size: usize,
}

impl Store {
    pub fn page_bytes(config: &Config) -> usize {
        let head = config.head_size.div_ceil(PAGE) * size_of::<Block>() + size_of::<[f32; PAGE]>();
        config.layers * config.kv_heads * 2 * head
    }

    pub fn grow(&mut self, pages: usize, config: &Config) {
        (self.kv_heads, self.head_size) = (config.kv_heads, config.head_size);
        let (heads, blocks) = (config.layers * config.kv_heads * 2, self.blocks_in_head());
        let empty = || Page { blocks: vec![Block::default(); heads * blocks], scales: vec![[0.0; PAGE]; heads] };
        self.pages.resize_with(pages, empty);
    }

    pub fn blocks_in_head(&self) -> usize {
        self.head_size.div_ceil(PAGE)
    }

    fn index(&self, layer: usize, kv_head: usize, side: usize) -> usize {
        (layer * self.kv_heads + kv_head) * 2 + side
    }

    /// One head's [`KEYS`] or [`VALUES`] in a page, and each position's scale.
    #[inline(always)]
    pub fn head(&self, page: usize, layer: usize, kv_head: usize, side: usize) -> (&[Block], &[f32; PAGE]) {
        let (page, index, blocks) = (&self.pages[page], self.index(layer, kv_head, side), self.blocks_in_head());
        (&page.blocks[index * blocks..][..blocks], &page.scales[index])
    }

    #[inline(always)]
    pub fn write(&mut self, layer: usize, spans: &[Span], new: [&Columns; 2]) {
        let blocks = self.blocks_in_head();
        for (side, columns) in new.into_iter().enumerate() {
            for (kv_head, features) in columns.numbers.chunks(self.head_size * columns.width).enumerate() {
                let (steps, scales) = quantise(features, columns.width);
                let index = self.index(layer, kv_head, side);
                let places = spans.iter().flat_map(|span| span.positions.clone().map(|at| (span.pages[at / PAGE], at)));
                for (token, (page, position)) in places.enumerate() {
                    let (page, slot) = (&mut self.pages[page], position % PAGE);
                    page.scales[index][slot] = scales[token];
                    let head = &mut page.blocks[index * blocks..][..blocks];
                    for (feature, &step) in steps[token..].iter().step_by(columns.width).enumerate() {
                        let (row, column) = cell(side, slot, feature % PAGE);
                        head[feature / PAGE].set(row, column, step);
                    }
                }
            }
        }
    }

    pub fn copy(&mut self, layer: usize, copy: &PageCopy) {
        let (heads, blocks) = (self.index(layer, 0, 0)..self.index(layer + 1, 0, 0), self.blocks_in_head());
        let [from, to] = self.pages.get_disjoint_mut([copy.from, copy.to]).expect("a borrowed page is not handed out");
        for head in heads {
            to.scales[head][..copy.positions].copy_from_slice(&from.scales[head][..copy.positions]);
            for block in head * blocks..(head + 1) * blocks {
                for (slot, feature) in (0..copy.positions).flat_map(|slot| (0..PAGE).map(move |at| (slot, at))) {
                    let (row, column) = cell(head % 2, slot, feature);
                    to.blocks[block].set(row, column, from.blocks[block].get(row, column));
                }
            }
        }
    }
}

/// The row and column in a block.
#[inline(always)]
fn cell(side: usize, slot: usize, feature: usize) -> (usize, usize) {
    if side == KEYS { (feature, slot) } else { (slot, feature) }
}

/// One head's features in whole steps, and each token's size of a step.
#[inline(always)]
fn quantise(features: &[f32], width: usize) -> (Vec<i32>, Vec<f32>) {
    // As bits, what is not a number is the largest, so damaged weights show in the scale and are not lost.
    let mut largest = vec![f32::EPSILON.powi(3).to_bits(); width];
    for feature in features.chunks(width) {
        largest.iter_mut().zip(feature).for_each(|(largest, number)| *largest = number.abs().to_bits().max(*largest));
    }
    let scales: Vec<f32> = largest.into_iter().map(|bits| f32::from_bits(bits) / LARGEST).collect();
    let mut steps = vec![0; features.len()];
    for (steps, feature) in steps.chunks_mut(width).zip(features.chunks(width)) {
        for (step, (number, scale)) in steps.iter_mut().zip(feature.iter().zip(&scales)) {
            *step = (number / scale + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
        }
    }
    (steps, scales)
}
