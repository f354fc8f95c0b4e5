use std::path::PathBuf;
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

/// Which network a program sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Network {
    None,
    /// It may listen on this port of a loopback interface, which [`crate::Child::connect`] reaches.
    Loopback(u16),
    Host,
}

/// What a program, with everything that it starts, may reach and use. Paths are the same inside as outside.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Policy {
    /// Whether only what is granted can be reached. Otherwise everything can but what is denied.
    pub(crate) confined: bool,
    /// Whether it starts samples itself, and must be out of their reach.
    pub(crate) forks_samples: bool,
    pub(crate) changes_modes: bool,
    pub(crate) readable: Vec<PathBuf>,
    pub(crate) writable: Vec<PathBuf>,
    pub(crate) denied: Vec<PathBuf>,
    pub(crate) network: Network,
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
    /// The user's own files and network, without limits. For a coding agent.
    pub fn open() -> Self {
        Self {
            confined: false,
            forks_samples: false,
            changes_modes: true,
            readable: Vec::new(),
            writable: Vec::new(),
            denied: Vec::new(),
            network: Network::Host,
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
        Self { confined: true, changes_modes: false, readable, network: Network::None, ..Self::open() }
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

    pub fn network(self, network: Network) -> Self {
        Self { network, ..self }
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
