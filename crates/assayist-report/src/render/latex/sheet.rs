//! What a LaTeX table holds, in plain text: either a row a condition with intervals, or the shape that papers use.

use std::collections::BTreeSet;

use assayist_core::ORIGINAL;

use crate::matrix::{Key, Matrix};
use crate::stars::Stars;
use crate::{Cell, Spread, Table, words};

#[derive(Default)]
pub struct Entry {
    pub text: String,
    /// A star or a dagger, which hangs to the right so that the digits stay in line.
    pub mark: Option<char>,
    /// In smaller type.
    pub detail: Option<String>,
}

impl Entry {
    fn plain(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

pub struct Column {
    /// The headings that it shares with its neighbours, from the top.
    pub over: Key,
    pub heading: String,
    pub is_numeric: bool,
    pub entries: Vec<Entry>,
}

pub struct Sheet {
    /// The columns that name the rows. Each part of a wide table repeats them.
    pub names: Vec<Column>,
    pub columns: Vec<Column>,
    /// The sentences of the caption, after the title.
    pub notes: Vec<String>,
}

impl Sheet {
    pub fn new(table: &Table) -> Self {
        table.spread.as_ref().and_then(|spread| spread_out(table, spread)).unwrap_or_else(|| long(table))
    }
}

fn star(stars: Option<&Stars>, row: usize) -> Option<char> {
    stars.is_some_and(|stars| stars.rows[row]).then_some('*')
}

fn long(table: &Table) -> Sheet {
    let mut meanings = BTreeSet::new();
    let mut column = |column: usize| {
        let stars = Stars::new(table, column);
        meanings.extend(stars.as_ref().map(Stars::meaning));
        let entry = |(index, row): (usize, &Vec<Cell>)| {
            let cell = &row[column];
            let unstated_n = cell.n().filter(|n| !row.contains(&Cell::Count(*n)));
            let n = unstated_n.map(|n| format!("; n={n}")).unwrap_or_default();
            let detail = cell.interval().map(|interval| format!("({interval}{n})"));
            Entry { text: cell.headline(), mark: star(stars.as_ref(), index), detail }
        };
        Column {
            over: Key::new(),
            heading: table.columns()[column].clone(),
            is_numeric: table.cells(column).any(|cell| cell.value().is_some()),
            entries: table.rows().iter().enumerate().map(entry).collect(),
        }
    };
    let is_filled = |&column: &usize| !table.is_label(column) && table.cells(column).any(|cell| *cell != Cell::Empty);
    let names = table.varying_labels().into_iter().map(&mut column).collect();
    let columns = (0..table.columns().len()).filter(is_filled).map(column).collect();
    Sheet { names, columns, notes: [table.note.clone()].into_iter().chain(meanings).collect() }
}

/// `↓7.9` for a change, and a rate without its percent sign.
fn short(cell: &Cell) -> String {
    match cell {
        Cell::Change(_) => cell.headline().replace('-', "↓").replace('+', "↑"),
        _ => cell.headline().replace('%', ""),
    }
}

/// One of a [`Spread`]'s columns that has figures in this table.
struct Shown<'s> {
    heading: &'s str,
    column: usize,
    baseline: Option<usize>,
    stars: Option<Stars>,
}

/// `None` where there is nothing to set side by side.
fn spread_out(table: &Table, spread: &Spread) -> Option<Sheet> {
    let shown: Vec<Shown<'_>> = (spread.columns.iter())
        .filter_map(|wanted| {
            let column = table.figures(&wanted.title)?;
            let baseline = wanted.baseline.as_ref().and_then(|title| table.figures(title));
            Some(Shown { heading: &wanted.heading, column, baseline, stars: Stars::new(table, column) })
        })
        .collect();
    let innermost = table.column(spread.across.last()?)?;
    let mut across: Vec<usize> = spread.across.iter().filter_map(|title| table.column(title)).collect();
    across.retain(|&column| column == innermost || table.varies(column));
    let has_sides = across.iter().any(|&column| table.varies(column)) || shown.iter().any(|it| it.baseline.is_some());
    if shown.is_empty() || !has_sides {
        return None;
    }
    let mut down = table.varying_labels();
    down.retain(|column| !across.contains(column));
    let matrix = Matrix::new(table, &Vec::from_iter(0..table.rows().len()), &down, &across);

    let name = |(index, &column): (usize, &usize)| Column {
        over: Key::new(),
        heading: table.columns()[column].clone(),
        is_numeric: false,
        entries: matrix.down.iter().map(|key| Entry::plain(key[index].clone())).collect(),
    };
    let mut columns = Vec::new();
    let mut groups: Vec<&[String]> = Vec::new();
    for outer in matrix.across.iter().map(|key| &key[..key.len() - 1]) {
        if !groups.contains(&outer) {
            groups.push(outer);
            columns.extend(group(table, &matrix, &shown, outer));
        }
    }
    columns.retain(|column| column.entries.iter().any(|entry| !entry.text.is_empty()));
    let notes = notes(table, &shown, &columns);
    Some(Sheet { names: down.iter().enumerate().map(name).collect(), columns, notes })
}

/// The columns under one outer heading: the original's, and then each variant's.
fn group(table: &Table, matrix: &Matrix, shown: &[Shown<'_>], outer: &[String]) -> Vec<Column> {
    let keys: Vec<&Key> = matrix.across.iter().filter(|key| key.starts_with(outer)).collect();
    // Each variant has a baseline over its own tasks. The one over the most tasks stands for all.
    let original = |down: &Key, baseline: usize| {
        let cells = keys.iter().filter_map(|key| Some(&table.rows()[matrix.row(down, key)?][baseline]));
        cells.rev().max_by_key(|cell| cell.n()).map(short).unwrap_or_default()
    };
    let column = |over: Key, shown: &Shown<'_>, entry: &dyn Fn(&Key) -> Entry| Column {
        over,
        heading: shown.heading.to_owned(),
        is_numeric: true,
        entries: matrix.down.iter().map(entry).collect(),
    };
    let mut columns = Vec::new();
    for (shown, baseline) in shown.iter().filter_map(|shown| Some((shown, shown.baseline?))) {
        let over = [outer, &[ORIGINAL.to_owned()]].concat();
        columns.push(column(over, shown, &|down| Entry::plain(original(down, baseline))));
    }
    for (&key, shown) in keys.iter().flat_map(|key| shown.iter().map(move |shown| (key, shown))) {
        columns.push(column(key.clone(), shown, &|down| {
            let Some(row) = matrix.row(down, key) else { return Entry::default() };
            let cells = &table.rows()[row];
            let is_apart = shown.baseline.is_some_and(|baseline| short(&cells[baseline]) != original(down, baseline));
            let mark = star(shown.stars.as_ref(), row).or(is_apart.then_some('†'));
            Entry { text: short(&cells[shown.column]), mark, detail: None }
        }));
    }
    columns
}

fn notes(table: &Table, shown: &[Shown<'_>], columns: &[Column]) -> Vec<String> {
    let abridged = shown.iter().filter(|shown| shown.heading != table.columns()[shown.column]);
    let key: Vec<String> =
        abridged.map(|shown| format!("{}: {}", shown.heading, table.columns()[shown.column].to_lowercase())).collect();
    let cells = || shown.iter().flat_map(|shown| table.cells(shown.column));
    // This shape shows no intervals.
    let own = table.note.split_inclusive(". ").filter(|sentence| !sentence.starts_with("Intervals"));
    let mut notes = vec![own.collect::<String>()];
    notes.extend((!key.is_empty()).then(|| key.join("; ") + "."));
    notes.extend(
        cells().any(|cell| matches!(cell, Cell::Rate(_) | Cell::Share(_))).then(|| "Rates are in percent.".to_owned()),
    );
    notes.extend(words::sizes(cells().filter_map(Cell::n)).map(|sizes| format!("In a cell, {sizes}.")));
    notes.extend(BTreeSet::from_iter(shown.iter().filter_map(|shown| shown.stars.as_ref().map(Stars::meaning))));
    if columns.iter().flat_map(|column| &column.entries).any(|entry| entry.mark == Some('†')) {
        notes.push(
            "† marks a rate over fewer pairs than the original shown; its change is over those pairs.".to_owned(),
        );
    }
    notes
}
