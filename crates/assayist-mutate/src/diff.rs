//! Edits for a rewording that came as plain text, and what they amount to.

use std::collections::BTreeMap;
use std::ops::Range;

use assayist_core::Edit;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::edits::{ANNOTATION, Change, FUNCTION_RENAME, SYNONYM, VARIABLE_RENAME};
use crate::identifiers::{self, is_name_char, looks_like_code};
use crate::prompt::pattern;
use crate::{Kind, Mutant, Prompt, Region, constraint};

impl Mutant {
    /// Finds the edits that turn `original` into `text`, word by word, and names each by rule.
    pub fn from_text(original: &Prompt<'_>, kind: Kind, text: &str) -> Self {
        let entry_point = original.entry_point.map(|name| name_in(text, original.text, name));
        let changes = differences(original.text, text).into_iter().map(|(span, after)| {
            let label = match kind {
                Kind::Lv | Kind::LvName => vague_label(original, &span, after).to_owned(),
                Kind::Us if original.of(&span).contains(char::is_alphanumeric) => constraint::label(original.of(&span)),
                _ => noise_label(original.of(&span), after).to_owned(),
            };
            Change::new(span, after, label)
        });
        Self::new(original.text, entry_point, changes.collect())
    }

    /// The `lv-name` twin of this `lv` mutant. `None` for a task without a function, or if nothing else was changed.
    pub fn with_original_name(&self, original: &Prompt<'_>) -> Option<Self> {
        let (old, new) = original.entry_point.zip(self.entry_point.as_deref())?;
        let mut changes = self.changes();
        for change in &mut changes {
            let places: Vec<_> = if change.after == new {
                identifiers::occurrences(&change.after, new).filter(|_| change.kind == FUNCTION_RENAME).collect()
            } else {
                identifiers::function_mentions(&change.after, new).collect()
            };
            places.into_iter().rev().for_each(|place| change.after.replace_range(place, old));
        }
        Some(Self::new(original.text, Some(old), changes)).filter(|twin| !twin.edits.is_empty())
    }
}

/// What `text` calls the function that `original` calls `name`.
fn name_in<'a>(text: &'a str, original: &str, name: &'a str) -> &'a str {
    let is_new = |found: &&str| identifiers::calls(original, found).next().is_none();
    if identifiers::declared(original).any(|declared| declared == name) {
        let is_kept = identifiers::declared(text).any(|declared| declared == name);
        return identifiers::declared(text).filter(is_new).last().filter(|_| !is_kept).unwrap_or(name);
    }
    let replaced = differences(original, text).into_iter().find(|(span, after)| {
        &original[span.clone()] == name && original[span.end..].starts_with('(') && after.chars().all(is_name_char)
    });
    replaced.map(|(_, after)| after).filter(|after| !after.is_empty()).unwrap_or(name)
}

/// Spans of `old`, each with the text that stands for it in `new`.
fn differences<'a>(old: &str, new: &'a str) -> Vec<(Range<usize>, &'a str)> {
    let split = |text| -> (Vec<&str>, Vec<usize>) {
        let (tokens, mut starts): (Vec<_>, Vec<_>) =
            pattern!(r"\w+|\s+|.").find_iter(text).map(|token| (token.as_str(), token.start())).unzip();
        starts.push(str::len(text));
        (tokens, starts)
    };
    let ((old_tokens, old_starts), (new_tokens, new_starts)) = (split(old), split(new));
    let mut spans: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old_tokens, &new_tokens) {
        let (tag, from, to) = operation.as_tag_tuple();
        let (from, to) = (old_starts[from.start]..old_starts[from.end], new_starts[to.start]..new_starts[to.end]);
        // The place of an insertion or a deletion on its other side follows from what came before.
        let (old_end, new_end) = spans.last().map_or((0, 0), |(from, to)| (from.end, to.end));
        let kept = if tag == DiffTag::Insert { to.start - new_end } else { from.start.saturating_sub(old_end) };
        let (from, to) = (old_end + kept..old_end + kept + from.len(), new_end + kept..new_end + kept + to.len());
        match spans.last_mut() {
            _ if tag == DiffTag::Equal => {}
            // Two changed words side by side are one phrase.
            Some(last) if matches!(&old[old_end..from.start], "" | " ") => {
                (last.0.end, last.1.end) = (from.end, to.end)
            }
            _ => spans.push((from, to)),
        }
    }
    spans.into_iter().map(|(from, to)| (from, &new[to])).collect()
}

fn vague_label(original: &Prompt<'_>, span: &Range<usize>, after: &str) -> &'static str {
    let before = original.of(span);
    let is_one_name = |text: &str| !text.is_empty() && text.chars().all(is_name_char);
    let is_swap = is_one_name(before) && is_one_name(after);
    let is_function = |name| identifiers::function_mentions(original.text, name).any(|mention| mention == *span);
    let is_variable = looks_like_code(before)
        || original.parameter_names().contains(&before)
        || original.text[span.end..].starts_with(['[', '='])
        || before.len() == 1 && before != "a" && before.starts_with(char::is_alphabetic);
    let word_count = |text: &str| text.split_whitespace().count();
    match original.region_at(span.start) {
        _ if is_swap && original.entry_point.is_some_and(is_function) => FUNCTION_RENAME,
        _ if is_swap && is_variable => VARIABLE_RENAME,
        _ if before.split_whitespace().eq(after.split_whitespace()) => "whitespace",
        Region::Signature if pattern!(r"^\w+(:|$)").is_match(before) && is_one_name(after) => VARIABLE_RENAME,
        Region::Signature => ANNOTATION,
        _ if [before, after].iter().all(|text| (1..=2).contains(&word_count(text))) => SYNONYM,
        Region::IoFormat => "io_description",
        Region::Constraints => "constraint_wording",
        Region::Description | Region::Examples => "rephrasing",
    }
}

fn noise_label(before: &str, after: &str) -> &'static str {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    if letters(before) != letters(after) {
        "typo"
    } else if before.split_whitespace().collect::<String>() == after.split_whitespace().collect::<String>() {
        "whitespace"
    } else {
        "delimiter"
    }
}

/// The kind of edit that removed or replaced the most text. White space counts only where nothing else changed.
pub fn main_change(edits: &[Edit]) -> Option<&str> {
    let mut sizes = BTreeMap::<&str, usize>::new();
    for edit in edits {
        *sizes.entry(&edit.kind).or_default() += edit.before.split_whitespace().map(str::len).sum::<usize>();
    }
    sizes.into_iter().max_by_key(|(kind, size)| (*kind != "whitespace", *size)).map(|(kind, _)| kind)
}

/// The characters that the edits insert, delete or replace, as a share of the longer of the two prompts.
pub fn distance(original: &str, mutant: &str, edits: &[Edit]) -> f64 {
    let changed: usize = edits.iter().map(|edit| strsim::levenshtein(&edit.before, &edit.after)).sum();
    changed as f64 / original.chars().count().max(mutant.chars().count()).max(1) as f64
}
