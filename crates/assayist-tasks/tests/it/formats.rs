use assayist_core::{Case, Dialect, Language, Style, Tests};
use assayist_tasks::Options;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{first, lcb_row, lines, load, open, open_text, packed, with};

const CHECK: &str = "def check(candidate):\n    assert candidate(1) == 2\n";

fn own() -> Value {
    json!({
        "task_id": "own/1", "entry_point": "twice", "signature": "def twice(n):", "description": "Double it.",
        "difficulty": "easy", "cases": [{"input": "[1]", "output": "2"}],
    })
}

fn humaneval() -> Value {
    json!({
        "task_id": "Tiny/0", "prompt": "def twice(n):\n", "entry_point": "twice",
        "canonical_solution": "    return 2 * n\n", "test": CHECK,
    })
}

fn evalplus() -> Value {
    with(humaneval(), json!({"base_input": [[1]], "plus_input": {}, "atol": 0}))
}

fn mbpp() -> Value {
    json!({
        "task_id": 7, "text": "Write a function to double a number.", "code": "def aid(n): pass\ndef twice(n): pass",
        "test_imports": ["import math"], "test_list": ["assert math.isclose(abs(twice(1)), 2)", "assert twice(0) == 0"],
    })
}

fn multipl_e() -> Value {
    json!({"name": "Tiny_0_twice", "language": "go_test.go", "prompt": "func twice(", "tests": "T", "stop_tokens": []})
}

fn humaneval_x() -> Value {
    json!({
        "task_id": "Go/0", "prompt": "func Twice(", "declaration": "func Twice(", "canonical_solution": "n int)",
        "test": "T", "test_setup": "package main",
    })
}

fn case(input: &str, output: &str) -> Case {
    Case { input: input.into(), output: output.into() }
}

fn error(row: Value) -> String {
    format!("{:#}", open(&[row]).unwrap_err())
}

#[test]
fn our_format_is_the_same_in_toml_and_json() {
    let toml = "[[task]]\ntask_id = 'own/1'\nentry_point = 'twice'\nsignature = 'def twice(n):'\n\
                Description = 'Double it.'\ndifficulty = 'easy'\ncases = [{ input = [1], output = 2 }]\n";
    let (task, tests) = load(own());
    assert_eq!(first(&open_text("own.toml", toml, &Options::default()).unwrap()), (task.clone(), tests.clone()));
    assert_eq!(task.prompt, "def twice(n):\n    \"\"\"Double it.\n    \"\"\"\n");
    assert_eq!((&task.stub, &task.meta["difficulty"]), (&task.prompt, &json!("easy")));
    assert!(matches!(tests, Tests::Calls { cases, .. } if cases == [case("[1]", "2")]));
}

#[test]
fn a_fault_in_toml_names_its_line() {
    let task = "[[task]]\ntask_id = 'a'\nprompt = 'Print inf.'\ncases = [{ input = '', output = 'inf' }]\n";
    let error = |text: String| open_text("own.toml", text, &Options::default()).unwrap_err().to_string();
    assert!(error(format!("{task}\n{task}")).ends_with("own.toml, line 6: a second task has the id `a`"));
    assert!(error(format!("{task}tolerance = \n")).contains("own.toml, line 5: "));
    assert!(error(format!("{task}tolerance = inf\n")).contains("`tolerance` must be a number from 0 up"));
}

#[test]
fn mistakes_in_our_format_are_refused() {
    let mistakes = [
        (json!({"cases": []}), "`cases` is empty"),
        (json!({"cases": [{"input": "1", "output": "2"}]}), "case 1: `input` is the list of arguments"),
        (json!({"cases": [{"input": "[1]", "output": "two"}]}), "a string has quotes of its own"),
        (json!({"entry_point": null}), "needs an `entry_point`"),
        (json!({"entry_point": "double"}), "does not define the `entry_point`"),
        (json!({"description": ""}), "needs a `description` or a `prompt`"),
        (json!({"tolerence": 0.1}), "did you mean `tolerance`?"),
        (json!({"language": "cobol"}), "tasks in `cobol` cannot be graded"),
        (json!({"cases": null}), "no known format"),
    ];
    for (change, message) in mistakes {
        let error = error(with(own(), change));
        assert!(error.contains("tasks.jsonl, line 1: ") && error.contains(message), "{error}");
    }
    assert!(error(json!({"task_id": "a", "completion": ""})).contains("a sample, not a task"));
}

#[test]
fn humaneval_has_a_whole_reference() {
    let (task, tests) = load(humaneval());
    assert_eq!(task.reference.as_deref(), Some("def twice(n):\n    return 2 * n\n"));
    assert_eq!(tests, Tests::Check { code: CHECK.into() });
    assert_eq!(load(with(humaneval(), json!({"entry_point": " twice\u{a0}"}))).0, task);
    assert!(error(with(humaneval(), json!({"test": "assert twice(1) == 2"}))).contains("do not define `check"));
}

#[test]
fn evalplus_inputs_stay_exact() {
    let inputs = "[[1.0], [123456789012345678901234567890], [Infinity]]";
    let text = evalplus().to_string().replace("[[1]]", inputs);
    let (_, tests) = first(&open_text("plus.jsonl", text, &Options::default()).unwrap());
    assert_eq!(tests, Tests::Inputs { base: inputs.into(), plus: "[]".into(), tolerance: 0.0 });
}

#[test]
fn mbpp_names_its_function_by_the_first_test_alone() {
    let (task, tests) = load(mbpp());
    assert_eq!((task.id.as_str(), task.entry_point.as_deref()), ("7", Some("twice")));
    assert!(task.prompt.contains("twice(1)") && !task.prompt.contains("twice(0)"));
    assert!(matches!(tests, Tests::Asserts { setup, asserts } if setup == "import math" && asserts.len() == 2));
    assert_eq!(load(with(mbpp(), json!({"code": null}))).0.entry_point.as_deref(), Some("twice"));
}

#[test]
fn mbpp_tests_that_need_an_unnamed_class_are_flagged() {
    let row =
        with(mbpp(), json!({"code": "class Node: pass\ndef twice(n): pass", "test_setup_code": "root = Node(1)"}));
    assert!(load(row).0.known_issue.unwrap().contains("`Node`"));
    assert_eq!(load(mbpp()).0.known_issue, None);
}

#[test]
fn livecodebench_joins_public_and_private_tests() {
    let (task, tests) = load(with(
        lcb_row("1"),
        json!({
            "metadata": "{\"func_name\": \"add\"}",
            "starter_code": "class Solution:\n    def add(self, a, b):\n        ",
            "public_test_cases": json!([{"input": "1\n[2]", "output": "3"}]).to_string(),
            "private_test_cases": packed(&json!([{"input": "\"é\"\n5\n", "output": "null"}])),
        }),
    ));
    assert_eq!((task.style, task.entry_point.as_deref()), (Style::Function, Some("add")));
    assert!(task.prompt.contains("def add(self, a, b):") && task.meta["date"] == "2024-03-09");
    let Tests::Calls { cases, rules } = tests else { panic!("not calls") };
    assert_eq!(cases, [case("[1, [2]]", "3"), case("[\"é\", 5]", "null")]);
    assert!(rules.lcb_prelude && rules.tolerance == 1e-6 && rules.checker.is_none());
}

#[test]
fn livecodebench_tasks_that_cannot_be_trusted_say_so() {
    assert!(load(lcb_row("abc337_e")).0.known_issue.unwrap().contains("interactive"));
    assert_eq!(load(with(lcb_row("1"), json!({"public_test_cases": "[]"}))).1, Tests::None);
    assert!(error(with(lcb_row("1"), json!({"private_test_cases": "eJw="}))).contains("`private_test_cases`"));
}

#[test]
fn translations_keep_their_dialect() {
    let compiled = |setup: &str, dialect| Tests::Compiled { code: "T".into(), setup: setup.into(), dialect };
    let (task, tests) = load(multipl_e());
    assert_eq!(
        (task.id.as_str(), task.language, tests),
        ("Tiny_0_twice", Language::Go, compiled("", Dialect::MultiplE))
    );
    let (task, tests) = load(humaneval_x());
    assert_eq!((task.language, tests), (Language::Go, compiled("package main", Dialect::HumanEvalX)));
}

#[test]
fn translations_into_python_lose_their_own_call_of_check() {
    let driver = "\ndef test_check():\n    check(twice)\n\ntest_check()\n";
    let rows = [
        with(humaneval_x(), json!({"task_id": "Python/0", "test": format!("{CHECK}\ncheck(twice)\n")})),
        with(multipl_e(), json!({"language": "py", "tests": format!("{CHECK}{driver}")})),
    ];
    for (task, tests) in rows.map(load) {
        assert_eq!((task.entry_point.as_deref(), tests), (Some("twice"), Tests::Check { code: CHECK.into() }));
    }
}

fn any_format() -> impl Strategy<Value = Value> {
    prop::sample::select(vec![own(), humaneval(), evalplus(), mbpp(), lcb_row("1"), multipl_e(), humaneval_x()])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 600, ..ProptestConfig::default() })]

    #[test]
    fn key_order_case_and_encoding_change_nothing(row in any_format(), turn in 0..8usize, upper: bool, utf16: bool) {
        let mut members: Vec<_> = row.as_object().unwrap().clone().into_iter().collect();
        let turn = turn % members.len();
        members.rotate_left(turn);
        let respelt = members.into_iter().map(|(key, value)| (if upper { key.to_uppercase() } else { key }, value));
        let text = format!("\u{feff}[\r\n{}\r\n]", respelt.collect::<Value>());
        let bytes = if utf16 { text.encode_utf16().flat_map(u16::to_le_bytes).collect() } else { text.into_bytes() };
        let (plain, other) = (open(&[row]).unwrap(), open_text("other.json", bytes, &Options::default()).unwrap());
        prop_assert_eq!((first(&plain), plain.hash()), (first(&other), other.hash()));
    }

    #[test]
    fn a_damaged_field_loads_or_names_its_line(
        mut row in any_format(),
        field in any::<prop::sample::Index>(),
        damage in prop_oneof![
            prop::sample::select(vec![json!(null), json!(-1), json!(true), json!([]), json!([[]]), json!([{}]), json!({})]),
            "(\\[|\\]|\\{|\"|é|\n|check\\(|def check|eJ){0,6}".prop_map(Value::from),
        ],
    ) {
        let members = row.as_object_mut().unwrap();
        let position = field.index(members.len());
        *members.values_mut().nth(position).unwrap() = damage;
        match open_text("t.jsonl", format!("\n{}", lines(&[row])), &Options::default()) {
            Ok(set) => prop_assert!(set.tests(&set.tasks()[0]).is_ok()),
            Err(error) => prop_assert!(error.to_string().contains("t.jsonl, line 2: "), "{}", error),
        }
    }
}

#[test]
fn tests_that_cannot_compile_are_flagged() {
    for (language, tests, is_flagged) in [
        ("go", "want := [][]int{[]interface{}{1}}", true),
        ("go", "want := [][]int{[]int{1}}", false),
        ("js", "assert.equal(candidate(\"a\nb\"), 2);", true),
        ("js", r#"assert.equal(candidate("a\"b\\"), 2);"#, false),
    ] {
        let set = open(&[json!({"name": "t", "language": language, "prompt": "P", "tests": tests})]).unwrap();
        assert_eq!(set.tasks()[0].known_issue.is_some(), is_flagged, "{tests}");
    }
}

#[test]
fn a_prompt_that_cannot_compile_is_flagged() {
    for (prompt, is_flagged) in [("union U { U(std::nullopt f) {} };", true), ("// >>> f(1)\n// std::nullopt\n", false)]
    {
        let set = open(&[json!({"name": "t", "language": "cpp", "prompt": prompt, "tests": "T"})]).unwrap();
        assert_eq!(set.tasks()[0].known_issue.is_some(), is_flagged);
    }
}
