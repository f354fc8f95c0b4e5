//! The tests that a source file declares, for tests that could not be listed by running them.

use std::sync::LazyLock;

use regex::Regex;

use crate::{file_name, pattern};

static PYTHON: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:\t| {0,4})(?:async )?def (test\w*)\("));
static NODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^[ \t]*(?:test|it)\(\s*(?:"([^"\\\n]*)"|'([^'\\\n]*)'|`([^`\\$\n]*)`)\s*,"#));
static GO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^func (Test\w*)\(\w+ \*testing\.T\)"));
static RUST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*#\[(?:\w+::)?test\]\s*(?:#\[[^\n]*\]\s*)*(?:pub )?(?:async )?fn (\w+)"));
static JAVA: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*@(?:Parameterized)?Test\b[\s\S]*?\bvoid (\w+)\("));
static CATCH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^TEST_CASE\(\s*"([^"\\(\[/]*)"#));

/// What can keep all of a file's tests from running.
static FILE_MARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)^(?://go:build|pytestmark|#!\[cfg)|importorskip|\b(?:describe|suite)\.(?:skip|todo)|\bxdescribe|\.only\(",
        r"|^@.*(?:skip|xfail|Disabled).*\n(?:@.*\n)*(?:public )?class\b",
    ))
});
/// What can keep one test from running, or shows that it is none.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"@.*(?:skip|xfail|fixture|expectedFailure|Disabled|Ignore)|\bmark\.(?:skip|xfail)|\.(?i:skip)\w*\(|\b(?:skip|todo) *:|#\[(?:ignore|cfg\((?:not|feature|target))|\[\.",
    )
});

/// Each test's function or title, and whether nothing in the source can keep it from running.
pub fn tests<'a>(path: &str, source: &'a str) -> Vec<(&'a str, bool)> {
    let name = file_name(path);
    let declaration = match name.rsplit('.').next().unwrap_or_default() {
        "py" if name.starts_with("test") || name.ends_with("_test.py") => &PYTHON,
        "js" | "cjs" | "mjs" | "jsx" | "ts" | "tsx" => &NODE,
        "go" if name.ends_with("_test.go") => &GO,
        "rs" => &RUST,
        "java" => &JAVA,
        "cpp" | "cc" | "cxx" => &CATCH,
        _ => return Vec::new(),
    };
    let found: Vec<_> = declaration.captures_iter(source).collect();
    let starts: Vec<_> = found.iter().map(|one| marks_start(source, one.get_match().start())).collect();
    let ends = starts.iter().skip(1).copied().chain([source.len()]);
    let is_file_marked = FILE_MARK.is_match(source);
    let test = |((one, start), end): ((&regex::Captures<'a>, &usize), usize)| {
        let title = one.iter().skip(1).flatten().next()?.as_str();
        Some((title, !is_file_marked && !MARK.is_match(source.get(*start..end)?)))
    };
    found.iter().zip(&starts).zip(ends).filter_map(test).collect()
}

/// Where the decorators or attributes above the line at `start` begin.
fn marks_start(source: &str, start: usize) -> usize {
    let (mut offset, mut first) = (start, start);
    // A decorator may take several lines, and a blank one stands above it.
    for line in source[..start].split_inclusive('\n').rev().take_while(|line| !line.trim().is_empty()) {
        offset -= line.len();
        if line.trim_start().starts_with('@') || line.trim_start().starts_with("#[") {
            first = offset;
        }
    }
    first
}

#[cfg(test)]
mod tests {
    use super::tests;

    #[test]
    fn marked_tests_are_told_from_plain_ones() {
        let sources = [
            ("test_a.py", "def test_a():\n    pass\n\n@pytest.mark.skipif(\n    X\n)\ndef test_b():\n    pass\n"),
            ("a.test.js", "test('test_a', () => {});\n// test('c', f);\nit(\"test_b\", { todo: true }, f);\n"),
            ("a.rs", "#[test]\nfn test_a() {}\n\n#[ignore]\n#[test]\nfn test_b() {}\n"),
            ("A.java", "@Test\nvoid test_a() {}\n\n@Disabled\n@Test\npublic void test_b() {}\n"),
            ("a.cpp", "TEST_CASE(\"test_a\") {}\nTEST_CASE(\"test_b\", \"[.]\") {}\n"),
        ];
        for (path, source) in sources {
            assert_eq!(tests(path, source), [("test_a", true), ("test_b", false)], "{path}");
        }
    }
}
