//! The one table type. Cells are typed, so that each format writes them in its own way.

use assayist_core::stats::Estimate;
use serde::{Serialize, Serializer};

use crate::{Change, Rate, words};

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Cell {
    /// Undefined, or not measured.
    #[default]
    Empty,
    /// Part of the row's name. Charts name their bars by these.
    Label(String),
    Text(String),
    Count(usize),
    /// A plain number and how many decimals to show.
    Number(f64, usize),
    /// From 0 to 1, shown as a percentage, for what is no estimate: a bound or a share of variance.
    Share(f64),
    Rate(Rate),
    /// Shown in points. Its p-value is for a cell of its own.
    Change(Change),
    /// A number on any scale with its interval.
    Estimate(Estimate),
    PValue(f64),
}

impl Cell {
    pub fn label(text: impl Into<String>) -> Self {
        let text = text.into();
        if text.is_empty() { Self::Empty } else { Self::Label(text) }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn estimate(&self) -> Option<Estimate> {
        match self {
            Self::Rate(Rate { estimate, .. }) | Self::Change(Change { estimate, .. }) | Self::Estimate(estimate) => {
                Some(*estimate)
            }
            _ => None,
        }
    }

    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Count(count) => Some(*count as f64),
            Self::Number(value, _) | Self::Share(value) | Self::PValue(value) => Some(*value),
            _ => self.estimate().map(|estimate| estimate.value),
        }
    }

    pub(crate) fn n(&self) -> Option<usize> {
        match self {
            Self::Rate(Rate { n, .. }) | Self::Change(Change { n, .. }) => Some(*n),
            _ => None,
        }
    }

    /// The value as people read it, without its interval.
    pub fn headline(&self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Label(text) | Self::Text(text) => text.clone(),
            Self::Count(count) => words::number(*count),
            Self::Number(value, decimals) => format!("{value:.decimals$}"),
            Self::Share(share) => words::percent(*share),
            Self::Rate(rate) => words::percent(rate.estimate.value),
            Self::Change(change) => words::points(change.estimate.value),
            Self::Estimate(estimate) => format!("{:.2}", estimate.value),
            Self::PValue(p) => words::p_value(*p),
        }
    }

    pub(crate) fn interval(&self) -> Option<String> {
        match self {
            Self::Rate(rate) => Some(words::rate_interval(rate.estimate)),
            Self::Change(change) => Some(words::change_interval(change.estimate)),
            Self::Estimate(estimate) => Some(format!("{:.2} to {:.2}", estimate.low, estimate.high)),
            _ => None,
        }
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Empty => out.serialize_none(),
            Self::Label(text) | Self::Text(text) => text.serialize(out),
            Self::Count(count) => count.serialize(out),
            Self::Number(value, _) | Self::Share(value) | Self::PValue(value) => value.serialize(out),
            Self::Rate(rate) => rate.serialize(out),
            Self::Change(change) => change.serialize(out),
            Self::Estimate(estimate) => estimate.serialize(out),
        }
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<Rate> for Cell {
    fn from(rate: Rate) -> Self {
        Self::Rate(rate)
    }
}

impl From<Change> for Cell {
    fn from(change: Change) -> Self {
        Self::Change(change)
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

/// A picture of some of a table's columns, which are named by their titles.
#[derive(Debug, Clone, PartialEq)]
pub enum Chart {
    /// A bar a row, with its interval. Changes grow both ways from zero.
    Bars { column: String },
    /// Several columns of rates on one scale: a dot for each, with its interval.
    Dots { columns: Vec<String> },
    /// The shares that some columns of counts have of their sum. The first is drawn as the good one.
    Stacked { columns: Vec<String> },
    /// Two counts back to back: the bad one to the left, the good one to the right.
    Opposed { bad: String, good: String },
    /// A map of `column`, with the label `across` along the top and the other labels down the side.
    Heat { column: String, across: String },
}

impl Chart {
    pub fn bars(column: &str) -> Self {
        Self::Bars { column: column.to_owned() }
    }

    pub fn dots(columns: &[&str]) -> Self {
        Self::Dots { columns: columns.iter().map(|&column| column.to_owned()).collect() }
    }

    pub fn stacked(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Stacked { columns: columns.into_iter().map(Into::into).collect() }
    }

    pub fn opposed(bad: &str, good: &str) -> Self {
        Self::Opposed { bad: bad.to_owned(), good: good.to_owned() }
    }

    pub fn heat(column: &str, across: &str) -> Self {
        Self::Heat { column: column.to_owned(), across: across.to_owned() }
    }

    /// Its name for `--chart`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Bars { .. } => "bars",
            Self::Dots { .. } => "dots",
            Self::Stacked { .. } => "stacked",
            Self::Opposed { .. } => "opposed",
            Self::Heat { .. } => "heat",
        }
    }
}

/// A table's shape in a paper: some labels go along the top, with a few columns under each of their values.
#[derive(Debug, Clone, PartialEq)]
pub struct Spread {
    /// The titles of those labels, the outermost first.
    pub(crate) across: Vec<String>,
    pub(crate) columns: Vec<SpreadColumn>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SpreadColumn {
    pub title: String,
    /// Short, since it is repeated.
    pub heading: String,
    /// The column that has the same figure for the original prompt, which is then shown once, before the variants.
    pub baseline: Option<String>,
}

impl Spread {
    pub fn across(labels: &[&str]) -> Self {
        Self { across: labels.iter().map(|&label| label.to_owned()).collect(), columns: Vec::new() }
    }

    pub fn column(mut self, title: &str, heading: &str) -> Self {
        self.columns.push(SpreadColumn { title: title.to_owned(), heading: heading.to_owned(), baseline: None });
        self
    }

    pub fn column_against(mut self, title: &str, heading: &str, baseline: &str) -> Self {
        let baseline = Some(baseline.to_owned());
        self.columns.push(SpreadColumn { title: title.to_owned(), heading: heading.to_owned(), baseline });
        self
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// Its name in JSON, in CSV and for `--table`.
    pub id: String,
    pub title: String,
    /// How to read it.
    pub note: String,
    pub charts: Vec<Chart>,
    pub(crate) spread: Option<Spread>,
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(id: impl Into<String>, title: impl Into<String>) -> Self {
        Self { id: id.into(), title: title.into(), ..Self::default() }
    }

    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    pub fn with_chart(mut self, chart: Chart) -> Self {
        self.charts.push(chart);
        self
    }

    pub fn with_spread(self, spread: Spread) -> Self {
        Self { spread: Some(spread), ..self }
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&[Cell]) -> bool) {
        self.rows.retain(|row| keep(row));
    }

    /// Adds a row of cells under their columns' titles. A new title makes a new column.
    pub fn push(&mut self, cells: impl IntoIterator<Item = (impl AsRef<str>, Cell)>) {
        let mut row = vec![Cell::Empty; self.columns.len()];
        for (title, cell) in cells {
            match self.column(title.as_ref()) {
                Some(column) => row[column] = cell,
                None => {
                    self.columns.push(title.as_ref().to_owned());
                    self.rows.iter_mut().for_each(|earlier| earlier.push(Cell::Empty));
                    row.push(cell);
                }
            }
        }
        self.rows.push(row);
    }

    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    pub fn rows(&self) -> &[Vec<Cell>] {
        &self.rows
    }

    pub fn column(&self, title: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == title)
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &Cell> + Clone {
        self.rows.iter().map(move |row| &row[column])
    }

    pub(crate) fn is_label(&self, column: usize) -> bool {
        self.cells(column).any(|cell| matches!(cell, Cell::Label(_)))
    }

    pub(crate) fn varies(&self, column: usize) -> bool {
        self.cells(column).any(|cell| *cell != self.rows[0][column])
    }

    /// The columns' names in JSON and CSV: `Pass@1` is `pass_at_1`.
    pub(crate) fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = Vec::new();
        for (index, title) in self.columns.iter().enumerate() {
            let spelled = title.to_lowercase().replace('@', " at ");
            let parts: Vec<&str> =
                spelled.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
            let key = parts.join("_");
            keys.push(if key.is_empty() || keys.contains(&key) { format!("{key}_{index}") } else { key });
        }
        keys
    }
}
