//! From a sample to its verdict: the library's API, and what `grade` and `suite verify` are made of.

pub(crate) mod file;
mod ordered;
pub(crate) mod samples;
pub(crate) mod summary;
pub(crate) mod verify;

use std::sync::Arc;

use anyhow::Result;
use assayist_core::{Compat, Outcome, Submission, Task, Tests, Verdict};
use assayist_syntax::{Source, assemble};
use assayist_tasks::TaskSet;

const NO_TESTS: &str = "the task has no tests";

/// How code is graded. Start from `GradeOptions::default()` and set fields.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GradeOptions {
    /// Programs that run at once. The default is the number of cores.
    pub jobs: usize,
    /// CPU seconds. `None` is 20, or four times what the reference solution needs if that is more.
    pub timeout: Option<f64>,
    /// Bytes for each program.
    pub memory: u64,
    /// Whether identical programs are graded once.
    pub cache: bool,
    /// Another harness whose extraction and comparison rules are followed.
    pub compat: Option<Compat>,
    /// Run code even where this machine cannot isolate it.
    pub unsafe_no_sandbox: bool,
}

impl Default for GradeOptions {
    fn default() -> Self {
        let assayist_grade::Options { jobs, timeout, memory, cache, .. } = assayist_grade::Options::default();
        Self { jobs, timeout, memory, cache, compat: None, unsafe_no_sandbox: false }
    }
}

impl GradeOptions {
    pub(crate) fn for_runner(&self) -> assayist_grade::Options {
        assayist_grade::Options {
            jobs: self.jobs.max(1),
            timeout: self.timeout,
            memory: self.memory,
            cache: self.cache,
            cache_dir: assayist_io::cache_dir().ok(),
            compat: self.compat,
            allow_unsafe: self.unsafe_no_sandbox,
        }
    }
}

/// Grades code for one task set, in a sandbox. Open it once and share it: it keeps interpreters warm, and any number
/// of threads may use it.
pub struct Grader {
    set: TaskSet,
    runner: assayist_grade::Grader,
    compat: Option<Compat>,
}

impl Grader {
    /// `tasks` is a suite's or benchmark's name, or the path of a task file.
    ///
    /// # Errors
    /// If the tasks cannot be read, or this machine cannot run code in isolation.
    pub fn open(tasks: &str, options: &GradeOptions) -> Result<Self> {
        Self::new(TaskSet::open(tasks, &assayist_tasks::Options::default())?, options)
    }

    pub(crate) fn new(set: TaskSet, options: &GradeOptions) -> Result<Self> {
        let usable = |seconds: f64| seconds > 0.0 && seconds.is_finite();
        anyhow::ensure!(options.timeout.is_none_or(usable), "the timeout must be a positive number of seconds");
        Ok(Self { set, runner: assayist_grade::Grader::new(options.for_runner())?, compat: options.compat })
    }

    /// The id and the statement of each task, in the order of the file.
    pub fn prompts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.set.tasks().iter().map(|task| (task.id.as_str(), task.prompt.as_str()))
    }

    /// Tests one sample. A wrong program is a verdict, not an error, and so is a fault of the harness, for which
    /// [`Outcome::passed`] is `None`.
    ///
    /// # Errors
    /// If there is no such task, or its tests cannot be read.
    pub fn grade(&self, task_id: &str, source: Source) -> Result<Verdict> {
        Ok(self.grade_source(self.set.find(task_id)?, None, source)?.0)
    }

    /// Tests `(task id, source)` pairs on [`GradeOptions::jobs`] threads. The verdicts keep their order.
    ///
    /// # Errors
    /// As [`Grader::grade`].
    pub fn grade_all(&self, samples: &[(&str, Source)]) -> Result<Vec<Verdict>> {
        let mut verdicts = Vec::with_capacity(samples.len());
        let grade = |(task_id, source): &(&str, Source)| self.grade(task_id, *source);
        ordered::for_each(samples.iter().map(Ok), self.runner.jobs(), grade, |verdict| {
            verdicts.push(verdict);
            Ok(())
        })?;
        Ok(verdicts)
    }

    /// The verdict, and the program that it is about.
    fn grade_source(
        &self,
        task: &Arc<Task>,
        prompt: Option<&str>,
        source: Source,
    ) -> Result<(Verdict, Option<Submission>)> {
        let tests = self.set.tests(task)?;
        let program = assemble(task, prompt, source, self.compat);
        let verdict = match &program {
            _ if *tests == Tests::None => Verdict::new(Outcome::HarnessError, NO_TESTS),
            None => no_code(&tests),
            Some(program) => self.runner.grade(task, &tests, program),
        };
        Ok((verdict, program))
    }

    /// Runs `work`, and ends the programs under test as soon as the user interrupts.
    fn until_interrupted<T>(&self, work: impl FnOnce() -> T) -> T {
        crate::interrupt::watching(|| self.runner.stop(), work)
    }
}

pub(crate) fn no_code(tests: &Tests) -> Verdict {
    let mut verdict = Verdict::new(Outcome::NoCode, "the sample holds no code");
    verdict.base_passed = matches!(tests, Tests::Inputs { .. }).then_some(false);
    verdict
}
