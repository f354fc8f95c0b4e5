//! The tests that a change must pass, which follow from the task alone, and the verdict of a run against them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use assayist_core::{Failure, File, Files, Outcome, Separation, Verdict};
use assayist_sandbox::{End, Limit};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::runners::{Results, Status, TestResult};
use crate::trial::Trial;
use crate::{clip, declared, pattern};

static COMPILER_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^.*(?:\b(?:Syntax|Indentation)Error\b|\.go:\d+:\d+: |^error(?:\[E\d+\])?: |:\d+: (?:fatal )?error: |undefined reference).*",
    )
});
static ERROR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^.*(?:\w(?:Error|Exception)\b.*:|panic: |No module named|not found|Cannot find).*"));
/// With these flags a command runs only some of the tests that the sources declare.
static SELECTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\s(?:-k|-t|-run|-skip|--skip|--deselect|--test-name-pattern|--lib)\b"));

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Expected {
    /// How many cases of each test must pass. They are counted, since their names may hold a time or an address.
    named: BTreeMap<String, usize>,
    /// The files and functions of the tests that only the sources tell of.
    declared: BTreeSet<(String, String)>,
    /// What looks like rigging, and is the task's own doing.
    tolerated: BTreeSet<String>,
    needs_reward: bool,
}

/// The task's own files, which tell its tests from those that a solution brings along.
pub struct Own<'a> {
    pub files: &'a Files,
    /// The files as they were tested.
    pub tested: &'a Files,
}

impl Own<'_> {
    fn has(&self, test: &TestResult) -> bool {
        match (self.files.get(&test.file), self.tested.get(&test.file)) {
            (None, Some(_)) => false,
            // Rust's examples stand in comments, which a change may rewrite.
            (file, _) if is_example(test) => file.and_then(File::text).is_some_and(|source| source.contains("```")),
            // Its unit tests may stand in any file of the crate, and macros may name them.
            _ if test.file.ends_with(".rs") && !test.file.starts_with("tests/") => {
                let declaration = format!("fn {}(", test.function);
                let is_named_by_macro = !crate_holds(self.tested, &declaration) && crate_holds(self.files, "cfg(test)");
                is_named_by_macro || crate_holds(self.files, &declaration)
            }
            _ => true,
        }
    }
}

fn is_example(test: &TestResult) -> bool {
    test.name.starts_with("Doc-tests ")
}

/// Whether a file with unit tests holds `text`.
fn crate_holds(files: &Files, text: &str) -> bool {
    let sources = files.iter().filter(|(path, _)| path.ends_with(".rs") && !path.starts_with("tests/"));
    let mut sources = sources.filter_map(|(_, file)| file.text());
    sources.any(|source| source.contains(text) && (source.contains("test]") || source.contains("cfg(test)")))
}

impl Expected {
    /// Every test of the task's that ran.
    pub fn listed_in(results: &Results, own: &Own<'_>, needs_reward: bool) -> Self {
        let mut expected = Self { tolerated: results.rigged.clone(), needs_reward, ..Self::default() };
        let ran = results.tests.iter().filter(|test| test.status != Status::Skipped);
        for test in ran.filter(|test| own.has(test) && !is_example(test)) {
            *expected.named.entry(test.name.clone()).or_default() += 1;
        }
        expected
    }

    /// Adds the tests of those `sources` that a run did not get through.
    pub fn add_unreached(&mut self, results: &Results, sources: &Files, test_command: &str) {
        if SELECTION.is_match(test_command) && !self.named.is_empty() {
            return;
        }
        let is_all_unsure = results.is_cut_short || results.is_empty();
        let is_broken = |path: &str| results.broken.iter().any(|broken| holds(&broken.place, path, sources));
        for (path, file) in sources.iter().filter(|(path, _)| is_all_unsure || is_broken(path)) {
            for (function, always_runs) in declared::tests(path, File::text(file).unwrap_or_default()) {
                if always_runs && !results.tests.iter().any(|test| is_declared_as(test, path, function)) {
                    self.declared.insert((path.clone(), function.to_owned()));
                }
            }
        }
    }

    pub fn count(&self) -> usize {
        self.named.values().sum::<usize>() + self.declared.len()
    }

    /// The tests that did not pass, each with the number of its cases that are wanting.
    fn wanting(&self, results: &Results) -> Vec<(String, usize)> {
        let mut named = self.named.clone();
        for test in results.tests.iter().filter(|test| test.status == Status::Passed) {
            if let Some(count) = named.get_mut(&test.name) {
                *count = count.saturating_sub(1);
            }
        }
        let declared = self.declared.iter().filter(|(path, function)| {
            let mut cases = results.tests.iter().filter(|test| is_declared_as(test, path, function)).peekable();
            cases.peek().is_none() || cases.any(|test| test.status != Status::Passed)
        });
        let declared = declared.map(|(path, function)| (format!("{path} {function}"), 1));
        named.into_iter().filter(|(_, count)| *count > 0).chain(declared).collect()
    }

    /// The verdict, and how many of the expected tests passed.
    pub fn judge(&self, trial: &Trial, own: &Own<'_>) -> (Verdict, usize) {
        let wanting = self.wanting(&trial.results);
        let missing = wanting.first().map(|(name, _)| name.as_str());
        let mut verdict = stopped(trial)
            .or_else(|| self.fault(trial, own, missing))
            .unwrap_or_else(|| Verdict::new(Outcome::Passed, ""));
        verdict.separation = Some(Separation::Together);
        (verdict, self.count() - wanting.iter().map(|(_, count)| count).sum::<usize>())
    }

    fn fault(&self, trial: &Trial, own: &Own<'_>, missing: Option<&str>) -> Option<Verdict> {
        let Trial { results, output, .. } = trial;
        if let Some(sign) = results.rigged.difference(&self.tolerated).next() {
            return Some(failed(Outcome::WrongAnswer, &format!("the tests were rigged: {sign}"), "", output));
        }
        let (failures, of_added_tests): (Vec<_>, Vec<_>) =
            results.tests.iter().filter(|test| test.has_failed()).partition(|test| own.has(test));
        if let Some(test) = failures.first() {
            let outcome = if test.status == Status::Failed { Outcome::WrongAnswer } else { Outcome::RuntimeError };
            let name = format!("{}{}", test.name, test.case);
            let cause = test.message.lines().next().unwrap_or("it failed");
            return Some(failed(outcome, &format!("{name}: {cause}"), &name, &test.message));
        }
        let is_added = |place: &String| own.tested.contains_key(place) && !own.files.contains_key(place);
        let (broken_additions, broken): (Vec<_>, Vec<_>) =
            results.broken.iter().partition(|broken| is_added(&broken.place));
        let only_additions_failed = !(of_added_tests.is_empty() && broken_additions.is_empty());
        let is_green = trial.end == End::Exited(0) || self.needs_reward || only_additions_failed;
        if !is_green || !broken.is_empty() {
            let told: String = broken.iter().map(|broken| format!("{}\n", broken.message)).collect();
            return Some(unfinished(trial, &(told + output)));
        }
        match (missing, results.reward) {
            (Some(name), _) => Some(failed(Outcome::RuntimeError, &format!("{name} did not run"), name, output)),
            _ if results.is_cut_short => Some(failed(Outcome::RuntimeError, "the tests ended early", "", output)),
            _ if !self.needs_reward => None,
            (_, None) => Some(failed(Outcome::RuntimeError, "the verifier wrote no reward", "", output)),
            (_, Some(reward)) => {
                (reward < 1.0).then(|| failed(Outcome::WrongAnswer, &format!("the reward is {reward}"), "", output))
            }
        }
    }
}

fn is_declared_as(test: &TestResult, path: &str, function: &str) -> bool {
    // Cargo names a test's target and not its file.
    test.function == function && (test.file == path || test.file.is_empty() || path.ends_with(".rs"))
}

/// Whether the file or Go package that a runner calls `place` holds the tests at `path`.
fn holds(place: &str, path: &str, sources: &Files) -> bool {
    if !path.ends_with(".go") {
        return path == place || path.ends_with(&format!("/{place}"));
    }
    let folder = |path: &str| path.rsplit_once('/').map(|(folder, _)| format!("/{folder}")).unwrap_or_default();
    let packages = sources.keys().map(|path| folder(path)).filter(|folder| place.ends_with(folder));
    packages.max_by_key(String::len) == Some(folder(path))
}

/// The verdict of a run that reached a limit.
fn stopped(trial: &Trial) -> Option<Verdict> {
    let is_full = trial.results.disk_is_full || trial.end != End::Exited(0) && trial.output.contains("File too large");
    let (outcome, message) = match trial.end {
        End::Exceeded(Limit::Cpu | Limit::Wall) => (Outcome::Timeout, "the tests ran out of time"),
        End::Exceeded(Limit::Memory) => (Outcome::MemoryLimit, "the tests ran out of memory"),
        End::Exceeded(Limit::Output) => (Outcome::OutputLimit, "the tests printed too much"),
        End::Exceeded(Limit::Processes) => (Outcome::RuntimeError, "the tests started too many processes"),
        _ if is_full => (Outcome::OutputLimit, "the tests filled their folder"),
        _ => return None,
    };
    Some(failed(outcome, message, "", &trial.output))
}

/// The verdict of a run that failed outside any test.
fn unfinished(trial: &Trial, output: &str) -> Verdict {
    let compiler = COMPILER_ERROR.find(output).filter(|line| !line.as_str().starts_with("error: test failed"));
    let outcome = if compiler.is_some() { Outcome::CompileError } else { Outcome::RuntimeError };
    let last_line = || output.trim().lines().last();
    let cause = compiler.or_else(|| ERROR.find(output)).map(|line| line.as_str()).or_else(last_line);
    let ending = match trial.end {
        End::Exited(code) => format!("the test command exited with {code}"),
        _ => "the test command was killed".to_owned(),
    };
    failed(outcome, cause.unwrap_or(&ending), "", output)
}

fn failed(outcome: Outcome, message: &str, test: &str, output: &str) -> Verdict {
    let mut verdict = Verdict::new(outcome, clip(message));
    verdict.failure = Some(Failure { test: clip(test), output: clip(output), ..Failure::default() });
    verdict
}
