//! The three ways to run a command: to its end, in the background, or as a service that the caller meters.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::meter::exceeds;
use crate::platform::{Process, memory_file};
use crate::{Command, Limit, Meter, Policy, Sandbox, Usage};

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    Exceeded(Limit),
    /// By [`Child::stop`] or [`Sandbox::stop`].
    Stopped,
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or_else(|| Self::Signalled(status.signal().unwrap_or_default()), Self::Exited)
    }
}

/// A command that has ended, with everything that it started.
#[derive(Debug, Clone)]
pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub cpu: Duration,
    pub wall: Duration,
}

/// What is known of a process tree once it is gone.
pub(crate) struct Remains {
    pub status: ExitStatus,
    pub cpu: Duration,
    /// How many processes outlived the command and were killed.
    pub stragglers: usize,
}

impl Sandbox {
    /// Runs a command to its end. An error is our failure, never the command's.
    pub fn run(&self, command: &Command, policy: &Policy) -> io::Result<Finished> {
        Running::start(self, command, policy)?.watch(policy)
    }

    /// Starts a command, and enforces the limits from a thread.
    pub fn spawn(&self, command: &Command, policy: &Policy) -> io::Result<Child> {
        let running = Arc::new(Running::start(self, command, policy)?);
        let (watched, policy) = (Arc::clone(&running), policy.clone());
        let watcher = std::thread::Builder::new().spawn(move || watched.watch(&policy))?;
        Ok(Child { running, watcher: Some(watcher) })
    }

    /// Starts a server that accepts connections on its standard input, as under inetd. It can open no socket of its own,
    /// so only those who can reach `listener` reach it. The caller meters each request.
    pub fn serve_on(&self, listener: UnixListener, command: &Command, policy: &Policy) -> io::Result<Service> {
        let (stderr, (channel, theirs)) = (memory_file(&[])?, UnixStream::pair()?);
        let process = self.start(command, policy, [listener.as_fd(), theirs.as_fd(), stderr.as_fd()])?;
        Ok(Service { process, channel, stderr })
    }

    /// Starts a command that answers requests on its standard input and output. The caller meters each request.
    pub fn serve(&self, command: &Command, policy: &Policy) -> io::Result<Service> {
        let mut running = Running::start(self, &command.clone().interactive(), policy)?;
        let channel = running.channel.take().ok_or_else(|| io::Error::other("the service has no channel"))?;
        Ok(Service { process: running.process, channel, stderr: running.stderr })
    }

    fn start(&self, command: &Command, policy: &Policy, stdio: [BorrowedFd<'_>; 3]) -> io::Result<Process> {
        Process::start(self, command, policy, stdio).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot start {} in the sandbox: {error}", command.program.display()))
        })
    }
}

struct Running {
    sandbox: Sandbox,
    process: Process,
    channel: Option<UnixStream>,
    stdout: File,
    stderr: File,
    started: Instant,
    stopping: AtomicBool,
}

impl Running {
    fn start(sandbox: &Sandbox, command: &Command, policy: &Policy) -> io::Result<Self> {
        let (stdin, stdout, stderr) = (memory_file(&command.input)?, memory_file(&[])?, memory_file(&[])?);
        let sockets = command.interactive.then(UnixStream::pair).transpose()?;
        let stdio = match &sockets {
            Some((_, theirs)) => [theirs.as_fd(), theirs.as_fd(), stderr.as_fd()],
            None => [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()],
        };
        let process = sandbox.start(command, policy, stdio)?;
        let channel = sockets.map(|(ours, _)| ours);
        Ok(Self {
            sandbox: sandbox.clone(),
            process,
            channel,
            stdout,
            stderr,
            started: Instant::now(),
            stopping: AtomicBool::new(false),
        })
    }

    fn watch(&self, policy: &Policy) -> io::Result<Finished> {
        let mut meter = Meter::new(policy);
        let mut cut_short = None;
        let remains = loop {
            if let Some(remains) = self.process.wait(meter.until_next_look())? {
                break remains;
            }
            let exceeded = meter.look(self.process.usage()).err().or(self.floods(policy)?.then_some(Limit::Output));
            if cut_short.is_none() {
                cut_short = exceeded.map(End::Exceeded).or(self.sandbox.is_stopping().then_some(End::Stopped));
            }
            if cut_short.is_some() {
                self.process.kill();
            }
        };
        // It may have gone past a limit after the last look.
        let last_checks = [
            (End::Stopped, self.stopping.load(Ordering::Relaxed) && !remains.status.success()),
            (End::Exceeded(Limit::Output), self.floods(policy)?),
            (End::Exceeded(Limit::Processes), exceeds(remains.stragglers + 1, policy.processes)),
            (End::Exceeded(Limit::Cpu), exceeds(remains.cpu, policy.cpu)),
        ];
        let end = cut_short.or(last_checks.into_iter().find_map(|(end, applies)| applies.then_some(end)));
        Ok(Finished {
            end: end.unwrap_or(remains.status.into()),
            stdout: contents(&self.stdout, policy.output)?,
            stderr: contents(&self.stderr, policy.output)?,
            cpu: remains.cpu.max(meter.cpu()),
            wall: self.started.elapsed(),
        })
    }

    fn floods(&self, policy: &Policy) -> io::Result<bool> {
        Ok(exceeds(self.stdout.metadata()?.len().max(self.stderr.metadata()?.len()), policy.output))
    }
}

fn contents(mut file: &File, limit: Option<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limit.unwrap_or(u64::MAX)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A command that runs in the background. Dropping it kills all its processes.
pub struct Child {
    running: Arc<Running>,
    watcher: Option<JoinHandle<io::Result<Finished>>>,
}

impl Child {
    pub fn is_finished(&self) -> bool {
        self.watcher.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub fn wait(mut self) -> io::Result<Finished> {
        self.join()
    }

    /// Kills all its processes, and returns what it had printed.
    pub fn stop(mut self) -> io::Result<Finished> {
        self.kill();
        self.join()
    }

    /// The standard input and output of a [`Command::interactive`].
    pub fn channel(&self) -> Option<&UnixStream> {
        self.running.channel.as_ref()
    }

    fn kill(&self) {
        self.running.stopping.store(!self.is_finished(), Ordering::Relaxed);
        self.running.process.kill();
    }

    fn join(&mut self) -> io::Result<Finished> {
        let joined = self.watcher.take().and_then(|watcher| watcher.join().ok());
        joined.unwrap_or_else(|| Err(io::Error::other("the sandbox's watcher failed")))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
        let _ = self.join();
    }
}

/// A long-lived command. Dropping it kills all its processes.
pub struct Service {
    pub(crate) process: Process,
    channel: UnixStream,
    stderr: File,
}

impl Service {
    /// Its standard input and output.
    pub fn channel(&self) -> &UnixStream {
        &self.channel
    }

    pub fn usage(&self) -> Usage {
        self.process.usage()
    }

    /// Whether it, or its supervisor, is gone.
    pub fn has_ended(&self) -> bool {
        !matches!(self.process.wait(Duration::ZERO), Ok(None))
    }

    /// The last line on its standard error, which tells why it died.
    pub fn last_words(&self) -> String {
        let mut tail = [0; 1024];
        let start = self.stderr.metadata().map_or(0, |file| file.len().saturating_sub(tail.len() as u64));
        let length = self.stderr.read_at(&mut tail, start).unwrap_or(0);
        String::from_utf8_lossy(&tail[..length]).trim().lines().last().unwrap_or("it was killed").to_owned()
    }
}
