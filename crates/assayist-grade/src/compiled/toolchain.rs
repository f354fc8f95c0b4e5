//! What every language implements, and what it is given to work with.

use std::path::Path;
use std::time::Duration;
use std::{fmt, fs, io};

use assayist_core::{Failure, Outcome, Verdict};
use assayist_io::Temporary;
use assayist_sandbox::{Command, End, Policy, Sandbox};
use regex::Regex;

use super::install::Install;
use super::suite::Suite;
use crate::clip;

/// CPU time for building one sample, and for what is built once.
const SAMPLE_BUILD_TIME: Duration = Duration::from_secs(60);
const SET_UP_TIME: Duration = Duration::from_secs(600);

/// What to build. The program runs in its folder, and reports through files there:
///
/// - `token` holds a secret, which the runner reads and deletes before the sample's code starts, and writes to `proof`
///   once the tests have run to their end;
/// - `failure` names the first test that failed, with the expected and the actual value on two more lines if known;
/// - `types` lists the types of the tested function's results, where only the compiler can tell them;
/// - `value` gets the result of a [`Job::Call`].
pub(super) enum Job<'a> {
    Program(&'a str),
    Call { code: &'a str, entry: &'a str },
    Tests(&'a Suite),
}

pub(super) trait Toolchain: Send + Sync {
    /// Builds `job` in `folder`, and gives the command that runs it.
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Path) -> Result<Command, Problem>;

    /// A program that has the imports of `source` and does nothing.
    fn importing_all_of(&self, source: &str) -> String;
}

/// Why there is nothing to run.
#[derive(Debug, Clone)]
pub(super) enum Problem {
    /// What the compiler said of the sample.
    Compile(String),
    Harness(String),
}

impl Problem {
    /// For a step that has none of the sample's code in it.
    pub fn ours(self) -> Self {
        Self::Harness(self.to_string())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compile(output) => out.write_str(&telling_line(output)),
            Self::Harness(reason) => out.write_str(reason),
        }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Harness(error.to_string())
    }
}

impl From<Problem> for Verdict {
    fn from(problem: Problem) -> Self {
        let mut verdict = Verdict::new(Outcome::HarnessError, problem.to_string());
        if let Problem::Compile(output) = problem {
            verdict.outcome = Outcome::CompileError;
            verdict.failure = Some(Failure { output: clip(&output), ..Failure::default() });
        }
        verdict
    }
}

/// The line of a compiler's or a crash's output that most likely gives the cause.
pub(super) fn telling_line(output: &str) -> String {
    const SIGNS: [&str; 6] = ["error", "Error:", "Exception", "panic", "undefined reference", ".go:"];
    let mut lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    // Node.js first echoes the line that threw, which may hold any word.
    let thrown = lines.clone().find(|line| line.split(' ').next().is_some_and(|word| word.ends_with("Error:")));
    let with_sign = || lines.clone().find(|line| SIGNS.iter().any(|sign| line.contains(sign)));
    let line = thrown.or_else(with_sign).or_else(|| lines.next());
    clip(line.unwrap_or_default())
}

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

/// An installed toolchain, with a sandbox and folders to use it in.
pub(super) struct Workshop {
    pub sandbox: Sandbox,
    pub install: Install,
    /// The limit for samples.
    pub memory: u64,
    /// What is built once. Samples and their compilers can only read it.
    shared: Temporary,
}

impl Workshop {
    pub fn new(sandbox: Sandbox, install: Install, memory: u64) -> io::Result<Self> {
        Ok(Self { sandbox, install, memory, shared: temporary_folder()? })
    }

    pub fn shared(&self) -> &Path {
        self.shared.path()
    }

    pub fn new_folder(&self) -> io::Result<Temporary> {
        temporary_folder()
    }

    pub fn write_shared(&self, name: &str, content: &str) -> io::Result<()> {
        write_file(&self.shared().join(name), content)
    }

    /// `policy`, able to read the toolchain and the shared folder.
    pub fn grant(&self, policy: Policy) -> Policy {
        self.install.folders.iter().fold(policy.readable(self.shared()), Policy::readable)
    }

    /// Runs a compiler on a sample in `folder`.
    pub fn compile(&self, command: Command, folder: &Path, policy: Policy) -> Result<(), Problem> {
        self.run_tool(command.current_dir(folder), policy.writable(folder).cpu(SAMPLE_BUILD_TIME)).map(drop)
    }

    /// Runs a tool on our own code in the shared folder, and gives what it printed.
    pub fn prepare(&self, command: Command, policy: Policy) -> Result<String, Problem> {
        let policy = policy.writable(self.shared()).cpu(SET_UP_TIME);
        self.run_tool(command.current_dir(self.shared()), policy).map_err(Problem::ours)
    }

    fn run_tool(&self, command: Command, policy: Policy) -> Result<String, Problem> {
        let finished = self.sandbox.run(&command, &self.grant(policy))?;
        let output = String::from_utf8_lossy(&[finished.stderr.as_slice(), &finished.stdout].concat()).into_owned();
        match finished.end {
            End::Exited(0) => Ok(String::from_utf8_lossy(&finished.stdout).into_owned()),
            End::Exited(_) if output.contains("No space left on device") => {
                Err(Problem::Harness("no space is left in the temporary folder".to_owned()))
            }
            End::Exited(_) => Err(Problem::Compile(output)),
            End::Exceeded(limit) => {
                Err(Problem::Compile(format!("error: the compiler exceeded its limit ({limit:?})")))
            }
            end => Err(Problem::Harness(format!("the compiler was ended ({end:?}): {}", telling_line(&output)))),
        }
    }
}

fn temporary_folder() -> io::Result<Temporary> {
    Temporary::folder("assayist-build-")
}

pub(super) fn write_file(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, content)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_error_is_told_and_not_the_line_that_threw_it() {
        let crash = "runner.cjs:90\n    if (!known) throw error;\n    ^\n\nTypeError: x is not a function\n    at f";
        assert_eq!(super::telling_line(crash), "TypeError: x is not a function");
    }
}
