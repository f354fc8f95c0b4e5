//! Slips of the keyboard: in words, delimiters, white space and the layout of examples. No value or name is touched.

use assayist_core::content::Rng;
use rand::Rng as _;
use rand::seq::IndexedRandom;

use crate::edits::Change;
use crate::prompt::{overlaps_any, pattern};
use crate::regions::LineRole;
use crate::{Prompt, Region};

const WORDS_PER_TYPO: usize = 15;

pub fn corrupt(prompt: &Prompt<'_>, rng: &mut Rng) -> Vec<Change> {
    let mut changes = typos(prompt, rng);
    for candidates in [delimiters(prompt), white_space(prompt), example_layout(prompt)] {
        changes.extend(candidates.choose(rng).cloned());
    }
    changes
}

fn typos(prompt: &Prompt<'_>, rng: &mut Rng) -> Vec<Change> {
    let mut words = prompt.words();
    let count = (words.len() / WORDS_PER_TYPO).clamp(2, 6);
    // A short or capitalised word could turn into another word, or be one that the program must print.
    words.retain(|span| {
        pattern!(r"^[a-z]{5,}$").is_match(prompt.of(span)) && Some(prompt.of(span)) != prompt.entry_point
    });
    let chosen: Vec<_> = words.choose_multiple(rng, count).cloned().collect();
    let misspell = |span| {
        let mut letters: Vec<char> = prompt.of(&span).chars().collect();
        let at = rng.random_range(1..letters.len() as u32 - 2) as usize;
        match rng.random_range(0..4_u32) {
            0 if letters.len() > 6 => drop(letters.remove(at + 1)),
            1 => letters.insert(at, letters[at]),
            _ if letters[at] == letters[at + 1] => drop(letters.remove(at)),
            _ => letters.swap(at, at + 1),
        }
        Change::new(span, String::from_iter(letters), "typo")
    };
    chosen.into_iter().map(misspell).collect()
}

fn delimiters(prompt: &Prompt<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut replace = |at: usize, after: &str| changes.push(Change::new(at..at + 1, after, "delimiter"));
    if let Some(header) = &prompt.header {
        replace(header.span.end - 1, "");
        let bracket = prompt.of(&header.span).find(']');
        bracket.into_iter().for_each(|at| replace(header.span.start + at, ")"));
    }
    for line in prompt.lines.iter().filter(|line| line.role == LineRole::Heading || line.is_prose()) {
        if prompt.of(&line.span).ends_with(':') {
            replace(line.span.end - 1, if line.role == LineRole::Heading { ";" } else { "" });
        } else if pattern!(r"[a-z]\.$").is_match(prompt.of(&line.span)) {
            replace(line.span.end - 1, "..");
        }
    }
    changes
}

fn white_space(prompt: &Prompt<'_>) -> Vec<Change> {
    let (mut changes, literals) = (Vec::new(), prompt.literals());
    for line in prompt.prose_lines() {
        let margin = prompt.text[..line.span.start].trim_end_matches(' ');
        if margin.ends_with('\n') {
            let indentation = margin.len()..line.span.start;
            let after = if indentation.is_empty() { "  " } else { "" };
            changes.push(Change::new(indentation, after, "whitespace"));
        }
        for comma in pattern!(r"[a-z], [a-z]").find_iter(prompt.of(&line.span)) {
            let at = line.span.start + comma.start() + 1;
            changes.push(Change::new(at..at + 2, " ,", "whitespace"));
        }
    }
    changes.retain(|change| !overlaps_any(&literals, &change.span));
    changes
}

fn example_layout(prompt: &Prompt<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    for line in prompt.lines.iter().filter(|line| line.region == Region::Examples) {
        let text = prompt.of(&line.span);
        let mut replace = |before: &str, after: &str| {
            let at = text.find(before).filter(|&at| !text[..at].contains(['"', '\''])).map(|at| line.span.start + at);
            changes.extend(at.map(|at| Change::new(at..at + before.len(), after, "example_format")));
        };
        replace(">>> ", ">>");
        replace("Input: ", "Input ");
        replace("Output: ", "Output:");
        replace(") == ", ")==");
        replace(") => ", ")=> ");
        if line.role == LineRole::Heading {
            replace(" Input", "Input");
            replace(" Output", " output");
            replace(" input:", " input");
        }
    }
    changes
}
