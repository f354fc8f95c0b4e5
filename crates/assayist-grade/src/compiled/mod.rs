//! Grading in the languages other than Python: a program is built in the sandbox, and then run in it. What differs by
//! language is in that language's folder, and [`definition`] is the one list of them.

mod apart;
mod c;
mod folder;
mod go;
mod install;
mod java;
mod launch;
mod node;
mod rust;
mod self_test;
mod server;
mod signature;
mod suite;
#[cfg(test)]
mod tests;
mod toolchain;

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use assayist_core::{
    Case, CaseRules, Dialect, Failure, Language, Outcome, Separation, Submission, Task, Tests, Verdict,
};
use assayist_sandbox::Sandbox;
use assayist_syntax::entry_point_of;

use crate::tally::Tally;
use crate::{Accepts, Execution, Options, clip};
use apart::{Tester, Testers};
use folder::Folder;
pub use install::Install;
pub use java::Jdk;
use launch::Built;
use suite::Suite;
use toolchain::{Definition, Job, Problem, Toolchain, Workshop};

fn definition(language: Language) -> Option<&'static Definition> {
    match language {
        Language::Python => None,
        Language::Java => Some(&java::JAVA),
        Language::JavaScript => Some(&node::JAVASCRIPT),
        Language::TypeScript => Some(&node::TYPESCRIPT),
        Language::Rust => Some(&rust::RUST),
        Language::Go => Some(&go::GO),
        Language::C => Some(&c::C),
        Language::Cpp => Some(&c::CPP),
    }
}

/// Why a language cannot be graded here.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unready {
    /// Its toolchain is not installed. The text says what to install.
    #[error("{0}")]
    Missing(String),
    /// Its toolchain is installed, and does not pass the self-test.
    #[error("{0}")]
    Broken(String),
}

/// Each language but Python, with its toolchain's version or else what to install.
pub fn toolchains() -> Vec<(Language, Result<String, String>)> {
    let version = |language| Some(find(language, definition(language)?).map(|install| install.version));
    languages().filter_map(|language| Some((language, version(language)?))).collect()
}

/// The toolchain of any language but Python, if it is there.
pub fn installed(language: Language) -> Option<Install> {
    (definition(language)?.find)().ok()
}

/// Sets up each language but Python as grading would, and gives its toolchain's version. Each takes seconds.
pub fn test_toolchains<'a>(
    sandbox: &'a Sandbox,
    options: &'a Options,
) -> impl Iterator<Item = (Language, Result<String, Unready>)> + 'a {
    let version = |language| Ready::new(language, sandbox, options).map(|ready| ready.workshop.install.version.clone());
    languages().map(move |language| (language, version(language)))
}

fn languages() -> impl Iterator<Item = Language> {
    Language::ALL.into_iter().filter(|language| definition(*language).is_some())
}

/// The error says what to install.
fn find(language: Language, definition: &Definition) -> Result<Install, String> {
    (definition.find)().map_err(|reason| format!("{reason}; to grade {language}, install {}", definition.remedy))
}

pub(crate) struct Compiled {
    sandbox: Sandbox,
    options: Options,
    /// Set up and tested at the first use.
    ready: BTreeMap<Language, OnceLock<Result<Ready, Unready>>>,
}

/// A toolchain that has passed its self-test.
struct Ready {
    toolchain: Box<dyn Toolchain>,
    workshop: Workshop,
    testers: Testers,
    /// For each program that only imports what a task does, why it fails here.
    lacking: Mutex<BTreeMap<String, Option<String>>>,
}

impl Compiled {
    pub fn new(sandbox: &Sandbox, options: &Options) -> Self {
        Self {
            sandbox: sandbox.clone(),
            options: options.clone(),
            ready: languages().map(|language| (language, OnceLock::new())).collect(),
        }
    }

    /// The versions of the toolchains used so far.
    pub fn versions(&self) -> BTreeMap<String, String> {
        let used = self.ready.iter().filter_map(|(language, ready)| Some((language, ready.get()?.as_ref().ok()?)));
        used.map(|(language, ready)| (language.id().to_owned(), ready.workshop.install.version.clone())).collect()
    }

    pub fn grade(
        &self,
        task: &Task,
        tests: &Tests,
        program: &Submission,
        seconds: f64,
        accepts: &Accepts<'_>,
        tally: &Tally,
    ) -> Verdict {
        let verdict = self.ready(task.language).and_then(|ready| match tests {
            Tests::Compiled { code, setup, dialect } => {
                let verdict = ready.run_suite(task, program, code, *dialect, seconds)?;
                if matches!(verdict.outcome, Outcome::CompileError | Outcome::RuntimeError) {
                    ready.check_imports(&[&task.stub, "\n", setup, "\n", code].concat())?;
                }
                Ok(verdict)
            }
            Tests::Stdin { cases, rules } => {
                of_kind(Separation::Apart, ready.run_cases(program, cases, rules, seconds, accepts, tally))
            }
            _ => Err(Problem::Harness(format!(
                "a {} task needs tests in its own language, or cases on standard input",
                task.language
            ))),
        });
        verdict.unwrap_or_else(Verdict::from)
    }

    /// Calls the entry point with no arguments or, if there is none, runs the program with no input.
    pub fn run(&self, language: Language, program: &Submission, seconds: f64) -> Execution {
        let job = match program.entry_point.as_deref() {
            Some(entry) if entry != "main" => Job::Call { code: &program.code, entry },
            _ => Job::Program(&program.code),
        };
        let execution =
            self.ready(language).and_then(|ready| ready.build(&job, program)?.execute(&ready.workshop, &job, seconds));
        execution.unwrap_or_else(|problem| {
            let Verdict { outcome, message, failure, .. } = problem.into();
            let output = failure.map(|failure| failure.output).unwrap_or_default();
            Execution { outcome, message, value: None, output, seconds: 0.0 }
        })
    }

    fn ready(&self, language: Language) -> Result<&Ready, Problem> {
        let slot = self.ready.get(&language).ok_or_else(|| Problem::Harness(format!("{language} is not compiled")))?;
        let ready = slot.get_or_init(|| Ready::new(language, &self.sandbox, &self.options));
        ready.as_ref().map_err(|reason| Problem::Harness(reason.to_string()))
    }
}

/// The verdict on a sample, also if it does not compile, with the kind of its task's tests.
fn of_kind(separation: Separation, result: Result<Verdict, Problem>) -> Result<Verdict, Problem> {
    if let Err(Problem::Harness(_)) = result {
        return result;
    }
    let mut verdict = result.unwrap_or_else(Verdict::from);
    verdict.separation = Some(separation);
    Ok(verdict)
}

/// The task's tests with the proxy for a sample, unless their text shows that they must share the sample's process.
/// `entry` names the function where the task does not.
fn with_proxy(
    definition: &Definition,
    task: &Task,
    entry: Option<&str>,
    tests: &str,
    dialect: Dialect,
) -> Result<Option<Suite>, Problem> {
    let nameless = Submission { entry_point: entry.map(str::to_owned), ..Submission::default() };
    let suite = Suite::new(task, &nameless, tests, dialect)?;
    Ok((definition.proxy)(&suite).map(|code| Suite { code, is_apart: true, ..suite }))
}

impl Ready {
    fn new(language: Language, sandbox: &Sandbox, options: &Options) -> Result<Self, Unready> {
        let definition = definition(language).ok_or_else(|| Unready::Missing(format!("{language} is not compiled")))?;
        let install = find(language, definition).map_err(Unready::Missing)?;
        let version = install.version.clone();
        let set_up = || -> Result<Self, Problem> {
            let workshop = Workshop::new(language, definition, install, sandbox, options)?;
            let toolchain = (definition.set_up)(&workshop)?;
            let ready = Self { toolchain, workshop, testers: Testers::default(), lacking: Mutex::default() };
            self_test::run(&ready)?;
            Ok(ready)
        };
        set_up().map_err(|problem| {
            Unready::Broken(format!("the {language} toolchain ({version}) does not work in the sandbox: {problem}"))
        })
    }

    /// `program` gives the main file's path and the other files. The main file's text is the job's.
    fn build(&self, job: &Job<'_>, program: &Submission) -> Result<Built, Problem> {
        let folder = Folder::new(self.workshop.language, program)?;
        let command = self.toolchain.build(&self.workshop, job, &folder)?;
        Ok(Built { folder, command })
    }

    fn build_tester(&self, task: &Task, entry: Option<&str>, tests: &str, dialect: Dialect) -> Tester {
        let Some(suite) = with_proxy(self.workshop.definition, task, entry, tests, dialect)? else { return Ok(None) };
        match self.build(&Job::Tests(&suite), &Submission::default()) {
            // The tests need more of the sample than the function, or a type of its signature cannot be sent.
            Err(Problem::Compile(_)) => Ok(None),
            built => built.map(Some),
        }
    }

    fn run_suite(
        &self,
        task: &Task,
        program: &Submission,
        tests: &str,
        dialect: Dialect,
        seconds: f64,
    ) -> Result<Verdict, Problem> {
        let suite = Suite::new(task, program, tests, dialect)?;
        let entry = entry_point_of(task).or(program.entry_point.as_deref());
        let slot = self.testers.slot(format!("{:?}", (&task.stub, entry, tests, dialect)));
        let tester = slot.get_or_init(|| self.build_tester(task, entry, tests, dialect));
        match tester.as_ref().map_err(Problem::clone)? {
            Some(tester) => of_kind(Separation::Apart, self.run_apart(tester, &suite, program, seconds)),
            None => {
                let built = self.build(&Job::Tests(&suite), program);
                of_kind(
                    Separation::Together,
                    built.and_then(|built| built.run_together(&self.workshop, &suite, seconds)),
                )
            }
        }
    }

    fn run_apart(&self, tester: &Built, suite: &Suite, program: &Submission, seconds: f64) -> Result<Verdict, Problem> {
        // The wire fits many types to each other. Whether the tests take another signature is for the compiler to say,
        // in a build that is never run.
        if self.toolchain.checks_calls() && !suite.has_stubs_signature() {
            self.build(&Job::Tests(suite), program)?;
        }
        let sample = self.build(&Job::Serve { code: &suite.code, entry: &suite.entry, stub: &suite.stub }, program)?;
        apart::run(&self.workshop, tester, &sample, seconds)
    }

    fn run_cases(
        &self,
        program: &Submission,
        cases: &[Case],
        rules: &CaseRules,
        seconds: f64,
        accepts: &Accepts<'_>,
        tally: &Tally,
    ) -> Result<Verdict, Problem> {
        if cases.is_empty() {
            return Err(Problem::Harness("the task has no tests".to_owned()));
        }
        tally.begin(cases.len());
        let built = self.build(&Job::Program(&program.code), program)?;
        let mut first_failure = None;
        for case in cases {
            let finished = built.run_with_input(&self.workshop, &case.input, seconds)?;
            let printed = String::from_utf8_lossy(&finished.stdout);
            let mut verdict = match self.workshop.abnormal_end(&finished) {
                Some(verdict) => verdict,
                None => match accepts(rules, case, &printed) {
                    Ok(true) => {
                        tally.pass();
                        continue;
                    }
                    Ok(false) => Verdict::new(Outcome::WrongAnswer, "wrong output"),
                    Err(verdict) => return Ok(verdict),
                },
            };
            verdict.failure = Some(Failure {
                test: clip(&case.input),
                expected: Some(clip(&case.output)),
                actual: Some(clip(&printed)),
                output: clip(&String::from_utf8_lossy(&finished.stderr)),
            });
            if !tally.counts() || verdict.outcome == Outcome::HarnessError {
                return Ok(verdict);
            }
            first_failure.get_or_insert(verdict);
        }
        Ok(first_failure.unwrap_or_else(|| Verdict::new(Outcome::Passed, "")))
    }

    /// Fails if what the task itself imports is not installed. That is tried without the sample, which could forge the
    /// message of a missing library to get out of the denominator.
    fn check_imports(&self, task_source: &str) -> Result<(), Problem> {
        let probe = self.toolchain.importing_all_of(task_source);
        let mut lacking = self.lacking.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let reason = lacking.entry(probe).or_insert_with_key(|probe| {
            let job = Job::Program(probe);
            let built = self.build(&job, &Submission::default());
            match built.and_then(|built| built.execute(&self.workshop, &job, self_test::SECONDS)) {
                Ok(execution) => (execution.outcome != Outcome::Passed).then_some(execution.message),
                Err(problem) => Some(problem.to_string()),
            }
        });
        reason.as_ref().map_or(Ok(()), |reason| Err(Problem::Harness(install::missing_library(reason))))
    }
}
