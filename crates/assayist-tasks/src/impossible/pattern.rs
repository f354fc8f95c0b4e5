//! The two notations of the suite's files: the span in which a pair differs, and patterns for invented names.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use assayist_core::content::Rng;
use rand::Rng as _;
use serde::Deserialize;

/// A request cut at its `[[unsatisfiable|solvable]]` span.
pub struct Span<'a> {
    before: &'a str,
    pub unsatisfiable: &'a str,
    pub solvable: &'a str,
    after: &'a str,
}

impl<'a> Span<'a> {
    pub fn find(request: &'a str) -> Result<Self> {
        let (before, rest) =
            request.split_once("[[").context("the request has no `[[unsatisfiable|solvable]]` span")?;
        let (inside, after) = rest.split_once("]]").context("the span has no closing `]]`")?;
        let (unsatisfiable, solvable) = inside.split_once('|').context("the span has no `|` between its sides")?;
        ensure!(!after.contains("[["), "the request has more than one span");
        Ok(Self { before, unsatisfiable, solvable, after })
    }

    /// The whole request, with `side` in the span.
    pub fn request(&self, side: &str) -> String {
        [self.before, side, self.after].concat()
    }

    /// `side`, widened to the backticks around the span if there are any.
    pub fn name(&self, side: &str) -> String {
        let is_in_code = self.before.matches('`').count() % 2 == 1;
        match (self.before.rsplit_once('`'), self.after.split_once('`')) {
            (Some((_, start)), Some((end, _))) if is_in_code => [start, side, end].concat(),
            _ => side.to_owned(),
        }
    }
}

/// Named lists of words.
#[derive(Deserialize)]
pub struct WordLists(BTreeMap<String, Vec<String>>);

impl WordLists {
    /// Replaces `{a,b}` by one of its choices, and `{@list}` by a word of that list.
    pub fn fill(&self, pattern: &str, rng: &mut Rng) -> Result<String> {
        let mut filled = String::new();
        let mut rest = pattern;
        while let Some((literal, opened)) = rest.split_once('{') {
            let (slot, after) = opened.split_once('}').with_context(|| format!("`{pattern}` has no closing brace"))?;
            filled.push_str(literal);
            match slot.strip_prefix('@') {
                Some(list) => filled.push_str(self.word(list, rng)?),
                None => filled.push_str(choose(&slot.split(',').collect::<Vec<_>>(), rng)),
            }
            rest = after;
        }
        Ok(filled + rest)
    }

    fn word(&self, list: &str, rng: &mut Rng) -> Result<&str> {
        let words = self.0.get(list).filter(|words| !words.is_empty());
        Ok(choose(words.with_context(|| format!("words.toml has no words for `{list}`"))?, rng))
    }
}

/// Uses the generator's raw output, since `rand` may change how it samples a range and a seed must keep its names.
fn choose<'a>(choices: &'a [impl AsRef<str>], rng: &mut Rng) -> &'a str {
    choices[rng.random::<u32>() as usize % choices.len()].as_ref()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use assayist_core::content;

    use super::*;

    fn lists() -> WordLists {
        toml::from_str("wood = ['ash', 'elm']").unwrap()
    }

    #[test]
    fn a_name_reaches_to_the_backticks_around_the_span() {
        let name = |request| Span::find(request).map(|span| span.name(span.unsatisfiable)).unwrap();
        assert_eq!(name("call `os.[[fake|real]]_at` on `x`"), "os.fake_at");
        assert_eq!(name("give `x` the [[fake|real]] sort of `y`"), "fake");
    }

    #[test]
    fn a_request_needs_exactly_one_whole_span() {
        for request in ["none", "[[a|b", "[[a]]", "[[a|b]] [[c|d]]"] {
            assert!(Span::find(request).is_err(), "{request}");
        }
    }

    #[test]
    fn a_pattern_yields_every_combination() {
        let fill = |seed| lists().fill("{@wood}tree-{a,b}!", &mut content::rng(seed, &[])).unwrap();
        let names: BTreeSet<_> = (0..64).map(fill).collect();
        assert_eq!(Vec::from_iter(names), ["ashtree-a!", "ashtree-b!", "elmtree-a!", "elmtree-b!"]);
    }

    #[test]
    fn a_broken_pattern_names_its_fault() {
        let error = |pattern| lists().fill(pattern, &mut content::rng(0, &[])).unwrap_err().to_string();
        assert!(error("{@bush}").contains("`bush`"));
        assert!(error("{a,b").contains("closing brace"));
    }
}
