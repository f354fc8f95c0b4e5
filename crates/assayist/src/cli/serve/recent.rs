//! Tasks that were read lately. A client sends the same ones again and again, and what the grader works out about a
//! task lasts as long as the task does.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

/// The size of a generation, counted in the tasks' text. The older of two is dropped when the newer is full.
const GENERATION_BYTES: usize = 8 << 20;
/// What a task takes beside its text.
const OVERHEAD_BYTES: usize = 4 << 10;

pub struct Recent<T>(Mutex<Generations<T>>);

struct Generations<T> {
    newer: HashMap<String, T>,
    older: HashMap<String, T>,
    bytes: usize,
}

impl<T: Clone> Recent<T> {
    pub fn new() -> Self {
        Self(Mutex::new(Generations { newer: HashMap::new(), older: HashMap::new(), bytes: 0 }))
    }

    pub fn get_or_read(&self, text: &str, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().newer.get(text) {
            return Ok(known.clone());
        }
        let older = lock().older.remove(text);
        let value = older.map_or_else(read, Ok)?;
        let mut kept = lock();
        if kept.bytes > GENERATION_BYTES {
            (kept.older, kept.bytes) = (std::mem::take(&mut kept.newer), 0);
        }
        kept.bytes += text.len() + OVERHEAD_BYTES;
        Ok(kept.newer.entry(text.to_owned()).or_insert(value).clone())
    }
}
