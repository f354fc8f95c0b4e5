//! Parsing with a bound on the work, since replies can hold anything.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use assayist_core::Language;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::{spec, typescript};

/// The lexer gets the text in pieces of this size, so that reading it again and again can be counted.
const PIECE_BYTES: usize = 256;
/// A unit of work is one piece read, or a hundred steps of the parser. Real code needs under a tenth of a unit a byte.
const BASE_WORK: usize = 20_000;
const BYTES_PER_UNIT: usize = 2;
/// Steps of error recovery can each take long, which only a clock shows. Far above what real code needs on a busy machine.
const BASE_TIME: Duration = Duration::from_secs(5);
const TIME_PER_BYTE: Duration = Duration::from_micros(10);

/// Parses `source`. Broken syntax gives a tree with error nodes; `None` means that the parser was stopped because the
/// work grew out of proportion to the text. JSX is part of JavaScript, and TSX is tried where TypeScript has errors.
pub fn parse(language: Language, source: &str) -> Option<Tree> {
    let tree = parse_with(&spec(language).grammar(), source)?;
    if language != Language::TypeScript || !tree.root_node().has_error() {
        return Some(tree);
    }
    let respelt = typescript::respelt(source);
    let may_be_tsx = source.contains("</") || source.contains("/>");
    let (plain, tsx) = (spec(language).grammar(), tree_sitter_typescript::LANGUAGE_TSX.into());
    let readings = [(&tsx, may_be_tsx.then_some(source)), (&plain, respelt.as_deref())];
    Some(readings.into_iter().fold(tree, |best, (grammar, text)| {
        let other = text.filter(|_| best.root_node().has_error()).and_then(|text| parse_with(grammar, text));
        other.filter(|other| errors(other) < errors(&best)).unwrap_or(best)
    }))
}

fn errors(tree: &Tree) -> usize {
    descendants(tree.root_node()).filter(|node| node.is_error() || node.is_missing()).count()
}

fn parse_with(grammar: &tree_sitter::Language, source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).expect("the grammars are built for this version of tree-sitter");
    let work_left = Cell::new(BASE_WORK + source.len() / BYTES_PER_UNIT);
    let spend = || work_left.replace(work_left.get().saturating_sub(1)) > 0;
    let deadline = Instant::now() + BASE_TIME + TIME_PER_BYTE * u32::try_from(source.len()).ok()?;
    let mut progress = |_: &ParseState| {
        if spend() && Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let mut read = |offset: usize, _| {
        let end = source.ceil_char_boundary(offset + PIECE_BYTES);
        source.as_bytes().get(offset..end).filter(|_| spend()).unwrap_or_default()
    };
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    tree.filter(|_| work_left.get() > 0)
}

/// `node` and all below it in source order, without recursion: trees can be deeper than the stack.
pub fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = Some(node.walk());
    std::iter::from_fn(move || {
        let walker = cursor.as_mut()?;
        let node = walker.node();
        if !walker.goto_first_child() {
            while !walker.goto_next_sibling() {
                if !walker.goto_parent() {
                    cursor = None;
                    break;
                }
            }
        }
        Some(node)
    })
}
