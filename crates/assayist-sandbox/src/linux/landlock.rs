//! Landlock, by its three system calls: some rules can be added only after the fork, where nothing may allocate.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::path::Path;

use rustix::fs::{FileType, Mode, OFlags, fstat, open};
use rustix::io::Result;

use super::checked;
use super::plan::{Access, DEVICES, Grant};
use crate::{Network, Policy};

const EXECUTE: u64 = 1 << 0;
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const READ_DIR: u64 = 1 << 3;
const TRUNCATE: u64 = 1 << 14;
const READ: u64 = EXECUTE | READ_FILE | READ_DIR;
const ON_FILES: u64 = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;
const EVERYTHING: u64 = u64::MAX;

const BIND_TCP: u64 = 1 << 0;
const CONNECT_TCP: u64 = 1 << 1;
const SCOPE_SIGNAL: u64 = 1 << 1;

const ASK_VERSION: u32 = 1;
const PATH_RULE: u32 = 1;
const PORT_RULE: u32 = 2;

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
        let guards_ports = version >= 4 && !namespaces && policy.network != Network::Host;
        let ports = if guards_ports { BIND_TCP | CONNECT_TCP } else { 0 };
        let attributes = [handled, ports, if version >= 6 { SCOPE_SIGNAL } else { 0 }];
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
        // The JVM and Go read /proc. Python does not, so its samples do not get to see the host's command lines.
        if !policy.forks_samples {
            ruleset.allow_path("/proc".as_ref(), READ)?;
        }
        if let (true, Network::Loopback(port)) = (guards_ports, policy.network) {
            ruleset.add(PORT_RULE, &[BIND_TCP, port.into()])?;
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
        self.add(PATH_RULE, &PathRule { access, path: path.as_raw_fd() })
    }

    fn add<Rule>(&self, kind: u32, rule: &Rule) -> Result<()> {
        // SAFETY: both callers pass the structure that the kernel reads for `kind`.
        checked(unsafe { libc::syscall(libc::SYS_landlock_add_rule, self.rules.as_raw_fd(), kind, rule, 0) }).map(drop)
    }

    /// Grants the file systems that were mounted after the fork.
    pub fn allow_mounted(&self, scratch: BorrowedFd<'_>, proc: BorrowedFd<'_>) -> Result<()> {
        self.allow(scratch, EVERYTHING)?;
        self.allow(proc, READ)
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
