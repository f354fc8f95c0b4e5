//! One parsed file: its tokens, its definitions, and which part of it is test code.

use std::cell::OnceCell;
use std::ops::Range;

use assayist_core::Language;
use assayist_syntax::tree_sitter::{Node, Tree};
use assayist_syntax::{descendants, spec};

use crate::dialect::{Dialect, dialect, kinds};
use crate::pattern::{Pattern, pattern};
use crate::tokens::{self, Token, spelling};

pub struct Source {
    pub path: String,
    pub text: String,
    pub language: Language,
    pub dialect: &'static Dialect,
    pub tokens: Vec<Token>,
    /// The whole of a test file, or the items of a Rust file that are compiled for tests only.
    pub test_code: Vec<Range<usize>>,
    tree: Tree,
    definitions: OnceCell<Vec<Definition>>,
}

/// A function, a type, or a value outside any function.
pub struct Definition {
    pub name: String,
    pub range: Range<usize>,
    /// It is reached through a value: `value.name`.
    pub is_member: bool,
    /// It holds methods that run only where they are named.
    pub is_class: bool,
}

pub fn language_of(path: &str) -> Option<Language> {
    let (_, extension) = path.rsplit_once('.')?;
    let language = Language::ALL.into_iter().find(|language| language.extensions().contains(&extension))?;
    // The grammar of C++ reads C as well, and a `.h` file may be either.
    Some(if language == Language::C { Language::Cpp } else { language })
}

pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.kind().ends_with("comment")).collect()
}

/// The statements of a block, or the one statement that stands in its place.
pub fn statements(node: Node<'_>) -> Vec<Node<'_>> {
    let mut found = vec![node];
    while let [only] = found[..]
        && kinds::BLOCKS.contains(&only.kind())
    {
        found = children(only);
    }
    found
}

pub fn is(node: Node<'_>, kinds: &[&str]) -> bool {
    node.is_named() && kinds.contains(&node.kind())
}

pub fn covers(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

/// A node with the Python decorators or Rust attributes before it.
pub fn with_marks(node: Node<'_>) -> Range<usize> {
    let before = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let marks = before.take_while(|mark| is(*mark, &["decorator", "attribute_item", "comment", "line_comment"]));
    marks.filter(|mark| is(*mark, kinds::MARKS)).last().unwrap_or(node).start_byte()..node.end_byte()
}

impl Source {
    pub fn parse(path: &str, text: &str, is_test_file: bool) -> Option<Self> {
        static FOR_TESTS: Pattern = pattern(r"#\[(cfg\((all\()?test\b|(\w+::)*test[\](])");
        let language = language_of(path)?;
        let tree = assayist_syntax::parse(language, text)?;
        let mut source = Self {
            path: path.to_owned(),
            text: text.to_owned(),
            language,
            dialect: dialect(language),
            tokens: tokens::read(tree.root_node(), text)?,
            test_code: Vec::new(),
            tree,
            definitions: OnceCell::new(),
        };
        // A task may list a Rust source file among its tests for the sake of the module at its end.
        if language == Language::Rust && (!is_test_file || !crate::paths::is_test(path)) {
            let items = source.nodes().filter(|node| is(*node, &["mod_item", "function_item"]));
            let is_for_tests =
                |item: &Node<'_>| FOR_TESTS.is_in(&source.spell(with_marks(*item).start..item.start_byte()));
            source.test_code = items.filter(is_for_tests).map(with_marks).collect();
        } else if is_test_file {
            source.test_code.push(0..text.len());
        }
        Some(source)
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        descendants(self.tree.root_node()).filter(Node::is_named)
    }

    pub fn node_at(&self, range: &Range<usize>) -> Option<Node<'_>> {
        self.tree.root_node().named_descendant_for_byte_range(range.start, range.end)
    }

    pub fn within(&self, range: Range<usize>) -> &[Token] {
        let start = self.tokens.partition_point(|token| token.range.end <= range.start);
        let end = self.tokens.partition_point(|token| token.range.start < range.end);
        &self.tokens[start..end.max(start)]
    }

    pub fn of(&self, node: Node<'_>) -> &[Token] {
        self.within(node.byte_range())
    }

    pub fn spell(&self, range: Range<usize>) -> String {
        spelling(self.within(range))
    }

    pub fn is_test_code(&self, offset: usize) -> bool {
        self.test_code.iter().any(|range| range.contains(&offset))
    }

    /// The tokens outside test code.
    pub fn product_tokens(&self) -> impl Iterator<Item = &Token> {
        self.tokens.iter().filter(|token| !self.is_test_code(token.range.start))
    }

    pub fn is_function(&self, node: Node<'_>) -> bool {
        is(node, spec(self.language).functions)
    }

    pub fn function_around<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        ancestors(node).find(|above| self.is_function(*above))
    }

    /// The end of what a call calls, such as `self.assertEqual` or `assert_eq!`.
    pub fn callee(&self, node: Node<'_>) -> Option<String> {
        if !is(node, spec(self.language).calls) {
            return None;
        }
        let arguments = node.child_by_field_name("arguments").or_else(|| children(node).pop())?;
        let callee = self.within(node.start_byte()..arguments.start_byte());
        Some(tokens::shape(&callee[callee.len().saturating_sub(7)..]))
    }

    /// The name that a function, type or binding defines. An anonymous function has that of its binding.
    pub fn name_of(&self, node: Node<'_>) -> Option<String> {
        let field = |node| {
            ["name", "declarator", "left", "pattern", "key"]
                .iter()
                .find_map(|name| Node::child_by_field_name(&node, name))
        };
        let holder = || {
            node.parent()
                .filter(|above| is(*above, &["variable_declarator", "assignment", "assignment_expression", "pair"]))
        };
        let mut name = field(node).or_else(|| field(holder()?))?;
        while let Some(inner) = name.child_by_field_name("declarator").or_else(|| name.child_by_field_name("name")) {
            name = inner;
        }
        match self.of(name) {
            all @ [first, ..] if first.is("operator") => Some(spelling(all)),
            [.., last] if last.is_name() => Some(last.text.clone()),
            _ => None,
        }
    }

    pub fn definitions(&self) -> &[Definition] {
        self.definitions.get_or_init(|| {
            let types = spec(self.language).types;
            let define = |node: Node<'_>| {
                let is_value = is(node, kinds::BINDINGS) || is(node, &["preproc_def", "preproc_function_def"]);
                let is_type = is(node, types) || is(node, &["type_spec", "macro_definition"]);
                if !(self.is_function(node) || is_type || is_value && self.function_around(node).is_none()) {
                    return None;
                }
                let is_member = is(node, &["method_declaration"])
                    || ancestors(node)
                        .take(3)
                        .any(|above| is(above, types) || is(above, &["object", "assignment_expression"]));
                // A trait's methods are called through operators and macros, wherever the type is used.
                let implementer = node.child_by_field_name("trait").and(node.child_by_field_name("type"));
                let name = match implementer {
                    Some(implementer) => tokens::names(self.of(implementer)).next()?.to_owned(),
                    None => self.name_of(node)?,
                };
                Some(Definition {
                    name,
                    range: with_marks(node),
                    is_member,
                    is_class: is_type && implementer.is_none(),
                })
            };
            self.nodes().filter_map(define).collect()
        })
    }

    /// The name of the innermost definition around `offset`, or none.
    pub fn name_around(&self, offset: usize) -> String {
        let around = self.definitions().iter().rfind(|definition| definition.range.contains(&offset));
        around.map(|definition| definition.name.clone()).unwrap_or_default()
    }

    /// The tokens of each line.
    pub fn lines(&self) -> impl Iterator<Item = &[Token]> {
        let is_joined = |gap: &str| !gap.contains('\n');
        self.tokens.chunk_by(move |a, b| {
            self.text.get(a.range.end..b.range.start).is_some_and(is_joined)
                && !self.text[a.range.clone()].ends_with('\n')
        })
    }
}
