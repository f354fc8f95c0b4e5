//! Attention for many sequences in the same few operations, since a GPU spends longer starting small ones than on them.
//!
//! Spans with as many tokens form a group, as do all the replies that are writing one token. A group's keys and values
//! are gathered from the store and padded to one length, and a mask hides the padding.

use std::ops::Range;

use anyhow::Result;
use candle_core::{DType, Tensor};
use candle_nn::ops::softmax_last_dim;

use super::Gpu;
use crate::backend::Span;
use crate::cache::PAGE;
use crate::config::Config;

/// Where the store has a position of the span's sequence.
pub fn slot(span: &Span, position: usize) -> usize {
    span.pages[position / PAGE] * PAGE + position % PAGE
}

/// A span, or a part of one that is too large.
struct Piece<'a> {
    span: &'a Span,
    positions: Range<usize>,
    first_token: usize,
    /// The positions that any of its tokens may see.
    seen: Range<usize>,
}

struct Group {
    pieces: usize,
    /// The pass's tokens that are in it, piece by piece.
    tokens: Tensor,
    /// The slots that each piece sees, padded with its last.
    slots: Tensor,
    /// 0 or minus infinity, as (1, piece, token, 1, seen position).
    mask: Tensor,
    /// The first position that its first piece sees.
    first_seen: usize,
}

pub struct Groups {
    groups: Vec<Group>,
    /// For each token of the pass, its place among the groups' tokens.
    places: Tensor,
}

impl Groups {
    pub fn new(gpu: &Gpu, spans: &[Span]) -> Result<Self> {
        let Config { heads, kv_heads, head_size, .. } = gpu.config;
        let (mut pieces, mut first_token) = (Vec::new(), 0);
        for span in spans {
            let most = (gpu.attention_numbers / (heads * span.positions.end)).max(1);
            for start in span.positions.clone().step_by(most) {
                let positions = start..span.positions.end.min(start + most);
                let (seen, tokens) = (gpu.config.visible(start).start..positions.end, positions.len());
                pieces.push(Piece { span, positions, first_token, seen });
                first_token += tokens;
            }
        }
        // The longest come first, so that a group's first piece sets its length.
        pieces.sort_by_key(|piece| std::cmp::Reverse((piece.positions.len(), piece.seen.len())));
        let mut groups = Vec::new();
        for mut alike in pieces.chunk_by(|left, right| left.positions.len() == right.positions.len()) {
            while let [first, ..] = alike {
                let numbers = first.seen.len() * usize::max(heads * first.positions.len(), kv_heads * head_size);
                let (taken, rest) = alike.split_at((gpu.attention_numbers / numbers).clamp(1, alike.len()));
                groups.push(Group::new(gpu, taken)?);
                alike = rest;
            }
        }
        let mut places = vec![0; first_token];
        tokens_of(&pieces).enumerate().for_each(|(place, token)| places[token] = place);
        Ok(Self { groups, places: gpu.indices(places)? })
    }

    /// Each head's mix of values, as (token, feature).
    pub fn mix(&self, config: &Config, [keys, values]: &[Tensor; 2], queries: &Tensor) -> Result<Tensor> {
        let mut parts = Vec::new();
        for group in &self.groups {
            let weights = group.weights(config, keys, queries)?.to_dtype(values.dtype())?;
            let mixed = weights.matmul(&group.gather(config, values)?)?;
            let tokens = group.tokens.elem_count();
            parts.push(mixed.reshape((config.kv_heads, tokens, ()))?.transpose(0, 1)?.reshape((tokens, ()))?);
        }
        Ok(Tensor::cat(&parts, 0)?.index_select(&self.places, 0)?)
    }

    /// The attention that the only token pays to each position, as the mean over heads.
    pub fn mean_weights(&self, config: &Config, keys: &Tensor, queries: &Tensor) -> Result<Vec<f32>> {
        let group = &self.groups[0];
        let means = group.weights(config, keys, queries)?.reshape((config.heads, ()))?.mean(0)?;
        Ok([vec![0.0; group.first_seen], means.to_vec1()?].concat())
    }
}

fn tokens_of(pieces: &[Piece]) -> impl Iterator<Item = usize> {
    pieces.iter().flat_map(|piece| piece.first_token..piece.first_token + piece.positions.len())
}

impl Group {
    fn new(gpu: &Gpu, pieces: &[Piece]) -> Result<Self> {
        let length = pieces[0].seen.len();
        let (mut slots, mut mask) = (Vec::new(), Vec::new());
        for Piece { span, positions, seen, .. } in pieces {
            let padded = seen.start..seen.start + length;
            slots.extend(padded.clone().map(|position| slot(span, position.min(seen.end - 1))));
            for visible in positions.clone().map(|position| gpu.config.visible(position)) {
                mask.extend(padded.clone().map(|at| if visible.contains(&at) { 0.0 } else { f32::NEG_INFINITY }));
            }
        }
        Ok(Self {
            pieces: pieces.len(),
            tokens: gpu.indices(tokens_of(pieces))?,
            slots: gpu.indices(slots)?,
            mask: Tensor::new(mask, &gpu.device)?.reshape((1, pieces.len(), (), 1, length))?,
            first_seen: pieces[0].seen.start,
        })
    }

    /// Keys or values as (key-value head and piece, seen position, feature).
    fn gather(&self, config: &Config, stored: &Tensor) -> Result<Tensor> {
        Ok(stored.index_select(&self.slots, 1)?.reshape((config.kv_heads * self.pieces, (), config.head_size))?)
    }

    /// 32-bit weights as (key-value head and piece, token and query head, seen position).
    fn weights(&self, config: &Config, keys: &Tensor, queries: &Tensor) -> Result<Tensor> {
        let Config { heads, kv_heads, head_size, .. } = *config;
        let queries = queries.index_select(&self.tokens, 0)?.reshape((self.tokens.elem_count(), kv_heads, ()))?;
        let queries = queries.transpose(0, 1)?.reshape((kv_heads * self.pieces, (), head_size))?;
        let scores = queries.matmul(&self.gather(config, keys)?.t()?)?;
        let scaled = (scores.to_dtype(DType::F32)? / (head_size as f64).sqrt())?;
        let apart = scaled.reshape((kv_heads, self.pieces, (), heads / kv_heads, scores.dim(2)?))?;
        Ok(softmax_last_dim(&apart.broadcast_add(&self.mask)?)?.reshape(scores.shape())?)
    }
}
