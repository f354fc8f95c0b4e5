//! From a path to UTF-8 bytes, whatever the compression and the byte-order mark.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::limits::{self, Capped};
use crate::note_input;

pub type Stream = Box<dyn Read + Send>;

pub enum Source {
    /// `verbatim`: an offset in the stream is the same offset in a file that can be read again.
    Text {
        stream: Stream,
        verbatim: bool,
    },
    Parquet,
}

pub const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8, or as UTF-16 with a byte-order mark";

/// Enough to hold the signature of any format.
const HEAD_BYTES: u64 = 32;

const UNREAD_FORMATS: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "this is a zip archive or a spreadsheet workbook; unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "this is a spreadsheet workbook; save the sheet as CSV"),
    (b"\x28\xb5\x2f\xfd", "this file is compressed with zstd; unpack it, or use gzip"),
    (b"\xfd7zXZ", "this file is compressed with xz; unpack it, or use gzip"),
    (b"version https://git-lfs", "this is a Git LFS pointer and not the data; run `git lfs pull`"),
];

/// Says what the decoder's own errors leave out.
struct Gzip(MultiGzDecoder<Stream>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let explain = |error: io::Error| io::Error::new(error.kind(), format!("the gzip data is damaged: {error}"));
        self.0.read(buffer).map_err(explain)
    }
}

/// Up to `count` bytes from the start, and the stream with those bytes put back.
pub fn peek(mut stream: Stream, count: u64) -> io::Result<(Vec<u8>, Stream)> {
    let mut head = Vec::new();
    stream.by_ref().take(count).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

pub fn open(path: &Path) -> Result<Source> {
    let (stream, size): (Stream, Option<u64>) = if path == Path::new("-") {
        note_input(Path::new("/dev/stdin"));
        (Box::new(io::stdin()), None)
    } else {
        note_input(path);
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            bail!("this is a folder, not a file");
        }
        (Box::new(file), metadata.is_file().then_some(metadata.len()))
    };
    let (stored_head, mut stream) = peek(stream, HEAD_BYTES)?;
    if stored_head.starts_with(b"PAR1") {
        return Ok(Source::Parquet);
    }
    if stored_head.starts_with(b"\x1f\x8b") {
        let limit = limits::decompressed_bytes(size.unwrap_or_default());
        stream = Box::new(Capped::new(Gzip(MultiGzDecoder::new(stream)), "the decompressed size", limit));
    }
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream);
    let (head, stream) = peek(Box::new(decoded), HEAD_BYTES)?;
    if let Some((_, remedy)) = UNREAD_FORMATS.iter().find(|(magic, _)| head.starts_with(magic)) {
        bail!("{remedy}");
    }
    ensure!(!head.contains(&0), NOT_UTF8);
    Ok(Source::Text { stream, verbatim: size.is_some() && head == stored_head })
}

/// A whole text file, with line ends as `\n`.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || -> Result<Vec<u8>> {
        let Source::Text { stream, .. } = open(path)? else { bail!("this is a Parquet file, not text") };
        let mut bytes = Vec::new();
        Capped::new(stream, "its size", limits::TEXT_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read().with_context(|| format!("cannot read {}", path.display()))?;
    let text = String::from_utf8(bytes).map_err(|error| {
        let line = 1 + line_breaks(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        anyhow!("{}, line {line}: {NOT_UTF8}", path.display())
    })?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
}

pub fn line_breaks(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}
