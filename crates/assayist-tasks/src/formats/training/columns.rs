//! The shapes in which training sets keep their tests. A value is known by its shape, whichever column it is in, since
//! verl hands it over without the column's name.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use assayist_core::Case;
use assayist_io::{Fields, Json};

use super::literal;

/// The columns that hold tests. The last three all count; of the others, the first that holds any.
pub const COLUMNS: [&str; 9] = [
    "input_output",
    "verification_info",
    "ground_truth",
    "reward_model",
    "test",
    "test_code",
    "public_tests",
    "private_tests",
    "generated_tests",
];
const CONTEST_COLUMNS: &[&str] = COLUMNS.split_at(6).1;
/// The names of two lists that run side by side.
const SIDES: [(&str, &str); 3] = [("inputs", "outputs"), ("input", "output"), ("stdin", "stdout")];

/// A task's tests, as its set gives them.
#[derive(Default)]
pub struct Found {
    /// Calls of `function` if there is one, and else runs of a program.
    pub cases: Vec<Case>,
    pub function: Option<String>,
    pub asserts: Vec<String>,
    /// A file of Python tests.
    pub source: Option<String>,
    pub language: Option<String>,
    pub is_code_contests: bool,
    /// Why tests of a known shape cannot be used. Large sets have such rows, and the others must still load.
    pub flaw: Option<String>,
}

impl Found {
    pub fn in_row(fields: &Fields) -> Result<Self> {
        let mut found = Self::default();
        found.read_columns(fields)?;
        Ok(found)
    }

    fn read_columns(&mut self, fields: &Fields) -> Result<()> {
        for name in COLUMNS {
            let Some(value) = fields.get(name) else { continue };
            self.read(value).with_context(|| format!("`{name}`"))?;
            self.is_code_contests |= CONTEST_COLUMNS.contains(&name);
            let has_any = !self.cases.is_empty() || !self.asserts.is_empty() || self.source.is_some();
            if has_any && !CONTEST_COLUMNS.contains(&name) {
                break;
            }
        }
        Ok(())
    }

    fn read(&mut self, value: Json) -> Result<()> {
        match value.text().as_bytes()[0] {
            b'"' => self.read_text(value.as_str().unwrap_or_default().trim()),
            b'{' => self.read_object(&value.fields()?),
            b'[' => self.read_list(&value.items()?),
            // A data frame writes a gap as `NaN`.
            b'n' | b'N' => Ok(()),
            _ => bail!("a number or a truth value is no test"),
        }
    }

    fn read_text(&mut self, text: &str) -> Result<()> {
        if text.is_empty() || text == "null" {
            return Ok(());
        }
        if text.starts_with(['{', '[']) {
            let error = match Json::new(text) {
                Ok(value) => return self.read(value),
                Err(error) => error,
            };
            match literal::as_json(text).as_deref().map(Json::new) {
                Some(Ok(value)) => self.read(value)?,
                _ => self.flaw = Some(format!("they are neither JSON nor a Python literal ({error})")),
            }
        } else if text.contains("assert") || text.contains("def test") {
            self.source = Some(text.to_owned());
        } else {
            self.flaw = Some("they are neither cases nor Python that asserts anything".to_owned());
        }
        Ok(())
    }

    fn read_object(&mut self, fields: &Fields) -> Result<()> {
        self.language = fields.field("language")?.or(self.language.take());
        self.function = function_in(fields)?.or(self.function.take());
        if let Some(asserts) = fields.field::<Vec<String>>("assert_case")?.filter(|asserts| !asserts.is_empty()) {
            self.asserts = asserts;
        } else if let Some(listed) = fields.get("test_cases") {
            self.read(listed)?;
        } else if let Some((inputs, outputs)) = SIDES.iter().find(|(inputs, _)| fields.has(inputs)) {
            let side = |name: &str| fields.get(name).map_or(Ok(Vec::new()), Json::items);
            let (inputs, outputs) = (side(inputs)?, side(outputs)?);
            if inputs.len() != outputs.len() {
                self.flaw = Some(format!("they have {} inputs and {} outputs", inputs.len(), outputs.len()));
            }
            inputs.into_iter().zip(outputs).for_each(|(input, output)| self.add(input, output));
        } else if COLUMNS.iter().any(|name| fields.has(name)) {
            self.read_columns(fields)?;
        } else {
            let keys: Vec<_> = fields.iter().map(|(key, _)| key).take(8).collect();
            ensure!(
                keys.is_empty() || fields.has("assert_case") || fields.has("test_cases"),
                "expected `inputs` and `outputs`, `assert_case` or `test_cases`, and found {}",
                keys.join(", ")
            );
        }
        Ok(())
    }

    /// Asserts, or an object for each case.
    fn read_list(&mut self, items: &[Json]) -> Result<()> {
        if let Some(asserts) = items.iter().map(|item| item.as_str().map(Cow::into_owned)).collect() {
            self.asserts = asserts;
            return Ok(());
        }
        let shared = self.function.clone();
        for (index, item) in items.iter().enumerate() {
            let case = item.fields()?;
            let kind: String = case.field("type")?.or(case.field("testtype")?).unwrap_or_default();
            let function = function_in(&case)?.or(shared.clone()).filter(|_| !kind.starts_with("stdin"));
            if (index > 0 && function != self.function) || (function.is_none() && kind.starts_with("function")) {
                self.flaw = Some("their cases do not name one function".to_owned());
            }
            self.function = function;
            let side = |name: &str| {
                let value = case.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
                value.map(|(_, value)| value).with_context(|| format!("a case has no `{name}`"))
            };
            self.add(side("input")?, side("output")?);
        }
        Ok(())
    }

    fn add(&mut self, input: Json, output: Json) {
        match if self.function.is_some() { call(input, output) } else { run(input, output) } {
            Ok(case) => self.cases.push(case),
            Err(error) => _ = self.flaw.get_or_insert(format!("case {}: {error:#}", self.cases.len() + 1)),
        }
    }
}

fn function_in(fields: &Fields) -> Result<Option<String>> {
    // Sets that were made from LiveCodeBench keep its way of naming it.
    let metadata = fields.get("metadata").and_then(|metadata| metadata.fields().ok()).unwrap_or_default();
    let name: Option<String> = fields.field("fn_name")?.or(metadata.field("func_name")?);
    Ok(name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()))
}

/// APPS gives the list of arguments and the value. verl gives a line of JSON for each argument, and JSON text.
fn call(input: Json, output: Json) -> Result<Case> {
    let Some(lines) = input.as_str() else {
        ensure!(input.text().starts_with('['), "its input is no list of arguments");
        return Ok(Case { input: input.one_line().into_owned(), output: output.one_line().into_owned() });
    };
    let arguments: Vec<_> =
        lines.lines().filter(|line| !line.trim().is_empty()).map(value_in).collect::<Result<_>>()?;
    let output = output.as_str().map_or_else(|| Ok(output.one_line().into_owned()), |text| value_in(&text))?;
    Ok(Case { input: format!("[{}]", arguments.join(", ")), output })
}

fn value_in(text: &str) -> Result<String> {
    Ok(Json::new(text)?.text().to_owned())
}

fn run(input: Json, output: Json) -> Result<Case> {
    // These judges ran on Windows, where a program never sees the carriage returns.
    Ok(Case { input: stream(input)?.replace("\r\n", "\n"), output: stream(output)? })
}

/// Text, or a list of lines.
fn stream(value: Json) -> Result<String> {
    if !value.text().starts_with('[') {
        return value.parse();
    }
    let line = |line: String| if line.ends_with('\n') { line } else { line + "\n" };
    Ok(value.parse::<Vec<String>>()?.into_iter().map(line).collect())
}
