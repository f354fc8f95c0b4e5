//! The benchmarks that extend HumanEval's shape, or have unit tests.

use super::*;

const UNIT: &str =
    "import unittest\nclass T(unittest.TestCase):\n    def test_one(self):\n        assert twice(1) == 2\n";

fn humaneval() -> Value {
    json!({
        "task_id": "t/0", "prompt": "def twice(n):\n", "entry_point": "twice", "canonical_solution": "    return 2 * n\n",
        "test": "def check(candidate):\n    for n in (1, 2):\n        assert candidate(n) == n + n, 'doubled'\n",
    })
}

#[test]
fn bigcodebench_is_asked_in_either_way() {
    let row = json!({
        "task_id": "b/0", "complete_prompt": "def twice(n):\n    'Double.'\n", "instruct_prompt": "Double it.",
        "code_prompt": "def twice(n):\n", "canonical_solution": "    return 2 * n", "entry_point": "twice", "test": UNIT,
    });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("b.jsonl");
    std::fs::write(&path, lines(std::slice::from_ref(&row))).unwrap();
    let open_as = |ending: &str| TaskSet::open(&format!("{}{ending}", path.display()), &Options::default()).unwrap();
    let (complete, instruct) = (open_as(""), open_as("#instruct"));
    assert_eq!(first(&complete).0.prompt, row["complete_prompt"]);
    let (task, tests) = first(&instruct);
    assert_eq!((instruct.name(), task.prompt.as_str()), ("b-instruct", "Double it."));
    assert_eq!(
        (task.reference.unwrap().as_str(), tests),
        ("def twice(n):\n    return 2 * n", Tests::Unit { code: UNIT.into() })
    );
}

#[test]
fn classeval_asks_for_the_class_with_its_imports() {
    let (task, tests) = load(json!({
        "task_id": "c_0", "class_name": "Box", "skeleton": "import os\nclass Box:\n    pass", "test": UNIT,
        "import_statement": ["import os", "import re"], "test_classes": ["T"],
    }));
    assert_eq!(
        (task.stub.as_str(), task.entry_point.as_deref()),
        ("import re\nimport os\nclass Box:\n    pass\n", Some("Box"))
    );
    assert!(task.prompt.contains(&task.stub) && matches!(tests, Tests::Unit { .. }));
}

#[test]
fn added_asserts_run_but_those_lifted_out_of_a_loop_do_not() {
    let added = json!({"test_case_list": ["assert twice(n) == n + n", "assert twice(-4) == -8"]});
    let (_, Tests::Check { code }) = load(with(humaneval(), added)) else { panic!("not a check function") };
    assert!(
        code.ends_with("    original_check(candidate)\n    twice = candidate\n    assert twice(-4) == -8\n"),
        "{code}"
    );
}

#[test]
fn a_suffix_is_shown_and_ends_the_reference() {
    let (task, _) = load(with(humaneval(), json!({"canonical_solution": "    n *= 2\n", "suffix": "    return n\n"})));
    assert!(task.prompt.contains("def twice(n):\n<FILL_HERE>    return n\n"));
    assert_eq!(task.reference.unwrap(), "def twice(n):\n    n *= 2\n    return n\n");
    let hash = |row| open(&[row]).unwrap().hash().to_owned();
    assert_eq!(hash(with(humaneval(), json!({"suffix": ""}))), hash(humaneval()));
}

#[test]
fn tests_that_would_not_run_are_refused() {
    for (key, value) in [
        ("hiddenTests", json!(["twice(3) == 6"])),
        ("extra_test", json!("assert twice(3) == 6")),
        ("more", json!(["assert twice(3) == 6"])),
        ("io", json!([{"input": [3], "output": 6}])),
        ("input_output", json!("{\"inputs\": [[3]], \"outputs\": [6]}")),
    ] {
        let error = open(&[with(humaneval(), json!({key: value}))]).unwrap_err();
        assert!(format!("{error:#}").contains(&format!("`{key}` looks like tests")), "{error:#}");
    }
    let harmless = json!({"num_tests": 3, "test_split": "dev", "extra_tests": [], "contest": ["a"], "tags": ["maths"]});
    assert_eq!(load(with(humaneval(), harmless)), load(humaneval()));
    let with_helper = json!({"canonical_solution": "    def check(n):\n        return 2 * n\n    return check(n)\n"});
    assert_eq!(load(with(humaneval(), with_helper)).1, load(humaneval()).1);
}

#[test]
fn a_wrong_task_is_known_by_its_text_and_not_its_id() {
    let flagged = |example: &str| {
        let prompt = format!("def twice(l):\n    '''Return median of elements\n    in the list. {example}'''\n");
        load(with(humaneval(), json!({"task_id": "HumanEval/47", "prompt": prompt}))).0.known_issue.is_some()
    };
    assert!(flagged("15.0") && !flagged("8.0"));
}

#[test]
fn a_tolerance_field_outranks_the_statement() {
    let row = json!({"task_id": "a", "description": "An error of 1e-3 is allowed.", "cases": [{"input": "", "output": "1.5"}]});
    let tolerance = |row| match load(row).1 {
        Tests::Stdin { rules, .. } => rules.tolerance,
        other => panic!("{other:?}"),
    };
    assert_eq!([tolerance(with(row.clone(), json!({"tolerance": 0}))), tolerance(row)], [0.0, 1e-3]);
}
