//! Grades a file of samples into result rows, streaming both.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use assayist_core::{Failure, Halt, Language, Outcome, Task, Verdict, is_cut_off};
use assayist_io::Output;
use assayist_io::rows::Row;
use assayist_tasks::{Shard, TaskSet};
use serde::Serialize;
use serde_json::Value;

use super::samples::{self, Content, Sample};
use super::summary::{Condition, Summary};
use super::{Grader, no_code, ordered};
use crate::interrupt;
use crate::progress::Progress;

/// What is added to a sample's own fields, under the names of `ResultRow`.
#[derive(Serialize)]
struct Added<'a> {
    task_set: &'a str,
    passed: Option<bool>,
    outcome: Outcome,
    result: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    base_passed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<&'a Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    known_issue: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<Language>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    meta: Option<&'a BTreeMap<String, Value>>,
}

struct Graded {
    line: Vec<u8>,
    task: Arc<Task>,
    condition: Condition,
    verdict: Verdict,
}

/// The samples that one `grade` command covers.
pub struct Selection<'a> {
    path: &'a Path,
    shard: Option<HashSet<String>>,
    /// Unknown for a pipe, which can be read only once.
    count: Option<u64>,
    pub filtered_out: u64,
}

impl<'a> Selection<'a> {
    /// Reads the samples through once, so that a bad line is found before hours are spent on the good ones.
    pub fn check(path: &'a Path, set: &TaskSet, shard: Option<Shard>) -> Result<Self> {
        let mut selection = Self { path, shard: shard.map(|shard| set.shard(shard)), count: None, filtered_out: 0 };
        let is_pipe = path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        if is_pipe {
            return Ok(selection);
        }
        let (mut all, mut selected) = (0, 0);
        for sample in samples::read(path, set)? {
            let sample = sample?;
            sample.row.parse::<Content>()?;
            all += 1;
            selection.filtered_out += u64::from(sample.task.is_none());
            selected += u64::from(selection.select(sample).is_some());
        }
        ensure!(all > 0, "{} holds no samples", path.display());
        Ok(Self { count: Some(selected), ..selection })
    }

    fn select(&self, sample: Sample) -> Option<(Row, Arc<Task>)> {
        let task = sample.task.filter(|task| self.shard.as_ref().is_none_or(|ids| ids.contains(&task.id)))?;
        Some((sample.row, task))
    }
}

impl Grader {
    /// Writes one result row for each sample, in order. It ends early when the user interrupts.
    pub(crate) fn grade_file(&self, selection: &Selection, out: &mut Output) -> Result<Summary> {
        let samples = samples::read(selection.path, &self.set)?
            .take_while(|_| !interrupt::requested())
            .filter_map(|sample| sample.map(|sample| selection.select(sample)).transpose());
        let progress = Progress::new("grading", selection.count);
        let mut summary = Summary::new(self.set.name(), self.set.tasks().len());
        let work = |(row, task): (Row, Arc<Task>)| self.grade_row(&row, task).inspect(|_| progress.advance());
        let deliver = |graded: Graded| {
            ensure!(!out.is_closed(), Halt("standard output was closed before every sample was graded".to_owned()));
            // The interruption may be what ended this sample's program.
            if !interrupt::requested() {
                out.write_all(&graded.line)?;
                summary.add(graded.condition, &graded.task, &graded.verdict);
            }
            Ok(())
        };
        self.until_interrupted(|| ordered::for_each(samples, self.runner.jobs(), work, deliver))?;
        Ok(summary)
    }

    fn grade_row(&self, row: &Row, task: Arc<Task>) -> Result<Graded> {
        let mut fields = row.fields()?;
        let content: Content = fields.parse().map_err(|error| row.error(error))?;
        let (mut verdict, program) = match (content.source(), content.outcome) {
            (None, Some(Outcome::ProviderError)) => (Verdict::new(Outcome::ProviderError, "there was no reply"), None),
            (None, _) => (no_code(&*self.set.tests(&task)?), None),
            (Some(source), _) => self.grade_source(&task, content.prompt.as_deref(), source)?,
        };
        if content.finish_reason.is_some_and(|reason| is_cut_off(&reason)) {
            verdict = verdict.for_cut_off_reply();
        }
        let added = Added {
            task_set: self.set.name(),
            passed: verdict.outcome.passed(),
            outcome: verdict.outcome,
            result: verdict.result(),
            base_passed: verdict.base_passed,
            failure: verdict.failure.as_ref(),
            known_issue: task.known_issue.as_deref(),
            language: Some(task.language).filter(|_| !fields.has("language")),
            code: program.map(|program| program.code),
            meta: Some(&task.meta).filter(|meta| !meta.is_empty() && !fields.has("meta")),
        };
        // Results that are graded again must not keep parts of their old verdict.
        fields.remove("base_passed");
        if fields.has("outcome") {
            ["failure", "known_issue", "code"].iter().for_each(|key| fields.remove(key));
        }
        let mut line = Vec::new();
        fields.write_with(&mut line, &added)?;
        verdict.failure = None;
        Ok(Graded { line, condition: Condition::of(&fields), task, verdict })
    }
}
