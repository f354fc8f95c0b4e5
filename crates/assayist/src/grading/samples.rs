//! Sample files: our rows, and the files and folders that other harnesses write.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use assayist_core::{Outcome, Task};
use assayist_io::rows::{self, Row};
use assayist_io::{Fields, Json};
use assayist_syntax::Source;
use assayist_tasks::TaskSet;
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// Where a task's id may stand: ours and human-eval's, LiveCodeBench's, MultiPL-E's.
const ID_KEYS: [&str; 3] = ["task_id", "question_id", "name"];
const CODE_KEYS: [&str; 3] = ["solution", "completion", "response"];
/// The peers' lists with one entry a sample, and the field that an entry becomes.
const LISTS: [(&str, &str); 4] = [
    ("code_list", "solution"),
    ("completions", "completion"),
    ("output_list", "response"),
    ("graded_list", "published_passed"),
];

/// The fields of a sample that grading reads.
#[derive(Deserialize)]
pub struct Content {
    solution: Option<String>,
    completion: Option<String>,
    response: Option<String>,
    /// Other tools give these two names to values of any shape.
    agent: Option<Value>,
    code: Option<Value>,
    pub prompt: Option<String>,
    pub finish_reason: Option<String>,
    /// An earlier verdict, where results are graded again.
    pub outcome: Option<Outcome>,
}

impl Content {
    /// `None` where the code is null.
    pub fn source(&self) -> Option<Source<'_>> {
        // In an exported row an agent's `response` is only its last message; its work is the `code` that was graded.
        let is_agents_result = self.agent.is_some() && self.outcome.is_some();
        let written = self.code.as_ref().and_then(Value::as_str).filter(|_| is_agents_result);
        let solution = self.solution.as_deref().or(written).map(Source::Solution);
        solution
            .or(self.completion.as_deref().map(Source::Completion))
            .or(self.response.as_deref().map(Source::Response))
    }
}

pub struct Sample {
    pub row: Row,
    /// `None` where the filters left the task out.
    pub task: Option<Arc<Task>>,
}

type Stream<'a, T> = Box<dyn Iterator<Item = Result<T>> + Send + 'a>;

/// The samples of a file or a folder, in order, one at a time.
pub fn read<'a>(path: &Path, set: &'a TaskSet) -> Result<Stream<'a, Sample>> {
    let rows = if path.is_dir() { folder_rows(path, set)? } else { file_rows(path, set)? };
    let mut task_set = None;
    Ok(Box::new(rows.flat_map(move |row| each(row.and_then(|row| samples_of(row, set, &mut task_set))))))
}

fn each<'a, T: Send + 'a>(items: Result<impl IntoIterator<Item = T, IntoIter: Send + 'a>>) -> Stream<'a, T> {
    match items {
        Ok(items) => Box::new(items.into_iter().map(Ok)),
        Err(error) => Box::new(std::iter::once(Err(error))),
    }
}

/// LiveCodeBench also takes one bare list of programs for each task, in the order of the sorted ids.
fn file_rows<'a>(path: &Path, set: &'a TaskSet) -> Result<Stream<'a, Row>> {
    let mut rows = rows::read(path)?.peekable();
    if !matches!(rows.peek(), Some(Ok(first)) if first.text().starts_with('[')) {
        return Ok(Box::new(rows));
    }
    let mut ids: Vec<_> = set.tasks().iter().map(|task| task.id.as_str()).collect();
    ids.sort_unstable();
    let mismatch =
        format!("{} must hold one list for each of the {} tasks, as it names no ids", path.display(), ids.len());
    let mut ids = ids.into_iter();
    Ok(Box::new(std::iter::from_fn(move || match (ids.next(), rows.next()) {
        (None, None) => None,
        (Some(id), Some(row)) => {
            Some(row.map(|row| row.with_text(format!(r#"{{"task_id":{},"code_list":{}}}"#, json!(id), row.text()))))
        }
        _ => Some(Err(anyhow::anyhow!("{mismatch}"))),
    })))
}

/// Sorted with numbers in their order, so that `10.py` follows `9.py`.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    paths.retain(|path| !file_name(path).starts_with(['.', '_']));
    paths.sort_by_cached_key(|path| (file_name(path).len(), path.clone()));
    Ok(paths)
}

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// EvalPlus keeps `TASK/N.py`, and MultiPL-E one JSON file for each task.
fn folder_rows<'a>(folder: &Path, set: &'a TaskSet) -> Result<Stream<'a, Row>> {
    let (folders, mut files): (Vec<_>, Vec<_>) = entries(folder)?.into_iter().partition(|path| path.is_dir());
    if folders.is_empty() {
        files.retain(|path| file_name(path).contains(".json") && !file_name(path).contains("results.json"));
        return Ok(Box::new(files.into_iter().flat_map(|path| each(rows::read(&path)).map(Result::flatten))));
    }
    let program = |path: PathBuf| {
        let spelling = file_name(path.parent().unwrap_or(&path));
        let task_id = set.get(&spelling).map_or(&*spelling, |task| &task.id);
        let row =
            json!({"task_id": task_id, "file": path.to_string_lossy(), "solution": assayist_io::read_text(&path)?});
        Ok(Row::new(&path, 1, row.to_string()))
    };
    let files = folders.into_iter().flat_map(|folder| each(entries(&folder)));
    let is_program = |path: &Result<PathBuf>| path.as_ref().map_or(true, |path| file_name(path).ends_with(".py"));
    Ok(Box::new(files.filter(is_program).map(move |path| program(path?))))
}

fn samples_of(row: Row, set: &TaskSet, task_set: &mut Option<String>) -> Result<Vec<Sample>> {
    let fields = row.fields()?;
    let mut interpret = || -> Result<_> {
        if let Some(named) = fields.field::<String>("task_set")? {
            let first = task_set.get_or_insert_with(|| named.clone());
            ensure!(*first == named, "the samples are of two task sets, `{first}` and `{named}`; grade each by itself");
        }
        let id = ID_KEYS.iter().find_map(|key| fields.get(key)).context("missing field `task_id`")?;
        let spelling: String = id.parse().context("`task_id`")?;
        let task = if set.filtered_out(&spelling) { None } else { Some(set.find(&spelling)?) };
        Ok((task.cloned(), rewritten(&fields, &spelling)?))
    };
    let (task, rewritten) = interpret().map_err(|error| row.error(error))?;
    Ok(match rewritten {
        None => vec![Sample { row, task }],
        Some(texts) => texts.into_iter().map(|text| Sample { row: row.with_text(text), task: task.clone() }).collect(),
    })
}

/// A peer's row as our rows, one for each sample. `None` for a row that is ours already.
fn rewritten(fields: &Fields, task_id: &str) -> Result<Option<Vec<String>>> {
    let mut added = Map::new();
    if fields.get("task_id").is_none() {
        added.insert("task_id".to_owned(), task_id.into());
    }
    let line = |fields: &Fields, added: &Map<String, Value>| {
        let mut text = Vec::new();
        fields.write_with(&mut text, added)?;
        Ok(String::from_utf8(text)?)
    };
    if CODE_KEYS.iter().any(|key| fields.has(key)) || fields.has("outcome") {
        return if added.is_empty() { Ok(None) } else { Ok(Some(vec![line(fields, &added)?])) };
    }

    let mut shared = fields.clone();
    let mut lists: Vec<(&str, Vec<Json>)> = Vec::new();
    for (list, field) in LISTS {
        if let Some(entries) = fields.get(list) {
            lists.push((field, entries.items().with_context(|| format!("`{list}`"))?));
            shared.remove(list);
        }
    }
    let Some((_, first)) = lists.iter().find(|(field, _)| CODE_KEYS.contains(field)) else {
        bail!("a sample needs one of the fields `solution`, `completion` and `response`");
    };
    ensure!(lists.iter().all(|(_, entries)| entries.len() == first.len()), "this row's lists differ in length");
    if fields.has("graded_list") {
        // These describe the other harness's run of all the samples.
        shared.remove("pass@1");
        shared.remove("metadata");
    }
    let sample = |index: usize| {
        added.insert("repeat".to_owned(), index.into());
        for (field, entries) in &lists {
            added.insert((*field).to_owned(), entries[index].parse()?);
        }
        line(&shared, &added)
    };
    (0..first.len()).map(sample).collect::<Result<_>>().map(Some)
}
