//! The file system that a command sees in its mount namespace.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, OsString};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, Mode, mkdir, mknodat, statvfs, symlink};
use rustix::io::Errno;
use rustix::mount::{
    MountFlags, MountPropagationFlags, UnmountFlags, mount, mount_bind_recursive, mount_change, mount_remount, unmount,
};
use rustix::process::{chdir, pivot_root};

use super::link::Step;
use super::plan::{Access, DEVICES, Grant, SCRATCH, c_string};
use super::scratch::MOST_ENTRIES;
use crate::Policy;

const SAFE: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);
const MOST_LINKS: usize = 40;

/// One change to the new root. While it is built it stands at `/new`, and the host's root at `/old`.
enum Change {
    Folder,
    File,
    Link(CString),
    Bind(CString),
    Memory(CString),
    Proc,
    Terminals,
    ReadOnly,
}

#[derive(Default)]
pub struct Mounts(Vec<(CString, Change)>);

impl Mounts {
    pub fn new(named: &[(&Path, Access)], grants: &[Grant], policy: &Policy) -> io::Result<Self> {
        let mut mounts = Self::default();
        // Root could otherwise write the host's settings under /proc/sys.
        let mut read_only = vec![PathBuf::from("/"), PathBuf::from("/proc")];
        mounts.add("/", Change::Memory(c"mode=755".into()))?;
        if policy.is_agent {
            // Its tools write there whatever `TMPDIR` says, and what it is granted often lies below.
            mounts.add_scratch("/tmp", policy)?;
        }
        let mut links = BTreeSet::new();
        for (path, _) in named.iter().filter(|(_, access)| *access != Access::Denied) {
            collect_links(&std::path::absolute(path)?, &mut links);
        }
        for (link, target) in links {
            mounts.add_with_parents(&link, Change::Link(c_string(target)?))?;
        }
        let host_mounts = host_mounts()?;
        for Grant { path, access } in grants {
            mounts.add_with_parents(path, if path.is_dir() { Change::Folder } else { Change::File })?;
            match access {
                Access::Denied if path.is_dir() => {
                    mounts.add(path, Change::Memory(c"mode=755".into()))?;
                    read_only.push(path.clone());
                }
                Access::Denied => {
                    mounts.add(path, Change::Bind(c"/empty".into()))?;
                    read_only.push(path.clone());
                }
                Access::Write => mounts.bind(path)?,
                Access::Read => {
                    mounts.bind(path)?;
                    let below = host_mounts.iter().filter(|mounted| mounted.starts_with(path));
                    below.chain([path]).try_for_each(|mounted| mounts.add(mounted, Change::ReadOnly))?;
                }
            }
        }
        mounts.add("/proc", Change::Folder)?;
        mounts.add("/proc", Change::Proc)?;
        mounts.add_devices_and_scratch(policy)?;
        read_only.iter().try_for_each(|path| mounts.add(path, Change::ReadOnly))?;
        Ok(mounts)
    }

    fn add_devices_and_scratch(&mut self, policy: &Policy) -> io::Result<()> {
        for device in DEVICES.map(Path::new).into_iter().filter(|device| device.exists()) {
            self.add_with_parents(device, Change::File)?;
            self.bind(device)?;
            self.add(device, Change::ReadOnly)?;
        }
        if policy.is_agent {
            self.add("/dev/pts", Change::Folder)?;
            self.add("/dev/pts", Change::Terminals)?;
            self.add("/dev/ptmx", Change::Link(c"pts/ptmx".into()))?;
        }
        self.add_scratch(SCRATCH, policy)?;
        for (link, target) in &policy.links {
            self.add_with_parents(link, Change::Link(c_string(Path::new(SCRATCH).join(target))?))?;
        }
        let links = [
            ("/dev/fd", "/proc/self/fd"),
            ("/dev/stdin", "/proc/self/fd/0"),
            ("/dev/stdout", "/proc/self/fd/1"),
            ("/dev/stderr", "/proc/self/fd/2"),
            ("/dev/shm", SCRATCH),
            ("/tmp", SCRATCH),
        ];
        links.into_iter().try_for_each(|(link, target)| self.add(link, Change::Link(c_string(target)?)))
    }

    fn add_scratch(&mut self, path: &str, policy: &Policy) -> io::Result<()> {
        let options = format!("mode=700,size={},nr_inodes={MOST_ENTRIES}", policy.scratch_bytes());
        self.add(path, Change::Folder)?;
        self.add(path, Change::Memory(c_string(options)?))
    }

    fn add(&mut self, path: impl AsRef<Path>, change: Change) -> io::Result<()> {
        self.0.push((under("/new", path.as_ref())?, change));
        Ok(())
    }

    fn add_with_parents(&mut self, path: &Path, change: Change) -> io::Result<()> {
        let parents: Vec<_> = path.ancestors().skip(1).collect();
        parents.iter().rev().skip(1).try_for_each(|parent| self.add(parent, Change::Folder))?;
        self.add(path, change)
    }

    fn bind(&mut self, path: &Path) -> io::Result<()> {
        self.add(path, Change::Bind(under("/old", path)?))
    }

    pub fn describe(&self, step: Step) -> String {
        let path = self.0.get(step.0 as usize).map(|(path, _)| path.to_string_lossy()).unwrap_or_default();
        format!("cannot mount {}", path.trim_start_matches("/new"))
    }

    /// Builds the new root and moves into it. Does not allocate.
    pub fn enter(&self) -> Result<(), (Step, Errno)> {
        set_host_aside().map_err(|errno| (Step::ROOT, errno))?;
        for (index, (path, change)) in self.0.iter().enumerate() {
            apply(path, change).map_err(|errno| (Step(index as i64), errno))?;
        }
        leave_host().map_err(|errno| (Step::ROOT, errno))
    }
}

fn under(root: &str, path: &Path) -> io::Result<CString> {
    c_string([root.as_ref(), path.as_os_str()].join(std::ffi::OsStr::new("")))
}

/// Finds each symbolic link on the way to `path`, so that the path means the same inside.
fn collect_links(path: &Path, links: &mut BTreeSet<(PathBuf, PathBuf)>) {
    let mut pending = vec![path.to_owned()];
    for _ in 0..MOST_LINKS {
        let Some(path) = pending.pop() else { return };
        for step in path.ancestors() {
            if let (Ok(target), Some(parent), Some(name)) = (step.read_link(), step.parent(), step.file_name())
                && let Ok(parent) = parent.canonicalize()
                && links.insert((parent.join(name), target.clone()))
            {
                pending.push(parent.join(target));
            }
        }
    }
}

fn host_mounts() -> io::Result<BTreeSet<PathBuf>> {
    let table = std::fs::read("/proc/self/mountinfo")?;
    let points = table.split(|&byte| byte == b'\n').filter_map(|line| line.split(|&byte| byte == b' ').nth(4));
    Ok(points.map(unescape).collect())
}

/// The mount table writes spaces and the like as `\040`.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (octal, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.push(octal.iter().fold(0, |value, digit| value << 3 | digit & 7));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

fn set_host_aside() -> Result<(), Errno> {
    mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    // Any folder would do: the host's own reappears under /old.
    mount(c"tmpfs", c"/dev", c"tmpfs", SAFE, c"mode=755")?;
    chdir(c"/dev")?;
    mkdir(c"old", Mode::RWXU)?;
    mkdir(c"new", Mode::RWXU)?;
    mknodat(CWD, c"empty", FileType::RegularFile, Mode::empty(), 0)?;
    pivot_root(c".", c"old")?;
    chdir(c"/")
}

fn leave_host() -> Result<(), Errno> {
    chdir(c"/new")?;
    pivot_root(c".", c".")?;
    unmount(c".", UnmountFlags::DETACH)?;
    chdir(c"/")
}

fn apply(path: &CStr, change: &Change) -> Result<(), Errno> {
    let unless_present = |result| if result == Err(Errno::EXIST) { Ok(()) } else { result };
    match change {
        Change::Folder => unless_present(mkdir(path, Mode::RWXU)),
        Change::File => unless_present(mknodat(CWD, path, FileType::RegularFile, Mode::RUSR, 0)),
        Change::Link(target) => unless_present(symlink(target.as_c_str(), path)),
        Change::Bind(source) => mount_bind_recursive(source.as_c_str(), path),
        Change::Memory(options) => mount(c"tmpfs", path, c"tmpfs", SAFE, options.as_c_str()),
        Change::Proc => mount(c"proc", path, c"proc", SAFE | MountFlags::NOEXEC, None),
        Change::Terminals => mount(c"devpts", path, c"devpts", MountFlags::NOSUID, c"newinstance,ptmxmode=600"),
        Change::ReadOnly => {
            // A user namespace may add flags to a mount of the host's, but must repeat those that it has.
            let kept = match statvfs(path) {
                Ok(system) => MountFlags::from_bits_truncate(system.f_flag.bits() as u32) & (SAFE | MountFlags::NOEXEC),
                // What we cannot reach, the command cannot either.
                Err(Errno::ACCESS | Errno::NOENT) => return Ok(()),
                Err(errno) => return Err(errno),
            };
            mount_remount(path, MountFlags::BIND | MountFlags::RDONLY | kept, c"")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mount_points_may_hold_spaces() {
        assert_eq!(unescape(br"/media/My\040Disk\134x"), Path::new(r"/media/My Disk\x"));
    }
}
