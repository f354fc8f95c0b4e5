//! The rows of a file, one at a time, whatever its form. The form is recognised from the content.

mod columnar;
mod split;
mod table;

use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::json::{self, Fields, Json};
use crate::source::{self, Source};

/// How much of a text file is looked at to tell its form.
const HEAD_BYTES: u64 = 1 << 16;
/// How much [`map_all`] holds unparsed.
const BATCH_BYTES: usize = 1 << 21;

/// Where a row stands. Parquet has no lines, so there `line` counts rows.
#[derive(Debug, Clone)]
struct Place {
    path: Arc<Path>,
    unit: &'static str,
    line: u64,
}

impl Place {
    fn at(&self, line: u64) -> Self {
        Self { line, ..self.clone() }
    }

    fn error(&self, message: impl Display) -> anyhow::Error {
        anyhow!("{self}: {message:#}")
    }
}

impl Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}, {} {}", self.path.display(), self.unit, self.line)
    }
}

/// One row as JSON text. Its syntax is checked when it is parsed, so that many threads can do that.
#[derive(Debug, Clone)]
pub struct Row {
    place: Place,
    text: String,
    offset: Option<u64>,
}

impl Row {
    /// A row that was made from something else, such as a table of a TOML file. `text` is a JSON object.
    pub fn new(path: &Path, line: u64, text: String) -> Self {
        Self { place: Place { path: path.into(), unit: "line", line }, text, offset: None }
    }

    /// A row of a list that is in no file.
    pub fn item(list: &Path, index: u64, text: String) -> Self {
        Self { place: Place { path: list.into(), unit: "item", line: index }, text, offset: None }
    }

    /// A row that was derived from this one, and is reported at its place.
    pub fn with_text(&self, text: String) -> Self {
        Self { place: self.place.clone(), text, offset: None }
    }

    pub fn line(&self) -> u64 {
        self.place.line
    }

    /// `FILE, line N`.
    pub fn place(&self) -> String {
        self.place.to_string()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// An error that names this row's file and line.
    pub fn error(&self, message: impl Display) -> anyhow::Error {
        self.place.error(message)
    }

    /// Keys match in any letter case, a null counts as absent, and text and numbers stand in for each other.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        T::deserialize(Json::container(&self.text)).map_err(|error| self.located(error))
    }

    pub fn fields(&self) -> Result<Fields<'_>> {
        Json::container(&self.text).members().map_err(|error| self.located(error))
    }

    fn located(&self, error: json::Error) -> anyhow::Error {
        self.place.at(self.place.line + error.lines_in).error(error)
    }

    /// A way to read this row again, where it stands in a file exactly as it is here.
    pub fn bookmark(&self) -> Option<Bookmark> {
        Some(Bookmark { place: self.place.clone(), offset: self.offset?, length: self.text.len() })
    }

    /// Appends the row to `spool`, from which the bookmark then reads it.
    pub fn spool(&self, spool: &mut File) -> Result<Bookmark> {
        let offset = spool.seek(SeekFrom::End(0))?;
        std::io::Write::write_all(spool, self.text.as_bytes())?;
        Ok(Bookmark { place: self.place.clone(), offset, length: self.text.len() })
    }
}

/// Stands for a row that is too large to keep in memory.
#[derive(Debug, Clone)]
pub struct Bookmark {
    place: Place,
    offset: u64,
    length: usize,
}

impl Bookmark {
    pub fn read(&self, file: &mut File) -> Result<Row> {
        let mut text = String::with_capacity(self.length);
        file.seek(SeekFrom::Start(self.offset))
            .and_then(|_| file.take(self.length as u64).read_to_string(&mut text))
            .map_err(|error| self.place.error(error))?;
        Ok(Row { place: self.place.clone(), text, offset: None })
    }
}

trait Reader: Send {
    fn next_row(&mut self) -> Result<Option<Row>>;
}

/// Ends after its first error.
pub struct Rows(Option<Box<dyn Reader>>);

impl Iterator for Rows {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        let next = self.0.as_mut()?.next_row().transpose();
        if !matches!(next, Some(Ok(_))) {
            self.0 = None;
        }
        next
    }
}

/// Opens JSON Lines, a JSON array, CSV or Parquet, gzipped or not. `-` is standard input.
pub fn read(path: &Path) -> Result<Rows> {
    open(path).map(|reader| Rows(Some(reader))).with_context(|| format!("cannot read {}", path.display()))
}

fn open(path: &Path) -> Result<Box<dyn Reader>> {
    let start = Place { path: path.into(), unit: "line", line: 1 };
    let Source::Text { stream, verbatim } = source::open(path)? else {
        return Ok(Box::new(columnar::Columnar::open(start)?));
    };
    let (head, stream) = source::peek(stream, HEAD_BYTES)?;
    Ok(match head.trim_ascii_start().first() {
        None | Some(b'{' | b'[') => Box::new(split::Splitter::new(stream, start, verbatim)),
        Some(_) => Box::new(table::Table::open(stream, &head, start)?),
    })
}

/// Every row as a `T`, in order.
pub fn read_all<T: DeserializeOwned + Send>(path: &Path) -> Result<Vec<T>> {
    map_all(path, |row| row.parse())
}

/// Applies `convert` to every row on all cores. The order is kept, and the error is that of the first bad row.
pub fn map_all<T: Send>(path: &Path, convert: impl Fn(&Row) -> Result<T> + Sync) -> Result<Vec<T>> {
    let mut rows = read(path)?;
    let mut converted = Vec::new();
    let mut batch = next_batch(&mut rows);
    while !batch.is_empty() {
        let current = batch;
        let results: Vec<Result<T>>;
        (batch, results) =
            rayon::join(|| next_batch(&mut rows), || current.into_par_iter().map(|row| convert(&row?)).collect());
        for result in results {
            converted.push(result?);
        }
    }
    Ok(converted)
}

fn next_batch(rows: &mut Rows) -> Vec<Result<Row>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while bytes < BATCH_BYTES
        && let Some(row) = rows.next()
    {
        bytes += row.as_ref().map_or(0, |row| row.text.len());
        batch.push(row);
    }
    batch
}
