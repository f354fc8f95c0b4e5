//! A table's rows rearranged as a grid, with some labels down the side and others along the top. Heat maps and the
//! LaTeX tables in a paper's shape are laid out from it.

use std::collections::BTreeMap;

use crate::Table;

/// What a row has in some of its label columns.
pub type Key = Vec<String>;

pub struct Matrix {
    pub down: Vec<Key>,
    pub across: Vec<Key>,
    rows: BTreeMap<Key, BTreeMap<Key, usize>>,
}

impl Matrix {
    pub fn new(table: &Table, rows: &[usize], down: &[usize], across: &[usize]) -> Self {
        let keys: Vec<[Key; 2]> = rows.iter().map(|&row| [table.key(row, down), table.key(row, across)]).collect();
        let mut placed = BTreeMap::<Key, BTreeMap<Key, usize>>::new();
        for ([down, across], &row) in keys.iter().zip(rows) {
            placed.entry(down.clone()).or_default().insert(across.clone(), row);
        }
        Self { down: in_order(&keys, 0), across: in_order(&keys, 1), rows: placed }
    }

    /// The table's row that belongs at this place.
    pub fn row(&self, down: &Key, across: &Key) -> Option<usize> {
        self.rows.get(down)?.get(across).copied()
    }
}

/// One side's keys, in the order that they have under each key of the other side. By first appearance alone, a model
/// that lacks the first variant would come after the row of all models.
fn in_order(keys: &[[Key; 2]], side: usize) -> Vec<Key> {
    let mut runs = BTreeMap::<&Key, (usize, Vec<&Key>)>::new();
    for (position, pair) in keys.iter().enumerate() {
        runs.entry(&pair[1 - side]).or_insert((position, Vec::new())).1.push(&pair[side]);
    }
    let mut runs = Vec::from_iter(runs.into_values());
    runs.sort();
    let mut order: Vec<&Key> = Vec::new();
    for (_, run) in runs {
        let mut waiting = Vec::new();
        for key in run {
            match order.iter().position(|known| *known == key) {
                Some(place) => drop(order.splice(place..place, waiting.drain(..))),
                None if !waiting.contains(&key) => waiting.push(key),
                None => {}
            }
        }
        order.extend(waiting);
    }
    order.into_iter().cloned().collect()
}

impl Table {
    pub(crate) fn key(&self, row: usize, columns: &[usize]) -> Key {
        columns.iter().map(|&column| self.rows()[row][column].headline()).collect()
    }

    /// The label columns that tell rows apart.
    pub(crate) fn varying_labels(&self) -> Vec<usize> {
        (0..self.columns().len()).filter(|&column| self.is_label(column) && self.varies(column)).collect()
    }

    /// The column with this title, unless it has no figure.
    pub(crate) fn figures(&self, title: &str) -> Option<usize> {
        self.column(title).filter(|&column| self.cells(column).any(|cell| cell.value().is_some()))
    }

    /// The range of a rate that leaves out undecided replies, from the columns "… at least" and "… at most".
    pub(crate) fn bounds(&self, row: usize, column: usize) -> Option<[f64; 2]> {
        let end = |which: &str| self.rows()[row][self.column(&format!("{} {which}", self.columns()[column]))?].value();
        Some([end("at least")?, end("at most")?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cell;

    #[test]
    fn a_late_model_comes_before_the_pooled_row_and_its_gap_stays_empty() {
        let mut table = Table::default();
        for (model, variant) in [("a", "lv"), ("all", "lv"), ("a", "us"), ("b", "us"), ("all", "us")] {
            table.push([("Model", Cell::label(model)), ("Variant", Cell::label(variant))]);
        }
        let matrix = Matrix::new(&table, &[0, 1, 2, 3, 4], &[0], &[1]);
        assert_eq!(matrix.down.concat(), ["a", "b", "all"]);
        let of_b: Vec<_> = matrix.across.iter().map(|variant| matrix.row(&matrix.down[1], variant)).collect();
        assert_eq!(of_b, [None, Some(3)]);
    }
}
