//! HumanEval, HumanEval-ET, and EvalPlus's HumanEval+ and MBPP+.

use anyhow::{Context, Result, ensure};
use assayist_core::{Language, Task, Tests};
use assayist_io::{Fields, Json};

use super::{Format, continuation, embedded, errata, required, tolerance, unit};

pub const FORMAT: Format = Format { marks: &["entry_point", "test"], test_fields: &["test"], task, tests: check };

pub const EXTENDED: Format = Format {
    marks: &["entry_point", "test_case_list"],
    test_fields: &["test", "test_case_list"],
    task: extended_task,
    tests: extended_check,
};

pub const EVALPLUS: Format =
    Format { marks: &["base_input"], test_fields: &["base_input", "plus_input", "atol"], task, tests: inputs };

fn task(fields: &Fields) -> Result<Task> {
    required(fields, "entry_point")?;
    continuation(fields, required(fields, "task_id")?, Language::Python, required(fields, "prompt")?)
}

fn check(fields: &Fields) -> Result<Tests> {
    let code = required(fields, "test")?;
    if !code.contains("def check(") && unit::has_unit_tests(&code) {
        return Ok(Tests::Unit { code });
    }
    check_function(&code).map(|(tests, _)| tests)
}

fn added_asserts(fields: &Fields) -> Result<Vec<String>> {
    Ok(fields.field("test_case_list")?.unwrap_or_default())
}

fn extended_task(fields: &Fields) -> Result<Task> {
    let task = task(fields)?;
    let in_added = errata::known_issue(&[&added_asserts(fields)?.concat()]);
    Ok(Task { known_issue: task.known_issue.clone().or(in_added), ..task })
}

/// One `check` that runs the original, and then the added asserts, which call the function by its name.
fn extended_check(fields: &Fields) -> Result<Tests> {
    let name = required(fields, "entry_point")?.trim().to_owned();
    let original = match fields.field::<String>("test")?.map(|source| check_function(&source)).transpose()? {
        Some((Tests::Check { code }, _)) => code,
        _ => String::new(),
    };
    // The list repeats the original's asserts without their messages, even those that need a variable of the original's.
    let plain = |line: &str| line.trim().replace("candidate(", &format!("{name}("));
    let lines: Vec<String> = original.lines().map(plain).collect();
    let is_repeated = |statement: &str| {
        let mut rests = lines.iter().filter_map(|line| line.strip_prefix(statement));
        rests.any(|rest| rest.is_empty() || rest.trim_start().starts_with(','))
    };
    let mut added = added_asserts(fields)?;
    added.retain(|statement| !is_repeated(&plain(statement)));
    ensure!(added.iter().all(|statement| statement.contains("assert")), "`test_case_list` must hold assert statements");
    ensure!(!original.is_empty() || !added.is_empty(), "`test_case_list` is empty, so every program would pass");

    let mut code = if original.is_empty() {
        "def check(candidate):\n".to_owned()
    } else {
        format!("{original}\n\noriginal_check = check\n\ndef check(candidate):\n    original_check(candidate)\n")
    };
    code += &format!("    {name} = candidate\n");
    code.extend(added.iter().flat_map(|statement| statement.trim().lines()).map(|line| format!("    {line}\n")));
    Ok(Tests::Check { code })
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
