//! Systems other than Linux, where nothing is isolated and wall-clock time stands in for CPU time.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::child::Remains;
use crate::{Command, Policy, Sandbox, Usage};

impl Sandbox {
    /// What this machine offers, whether or not that is enough.
    pub fn probe() -> Self {
        let missing = |layer| format!("{layer}: this is not Linux");
        Self {
            namespaces: Err(missing("namespaces")),
            landlock: Err(missing("landlock")),
            seccomp: Err(missing("seccomp")),
            stopping: Default::default(),
        }
    }
}

/// A nameless regular file that holds `content`, positioned at its start.
pub fn memory_file(content: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(content)?;
    file.rewind()?;
    Ok(file)
}

pub(crate) struct Process {
    child: Mutex<std::process::Child>,
    group: Pid,
    scratch: TempDir,
    started: Instant,
}

impl Process {
    pub fn start(_: &Sandbox, command: &Command, _: &Policy, stdio: [BorrowedFd<'_>; 3]) -> io::Result<Self> {
        let scratch = TempDir::with_prefix("assayist-")?;
        let [stdin, stdout, stderr] = stdio.map(|file| file.try_clone_to_owned());
        let child = std::process::Command::new(command.locate()?)
            .args(&command.arguments)
            .env_clear()
            .envs(command.environment(scratch.path()))
            .current_dir(command.folder.as_deref().unwrap_or(scratch.path()))
            .stdin(stdin?)
            .stdout(stdout?)
            .stderr(stderr?)
            .process_group(0)
            .spawn()?;
        Ok(Self { group: Pid::from_child(&child), child: Mutex::new(child), scratch, started: Instant::now() })
    }

    pub fn wait(&self, timeout: Duration) -> io::Result<Option<Remains>> {
        let Some(status) = self.child.lock().unwrap_or_else(PoisonError::into_inner).try_wait()? else {
            std::thread::sleep(timeout);
            return Ok(None);
        };
        self.kill();
        Ok(Some(Remains { status, cpu: self.started.elapsed(), stragglers: 0 }))
    }

    pub fn kill(&self) {
        let _ = kill_process_group(self.group, Signal::KILL);
    }

    pub fn usage(&self) -> Usage {
        Usage { cpu: self.started.elapsed(), tasks: 1, busy: true, ..Usage::default() }
    }

    pub fn empty_scratch(&self) -> io::Result<()> {
        for entry in self.scratch.path().read_dir()? {
            let path = entry?.path();
            std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path))?;
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        let _ = self.child.get_mut().unwrap_or_else(PoisonError::into_inner).wait();
    }
}
