//! Sorts a table's rows into panels of named lines, and draws those names.

use std::collections::BTreeSet;

use super::canvas::{BODY, Canvas, INK, LEADING, MARGIN};
use super::font;
use crate::Table;
use crate::matrix::{Key, Matrix};

/// Task sets are never mixed in one panel.
const SCOPE: [&str; 2] = ["Study", "Task set"];
const SUBJECT: [&str; 2] = ["Model", "Agent"];
/// The most of a figure's width that names take before they wrap.
pub const NAMES_SHARE: f32 = 0.42;
pub const GAP: f32 = 4.0;

pub struct Panel {
    pub title: String,
    /// A line for each key down the side.
    pub matrix: Matrix,
}

/// The label with the most values names the lines, and the others make the panels. `across` does neither.
pub fn panels(table: &Table, across: Option<usize>) -> Vec<Panel> {
    let is_among = |titles: [&str; 2], column: usize| titles.contains(&table.columns()[column].as_str());
    let rows = 0..table.rows().len();
    let variety = |columns: &[usize]| rows.clone().map(|row| table.key(row, columns)).collect::<BTreeSet<_>>().len();
    let mut labels = table.varying_labels();
    labels.retain(|&column| Some(column) != across);
    let (scope, mut naming): (Vec<usize>, Vec<usize>) = labels.iter().partition(|&&column| is_among(SCOPE, column));
    let mut grouping = scope;
    if let Some(&most) = naming.iter().min_by_key(|&&column| std::cmp::Reverse(variety(&[column]))) {
        let names_lines = |column: usize| column == most || (is_among(SUBJECT, most) && is_among(SUBJECT, column));
        let others: Vec<usize> = labels.iter().copied().filter(|&column| !names_lines(column)).collect();
        // Panels of one line each would be mostly titles.
        if 2 * variety(&others) <= variety(&labels) {
            naming.retain(|&column| names_lines(column));
            grouping = others;
        }
    }

    let mut groups: Vec<(Key, Vec<usize>)> = Vec::new();
    for row in rows {
        let key = table.key(row, &grouping);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, members)) => members.push(row),
            None => groups.push((key, vec![row])),
        }
    }
    let panel = |(key, rows): (Key, Vec<usize>)| {
        let named = grouping.iter().zip(key).filter(|(_, value)| !value.is_empty());
        let parts = named.map(|(&column, value)| format!("{}: {value}", table.columns()[column].to_lowercase()));
        Panel { title: Vec::from_iter(parts).join("; "), matrix: Matrix::new(table, &rows, &naming, across.as_slice()) }
    };
    groups.into_iter().map(panel).collect()
}

pub fn name(key: &Key) -> String {
    key.iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(", ")
}

/// The column of names on the left of all panels.
pub struct Names {
    width: f32,
}

impl Names {
    pub fn new(canvas: &Canvas, panels: &[Panel], share: f32) -> Self {
        let names = panels.iter().flat_map(|panel| &panel.matrix.down).map(name);
        let lines = names.flat_map(|name| canvas.wrap(&name, BODY, share * canvas.width));
        Self { width: lines.map(|line| font::width(&line, BODY)).fold(0.0, f32::max) }
    }

    pub fn right(&self) -> f32 {
        MARGIN + self.width
    }

    /// A line's name, and the height of the line, which is at least `least`.
    pub fn wrap(&self, canvas: &Canvas, key: &Key, least: f32) -> (Vec<String>, f32) {
        let lines = canvas.wrap(&name(key), BODY, self.width);
        let height = least.max(lines.len() as f32 * BODY * LEADING + 3.0);
        (lines, height)
    }
}

impl Panel {
    pub fn draw_title(&self, canvas: &mut Canvas) {
        canvas.y += GAP;
        if !self.title.is_empty() {
            canvas.paragraph(&self.title, BODY, INK);
            canvas.line((MARGIN, canvas.y + 0.5), (canvas.width - MARGIN, canvas.y + 0.5), INK, 0.3);
            canvas.y += 2.5;
        }
    }
}
