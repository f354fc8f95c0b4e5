//! Linux. Each command has a supervisor, a fork of ours that kills the command's whole tree when the command ends,
//! when we ask, or when we die.

mod census;
mod landlock;
mod link;
mod mounts;
mod plan;
mod scratch;
mod seccomp;
mod supervisor;

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rustix::fs::MemfdFlags;
use rustix::io::retry_on_intr;
use rustix::net::Shutdown;
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, waitpid};
use tempfile::TempDir;

use self::census::Census;
use self::link::{Link, Message};
use self::plan::Plan;
use crate::child::Remains;
use crate::{Command, Policy, Sandbox, Usage, wait_readable};

impl Sandbox {
    /// What this machine offers, whether or not that is enough.
    pub fn probe() -> Self {
        let namespaces_alone = Self {
            namespaces: Ok(()),
            landlock: Err(String::new()),
            seccomp: Err(String::new()),
            stopping: Default::default(),
        };
        // Some systems let anyone create a namespace but do nothing in it, so only a real set-up tells.
        let trial = || {
            let nothing = memory_file(&[])?;
            let policy = Policy { forks_samples: true, readable: vec!["/usr/bin".into()], ..Policy::sealed() };
            Process::launch(Plan::new(&namespaces_alone, None, &policy)?, [nothing.as_fd(); 3])
        };
        Self {
            namespaces: trial().map(drop).map_err(|error| format!("namespaces: {error}")),
            landlock: landlock::version().map_err(|error| format!("landlock: {error}")),
            seccomp: seccomp::available().map_err(|error| format!("seccomp: {error}")),
            ..namespaces_alone
        }
    }
}

/// A nameless regular file that holds `content`, positioned at its start.
pub fn memory_file(content: &[u8]) -> io::Result<File> {
    let file = File::from(rustix::fs::memfd_create(c"assayist", MemfdFlags::CLOEXEC)?);
    file.write_all_at(content, 0)?;
    Ok(file)
}

/// Our side of a supervisor. Dropping it waits until the tree is dead.
struct Supervisor {
    pid: Pid,
    /// Closing it tells the supervisor to kill the tree; the supervisor reports the end on it.
    lifeline: Link,
    /// The command's process group, where no namespace takes it down with the supervisor.
    group: Option<Pid>,
    /// The scratch folder, where it is not a file system of its own.
    host_scratch: Option<TempDir>,
}

impl Supervisor {
    fn dismiss(&self) {
        let _ = rustix::net::shutdown(&self.lifeline, Shutdown::Write);
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.dismiss();
        let ended = retry_on_intr(|| waitpid(Some(self.pid), WaitOptions::empty()));
        if let (Ok(Some((_, status))), Some(group)) = (ended, self.group)
            && status.signaled()
        {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

pub(crate) struct Process {
    supervisor: Supervisor,
    scratch: OwnedFd,
    census: Mutex<Census>,
}

impl Process {
    pub fn start(
        sandbox: &Sandbox,
        command: &Command,
        policy: &Policy,
        stdio: [BorrowedFd<'_>; 3],
    ) -> io::Result<Self> {
        Self::launch(Plan::new(sandbox, Some(command), policy)?, stdio)
    }

    fn launch(mut plan: Plan<'_>, stdio: [BorrowedFd<'_>; 3]) -> io::Result<Self> {
        let ((lifeline, their_lifeline), (setup, their_setup)) = (Link::pair()?, Link::pair()?);
        let links = supervisor::Links { lifeline: their_lifeline, setup: their_setup };
        let pid = supervisor::start(&mut plan, stdio, links)?;
        let mut supervisor = Supervisor { pid, lifeline, group: None, host_scratch: plan.host_scratch.take() };

        let mut ready = None;
        // The link closes when the command is executed.
        while let Some((message, files)) = setup.receive()? {
            match message {
                Message::Failed(step, errno) => {
                    let cause = io::Error::from(errno);
                    return Err(io::Error::new(cause.kind(), format!("{}: {cause}", plan.describe(step))));
                }
                Message::Ready { pid } => ready = Some((pid, files)),
                Message::Ended { .. } => {}
            }
        }
        let Some((command_pid, [Some(scratch), Some(proc)])) = ready else {
            return Err(io::Error::other("its supervisor died"));
        };
        let census = if plan.namespaces {
            Census::new(proc, 1, !plan.policy.forks_samples)
        } else {
            supervisor.group = Pid::from_raw(command_pid);
            Census::new(proc, pid.as_raw_pid(), true)
        };
        Ok(Self { supervisor, scratch, census: Mutex::new(census) })
    }

    pub fn wait(&self, timeout: Duration) -> io::Result<Option<Remains>> {
        if !wait_readable(&self.supervisor.lifeline, timeout)? {
            return Ok(None);
        }
        let Some((Message::Ended { status, cpu, stragglers }, _)) = self.supervisor.lifeline.receive()? else {
            return Err(io::Error::other("the sandbox's supervisor was killed"));
        };
        Ok(Some(Remains { status: ExitStatus::from_raw(status), cpu, stragglers }))
    }

    pub fn kill(&self) {
        self.supervisor.dismiss();
    }

    pub fn usage(&self) -> Usage {
        self.census
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take(self.supervisor.host_scratch.as_ref().map(TempDir::path))
    }

    pub fn empty_scratch(&self) -> io::Result<()> {
        Ok(scratch::empty(self.scratch.as_fd())?)
    }
}

/// The result of a raw system call.
fn checked(result: impl Into<i64>) -> rustix::io::Result<i64> {
    match result.into() {
        -1 => Err(rustix::io::Errno::from_raw_os_error(io::Error::last_os_error().raw_os_error().unwrap_or(libc::EIO))),
        value => Ok(value),
    }
}
