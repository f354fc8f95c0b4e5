//! Mutations that need no model.

mod names;
mod noise;
mod placebo;
mod synonyms;
mod underspecify;

use assayist_core::content;

pub use placebo::framed;

use crate::{Kind, Mutant, Prompt};

/// `None` where the prompt has nothing that this kind could change.
pub fn mutate(prompt: &Prompt<'_>, kind: Kind, seed: u64) -> Option<Mutant> {
    let rng = &mut content::rng(seed, &[&kind.to_string()]);
    let mut entry_point = prompt.entry_point.map(str::to_owned);
    let changes = match kind {
        Kind::Lv => {
            let mut changes = Vec::new();
            if let Some((name, renames)) = names::rename_function(prompt, rng) {
                (entry_point, changes) = (Some(name), renames);
            }
            changes.extend(names::rename_parameters(prompt, rng));
            changes.extend(names::drop_annotations(prompt, rng));
            changes.extend(synonyms::replace_terms(prompt, &changes, rng));
            changes
        }
        Kind::LvName => return mutate(prompt, Kind::Lv, seed)?.with_original_name(prompt),
        Kind::Us => Vec::from_iter(underspecify::remove_constraint(prompt, rng)),
        Kind::Sf => noise::corrupt(prompt, rng),
        Kind::Placebo(number) => placebo::disturb(prompt, number, seed),
    };
    Some(Mutant::new(prompt.text, entry_point.as_deref(), changes)).filter(|mutant| !mutant.edits.is_empty())
}

/// The rows of a word list: the text before ` = `, and the alternatives after it.
fn entries(list: &'static str) -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    let rows = list.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" ="));
    rows.map(|(term, others)| (term, others.split('|').map(str::trim).filter(|other| !other.is_empty()).collect()))
}

/// `word` with a capital if `model` has one.
fn cased_like(model: &str, word: &str) -> String {
    let mut letters = word.chars();
    match letters.next() {
        Some(first) if model.starts_with(char::is_uppercase) => first.to_uppercase().chain(letters).collect(),
        _ => word.to_owned(),
    }
}

/// `a` or `an`, whichever goes before `word`.
fn article_for(word: &str) -> &'static str {
    let sounds_a_vowel =
        word.starts_with(['a', 'e', 'i', 'o', 'u']) && !word.starts_with("uni") && !word.starts_with("one");
    if sounds_a_vowel { "an" } else { "a" }
}

/// Where the `a` or `an` that stands straight before `offset` starts.
fn article_before(text: &str, offset: usize) -> Option<usize> {
    let start = text[..offset].strip_suffix(' ')?.trim_end_matches(crate::identifiers::is_name_char).len();
    matches!(&text[start..offset], "a " | "an " | "A " | "An ").then_some(start)
}
