//! Code as tokens, so that layout, comments and the choice of quotes make no difference to a comparison.

use std::ops::Range;

use assayist_syntax::tree_sitter::Node;

use crate::dialect::kinds;

/// Real code nests under a hundred deep. The way up from a node costs its depth, so deeper trees are refused.
const DEEPEST: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    /// Punctuation or a keyword.
    Sign,
    Text,
    Number,
    /// `true`, `false` or `null`.
    Constant,
}

#[derive(Debug, Clone)]
pub struct Token {
    pub kind: Kind,
    pub text: String,
    pub range: Range<usize>,
}

impl Token {
    pub fn is_literal(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Number | Kind::Constant)
    }

    pub fn is_name(&self) -> bool {
        self.kind == Kind::Name
    }

    pub fn is(&self, sign: &str) -> bool {
        self.kind != Kind::Text && self.text == sign
    }

    pub fn is_any(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.is(sign))
    }

    pub fn opens(&self) -> bool {
        self.is_any(&["(", "[", "{"])
    }

    pub fn closes(&self) -> bool {
        self.is_any(&[")", "]", "}"])
    }
}

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c)).filter(|word| !word.is_empty())
}

pub fn has_word(text: &str, word: &str) -> bool {
    let stands_alone =
        |at: usize| !text[..at].ends_with(is_word_char) && !text[at + word.len()..].starts_with(is_word_char);
    text.match_indices(word).any(|(at, _)| stands_alone(at))
}

/// `None` if the tree is too deep.
pub fn read(root: Node<'_>, text: &str) -> Option<Vec<Token>> {
    let (mut tokens, mut cursor, mut depth) = (Vec::new(), root.walk(), 0);
    loop {
        let node = cursor.node();
        let name = node.kind();
        let written = text.get(node.byte_range()).unwrap_or_default();
        let is_docstring = name == "expression_statement" && node.child_count() == 1 && written.ends_with("\"\"\"");
        if name.ends_with("comment") || is_docstring && written.starts_with('"') {
        } else if node.is_named() && kinds::STRINGS.contains(&name) {
            push(&mut tokens, Token { kind: Kind::Text, text: unquoted(written), range: node.byte_range() });
        } else if cursor.goto_first_child() {
            depth += 1;
            if depth > DEEPEST {
                return None;
            }
            continue;
        } else {
            push(&mut tokens, leaf(node, written.trim()));
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(tokens);
            }
            depth -= 1;
        }
    }
}

fn leaf(node: Node<'_>, written: &str) -> Token {
    let (kind, text) = match written {
        "true" | "True" | "false" | "False" => (Kind::Constant, written.to_lowercase()),
        "None" | "null" | "nil" | "nullptr" | "undefined" => (Kind::Constant, "null".to_owned()),
        _ if !node.is_named() => (Kind::Sign, written.to_owned()),
        _ if kinds::NUMBERS.contains(&node.kind()) => (Kind::Number, written.to_lowercase().replace('_', "")),
        _ => (Kind::Name, written.to_owned()),
    };
    Token { kind, text, range: node.byte_range() }
}

fn unquoted(written: &str) -> String {
    let quoted = written.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#').trim_end_matches('#');
    let quote = quoted.chars().next().unwrap_or('"');
    quoted.trim_matches(quote).replace("\\\"", "\"").replace("\\'", "'").replace("\r\n", "\n")
}

/// Leaves out semicolons and trailing commas, and joins a minus sign to its number.
fn push(tokens: &mut Vec<Token>, mut token: Token) {
    if token.kind != Kind::Text && matches!(token.text.as_str(), "" | ";" | "\\") {
        return;
    }
    if token.closes() && tokens.last().is_some_and(|last| last.is(",")) {
        tokens.pop();
    }
    if let [.., before, minus] = tokens.as_slice()
        && token.kind == Kind::Number
        && minus.is("-")
        && before.kind == Kind::Sign
        && !before.closes()
    {
        token = Token { text: format!("-{}", token.text), range: minus.range.start..token.range.end, ..token };
        tokens.pop();
    }
    tokens.push(token);
}

fn join(tokens: &[Token], with_literals: bool) -> String {
    let mut joined = String::new();
    for token in tokens {
        if token.is_literal() && !with_literals {
            joined.push('$');
        } else if token.kind == Kind::Text {
            joined.extend(["\"", token.text.as_str(), "\""]);
        } else {
            if joined.ends_with(is_word_char) && token.text.starts_with(is_word_char) {
                joined.push(' ');
            }
            joined.push_str(&token.text);
        }
    }
    joined
}

/// `assert f("a",1)==true`
pub fn spelling(tokens: &[Token]) -> String {
    join(tokens, true)
}

/// `assert f($,$)==$`
pub fn shape(tokens: &[Token]) -> String {
    join(tokens, false)
}

pub fn literals(tokens: &[Token]) -> Vec<&Token> {
    tokens.iter().filter(|token| token.is_literal()).collect()
}

pub fn names(tokens: &[Token]) -> impl Iterator<Item = &str> {
    tokens.iter().filter(|token| token.is_name()).map(|token| token.text.as_str())
}

pub fn called_names(tokens: &[Token]) -> impl Iterator<Item = &str> {
    tokens.windows(2).filter(|pair| pair[0].is_name() && pair[1].is("(")).map(|pair| pair[0].text.as_str())
}

/// The position of the bracket that closes the one at `open`.
pub fn closer(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    (open..tokens.len()).find(|at| {
        depth += isize::from(tokens[*at].opens()) - isize::from(tokens[*at].closes());
        depth <= 0
    })
}

/// Splits at the `signs` that are inside no bracket.
pub fn split<'a>(tokens: &'a [Token], signs: &[&str]) -> Vec<&'a [Token]> {
    let mut depth = 0;
    let parts = tokens.split(|token| {
        depth += isize::from(token.opens()) - isize::from(token.closes());
        depth == 0 && token.is_any(signs)
    });
    parts.filter(|part| !part.is_empty()).collect()
}

pub fn span(tokens: &[Token]) -> Range<usize> {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.range.start..last.range.end)
}
