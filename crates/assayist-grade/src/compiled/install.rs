//! Finds each language's toolchain on this machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use assayist_core::Language;
use assayist_sandbox::Command;

/// A toolchain by its real paths: a version manager's shim would not work in the sandbox.
pub(super) struct Install {
    /// The compiler, or for Java and JavaScript the runtime.
    pub program: PathBuf,
    /// The JDK, `GOROOT`, Rust's sysroot, TypeScript's package, or else the prefix that `program` is in.
    pub home: PathBuf,
    pub version: String,
    /// What it has to read.
    pub folders: Vec<PathBuf>,
}

impl Install {
    /// The error says what to install.
    pub fn find(language: Language) -> Result<Self, String> {
        let (found, remedy) = match language {
            Language::Java => (Self::java(), "a JDK, version 11 or later (Debian: default-jdk-headless)"),
            Language::JavaScript => (Self::node(), "Node.js 18 or later"),
            Language::TypeScript => {
                (Self::typescript(), "Node.js 18 or later and TypeScript 5 (npm install --global typescript@5)")
            }
            Language::Rust => (Self::rust(), "Rust 1.76 or later, and gcc to link with"),
            Language::Go => (Self::go(), "Go 1.19 or later"),
            Language::C => (Self::gcc("gcc"), "gcc"),
            _ => (Self::gcc("g++"), "g++ 8 or later"),
        };
        found.map_err(|reason| format!("{reason}; to grade {language}, install {remedy}"))
    }

    pub fn gcc(name: &str) -> Result<Self, String> {
        // The compiler behind a wrapper such as ccache, which would want its cache.
        let report = ask(name, &["-v"])?;
        let program = real_path(&locate(field(&report, "COLLECT_GCC=").unwrap_or(name))?)?;
        let version = ask(name, &["--version"])?.lines().next().unwrap_or_default().to_owned();
        let mut install = Self::in_prefix(program, version);
        install.folders.extend(field(&report, "Target: ").map(|target| install.home.join(target)));
        Ok(install)
    }

    fn node() -> Result<Self, String> {
        let report = ask("node", &["-p", "process.version + '\\n' + process.execPath"])?;
        let (version, program) = report.split_once('\n').ok_or("`node` gave no version")?;
        Ok(Self::in_prefix(real_path(Path::new(program))?, format!("Node.js {version}")))
    }

    fn typescript() -> Result<Self, String> {
        let mut node = Self::node()?;
        let compiler = real_path(&locate("tsc")?)?;
        // npm links to the package's own script; other package managers put a wrapper beside the package.
        let mut homes = compiler.ancestors().skip(1).take(3).flat_map(|folder| {
            [folder.to_owned(), folder.join("typescript"), folder.join("lib/node_modules/typescript")]
        });
        let home = homes.find(|home| home.join("lib/typescript.js").is_file());
        let home = real_path(&home.ok_or("the package of `tsc` has no lib/typescript.js")?)?;
        let manifest = fs::read(home.join("package.json")).map_err(|error| format!("{}: {error}", home.display()))?;
        let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap_or_default();
        node.version = format!("TypeScript {} on {}", manifest["version"].as_str().unwrap_or("?"), node.version);
        node.folders.push(home.clone());
        Ok(Self { home, ..node })
    }

    fn java() -> Result<Self, String> {
        let report = ask("javac", &["-J-XshowSettings:properties", "-version"])?;
        let home = real_path(Path::new(field(&report, "java.home = ").ok_or("`javac` gave no java.home")?))?;
        let version = format!("Java {}", field(&report, "java.runtime.version = ").unwrap_or("?"));
        let mut folders = vec![home.clone()];
        // Distributions keep the JDK's settings in /etc.
        ["conf", "lib"].iter().for_each(|name| links_below(&home.join(name), &mut folders));
        Ok(Self { program: home.join("bin/java"), home, version, folders })
    }

    fn rust() -> Result<Self, String> {
        let home = real_path(Path::new(&ask("rustc", &["--print", "sysroot"])?))?;
        let mut install = Self::in_prefix(home.join("bin/rustc"), ask("rustc", &["--version"])?);
        install.folders.extend(Self::gcc("gcc")?.folders);
        Ok(install)
    }

    fn go() -> Result<Self, String> {
        let report = ask("go", &["env", "GOVERSION", "GOROOT"])?;
        let (version, home) = report.split_once('\n').ok_or("`go` gave no version")?;
        let home = real_path(Path::new(home))?;
        Ok(Self { program: home.join("bin/go"), folders: vec![home.clone()], home, version: version.to_owned() })
    }

    /// Only the usual folders of the prefix are granted, since it may be a user's home.
    fn in_prefix(program: PathBuf, version: String) -> Self {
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

fn locate(name: &str) -> Result<PathBuf, String> {
    Command::new(name).locate().map_err(|error| error.to_string())
}

fn real_path(path: &Path) -> Result<PathBuf, String> {
    path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))
}

/// What a tool prints about itself: on standard output, then on standard error if it was asked to be verbose.
fn ask(name: &str, arguments: &[&str]) -> Result<String, String> {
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

fn field<'a>(report: &'a str, label: &str) -> Option<&'a str> {
    report.lines().find_map(|line| line.trim().strip_prefix(label))
}

fn links_below(folder: &Path, links: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_symlink() => links.extend(entry.path().canonicalize()),
            Ok(kind) if kind.is_dir() => links_below(&entry.path(), links),
            _ => {}
        }
    }
}
