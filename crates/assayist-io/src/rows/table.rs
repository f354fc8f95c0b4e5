//! CSV as spreadsheets save it: any usual separator, titles above the header, empty rows and columns.

use std::io::{self, Read};

use anyhow::{Context, Result};
use csv::{ByteRecord, ReaderBuilder};
use serde_json::{Map, Value};

use super::{Place, Reader, Row};
use crate::json::excerpt;
use crate::limits::{Capped, ROW_BYTES, ROW_SEPARATORS};
use crate::source::{NOT_UTF8, Stream, line_breaks};

const SEPARATORS: [u8; 3] = *b"\t;,";
const RECORDS_SAMPLED: usize = 40;
const LONGEST_COLUMN_NAME: usize = 80;

pub struct Table {
    records: csv::Reader<Bounded>,
    columns: Vec<String>,
    /// The reader leaves the LF of a CRLF for the next record.
    crlf: bool,
    /// A space follows each separator, as when a table is typed.
    is_spaced: bool,
    place: Place,
}

/// Fails where the row that is being read has too many bytes or cells.
struct Bounded {
    bytes: Capped<Stream>,
    separator: u8,
    separators: usize,
}

impl Bounded {
    fn start_row(&mut self) {
        self.bytes.restart();
        self.separators = 0;
    }
}

impl Read for Bounded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.separators += memchr::memchr_iter(self.separator, &buffer[..count]).count();
        if self.separators > ROW_SEPARATORS {
            return Err(io::Error::other(format!("this row is over the limit of {ROW_SEPARATORS} separators")));
        }
        Ok(count)
    }
}

/// One way to read the start of a file.
struct Layout {
    separator: u8,
    /// How many records stand above the header.
    titles: usize,
    /// How many records are as long as the header, and then that length.
    fit: (usize, usize),
}

fn records<R: Read>(input: R, separator: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(input)
}

/// The number of cells, up to the last that holds something.
fn width(record: &ByteRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| cell.trim_ascii().is_empty()).count()
}

fn could_be_header(record: &ByteRecord) -> bool {
    let is_name = |cell: &[u8]| cell.len() <= LONGEST_COLUMN_NAME && !cell.iter().any(|byte| b"\t;{\"".contains(byte));
    record.iter().all(is_name) && record.iter().filter(|cell| !cell.trim_ascii().is_empty()).count() >= 2
}

impl Layout {
    fn with_separator(head: &[u8], separator: u8) -> Option<Self> {
        let sample: Vec<_> = records(head, separator).into_byte_records().flatten().take(RECORDS_SAMPLED).collect();
        let mut widths: Vec<_> = sample.iter().map(width).filter(|width| *width > 0).collect();
        widths.sort_unstable();
        let usual = *widths.get(widths.len() / 2)?;
        // Unquoted separators can make every row longer than the header.
        let is_whole = |record: &ByteRecord| width(record) >= usual || record.iter().any(|cell| cell == b"task_id");
        let titles = sample.iter().position(|record| is_whole(record) && could_be_header(record))?;
        let length = sample[titles].len();
        let fitting = sample[titles..].iter().filter(|record| record.len() == length).count();
        Some(Self { separator, titles, fit: (fitting, length) })
    }
}

impl Table {
    pub fn open(stream: Stream, head: &[u8], place: Place) -> Result<Self> {
        let layouts = SEPARATORS.into_iter().filter_map(|separator| Layout::with_separator(head, separator));
        let layout = layouts.max_by_key(|layout| layout.fit).with_context(|| {
            let start = excerpt(String::from_utf8_lossy(head).trim_start());
            format!("it starts with {start}, which is neither JSON nor CSV's column names; remove what is not a row")
        })?;
        let (bytes, separator) = (Capped::new(stream, "this row", ROW_BYTES), layout.separator);
        let records = records(Bounded { bytes, separator, separators: 0 }, separator);
        let crlf = memchr::memchr(b'\n', head).is_some_and(|end| head[..end].ends_with(b"\r"));
        let mut table = Self { records, columns: Vec::new(), crlf, is_spaced: false, place };
        for _ in 0..layout.titles {
            table.next_record()?;
        }
        let (place, header) = table.next_record()?.context("it has no row of column names")?;
        table.columns = header.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned()).collect();
        table.is_spaced = header.iter().skip(1).all(|name| name.starts_with(b" "));
        let mut named = std::collections::HashSet::new();
        match table.columns.iter().find(|name| !name.is_empty() && !named.insert(*name)) {
            Some(name) => Err(place.error(format!("two columns are named `{name}`"))),
            None => Ok(table),
        }
    }

    fn next_record(&mut self) -> Result<Option<(Place, ByteRecord)>> {
        let mut record = ByteRecord::new();
        self.records.get_mut().start_row();
        let before = self.records.position().line();
        if !self.records.read_byte_record(&mut record).map_err(|error| self.place.at(before).error(error))? {
            return Ok(None);
        }
        // The reader's own count for a record leaves out the blank lines above it.
        let passed = self.records.position().line() - before - line_breaks(record.as_slice());
        Ok(Some((self.place.at(before + passed.saturating_sub(u64::from(!self.crlf))), record)))
    }
}

impl Reader for Table {
    fn next_row(&mut self) -> Result<Option<Row>> {
        while let Some((place, record)) = self.next_record()? {
            let cells: Result<Vec<&str>, _> = record.iter().map(str::from_utf8).collect();
            let mut cells = cells.map_err(|_| place.error(NOT_UTF8))?;
            // A cell of several lines stood in quotes, and its first spaces may be the indentation of code.
            let padded = cells.iter_mut().filter(|cell| self.is_spaced && !cell.contains('\n'));
            padded.for_each(|cell| *cell = cell.trim_matches(' '));
            // Files that were joined repeat their header.
            if width(&record) == 0 || cells.iter().map(|cell| cell.trim()).eq(&self.columns) {
                continue;
            }
            if width(&record) > self.columns.len() {
                let (found, named) = (width(&record), self.columns.len());
                return Err(place.error(format!("{found} cells under {named} columns; put quotes around such text")));
            }
            let value = |cell: Option<&&str>| match cell {
                None | Some(&"") => Value::Null,
                Some(text) => text.replace("\r\n", "\n").into(),
            };
            let named = self.columns.iter().enumerate().filter(|(_, name)| !name.is_empty());
            let object: Map<_, _> = named.map(|(index, name)| (name.clone(), value(cells.get(index)))).collect();
            return Ok(Some(Row { place, text: serde_json::to_string(&object)?, offset: None }));
        }
        Ok(None)
    }
}
