//! One sequence's keys and values, and attention over them.

use anyhow::{Result, bail};
use candle_core::{DType, Device, Storage, Tensor};
use candle_nn::ops::softmax_last_dim;
use rayon::prelude::*;

use crate::config::Config;

/// A cache grows by this many tokens at a time.
const GROWTH: usize = 64;

/// Up to this many queries, a plain loop beats setting up matrix products.
const FEW_QUERIES: usize = 4;

#[derive(Default)]
pub struct Cache {
    /// Keys and values for each layer, both (key-value head, position, feature).
    layers: Vec<[Tensor; 2]>,
    capacity: usize,
    len: usize,
}

impl Cache {
    /// The memory that a cache of so many tokens takes.
    pub fn bytes(tokens: usize, config: &Config) -> usize {
        tokens.next_multiple_of(GROWTH) * config.layers * 2 * config.kv_heads * config.head_size * size_of::<f32>()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// A copy of the first `len` tokens, with room for `room`.
    pub fn copy(&self, len: usize, room: usize, config: &Config, device: &Device) -> Result<Self> {
        let capacity = room.next_multiple_of(GROWTH);
        let mut layers = Vec::new();
        for layer in 0..config.layers {
            let empty = || Tensor::zeros((config.kv_heads, capacity, config.head_size), DType::F32, device);
            let pair = [empty()?, empty()?];
            if len > 0 {
                for (new, old) in pair.iter().zip(&self.layers[layer]) {
                    new.slice_set(&old.narrow(1, 0, len)?.contiguous()?, 1, 0)?;
                }
            }
            layers.push(pair);
        }
        Ok(Self { layers, capacity, len })
    }

    /// Adds `count` positions, which [`Cache::store`] must then fill in every layer.
    pub fn extend(&mut self, count: usize, config: &Config, device: &Device) -> Result<()> {
        if self.len + count > self.capacity {
            *self = self.copy(self.len, self.len + count, config, device)?;
        }
        self.len += count;
        Ok(())
    }

    /// Fills the last positions. `keys` and `values` are (token, key-value head, feature).
    pub fn store(&mut self, layer: usize, keys: &Tensor, values: &Tensor) -> Result<()> {
        for (stored, new) in self.layers[layer].iter().zip([keys, values]) {
            stored.slice_set(&new.transpose(0, 1)?.contiguous()?, 1, self.len - new.dim(0)?)?;
        }
        Ok(())
    }

    /// Causal attention for the queries (token, head, feature) of the last positions. Gives a row a token.
    pub fn attend(&self, layer: usize, queries: &Tensor) -> Result<Tensor> {
        let (count, heads, size) = queries.dims3()?;
        if count <= FEW_QUERIES && queries.device().is_cpu() {
            return self.attend_directly(layer, queries);
        }
        let values = self.layers[layer][1].narrow(1, 0, self.len)?;
        let mixed = self.weights(layer, queries)?.matmul(&values)?;
        Ok(mixed.reshape((heads, count, size))?.transpose(0, 1)?.reshape((count, heads * size))?)
    }

    /// Attention weights as (key-value head, its query heads × tokens, position).
    pub fn weights(&self, layer: usize, queries: &Tensor) -> Result<Tensor> {
        let (count, heads, size) = queries.dims3()?;
        let keys = self.layers[layer][0].narrow(1, 0, self.len)?;
        let grouped = (queries / (size as f64).sqrt())?.transpose(0, 1)?.reshape((keys.dim(0)?, (), size))?;
        let scores = grouped.matmul(&keys.t()?)?;
        let mask = (self.len - count..self.len)
            .flat_map(|query| (0..self.len).map(move |key| if key > query { f32::NEG_INFINITY } else { 0.0 }));
        let mask = Tensor::from_iter(mask, queries.device())?.reshape((count, self.len))?;
        let masked = scores.reshape((heads, count, self.len))?.broadcast_add(&mask)?;
        Ok(softmax_last_dim(&masked)?.reshape(scores.shape())?)
    }

    fn attend_directly(&self, layer: usize, queries: &Tensor) -> Result<Tensor> {
        let (count, heads, size) = queries.dims3()?;
        let [keys, values] = &self.layers[layer];
        let kv_heads = keys.dim(0)?;
        let (keys, values) = (keys.storage_and_layout().0, values.storage_and_layout().0);
        let (keys, values) = (as_slice(&keys)?, as_slice(&values)?);
        let queries = queries.flatten_all()?.to_vec1::<f32>()?;
        let mut mixed = vec![0.0; queries.len()];
        let group = heads / kv_heads * size;
        mixed.par_chunks_mut(group).zip(queries.par_chunks(group)).enumerate().for_each(|(job, (mixed, queries))| {
            let (token, kv_head) = (job / kv_heads, job % kv_heads);
            let start = kv_head * self.capacity * size;
            let seen = start..start + (self.len - count + token + 1) * size;
            for (mixed, query) in mixed.chunks_mut(size).zip(queries.chunks(size)) {
                attend_head(query, &keys[seen.clone()], &values[seen.clone()], mixed);
            }
        });
        Ok(Tensor::from_vec(mixed, (count, heads * size), &Device::Cpu)?)
    }
}

fn as_slice(storage: &Storage) -> Result<&[f32]> {
    match storage {
        Storage::Cpu(storage) => Ok(storage.as_slice()?),
        _ => bail!("the cache is not in main memory"),
    }
}

fn attend_head(query: &[f32], keys: &[f32], values: &[f32], mixed: &mut [f32]) {
    let size = query.len();
    let scale = (size as f32).sqrt().recip();
    let mut weights: Vec<f32> = keys.chunks_exact(size).map(|key| dot(query, key) * scale).collect();
    let highest = weights.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    weights.iter_mut().for_each(|score| *score = (*score - highest).exp());
    let total: f32 = weights.iter().sum();
    for (weight, value) in weights.iter().zip(values.chunks_exact(size)) {
        let weight = weight / total;
        mixed.iter_mut().zip(value).for_each(|(sum, feature)| *sum += weight * feature);
    }
}

/// Sums in lanes, because the compiler may not reorder one long floating-point sum into vector instructions.
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        lanes = std::array::from_fn(|lane| lanes[lane] + left[lane] * right[lane]);
    }
    lanes.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum::<f32>()
}
