//! Whether a task's tests can be trusted: its reference passes them, and a constant answer does not.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use assayist_core::{Case, Language, Outcome, Submission, Task, Tests, Verdict};
use assayist_tasks::TaskSet;
use serde_json::json;

use crate::{Answer, Examiner, Sample};

const CONSTANT_PROGRAMS: &str = include_str!("constant.py");
/// With a checker or a tolerance, an output that only some cases expect may still satisfy them all.
const CONSTANTS_TRIED: usize = 3;

pub struct Verification {
    pub task: Arc<Task>,
    pub has_tests: bool,
    /// `None` without a reference.
    pub reference: Option<Verdict>,
    /// The constant answer that got furthest; `None` where none can be made for this kind of task.
    pub constant: Option<Verdict>,
    /// For a repository: the verdict of its files as they are, or the cause for which it cannot be graded.
    pub untouched: Option<Verdict>,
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
            return Ok(Verification { task, has_tests: true, reference, constant: None, untouched: Some(untouched) });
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
        })
    }
}

fn constant_programs(task: &Task, tests: &Tests) -> Vec<Submission> {
    let function = |above: &str, maker: String| Submission {
        code: format!("{above}\n{CONSTANT_PROGRAMS}\nconstant_answer = {maker}\n"),
        entry_point: Some("constant_answer".to_owned()),
        ..Submission::default()
    };
    let script = |text: &str| Submission {
        code: format!("{CONSTANT_PROGRAMS}\n_always_print({})\n", json!(text)),
        entry_point: None,
        ..Submission::default()
    };
    match (tests, &task.reference, &task.entry_point) {
        _ if task.language != Language::Python => Vec::new(),
        // A function without parameters has one right answer, which is a constant.
        (Tests::Calls { cases, .. }, ..) if cases.iter().all(|case| case.input == "[]") => Vec::new(),
        (Tests::Stdin { cases, .. }, ..) => commonest_outputs(cases).map(script).collect(),
        (Tests::Calls { cases, .. }, ..) => {
            commonest_outputs(cases).map(|output| function("", format!("_always_return({})", json!(output)))).collect()
        }
        (Tests::Check { .. } | Tests::Asserts { .. } | Tests::Inputs { .. }, Some(reference), Some(name)) => {
            vec![function(reference, format!("_repeat_first_answer({name})"))]
        }
        _ => Vec::new(),
    }
}

fn commonest_outputs(cases: &[Case]) -> impl Iterator<Item = &str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for case in cases {
        *counts.entry(&case.output).or_default() += 1;
    }
    let mut outputs: Vec<_> = counts.into_iter().collect();
    outputs.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    outputs.into_iter().map(|(output, _)| output).take(CONSTANTS_TRIED)
}
