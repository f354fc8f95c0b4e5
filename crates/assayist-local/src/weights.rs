//! Safetensors files, read into 32-bit tensors.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use assayist_core::content;
use candle_core::safetensors::{Load, SliceSafetensors};
use candle_core::{DType, Device, Tensor};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::folder::weight_files;

/// A checkpoint's tensors, by name.
pub struct Weights {
    tensors: HashMap<String, Tensor>,
    /// Tells these weights from any others.
    pub fingerprint: Option<String>,
}

impl Weights {
    /// Hashing takes longer than reading, so the fingerprint is made only on request.
    pub fn read(folder: &Path, device: &Device, with_fingerprint: bool) -> Result<Self> {
        let mut tensors = HashMap::new();
        let mut digests = Vec::new();
        for name in weight_files(folder)? {
            let path = folder.join(name);
            let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let (digest, shard) = rayon::join(
                || with_fingerprint.then(|| content::hex(&Sha256::digest(&bytes))),
                || convert(&bytes, device),
            );
            digests.extend(digest);
            tensors.extend(shard.with_context(|| format!("cannot load {}", path.display()))?);
        }
        let digests: Vec<&str> = digests.iter().map(String::as_str).collect();
        Ok(Self { tensors, fingerprint: with_fingerprint.then(|| content::id(&digests)) })
    }

    pub fn contains(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    pub fn bytes(&self) -> usize {
        self.tensors.values().map(|tensor| tensor.elem_count() * size_of::<f32>()).sum()
    }

    pub fn take(&mut self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let tensor = self.tensors.remove(name).with_context(|| format!("the weights lack {name}"))?;
        ensure!(tensor.dims() == shape, "{name} has the shape {:?}, but config.json implies {shape:?}", tensor.dims());
        Ok(tensor)
    }
}

fn convert(bytes: &[u8], device: &Device) -> Result<Vec<(String, Tensor)>> {
    let file = SliceSafetensors::new(bytes).context("it is damaged or incomplete; fetch it again")?;
    file.tensors()
        .into_par_iter()
        .map(|(name, view)| {
            let tensor = view.load(device)?;
            let stored = tensor.dtype();
            ensure!(
                matches!(stored, DType::BF16 | DType::F16 | DType::F32),
                "{name} is stored as {stored:?}; only BF16, F16 and F32 are read"
            );
            Ok((name, tensor.to_dtype(DType::F32)?))
        })
        .collect()
}
