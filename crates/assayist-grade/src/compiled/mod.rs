//! Grading in the languages other than Python: a program is built in the sandbox, and then run in it.

mod c;
mod go;
mod install;
mod java;
mod launch;
mod node;
mod rust;
mod self_test;
mod server;
mod suite;
mod toolchain;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use assayist_core::{Case, CaseRules, Failure, Language, Outcome, Submission, Task, Tests, Verdict};
use assayist_sandbox::Sandbox;

use crate::{Accepts, Execution, Options, clip};
use install::Install;
pub use java::Jdk;
use launch::Built;
use suite::Suite;
use toolchain::{Job, Problem, Toolchain, Workshop};

/// Each language but Python, with its toolchain's version or else what to install.
pub fn toolchains() -> Vec<(Language, Result<String, String>)> {
    languages().map(|language| (language, Install::find(language).map(|install| install.version))).collect()
}

fn languages() -> impl Iterator<Item = Language> {
    Language::ALL.into_iter().filter(|language| *language != Language::Python)
}

pub(crate) struct Compiled {
    sandbox: Sandbox,
    memory: u64,
    cache_dir: Option<PathBuf>,
    /// Set up and tested at the first use.
    ready: BTreeMap<Language, OnceLock<Result<Ready, String>>>,
}

/// A toolchain that has passed its self-test.
struct Ready {
    toolchain: Box<dyn Toolchain>,
    workshop: Workshop,
    /// For each program that only imports what a task does, why it fails here.
    lacking: Mutex<BTreeMap<String, Option<String>>>,
}

impl Compiled {
    pub fn new(sandbox: &Sandbox, options: &Options) -> Self {
        Self {
            sandbox: sandbox.clone(),
            memory: options.memory,
            cache_dir: options.cache_dir.clone(),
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
    ) -> Verdict {
        let verdict = self.ready(task.language).and_then(|ready| match tests {
            Tests::Compiled { code, setup, dialect } => {
                let verdict =
                    Suite::new(task, program, code, *dialect).and_then(|suite| ready.run_suite(&suite, seconds));
                let verdict = verdict.unwrap_or_else(Verdict::from);
                if matches!(verdict.outcome, Outcome::CompileError | Outcome::RuntimeError) {
                    ready.check_imports(&[&task.stub, "\n", setup, "\n", code].concat())?;
                }
                Ok(verdict)
            }
            Tests::Stdin { cases, rules } => ready.run_cases(&program.code, cases, rules, seconds, accepts),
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
        let execution = self.ready(language).and_then(|ready| ready.build(&job)?.execute(&job, seconds));
        execution.unwrap_or_else(|problem| {
            let Verdict { outcome, message, failure, .. } = problem.into();
            let output = failure.map(|failure| failure.output).unwrap_or_default();
            Execution { outcome, message, value: None, output, seconds: 0.0 }
        })
    }

    fn ready(&self, language: Language) -> Result<&Ready, Problem> {
        let slot = self.ready.get(&language).ok_or_else(|| Problem::Harness(format!("{language} is not compiled")))?;
        let ready = slot.get_or_init(|| {
            let install = Install::find(language)?;
            let version = install.version.clone();
            self.set_up(language, install).map_err(|problem| {
                format!("the {language} toolchain ({version}) does not work in the sandbox: {problem}")
            })
        });
        ready.as_ref().map_err(|reason| Problem::Harness(reason.clone()))
    }

    fn set_up(&self, language: Language, install: Install) -> Result<Ready, Problem> {
        let workshop = Workshop::new(self.sandbox.clone(), install, self.memory)?;
        let toolchain: Box<dyn Toolchain> = match language {
            Language::Java => Box::new(java::Java::new(&workshop)?),
            Language::JavaScript | Language::TypeScript => Box::new(node::Node::new(&workshop, language)?),
            Language::Rust => Box::new(rust::Rust::new()?),
            Language::Go => Box::new(go::Go::new(&workshop, self.cache_dir.as_deref())?),
            _ => Box::new(c::C::new(&workshop, language)?),
        };
        let ready = Ready { toolchain, workshop, lacking: Mutex::default() };
        self_test::run(&ready, language)?;
        Ok(ready)
    }
}

impl Ready {
    fn build(&self, job: &Job<'_>) -> Result<Built<'_>, Problem> {
        let folder = self.workshop.new_folder()?;
        let command = self.toolchain.build(&self.workshop, job, folder.path())?;
        Ok(Built { workshop: &self.workshop, folder, command })
    }

    fn run_suite(&self, suite: &Suite, seconds: f64) -> Result<Verdict, Problem> {
        self.build(&Job::Tests(suite))?.run_suite(suite, seconds)
    }

    fn run_cases(
        &self,
        code: &str,
        cases: &[Case],
        rules: &CaseRules,
        seconds: f64,
        accepts: &Accepts<'_>,
    ) -> Result<Verdict, Problem> {
        if cases.is_empty() {
            return Err(Problem::Harness("the task has no tests".to_owned()));
        }
        let built = self.build(&Job::Program(code))?;
        for case in cases {
            let finished = built.run_with_input(&case.input, seconds)?;
            let printed = String::from_utf8_lossy(&finished.stdout);
            let mut verdict = match launch::abnormal_end(&finished) {
                Some(verdict) => verdict,
                None => match accepts(rules, case, &printed) {
                    Ok(true) => continue,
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
            return Ok(verdict);
        }
        Ok(Verdict::new(Outcome::Passed, ""))
    }

    /// Fails if what the task itself imports is not installed. That is tried without the sample, which could forge the
    /// message of a missing library to get out of the denominator.
    fn check_imports(&self, task_source: &str) -> Result<(), Problem> {
        let probe = self.toolchain.importing_all_of(task_source);
        let mut lacking = self.lacking.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let reason = lacking.entry(probe).or_insert_with_key(|probe| {
            let job = Job::Program(probe);
            match self.build(&job).and_then(|built| built.execute(&job, self_test::SECONDS)) {
                Ok(execution) => (execution.outcome != Outcome::Passed).then_some(execution.message),
                Err(problem) => Some(problem.to_string()),
            }
        });
        reason.as_ref().map_or(Ok(()), |reason| Err(Problem::Harness(install::missing_library(reason))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `code` has a function `answer` that returns 42, and a `main` that prints 7.
    #[track_caller]
    fn check(language: Language, code: &str) {
        let compiled = Compiled::new(&Sandbox::detect(false).unwrap(), &Options::default());
        let run = |entry: Option<&str>| {
            compiled.run(
                language,
                &Submission { code: code.to_owned(), entry_point: entry.map(str::to_owned), ..Submission::default() },
                20.0,
            )
        };
        let call = run(Some("answer"));
        assert_eq!((call.outcome, call.value.as_deref()), (Outcome::Passed, Some("42")), "{}", call.message);
        let program = run(None);
        assert_eq!((program.outcome, program.output.trim(), program.value), (Outcome::Passed, "7", None));
        assert_eq!(run(Some("absent")).outcome.passed(), Some(false));
    }

    #[test]
    fn runs_rust() {
        check(Language::Rust, r#"fn answer() -> String { 42.to_string() } fn main() { println!("7") }"#);
    }

    #[test]
    #[ignore = "needs g++, a JDK, Node.js, tsc and Go"]
    fn runs_the_other_languages() {
        let c = "#include <stdio.h>\nlong answer() { return 42; }\nint main() { puts(\"7\"); }";
        let script = "function answer() { return 42n; }\nconsole.log(7);";
        let java =
            "class A { long answer() { return 42; } public static void main(String[] a) { System.out.print(7); } }";
        let go = "package main\nimport \"fmt\"\nfunc answer() int { return 42 }\nfunc main() { fmt.Print(7) }";
        check(Language::C, c);
        check(Language::Cpp, c);
        check(Language::JavaScript, script);
        check(Language::TypeScript, script);
        check(Language::Java, java);
        check(Language::Go, go);
    }
}
