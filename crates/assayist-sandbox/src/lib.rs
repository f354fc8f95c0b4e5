//! Isolation and limits, with the policy as data. `docs/sandbox.md` says what is promised.

mod channel;
mod child;
mod command;
mod fork_server;
mod meter;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs", expect(unsafe_code, reason = "raw system calls"))]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod platform;
mod policy;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use channel::{receive_file, send_with_files, wait_readable};
pub use child::{Child, End, Finished, Service};
pub use command::Command;
pub use fork_server::{FORK_SERVER_SOURCE, ForkEnd, ForkServer};
pub use meter::{Limit, Meter, Usage};
pub use platform::memory_file;
pub use policy::{Policy, hide};

const SWITCH: &str = "ASSAYIST_SANDBOX_OFF";

/// The isolation that this machine offers.
#[derive(Debug, Clone)]
pub struct Sandbox {
    /// User, mount, process, network and IPC namespaces, or why there are none.
    pub namespaces: Result<(), String>,
    /// Landlock's version, or why it is missing.
    pub landlock: Result<u32, String>,
    /// The system-call filter, or why it is missing.
    pub seccomp: Result<(), String>,
    stopping: Arc<AtomicBool>,
}

/// Why no code may be run here. The text names the remedy.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(String);

impl Sandbox {
    /// Finds out what this machine offers, and refuses if that isolates nothing, unless `allow_unsafe`.
    pub fn detect(allow_unsafe: bool) -> Result<Self, Unavailable> {
        let sandbox = Self::probe().without(&std::env::var(SWITCH).unwrap_or_default())?;
        if sandbox.isolates() || allow_unsafe {
            return Ok(sandbox);
        }
        let causes = [sandbox.namespaces.err(), sandbox.landlock.err(), sandbox.seccomp.err()];
        Err(Unavailable(format!(
            "generated code cannot be isolated on this machine ({}). It needs Linux with seccomp and either user \
             namespaces or Landlock. Inside a disposable machine or container, pass --unsafe-no-sandbox to run it anyway",
            causes.into_iter().flatten().collect::<Vec<_>>().join("; ")
        )))
    }

    /// Switches off the layers in a comma-separated list, to test the others alone.
    pub fn without(mut self, layers: &str) -> Result<Self, Unavailable> {
        for layer in layers.split(',').map(str::trim).filter(|layer| !layer.is_empty()) {
            let reason = format!("{layer}: switched off by {SWITCH}");
            match layer {
                "namespaces" => self.namespaces = Err(reason),
                "landlock" => self.landlock = Err(reason),
                "landlock-scopes" => self.landlock = self.landlock.map(|version| version.min(5)),
                _ => {
                    let known = "namespaces, landlock and landlock-scopes";
                    return Err(Unavailable(format!("{SWITCH} names `{layer}`; the layers are {known}")));
                }
            }
        }
        Ok(self)
    }

    /// Whether a policy is enforced, rather than only its limits.
    pub fn isolates(&self) -> bool {
        self.seccomp.is_ok() && (self.namespaces.is_ok() || self.landlock.is_ok())
    }

    /// Ends what runs in this sandbox and its clones, now and later, as [`End::Stopped`].
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Relaxed);
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    /// The layers in use, such as `namespaces, landlock 6, seccomp`.
    pub fn summary(&self) -> String {
        let layers = [
            self.namespaces.as_ref().ok().map(|()| "namespaces".to_owned()),
            self.landlock.as_ref().ok().map(|version| format!("landlock {version}")),
            self.seccomp.as_ref().ok().map(|()| "seccomp".to_owned()),
        ];
        if self.isolates() { layers.into_iter().flatten().collect::<Vec<_>>().join(", ") } else { "none".to_owned() }
    }
}
