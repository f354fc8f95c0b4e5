//! Rust, with `rustc` and the standard library alone.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

use assayist_core::Language;
use assayist_sandbox::{Command, Policy};
use assayist_syntax::{ItemKind, mask_literals};
use regex::Regex;

use super::c::find_gcc;
use super::folder::Folder;
use super::install::{Install, ask, real_path};
use super::signature::{Parameter, Signature};
use super::suite::{Stub, Suite, rename, secret, splice};
use super::toolchain::{Definition, Job, Problem, Toolchain, Workshop, pattern};

static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^use +([a-z_0-9]+)::"));
/// Only valid at the start of a file, and of no effect with the lints off.
static LINT_SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"#!\[(?:allow|warn|deny|forbid)\([^\]]*\]"));
/// Also only valid at the start.
static INNER_DOC: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(/[/*])!"));
static MAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bfn\s+main\b"));
/// What tests use to see more of a function than its result.
const SHARING: [&str; 5] = ["catch_unwind", "fs", "File", "env", "unsafe"];

pub(super) const RUST: Definition = Definition {
    find,
    remedy: "Rust 1.76 or later, and gcc to link with",
    set_up: |workshop| Ok(Box::new(Rust::new(workshop)?)),
    self_test: ["fn two() -> i32 {\n", "}\nfn main() { assert_eq!(two(), 2); }"],
    out_of_memory: "memory allocation of",
    proxy,
};

fn find() -> Result<Install, String> {
    let home = real_path(Path::new(&ask("rustc", &["--print", "sysroot"])?))?;
    let mut install = Install::in_prefix(home.join("bin/rustc"), ask("rustc", &["--version"])?);
    install.folders.extend(find_gcc("gcc")?.folders);
    Ok(install)
}

struct Rust {
    linker: PathBuf,
    /// Where the standard library is as a shared object, which is quicker to link with.
    libraries: OsString,
}

impl Rust {
    fn new(workshop: &Workshop) -> Result<Self, Problem> {
        workshop.write_shared("assayist_wire.rs", include_str!("wire.rs"))?;
        workshop.prepare(compiler(workshop).args(["--crate-type=rlib", "assayist_wire.rs"]), Policy::compiler())?;
        let for_target = workshop.prepare(compiler(workshop).args(["--print", "target-libdir"]), Policy::compiler())?;
        let libraries = env::join_paths([for_target.trim().into(), workshop.install.home.join("lib")]);
        let libraries = libraries.map_err(io::Error::other)?;
        Ok(Self { linker: find_gcc("gcc").map_err(Problem::Harness)?.program, libraries })
    }
}

fn compiler(workshop: &Workshop) -> Command {
    Command::new(&workshop.install.program).args(["--edition=2021", "--cap-lints=allow", "-Ccodegen-units=1"])
}

fn proxy(suite: &Suite) -> Option<String> {
    let variables = suite.stub.items(ItemKind::Binding).flat_map(|item| &item.defines).map(String::as_str);
    let signature = suite.stub.signature.as_ref().filter(|_| !suite.mentions(variables.chain(SHARING)))?;
    let put = |one: &Parameter| format!("assayist_wire::Put::put(&{}, assayist_end); ", one.name);
    let puts: String = signature.parameters.iter().map(put).collect();
    suite.stub.with_body(&format!(
        "let mut assayist_result = None; assayist_wire::call(&mut |assayist_end| {{ {puts}\
         assayist_wire::send(assayist_end); assayist_result = Some(assayist_wire::Get::get(assayist_end)); }}); \
         assayist_result.unwrap()"
    ))
}

/// The sample, with a `main` that answers calls. The tests' literals would take the types that the sample asks for, so
/// only a generic function gets the stub's.
fn server(code: &str, entry: &str, stub: &Stub) -> String {
    let is_generic = |own: &Signature| own.after_name.trim_start().starts_with('<') || own.after_name.contains("impl ");
    let is_generic = Signature::of(Language::Rust, code, entry).as_ref().is_some_and(is_generic);
    let get = |one: &Parameter| {
        let kind = one.kind.split_once(':').filter(|_| is_generic).map_or("_", |(_, kind)| kind);
        format!("<{kind} as assayist_wire::Get>::get(assayist_end), ")
    };
    let gets: String = stub.signature.iter().flat_map(|given| &given.parameters).map(get).collect();
    let answer = format!("assayist_wire::Put::put(&{entry}({gets}), assayist_end)");
    format!("{}\nfn main() {{ assayist_wire::serve(|assayist_end| {answer}) }}\n", embedded(code))
}

/// The sample, fit to follow other code and to leave `main` to it.
fn embedded(code: &str) -> String {
    let masked = mask_literals(Language::Rust, code);
    let code = splice(code, MAIN.find_iter(&masked).map(|found| (found.range(), "fn main_of_sample".to_owned())));
    INNER_DOC.replace_all(&LINT_SETTING.replace_all(&code, ""), "$1 ").into_owned()
}

/// The text of the module that holds the tests. It comes before the sample, so that none of its names or macros reach them.
fn tests_module(suite: &Suite) -> Result<String, Problem> {
    let Suite { entry, helpers, tests, stub, .. } = suite;
    if !MAIN.is_match(tests) {
        return Err(Problem::Harness("Rust tests must have a `fn main`".to_owned()));
    }
    let imports: String = stub.items(ItemKind::Import).map(|item| &stub.text[item.range.clone()]).collect();
    let visible: BTreeSet<_> = stub.declared().chain([entry.as_str()]).collect();
    let visible = Vec::from_iter(visible).join(", ");
    let tests = rename(Language::Rust, tests, |word| {
        matches!(word, "main" | "assert" | "assert_eq").then(|| format!("{word}_of_tests"))
    });
    Ok(format!("{}\nuse super::{{{visible}}};\n{imports}\n{helpers}\n{tests}\n", include_str!("runner.rs")))
}

/// Code that starts before `main` could take the token from tests that share its process.
fn refuse_early_start(suite: &Suite, folder: &Folder) -> Result<(), Problem> {
    let mut texts = folder.others.iter().map(|(_, text)| text).chain([&suite.code]);
    if texts.any(|text| text.contains("link_section") || text.contains("global_asm")) {
        return Err(Problem::Compile(
            "error: `link_section` and `global_asm` cannot be used with these tests".to_owned(),
        ));
    }
    Ok(())
}

impl Toolchain for Rust {
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Folder) -> Result<Command, Problem> {
        // Under a name that the sample cannot foresee, and gone before it runs.
        let module = format!("tests_{}", secret());
        let tests = folder.path().join(&module);
        let (source, optimisation) = match *job {
            Job::Program(code) => (code.to_owned(), "-Copt-level=2"),
            Job::Call { code, entry } => {
                let show = format!("std::fs::write(\"value\", format!(\"{{:?}}\", {entry}()).trim_matches('\"'))");
                (format!("{}\nfn main() {{ {show}.unwrap() }}\n", embedded(code)), "-Copt-level=2")
            }
            // As in the benchmarks, where an overflow panics.
            Job::Serve { code, entry, stub } => (server(code, entry, stub), "-Copt-level=0"),
            Job::Tests(suite) => {
                refuse_early_start(suite, folder)?;
                folder.write(&tests, tests_module(suite)?)?;
                let start = format!("#[path = {tests:?}] mod {module}; fn main() {{ {module}::run_tests() }} ");
                (start + &embedded(&suite.code), "-Copt-level=0")
            }
        };
        folder.write(&folder.main, source)?;
        let command = compiler(workshop)
            .arg(&folder.main)
            .args(["--crate-name=sample", "-o", "sample", "-Cstrip=symbols", "-Cprefer-dynamic", optimisation])
            .arg(format!("--extern=assayist_wire={}", workshop.shared().join("libassayist_wire.rlib").display()))
            .arg(format!("-Clinker={}", self.linker.display()));
        workshop.compile(command, folder, Policy::compiler())?;
        if matches!(job, Job::Tests(_)) {
            fs::remove_file(tests)?;
        }
        Ok(Command::new(folder.path().join("sample")).env("LD_LIBRARY_PATH", &self.libraries))
    }

    fn importing_all_of(&self, source: &str) -> String {
        let crates = IMPORT.captures_iter(source).map(|found| found.extract::<1>().1[0]);
        let foreign = crates.filter(|name| !matches!(*name, "std" | "core" | "super" | "self" | "crate"));
        foreign.flat_map(|name| ["extern crate ", name, " as _;\n"]).chain(["fn main() {}"]).collect()
    }
}
