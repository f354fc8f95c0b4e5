//! Lays charts out from tables. Every position is a percentage of the chart's width, so it fits any screen.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::{Cell, Chart, Table, words};

/// More rows than this make no picture; the table still has them.
const MOST_ROWS: usize = 400;
/// Task sets are never mixed in one panel.
const PANEL_LABELS: [&str; 2] = ["Study", "Task set"];

#[derive(Default, Serialize)]
pub struct Drawing {
    kind: &'static str,
    title: String,
    /// The parts of a stacked bar, the two sides of an opposed one, or a heat map's columns.
    legend: Vec<String>,
    /// The two ends of the scale.
    axis: Vec<String>,
    /// Where zero is.
    zero: f64,
    panels: Vec<Panel>,
}

#[derive(Serialize)]
struct Panel {
    title: String,
    rows: Vec<Line>,
}

#[derive(Default, Serialize)]
struct Line {
    label: String,
    value: String,
    interval: Option<String>,
    marks: Vec<Mark>,
}

#[derive(Clone, Default, Serialize)]
struct Mark {
    /// A CSS class.
    role: String,
    start: f64,
    /// The width; in a heat map, the strength of the colour.
    size: f64,
    text: String,
    tooltip: String,
}

impl Mark {
    fn between(role: impl Into<String>, from: f64, to: f64) -> Self {
        let tidy = |share: f64| (share * 10_000.0).round() / 100.0;
        Self { role: role.into(), start: tidy(from.min(to)), size: tidy((to - from).abs()), ..Self::default() }
    }
}

/// `None` where the table lacks the chart's columns, or has nothing in them.
pub fn draw(table: &Table, chart: &Chart) -> Option<Drawing> {
    let column = |title: &String| table.column(title).filter(|&at| table.cells(at).any(|cell| cell.value().is_some()));
    match chart {
        Chart::Heat { column: title, across } => heat(table, column(title)?, table.column(across)?),
        _ if table.rows().len() > MOST_ROWS => None,
        Chart::Bars { column: title } => Some(bars(table, column(title)?)),
        Chart::Dots { columns } => Some(bars(table, columns.iter().find_map(column)?)),
        Chart::Stacked { columns } => stacked(table, &columns.iter().filter_map(column).collect::<Vec<_>>()),
        Chart::Opposed { bad, good } => Some(opposed(table, column(bad)?, column(good)?)),
    }
}

fn labels(table: &Table) -> impl Iterator<Item = usize> {
    (0..table.columns().len()).filter(|&at| table.is_label(at))
}

fn name(row: &[Cell], columns: &[usize]) -> String {
    let parts = columns.iter().map(|&at| row[at].headline()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(" · ")
}

fn place_in<T>(list: &mut Vec<T>, is_it: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> usize {
    list.iter().position(is_it).unwrap_or_else(|| {
        list.push(make());
        list.len() - 1
    })
}

/// The label with the most values names the lines, and the other labels that vary make the panels.
fn panels(table: &Table, line: impl Fn(&[Cell]) -> Line) -> Vec<Panel> {
    let variety = |&at: &usize| table.cells(at).map(Cell::headline).collect::<BTreeSet<_>>().len();
    let candidates = labels(table).filter(|&at| !PANEL_LABELS.contains(&table.columns()[at].as_str()));
    let naming = candidates.min_by_key(|at| std::cmp::Reverse(variety(at)));
    let mut grouping: Vec<usize> = labels(table).filter(|&at| Some(at) != naming && table.varies(at)).collect();
    let mut naming = Vec::from_iter(naming);
    // Panels of one line each would only repeat their titles, so then all but the task set go into the lines' names.
    if table.rows().iter().map(|row| name(row, &grouping)).collect::<BTreeSet<_>>().len() * 2 > table.rows().len() {
        naming.extend(grouping.extract_if(.., |at| !PANEL_LABELS.contains(&table.columns()[*at].as_str())));
        naming.sort_unstable();
    }
    let mut panels: Vec<Panel> = Vec::new();
    for row in table.rows() {
        let title = name(row, &grouping);
        let at =
            place_in(&mut panels, |panel| panel.title == title, || Panel { title: title.clone(), rows: Vec::new() });
        panels[at].rows.push(Line { label: name(row, &naming), ..line(row) });
    }
    panels
}

fn largest(cells: impl Iterator<Item = f64>) -> f64 {
    cells.map(f64::abs).fold(f64::MIN_POSITIVE, f64::max)
}

fn bars(table: &Table, column: usize) -> Drawing {
    let ends = table.cells(column).flat_map(|cell| {
        let interval = cell.estimate().into_iter().flat_map(|estimate| [estimate.low, estimate.high]);
        interval.chain(cell.value())
    });
    let has = |kind: fn(&Cell) -> bool| table.cells(column).any(kind);
    let reach = largest(ends.clone());
    let (least, most, axis) = if has(|cell| matches!(cell, Cell::Rate(_) | Cell::Share(_))) {
        (0.0, 1.0, ["0%".to_owned(), "100%".to_owned()])
    } else if has(|cell| matches!(cell, Cell::Change(_))) {
        (-reach, reach, [words::points(-reach), words::points(reach)])
    } else {
        let least = if ends.clone().any(|end| end < 0.0) { -reach } else { 0.0 };
        (least, reach, [format!("{least:.2}"), format!("{reach:.2}")])
    };
    let scaled = |value: f64| (value - least) / (most - least);
    let line = |row: &[Cell]| {
        let cell = &row[column];
        let bar = cell.value().map(|value| Mark::between("bar", scaled(0.0), scaled(value)));
        let whisker =
            cell.estimate().map(|estimate| Mark::between("whisker", scaled(estimate.low), scaled(estimate.high)));
        Line {
            value: cell.headline(),
            interval: cell.interval(),
            marks: bar.into_iter().chain(whisker).collect(),
            ..Line::default()
        }
    };
    Drawing {
        kind: "bars",
        title: table.columns()[column].clone(),
        axis: axis.into(),
        zero: 100.0 * scaled(0.0),
        panels: panels(table, line),
        ..Drawing::default()
    }
}

fn stacked(table: &Table, columns: &[usize]) -> Option<Drawing> {
    let first = *columns.first()?;
    let line = |row: &[Cell]| {
        let count = |at: usize| row[at].value().unwrap_or(0.0);
        let total = largest([columns.iter().copied().map(count).sum()].into_iter());
        let (mut marks, mut filled) = (Vec::new(), 0.0);
        for (part, &at) in columns.iter().enumerate().filter(|(_, at)| count(**at) > 0.0) {
            let share = count(at) / total;
            let tooltip = format!("{}: {} ({})", table.columns()[at], row[at].headline(), words::percent(share));
            marks.push(Mark { tooltip, ..Mark::between(format!("part part-{part}"), filled, filled + share) });
            filled += share;
        }
        Line { value: words::percent(count(first) / total), marks, ..Line::default() }
    };
    Some(Drawing {
        kind: "stacked",
        title: format!("Shares; the figure is “{}”", table.columns()[first]),
        legend: columns.iter().map(|&at| table.columns()[at].clone()).collect(),
        panels: panels(table, line),
        ..Drawing::default()
    })
}

fn opposed(table: &Table, bad: usize, good: usize) -> Drawing {
    let reach = 2.0 * largest(table.cells(bad).chain(table.cells(good)).filter_map(Cell::value));
    let line = |row: &[Cell]| {
        let side =
            |role, at: usize, sign: f64| Mark::between(role, 0.5, 0.5 + sign * row[at].value().unwrap_or(0.0) / reach);
        Line {
            value: format!("▼{} ▲{}", row[bad].headline(), row[good].headline()),
            marks: vec![side("bar bad", bad, -1.0), side("bar good", good, 1.0)],
            ..Line::default()
        }
    };
    let (bad, good) = (&table.columns()[bad], &table.columns()[good]);
    Drawing {
        kind: "opposed",
        title: format!("▼ {bad} to the left, ▲ {} to the right", good.to_lowercase()),
        zero: 50.0,
        panels: panels(table, line),
        ..Drawing::default()
    }
}

fn heat(table: &Table, column: usize, across: usize) -> Option<Drawing> {
    let down: Vec<usize> = labels(table).filter(|&at| at != across && table.varies(at)).collect();
    let down = if down.is_empty() { labels(table).filter(|&at| at != across).collect() } else { down };
    let reach = largest(table.cells(column).filter_map(Cell::value));
    let (mut legend, mut rows): (Vec<String>, Vec<Line>) = Default::default();
    for row in table.rows() {
        let (heading, label, cell) = (row[across].headline(), name(row, &down), &row[column]);
        let x = place_in(&mut legend, |known| *known == heading, || heading.clone());
        let y = place_in(&mut rows, |line| line.label == label, || Line { label: label.clone(), ..Line::default() });
        if rows.len().max(legend.len()) > MOST_ROWS {
            return None;
        }
        let Some(value) = cell.value() else { continue };
        let marks = &mut rows[y].marks;
        marks.resize(marks.len().max(x + 1), Mark::default());
        let tooltip = cell.interval().zip(cell.n()).map(|(interval, n)| format!("{interval}; n={n}"));
        marks[x] = Mark {
            text: cell.headline(),
            tooltip: tooltip.unwrap_or_default(),
            ..Mark::between(if value < 0.0 { "below" } else { "above" }, 0.0, value / reach)
        };
    }
    rows.iter_mut().for_each(|line| line.marks.resize(legend.len(), Mark::default()));
    let title = format!("{} by {}", table.columns()[column], table.columns()[across].to_lowercase());
    Some(Drawing {
        kind: "heat",
        title,
        legend,
        panels: vec![Panel { title: String::new(), rows }],
        ..Drawing::default()
    })
}
