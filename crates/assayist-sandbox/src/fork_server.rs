//! A warm Python interpreter that forks once for each sample. `fork_server.py` is the other half.

use std::io::{self, Read};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use crate::{Command, End, Policy, Sandbox, Service, Usage, send_with_files};

/// The Python module whose `serve` the interpreter of a [`ForkServer`] must call.
pub const FORK_SERVER_SOURCE: &str = include_str!("fork_server.py");

/// How a fork ended.
#[derive(Debug, Clone, Copy)]
pub struct ForkEnd {
    pub end: End,
    pub cpu: Duration,
    /// Whether processes that it started are still alive. The server then forks no more, and must be dropped.
    pub stragglers: bool,
}

/// Runs one fork at a time. Dropping it kills the fork and all that it started.
pub struct ForkServer(Service);

impl ForkServer {
    pub fn start(sandbox: &Sandbox, command: &Command, policy: &Policy) -> io::Result<Self> {
        // As the first process of a namespace the server cannot be signalled; elsewhere each fork needs a fence.
        let fence = sandbox.namespaces.is_err() && sandbox.landlock.as_ref().is_ok_and(|&version| version >= 6);
        let command = command.clone().env("FENCE_FORKS", if fence { "1" } else { "" });
        sandbox.serve(&command, &Policy { forks_samples: true, ..policy.clone() }).map(Self)
    }

    /// The interpreter. Its channel becomes readable when [`ForkServer::reap`] would not block.
    pub fn service(&self) -> &Service {
        &self.0
    }

    /// Hands `files` to the waiting fork. The first three become its standard input, output and error.
    pub fn fork(&self, files: &[BorrowedFd<'_>]) -> io::Result<()> {
        send_with_files(self.0.channel(), b"f", files)
    }

    /// Waits for the fork to end, and clears away the files that it left.
    pub fn reap(&self) -> io::Result<ForkEnd> {
        self.reap_from(self.0.channel())
    }

    /// As [`ForkServer::reap`], for one case of a fork that has called `repeat` with the other end of `channel`.
    pub fn reap_from(&self, mut channel: &UnixStream) -> io::Result<ForkEnd> {
        let mut report = [[0; 8]; 3];
        channel.read_exact(report.as_flattened_mut())?;
        let [status, microseconds, stragglers] = report.map(u64::from_le_bytes);
        if stragglers == 0 {
            self.0.process.empty_scratch()?;
        }
        let end = ExitStatus::from_raw(status as i32).into();
        Ok(ForkEnd { end, cpu: Duration::from_micros(microseconds), stragglers: stragglers != 0 })
    }

    /// What the fork and its children use. The CPU time includes that of earlier forks.
    pub fn usage(&self) -> Usage {
        let usage = self.0.usage();
        Usage { tasks: usage.tasks.saturating_sub(1), ..usage }
    }
}
