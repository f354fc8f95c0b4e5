//! JavaScript and TypeScript, on Node.js.

mod proxy;

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use assayist_core::Language;
use assayist_sandbox::Command;
use assayist_syntax::functions;
use regex::{Captures, Regex};

use super::folder::Folder;
use super::install::{Install, ask, locate, real_path};
use super::launch::STACK_BYTES;
use super::server::Servers;
use super::toolchain::{Definition, Job, Problem, Toolchain, Workshop, pattern};

const TESTS: &str = "tests.cjs";

static EXPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^export +(?:default +|\{[^}]*\};?)?"));
static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^import +(?:\* +as +)?([\w$]+|\{[^}]*\}) +from +(['"][^'"\n]+['"])"#));
static REQUIRE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\brequire\(['"][\w@/:.-]+['"]\)"#));
static EXPORTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^export +(?:\{([^}]*)\}|(default +)?(?:(?:async +)?function[ *]+|class +|const +|let +|var +)?([\w$]+))",
    )
});

pub(super) const JAVASCRIPT: Definition = Definition {
    find: find_node,
    remedy: "Node.js 18 or later",
    set_up: |workshop| Ok(Box::new(Node::new(workshop)?)),
    self_test: ["function two() {\n", "}\nrequire('assert').equal(two(), 2);"],
    out_of_memory: "heap out of memory",
    proxy: proxy::without_function,
};
pub(super) const TYPESCRIPT: Definition = Definition {
    find: find_typescript,
    remedy: "Node.js 18 or later and TypeScript 5 (npm install --global typescript@5)",
    ..JAVASCRIPT
};

fn find_node() -> Result<Install, String> {
    let report = ask("node", &["-p", "process.version + '\\n' + process.execPath"])?;
    let (version, program) = report.split_once('\n').ok_or("`node` gave no version")?;
    Ok(Install::in_prefix(real_path(Path::new(program))?, format!("Node.js {version}")))
}

fn find_typescript() -> Result<Install, String> {
    let mut node = find_node()?;
    let compiler = real_path(&locate("tsc")?)?;
    // npm links to the package's own script; other package managers put a wrapper beside the package.
    let mut homes =
        compiler.ancestors().skip(1).take(3).flat_map(|folder| {
            [folder.to_owned(), folder.join("typescript"), folder.join("lib/node_modules/typescript")]
        });
    let home = homes.find(|home| home.join("lib/typescript.js").is_file());
    let home = real_path(&home.ok_or("the package of `tsc` has no lib/typescript.js")?)?;
    let manifest = fs::read(home.join("package.json")).map_err(|error| format!("{}: {error}", home.display()))?;
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap_or_default();
    node.version = format!("TypeScript {} on {}", manifest["version"].as_str().unwrap_or("?"), node.version);
    node.folders.push(home.clone());
    Ok(Install { home, ..node })
}

struct Node {
    /// For TypeScript.
    compilers: Option<Servers>,
}

impl Node {
    fn new(workshop: &Workshop) -> Result<Self, Problem> {
        workshop.write_shared("runner.cjs", include_str!("runner.cjs"))?;
        workshop.write_shared("wire.cjs", include_str!("wire.cjs"))?;
        workshop.write_shared("modules/js-md5.js", include_str!("js-md5.js"))?;
        workshop.write_shared("typescript-server.cjs", include_str!("typescript-server.cjs"))?;
        let server = Command::new(&workshop.install.program).arg(workshop.shared().join("typescript-server.cjs"));
        let server = server.arg(workshop.install.home.join("lib/typescript.js"));
        Ok(Self { compilers: (workshop.language == Language::TypeScript).then(|| Servers::new(server)) })
    }

    /// Writes the main file, the tests and the submission's other files as scripts that Node.js can `require`.
    fn write_scripts(&self, workshop: &Workshop, folder: &Folder, job: &Job<'_>, tests: String) -> Result<(), Problem> {
        let Some(compilers) = &self.compilers else {
            for (path, text) in folder.others_with(&["js", "cjs", "mjs"]) {
                folder.write(path, as_script(text) + &exports_of(text))?;
            }
            folder.write(&folder.main, as_script(job.code()) + &exports_of(job.code()))?;
            return folder.write(TESTS, tests);
        };
        // The compiler checks the types of the files whose names are paths. It turns imports into calls itself, and would
        // see no types in ours.
        let name_of = |path: &Path| format!("/{}", path.with_extension("ts").display());
        let is_proxy = matches!(job, Job::Tests(suite) if suite.is_apart);
        let main = if is_proxy { "proxy".to_owned() } else { name_of(&folder.main) };
        let others = || folder.others_with(&["ts"]);
        let mut sources =
            vec![(main.clone(), EXPORT.replace_all(job.code(), "").into_owned()), (TESTS.to_owned(), tests)];
        sources.extend(others().map(|(path, text)| (name_of(path), text.to_owned())));
        let mut scripts = compilers.compile(workshop, &sources)?;
        let mut script = |name: &str| scripts.remove(name).unwrap_or_default();
        for (path, _) in others() {
            folder.write(path.with_extension("js"), script(&name_of(path)))?;
        }
        folder.write(&folder.main, script(&main))?;
        folder.write(TESTS, script(TESTS))
    }
}

/// The statements that export from a script what `code` exports as a module.
fn exports_of(code: &str) -> String {
    let mut statements = String::new();
    for found in EXPORTED.captures_iter(code) {
        let names = found.get(1).or(found.get(3)).map_or("", |names| names.as_str());
        for name in names.split(',').map(str::trim).filter(|name| !matches!(*name, "" | "function" | "async" | "class"))
        {
            let (own, public) = name.split_once(" as ").unwrap_or((name, name));
            let target = match found.get(2) {
                Some(_) => "module.exports = Object.assign".to_owned(),
                None => format!("module.exports.{public} = "),
            };
            let more = if found.get(2).is_some() { ", { ...module.exports }" } else { "" };
            statements += &format!("\n;if (typeof {own} !== 'undefined') {target}({own}{more});");
        }
    }
    statements
}

/// A module's code as a script, whose top-level names the runner can reach.
fn as_script(code: &str) -> String {
    let as_require =
        |found: &Captures<'_>| format!("const {} = require({})", found[1].replace(" as ", ": "), &found[2]);
    IMPORT.replace_all(&EXPORT.replace_all(code, ""), as_require).into_owned()
}

/// Calls of the test functions that `tests` defines and never runs, which would let any sample pass.
fn forgotten_calls(tests: &str) -> String {
    let defined = functions(Language::TypeScript, tests);
    let is_forgotten = |name: &&String| name.starts_with("test") && tests.matches(name.as_str()).count() == 1;
    defined.iter().map(|function| &function.name).filter(is_forgotten).flat_map(|name| ["\n;", name, "();"]).collect()
}

impl Toolchain for Node {
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Folder) -> Result<Command, Problem> {
        let (tests, arguments) = match *job {
            Job::Program(_) => (String::new(), vec!["program"]),
            Job::Call { entry, .. } => (String::new(), vec!["call", entry]),
            Job::Serve { entry, .. } => (String::new(), vec!["serve", entry]),
            Job::Tests(suite) => {
                let mode = match (suite.is_apart, suite.keeps_arguments()) {
                    (false, _) => "together",
                    (true, false) => "apart",
                    (true, true) => "apart-with-copies",
                };
                let tests = as_script(&[&suite.helpers, ";\n", &suite.tests, &forgotten_calls(&suite.tests)].concat());
                (tests, [mode, &suite.entry].into_iter().chain(suite.stub.declared()).collect())
            }
        };
        self.write_scripts(workshop, folder, job, tests)?;
        let limits = [
            format!("--max-old-space-size={}", (workshop.memory >> 20) * 3 / 4),
            format!("--stack-size={}", STACK_BYTES / 1024 / 4),
        ];
        let command = Command::new(&workshop.install.program).env("NODE_PATH", workshop.shared().join("modules"));
        let files = [workshop.shared().join("runner.cjs"), folder.path().join(&folder.main), folder.path().join(TESTS)];
        Ok(command.args(limits).args(files).args(arguments))
    }

    /// The types of TypeScript's tests are not checked.
    fn checks_calls(&self) -> bool {
        false
    }

    fn importing_all_of(&self, source: &str) -> String {
        REQUIRE.find_iter(&as_script(source)).flat_map(|call| [call.as_str(), ";\n"]).collect()
    }
}
