//! Replies that hold no answer at all: text that repeats itself in a loop, and code that is nothing but a placeholder.

use std::collections::HashSet;

use super::layout::Layout;

pattern!(PLACEHOLDER = &assayist_syntax::placeholders::in_empty_code());
pattern!(
    /// A line that does no work: a declaration, a bracket, a constant result or a way of giving up.
    SCAFFOLD = r"(?x) ^(?:\W*|pass|return\W*(?:\w+\W*){0,2}|.*\{|.*(?:todo!|unimplemented!|panic).*
      | (?:def|class|import|from|use|package|\#include|raise|throw)\b.*)$"
);

const PHRASE_WORDS: usize = 4;
const FEWEST_WORDS: usize = 30;
/// Only the end is read, since a model that falls into a loop does not leave it.
const LAST_WORDS: usize = 120;
/// How often the average phrase comes back in a loop.
const REPEATS: usize = 5;

pub fn repeats_itself(text: &str) -> bool {
    let words = text.rsplit(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(LAST_WORDS);
    let words: Vec<_> = words.collect();
    let is_table = words.iter().all(|word| word.chars().all(|c| c.is_ascii_digit()));
    let phrases: HashSet<_> = words.windows(PHRASE_WORDS).collect();
    words.len() >= FEWEST_WORDS && !is_table && phrases.len() * REPEATS <= words.len()
}

/// Where the code has a placeholder, if it has nothing else that does work.
pub fn placeholder(layout: &Layout<'_>) -> Option<usize> {
    let works = layout.syntax.lines().any(|line| !SCAFFOLD.is_match(line.trim()));
    let mut marks = layout.snippets.iter().filter_map(|snippet| {
        Some(snippet.range.start + PLACEHOLDER.find(&layout.text[snippet.range.clone()])?.end() - 1)
    });
    marks.next().filter(|_| !works)
}
