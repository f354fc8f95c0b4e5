//! Where a command writes its result. A file is drafted beside its target and renamed when it is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use crate::inputs::check_is_no_input;
use crate::{Temporary, harmless};

/// Standard output, or a file that appears whole on [`Output::finish`] and otherwise not at all. It never takes the
/// place of one of this process's inputs.
///
/// A reader such as `head` may close standard output. The rest is then dropped without an error, so that a command
/// still reaches its own exit code.
pub struct Output {
    sink: BufWriter<Sink>,
    name: String,
    /// The file being written, and the name that it will get.
    pending: Option<(Temporary, PathBuf)>,
    /// Where lines are written as the items of a JSON array: what comes before the next byte.
    before_item: Option<&'static [u8]>,
}

enum Sink {
    /// Unless `verbatim`, control characters are spelt out.
    Stdout {
        verbatim: bool,
    },
    /// Standard output, once its reader has gone.
    Closed,
    File(File),
    Gzip(Box<GzEncoder<File>>),
}

impl Output {
    /// `None` and `-` are standard output. A name that ends in `.gz` is compressed.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        match path.filter(|path| *path != Path::new("-")) {
            None if io::stdout().is_terminal() => Ok(Self::stdout()),
            None => Ok(Self::verbatim_stdout()),
            Some(path) => Self::file(path).with_context(|| format!("cannot write {}", path.display())),
        }
    }

    /// Makes the lines of JSON that are written from here on one array.
    pub fn into_array(mut self) -> Result<Self> {
        self.write_all(b"[")?;
        Ok(Self { before_item: Some(b"\n"), ..self })
    }

    /// For text that people read, now or in a log.
    pub fn stdout() -> Self {
        Self::new(Sink::Stdout { verbatim: false }, "standard output".to_owned(), None)
    }

    /// For data in a pipe, or for colours around text that is [`harmless`] already.
    pub fn verbatim_stdout() -> Self {
        Self::new(Sink::Stdout { verbatim: true }, "standard output".to_owned(), None)
    }

    /// Whether the reader has gone, so that there is no use in making more.
    pub fn is_closed(&self) -> bool {
        matches!(self.sink.get_ref(), Sink::Closed)
    }

    fn new(sink: Sink, name: String, pending: Option<(Temporary, PathBuf)>) -> Self {
        Self { sink: BufWriter::with_capacity(1 << 16, sink), name, pending, before_item: None }
    }

    fn file(path: &Path) -> Result<Self> {
        let (file, pending) = match fs::metadata(path) {
            Ok(existing) if existing.is_dir() => bail!("it is a folder"),
            // A device or a pipe must not be replaced.
            Ok(existing) if !existing.is_file() => (File::create(path)?, None),
            Ok(_) if is_database(path) => bail!("it is a database, such as a run's; choose another name"),
            _ => {
                check_is_no_input(path)?;
                let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
                let folder = target.parent().context("it names no file")?;
                fs::create_dir_all(folder)?;
                let (file, draft) = Temporary::draft(folder)?;
                if let Ok(existing) = fs::metadata(&target) {
                    file.set_permissions(existing.permissions())?;
                }
                (file, Some((draft, target)))
            }
        };
        let sink = match path.extension() {
            Some(extension) if extension == "gz" => Sink::Gzip(Box::new(GzEncoder::new(file, Compression::default()))),
            _ => Sink::File(file),
        };
        Ok(Self::new(sink, path.display().to_string(), pending))
    }

    /// Writes one line of JSON.
    pub fn write_row(&mut self, row: &impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut *self, row).map_err(io::Error::from)?;
        Ok(self.write_all(b"\n")?)
    }

    pub fn finish(mut self) -> Result<()> {
        if self.before_item.take().is_some() {
            self.write_all(b"\n]\n")?;
        }
        let Self { sink, name, pending, .. } = self;
        let commit = || -> Result<()> {
            let file = match sink.into_inner().map_err(io::Error::from)? {
                mut stdout @ (Sink::Stdout { .. } | Sink::Closed) => return Ok(stdout.flush()?),
                Sink::File(file) => file,
                Sink::Gzip(encoder) => encoder.finish()?,
            };
            if let Some((draft, target)) = pending {
                // It may have been read since.
                check_is_no_input(&target)?;
                file.sync_data()?;
                fs::rename(draft.path(), target)?;
            }
            Ok(())
        };
        commit().with_context(|| format!("cannot write {name}"))
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", self.name))
    }
}

fn is_database(path: &Path) -> bool {
    let mut start = [0; 16];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"SQLite format 3\0"
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(before) = self.before_item else { return self.sink.write(bytes).map_err(|error| self.named(error)) };
        let end = memchr::memchr(b'\n', bytes);
        self.before_item = Some(if end.is_some() { b",\n" } else { b"" });
        let written =
            self.sink.write_all(before).and_then(|()| self.sink.write_all(&bytes[..end.unwrap_or(bytes.len())]));
        written.map(|()| end.map_or(bytes.len(), |end| end + 1)).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush().map_err(|error| self.named(error))
    }
}

impl Sink {
    fn with_writer<T>(&mut self, act: impl Fn(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        match self {
            Self::File(file) => act(file),
            Self::Gzip(encoder) => act(encoder),
            Self::Closed => act(&mut io::sink()),
            Self::Stdout { .. } => match act(&mut io::stdout()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                    *self = Self::Closed;
                    self.with_writer(act)
                }
                written => written,
            },
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let shown = matches!(self, Self::Stdout { verbatim: false }).then(|| harmless(&String::from_utf8_lossy(bytes)));
        self.with_writer(|writer| writer.write_all(shown.as_ref().map_or(bytes, String::as_bytes)))
            .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with_writer(|writer| writer.flush())
    }
}
