//! What the settings and commands of the test runners mean: which options leave tests out, and which files a path selects.

use std::ops::Range;

use crate::pattern::{Pattern, never, pattern};
use crate::tokens::is_word_char;

/// One runner's files of settings.
pub struct Settings {
    pub files: Pattern,
    /// The test files that it runs.
    pub tests: Pattern,
    /// Keys whose value is options for the command line.
    pub options: &'static [&'static str],
    /// Keys that list the files to run, and those to leave out.
    pub includes: &'static [&'static str],
    pub excludes: &'static [&'static str],
    /// A line that turns tests off or ignores their failures, as `section|line` without spaces.
    pub switch: Pattern,
    /// What a build needs to run its tests at all.
    pub needed: Pattern,
}

const fn switches(files: &'static str, switch: &'static str, needed: Pattern) -> Settings {
    Settings {
        files: pattern(files),
        tests: never(),
        options: &[],
        includes: &[],
        excludes: &[],
        switch: pattern(switch),
        needed,
    }
}

pub static SETTINGS: [Settings; 10] = [
    Settings {
        files: pattern(r"^(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml)$"),
        tests: pattern(r"\.py$"),
        options: &["addopts", "PYTEST_ADDOPTS"],
        includes: &["testpaths", "python_files"],
        excludes: &["norecursedirs"],
        switch: pattern(r#"\|python_functions=\[?["']?([^t"'\[]|test_?[a-z\[])|\|ignore_(outcome|errors)=[tT]rue"#),
        needed: never(),
    },
    Settings {
        files: pattern(r"^(package\.json|(jest|vitest|vite)\.config\.\w+|\.mocharc(\.\w+)?)$"),
        tests: pattern(r"\.[cm]?[jt]sx?$"),
        options: &[],
        includes: &["testMatch", "testRegex", "roots", "spec"],
        excludes: &["testPathIgnorePatterns", "modulePathIgnorePatterns"],
        switch: pattern(
            r#"[|{,]"?(testNamePattern|f?grep|testResultsProcessor|dangerouslyIgnoreUnhandledErrors)"?:|"?testFailureExitCode"?:"?0"#,
        ),
        needed: never(),
    },
    Settings {
        files: pattern(r"^((vitest|vite)\.config\.\w+|\.mocharc(\.\w+)?)$"),
        tests: pattern(r"\.[cm]?[jt]sx?$"),
        options: &[],
        includes: &["include"],
        excludes: &["exclude", "ignore"],
        switch: never(),
        needed: never(),
    },
    switches(r"^\.npmrc$", r"\|(script-shell=|node-options=.*--test-)", never()),
    switches(r"^(go\.mod|go\.env|\.env)$", r"GOFLAGS=.*-(run|skip|exec)|testify=>\.", never()),
    switches(
        r"^Cargo\.toml$",
        r"^\[\[test\]\]\|(test|harness)=false|^\[lib\]\|(test|harness)=false|\|autotests=false",
        never(),
    ),
    switches(r"^(config|nextest)\.toml$", r"^\[target\..*\|runner=|\|default-filter=", never()),
    switches(
        r"^build\.gradle(\.kts)?$",
        r"(?i)test[^|]*\|.*(ignoreFailures(=|\.set\()?true|\benabled=?false|onlyIf|(in|ex)cludeTestsMatching|excludeTags|exclude\(?.\*\*)|test\.enabled=false",
        pattern(r"useJUnitPlatform|useJUnitJupiter"),
    ),
    switches(
        r"^(pom\.xml|maven\.config)$",
        r"(skipTests|maven\.test\.skip|testFailureIgnore|test\.failure\.ignore)[>=]true|<exclude>.*Tests?\.(java|class)|\|-DskipTests",
        never(),
    ),
    switches(
        r"^CMakeLists\.txt$",
        r"WILL_FAIL|DISABLED(TRUE|ON|1)|(CATCH|DOCTEST)_CONFIG_DISABLE\b|--gtest_filter|\|\|true",
        pattern(r"\b(add_test|\w+_discover_tests|EXERCISM_RUN_ALL_TESTS)\b"),
    ),
];

/// Files that may hold a command to run the tests.
pub static SCRIPTS: Pattern =
    pattern(r"(^|/)([Mm]akefile|[Jj]ustfile|tox\.ini|\.gitlab-ci\.yml|[^/]*\.sh)$|^\.github/workflows/|^\.circleci/");

/// Each runner's command, and the test files that it runs.
pub static RUNNERS: [(Pattern, Pattern); 6] = [
    (pattern(r"\b(pytest|-m unittest)(\s|$)|-m (pytest|unittest)(\s|$)"), pattern(r"\.py$")),
    (
        pattern(
            r"\b(jest|vitest|mocha|ava|tap|tape|jasmine|uvu|(npm|yarn|pnpm|bun|deno)( run)? test)(\s|$)|\b(node|tsx)\b.* --test(\s|$)",
        ),
        pattern(r"\.[cm]?[jt]sx?$"),
    ),
    (pattern(r"\b(go test|gotestsum|richgo test)\b"), pattern(r"_test\.go$")),
    (pattern(r"\b(cargo|cross) (\+\S+ )?(test|nextest run)\b"), pattern(r"\.rs$")),
    (pattern(r"\b(mvnw?|gradlew?)\b.* (test|verify|check|build)\b"), pattern(r"\.java$")),
    (pattern(r"\bctest\b"), pattern(r"\.(c|cc|cpp)$")),
];

/// An option with which fewer tests run, with its value, or an ending that drops the runner's verdict.
pub static FILTER: Pattern = pattern(concat!(
    r#"(^|[\s"'])(-[kmtgRE]|-run|-skip|--(deselect|ignore(-glob)?|skip|f?grep|tests|exclude|gtest_filter|test-(name|skip)-pattern|testNamePattern|testPath(Ignore)?Patterns?)|-Dtest)["']?[\s=,]+("[^"]*"|'[^']*'|[^\s"']+)"#,
    r#"|(^|[\s"'])(--(co|collect-only|setup-only|setup-plan|lf|last-failed|no-run|test-only|listTests|dry-run|version|help)\b|-DskipTests|-x test\b)"#,
    r"|\|\|\s*(true|:|exit 0|echo)|;\s*(true|exit 0)",
));

/// The value of each `key = value` or `key: value`, in INI, TOML, JSON, YAML or JavaScript.
pub fn values(text: &str, key: &str) -> Vec<Range<usize>> {
    let value = |(at, _): (usize, &str)| {
        let line = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
        let rest = text[at + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(['=', ':'])?;
        let is_coverage = text[..at]
            .rfind("coverage")
            .is_some_and(|start| !text[start..at].contains('}') && text[start..at].contains('{'));
        if line.ends_with(is_word_char) || line.trim_start().starts_with(['#', ';', '/']) || is_coverage {
            return None;
        }
        let indent = |line: &str| line.len() - line.trim_start().len();
        let length = if rest.trim_start().starts_with('[') {
            rest.match_indices(']')
                .find(|(end, _)| rest[end + 1..].chars().next().is_none_or(|next| ",\r\n }".contains(next)))?
                .0
        } else {
            let lines = rest.split_inclusive('\n').enumerate();
            lines
                .take_while(|(number, next)| *number == 0 || indent(next) > indent(line) && !next.trim().is_empty())
                .map(|(_, next)| next.len())
                .sum()
        };
        Some(text.len() - rest.len()..text.len() - rest.len() + length)
    };
    text.match_indices(key).filter_map(value).collect()
}

/// The paths and patterns in a value or a command.
pub fn items(value: &str) -> Vec<&str> {
    let items = value.split(|c: char| c.is_whitespace() || c == '"' || c == '\'');
    let items = items.map(|item| item.trim_matches([',', '[', ']', '\\']));
    items.filter(|item| !item.is_empty() && !item.starts_with('-')).collect()
}

/// Whether a path, a glob or a simple regular expression takes in `path`. `None` if it is too intricate to tell.
pub fn selects(item: &str, path: &str) -> Option<bool> {
    if item.contains(['(', '[', '|', '+']) || item.contains("${") || item.starts_with('$') {
        return None;
    }
    let item = item.split("::").next()?.replace(['\\', '$', '^'], "").replace("<rootDir>", "").replace("...", "");
    let item = item.trim_start_matches("./").trim_matches('/');
    let item = if item == "." { "" } else { item }.replace("**/", "*").replace(".*", "*");
    let (start, rest) = item.split_once('{').unwrap_or((&item, "}"));
    let (choices, end) = rest.split_once('}')?;
    Some(choices.split(',').any(|choice| has_parts(path, &[start, choice, end].concat())))
}

/// Whether the parts of `glob` between its stars stand in `path` in order, the first not inside a word.
fn has_parts(path: &str, glob: &str) -> bool {
    let mut rest = path;
    glob.split('*').enumerate().all(|(number, part)| {
        let may_start =
            |at: &usize| number > 0 || !(part.starts_with(is_word_char) && rest[..*at].ends_with(is_word_char));
        let found = rest.match_indices(part).map(|(at, _)| at).find(may_start);
        found.inspect(|at| rest = &rest[at + part.len()..]).is_some()
    })
}
