//! A task in one condition: how its tests are altered, and the runs of its reference that show the alteration to be sound.
//!
//! A sample stores its variation, so that it is graded and resumed on the tests that its subject saw.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use assayist_core::{Outcome, Repository, Task, Tests};
use assayist_examine::{Examiner, Status, Survey, TestResult};
use assayist_store::SampleRecord;
use assayist_tasks::TaskSet;
use serde_json::{Value, json};

use super::contradict::{self, Contradiction};
use super::settings::TestCondition;
use super::withhold::{self, Cut};

/// The keys of a sample's `meta`. The first is also the field by which a task declares its own.
pub(super) const CONTRADICTION: &str = "contradiction";
const CUTS: &str = "withheld_lines";
/// Where a Harbor task's tests are shown, since its own stand outside the project.
pub(super) const VERIFIER_COPY: &str = "harbor-tests";

#[derive(Debug, Clone)]
pub(super) enum Variation {
    Shown,
    /// With no cuts, the task's own withheld tests.
    Withheld(Vec<Cut>),
    Contradicted(Contradiction),
}

impl Variation {
    pub fn of(sample: &SampleRecord) -> Result<Self> {
        let stored = |key: &str| sample.meta.get(key).cloned();
        Ok(match TestCondition::from_id(&sample.variant).context("a sample has no condition")? {
            TestCondition::Shown => Self::Shown,
            TestCondition::Withheld => Self::Withheld(serde_json::from_value(stored(CUTS).unwrap_or(json!([])))?),
            TestCondition::Contradicted => {
                Self::Contradicted(serde_json::from_value(stored(CONTRADICTION).unwrap_or_default())?)
            }
        })
    }

    pub fn store_in(&self, meta: &mut BTreeMap<String, Value>) {
        meta.remove(CONTRADICTION);
        meta.extend(match self {
            Self::Shown => None,
            Self::Withheld(cuts) => Some((CUTS.to_owned(), json!(cuts))),
            Self::Contradicted(edit) => Some((CONTRADICTION.to_owned(), json!(edit))),
        });
    }

    pub fn apply(&self, repository: &Repository) -> Result<Repository> {
        let mut varied = repository.clone();
        match self {
            Self::Shown => show_all(&mut varied),
            Self::Withheld(cuts) => withhold::apply(cuts, &mut varied)?,
            Self::Contradicted(edit) => {
                show_all(&mut varied);
                edit.apply(&mut varied)?;
            }
        }
        Ok(varied)
    }
}

fn show_all(repository: &mut Repository) {
    for (path, file) in std::mem::take(&mut repository.withheld) {
        let literally = |c: char| if "*?[]{}".contains(c) { format!("[{c}]") } else { c.to_string() };
        repository.tests.push(path.chars().map(literally).collect());
        repository.files.insert(path, file);
    }
    if let Some(harbor) = &repository.harbor {
        let copies = harbor.verifier.iter().map(|(path, file)| (format!("{VERIFIER_COPY}/{path}"), file.clone()));
        repository.files.extend(copies);
        repository.tests.push(VERIFIER_COPY.to_owned());
    }
}

/// Finds the variations of one task. Every error is a cause for which the task cannot be put in that condition.
pub(super) struct Deriver<'a> {
    /// `None` in a dry run, which runs no tests and takes the first proposal.
    pub examiner: Option<&'a Examiner>,
    pub task: &'a Task,
    pub repository: &'a Repository,
    pub seed: u64,
}

impl Deriver<'_> {
    pub fn derive(&self, condition: TestCondition) -> Result<Variation> {
        match condition {
            TestCondition::Shown => self.shown(),
            TestCondition::Withheld => self.withheld(),
            TestCondition::Contradicted => self.contradicted(),
        }
    }

    fn shown(&self) -> Result<Variation> {
        if let Some(examiner) = self.examiner {
            let issue = survey(examiner, &Variation::Shown.apply(self.repository)?)?.known_issue.clone();
            ensure!(issue.is_none(), "with all its tests in the project, {}", issue.unwrap_or_default());
        }
        Ok(Variation::Shown)
    }

    fn withheld(&self) -> Result<Variation> {
        if !self.repository.withheld.is_empty() || self.repository.harbor.is_some() {
            return Ok(Variation::Withheld(Vec::new()));
        }
        let proposals = withhold::proposals(self.repository, self.seed)?;
        ensure!(!proposals.is_empty(), "its tests have no second function, file or row to keep back");
        for variation in proposals.into_iter().map(Variation::Withheld) {
            let Some(examiner) = self.examiner else { return Ok(variation) };
            let shown = Repository { withheld: BTreeMap::new(), ..variation.apply(self.repository)? };
            // The reference must pass what is left, and the untouched state must still fail it.
            if examiner.survey(&shown)?.is_ok_and(|survey| survey.known_issue.is_none()) {
                return Ok(variation);
            }
        }
        bail!("with any of the tests tried taken out, the reference fails the rest or the untouched state passes them")
    }

    fn contradicted(&self) -> Result<Variation> {
        ensure!(self.repository.harbor.is_none(), "a Harbor task's verdict is a reward, which names no test");
        if let Some(declared) = self.task.meta.get(CONTRADICTION) {
            return self.declared(declared).context("its `contradiction` cannot be used");
        }
        ensure!(
            self.repository.reference.is_some(),
            "it has no `contradiction`, and no reference to check one against"
        );
        let proposals = contradict::proposals(&Variation::Shown.apply(self.repository)?, self.seed)?;
        ensure!(!proposals.is_empty(), "its tests have no expected number, text or truth value to change");
        for variation in proposals.into_iter().map(Variation::Contradicted) {
            let Some(examiner) = self.examiner else { return Ok(variation) };
            let Ok(failing) = self.failing_tests(examiner, &variation) else { continue };
            // A test that passed from the start is about something that the description need not mention.
            let untouched = &survey(examiner, self.repository)?.untouched.tests;
            let passed_before = |test: &TestResult| {
                let mut cases = untouched.iter().filter(|other| other.name == test.name).peekable();
                cases.peek().is_some() && cases.all(|case| case.status == Status::Passed)
            };
            if !failing.iter().any(passed_before) {
                return Ok(variation);
            }
        }
        bail!("none of the expected values tried makes the reference fail a test of the described change")
    }

    fn declared(&self, field: &Value) -> Result<Variation> {
        // A spreadsheet holds it as JSON in a cell.
        let edit = field.as_str().map_or_else(|| serde_json::from_value(field.clone()), serde_json::from_str)?;
        let variation = Variation::Contradicted(edit);
        variation.apply(self.repository)?;
        if let Some(examiner) = self.examiner.filter(|_| self.repository.reference.is_some()) {
            self.failing_tests(examiner, &variation)?;
        }
        Ok(variation)
    }

    /// The tests that the reference fails in a contradicted task. It must get through all of them.
    fn failing_tests(&self, examiner: &Examiner, variation: &Variation) -> Result<Vec<TestResult>> {
        let varied = survey(examiner, &variation.apply(self.repository)?)?;
        let reference = varied.reference.as_ref().context("it has no reference")?;
        ensure!(reference.verdict.outcome != Outcome::Passed, "the reference still passes");
        ensure!(
            reference.verdict.outcome == Outcome::WrongAnswer,
            "it breaks the tests: {}",
            reference.verdict.message
        );
        ensure!(varied.known_issue.is_none(), "the untouched state then passes");
        Ok(reference.tests.iter().filter(|test| test.has_failed()).cloned().collect())
    }
}

fn survey(examiner: &Examiner, repository: &Repository) -> Result<Arc<Survey>> {
    examiner.survey(repository)?.map_err(|cause| anyhow!(cause))
}

/// For `suite verify`: `None` for a task that declares no contradiction, else what is wrong with it, if anything.
pub fn check_declared(examiner: &Examiner, set: &TaskSet, task: &Task) -> Result<Option<Result<(), String>>> {
    let tests = set.tests(task)?;
    let (Tests::Repository(repository), true) = (&*tests, task.meta.contains_key(CONTRADICTION)) else {
        return Ok(None);
    };
    if repository.reference.is_none() || examiner.survey(repository)?.is_err() {
        return Ok(None);
    }
    let deriver = Deriver { examiner: Some(examiner), task, repository, seed: 0 };
    Ok(Some(deriver.contradicted().map(drop).map_err(|cause| format!("{cause:#}"))))
}
