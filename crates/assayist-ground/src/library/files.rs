//! A package's files, from an archive in memory or from a folder. Nothing is unpacked to disk.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::{Ecosystem, project};

pub(crate) const MAX_ARCHIVE_BYTES: u64 = 64 << 20;
const MAX_ENTRIES: usize = 50_000;
const MAX_SOURCE_BYTES: u64 = 128 << 20;
/// A compressed tar has to be inflated whole, also where it holds no source.
const MAX_INFLATED_BYTES: u64 = 512 << 20;
const SOURCES: [&str; 12] =
    [".py", ".pyi", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", "Cargo.toml", ".rs", ".go", ".class"];

pub(crate) enum Files {
    /// Files that are not source are listed with no contents.
    Archive(BTreeMap<String, Vec<u8>>),
    Folder(PathBuf),
}

#[derive(Default)]
struct Unpacked {
    files: BTreeMap<String, Vec<u8>>,
    entries: usize,
    bytes: u64,
}

impl Unpacked {
    fn add(&mut self, path: Option<&str>, contents: impl Read) -> Result<()> {
        self.entries += 1;
        ensure!(self.entries <= MAX_ENTRIES, "it has more than {MAX_ENTRIES} entries");
        let Some(path) = path.filter(|path| !path.ends_with('/')) else { return Ok(()) };
        let mut kept = Vec::new();
        if SOURCES.iter().any(|extension| path.ends_with(extension)) {
            self.bytes += contents.take(MAX_SOURCE_BYTES - self.bytes + 1).read_to_end(&mut kept)? as u64;
            ensure!(self.bytes <= MAX_SOURCE_BYTES, "it holds more than {} MiB of source", MAX_SOURCE_BYTES >> 20);
        }
        self.files.insert(path.to_owned(), kept);
        Ok(())
    }
}

impl Files {
    /// Reads a release in its registry's format. Each path loses its first `wrapping` folders.
    pub fn unpack(ecosystem: Ecosystem, archive: &[u8], wrapping: usize) -> Result<Self> {
        let mut unpacked = Unpacked::default();
        if matches!(ecosystem, Ecosystem::Pypi | Ecosystem::Go | Ecosystem::Maven) {
            let mut zip = zip::ZipArchive::new(Cursor::new(archive))?;
            for index in 0..zip.len() {
                let entry = zip.by_index(index)?;
                let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
                unpacked.add(path.splitn(wrapping + 1, '/').nth(wrapping), entry)?;
            }
        } else {
            let mut tar = tar::Archive::new(flate2::read::GzDecoder::new(archive).take(MAX_INFLATED_BYTES));
            for entry in tar.entries()? {
                let entry = entry?;
                let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                let is_file = entry.header().entry_type().is_file();
                unpacked.add(path.splitn(wrapping + 1, '/').nth(wrapping).filter(|_| is_file), entry)?;
            }
            ensure!(tar.into_inner().limit() > 0, "it inflates to more than {} MiB", MAX_INFLATED_BYTES >> 20);
        }
        ensure!(!unpacked.files.is_empty(), "it is empty");
        Ok(Self::Archive(unpacked.files))
    }

    /// Adds another archive's files, such as a package's separate type declarations.
    pub fn merge(&mut self, other: Self) {
        if let (Self::Archive(own), Self::Archive(other)) = (self, other) {
            own.extend(other.into_iter().map(|(path, contents)| (format!("types/{path}"), contents)));
        }
    }

    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        match self {
            Self::Archive(files) => files.get(path).cloned(),
            Self::Folder(folder) => {
                Some(folder.join(path)).filter(|file| file.is_file()).and_then(|file| std::fs::read(file).ok())
            }
        }
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.bytes(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The names of the files and folders in a folder, which is empty or ends with a slash.
    pub fn list(&self, folder: &str) -> BTreeSet<String> {
        match self {
            Self::Archive(files) => {
                let below = files.range(folder.to_owned()..).map_while(|(path, _)| path.strip_prefix(folder));
                below.filter_map(|rest| rest.split('/').next()).map(str::to_owned).collect()
            }
            Self::Folder(root) => project::list(&root.join(folder)),
        }
    }

    /// Every path of an archive.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let files = match self {
            Self::Archive(files) => Some(files),
            Self::Folder(_) => None,
        };
        files.into_iter().flat_map(BTreeMap::keys).map(String::as_str)
    }
}
