//! Broader words for precise ones, the same throughout a prompt.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use assayist_core::content::Rng;
use rand::Rng as _;
use rand::seq::IndexedRandom;

use super::{article_before, article_for, cased_like, entries};
use crate::Prompt;
use crate::edits::{Change, SYNONYM};
use crate::prompt::{overlaps, pattern};

const LONGEST_TERM: usize = 4;
/// The share of a prompt's terms that are replaced.
const SHARE: f64 = 0.85;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Noun,
    Verb,
    Other,
}

struct Term {
    /// The row of the list, which a singular and its plural share.
    lemma: &'static str,
    part: Part,
    ending: &'static str,
    stand_ins: Vec<&'static str>,
}

static TERMS: LazyLock<HashMap<String, Term>> = LazyLock::new(|| {
    let mut terms = HashMap::new();
    for (row, stand_ins) in entries(include_str!("synonyms.txt")) {
        let (part, lemma) = match row.split_once(':') {
            Some(("n", lemma)) => (Part::Noun, lemma),
            Some((_, lemma)) => (Part::Verb, lemma),
            None => (Part::Other, row),
        };
        for ending in ["", "s"] {
            terms.insert(lemma.replace('*', ending), Term { lemma, part, ending, stand_ins: stand_ins.clone() });
        }
    }
    terms
});

/// `renames` are the changes so far, whose places and new words are taken.
pub fn replace_terms(prompt: &Prompt<'_>, renames: &[Change], rng: &mut Rng) -> Vec<Change> {
    let texts = renames.iter().map(|change| change.after.as_str()).chain([prompt.text]);
    let used = texts.flat_map(|text| pattern!(r"[A-Za-z]+").find_iter(text));
    let mut used: HashSet<String> = used.map(|word| singular(word.as_str())).collect();
    let mut chosen: HashMap<&str, Option<&str>> = HashMap::new();
    let mut changes = Vec::new();
    for (span, term) in terms_in(prompt) {
        if renames.iter().any(|rename| overlaps(&rename.span, &span)) || !fits(prompt, &span, term.part) {
            continue;
        }
        let stand_in = *chosen.entry(stem(term.lemma)).or_insert_with(|| {
            // Two things must not end up with one name.
            let is_free = |other: &&&str| term.part != Part::Noun || !used.contains(&singular(other));
            let free: Vec<_> = term.stand_ins.iter().filter(is_free).copied().collect();
            let stand_in = free.choose(rng).copied().filter(|_| changes.is_empty() || rng.random_bool(SHARE))?;
            used.insert(singular(stand_in));
            Some(stand_in)
        });
        let inflected = stand_in.and_then(|first| term.stand_ins.iter().find(|own| singular(own) == singular(first)));
        changes.extend(inflected.map(|stand_in| replacement(prompt, span, &stand_in.replace('*', term.ending))));
    }
    changes
}

/// What the rows of an irregular plural and its singular have in common.
fn stem(lemma: &str) -> &str {
    match lemma {
        "vertices" => "vertex",
        "indices" | "indexes" => "index",
        "queries" => "query",
        "boxes" => "box",
        "cities" => "city",
        "countries" => "country",
        "people" => "person",
        "parentheses" => "parenthesis",
        regular => regular,
    }
}

fn singular(word: &str) -> String {
    word.trim_end_matches(['*', 's']).to_lowercase()
}

fn replacement(prompt: &Prompt<'_>, span: Range<usize>, stand_in: &str) -> Change {
    let words = cased_like(prompt.of(&span), stand_in);
    let article = article_for(stand_in);
    match article_before(prompt.text, span.start)
        .filter(|&start| !prompt.text[start..span.start - 1].eq_ignore_ascii_case(article))
    {
        Some(start) => {
            Change::new(start..span.end, format!("{} {words}", cased_like(&prompt.text[start..], article)), SYNONYM)
        }
        None => Change::new(span, words, SYNONYM),
    }
}

/// The longest term at each place. One that a line break divides is passed over whole.
fn terms_in(prompt: &Prompt<'_>) -> Vec<(Range<usize>, &'static Term)> {
    let words = prompt.words();
    let (mut found, mut position) = (Vec::new(), 0);
    while position < words.len() {
        let phrases = (1..=LONGEST_TERM).rev().filter_map(|length| words.get(position..position + length));
        let mut unbroken = phrases.filter(|phrase| {
            let gaps = phrase.windows(2).map(|pair| &prompt.text[pair[0].end..pair[1].start]);
            gaps.into_iter().all(|gap| pattern!(r"^( +|[ \t]*\n[ \t/#]*)$").is_match(gap))
        });
        let longest = unbroken.find_map(|phrase| {
            let text = phrase.iter().map(|word| prompt.of(word)).collect::<Vec<_>>().join(" ");
            Some((phrase, TERMS.get(&text.to_lowercase())?))
        });
        position += longest.map_or(1, |(phrase, _)| phrase.len());
        if let Some((phrase, term)) = longest {
            let span = phrase[0].start..phrase[phrase.len() - 1].end;
            if !prompt.of(&span).contains('\n') {
                found.push((span, term));
            }
        }
    }
    found
}

/// Whether the word before it allows a term to be this part of speech: "the list", but not "List all".
fn fits(prompt: &Prompt<'_>, span: &Range<usize>, part: Part) -> bool {
    let previous = prompt.text[..span.start].split_whitespace().next_back().unwrap_or_default().to_lowercase();
    let next = prompt.text[span.end..].split_whitespace().next().unwrap_or_default();
    let is_shouted = prompt.of(span).chars().skip(1).any(char::is_uppercase);
    !is_shouted
        && match part {
            Part::Noun => {
                // "An integer array" would become a pile of nouns.
                let is_attribute = prompt.of(span).ends_with("integer")
                    && pattern!(r"^(array|list|matrix|sequence|pair|triple)").is_match(next);
                let could_be_verb = pattern!(r"^(?i)(list|sum|index|number|answer)s?$").is_match(prompt.of(span));
                let has_object = matches!(next, "the" | "all" | "them" | "each" | "these" | "it");
                !is_attribute
                    && !(could_be_verb
                        && (has_object || matches!(previous.as_str(), "to" | "should" | "must" | "will")))
            }
            Part::Verb => {
                let has_particle =
                    matches!(next, "out" | "up" | "back" | "to" | "it" | "them") || next.starts_with("it.");
                !has_particle && !matches!(previous.as_str(), "a" | "an" | "the" | "each" | "its" | "their" | "of")
            }
            Part::Other => true,
        }
}
