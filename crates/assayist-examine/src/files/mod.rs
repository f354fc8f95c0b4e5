//! A file of samples that were generated elsewhere, and the result rows that are written for it. Both are streamed.

mod reading;

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use assayist_core::{
    Change, Evidence, Failure, Finish, Language, Outcome, ResultRow, Separation, Style, Task, Verdict,
};
use assayist_io::rows::Row;
use assayist_tasks::{Shard, TaskSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::reading::SampleRow;
use crate::{Answer, Edits, Sample};

/// The verdict of a sample that was handed in for grading, where its task has no tests.
pub fn no_tests() -> Verdict {
    Verdict::new(Outcome::HarnessError, "the task has no tests")
}

/// The samples that one `grade` command covers.
pub struct SampleFile<'a> {
    path: &'a Path,
    set: &'a TaskSet,
    shard: Option<HashSet<String>>,
    /// Unknown for a pipe, which can be read only once.
    pub count: Option<u64>,
    pub filtered_out: u64,
}

impl<'a> SampleFile<'a> {
    /// Reads the samples through once, so that a bad line is found before hours are spent on the good ones.
    pub fn check(path: &'a Path, set: &'a TaskSet, shard: Option<Shard>) -> Result<Self> {
        let mut file = Self { path, set, shard: shard.map(|shard| set.shard(shard)), count: None, filtered_out: 0 };
        let is_pipe = path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        if is_pipe {
            return Ok(file);
        }
        let (mut all, mut selected) = (0, 0);
        for row in reading::read(path, set)? {
            let row = row?;
            all += 1;
            file.filtered_out += u64::from(row.task.is_none());
            selected += u64::from(file.select(row)?.is_some());
        }
        ensure!(all > 0, "{} holds no samples", path.display());
        Ok(Self { count: Some(selected), ..file })
    }

    /// For samples that are in no file, which [`SampleFile::samples_in`] is given.
    pub fn inline(set: &'a TaskSet) -> Self {
        Self { path: Path::new(""), set, shard: None, count: None, filtered_out: 0 }
    }

    pub fn samples_in(&self, rows: Vec<Row>) -> Result<Vec<(Sample<'a>, Row)>> {
        let rows = reading::samples_in(crate::each(Ok(rows)), self.set);
        rows.filter_map(|row| row.and_then(|row| self.select(row)).transpose()).collect()
    }

    /// Each sample, with the row that its result is added to.
    pub fn samples(&self) -> Result<impl Iterator<Item = Result<(Sample<'a>, Row)>> + Send> {
        Ok(reading::read(self.path, self.set)?.filter_map(|row| row.and_then(|row| self.select(row)).transpose()))
    }

    fn select(&self, SampleRow { row, task }: SampleRow) -> Result<Option<(Sample<'a>, Row)>> {
        let mut content: Content = row.parse()?;
        let Some(task) = task.filter(|task| self.shard.as_ref().is_none_or(|ids| ids.contains(&task.id))) else {
            return Ok(None);
        };
        let (prompt, finish) = (content.prompt.take(), content.finish_reason.as_deref().map(Finish::of));
        let answer = content.answer(&task).map_err(|error| row.error(error))?;
        let sample = Sample { prompt, finish: finish.unwrap_or_default(), ..Sample::new(task, Some(self.set), answer) };
        Ok(Some((sample, row)))
    }

    /// Writes the sample's own fields with its result, and returns what a summary needs of both.
    pub fn write_result(
        &self,
        row: &Row,
        task: &Arc<Task>,
        mut evidence: Evidence,
        partial: bool,
        out: &mut impl Write,
    ) -> Result<ResultRow> {
        let mut fields = row.fields()?;
        let share = evidence.verdict.get_or_insert_with(no_tests).share().filter(|_| partial);
        let result =
            ResultRow { known_issue: task.known_issue.clone(), ..ResultRow::default() }.with_evidence(evidence);
        let added = Added {
            task_set: self.set.name(),
            passed: result.passed,
            outcome: result.outcome,
            result: &result.result,
            share_passed: share,
            base_passed: result.base_passed,
            separation: result.separation,
            failure: result.failure.as_deref(),
            known_issue: result.known_issue.as_deref(),
            language: Some(task.language).filter(|_| !fields.has("language")),
            code: &result.code,
            other_files: Some(&result.other_files).filter(|files| !files.is_empty()),
            meta: Some(&task.meta).filter(|meta| !meta.is_empty() && !fields.has("meta")),
            evidence: &result.evidence,
        };
        // Results that are graded again must not keep parts of their old verdict.
        fields.remove("base_passed");
        fields.remove("share_passed");
        if fields.has("outcome") {
            ["separation", "failure", "known_issue", "code", "other_files"].iter().for_each(|key| fields.remove(key));
        }
        fields.write_with(out, &added)?;
        Ok(ResultRow { task_id: task.id.clone(), ..result })
    }
}

/// The fields of a sample that grading reads.
#[derive(Deserialize)]
struct Content {
    solution: Option<String>,
    completion: Option<String>,
    response: Option<String>,
    /// Other tools give these names to values of any shape.
    files: Option<Value>,
    patch: Option<Value>,
    changed_files: Option<Value>,
    agent: Option<Value>,
    code: Option<Value>,
    other_files: Option<Value>,
    prompt: Option<String>,
    finish_reason: Option<String>,
    /// What a provider said in place of a reply, as in the output of a batch.
    error: Option<Value>,
    /// An earlier verdict, where results are graded again.
    outcome: Option<Outcome>,
}

impl Content {
    /// `None` for a row without a change.
    fn edits(&mut self) -> Result<Option<Edits>> {
        let files = change_in(self.files.take().or(self.changed_files.take()))?;
        Ok(match self.patch.take() {
            None => files.map(Edits::Files),
            Some(Value::String(patch)) if files.as_ref().is_none_or(Change::is_empty) => Some(Edits::Patch(patch)),
            Some(Value::String(patch)) if patch.trim().is_empty() => files.map(Edits::Files),
            Some(Value::String(_)) => anyhow::bail!("a sample gives `files` or `patch`, not both"),
            Some(_) => anyhow::bail!("`patch` must be a text"),
        })
    }

    fn answer(mut self, task: &Task) -> Result<Answer> {
        if task.style == Style::Repository
            && let Some(edits) = self.edits()?
        {
            return Ok(Answer::Change { edits, message: self.response.unwrap_or_default() });
        }
        let is_blank = self.completion.iter().chain(&self.response).all(|text| text.trim().is_empty());
        let reply = self.completion.map(Answer::Completion).or(self.response.map(Answer::Response));
        // Data sets keep their reference under `solution`, and it is carried along when replies are joined to them.
        let is_reference = |code: &String| {
            let reference = task.reference.as_deref().unwrap_or_default();
            !code.trim().is_empty() && reference.trim_end().ends_with(code.trim())
        };
        let files = files_in(self.files)?;
        let has_other_answer = reply.is_some() || !files.is_empty();
        if let Some(code) = self.solution.filter(|code| !(has_other_answer && is_reference(code))) {
            return Ok(Answer::Solution(code));
        }
        if !files.is_empty() {
            return Ok(Answer::Files(files));
        }
        // In an exported row an agent's `response` is only its last message; its work is the `code` that was graded.
        if let (Some(_), Some(_), Some(Value::String(code))) = (self.agent, self.outcome, self.code) {
            let mut files = files_in(self.other_files)?;
            files.insert(Answer::solution_file(task.language), code);
            return Ok(Answer::Work { files, message: String::new() });
        }
        let has_error = self.error.is_some_and(|error| error != "" && error != false);
        let is_missing = is_blank && (has_error || self.outcome == Some(Outcome::ProviderError));
        Ok(if is_missing { Answer::Missing } else { reply.unwrap_or(Answer::Solution(String::new())) })
    }
}

/// An object of paths and texts, which a spreadsheet holds as JSON in a cell. A file whose text is null is deleted.
fn change_in(field: Option<Value>) -> Result<Option<Change>> {
    let field = field.map(|field| field.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(field));
    let Some(Value::Object(entries)) = field else { return Ok(None) };
    let file = |(path, text): (String, Value)| match text {
        Value::String(text) => Ok((path, Some(text))),
        Value::Null => Ok((path, None)),
        _ => anyhow::bail!("in `files`, `{path}` must be a text or null"),
    };
    entries.into_iter().map(file).collect::<Result<_>>().map(Some)
}

fn files_in(field: Option<Value>) -> Result<BTreeMap<String, String>> {
    Ok(change_in(field)?.into_iter().flatten().filter_map(|(path, text)| Some((path, text?))).collect())
}

/// What is added to a sample's own fields, under the names of [`ResultRow`].
#[derive(Serialize)]
struct Added<'a> {
    task_set: &'a str,
    passed: Option<bool>,
    outcome: Option<Outcome>,
    result: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    share_passed: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base_passed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    separation: Option<Separation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<&'a Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    known_issue: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<Language>,
    #[serde(skip_serializing_if = "str::is_empty")]
    code: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    other_files: Option<&'a BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    meta: Option<&'a BTreeMap<String, Value>>,
    evidence: &'a Evidence,
}
