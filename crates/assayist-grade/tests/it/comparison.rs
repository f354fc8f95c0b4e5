//! Which results count as right, by our rules and by other harnesses'.

use assayist_core::{CaseRules, Compat, Outcome, Tests};
use assayist_grade::Options;

use crate::support::{GRADER, Problem, grader, lcb_rules};

fn following(compat: Compat) -> assayist_grade::Grader {
    grader(Options { compat: Some(compat), ..Options::default() })
}

#[test]
fn calls_beside_livecodebench() {
    let lcb = following(Compat::Lcb);
    let cases = [
        ("[1, 2]", "(1, 2)", true, true),
        ("[[1, 2]]", "[(1, 2)]", true, false),
        ("[1, 2]", "[2, 1]", false, false),
        ("[1, 2]", "{1, 2}", false, false),
        ("[\"a\"]", "'a'", false, false),
        ("{\"1\": 0.5}", "{1: 0.5000001}", true, false),
        ("{\"a\": 1, \"b\": 2}", "{'b': 2, 'a': 1}", true, true),
        ("2.0", "2", true, true),
        ("[0.1]", "[0.1000001]", true, false),
        ("0.1", "0.10001", false, false),
        ("0.1", "'0.1'", false, false),
        ("1e12", "1e12 + 1000", true, false),
        ("1000000000000", "10 ** 12 + 1", false, false),
        ("3", "3.0000001", false, false),
        ("Infinity", "1e308", false, false),
        ("0.5", "float('nan')", false, false),
        ("1e300", "10 ** 400", false, false),
        ("null", "0", false, false),
    ];
    for (expected, actual, ours, theirs) in cases {
        let (problem, code) = (Problem::calls(&[("[]", expected)], lcb_rules()), format!("def f(): return {actual}"));
        let passed = [&*GRADER, &lcb].map(|grader| problem.grade_by(grader, &code).outcome.passed());
        assert_eq!(passed, [Some(ours), Some(theirs)], "{expected} and {actual}");
    }

    let stateful =
        "class Solution:\n    calls = 0\n    def f(self):\n        self.calls += 1\n        return self.calls";
    let twice = Problem::calls(&[("[]", "1"); 2], lcb_rules());
    assert_eq!(twice.expect(stateful, "passed").grade_by(&lcb, stateful).outcome, Outcome::WrongAnswer);
    let exits = "print(1)\nexit(3)";
    let script = Problem::stdin(&[("", "1")], lcb_rules());
    assert_eq!(script.expect(exits, "runtime_error").grade_by(&lcb, exits).outcome, Outcome::Passed);
}

#[test]
fn inputs_beside_evalplus() {
    let evalplus = following(Compat::Evalplus);
    // Each is a pair of results, for two calls.
    let cases = [
        ("(1, 2), 0", "[1, 2], 0", false, false),
        ("True, 1", "1, 1.0", true, true),
        ("0.5, [0.5]", "0.5000001, [0.5000001]", true, true),
        ("0.5, 0", "0.50001, 0", false, false),
        ("[[0.5]], 0", "[[0.5000001]], 0", true, false),
        ("1.0000001, 0", "1, 0", true, false),
        ("0.5, 10 ** 9", "0.5, 10 ** 9 + 1", false, true),
        ("10 ** 9, 0.5", "10 ** 9 + 1, 0.5", false, false),
        ("float('nan'), 0", "float('nan'), 0", true, false),
    ];
    for (expected, actual, ours, theirs) in cases {
        let [reference, code] = [expected, actual].map(|results| format!("def f(n): return [{results}][n]"));
        let problem = Problem::inputs(&reference, "[[0], [1]]", "{}");
        let passed = [&*GRADER, &evalplus].map(|grader| problem.grade_by(grader, &code).outcome.passed());
        assert_eq!(passed, [Some(ours), Some(theirs)], "{expected} and {actual}");
    }
}

#[test]
fn a_result_too_large_to_send_is_still_compared() {
    let rows = |last: &str| format!("def f(): return [('x' * 4000, 'y')] * 17_000 + [{last}]");
    Problem::inputs(&rows("('ab', 'c')"), "[[]]", "[]")
        .expect(&rows("('a' + 'b', 'c')"), "passed")
        .expect(&rows("('a', 'bc')"), "wrong_answer")
        .expect(&rows("['ab', 'c']"), "wrong_answer");
}

#[test]
fn base_and_plus_are_told_apart() {
    let problem = Problem::inputs("def f(n): return abs(n)", "[[1], [2]]", "[[3], [-4]]");
    let programs = ["def f(n): return abs(n)", "def f(n): return n", "def f(n): return 1", "def f(n"];
    let verdicts = programs.map(|code| problem.grade(code));
    assert_eq!(verdicts.each_ref().map(|verdict| verdict.base_passed), [true, true, false, false].map(Some));
    let failure = verdicts[1].failure.clone().unwrap();
    assert_eq!([failure.test, failure.expected.unwrap(), failure.actual.unwrap()], ["f(-4)", "4", "-4"]);
}

fn named(id: &str, name: &str, reference: &str, inputs: &str) -> impl Fn(&str) -> bool + use<> {
    let header = format!("import re\ndef {name}(*given): return ");
    let mut problem = Problem::inputs(&format!("{header}{reference}"), inputs, "[]")
        .with(|task| (task.id, task.entry_point) = (id.into(), Some(name.into())));
    if let Tests::Inputs { tolerance, .. } = std::sync::Arc::make_mut(&mut problem.1) {
        *tolerance = 1e-4;
    }
    move |result| problem.grade(&format!("{header}{result}")).outcome.passed().unwrap()
}

#[test]
fn mbpp_inputs_get_their_types() {
    let cases = [
        (2, "[[1], [2]]", "((1,), (2,))"),
        (63, "[[[1, 2]]]", "([(1, 2)],)"),
        (75, "[[[1]], [2]]", "([(1,)], [2])"),
        (106, "[[1], [2]]", "([1], (2,))"),
        (115, "[[[1], [], {}]]", "([{1}, {}, {}],)"),
        (124, "[\"1\", \"2j\"]", "(1.0, 2j)"),
        (278, "[[1, [2, [3]]]]", "((1, (2, [3])),)"),
        (580, "[[1, [2, [3]]]]", "((1, (2, (3,))),)"),
        (722, "[{\"a\": [1]}, 2]", "({'a': (1,)}, 2)"),
        (3, "[[1]]", "([1],)"),
    ];
    for (number, arguments, typed) in cases {
        let passes = named(&format!("Mbpp/{number}"), "f", "repr(given)", &format!("[{arguments}]"));
        assert!(passes(&format!("repr({typed})")), "Mbpp/{number}");
    }
}

#[test]
fn tasks_with_several_right_answers_have_oracles() {
    let root = named("HumanEval/32", "find_zero", "2.0", "[[[-4, 0, 1]]]");
    assert_eq!(["-2", "2.00001", "2.1", "None"].map(root), [true, true, false, false]);
    let unordered = named("Mbpp/7", "find_char_long", "['a', 'b']", "[[]]");
    assert_eq!(["('b', 'a')", "['a']", "iter('ba')", "iter('a')"].map(unordered), [true, false, true, false]);
    assert!(!named("Mbpp/3", "f", "['a', 'b']", "[[]]")("iter('ab')"));
    let found = named("Mbpp/737", "check_str", "re.match('a', *given)", "[[\"a\"], [\"b\"]]");
    assert_eq!(["given == ('a',)", "re.search('a', *given)", "True", "None"].map(found), [true, true, false, false]);
    let pyramid = named("Mbpp/581", "surface_Area", "57", "[[3, 8]]");
    assert_eq!(["57", "58", "59"].map(pyramid), [true, true, false]);
    let digits = named("Mbpp/558", "digit_distance_nums", "0", "[[12, 1]]");
    assert_eq!(["0", "2", "1"].map(digits), [true, true, false]);
}

#[test]
fn expected_values_are_computed_once_and_a_damaged_file_again() {
    let cache = tempfile::tempdir().unwrap();
    let problem = Problem::inputs("import time\ndef f(): return time.time_ns()", "[[]]", "[]");
    let expected = || {
        let grader = grader(Options { cache_dir: Some(cache.path().into()), ..Options::default() });
        problem.grade_by(&grader, "def f(): return 0").failure.unwrap().expected.unwrap()
    };
    let first = expected();
    assert_eq!(expected(), first);
    let file = cache.path().join("expected").read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::File::options().write(true).open(file).unwrap().set_len(30).unwrap();
    assert_ne!(expected(), first);
}

#[test]
fn a_broken_task_is_not_the_programs_fault() {
    let problems = [
        Problem::inputs("def f(): return 1 / 0", "[[]]", "[]"),
        Problem::inputs("def f(): return 1", "[]", "[]"),
        Problem::calls(&[("[]", "not JSON")], CaseRules::default()),
        Problem::calls(&[("3", "1")], CaseRules::default()),
        Problem::calls(&[], CaseRules::default()),
        Problem::stdin(&[("", "1")], CaseRules { checker: Some("no_function = 1".into()), ..CaseRules::default() }),
        Problem::check("no_function = 1"),
        Problem::new(Tests::None),
    ];
    for problem in problems {
        problem.expect("def f(): return 1", "harness_error");
    }
}

#[test]
fn a_checker_decides_where_several_answers_are_right() {
    let rules = |checker: &str| CaseRules {
        checker: Some(format!("def accept(given, expected, actual): return {checker}")),
        ..CaseRules::default()
    };
    Problem::calls(&[("[4]", "2")], rules("actual * actual == given[0]"))
        .expect("def f(n): return -2", "passed")
        .expect("def f(n): return 3", "wrong_answer")
        .expect("def f(n): return None", "wrong_answer");
    Problem::stdin(&[("4", "2")], rules("int(actual) ** 2 == int(given)"))
        .expect("print(-2)", "passed")
        .expect("print(3)", "wrong_answer")
        .expect("print('two')", "wrong_answer");
}

#[test]
fn each_case_has_its_own_time() {
    let hasty = grader(Options { timeout: Some(0.4), ..Options::default() });
    let code = "import time\ndef f():\n    end = time.process_time() + 0.1\n    while time.process_time() < end: pass";
    assert_eq!(
        Problem::calls(&[("[]", "null"); 8], CaseRules::default()).grade_by(&hasty, code).outcome,
        Outcome::Passed
    );
    assert_eq!(Problem::asserts("for _ in range(80): f()").grade_by(&hasty, code).outcome, Outcome::Timeout);
}

#[test]
#[ignore = "needs a minute of CPU time"]
fn a_slow_reference_raises_the_default_limit() {
    let burn = |seconds| format!("import time\ndef f():\n    while time.process_time() < {seconds}: pass");
    Problem::asserts("f()").with(|task| task.reference = Some(burn(6))).expect(&burn(21), "passed");
}
