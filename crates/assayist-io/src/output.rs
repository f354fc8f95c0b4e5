use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use tempfile::TempPath;

/// Standard output, or a file that appears whole on [`Output::finish`] and otherwise not at all.
pub struct Output {
    sink: BufWriter<Sink>,
    name: String,
    /// The file being written, and the name that it will get.
    pending: Option<(TempPath, PathBuf)>,
}

enum Sink {
    Stdout(io::Stdout),
    File(File),
    Gzip(Box<GzEncoder<File>>),
}

impl Output {
    /// `None` and `-` are standard output. A name that ends in `.gz` is compressed.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        match path.filter(|path| *path != Path::new("-")) {
            None => Ok(Self::new(Sink::Stdout(io::stdout()), "standard output".to_owned(), None)),
            Some(path) => Self::file(path).with_context(|| format!("cannot write {}", path.display())),
        }
    }

    fn new(sink: Sink, name: String, pending: Option<(TempPath, PathBuf)>) -> Self {
        Self { sink: BufWriter::with_capacity(1 << 16, sink), name, pending }
    }

    fn file(path: &Path) -> Result<Self> {
        let (file, pending) = match fs::metadata(path) {
            Ok(existing) if existing.is_dir() => bail!("it is a folder"),
            // A device or a pipe must not be replaced.
            Ok(existing) if !existing.is_file() => (File::create(path)?, None),
            _ => {
                let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
                let folder = target.parent().context("it names no file")?;
                fs::create_dir_all(folder)?;
                // `File::create_new` gives the usual permissions, where a temporary file's are private.
                let draft = tempfile::Builder::new().prefix(".assayist-").make_in(folder, |at| File::create_new(at))?;
                if let Ok(existing) = fs::metadata(&target) {
                    draft.as_file().set_permissions(existing.permissions())?;
                }
                let (file, draft) = draft.into_parts();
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

    pub fn finish(self) -> Result<()> {
        let Self { sink, name, pending } = self;
        let commit = || -> io::Result<()> {
            let file = match sink.into_inner()? {
                Sink::Stdout(mut stdout) => return stdout.flush(),
                Sink::File(file) => file,
                Sink::Gzip(encoder) => encoder.finish()?,
            };
            if let Some((draft, target)) = pending {
                file.sync_data()?;
                draft.persist(target)?;
            }
            Ok(())
        };
        commit().with_context(|| format!("cannot write {name}"))
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", self.name))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush().map_err(|error| self.named(error))
    }
}

impl Sink {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stdout(stdout) => stdout,
            Self::File(file) => file,
            Self::Gzip(encoder) => encoder,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
