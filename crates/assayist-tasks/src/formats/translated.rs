//! MultiPL-E, HumanEval-X and HumanEvalPack: HumanEval's tasks in other languages.

use anyhow::{Context, Result};
use assayist_core::{Dialect, Language, Task, Tests};
use assayist_io::Fields;

use super::humaneval::check_function;
use super::{Format, continuation, language, required};

pub const MULTIPL_E: Format = Format {
    marks: &["name", "language", "stop_tokens"],
    test_fields: &["tests", "test"],
    task: multipl_e_task,
    tests: multipl_e_tests,
};

/// A copy from which the fields that only generation needs were dropped.
pub const MULTIPL_E_TRIMMED: Format = Format { marks: &["language", "tests"], ..MULTIPL_E };

pub const HUMANEVAL_X: Format = Format {
    marks: &["declaration", "test"],
    test_fields: &["test", "test_setup"],
    task: humaneval_x_task,
    tests: humaneval_x_tests,
};

fn multipl_e_language(fields: &Fields) -> Result<Language> {
    // Go is named by the ending of its test files.
    language(required(fields, "language")?.trim_end_matches("_test.go"))
}

fn multipl_e_source(fields: &Fields) -> Result<String> {
    fields.field("tests")?.or(fields.field("test")?).context("missing field `tests`")
}

fn multipl_e_task(fields: &Fields) -> Result<Task> {
    let id = fields.field("task_id")?.or(fields.field("name")?).context("missing field `name`")?;
    let mut task = continuation(fields, id, multipl_e_language(fields)?, required(fields, "prompt")?)?;
    task.stop_tokens = fields.field("stop_tokens")?.unwrap_or_default();
    let source = multipl_e_source(fields)?;
    task.known_issue = translation_fault(&task, &source).map(str::to_owned);
    with_python_entry_point(task, &source)
}

/// What MultiPL-E's translator got wrong, so that no sample can pass.
fn translation_fault(task: &Task, tests: &str) -> Option<&'static str> {
    let is_open = |line: &str| line.replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2 == 1;
    match task.language {
        Language::Cpp if task.stub.contains("(std::nullopt ") => {
            Some("the prompt is not valid C++: it uses `std::nullopt` as a type")
        }
        Language::Go if tests.contains("[][]int{[]interface{}{") => {
            Some("the tests are not valid Go: they put `[]interface{}` in `[][]int`")
        }
        Language::JavaScript if tests.lines().any(|line| line.contains("candidate(\"") && is_open(line)) => {
            Some("the tests are not valid JavaScript: a string has a bare line break")
        }
        _ => None,
    }
}

fn multipl_e_tests(fields: &Fields) -> Result<Tests> {
    tests(multipl_e_language(fields)?, multipl_e_source(fields)?, String::new(), Dialect::MultiplE)
}

fn humaneval_x_language(fields: &Fields) -> Result<Language> {
    let id = required(fields, "task_id")?;
    language(&fields.field("language")?.unwrap_or_else(|| id.split('/').next().unwrap_or_default().to_owned()))
}

fn humaneval_x_task(fields: &Fields) -> Result<Task> {
    let language = humaneval_x_language(fields)?;
    let mut stub = required(fields, "prompt")?;
    // In HumanEval-X, Rust's prompt is only a comment. HumanEvalPack's has the function's header too.
    let declaration = required(fields, "declaration")?;
    if language == Language::Rust && !stub.contains(declaration.trim().lines().next_back().unwrap_or_default()) {
        stub.insert_str(0, &declaration);
    }
    let task = continuation(fields, required(fields, "task_id")?, language, stub)?;
    with_python_entry_point(task, &required(fields, "test")?)
}

fn humaneval_x_tests(fields: &Fields) -> Result<Tests> {
    let setup = fields.field("test_setup")?.unwrap_or_default();
    tests(humaneval_x_language(fields)?, required(fields, "test")?, setup, Dialect::HumanEvalX)
}

fn with_python_entry_point(mut task: Task, tests: &str) -> Result<Task> {
    if task.language == Language::Python && task.entry_point.is_none() {
        task.entry_point = check_function(tests)?.1;
    }
    Ok(task)
}

fn tests(language: Language, code: String, setup: String, dialect: Dialect) -> Result<Tests> {
    Ok(match language {
        Language::Python => check_function(&code)?.0,
        _ if code.trim().is_empty() => Tests::None,
        _ => Tests::Compiled { code, setup, dialect },
    })
}
