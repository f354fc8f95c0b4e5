//! Temporary files and folders that a process can remove even when it quits without unwinding.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use tempfile::TempDir;

static IN_USE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn in_use() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// A file or folder that is removed when this is dropped, or by [`abandon_temporaries`].
#[derive(Debug)]
pub struct Temporary(PathBuf);

impl Temporary {
    /// A new folder in the system's temporary one.
    pub fn folder(prefix: &str) -> io::Result<Self> {
        let mut in_use = in_use();
        let path = TempDir::with_prefix(prefix)?.keep();
        in_use.insert(path.clone());
        Ok(Self(path))
    }

    /// A new hidden file in `folder`, with the usual permissions, where a temporary file's are private.
    pub(crate) fn draft(folder: &Path) -> io::Result<(fs::File, Self)> {
        let mut in_use = in_use();
        let draft = tempfile::Builder::new().prefix(".assayist-").make_in(folder, |at| fs::File::create_new(at))?;
        let (file, path) = draft.keep()?;
        in_use.insert(path.clone());
        Ok((file, Self(path)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        remove(&self.0);
        in_use().remove(&self.0);
    }
}

/// Removes every [`Temporary`], for a process that is about to end whatever its other threads are doing.
/// Those that make or drop one afterwards wait for ever.
pub fn abandon_temporaries() {
    let in_use = in_use();
    in_use.iter().for_each(|path| remove(path));
    std::mem::forget(in_use);
}
