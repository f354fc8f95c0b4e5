//! C and C++, with GCC.

mod proxy;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use assayist_core::Language;
use assayist_sandbox::{Command, Policy};
use regex::Regex;

use super::folder::Folder;
use super::install::{Install, ask, field, locate, real_path};
use super::suite::{Suite, secret, words};
use super::toolchain::{Definition, Job, Problem, Toolchain, Workshop, pattern};

static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*#[ \t]*include[ \t]*<[^>\n]+>"));
static OWN_INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"#[ \t]*include[ \t]*"(?:\.+/)*([^"\n]+)""#));
/// Lines of the tests that would bring the C library's `assert` back.
static ASSERT_HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"#[ \t]*include[ \t]*<(?:assert\.h|cassert)>"));
/// Words that must not be undefined: standard macros that the tests may need, and the operators that have names. Words in
/// capitals are left alone too.
const RESERVED: &str = "__cplusplus defined errno stdin stdout stderr isnan isinf isfinite offsetof complex \
    and and_eq bitand bitor compl not not_eq or or_eq xor xor_eq";

pub(super) const C: Definition = Definition {
    find: || find_gcc("gcc"),
    remedy: "gcc",
    set_up: |workshop| Ok(Box::new(Gcc::new(workshop)?)),
    self_test: ["int two() {\n", "}\nint main() { assert(two() == 2); }"],
    out_of_memory: "std::bad_alloc",
    proxy: proxy::in_c,
};
pub(super) const CPP: Definition =
    Definition { find: || find_gcc("g++"), remedy: "g++ 8 or later", proxy: proxy::in_cpp, ..C };

pub(super) fn find_gcc(name: &str) -> Result<Install, String> {
    // The compiler behind a wrapper such as ccache, which would want its cache.
    let report = ask(name, &["-v"])?;
    let program = real_path(&locate(field(&report, "COLLECT_GCC=").unwrap_or(name))?)?;
    let version = ask(name, &["--version"])?.lines().next().unwrap_or_default().to_owned();
    let mut install = Install::in_prefix(program, version);
    install.folders.extend(field(&report, "Target: ").map(|target| install.home.join(target)));
    Ok(install)
}

struct Gcc {
    language: Language,
    /// Whether the whole standard library is precompiled, for tests and for programs. That takes seconds, and saves most
    /// of the time of each build.
    precompiled: [OnceLock<Result<(), Problem>>; 2],
    /// The option for a linker that takes half the time, if it is installed.
    quick_linker: Option<&'static str>,
}

impl Gcc {
    fn new(workshop: &Workshop) -> Result<Self, Problem> {
        workshop.write_shared("runner.c", include_str!("runner.c"))?;
        workshop.write_shared("wire.c", include_str!("wire.c"))?;
        workshop.write_shared("wire.h", include_str!("wire.h"))?;
        workshop.write_shared("wire.hpp", include_str!("wire.hpp"))?;
        workshop.write_shared("commonest.cpp", "ASSAYIST_COMMONEST()\n")?;
        workshop.write_shared("stand-ins/boost/any.hpp", include_str!("any.hpp"))?;
        for file in ["runner.c", "wire.c"] {
            workshop.prepare(compiler(workshop).args(["-x", "c", "-c", file]), Policy::compiler())?;
        }
        let works = |option: &&str| {
            workshop.prepare(compiler(workshop).args([option, "-Wl,--version"]), Policy::compiler()).is_ok()
        };
        let quick_linker = Some("-fuse-ld=gold").filter(works);
        Ok(Self { language: workshop.language, precompiled: Default::default(), quick_linker })
    }

    /// The benchmarks' tests are built as their harnesses build them; programs as contest judges do. GCC silently
    /// ignores a header that was precompiled with other flags, so all that could matter are here.
    fn flags(&self, is_program: bool) -> [&'static str; 4] {
        match (self.language, is_program) {
            (Language::C, false) => ["-w", "-pthread", "-std=gnu17", "-O0"],
            (Language::C, true) => ["-w", "-pthread", "-std=gnu17", "-O2"],
            (_, false) => ["-w", "-pthread", "-std=gnu++17", "-O0"],
            (_, true) => ["-w", "-pthread", "-std=gnu++2a", "-O2"],
        }
    }

    fn compiler_for(&self, workshop: &Workshop, is_program: bool) -> Command {
        compiler(workshop).args(self.flags(is_program)).arg("-idirafter").arg(workshop.shared().join("stand-ins"))
    }

    /// Precompiles the standard library if need be, and gives the header's name in the shared folder.
    fn whole_library(&self, workshop: &Workshop, is_program: bool) -> Result<&'static str, Problem> {
        let header = if is_program { "for-programs.hpp" } else { "for-tests.hpp" };
        let done = self.precompiled[usize::from(is_program)].get_or_init(|| {
            // In HumanEval-X, abs() of a float is the one that math.h puts in the global namespace.
            let extra = if is_program { "" } else { "#include <math.h>\n#include <stdlib.h>\n#include \"wire.hpp\"\n" };
            workshop.write_shared(header, &format!("#include <bits/stdc++.h>\n{extra}"))?;
            let command = || self.compiler_for(workshop, is_program);
            workshop.prepare(command().arg(header), Policy::compiler())?;
            if !is_program {
                workshop.prepare(command().args(["-include", header, "-c", "commonest.cpp"]), Policy::compiler())?;
            }
            Ok(())
        });
        done.clone().map(|()| header)
    }

    /// The sample, kept from being the program's start.
    fn embedded(&self, code: &str) -> String {
        let prelude = if self.language == Language::C { include_str!("prelude.h") } else { "" };
        format!("{prelude}#define main main_of_sample\n#line 1\n{code}\n\n")
    }

    /// `driver`, fit to follow the sample: out of reach of its macros.
    fn guarded(&self, driver: &str) -> String {
        let is_suspect = |word: &&String| {
            word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && word.contains(|c: char| c.is_ascii_lowercase())
                && !RESERVED.split(' ').any(|reserved| reserved == *word)
        };
        let names = words(self.language, driver);
        let undefine: String = names.iter().filter(is_suspect).flat_map(|word| ["#undef ", word, "\n"]).collect();
        let booleans = match self.language {
            Language::C => "#define bool _Bool\n#define true 1\n#define false 0\n",
            _ => "",
        };
        format!("{undefine}{booleans}{driver}\n")
    }

    fn tests(&self, suite: &Suite) -> String {
        let Suite { entry, helpers, tests, .. } = suite;
        let mut driver = include_str!("tests.h").to_owned();
        let is_exposed = self.language == Language::Cpp && !suite.is_apart;
        if is_exposed {
            driver += include_str!("together.hpp");
        }
        driver += helpers;
        if is_exposed && !suite.stub.returns_nothing() {
            let tested = if tests.contains("candidate = ") { "candidate" } else { entry };
            driver += &format!("#define {tested}(...) assayist_note_type({tested}(__VA_ARGS__))\n");
        }
        let tests = if suite.is_apart { &proxy::with_strings(suite) } else { tests };
        self.guarded(&(driver + &ASSERT_HEADER.replace_all(tests, "")))
    }

    /// Adds the submission's other files: those to compile, and the folders of its headers.
    fn with_others(
        &self,
        mut command: Command,
        folder: &Folder,
        main: &str,
        job: &Job<'_>,
    ) -> Result<Command, Problem> {
        let folders: BTreeSet<_> = folder.others.iter().flat_map(|(path, _)| path.ancestors().skip(1)).collect();
        for path in folders.into_iter().filter(|path| *path != Path::new("")) {
            command = command.arg("-iquote").arg(path);
        }
        let texts = folder.others.iter().map(|(_, text)| text.as_str()).chain([main]);
        let included: Vec<_> = texts.flat_map(|text| OWN_INCLUDE.captures_iter(text)).collect();
        let extensions: &[&str] = if self.language == Language::C { &["c"] } else { &["cpp", "cc", "cxx", "c"] };
        for (path, text) in folder.others_with(extensions) {
            if !matches!(job, Job::Program(_)) {
                folder.write(path, format!("#define main main_of_sample\n#line 1\n{text}"))?;
            }
            if !included.iter().any(|found| path.ends_with(&found[1])) {
                command = command.arg(path);
            }
        }
        Ok(command)
    }
}

fn compiler(workshop: &Workshop) -> Command {
    Command::new(&workshop.install.program)
}

impl Toolchain for Gcc {
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Folder) -> Result<Command, Problem> {
        let shared = workshop.shared();
        let is_program = matches!(job, Job::Program(_) | Job::Call { .. });
        // Under a name that the sample cannot foresee, and gone before it runs.
        let tests = folder.path().join(format!("tests-{}.h", secret()));
        let source = match *job {
            Job::Program(code) => code.to_owned(),
            Job::Call { code, entry } => {
                self.embedded(code) + &self.guarded(&include_str!("call.h").replace("ENTRY_POINT", entry))
            }
            Job::Tests(suite) => {
                folder.write(&tests, self.tests(suite))?;
                format!("{}#include \"{}\"\n", self.embedded(&suite.code), tests.display())
            }
            Job::Serve { code, entry, stub } => {
                let [function, main] = proxy::server(code, entry, stub)?;
                self.embedded(code) + &function + &self.guarded(&main)
            }
        };
        folder.write(&folder.main, &source)?;
        let mut command = self.compiler_for(workshop, is_program);
        let has_whole_library = !matches!(job, Job::Program(_)) || source.contains("<bits/stdc++.h>");
        if self.language == Language::Cpp && has_whole_library {
            command = command.arg("-include").arg(shared.join(self.whole_library(workshop, is_program)?));
        }
        if !is_program {
            command = command.arg(shared.join("wire.o")).args(self.quick_linker);
            command = match self.language {
                Language::C => command.arg("-include").arg(shared.join("wire.h")),
                _ => command.arg(shared.join("commonest.o")),
            };
        }
        if matches!(job, Job::Tests(_)) {
            command = command.arg(shared.join("runner.o")).arg("-Wl,--wrap=main");
        }
        command = command.args(["-x", if self.language == Language::C { "c" } else { "c++" }]).arg(&folder.main);
        command = self.with_others(command, folder, &source, job)?.args(["-o", "sample", "-lm", "-pipe"]);
        let test_text = if let Job::Tests(suite) = job { suite.tests.as_str() } else { "" };
        let mut texts = folder.others.iter().map(|(_, text)| text.as_str()).chain([&source, test_text]);
        command = command.args(texts.any(|text| text.contains("<openssl/")).then_some("-lcrypto"));
        workshop.compile(command, folder, Policy::compiler())?;
        if matches!(job, Job::Tests(_)) {
            fs::remove_file(tests)?;
        }
        Ok(Command::new(folder.path().join("sample")))
    }

    fn importing_all_of(&self, source: &str) -> String {
        let includes = INCLUDE.find_iter(source).map(|line| line.as_str());
        let mut includes: Vec<_> = includes.filter(|line| line.contains('/') && !line.contains("<bits/")).collect();
        includes.push("int main() { return 0; }");
        includes.join("\n")
    }
}
