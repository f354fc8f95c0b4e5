use std::sync::{Arc, LazyLock};

use assayist_core::{Case, CaseRules, Submission, Task, Tests, Verdict};
use assayist_grade::{Grader, Options};

pub static GRADER: LazyLock<Grader> = LazyLock::new(|| grader(Options::default()));

pub fn grader(options: Options) -> Grader {
    Grader::new(Options { jobs: 2, cache: false, ..options }).unwrap()
}

/// A task with its tests.
pub struct Problem(pub Arc<Task>, pub Arc<Tests>);

impl Problem {
    /// A task whose function is `f`.
    pub fn new(tests: Tests) -> Self {
        Self(Arc::new(Task { entry_point: Some("f".into()), ..Task::default() }), Arc::new(tests))
    }

    pub fn check(code: &str) -> Self {
        Self::new(Tests::Check { code: code.into() })
    }

    pub fn asserts(asserts: &str) -> Self {
        Self::new(Tests::Asserts { setup: String::new(), asserts: vec![asserts.into()] })
    }

    pub fn calls(pairs: &[(&str, &str)], rules: CaseRules) -> Self {
        Self::new(Tests::Calls { cases: cases(pairs), rules })
    }

    pub fn stdin(pairs: &[(&str, &str)], rules: CaseRules) -> Self {
        Self::new(Tests::Stdin { cases: cases(pairs), rules })
    }

    pub fn inputs(reference: &str, base: &str, plus: &str) -> Self {
        Self::new(Tests::Inputs { base: base.into(), plus: plus.into(), tolerance: 0.0 })
            .with(|task| task.reference = Some(reference.into()))
    }

    pub fn with(mut self, change: impl FnOnce(&mut Task)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    pub fn grade_by(&self, grader: &Grader, code: &str) -> Verdict {
        grader.grade(&self.0, &self.1, &program(code))
    }

    pub fn grade(&self, code: &str) -> Verdict {
        self.grade_by(&GRADER, code)
    }

    #[track_caller]
    pub fn expect(&self, code: &str, outcome: &str) -> &Self {
        let verdict = self.grade(code);
        assert_eq!(verdict.outcome.id(), outcome, "{code}\n{verdict:?}");
        self
    }
}

pub fn program(code: &str) -> Submission {
    Submission { code: code.into(), entry_point: None, ..Submission::default() }
}

pub fn lcb_rules() -> CaseRules {
    CaseRules { tolerance: 1e-6, lcb_prelude: true, ..CaseRules::default() }
}

fn cases(pairs: &[(&str, &str)]) -> Vec<Case> {
    pairs.iter().map(|&(input, output)| Case { input: input.into(), output: output.into() }).collect()
}

/// The heading and the body of each `### heading` in a file of cases.
pub fn sections(file: &str) -> impl Iterator<Item = (&str, &str)> {
    file.split("### ").skip(1).map(|section| section.split_once('\n').unwrap())
}
