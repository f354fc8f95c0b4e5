//! The embedded model and its attention weights.

mod backend;
mod batch;
mod cache;
mod codec;
mod config;
mod cpu;
mod engine;
mod folder;
mod gguf;
mod gpu;
mod hardware;
mod hub;
mod network;
mod pace;
mod raw;
mod sampling;
mod sequence;
mod template;
#[cfg(test)]
mod tests;
mod weights;
mod widen;

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Error, Result};
use assayist_core::{Halt, Ledger, Model, Request};

use crate::batch::Scheduler;
use crate::cache::Cache;
use crate::engine::{Engine, Location};
use crate::hardware::Hardware;
use crate::network::Chunk;

/// Small enough to show the product working on any machine; too small to draw conclusions from.
pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";

/// A model that runs in this process. It is downloaded and loaded at its first use.
pub struct LocalModel {
    location: Location,
    completion: bool,
    engine: Arc<Mutex<Option<Arc<Engine>>>>,
}

/// The attention that a prompt's last token pays to one of its tokens.
#[derive(Debug, Clone, PartialEq)]
pub struct TokenAttention {
    pub weight: f32,
    /// The token's bytes in the last user message, or in the prefix for a model without a chat template. `None` for
    /// the template's own text and for other messages. Tokens that split one character each span all of it.
    pub span: Option<Range<usize>>,
}

impl LocalModel {
    /// Takes a folder, a GGUF file, `OWNER/NAME` or `OWNER/NAME/FILE.gguf`. The last two may end in `@REVISION`.
    pub fn open(name: &str) -> Result<Self> {
        Ok(Self { location: Location::open(name)?, completion: false, engine: Arc::default() })
    }

    /// Whether it continues a request's prefix even if it has a chat template, as some base models do.
    pub fn completion(self, completion: bool) -> Self {
        Self { completion, engine: Arc::default(), ..self }
    }

    /// The last layer's attention from the prompt's last token to each of its tokens, as the mean over heads.
    ///
    /// The error is a [`Halt`] if the model cannot be loaded; any other concerns this request alone.
    pub fn attention(&self, request: &Request) -> Result<Vec<TokenAttention>> {
        let engine = load_once(&self.engine, &self.location, self.completion)?;
        let prompt = engine.codec.encode(request)?;
        let spans = engine.codec.spans(request, &prompt)?;
        let weights = engine.work(|| engine.network.session(0).last_attention(prompt.tokens()))?;
        Ok(weights.into_iter().zip(spans).map(|(weight, span)| TokenAttention { weight, span }).collect())
    }

    /// The logits of the reply's first token, for comparisons with other engines.
    pub fn logits(&self, request: &Request) -> Result<Vec<f32>> {
        let engine = load_once(&self.engine, &self.location, self.completion)?;
        let tokens = engine.codec.encode(request)?.tokens().to_vec();
        let chunk = Chunk { tokens, cache: &mut Cache::default(), predictions: 1 };
        Ok(engine.work(|| engine.network.session(0).logits(&mut [chunk]))?.remove(0))
    }

    /// Loads on a thread of its own, so that an interrupt need not wait for a long download.
    fn load_unless_stopped(&self, ledger: &dyn Ledger) -> Result<Option<Arc<Engine>>, Halt> {
        let (slot, location, completion) = (self.engine.clone(), self.location.clone(), self.completion);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(load_once(&slot, &location, completion)).is_ok());
        while !ledger.stopping() {
            match receiver.recv_timeout(Duration::from_millis(100)) {
                Ok(engine) => return engine.map(Some),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Halt("loading the model crashed".into())),
            }
        }
        Ok(None)
    }
}

impl Model for LocalModel {
    fn answer(&self, requests: &[Request], ledger: &dyn Ledger) -> Result<(), Halt> {
        if requests.is_empty() {
            return Ok(());
        }
        ledger.status("loading the model");
        let Some(engine) = self.load_unless_stopped(ledger)? else { return Ok(()) };
        engine.work(|| Scheduler::new(&engine, ledger, engine.cache_budget).run(requests)).map_err(halt)
    }
}

fn load_once(slot: &Mutex<Option<Arc<Engine>>>, location: &Location, completion: bool) -> Result<Arc<Engine>, Halt> {
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    match &*slot {
        Some(engine) => Ok(engine.clone()),
        None => {
            let engine = Hardware::find().and_then(|hardware| Engine::load(location, completion, &hardware));
            Ok(slot.insert(Arc::new(engine.map_err(halt)?)).clone())
        }
    }
}

fn halt(error: Error) -> Halt {
    Halt(format!("{error:#}"))
}
