//! The forward pass of every architecture, on any backend.
//!
//! The tokens of all sequences in a step go through the layers together, so no prompt is padded to another's length.
//! Only attention looks at each sequence apart.

use anyhow::Result;

use crate::backend::{Backend, Linear, Norm, PassSize, Span};
use crate::cache::{Cache, Pool};
use crate::config::{Architecture, Config};
use crate::weights::{Stored, Weights};

/// A [`Transformer`], whatever its backend.
pub trait Network: Send + Sync {
    fn pass_size(&self) -> PassSize;
    /// `budget` is the pages that its caches are meant to stay within.
    fn session(&self, budget: usize) -> Box<dyn Session + '_>;
}

/// Passes whose caches are in one store.
pub trait Session {
    fn pool(&mut self) -> &mut Pool;
    /// Extends each chunk's cache, and returns the logits that the chunks ask for, in order.
    fn logits(&mut self, chunks: &mut [Chunk]) -> Result<Vec<Vec<f32>>>;
    /// The last token's attention to each token, in the last layer, as the mean over heads.
    fn last_attention(&mut self, tokens: &[u32]) -> Result<Vec<f32>>;
}

/// One sequence's share of a pass.
pub struct Chunk<'a> {
    /// The tokens that follow those in `cache`.
    pub tokens: Vec<u32>,
    pub cache: &'a mut Cache,
    /// How many of the last tokens need logits.
    pub predictions: usize,
}

pub struct Transformer<B: Backend> {
    backend: B,
    /// Stays in its file on any backend, since a pass needs only a few of its rows.
    embedding: Stored,
    layers: Vec<Layer<B>>,
    norm: Norm<B>,
    head: Linear<B>,
}

struct Layer<B: Backend> {
    attention_norm: Norm<B>,
    query: Linear<B>,
    key: Linear<B>,
    value: Linear<B>,
    query_norm: Option<Norm<B>>,
    key_norm: Option<Norm<B>>,
    output: Linear<B>,
    feed_forward_norm: Norm<B>,
    gate: Option<Linear<B>>,
    up: Linear<B>,
    down: Linear<B>,
}

struct Loader<'a, B> {
    backend: &'a B,
    config: &'a Config,
    weights: &'a Weights,
}

impl<B: Backend> Loader<'_, B> {
    fn vector(&self, name: &str, size: usize) -> Result<B::Vector> {
        self.backend.vector(self.weights.get(name, &[size])?.row(0))
    }

    fn linear(&self, name: &str, outputs: usize, inputs: usize) -> Result<Linear<B>> {
        let weight = self.backend.matrix(self.weights.get(&format!("{name}.weight"), &[outputs, inputs])?)?;
        let bias = format!("{name}.bias");
        Ok(Linear { weight, bias: self.weights.contains(&bias).then(|| self.vector(&bias, outputs)).transpose()? })
    }

    fn norm(&self, name: &str, size: usize) -> Result<Norm<B>> {
        let is_layer_norm = self.config.architecture == Architecture::StarCoder2;
        let bias = is_layer_norm.then(|| self.vector(&format!("{name}.bias"), size)).transpose()?;
        Ok(Norm { size, weight: self.vector(&format!("{name}.weight"), size)?, bias })
    }

    fn layer(&self, index: usize) -> Result<Layer<B>> {
        let Config { architecture, hidden, intermediate, heads, kv_heads, head_size, .. } = *self.config;
        let linear = |part, outputs, inputs| self.linear(&format!("model.layers.{index}.{part}"), outputs, inputs);
        let norm = |part, size| self.norm(&format!("model.layers.{index}.{part}"), size);
        let head_norm = |part| (architecture == Architecture::Qwen3).then(|| norm(part, head_size)).transpose();
        let (gate, up, down) = match architecture {
            Architecture::StarCoder2 => (None, "mlp.c_fc", "mlp.c_proj"),
            _ => (Some("mlp.gate_proj"), "mlp.up_proj", "mlp.down_proj"),
        };
        Ok(Layer {
            attention_norm: norm("input_layernorm", hidden)?,
            query: linear("self_attn.q_proj", heads * head_size, hidden)?,
            key: linear("self_attn.k_proj", kv_heads * head_size, hidden)?,
            value: linear("self_attn.v_proj", kv_heads * head_size, hidden)?,
            query_norm: head_norm("self_attn.q_norm")?,
            key_norm: head_norm("self_attn.k_norm")?,
            output: linear("self_attn.o_proj", hidden, heads * head_size)?,
            feed_forward_norm: norm("post_attention_layernorm", hidden)?,
            gate: gate.map(|gate| linear(gate, intermediate, hidden)).transpose()?,
            up: linear(up, intermediate, hidden)?,
            down: linear(down, hidden, intermediate)?,
        })
    }
}

impl<B: Backend> Transformer<B> {
    pub fn new(backend: B, config: &Config, weights: &Weights) -> Result<Self> {
        const EMBEDDING: &str = "model.embed_tokens";
        let loader = Loader { backend: &backend, config, weights };
        let embedding = weights.get(&format!("{EMBEDDING}.weight"), &[config.vocabulary, config.hidden])?.clone();
        let head = if config.tied_head { EMBEDDING } else { "lm_head" };
        let head = loader.linear(head, config.vocabulary, config.hidden)?;
        let layers = (0..config.layers).map(|index| loader.layer(index)).collect::<Result<_>>()?;
        let norm = loader.norm("model.norm", config.hidden)?;
        Ok(Self { backend, embedding, layers, norm, head })
    }

    /// Queries or keys.
    fn heads(
        &self,
        normed: &B::Values,
        linear: &Linear<B>,
        norm: Option<&Norm<B>>,
        plan: &B::Plan,
    ) -> Result<B::Values> {
        let mut heads = self.backend.project(normed, linear)?;
        if let Some(norm) = norm {
            heads = self.backend.normalise(&heads, norm)?;
        }
        self.backend.rotate(heads, plan)
    }

    /// The rest of a layer, from its queries on.
    fn finish_layer(&self, index: usize, store: &B::Store, plan: &B::Plan, state: State<B>) -> Result<B::Values> {
        let (backend, layer) = (&self.backend, &self.layers[index]);
        let mixed = backend.attend(store, index, plan, &state.queries)?;
        let hidden = backend.add(state.hidden, &backend.project(&mixed, &layer.output)?)?;
        let normed = backend.normalise(&hidden, &layer.feed_forward_norm)?;
        let gate = layer.gate.as_ref().map(|gate| backend.project(&normed, gate)).transpose()?;
        let activated = backend.activate(backend.project(&normed, &layer.up)?, gate)?;
        backend.add(hidden, &backend.project(&activated, &layer.down)?)
    }
}

impl<B: Backend> Network for Transformer<B> {
    fn pass_size(&self) -> PassSize {
        self.backend.pass_size()
    }

    fn session(&self, budget: usize) -> Box<dyn Session + '_> {
        Box::new(Passes { network: self, store: B::Store::default(), pool: Pool::default(), budget })
    }
}

/// Tokens in a layer, just before its attention.
struct State<B: Backend> {
    hidden: B::Values,
    queries: B::Values,
}

struct Passes<'a, B: Backend> {
    network: &'a Transformer<B>,
    store: B::Store,
    pool: Pool,
    budget: usize,
}

impl<B: Backend> Passes<'_, B> {
    /// Stores the keys and values of every layer. Of the last layer nothing else is kept, so only the tokens that need
    /// logits go on there. Returns those, if there are any, before its attention.
    fn forward(&mut self, chunks: &mut [Chunk]) -> Result<Option<(B::Plan, State<B>)>> {
        let Self { network, store, pool, budget } = self;
        let backend = &network.backend;
        let (mut rows, mut spans, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        let (mut predicting, mut predicting_spans) = (Vec::new(), Vec::new());
        for Chunk { tokens, cache, predictions } in chunks.iter_mut() {
            cache.reserve(tokens.len(), pool);
            copies.extend(cache.pending_copy());
            rows.extend(tokens.iter().map(|&token| network.embedding.row(token as usize)));
            let end = cache.len() + tokens.len();
            spans.push(Span { pages: cache.pages(), positions: cache.len()..end });
            if *predictions > 0 {
                predicting.extend(rows.len() - *predictions..rows.len());
                predicting_spans.push(Span { pages: cache.pages(), positions: end - *predictions..end });
            }
        }
        backend.grow(store, pool.issued(), *budget)?;

        let mut plan = backend.plan(spans)?;
        let mut hidden = backend.values(&rows)?;
        let mut last = None;
        for (index, layer) in network.layers.iter().enumerate() {
            let normed = backend.normalise(&hidden, &layer.attention_norm)?;
            let keys = network.heads(&normed, &layer.key, layer.key_norm.as_ref(), &plan)?;
            backend.write(store, index, &plan, [&keys, &backend.project(&normed, &layer.value)?])?;
            copies.iter().try_for_each(|copy| backend.copy(store, index, copy))?;
            let queries = |normed, plan| network.heads(normed, &layer.query, layer.query_norm.as_ref(), plan);
            if index + 1 < network.layers.len() {
                let queries = queries(&normed, &plan)?;
                hidden = network.finish_layer(index, store, &plan, State { hidden, queries })?;
            } else if !predicting.is_empty() {
                plan = backend.plan(predicting_spans)?;
                let normed = backend.select(&normed, &predicting)?;
                let queries = queries(&normed, &plan)?;
                last = Some((plan, State { hidden: backend.select(&hidden, &predicting)?, queries }));
                break;
            }
        }
        chunks.iter_mut().for_each(|chunk| chunk.cache.advance(chunk.tokens.len()));
        Ok(last)
    }
}

impl<B: Backend> Session for Passes<'_, B> {
    fn pool(&mut self) -> &mut Pool {
        &mut self.pool
    }

    fn logits(&mut self, chunks: &mut [Chunk]) -> Result<Vec<Vec<f32>>> {
        let Some((plan, state)) = self.forward(chunks)? else { return Ok(Vec::new()) };
        let Transformer { backend, layers, norm, head, .. } = self.network;
        let hidden = self.network.finish_layer(layers.len() - 1, &self.store, &plan, state)?;
        backend.rows(&backend.project(&backend.normalise(&hidden, norm)?, head)?)
    }

    fn last_attention(&mut self, tokens: &[u32]) -> Result<Vec<f32>> {
        let Transformer { backend, layers, .. } = self.network;
        let mut cache = Cache::default();
        for part in tokens.chunks(backend.pass_size().most) {
            let predictions = usize::from(cache.len() + part.len() == tokens.len());
            let chunk = Chunk { tokens: part.to_vec(), cache: &mut cache, predictions };
            if let Some((plan, state)) = self.forward(&mut [chunk])? {
                return backend.weigh(&self.store, layers.len() - 1, &plan, &state.queries);
            }
        }
        Ok(Vec::new())
    }
}
