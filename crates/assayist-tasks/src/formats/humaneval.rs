//! HumanEval, and EvalPlus's HumanEval+ and MBPP+.

use anyhow::{Context, Result, ensure};
use assayist_core::{Language, Task, Tests};
use assayist_io::{Fields, Json};

use super::{Format, continuation, embedded, required, tolerance};

pub const FORMAT: Format = Format { marks: &["entry_point", "test"], test_fields: &["test"], task, tests: check };

pub const EVALPLUS: Format =
    Format { marks: &["base_input"], test_fields: &["base_input", "plus_input", "atol"], task, tests: inputs };

fn task(fields: &Fields) -> Result<Task> {
    required(fields, "entry_point")?;
    continuation(fields, required(fields, "task_id")?, Language::Python, required(fields, "prompt")?)
}

fn check(fields: &Fields) -> Result<Tests> {
    check_function(&required(fields, "test")?).map(|(tests, _)| tests)
}

/// Tests that define `check`, without the call of it that some files end in, and the name in that call.
pub fn check_function(source: &str) -> Result<(Tests, Option<String>)> {
    ensure!(source.contains("def check"), "the tests do not define `check(candidate)`");
    let (body, last_line) = source.trim_end().rsplit_once('\n').unwrap_or_default();
    let (code, call) = match source.rsplit_once("\ndef test_check():") {
        Some((code, driver)) => (code, driver.trim_start().lines().next()),
        None if last_line.starts_with("check(") => (body, Some(last_line)),
        None => (source, None),
    };
    let called = call.and_then(|call| call.trim().strip_prefix("check(")?.strip_suffix(')'));
    Ok((Tests::Check { code: code.to_owned() }, called.map(str::to_owned)))
}

fn inputs(fields: &Fields) -> Result<Tests> {
    required(fields, "canonical_solution").context("the expected values come from the reference solution")?;
    let read = |key| argument_lists(fields.get(key)).with_context(|| format!("`{key}`"));
    let (base, plus) = (read("base_input")?, read("plus_input")?);
    if base == "[]" && plus == "[]" {
        return Ok(Tests::None);
    }
    Ok(Tests::Inputs { base, plus, tolerance: tolerance(fields, "atol")?.unwrap_or_default() })
}

fn argument_lists(value: Option<Json>) -> Result<String> {
    let text = value.map(embedded).unwrap_or_default();
    // One task of MBPP+ has `{}` for no inputs.
    if matches!(text.as_ref(), "" | "{}") {
        return Ok("[]".to_owned());
    }
    let calls = Json::new(&text)?.items()?;
    ensure!(calls.iter().all(|call| call.text().starts_with('[')), "each input must be a list of arguments");
    Ok(if calls.is_empty() { "[]".to_owned() } else { text.into_owned() })
}
