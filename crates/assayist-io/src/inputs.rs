//! The files that this process has taken as input, so that no output replaces one, however its name is spelt.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};

/// A device and an inode.
type FileId = (u64, u64);

static INPUTS: Mutex<BTreeMap<FileId, PathBuf>> = Mutex::new(BTreeMap::new());

fn noted() -> MutexGuard<'static, BTreeMap<FileId, PathBuf>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn id_of(path: &Path) -> Option<FileId> {
    path.metadata().ok().filter(|found| found.is_file()).map(|found| (found.dev(), found.ino()))
}

/// Notes an input that is read later, or not through this crate. Whatever this crate reads is noted by itself.
pub fn note_input(path: &Path) {
    if let Some((id, path)) = id_of(path).zip(std::path::absolute(path).ok()) {
        noted().insert(id, path);
    }
}

/// The absolute paths of the inputs so far.
pub fn inputs() -> Vec<PathBuf> {
    noted().values().filter(|path| !path.starts_with("/dev")).cloned().collect()
}

pub(crate) fn check_is_no_input(output: &Path) -> Result<()> {
    let Some(id) = id_of(output) else { return Ok(()) };
    // A deleted file's inode is given out again.
    match noted().get(&id).filter(|input| id_of(input) == Some(id)) {
        Some(input) => bail!("that would overwrite the input {}; choose another name", input.display()),
        None => Ok(()),
    }
}
