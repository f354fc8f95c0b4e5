//! What a repository's tests pass to its functions and expect back.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use assayist_core::Language;
use assayist_core::provenance::Step;

use crate::examples::{has_run, tokens, tokens_of};
use crate::literal::Literal;

/// An input and its expected value stand within this many lines, in an assertion or in a row of a table.
const WINDOW_LINES: usize = 4;

struct TestFile {
    path: String,
    /// The lines before `code`.
    skipped_lines: usize,
    code: String,
}

/// Few functions single out an input, so the tests are indexed by the names they call, and read only on demand.
#[derive(Default)]
pub struct TestCalls {
    callers: HashMap<String, Vec<Arc<TestFile>>>,
}

impl TestCalls {
    /// Adds a file of tests. Of a Rust file, only the part from its first test on counts.
    pub fn gather(&mut self, path: &str, language: Language, code: &str) {
        let start = crate::inline_tests_start(language, code).unwrap_or(0);
        let (before, code) = code.split_at(start);
        let file = Arc::new(TestFile {
            path: path.to_owned(),
            skipped_lines: before.matches('\n').count(),
            code: code.to_owned(),
        });
        let called =
            code.split('(').filter_map(|text| text.rsplit(|c: char| !(c.is_alphanumeric() || c == '_')).next());
        for name in called.filter(|name| !name.is_empty()).collect::<HashSet<_>>() {
            self.callers.entry(name.to_owned()).or_default().push(Arc::clone(&file));
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (name, files) in other.callers {
            self.callers.entry(name).or_default().extend(files);
        }
    }

    pub(super) fn calls(&self, function: &str) -> bool {
        self.callers.contains_key(function)
    }

    /// Where a test of `function` has all of `keys` beside `answer`.
    pub(super) fn find(&self, function: &str, keys: &[Literal], answer: Option<&Literal>) -> Option<Step> {
        let wanted: Vec<Vec<String>> = keys
            .iter()
            .chain(answer.filter(|answer| !answer.is_yes_or_no()))
            .map(tokens_of)
            .filter(|run| !run.is_empty())
            .collect();
        let first = wanted.first()?;
        let rarest = first.iter().max_by_key(|token| token.len())?;
        let in_file = |file: &Arc<TestFile>| {
            let code = file.code.to_ascii_lowercase();
            let lines: Vec<&str> = code.lines().collect();
            let line = (0..lines.len())
                .filter(|line| lines[*line].contains(rarest.as_str()) && has_run(&tokens(lines[*line]), first))
                .find(|line| {
                    let window =
                        tokens(&lines[line.saturating_sub(1)..lines.len().min(line + WINDOW_LINES)].join("\n"));
                    wanted.iter().all(|run| has_run(&window, run))
                })?;
            Some((file.path.clone(), file.skipped_lines + line + 1))
        };
        // The least, so that the order of gathering does not show.
        let (file, line) = self.callers.get(function)?.iter().filter_map(in_file).min()?;
        Some(Step { file, line: line as u32, note: format!("a test of `{function}` has this input and this answer") })
    }
}
