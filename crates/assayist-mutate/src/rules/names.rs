//! Less telling names, and no type annotations.

use std::collections::HashMap;
use std::sync::LazyLock;

use assayist_core::content::Rng;
use rand::Rng as _;
use rand::seq::{IndexedRandom, SliceRandom};

use super::{article_before, article_for, cased_like, entries};
use crate::Prompt;
use crate::edits::{ANNOTATION, Change, FUNCTION_RENAME, VARIABLE_RENAME};
use crate::identifiers::{self, looks_like_code};
use crate::prompt::{overlaps_any, pattern};

type Words = LazyLock<HashMap<&'static str, Vec<&'static str>>>;

static NAME_PARTS: Words = LazyLock::new(|| entries(include_str!("name_parts.txt")).collect());
static PARAMETERS: Words = LazyLock::new(|| entries(include_str!("parameters.txt")).collect());

const PLAIN_NAMES: [[&str; 2]; 6] = [
    ["compute", "result"],
    ["process", "input"],
    ["get", "answer"],
    ["handle", "data"],
    ["work", "out"],
    ["evaluate", "input"],
];

fn is_free(prompt: &Prompt<'_>, name: &str) -> bool {
    identifiers::occurrences(prompt.text, name).next().is_none()
}

fn joined_like(model: &str, is_camel: bool, parts: &[&str]) -> String {
    if !is_camel {
        return parts.join("_");
    }
    let cased =
        parts.iter().enumerate().map(|(position, part)| cased_like(if position == 0 { model } else { "X" }, part));
    cased.collect()
}

/// `name` with broader words for those of its parts that have one.
fn broadened(name: &str, rng: &mut Rng) -> Option<String> {
    let parts: Vec<String> =
        pattern!(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*|\d+").find_iter(name).map(|part| part.as_str().to_lowercase()).collect();
    let mut broader: Vec<&str> = parts
        .iter()
        .map(|part| NAME_PARTS.get(part.as_str()).and_then(|others| others.choose(rng)).copied().unwrap_or(part))
        .collect();
    let has_changed = broader != parts;
    broader.dedup();
    (has_changed && broader.len() > 1).then(|| joined_like(name, !name.contains('_'), &broader))
}

pub fn rename_function(prompt: &Prompt<'_>, rng: &mut Rng) -> Option<(String, Vec<Change>)> {
    let old = prompt.entry_point?;
    let is_camel = !old.contains('_') && (old.contains(char::is_uppercase) || prompt.text.contains("class Solution"));
    let mut plain = PLAIN_NAMES;
    plain.shuffle(rng);
    let mut names = broadened(old, rng).into_iter().chain(plain.iter().map(|parts| joined_like(old, is_camel, parts)));
    let new = names.find(|name| is_free(prompt, name))?;
    // A parameter can have its function's name.
    let is_shared = prompt.parameter_names().contains(&old);
    let mentions = identifiers::function_mentions(prompt.text, old)
        .filter(|span| !is_shared || prompt.text[span.end..].starts_with('('));
    let changes: Vec<_> = mentions.map(|span| Change::new(span, &new, FUNCTION_RENAME)).collect();
    (!changes.is_empty()).then_some((new, changes))
}

/// Renames the parameters whose every mention can be told from an ordinary word, or reads as well with the new name.
pub fn rename_parameters(prompt: &Prompt<'_>, rng: &mut Rng) -> Vec<Change> {
    let Some(header) = &prompt.header else { return Vec::new() };
    // The helpers above the function have parameters of their own.
    let scope = if prompt.is_code { header.span.start.min(prompt.body().start) } else { 0 };
    let literals = prompt.literals();
    let (mut changes, mut taken) = (Vec::new(), Vec::new());
    for old in prompt.parameter_names().into_iter().filter(|name| Some(*name) != prompt.entry_point) {
        let (stem, number) = old.split_at(old.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let mut names: Vec<String> = match PARAMETERS.get(stem) {
            Some(others) => others.iter().map(|other| format!("{other}{number}")).collect(),
            None => broadened(old, rng).filter(|_| looks_like_code(old)).into_iter().collect(),
        };
        // "An array" cannot become "an sequence", nor "words" become "terms" beside "each word".
        let articles: Vec<_> = identifiers::occurrences(prompt.text, old)
            .filter_map(|span| Some(&prompt.text[article_before(prompt.text, span.start)?..span.start - 1]))
            .collect();
        let other_number = old.strip_suffix('s').map_or(format!("{old}s"), str::to_owned);
        if old.len() > 4 && identifiers::occurrences(prompt.text, &other_number).any(|span| span.start >= scope) {
            continue;
        }
        let reads_well = |name: &str| articles.iter().all(|article| article.eq_ignore_ascii_case(article_for(name)));
        names.retain(|name| is_free(prompt, name) && !taken.contains(name) && reads_well(name));
        // `lst1` and `lst2` stay a pair.
        let chosen = if number.is_empty() { names.choose(rng) } else { names.first() };
        let Some(new) = chosen else { continue };
        let mentions = identifiers::occurrences(prompt.text, old).filter(|span| {
            let is_quoted_name = prompt.text[..span.start].ends_with(['`', '\'', '"'])
                && prompt.line_at(span.start).is_some_and(|line| line.is_prose())
                && (old.len() > 1 || prompt.text[..span.start].ends_with('`'));
            span.start >= scope && (is_quoted_name || !overlaps_any(&literals, span))
        });
        changes.extend(mentions.map(|span| Change::new(span, new, VARIABLE_RENAME)));
        taken.push(new.clone());
    }
    changes
}

pub fn drop_annotations(prompt: &Prompt<'_>, rng: &mut Rng) -> Vec<Change> {
    let Some(header) = prompt.header.as_ref().filter(|_| rng.random_bool(0.7)) else { return Vec::new() };
    let annotations = header.parameters.iter().map(|parameter| &parameter.annotation).chain([&header.return_type]);
    annotations.flatten().map(|span| Change::new(span.clone(), "", ANNOTATION)).collect()
}
