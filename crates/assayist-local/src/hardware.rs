//! What a model runs on, and whether it fits there.

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device};
use pulp::Arch;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::cache::PAGE;
use crate::config::Config;
use crate::cpu::{self, Cpu};
use crate::gpu::Gpu;
use crate::network::{Network, Transformer};
use crate::weights::{Stored, Weights};

const GIB: usize = 1 << 30;
/// A model needs room for the keys and values of at least this many tokens, or of its whole context.
const LEAST_TOKENS: usize = 2048;

#[derive(Clone)]
pub enum Processor {
    Cpu(Arch),
    Gpu { device: Device, dtype: DType, attention_numbers: usize },
}

#[derive(Clone)]
pub struct Hardware {
    pub processor: Processor,
    /// In bytes: all of the machine's or the container's, or what is free on the card.
    pub memory: usize,
}

impl Hardware {
    /// The first GPU in a build with CUDA, and else the processor.
    pub fn find() -> Result<Self> {
        let device = Device::cuda_if_available(0).context("cannot use the GPU; build without the `cuda` feature")?;
        Ok(match free_on_card(&device)? {
            // So many numbers take 256 MiB as 32-bit floats, and attention holds a few such tensors at once.
            Some(memory) => {
                Self { processor: Processor::Gpu { device, dtype: DType::BF16, attention_numbers: 1 << 26 }, memory }
            }
            None => Self { processor: Processor::Cpu(Arch::new()), memory: main_memory() },
        })
    }

    pub fn name(&self) -> &'static str {
        if self.is_cpu() { "cpu" } else { "cuda" }
    }

    pub fn is_cpu(&self) -> bool {
        matches!(self.processor, Processor::Cpu(_))
    }

    /// The memory that the weights take here. A GPU holds all unquantised ones in 16 bits.
    pub fn weight_bytes(&self, weights: &Weights) -> usize {
        let bytes = |stored: &Stored| match self.is_cpu() || stored.is_quantised() {
            true => stored.bytes().len(),
            false => 2 * stored.shape.iter().product::<usize>(),
        };
        weights.tensors.values().map(bytes).sum()
    }

    /// The memory for the values of a pass.
    fn working_bytes(&self) -> usize {
        if self.is_cpu() { GIB / 4 } else { 2 * GIB }
    }

    fn page_bytes(&self, config: &Config) -> usize {
        match &self.processor {
            Processor::Cpu(_) => cpu::Store::page_bytes(config),
            Processor::Gpu { dtype, .. } => {
                PAGE * config.layers * 2 * config.kv_heads * config.head_size * dtype.size_in_bytes()
            }
        }
    }

    /// Without a config, keys and values are left out.
    pub fn check_fit(&self, weight_bytes: usize, config: Option<&Config>) -> Result<()> {
        let cache =
            config.map_or(0, |config| config.context.min(LEAST_TOKENS).div_ceil(PAGE) * self.page_bytes(config));
        let needed = weight_bytes.saturating_add(cache + self.working_bytes());
        let [needs, weights, has] = [needed, weight_bytes, self.memory].map(|bytes| bytes as f64 / 1e9);
        let place = if self.is_cpu() {
            format!("this machine has {has:.1} GB")
        } else {
            format!("the GPU has {has:.1} GB free")
        };
        ensure!(
            needed <= self.memory,
            "the model needs {needs:.1} GB of memory, {weights:.1} GB of it for weights, and {place}; name a smaller \
             model or a quantised one (local:OWNER/NAME/FILE.gguf), or serve it elsewhere (compat:NAME@BASE_URL)"
        );
        Ok(())
    }

    /// The pages for the keys and values of all replies under way. A card is ours to fill; main memory is not.
    pub fn cache_budget(&self, weight_bytes: usize, config: &Config) -> usize {
        let left = self.memory.saturating_sub(weight_bytes + self.working_bytes());
        let bytes = if self.is_cpu() { usize::max(2 * GIB, weight_bytes / 4).min(left / 2) } else { left / 10 * 9 };
        bytes / self.page_bytes(config)
    }

    pub fn network(&self, config: &Config, weights: &Weights) -> Result<Box<dyn Network>> {
        Ok(match self.processor.clone() {
            Processor::Cpu(arch) => Box::new(Transformer::new(Cpu { config: config.clone(), arch }, config, weights)?),
            Processor::Gpu { device, dtype, attention_numbers } => {
                let backend = Gpu { config: config.clone(), device, dtype, attention_numbers };
                Box::new(Transformer::new(backend, config, weights)?)
            }
        })
    }
}

/// The free bytes on a device that is a GPU.
fn free_on_card(device: &Device) -> Result<Option<usize>> {
    match device {
        #[cfg(feature = "cuda")]
        Device::Cuda(card) => {
            let stream = card.cuda_stream();
            let (major, minor) = stream.context().compute_capability()?;
            ensure!(major >= 8, "BF16 needs a GPU of compute capability 8.0, and this one has {major}.{minor}");
            Ok(Some(stream.context().mem_get_info()?.0))
        }
        _ => Ok(None),
    }
}

/// The machine's memory, or a container's or a cluster job's limit. A system that does not tell refuses no model.
fn main_memory() -> usize {
    let Ok(mut system) = System::new() else { return usize::MAX };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let limit = sysinfo::get_current_pid().ok().and_then(|pid| {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
        Some(system.process(pid)?.cgroup_limits()?.total_memory)
    });
    let known = limit.into_iter().chain([system.total_memory()]).filter(|&bytes| bytes > 0);
    known.min().map_or(usize::MAX, |bytes| bytes as usize)
}
