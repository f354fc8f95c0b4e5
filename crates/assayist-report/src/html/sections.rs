//! A section of the report as one view of the page: its findings, and a card for each table.

use anyhow::Result;
use serde::Serialize;

use super::files::{self, File, Picture};
use crate::render::View;
use crate::{Finding, Glossary, Report, Section, Table, Term};

/// A longer label wraps.
const WIDEST_LABEL: usize = 36;
/// What a row's heading, and each cell's padding, take in print.
const HEADING_CHARACTERS: usize = 18;
const GAP_CHARACTERS: usize = 2;

#[derive(Serialize)]
pub struct SectionView<'a> {
    /// Its place in the address.
    id: String,
    title: &'a str,
    findings: &'a [Finding],
    terms: Vec<Term>,
    tables: Vec<TableView<'a>>,
}

#[derive(Serialize)]
struct TableView<'a> {
    id: &'a str,
    title: &'a str,
    note: &'a str,
    terms: Vec<Term>,
    /// Those that the view explains further up, for a reader whom a link brings straight here.
    earlier_terms: Vec<Term>,
    view: View,
    /// In characters, of the first columns, which name a row and stay in view.
    label_widths: Vec<usize>,
    /// How wide it is with every line broken that can be, by which print picks a size of type.
    characters: usize,
    charts: Vec<Picture>,
    files: Vec<File>,
}

impl<'a> SectionView<'a> {
    /// A link can lead straight to any view, so each explains its own terms.
    pub fn new(section: &'a Section, report: &Report) -> Result<Self> {
        let mut unexplained = report.glossary.clone();
        let terms = section.findings.iter().flat_map(|finding| unexplained.first_used_in(&finding.text)).collect();
        let tables = section.tables.iter().map(|table| TableView::new(table, report, &mut unexplained));
        Ok(Self {
            id: section.title.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-"),
            title: &section.title,
            findings: &section.findings,
            terms,
            tables: tables.collect::<Result<_>>()?,
        })
    }
}

impl<'a> TableView<'a> {
    fn new(table: &'a Table, report: &Report, unexplained: &mut Glossary) -> Result<Self> {
        let view = View::new(table);
        let is_label = |at: &usize| table.column(&view.columns[*at].title).is_some_and(|column| table.is_label(column));
        let texts = |at: usize| view.rows.iter().map(move |row| row[at].text()).chain([view.columns[at].title.clone()]);
        let width = |at: usize| texts(at).map(|text| text.chars().count()).max().unwrap_or(0).min(WIDEST_LABEL);
        let label_widths: Vec<usize> = (0..view.columns.len()).take_while(is_label).map(width).collect();
        let longest_word = |text: String| text.split(' ').map(|word| word.chars().count()).max().unwrap_or(0);
        let narrowest = |at: usize| texts(at).map(longest_word).max().unwrap_or(0) + GAP_CHARACTERS;
        let characters = HEADING_CHARACTERS + (label_widths.len()..view.columns.len()).map(narrowest).sum::<usize>();
        let terms = unexplained.first_used_in_table(table);
        let mut earlier_terms = report.glossary.clone().first_used_in_table(table);
        earlier_terms.retain(|term| !terms.contains(term));
        Ok(Self {
            id: &table.id,
            title: &table.title,
            note: &table.note,
            terms,
            earlier_terms,
            view,
            label_widths,
            characters,
            charts: table.charts.iter().filter_map(|chart| files::picture(table, chart)).collect(),
            files: files::of_table(report, table)?,
        })
    }
}
