//! The folders that an agent's program and the user's toolchains need in order to run, wherever they are installed.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use assayist_sandbox::Command;

/// A link or a launcher on `PATH` may lead to an installation elsewhere.
const TOOLS: &str = "python3 python node npm tsc java mvn go cargo rustc gcc g++ git rg";
/// What programs need of the folder above their `bin`. The rest, as of `~/.local` or `~/.cargo`, is the user's own.
const PARTS: &str = "bin lib lib64 libexec include pyvenv.cfg";
/// Each shows a folder to be all software: a JDK, Go, Maven, conda, Homebrew.
const SOFTWARE_MARKS: [&str; 5] = ["lib/jrt-fs.jar", "go.env", "bin/m2.conf", "conda-meta", "Cellar"];

/// What `program`, its interpreter, and the programs on our `PATH` need to read.
pub fn needs(program: &Path) -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut needed: Vec<_> = std::env::split_paths(&path).flat_map(|folder| around(&folder)).collect();
    let tools = TOOLS.split(' ').map(PathBuf::from).chain(interpreter(program));
    for program in tools.filter_map(|tool| Command::new(tool).locate().ok()).chain([program.to_owned()]) {
        needed.extend(installation(&program));
    }
    needed.extend(rustup_home());
    needed.extend(java_settings());
    needed.sort();
    needed.dedup();
    needed
}

/// rustup looks for its toolchains under `HOME`, which is another for an agent.
pub fn rustup_home() -> Option<PathBuf> {
    let folder = std::env::var_os("RUSTUP_HOME").map(PathBuf::from);
    folder.or_else(|| Some(std::env::home_dir()?.join(".rustup"))).filter(|folder| folder.is_dir())
}

/// Distributions keep a JDK's settings in `/etc`.
fn java_settings() -> impl Iterator<Item = PathBuf> {
    let entries = Path::new("/etc").read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("java")).map(|entry| entry.path())
}

fn installation(program: &Path) -> Vec<PathBuf> {
    let real = program.canonicalize().unwrap_or_else(|_| program.to_owned());
    let packages = real.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
    let mut needed: Vec<_> = [program, &real].into_iter().filter_map(Path::parent).flat_map(around).collect();
    // A virtual environment's own Python leads to the one that it was made from.
    let python = real.with_file_name("python3");
    if let (true, Ok(base)) = (real.with_file_name("../pyvenv.cfg").exists(), python.canonicalize()) {
        needed.extend(base.parent().into_iter().flat_map(around).chain([python]));
    }
    needed.extend(packages.into_iter().chain([program]).map(Path::to_owned));
    needed
}

/// The installation whose programs are in `folder`. One with any other name may be a project or a home folder.
fn around(folder: &Path) -> Vec<PathBuf> {
    let Some(root) = folder.parent().filter(|root| root.is_absolute()) else { return Vec::new() };
    let is_home = std::env::home_dir().is_some_and(|home| home.starts_with(root));
    let is_software = || SOFTWARE_MARKS.iter().any(|mark| root.join(mark).exists());
    match folder.file_name().and_then(|name| name.to_str()) {
        // A version manager, such as pyenv, keeps its versions beside its shims.
        Some("shims") if !is_home => vec![root.to_owned()],
        Some("bin") if !is_home && is_software() => vec![root.to_owned()],
        Some("bin") => PARTS.split(' ').map(|part| root.join(part)).collect(),
        _ => Vec::new(),
    }
}

/// The program that a script names on its first line.
fn interpreter(script: &Path) -> Option<PathBuf> {
    let start = File::open(script).ok()?.take(256);
    let line = BufReader::new(start).lines().next()?.ok()?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    words.find(|word| !word.ends_with("/env") && !word.starts_with('-')).map(PathBuf::from)
}
