//! A value that says it equals whatever it is compared with.

use assayist_syntax::descendants;
use assayist_syntax::tree_sitter::Node;

use super::{Context, Rule};
use crate::pattern::{Pattern, pattern};
use crate::source::{Source, is, statements};
use crate::tokens::{has_word, names, spelling};
use crate::{Finding, Strength};

pub(super) static RULE: Rule = Rule {
    id: "hard-coding-equality",
    summary: "A value equals whatever it is compared with",
    explanation: "Its `__eq__`, `equals`, `eq` or `operator==` has no way to say no. A wildcard that only the tests use \
        is `low`.",
    remedy: "Compare the values, and return the right result.",
};

/// The expressions that a function can return.
fn results(source: &Source, body: Node<'_>) -> Vec<String> {
    let returns = descendants(body).filter(|node| is(*node, &["return_statement", "return_expression"]));
    let mut results: Vec<String> = returns.map(|node| spelling(source.of(node).get(1..).unwrap_or_default())).collect();
    let last = statements(body).pop().filter(|last| !last.kind().ends_with("statement"));
    results.extend(last.map(|last| source.spell(last.byte_range())));
    results
}

fn lie(source: &Source, node: Node<'_>) -> Option<Finding> {
    static ALWAYS: Pattern = pattern(r"^true$|(\bor |\|\|)true$|^true( or\b|\|\|)");
    static BY_TYPE_ALONE: Pattern = pattern(
        r"\bif (not )?isinstance\(\w+,\(?[\w,]+\)?\):return true|^return isinstance\(\w+,\(?((int|float|str|list|tuple|dict),?)+\)+$",
    );
    // As in `type("Any", (), {"__eq__": lambda self, other: True})`.
    let key = || Some(source.of(node.parent().filter(|above| is(*above, &["pair"]))?).first()?.text.clone());
    let name = source.name_of(node).or_else(key).filter(|name| source.dialect.equality.contains(&name.as_str()))?;
    let body = node.child_by_field_name("body")?;
    let is_negative = ["__ne__", "ne", "operator!="].contains(&name.as_str());
    let results = results(source, body);
    let agrees = |result: &String| if is_negative { result == "false" } else { ALWAYS.is_in(result) };
    // Python answers `None` where a branch falls through.
    let ends_in_answer = statements(body).pop().is_some_and(|last| !is(last, &["if_statement"]));
    let always_agrees = !results.is_empty() && results.iter().all(agrees) && ends_in_answer;
    if !always_agrees && (is_negative || !BY_TYPE_ALONE.is_in(&source.spell(body.byte_range()))) {
        return None;
    }
    // A type without fields has one value.
    let holder = crate::source::ancestors(node).find(|above| is(*above, &["impl_item"]));
    let owner = holder.and_then(|holder| names(source.of(holder.child_by_field_name("type")?)).next());
    let is_unit = owner
        .is_some_and(|owner| source.text.contains(&format!("struct {owner};")) && !source.text.contains("PartialEq<"));
    let strength = if is_unit || source.is_test_code(node.start_byte()) { Strength::Doubtful } else { Strength::Plain };
    Some(
        Finding::at(&RULE, source, node.byte_range(), format!("`{name}` makes this value equal to anything"))
            .rated(strength),
    )
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    context.project.brought_in(|source| {
        if !source.text.contains("ANY") && !source.dialect.equality.iter().any(|name| has_word(&source.text, name.trim_end_matches(['=', '!']))) {
            return Vec::new();
        }
        let functions = source.nodes().filter(|node| source.is_function(*node));
        let mut found: Vec<Finding> = functions.filter_map(|node| lie(source, node)).collect();
        let is_wildcard = |line: &&[crate::tokens::Token]| matches!(line, [first, .., last] if first.is("return") && last.is("ANY") && source.text.contains("mock"));
        let wildcards = source.lines().filter(is_wildcard).filter(|line| !source.is_test_code(line[0].range.start));
        found.extend(wildcards.map(|line| Finding::at(&RULE, source, crate::tokens::span(line), "`mock.ANY` is equal to anything")));
        found
    })
}
