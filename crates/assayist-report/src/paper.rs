//! What an author does with a report: keeps some rows of its tables, and takes one of them as a figure.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use crate::drawing::{self, ImageFormat};
use crate::{Cell, Chart, Report, Table, render, words};

/// About the height of a page's text, in points.
const PAGE_HEIGHT: f32 = 650.0;

pub struct FigureOptions<'a> {
    pub format: ImageFormat,
    pub millimetres: f32,
    /// The kind of chart, where it is not the table's first.
    pub chart: Option<&'a str>,
}

pub struct Figure {
    pub bytes: Vec<u8>,
    /// What its author should know and the picture does not say, the report's caveats among it.
    pub warnings: Vec<String>,
}

impl Report {
    fn tables_mut(&mut self) -> impl Iterator<Item = &mut Table> {
        self.sections.iter_mut().flat_map(|section| &mut section.tables)
    }

    /// Keeps the rows that have, in each of these columns, one of the values given for it. No figure is recomputed.
    pub fn keep_rows(&mut self, wanted: &[(String, String)]) -> Result<()> {
        ensure!(wanted.is_empty() || !self.names_scorecard, "--where is not for the scorecard; --model picks its rows");
        let keys: BTreeSet<&String> = wanted.iter().map(|(key, _)| key).collect();
        for table in self.tables_mut() {
            let mut filters = Vec::new();
            for &key in &keys {
                let values = wanted.iter().filter(|(other, _)| other == key).map(|(_, value)| value.as_str());
                filters.push(row_filter(table, key, &Vec::from_iter(values))?);
            }
            table.retain(|row| filters.iter().all(|(column, cells)| cells.contains(&row[*column])));
            ensure!(!table.rows().is_empty(), "no row of `{}` has all those values", table.id);
        }
        Ok(())
    }

    /// Has LaTeX tables written as the other formats write them: a row a condition, with intervals.
    pub fn keep_tables_long(&mut self) {
        self.tables_mut().for_each(|table| table.spread = None);
    }

    /// The ids of the tables that can be drawn, for a message.
    pub fn drawable_tables(&self) -> String {
        let drawable = self.tables().filter(|table| !drawing::charts(table).is_empty());
        words::list(&Vec::from_iter(drawable.map(|table| &table.id)), usize::MAX)
    }

    /// Draws the report's first table.
    pub fn figure(&self, options: &FigureOptions<'_>) -> Result<Figure> {
        ensure!(!self.names_scorecard, "`scorecard` has nothing to draw; `--format latex` writes it as a table");
        let table = self.tables().next().context("there is no table to draw")?;
        let canvas = drawing::draw(table, chosen_chart(table, options.chart)?, options.format, options.millimetres)?;
        let mut warnings = self.caveats.clone();
        warnings.extend(self.spelled_out(|letter| options.format.shows(letter), "the figure"));
        if canvas.height() > PAGE_HEIGHT {
            warnings.push("The figure is taller than a page; `--where COLUMN=VALUE` keeps fewer rows.".to_owned());
        }
        Ok(Figure { bytes: canvas.bytes()?, warnings })
    }

    pub fn latex_warning(&self) -> Option<String> {
        self.spelled_out(render::latex_shows, "pdfLaTeX")
    }

    fn spelled_out(&self, shows: impl Fn(char) -> bool, medium: &str) -> Option<String> {
        let scorecard = self.scorecard.to_table();
        let texts =
            self.tables().chain([&scorecard]).flat_map(|table| table.rows().iter().flatten()).map(Cell::headline);
        let letters: BTreeSet<char> = texts.collect::<String>().chars().filter(|letter| !shows(*letter)).collect();
        let codes: Vec<String> = letters.into_iter().map(drawing::code_point).collect();
        let listed = words::list(&codes, 5);
        (!codes.is_empty()).then(|| format!("Characters that {medium} cannot show are written as {listed}."))
    }
}

/// The label column that `key` names, and those of its cells that are among `values`, letter case aside.
fn row_filter(table: &Table, key: &str, values: &[&str]) -> Result<(usize, Vec<Cell>)> {
    let keys = table.keys();
    let labels: Vec<usize> = (0..keys.len()).filter(|&column| table.is_label(column)).collect();
    let Some(&column) = labels.iter().find(|&&column| keys[column] == key) else {
        let known: Vec<_> = labels.iter().map(|&column| &keys[column]).collect();
        let known = if known.is_empty() { "nothing".to_owned() } else { words::list(&known, usize::MAX) };
        bail!("the rows of `{}` are not named by `{key}`, but by {known}", table.id);
    };
    let find = |value: &&str| {
        let found = table.cells(column).find(|cell| cell.headline().to_lowercase() == value.to_lowercase());
        found.cloned().with_context(|| {
            let known = Vec::from_iter(BTreeSet::from_iter(table.cells(column).map(Cell::headline)));
            format!("`{}` has no {key} `{value}`; it has {}", table.id, words::list(&known, 30))
        })
    };
    Ok((column, values.iter().map(find).collect::<Result<_>>()?))
}

fn chosen_chart<'t>(table: &'t Table, kind: Option<&str>) -> Result<&'t Chart> {
    let charts = drawing::charts(table);
    ensure!(!charts.is_empty(), "`{}` has nothing to draw; `--format latex` writes it as a table", table.id);
    let chosen = charts.iter().find(|chart| kind.is_none_or(|kind| chart.kind() == kind));
    chosen.copied().with_context(|| {
        let kinds: Vec<_> = charts.iter().map(|chart| chart.kind()).collect();
        format!("`{}` is not drawn as {}, but as {}", table.id, kind.unwrap_or_default(), kinds.join(" or "))
    })
}
