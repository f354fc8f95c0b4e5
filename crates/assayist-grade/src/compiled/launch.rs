//! Runs what was built, and reads how it went.

use std::fs::{self, File};
use std::io::Read;
use std::time::Duration;

use assayist_core::{Failure, Outcome, Verdict};
use assayist_io::Temporary;
use assayist_sandbox::{Command, End, Finished, Limit, Policy};

use super::suite::{Suite, secret};
use super::toolchain::{Job, Problem, Workshop, telling_line};
use crate::{Execution, clip};

/// Contest judges allow deep recursion, and solutions count on it.
pub(super) const STACK_BYTES: u64 = 256 << 20;
/// The runtimes of Java, Go and Node start threads of their own.
const MOST_THREADS: usize = 256;
const KEPT_OUTPUT_BYTES: usize = 64 << 10;
const MOST_REPORT_BYTES: u64 = 1 << 20;
/// What the runtimes print when they cannot allocate.
const OUT_OF_MEMORY: [&str; 5] = [
    "java.lang.OutOfMemoryError",
    "heap out of memory",
    "std::bad_alloc",
    "memory allocation of",
    "runtime: out of memory",
];

/// JavaScript is compiled when it is run.
const SCRIPT_REFUSED: &str = "the sample does not compile: ";

pub(super) struct Built<'a> {
    pub workshop: &'a Workshop,
    pub folder: Temporary,
    pub command: Command,
}

impl Built<'_> {
    fn policy(&self, seconds: f64) -> Policy {
        let policy = self.workshop.grant(Policy::sealed()).memory(self.workshop.memory);
        policy.cpu(Duration::from_secs_f64(seconds)).processes(MOST_THREADS).stack(STACK_BYTES)
    }

    /// The build folder stays read-only, so that one case leaves nothing for the next.
    pub fn run_with_input(&self, input: &str, seconds: f64) -> Result<Finished, Problem> {
        let policy = self.policy(seconds).readable(self.folder.path());
        Ok(self.workshop.sandbox.run(&self.command.clone().stdin(input), &policy)?)
    }

    fn run_in_folder(&self, seconds: f64) -> Result<Finished, Problem> {
        let folder = self.folder.path();
        Ok(self
            .workshop
            .sandbox
            .run(&self.command.clone().current_dir(folder), &self.policy(seconds).writable(folder))?)
    }

    pub fn run_suite(&self, suite: &Suite, seconds: f64) -> Result<Verdict, Problem> {
        let token = secret();
        fs::write(self.folder.path().join("token"), &token)?;
        let finished = self.run_in_folder(seconds)?;
        let mut failure = Failure { output: clip(&printed(&finished)), ..Failure::default() };
        let types = self.report("types").unwrap_or_default();
        let mut verdict = if let Some(report) = self.report("failure") {
            let mut lines = report.lines().map(clip);
            (failure.test, failure.expected, failure.actual) =
                (lines.next().unwrap_or_default(), lines.next(), lines.next());
            Verdict::new(Outcome::WrongAnswer, failure.test.clone())
        } else if let Some(verdict) = abnormal_end(&finished) {
            verdict
        } else if self.report("proof") != Some(token) {
            Verdict::new(Outcome::RuntimeError, "the program ended before its tests did")
        } else if let Some(name) = suite.own_type_among(&types) {
            Verdict::new(
                Outcome::WrongAnswer,
                format!("the result has a type of the sample's own making: {}", clip(name)),
            )
        } else {
            return Ok(Verdict::new(Outcome::Passed, ""));
        };
        verdict.failure = Some(failure);
        Ok(verdict)
    }

    pub fn execute(&self, job: &Job<'_>, seconds: f64) -> Result<Execution, Problem> {
        let finished = self.run_in_folder(seconds)?;
        let is_call = matches!(job, Job::Call { .. });
        let value = self.report("value").filter(|_| is_call);
        let Verdict { outcome, message, .. } = abnormal_end(&finished).unwrap_or_else(|| match value {
            None if is_call => Verdict::new(Outcome::RuntimeError, "the program ended before the function returned"),
            _ => Verdict::new(Outcome::Passed, ""),
        });
        let kept = &finished.stdout[finished.stdout.len().saturating_sub(KEPT_OUTPUT_BYTES)..];
        let output = String::from_utf8_lossy(kept).into_owned();
        let value = value.filter(|value| !value.is_empty());
        Ok(Execution { outcome, message, value, output, seconds: finished.cpu.as_secs_f64() })
    }

    /// The sample could have left a link or a pipe under this name.
    fn report(&self, name: &str) -> Option<String> {
        let path = self.folder.path().join(name);
        path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(MOST_REPORT_BYTES).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn printed(finished: &Finished) -> String {
    String::from_utf8_lossy(&[finished.stderr.as_slice(), &finished.stdout].concat()).into_owned()
}

/// The verdict on a run that did not exit with 0.
pub(super) fn abnormal_end(finished: &Finished) -> Option<Verdict> {
    let errors = String::from_utf8_lossy(&finished.stderr);
    let crash = |how: String| match telling_line(&errors) {
        line if line.is_empty() => how,
        line => line,
    };
    let (outcome, message) = match finished.end {
        End::Exited(0) => return None,
        End::Exceeded(Limit::Cpu | Limit::Wall) => (Outcome::Timeout, "the time limit was exceeded".to_owned()),
        End::Exceeded(Limit::Output) => (Outcome::OutputLimit, "the output limit was exceeded".to_owned()),
        End::Exceeded(Limit::Processes) => (Outcome::RuntimeError, "too many processes or threads".to_owned()),
        End::Stopped => (Outcome::HarnessError, "the run was stopped".to_owned()),
        End::Exited(_) if errors.starts_with(SCRIPT_REFUSED) => (Outcome::CompileError, telling_line(&errors)),
        End::Exited(code) if !is_out_of_memory(&errors) => (Outcome::RuntimeError, crash(format!("exit code {code}"))),
        End::Signalled(signal) if !is_out_of_memory(&errors) => {
            (Outcome::RuntimeError, crash(format!("signal {signal}")))
        }
        _ => (Outcome::MemoryLimit, "the memory limit was exceeded".to_owned()),
    };
    Some(Verdict::new(outcome, message))
}

fn is_out_of_memory(errors: &str) -> bool {
    OUT_OF_MEMORY.iter().any(|sign| errors.contains(sign))
}
