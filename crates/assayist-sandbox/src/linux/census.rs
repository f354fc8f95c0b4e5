//! What a process tree uses, read from `/proc`.

use std::collections::{HashMap, HashSet};
use std::ffi::CStr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{AtFlags, Mode, OFlags, openat, stat, statat};

use super::scratch::{self, for_each_entry};
use crate::Usage;

/// The fields of `/proc/PID/stat` that matter here.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Status {
    pub pid: i32,
    pub parent: i32,
    busy: bool,
    ticks: u64,
    threads: usize,
    pages: u64,
}

impl Status {
    /// Reads the entry `name` of a `/proc` or of a `task` folder. Does not allocate.
    pub fn read(folder: BorrowedFd<'_>, name: &CStr) -> Option<Self> {
        let pid = name.to_str().ok()?.parse().ok()?;
        let process = openat(folder, name, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?;
        let file = openat(process, c"stat", OFlags::CLOEXEC, Mode::empty()).ok()?;
        let mut line = [0; 1024];
        let length = rustix::io::read(file, &mut line).ok()?;
        Self::parse(pid, &line[..length])
    }

    fn parse(pid: i32, line: &[u8]) -> Option<Self> {
        // The process chooses its name, which stands in brackets before these fields.
        let after_name = line.rsplit(|&byte| byte == b')').next()?;
        let mut words = std::str::from_utf8(after_name).ok()?.split_ascii_whitespace();
        let busy = matches!(words.next()?, "R" | "D");
        let numbers: [u64; 21] = std::array::from_fn(|_| words.next().and_then(|word| word.parse().ok()).unwrap_or(0));
        let field = |number: usize| numbers[number - 4];
        let ticks = (14..=17).map(field).sum();
        Some(Self { pid, parent: field(4) as i32, busy, ticks, threads: field(20) as usize, pages: field(24) })
    }
}

pub struct Census {
    proc: OwnedFd,
    root: i32,
    /// Whether the root is our supervisor, of which only the CPU time of its dead children counts.
    supervised: bool,
    /// Processes, with their inode numbers, that are known to be none of ours. A big host has thousands.
    strangers: HashSet<(i32, u64)>,
}

impl Census {
    pub fn new(proc: OwnedFd, root: i32, supervised: bool) -> Self {
        Self { proc, root, supervised, strangers: HashSet::new() }
    }

    /// `scratch` is a folder to measure as well.
    pub fn take(&mut self, scratch: Option<&Path>) -> Usage {
        let tree = self.tree();
        let ticks: u64 = tree.iter().map(|process| process.ticks).sum();
        let members = tree.get(usize::from(self.supervised)..).unwrap_or_default();
        let resident = |process: &Status| process.pages * rustix::param::page_size() as u64;
        let mut memory = members.iter().map(resident).sum();
        // Forks share most of their pages. Sorting that out is slow, so it waits until it could matter.
        if members.len() > 2 && memory > 256 << 20 {
            memory = members.iter().map(|process| self.own_share(process).unwrap_or(resident(process))).sum();
        }
        Usage {
            cpu: Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()),
            memory,
            scratch: scratch
                .map_or(0, |folder| scratch::size(folder).saturating_add(self.nameless_bytes(members, folder))),
            tasks: members.iter().map(|process| process.threads).sum(),
            busy: members.iter().any(|process| process.busy || (process.threads > 1 && self.has_busy_thread(process))),
        }
    }

    /// The root, then its descendants.
    fn tree(&mut self) -> Vec<Status> {
        let (mut unknown, mut strangers) = (Vec::new(), HashSet::new());
        let _ = for_each_entry(self.proc.as_fd(), |name, inode| {
            match name.to_string_lossy().parse() {
                Ok(pid) if self.strangers.contains(&(pid, inode)) => drop(strangers.insert((pid, inode))),
                Ok(_) => unknown.extend(Status::read(self.proc.as_fd(), name).map(|process| (process, inode))),
                Err(_) => {}
            }
            Ok(())
        });
        let mut tree: Vec<_> = unknown.extract_if(.., |(process, _)| process.pid == self.root).collect();
        let mut next = 0;
        while let Some(&(Status { pid, .. }, _)) = tree.get(next) {
            tree.extend(unknown.extract_if(.., |(process, _)| process.parent == pid));
            next += 1;
        }
        // One whose parent ended during the look may yet be ours, so only the children of strangers are strangers.
        let mut known: HashSet<i32> = strangers.iter().map(|&(pid, _)| pid).chain([0]).collect();
        for (process, inode) in unknown {
            if known.contains(&process.parent) {
                known.insert(process.pid);
                strangers.insert((process.pid, inode));
            }
        }
        self.strangers = strangers;
        tree.into_iter().map(|(process, _)| process).collect()
    }

    fn open(&self, process: &Status, name: &str) -> Option<OwnedFd> {
        openat(&self.proc, format!("{}/{name}", process.pid), OFlags::CLOEXEC, Mode::empty()).ok()
    }

    /// The size of the files beside `folder` that were deleted and are still open.
    fn nameless_bytes(&self, members: &[Status], folder: &Path) -> u64 {
        let Ok(folder) = stat(folder) else { return 0 };
        let mut sizes = HashMap::new();
        for files in members.iter().filter_map(|process| self.open(process, "fd")) {
            let _ = for_each_entry(files.as_fd(), |name, _| {
                let file = statat(&files, name, AtFlags::empty()).ok();
                let nameless = file.filter(|file| file.st_nlink == 0 && file.st_dev == folder.st_dev);
                sizes.extend(nameless.map(|file| (file.st_ino, file.st_blocks as u64 * 512)));
                Ok(())
            });
        }
        sizes.values().sum()
    }

    fn has_busy_thread(&self, process: &Status) -> bool {
        let Some(threads) = self.open(process, "task") else { return false };
        let mut busy = false;
        let _ = for_each_entry(threads.as_fd(), |name, _| {
            busy = busy || Status::read(threads.as_fd(), name).is_some_and(|thread| thread.busy);
            Ok(())
        });
        busy
    }

    /// Its resident bytes, with shared pages divided among their users.
    fn own_share(&self, process: &Status) -> Option<u64> {
        let text = std::io::read_to_string(std::fs::File::from(self.open(process, "smaps_rollup")?)).ok()?;
        let kibibytes = text.lines().find_map(|line| line.strip_prefix("Pss:"))?.split_whitespace().next()?;
        kibibytes.parse::<u64>().ok().map(|kibibytes| kibibytes << 10)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_forge_the_fields() {
        let line = b"7 (x) S 1 \xff) R 3 7 7 0 -1 4194304 90 0 0 0 10 20 300 4000 20 0 5 0 123 999 66 0";
        assert_eq!(
            Status::parse(7, line),
            Some(Status { pid: 7, parent: 3, busy: true, ticks: 4330, threads: 5, pages: 66 })
        );
    }
}
