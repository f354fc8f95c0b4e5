//! Test runners for each language, and comparison of their results. `docs/grading.md` says how verdicts are decided.

mod compiled;
mod memo;
mod options;
mod output;
mod python;
mod tally;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use assayist_core::{Case, CaseRules, Compat, Coverage, Halt, Language, Outcome, Submission, Task, Tests, Verdict};
use assayist_sandbox::Sandbox;
use serde::{Deserialize, Serialize};

use crate::compiled::Compiled;
pub use crate::compiled::{Install, Jdk, Unready, installed, test_toolchains, toolchains};
use crate::memo::{Memo, TaskFacts};
pub use crate::options::{Options, Terms};
use crate::python::{Python, Sample};
use crate::tally::Tally;

const DEFAULT_SECONDS: f64 = 20.0;
/// A program may take this many times as long as the reference solution.
const REFERENCE_FACTOR: f64 = 4.0;
/// The limit for the task's own code: its reference solution, and its checker.
const REFERENCE_SECONDS: f64 = 30.0;
const LONGEST_TEXT: usize = 2000;

/// Says whether what a program printed for a case is right.
type Accepts<'a> = dyn Fn(&CaseRules, &Case, &str) -> Result<bool, Verdict> + 'a;

/// What a program did when it was run without tests.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    /// `Passed` means that it ran to its end.
    pub outcome: Outcome,
    pub message: String,
    /// What the function returned, as text.
    pub value: Option<String>,
    /// The last 64 KiB of its standard output.
    pub output: String,
    /// CPU time.
    pub seconds: f64,
}

/// Grades programs in a sandbox. Threads share one. Dropping it leaves no process or file behind.
pub struct Grader {
    options: Options,
    sandbox: Sandbox,
    python: Python,
    compiled: Compiled,
    memo: Memo,
}

impl Grader {
    /// Fails if code cannot be isolated here, or if a self-test of the set-up goes wrong.
    pub fn new(options: Options) -> Result<Self, Halt> {
        let sandbox = Sandbox::detect(options.allow_unsafe).map_err(|error| Halt(error.to_string()))?;
        Self::with_sandbox(options, sandbox)
    }

    /// Uses `sandbox` as it is, whatever it isolates.
    pub fn with_sandbox(options: Options, sandbox: Sandbox) -> Result<Self, Halt> {
        if options.timeout.is_some_and(|seconds| seconds.is_nan() || seconds <= 0.0) {
            return Err(Halt("the time limit must be more than 0 seconds".to_owned()));
        }
        let options = Options { jobs: options.jobs.max(1), ..options };
        let python = Python::start(&sandbox, &options)?;
        let compiled = Compiled::new(&sandbox, &options);
        Ok(Self { options, sandbox, python, compiled, memo: Memo::default() })
    }

    /// How many threads should call [`Grader::grade`].
    pub fn jobs(&self) -> usize {
        self.options.jobs
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// The toolchains that were used so far, and the isolation.
    pub fn versions(&self) -> BTreeMap<String, String> {
        let mut versions = self.compiled.versions();
        versions.insert("python".to_owned(), self.python.version().to_owned());
        versions.insert("sandbox".to_owned(), self.sandbox.summary());
        versions
    }

    /// Makes running and later calls return a harness error at once.
    pub fn stop(&self) {
        self.sandbox.stop();
    }

    /// Blocks until the verdict is known. Pass the same `Arc`s for all samples of a task: each is hashed once.
    pub fn grade(&self, task: &Arc<Task>, tests: &Arc<Tests>, program: &Submission) -> Verdict {
        self.grade_on(self.options.terms(), task, tests, program)
    }

    /// [`Grader::grade`], on other terms than the grader's own.
    pub fn grade_on(&self, terms: Terms, task: &Arc<Task>, tests: &Arc<Tests>, program: &Submission) -> Verdict {
        let facts = self.memo.facts(task, tests);
        let grade = || {
            let mut verdict = self.grade_afresh(terms, task, tests, &facts, program);
            if verdict.outcome == Outcome::Passed && self.passes_anything(task, tests) {
                verdict = Verdict::new(Outcome::HarnessError, "the task's tests pass a program that does nothing");
            }
            if self.sandbox.is_stopping() { interrupted() } else { verdict }
        };
        if !self.options.cache {
            return grade();
        }
        self.memo.verdict(&format!("{} {terms:?}", facts.id(task, tests)), program, grade)
    }

    /// Whether a training set's test code asks nothing of a program: it is never called, or has its own copy of the answer.
    pub fn passes_anything(&self, task: &Arc<Task>, tests: &Arc<Tests>) -> bool {
        if !task.for_training || !matches!(**tests, Tests::Check { .. } | Tests::Asserts { .. } | Tests::Unit { .. }) {
            return false;
        }
        let facts = self.memo.facts(task, tests);
        *facts.is_vacuous.get_or_init(|| {
            let code =
                task.entry_point.iter().map(|name| format!("def {name}(*_, **__): raise SystemExit\n")).collect();
            let nothing = Submission { code, ..Submission::default() };
            let terms = Terms { timeout: Some(REFERENCE_SECONDS), partial: false };
            self.grade_afresh(terms, task, tests, &facts, &nothing).outcome == Outcome::Passed
        })
    }

    /// Runs all the tests of a Python task, right or wrong, and says how much of `program` they reach.
    pub fn coverage(&self, task: &Arc<Task>, tests: &Arc<Tests>, program: &Submission) -> Result<Coverage, Verdict> {
        if task.language != Language::Python {
            return Err(Verdict::new(Outcome::HarnessError, format!("coverage is not measured for {}", task.language)));
        }
        let seconds = self.options.timeout.unwrap_or(DEFAULT_SECONDS);
        let (facts, tally) = (&self.memo.facts(task, tests), &Tally::default());
        self.python.coverage(&Sample { task, tests, facts, program, seconds, tally })
    }

    /// Calls a Python program's entry point without arguments, or runs it as a script if it has none.
    pub fn run_function(&self, program: &Submission, seconds: f64) -> Execution {
        self.python.execute(program, seconds)
    }

    /// [`Grader::run_function`] for any language. An entry point named `main` runs as the program does.
    pub fn run_program(&self, language: Language, program: &Submission, seconds: f64) -> Execution {
        match language {
            Language::Python => self.run_function(program, seconds),
            _ => self.compiled.run(language, program, seconds),
        }
    }

    fn grade_afresh(
        &self,
        terms: Terms,
        task: &Task,
        tests: &Tests,
        facts: &TaskFacts,
        program: &Submission,
    ) -> Verdict {
        let attempt = |program: &Submission, seconds, partial| {
            let tally = &Tally::new(partial);
            let (verdict, spent) = self.attempt(&Sample { task, tests, facts, program, seconds, tally });
            (tally.added_to(verdict), spent)
        };
        let (verdict, _) = attempt(program, terms.timeout.unwrap_or(DEFAULT_SECONDS), terms.partial);
        let (Outcome::Timeout, None, Some(code)) = (verdict.outcome, terms.timeout, &task.reference) else {
            return verdict;
        };
        // The reference is timed only when its time could change a verdict.
        let needed = self.memo.reference_seconds(facts.id(task, tests), || {
            let reference =
                Submission { code: code.clone(), entry_point: task.entry_point.clone(), ..Submission::default() };
            let (verdict, seconds) = attempt(&reference, REFERENCE_SECONDS, false);
            if verdict.outcome == Outcome::Passed { seconds } else { 0.0 }
        });
        let seconds = REFERENCE_FACTOR * needed;
        if seconds > DEFAULT_SECONDS { attempt(program, seconds, terms.partial).0 } else { verdict }
    }

    /// The verdict, and the seconds that the slowest part took.
    fn attempt(&self, sample: &Sample<'_>) -> (Verdict, f64) {
        if self.sandbox.is_stopping() {
            return (interrupted(), 0.0);
        }
        if sample.task.language == Language::Python {
            return self.python.grade(sample);
        }
        let started = Instant::now();
        let accepts = |rules: &CaseRules, case: &Case, printed: &str| {
            accepts_output(self.options.compat, rules, case, printed, |checker| {
                self.python.check_output(checker, case, printed)
            })
        };
        let verdict =
            self.compiled.grade(sample.task, sample.tests, sample.program, sample.seconds, &accepts, sample.tally);
        (verdict, started.elapsed().as_secs_f64())
    }
}

/// The version and the path of the Python that would run the code, or why there is none.
pub fn python_toolchain() -> Result<String, String> {
    python::describe().map_err(|halt| halt.0)
}

fn accepts_output<E>(
    compat: Option<Compat>,
    rules: &CaseRules,
    case: &Case,
    printed: &str,
    run_checker: impl FnOnce(&str) -> Result<bool, E>,
) -> Result<bool, E> {
    match (compat, &rules.checker) {
        (Some(Compat::Lcb), _) => Ok(output::matches_as_lcb(&case.output, printed)),
        (_, Some(checker)) => run_checker(checker),
        (_, None) => Ok(output::matches(&case.output, printed, rules)),
    }
}

fn interrupted() -> Verdict {
    Verdict::new(Outcome::HarnessError, "grading was interrupted")
}

/// Cuts a text that goes into a verdict.
fn clip(text: &str) -> String {
    let end = text.floor_char_boundary(LONGEST_TEXT);
    if end == text.len() { text.to_owned() } else { format!("{}...", &text[..end]) }
}
