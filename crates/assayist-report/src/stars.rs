//! Which of a column's changes get a star in a figure or a LaTeX table. No star rests on an uncorrected p-value.

use assayist_core::stats::{self, ALPHA};

use crate::{Cell, Table};

pub struct Stars {
    /// For each row, whether its change is beyond chance.
    pub rows: Vec<bool>,
    /// How many changes the correction covers, where the table has no correction of its own for them.
    tests: Option<usize>,
}

fn p_value(cell: &Cell) -> Option<f64> {
    if let Cell::Change(change) = cell { Some(change.p_value) } else { None }
}

impl Stars {
    /// `None` for a column without changes.
    pub fn new(table: &Table, column: usize) -> Option<Self> {
        let has_changes = |column: usize| table.cells(column).any(|cell| p_value(cell).is_some());
        if !has_changes(column) {
            return None;
        }
        let mut before_next_change = (column + 1..table.columns().len()).take_while(|&later| !has_changes(later));
        if let Some(holm) = before_next_change.find(|&later| table.columns()[later].ends_with("Holm p")) {
            let rows = table.cells(holm).map(|cell| cell.value().is_some_and(|p| p < ALPHA)).collect();
            return Some(Self { rows, tests: None });
        }
        let p_values: Vec<f64> = table.cells(column).filter_map(p_value).collect();
        let mut corrected = stats::holm(&p_values).into_iter();
        let is_starred = |cell| p_value(cell).and_then(|_| corrected.next()).is_some_and(|p| p < ALPHA);
        Some(Self { rows: table.cells(column).map(is_starred).collect(), tests: Some(p_values.len()) })
    }

    pub fn meaning(&self) -> String {
        let family = self.tests.map(|tests| format!(" over the {tests} shown")).unwrap_or_default();
        format!("* marks a change with p < {ALPHA} after Holm's correction{family}.")
    }
}

#[cfg(test)]
mod tests {
    use assayist_core::stats::Estimate;

    use super::*;
    use crate::Change;

    #[test]
    fn a_change_takes_its_own_holm_p_or_is_corrected_over_its_column() {
        let change = |p_value| Change { estimate: Estimate { value: 0.1, low: 0.0, high: 0.2 }, n: 9, p_value };
        let mut table = Table::default();
        for (p, holm) in [(Some(0.001), 0.2), (None, 0.01), (Some(0.03), 0.9), (Some(0.04), 0.04)] {
            let first = p.map(change).into();
            table.push([("First", first), ("Second", change(0.001).into()), ("Holm p", Cell::PValue(holm))]);
        }
        let stars = |column| Stars::new(&table, column).map(|stars| stars.rows);
        assert_eq!(stars(0), Some(vec![true, false, false, false]));
        assert_eq!(stars(1), Some(vec![false, true, false, true]));
        assert_eq!(stars(2), None);
    }
}
