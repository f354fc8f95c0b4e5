//! Broader words for precise ones, the same throughout a prompt, and only where the words around leave one sense.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use assayist_core::content::Rng;
use rand::Rng as _;
use rand::seq::IndexedRandom;
use regex::Regex;

use super::{article_before, article_for, cased_like};
use crate::Prompt;
use crate::edits::{Change, SYNONYM};
use crate::prompt::{overlaps, pattern};

const LONGEST_TERM: usize = 4;
/// The share of a prompt's terms that are replaced.
const SHARE: f64 = 0.85;
/// How many words on each side of a term its row's patterns see.
const CONTEXT_WORDS: usize = 12;
/// Stands for the term among them.
const HERE: &str = "\u{1}";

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
    needs: Option<Regex>,
    ruled_out_by: Option<Regex>,
}

static TERMS: LazyLock<HashMap<String, Term>> = LazyLock::new(|| {
    let mut terms = HashMap::new();
    let rows = include_str!("synonyms.txt").lines().filter(|line| !line.starts_with('#'));
    for (row, rest) in rows.filter_map(|line| line.split_once(" =")) {
        let (part, lemma) = match row.split_once(':') {
            Some(("n", lemma)) => (Part::Noun, lemma),
            Some((_, lemma)) => (Part::Verb, lemma),
            None => (Part::Other, row),
        };
        let (rest, ruled_out_by) = with_context(rest, " ! ");
        let (rest, needs) = with_context(rest, " @ ");
        let stand_ins: Vec<_> = rest.split('|').map(str::trim).filter(|other| !other.is_empty()).collect();
        for ending in ["", "s"] {
            let (stand_ins, needs, ruled_out_by) = (stand_ins.clone(), needs.clone(), ruled_out_by.clone());
            terms.insert(lemma.replace('*', ending), Term { lemma, part, ending, stand_ins, needs, ruled_out_by });
        }
    }
    terms
});

/// A row up to `mark`, and the pattern that follows it.
fn with_context(row: &'static str, mark: &str) -> (&'static str, Option<Regex>) {
    let Some((rest, context)) = row.split_once(mark) else { return (row, None) };
    let source = context.replace('_', HERE).replace(r"\b", r"(?-u:\b)");
    (rest, Some(Regex::new(&source).expect("a valid pattern")))
}

/// `renames` are the changes so far, whose places and new words are taken.
pub fn replace_terms(prompt: &Prompt<'_>, renames: &[Change], rng: &mut Rng) -> Vec<Change> {
    let texts = renames.iter().map(|change| change.after.as_str()).chain([prompt.text]);
    let used = texts.flat_map(|text| pattern!(r"[A-Za-z]+").find_iter(text));
    let mut used: HashSet<String> = used.map(|word| singular(word.as_str())).collect();
    let mut found = terms_in(prompt);
    found.retain(|(span, _)| !renames.iter().any(|rename| overlaps(&rename.span, span)));
    let (fitting, unfit): (Vec<_>, Vec<_>) = found.into_iter().partition(|(span, term)| fits(prompt, span, term));
    // One thing must not end up with two names.
    let kept = unfit.iter().filter(|(_, term)| term.part == Part::Noun);
    let mut chosen: HashMap<&str, Option<&str>> = kept.map(|(_, term)| (stem(term.lemma), None)).collect();
    let mut changes = Vec::new();
    for (span, term) in fitting {
        let stand_in = *chosen.entry(stem(term.lemma)).or_insert_with(|| {
            // Two things must not end up with one name.
            let may_clash = |other: &str| term.part == Part::Noun || TERMS.contains_key(&other.replace('*', ""));
            let is_free = |other: &&&str| !may_clash(other) || !used.contains(&singular(other));
            let free: Vec<_> = term.stand_ins.iter().filter(is_free).copied().collect();
            let stand_in = free.choose(rng).copied().filter(|_| changes.is_empty() || rng.random_bool(SHARE))?;
            used.insert(singular(stand_in));
            Some(stand_in)
        });
        // The rows of an irregular noun have one stand-in each.
        let inflected =
            stand_in.map(|first| *term.stand_ins.iter().find(|own| **own == first).unwrap_or(&term.stand_ins[0]));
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
        "dictionaries" => "dictionary",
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

/// The longest term at each place.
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
            found.push((phrase[0].start..phrase[phrase.len() - 1].end, term));
        }
    }
    found
}

/// Whether the words around it leave a term the sense of its row: "the list", but not "List all" or "a linked list".
fn fits(prompt: &Prompt<'_>, span: &Range<usize>, term: &Term) -> bool {
    let (before, after) = (&prompt.text[..span.start], &prompt.text[span.end..]);
    let mut lead: Vec<_> = before.split_inclusive(char::is_whitespace).rev().take(2 * CONTEXT_WORDS).collect();
    lead.reverse();
    let sequel: String = after.split_inclusive(char::is_whitespace).take(CONTEXT_WORDS).collect();
    let around = format!("{}{HERE}{sequel}", lead.concat()).to_lowercase();
    let around = around.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_shouted = prompt.of(span).chars().skip(1).any(char::is_uppercase);
    let is_in_sense = term.needs.as_ref().is_none_or(|needed| needed.is_match(&around))
        && !term.ruled_out_by.as_ref().is_some_and(|other| other.is_match(&around));
    if is_shouted || !is_in_sense || prompt.of(span).contains('\n') {
        return false;
    }
    let previous = before.split_whitespace().next_back().unwrap_or_default();
    let next = after.lines().next().and_then(|line| line.split_whitespace().next()).unwrap_or_default();
    match term.part {
        Part::Noun => stands_alone(prompt, previous, prompt.of(span), next),
        Part::Verb => {
            let has_particle =
                matches!(next.trim_end_matches(['.', ',']), "out" | "up" | "back" | "to" | "it" | "them");
            !has_particle && !matches!(previous, "a" | "an" | "the" | "each" | "its" | "their" | "of")
        }
        Part::Other => true,
    }
}

/// Whether a noun is no part of a compound, which is likely a term of art, and no verb.
fn stands_alone(prompt: &Prompt<'_>, previous: &str, noun: &str, next: &str) -> bool {
    let leads_a_noun = pattern!(
        r"(?ix) ^\W*(?: an? | the | this | these | those | each | every | any | all | some | no | such | its | their | your | of | in | at
          | from | with | for | one | two | three | many | more | both | given | same | other | another | first | second | last | \S+[-^]th
          | following | above | resulting | remaining | new | original | single | input | integer | non-empty | [01]-indexed | sorted
          | distinct | different | unique | adjacent | good | largest | smallest | maximum | minimum | possible | [a-z0-9] )$"
    );
    let follows_a_noun = pattern!(
        r"(?x) ^(?: [^a-z].* | .{0,2} | .*[_\d\[].* | [a-z]+(?:ed|ing|ly) | and | are | was | were | has | have | that | which | whose | where
          | when | with | without | from | for | into | such | can | will | must | should | may | does | after | before | between | among
          | within | than | modulo | below | once | contains? | consists? | holds? | exists? | equals? | appears? | occurs? )[.,:;]?$"
    );
    let could_be_verb = pattern!(r"^(?i)(list|sum|index|answer|query)s?$").is_match(noun);
    let opens_a_clause =
        !could_be_verb && (previous.ends_with(['.', ',', ':', '-']) || matches!(previous, "and" | "to"));
    let is_named = prompt.parameter_names().contains(&next.trim_end_matches(['.', ',', ':']));
    (leads_a_noun.is_match(previous) || opens_a_clause) && (follows_a_noun.is_match(next) || is_named)
}
