//! Rust, with `rustc` and the standard library alone.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use assayist_core::Language;
use assayist_sandbox::{Command, Policy};
use assayist_syntax::{ItemKind, mask_literals};
use regex::Regex;

use super::install::Install;
use super::suite::{Suite, rename, secret, splice};
use super::toolchain::{Job, Problem, Toolchain, Workshop, pattern, write_file};

static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^use +([a-z_0-9]+)::"));
/// Only valid at the start of a file, and of no effect with the lints off.
static LINT_SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"#!\[(?:allow|warn|deny|forbid)\([^\]]*\]"));
/// Also only valid at the start.
static INNER_DOC: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(/[/*])!"));
static MAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bfn\s+main\b"));

pub(super) struct Rust {
    linker: PathBuf,
}

impl Rust {
    pub fn new() -> Result<Self, Problem> {
        Ok(Self { linker: Install::gcc("gcc").map_err(Problem::Harness)?.program })
    }
}

/// The sample, fit to follow other code and to leave `main` to it.
fn embedded(code: &str) -> String {
    let masked = mask_literals(Language::Rust, code);
    let code = splice(code, MAIN.find_iter(&masked).map(|found| (found.range(), "fn main_of_sample".to_owned())));
    INNER_DOC.replace_all(&LINT_SETTING.replace_all(&code, ""), "$1 ").into_owned()
}

/// The tests get a module of their own, before the sample, so that none of its names or macros reach them.
fn with_tests(suite: &Suite) -> Result<String, Problem> {
    let Suite { code, entry, helpers, tests, stub, .. } = suite;
    if !MAIN.is_match(tests) {
        return Err(Problem::Harness("Rust tests must have a `fn main`".to_owned()));
    }
    let module = format!("tests_{}", secret());
    let imports: String = suite.stub_items(ItemKind::Import).map(|item| &stub[item.range.clone()]).collect();
    let declared = suite.stub_items(ItemKind::Type).chain(suite.stub_items(ItemKind::Binding));
    let mut visible: Vec<_> = declared.flat_map(|item| &item.defines).chain([entry]).map(String::as_str).collect();
    visible.sort_unstable();
    visible.dedup();
    let visible = visible.join(", ");
    let tests = rename(Language::Rust, tests, |word| {
        matches!(word, "main" | "assert" | "assert_eq").then(|| format!("{word}_of_tests"))
    });
    let runner = include_str!("runtime/runner.rs");
    let code = embedded(code);
    Ok(format!(
        "mod {module} {{\n{runner}\nuse super::{{{visible}}};\n{imports}\n{helpers}\n{tests}\n}}\n\
         fn main() {{ {module}::run_tests() }}\n{code}\n"
    ))
}

impl Toolchain for Rust {
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Path) -> Result<Command, Problem> {
        let (source, optimisation) = match *job {
            Job::Program(code) => (code.to_owned(), "-Copt-level=2"),
            Job::Call { code, entry } => {
                let show = format!("std::fs::write(\"value\", format!(\"{{:?}}\", {entry}()).trim_matches('\"'))");
                (format!("{}\nfn main() {{ {show}.unwrap() }}\n", embedded(code)), "-Copt-level=2")
            }
            // As in the benchmarks, where an overflow panics.
            Job::Tests(suite) => (with_tests(suite)?, "-Copt-level=0"),
        };
        write_file(&folder.join("sample.rs"), source)?;
        let command = Command::new(&workshop.install.program)
            .args([
                "sample.rs",
                "--edition=2021",
                "--cap-lints=allow",
                "-Ccodegen-units=1",
                "-Cstrip=symbols",
                optimisation,
            ])
            .arg(format!("-Clinker={}", self.linker.display()));
        workshop.compile(command, folder, Policy::compiler())?;
        Ok(Command::new(folder.join("sample")))
    }

    fn importing_all_of(&self, source: &str) -> String {
        let crates = IMPORT.captures_iter(source).map(|found| found.extract::<1>().1[0]);
        let foreign = crates.filter(|name| !matches!(*name, "std" | "core" | "super" | "self" | "crate"));
        foreign.flat_map(|name| ["extern crate ", name, " as _;\n"]).chain(["fn main() {}"]).collect()
    }
}
