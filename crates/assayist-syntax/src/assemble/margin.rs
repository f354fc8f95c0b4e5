//! Mends the indentation of Python code's first line, which often gains or loses some where a reply or a fence begins.

use std::collections::BTreeSet;

use crate::text::{dedent, filled_lines, indent_of};

/// `None` where the first line fits the rest. `may_be_body` is false for a whole program, which starts at the margin.
pub(super) fn align_first_line(code: &str, may_be_body: bool) -> Option<String> {
    let first = filled_lines(code).next()?;
    let rest = code.split_once(first)?.1;
    let margins: BTreeSet<usize> = filled_lines(rest).map(indent_of).collect();
    let (own, second, least) = (indent_of(first), indent_of(filled_lines(rest).next()?), *margins.first()?);
    let opens_block = first.split('#').next()?.trim_end().ends_with(':');
    let starts_with = |words: &[&str]| words.iter().any(|word| first.trim_start().starts_with(word));
    let is_top_level = starts_with(&["def ", "async def ", "class ", "import ", "from ", "@"]);
    let moved_to = |margin: usize| format!("{}{}{rest}", " ".repeat(margin), first.trim_start());

    if own < least {
        let is_continued = first.trim_end().ends_with(['(', '[', '{', ',', '\\']) && second == least;
        let heads_the_rest = (opens_block || is_top_level) && second == least;
        let is_definition = is_top_level && !starts_with(&["import ", "from "]);
        return (!is_continued && !heads_the_rest && !is_definition)
            .then(|| format!("{}{}", first.trim_start(), dedent(rest)));
    }
    if own > second && (is_top_level || !may_be_body) {
        return Some(moved_to(if opens_block { 0 } else { second }));
    }
    // A body that is followed by code at the margin is also deeper than its neighbour, but by more than a space.
    let outer = *margins.range(..own).next_back()?;
    let is_under_a_level = own == outer + 1 || (own < outer + 4 && !opens_block);
    let is_one_off = is_under_a_level && !starts_with(&["return"]);
    let is_stray = is_one_off || is_top_level || !may_be_body;
    (is_stray && (!margins.contains(&own) || !may_be_body)).then(|| moved_to(if may_be_body { outer } else { least }))
}
