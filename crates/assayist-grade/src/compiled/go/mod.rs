//! Go. The `go` command only ever builds the standard library; a sample meets the compiler and the linker alone, which
//! read that cache and cannot write to it.

mod imports;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use assayist_core::Language;
use assayist_sandbox::{Command, Policy};
use assayist_syntax::{ItemKind, Outline, mask_literals};
use regex::Regex;

use super::folder::Folder;
use super::install::{Install, ask, real_path};
use super::signature::Signature;
use super::suite::{Stub, Suite, rename, secret, splice, words};
use super::toolchain::{Definition, Job, Problem, Toolchain, Workshop, pattern};
use imports::{Import, split_imports};

const TESTIFY: &str = "github.com/stretchr/testify/assert";
const WIRE: &str = "assayist/assayistWire";
/// Each with its path, its archive and its source.
const OWN_PACKAGES: [(&str, &str, &str); 2] =
    [(TESTIFY, "assert.a", include_str!("assert.go")), (WIRE, "wire.a", include_str!("wire.go"))];
/// The words of the types that can be sent to the sample.
const PLAIN_TYPES: &str = "any bool byte float32 float64 int int16 int32 int64 int8 interface map rune string uint \
    uint16 uint32 uint64 uint8";
const BUILT_IN: &str = "append cap clear close copy delete error false len make max min new nil panic recover true";
/// What tests use to see more of a function than its result.
const SHARING: [&str; 5] = ["recover", "os", "ioutil", "Seed", "unsafe"];
/// Packages that a function may use without importing them: a completion cannot reach the imports above it.
const USUAL_PACKAGES: &str = "bufio bytes cmp container/heap container/list crypto/md5 encoding/hex errors fmt maps \
    math math/big math/bits math/rand os reflect regexp slices sort strconv strings time unicode unicode/utf8";

static QUALIFIER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\.?)\b(\w+)\.[A-Z]"));
static TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^func +(Test\w*) *\(\w+ +\*testing\.T\)"));

pub(super) const GO: Definition = Definition {
    find,
    remedy: "Go 1.19 or later",
    set_up: |workshop| Ok(Box::new(Go::new(workshop)?)),
    self_test: ["func two() int {\n", "}\nfunc TestTwo(t *testing.T) { assert.Equal(t, 2, two()) }"],
    out_of_memory: "runtime: out of memory",
    proxy,
};

fn find() -> Result<Install, String> {
    let report = ask("go", &["env", "GOVERSION", "GOROOT"])?;
    let (version, home) = report.split_once('\n').ok_or("`go` gave no version")?;
    let home = real_path(Path::new(home))?;
    Ok(Install { program: home.join("bin/go"), folders: vec![home.clone()], home, version: version.to_owned() })
}

struct Go {
    cache: PathBuf,
    tools: PathBuf,
    standard: BTreeSet<String>,
    /// The archive of each package that has been built.
    archives: Mutex<BTreeMap<String, String>>,
}

impl Go {
    fn new(workshop: &Workshop) -> Result<Self, Problem> {
        let kept = workshop
            .cache_dir
            .as_ref()
            .map(|folder| folder.join("go-build"))
            .filter(|cache| fs::create_dir_all(cache).is_ok());
        let cache = kept.unwrap_or_else(|| workshop.shared().join("cache"));
        fs::create_dir_all(&cache)?;
        let cache = cache.canonicalize()?;
        let tools = run_go(workshop, &cache, ["env", "GOTOOLDIR"])?.trim().into();
        let standard = run_go(workshop, &cache, ["list", "std"])?;
        let standard = standard.lines().filter(|path| !path.contains("internal") && !path.starts_with("vendor/"));
        let go = Self { cache, tools, standard: standard.map(str::to_owned).collect(), archives: Mutex::default() };

        for (path, archive, source) in OWN_PACKAGES {
            workshop.write_shared("own.go", source)?;
            workshop.write_shared("packages", &go.package_list(workshop, &[source])?)?;
            let compile = go.tool("compile").args(["-p", path, "-importcfg", "packages", "-o", archive, "own.go"]);
            workshop.prepare(compile, Policy::compiler().readable(&go.cache))?;
        }
        Ok(go)
    }

    fn tool(&self, name: &str) -> Command {
        // On a small program, more threads and collections only cost time.
        Command::new(self.tools.join(name)).env("GOMAXPROCS", "1").env("GOGC", "800")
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
        let own = OWN_PACKAGES.map(|(path, archive, _)| (path, workshop.shared().join(archive).display().to_string()));
        let all = archives.iter().map(|(path, archive)| (path.as_str(), archive.clone())).chain(own);
        Ok(all.map(|(path, archive)| format!("packagefile {path}={archive}\n")).collect())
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
        let runner = include_str!("runner.go").replace("TESTS", &names.join(", "));
        let driver = [split_imports(&runner).1.as_str(), &suite.helpers, &suite.tests].join("\n");
        // The tests' names become secret too, so that the sample can neither call them nor clash with them.
        let suffix = secret();
        let is_hidden = |word: &str| word.starts_with("assayist") || names.contains(&word);
        let driver = rename(Language::Go, &driver, |word| is_hidden(word).then(|| format!("{word}_{suffix}")));
        let more_packages: &[&str] = if suite.is_apart { &[WIRE] } else { &[] };
        Ok([
            self.with_fitting_imports(&driver, &suite.stub.text, &["testing", TESTIFY]),
            self.with_fitting_imports(&without_main(&suite.code), "", more_packages),
        ])
    }

    /// Compiles the folders of the submission that `source` imports, and adds them to `list`.
    fn compile_own_packages(
        &self,
        workshop: &Workshop,
        folder: &Folder,
        source: &str,
        list: &mut String,
    ) -> Result<(), Problem> {
        for Import { path, .. } in split_imports(source).0 {
            // An import starts with the module's name. The deepest folder that it ends with is the one meant.
            let is_meant = |at: &&Path| {
                at.strip_prefix("source").is_ok_and(|at| at != Path::new("") && Path::new(&path).ends_with(at))
            };
            let meant = sources(folder)
                .filter_map(|(file, _)| file.parent())
                .filter(is_meant)
                .max_by_key(|at| at.as_os_str().len());
            let is_taken = self.standard.contains(&path) || list.contains(&format!("packagefile {path}="));
            let Some(meant) = meant.filter(|_| !is_taken) else { continue };
            let archive = format!("package-{}.a", list.len());
            // Listed first, so that a cycle ends at a file that is missing.
            *list += &format!("packagefile {path}={archive}\n");
            let files = sources(folder).filter(|(file, _)| file.parent() == Some(meant));
            for (_, text) in files.clone() {
                self.compile_own_packages(workshop, folder, text, list)?;
            }
            folder.write("packages", &list)?;
            let compile =
                self.tool("compile").args(["-p", &path, "-complete", "-importcfg", "packages", "-o", &archive]);
            workshop.compile(
                compile.args(files.map(|(file, _)| file)),
                folder,
                Policy::compiler().readable(&self.cache),
            )?;
        }
        Ok(())
    }
}

/// The submission's other files, but for its own tests.
fn sources(folder: &Folder) -> impl Iterator<Item = (&Path, &str)> + Clone {
    folder.others_with(&["go"]).filter(|(path, _)| !path.to_string_lossy().ends_with("_test.go"))
}

fn proxy(suite: &Suite) -> Option<String> {
    let signature = suite.stub.signature.as_ref().filter(|signature| signature.before_name.trim() == "func")?;
    let names = || signature.parameters.iter().map(|parameter| parameter.name.as_str());
    let can_travel = |word: &String| {
        word.starts_with(|c: char| c.is_ascii_digit())
            || PLAIN_TYPES.split(' ').chain(names()).any(|plain| plain == word)
    };
    let is_plain =
        !signature.after_name.contains('*') && words(Language::Go, &signature.after_name).iter().all(can_travel);
    if !is_plain || suite.mentions(suite.stub.declared().chain(SHARING)) {
        return None;
    }
    // MultiPL-E's tests compare how two values print, whatever their types.
    let compares_types = suite.mentions(["assert", "DeepEqual"]);
    let (entry, kind, keeps_arguments) = (&suite.entry, signature.after_name.trim(), suite.keeps_arguments());
    let variable = format!(
        "var {entry} = assayistWire.Proxy((func{kind})(nil), {compares_types}, {keeps_arguments}).(func{kind})"
    );
    Some(splice(&suite.stub.text, [(signature.whole.clone(), variable)]))
}

/// The `main` that answers calls. A generic function has no value until it is given the stub's types.
fn server(code: &str, entry: &str, stub: &Stub) -> String {
    let is_generic = Signature::of(Language::Go, code, entry).is_some_and(|own| own.after_name.starts_with('['));
    let function = match stub.signature.as_ref().filter(|_| is_generic) {
        Some(given) => {
            let gives =
                if given.after_name.trim_end().rfind('(') == Some(0) && given.after_name.trim_end().ends_with(')') {
                    ""
                } else {
                    "return"
                };
            format!("func{} {{ {gives} {entry}({}) }}", given.after_name.trim_end(), given.arguments())
        }
        None => entry.to_owned(),
    };
    format!("package main\nimport \"{WIRE}\"\nfunc main() {{ assayistWire.Serve({function}) }}\n")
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

/// The sample's file with other names for what it declares under a name that is built in, such as `true` or `len`. They
/// would hide the built-in ones from tests in the same package.
fn without_built_in_names(code: &str, declared: &[Outline]) -> String {
    let is_taken = |word: &str| {
        let mut items = declared.iter().flat_map(|outline| &outline.items).filter(|item| item.kind != ItemKind::Import);
        PLAIN_TYPES.split(' ').chain(BUILT_IN.split(' ')).any(|name| name == word)
            && items.any(|item| item.defines.contains(word))
    };
    rename(Language::Go, code, |word| is_taken(word).then(|| format!("{word}OfSample")))
}

impl Toolchain for Go {
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Folder) -> Result<Command, Problem> {
        let fitted = |code: &str| self.with_fitting_imports(&without_main(code), "", &[]);
        let [driver, sample] = match *job {
            Job::Program(code) => ["package main".to_owned(), code.to_owned()],
            Job::Call { code, entry } => [include_str!("call.go").replace("ENTRY_POINT", entry), fitted(code)],
            Job::Serve { code, entry, stub } => [server(code, entry, stub), fitted(code)],
            Job::Tests(suite) => self.with_tests(suite)?,
        };
        let mut files = vec![(folder.main.as_path(), sample)];
        for (path, text) in sources(folder).filter(|(path, _)| path.parent() == folder.main.parent()) {
            files.push((path, if matches!(job, Job::Program(_)) { text.to_owned() } else { fitted(text) }));
        }
        if matches!(job, Job::Tests(suite) if !suite.is_apart) {
            let declared: Vec<_> = files.iter().map(|(_, text)| Outline::of(Language::Go, text)).collect();
            files.iter_mut().for_each(|(_, text)| *text = without_built_in_names(text, &declared));
        }
        files.insert(0, (Path::new("driver.go"), driver));

        let texts = files.iter().map(|(_, text)| text.as_str()).chain(sources(folder).map(|(_, text)| text));
        let mut list = self.package_list(workshop, &texts.collect::<Vec<_>>())?;
        for (path, text) in &files {
            folder.write(path, text)?;
            self.compile_own_packages(workshop, folder, text, &mut list)?;
        }
        folder.write("packages", list)?;
        let compile =
            self.tool("compile").args(["-p", "main", "-complete", "-importcfg", "packages", "-o", "sample.a"]);
        let link = self.tool("link").args(["-s", "-w", "-importcfg", "packages", "-o", "sample", "sample.a"]);
        for step in [compile.args(files.iter().map(|(path, _)| path)), link] {
            workshop.compile(step, folder, Policy::compiler().readable(&self.cache))?;
        }
        // These hold the tests, where they are built with the sample.
        for name in ["driver.go", "sample.a"] {
            fs::remove_file(folder.path().join(name))?;
        }
        Ok(Command::new(folder.path().join("sample")).env("GOMAXPROCS", "2"))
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
