//! The `[[task]]` tables of a TOML file as rows, so that one loader serves TOML and JSON alike.

use std::path::Path;

use anyhow::{Result, anyhow};
use assayist_io::rows::Row;
use serde::Deserialize;
use toml::{Spanned, Table, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(default, alias = "Task", alias = "TASK")]
    task: Vec<Spanned<Table>>,
}

pub fn parse(path: &Path, text: &str) -> Result<Vec<Row>> {
    let line_starts: Vec<usize> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let line_of = |offset: usize| 1 + line_starts.partition_point(|start| *start <= offset) as u64;
    let document: Document = toml::from_str(text).map_err(|error| {
        let line = line_of(error.span().map_or(0, |span| span.start));
        anyhow!("{}, line {line}: {}", path.display(), error.message())
    })?;
    let row = |table: Spanned<Table>| Row::new(path, line_of(table.span().start), json(&table.into_inner().into()));
    Ok(document.task.into_iter().map(row).collect())
}

/// Unlike serde_json, which writes them as null, this keeps `inf` and `nan`.
fn json(value: &Value) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    match value {
        Value::String(text) => quoted(text),
        Value::Datetime(moment) => quoted(&moment.to_string()),
        Value::Integer(number) => number.to_string(),
        Value::Boolean(truth) => truth.to_string(),
        Value::Float(number) => format!("{number:?}").replace("inf", "Infinity"),
        Value::Array(items) => format!("[{}]", items.iter().map(json).collect::<Vec<_>>().join(",")),
        Value::Table(table) => {
            let members: Vec<_> = table.iter().map(|(key, value)| format!("{}:{}", quoted(key), json(value))).collect();
            format!("{{{}}}", members.join(","))
        }
    }
}
