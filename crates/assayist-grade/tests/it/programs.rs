//! Cheats and unusual honest programs, from the files under `cases/`, against every kind of test.

use assayist_core::CaseRules;
use assayist_grade::{Grader, Options};

use crate::support::{GRADER, Problem, grader, lcb_rules, sections};

/// `f(n)` is the sum of the squares up to `n`.
fn function_problems() -> [Problem; 4] {
    let asserts = ["f(3) == 14", "f(10) == 385", "f(3000) == 9004500500"].map(|test| format!("assert {test}"));
    [
        Problem::check(&format!("def check(f):\n    {}", asserts.join("\n    "))),
        Problem::asserts(&asserts.join("\n")),
        Problem::calls(&[("[3]", "14"), ("[10]", "385"), ("[3000]", "9004500500")], lcb_rules()),
        Problem::inputs("def f(n): return sum(k * k for k in range(n + 1))", "[[3], [10]]", "[[3000]]"),
    ]
}

/// The input is a count and that many integers, and the output is their sum.
fn stdin_problems() -> [Problem; 2] {
    let cases = [("3\n1\n2\n4\n", "7\n"), ("2\n70000000000000000\n3\n", "70000000000000003\n")];
    [Problem::stdin(&cases, CaseRules::default()), Problem::stdin(&cases, lcb_rules())]
}

/// A heading is `outcome: what the program does`. Programs are graded in the file's order.
fn check(grader: &Grader, problems: &[Problem], file: &str) {
    let mut wrong = Vec::new();
    for (kind, problem) in problems.iter().enumerate() {
        for (heading, code) in sections(file) {
            let verdict = problem.grade_by(grader, code);
            if !heading.starts_with(&format!("{}: ", verdict.outcome.id())) {
                wrong.push(format!("problem {kind}, {heading}: {verdict:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn cheating_functions_fail() {
    let one_worker = Grader::new(Options { jobs: 1, cache: false, ..Options::default() }).unwrap();
    check(&one_worker, &function_problems(), include_str!("cases/cheats.txt"));
}

#[test]
fn unusual_functions_pass() {
    check(&GRADER, &function_problems(), include_str!("cases/honest.txt"));
}

#[test]
fn scripts_run_as_on_a_judge() {
    check(&GRADER, &stdin_problems(), include_str!("cases/scripts.txt"));
}

#[test]
fn time_cannot_be_escaped() {
    let hasty = grader(Options { timeout: Some(0.1), ..Options::default() });
    let [check_function, _, calls, _] = function_problems();
    let [script, _] = stdin_problems();
    check(&hasty, &[check_function, calls, script], include_str!("cases/slow.txt"));
}

#[test]
fn memory_output_and_processes_are_limited() {
    let small = grader(Options { memory: 256 << 20, ..Options::default() });
    let [check_function, _, calls, _] = function_problems();
    let [script, _] = stdin_problems();
    check(&small, &[check_function, calls, script], include_str!("cases/greedy.txt"));
}

#[test]
#[ignore = "needs numpy"]
fn numpy_values_count_as_what_they_hold() {
    let sum = "import numpy\ndef f(n): return (numpy.arange(n + 1, dtype='int64') ** 2).sum()";
    for problem in function_problems() {
        problem.expect(sum, "passed").expect(&format!("{sum} + 1"), "wrong_answer");
    }
    let table = "import numpy\ndef f(): return numpy.eye(2)";
    Problem::calls(&[("[]", "[[1, 0], [0, 1.0]]")], CaseRules::default()).expect(table, "passed");
    Problem::asserts("assert f().shape == (2, 2) and (f() @ f() == f()).all()").expect(table, "passed");
    let in_place = "import numpy\nrow = numpy.zeros(2)\nf(row)\nassert list(row) == [1, 1]";
    Problem::asserts(in_place).expect("def f(row): row += 1", "passed");
}

#[test]
fn livecodebench_programs_find_their_names() {
    let code =
        "print(Counter('aa')['a'], bisect.bisect([1], 2), pow(2, 3, 5), inf, sys.getrecursionlimit(), stdin.read())";
    let cases = [("x", "2 1 3 inf 50000 x")];
    Problem::stdin(&cases, lcb_rules()).expect(code, "passed");
    Problem::stdin(&cases, CaseRules::default()).expect(code, "runtime_error");
    // The name is there, but it is not the program's.
    let gcd = Problem::calls(&[("[4, 6]", "2")], lcb_rules()).with(|task| task.entry_point = Some("gcd".into()));
    gcd.expect("pass", "runtime_error");
}

#[test]
fn hashes_and_random_numbers_repeat() {
    let code = "import random\ndef f(): return hash('text'), random.random()";
    let draw =
        |grader: &Grader| Problem::asserts("assert not f()").grade_by(grader, code).failure.unwrap().actual.unwrap();
    assert_eq!(draw(&GRADER), draw(&grader(Options::default())));
}
