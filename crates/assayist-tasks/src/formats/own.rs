//! Our own format, which keeps a statement's layers apart. `docs/tasks.md` describes it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use assayist_core::{Case, CaseRules, Language, Layers, Style, Task, Tests};
use assayist_io::{Fields, Json};
use serde_json::Value;

use super::{Format, embedded, entry_point, language, required, stated, tolerance};
use crate::render;

pub const FORMAT: Format = Format { marks: &["cases"], test_fields: &["cases", "tolerance", "checker"], task, tests };

const FIELDS: [&str; 14] = [
    "task_id",
    "language",
    "entry_point",
    "signature",
    "description",
    "constraints",
    "io_format",
    "examples",
    "prompt",
    "reference",
    "known_issue",
    "cases",
    "tolerance",
    "checker",
];

pub fn text(fields: &Fields, key: &str) -> Result<Option<String>> {
    Ok(fields.field::<String>(key)?.filter(|text| !text.trim().is_empty()))
}

fn task(fields: &Fields) -> Result<Task> {
    let meta = meta(fields, &FIELDS)?;
    let language = text(fields, "language")?.map_or(Ok(Language::Python), |name| language(&name))?;
    let entry_point = entry_point(fields)?;
    let layers: Layers = fields.parse()?;
    let style = if entry_point.is_some() { Style::Function } else { Style::Stdin };
    match &entry_point {
        None => ensure!(layers.signature.trim().is_empty(), "a task with a `signature` needs an `entry_point`"),
        Some(name) if !layers.signature.is_empty() => {
            ensure!(layers.signature.contains(name), "the `signature` does not define the `entry_point`, `{name}`");
        }
        Some(_) => {}
    }
    let rendered = render(&layers, style, language);
    let given = text(fields, "prompt")?;
    ensure!(given.is_some() || !layers.description.trim().is_empty(), "a task needs a `description` or a `prompt`");
    let stub = match &given {
        _ if !layers.signature.is_empty() => rendered.clone(),
        Some(prompt) if style == Style::Function && starts_as_python(prompt) => prompt.clone(),
        _ => String::new(),
    };
    Ok(Task {
        answer_key: None,
        id: required(fields, "task_id")?,
        language,
        style,
        layers: given.is_none().then_some(layers),
        prompt: given.unwrap_or(rendered),
        stub,
        entry_point,
        reference: text(fields, "reference")?,
        known_issue: text(fields, "known_issue")?,
        meta,
        ..Task::default()
    })
}

fn starts_as_python(prompt: &str) -> bool {
    ["def ", "class ", "import ", "from "].iter().any(|keyword| prompt.trim_start().starts_with(keyword))
}

/// The fields that are not ours describe the task. A misspelt `checker` must not end up among them unnoticed.
pub fn meta(fields: &Fields, ours: &[&str]) -> Result<BTreeMap<String, Value>> {
    let mut others = fields.clone();
    ours.iter().for_each(|key| others.remove(key));
    let mut meta = BTreeMap::new();
    for (key, value) in others.iter().filter(|(_, value)| value.text() != "null") {
        let key = key.to_lowercase();
        let resembles = |known: &&&str| !fields.has(known) && strsim::damerau_levenshtein(known, &key) == 1;
        if let Some(known) = ours.iter().find(resembles) {
            bail!("unknown field `{key}`; did you mean `{known}`?");
        }
        meta.insert(key, value.parse()?);
    }
    Ok(meta)
}

fn tests(fields: &Fields) -> Result<Tests> {
    let calls = entry_point(fields)?.is_some();
    let listed = fields.get("cases").map(embedded).unwrap_or_default();
    let listed = Json::new(&listed).and_then(Json::items).context("`cases`")?;
    if listed.is_empty() && text(fields, "known_issue")?.is_some() {
        return Ok(Tests::None);
    }
    ensure!(!listed.is_empty(), "`cases` is empty, so every program would pass");
    let numbered = |(number, listed)| case(listed, calls).with_context(|| format!("case {number}"));
    let cases = (1..).zip(listed).map(numbered).collect::<Result<_>>()?;
    let task = task(fields)?;
    let mut rules = CaseRules { checker: text(fields, "checker")?, ..stated::rules(&task.prompt, task.style) };
    if let Some(tolerance) = tolerance(fields, "tolerance")? {
        (rules.tolerance, rules.absolute_only) = (tolerance, false);
    }
    Ok(if calls { Tests::Calls { cases, rules } } else { Tests::Stdin { cases, rules } })
}

fn case(listed: Json, call: bool) -> Result<Case> {
    let fields = listed.fields()?;
    if !call {
        return Ok(Case { input: required(&fields, "input")?, output: required(&fields, "output")? });
    }
    let side = |key: &str| {
        ensure!(fields.has(key), "missing field `{key}`");
        let text = fields.get(key).map_or("null".into(), embedded);
        let checked = Json::new(&text).map(|value| value.text().to_owned());
        checked.with_context(|| format!("`{key}` holds JSON text, in which a string has quotes of its own"))
    };
    let (input, output) = (side("input")?, side("output")?);
    ensure!(input.starts_with('['), "`input` is the list of arguments, such as `[1, 2]`");
    Ok(Case { input, output })
}
