//! The scorecard as the page shows it, and the worst examples that its cells lead to.

use anyhow::Result;
use serde::Serialize;

use super::files::{self, File};
use crate::{Example, Glossary, Report, Scorecard, ScorecardCell, ScorecardRow, Term};

#[derive(Serialize)]
pub struct ScorecardView<'a> {
    columns: Vec<Heading<'a>>,
    rows: Vec<Row<'a>>,
    order: &'a str,
    /// What each study's figures are.
    measures: Vec<Term>,
    files: Vec<File>,
}

#[derive(Serialize)]
struct Row<'a> {
    subject: &'a str,
    cells: &'a [Option<ScorecardCell>],
    /// Those that no row above has used. They stand under it, since the foot of the scorecard may be screens away.
    terms: Vec<Term>,
}

#[derive(Serialize)]
struct Heading<'a> {
    /// Names the column in an address.
    heading: String,
    title: &'static str,
    task_set: &'a str,
    question: &'static str,
}

/// Those of one cell, which an address names by its row and column.
#[derive(Serialize)]
pub struct Examples<'a> {
    model: &'a str,
    study: String,
    examples: &'a [Example],
}

impl<'a> ScorecardView<'a> {
    pub fn new(report: &'a Report, unexplained: &mut Glossary) -> Result<Self> {
        let card = &report.scorecard;
        let mut measures = Vec::new();
        for column in &card.columns {
            let measure = Term::new(column.question.title, &[], column.question.measure);
            if !measures.contains(&measure) {
                measures.push(measure);
            }
        }
        let columns = card.columns.iter().map(|column| Heading {
            heading: column.heading(),
            title: column.question.title,
            task_set: &column.task_set,
            question: column.question.text,
        });
        let of_order = unexplained.first_used_in(&card.order);
        let mut rows: Vec<Row> = card.rows.iter().map(|row| Row::new(row, unexplained)).collect();
        if let Some(first) = rows.first_mut() {
            first.terms.splice(..0, of_order);
        }
        let meanings = Vec::from_iter(measures.iter().map(|measure| measure.meaning)).join(" ");
        measures.extend(unexplained.first_used_in(&meanings));
        Ok(Self {
            columns: columns.collect(),
            rows,
            order: &card.order,
            measures,
            files: if card.is_empty() { Vec::new() } else { files::of_scorecard(report)? },
        })
    }
}

impl<'a> Row<'a> {
    fn new(row: &'a ScorecardRow, unexplained: &mut Glossary) -> Self {
        let text = |cell: &ScorecardCell| format!("{} {} {}", cell.verdict, cell.figure, cell.sentence);
        let terms = row.cells.iter().flatten().flat_map(|cell| unexplained.first_used_in(&text(cell))).collect();
        Self { subject: &row.subject, cells: &row.cells, terms }
    }
}

pub fn examples(card: &Scorecard) -> Vec<Examples<'_>> {
    let mut all = Vec::new();
    for (at, column) in card.columns.iter().enumerate() {
        let of_cells = card.cells(at).map(|(row, cell)| Examples {
            model: &row.subject,
            study: column.heading(),
            examples: &cell.examples,
        });
        all.extend(of_cells);
    }
    all
}
