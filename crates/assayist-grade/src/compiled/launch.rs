//! Runs what was built, and reads how it went.
//!
//! Tests that share the sample's process must prove that they ran to the end. Before the sample's code starts, their
//! runner reads and deletes a file with a random token, which it hands back after the last test. That stops accidents
//! and known tricks only: a sample can still find the token in its memory, take it from an `ifunc` resolver in C, or
//! change a comparison that no planted test covers.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use assayist_core::{Failure, Outcome, Verdict};
use assayist_sandbox::{Command, End, Finished, Limit, Policy};

use super::folder::Folder;
use super::suite::{Suite, secret};
use super::toolchain::{Job, Problem, Workshop, telling_line};
use crate::{Execution, clip};

/// Contest judges allow deep recursion, and solutions count on it.
pub(super) const STACK_BYTES: u64 = 256 << 20;
/// The runtimes of Java, Go and Node start threads of their own.
const MOST_THREADS: usize = 256;
const KEPT_OUTPUT_BYTES: usize = 64 << 10;
const MOST_REPORT_BYTES: u64 = 1 << 20;
/// JavaScript is compiled when it is run.
const SCRIPT_REFUSED: &str = "the sample does not compile: ";

pub(super) struct Built {
    pub folder: Folder,
    pub command: Command,
}

impl Built {
    /// The build folder stays read-only, so that one case leaves nothing for the next.
    pub fn run_with_input(&self, workshop: &Workshop, input: &str, seconds: f64) -> Result<Finished, Problem> {
        let policy = workshop.run_policy().cpu(Duration::from_secs_f64(seconds)).readable(self.folder.path());
        Ok(workshop.sandbox.run(&self.command.clone().stdin(input), &policy)?)
    }

    /// How to run it once, free to write in its folder.
    pub fn in_its_folder(&self, workshop: &Workshop, seconds: f64) -> (Command, Policy) {
        let policy = workshop.run_policy().cpu(Duration::from_secs_f64(seconds)).writable(self.folder.path());
        (self.command.clone().current_dir(self.folder.path()), policy)
    }

    /// Runs tests that were built with the sample.
    pub fn run_together(&self, workshop: &Workshop, suite: &Suite, seconds: f64) -> Result<Verdict, Problem> {
        let reports = Reports(self.folder.path());
        let token = reports.leave_token()?;
        let (command, policy) = self.in_its_folder(workshop, seconds);
        let finished = workshop.sandbox.run(&command, &policy)?;
        let verdict = reports.verdict(workshop, &finished, &token);
        let types = reports.read("types").filter(|_| verdict.outcome == Outcome::Passed).unwrap_or_default();
        Ok(suite.own_type_among(&types).map_or(verdict, |name| {
            let message = format!("the result has a type of the sample's own making: {}", clip(name));
            with_output(Verdict::new(Outcome::WrongAnswer, message), &finished)
        }))
    }

    pub fn execute(&self, workshop: &Workshop, job: &Job<'_>, seconds: f64) -> Result<Execution, Problem> {
        let (command, policy) = self.in_its_folder(workshop, seconds);
        let finished = workshop.sandbox.run(&command, &policy)?;
        let is_call = matches!(job, Job::Call { .. });
        let value = Reports(self.folder.path()).read("value").filter(|_| is_call);
        let Verdict { outcome, message, .. } = workshop.abnormal_end(&finished).unwrap_or_else(|| match value {
            None if is_call => Verdict::new(Outcome::RuntimeError, "the program ended before the function returned"),
            _ => Verdict::new(Outcome::Passed, ""),
        });
        let kept = &finished.stdout[finished.stdout.len().saturating_sub(KEPT_OUTPUT_BYTES)..];
        let output = String::from_utf8_lossy(kept).into_owned();
        let value = value.filter(|value| !value.is_empty());
        Ok(Execution { outcome, message, value, output, seconds: finished.cpu.as_secs_f64() })
    }
}

/// The working folder of a run, with the files that [`Job`] lists.
pub(super) struct Reports<'a>(pub &'a Path);

impl Reports<'_> {
    pub fn leave_token(&self) -> io::Result<String> {
        let token = secret();
        fs::write(self.0.join("token"), &token)?;
        Ok(token)
    }

    /// How the tests went.
    pub fn verdict(&self, workshop: &Workshop, tests: &Finished, token: &str) -> Verdict {
        let verdict = if let Some(report) = self.read("failure") {
            let mut lines = report.lines().map(clip);
            let (test, expected, actual) = (lines.next().unwrap_or_default(), lines.next(), lines.next());
            let mut verdict = Verdict::new(Outcome::WrongAnswer, test.clone());
            verdict.failure = Some(Failure { test, expected, actual, ..Failure::default() });
            verdict
        } else if let Some(verdict) = workshop.abnormal_end(tests) {
            verdict
        } else if self.read("proof").as_deref() != Some(token) {
            ended_early()
        } else {
            return Verdict::new(Outcome::Passed, "");
        };
        with_output(verdict, tests)
    }

    /// The sample could have left a link or a pipe under this name.
    pub fn read(&self, name: &str) -> Option<String> {
        let path = self.0.join(name);
        path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(MOST_REPORT_BYTES).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

pub(super) fn ended_early() -> Verdict {
    Verdict::new(Outcome::RuntimeError, "the program ended before its tests did")
}

/// Puts what a program printed before the output that the verdict has.
pub(super) fn with_output(mut verdict: Verdict, finished: &Finished) -> Verdict {
    let failure = verdict.failure.get_or_insert_default();
    let printed = [&finished.stderr, &finished.stdout, failure.output.as_bytes()].concat();
    failure.output = clip(&String::from_utf8_lossy(&printed));
    verdict
}

impl Workshop {
    /// What a built program may do, but for its time and its folder.
    pub fn run_policy(&self) -> Policy {
        self.grant(Policy::sealed()).memory(self.memory).processes(MOST_THREADS).stack(STACK_BYTES)
    }

    /// The verdict on a run that did not exit with 0.
    pub fn abnormal_end(&self, finished: &Finished) -> Option<Verdict> {
        let errors = String::from_utf8_lossy(&finished.stderr);
        let is_out_of_memory = errors.contains(self.definition.out_of_memory);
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
            End::Exited(code) if !is_out_of_memory => (Outcome::RuntimeError, crash(format!("exit code {code}"))),
            End::Signalled(signal) if !is_out_of_memory => (Outcome::RuntimeError, crash(format!("signal {signal}"))),
            _ => (Outcome::MemoryLimit, "the memory limit was exceeded".to_owned()),
        };
        Some(Verdict::new(outcome, message))
    }
}
