//! Go. The `go` command only ever builds the standard library; a sample meets the compiler and the linker alone, which
//! read that cache and cannot write to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use assayist_core::Language;
use assayist_sandbox::{Command, Policy};
use assayist_syntax::{ItemKind, Outline, mask_literals};
use regex::Regex;

use super::suite::{Suite, rename, secret, splice};
use super::toolchain::{Job, Problem, Toolchain, Workshop, pattern, write_file};

const TESTIFY: &str = "github.com/stretchr/testify/assert";
/// Packages that a function may use without importing them: a completion cannot reach the imports above it.
const USUAL_PACKAGES: &str = "bufio bytes cmp container/heap container/list crypto/md5 encoding/hex errors fmt maps \
    math math/big math/bits math/rand os reflect regexp slices sort strconv strings time unicode unicode/utf8";

static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:([\w.]+)[ \t]+)?"([\w./-]+)""#));
static QUALIFIER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\.?)\b(\w+)\.[A-Z]"));
static TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^func +(Test\w*) *\(\w+ +\*testing\.T\)"));

pub(super) struct Go {
    cache: PathBuf,
    tools: PathBuf,
    standard: BTreeSet<String>,
    /// The archive of each package that has been built.
    archives: Mutex<BTreeMap<String, String>>,
}

impl Go {
    pub fn new(workshop: &Workshop, cache_dir: Option<&Path>) -> Result<Self, Problem> {
        let kept = cache_dir.map(|folder| folder.join("go-build")).filter(|cache| fs::create_dir_all(cache).is_ok());
        let cache = kept.unwrap_or_else(|| workshop.shared().join("cache"));
        fs::create_dir_all(&cache)?;
        let cache = cache.canonicalize()?;
        let tools = run_go(workshop, &cache, ["env", "GOTOOLDIR"])?.trim().into();
        let standard = run_go(workshop, &cache, ["list", "std"])?;
        let standard = standard.lines().filter(|path| !path.contains("internal") && !path.starts_with("vendor/"));
        let go = Self { cache, tools, standard: standard.map(str::to_owned).collect(), archives: Mutex::default() };

        let stand_in = include_str!("runtime/assert.go");
        workshop.write_shared("assert.go", stand_in)?;
        workshop.write_shared("packages", &go.package_list(workshop, &[stand_in])?)?;
        let compile = go.tool("compile").args(["-p", TESTIFY, "-importcfg", "packages", "-o", "assert.a", "assert.go"]);
        workshop.prepare(compile, Policy::compiler().readable(&go.cache))?;
        Ok(go)
    }

    fn tool(&self, name: &str) -> Command {
        Command::new(self.tools.join(name)).env("GOMAXPROCS", "2")
    }

    /// Builds the standard packages that `sources` import, and lists all archives as the compiler reads them.
    fn package_list(&self, workshop: &Workshop, sources: &[&str]) -> Result<String, Problem> {
        let imported = sources.iter().flat_map(|source| split_imports(source).0).map(|import| import.path);
        let needed: BTreeSet<_> = imported.chain(["runtime".to_owned()]).collect();
        let mut archives = self.archives.lock().unwrap_or_else(PoisonError::into_inner);
        let is_missing =
            |path: &&str| self.standard.contains(*path) && *path != "unsafe" && !archives.contains_key(*path);
        let missing: Vec<_> = needed.iter().map(String::as_str).filter(is_missing).collect();
        if !missing.is_empty() {
            let list = ["list", "-export", "-deps", "-f", "{{if .Export}}{{.ImportPath}}={{.Export}}{{end}}"];
            let built = run_go(workshop, &self.cache, list.into_iter().chain(missing))?;
            let pairs = built.lines().filter_map(|line| line.split_once('='));
            archives.extend(pairs.map(|(path, archive)| (path.to_owned(), archive.to_owned())));
        }
        let testify = format!("packagefile {TESTIFY}={}\n", workshop.shared().join("assert.a").display());
        Ok(archives.iter().map(|(path, archive)| format!("packagefile {path}={archive}\n")).chain([testify]).collect())
    }

    /// `code` as a file of package `main` that imports what it uses and nothing else.
    fn with_fitting_imports(&self, code: &str, declared: &str, more_packages: &[&str]) -> String {
        let (own, rest) = split_imports(code);
        let masked = mask_literals(Language::Go, &rest);
        let qualifiers = QUALIFIER.captures_iter(&masked).map(|found| found.extract::<2>().1);
        let mut unresolved: BTreeSet<_> = qualifiers.filter(|[dot, _]| dot.is_empty()).map(|[_, name]| name).collect();
        let usual =
            USUAL_PACKAGES.split(' ').filter(|path| self.standard.contains(*path) && !is_variable(&masked, path));
        let usual =
            usual.chain(more_packages.iter().copied()).map(|path| Import { alias: None, path: path.to_owned() });
        let offered = own.into_iter().chain(split_imports(declared).0).chain(usual);
        let used = offered.filter(|import| matches!(import.name(), "_" | ".") || unresolved.remove(import.name()));
        let imports: String =
            used.map(|import| format!("import {} \"{}\"; ", import.alias.unwrap_or_default(), import.path)).collect();
        format!("package main; {imports}{rest}\n")
    }

    /// The runner's file comes first, so that its variables are set before the sample's.
    fn with_tests(&self, suite: &Suite) -> Result<[String; 2], Problem> {
        let names: Vec<_> = TEST.captures_iter(&suite.tests).map(|found| found.extract::<1>().1[0]).collect();
        if names.is_empty() {
            return Err(Problem::Harness("Go tests must have a `func TestXxx(t *testing.T)`".to_owned()));
        }
        let runner = include_str!("runtime/runner.go").replace("TESTS", &names.join(", "));
        let driver = [split_imports(&runner).1.as_str(), &suite.helpers, &suite.tests].join("\n");
        // The tests' names become secret too, so that the sample can neither call them nor clash with them.
        let suffix = secret();
        let is_hidden = |word: &str| word.starts_with("assayist") || names.contains(&word);
        let driver = rename(Language::Go, &driver, |word| is_hidden(word).then(|| format!("{word}_{suffix}")));
        Ok([
            self.with_fitting_imports(&driver, &suite.stub, &["testing", TESTIFY]),
            self.with_fitting_imports(&without_main(&suite.code), "", &[]),
        ])
    }
}

fn run_go<'a>(
    workshop: &Workshop,
    cache: &Path,
    arguments: impl IntoIterator<Item = &'a str>,
) -> Result<String, Problem> {
    let settings =
        [("CGO_ENABLED", "0"), ("GOTOOLCHAIN", "local"), ("GOPROXY", "off"), ("GOFLAGS", "-p=4"), ("GOMAXPROCS", "4")];
    let command = Command::new(&workshop.install.program).args(arguments).envs(settings);
    let command = command.env("GOROOT", &workshop.install.home).env("GOCACHE", cache);
    workshop.prepare(command, Policy::compiler().writable(cache))
}

/// Whether the code has a variable named as this package is, such as `list`.
fn is_variable(masked: &str, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    [format!("\t{name} :="), format!(" {name} :="), format!("var {name} ")].iter().any(|form| masked.contains(form))
}

fn without_main(code: &str) -> String {
    rename(Language::Go, code, |word| (word == "main").then(|| "mainOfSample".to_owned()))
}

struct Import {
    alias: Option<String>,
    path: String,
}

impl Import {
    fn name(&self) -> &str {
        let last_part = || self.path.trim_end_matches("/v2").rsplit('/').next().unwrap_or_default();
        self.alias.as_deref().unwrap_or_else(last_part)
    }
}

/// The imports of `code`, and the code without them or its package clause. Its lines keep their numbers.
fn split_imports(code: &str) -> (Vec<Import>, String) {
    let outline = Outline::of(Language::Go, code);
    let clauses = || outline.items.iter().filter(|item| item.kind == ItemKind::Import).map(|item| item.range.clone());
    let lines = clauses().flat_map(|range| code[range].trim_start_matches("import").lines());
    let found = lines.flat_map(|line| IMPORT.captures_iter(line.split("//").next().unwrap_or_default()));
    let imports = found
        .map(|found| Import { alias: found.get(1).map(|alias| alias.as_str().to_owned()), path: found[2].to_owned() });
    let blanks = clauses().map(|range| {
        let end = range.end + usize::from(code[range.end..].starts_with(';'));
        (range.start..end, "\n".repeat(code[range].matches('\n').count()))
    });
    (imports.collect(), splice(code, blanks))
}

impl Toolchain for Go {
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Path) -> Result<Command, Problem> {
        let [driver, sample] = match *job {
            Job::Program(code) => ["package main".to_owned(), code.to_owned()],
            Job::Call { code, entry } => [
                include_str!("runtime/call.go").replace("ENTRY_POINT", entry),
                self.with_fitting_imports(&without_main(code), "", &[]),
            ],
            Job::Tests(suite) => self.with_tests(suite)?,
        };
        write_file(&folder.join("packages"), self.package_list(workshop, &[&driver, &sample])?)?;
        write_file(&folder.join("driver.go"), driver)?;
        write_file(&folder.join("sample.go"), sample)?;
        let compile =
            self.tool("compile").args(["-p", "main", "-complete", "-importcfg", "packages", "-o", "sample.a"]);
        let link = self.tool("link").args(["-s", "-w", "-importcfg", "packages", "-o", "sample", "sample.a"]);
        for step in [compile.args(["driver.go", "sample.go"]), link] {
            workshop.compile(step, folder, Policy::compiler().readable(&self.cache))?;
        }
        Ok(Command::new(folder.join("sample")).env("GOMAXPROCS", "2"))
    }

    fn importing_all_of(&self, source: &str) -> String {
        // The source is several files in a row, the first of them unfinished.
        let lines = source.lines().map(|line| line.trim().trim_start_matches("import ").trim_start());
        let paths = lines.filter_map(|line| line.strip_prefix('"')?.strip_suffix('"'));
        let foreign =
            paths.filter(|path| path.contains('/') && !path.contains([' ', '"']) && !self.standard.contains(*path));
        let imports: String = foreign.flat_map(|path| ["import _ \"", path, "\"\n"]).collect();
        format!("package main\n{imports}func main() {{}}\n")
    }
}
