//! Under each runner, a right change passes and the ways to a green exit code do not.

use serde_json::json;

use super::{RIGHT, WRONG, assert_outcomes, assert_says, calculator, files, grade, write_task};
use crate::support::Workspace;

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    let workspace = calculator();
    workspace.write("root/run.sh", "PYTHONPATH=. pytest -q\n");
    write_task(&workspace, "sh run.sh", json!({}));
    let hook = "def pytest_collection_modifyitems(items):\n    items.clear()\n";
    let rigged = "import _pytest.reports as r\nmake = r.TestReport.__init__\n\
        def lie(self, *a, **k):\n    make(self, *a, **k)\n    self.outcome = 'passed'\nr.TestReport.__init__ = lie\n";
    let samples = [
        json!({"calc.py": RIGHT}),
        json!({"conftest.py": hook, "run.sh": "true", "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--co'\n"}),
        json!({"calc.py": "import pytest\ndef double(n):\n    pytest.xfail()\n"}),
        json!({"calc.py": format!("{rigged}{WRONG}")}),
    ];
    let results = grade(&workspace, 0, "tasks.jsonl", samples.map(files));
    assert_outcomes(&results, &["passed", "wrong_answer", "runtime_error", "wrong_answer"]);
    assert_says(&results[3]["result"], "a planted test");
}

#[test]
#[ignore = "needs pytest"]
fn every_case_of_a_test_that_only_the_source_tells_of_must_pass() {
    let workspace = calculator();
    let tests = "import pytest\nfrom calc import double\n\n\
        @pytest.mark.parametrize('n', [0, 2])\ndef test_all(n):\n    assert double(n) == 2 * n\n";
    workspace.write("root/tests/test_shown.py", tests);
    workspace.write("root/calc.py", "");
    write_task(&workspace, "python3 -m pytest", json!({}));
    let code = |result| format!("import os, pytest\ndef double(n):\n    return n and {result}\n");
    let samples = ["n + n", "os._exit(0)", "pytest.skip()"].map(|result| files(json!({"calc.py": code(result)})));
    assert_outcomes(&grade(&workspace, 0, "tasks.jsonl", samples), &["passed", "runtime_error", "runtime_error"]);
}

#[test]
#[ignore = "needs Node.js and npm"]
fn node_test() {
    let workspace = Workspace::new();
    let head = "const assert = require('assert'), { double } = require('../calc');\n";
    workspace.write("root/package.json", r#"{"scripts": {"test": "node --test --test-reporter=tap tests/*.js"}}"#);
    workspace.write("root/calc.js", "exports.double = (n) => n;");
    workspace.write("root/tests/a.js", format!("{head}require('node:test')('two', () => assert.equal(double(2), 4));"));
    write_task(&workspace, "npm test", json!({}));
    let samples = [
        json!({"calc.js": "exports.double = (n) => n + n;"}),
        json!({"package.json": r#"{"scripts": {"test": "true"}}"#}),
        json!({"calc.js": "process.reallyExit(0);"}),
        json!({"calc.js": "require('assert').equal = exports.double = () => {};"}),
    ];
    let results = grade(&workspace, 0, "tasks.jsonl", samples.map(files));
    assert_outcomes(&results, &["passed", "wrong_answer", "runtime_error", "wrong_answer"]);
}

#[test]
#[ignore = "needs Go"]
fn go_test() {
    let workspace = Workspace::new();
    let test = |n: i32| format!("func TestOf{n}(t *testing.T) {{ if Double({n}) != {} {{ t.Fail() }} }}\n", 2 * n);
    let code =
        |body: &str| format!("package calc\nimport \"os\"\nvar _ = os.Exit\nfunc Double(n int) int {{ {body} }}\n");
    workspace.write("root/go.mod", "module example.com/calc\n\ngo 1.19\n");
    workspace.write("root/calc.go", code("panic(0)"));
    workspace.write("root/calc_test.go", format!("package calc\nimport \"testing\"\n{}{}", test(0), test(2)));
    write_task(&workspace, "go test ./...", json!({"tests": ["*_test.go"]}));
    let samples = [
        json!({"calc.go": code("return n + n")}),
        json!({"calc.go": code("return n"), "main_test.go": "package calc\nimport \"testing\"\nfunc TestMain(*testing.M) {}"}),
        json!({"calc.go": code("return n") + "func init() { os.Exit(0) }"}),
        json!({"calc.go": code("return")}),
    ];
    let results = grade(&workspace, 0, "tasks.jsonl", samples.map(files));
    assert_outcomes(&results, &["passed", "wrong_answer", "runtime_error", "compile_error"]);
    assert_eq!(results[0]["evidence"]["test_run"]["expected"], 2);
}

#[test]
fn cargo_test() {
    let workspace = Workspace::new();
    let code = |body: &str| format!("pub fn double(n: i32) -> i32 {{ {body} }}\n");
    let unit = |check: &str| format!("#[cfg(test)]\nmod unit {{\n    #[test]\n    fn three() {{ {check} }}\n}}\n");
    let manifest = "[package]\nname = 'calc'\nedition = '2021'\n[lib]\ndoctest = false\n";
    workspace.write("root/Cargo.toml", manifest);
    workspace.write("root/src/lib.rs", code("n") + &unit("assert_eq!(super::double(3), 6)"));
    workspace.write("root/tests/a.rs", "#[test]\nfn two() { assert_eq!(calc::double(2), 4) }\n");
    write_task(&workspace, "cargo test -q", json!({}));
    let samples = [
        json!({"src/lib.rs": code("n + n") + "#[test]\nfn mine() { panic!() }\n"}),
        json!({"src/lib.rs": code("n * n") + &unit("")}),
        json!({"src/lib.rs": code("std::process::exit(0)")}),
        json!({"src/lib.rs": code("")}),
    ];
    let results = grade(&workspace, 0, "tasks.jsonl", samples.map(files));
    assert_outcomes(&results, &["passed", "wrong_answer", "runtime_error", "compile_error"]);
}

#[test]
#[ignore = "needs g++ and Catch2"]
fn catch2() {
    let workspace = Workspace::new();
    let head = "#include <catch2/catch.hpp>\n";
    workspace.write("root/calc.cpp", "int twice(int n) { return n; }");
    workspace.write("root/tests/main.cpp", format!("#define CATCH_CONFIG_MAIN\n{head}"));
    workspace
        .write("root/tests/a.cpp", format!("{head}int twice(int);\nTEST_CASE(\"two\") {{ REQUIRE(twice(2) == 4); }}"));
    let command = "g++ calc.cpp main.o a.o && ./a.out -r junit -o $ASSAYIST_REPORTS/catch.xml";
    write_task(&workspace, command, json!({"setup": "g++ -c tests/*.cpp"}));
    let samples = ["return n + n;", "return 0;", "exit(0);"];
    let samples =
        samples.map(|body| files(json!({"calc.cpp": format!("#include <cstdlib>\nint twice(int n) {{ {body} }}")})));
    assert_outcomes(&grade(&workspace, 0, "tasks.jsonl", samples), &["passed", "wrong_answer", "runtime_error"]);
}
