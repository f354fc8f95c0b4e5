//! HTTP providers, batch APIs, recorded replies and coding agents.

mod agent;
mod batch;
mod endpoint;
mod fault;
#[cfg(test)]
#[path = "../../../tests/fuzz.rs"]
mod fuzz;
mod pace;
mod provider;
mod remote;
mod replay;
mod secrets;
mod settings;
mod source;
mod spec;
mod wire;

use anyhow::{Result, bail, ensure};
use assayist_core::Model;

pub use agent::FAILED_ATTEMPT;
pub use batch::{BATCHES_NOTE, submitted_requests};
pub use provider::check_keys;
pub use settings::{AgentOutput, AgentSettings, ModelSettings, Options};
use spec::Backend;
pub use spec::Spec;

/// Opens any model but an embedded one. It finds a missing key or program, and uses no network.
pub fn open(spec: &str, options: &Options) -> Result<Box<dyn Model>> {
    let spec: Spec = spec.parse()?;
    ensure!(!options.batch || spec.supports_batch(), "{spec} has no batch API; only openai: and anthropic: do");
    Ok(match &spec.backend {
        Backend::Http { provider, base_url } => {
            Box::new(remote::Remote::new(*provider, spec.model(), base_url.clone(), options)?)
        }
        Backend::Replay { path, recorded_model } => Box::new(replay::Replay::open(path, recorded_model.as_deref())?),
        Backend::Agent(name) => Box::new(agent::Agent::new(name, spec.model(), options)?),
        Backend::Local => bail!("{spec} is an embedded model, which this build does not have"),
    })
}
