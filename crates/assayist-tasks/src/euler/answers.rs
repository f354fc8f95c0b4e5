//! The answer list: numbered lines, a table, or one JSON object.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use assayist_io::rows::{self, Row};
use assayist_io::{Fields, Json};
use regex::Regex;

const NUMBER_COLUMNS: [&str; 8] =
    ["number", "problem_number", "problem_id", "problem", "question", "task_id", "id", "no"];
const ANSWER_COLUMNS: [&str; 3] = ["answer", "solution", "result"];
const LABEL: &str = r"(?i)^(?:(?:euler|problem|question|p|q)[ _/]*)?#?([0-9]{1,9})";

static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!(r"{LABEL}(?:\.0?)?$")).unwrap());
/// Captures the number, the separator and the answer. `1.5` is no line, and in `1 -5` the dash is a sign.
static LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"{LABEL}(\s*[:=),;|]|\.(?:\s|$)|\s+[-–—](?:\s|$)|\s)\s*(.*)$")).unwrap());
/// Numbers with grouped digits or a decimal comma.
static LOCALISED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^-?(?:\d+,\d+|\d{1,3}(?:[,.'’_]\d{3}){2,}(?:[.,]\d+)?|\d{1,3}[,.'’]\d{3}[.,]\d+)$").unwrap()
});
static ROUNDED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^-?\d(?:[.,]\d+)?E\+\d+$").unwrap());

#[derive(Default)]
struct Answers(BTreeMap<u64, String>);

pub fn read(path: &Path) -> Result<BTreeMap<u64, String>> {
    let mut answers = Answers::default();
    let is_parquet = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("parquet"));
    let text = if is_parquet { String::new() } else { assayist_io::read_text(path)? };
    let is_json = text.trim_start().starts_with(['{', '[']);
    if is_parquet || is_json || has_column_names(path) {
        for row in rows::read(path)? {
            let row = row?;
            answers.add_row(&row, is_json).map_err(|error| row.error(error))?;
        }
    } else {
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            answers.add_line(line).map_err(|error| anyhow!("{}, line {number}: {error}", path.display()))?;
        }
    }
    ensure!(!answers.0.is_empty(), "{} holds no answers; write each as `1. 12345`", path.display());
    Ok(answers.0)
}

fn has_column_names(path: &Path) -> bool {
    let first = rows::read(path).ok().and_then(|mut rows| rows.next()?.ok());
    first.is_some_and(|row| row.fields().is_ok_and(|fields| ANSWER_COLUMNS.iter().any(|name| fields.has(name))))
}

/// A string's content or a number's exact digits.
fn scalar(value: Json) -> Result<String> {
    ensure!(!value.text().starts_with(['[', '{']), "expected a number or a string, found a list or an object");
    Ok(value.as_str().unwrap_or(value.text().into()).trim().to_owned())
}

fn problem_number(text: &str) -> Option<u64> {
    NUMBER.captures(text.trim())?[1].parse().ok()
}

fn number_column(fields: &Fields) -> Result<u64> {
    let number = |name: &&str| problem_number(&scalar(fields.get(name)?).ok()?);
    let found = NUMBER_COLUMNS.iter().find_map(number);
    found.with_context(|| format!("no problem number under any of {}", NUMBER_COLUMNS.join(", ")))
}

/// Refuses what a spreadsheet or a note may have changed, since a wrong answer would fail every right program.
fn unambiguous(answer: &str) -> Result<&str> {
    let fault = match answer {
        _ if answer.starts_with('#') => "is a spreadsheet's error",
        _ if ROUNDED.is_match(answer) => "was rounded by a spreadsheet",
        _ if LOCALISED.is_match(answer) => "has grouped digits or a decimal comma",
        _ if answer.contains(char::is_whitespace) => "is more than one word",
        _ => return Ok(answer),
    };
    bail!("the answer `{answer}` {fault}; write it out plainly, or as a string in a JSON list if it is meant so")
}

impl Answers {
    fn add(&mut self, number: u64, answer: &str) -> Result<()> {
        if ["", "?", "-", "null", "nan", "na", "n/a"].iter().any(|blank| answer.eq_ignore_ascii_case(blank)) {
            return Ok(());
        }
        let answer = answer.replace('−', "-");
        let kept = self.0.entry(number).or_insert_with(|| answer.clone());
        ensure!(*kept == answer, "problem {number} has two answers, `{kept}` and `{answer}`; keep one");
        Ok(())
    }

    fn add_row(&mut self, row: &Row, verbatim: bool) -> Result<()> {
        let fields = row.fields()?;
        if let Some(column) = ANSWER_COLUMNS.iter().find(|name| fields.has(name)) {
            let answer = fields.get(column).map(scalar).transpose()?.unwrap_or_default();
            return self.add(number_column(&fields)?, if verbatim { &answer } else { unambiguous(&answer)? });
        }
        fields.iter().try_for_each(|(key, answer)| {
            let number = problem_number(key)
                .with_context(|| format!("`{key}` is no problem number, and there is no `answer` field"))?;
            self.add(number, &scalar(answer)?)
        })
    }

    fn add_line(&mut self, line: &str) -> Result<()> {
        let line = line.trim_matches(|letter: char| letter.is_whitespace() || "|,;".contains(letter));
        let line = ["- ", "* "].iter().find_map(|bullet| line.strip_prefix(bullet)).unwrap_or(line);
        let line = line.replace(['"', '`'], "").replace("**", "");
        let Some(parts) = LINE.captures(&line) else {
            let is_title = self.0.is_empty() && !line.starts_with(|letter: char| letter.is_ascii_digit());
            let is_remark = line.starts_with('#') || !line.contains(|letter: char| letter.is_ascii_digit());
            let is_unanswered = !self.0.is_empty() && problem_number(&line).is_some();
            ensure!(
                is_title || is_remark || is_unanswered,
                "`{line}` is not a number and an answer, such as `1. 12345`"
            );
            return Ok(());
        };
        let (separator, answer) = (parts[2].trim(), &parts[3]);
        ensure!(
            separator.is_empty() || !",;|".contains(separator) || !answer.contains(separator),
            "more than two columns; add a first row that names `number` and `answer`"
        );
        self.add(parts[1].parse()?, unambiguous(answer)?)
    }
}
