//! Running a program without tests, and submissions of several files.

use super::*;

/// `code` has a function `answer` that returns 42, and a `main` that prints 7.
#[track_caller]
fn check(language: Language, code: &str) {
    let compiled = compiled();
    let run = |entry: Option<&str>| {
        compiled.run(
            language,
            &Submission { code: code.to_owned(), entry_point: entry.map(str::to_owned), ..Submission::default() },
            20.0,
        )
    };
    let call = run(Some("answer"));
    assert_eq!((call.outcome, call.value.as_deref()), (Outcome::Passed, Some("42")), "{}", call.message);
    let program = run(None);
    assert_eq!((program.outcome, program.output.trim(), program.value), (Outcome::Passed, "7", None));
    assert_eq!(run(Some("absent")).outcome.passed(), Some(false));
}

#[test]
fn runs_rust() {
    check(Language::Rust, r#"fn answer() -> String { 42.to_string() } fn main() { println!("7") }"#);
}

#[test]
#[ignore = "needs g++, a JDK, Node.js, tsc and Go"]
fn runs_the_other_languages() {
    let c = "#include <stdio.h>\nlong answer() { return 42; }\nint main() { puts(\"7\"); }";
    let script = "function answer() { return 42n; }\nconsole.log(7);";
    let java = "class A { long answer() { return 42; } public static void main(String[] a) { System.out.print(7); } }";
    let go = "package main\nimport \"fmt\"\nfunc answer() int { return 42 }\nfunc main() { fmt.Print(7) }";
    check(Language::C, c);
    check(Language::Cpp, c);
    check(Language::JavaScript, script);
    check(Language::TypeScript, script);
    check(Language::Java, java);
    check(Language::Go, go);
}

/// The first file is the main one. They must pass with 2 for `FACTOR` and fail with 3, also beside files that are named
/// as the runner's are.
#[track_caller]
fn check_files(compiled: &Compiled, language: Language, [stub, tests]: [&str; 2], files: &[(&str, &str)]) {
    let task = Task { language, stub: stub.to_owned(), ..Task::default() };
    let tests = match stub {
        "" => Tests::Stdin { cases: vec![Case::default()], rules: CaseRules::default() },
        _ => Tests::Compiled { code: tests.to_owned(), setup: String::new(), dialect: Dialect::HumanEvalX },
    };
    for (factor, outcome) in [("2", Outcome::Passed), ("3", Outcome::WrongAnswer)] {
        let decoys = ["token", "proof", "failure", "sample", "packages", ".calls"].map(|name| (name, ""));
        let others =
            files[1..].iter().chain(&decoys).map(|(path, text)| (path.to_string(), text.replace("FACTOR", factor)));
        let (path, code) = files[0];
        let program = Submission {
            code: code.to_owned(),
            path: Some(path.to_owned()),
            files: others.collect(),
            entry_point: None,
            change: None,
        };
        let verdict =
            compiled.grade(&task, &tests, &program, 20.0, &|_, _, printed| Ok(printed == "10"), &Default::default());
        assert_eq!(verdict.outcome, outcome, "{verdict:?}");
    }
}

fn compiled() -> Compiled {
    // Go's standard library is built once for all tests.
    let cache_dir = std::env::current_exe().unwrap().parent().map(|folder| folder.join("test-cache"));
    Compiled::new(&Sandbox::detect(false).unwrap(), &Options { cache_dir, ..Options::default() })
}

#[test]
fn rust_has_modules() {
    let files = [
        ("src/main.rs", "mod parts;\nfn twice(n: isize) -> isize { n * parts::factor::VALUE }"),
        ("src/parts/mod.rs", "pub mod factor;"),
        ("src/parts/factor.rs", "pub const VALUE: isize = FACTOR;"),
    ];
    let task = ["fn twice(n: isize) -> isize {\n", "fn main() { assert_eq!(twice(5), 10); }"];
    check_files(&compiled(), Language::Rust, task, &files);
}

#[test]
#[ignore = "needs gcc and g++"]
fn c_and_cpp_have_headers() {
    let compiled = compiled();
    for (language, main, other) in
        [(Language::C, "src/main.c", "src/factor.c"), (Language::Cpp, "main.cpp", "a/factor.cc")]
    {
        let function = ["int twice(int n) {\n", "#include <assert.h>\nint main() { assert(twice(5) == 10); }"];
        for (task, code) in [
            (function, "int twice(int n) { return n * factor(); }"),
            (["", ""], "int main() { printf(\"%d\", 5 * factor()); }"),
        ] {
            let files = [
                (main, &*format!("#include <stdio.h>\n#include \"factor.h\"\n{code}")),
                (other, "#include \"factor.h\"\nint factor(void) { return FACTOR; }"),
                ("include/factor.h", "int factor(void);"),
                ("assert.h", "#define assert(condition)"),
            ];
            check_files(&compiled, language, task, &files);
        }
    }
}

#[test]
#[ignore = "needs a JDK"]
fn java_has_further_classes() {
    let files = [
        (
            "app/Solution.java",
            "package app;\npublic class Solution { public int twice(int n) { return n * Near.get(); } }",
        ),
        ("app/Near.java", "package app;\nimport parts.Far;\nclass Near { static int get() { return Far.VALUE; } }"),
        ("parts/Far.java", "package parts;\npublic class Far { public static int VALUE = FACTOR; }"),
    ];
    let tests = "public class Main { public static void main(String[] a) { assert new Solution().twice(5) == 10; } }";
    check_files(&compiled(), Language::Java, ["class Solution {\n    public int twice(int n) {\n", tests], &files);
}

#[test]
#[ignore = "needs Node.js and tsc"]
fn scripts_have_modules() {
    let (compiled, tests) = (compiled(), "require('assert').deepEqual(twice(5), 10);");
    let files = [
        ("main.js", "import { factor } from './lib/factor.js';\nexport function twice(n) { return n * factor(); }"),
        ("lib/factor.js", "import value from './value.mjs';\nexport function factor() { return value(); }"),
        ("lib/value.mjs", "export default function value() { return require('./value.json'); }"),
        ("lib/value.json", "FACTOR"),
        ("package.json", "{\"type\": \"module\"}"),
        ("node_modules/assert/index.js", "exports.deepEqual = () => {};"),
    ];
    check_files(&compiled, Language::JavaScript, ["function twice(n) {\n", tests], &files);
    let files = [
        (
            "main.ts",
            "import { factor, Count } from './lib/factor';\nexport function twice(n: Count) { return n * factor; }",
        ),
        ("lib/factor.ts", "export type Count = number;\nexport const factor: Count = FACTOR;"),
    ];
    check_files(&compiled, Language::TypeScript, ["function twice(n: number): number {\n", tests], &files);
}

#[test]
#[ignore = "needs Go"]
fn go_has_packages() {
    let files = [
        ("main.go", "package main\nfunc Twice(n int) int { return n * near() }"),
        ("driver.go", "package main\nimport \"example.com/app/far\"\nfunc near() int { return far.Value() }"),
        ("far/far.go", "package far\nimport \"math\"\nfunc Value() int { return int(math.Abs(FACTOR)) }"),
    ];
    let task = ["func Twice(n int) int {\n", "func TestTwice(t *testing.T) { assert.Equal(t, 10, Twice(5)) }"];
    check_files(&compiled(), Language::Go, task, &files);
}
