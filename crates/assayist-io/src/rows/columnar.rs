//! Parquet, as the Hugging Face hub stores data sets.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, bail};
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

impl Columnar {
    pub fn open(start: Place) -> Result<Self> {
        let file = File::open(&start.path)?;
        let limit = limits::decompressed_bytes(file.metadata()?.len());
        let reader = SerializedFileReader::new(file).context("the Parquet file is damaged or cut short")?;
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
        // The library panics on column types that it does not know.
        let next = catch_unwind(AssertUnwindSafe(|| self.rows.next()));
        let next = next.map_err(|_| self.place.error("this Parquet file cannot be decoded; save it as JSON Lines"))?;
        let Some(row) = next.transpose().map_err(|error| self.place.error(error))? else { return Ok(None) };
        let text = row.to_json_value().to_string();
        if text.len() as u64 > ROW_BYTES {
            return Err(self.place.error(limits::exceeded("this row", ROW_BYTES)));
        }
        Ok(Some(Row { place: self.place.clone(), text, offset: None }))
    }
}
