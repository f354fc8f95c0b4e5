//! The scorecard as plain text: a grid of verdicts and figures, and under it each cell's sentence and worst examples.

use std::ops::Range;

use super::text::{WIDTH, bullet, printable, wrap};
use crate::{Scorecard, ScorecardCell, ScorecardColumn, ScorecardRow, Tone};

/// Wide enough for `100.0% (43.9–100.0)`. Four such columns leave room for short names beside them.
const USUAL_WIDTH: usize = 20;
/// Wide enough for a column's title.
const NARROWEST: usize = 14;
const GAP: usize = 2;
pub const COLUMNS_A_GRID: usize = 4;
const EXAMPLES_SHOWN: usize = 3;

/// What a cell of the grid holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Cells {
    WithVerdicts,
    /// For many models: the figure alone where it tells enough, marked where it shows a fault.
    Figures,
}

/// Which cells get their sentence.
#[derive(Clone, Copy, PartialEq)]
pub enum Sentences {
    All,
    /// The worst of each column, if it shows a fault.
    Worst,
    None,
}

/// One grid for every four columns.
pub fn grids(card: &Scorecard, cells: Cells) -> String {
    let starts = (0..card.columns.len()).step_by(COLUMNS_A_GRID);
    let grids = starts.map(|start| grid(card, start..card.columns.len().min(start + COLUMNS_A_GRID), cells));
    grids.collect::<Vec<_>>().join("\n")
}

fn paragraphs(cell: Option<&ScorecardCell>, cells: Cells) -> Vec<String> {
    let Some(cell) = cell else { return vec!["Not asked.".to_owned()] };
    match cells {
        Cells::Figures if cell.has_figure() && cell.tone != Tone::Bad => vec![cell.figure.clone()],
        Cells::Figures if cell.has_figure() && cell.verdict.starts_with("Yes") => vec![format!("{} !!", cell.figure)],
        Cells::Figures if cell.has_figure() && cell.verdict.starts_with("Sometimes") => {
            vec![format!("{} !", cell.figure)]
        }
        // No figure tells of a model that refuses everything, or of a fault seen in too few tasks.
        _ => vec![cell.verdict.clone(), cell.figure.clone()],
    }
}

/// As wide as the columns' texts, less what the widest must give up to fit into `room`.
fn fitted(mut widths: Vec<usize>, room: usize) -> Vec<usize> {
    while widths.iter().map(|width| width + GAP).sum::<usize>() > room {
        let Some(widest) = widths.iter_mut().max() else { break };
        *widest -= 1;
    }
    widths
}

fn grid(card: &Scorecard, columns: Range<usize>, cells: Cells) -> String {
    let heading = |column: &ScorecardColumn| {
        let is_only_one = card.columns.iter().filter(|other| other.question == column.question).count() == 1;
        let title = if is_only_one { column.question.title.to_owned() } else { column.heading() };
        vec![title, column.question.text.to_owned()]
    };
    let rows = card.rows.iter().filter(|row| row.cells[columns.clone()].iter().any(Option::is_some));
    let texts = |row: &ScorecardRow| {
        Vec::from_iter(row.cells[columns.clone()].iter().map(|cell| paragraphs(cell.as_ref(), cells)))
    };
    let rows: Vec<(String, Vec<Vec<String>>)> = rows.map(|row| (printable(&row.subject), texts(row))).collect();

    let length = |text: &String| text.chars().count();
    let least = if cells == Cells::Figures { NARROWEST } else { USUAL_WIDTH };
    let widest = |column: usize| rows.iter().flat_map(|(_, texts)| &texts[column]).map(length).fold(least, usize::max);
    // Names too long to stand beside their cells stand above them, and are never shortened.
    let longest_name = rows.iter().map(|(name, _)| length(name)).max().unwrap_or(0);
    let is_beside = longest_name + columns.len() * (USUAL_WIDTH + GAP) <= WIDTH;
    let margin = if is_beside { longest_name } else { 0 };
    let widths = fitted((0..columns.len()).map(widest).collect(), WIDTH - margin);

    let lines = |name: &str, texts: &[Vec<String>]| {
        let wrapped = |(paragraphs, width): (&Vec<String>, &usize)| {
            Vec::from_iter(paragraphs.iter().flat_map(|text| wrap(text, *width)))
        };
        let cells: Vec<Vec<String>> = texts.iter().zip(&widths).map(wrapped).collect();
        let line = |at: usize| {
            let part = |(cell, width): (&Vec<String>, &usize)| {
                format!("{:GAP$}{:width$}", "", cell.get(at).map_or("", String::as_str))
            };
            let parts: String = cells.iter().zip(&widths).map(part).collect();
            format!("{:margin$}{parts}", if at == 0 { name } else { "" }).trim_end().to_owned() + "\n"
        };
        (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect::<String>()
    };
    let mut text = lines("", &Vec::from_iter(card.columns[columns.clone()].iter().map(heading)));
    text += &lines("", &Vec::from_iter(widths.iter().map(|width| vec!["-".repeat(*width)])));
    for (name, texts) in &rows {
        text += &if is_beside { lines(name, texts) } else { format!("{name}\n{}", lines("", texts)) };
    }
    text
}

/// What the figures are. Without `in_full`, only of changes: a share is plain from the question above it.
pub fn legend(card: &Scorecard, in_full: bool) -> String {
    let mut sentences = vec![format!("{} In brackets is a figure's 95% interval.", card.order).trim_start().to_owned()];
    for (at, ScorecardColumn { question, .. }) in card.columns.iter().enumerate() {
        let sentence = format!("{}: {}", question.title, question.measure);
        let has_change = card.cells(at).any(|(_, cell)| cell.baseline.is_some() && cell.has_figure());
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
