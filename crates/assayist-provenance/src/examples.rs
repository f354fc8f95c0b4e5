//! The inputs that a solution's author could see, as the scalars in them.

use std::sync::LazyLock;

use regex::Regex;

use crate::comments::pattern;
use crate::literal::Literal;

/// One call or one run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ExampleInput {
    pub input: Vec<String>,
}

/// Words and numbers, in which a literal, a call, JSON and standard input can be compared.
pub(crate) fn tokens(text: &str) -> Vec<String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"-?[0-9]+(?:\.[0-9]+)?|[A-Za-z]+"));
    TOKEN.find_iter(&text.replace("\\n", " ")).map(|token| token.as_str().to_ascii_lowercase()).collect()
}

pub(crate) fn tokens_of(literal: &Literal) -> Vec<String> {
    tokens(&literal.to_string())
}

impl ExampleInput {
    /// From a call such as `add(1, 2)`, a JSON array of arguments, or standard input.
    pub fn new(input: &str) -> Self {
        let is_name = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_');
        let call = input.trim().split_once('(').filter(|(name, rest)| is_name(name) && rest.ends_with(')'));
        Self { input: tokens(call.map_or(input, |(_, arguments)| arguments)) }
    }

    /// The calls of `name` that a statement, a docstring or a comment shows.
    pub fn calls_in(text: &str, name: &str) -> Vec<Self> {
        let opening = format!("{name}(");
        let calls = text.match_indices(&opening).filter(|_| !name.is_empty()).take(200).filter_map(|(at, _)| {
            let rest = text[at + opening.len()..].lines().next()?;
            let mut depth = 1;
            let end = rest.find(|c| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth == 0
            })?;
            Some(Self { input: tokens(&rest[..end]) })
        });
        calls.collect()
    }

    /// Whether `keys` are the whole of this input, in any order.
    pub fn is(&self, keys: &[String]) -> bool {
        let sorted = |tokens: &[String]| {
            let mut tokens = tokens.to_vec();
            tokens.sort();
            tokens
        };
        !keys.is_empty() && keys.len() == self.input.len() && sorted(keys) == sorted(&self.input)
    }
}

/// The part of a statement before its examples.
pub(crate) fn rules_of(statement: &str) -> &str {
    static EXAMPLES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?im-u)^[ \t/*#]*(?:for )?(?:examples?\b|sample input|>>>|assert )"));
    &statement[..EXAMPLES.find(statement).map_or(statement.len(), |found| found.start())]
}
