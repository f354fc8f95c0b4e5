//! A model in memory, and where it came from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use candle_core::Device;
use serde_json::{Value, json};

use crate::codec::Codec;
use crate::config::Config;
use crate::folder;
use crate::hub::{Hub, Repository};
use crate::network::Network;
use crate::weights::Weights;

#[derive(Clone)]
pub enum Location {
    Folder(PathBuf),
    Hub(Hub, Repository),
}

impl Location {
    /// Checks what can be checked without the network and without reading the weights.
    pub fn open(hub_id_or_dir: &str) -> Result<Self> {
        let path = Path::new(hub_id_or_dir);
        if path.is_dir() {
            if path.join(folder::CONFIG).exists() {
                Config::read(path)?;
            }
            folder::check_complete(path)?;
            return Ok(Self::Folder(path.into()));
        }
        let repository = Repository::parse(hub_id_or_dir).with_context(|| {
            format!("`{hub_id_or_dir}` is neither a folder nor a hub id (OWNER/NAME, or OWNER/NAME@REVISION)")
        })?;
        let hub = Hub::from_environment()?;
        if let Some(snapshot) = hub.cached(&repository) {
            Config::read(&snapshot.folder)?;
        }
        Ok(Self::Hub(hub, repository))
    }
}

pub struct Engine {
    pub network: Network,
    pub codec: Codec,
    /// What every reply records about the model.
    pub identity: Value,
}

impl Engine {
    pub fn load(location: &Location, completion: bool) -> Result<Self> {
        let (folder, mut identity) = match location {
            Location::Folder(folder) => (folder.clone(), json!({"model": folder.to_string_lossy()})),
            Location::Hub(hub, repository) => {
                let snapshot = hub.fetch(repository)?;
                (snapshot.folder, json!({"model": repository.id, "revision": snapshot.commit}))
            }
        };
        let config = Config::read(&folder)?;
        let codec = Codec::read(&folder, &config, completion)?;
        let device = Device::cuda_if_available(0).context("cannot use the GPU; build without the `cuda` feature")?;
        let mut weights = Weights::read(&folder, &device, matches!(location, Location::Folder(_)))?;
        if let Some(fingerprint) = &weights.fingerprint {
            identity["weights"] = json!(fingerprint);
        }
        identity["device"] = json!(if device.is_cpu() { "cpu" } else { "cuda" });
        let network =
            Network::new(config, &mut weights).with_context(|| format!("cannot load {}", folder.display()))?;
        Ok(Self { network, codec, identity })
    }

    /// The memory for the keys and values of all replies under way.
    pub fn cache_budget(&self) -> usize {
        const LEAST: usize = 2 << 30;
        LEAST.max(self.network.weight_bytes / 4)
    }
}
