//! BigCodeBench and ClassEval, whose tests are files of `unittest` classes.

use anyhow::{Context, Result, ensure};
use assayist_core::{Language, Task, Tests};
use assayist_io::Fields;

use super::{Format, continuation, errata, required};

/// The field that a BigCodeBench row must lack to be asked by its instruction.
pub const COMPLETE_PROMPT: &str = "complete_prompt";

pub const BIGCODEBENCH_COMPLETE: Format =
    Format { marks: &[COMPLETE_PROMPT, "test"], test_fields: &["test"], task: complete_task, tests };

pub const BIGCODEBENCH_INSTRUCT: Format =
    Format { marks: &["instruct_prompt", "test"], task: instruct_task, ..BIGCODEBENCH_COMPLETE };

pub const CLASSEVAL: Format =
    Format { marks: &["class_name", "test"], test_fields: &["test"], task: class_task, tests };

fn complete_task(fields: &Fields) -> Result<Task> {
    required(fields, "entry_point")?;
    continuation(fields, required(fields, "task_id")?, Language::Python, required(fields, COMPLETE_PROMPT)?)
}

fn instruct_task(fields: &Fields) -> Result<Task> {
    required(fields, "entry_point")?;
    let task = continuation(fields, required(fields, "task_id")?, Language::Python, required(fields, "code_prompt")?)?;
    Ok(Task { prompt: required(fields, "instruct_prompt")?, ..task })
}

fn class_task(fields: &Fields) -> Result<Task> {
    let name = required(fields, "class_name")?.trim().to_owned();
    let skeleton: String = fields.field("skeleton")?.or(fields.field("sketch")?).context("missing field `skeleton`")?;
    let skeleton = format!("{}\n", skeleton.trim());
    // A few skeletons lack imports that ClassEval's harness supplies.
    let imports: Vec<String> = fields.field("import_statement")?.unwrap_or_default();
    let missing = imports.iter().filter(|import| !skeleton.lines().any(|line| line.trim() == import.trim()));
    let stub = missing.map(|import| format!("{import}\n")).collect::<String>() + &skeleton;
    Ok(Task {
        id: required(fields, "task_id")?,
        prompt: format!("Complete every method of the class `{name}`.\n\n```python\n{stub}```\n"),
        stub,
        entry_point: Some(name),
        reference: fields.field("solution_code")?,
        known_issue: errata::known_issue(&[&required(fields, "test")?]),
        ..Task::default()
    })
}

fn tests(fields: &Fields) -> Result<Tests> {
    let code = required(fields, "test")?;
    ensure!(has_unit_tests(&code), "`test` has no unittest or pytest test, so every program would pass");
    Ok(Tests::Unit { code })
}

pub fn has_unit_tests(code: &str) -> bool {
    code.contains("def test") || code.contains("def runTest")
}
