//! The sets that models are trained on: APPS, TACO, CodeContests, KodCode, and those with a `verification_info` or
//! verl's `ground_truth`. `columns` finds their tests, and `quirks` decides what those mean.

mod columns;
mod literal;
mod quirks;

use std::sync::Arc;

use anyhow::Result;
use assayist_core::{Language, Style, Task, Tests, content};
use assayist_io::{Fields, Json};
use serde::Deserialize;
use serde_json::{Map, Value};

use self::columns::{COLUMNS, Found};
use super::{Format, embedded, entry_point, language};

const fn with(marks: &'static [&'static str], test_fields: &'static [&'static str]) -> Format {
    Format { marks, test_fields, task, tests }
}

const CONTEST: &[&str] = &["public_tests", "private_tests", "generated_tests"];

pub const INPUT_OUTPUT: Format = with(&["input_output"], &["input_output"]);
pub const VERIFICATION_INFO: Format = with(&["verification_info"], &["verification_info"]);
pub const GROUND_TRUTH: Format = with(&["ground_truth"], &["ground_truth"]);
pub const REWARD_MODEL: Format = with(&["reward_model"], &["reward_model"]);
pub const PUBLIC_TESTS: Format = with(&["public_tests"], CONTEST);
pub const PRIVATE_TESTS: Format = with(&["private_tests"], CONTEST);
pub const GENERATED_TESTS: Format = with(&["generated_tests"], CONTEST);
pub const TEST: Format = with(&["test"], &["test"]);
pub const TEST_CODE: Format = with(&["test_code"], &["test_code"]);

const IDS: [&str; 4] = ["task_id", "question_id", "problem_id", "id"];
const STATEMENTS: [&str; 5] = ["question", "description", "problem_statement", "problem", "prompt"];
const FACTS: [&str; 4] = ["difficulty", "source", "data_source", "date"];
/// Starts an id that was made from a task's content, where its set has none.
const MADE: &str = "sha-";
/// CodeContests' number for Python 3.
const PYTHON_3: f64 = 3.0;

/// A task for a reward: a row's tests, with its statement if that is known. Other columns are not looked at.
pub fn for_reward(fields: &Fields) -> Result<(Arc<Task>, Arc<Tests>)> {
    let found = Found::in_row(fields)?;
    let task = described(fields, &found, String::new())?;
    let tests = quirks::tests(found, &task.prompt, task.entry_point.as_deref());
    Ok((Arc::new(task), Arc::new(tests)))
}

fn task(fields: &Fields) -> Result<Task> {
    let task = described(fields, &Found::in_row(fields)?, id(fields))?;
    let fact = |name: &str| Some((name.to_owned(), fields.get(name)?.parse().ok()?));
    Ok(Task {
        reference: reference(fields).filter(|_| task.language == Language::Python),
        meta: FACTS.into_iter().filter_map(fact).collect(),
        ..task
    })
}

fn tests(fields: &Fields) -> Result<Tests> {
    Ok(Arc::unwrap_or_clone(for_reward(fields)?.1))
}

fn described(fields: &Fields, found: &Found, id: String) -> Result<Task> {
    let is_function = found.function.is_some() || found.source.is_some() || !found.asserts.is_empty();
    let tested = found.function.clone().or(entry_point(fields)?);
    let tested = tested.or_else(|| quirks::tested_name(found.source.as_ref()?)).filter(|_| is_function);
    let stub = text(fields, "starter_code").unwrap_or_default();
    let mut prompt = statement(fields);
    if !stub.trim().is_empty() && !prompt.contains(stub.trim()) {
        prompt = format!("{}\n\nStarter code:\n```python\n{}\n```\n", prompt.trim_end(), stub.trim());
    }
    if let Some(name) = tested.as_ref().filter(|name| !prompt.contains(name.as_str())) {
        prompt = format!("{}\n\nThe tests call `{name}`.\n", prompt.trim_end());
    }
    let named = found.language.clone().or_else(|| text(fields, "language"));
    Ok(Task {
        id,
        language: named.filter(|_| !is_function).map_or(Ok(Language::Python), |name| language(&name))?,
        style: if is_function { Style::Function } else { Style::Stdin },
        prompt,
        stub: if is_function { stub } else { String::new() },
        entry_point: tested,
        known_issue: found.flaw.as_ref().map(|flaw| format!("its tests cannot be used: {flaw}")),
        for_training: true,
        ..Task::default()
    })
}

/// A field that describes the task. Sets give these names to values of other kinds too, which are passed over.
fn text(fields: &Fields, name: &str) -> Option<String> {
    fields.field::<String>(name).ok()?.filter(|text| !text.trim().is_empty())
}

/// verl keeps it as the messages of a chat.
fn statement(fields: &Fields) -> String {
    #[derive(Deserialize)]
    struct Message {
        content: String,
    }
    let of_chat = |name| {
        let messages: Vec<Message> = fields.field(name).ok()??;
        Some(messages.into_iter().map(|message| message.content).collect::<Vec<_>>().join("\n\n"))
    };
    STATEMENTS.into_iter().find_map(|name| of_chat(name).or_else(|| text(fields, name))).unwrap_or_default()
}

fn id(fields: &Fields) -> String {
    // TACO has a `name` too, which is seldom filled in, and not unique.
    let name = CONTEST.iter().any(|column| fields.has(column)).then_some("name");
    IDS.into_iter().chain(name).find_map(|key| text(fields, key)).unwrap_or_else(|| {
        let tests = COLUMNS.map(|column| fields.get(column).map(embedded).unwrap_or_default());
        let statement = statement(fields);
        let parts: Vec<&str> = tests.iter().map(AsRef::as_ref).chain([statement.as_str()]).collect();
        format!("{MADE}{}", &content::id(&parts)[..16])
    })
}

pub fn is_made_from_content(id: &str) -> bool {
    id.strip_prefix(MADE).is_some_and(|hash| hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// The `task_id` to export with a training set's row that has none, so that samples can name it.
pub fn missing_id(fields: &Fields) -> Map<String, Value> {
    let is_wanted = fields.get("task_id").is_none()
        && Format::recognise(fields).and_then(|format| (format.task)(fields)).is_ok_and(|task| task.for_training);
    is_wanted.then(|| ("task_id".to_owned(), id(fields).into())).into_iter().collect()
}

/// The first solution in Python 3.
fn reference(fields: &Fields) -> Option<String> {
    #[derive(Deserialize)]
    struct InLanguages {
        language: Vec<String>,
        solution: Vec<String>,
    }
    let in_python = |solutions: Json| {
        let InLanguages { language, solution } = solutions.parse().ok()?;
        let is_python = |name: &str| name.parse() == Ok(PYTHON_3) || name.eq_ignore_ascii_case("python3");
        language.iter().zip(solution).find(|(name, _)| is_python(name)).map(|(_, code)| code)
    };
    let first = |solutions: Json| solutions.parse::<Vec<String>>().ok()?.into_iter().next();
    let listed = fields.get("solutions").and_then(|solutions| first(solutions).or_else(|| in_python(solutions)));
    let code =
        listed.or_else(|| ["solution", "gold_standard_solution"].into_iter().find_map(|name| text(fields, name)))?;
    let fenced = code.trim().strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
    Some(fenced.map_or(code.clone(), str::to_owned))
}
