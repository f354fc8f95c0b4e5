//! Java: a warm compiler, and a fresh virtual machine for each run.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use assayist_core::Language;
use assayist_sandbox::{Command, Policy};
use assayist_syntax::{Function, ItemKind, Outline, descendants, mask_literals, parse};
use regex::Regex;

use super::folder::Folder;
use super::install::{Install, ask, field, real_path};
use super::launch::STACK_BYTES;
use super::server::Servers;
use super::suite::{Suite, end_of_call, rename, secret, splice};
use super::toolchain::{Definition, Job, Problem, Toolchain, Workshop, pattern};

const OWN_SOURCES: [(&str, &str); 5] = [
    ("sources/CompileServer.java", include_str!("CompileServer.java")),
    ("sources/Runner.java", include_str!("Runner.java")),
    ("sources/Wire.java", include_str!("Wire.java")),
    ("sources/Pair.java", include_str!("Pair.java")),
    ("sources/Triplet.java", include_str!("Triplet.java")),
];
/// What functions take for granted, since a completion cannot reach the imports above it.
const USUAL_IMPORTS: &str =
    "import java.util.*; import java.util.function.*; import java.util.stream.*; import java.math.*; ";
/// The words of a signature whose values can be sent to the sample.
const PLAIN_WORDS: &str = "public protected private static final void boolean char byte short int long float double \
    Boolean Character Byte Short Integer Long Float Double Number String Object BigInteger BigDecimal Optional Pair \
    Triplet Collection List ArrayList LinkedList Set HashSet LinkedHashSet Map HashMap LinkedHashMap java lang math util";
/// Further classes that tests decide with.
const COMPARERS: &str = "Arrays Collections Objects Math System AssertionError Exception RuntimeException Stream";
/// What tests use to see more of a function than its result.
const SHARING: &str = "setOut setErr setIn setProperty File Files Paths extends implements";
const QUICK_START: [&str; 4] =
    ["-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:ActiveProcessorCount=2", "-Dfile.encoding=UTF-8"];

static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*package +[\w.]+ *;"));
static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^import +[\w. *]+;"));
static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\b\w+\.)?\b(\w+)\("));
static TYPE_ARGUMENTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"<.*>"));

pub(super) const JAVA: Definition = Definition {
    find,
    remedy: "a JDK, version 11 or later (Debian: default-jdk-headless)",
    set_up: |workshop| Ok(Box::new(Java::new(workshop)?)),
    self_test: [
        "class Problem {\n    static int two() {\n",
        "}\npublic static void main(String[] args) { assert two() == 2; }\n}",
    ],
    out_of_memory: "java.lang.OutOfMemoryError",
    proxy,
};

fn find() -> Result<Install, String> {
    let report = ask("javac", &["-J-XshowSettings:properties", "-version"])?;
    let home = real_path(Path::new(field(&report, "java.home = ").ok_or("`javac` gave no java.home")?))?;
    let version = format!("Java {}", field(&report, "java.runtime.version = ").unwrap_or("?"));
    let mut folders = vec![home.clone()];
    // Distributions keep the JDK's settings in /etc.
    ["conf", "lib"].iter().for_each(|name| links_below(&home.join(name), &mut folders));
    Ok(Install { program: home.join("bin/java"), home, version, folders })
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

struct Java {
    compilers: Servers,
}

impl Java {
    fn new(workshop: &Workshop) -> Result<Self, Problem> {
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
        super::find(Language::Java, &JAVA).map(Self)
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

fn imports_of(code: &str) -> String {
    IMPORT.find_iter(code).map(|import| import.as_str()).collect()
}

fn proxy(suite: &Suite) -> Option<String> {
    let Suite { stub, entry, .. } = suite;
    let signature = stub.signature.as_ref()?;
    let (_, class) = method(&stub.outline, entry)?;
    let tree = parse(Language::Java, &stub.text)?;
    // An object with state, or a class of the task's, is more than the wire can carry.
    let has_state = descendants(tree.root_node())
        .any(|node| matches!(node.kind(), "field_declaration" | "constructor_declaration"));
    let is_plain = signature.type_words().all(|word| PLAIN_WORDS.split(' ').any(|plain| plain == word));
    if has_state || !is_plain || suite.mentions(stub.declared().filter(|name| *name != class).chain(SHARING.split(' ')))
    {
        return None;
    }
    let is_modifier = |word: &&str| matches!(*word, "public" | "protected" | "private" | "static" | "final");
    let result =
        signature.before_name.split_whitespace().filter(|word| !is_modifier(word)).collect::<Vec<_>>().join(" ");
    let receiver = if signature.type_words().any(|word| word == "static") { "null" } else { "this" };
    let (raw, keeps_arguments) = (TYPE_ARGUMENTS.replace(&result, ""), suite.keeps_arguments());
    let call = format!(
        "assayist.Wire.call({receiver}, {raw}.class, {keeps_arguments}, new Object[] {{{}}});",
        signature.arguments()
    );
    stub.with_body(&if stub.returns_nothing() { call } else { format!("return ({result}) {call}") })
}

/// Tests that are compiled with the sample would take a class of its own for the library's of the same name.
fn refuse_shadows<'a>(suite: &Suite, class_files: impl Iterator<Item = &'a String>) -> Result<(), Problem> {
    let names = class_files.filter_map(|file| file.trim_end_matches(".class").rsplit(['.', '$']).next());
    let in_library = |name: &&str| PLAIN_WORDS.split(' ').chain(COMPARERS.split(' ')).any(|known| known == *name);
    let is_tasks =
        |name: &&str| *name == "Pair" || *name == "Triplet" || suite.stub.declared().any(|declared| declared == *name);
    match names.filter(in_library).filter(|name| !is_tasks(name)).find(|name| suite.mentions([*name])) {
        Some(name) => Err(Problem::Compile(format!("error: the class {name} would hide the library's from the tests"))),
        None => Ok(()),
    }
}

/// Wraps each outermost call of `entry` in a check of its result's class.
fn check_results(tests: &str, entry: &str) -> String {
    let masked = mask_literals(Language::Java, tests);
    let (mut edits, mut done) = (Vec::new(), 0);
    for call in CALL.captures_iter(&masked).filter(|call| &call[1] == entry).filter_map(|call| call.get(0)) {
        let is_chained = masked[..call.start()].ends_with('.');
        if call.start() >= done
            && !is_chained
            && let Some(end) = end_of_call(&masked, call.end())
        {
            done = end;
            edits.push((call.start()..done, format!("assayist.Runner.plain({})", &tests[call.start()..done])));
        }
    }
    splice(tests, edits)
}

/// The source, and the class and method that run the tests. Both dialects' tests have a `main`, which gets a secret name.
fn with_tests(suite: &Suite) -> (String, [String; 2]) {
    let Suite { code, entry, helpers, tests, .. } = suite;
    let outline = Outline::of(Language::Java, code);
    let stub_class = suite.stub.outline.functions.iter().find_map(|function| function.owner.as_deref());
    let class = method(&outline, entry).map(|(_, class)| class).or(stub_class).unwrap_or("Solution");
    let test_outline = Outline::of(Language::Java, tests);
    let test_class = method(&test_outline, "main").map(|(_, class)| class);
    let hidden = format!("tests_{}", secret());
    let tests = rename(Language::Java, tests, |word| match Some(word) {
        word if word == Some("main") || word == test_class => Some(hidden.clone()),
        word => (word == stub_class).then(|| class.to_owned()),
    });
    // The tests count on the stub's imports, whatever the sample kept of them.
    let imports = imports_of(&suite.stub.text) + &imports_of(&tests);
    let tests = IMPORT.replace_all(&tests, "");
    let is_plain = suite.is_apart || suite.stub.returns_nothing();
    let tests = if is_plain { tests.into_owned() } else { check_results(&tests, entry) };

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
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Folder) -> Result<Command, Problem> {
        let class_of = |code: &str, name: &str| {
            method(&Outline::of(Language::Java, code), name).map_or("Main", |(_, class)| class).to_owned()
        };
        let runner = |mode: &str| ["assayist.Runner".to_owned(), mode.to_owned()];
        let options = ["-ea".to_owned(), "-XX:TieredStopAtLevel=1".to_owned()];
        let (source, arguments) = match *job {
            Job::Program(code) => (code.to_owned(), vec![class_of(code, "main")]),
            Job::Call { code, entry } => (
                format!("{USUAL_IMPORTS}\n{code}"),
                [runner("call"), [class_of(code, entry), entry.to_owned()]].concat(),
            ),
            Job::Serve { code, entry, stub } => (
                format!("{USUAL_IMPORTS}{}{}", imports_of(&stub.text), PACKAGE.replace(code, "")),
                [options, runner("serve"), [class_of(code, entry), entry.to_owned()]].concat(),
            ),
            Job::Tests(suite) => {
                let (source, target) = with_tests(suite);
                let declared = suite.stub.declared().map(str::to_owned);
                (source, [options, runner("tests"), target].concat().into_iter().chain(declared).collect())
            }
        };
        let mut sources = vec![("Sample.java".to_owned(), PACKAGE.replace(&source, "").into_owned())];
        // The main file loses its package, and so do those that share it.
        let package_of =
            |code: &str| PACKAGE.find(code).map(|found| found.as_str().split_whitespace().collect::<String>());
        let main_package = package_of(job.code());
        for (place, (_, text)) in folder.others_with(&["java"]).enumerate() {
            let text = if package_of(text) == main_package { PACKAGE.replace(text, "") } else { text.into() };
            sources.push((format!("Other{place}.java"), text.into_owned()));
        }
        let classes = self.compilers.compile(workshop, &sources)?;
        if let Job::Tests(suite) = job {
            refuse_shadows(suite, classes.keys())?;
        }
        for (name, bytes) in &classes {
            // Without a dot, the compiler's answer cannot choose a place outside this folder.
            let path = name.trim_end_matches(".class").replace('.', "/");
            folder.write(format!("classes/{path}.class"), bytes)?;
        }
        let classes = folder.path().join("classes");
        let class_path = std::env::join_paths([workshop.shared(), &classes]).map_err(std::io::Error::other)?;
        let limits = [format!("-Xmx{}k", workshop.memory / 1024 * 3 / 4), format!("-Xss{STACK_BYTES}")];
        Ok(virtual_machine(&workshop.install).args(limits).arg("-cp").arg(class_path).args(arguments))
    }

    fn importing_all_of(&self, source: &str) -> String {
        imports_of(source) + "class Main { public static void main(String[] arguments) {} }"
    }
}
