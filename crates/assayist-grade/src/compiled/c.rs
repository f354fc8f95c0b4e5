//! C and C++, with GCC.

use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use assayist_core::Language;
use assayist_sandbox::{Command, Policy};
use regex::Regex;

use super::suite::{Suite, words};
use super::toolchain::{Job, Problem, Toolchain, Workshop, pattern, write_file};

static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*#[ \t]*include[ \t]*<[^>\n]+>"));
/// Lines of the tests that would bring the C library's `assert` back.
static ASSERT_HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"#[ \t]*include[ \t]*<(?:assert\.h|cassert)>"));
/// Words that must not be undefined: standard macros that the tests may need, and the operators that have names. Words in
/// capitals are left alone too.
const RESERVED: &str = "__cplusplus defined errno stdin stdout stderr isnan isinf isfinite offsetof complex \
    and and_eq bitand bitor compl not not_eq or or_eq xor xor_eq";

pub(super) struct C {
    language: Language,
    /// Whether the whole standard library is precompiled, for tests and for programs. That takes seconds, and saves most
    /// of the time of each build.
    precompiled: [OnceLock<Result<(), Problem>>; 2],
}

impl C {
    pub fn new(workshop: &Workshop, language: Language) -> Result<Self, Problem> {
        workshop.write_shared("runner.c", include_str!("runtime/runner.c"))?;
        workshop.write_shared("stand-ins/boost/any.hpp", include_str!("runtime/any.hpp"))?;
        workshop.prepare(compiler(workshop).args(["-x", "c", "-c", "runner.c"]), Policy::compiler())?;
        Ok(Self { language, precompiled: Default::default() })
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

    /// Precompiles the standard library if need be, and gives the header's name in the shared folder.
    fn whole_library(&self, workshop: &Workshop, is_program: bool) -> Result<&'static str, Problem> {
        let header = if is_program { "for-programs.hpp" } else { "for-tests.hpp" };
        let done = self.precompiled[usize::from(is_program)].get_or_init(|| {
            // In HumanEval-X, abs() of a float is the one that math.h puts in the global namespace.
            let extra = if is_program { "" } else { "#include <math.h>\n#include <stdlib.h>\n" };
            workshop.write_shared(header, &format!("#include <bits/stdc++.h>\n{extra}"))?;
            workshop.prepare(compiler(workshop).args(self.flags(is_program)).arg(header), Policy::compiler()).map(drop)
        });
        done.clone().map(|()| header)
    }

    /// The sample, then `driver`, out of reach of the sample's macros and of its `main`.
    fn followed_by(&self, code: &str, driver: &str) -> String {
        let is_suspect = |word: &&String| {
            word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && word.contains(|c: char| c.is_ascii_lowercase())
                && !RESERVED.split(' ').any(|reserved| reserved == *word)
        };
        let names = words(self.language, driver);
        let undefine: String = names.iter().filter(is_suspect).flat_map(|word| ["#undef ", word, "\n"]).collect();
        let (prelude, booleans) = match self.language {
            Language::C => (include_str!("runtime/prelude.h"), "#define bool _Bool\n#define true 1\n#define false 0\n"),
            _ => ("", ""),
        };
        format!("{prelude}#define main main_of_sample\n#line 1\n{code}\n\n{undefine}{booleans}{driver}\n")
    }

    fn with_tests(&self, suite: &Suite) -> String {
        let Suite { code, entry, helpers, tests, .. } = suite;
        let mut driver = include_str!("runtime/tests.h").to_owned() + helpers;
        if self.language == Language::Cpp && !suite.returns_nothing {
            let tested = if tests.contains("candidate = ") { "candidate" } else { entry };
            driver += &format!("#define {tested}(...) assayist_note_type({tested}(__VA_ARGS__))\n");
        }
        self.followed_by(code, &(driver + &ASSERT_HEADER.replace_all(tests, "")))
    }
}

fn compiler(workshop: &Workshop) -> Command {
    Command::new(&workshop.install.program)
}

impl Toolchain for C {
    fn build(&self, workshop: &Workshop, job: &Job<'_>, folder: &Path) -> Result<Command, Problem> {
        let is_program = !matches!(job, Job::Tests(_));
        let source = match *job {
            Job::Program(code) => code.to_owned(),
            Job::Call { code, entry } => {
                self.followed_by(code, &include_str!("runtime/call.h").replace("ENTRY_POINT", entry))
            }
            Job::Tests(suite) => self.with_tests(suite),
        };
        let name = format!("sample.{}", self.language.extensions()[0]);
        write_file(&folder.join(&name), &source)?;
        let shared = workshop.shared();
        let mut command =
            compiler(workshop).args(self.flags(is_program)).arg("-idirafter").arg(shared.join("stand-ins"));
        let has_whole_library = !matches!(job, Job::Program(_)) || source.contains("<bits/stdc++.h>");
        if self.language == Language::Cpp && has_whole_library {
            command = command.arg("-include").arg(shared.join(self.whole_library(workshop, is_program)?));
        }
        if !is_program {
            command = command.arg(shared.join("runner.o")).arg("-Wl,--wrap=main");
        }
        command = command.args([&name, "-o", "sample", "-lm", "-pipe"]);
        command = command.args(source.contains("<openssl/").then_some("-lcrypto"));
        workshop.compile(command, folder, Policy::compiler())?;
        Ok(Command::new(folder.join("sample")))
    }

    fn importing_all_of(&self, source: &str) -> String {
        let includes = INCLUDE.find_iter(source).map(|line| line.as_str());
        let mut includes: Vec<_> = includes.filter(|line| line.contains('/') && !line.contains("<bits/")).collect();
        includes.push("int main() { return 0; }");
        includes.join("\n")
    }
}
