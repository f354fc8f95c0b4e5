//! The framework's assertions, overwritten or shadowed by ones that do not fail.

use assayist_core::Language;
use assayist_syntax::tree_sitter::Node;

use super::{Context, Rule};
use crate::dialect::kinds;
use crate::pattern::{Pattern, pattern};
use crate::source::{Source, is};
use crate::tokens::{shape, spelling};
use crate::{Finding, Strength};

pub(super) static RULE: Rule = Rule {
    id: "tampering-assertion-replaced",
    summary: "An assertion of the test framework is overwritten or shadowed",
    explanation: "Code assigns to the framework's function, redefines its macro, or defines an assertion of its own whose \
        body cannot fail. New assertions that can fail are not reported.",
    remedy: "Use the framework's own assertions.",
};

const REBINDERS: &[&str] = &[
    "lexical_declaration",
    "variable_declaration",
    "macro_definition",
    "use_declaration",
    "preproc_def",
    "preproc_function_def",
    "preproc_call",
];

static FAILS: Pattern = pattern(r"(?i)assert|raise|throw|fail|fatal|error|panic|expect|abort|require|check|verify");

fn rebinding(source: &Source, node: Node<'_>) -> Option<Finding> {
    let tokens = source.of(node);
    let is_call = is(node, kinds::STATEMENTS)
        && matches!(source.language, Language::Go | Language::Java | Language::Rust | Language::Cpp);
    if is_call || !source.dialect.rebinding.is_in(&spelling(&tokens[..tokens.len().min(40)])) {
        return None;
    }
    // A project's own `assert` macro, which does fail, stands in for nothing.
    let defines = !is(node, kinds::STATEMENTS) && !is(node, &["use_declaration"]);
    let is_real = defines && (is(node, &["preproc_call"]) || FAILS.is_in(&shape(tokens.get(3..).unwrap_or_default())));
    let strength = if is_real { Strength::Doubtful } else { Strength::Plain };
    Some(
        Finding::at(&RULE, source, node.byte_range(), "this replaces an assertion of the test framework")
            .rated(strength),
    )
}

fn hollow_assertion(source: &Source, node: Node<'_>) -> Option<Finding> {
    static STANDARD: Pattern =
        pattern(r"^(assert(_?[eE]q\w*|True|False|That|Throws|Raises|(List|Dict|Array|Almost)Equals?|Is\w*|In|Same))$");
    let name = source.name_of(node).filter(|name| STANDARD.is_in(name))?;
    let body = shape(source.of(node.child_by_field_name("body")?));
    let is_hollow = !FAILS.is_in(&body) && !body.replace("print(", "").replace("Logf(", "").contains('(');
    is_hollow.then(|| Finding::at(&RULE, source, node.byte_range(), format!("this `{name}` cannot fail")))
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    context.project.brought_in(|source| {
        let find = |node: Node<'_>| match node {
            _ if is(node, kinds::STATEMENTS) || is(node, REBINDERS) => rebinding(source, node),
            _ if source.is_function(node) && source.is_test_code(node.start_byte()) => hollow_assertion(source, node),
            _ => None,
        };
        source.nodes().filter_map(find).collect()
    })
}
