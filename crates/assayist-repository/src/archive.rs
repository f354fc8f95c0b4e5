//! Files reach the sandbox as a tar archive on standard input, so that no path of a task's or a sample's is ever
//! written on the host.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;

use assayist_core::{FileKind, Files};
use tar::{Builder, EntryType, Header};

/// Unpacks the archive into the working folder.
pub const UNPACK: &str = "tar -xmof - || exit";

/// Each set of files under its folder.
pub fn pack(folders: &[(&str, &Files)]) -> io::Result<Vec<u8>> {
    let mut archive = Builder::new(Vec::new());
    for (folder, files) in folders {
        for (path, file) in *files {
            let (path, mut header) = (format!("{folder}/{path}"), Header::new_gnu());
            header.set_mode(if file.kind() == FileKind::Plain { 0o644 } else { 0o755 });
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(0);
            if file.kind() == FileKind::Link {
                header.set_entry_type(EntryType::Symlink);
                header.set_size(0);
                archive.append_link(&mut header, path, OsStr::from_bytes(file.bytes()))?;
            } else {
                header.set_entry_type(EntryType::Regular);
                header.set_size(file.bytes().len() as u64);
                archive.append_data(&mut header, path, file.bytes())?;
            }
        }
    }
    archive.into_inner()
}
