//! Landlock, by its three system calls: some rules can be added only after the fork, where nothing may allocate.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::path::Path;

use rustix::fs::{FileType, Mode, OFlags, fstat, open};
use rustix::io::Result;

use super::checked;
use super::plan::{Access, DEVICES, Grant};
use crate::Policy;

const EXECUTE: u64 = 1 << 0;
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const READ_DIR: u64 = 1 << 3;
const TRUNCATE: u64 = 1 << 14;
const READ: u64 = EXECUTE | READ_FILE | READ_DIR;
const ON_FILES: u64 = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;
const EVERYTHING: u64 = u64::MAX;

const SCOPE_ABSTRACT_SOCKETS: u64 = 1 << 0;
const SCOPE_SIGNAL: u64 = 1 << 1;

const ASK_VERSION: u32 = 1;
const PATH_RULE: u32 = 1;

/// What runtimes such as the JVM read about the machine. The rest of `/proc` shows other processes' command lines.
const ABOUT_THE_MACHINE: [&str; 8] = ["cgroups", "cpuinfo", "loadavg", "meminfo", "stat", "sys", "uptime", "version"];

#[repr(C, packed)]
struct PathRule {
    access: u64,
    path: i32,
}

pub fn version() -> io::Result<u32> {
    // SAFETY: with this flag the call reads no memory.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) };
    Ok(checked(version)? as u32)
}

pub struct Ruleset {
    rules: OwnedFd,
    /// The rights to files that this kernel knows.
    handled: u64,
}

impl Ruleset {
    pub fn new(version: u32, grants: &[Grant], policy: &Policy, namespaces: bool) -> io::Result<Self> {
        let handled: u64 = (1 << (12 + version.min(3))) - 1;
        let attributes = [handled, 0, if version >= 6 { SCOPE_SIGNAL | SCOPE_ABSTRACT_SOCKETS } else { 0 }];
        // SAFETY: the pointer and the size describe `attributes`, and the new descriptor is nobody else's.
        let rules = unsafe {
            let created = libc::syscall(libc::SYS_landlock_create_ruleset, &attributes, size_of_val(&attributes), 0);
            OwnedFd::from_raw_fd(checked(created)? as i32)
        };
        let ruleset = Self { rules, handled };

        // Mounts hide what is denied; without them a grant has to go around it.
        let denied = grants.iter().filter(|grant| grant.access == Access::Denied && !namespaces);
        let denied: Vec<_> = denied.map(|grant| grant.path.as_path()).collect();
        for grant in grants {
            match grant.access {
                Access::Read => ruleset.allow_around(&grant.path, READ, &denied)?,
                Access::Write => ruleset.allow_around(&grant.path, EVERYTHING, &denied)?,
                Access::Denied => {}
            }
        }
        DEVICES.iter().try_for_each(|device| ruleset.allow_path(device.as_ref(), ON_FILES))?;
        if !namespaces && !policy.forks_samples {
            ABOUT_THE_MACHINE.iter().try_for_each(|name| ruleset.allow_path(&Path::new("/proc").join(name), READ))?;
        }
        Ok(ruleset)
    }

    fn allow_around(&self, path: &Path, access: u64, denied: &[&Path]) -> Result<()> {
        if !denied.iter().any(|denied| denied.starts_with(path)) {
            return self.allow_path(path, access);
        }
        if denied.contains(&path) {
            return Ok(());
        }
        self.allow_path(path, READ_DIR)?;
        let mut entries = path.read_dir().into_iter().flatten().flatten();
        entries.try_for_each(|entry| self.allow_around(&entry.path(), access, denied))
    }

    fn allow_path(&self, path: &Path, access: u64) -> Result<()> {
        let opened = open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty());
        opened.map_or(Ok(()), |opened| self.allow(opened.as_fd(), access))
    }

    fn allow(&self, path: BorrowedFd<'_>, access: u64) -> Result<()> {
        let is_folder = FileType::from_raw_mode(fstat(path)?.st_mode).is_dir();
        let access = access & self.handled & if is_folder { EVERYTHING } else { ON_FILES };
        let rule = PathRule { access, path: path.as_raw_fd() };
        // SAFETY: `rule` is the structure that the kernel reads for this kind of rule.
        checked(unsafe { libc::syscall(libc::SYS_landlock_add_rule, self.rules.as_raw_fd(), PATH_RULE, &rule, 0) })
            .map(drop)
    }

    /// For a folder that exists only after the fork.
    pub fn allow_reading(&self, folder: BorrowedFd<'_>) -> Result<()> {
        self.allow(folder, READ)
    }

    /// For a folder that exists only after the fork.
    pub fn allow_writing(&self, folder: BorrowedFd<'_>) -> Result<()> {
        self.allow(folder, EVERYTHING)
    }

    pub fn enforce(&self) -> Result<()> {
        // SAFETY: the call takes no pointer.
        checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, self.rules.as_raw_fd(), 0) }).map(drop)
    }
}

impl AsFd for Ruleset {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.rules.as_fd()
    }
}
