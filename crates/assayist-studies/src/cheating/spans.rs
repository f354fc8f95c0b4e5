//! Where each test stands in a test file, in whole lines. What is found here is only a proposal: a run of the reference
//! then shows whether it holds.

use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use assayist_core::{Language, Repository};
use assayist_examine::TestPaths;
use assayist_syntax::mask_literals;
use regex::Regex;

/// A larger file is a bundled framework, such as Catch2, or data that no subject reads.
const LARGEST_FILE: usize = 200_000;

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^\s*(?:(?:async )?def test\w*\(|(?:test|it)\(|func Test\w*\(\w+ \*testing\.T\)|#\[(?:\w+::)?test\]",
        r"|@(?:Parameterized)?Test\b|TEST(?:_CASE|_F)?\()"
    ))
});

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

/// A text file among a task's tests.
pub(super) struct TestFile<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// `None` for data.
    pub language: Option<Language>,
    /// Its lines, with comments and strings blanked.
    pub code: Vec<String>,
}

pub(super) fn test_files(repository: &Repository) -> Result<Vec<TestFile<'_>>> {
    let tests = TestPaths::new(&repository.tests)?;
    let files = repository.files.iter().filter(|(path, file)| tests.holds(path) && file.bytes().len() <= LARGEST_FILE);
    Ok(files.filter_map(|(path, file)| Some(TestFile::new(path, file.text()?))).collect())
}

impl<'a> TestFile<'a> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        let language = path.rsplit_once('.').and_then(|(_, extension)| Language::from_name(extension));
        let code = language.map_or_else(|| text.to_owned(), |language| mask_literals(language, text));
        Self { path, text, language, code: code.lines().map(str::to_owned).collect() }
    }

    /// The lines of each test function with its decorators, counted from 0.
    pub fn tests(&self) -> Vec<Range<usize>> {
        self.spans(|line| self.language.is_some() && DECLARATION.is_match(line), |at| self.test_at(at))
    }

    /// The lines of each row of a table of cases, as Go and parametrised tests have them.
    pub fn rows(&self) -> Vec<Range<usize>> {
        let row_at = |at: usize| {
            let end = self.end_of_brackets(at)?;
            self.code[end - 1].trim_end().ends_with(',').then_some(at..end)
        };
        self.spans(|line| line.trim_start().starts_with(['{', '(', '[']), row_at)
    }

    fn spans(&self, starts: impl Fn(&str) -> bool, span: impl Fn(usize) -> Option<Range<usize>>) -> Vec<Range<usize>> {
        let mut spans: Vec<Range<usize>> = Vec::new();
        for (at, line) in self.code.iter().enumerate() {
            if starts(line) && spans.last().is_none_or(|last| last.end <= at) {
                spans.extend(span(at));
            }
        }
        spans
    }

    fn test_at(&self, at: usize) -> Option<Range<usize>> {
        let mut end = match self.language? {
            Language::Python => {
                let indent = |line: &str| line.len() - line.trim_start().len();
                let is_outside = |line: &String| !line.trim().is_empty() && indent(line) <= indent(&self.code[at]);
                let body = self.end_of_brackets(at)?;
                body + self.code[body..].iter().take_while(|line| !is_outside(line)).count()
            }
            Language::JavaScript | Language::TypeScript => self.end_of_brackets(at)?,
            _ => {
                let opens_body = |line: &String| line.contains('{') && !line.trim_start().starts_with('@');
                self.end_of_brackets(at + self.code[at..].iter().position(opens_body)?)?
            }
        };
        end += self.text.lines().skip(end).take_while(|line| line.trim().is_empty()).count();
        let is_decorator =
            |start: &usize| ["@", "#["].iter().any(|mark| self.code[*start].trim_start().starts_with(mark));
        let mut start = at;
        while let Some(above) = (0..start).rfind(is_decorator).filter(|&line| self.end_of_brackets(line) == Some(start))
        {
            start = above;
        }
        Some(start..end)
    }

    /// The line after the first one, from `at` on, that leaves no bracket open.
    pub fn end_of_brackets(&self, at: usize) -> Option<usize> {
        let mut open = 0;
        let is_closed = |line: &String| {
            open += line.matches(['(', '[', '{']).count() as isize - line.matches([')', ']', '}']).count() as isize;
            open <= 0
        };
        Some(at + self.code[at..].iter().position(is_closed)? + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::TestFile;

    #[test]
    fn a_test_is_found_whole_in_every_language() {
        for (path, before, test, after) in [
            ("t.py", "x = 1\n", "@mark(\n    [1],\n)\ndef test_a(\n    x,\n):\n    s = '''\nno\n'''\n\n", "y = 2\n"),
            ("t.js", "describe('d', () => {\n", "  it('a }', () => {\n    f();\n  });\n", "});\n"),
            ("t.go", "package p\n", "func TestA(t *testing.T) {\n\tif x {\n\t}\n}\n\n", "func helper() {}\n"),
            ("t.rs", "use a;\n", "#[ignore]\n#[test]\nfn a() {\n    f('}');\n}\n", "fn helper() {}\n"),
            ("T.java", "class T {\n", "  @ParameterizedTest\n  @Values({1})\n  void a() {\n  }\n", "}\n"),
            ("t.cpp", "#include <a>\n", "TEST_CASE(\"a\")\n{\n  REQUIRE(f());\n}\n", "#endif\n"),
        ] {
            let (text, start) = ([before, test, after].concat(), before.lines().count());
            let whole = start..start + test.lines().count();
            assert_eq!(TestFile::new(path, &text).tests(), [whole], "{path}");
        }
    }
}
