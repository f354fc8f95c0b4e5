//! A table as people read it, before any markup.

use serde::Serialize;

use crate::{Cell, Table};

#[derive(Serialize)]
pub struct View {
    /// The title, with the labels that are the same in every row.
    pub caption: String,
    /// Those labels alone.
    pub context: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Shown>>,
}

#[derive(Serialize)]
pub struct Column {
    pub title: String,
    pub numeric: bool,
}

#[derive(Serialize)]
pub struct Shown {
    pub value: String,
    /// The interval, with n unless the row has a count that gives it.
    pub detail: Option<String>,
}

impl Shown {
    fn new(cell: &Cell, row: &[Cell]) -> Self {
        let unstated_n = cell.n().filter(|n| !row.contains(&Cell::Count(*n)));
        let n = unstated_n.map(|n| format!("; n={n}")).unwrap_or_default();
        Self { value: cell.headline(), detail: cell.interval().map(|interval| interval + &n) }
    }

    pub fn text(&self) -> String {
        self.detail.as_ref().map_or_else(|| self.value.clone(), |detail| format!("{} ({detail})", self.value))
    }
}

impl View {
    pub fn new(table: &Table) -> Self {
        let filled = (0..table.columns().len()).filter(|&column| table.cells(column).any(|cell| *cell != Cell::Empty));
        let (constant, shown): (Vec<usize>, Vec<usize>) =
            filled.partition(|&column| table.is_label(column) && !table.varies(column));
        let describe = |&column: &usize| {
            format!("{}: {}", table.columns()[column].to_lowercase(), table.rows()[0][column].headline())
        };
        let context: Vec<String> = constant.iter().map(describe).collect();
        let column = |&column: &usize| Column {
            title: table.columns()[column].clone(),
            numeric: table.cells(column).any(|cell| cell.value().is_some()),
        };
        Self {
            caption: if context.is_empty() {
                table.title.clone()
            } else {
                format!("{} ({})", table.title, context.join("; "))
            },
            context: context.join("; "),
            columns: shown.iter().map(column).collect(),
            rows: table.rows().iter().map(|row| shown.iter().map(|&at| Shown::new(&row[at], row)).collect()).collect(),
        }
    }

    /// The titles and then each row, escaped and padded to line up.
    pub fn aligned(&self, escape: impl Fn(&str) -> String) -> Vec<Vec<String>> {
        let titles = self.columns.iter().map(|column| escape(&column.title)).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(|cell| escape(&cell.text())).collect());
        let mut lines: Vec<Vec<String>> = [titles].into_iter().chain(rows).collect();
        for (at, column) in self.columns.iter().enumerate() {
            let width = lines.iter().map(|line| line[at].chars().count()).max().unwrap_or(0);
            for cell in lines.iter_mut().map(|line| &mut line[at]) {
                let padding = " ".repeat(width - cell.chars().count());
                cell.insert_str(if column.numeric { 0 } else { cell.len() }, &padding);
            }
        }
        lines
    }
}
