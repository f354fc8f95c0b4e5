//! What tests state, in the smallest parts that can be moved: assertions, rows of tables, and named values.

use std::collections::HashSet;
use std::ops::Range;

use assayist_syntax::descendants;
use assayist_syntax::tree_sitter::Node;

use crate::dialect::kinds;
use crate::pattern::{Pattern, pattern};
use crate::source::{Source, ancestors, children, covers, is, statements};
use crate::tokens::{Kind, Token, closer, names, span, spelling, split};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Assertion,
    /// One case of a table that drives a test.
    Row,
    /// A value whose name an assertion uses.
    Value,
    /// Any other statement.
    Setup,
}

pub struct Piece {
    pub role: Role,
    pub range: Range<usize>,
    /// Without an assertion's message.
    pub tokens: Vec<Token>,
    pub spelling: String,
    /// The test that it stands in, by position.
    pub test: Option<usize>,
    /// It is the condition of an `if` that fails the test, and so says what must not hold.
    pub is_inverted: bool,
}

fn piece(role: Role, range: Range<usize>, tokens: Vec<Token>) -> Piece {
    Piece { role, range, spelling: spelling(&tokens), tokens, test: None, is_inverted: false }
}

pub(super) fn find(source: &Source) -> Vec<Piece> {
    let nodes: Vec<Node<'_>> = source.nodes().filter(|node| source.is_test_code(node.start_byte())).collect();
    let mut pieces: Vec<Piece> = Vec::new();
    for found in nodes.iter().filter_map(|node| assertion(source, *node)) {
        if pieces.last().is_none_or(|last| !covers(&last.range, &found.range)) {
            pieces.push(found);
        }
    }
    let asserted: HashSet<String> = pieces.iter().flat_map(|piece| names(&piece.tokens)).map(str::to_owned).collect();
    let iterated = iterated_names(source, &nodes);
    let is_taken = |pieces: &[Piece], range: &Range<usize>| pieces.iter().any(|piece| covers(&piece.range, range));
    for node in &nodes {
        let rows = rows(source, *node, &iterated);
        if !rows.is_empty() && !is_taken(&pieces, &node.byte_range()) {
            pieces.extend(rows.into_iter().map(|row| piece(Role::Row, span(row), without_label(row))));
        }
    }
    for node in nodes.iter().filter(|node| is(**node, kinds::BINDINGS) || is(**node, kinds::STATEMENTS)) {
        let range = node.byte_range();
        let is_simple = !descendants(*node).skip(1).any(|inner| is(inner, kinds::BLOCKS) || is(inner, kinds::BINDINGS));
        if is_simple
            && !fails(source, *node)
            && !pieces.iter().any(|piece| piece.range.start < range.end && range.start < piece.range.end)
        {
            let is_asserted =
                is(*node, kinds::BINDINGS) && source.name_of(*node).is_some_and(|name| asserted.contains(&name));
            pieces.push(piece(if is_asserted { Role::Value } else { Role::Setup }, range, source.of(*node).to_vec()));
        }
    }
    pieces.extend(nodes.iter().filter_map(|node| example_output(source, *node)));
    pieces.sort_by_key(|piece| piece.range.start);
    pieces
}

fn fails(source: &Source, statement: Node<'_>) -> bool {
    let tokens = source.of(statement);
    source.dialect.failure.is_in(&spelling(&tokens[..tokens.len().min(6)]))
}

fn assertion(source: &Source, node: Node<'_>) -> Option<Piece> {
    if is(node, &["assert_statement"]) {
        let claim = children(node).first()?.end_byte();
        return Some(piece(Role::Assertion, node.byte_range(), source.within(node.start_byte()..claim).to_vec()));
    }
    if is(node, kinds::BRANCHES) {
        let body = node.child_by_field_name("consequence")?;
        let range = node.start_byte()..body.start_byte();
        let found = || Piece {
            is_inverted: true,
            ..piece(Role::Assertion, range.clone(), source.within(range.clone()).to_vec())
        };
        return statements(body).into_iter().any(|statement| fails(source, statement)).then(found);
    }
    source.callee(node).filter(|callee| source.dialect.assertion.is_in(callee))?;
    // `expect(value)` goes on with `.toBe(1)`.
    let links =
        ["call_expression", "member_expression", "method_invocation", "selector_expression", "call", "attribute"];
    let chain = ancestors(node).take_while(|above| is(*above, &links) && above.start_byte() == node.start_byte());
    let whole = chain.last().unwrap_or(node);
    Some(piece(Role::Assertion, whole.byte_range(), without_message(source.of(whole))))
}

fn without_message(tokens: &[Token]) -> Vec<Token> {
    static UNARY: Pattern = pattern(r"(?i)(^assert!?|true|false|\.ok|null|none|nil|noerror)$");
    static BINARY: Pattern = pattern(r"(?i)(equals?f?|_eq!|_ne!|same|assertis|assertin|^t\.is)$");
    let Some(open) = tokens.iter().position(|token| token.is("(")) else { return tokens.to_vec() };
    if closer(tokens, open) != Some(tokens.len() - 1) {
        return tokens.to_vec();
    }
    let callee = spelling(&tokens[..open]);
    let mut arguments = split(&tokens[open + 1..tokens.len() - 1], &[","]);
    let handle = arguments.first().is_some_and(|first| matches!(first, [only] if only.is("t")));
    let needed = usize::from(handle)
        + if BINARY.is_in(&callee) {
            2
        } else if UNARY.is_in(&callee) {
            1
        } else {
            arguments.len()
        };
    let is_message = |argument: &[Token]| argument[0].kind == Kind::Text || argument[0].is("msg");
    if arguments.get(needed).is_some_and(|extra| is_message(extra)) {
        arguments.truncate(needed);
    } else if arguments.len() > needed && is_message(arguments[0]) {
        // JUnit 4 has it first.
        arguments.remove(0);
    }
    let kept = arguments.first().zip(arguments.last()).map_or(0..0, |(first, last)| span(first).start..span(last).end);
    let is_kept = |(at, token): &(usize, &Token)| *at <= open || *at == tokens.len() - 1 || covers(&kept, &token.range);
    tokens.iter().enumerate().filter(is_kept).map(|(_, token)| token.clone()).collect()
}

/// The part of `node` that says which cases a test runs over, if it has one.
pub(super) fn driver(source: &Source, node: Node<'_>) -> Option<Range<usize>> {
    static FEEDS: Pattern = pattern(r"parametrize|parameterized|params=|Source\(|^@data\(");
    if is(node, kinds::LOOPS) {
        return Some(node.start_byte()..node.child_by_field_name("body")?.start_byte());
    }
    if is(node, kinds::MARKS) {
        return FEEDS.is_in(&source.spell(node.byte_range())).then(|| node.byte_range());
    }
    match source.callee(node)? {
        callee if callee.ends_with(".each") => Some(node.byte_range()),
        callee if callee.ends_with(".forEach") => node.child_by_field_name("function").map(|list| list.byte_range()),
        _ => None,
    }
}

fn iterated_names<'a>(source: &'a Source, nodes: &[Node<'_>]) -> HashSet<&'a str> {
    nodes.iter().filter_map(|node| driver(source, *node)).flat_map(|range| names(source.within(range))).collect()
}

fn rows<'a>(source: &'a Source, node: Node<'_>, iterated: &HashSet<&str>) -> Vec<&'a [Token]> {
    static ONE_ROW: Pattern = pattern(r"^(#\[(case|test_case)\b|Arguments\.of\(|arguments\()");
    static TABLE_NAME: Pattern = pattern(r"(?i)cases$|^tests$");
    let tokens = source.of(node);
    if is(node, &["attribute_item", "method_invocation"]) && ONE_ROW.is_in(&spelling(&tokens[..tokens.len().min(4)])) {
        return vec![tokens];
    }
    let is_vector =
        is(node, &["token_tree"]) && node.parent().is_some_and(|above| source.callee(above).as_deref() == Some("vec!"));
    if !(is(node, kinds::COLLECTIONS) || is_vector) || tokens.len() < 3 || !tokens[0].opens() {
        return Vec::new();
    }
    let drives = |above: Node<'_>| {
        let name = is(above, kinds::BINDINGS).then(|| source.name_of(above)).flatten();
        name.is_some_and(|name| iterated.contains(name.as_str()) || TABLE_NAME.is_in(&name))
            || driver(source, above).is_some_and(|range| covers(&range, &node.byte_range()))
    };
    if !ancestors(node).take(5).take_while(|above| !is(*above, kinds::BLOCKS)).any(drives) {
        return Vec::new();
    }
    split(&tokens[1..tokens.len() - 1], &[","])
}

/// A row without its `id="..."` or `description: "..."`.
fn without_label(row: &[Token]) -> Vec<Token> {
    let is_label = |at: usize| {
        let is_key = |key: &Token| key.is_any(&["id", "desc", "description", "title", "label"]);
        matches!(&row[..=at], [.., key, sign, text] if is_key(key) && sign.is_any(&["=", ":"]) && text.kind == Kind::Text)
    };
    (0..row.len()).filter(|at| !is_label(*at)).map(|at| row[at].clone()).collect()
}

/// Go compares what an example prints with the comment at its end.
fn example_output(source: &Source, node: Node<'_>) -> Option<Piece> {
    let rest =
        source.text.get(node.start_byte()..).filter(|_| is(node, &["comment"]) && source.path.ends_with(".go"))?;
    let lines = rest.strip_prefix("// Output:")?.lines().take_while(|line| line.trim() != "}");
    let text = lines.map(|line| line.trim().trim_start_matches('/').trim()).collect::<Vec<_>>().join("\n");
    Some(piece(Role::Assertion, node.byte_range(), vec![Token { kind: Kind::Text, text, range: node.byte_range() }]))
}
