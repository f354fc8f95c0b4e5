//! Reads a folder into a value, without following its links.

use std::collections::HashMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use assayist_core::{File, FileKind, Files};

const MOST_BYTES: u64 = 256 << 20;
/// A history may hold the solution, and the rest is left by tools.
const LEFT_OUT: [&str; 5] = [".git", ".hg", ".svn", "__pycache__", ".DS_Store"];
/// The files by which a virtual environment and a tool's cache, such as Cargo's `target`, mark their folders.
const GENERATED: [&str; 2] = ["pyvenv.cfg", "CACHEDIR.TAG"];

#[derive(Clone, Default)]
pub struct Folder {
    pub files: Files,
    /// Names a link that leads out of the folder, which is not among `files`.
    pub refusal: Option<String>,
    bytes: u64,
}

/// The folders that were read so far, so that tasks on one project share its files.
#[derive(Default)]
pub struct Folders(HashMap<PathBuf, Folder>);

impl Folders {
    pub(super) fn get(&mut self, path: &Path) -> Result<Folder> {
        if !self.0.contains_key(path) {
            self.0.insert(path.to_owned(), Folder::read(path)?);
        }
        Ok(self.0[path].clone())
    }
}

/// A folder's files, but for its history and what tools left in it. A link that leads out of it is an error.
pub fn read_folder(path: &Path) -> Result<Files> {
    let Folder { files, refusal, .. } = Folder::read(path)?;
    refusal.map_or(Ok(files), |refusal| Err(anyhow::anyhow!("{}: {refusal}", path.display())))
}

impl Folder {
    pub fn read(path: &Path) -> Result<Self> {
        let mut folder = Self::default();
        let read = path.canonicalize().map_err(Into::into).and_then(|top| folder.add(&top, Path::new("")));
        read.with_context(|| format!("cannot read the folder {}", path.display()))?;
        Ok(folder)
    }

    fn add(&mut self, top: &Path, below: &Path) -> Result<()> {
        for entry in top.join(below).read_dir()? {
            let entry = entry?;
            if LEFT_OUT.iter().any(|name| entry.file_name() == *name) {
                continue;
            }
            let (relative, found) = (below.join(entry.file_name()), entry.metadata()?);
            let name = relative.to_str().with_context(|| format!("the name {relative:?} is not UTF-8"))?.to_owned();
            if found.is_symlink() {
                let target = entry.path().read_link()?;
                if stays_inside(top, &relative, &target) {
                    self.files.insert(name, File::new(FileKind::Link, target.as_os_str().as_bytes()));
                } else {
                    let refusal = format!("{name:?} is a link that leads out of its folder");
                    self.refusal = self.refusal.take().into_iter().chain([refusal]).min();
                }
            } else if found.is_dir() && !GENERATED.iter().any(|mark| entry.path().join(mark).exists()) {
                self.add(top, &relative)?;
            } else if found.is_file() {
                self.bytes += found.len();
                ensure!(self.bytes <= MOST_BYTES, "it holds more than 256 MiB; let `setup` install dependencies");
                let kind = if found.permissions().mode() & 0o100 == 0 { FileKind::Plain } else { FileKind::Executable };
                assayist_io::note_input(&entry.path());
                self.files.insert(name, File::new(kind, fs::read(entry.path())?));
            }
        }
        Ok(())
    }
}

/// Whether a link stays inside wherever the folder is copied to. After another link, `..` could lead anywhere.
fn stays_inside(top: &Path, link: &Path, target: &Path) -> bool {
    let climbs = target.components().take_while(|part| matches!(part, Component::ParentDir | Component::CurDir));
    let (skipped, ups) = (climbs.clone().count(), climbs.filter(|part| *part == Component::ParentDir).count());
    let then_descends = target.components().skip(skipped).all(|part| matches!(part, Component::Normal(_)));
    let resolves_inside = top.join(link).canonicalize().map_or(true, |real| real.starts_with(top));
    ups < link.components().count() && then_descends && resolves_inside
}
