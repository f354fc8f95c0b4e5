//! Measuring a scratch folder, and emptying it whatever its depth and modes, without allocating or recursing.

use std::ffi::CStr;
use std::io::{ErrorKind, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{
    AtFlags, FileType, Mode, OFlags, RawDir, SeekFrom, Timespec, Timestamps, chmodat, fchmod, fstat, futimens, openat,
    renameat, seek, statat, unlinkat,
};
use rustix::io::{Errno, Result};

/// The most files and folders that a scratch folder holds.
pub const MOST_ENTRIES: usize = 65_536;

/// The bytes on disk below `top`. A tree that is too large, deep or closed to be measured counts as endless.
pub fn size(top: &Path) -> u64 {
    const WRITE_ONLY: u32 = 0o300;
    let (mut pending, mut entries, mut bytes) = (vec![top.to_owned()], 0, 0);
    while let Some(path) = pending.pop() {
        let found = match path.symlink_metadata() {
            Ok(found) => found,
            Err(error) if error.kind() == ErrorKind::InvalidFilename => return u64::MAX,
            Err(_) => continue,
        };
        (entries, bytes) = (entries + 1, bytes + found.blocks() * 512);
        if entries > MOST_ENTRIES || (found.is_dir() && found.mode() & 0o700 == WRITE_ONLY) {
            return u64::MAX;
        }
        if found.is_dir() {
            pending
                .extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).take(MOST_ENTRIES));
        }
    }
    bytes
}

/// Calls `visit` with each name in `folder` and its inode number, and says whether there was any.
pub fn for_each_entry(folder: BorrowedFd<'_>, mut visit: impl FnMut(&CStr, u64) -> Result<()>) -> Result<bool> {
    seek(folder, SeekFrom::Start(0))?;
    let mut buffer = [MaybeUninit::uninit(); 8192];
    let mut entries = RawDir::new(folder, &mut buffer);
    let mut any = false;
    while let Some(entry) = entries.next() {
        let entry = entry?;
        if entry.file_name() != c"." && entry.file_name() != c".." {
            any = true;
            visit(entry.file_name(), entry.ino())?;
        }
    }
    Ok(any)
}

/// Leaves `top` as a new folder would be. No process may be using it.
pub fn empty(top: BorrowedFd<'_>) -> Result<()> {
    let before = fstat(top)?;
    if Mode::from_raw_mode(before.st_mode) != Mode::RWXU {
        fchmod(top, Mode::RWXU)?;
    }
    let mut hoisted = 0;
    let mut touched = before.st_mtime != 0 || before.st_mtime_nsec != 0;
    while for_each_entry(top, |name, _| remove(top, name, &mut hoisted))? {
        touched = true;
    }
    if touched {
        // A chosen time would be a message to the next sample.
        let epoch = Timespec { tv_sec: 0, tv_nsec: 0 };
        futimens(top, &Timestamps { last_access: epoch, last_modification: epoch })?;
    }
    Ok(())
}

/// Removes an entry of `top`. Its subfolders move up into `top`, where a later pass finds them.
fn remove(top: BorrowedFd<'_>, name: &CStr, hoisted: &mut u64) -> Result<()> {
    if !unlink_or_unlock(top, name)? {
        return Ok(());
    }
    let folder = openat(top, name, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
    let mut clear = |inner: &CStr, _| {
        if !unlink_or_unlock(folder.as_fd(), inner)? {
            return Ok(());
        }
        loop {
            *hoisted += 1;
            let mut new_name = [0; 24];
            let _ = write!(&mut new_name[..], "{hoisted}");
            let new_name = CStr::from_bytes_until_nul(&new_name).map_err(|_| Errno::INVAL)?;
            if statat(top, new_name, AtFlags::SYMLINK_NOFOLLOW).is_err() {
                return renameat(&folder, inner, top, new_name);
            }
        }
    };
    while for_each_entry(folder.as_fd(), &mut clear)? {}
    unlinkat(top, name, AtFlags::REMOVEDIR)
}

/// Removes a file, or makes a folder ours to enter. Says whether it was a folder.
fn unlink_or_unlock(parent: BorrowedFd<'_>, name: &CStr) -> Result<bool> {
    let is_folder = FileType::from_raw_mode(statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode).is_dir();
    if is_folder {
        chmodat(parent, name, Mode::RWXU, AtFlags::empty())?;
    } else {
        unlinkat(parent, name, AtFlags::empty())?;
    }
    Ok(is_folder)
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use rustix::fs::{mkdirat, symlinkat};

    use super::*;

    #[test]
    fn deep_locked_trees_go_and_links_are_not_followed() {
        let (scratch, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::fs::write(outside.path().join("kept"), "").unwrap();
        let top = File::open(scratch.path()).unwrap();
        let mut level = top.as_fd().try_clone_to_owned().unwrap();
        for _ in 0..300 {
            mkdirat(&level, "1", Mode::RWXU).unwrap();
            let below = openat(&level, "1", OFlags::DIRECTORY, Mode::empty()).unwrap();
            fchmod(&level, Mode::empty()).unwrap();
            level = below;
        }
        symlinkat(outside.path(), &level, "link").unwrap();
        drop(level);

        empty(top.as_fd()).unwrap();

        assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
        assert!(outside.path().join("kept").exists());
    }
}
