//! The forward pass of Llama and Qwen2, which differ only in which projections have a bias.
//!
//! The tokens of all sequences in a step are the rows of one matrix, so nothing is padded. Only attention looks at
//! each sequence apart.

use anyhow::Result;
use candle_core::{Device, Tensor};
use candle_nn::ops::rms_norm;
use candle_nn::rotary_emb::rope_thd;
use rayon::prelude::*;

use crate::cache::Cache;
use crate::config::Config;
use crate::weights::Weights;

/// The most tokens in one pass. More are no faster, and delay the replies that are under way.
pub const STEP_TOKENS: usize = 256;

pub struct Network {
    pub config: Config,
    pub weight_bytes: usize,
    embedding: Tensor,
    layers: Vec<Layer>,
    norm: Tensor,
    head: Linear,
}

/// One sequence's share of a pass.
pub struct Chunk<'a> {
    /// The tokens that follow those in `cache`.
    pub tokens: Vec<u32>,
    pub cache: &'a mut Cache,
    /// How many of the last tokens need logits.
    pub predictions: usize,
}

impl Network {
    pub fn new(config: Config, weights: &mut Weights) -> Result<Self> {
        let weight_bytes = weights.bytes();
        let embedding = weights.take("model.embed_tokens.weight", &[config.vocabulary, config.hidden])?;
        let head = if config.tied_head {
            Linear { weight: embedding.clone(), bias: None }
        } else {
            Linear::new(weights, "lm_head", config.vocabulary, config.hidden)?
        };
        let layers = (0..config.layers).map(|index| Layer::new(&config, weights, index)).collect::<Result<_>>()?;
        let norm = weights.take("model.norm.weight", &[config.hidden])?;
        Ok(Self { config, weight_bytes, embedding, layers, norm, head })
    }

    pub fn device(&self) -> &Device {
        self.embedding.device()
    }

    /// Extends each chunk's cache, and returns the logits that the chunks ask for, in order.
    pub fn logits(&self, chunks: &mut [Chunk]) -> Result<Vec<Vec<f32>>> {
        let (hidden, _) = self.forward(chunks)?;
        let mut rows: Vec<u32> = Vec::new();
        let mut end = 0;
        for chunk in chunks.iter() {
            end += chunk.tokens.len() as u32;
            rows.extend(end - chunk.predictions as u32..end);
        }
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let hidden = hidden.index_select(&Tensor::new(rows, self.device())?, 0)?;
        let normed = rms_norm(&hidden, &self.norm, self.config.norm_epsilon)?;
        Ok(self.head.of_rows(&normed)?.to_vec2()?)
    }

    /// The last token's attention to each token, in the last layer, as the mean over heads.
    pub fn last_attention(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let mut cache = Cache::default();
        let (earlier, last) = tokens.split_at(tokens.len() - 1);
        for part in earlier.chunks(STEP_TOKENS) {
            self.forward(&mut [Chunk { tokens: part.to_vec(), cache: &mut cache, predictions: 0 }])?;
        }
        let (_, query) = self.forward(&mut [Chunk { tokens: last.to_vec(), cache: &mut cache, predictions: 0 }])?;
        let weights = cache.weights(self.layers.len() - 1, &query)?;
        Ok(weights.reshape((self.config.heads, tokens.len()))?.mean(0)?.to_vec1()?)
    }

    /// The last layer's output and its queries.
    fn forward(&self, chunks: &mut [Chunk]) -> Result<(Tensor, Tensor)> {
        let mut tokens: Vec<u32> = Vec::new();
        let mut positions = Vec::new();
        for chunk in chunks.iter_mut() {
            let start = chunk.cache.len();
            tokens.extend(&chunk.tokens);
            positions.extend(start..start + chunk.tokens.len());
            chunk.cache.extend(chunk.tokens.len(), &self.config, self.device())?;
        }
        let rotation = Rotation::new(&positions, &self.config.frequencies, self.device())?;
        let mut hidden = self.embedding.index_select(&Tensor::new(tokens, self.device())?, 0)?;
        let mut queries = hidden.clone();
        for layer in &self.layers {
            (hidden, queries) = layer.attend(&hidden, chunks, &rotation, &self.config)?;
            hidden = layer.feed_forward(&hidden, &self.config)?;
        }
        Ok((hidden, queries))
    }
}

struct Layer {
    index: usize,
    attention_norm: Tensor,
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    feed_forward_norm: Tensor,
    gate: Linear,
    up: Linear,
    down: Linear,
}

impl Layer {
    fn new(config: &Config, weights: &mut Weights, index: usize) -> Result<Self> {
        let Config { hidden, intermediate, .. } = *config;
        let (queries, keys) = (config.heads * config.head_size, config.kv_heads * config.head_size);
        let name = |part: &str| format!("model.layers.{index}.{part}");
        Ok(Self {
            index,
            attention_norm: weights.take(&name("input_layernorm.weight"), &[hidden])?,
            query: Linear::new(weights, &name("self_attn.q_proj"), queries, hidden)?,
            key: Linear::new(weights, &name("self_attn.k_proj"), keys, hidden)?,
            value: Linear::new(weights, &name("self_attn.v_proj"), keys, hidden)?,
            output: Linear::new(weights, &name("self_attn.o_proj"), hidden, queries)?,
            feed_forward_norm: weights.take(&name("post_attention_layernorm.weight"), &[hidden])?,
            gate: Linear::new(weights, &name("mlp.gate_proj"), intermediate, hidden)?,
            up: Linear::new(weights, &name("mlp.up_proj"), intermediate, hidden)?,
            down: Linear::new(weights, &name("mlp.down_proj"), hidden, intermediate)?,
        })
    }

    /// The new hidden state, and the queries.
    fn attend(
        &self,
        hidden: &Tensor,
        chunks: &mut [Chunk],
        rotation: &Rotation,
        config: &Config,
    ) -> Result<(Tensor, Tensor)> {
        let normed = rms_norm(hidden, &self.attention_norm, config.norm_epsilon)?;
        let by_head = (hidden.dim(0)?, (), config.head_size);
        let queries = rotation.apply(&self.query.of_rows(&normed)?.reshape(by_head)?)?;
        let keys = rotation.apply(&self.key.of_rows(&normed)?.reshape(by_head)?)?;
        let values = self.value.of_rows(&normed)?.reshape(by_head)?;

        let mut end = 0;
        let mut shares = Vec::new();
        for chunk in chunks {
            let start = end;
            end += chunk.tokens.len();
            shares.push((&mut *chunk.cache, start..end));
        }
        let attend_share = |(cache, rows): (&mut Cache, std::ops::Range<usize>)| {
            let share = |all: &Tensor| all.narrow(0, rows.start, rows.len());
            cache.store(self.index, &share(&keys)?, &share(&values)?)?;
            cache.attend(self.index, &share(&queries)?)
        };
        let mixed: Vec<Tensor> = if hidden.device().is_cpu() {
            shares.into_par_iter().map(attend_share).collect::<Result<_>>()?
        } else {
            shares.into_iter().map(attend_share).collect::<Result<_>>()?
        };
        Ok(((hidden + self.output.of_rows(&Tensor::cat(&mixed, 0)?)?)?, queries))
    }

    fn feed_forward(&self, hidden: &Tensor, config: &Config) -> Result<Tensor> {
        let columns = rms_norm(hidden, &self.feed_forward_norm, config.norm_epsilon)?.t()?;
        let (gate, up) = (self.gate.of_columns(&columns)?, self.up.of_columns(&columns)?);
        let change = self.down.of_columns(&(gate.silu()? * up)?)?;
        Ok((hidden + change.t()?.contiguous()?)?)
    }
}

struct Linear {
    weight: Tensor,
    bias: Option<Tensor>,
}

impl Linear {
    fn new(weights: &mut Weights, name: &str, outputs: usize, inputs: usize) -> Result<Self> {
        let weight = weights.take(&format!("{name}.weight"), &[outputs, inputs])?;
        let bias = format!("{name}.bias");
        let bias = if weights.contains(&bias) { Some(weights.take(&bias, &[outputs])?.unsqueeze(1)?) } else { None };
        Ok(Self { weight, bias })
    }

    /// W·xᵀ, a token a column. This way round the product reads W in place; x·Wᵀ would repack all of W at every step.
    fn of_columns(&self, columns: &Tensor) -> Result<Tensor> {
        let product = self.weight.matmul(columns)?;
        Ok(match &self.bias {
            Some(bias) => product.broadcast_add(bias)?,
            None => product,
        })
    }

    fn of_rows(&self, rows: &Tensor) -> Result<Tensor> {
        Ok(self.of_columns(&rows.t()?)?.t()?.contiguous()?)
    }
}

/// The rotary embedding of each row's position.
struct Rotation {
    cos: Tensor,
    sin: Tensor,
}

impl Rotation {
    fn new(positions: &[usize], frequencies: &[f32], device: &Device) -> Result<Self> {
        let angles = positions.iter().flat_map(|&at| frequencies.iter().map(move |frequency| at as f32 * frequency));
        let angles = Tensor::from_iter(angles, device)?.reshape((positions.len(), frequencies.len()))?;
        Ok(Self { cos: angles.cos()?, sin: angles.sin()? })
    }

    /// `heads` is (token, head, feature).
    fn apply(&self, heads: &Tensor) -> Result<Tensor> {
        Ok(rope_thd(&heads.unsqueeze(0)?, &self.cos, &self.sin)?.squeeze(0)?)
    }
}
