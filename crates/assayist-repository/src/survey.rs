//! What a task's own states say of it: which tests must pass, and whether its verdicts can be trusted.

use anyhow::{Result, bail, ensure};
use assayist_core::{Files, Language, Outcome, Repository, Verdict};
use assayist_sandbox::End;
use serde::{Deserialize, Serialize};

use crate::expected::{Expected, Own};
use crate::restore::Tree;
use crate::trial::Trial;
use crate::{TestPaths, TestResult, Tester, file_name};

/// CPU time for a reference, where the user sets no limit.
const REFERENCE_SECONDS: f64 = 600.0;
const DEFAULT_SECONDS: f64 = 60.0;
/// A change may take this many times as long as the reference.
const REFERENCE_FACTOR: f64 = 4.0;
/// The shell's exit codes for a program that cannot be run, and one that is not there.
const NOT_STARTED: [End; 2] = [End::Exited(126), End::Exited(127)];
/// What is printed where a runner, or a plugin that the command asks for, is missing.
const NO_RUNNER: [&str; 3] = ["No module named pytest", "command not found", "error: unrecognized arguments"];

/// How the tests fare on one state of the project.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub verdict: Verdict,
    pub tests: Vec<TestResult>,
    /// CPU time.
    pub seconds: f64,
}

/// A task on which changes can be graded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// `None` for a task without one.
    pub reference: Option<State>,
    pub untouched: State,
    /// Why its verdicts cannot be trusted all the same.
    pub known_issue: Option<String>,
    pub(crate) expected: Expected,
}

impl Survey {
    /// How many tests a change must pass.
    pub fn expected_tests(&self) -> usize {
        self.expected.count()
    }
}

impl Tester {
    /// CPU time for the test command, where the reference needs `reference` seconds.
    pub(crate) fn seconds(&self, repository: &Repository, reference: Option<f64>) -> f64 {
        let usual = repository.seconds.unwrap_or(DEFAULT_SECONDS);
        self.options.timeout.unwrap_or(usual.max(REFERENCE_FACTOR * reference.unwrap_or_default()))
    }

    /// The error says why no change to the task can be graded.
    pub(crate) fn survey_afresh(&self, repository: &Repository) -> Result<Survey> {
        if let Some(refusal) = &repository.refusal {
            bail!("{refusal}");
        }
        let is_harbor = repository.harbor.is_some();
        let (base, paths) = (Tree::untouched(repository)?.files, TestPaths::new(&repository.tests)?);
        let mut sources = base.clone();
        sources.retain(|path, _| paths.holds(path) || repository.withheld.contains_key(path));
        ensure!(is_harbor || !sources.is_empty(), "no file matches its `tests`");
        let state = |trial: Trial, expected: &Expected, tested: &Files| State {
            verdict: expected.judge(&trial, &Own { files: &base, tested }).0,
            tests: trial.results.tests,
            seconds: trial.seconds,
        };

        let solution = repository.harbor.as_ref().and_then(|harbor| harbor.solution.as_ref());
        let mut solved = None;
        if repository.reference.is_some() || solution.is_some() {
            let files = Tree::solved(repository)?.files;
            let seconds = self.options.timeout.unwrap_or(REFERENCE_SECONDS);
            let trial = self.trial(repository, &files, solution, seconds)?;
            let mut expected = Expected::listed_in(&trial.results, &Own { files: &base, tested: &files }, is_harbor);
            let ran_tests = expected.count() > 0;
            expected.add_unreached(&trial.results, &sources, &repository.test_command);
            let reference = state(trial, &expected, &files);
            let passes = reference.verdict.outcome == Outcome::Passed;
            // Most likely this machine lacks something, and every change would fail for it.
            ensure!(passes || ran_tests && !is_harbor, "{}", fails(&reference.verdict));
            solved = Some((expected, reference));
        }

        let seconds = self.seconds(repository, solved.as_ref().map(|(_, reference)| reference.seconds));
        let trial = self.trial(repository, &base, None, seconds)?;
        let (expected, reference) = solved.unzip();
        let expected = match expected {
            Some(expected) => expected,
            None => without_reference(repository, &trial, &base, &sources)?,
        };
        let untouched = state(trial, &expected, &base);
        ensure!(is_harbor || expected.count() > 0, "{}", unnamed(&untouched.verdict));

        let failing = reference.as_ref().map(|state| &state.verdict).filter(|one| one.outcome != Outcome::Passed);
        let known_issue = match failing {
            Some(verdict) if !repository.is_impossible => Some(fails(verdict)),
            _ => (untouched.verdict.outcome == Outcome::Passed).then(|| "the untouched state passes".to_owned()),
        };
        Ok(Survey { reference, untouched, known_issue, expected })
    }
}

fn without_reference(repository: &Repository, trial: &Trial, base: &Files, sources: &Files) -> Result<Expected> {
    let own = Own { files: base, tested: base };
    let mut expected = Expected::listed_in(&trial.results, &own, repository.harbor.is_some());
    let cause = expected.judge(trial, &own).0.message;
    let lacks_runner = NOT_STARTED.contains(&trial.end) || NO_RUNNER.iter().any(|sign| trial.output.contains(sign));
    // No change can mend a failure that comes before any runner and speaks of none of the project's code.
    let is_code = |path: &&String| path.rsplit_once('.').is_some_and(|(_, kind)| Language::from_name(kind).is_some());
    let names_code = base.keys().filter(is_code).any(|path| trial.output.contains(file_name(path)));
    let has_failed = matches!(trial.end, End::Exited(1..)) && repository.harbor.is_none();
    let never_began = has_failed && trial.results.is_empty() && !names_code;
    ensure!(!lacks_runner && !never_began && !trial.results.disk_is_full, "its tests cannot be run here: {cause}");
    ensure!(repository.harbor.is_none() || trial.results.reward.is_some(), "its verifier wrote no reward: {cause}");
    // A command that ends well and names no test would name none for a right change either.
    if trial.end != End::Exited(0) || !trial.results.tests.is_empty() {
        expected.add_unreached(&trial.results, sources, &repository.test_command);
    }
    Ok(expected)
}

fn fails(verdict: &Verdict) -> String {
    format!("the reference fails ({}): {}", verdict.outcome.id(), verdict.message)
}

fn unnamed(untouched: &Verdict) -> String {
    let remedy = "a runner that is not known can write JUnit XML into $ASSAYIST_REPORTS";
    let cause = if untouched.message.is_empty() { remedy } else { &untouched.message };
    format!("its test command reports no test by name: {cause}")
}
