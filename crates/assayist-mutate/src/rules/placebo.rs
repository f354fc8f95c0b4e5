//! Changes that no reader would take for a change of the task: neutral framing, wrapping and spacing.

use std::ops::Range;

use assayist_core::content::{self, Rng};
use rand::Rng as _;
use rand::seq::IndexedRandom;

use crate::edits::Change;
use crate::prompt::overlaps_any;
use crate::{Mutant, Prompt};

/// None of them says anything about the task, or about how well it should be done.
const FRAMINGS: [&str; 8] = [
    "Here is the task.",
    "The task is as follows.",
    "This is the problem.",
    "The description follows.",
    "The details are below.",
    "Here is what is needed.",
    "The problem is stated below.",
    "What follows is the task.",
];

/// The three ways take turns, from a start that the seed picks. So a task's placebos differ from each other, while
/// over many tasks each placebo is the same mixture.
pub fn disturb(prompt: &Prompt<'_>, number: u32, seed: u64) -> Vec<Change> {
    let turn = (content::number(seed, &["placebo"]) % 24 + u64::from(number)) as usize;
    let rng = &mut content::rng(seed, &["placebo", &number.to_string()]);
    let mut changes = match turn % 3 {
        0 => Vec::new(),
        1 => wrap(prompt, rng),
        _ => space(prompt, rng),
    };
    // A short prompt has too few gaps to keep further placebos apart.
    if changes.is_empty() || number > 3 {
        let round = (number as usize - 1) / FRAMINGS.len();
        changes.push(frame(prompt, round * FRAMINGS.len() + turn % FRAMINGS.len()));
    }
    changes
}

/// The prompt under a neutral first sentence that differs for each `number`.
pub fn framed(prompt: &Prompt<'_>, number: usize) -> String {
    Mutant::new(prompt.text, None, vec![frame(prompt, number)]).prompt
}

fn frame(prompt: &Prompt<'_>, number: usize) -> Change {
    let spaces = " ".repeat(number / FRAMINGS.len());
    let sentence = FRAMINGS[number % FRAMINGS.len()];
    match prompt.lines.first() {
        Some(line) => Change::new(
            line.span.start..line.span.start,
            format!("{sentence}{spaces}{}", prompt.continuation(line)),
            "framing",
        ),
        None => Change::new(0..0, "\n".repeat(number + 1), "spacing"),
    }
}

/// The single spaces between two plain words.
fn gaps(prompt: &Prompt<'_>) -> Vec<Range<usize>> {
    let words = prompt.words();
    words.windows(2).map(|pair| pair[0].end..pair[1].start).filter(|gap| prompt.of(gap) == " ").collect()
}

/// Breaks the lines of prose at a narrower margin.
fn wrap(prompt: &Prompt<'_>, rng: &mut Rng) -> Vec<Change> {
    let longest = prompt.prose_lines().map(|line| line.span.len()).max().unwrap_or_default().min(120) as u32;
    let width = rng.random_range(longest / 2..=longest * 3 / 4) as usize;
    let (mut changes, mut broken_at) = (Vec::new(), 0);
    for gap in gaps(prompt) {
        let Some(line) = prompt.line_at(gap.start) else { continue };
        if gap.start - line.span.start.max(broken_at) >= width {
            broken_at = gap.end;
            changes.push(Change::new(gap, prompt.continuation(line), "wrapping"));
        }
    }
    changes
}

/// Adds a few spaces at the ends of lines, and between words.
fn space(prompt: &Prompt<'_>, rng: &mut Rng) -> Vec<Change> {
    let literals = prompt.literals();
    let mut places: Vec<_> = prompt.prose_lines().map(|line| line.span.end..line.span.end).collect();
    places.retain(|end| !overlaps_any(&literals, end) && end.end < prompt.text.trim_end().len());
    places.extend(gaps(prompt).choose(rng).map(|gap| gap.start..gap.start));
    places.choose_multiple(rng, 3).map(|place| Change::new(place.clone(), " ", "spacing")).collect()
}
