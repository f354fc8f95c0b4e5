//! Finding Python, and starting it in the sandbox.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use assayist_core::Halt;
use assayist_sandbox::{Command, FORK_SERVER_SOURCE, Policy};

use super::parts;

const CHOICE: &str = "ASSAYIST_PYTHON";

/// The kinds of interpreter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Candidate,
    /// A candidate that runs its tests too.
    Together,
    Tester,
}

const ALL: &[Side] = &[Side::Candidate, Side::Together, Side::Tester];
const SERVERS: &[Side] = &[Side::Candidate, Side::Together];
const RUNNERS: &[Side] = &[Side::Together, Side::Tester];
const TOGETHER: &[Side] = &[Side::Together];
const TESTER: &[Side] = &[Side::Tester];

/// With the interpreters that need it, each comes after those that it imports.
const MODULES: [(&str, &[Side], &str); 27] = [
    ("values", ALL, include_str!("values.py")),
    ("peer", ALL, include_str!("peer.py")),
    ("contest", ALL, include_str!("contest.py")),
    ("pytest_stand_in", RUNNERS, include_str!("pytest_stand_in.py")),
    ("fixtures", RUNNERS, include_str!("fixtures.py")),
    ("suites", RUNNERS, include_str!("suites.py")),
    ("fork_server", SERVERS, FORK_SERVER_SOURCE),
    ("processes", SERVERS, include_str!("processes.py")),
    ("program", SERVERS, include_str!("program.py")),
    ("ending", SERVERS, include_str!("ending.py")),
    ("lies", TOGETHER, include_str!("lies.py")),
    ("shield", TOGETHER, include_str!("shield.py")),
    ("together", TOGETHER, include_str!("together.py")),
    ("candidate", SERVERS, include_str!("candidate.py")),
    ("untrusted", TESTER, include_str!("untrusted.py")),
    ("verdicts", TESTER, include_str!("verdicts.py")),
    ("probes", TESTER, include_str!("probes.py")),
    ("task_code", TESTER, include_str!("task_code.py")),
    ("harmless", TESTER, include_str!("harmless.py")),
    ("survey", TESTER, include_str!("survey.py")),
    ("separation", TESTER, include_str!("separation.py")),
    ("rewriting", TESTER, include_str!("rewriting.py")),
    ("splitting", TESTER, include_str!("splitting.py")),
    ("scripted", TESTER, include_str!("scripted.py")),
    ("comparison", TESTER, include_str!("comparison.py")),
    ("evalplus_rules", TESTER, include_str!("evalplus_rules.py")),
    ("tester", TESTER, include_str!("tester.py")),
];

pub struct Interpreter {
    pub version: String,
    pub executable: PathBuf,
    import_folders: Vec<PathBuf>,
    library_folders: Vec<PathBuf>,
    other_files: Vec<PathBuf>,
    compiled_modules: Vec<Vec<u8>>,
}

impl Interpreter {
    pub fn find() -> Result<Self, Halt> {
        let name = std::env::var_os(CHOICE).filter(|name| !name.is_empty()).unwrap_or("python3".into());
        let found =
            Command::new(&name).locate().and_then(|path| Self::probe(&behind_pyenv_shim(&path).unwrap_or(path)));
        found.map_err(|error| {
            Halt(format!(
                "cannot use {}: {error}. Install Python 3.9 or later, or name one in {CHOICE}",
                name.display()
            ))
        })
    }

    fn probe(path: &Path) -> io::Result<Self> {
        let mut probe = std::process::Command::new(path);
        probe
            .args(["-E", "-c", include_str!("probe.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut probe = probe.spawn()?;
        let sources = MODULES.map(|(name, _, source)| [name, source]).as_flattened().join("\0");
        // If it stops reading, its own error says why.
        let _ = probe.stdin.take().map(|mut stdin| stdin.write_all(sources.as_bytes()));
        let output = probe.wait_with_output()?;
        let mut parts = parts::split(&output.stdout);
        if !output.status.success() || parts.len() != 5 + MODULES.len() {
            let errors = String::from_utf8_lossy(&output.stderr);
            return Err(io::Error::other(errors.trim().lines().last().unwrap_or("it does not answer as Python does")));
        }
        let paths = |part: &[u8]| {
            let paths = part.split(|&byte| byte == 0).filter(|path| !path.is_empty());
            paths.map(|path| OsStr::from_bytes(path).into()).collect()
        };
        Ok(Self {
            version: String::from_utf8_lossy(&parts[0]).into_owned(),
            executable: OsStr::from_bytes(&parts[1]).into(),
            import_folders: paths(&parts[2]),
            library_folders: paths(&parts[3]),
            other_files: paths(&parts[4]),
            compiled_modules: parts.split_off(5),
        })
    }

    /// Lets a sandboxed interpreter read its own files.
    pub fn policy(&self) -> Policy {
        let own = self.import_folders.iter().chain(&self.library_folders).chain(&self.other_files);
        // That package ships HumanEval with its tests.
        let answers = self.import_folders.iter().map(|folder| folder.join("human_eval"));
        // `mimetypes` fails if it can see this file and not open it.
        let system = Policy::sealed().readable("/etc/mime.types");
        answers.fold(own.fold(system, Policy::readable), Policy::denied)
    }

    /// `settings` are the further arguments of the last module's `main`, parted by spaces.
    pub fn command(&self, settings: &str) -> Command {
        let libraries: Vec<_> = self.library_folders.iter().map(|folder| folder.as_os_str()).collect();
        let libraries = (!libraries.is_empty()).then(|| ("LD_LIBRARY_PATH", libraries.join(OsStr::new(":"))));
        Command::new(&self.executable)
            .args(["-S", "-B", "-c", include_str!("boot.py"), settings])
            .args(&self.import_folders)
            .envs([("PYTHONHASHSEED", "0"), ("PYTHONUTF8", "1")])
            // `getpass` has no list of users to look in.
            .envs([("USER", "sandbox"), ("LOGNAME", "sandbox")])
            // Plots are drawn without a screen.
            .env("MPLBACKEND", "Agg")
            // Otherwise numpy starts a thread for each core, which a big machine would count against the program.
            .envs([("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1"), ("MKL_NUM_THREADS", "1")])
            .envs(libraries)
    }

    /// Sends a new interpreter its modules.
    pub fn boot(&self, side: Side, mut channel: &UnixStream) -> io::Result<()> {
        let modules = MODULES.iter().zip(&self.compiled_modules);
        let needed = modules.filter(|((_, needed_by, _), _)| needed_by.contains(&side));
        channel.write_all(&parts::join(needed.map(|(_, code)| code.as_slice()).chain([&[][..]]))?)
    }
}

/// A shim is a shell script that takes longer to start than we need for fifty samples. It decides where this does not.
fn behind_pyenv_shim(shim: &Path) -> Option<PathBuf> {
    let root = shim.parent().filter(|folder| folder.ends_with("shims"))?.parent()?;
    let chosen = std::env::var_os("PYENV_VERSION").filter(|version| !version.is_empty()).or_else(|| {
        let here = std::env::var_os("PYENV_DIR").map(PathBuf::from).or_else(|| std::env::current_dir().ok())?;
        let mut files = here.ancestors().map(|folder| folder.join(".python-version")).chain([root.join("version")]);
        let text = files.find_map(|file| std::fs::read_to_string(file).ok())?;
        text.split_whitespace().next().map(OsString::from)
    })?;
    // A name with a slash in it would lead out of pyenv's own folder.
    let chosen = Path::new(&chosen).file_name().filter(|name| *name == chosen)?;
    Some(root.join("versions").join(chosen).join("bin").join(shim.file_name()?)).filter(|path| path.is_file())
}
