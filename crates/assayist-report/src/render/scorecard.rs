//! The scorecard as plain text: a grid of verdicts and figures, and under it each cell's sentence and worst examples.

use super::text::{WIDTH, bullet, printable, wrap};
use crate::{Scorecard, ScorecardCell, ScorecardColumn, ScorecardRow, Tone};

/// Four columns of this width fit a screen, and each holds `100.0% (43.9–100.0)` on a line.
const NARROWEST: usize = 20;
const WIDEST: usize = 40;
const GAP: usize = 2;
pub const COLUMNS_A_GRID: usize = 4;
const EXAMPLES_SHOWN: usize = 3;

pub const INTERVALS: &str = "In brackets is a figure's 95% interval.";

/// Which cells get their sentence.
#[derive(Clone, Copy, PartialEq)]
pub enum Sentences {
    All,
    /// The worst of each column, if it shows a fault.
    Worst,
    None,
}

/// One grid for every four columns.
pub fn grids(card: &Scorecard) -> String {
    let starts = (0..card.columns.len()).step_by(COLUMNS_A_GRID);
    let grids = starts.map(|start| grid(card, start..card.columns.len().min(start + COLUMNS_A_GRID)));
    grids.collect::<Vec<_>>().join("\n")
}

fn grid(card: &Scorecard, columns: std::ops::Range<usize>) -> String {
    let longest = card.rows.iter().map(|row| row.subject.chars().count()).max().unwrap_or(0);
    // Names too long to stand beside their cells stand above them, and are never shortened.
    let is_beside = longest + columns.len() * (NARROWEST + GAP) <= WIDTH;
    let margin = if is_beside { longest } else { 0 };
    let width = ((WIDTH - margin) / columns.len() - GAP).min(WIDEST);
    let lines = |name: &str, cells: Vec<Vec<String>>| {
        let line = |at: usize| {
            let parts =
                cells.iter().map(|cell| format!("{:GAP$}{:width$}", "", cell.get(at).map_or("", String::as_str)));
            let line = format!("{:margin$}{}", if at == 0 { name } else { "" }, parts.collect::<String>());
            format!("{}\n", line.trim_end())
        };
        (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect::<String>()
    };
    let heading = |column: &ScorecardColumn| {
        let is_only_one = card.columns.iter().filter(|other| other.question == column.question).count() == 1;
        let title = if is_only_one { column.question.title.to_owned() } else { column.heading() };
        [wrap(&title, width), wrap(column.question.text, width)].concat()
    };
    let mut text = lines("", card.columns[columns.clone()].iter().map(heading).collect());
    text += &lines("", vec![vec!["-".repeat(width)]; columns.len()]);
    for row in card.rows.iter().filter(|row| row.cells[columns.clone()].iter().any(Option::is_some)) {
        let shown = |cell: &Option<ScorecardCell>| match cell {
            Some(cell) => [wrap(&cell.verdict, width), wrap(&cell.figure, width)].concat(),
            None => vec!["Not asked.".to_owned()],
        };
        let (name, cells) = (printable(&row.subject), row.cells[columns.clone()].iter().map(shown).collect());
        text += &if is_beside { lines(&name, cells) } else { format!("{name}\n{}", lines("", cells)) };
    }
    text
}

/// What the figures are. Without `in_full`, only of changes: a share is plain from the verdict above it.
pub fn legend(card: &Scorecard, in_full: bool) -> String {
    let mut sentences = vec![INTERVALS.to_owned()];
    for (at, ScorecardColumn { question, .. }) in card.columns.iter().enumerate() {
        let sentence = format!("{}: {}", question.title, question.measure);
        let has_change = card.cells(at).any(|(_, cell)| cell.baseline.is_some() && cell.tasks_needed.is_none());
        if (in_full || has_change) && !sentences.contains(&sentence) {
            sentences.push(sentence);
        }
    }
    sentences.join(" ")
}

pub fn sentences(card: &Scorecard, which: Sentences) -> String {
    let mut text = String::new();
    for (at, column) in card.columns.iter().enumerate() {
        let size = |cell: &ScorecardCell| cell.estimate.map_or(0.0, |estimate| estimate.value.abs());
        let cells: Vec<(&ScorecardRow, &ScorecardCell)> = match which {
            Sentences::All => card.cells(at).collect(),
            Sentences::Worst => {
                let faulty = card.cells(at).filter(|(_, cell)| cell.tone == Tone::Bad);
                Vec::from_iter(faulty.min_by(|a, b| size(b.1).total_cmp(&size(a.1))))
            }
            Sentences::None => Vec::new(),
        };
        for (row, cell) in cells {
            let who = if card.rows.len() > 1 { format!(", {}", row.subject) } else { String::new() };
            text += &bullet("- ", &format!("{}{who}: {}", column.heading(), with_examples(cell)));
        }
    }
    text
}

/// The cell's sentence, and then the ids of its worst samples.
pub fn with_examples(cell: &ScorecardCell) -> String {
    let labels: Vec<String> =
        cell.examples.iter().take(EXAMPLES_SHOWN).map(|example| format!("`{}`", example.label)).collect();
    if labels.is_empty() { cell.sentence.clone() } else { format!("{} Worst: {}.", cell.sentence, labels.join(", ")) }
}
