//! A likeness of a folder, in which some files have a text of ours and all else is a link to the real thing.

use std::collections::BTreeSet;
use std::fs;
use std::io::Result;
use std::path::{Path, PathBuf};

use crate::project::list;

/// The paths of `files` are relative. They are written before any link exists, so that none is written through.
pub(super) fn make<T: AsRef<str>>(real: Option<&Path>, likeness: &Path, files: &[(PathBuf, T)]) -> Result<()> {
    let above = files.iter().flat_map(|(path, _)| path.ancestors().skip(1));
    let folders: BTreeSet<&Path> = above.chain([Path::new("")]).collect();
    for folder in &folders {
        fs::create_dir_all(likeness.join(folder))?;
    }
    for (path, text) in files {
        fs::write(likeness.join(path), text.as_ref())?;
    }
    let Some(real) = real else { return Ok(()) };
    for folder in folders {
        let (real, likeness) = (real.join(folder), likeness.join(folder));
        for name in list(&real).difference(&list(&likeness)).filter(|name| *name != ".git") {
            std::os::unix::fs::symlink(real.join(name), likeness.join(name))?;
        }
    }
    Ok(())
}
