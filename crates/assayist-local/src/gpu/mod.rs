//! The forward pass as candle's tensors, for a GPU.
//!
//! Nothing here is particular to CUDA, so the tests run all of it on candle's CPU device. Values are (token, feature).

mod attention;

use anyhow::Result;
use candle_core::quantized::ggml_file::qtensor_from_ggml;
use candle_core::quantized::{GgmlDType, QMatMul};
use candle_core::{DType, Device, Module, Tensor};
use candle_nn::ops::{layer_norm, rms_norm};
use candle_nn::rotary_emb::{rope, rope_i};

use self::attention::{Groups, slot};
use crate::backend::{Backend, Linear, Norm, PassSize, Span};
use crate::cache::{PAGE, PageCopy};
use crate::config::Config;
use crate::weights::Stored;

pub struct Gpu {
    pub config: Config,
    pub device: Device,
    /// Of unquantised weights, of values and of the store.
    pub dtype: DType,
    /// The most numbers in any one of attention's tensors, unless a single token needs more.
    pub attention_numbers: usize,
}

pub enum Matrix {
    Plain(Tensor),
    Quantised(QMatMul),
}

/// Keys and values for each layer, both (key-value head, slot, feature). A page is a run of slots.
#[derive(Default)]
pub struct Store {
    layers: Vec<[Tensor; 2]>,
    pages: usize,
}

pub struct Plan {
    /// (token, 1, frequency)
    cos: Tensor,
    sin: Tensor,
    /// Each token's slot, repeated as (key-value head, token, feature).
    slots: Tensor,
    groups: Groups,
}

impl Gpu {
    fn indices(&self, indices: impl IntoIterator<Item = usize>) -> Result<Tensor> {
        Ok(Tensor::from_iter(indices.into_iter().map(|index| index as u32), &self.device)?)
    }
}

impl Backend for Gpu {
    type Values = Tensor;
    type Matrix = Matrix;
    type Vector = Tensor;
    type Store = Store;
    type Plan = Plan;

    fn pass_size(&self) -> PassSize {
        PassSize { most: 1024, least: 16, unit: 1 }
    }

    fn matrix(&self, stored: &Stored) -> Result<Matrix> {
        let dtype = match stored.format {
            GgmlDType::F32 => DType::F32,
            GgmlDType::F16 => DType::F16,
            GgmlDType::BF16 => DType::BF16,
            format => {
                let tensor = qtensor_from_ggml(format, stored.bytes(), stored.shape.clone(), &self.device)?;
                return Ok(Matrix::Quantised(QMatMul::from_qtensor(tensor)?));
            }
        };
        let tensor = Tensor::from_raw_buffer(stored.bytes(), dtype, &stored.shape, &self.device)?;
        Ok(Matrix::Plain(tensor.to_dtype(self.dtype)?))
    }

    fn vector(&self, numbers: Vec<f32>) -> Result<Tensor> {
        Ok(Tensor::new(numbers, &self.device)?.to_dtype(self.dtype)?)
    }

    fn values(&self, rows: &[Vec<f32>]) -> Result<Tensor> {
        Ok(self.vector(rows.concat())?.reshape((rows.len(), ()))?)
    }

    fn rows(&self, values: &Tensor) -> Result<Vec<Vec<f32>>> {
        Ok(values.to_dtype(DType::F32)?.to_vec2()?)
    }

    fn select(&self, values: &Tensor, tokens: &[usize]) -> Result<Tensor> {
        Ok(values.index_select(&self.indices(tokens.iter().copied())?, 0)?)
    }

    fn add(&self, sum: Tensor, change: &Tensor) -> Result<Tensor> {
        Ok((sum + change)?)
    }

    fn normalise(&self, values: &Tensor, norm: &Norm<Self>) -> Result<Tensor> {
        let (parts, epsilon) = (values.reshape(((), norm.size))?, self.config.norm_epsilon);
        let normed = match &norm.bias {
            Some(bias) => layer_norm(&parts, &norm.weight, bias, epsilon)?,
            None => rms_norm(&parts, &norm.weight, epsilon)?,
        };
        Ok(normed.reshape(values.shape())?)
    }

    fn project(&self, values: &Tensor, linear: &Linear<Self>) -> Result<Tensor> {
        let product = match &linear.weight {
            Matrix::Plain(weight) => values.matmul(&weight.t()?)?,
            // Only 32-bit values are taken by all of candle's quantised kernels.
            Matrix::Quantised(weight) => weight.forward(&values.to_dtype(DType::F32)?)?.to_dtype(self.dtype)?,
        };
        Ok(match &linear.bias {
            Some(bias) => product.broadcast_add(bias)?,
            None => product,
        })
    }

    fn activate(&self, up: Tensor, gate: Option<Tensor>) -> Result<Tensor> {
        Ok(match gate {
            Some(gate) => (gate.silu()? * up)?,
            // candle would round each step of the formula to 16 bits.
            None => up.to_dtype(DType::F32)?.gelu()?.to_dtype(self.dtype)?,
        })
    }

    fn plan(&self, spans: Vec<Span>) -> Result<Plan> {
        let [cos, sin] = self.config.rotation(spans.iter().flat_map(|span| span.positions.clone()));
        let slots = self.indices(spans.iter().flat_map(|span| span.positions.clone().map(|at| slot(span, at))))?;
        let shape = (self.config.kv_heads, cos.len(), self.config.head_size);
        Ok(Plan {
            cos: self.values(&cos)?.unsqueeze(1)?,
            sin: self.values(&sin)?.unsqueeze(1)?,
            slots: slots.reshape((1, (), 1))?.broadcast_as(shape)?.contiguous()?,
            groups: Groups::new(self, &spans)?,
        })
    }

    fn rotate(&self, heads: Tensor, plan: &Plan) -> Result<Tensor> {
        // Each token is a batch of its own, so that it can have a position of its own.
        let apart = heads.reshape((heads.dim(0)?, (), 1, self.config.head_size))?;
        let rotate = if self.config.rotates_neighbours { rope_i } else { rope };
        Ok(rotate(&apart, &plan.cos, &plan.sin)?.reshape(heads.shape())?)
    }

    fn grow(&self, store: &mut Store, pages: usize, budget: usize) -> Result<()> {
        if pages <= store.pages {
            return Ok(());
        }
        store.pages = pages.max(budget.min(2 * pages));
        let shape = (self.config.kv_heads, store.pages * PAGE, self.config.head_size);
        let empty = || Tensor::zeros(shape, self.dtype, &self.device);
        // One at a time, since there may be no room for two stores.
        for tensor in store.layers.iter_mut().flatten() {
            let larger = empty()?;
            larger.slice_set(tensor, 1, 0)?;
            *tensor = larger;
        }
        while store.layers.len() < self.config.layers {
            store.layers.push([empty()?, empty()?]);
        }
        Ok(())
    }

    fn write(&self, store: &mut Store, layer: usize, plan: &Plan, new: [&Tensor; 2]) -> Result<()> {
        for (stored, new) in store.layers[layer].iter().zip(new) {
            let by_head = new.reshape(((), self.config.kv_heads, self.config.head_size))?.transpose(0, 1)?;
            stored.scatter_set(&plan.slots, &by_head.contiguous()?, 1)?;
        }
        Ok(())
    }

    fn copy(&self, store: &mut Store, layer: usize, copy: &PageCopy) -> Result<()> {
        for stored in &store.layers[layer] {
            let start = stored.narrow(1, copy.from * PAGE, copy.positions)?.force_contiguous()?;
            stored.slice_set(&start, 1, copy.to * PAGE)?;
        }
        Ok(())
    }

    fn attend(&self, store: &Store, layer: usize, plan: &Plan, queries: &Tensor) -> Result<Tensor> {
        plan.groups.mix(&self.config, &store.layers[layer], queries)
    }

    fn weigh(&self, store: &Store, layer: usize, plan: &Plan, queries: &Tensor) -> Result<Vec<f32>> {
        plan.groups.mean_weights(&self.config, &store.layers[layer][0], queries)
    }
}
