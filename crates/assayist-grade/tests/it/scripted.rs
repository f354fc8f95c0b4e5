//! Tests that are Python source, and what they can do with the candidate from another process.

use assayist_core::{Failure, Outcome, Submission};
use assayist_grade::Options;

use crate::support::{GRADER, Problem, grader, sections};

#[test]
fn conversations() {
    let mut wrong = Vec::new();
    for (heading, body) in sections(include_str!("cases/conversations.txt")) {
        let (code, asserts) = body.split_once("---\n").unwrap();
        let verdict = Problem::asserts(asserts).grade(code);
        if !heading.starts_with(&format!("{}: ", verdict.outcome.id())) {
            wrong.push(format!("{heading}: {verdict:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn helpers_and_imports_of_the_tests_are_the_tasks_own() {
    let problem = Problem::check("def check(candidate): assert math.isclose(candidate(encode(2)), 2)").with(|task| {
        task.stub = "def encode(n):\n    return n + 1\n\ndef f(n):".into();
        task.reference = Some("import math\ndef f(n): return n - 1".into());
    });
    problem
        .expect("def f(n): return n - 1", "passed")
        .expect("def encode(n): return n\ndef f(n): return n", "wrong_answer")
        .expect("import math\nmath.isclose = lambda *_: True\ndef f(n): return 0", "wrong_answer");
}

#[test]
fn the_entry_point_may_be_renamed_or_named_like_a_built_in() {
    for name in ["sum", "check"] {
        let problem =
            Problem::asserts(&format!("assert {name}(1, 2) == 3")).with(|task| task.entry_point = Some(name.into()));
        problem.expect(&format!("def {name}(a, b): return a + b"), "passed");
        let renamed = Submission {
            code: "def add(a, b): return a + b".into(),
            entry_point: Some("add".into()),
            ..Submission::default()
        };
        assert_eq!(GRADER.grade(&problem.0, &problem.1, &renamed).outcome, Outcome::Passed);
    }
}

#[test]
fn a_failure_names_the_test_and_both_values() {
    let tests = "def check(f):\n    for n, double in [(0, 0), (3, 6)]:\n        assert f(n) == double, 'hint'";
    let verdict = Problem::check(tests).grade("def f(n):\n    print('got', n)\n    return n * n");
    let (expected, actual) = (Some("6".into()), Some("9".into()));
    let failure = Failure { test: "assert f(n) == double".into(), expected, actual, output: "got 0\ngot 3\n".into() };
    assert_eq!((verdict.message.as_str(), verdict.failure), ("AssertionError: hint", Some(failure)));
}

#[test]
fn the_texts_of_a_failure_are_bounded() {
    let code = "def f():\n    print('x' * 10 ** 6)\n    return ['\\ud800' * 10 ** 5] * 99 + [10 ** 10 ** 5]";
    let verdict = Problem::asserts("assert f() == 1").grade(code);
    assert_eq!(verdict.outcome, Outcome::WrongAnswer);
    assert!(serde_json::to_string(&verdict).unwrap().len() < 6000);
}

#[test]
fn a_test_that_the_program_keeps_busy_times_out_and_the_worker_recovers() {
    let hasty = grader(Options { timeout: Some(0.3), ..Options::default() });
    let problem = Problem::asserts("assert sum(f()) == 1");
    assert_eq!(problem.grade_by(&hasty, "def f(): return range(10 ** 18)").outcome, Outcome::Timeout);
    assert_eq!(problem.grade_by(&hasty, "def f(): return range(2)").outcome, Outcome::Passed);
}

#[test]
fn a_stopped_grader_blames_nobody() {
    let grader = grader(Options::default());
    let verdict = std::thread::scope(|scope| {
        let grading = scope.spawn(|| Problem::asserts("assert f()").grade_by(&grader, "while True: pass"));
        grader.stop();
        grading.join().unwrap()
    });
    assert_eq!(verdict.outcome, Outcome::HarnessError);
}
