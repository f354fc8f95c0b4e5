//! Reads files of result rows, ours or another tool's.

use std::path::Path;

use anyhow::{Result, ensure};
use assayist_core::{Language, Outcome, ResultRow};
use assayist_io::Fields;
use assayist_io::rows::{self, Row};
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use crate::{Collector, Hooks};

const BATCH_ROWS: usize = 4096;
const BATCH_BYTES: usize = 16 << 20;

impl Collector {
    /// Adds the rows of a file, as an input of its own.
    pub fn read_file(&mut self, path: &Path) -> Result<()> {
        self.begin_file(path);
        let (mut rows, hooks) = (rows::read(path)?, self.hooks);
        let (mut count, mut any_result) = (0, false);
        let mut parsed = parse_batch(&mut rows, &hooks)?;
        while !parsed.is_empty() {
            count += parsed.len();
            any_result |= parsed.iter().any(has_result);
            let collect = || parsed.into_iter().for_each(|row| self.push(row));
            parsed = rayon::join(collect, || parse_batch(&mut rows, &hooks)).1?;
        }
        ensure!(count > 0, "{} holds no rows", path.display());
        ensure!(
            any_result,
            "no row of {} has a value for `passed` or `outcome`; if these are samples, run `assayist grade` on them first",
            path.display()
        );
        Ok(())
    }
}

fn has_result(row: &ResultRow) -> bool {
    row.passed.is_some() || row.outcome.is_some() || row.study.is_some() || !row.evidence.is_empty()
}

fn parse_batch(rows: &mut rows::Rows, hooks: &Hooks) -> Result<Vec<ResultRow>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    for row in rows {
        let row = row?;
        bytes += row.text().len();
        batch.push(row);
        if batch.len() == BATCH_ROWS || bytes >= BATCH_BYTES {
            break;
        }
    }
    // Gathered first, so that of several bad rows the earliest is named.
    batch.par_iter().map(|row| parse(row, hooks)).collect::<Vec<_>>().into_iter().collect()
}

fn parse(row: &Row, hooks: &Hooks) -> Result<ResultRow> {
    let fields = row.fields()?;
    let field = Field { row, fields: &fields };
    // Nearly every row has our own shape, which one pass reads.
    let whole = fields.parse::<ResultRow>().ok().filter(|parsed| parsed.outcome != Some(Outcome::Other));
    let mut parsed = whole.map_or_else(|| parse_by_field(&field), Ok)?;
    if parsed.code.is_empty() {
        parsed.code = field.loose("solution").or_else(|| field.loose("completion")).unwrap_or_default();
    }
    (hooks.complete_row)(&fields, &mut parsed).map_err(|error| row.error(error))?;
    if parsed.task_id.is_empty() {
        return Err(row.error("`task_id` is missing; a result row needs `task_id` and `passed`"));
    }
    match (parsed.passed, parsed.outcome) {
        (Some(passed), Some(outcome)) if outcome != Outcome::Other && outcome.passed() == Some(!passed) => {
            Err(row.error(format!("`passed` is {passed}, but `outcome` is {}; correct one of them", outcome.id())))
        }
        _ => Ok(parsed),
    }
}

/// Whether a word, ours or another tool's, means a pass, and which of our outcomes it is.
fn read_outcome(word: &str) -> (Option<bool>, Outcome) {
    let word = word.trim().to_lowercase().replace([' ', '-'], "_");
    let outcome = match word.as_str() {
        "pass" | "ok" | "success" | "accepted" | "ac" | "correct" | "solved" | "resolved" => Outcome::Passed,
        "fail" | "failed" | "failure" | "unsolved" | "unresolved" | "rejected" => return (Some(false), Outcome::Other),
        // human-eval's `failed: ...`
        word if word.starts_with("failed:") => return (Some(false), Outcome::Other),
        "wrong" | "wa" | "incorrect" => Outcome::WrongAnswer,
        "timed_out" | "tle" | "time_limit_exceeded" => Outcome::Timeout,
        "mle" | "memory_limit_exceeded" => Outcome::MemoryLimit,
        "re" | "exception" | "crash" | "crashed" => Outcome::RuntimeError,
        "ce" | "compilation_error" | "syntax_error" | "syntaxerror" => Outcome::CompileError,
        _ => serde_json::from_value(word.into()).unwrap_or(Outcome::Other),
    };
    (outcome.passed().filter(|_| outcome != Outcome::Other), outcome)
}

/// The fields that decide a figure must be well formed. Other tools use the names of the rest for other things, so a
/// value of another shape there is passed over.
fn parse_by_field(field: &Field) -> Result<ResultRow> {
    let word = field.loose::<String>("outcome").filter(|word| !word.trim().is_empty());
    let (mut passed, mut outcome) = (field.strict::<Option<bool>>("passed")?, None);
    if let Some(word) = word {
        let (meant, known) = read_outcome(&word);
        if known == Outcome::Other && meant.is_none() && !field.fields.has("passed") {
            let message = format!("the outcome `{word}` is not known here; add a field `passed`, true, false or null");
            return Err(field.row.error(message));
        }
        passed = passed.or(meant);
        // A bare word for failure does not say which it was.
        outcome = Some(known).filter(|_| known != Outcome::Other || meant.is_none());
    }
    Ok(ResultRow {
        task_id: field.strict("task_id")?,
        task_set: field.strict("task_set")?,
        model: field.strict("model")?,
        agent: field.strict("agent")?,
        variant: field.strict("variant")?,
        factors: field.strict("factors")?,
        study: field.strict("study")?,
        turn: field.strict("turn")?,
        passed,
        base_passed: field.strict("base_passed")?,
        outcome,
        repeat: field.loose("repeat").unwrap_or_default(),
        result: field.loose("result").unwrap_or_default(),
        failure: field.loose("failure"),
        known_issue: field.loose("known_issue"),
        language: field.loose::<String>("language").and_then(|name| Language::from_name(&name)),
        prompt: field.loose("prompt").unwrap_or_default(),
        edits: field.loose("edits").unwrap_or_default(),
        response: field.loose("response").unwrap_or_default(),
        reasoning: field.loose("reasoning").unwrap_or_default(),
        code: field.loose("code").unwrap_or_default(),
        finish_reason: field.loose("finish_reason"),
        greedy: field.loose("greedy"),
        meta: field.loose("meta").unwrap_or_default(),
        separation: field.loose("separation"),
        other_files: field.loose("other_files").unwrap_or_default(),
        changed_files: field.loose("changed_files"),
        answer_key: field.strict_if_object("answer_key")?,
        evidence: field.strict_if_object("evidence")?,
    })
}

struct Field<'a> {
    row: &'a Row,
    fields: &'a Fields<'a>,
}

impl Field<'_> {
    fn strict<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T> {
        Ok(self.fields.field(key).map_err(|error| self.row.error(error))?.unwrap_or_default())
    }

    /// Other tools, and `judge`, have a text of this name. An object is ours.
    fn strict_if_object<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T> {
        let is_object = self.fields.get(key).is_some_and(|value| value.fields().is_ok());
        if is_object { self.strict(key) } else { Ok(T::default()) }
    }

    fn loose<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.fields.field(key).ok()?
    }
}
