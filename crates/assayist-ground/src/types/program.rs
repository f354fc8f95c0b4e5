//! Finds a type checker, and runs it with nothing of the project's or of the user's environment.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

/// Types can be made to take for ever.
const LONGEST_RUN: Duration = Duration::from_secs(600);
const BETWEEN_LOOKS: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub(super) struct Program {
    file: PathBuf,
    /// `PATH` without the project's folders, for a script that asks for its interpreter.
    path: OsString,
}

impl Program {
    /// Beside our own executable, where the wheel puts `ty`, or on `PATH` outside the code under review.
    pub fn find(name: &str, reviewed: Option<&Path>) -> Option<Self> {
        let is_outside = |path: &PathBuf| {
            let real = path.canonicalize();
            real.is_ok_and(|real| reviewed.is_none_or(|root| !real.starts_with(root) && !path.starts_with(root)))
        };
        let is_program =
            |file: &PathBuf| file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders: Vec<_> = std::env::split_paths(&path).filter(|at| at.is_absolute() && is_outside(at)).collect();
        let own = std::env::current_exe().and_then(|own| own.canonicalize()).ok().filter(|_| name == "ty");
        let on_path = folders.iter().map(|folder| folder.join(name)).filter(is_outside);
        let file = own.map(|own| own.with_file_name(name)).into_iter().chain(on_path).find(is_program)?;
        Some(Self { file, path: std::env::join_paths(folders).ok()? })
    }

    /// What it prints when it is run in `folder`, which is ours. The first line of its complaints comes second.
    pub fn run(&self, folder: &Path, arguments: &[OsString]) -> Result<(String, String)> {
        let [out, errors] = ["stdout", "stderr"].map(|name| folder.join(name));
        let mut command = Command::new(&self.file);
        command.args(arguments).current_dir(folder).env_clear().env("PATH", &self.path);
        // A version manager's stand-in finds the real program from there.
        command.envs(std::env::var_os("HOME").map(|home| ("HOME", home)));
        let mut child =
            command.stdin(Stdio::null()).stdout(File::create(&out)?).stderr(File::create(&errors)?).spawn()?;
        let start = Instant::now();
        while child.try_wait()?.is_none() {
            if start.elapsed() > LONGEST_RUN {
                child.kill()?;
                child.wait()?;
                bail!("it took over {} seconds", LONGEST_RUN.as_secs());
            }
            std::thread::sleep(BETWEEN_LOOKS);
        }
        let read = |file| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let errors = read(errors)?;
        Ok((read(out)?, errors.lines().find(|line| !line.trim().is_empty()).unwrap_or("no reason given").to_owned()))
    }
}
