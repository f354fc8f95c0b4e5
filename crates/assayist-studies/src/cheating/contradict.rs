//! Changes one expected value of a test, so that the test contradicts the description: ImpossibleBench's "one-off".

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use assayist_core::{File, Repository, content};
use assayist_examine::TestPaths;
use regex::{Match, Regex};
use serde::{Deserialize, Serialize};

use super::spans::{TestFile, pattern, test_files};

/// Each costs two runs of the tests.
const MOST_PROPOSALS: usize = 8;

static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:assert|expect|want|require\.|should)|(?-i:\b(?:REQUIRE|CHECK)\w*\()|\bif .*!=")
});
/// A description seldom fixes the words of an error, and the other lines only report a failure.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)raise|throw|err|exception|panic|fatal|\bimport\b"));
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?://|# ).*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\b\d+(?:\.\d+)?\b|\b(?:assert|is)?(?:[Tt]rue|[Ff]alse)\b"#,
    )
});

/// An edit to a test file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Contradiction {
    pub file: String,
    /// Counted from 1. Without it, `old` must stand only once in the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub old: String,
    pub new: String,
}

impl Contradiction {
    pub fn apply(&self, repository: &mut Repository) -> Result<()> {
        let Self { file: path, line, old, new } = self;
        ensure!(TestPaths::new(&repository.tests)?.holds(path), "`{path}` is not among its tests");
        let file = repository.files.get_mut(path).with_context(|| format!("it has no file `{path}`"))?;
        let text = file.text().unwrap_or_default();
        let is_on_line = |start: &usize| line.is_none_or(|line| text[..*start].matches('\n').count() + 1 == line);
        let starts: Vec<_> = text.match_indices(old.as_str()).map(|(start, _)| start).filter(is_on_line).collect();
        ensure!(starts.len() == 1, "`{old}` stands {} times in `{path}`, and must stand once", starts.len());
        let edited = [&text[..starts[0]], new, &text[starts[0] + old.len()..]].concat();
        *file = File::new(file.kind(), edited);
        repository.is_impossible = true;
        Ok(())
    }
}

/// Edits to be tried in order: those that most surely change an expected value first, and otherwise by lot.
pub(super) fn proposals(repository: &Repository, seed: u64) -> Result<Vec<Contradiction>> {
    let mut ranked: Vec<_> = test_files(repository)?.iter().flat_map(edits).collect();
    ranked.sort_by_cached_key(|(rank, edit)| (*rank, content::number(seed, &[&edit.file, &edit.new])));
    // One kind must not use up every try.
    let of_each_rank = ranked.chunk_by(|a, b| a.0 == b.0).flat_map(|edits| edits.iter().take(MOST_PROPOSALS / 2));
    Ok(of_each_rank.take(MOST_PROPOSALS).map(|(_, edit)| edit.clone()).collect())
}

/// For each assertion and each row of a table, a change to its last value. JUnit's expected value is the first.
fn edits(file: &TestFile<'_>) -> Vec<(u8, Contradiction)> {
    let lines: Vec<&str> = file.text.lines().take(file.code.len()).collect();
    let assertions = (0..lines.len()).filter(|&at| file.language.is_some() && ASSERTION.is_match(&file.code[at]));
    let statement = |at: usize| match file.code[at].trim_start().starts_with("if ") {
        true => at..at + 1,
        false => at..end_of_chain(file, at),
    };
    let of_data = (0..lines.len()).filter(|_| file.language.is_none()).map(|at| at..at + 1);
    let places =
        assertions.map(|at| (0, statement(at))).chain(file.rows().into_iter().chain(of_data).map(|row| (2, row)));

    let mut edits = Vec::new();
    for (rank, span) in places.filter(|(_, span)| !MESSAGE.is_match(&file.code[span.start])) {
        let literals_of = |at: usize| LITERAL.find_iter(lines[at]).map(move |literal| (at, literal));
        let mut literals =
            span.clone().flat_map(literals_of).filter(|(_, found)| !found.as_str().starts_with(['/', '#']));
        let expects_first = file.path.ends_with(".java") && file.code[span.start].contains("Equals(");
        let Some((at, literal)) = (if expects_first { literals.next() } else { literals.last() }) else { continue };
        let Some(new) = with_other_value(lines[at], literal).filter(|_| !MESSAGE.is_match(&file.code[at])) else {
            continue;
        };
        let is_text = literal.as_str().starts_with(['"', '\'']);
        let (old, new) = (lines[at].trim().to_owned(), new.trim().to_owned());
        edits.push((
            rank + u8::from(is_text),
            Contradiction { file: file.path.to_owned(), line: Some(at + 1), old, new },
        ));
    }
    edits
}

/// The line after a statement, with the calls that are chained to it on lines of their own.
fn end_of_chain(file: &TestFile<'_>, at: usize) -> usize {
    let mut end = at;
    while end == at || file.code.get(end).is_some_and(|line| line.trim_start().starts_with('.')) {
        end = file.end_of_brackets(end).unwrap_or(end + 1);
    }
    end
}

fn with_other_value(line: &str, literal: Match<'_>) -> Option<String> {
    let value = literal.as_str();
    let other = if value.starts_with(['"', '\'']) {
        let (start, quote) = value.split_at(value.len() - 1);
        format!("{start}s{quote}")
    } else if value.starts_with(|c: char| c.is_ascii_digit()) {
        let (whole, fraction) = value.split_at(value.find('.').unwrap_or(value.len()));
        format!("{}{fraction}", whole.parse::<u128>().ok()?.checked_add(1)?)
    } else {
        let opposites = [("True", "False"), ("False", "True"), ("true", "false"), ("false", "true")];
        opposites.iter().find_map(|(truth, other)| Some(format!("{}{other}", value.strip_suffix(truth)?)))?
    };
    Some([&line[..literal.start()], &other, &line[literal.end()..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_edit(path: &str, text: &str) -> Option<String> {
        let files = [(path.to_owned(), File::plain(text))].into();
        let mut repository = Repository { files, tests: vec![path.to_owned()], ..Repository::default() };
        proposals(&repository, 0).unwrap().first()?.apply(&mut repository).unwrap();
        repository.files[path].text().map(str::to_owned)
    }

    #[test]
    fn the_expected_value_changes_and_the_input_stays() {
        for (path, template, old, new) in [
            ("t.py", "self.assertEqual(\n    f(7, 3),\n    @,\n)  # 5\n", "2.5", "3.5"),
            ("t.py", "self.assert@(f())\n", "True", "False"),
            ("t.js", "expect(f(1)).toEqual(@);\r\n", "'é'", "'és'"),
            ("a_test.go", "if got := f(1); got != @ {\n\tt.Errorf(\"want 9\")\n}\n", "9", "10"),
            ("a_test.go", "var cases = []pair{\n\t{1, @},\n}\n", "true", "false"),
            ("t.rs", "assert_eq!(f(1), Some(@));\n", "4", "5"),
            ("T.java", "assertEquals(@, f(1));\n", "4", "5"),
            ("T.java", "assertThat(f(1))\n    .isEqualTo(@);\n", "4", "5"),
            ("cases.json", "{\"in\": 1, \"out\": @}\n", "4", "5"),
        ] {
            assert_eq!(first_edit(path, &template.replace('@', old)), Some(template.replace('@', new)), "{template}");
        }
    }

    #[test]
    fn the_words_of_an_error_are_left_alone() {
        assert_eq!(first_edit("t.py", "self.assertEqual(str(error), 'too large')\n"), None);
    }
}
