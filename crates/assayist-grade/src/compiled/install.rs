//! An installed toolchain, and the means by which each language finds its own.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use assayist_sandbox::Command;

/// A toolchain by its real paths: a version manager's shim would not work in the sandbox.
pub struct Install {
    /// The compiler, or for Java and JavaScript the runtime.
    pub program: PathBuf,
    /// The JDK, `GOROOT`, Rust's sysroot, TypeScript's package, or else the prefix that `program` is in.
    pub home: PathBuf,
    pub version: String,
    /// What it has to read.
    pub folders: Vec<PathBuf>,
}

impl Install {
    /// Only the usual folders of the prefix are granted, since it may be a user's home.
    pub(super) fn in_prefix(program: PathBuf, version: String) -> Self {
        let home = program.ancestors().nth(2).unwrap_or(Path::new("/")).to_owned();
        let folders = ["bin", "include", "lib", "lib64", "libexec"].map(|name| home.join(name)).into();
        Self { program, home, version, folders }
    }
}

/// What to tell a user whose task imports something that is not there.
pub(super) fn missing_library(reason: &str) -> String {
    let remedy = match reason {
        _ if reason.contains("openssl/") => "; install OpenSSL's headers (Debian: libssl-dev)",
        _ if reason.contains("boost/") => "; install Boost's headers (Debian: libboost-dev)",
        _ => "",
    };
    format!("the task itself imports a library that the sandbox lacks ({reason}){remedy}")
}

pub(super) fn locate(name: &str) -> Result<PathBuf, String> {
    Command::new(name).locate().map_err(|error| error.to_string())
}

pub(super) fn real_path(path: &Path) -> Result<PathBuf, String> {
    path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))
}

/// What a tool prints about itself: on standard output, then on standard error if it was asked to be verbose.
pub(super) fn ask(name: &str, arguments: &[&str]) -> Result<String, String> {
    let mut command = std::process::Command::new(locate(name)?);
    command.args(arguments).stdin(Stdio::null()).env("LC_ALL", "C").env("GOTOOLCHAIN", "local");
    let output = command.output().map_err(|error| format!("`{name}` does not start: {error}"))?;
    let [answer, remarks] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).trim().to_owned());
    if !output.status.success() {
        return Err(format!("`{name}` fails ({}): {}", output.status, remarks.lines().next().unwrap_or_default()));
    }
    Ok(if matches!(arguments, ["-v"] | [_, "-version"]) { remarks } else { answer })
}

pub(super) fn field<'a>(report: &'a str, label: &str) -> Option<&'a str> {
    report.lines().find_map(|line| line.trim().strip_prefix(label))
}
