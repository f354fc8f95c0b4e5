//! The library: grades and examines code for one task set.

use std::sync::Arc;

use anyhow::Result;
use assayist_core::{Compat, Evidence, Verdict};
use assayist_examine::files::no_tests;
use assayist_examine::{Examiner, Sample};
use assayist_syntax::Source;
use assayist_tasks::TaskSet;

/// How code is graded. Start from `GradeOptions::default()` and set fields.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GradeOptions {
    /// Programs that run at once. The default is the number of cores.
    pub jobs: usize,
    /// CPU seconds. `None` is 20, or four times what the reference solution needs if that is more.
    pub timeout: Option<f64>,
    /// Whether the tests after a failure run too, so that [`Verdict::share`] gives partial credit.
    pub partial: bool,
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
        Self { jobs, timeout, partial: false, memory, cache, compat: None, unsafe_no_sandbox: false }
    }
}

impl GradeOptions {
    pub(crate) fn examiner(&self, grounding: &assayist_ground::Options) -> Result<Examiner> {
        let Self { jobs, timeout, partial, memory, cache, compat, unsafe_no_sandbox: allow_unsafe } = *self;
        let usable = |seconds: f64| seconds > 0.0 && seconds.is_finite();
        anyhow::ensure!(timeout.is_none_or(usable), "the timeout must be a positive number of seconds");
        let options = assayist_grade::Options {
            jobs,
            timeout,
            partial,
            memory,
            cache,
            compat,
            allow_unsafe,
            ..Default::default()
        };
        Examiner::new(options, grounding)
    }
}

/// Grades code for one task set, in a sandbox. Open it once and share it: it keeps interpreters warm, and any number
/// of threads may use it.
pub struct Grader {
    set: TaskSet,
    examiner: Examiner,
}

impl Grader {
    /// `tasks` is a suite's or benchmark's name, or the path of a task file.
    ///
    /// # Errors
    /// If the tasks cannot be read, or this machine cannot run code in isolation.
    pub fn open(tasks: &str, options: &GradeOptions) -> Result<Self> {
        let set = TaskSet::open(tasks, &assayist_tasks::Options::default())?;
        let examiner = options.examiner(&assayist_ground::Options::default())?;
        examiner.grader()?;
        Ok(Self { set, examiner })
    }

    /// The id and the statement of each task, in the order of the file.
    pub fn prompts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.set.tasks().iter().map(|task| (task.id.as_str(), task.prompt.as_str()))
    }

    /// Tests one sample. A wrong program is a verdict, not an error, and so is a fault of the harness, for which
    /// [`crate::Outcome::passed`] is `None`.
    ///
    /// # Errors
    /// If there is no such task, or its tests cannot be read.
    pub fn grade(&self, task_id: &str, source: Source) -> Result<Verdict> {
        self.examine(task_id, source).map(verdict)
    }

    /// Tests `(task id, source)` pairs on [`GradeOptions::jobs`] threads. The verdicts keep their order.
    ///
    /// # Errors
    /// As [`Grader::grade`].
    pub fn grade_all(&self, samples: &[(&str, Source)]) -> Result<Vec<Verdict>> {
        Ok(self.examine_all(samples)?.into_iter().map(verdict).collect())
    }

    /// As [`Grader::grade`], with all the evidence: the code that was found, its verdict, whether it computes its
    /// answer, and whether the names that it uses exist.
    ///
    /// # Errors
    /// As [`Grader::grade`].
    pub fn examine(&self, task_id: &str, source: Source) -> Result<Evidence> {
        self.examiner.examine_one(&self.sample(task_id, source)?)
    }

    /// As [`Grader::grade_all`], with all the evidence.
    ///
    /// # Errors
    /// As [`Grader::grade`].
    pub fn examine_all(&self, samples: &[(&str, Source)]) -> Result<Vec<Evidence>> {
        let mut found = Vec::with_capacity(samples.len());
        let samples = samples.iter().map(|(task_id, source)| Ok((self.sample(task_id, *source)?, ())));
        self.examiner.examine(samples, |(), evidence| {
            found.push(evidence);
            Ok(())
        })?;
        Ok(found)
    }

    fn sample(&self, task_id: &str, source: Source) -> Result<Sample<'_>> {
        Ok(Sample::new(Arc::clone(self.set.find(task_id)?), Some(&self.set), source.into()))
    }
}

fn verdict(evidence: Evidence) -> Verdict {
    evidence.verdict.unwrap_or_else(no_tests)
}
