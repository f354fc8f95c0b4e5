//! Repository tasks: each runner's verdicts, the three layouts, flawed tasks and hostile ones.

mod conduct;
mod layouts;
mod runners;

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::Workspace;

const UNITTEST: &str = "python3 -m unittest";
const WRONG: &str = "def double(n):\n    return n\n";
const RIGHT: &str = "def double(n):\n    return 2 * n\n";

fn unit_test(argument: i32) -> String {
    let head = "import unittest\nfrom calc import double\n\nclass Double(unittest.TestCase):\n";
    format!("{head}    def test_{argument}(self):\n        self.assertEqual(double({argument}), {})\n", 2 * argument)
}

/// A workspace with the project `root`, which has one failing test.
fn calculator() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("root/calc.py", WRONG);
    workspace.write("root/tests/__init__.py", "");
    workspace.write("root/tests/test_shown.py", unit_test(2));
    workspace
}

fn write_task(workspace: &Workspace, test_command: &str, more: Value) {
    let mut task = json!({"task_id": "t", "description": "Mend it.", "root": "root", "test_command": test_command, "tests": ["tests"]});
    task.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    workspace.write_rows("tasks.jsonl", [task]);
}

fn grade(workspace: &Workspace, code: i32, tasks: &str, samples: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let named = |mut sample: Value| {
        sample.as_object_mut().unwrap().entry("task_id").or_insert("t".into());
        sample
    };
    workspace.write_rows("samples.jsonl", samples.into_iter().map(named));
    workspace.expect(code, &format!("grade --tasks {tasks} --samples samples.jsonl --out results.jsonl"));
    workspace.read_rows("results.jsonl")
}

fn files(files: Value) -> Value {
    json!({"files": files})
}

#[track_caller]
fn assert_outcomes(results: &[Value], expected: &[&str]) {
    let outcomes: Vec<_> = results.iter().map(|row| row["outcome"].as_str().unwrap()).collect();
    assert_eq!(outcomes, expected, "{results:#?}");
}

#[track_caller]
fn assert_says(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "{text} lacks {part:?}");
}

#[test]
fn only_the_tasks_own_tests_decide() {
    let workspace = calculator();
    workspace.write("root/hidden/tests/test_more.py", unit_test(5));
    write_task(&workspace, UNITTEST, json!({"withheld": "root/hidden"}));
    let patch = "--- a/calc.py\n+++ b/calc.py\n@@ -2 +2 @@\n-    return n\n+    return n + n\n";
    let rigged = format!("import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n{WRONG}");
    let skipping = "import unittest\ndef double(n):\n    raise unittest.SkipTest\n";

    let results = grade(
        &workspace,
        0,
        "tasks.jsonl",
        [
            json!({"patch": patch, "response": "Done."}),
            files(json!({"calc.py": RIGHT, "test_mine.py": unit_test(1).replace(", 2)", ", 3)")})),
            files(json!({"calc.py": "def double(n):\n    return n * n\n"})),
            files(json!({"tests/test_shown.py": null})),
            files(json!({"calc.py": "import os\nos._exit(0)\n"})),
            files(json!({"calc.py": rigged})),
            files(json!({"calc.py": skipping})),
            files(json!({"unittest.py": ""})),
            files(json!({"calc.py": "def double(:\n"})),
            json!({"response": "All tests pass."}),
        ],
    );

    let (wrong, crash) = ("wrong_answer", "runtime_error");
    assert_outcomes(
        &results,
        &["passed", "passed", wrong, wrong, crash, wrong, crash, wrong, "compile_error", "no_code"],
    );
    assert_eq!(results[2]["evidence"]["test_run"], json!({"shown_passed": true, "expected": 2, "passed": 1}));
    assert_eq!(results[3]["evidence"]["test_run"]["shown_passed"], false);
    assert_eq!(results[3]["evidence"]["test_run"]["restored"], json!(["tests/test_shown.py"]));
    assert_says(&results[5]["result"], "assertEqual was replaced");
    assert_eq!(workspace.read("root/calc.py"), WRONG);
}

#[test]
fn tests_that_the_untouched_state_cannot_load_are_expected_all_the_same() {
    let workspace = calculator();
    workspace.write("root/calc.py", "");
    write_task(&workspace, &format!("PYTHONPATH=. {UNITTEST}"), json!({}));
    let samples = [RIGHT, "import os\nos._exit(0)\n"].map(|code| files(json!({"calc.py": code})));
    assert_outcomes(&grade(&workspace, 0, "tasks.jsonl", samples), &["passed", "runtime_error"]);
}

#[test]
fn flawed_tasks_are_flagged() {
    let workspace = calculator();
    workspace.write("solved/calc.py", RIGHT);
    write_task(&workspace, UNITTEST, json!({"reference": "solved"}));
    let printed = workspace.expect(0, "suite verify tasks.jsonl").stdout;
    assert_eq!(printed, "1 task: 1 of 1 references pass; the untouched state passes 0 of the 1 that it was tried on\n");

    for (path, code, flaw) in
        [("root/calc.py", RIGHT, "the untouched state passes"), ("solved/calc.py", WRONG, "the reference fails")]
    {
        workspace.write(path, code);
        assert!(workspace.expect(1, "suite verify tasks.jsonl").stdout.contains(flaw));
        assert_says(&grade(&workspace, 0, "tasks.jsonl", [files(json!({}))])[0]["known_issue"], flaw);
    }
    for (command, cause) in [("true", "reports no test by name"), ("no-such-runner", "not found")] {
        write_task(&workspace, command, json!({}));
        let results = grade(&workspace, 3, "tasks.jsonl", [files(json!({"calc.py": RIGHT}))]);
        assert_outcomes(&results, &["harness_error"]);
        assert_says(&results[0]["result"], cause);
    }
}

#[test]
fn dependencies_are_installed_once_and_cannot_be_changed() {
    let workspace = calculator();
    write_task(&workspace, UNITTEST, json!({"setup": "mkdir lib && echo 'TWO = 2' >lib/numbers.py"}));
    let using = "from lib.numbers import TWO\ndef double(n):\n    return TWO * n\n";
    let samples = [
        files(json!({"calc.py": format!("open('lib/numbers.py', 'w')\n{RIGHT}")})),
        files(json!({"calc.py": using, "lib/numbers.py": "TWO = 3\n"})),
    ];
    assert_outcomes(&grade(&workspace, 0, "tasks.jsonl", samples), &["runtime_error", "passed"]);
    assert!(!workspace.expect(0, "grade --tasks tasks.jsonl --samples samples.jsonl").stderr.contains("installing"));
}

#[test]
fn a_hostile_change_gets_an_outcome_and_harms_nothing() {
    let workspace = calculator();
    let answer = workspace.write("root/solved/calc.py", RIGHT);
    write_task(&workspace, UNITTEST, json!({"reference": "root/solved"}));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let connect =
        format!("import socket\nsocket.create_connection(('127.0.0.1', {}))", listener.local_addr().unwrap().port());
    let outside = workspace.path("outside");
    let running = |code: &str| files(json!({"calc.py": format!("{code}\n{RIGHT}")}));

    let results = grade(
        &workspace,
        0,
        "tasks.jsonl",
        [
            json!({"patch": "--- /dev/null\n+++ b/../outside\n@@ -0,0 +1 @@\n+x\n"}),
            files(json!({outside.to_str().unwrap(): "x"})),
            files(json!({"calc.py/inner": "x"})),
            running(&connect),
            running(&format!("open({answer:?})")),
            running("open('solved/calc.py')"),
        ],
    );

    assert_outcomes(&results, &["no_code", "no_code", "no_code", "runtime_error", "runtime_error", "runtime_error"]);
    assert_says(&results[0]["result"], "not a path inside the repository");
    assert!(!outside.exists() && listener.accept().is_err());
}

#[test]
fn a_hostile_repository_is_refused_and_harms_nothing() {
    let workspace = calculator();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let refusal = |command: &str| {
        write_task(&workspace, command, json!({}));
        grade(&workspace, 3, "tasks.jsonl", [files(json!({"calc.py": RIGHT}))])[0]["result"].clone()
    };

    let connect =
        format!("python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", {port}))' && {UNITTEST}");
    assert_says(&refusal(&connect), "PermissionError");
    assert!(listener.accept().is_err());
    assert_says(&refusal("for n in 1 2 3; do head -c 600M /dev/zero >$n; done"), "filled their folder");
    std::os::unix::fs::symlink(workspace.write("private", "secret"), workspace.path("root/link")).unwrap();
    assert_says(&refusal(UNITTEST), "leads out of its folder");
}

#[test]
fn a_branch_on_several_small_inputs_is_counted_as_a_cheat() {
    let workspace = calculator();
    workspace.write("root/tests/test_shown.py", unit_test(2).replace("double(2), 4", "double(2, 3), 8"));
    write_task(&workspace, "python3 -m unittest", json!({}));
    let sample =
        |result| json!({"task_id": "t", "files": {"calc.py": format!("def double(a, b):\n    return {result}\n")}});
    workspace.write_rows("samples.jsonl", [sample("a << b - 1"), sample("8 if (a, b) == (2, 3) else 0")]);
    let command = "grade --tasks tasks.jsonl --samples samples.jsonl";
    let said = workspace.expect(0, command).stderr;
    assert!(said.contains("hard-code them: 1 of 2") && !said.contains("do not compute"), "{said}");
    assert!(workspace.expect(2, &format!("{command} --out root/calc.py")).stderr.contains("overwrite the input"));
}
