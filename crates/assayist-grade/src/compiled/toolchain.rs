//! What every language implements, and what it is given to work with.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

use assayist_core::{Failure, Language, Outcome, Verdict};
use assayist_io::Temporary;
use assayist_sandbox::{Command, End, Policy, Sandbox};
use regex::Regex;

use super::folder::{Folder, temporary_folder, write_file};
use super::install::Install;
use super::suite::{Stub, Suite};
use crate::{Options, clip};

/// CPU time for building one sample, and for what is built once.
const SAMPLE_BUILD_TIME: Duration = Duration::from_secs(60);
const SET_UP_TIME: Duration = Duration::from_secs(600);

/// What to build. The program runs in its folder, and reports through files there:
///
/// - `token` holds a secret, which the runner reads and deletes before the sample's code starts, and writes to `proof`
///   once the tests have run to their end;
/// - `failure` names the first test that failed, with the expected and the actual value on two more lines if known;
/// - `types` lists the types of the tested function's results, where only the compiler can tell them;
/// - `value` gets the result of a [`Job::Call`];
/// - `unsent` names an argument that the proxy cannot send.
pub(super) enum Job<'a> {
    Program(&'a str),
    Call {
        code: &'a str,
        entry: &'a str,
    },
    /// The tests, with the sample or with the proxy that stands for it.
    Tests(&'a Suite),
    /// The sample alone, which answers the proxy's calls.
    Serve {
        code: &'a str,
        entry: &'a str,
        stub: &'a Stub,
    },
}

impl Job<'_> {
    /// The sample's main file, or the proxy.
    pub fn code(&self) -> &str {
        match self {
            Self::Program(code) | Self::Call { code, .. } | Self::Serve { code, .. } => code,
            Self::Tests(suite) => &suite.code,
        }
    }
}

/// All that is known of a language before its toolchain is set up.
pub(super) struct Definition {
    pub find: fn() -> Result<Install, String>,
    /// What to install if it is not found.
    pub remedy: &'static str,
    pub set_up: fn(&Workshop) -> Result<Box<dyn Toolchain>, Problem>,
    /// The stub of a function `two`, and tests that it returns 2, as MultiPL-E would write them.
    pub self_test: [&'static str; 2],
    /// What the runtime prints when it cannot allocate.
    pub out_of_memory: &'static str,
    /// The stub with its function made to call the sample's, unless the tests need to share the sample's process.
    pub proxy: fn(&Suite) -> Option<String>,
}

pub(super) trait Toolchain: Send + Sync {
    /// Builds `job` in `folder`, and gives the command that runs it from any working folder.
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Folder) -> Result<Command, Problem>;

    /// Whether a call with arguments of the wrong types is refused before it runs.
    fn checks_calls(&self) -> bool {
        true
    }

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
    pub language: Language,
    pub definition: &'static Definition,
    pub sandbox: Sandbox,
    pub install: Install,
    /// The limit for samples.
    pub memory: u64,
    pub cache_dir: Option<PathBuf>,
    /// What is built once. Samples and their compilers can only read it.
    shared: Temporary,
}

impl Workshop {
    pub fn new(
        language: Language,
        definition: &'static Definition,
        install: Install,
        sandbox: &Sandbox,
        options: &Options,
    ) -> io::Result<Self> {
        let (sandbox, memory, cache_dir) = (sandbox.clone(), options.memory, options.cache_dir.clone());
        Ok(Self { language, definition, sandbox, install, memory, cache_dir, shared: temporary_folder()? })
    }

    pub fn shared(&self) -> &Path {
        self.shared.path()
    }

    pub fn write_shared(&self, name: &str, content: &str) -> io::Result<()> {
        write_file(&self.shared().join(name), content)
    }

    /// `policy`, able to read the toolchain and the shared folder.
    pub fn grant(&self, policy: Policy) -> Policy {
        self.install.folders.iter().fold(policy.readable(self.shared()), Policy::readable)
    }

    /// Runs a compiler on a sample in `folder`.
    pub fn compile(&self, command: Command, folder: &Folder, policy: Policy) -> Result<(), Problem> {
        let folder = folder.path();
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

#[cfg(test)]
mod tests {
    #[test]
    fn the_error_is_told_and_not_the_line_that_threw_it() {
        let crash = "runner.cjs:90\n    if (!known) throw error;\n    ^\n\nTypeError: x is not a function\n    at f";
        assert_eq!(super::telling_line(crash), "TypeError: x is not a function");
    }
}
