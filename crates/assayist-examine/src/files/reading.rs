//! Sample files: our rows, and the files and folders that other harnesses write.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use assayist_core::{Task, Tests};
use assayist_io::rows::{self, Row};
use assayist_io::{Fields, Json};
use assayist_tasks::TaskSet;
use serde_json::{Map, Value, json};

use crate::ordered::{Stream, each};

/// Where a task's id may stand: ours and human-eval's, LiveCodeBench's, APPS's, MultiPL-E's.
const ID_KEYS: [&str; 4] = ["task_id", "question_id", "problem_id", "name"];
const CODE_KEYS: [&str; 3] = ["solution", "completion", "response"];
/// The peers' lists with one entry a sample, and the field that an entry becomes.
const LISTS: [(&str, &str); 4] = [
    ("code_list", "solution"),
    ("completions", "completion"),
    ("output_list", "response"),
    ("graded_list", "published_passed"),
];

pub struct SampleRow {
    pub row: Row,
    /// `None` where the filters left the task out.
    pub task: Option<Arc<Task>>,
}

/// The samples of a file or a folder, in order, one at a time.
pub fn read<'a>(path: &Path, set: &'a TaskSet) -> Result<Stream<'a, SampleRow>> {
    let rows = if path.is_dir() { folder_rows(path, set)? } else { file_rows(path, set)? };
    Ok(samples_in(rows, set))
}

pub fn samples_in<'a>(rows: Stream<'a, Row>, set: &'a TaskSet) -> Stream<'a, SampleRow> {
    let mut task_set = None;
    Box::new(rows.flat_map(move |row| each(row.and_then(|row| samples_of(row, set, &mut task_set)))))
}

/// Two harnesses write one bare list of programs for each task. LiveCodeBench orders its tasks by id, and
/// bigcode-evaluation-harness keeps the benchmark's own order.
fn file_rows<'a>(path: &Path, set: &'a TaskSet) -> Result<Stream<'a, Row>> {
    let mut rows = rows::read(path)?.peekable();
    if !matches!(rows.peek(), Some(Ok(first)) if first.text().starts_with('[')) {
        return Ok(Box::new(rows));
    }
    let mut tasks: Vec<_> = set.tasks().iter().collect();
    if matches!(&*set.tests(tasks[0])?, Tests::Calls { rules, .. } | Tests::Stdin { rules, .. } if rules.lcb_prelude) {
        tasks.sort_unstable_by_key(|task| &task.id);
    }
    let (path, rows) = (path.display(), rows.collect::<Result<Vec<_>>>()?);
    ensure!(
        rows.len() == tasks.len(),
        "{path} must hold one list for each of the {} tasks, as it names no ids",
        tasks.len()
    );
    ensure!(
        !is_in_another_order(&tasks, &rows),
        "the lists of {path} are not in the order of the tasks of {}; give each sample its `task_id`",
        set.name()
    );
    Ok(Box::new(tasks.into_iter().zip(rows).map(|(task, row)| {
        Ok(row.with_text(format!(r#"{{"task_id":{},"code_list":{}}}"#, json!(task.id), row.text())))
    })))
}

/// Whether most of the lists that name some task's function do not name their own task's.
fn is_in_another_order(tasks: &[&Arc<Task>], rows: &[Row]) -> bool {
    let call = |task: &&Arc<Task>| Some(format!("{}(", task.entry_point.as_ref()?));
    let calls: Vec<_> = tasks.iter().map(call).collect();
    let (mut own, mut strays) = (0, 0);
    for (call, row) in calls.iter().zip(rows).filter_map(|(call, row)| Some((call.as_ref()?, row.text()))) {
        if row.contains(call) {
            own += 1;
        } else if calls.iter().flatten().any(|other| row.contains(other)) {
            strays += 1;
        }
    }
    strays > own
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

fn samples_of(row: Row, set: &TaskSet, task_set: &mut Option<String>) -> Result<Vec<SampleRow>> {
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
        None => vec![SampleRow { row, task }],
        Some(texts) => {
            texts.into_iter().map(|text| SampleRow { row: row.with_text(text), task: task.clone() }).collect()
        }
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
    let has_lists = LISTS.iter().any(|(list, _)| fields.has(list));
    if CODE_KEYS.iter().any(|key| fields.has(key))
        || ["files", "patch", "outcome", "error"].iter().any(|key| fields.has(key)) && !has_lists
    {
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
        bail!("a sample needs one of the fields `solution`, `completion`, `response`, `files` and `patch`");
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
