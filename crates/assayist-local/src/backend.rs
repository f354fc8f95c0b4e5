//! The operations that a forward pass is made of. `cpu` has them as its own kernels, and `gpu` as candle's tensors.

use std::ops::Range;

use anyhow::Result;

use crate::cache::PageCopy;
use crate::weights::Stored;

/// Neighbouring tokens of one sequence. The tokens of a pass are those of its spans, in order.
#[derive(Clone)]
pub struct Span {
    /// All of the sequence's pages.
    pub pages: Vec<usize>,
    pub positions: Range<usize>,
}

pub struct Linear<B: Backend> {
    pub weight: B::Matrix,
    pub bias: Option<B::Vector>,
}

/// A LayerNorm if it has a bias, and else an RMS norm. It takes each `size` features apart: all, or those of a head.
pub struct Norm<B: Backend> {
    pub size: usize,
    pub weight: B::Vector,
    pub bias: Option<B::Vector>,
}

/// How a scheduler should fill a backend's passes.
#[derive(Clone, Copy)]
pub struct PassSize {
    /// More tokens are no faster, and delay the replies that are under way.
    pub most: usize,
    /// Fewer tokens are no faster, since the pass waits for the weights to come from memory.
    pub least: usize,
    /// A pass takes as long as if its tokens were rounded up to a multiple of this.
    pub unit: usize,
}

pub trait Backend: Sized + Send + Sync + 'static {
    /// Some features for each token of a pass.
    type Values;
    type Matrix: Send + Sync;
    type Vector: Send + Sync;
    /// The keys and values in all pages.
    type Store: Default;
    /// What every layer needs to know of some spans.
    type Plan;

    fn pass_size(&self) -> PassSize;

    fn matrix(&self, stored: &Stored) -> Result<Self::Matrix>;
    fn vector(&self, numbers: Vec<f32>) -> Result<Self::Vector>;
    /// Takes a row for each token.
    fn values(&self, rows: &[Vec<f32>]) -> Result<Self::Values>;
    fn rows(&self, values: &Self::Values) -> Result<Vec<Vec<f32>>>;
    fn select(&self, values: &Self::Values, tokens: &[usize]) -> Result<Self::Values>;

    fn add(&self, sum: Self::Values, change: &Self::Values) -> Result<Self::Values>;
    fn normalise(&self, values: &Self::Values, norm: &Norm<Self>) -> Result<Self::Values>;
    fn project(&self, values: &Self::Values, linear: &Linear<Self>) -> Result<Self::Values>;
    /// `up` times the SiLU of `gate`, or without a gate the GELU of `up` in its tanh form.
    fn activate(&self, up: Self::Values, gate: Option<Self::Values>) -> Result<Self::Values>;

    fn plan(&self, spans: Vec<Span>) -> Result<Self::Plan>;
    /// Applies the rotary embedding to each head.
    fn rotate(&self, heads: Self::Values, plan: &Self::Plan) -> Result<Self::Values>;

    /// Makes room for `pages` pages. Room for more than `budget` must not be taken ahead of need.
    fn grow(&self, store: &mut Self::Store, pages: usize, budget: usize) -> Result<()>;
    fn write(&self, store: &mut Self::Store, layer: usize, plan: &Self::Plan, new: [&Self::Values; 2]) -> Result<()>;
    fn copy(&self, store: &mut Self::Store, layer: usize, copy: &PageCopy) -> Result<()>;
    /// Causal attention, within the model's sliding window if it has one.
    fn attend(
        &self,
        store: &Self::Store,
        layer: usize,
        plan: &Self::Plan,
        queries: &Self::Values,
    ) -> Result<Self::Values>;
    /// For a plan of one token, the attention that it pays to each position, as the mean over heads.
    fn weigh(&self, store: &Self::Store, layer: usize, plan: &Self::Plan, queries: &Self::Values) -> Result<Vec<f32>>;
}
