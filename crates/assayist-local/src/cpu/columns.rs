//! The values of a pass, with a column for each token.

use rayon::prelude::*;

#[derive(Clone)]
pub struct Columns {
    pub tokens: usize,
    /// The tokens, rounded up to whole vectors. What the spare columns hold means nothing.
    pub width: usize,
    /// `width` numbers for each feature.
    pub numbers: Vec<f32>,
}

impl Columns {
    pub fn from_rows(rows: &[Vec<f32>], lanes: usize) -> Self {
        let (tokens, width) = (rows.len(), rows.len().next_multiple_of(lanes));
        let mut numbers = vec![0.0; rows[0].len() * width];
        for (index, feature) in numbers.chunks_mut(width).enumerate() {
            feature.iter_mut().zip(rows).for_each(|(number, row)| *number = row[index]);
        }
        Self { tokens, width, numbers }
    }

    pub fn to_rows(&self) -> Vec<Vec<f32>> {
        // Logits are too many for the processor's cache, so they are gone through once for every few tokens.
        const TOGETHER: usize = 16;
        const FEATURES: usize = 128;
        let mut rows = vec![Vec::new(); self.tokens];
        rows.par_chunks_mut(TOGETHER).enumerate().for_each(|(group, rows)| {
            rows.iter_mut().for_each(|row| row.reserve(self.numbers.len() / self.width));
            for features in self.numbers.chunks(FEATURES * self.width) {
                for (row, token) in rows.iter_mut().zip(group * TOGETHER..) {
                    row.extend(features.chunks_exact(self.width).map(|feature| feature[token]));
                }
            }
        });
        rows
    }

    /// A token's features, from `first` on.
    #[inline(always)]
    pub fn token(&self, token: usize, first: usize) -> impl Iterator<Item = f32> {
        self.numbers[first * self.width + token..].iter().step_by(self.width).copied()
    }
}
