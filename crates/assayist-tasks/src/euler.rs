//! A user's own folder of Project Euler statements, with a list of their answers.

mod answers;
mod html;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use assayist_io::rows::Row;
use regex::Regex;
use serde_json::json;

use crate::numeric;

/// Shorter answers turn up in statements by chance.
const TELLING_ANSWER_LENGTH: usize = 5;

/// Captures the number, a title after it, and the extension.
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:(?:project|euler|problem|prob|question|statement|pe|p|q)[ _=#-]*)*([0-9]{1,9})([ _.-].*)?";
    Regex::new(&format!(r"(?i)^{name}\.(txt|md|markdown|tex|html?)$")).unwrap()
});
static ANSWER_LIST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^[^.]*(answer|solution)[^.]*(\.(txt|md|csv|tsv|json|jsonl|parquet))?(\.gz)?$").unwrap()
});

struct Statement {
    number: u64,
    path: PathBuf,
    titled: bool,
    html: bool,
}

impl Statement {
    fn at(path: &Path) -> Option<Self> {
        let name = file_name(path);
        let parts = STATEMENT.captures(&name)?;
        let html = parts[3].to_ascii_lowercase().starts_with("htm");
        Some(Self { number: parts[1].parse().ok()?, path: path.to_owned(), titled: parts.get(2).is_some(), html })
    }

    fn read(&self) -> Result<String> {
        let text = assayist_io::read_text(&self.path)?;
        let text = if self.html { html::to_text(&text) } else { text };
        ensure!(!text.trim().is_empty(), "{} holds no statement; fill it or remove it", self.path.display());
        Ok(text.trim().to_owned())
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_answer_list(path: &Path) -> bool {
    Statement::at(path).is_none() && ANSWER_LIST.is_match(&file_name(path))
}

/// The files in `folder` and in the folders `depth` levels below it, hidden ones aside.
fn files(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        if file_name(&path).starts_with('.') {
            continue;
        }
        if !path.is_dir() {
            found.push(path);
        } else if depth > 0 {
            found.extend(files(&path, depth - 1)?);
        }
    }
    found.sort();
    Ok(found)
}

/// Whether `folder` has numbered statements, and none of its `task_files` is anything but an answer list.
pub fn holds_problems(folder: &Path, task_files: &[PathBuf]) -> Result<bool> {
    let only_answers = task_files.iter().all(|path| is_answer_list(path));
    Ok(only_answers && files(folder, 1)?.iter().any(|path| Statement::at(path).is_some()))
}

/// The problems in our own task format. What does not match up is said on standard error.
pub fn rows(folder: &Path) -> Result<Vec<Row>> {
    let mut warnings = Vec::new();
    let rows = load(folder, &mut warnings)?;
    for warning in warnings {
        assayist_io::say!("warning: {}: {warning}", folder.display());
    }
    Ok(rows)
}

fn load(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<Row>> {
    let files = files(folder, 1)?;
    let statements = statements(&files, warnings)?;
    let mut answers = match files.iter().filter(|path| is_answer_list(path)).collect::<Vec<_>>()[..] {
        [] => {
            warnings.push("no answer list; its name must contain `answer` or `solution`, as in answers.txt".into());
            BTreeMap::new()
        }
        [list] => answers::read(list)?,
        [first, second, ..] => {
            bail!("{} and {} both look like answer lists; keep one", first.display(), second.display())
        }
    };
    let (mut rows, mut unanswered, mut given_away) = (Vec::new(), Vec::new(), Vec::new());
    for (number, statement) in statements {
        let text = statement.read()?;
        let mut row = numeric::problem("euler", number, &text);
        if let Some(answer) = answers.remove(&number) {
            if states(&text, &answer) {
                given_away.push(number);
            }
            row["cases"] = numeric::cases(&json!(answer));
            row["checker"] = json!(include_str!("euler/checker.py"));
        } else {
            unanswered.push(number);
            row["cases"] = json!([]);
            row["known_issue"] = json!("the answer list has no answer to this problem");
        }
        rows.push(Row::new(&statement.path, 1, row.to_string()));
    }
    let mismatches = [
        ("problems with a statement but no answer, which cannot be graded", unanswered),
        ("problems with an answer but no statement, which are left out", answers.into_keys().collect()),
        ("problems whose statement contains their answer", given_away),
    ];
    let found = mismatches.into_iter().filter(|(_, numbers)| !numbers.is_empty());
    warnings.extend(found.map(|(what, numbers)| format!("{what}: {}", ranges(&numbers))));
    Ok(rows)
}

/// Beside plain names such as `22.txt`, one such as `0022_names.txt` is a problem's data and not a titled statement.
fn statements(files: &[PathBuf], warnings: &mut Vec<String>) -> Result<BTreeMap<u64, Statement>> {
    let all: Vec<_> = files.iter().filter_map(|path| Statement::at(path)).collect();
    let any_plain = all.iter().any(|statement| !statement.titled);
    let (data, statements): (Vec<_>, Vec<_>) = all.into_iter().partition(|statement| any_plain && statement.titled);
    if !data.is_empty() {
        let names: Vec<_> = data.iter().map(|file| file_name(&file.path)).collect();
        warnings.push(format!("taken for data files, which no model is shown: {}", names.join(", ")));
    }
    let mut by_number = BTreeMap::new();
    for statement in statements {
        let (number, path) = (statement.number, statement.path.clone());
        if let Some(other) = by_number.insert(number, statement) {
            bail!("{} and {} are both problem {number}; keep one", other.path.display(), path.display());
        }
    }
    Ok(by_number)
}

fn states(text: &str, answer: &str) -> bool {
    let stands_alone = |(start, _): (usize, &str)| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + answer.len()..].starts_with(char::is_alphanumeric)
    };
    answer.len() >= TELLING_ANSWER_LENGTH && text.match_indices(answer).any(stands_alone)
}

/// `1-3, 7`.
fn ranges(numbers: &[u64]) -> String {
    let range = |run: &[u64]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|number, next| number + 1 == *next).map(range).collect::<Vec<_>>().join(", ")
}
