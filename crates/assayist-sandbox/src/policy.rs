use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// What programs need in order to start. Not all of `/usr`, because containers keep projects in `/usr/src`.
const SYSTEM: &[&str] = &[
    "/bin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/include",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/include",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/nix/store",
    "/gnu/store",
];

/// What a program needs beyond that to find hosts, trust them, and know its user and machine. Not all of `/etc`, which
/// holds the machine's own secrets.
const SYSTEM_SETTINGS: &str = "/sbin /usr/sbin /usr/local/libexec /usr/local/share /sys/devices/system/cpu \
    /etc/resolv.conf /etc/hosts /etc/host.conf /etc/nsswitch.conf /etc/gai.conf /etc/services /etc/protocols \
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates /etc/crypto-policies \
    /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf \
    /etc/passwd /etc/group /etc/localtime /etc/os-release /etc/mime.types /etc/terminfo";

static HIDDEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Denies a file or folder to every command that is started from now on, whatever its policy. It is for what holds
/// answers, which may lie in a folder that a toolchain needs.
pub fn hide(path: &Path) {
    HIDDEN.lock().unwrap_or_else(PoisonError::into_inner).extend(path.canonicalize());
}

/// What a program, with everything that it starts, may reach and use. Paths are the same inside as outside.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Policy {
    /// Whether it has the network, and the system calls that everyday tools need.
    pub(crate) is_agent: bool,
    /// Whether it starts samples itself, and must be out of their reach.
    pub(crate) forks_samples: bool,
    pub(crate) changes_modes: bool,
    pub(crate) readable: Vec<PathBuf>,
    pub(crate) writable: Vec<PathBuf>,
    pub(crate) denied: Vec<PathBuf>,
    pub(crate) links: Vec<(PathBuf, PathBuf)>,
    pub(crate) cpu: Option<Duration>,
    pub(crate) wall: Option<Duration>,
    pub(crate) memory: Option<u64>,
    pub(crate) allocation: Option<u64>,
    pub(crate) processes: Option<usize>,
    pub(crate) file_size: Option<u64>,
    pub(crate) output: Option<u64>,
    pub(crate) stack: Option<u64>,
}

impl Policy {
    /// The system's programs, libraries and settings, a private scratch folder and the network, without limits.
    pub fn agent() -> Self {
        Self {
            is_agent: true,
            forks_samples: false,
            changes_modes: true,
            readable: SYSTEM.iter().copied().chain(SYSTEM_SETTINGS.split_whitespace()).map(PathBuf::from).collect(),
            writable: Vec::new(),
            denied: Vec::new(),
            links: Vec::new(),
            cpu: None,
            wall: None,
            memory: None,
            allocation: None,
            processes: None,
            file_size: None,
            output: None,
            stack: None,
        }
    }

    /// The system's programs and libraries, a private scratch folder (`$TMPDIR`) and no network.
    pub fn sealed() -> Self {
        let readable = SYSTEM.iter().map(PathBuf::from).collect();
        Self { is_agent: false, changes_modes: false, readable, ..Self::agent() }
            .memory(4 << 30)
            .processes(64)
            .file_size(256 << 20)
            .output(64 << 20)
    }

    /// Like [`Policy::sealed`], for a toolchain: it may change file modes, and has room for its threads and files.
    pub fn compiler() -> Self {
        Self { changes_modes: true, ..Self::sealed() }.processes(512).file_size(1 << 30)
    }

    pub fn readable(mut self, path: impl Into<PathBuf>) -> Self {
        self.readable.push(path.into());
        self
    }

    pub fn writable(mut self, path: impl Into<PathBuf>) -> Self {
        self.writable.push(path.into());
        self
    }

    /// Hides a file or folder, but for what is granted below it.
    pub fn denied(mut self, path: impl Into<PathBuf>) -> Self {
        self.denied.push(path.into());
        self
    }

    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(crate) fn all_denied(&self) -> Vec<PathBuf> {
        self.denied.iter().chain(HIDDEN.lock().unwrap_or_else(PoisonError::into_inner).iter()).cloned().collect()
    }

    /// What its scratch folder may hold.
    pub(crate) fn scratch_bytes(&self) -> u64 {
        self.file_size.map_or(2 << 30, |bytes| bytes.saturating_mul(2))
    }

    /// Makes the absolute `path` lead to `in_scratch`, a path below the scratch folder. It needs namespaces.
    pub fn linked(mut self, path: impl Into<PathBuf>, in_scratch: impl Into<PathBuf>) -> Self {
        self.links.push((path.into(), in_scratch.into()));
        self
    }

    /// CPU time of all its processes. One that sleeps or blocks is stopped after twice this and a second.
    pub fn cpu(self, limit: Duration) -> Self {
        Self { cpu: Some(limit), ..self }
    }

    pub fn wall(self, limit: Duration) -> Self {
        Self { wall: Some(limit), ..self }
    }

    /// Resident bytes of all its processes, watched from outside.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Bytes that one process may allocate, used or not. Too strict for runtimes that reserve their heap.
    pub fn allocation(self, bytes: u64) -> Self {
        Self { allocation: Some(bytes), ..self }
    }

    /// Processes and threads alive at once.
    pub fn processes(self, count: usize) -> Self {
        Self { processes: Some(count), ..self }
    }

    pub fn file_size(self, bytes: u64) -> Self {
        Self { file_size: Some(bytes), ..self }
    }

    /// Bytes on standard output, and on standard error.
    pub fn output(self, bytes: u64) -> Self {
        Self { output: Some(bytes), ..self }
    }

    /// Bytes of stack for the main thread.
    pub fn stack(self, bytes: u64) -> Self {
        Self { stack: Some(bytes), ..self }
    }
}
