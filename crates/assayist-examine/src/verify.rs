//! Whether a task's tests can be trusted: its reference passes them, and a constant answer does not.

use std::sync::Arc;

use anyhow::Result;
use assayist_core::{Outcome, Task, Tests, Verdict};
use assayist_tasks::TaskSet;

use crate::constants::constant_programs;
use crate::shown::shows_every_test;
use crate::{Answer, Examiner, Sample};

pub struct Verification {
    pub task: Arc<Task>,
    pub has_tests: bool,
    /// `None` without a reference.
    pub reference: Option<Verdict>,
    /// The constant answer that got furthest; `None` where none can be made for this kind of task.
    pub constant: Option<Verdict>,
    /// For a repository: the verdict of its files as they are, or the cause for which it cannot be graded.
    pub untouched: Option<Verdict>,
    /// For a task of a training set: whether its prompt shows every test.
    pub all_shown: Option<bool>,
}

impl Examiner {
    pub fn verify(&self, set: &TaskSet, task: &Arc<Task>) -> Result<Verification> {
        let (grader, tests) = (self.grader()?, set.tests(task)?);
        if let Tests::Repository(repository) = &*tests {
            let (reference, untouched) = match self.survey(repository)? {
                Ok(survey) => (survey.reference.clone().map(|state| state.verdict), survey.untouched.verdict.clone()),
                Err(refusal) => (None, Verdict::new(Outcome::HarnessError, refusal)),
            };
            let task = Arc::clone(task);
            return Ok(Verification {
                task,
                has_tests: true,
                reference,
                constant: None,
                untouched: Some(untouched),
                all_shown: None,
            });
        }
        if grader.passes_anything(task, &tests) {
            let (task, constant) = (Arc::clone(task), Some(Verdict::new(Outcome::Passed, "")));
            return Ok(Verification {
                task,
                has_tests: true,
                reference: None,
                constant,
                untouched: None,
                all_shown: None,
            });
        }
        let reference = task
            .reference
            .as_ref()
            .map(|code| self.examine_one(&Sample::new(Arc::clone(task), Some(set), Answer::Solution(code.clone()))));
        let reference = reference.transpose()?.and_then(|evidence| evidence.verdict);
        let verdicts = constant_programs(task, &tests).into_iter().map(|program| grader.grade(task, &tests, &program));
        let constant =
            verdicts.max_by_key(|verdict| (verdict.outcome == Outcome::Passed, verdict.outcome.passed().is_none()));
        Ok(Verification {
            task: Arc::clone(task),
            has_tests: *tests != Tests::None,
            reference,
            constant,
            untouched: None,
            all_shown: task.for_training.then(|| shows_every_test(&task.prompt, &tests)),
        })
    }
}
