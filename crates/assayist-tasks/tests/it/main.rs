mod benchmarks;
mod checkers;
mod formats;
mod sets;

use std::io::Write;

use anyhow::Result;
use assayist_core::{Task, Tests};
use assayist_tasks::{Options, TaskSet};
use base64::Engine;
use serde_json::{Value, json};

fn open_text(name: &str, text: impl AsRef<[u8]>, options: &Options) -> Result<TaskSet> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    TaskSet::open(path.to_str().unwrap(), options)
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn open(rows: &[Value]) -> Result<TaskSet> {
    open_text("tasks.jsonl", lines(rows), &Options::default())
}

fn first(set: &TaskSet) -> (Task, Tests) {
    let task = &set.tasks()[0];
    (Task::clone(task), Tests::clone(&set.tests(task).unwrap()))
}

fn load(row: Value) -> (Task, Tests) {
    first(&open(&[row]).unwrap())
}

fn with(mut row: Value, changes: Value) -> Value {
    row.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    row
}

fn lcb_row(id: &str) -> Value {
    json!({
        "question_title": "Echo", "question_content": "Print the line.", "platform": "atcoder", "question_id": id,
        "contest_date": "2024-03-09T00:00:00", "starter_code": "", "difficulty": "easy", "metadata": "{}",
        "public_test_cases": json!([{"input": "a\n", "output": "a\n", "testtype": "stdin"}]).to_string(),
        "private_test_cases": "[]",
    })
}

/// As LiveCodeBench packs its private tests.
fn packed(cases: &Value) -> String {
    let text = cases.to_string();
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(&[b"\x80\x04X", &(text.len() as u32).to_le_bytes()[..], text.as_bytes(), b"\x94."].concat())
        .unwrap();
    base64::engine::general_purpose::STANDARD.encode(zlib.finish().unwrap())
}
