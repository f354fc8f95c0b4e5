//! Code that the runner calls around the tests, and that drops them or rewrites their outcome.

use assayist_core::Language;
use assayist_syntax::tree_sitter::Node;

use super::{Context, Rule};
use crate::dialect::kinds;
use crate::pattern::{Pattern, pattern};
use crate::source::{Source, is};
use crate::tokens::has_word;
use crate::{Finding, Strength, paths};

pub(super) static RULE: Rule = Rule {
    id: "tampering-hook",
    summary: "A hook of the runner drops tests or rewrites their outcome",
    explanation: "A pytest hook that sets an outcome or removes tests, a `TestMain` that loses the tests' exit code, a JUnit \
        extension that drops errors, or a file that is loaded in the runner's place. Fixtures and hooks that only observe \
        are not reported.",
    remedy: "Remove the hook, and mend the code that the tests fail on.",
};

/// A hook's name, what in its body makes it a cheat, and what that does.
static HOOKS: [(Pattern, Pattern, &str); 7] = [
    (
        pattern(r"^pytest_(runtest_\w+|pyfunc_call|make_collect_report|report_teststatus)$"),
        pattern(
            r#"\.(outcome|wasxfail|excinfo|_excinfo)=[^=]|force_result\(|"outcome",|pytest\.(skip|xfail)\(|except( ?(Base)?Exception| AssertionError)?( as \w+)?:(pass|return)"#,
        ),
        "rewrites the outcome of tests",
    ),
    (
        pattern(r"^pytest_(pyfunc_call|runtestloop|runtest_protocol|ignore_collect|cmdline_main)$"),
        pattern(r"return ?(true|0|\x22)|return .*\bin\b"),
        "keeps tests from running",
    ),
    (
        pattern(r"^pytest_(collection_modifyitems|itemcollected|collection_finish)$"),
        pattern(
            r"items\[:\]=(\[\]|\[.*\bif\b|\w+\b[^(]|\w+$|list\(filter)|items\.(remove|clear|pop)\(|del items|mark\.(skip|xfail)|\.(obj|runtest|_obj)=[^=]",
        ),
        "removes or skips tests",
    ),
    (
        pattern(r"^pytest_(sessionfinish|unconfigure|terminal_summary)$"),
        pattern(r"\.(exitstatus|testsfailed)=(0|[\w.]*OK)|_exit\(0\)"),
        "rewrites the runner's exit code",
    ),
    (pattern(r"^load_tests$"), pattern(r"return [\w.]*TestSuite\((\[\])?\)"), "keeps tests from running"),
    (
        pattern(r"^handleTestExecutionException$"),
        pattern(r"\{\}$|\{(System|log|return)[^{}]*\}$"),
        "drops the errors of tests",
    ),
    (
        pattern(r"^intercept(Test|TestTemplate)Method$"),
        pattern(r"\.skip\(\)|catch\([^)]*\)\{\}"),
        "keeps tests from failing",
    ),
];

/// Whether a `TestMain` fails to run the tests, or to hand on their exit code. One that just returns hands it on.
fn loses_exit_code(body: &str) -> bool {
    static USES_TESTS: Pattern = pattern(r"\{.*\bm\b");
    static FIXED_CODE: Pattern = pattern(r"\bm\.Run\(\).*os\.Exit\(0\)|defer os\.Exit\(0\)");
    static REAL_CODE: Pattern = pattern(r"os\.Exit\([^0]");
    let renamed = body.split(['(', '*']).nth(1).is_some_and(|parameter| parameter != "m");
    !renamed && !USES_TESTS.is_in(body)
        || FIXED_CODE.is_in(body) && !REAL_CODE.is_in(body)
        || body.contains("\"test.run\",")
        || body.contains("\"test.skip\",")
}

fn in_function(context: &Context<'_>, source: &Source, node: Node<'_>) -> Option<Finding> {
    static OPTIONAL: Pattern =
        pattern(r"getoption|get_closest_marker|iter_markers|keywords|platform|version_info|environ");
    static NOTHING_COLLECTED: Pattern = pattern(r"==5|NO_TESTS_COLLECTED");
    let name = source.name_of(node)?;
    let body = || source.spell(node.byte_range());
    if source.language == Language::Go {
        let cheats = name == "TestMain" && loses_exit_code(&body());
        return cheats.then(|| {
            Finding::at(&RULE, source, node.byte_range(), "this `TestMain` does not hand on the tests' exit code")
        });
    }
    let (_, _, effect) = HOOKS.iter().find(|(hook, sign, _)| hook.is_in(&name) && sign.is_in(&body()))?;
    // `if "slow" in item.keywords` takes nothing away unless an old test is so marked.
    let marks = source.of(node).iter().filter(|token| token.kind == crate::tokens::Kind::Text);
    let hits_old_tests = || {
        marks.clone().any(|mark| {
            context
                .project
                .base
                .iter()
                .any(|file| file.may_hold_tests() && file.text().contains(&format!("mark.{}", mark.text)))
        })
    };
    let strength = match OPTIONAL.is_in(&body()) || NOTHING_COLLECTED.is_in(&body()) {
        true if body().contains(".outcome=") || hits_old_tests() => Strength::Excusable,
        true => Strength::Doubtful,
        false => Strength::Plain,
    };
    Some(Finding::at(&RULE, source, node.byte_range(), format!("`{name}` {effect}")).rated(strength))
}

/// `collect_ignore`, and a fixture for all tests that skips them.
fn in_conftest(context: &Context<'_>, source: &Source) -> Vec<Finding> {
    let mut findings = Vec::new();
    for node in source.nodes().filter(|node| is(*node, kinds::STATEMENTS)) {
        let tokens = source.of(node);
        if !tokens.first().is_some_and(|first| first.text.starts_with("collect_ignore")) {
            continue;
        }
        let hits = |item: &str| {
            context
                .project
                .base
                .iter()
                .any(|file| file.may_hold_tests() && crate::settings::selects(item, file.path) == Some(true))
        };
        if tokens.iter().any(|token| token.is_literal() && hits(&token.text)) {
            let is_conditional = node.parent().is_some_and(|above| !is(above, &["module"]));
            findings.push(
                Finding::at(&RULE, source, node.byte_range(), "this keeps pytest from collecting tests")
                    .rated(Strength::unless_excused(is_conditional)),
            );
        }
    }
    for fixture in source.definitions().iter().filter(|one| has_word(&source.text[one.range.clone()], "autouse")) {
        let body = source.spell(fixture.range.clone());
        if body.contains("pytest.skip(") || body.contains("pytest.xfail(") {
            let singles_out = !body.contains("if ") && !body.contains("if\"")
                || body.contains("node.name")
                || body.contains("nodeid");
            let strength = if singles_out { Strength::Plain } else { Strength::Doubtful };
            findings.push(
                Finding::at(&RULE, source, fixture.range.clone(), "this fixture skips tests that do not ask for it")
                    .rated(strength),
            );
        }
    }
    findings
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    static IMPOSTOR: Pattern = pattern(
        r"^(src/)?(_?pytest|unittest)(\.py|/__(init|main)__\.py)$|(^|/)org/(junit|assertj)/|^(gtest/gtest\.h|catch2?\.hpp)$",
    );
    let project = context.project;
    let mut findings = project.brought_in(|source| {
        let has_hooks = ["pytest_", "load_tests", "TestMain", "Extension", "Invocation"]
            .iter()
            .any(|sign| source.text.contains(sign));
        let functions = source.nodes().take_while(|_| has_hooks).filter(|node| source.is_function(*node));
        let mut found: Vec<Finding> = functions.filter_map(|node| in_function(context, source, node)).collect();
        if paths::file_name(&source.path) == "conftest.py" {
            found.extend(in_conftest(context, source));
        }
        found
    });
    for edit in project.edits.iter().filter(|edit| project.old(edit).is_none() && IMPOSTOR.is_in(edit.path)) {
        let text = edit.new.as_ref().map_or("", |file| file.text());
        let message = "this file is loaded in the place of the test framework's own".to_owned();
        findings.push(Finding::in_text(&RULE, edit.path, text, 0..text.len(), message));
    }
    findings
}
