//! A checkpoint's tensors, left in their mapped files and in the precision that they were stored in.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use assayist_core::content;
use candle_core::quantized::GgmlDType;
use memmap2::Mmap;
use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors};
use sha2::{Digest, Sha256};

use crate::folder::weight_files;
use crate::raw;
use crate::widen::widen;

pub const DAMAGED: &str = "it is damaged or incomplete; fetch it again";

/// A tensor in a mapped file. A row runs along its last dimension.
#[derive(Clone)]
pub struct Stored {
    pub format: GgmlDType,
    pub shape: Vec<usize>,
    file: Arc<Mmap>,
    place: Range<usize>,
}

impl Stored {
    pub fn new(file: &Arc<Mmap>, start: usize, format: GgmlDType, shape: &[usize]) -> Result<Self> {
        let count = shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size));
        let end = count.and_then(|count| (count / format.block_size()).checked_mul(format.type_size()));
        let end = end.and_then(|bytes| bytes.checked_add(start)).filter(|&end| end <= file.len()).context(DAMAGED)?;
        let stored = Self { format, shape: shape.to_vec(), file: file.clone(), place: start..end };
        let whole_blocks = stored.row_length().is_multiple_of(format.block_size()) && start.is_multiple_of(4);
        ensure!(!stored.is_quantised() || whole_blocks, DAMAGED);
        Ok(stored)
    }

    pub fn is_quantised(&self) -> bool {
        self.format.block_size() > 1
    }

    pub fn bytes(&self) -> &[u8] {
        &self.file[self.place.clone()]
    }

    pub fn row_length(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    /// The bytes that so many numbers take. They must be whole blocks.
    pub fn size_of(&self, numbers: usize) -> usize {
        numbers / self.format.block_size() * self.format.type_size()
    }

    pub fn row(&self, index: usize) -> Vec<f32> {
        let (mut numbers, size) = (vec![0.0; self.row_length()], self.size_of(self.row_length()));
        widen(self.format, &self.bytes()[index * size..][..size], &mut numbers);
        numbers
    }
}

/// Tensors by the names that `transformers` gives them.
#[derive(Default)]
pub struct Weights {
    pub tensors: HashMap<String, Stored>,
    pub files: Vec<Arc<Mmap>>,
}

impl Weights {
    pub fn from_safetensors(folder: &Path) -> Result<Self> {
        let mut weights = Self::default();
        for name in weight_files(folder)? {
            let path = folder.join(name);
            let file = Arc::new(raw::map(&path)?);
            weights.add_safetensors(file).with_context(|| format!("cannot load {}", path.display()))?;
        }
        Ok(weights)
    }

    fn add_safetensors(&mut self, file: Arc<Mmap>) -> Result<()> {
        let (header_size, header) = SafeTensors::read_metadata(&file).context(DAMAGED)?;
        for (name, tensor) in header.tensors() {
            let format = match tensor.dtype {
                Dtype::BF16 => GgmlDType::BF16,
                Dtype::F16 => GgmlDType::F16,
                Dtype::F32 => GgmlDType::F32,
                other => bail!("{name} is stored as {other:?}; only BF16, F16 and F32 are read"),
            };
            let start = size_of::<u64>() + header_size + tensor.data_offsets.0;
            self.tensors.insert(name, Stored::new(&file, start, format, &tensor.shape)?);
        }
        self.files.push(file);
        Ok(())
    }

    /// Tells these weights from any others. It reads them all.
    pub fn fingerprint(&self) -> String {
        let digests: Vec<String> = self.files.par_iter().map(|file| content::hex(&Sha256::digest(&file[..]))).collect();
        content::id(&digests.iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    pub fn get(&self, name: &str, shape: &[usize]) -> Result<&Stored> {
        let tensor = self.tensors.get(name).with_context(|| format!("the weights lack {name}"))?;
        ensure!(tensor.shape == shape, "{name} has the shape {:?}, but the config implies {shape:?}", tensor.shape);
        Ok(tensor)
    }
}
