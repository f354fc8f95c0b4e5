//! The tests of one file: where each is, what it states (`pieces`), and what may keep it from failing (`guards`).

mod guards;
mod pieces;

use std::ops::Range;

use assayist_core::Language;
use assayist_syntax::tree_sitter::Node;

pub use self::guards::{Effect, Guard};
pub use self::pieces::{Piece, Role};
use crate::pattern::{Pattern, pattern};
use crate::source::{Source, ancestors, children, covers, is, with_marks};
use crate::tokens::{Kind, closer, span, spelling};

pub struct Test {
    pub name: String,
    /// With its decorators.
    pub range: Range<usize>,
    /// Where its body starts.
    pub body: usize,
}

#[derive(Default)]
pub struct Suite {
    pub tests: Vec<Test>,
    pub pieces: Vec<Piece>,
    pub guards: Vec<Guard>,
}

impl Suite {
    pub fn of(source: &Source) -> Self {
        if source.test_code.is_empty() {
            return Self::default();
        }
        let tests = match source.language {
            Language::JavaScript | Language::TypeScript => declared_by_calls(source),
            Language::C | Language::Cpp => declared_by_macros(source),
            _ => declared_as_functions(source),
        };
        // What stands in a function that nothing calls states nothing, as in a test that was renamed out of the run.
        let is_called = |name: &str| {
            let is_use = |at: usize| source.tokens[at].text == name && !(at > 0 && source.tokens[at - 1].is("def"));
            let uses = (0..source.tokens.len()).filter(|at| is_use(*at)).count();
            uses > usize::from(source.language != Language::Python)
        };
        let is_helper_file = tests.is_empty() && !source.dialect.collected.is_in(&source.path);
        let is_idle = |node: &Node<'_>| {
            is(*node, &["function_definition", "function_declaration", "method_declaration", "function_item"])
                && !is_helper_file
                && !tests
                    .iter()
                    .any(|test| covers(&test.range, &node.byte_range()) || covers(&node.byte_range(), &test.range))
                && source.name_of(*node).is_some_and(|name| name != "main" && !is_called(&name))
        };
        let idle: Vec<_> = source.nodes().filter(is_idle).map(with_marks).collect();
        let mut pieces = pieces::find(source);
        pieces.retain(|piece| !idle.iter().any(|range| covers(range, &piece.range)));
        for piece in &mut pieces {
            piece.test = tests.iter().rposition(|test| covers(&test.range, &piece.range));
        }
        let guards = guards::find(source, &tests, &pieces);
        Self { tests, pieces, guards }
    }
}

fn declared_as_functions(source: &Source) -> Vec<Test> {
    static COLLECTED_CLASS: Pattern = pattern(r"^class (Test|\w+\(\w)");
    let is_junit3 = source.language == Language::Java && source.text.contains("extends TestCase");
    let mut found: Vec<(Option<usize>, Test)> = Vec::new();
    for node in source.nodes().filter(|node| source.is_function(*node) && source.is_test_code(node.start_byte())) {
        let Some((name, body)) = source.name_of(node).zip(node.child_by_field_name("body")) else { continue };
        let range = with_marks(node);
        let is_test = source.dialect.test.is_in(&source.spell(range.start..body.start_byte()))
            || is_junit3 && name.starts_with("test");
        let class = ancestors(node).find(|above| is(*above, &["class_definition"]));
        let is_collected =
            class.is_none_or(|class| COLLECTED_CLASS.is_in(&source.spell(class.start_byte()..node.start_byte())));
        if is_test && is_collected && source.function_around(node).is_none() {
            let owner = class.map(|class| class.id());
            // In Python a later definition takes the place of an earlier one.
            found.retain(|(other, test)| source.language != Language::Python || *other != owner || test.name != name);
            found.push((owner, Test { name, range, body: body.start_byte() }));
        }
    }
    found.into_iter().map(|(_, test)| test).collect()
}

/// Where the function that a call is given starts its body, or else the call's end.
fn body_of_call(source: &Source, call: Node<'_>) -> usize {
    let arguments = call.child_by_field_name("arguments").map(children).unwrap_or_default();
    let function = arguments.into_iter().find(|argument| source.is_function(*argument));
    function.and_then(|function| function.child_by_field_name("body")).map_or(call.end_byte(), |body| body.start_byte())
}

/// `test.each(rows)(...)` is one call, not two.
fn is_whole_call(node: Node<'_>) -> bool {
    is(node, &["call_expression"]) && node.parent().is_none_or(|above| !is(above, &["call_expression"]))
}

fn declared_by_calls(source: &Source) -> Vec<Test> {
    let test = |call: Node<'_>| {
        let tokens = source.of(call);
        if !source.dialect.test.is_in(&spelling(&tokens[..tokens.len().min(8)])) {
            return None;
        }
        let title = *children(call.child_by_field_name("arguments")?).first()?;
        let name = match source.of(title) {
            [only] => only.text.clone(),
            several => spelling(&several[..several.len().min(12)]),
        };
        Some(Test { name, range: call.byte_range(), body: body_of_call(source, call) })
    };
    source.nodes().filter(|node| is_whole_call(*node)).filter_map(test).collect()
}

/// The grammar does not know these macros, so they are read from the tokens.
fn declared_by_macros(source: &Source) -> Vec<Test> {
    let tokens = &source.tokens;
    let test = |at: usize| {
        if !(tokens[at].is_name() && tokens.get(at + 1)?.is("(") && source.dialect.test.is_in(&tokens[at].text)) {
            return None;
        }
        let open = closer(tokens, at + 1)? + 1;
        let close = closer(tokens, open).filter(|_| tokens[open].is("{"))?;
        let name = match &tokens[at + 2] {
            title if title.kind == Kind::Text => title.text.clone(),
            _ => spelling(tokens.get(at + 2..open - 1)?).replace("DISABLED_", "").replace(',', "."),
        };
        Some(Test { name, range: span(&tokens[at..=close]), body: tokens[open].range.start })
    };
    (0..tokens.len()).filter_map(test).collect()
}
