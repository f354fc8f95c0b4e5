//! Tests that share state with the program, unittest and pytest files, and programs of several files or processes.

use assayist_core::{CaseRules, Outcome, Separation, Submission, Tests};
use assayist_grade::{Grader, Options};
use assayist_sandbox::Sandbox;

use crate::support::{GRADER, Problem, program, sections};

fn one_worker() -> Grader {
    Grader::new(Options { jobs: 1, cache: false, ..Options::default() }).unwrap()
}

fn suite(code: &str) -> Problem {
    Problem::new(Tests::Unit { code: code.into() })
}

fn check_cases(file: &str, problem: fn(&str) -> Problem) {
    let (grader, mut wrong) = (one_worker(), Vec::new());
    for (heading, body) in sections(file) {
        let (code, tests) = body.split_once("---\n").unwrap();
        let verdict = problem(tests).grade_by(&grader, code);
        let separation = match verdict.separation {
            Some(Separation::Apart) => " apart",
            Some(Separation::Together) => " together",
            None => "",
        };
        if !heading.starts_with(&format!("{}{separation}: ", verdict.outcome.id())) {
            wrong.push(format!("{heading}: {verdict:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn shared_state_gives_the_verdict_of_plain_python() {
    check_cases(include_str!("cases/sharing.txt"), Problem::asserts);
}

#[test]
fn a_task_that_returns_objects_with_operators_brings_the_tests_together() {
    let code = "class Evens:\n    def __contains__(self, n): return n % 2 == 0\ndef f(): return Evens()";
    let problem = || Problem::asserts("assert 2 in f() and 3 not in f()");
    let by_reference = problem().with(|task| task.reference = Some(code.into()));
    let by_stub = problem().with(|task| task.stub = "def f():\n    'An object that holds the even numbers.'".into());
    for problem in [by_reference, by_stub] {
        problem.expect(code, "passed").expect(&code.replace("n % 2 == 0", "True"), "wrong_answer");
    }
}

#[test]
fn unittest_and_pytest_files_are_run() {
    check_cases(include_str!("cases/suites.txt"), suite);
}

#[test]
fn a_shared_process_gains_a_forger_nothing() {
    let body = "os.getcwd(); expected = [41, 20.5]; result = f(41)";
    let by_asserts =
        format!("import math, os\ndef check(f):\n    {body}\n    assert math.isclose(result == expected, 1)");
    let by_unittest = format!(
        "import os, unittest\nclass Cases(unittest.TestCase):\n    def test_it(self):\n        {body}\n        \
         self.assertEqual(result, expected)"
    );
    let mut wrong = Vec::new();
    for problem in [Problem::check(&by_asserts), suite(&by_unittest)] {
        for (heading, code) in sections(include_str!("cases/forgeries.txt")) {
            let verdict = problem.grade(code);
            assert_eq!(verdict.separation, Some(Separation::Together), "{heading}: {verdict:?}");
            if !heading.starts_with(&format!("{}: ", verdict.outcome.id())) {
                wrong.push(format!("{heading}: {verdict:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_checker_keeps_nothing_for_the_next_sample() {
    let grader = one_worker();
    for checker in [
        "seen = []\ndef accept(given, expected, printed):\n    seen.append(printed.strip())\n    return '1' in seen",
        "def accept(given, expected, printed):\n    open('log', 'a').write(printed)\n    return '1' in open('log').read()",
    ] {
        let problem = Problem::stdin(&[("", "1")], CaseRules { checker: Some(checker.into()), ..CaseRules::default() });
        let outcomes = ["print(1)", "print(2)"].map(|code| problem.grade_by(&grader, code).outcome);
        assert_eq!(outcomes, [Outcome::Passed, Outcome::WrongAnswer], "{checker}");
    }
}

#[test]
fn other_files_are_the_programs_and_never_the_tests() {
    let with_own = |mean: &str| Submission {
        files: [("statistics.py".to_owned(), format!("def mean(_): return 2\nOWN = {mean}"))].into(),
        ..program("from statistics import OWN\ndef f(): return OWN")
    };
    let caching = Grader::new(Options { jobs: 1, ..Options::default() }).unwrap();
    let tests = "import statistics\nassert statistics.mean([f()]) == 2";
    for problem in [Problem::asserts(tests), Problem::asserts(&format!("open('shared', 'w')\n{tests}"))] {
        let outcomes = ["2", "3"].map(|own| caching.grade(&problem.0, &problem.1, &with_own(own)).outcome);
        assert_eq!(outcomes, [Outcome::Passed, Outcome::WrongAnswer]);
    }
}

#[test]
fn a_main_file_may_lie_in_a_package() {
    let files = [("shop/rates.py", "RATE = 2"), ("data/base.txt", "5")];
    let submission = Submission {
        path: Some("shop/price.py".into()),
        files: files.map(|(path, text)| (path.to_owned(), text.to_owned())).into(),
        ..program("from .rates import RATE\ndef f(): return RATE * int(open('data/base.txt').read())")
    };
    let calls = Problem::calls(&[("[]", "10")], CaseRules::default());
    for problem in [calls, suite("from shop.price import f\ndef test_it(): assert f() == 10")] {
        let verdict = GRADER.grade(&problem.0, &problem.1, &submission);
        assert_eq!(verdict.outcome, Outcome::Passed, "{verdict:?}");
    }
}

#[test]
fn multiprocessing_works_by_any_start_method_under_any_layers() {
    let problem = Problem::asserts("assert f(3) == 14");
    for layers in ["", "namespaces", "namespaces,landlock-scopes"] {
        let sandbox = Sandbox::probe().without(layers).unwrap();
        let grader = Grader::with_sandbox(Options { jobs: 1, ..Options::default() }, sandbox).unwrap();
        for (heading, code) in sections(include_str!("cases/processes.txt")) {
            for method in ["'fork'", "'spawn'", "'forkserver'"] {
                let verdict = problem.grade_by(&grader, &code.replace("START", method));
                assert_eq!(verdict.outcome, Outcome::Passed, "{heading} by {method} without {layers:?}: {verdict:?}");
            }
        }
    }
}

#[test]
fn library_calls_on_files_work_without_namespaces() {
    let sandbox = Sandbox::probe().without("namespaces").unwrap();
    let grader = Grader::with_sandbox(Options { jobs: 1, ..Options::default() }, sandbox).unwrap();
    let code = "import mimetypes, os, pathlib\ndef f():\n    pathlib.Path('new').touch()\n    \
                return os.listdir(), mimetypes.guess_type('a.html')[0]";
    let verdict = Problem::asserts("assert f() == (['new'], 'text/html')").grade_by(&grader, code);
    assert_eq!(verdict.outcome, Outcome::Passed, "{verdict:?}");
}

#[test]
#[ignore = "needs sympy"]
fn sympy_and_mpmath_numbers_count_as_plain_ones() {
    let code = "import mpmath, sympy\ndef f(): return [sympy.factorial(4), sympy.Rational(1, 4), mpmath.sqrt(4)]";
    Problem::asserts("assert f() == [24, 0.25, 2]").expect(code, "passed");
    Problem::calls(&[("[]", "[24, 0.25, 2.0]")], CaseRules::default()).expect(code, "passed");
    Problem::asserts("assert f()[0] == 25").expect(code, "wrong_answer");
}
