//! JavaScript and TypeScript, on Node.js.

use std::path::Path;
use std::sync::LazyLock;

use assayist_core::Language;
use assayist_sandbox::Command;
use assayist_syntax::{ItemKind, functions};
use regex::{Captures, Regex};

use super::launch::STACK_BYTES;
use super::server::Servers;
use super::toolchain::{Job, Problem, Toolchain, Workshop, pattern, write_file};

static EXPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^export +(?:default +|\{[^}]*\};?)?"));
static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^import +(?:\* +as +)?([\w$]+|\{[^}]*\}) +from +(['"][^'"\n]+['"])"#));
static REQUIRE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\brequire\(['"][\w@/:.-]+['"]\)"#));

pub(super) struct Node {
    /// For TypeScript.
    compilers: Option<Servers>,
}

impl Node {
    pub fn new(workshop: &Workshop, language: Language) -> Result<Self, Problem> {
        workshop.write_shared("runner.cjs", include_str!("runtime/runner.cjs"))?;
        workshop.write_shared("modules/js-md5.js", include_str!("runtime/js-md5.js"))?;
        workshop.write_shared("typescript-server.cjs", include_str!("runtime/typescript-server.cjs"))?;
        let server = Command::new(&workshop.install.program).arg(workshop.shared().join("typescript-server.cjs"));
        let server = server.arg(workshop.install.home.join("lib/typescript.js"));
        Ok(Self { compilers: (language == Language::TypeScript).then(|| Servers::new(server)) })
    }

    /// `sample` and `tests` as JavaScript. Only the sample's types are checked.
    fn translate(&self, workshop: &Workshop, sample: String, tests: String) -> Result<[Vec<u8>; 2], Problem> {
        let Some(compilers) = &self.compilers else { return Ok([sample.into(), tests.into()]) };
        let mut files = compilers.compile(workshop, &[("sample", &sample), ("tests", &tests)])?;
        Ok(["sample", "tests"].map(|name| files.remove(name).unwrap_or_default()))
    }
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
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Path) -> Result<Command, Problem> {
        let (code, tests, arguments) = match *job {
            Job::Program(code) => (code, String::new(), vec!["program"]),
            Job::Call { code, entry } => (code, String::new(), vec!["call", entry]),
            Job::Tests(suite) => {
                let declared = suite.stub_items(ItemKind::Type).chain(suite.stub_items(ItemKind::Binding));
                let declared = declared.flat_map(|item| &item.defines).map(String::as_str);
                let arguments = ["tests", &suite.entry].into_iter().chain(declared).collect();
                (
                    suite.code.as_str(),
                    as_script(&[&suite.helpers, ";\n", &suite.tests, &forgotten_calls(&suite.tests)].concat()),
                    arguments,
                )
            }
        };
        // TypeScript's compiler turns imports into calls itself, and would see no types in ours.
        let sample = if self.compilers.is_some() { EXPORT.replace_all(code, "").into_owned() } else { as_script(code) };
        let [sample, tests] = self.translate(workshop, sample, tests)?;
        write_file(&folder.join("sample.cjs"), sample)?;
        write_file(&folder.join("tests.cjs"), tests)?;
        let limits = [
            format!("--max-old-space-size={}", (workshop.memory >> 20) * 3 / 4),
            format!("--stack-size={}", STACK_BYTES / 1024 / 4),
        ];
        let command = Command::new(&workshop.install.program).env("NODE_PATH", workshop.shared().join("modules"));
        Ok(command.args(limits).arg(workshop.shared().join("runner.cjs")).arg(folder).args(arguments))
    }

    fn importing_all_of(&self, source: &str) -> String {
        REQUIRE.find_iter(&as_script(source)).flat_map(|call| [call.as_str(), ";\n"]).collect()
    }
}
