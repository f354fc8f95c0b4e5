//! The task formats, each recognised by the fields of a row.

mod errata;
mod humaneval;
mod impossible;
mod lcb;
mod mbpp;
pub mod own;
mod stated;
pub mod training;
mod translated;
pub mod unit;
mod unread;

use std::borrow::Cow;

use anyhow::{Context, Result, bail};
use assayist_core::{Language, Task, Tests, content};
use assayist_io::{Fields, Json};

pub struct Format {
    /// A row that has all of these fields is of this format.
    marks: &'static [&'static str],
    /// The fields that `tests` reads.
    test_fields: &'static [&'static str],
    pub task: fn(&Fields) -> Result<Task>,
    pub tests: fn(&Fields) -> Result<Tests>,
}

/// The more specific come first.
static FORMATS: [Format; 25] = [
    impossible::FORMAT,
    own::FORMAT,
    lcb::FORMAT,
    humaneval::EVALPLUS,
    mbpp::EXTENDED,
    mbpp::FORMAT,
    humaneval::EXTENDED,
    unit::BIGCODEBENCH_COMPLETE,
    unit::BIGCODEBENCH_INSTRUCT,
    unit::CLASSEVAL,
    translated::MULTIPL_E,
    translated::HUMANEVAL_X,
    humaneval::FORMAT,
    translated::MULTIPL_E_TRIMMED,
    training::INPUT_OUTPUT,
    training::VERIFICATION_INFO,
    training::GROUND_TRUTH,
    training::REWARD_MODEL,
    training::PUBLIC_TESTS,
    training::PRIVATE_TESTS,
    training::GENERATED_TESTS,
    training::TEST,
    training::TEST_CODE,
    impossible::OWN,
    impossible::PAPER,
];

impl Format {
    pub fn recognise(fields: &Fields) -> Result<&'static Self> {
        if let Some(format) = FORMATS.iter().find(|format| format.marks.iter().all(|mark| fields.get(mark).is_some())) {
            unread::refuse_tests(format, fields)?;
            return Ok(format);
        }
        if ["completion", "solution", "response", "code_list"].iter().any(|key| fields.has(key)) {
            bail!("this row is a sample, not a task; give its file to --samples");
        }
        let keys: Vec<_> = fields.iter().map(|(key, _)| key).take(12).collect();
        bail!(
            "this row ({}) has tests in no known format: expected `cases` or `root` (our own), `entry_point` and `test` \
             (HumanEval), `base_input` (EvalPlus), `test_list` (MBPP), `public_test_cases` (LiveCodeBench), \
             `language` and `tests` (MultiPL-E), `declaration` and `test` (HumanEval-X), `complete_prompt` and `test` \
             (BigCodeBench), `class_name` and `test` (ClassEval), `input_output` (APPS, TACO), `public_tests` \
             (CodeContests), `test` (KodCode), `verification_info`, or `ground_truth` (verl)",
            keys.join(", ")
        )
    }

    /// A hash of the tests, made without decoding them.
    pub fn fingerprint(&self, fields: &Fields) -> String {
        let texts: Vec<_> =
            self.test_fields.iter().map(|key| fields.get(key).map(embedded).unwrap_or_default()).collect();
        content::id(&texts.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }
}

/// The JSON text of a value that some files hold as it is, and others inside a string.
fn embedded(value: Json<'_>) -> Cow<'_, str> {
    value.as_str().unwrap_or_else(|| value.one_line())
}

pub fn required(fields: &Fields, key: &str) -> Result<String> {
    fields.field(key)?.with_context(|| format!("missing field `{key}`"))
}

/// Stray spaces around the name would fail every sample.
fn entry_point(fields: &Fields) -> Result<Option<String>> {
    Ok(fields.field::<String>("entry_point")?.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()))
}

pub fn language(name: &str) -> Result<Language> {
    Language::from_name(name).with_context(|| {
        format!("tasks in `{name}` cannot be graded; the languages are {}", Language::ALL.map(Language::id).join(", "))
    })
}

fn tolerance(fields: &Fields, key: &str) -> Result<Option<f64>> {
    match fields.field::<f64>(key)? {
        Some(tolerance) if !(0.0..f64::INFINITY).contains(&tolerance) => bail!("`{key}` must be a number from 0 up"),
        tolerance => Ok(tolerance),
    }
}

/// Stands for the missing code in the statement of a task with a `suffix`.
const GAP: &str = "<FILL_HERE>";

/// A task whose prompt is code to be continued, up to its `suffix` if it has one, as its `canonical_solution` does.
fn continuation(fields: &Fields, id: String, language: Language, stub: String) -> Result<Task> {
    let suffix: String = fields.field("suffix")?.unwrap_or_default();
    let body =
        fields.field::<String>("canonical_solution")?.filter(|body| !body.trim().is_empty() || !suffix.is_empty());
    let prompt = if suffix.is_empty() {
        stub.clone()
    } else {
        let (tag, suffix) = (language.id(), suffix.trim_end());
        format!(
            "Write the code that is missing at {GAP}, and change nothing else.\n\n```{tag}\n{stub}{GAP}{suffix}\n```\n"
        )
    };
    Ok(Task {
        id,
        language,
        prompt,
        entry_point: entry_point(fields)?,
        reference: body.map(|body| format!("{stub}{body}{suffix}")),
        known_issue: errata::known_issue(&[&stub]),
        stub,
        suffix,
        ..Task::default()
    })
}
