//! Everything that the set-up needs, worked out before the fork, because a fork of a threaded program may not allocate.

use std::ffi::{CString, OsStr, c_char};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::process::{Resource, Rlimit, getegid, geteuid, getrlimit};
use tempfile::TempDir;

use super::landlock::Ruleset;
use super::link::Step;
use super::mounts::Mounts;
use super::seccomp::Filter;
use crate::{Command, Policy, Sandbox};

/// Where a private scratch folder is mounted.
pub const SCRATCH: &str = "/scratch";
pub const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

pub struct Plan<'a> {
    pub policy: &'a Policy,
    pub namespaces: bool,
    pub user_map: String,
    pub group_map: String,
    pub mounts: Option<Mounts>,
    pub ruleset: Option<Ruleset>,
    pub filter: Option<Filter>,
    pub limits: Vec<(Resource, Rlimit)>,
    /// The scratch folder, where it is not a file system of its own.
    pub host_scratch: Option<TempDir>,
    pub scratch: CString,
    pub folder: CString,
    /// `None` tries the set-up and runs nothing.
    pub program: Option<Program>,
}

pub struct Program {
    pub arguments: StringArray,
    pub environment: StringArray,
}

/// C strings, with the null-terminated array that `execve` takes.
pub struct StringArray {
    _strings: Vec<CString>,
    pub pointers: Vec<*const c_char>,
}

impl StringArray {
    fn new(items: impl Iterator<Item = impl AsRef<OsStr>>) -> io::Result<Self> {
        let strings = items.map(c_string).collect::<io::Result<Vec<_>>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect();
        Ok(Self { _strings: strings, pointers })
    }
}

pub fn c_string(text: impl AsRef<OsStr>) -> io::Result<CString> {
    Ok(CString::new(text.as_ref().as_bytes())?)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
    Denied,
}

/// What holds at a path and below it, unless a deeper grant says otherwise.
pub struct Grant {
    /// Free of symbolic links.
    pub path: PathBuf,
    pub access: Access,
}

impl<'a> Plan<'a> {
    pub fn new(sandbox: &Sandbox, command: Option<&Command>, policy: &'a Policy) -> io::Result<Self> {
        let namespaces = sandbox.namespaces.is_ok();
        let host_scratch = (!namespaces).then(|| TempDir::with_prefix("assayist-")).transpose()?;
        let scratch = host_scratch.as_ref().map_or(Ok(SCRATCH.into()), |folder| folder.path().canonicalize())?;
        let executable = command.map(Command::locate).transpose()?;

        let (mut named, denied) = (Vec::new(), policy.all_denied());
        named.extend(policy.readable.iter().chain(&executable).map(|path| (path.as_path(), Access::Read)));
        named.extend(policy.writable.iter().map(|path| (path.as_path(), Access::Write)));
        named.extend(denied.iter().map(|path| (path.as_path(), Access::Denied)));
        if host_scratch.is_some() {
            named.push((&scratch, Access::Write));
        }
        let grants = grants(&named);

        let landlock = sandbox.landlock.clone().ok();
        let folder = command.and_then(|command| command.folder.as_deref()).unwrap_or(&scratch);
        Ok(Self {
            policy,
            namespaces,
            // The ids stay the same, so that an interpreter in a private home folder can still be read.
            user_map: format!("{0} {0} 1", geteuid().as_raw()),
            group_map: format!("{0} {0} 1", getegid().as_raw()),
            mounts: namespaces.then(|| Mounts::new(&named, &grants, policy)).transpose()?,
            ruleset: landlock.map(|version| Ruleset::new(version, &grants, policy, namespaces)).transpose()?,
            filter: sandbox.seccomp.is_ok().then(|| Filter::new(sandbox, policy)),
            limits: limits(policy, namespaces),
            folder: c_string(std::path::absolute(folder)?)?,
            program: command
                .zip(executable)
                .map(|(command, path)| program(command, &path, &scratch, policy))
                .transpose()?,
            scratch: c_string(scratch)?,
            host_scratch,
        })
    }

    pub fn describe(&self, step: Step) -> String {
        match step {
            Step::SUPERVISE => "cannot start a process".to_owned(),
            Step::NAMESPACES => "cannot set up a user namespace".to_owned(),
            Step::ROOT => "cannot change the root folder".to_owned(),
            Step::FOLDER => format!("cannot enter {}", self.folder.to_string_lossy()),
            Step::RESTRICT => "cannot drop privileges".to_owned(),
            Step::EXECUTE => "cannot execute it".to_owned(),
            mount => self.mounts.as_ref().map(|mounts| mounts.describe(mount)).unwrap_or_default(),
        }
    }
}

fn program(command: &Command, executable: &Path, scratch: &Path, policy: &Policy) -> io::Result<Program> {
    let arguments = [executable.as_os_str()].into_iter().chain(command.arguments.iter().map(AsRef::as_ref));
    let mut environment = command.environment(scratch);
    if !policy.is_agent {
        // Landlock alone refuses the host's file where a namespace lacks it, and Node.js then does not start.
        environment.entry("OPENSSL_CONF".into()).or_insert("/dev/null".into());
    }
    let environment = environment.into_iter().map(|(name, value)| [name, value].join("=".as_ref()));
    Ok(Program { arguments: StringArray::new(arguments)?, environment: StringArray::new(environment)? })
}

/// The paths at which access changes, parents first. Paths that do not exist are left out.
fn grants(named: &[(&Path, Access)]) -> Vec<Grant> {
    let mut resolved: Vec<_> =
        named.iter().filter_map(|&(path, access)| Some((path.canonicalize().ok()?, access))).collect();
    resolved.sort();
    let mut grants: Vec<Grant> = Vec::new();
    for (index, (path, access)) in resolved.iter().enumerate() {
        let outranked = resolved.get(index + 1).is_some_and(|(next, _)| next == path);
        let above = grants.iter().rfind(|grant| path.starts_with(&grant.path));
        let inherited = above.map_or(Access::Denied, |grant| grant.access);
        if !outranked && *access != inherited && (*access, inherited) != (Access::Read, Access::Write) {
            grants.push(Grant { path: path.clone(), access: *access });
        }
    }
    grants
}

fn limits(policy: &Policy, namespaces: bool) -> Vec<(Resource, Rlimit)> {
    // The meter enforces the process limit. This only blunts a fork bomb, where the kernel counts by namespace.
    let backstop = policy.processes.filter(|_| namespaces && kernel_version() >= (5, 14));
    let fixed = [
        (Resource::Core, Some(0)),
        (Resource::Data, policy.allocation),
        (Resource::Fsize, policy.file_size.map(|bytes| bytes.max(policy.output.map_or(0, |output| output + 1)))),
        (Resource::Nproc, backstop.map(|count| 2 * count as u64 + 16)),
    ];
    let allowed = |resource, wanted: u64| getrlimit(resource).maximum.map_or(wanted, |most| most.min(wanted));
    let mut limits = Vec::new();
    for (resource, wanted) in fixed {
        if let Some(wanted) = wanted {
            let limit = Some(allowed(resource, wanted));
            limits.push((resource, Rlimit { current: limit, maximum: limit }));
        }
    }
    // Programs raise their own stack limit as a matter of course, so the ceiling stays where it is.
    if let Some(bytes) = policy.stack.or((!policy.is_agent).then_some(8 << 20)) {
        let current = Some(allowed(Resource::Stack, bytes));
        limits.push((Resource::Stack, Rlimit { current, ..getrlimit(Resource::Stack) }));
    }
    limits
}

fn kernel_version() -> (u32, u32) {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let mut numbers = release.split('.').map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}
