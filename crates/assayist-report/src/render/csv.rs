//! All tables as one rectangle: the first column names the table, and the rest are the union of theirs.

use anyhow::Result;

use crate::{Cell, Table};

/// A spreadsheet would run a cell that starts like a formula.
fn defuse(text: &str) -> String {
    let is_risky = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_risky { format!("'{text}") } else { text.to_owned() }
}

/// The cell's fields, each with what it adds to its column's name.
fn fields(cell: &Cell) -> Vec<(&'static str, String)> {
    let mut fields = match cell {
        Cell::Label(text) | Cell::Text(text) => vec![("", defuse(text))],
        _ => Vec::from_iter(cell.value().map(|value| ("", value.to_string()))),
    };
    if let Some(estimate) = cell.estimate() {
        fields.extend([("_low", estimate.low.to_string()), ("_high", estimate.high.to_string())]);
    }
    fields.extend(cell.n().map(|n| ("_n", n.to_string())));
    fields
}

pub fn csv_tables<'a>(tables: impl Iterator<Item = &'a Table>) -> Result<Vec<u8>> {
    let mut flat = Table::default();
    for table in tables {
        let keys = table.keys();
        for row in table.rows() {
            let mut record = vec![("table".to_owned(), Cell::text(&table.id))];
            for (key, cell) in keys.iter().zip(row) {
                record.extend(
                    fields(cell).into_iter().map(|(suffix, text)| (format!("{key}{suffix}"), Cell::Text(text))),
                );
            }
            flat.push(record);
        }
    }
    // Quoted text cannot be split into a formula by a spreadsheet that expects semicolons.
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    writer.write_record(flat.columns().iter().map(|key| defuse(key)))?;
    for row in flat.rows() {
        writer.write_record(row.iter().map(Cell::headline))?;
    }
    Ok(writer.into_inner()?)
}
