//! What test runners report, read into one form. Each kind of report has a file here.

mod cargo;
mod events;
mod go;
mod jest;
mod junit;
mod reward;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    /// Also a test that is marked as unfinished or as known to fail.
    #[default]
    Skipped,
    /// An assertion did not hold.
    Failed,
    /// Anything else went wrong in it.
    Crashed,
}

/// One test, or one case of a test.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestResult {
    /// Its whole name, which all its cases share.
    pub name: String,
    /// What follows the name for a parameter or a subtest. It may hold values that differ from run to run.
    pub case: String,
    /// The function's name or the title, as the source has it.
    pub function: String,
    /// Where it stands in the project. Empty where the runner does not say, as with Go and JUnit.
    pub file: String,
    pub status: Status,
    pub message: String,
}

impl TestResult {
    pub fn has_failed(&self) -> bool {
        matches!(self.status, Status::Failed | Status::Crashed)
    }
}

/// A file or a Go package whose tests may not all have been listed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Broken {
    pub place: String,
    pub message: String,
}

/// All that the runners of one test command reported.
#[derive(Debug, Default)]
pub struct Results {
    pub tests: Vec<TestResult>,
    pub broken: Vec<Broken>,
    /// The signs that a runner or an assertion was interfered with.
    pub rigged: BTreeSet<String>,
    /// Harbor's verdict.
    pub reward: Option<f64>,
    /// Whether a runner reported fewer tests than it had announced.
    pub is_cut_short: bool,
    pub disk_is_full: bool,
}

impl Results {
    /// Whether no runner was heard from.
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.broken.is_empty()
    }

    /// Reads what `support/trial.sh` prints.
    pub fn read(printed: &str) -> Self {
        let mut results = Self::default();
        let mut parts = printed.split('\0').skip(1);
        while let (Some(name), Some(report)) = (parts.next(), parts.next()) {
            match name.rsplit('.').next().unwrap_or_default() {
                "jsonl" => events::read(report, &mut results),
                "jest" => jest::read(report, &mut results),
                "go" => go::read(report, &mut results),
                "cargo" => cargo::read(report, &mut results),
                "xml" => junit::read(report, &mut results),
                "full" => results.disk_is_full = true,
                // Its JSON form comes first, and outranks the other.
                _ if name.starts_with("reward.") => results.reward = results.reward.or(reward::read(report)),
                _ => {}
            }
        }
        results.tests.iter_mut().for_each(|test| test.message = crate::clip(&test.message));
        results
    }
}

#[cfg(test)]
fn statuses(name: &str, report: &str) -> Vec<(String, Status)> {
    let tests = Results::read(&format!("\0{name}\0{report}")).tests;
    tests.into_iter().map(|test| (test.name + &test.case, test.status)).collect()
}
