//! MBPP, sanitized MBPP and MBPP-ET.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use assayist_core::{Task, Tests};
use assayist_io::Fields;
use regex::Regex;
use serde::Deserialize;

use super::{Format, errata};

pub const FORMAT: Format = Format {
    marks: &["test_list"],
    test_fields: &["test_list", "test_setup_code", "test_imports", "test"],
    task,
    tests,
};

/// A copy of MBPP-ET that keeps its added asserts apart. In the official one they are in `test_list`.
pub const EXTENDED: Format = Format {
    marks: &["test_list", "test_case_list"],
    test_fields: &["test_list", "test_setup_code", "test_imports", "test", "test_case_list"],
    ..FORMAT
};

static ROUGH_PI: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(3\.14(15|2)?|22 ?/ ?7)\b").expect("a valid pattern"));
static CALL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[^\w.](\w+)\s*\(").expect("a valid pattern"));
static DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(def|class)\s+(\w+)").expect("a valid pattern"));

/// What asserts wrap around the call that they test.
const WRAPPERS: [&str; 12] =
    ["not", "set", "sorted", "list", "tuple", "dict", "len", "abs", "round", "str", "int", "float"];

#[derive(Deserialize)]
struct Row {
    task_id: String,
    text: Option<String>,
    prompt: Option<String>,
    code: Option<String>,
    test_list: Vec<String>,
    #[serde(default)]
    test_case_list: Vec<String>,
    #[serde(default)]
    test_setup_code: String,
    #[serde(default)]
    test_imports: Vec<String>,
    /// The hub's copy of MBPP+ keeps its added tests here, as one script.
    test: Option<String>,
}

fn calls(source: &str) -> impl Iterator<Item = &str> {
    CALL.captures_iter(source).map(|call| call.extract::<1>().1[0])
}

fn defined<'a>(source: &'a str, keyword: &str) -> Vec<&'a str> {
    let definitions = DEFINITION.captures_iter(source).map(|definition| definition.extract().1);
    definitions.filter(|[kind, _]| *kind == keyword).map(|[_, name]| name).collect()
}

fn task(fields: &Fields) -> Result<Task> {
    let row: Row = fields.parse()?;
    let statement = row.text.or(row.prompt).context("missing field `text` or `prompt`")?;
    let first_test = row.test_list.first().context("`test_list` is empty")?;
    let code = row.code.as_deref().unwrap_or_default();

    // Spaces keep one call's parenthesis from being taken as the border of the next.
    let spaced = first_test.replace('(', "( ");
    let functions = defined(code, "def");
    let entry_point = calls(&spaced)
        .find(|name| functions.contains(name))
        .or_else(|| calls(&spaced).find(|name| !WRAPPERS.contains(name)));
    let classes = defined(code, "class");
    let hidden_class = calls(&row.test_setup_code).find(|name| classes.contains(name));
    let asserts = row.test_list.concat();
    let has_rough_pi = ROUGH_PI.is_match(code) && asserts.contains('.') && !asserts.contains("isclose");
    let known_issue = match hidden_class {
        Some(name) => Some(format!("the tests need a class `{name}` that the statement never names")),
        None if has_rough_pi => Some("the tests need a rough value of pi that the statement never gives".to_owned()),
        None => errata::known_issue(&[&statement, &asserts]),
    };
    Ok(Task {
        // The statement alone does not name the function.
        prompt: format!("{}\nYour code should pass this test:\n{}\n", statement.trim(), first_test.trim()),
        entry_point: entry_point.map(str::to_owned),
        known_issue,
        id: row.task_id,
        reference: row.code,
        ..Task::default()
    })
}

fn tests(fields: &Fields) -> Result<Tests> {
    let row: Row = fields.parse()?;
    let setup: Vec<_> =
        row.test_imports.into_iter().chain([row.test_setup_code]).filter(|part| !part.is_empty()).collect();
    let script = row.test.filter(|script| !script.trim().is_empty());
    Ok(Tests::Asserts {
        setup: setup.join("\n"),
        asserts: row.test_list.into_iter().chain(row.test_case_list).chain(script).collect(),
    })
}
