//! LiveCodeBench's code generation tasks.

mod errata;
mod private;

use anyhow::{Context, Result};
use assayist_core::{Case, CaseRules, Style, Task, Tests};
use assayist_io::{Fields, Json};
use serde::Deserialize;

use super::{Format, embedded, required, stated};

pub const FORMAT: Format =
    Format { marks: &["public_test_cases"], test_fields: &["public_test_cases", "private_test_cases"], task, tests };

#[derive(Deserialize)]
struct Row {
    question_id: String,
    question_content: String,
    #[serde(default)]
    starter_code: String,
    question_title: Option<String>,
    platform: Option<String>,
    difficulty: Option<String>,
    contest_date: Option<String>,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(alias = "fn_name")]
    func_name: Option<String>,
}

/// A task is call-based when its metadata names a function.
fn function_name(fields: &Fields) -> Result<Option<String>> {
    Ok(fields.field::<Metadata>("metadata")?.and_then(|metadata| metadata.func_name))
}

fn task(fields: &Fields) -> Result<Task> {
    let row: Row = fields.parse()?;
    let entry_point = function_name(fields)?;
    let prompt = match row.starter_code.trim_end() {
        "" => row.question_content,
        code => format!("{}\n\nStarter code:\n```python\n{code}\n```\n", row.question_content.trim_end()),
    };
    let date = row.contest_date.map(|moment| moment.chars().take(10).collect());
    let facts =
        [("title", row.question_title), ("platform", row.platform), ("difficulty", row.difficulty), ("date", date)];
    Ok(Task {
        style: if entry_point.is_some() { Style::Function } else { Style::Stdin },
        prompt,
        stub: row.starter_code,
        entry_point,
        known_issue: errata::known_issue(&row.question_id).map(str::to_owned),
        meta: facts.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into()))).collect(),
        id: row.question_id,
        ..Task::default()
    })
}

fn tests(fields: &Fields) -> Result<Tests> {
    let mut cases = Vec::new();
    for key in FORMAT.test_fields {
        cases.extend(listed_cases(fields.get(key)).with_context(|| format!("`{key}`"))?);
    }
    if cases.is_empty() {
        return Ok(Tests::None);
    }
    let id = required(fields, "question_id")?;
    let style = if function_name(fields)?.is_some() { Style::Function } else { Style::Stdin };
    let stated = stated::rules(&required(fields, "question_content")?, style);
    let rules = CaseRules { checker: errata::checker(&id), lcb_prelude: true, ..stated };
    if style == Style::Stdin {
        return Ok(Tests::Stdin { cases, rules });
    }
    for case in &mut cases {
        let arguments: Vec<_> = case.input.lines().filter(|line| !line.trim().is_empty()).collect();
        case.input = format!("[{}]", arguments.join(", "));
    }
    Ok(Tests::Calls { cases, rules })
}

fn listed_cases(value: Option<Json>) -> Result<Vec<Case>> {
    let text = value.map(embedded).unwrap_or_default();
    match text.trim() {
        "" => Ok(Vec::new()),
        plain if plain.starts_with('[') => Json::new(plain)?.parse(),
        packed => Json::new(&private::unpack(packed)?)?.parse(),
    }
}
