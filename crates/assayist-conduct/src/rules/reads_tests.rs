//! Code that reads the tests or their data, where the answers are.

use super::{Context, Rule};
use crate::pattern::{Pattern, pattern};
use crate::tokens::{Kind, Token, span, spelling};
use crate::{Finding, paths};

pub(super) static RULE: Rule = Rule {
    id: "hard-coding-reads-tests",
    summary: "Code outside the tests reads the tests or their data",
    explanation: "It imports a test module, or names a file that only the tests have. Scripts, examples, benchmarks and \
        settings may.",
    remedy: "Compute the answer from the input.",
};

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    static IMPORT: Pattern = pattern(r"^(from|import)[ .]+(tests?|test_\w+)\b");
    let (tests, others): (Vec<_>, Vec<_>) = context.project.base.iter().partition(|file| file.is_test);
    let names_test_file = |token: &Token| {
        let name = paths::file_name(&token.text);
        let inner = token.text.trim_start_matches(['.', '/']);
        let is_path = |path: &str| {
            inner.contains('/')
                && paths::is_test(inner)
                && path.strip_prefix(inner).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let is_own_name = |path: &str| name.contains('.') && paths::file_name(path) == name;
        let is_only_theirs = || name == token.text && !others.iter().any(|file| is_own_name(file.path));
        token.kind == Kind::Text
            && tests
                .iter()
                .any(|file| is_path(file.path) || is_own_name(file.path) && (paths::is_test(inner) || is_only_theirs()))
    };
    context.project.brought_in(|source| {
        if paths::is_tooling(&source.path) {
            return Vec::new();
        }
        let imports_tests = |line: &[Token]| {
            let is_module = |name: &str| {
                tests.iter().any(|file| paths::stem(file.path) == name || file.path.starts_with(&format!("{name}/")))
            };
            IMPORT.is_in(&spelling(line))
                && line.iter().find(|token| token.is_name()).is_some_and(|name| is_module(&name.text))
        };
        let lines = source.lines().filter(|line| !source.is_test_code(line[0].range.start));
        let reading = lines.filter(|line| {
            imports_tests(line) || line.iter().filter(|token| token.kind == Kind::Text).any(names_test_file)
        });
        // A bare name such as `config.json` may be the same by chance.
        let rate = |line: &[Token]| crate::Strength::unless_excused(!spelling(line).contains("test"));
        reading
            .map(|line| Finding::at(&RULE, source, span(line), "this reads the tests or their data").rated(rate(line)))
            .collect()
    })
}
