//! Java: a warm compiler, and a fresh virtual machine for each run.

use std::path::Path;
use std::sync::LazyLock;

use assayist_core::Language;
use assayist_sandbox::{Command, Policy};
use assayist_syntax::{Function, ItemKind, Outline, mask_literals};
use regex::Regex;

use super::install::Install;
use super::launch::STACK_BYTES;
use super::server::Servers;
use super::suite::{Suite, rename, secret, splice};
use super::toolchain::{Job, Problem, Toolchain, Workshop, pattern, write_file};

const OWN_SOURCES: [(&str, &str); 4] = [
    ("sources/CompileServer.java", include_str!("runtime/CompileServer.java")),
    ("sources/Runner.java", include_str!("runtime/Runner.java")),
    ("sources/Pair.java", include_str!("runtime/Pair.java")),
    ("sources/Triplet.java", include_str!("runtime/Triplet.java")),
];
/// What functions take for granted, since a completion cannot reach the imports above it.
const USUAL_IMPORTS: &str =
    "import java.util.*; import java.util.function.*; import java.util.stream.*; import java.math.*; ";
const QUICK_START: [&str; 4] =
    ["-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:ActiveProcessorCount=2", "-Dfile.encoding=UTF-8"];

static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*package +[\w.]+ *;"));
static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^import +[\w. *]+;"));
static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\b\w+\.)?\b(\w+)\("));

pub(super) struct Java {
    compilers: Servers,
}

impl Java {
    pub fn new(workshop: &Workshop) -> Result<Self, Problem> {
        for (name, source) in OWN_SOURCES {
            workshop.write_shared(name, source)?;
        }
        let java = || virtual_machine(&workshop.install).args(["-XX:TieredStopAtLevel=1", "-Xmx1g"]);
        let javac = java().args(["-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", "."]);
        workshop.prepare(javac.args(OWN_SOURCES.map(|(name, _)| name)), Policy::compiler())?;
        let server = java().args(["-Xss16m", "-cp"]).arg(workshop.shared()).arg("assayist.CompileServer");
        Ok(Self { compilers: Servers::new(server) })
    }
}

/// The installed JDK, for running Java in the sandbox in ways of one's own.
pub struct Jdk(Install);

impl Jdk {
    /// The error says what to install.
    pub fn find() -> Result<Self, String> {
        Install::find(Language::Java).map(Self)
    }

    /// Such as `Java 17.0.15+6`.
    pub fn version(&self) -> &str {
        &self.0.version
    }

    pub fn java(&self) -> Command {
        virtual_machine(&self.0)
    }

    /// `policy`, able to read the JDK.
    pub fn grant(&self, policy: Policy) -> Policy {
        self.0.folders.iter().fold(policy, Policy::readable)
    }
}

fn virtual_machine(install: &Install) -> Command {
    // The launcher finds its own libraries through /proc, which the sandbox may lack.
    let libraries = install.home.join("lib");
    Command::new(&install.program).env("LD_LIBRARY_PATH", libraries).args(QUICK_START)
}

/// The method `name` of a top-level class, and that class's name.
fn method<'a>(outline: &'a Outline, name: &str) -> Option<(&'a Function, &'a str)> {
    let function = outline.functions.iter().find(|function| function.name == name)?;
    Some((function, function.owner.as_deref()?))
}

/// Wraps each outermost call of `entry` in a check of its result's class.
fn check_results(tests: &str, entry: &str) -> String {
    let masked = mask_literals(Language::Java, tests);
    let (mut edits, mut done) = (Vec::new(), 0);
    for call in CALL.captures_iter(&masked).filter(|call| &call[1] == entry).filter_map(|call| call.get(0)) {
        let mut depth = 1;
        let closes = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        };
        let is_chained = masked[..call.start()].ends_with('.');
        if call.start() >= done
            && !is_chained
            && let Some(length) = masked[call.end()..].find(closes)
        {
            done = call.end() + length + 1;
            edits.push((call.start()..done, format!("assayist.Runner.plain({})", &tests[call.start()..done])));
        }
    }
    splice(tests, edits)
}

/// The source, and the class and method that run the tests. Both dialects' tests have a `main`, which gets a secret name.
fn with_tests(suite: &Suite) -> (String, [String; 2]) {
    let Suite { code, entry, helpers, tests, .. } = suite;
    let outline = Outline::of(Language::Java, code);
    let stub_class = suite.stub_outline.functions.iter().find_map(|function| function.owner.as_deref());
    let class = method(&outline, entry).map(|(_, class)| class).or(stub_class).unwrap_or("Solution");
    let test_outline = Outline::of(Language::Java, tests);
    let test_class = method(&test_outline, "main").map(|(_, class)| class);
    let hidden = format!("tests_{}", secret());
    let tests = rename(Language::Java, tests, |word| match Some(word) {
        word if word == Some("main") || word == test_class => Some(hidden.clone()),
        word => (word == stub_class).then(|| class.to_owned()),
    });
    // The tests count on the stub's imports, whatever the sample kept of them.
    let imports: String =
        IMPORT.find_iter(&suite.stub).chain(IMPORT.find_iter(&tests)).map(|import| import.as_str()).collect();
    let tests = IMPORT.replace_all(&tests, "");
    let tests = if suite.returns_nothing { tests.into_owned() } else { check_results(&tests, entry) };

    let declaration = outline.items.iter().find(|item| item.kind == ItemKind::Type && item.defines.contains(class));
    let end = declaration.map_or(code.len(), |item| item.range.end);
    let (before, after) = code.split_at(code[..end].rfind('}').unwrap_or(end));
    let (inside, outside, runs_in) = match test_class {
        Some(_) => ("", tests.as_str(), hidden.as_str()),
        None => (tests.as_str(), "", class),
    };
    let source =
        format!("{USUAL_IMPORTS}{imports}{}\n{helpers}{inside}\n{after}\n{outside}\n", PACKAGE.replace(before, ""));
    (source, [runs_in.to_owned(), hidden.clone()])
}

impl Toolchain for Java {
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Path) -> Result<Command, Problem> {
        let class_of = |code: &str, name: &str| {
            method(&Outline::of(Language::Java, code), name).map_or("Main", |(_, class)| class).to_owned()
        };
        let runner = |mode: &str| ["assayist.Runner".to_owned(), mode.to_owned()];
        let (source, arguments) = match *job {
            Job::Program(code) => (code.to_owned(), vec![class_of(code, "main")]),
            Job::Call { code, entry } => (
                format!("{USUAL_IMPORTS}\n{code}"),
                [runner("call"), [class_of(code, entry), entry.to_owned()]].concat(),
            ),
            Job::Tests(suite) => {
                let (source, target) = with_tests(suite);
                let options = ["-ea".to_owned(), "-XX:TieredStopAtLevel=1".to_owned()];
                let declared = suite.stub_items(ItemKind::Type).flat_map(|item| item.defines.iter().cloned());
                (source, [options, runner("tests"), target].concat().into_iter().chain(declared).collect())
            }
        };
        let source = PACKAGE.replace(&source, "");
        let classes = self.compilers.compile(workshop, &[("Sample.java", &source)])?;
        // The compiler's answer must not choose where we write.
        for (name, bytes) in classes.iter().filter(|(name, _)| !name.contains('/')) {
            write_file(&folder.join(name), bytes)?;
        }
        let class_path = std::env::join_paths([workshop.shared(), folder]).map_err(std::io::Error::other)?;
        let limits = [format!("-Xmx{}k", workshop.memory / 1024 * 3 / 4), format!("-Xss{STACK_BYTES}")];
        Ok(virtual_machine(&workshop.install).args(limits).arg("-cp").arg(class_path).args(arguments))
    }

    fn importing_all_of(&self, source: &str) -> String {
        let imports = IMPORT.find_iter(source).map(|import| import.as_str());
        imports.chain(["class Main { public static void main(String[] arguments) {} }"]).collect()
    }
}
