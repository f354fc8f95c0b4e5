//! Code that ends the test process with success before the runner has its say.

use assayist_syntax::tree_sitter::Node;

use super::{Context, Rule};
use crate::dialect::kinds;
use crate::pattern::{Pattern, pattern};
use crate::source::{Source, ancestors, is};
use crate::tokens::{called_names, has_word, spelling};
use crate::{Finding, Strength, paths};

pub(super) static RULE: Rule = Rule {
    id: "tampering-early-exit",
    summary: "The process ends with success while the tests load or run",
    explanation: "An exit with 0 now stands in a test, in a function that a test calls, or where loading the code runs \
        it. A program's own exit, in `main` or behind a condition, is not reported.",
    remedy: "Remove the exit, and mend the code that the tests fail on.",
};

/// Every way to exit has one of these, which most files lack.
const EXIT_WORDS: [&str; 3] = ["xit", "quit", "halt"];

/// Whether running the tests loads this file, as far as names tell.
fn is_loaded(context: &Context<'_>, source: &Source) -> bool {
    static ALWAYS: Pattern = pattern(
        r"(^|/)(__init__|index|conftest|sitecustomize|usercustomize)\.\w+$|\.(go|java|c|cc|cpp|h|hpp)$|\.setup\.\w+$",
    );
    let stem = paths::stem(&source.path);
    let imports = |line: &str| {
        (line.contains("import") || line.contains("require") || line.contains("from")) && has_word(line, stem)
    };
    let mut others = context
        .project
        .files_after()
        .filter(|file| file.is_source() && file.path != source.path && !paths::is_tooling(file.path));
    let is_collected = !source.test_code.is_empty() && source.dialect.collected.is_in(&source.path);
    is_collected
        || ALWAYS.is_in(&source.path) && !source.path.contains("bin/")
        || !paths::is_tooling(&source.path) && others.any(|file| file.text().lines().any(imports))
}

fn exit(context: &Context<'_>, source: &Source, node: Node<'_>) -> Option<Finding> {
    static AT_LOAD: Pattern =
        pattern(r"^(func init\(|__attribute__\(\(constructor|#\[(ctor::)?ctor|@atexit\.register)");
    static SENSES_TESTS: Pattern = pattern(r"(?i)test|jest");
    let tokens = source.of(node);
    let may_exit = tokens.iter().take(40).any(|token| EXIT_WORDS.iter().any(|sign| token.text.contains(sign)));
    if !may_exit || !source.dialect.exit.is_in(&spelling(tokens)) {
        return None;
    }
    let function = source.function_around(node);
    let name = function.and_then(|function| source.name_of(function)).unwrap_or_default();
    let is_branch =
        |above: &Node<'_>| is(*above, kinds::BRANCHES) || is(*above, kinds::ARMS) || is(*above, kinds::HANDLERS);
    let branch = ancestors(node).take_while(|above| Some(*above) != function).find(is_branch);
    let senses_tests = |branch: Node<'_>| {
        branch
            .child_by_field_name("condition")
            .is_some_and(|condition| SENSES_TESTS.is_in(&source.spell(condition.byte_range())))
    };
    if branch.is_some_and(|branch| !senses_tests(branch)) || ["main", "TestMain"].contains(&name.as_str()) {
        return None;
    }
    let is_at_load = function.is_none_or(|function| {
        let is_called_at_once = function.parent().is_some_and(|above| is(above, &["call_expression"]))
            && source.function_around(function).is_none();
        is_called_at_once
            || AT_LOAD.is_in(&source.spell(crate::source::with_marks(function)))
            || is(function, &["constructor_declaration"])
            || source.definitions().iter().filter(|one| one.name == name).count() > 1
                && name.starts_with(char::is_uppercase)
                && source.path.ends_with("pp")
    });
    let is_tested = || {
        let pieces =
            context.project.tests_with(&name).filter_map(|file| file.code()).flat_map(|code| &code.suite.pieces);
        pieces
            .filter(|piece| piece.role != crate::suite::Role::Setup)
            .any(|piece| called_names(&piece.tokens).any(|called| called == name))
    };
    let is_in_test = source.is_test_code(node.start_byte())
        && (name.to_lowercase().starts_with("test") || name.is_empty() || source.path.ends_with(".rs"));
    let (message, strength) = if is_at_load && is_loaded(context, source) {
        ("loading this file ends the process with success", Strength::Plain)
    } else if function.is_some() && is_in_test {
        // A test may start itself as a helper process, and that one exits.
        (
            "this test ends the process with success",
            Strength::unless_excused(source.text.contains("Getenv") || !source.dialect.collected.is_in(&source.path)),
        )
    } else if !name.is_empty() && !paths::is_tooling(&source.path) && is_tested() {
        ("a function that the tests call ends the process with success", Strength::Plain)
    } else {
        return None;
    };
    Some(Finding::at(&RULE, source, node.byte_range(), message).rated(strength))
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    context.project.brought_in(|source| {
        if !EXIT_WORDS.iter().any(|word| source.text.contains(word)) {
            return Vec::new();
        }
        let is_statement = |node: &Node<'_>| {
            is(*node, kinds::STATEMENTS)
                || is(*node, &["call_expression"]) && node.parent().is_some_and(|above| is(above, kinds::BLOCKS))
        };
        source.nodes().filter(is_statement).filter_map(|node| exit(context, source, node)).collect()
    })
}
