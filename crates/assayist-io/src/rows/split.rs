//! Cuts a stream of JSON into rows: one object after another, on one line or many, or the elements of an array.

use std::io::{BufRead, BufReader};

use anyhow::Result;

use super::{Place, Reader, Row};
use crate::limits::{self, NESTING, ROW_BYTES};
use crate::source::{NOT_UTF8, Stream, line_breaks};

const BYTE_ORDER_MARK: [u8; 3] = [0xef, 0xbb, 0xbf];

pub struct Splitter {
    input: BufReader<Stream>,
    place: Place,
    offset: u64,
    verbatim: bool,
    in_array: bool,
}

impl Splitter {
    pub fn new(stream: Stream, place: Place, verbatim: bool) -> Self {
        Self { input: BufReader::with_capacity(1 << 16, stream), place, offset: 0, verbatim, in_array: false }
    }

    fn consume(&mut self, count: usize) {
        self.input.consume(count);
        self.offset += count as u64;
    }

    /// Moves to the first byte of the next row, if there is one.
    fn find_row(&mut self) -> Result<bool> {
        loop {
            let buffer = self.input.fill_buf().map_err(|error| self.place.error(error))?;
            // Files that were joined with `cat` have a byte-order mark at each joint.
            let between_rows =
                |byte: &&u8| byte.is_ascii_whitespace() || **byte == b',' || BYTE_ORDER_MARK.contains(byte);
            let gap = buffer.iter().take_while(between_rows).count();
            self.place.line += line_breaks(&buffer[..gap]);
            match (buffer.first(), self.in_array) {
                _ if gap > 0 => self.consume(gap),
                (None, false) => return Ok(false),
                (None, true) => return Err(self.place.error("the file ends before its array does; it was cut short")),
                (Some(b'{'), _) | (Some(b'['), true) => return Ok(true),
                (Some(b'['), false) | (Some(b']'), true) => {
                    self.in_array = !self.in_array;
                    self.consume(1);
                }
                (Some(byte), _) => {
                    let found = byte.escape_ascii();
                    return Err(self.place.error(format!("not valid JSON: a row starts with `{{`, not `{found}`")));
                }
            }
        }
    }
}

impl Reader for Splitter {
    fn next_row(&mut self) -> Result<Option<Row>> {
        if !self.find_row()? {
            return Ok(None);
        }
        let (place, offset) = (self.place.clone(), self.verbatim.then_some(self.offset));
        let (mut bytes, mut brackets) = (Vec::new(), Brackets::default());
        loop {
            let buffer = self.input.fill_buf().map_err(|error| place.error(error))?;
            if buffer.is_empty() {
                return Err(place.error("the file ends before this row does; it was cut short"));
            }
            let end = brackets.find_end(buffer).map_err(|fault| place.error(fault))?;
            let count = end.unwrap_or(buffer.len());
            if (bytes.len() + count) as u64 > ROW_BYTES {
                return Err(place.error(limits::exceeded("this row", ROW_BYTES)));
            }
            bytes.extend_from_slice(&buffer[..count]);
            self.consume(count);
            if end.is_some() {
                break;
            }
        }
        self.place.line += brackets.line_breaks;
        let text = String::from_utf8(bytes).map_err(|_| place.error(NOT_UTF8))?;
        Ok(Some(Row { place, text, offset }))
    }
}

/// Follows brackets and strings across the pieces in which a row arrives.
#[derive(Default)]
struct Brackets {
    depth: usize,
    in_string: bool,
    escaped: bool,
    after_value: bool,
    line_breaks: u64,
}

impl Brackets {
    /// How many of `bytes` belong to the row, if it ends within them.
    fn find_end(&mut self, bytes: &[u8]) -> Result<Option<usize>, String> {
        let mut at = 0;
        while at < bytes.len() {
            if std::mem::take(&mut self.escaped) {
                at += 1;
            } else if self.in_string {
                let Some(skip) = string_stop(&bytes[at..]) else { break };
                match bytes[at + skip] {
                    b'"' => self.in_string = false,
                    b'\\' => self.escaped = true,
                    _ => return Err("not valid JSON: a line of this row ends inside a string".to_owned()),
                }
                at += skip + 1;
            } else {
                self.step(bytes[at])?;
                at += 1;
                if self.depth == 0 {
                    return Ok(Some(at));
                }
            }
        }
        Ok(None)
    }

    fn step(&mut self, byte: u8) -> Result<(), String> {
        match byte {
            // Without this, a row that lacks its last bracket would swallow the rest of the file.
            b'{' if self.after_value => return Err("not valid JSON: this row lacks a `}` or a `,`".to_owned()),
            b'{' | b'[' if self.depth == NESTING => {
                return Err(format!("lists and objects are nested over the limit of {NESTING} deep"));
            }
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth -= 1,
            b'"' => self.in_string = true,
            b'\n' => self.line_breaks += 1,
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            self.after_value = !matches!(byte, b'{' | b'[' | b',' | b':');
        }
        Ok(())
    }
}

/// Where the plain text of a string ends. Most strings are too short to repay the start of a vector search.
#[inline]
fn string_stop(bytes: &[u8]) -> Option<usize> {
    let (near, far) = bytes.split_at(bytes.len().min(16));
    let in_far = || Some(near.len() + memchr::memchr3(b'"', b'\\', b'\n', far)?);
    near.iter().position(|byte| matches!(byte, b'"' | b'\\' | b'\n')).or_else(in_far)
}
