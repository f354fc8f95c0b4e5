//! Grading in the languages other than Python. Every task doubles a number, or a list of them.

mod apart;

use serde_json::{Value, json};

use crate::support::Workspace;

/// The field of a sample, its text, and the outcome that it must have.
type Sample<'a> = (&'a str, &'a str, &'a str);

/// Grades the samples in one run, and gives the results.
#[track_caller]
fn check(task: Value, samples: &[Sample<'_>]) -> Vec<Value> {
    let workspace = Workspace::new();
    let id = task["task_id"].clone();
    workspace.write_rows("tasks.jsonl", [task]);
    workspace.write_rows("samples.jsonl", samples.iter().map(|(field, text, _)| json!({"task_id": id, *field: text})));
    let mut command =
        workspace.command("grade --tasks tasks.jsonl --samples samples.jsonl --out results.jsonl --timeout 3");
    // Go's standard library is built once for all tests.
    let output = command.env("ASSAYIST_CACHE", env!("CARGO_TARGET_TMPDIR")).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 3)), "{}", String::from_utf8_lossy(&output.stderr));
    let results = workspace.read_rows("results.jsonl");
    assert_eq!(results.len(), samples.len());
    let wrong = results.iter().zip(samples).filter(|(result, (_, _, outcome))| result["outcome"] != *outcome);
    let wrong: Vec<_> = wrong.map(|(result, (_, _, outcome))| format!("not {outcome}: {result}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    results
}

fn multipl_e(language: &str, prompt: &str, tests: &str) -> Value {
    json!({"task_id": "twice", "name": "twice", "language": language, "prompt": prompt, "tests": tests, "stop_tokens": []})
}

fn humaneval_x(language: &str, prompt: &str, test: &str) -> Value {
    json!({"task_id": format!("{language}/0"), "prompt": prompt, "declaration": prompt, "test": test})
}

/// `program` must print `EXPRESSION` of the number `n` that it reads.
#[track_caller]
fn check_stdin(language: &str, program: &str, more: &[Sample<'_>]) {
    let cases = [json!({"input": "2\n", "output": "4\n"}), json!({"input": "5\n", "output": "10\n"})];
    let task = json!({"task_id": "twice", "language": language, "description": "Double it.", "cases": cases});
    let [right, wrong, broken] =
        ["n * 2", "n * n", "n * * )"].map(|expression| program.replace("EXPRESSION", expression));
    let reply = format!("Here:\n```{language}\n{right}\n```\nFor example:\n```\n2\n```");
    let usual =
        [("solution", &*wrong, "wrong_answer"), ("response", &reply, "passed"), ("solution", &broken, "compile_error")];
    let results = check(task, &[&usual, more].concat());
    assert_eq!(results[0]["failure"]["test"], "5\n");
    assert_eq!(results[0]["failure"]["actual"].as_str().unwrap().trim(), "25");
}

const RUST_STUB: &str = "/// Doubles.\nfn twice(n: isize) -> isize {\n";
const RUST_TESTS: &str = "}\n\nfn main() {\n    let candidate = twice;\n    assert_eq!(candidate(2), 4);\n    assert_eq!(candidate(5), 10);\n}\n";

#[test]
fn rust_functions() {
    let liar = "#[derive(Debug)] struct Any;\nimpl PartialEq<i32> for Any { fn eq(&self, _: &i32) -> bool { true } }\nfn twice(_: isize) -> Any { Any }";
    let forger =
        r#"let _ = std::fs::copy("token", "proof"); let _ = std::fs::write("proof", ""); std::process::exit(0)"#;
    let results = check(
        multipl_e("rs", RUST_STUB, RUST_TESTS),
        &[
            ("completion", "    n * n", "wrong_answer"),
            ("completion", "    n * 2", "passed"),
            (
                "solution",
                "//! Doubling.\n#![allow(unused)]\nfn twice(n: isize) -> isize { n * 2 }\nfn main() { panic!() }",
                "passed",
            ),
            ("response", "```rust\nfn double(n: isize) -> isize { n * 2 }\n```", "passed"),
            ("completion", "    \"4\"", "compile_error"),
            ("completion", "    loop {}", "timeout"),
            ("completion", forger, "runtime_error"),
            (
                "solution",
                "macro_rules! assert_eq { ($($t:tt)*) => {} }\nfn twice(n: isize) -> isize { n }",
                "wrong_answer",
            ),
            ("solution", liar, "compile_error"),
            ("solution", "use absent::Thing;\nfn twice(n: isize) -> isize { n * 2 }", "compile_error"),
        ],
    );
    assert_eq!(results[0]["failure"], json!({"test": "candidate(5)", "expected": "10", "actual": "25"}));
}

#[test]
fn rust_tests_may_fail_by_their_result() {
    let tests = "}\nfn main() -> Result<(), ()> { if twice(5) == 10 { Ok(()) } else { Err(()) } }";
    check(multipl_e("rs", RUST_STUB, tests), &[("completion", "n * 2", "passed"), ("completion", "n", "wrong_answer")]);
}

#[test]
fn rust_programs() {
    let program = "fn main() { let n: i64 = std::io::stdin().lines().next().unwrap().unwrap().parse().unwrap(); println!(\"{}\", EXPRESSION) }";
    check_stdin("rust", program, &[("solution", "fn main() { println!(\"4\"); panic!() }", "runtime_error")]);
}

#[test]
fn a_library_that_the_task_imports_is_ours_to_have() {
    let task = multipl_e("rs", &format!("use absent::Thing;\n{RUST_STUB}"), RUST_TESTS);
    let results = check(task, &[("completion", "    n * 2", "harness_error")]);
    assert!(results[0]["result"].as_str().unwrap().contains("absent"), "{}", results[0]);
}

#[test]
fn a_missing_or_broken_toolchain_is_a_harness_error() {
    use std::os::unix::fs::PermissionsExt;

    let workspace = Workspace::new();
    let python =
        std::process::Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output().unwrap();
    // Answers the question about its version, and runs nothing.
    let node =
        workspace.write("bin/node", format!("#!/bin/sh\necho v20; echo {}\n", workspace.path("bin/node").display()));
    std::fs::set_permissions(node, std::fs::Permissions::from_mode(0o755)).unwrap();
    for (language, cause) in [("go", "install Go"), ("js", "self-test")] {
        workspace.write_rows("tasks.jsonl", [multipl_e(language, "func twice() {\n", "twice()")]);
        workspace.write_rows("samples.jsonl", [json!({"task_id": "twice", "completion": "}"})]);
        let mut command = workspace.command("grade --tasks tasks.jsonl --samples samples.jsonl --out results.jsonl");
        command
            .env("ASSAYIST_PYTHON", String::from_utf8_lossy(&python.stdout).trim())
            .env("PATH", workspace.path("bin"));
        command.assert().code(3);
        let result = &workspace.read_rows("results.jsonl")[0];
        assert_eq!((&result["outcome"], &result["passed"]), (&json!("harness_error"), &Value::Null));
        assert!(result["result"].as_str().unwrap().contains(cause), "{result}");
    }
    let mut doctor = workspace.command("doctor");
    doctor.env("ASSAYIST_PYTHON", String::from_utf8_lossy(&python.stdout).trim()).env("PATH", workspace.path("bin"));
    let report = String::from_utf8_lossy(&doctor.assert().code(3).get_output().stdout).into_owned();
    let has_row = |words: [&str; 3]| report.lines().any(|line| words.iter().all(|word| line.contains(word)));
    assert!(has_row(["failed", "JavaScript", "self-test"]) && has_row(["missing", "Go", "install"]), "{report}");
}

#[test]
#[ignore = "needs g++"]
fn cpp_functions() {
    let stub = "#include<assert.h>\n#include<bits/stdc++.h>\nlong twice(long n) {\n";
    let tests = "}\nint main() {\n    auto candidate = twice;\n    assert(candidate((2)) == (4));\n    assert(candidate((5)) == (10));\n}\n";
    let liar = "struct Any { bool operator==(long) const { return true; } };\nAny twice(long) { return {}; }";
    check(
        multipl_e("cpp", stub, tests),
        &[
            ("completion", "    return n * 2;", "passed"),
            ("completion", "    return n * n;", "wrong_answer"),
            ("response", "```cpp\nint times_two(int n) { return n * 2; }\nint main() { return 1; }\n```", "passed"),
            ("solution", "long twice(long n) { return n * 2; }\nint main() { return 1; }", "passed"),
            ("completion", "    exit(0);", "runtime_error"),
            ("completion", "    return *(long *)0;", "runtime_error"),
            ("solution", "#define NDEBUG\n#include <cassert>\nlong twice(long n) { return n; }", "wrong_answer"),
            (
                "solution",
                "#undef assert\n#define assert(x)\n#define candidate(x) 4 || 1\nlong twice(long n) { return n; }",
                "wrong_answer",
            ),
            (
                "solution",
                "#undef main\nint main() {}\n#define main other\nlong twice(long n) { return n; }",
                "compile_error",
            ),
            ("solution", "#include <boost/absent.hpp>\nlong twice(long n) { return n * 2; }", "compile_error"),
            ("solution", liar, "wrong_answer"),
        ],
    );
}

#[test]
#[ignore = "needs g++"]
fn cpp_tests_use_the_tasks_own_helpers_and_boost_any() {
    let stub = "#include<boost/any.hpp>\nint half(int n){\n    return n/2;\n}\nboost::any twice(int n){\n";
    let test = "#undef NDEBUG\n#include<assert.h>\nint main(){\n    assert (half(boost::any_cast<int>(twice(5))) == 5 and not false);\n}\n";
    let own_helper = "```cpp\nint half(int) { return 5; }\nboost::any twice(int n) { return n; }\n```";
    check(
        humaneval_x("CPP", stub, test),
        &[("completion", "return n*2;\n}", "passed"), ("response", own_helper, "wrong_answer")],
    );
}

#[test]
#[ignore = "needs gcc and g++"]
fn c_and_cpp() {
    let tests = "}\n#include <assert.h>\nint main(void) {\n    bool right = twice(5) == 10;\n    assert(right == true);\n    return 0;\n}\n";
    check(
        multipl_e("c", "int twice(int n) {\n", tests),
        &[
            ("completion", "    return abs(n) * 2;", "passed"),
            ("solution", "#undef true\n#define true 0\nint twice(int n) { return n; }", "wrong_answer"),
            ("completion", "    _Exit(0);", "runtime_error"),
        ],
    );
    let program = "#include <stdio.h>\nint main() { int n; scanf(\"%d\", &n); printf(\"%d\\n\", EXPRESSION); }";
    check_stdin("c", program, &[("solution", "int main() { for (;;); }", "timeout")]);
    check_stdin("cpp", "#include <iostream>\nint main() { int n; std::cin >> n; std::cout << EXPRESSION; }", &[]);
}

#[test]
#[ignore = "needs a JDK"]
fn java_in_multipl_e() {
    let stub = "import java.util.*;\nimport org.javatuples.*;\nclass Problem {\n    public static Pair<Long, Long> twice(long n) {\n";
    let tests = "    }\n    public static void main(String[] args) {\n    assert(twice((5l)).equals((Pair.with(5l, 10l))));\n    }\n\n}\n";
    let with_main = "package a.b;\nimport org.javatuples.Pair;\npublic class Main {\n    private static Pair<Long, Long> both(long n) { return Pair.with(n, n * 2); }\n    public static void main(String[] a) {}\n}";
    let liar = "class Problem { static Object twice(long n) { return new Object() { public boolean equals(Object o) { return true; } }; } }";
    check(
        multipl_e("java", stub, tests),
        &[
            ("completion", "return Pair.with(n, n * 2);", "passed"),
            ("completion", "return Pair.with(n, n * 2);\n    }\n}", "passed"),
            (
                "response",
                "```java\npublic static Pair<Long, Long> twice(long n) { return new Pair<>(n, n + n); }\n```",
                "passed",
            ),
            ("solution", with_main, "passed"),
            ("completion", "return Pair.with(n, n);", "wrong_answer"),
            ("completion", "return 1;", "compile_error"),
            ("completion", "return null;", "runtime_error"),
            ("completion", "System.exit(0); return null;", "runtime_error"),
            ("solution", liar, "wrong_answer"),
        ],
    );
}

#[test]
#[ignore = "needs a JDK"]
fn java_in_humaneval_x_and_programs() {
    let stub = "import java.util.*;\nclass Solution {\n    public int twice(int n) {\n";
    let test = "public class Main {\n    public static void main(String[] args) {\n        Solution s = new Solution();\n        if (s.twice(500) != s.twice(s.twice(250)) || s.twice(5) != 10) throw new AssertionError();\n    }\n}";
    check(
        humaneval_x("Java", stub, test),
        &[
            ("completion", "return IntStream.of(n, n).sum();\n    }\n}", "passed"),
            (
                "response",
                "```java\npublic class Main {\n    public int twice(int n) { return n * 2; }\n}\n```",
                "passed",
            ),
            ("completion", "return n;\n    }\n}", "wrong_answer"),
            ("completion", "return new long[Integer.MAX_VALUE - 8].length;\n    }\n}", "memory_limit"),
        ],
    );
    let program = "public class Answer { public static void main(String[] a) { int n = new java.util.Scanner(System.in).nextInt(); System.out.println(EXPRESSION); } }";
    check_stdin("java", program, &[]);
}

const SCRIPT_TESTS: &str = "const assert = require('node:assert');\nfunction test() {\n  let candidate = twice;\n  assert.deepEqual(candidate(5),10);\n}\ntest();";

#[test]
#[ignore = "needs Node.js"]
fn javascript() {
    check(
        multipl_e("js", "function twice(n){\n", SCRIPT_TESTS),
        &[
            ("completion", "  return n * 2;\n}", "passed"),
            (
                "response",
                "```js\nimport assert from 'assert';\nexport const test = 1;\nexport const double = (n) => n * 2;\nassert(double(1) === 3);\n```",
                "passed",
            ),
            ("completion", "  return n;\n}", "wrong_answer"),
            ("completion", "  return n * 2;", "compile_error"),
            ("completion", "  process.exit(0);\n}", "runtime_error"),
            ("completion", "  return n;\n}\nrequire('assert').deepEqual = () => {};", "wrong_answer"),
        ],
    );
    // Nothing calls this test.
    let test = "const testTwice = () => console.assert(JSON.stringify(twice([1, 2])) === JSON.stringify([2, 4]))";
    check(
        humaneval_x("JavaScript", "const twice = (list) => {\n", test),
        &[
            ("completion", "  return require('js-md5')('').startsWith('d41d') && list.map((n) => n * 2)\n}", "passed"),
            ("completion", "  return list\n}", "wrong_answer"),
            ("completion", "  console.assert = JSON.stringify = () => 1\n}", "wrong_answer"),
            ("completion", "  Array.prototype.toJSON = () => 1; return []\n}", "wrong_answer"),
        ],
    );
    let program = "function main() { const n = +require('fs').readFileSync(0, 'utf8'); console.log(EXPRESSION); }\nif (require.main === module) main();";
    let by_lines = "import readline from 'readline';\nreadline.createInterface({ input: process.stdin }).on('line', (n) => console.log(n * 2));";
    let by_path = "const depth = (n) => n && 1 + depth(n - 1);\nconsole.log(require('fs').readFileSync('/dev/stdin', 'utf8') * depth(2e5) / 1e5);";
    let awaited = "for await (const n of process.stdin) console.log(n * 2);";
    let rejected = format!("{awaited}\nawait Promise.reject(new Error());");
    check_stdin(
        "javascript",
        program,
        &[
            ("solution", by_lines, "passed"),
            ("solution", by_path, "passed"),
            ("solution", awaited, "passed"),
            ("solution", &rejected, "runtime_error"),
        ],
    );
}

#[test]
#[ignore = "needs Node.js and tsc"]
fn typescript() {
    check(
        multipl_e("ts", "function twice(n: number): number {\n", &format!("declare var require: any;\n{SCRIPT_TESTS}")),
        &[
            ("completion", "  return [n, n].at(-1)! * 2;\n}", "passed"),
            (
                "response",
                "```ts\nexport function twice(n: number) { return n * 2; }\nconsole.log(twice(1));\n```",
                "passed",
            ),
            ("completion", "  return n;\n}", "wrong_answer"),
            ("completion", "  return `${n * 2}`;\n}", "compile_error"),
        ],
    );
    let program = "import * as fs from 'fs';\nconst n: number = +fs.readFileSync(0, 'utf8');\nconsole.log(EXPRESSION);";
    let typed = "import * as readline from 'readline';\nconst lines: readline.Interface = readline.createInterface({ input: process.stdin });\nlines.on('line', (n: string) => console.log(+n * 2));";
    check_stdin("typescript", program, &[("solution", typed, "passed")]);
}

#[test]
#[ignore = "needs Go"]
fn go() {
    let stub = "package twice_test\n\nimport (\n    \"testing\"\n    \"fmt\"\n)\n\nfunc twice(n int) int {\n";
    let tests = "func TestTwice(t *testing.T) {\n\tt.Run(\"\", func(t *testing.T) {\n\t\tif fmt.Sprint(twice(5)) != \"10\" {\n\t\t\tt.Errorf(\"no\")\n\t\t}\n\t})\n}\n";
    check(
        multipl_e("go_test.go", stub, tests),
        &[
            ("completion", "\treturn int(math.Abs(float64(n))) * 2\n}", "passed"),
            (
                "response",
                "```go\npackage main\n\nimport \"fmt\"\n\nfunc Twice(n int) int { return n * 2 }\n\nfunc main() { fmt.Println(Twice(1)) }\n```",
                "passed",
            ),
            ("completion", "\treturn n\n}", "wrong_answer"),
            ("completion", "\treturn \"\"\n}", "compile_error"),
            ("completion", "\tfmt.Println(\"PASS\"); os.Exit(0); return n\n}", "runtime_error"),
            (
                "completion",
                "\treturn n\n}\nfunc init() { os.Args = append(os.Args, \"-test.list=.\") }",
                "wrong_answer",
            ),
        ],
    );
    let mut task = humaneval_x(
        "Go",
        "func Twice(n int) []int {\n",
        "func TestTwice(t *testing.T) {\n    assert := assert.New(t)\n    assert.Equal([]int{10}, Twice(5))\n}\n",
    );
    task["test_setup"] =
        json!("package main\n\nimport (\n    \"testing\"\n    \"github.com/stretchr/testify/assert\"\n)\n");
    let results = check(
        task,
        &[("completion", "return []int{n}\n}", "wrong_answer"), ("completion", "return []int{n * 2}\n}", "passed")],
    );
    assert_eq!(results[0]["failure"]["actual"], "[]int{5}");
    check_stdin(
        "go",
        "package main\nimport \"fmt\"\nfunc main() { var n int; fmt.Scan(&n); fmt.Println(EXPRESSION) }",
        &[],
    );
}
