//! A model that is ready to run, and where it came from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::{Value, json};

use crate::codec::Codec;
use crate::config::Config;
use crate::folder;
use crate::gguf::{self, Gguf};
use crate::hardware::Hardware;
use crate::hub::{Hub, Repository};
use crate::network::Network;
use crate::weights::Weights;

#[derive(Clone)]
pub enum Location {
    /// A folder, or a GGUF file.
    Disk(PathBuf),
    Hub(Hub, Repository),
}

impl Location {
    /// Checks what can be checked without the network and without reading the weights.
    pub fn open(name: &str) -> Result<Self> {
        let path = Path::new(name);
        if path.is_file() {
            Gguf::read(path)?;
            return Ok(Self::Disk(path.into()));
        }
        if path.is_dir() {
            if path.join(folder::CONFIG).exists() {
                Config::read(path)?;
            }
            folder::check_complete(path)?;
            return Ok(Self::Disk(path.into()));
        }
        let repository = Repository::parse(name);
        ensure!(repository.is_some() || !gguf::is_named(name), "there is no file {name}");
        let repository = repository.with_context(|| {
            format!(
                "`{name}` is neither a folder nor a hub id (OWNER/NAME or OWNER/NAME/FILE.gguf, with @REVISION if you like)"
            )
        })?;
        let hub = Hub::from_environment()?;
        if let Some(snapshot) = hub.cached(&repository).filter(|_| repository.file.is_none()) {
            Config::read(&snapshot.folder)?;
        }
        Ok(Self::Hub(hub, repository))
    }
}

pub struct Engine {
    pub config: Config,
    pub network: Box<dyn Network>,
    pub codec: Codec,
    /// The pages for the keys and values of all replies under way.
    pub cache_budget: usize,
    /// What every reply records about the model.
    pub identity: Value,
    threads: ThreadPool,
}

impl Engine {
    pub fn load(location: &Location, completion: bool, hardware: &Hardware) -> Result<Self> {
        let (path, mut identity) = match location {
            Location::Disk(path) => (path.clone(), json!({"model": path.to_string_lossy()})),
            Location::Hub(hub, repository) => {
                let snapshot = hub.fetch(repository, hardware)?;
                (repository.path_in(&snapshot.folder), json!({"model": repository.name(), "revision": snapshot.commit}))
            }
        };
        let (config, codec, weights) = if path.is_dir() {
            let config = Config::read(&path)?;
            let codec = Codec::read(&path, &config, completion)?;
            (config, codec, Weights::from_safetensors(&path)?)
        } else {
            let file = Gguf::read(&path)?;
            let codec = file.codec(completion).with_context(|| format!("cannot load {}", path.display()))?;
            (file.config, codec, file.weights)
        };
        let weight_bytes = hardware.weight_bytes(&weights);
        let network =
            hardware.check_fit(weight_bytes, Some(&config)).and_then(|()| hardware.network(&config, &weights));
        let network = network.with_context(|| format!("cannot load {}", path.display()))?;
        if matches!(location, Location::Disk(_)) {
            identity["weights"] = json!(weights.fingerprint());
        }
        identity["device"] = json!(hardware.name());
        let cache_budget = hardware.cache_budget(weight_bytes, &config);
        Ok(Self { config, network, codec, cache_budget, identity, threads: ThreadPoolBuilder::new().build()? })
    }

    /// Runs passes on one of the engine's own threads. From any other, each of a pass's hundreds of products would put
    /// the caller to sleep and wake it again.
    pub fn work<T: Send>(&self, passes: impl FnOnce() -> T + Send) -> T {
        self.threads.install(passes)
    }
}
