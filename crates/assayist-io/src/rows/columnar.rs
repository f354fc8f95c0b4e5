//! Parquet, as the Hugging Face hub stores data sets.

use std::cell::Cell;
use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::{Result, anyhow, bail};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::reader::RowIter;

use super::{Place, Reader, Row};
use crate::limits::{self, ROW_BYTES};

/// Rows that are decoded at a time. One row can be many megabytes.
const BATCH_ROWS: usize = 8;

pub struct Columnar {
    rows: RowIter<'static>,
    place: Place,
}

/// Turns the library's errors into ours, and its panics too: it has some for damaged pages and rare column types.
fn decode<T>(step: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !DECODING.get() {
                report(panic);
            }
        }));
    });
    DECODING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(step));
    DECODING.set(false);
    let cause = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => format!(" ({error})"),
        Err(_) => String::new(),
    };
    Err(anyhow!(
        "the Parquet file is damaged, or of a kind that is not read{cause}; fetch it again, or save it as JSON Lines"
    ))
}

impl Columnar {
    pub fn open(start: Place) -> Result<Self> {
        let file = File::open(&start.path)?;
        let limit = limits::decompressed_bytes(file.metadata()?.len());
        let reader = decode(|| SerializedFileReader::new(file))?;
        let sizes = reader.metadata().row_groups().iter().map(|group| group.total_byte_size().unsigned_abs());
        if sizes.fold(0, u64::saturating_add) > limit {
            bail!(limits::exceeded("the decompressed size", limit));
        }
        let rows = RowIter::from_file_into(Box::new(reader)).with_batch_size(BATCH_ROWS);
        Ok(Self { rows, place: Place { unit: "row", line: 0, ..start } })
    }
}

impl Reader for Columnar {
    fn next_row(&mut self) -> Result<Option<Row>> {
        self.place.line += 1;
        let next = decode(|| self.rows.next().transpose()).map_err(|error| self.place.error(error))?;
        let Some(row) = next else { return Ok(None) };
        let text = row.to_json_value().to_string();
        if text.len() as u64 > ROW_BYTES {
            return Err(self.place.error(limits::exceeded("this row", ROW_BYTES)));
        }
        Ok(Some(Row { place: self.place.clone(), text, offset: None }))
    }
}
