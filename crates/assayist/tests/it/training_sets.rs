//! The training sets' own files, as `--tasks`.

use serde_json::{Value, json};

use crate::support::Workspace;

const TWICE: &str = "print(2 * int(input()))";

fn doubling() -> Value {
    json!({"inputs": ["3\n", "50\n"], "outputs": ["6\n", "100\n"]})
}

/// A row of each set, with the other columns that it has.
fn rows() -> Vec<Value> {
    let (question, cases) = ("Print twice the number.", doubling().to_string());
    let pytest =
        "from solution import twice\n\ndef test_it():\n    assert twice(3) == 6\n    assert twice(50) == 100\n";
    let info = "{'language': 'python', 'test_cases': [{'type': 'stdin_stdout', 'input': '3', 'output': '6'}, \
                {'type': 'stdin_stdout', 'input': '50', 'output': '100'}]}";
    vec![
        json!({"problem_id": 7, "question": question, "solutions": json!([TWICE]).to_string(), "input_output": cases,
               "difficulty": "introductory", "starter_code": ""}),
        json!({"question": question, "solutions": json!([TWICE]).to_string(), "input_output": cases, "name": null,
               "tags": "[]", "time_limit": "1 second"}),
        json!({"name": "1_A. Twice", "description": question, "public_tests": {"input": ["3\n"], "output": ["6\n"]},
               "private_tests": {"input": [], "output": []}, "generated_tests": {"input": ["50\n"], "output": ["100\n"]},
               "solutions": {"language": [1, 3], "solution": ["print 2 * input()", TWICE]}, "difficulty": 7}),
        json!({"question_id": "Filter_1_I", "question": "Write twice(n).", "solution": "def twice(n): return 2 * n",
               "test": pytest, "test_info": [{"function_name": "twice"}], "style": "instruct"}),
        json!({"problem_id": "vfc_0", "prompt": question, "gold_standard_solution": format!("```python\n{TWICE}\n```"),
               "verification_info": info}),
        json!({"data_source": "taco", "prompt": [{"role": "user", "content": "Double it."}],
               "reward_model": {"style": "rule", "ground_truth": cases}, "extra_info": {"index": 0}}),
    ]
}

#[test]
fn each_set_loads_with_its_reference_and_an_id_that_samples_can_use() {
    let workspace = Workspace::new();
    // A row without an id may stand twice.
    workspace.write_rows("sets.jsonl", rows().into_iter().chain([rows().remove(1)]));
    let verified = workspace.expect(0, "suite verify sets.jsonl").stdout;
    assert!(verified.starts_with("6 tasks: 5 of 5 references pass; a constant answer passes 0 of the 6"), "{verified}");

    workspace.expect(0, "suite export sets.jsonl --out exported.jsonl");
    let half_right = |task: Value| {
        let code = if task["test"].is_null() { "print(6)" } else { "def twice(n): return 6" };
        json!({"task_id": task["task_id"], "solution": code})
    };
    workspace.write_rows("samples.jsonl", workspace.read_rows("exported.jsonl").into_iter().map(half_right));
    workspace.expect(0, "grade --tasks sets.jsonl --samples samples.jsonl --partial --out results.jsonl");
    let results = workspace.read_rows("results.jsonl");
    let shares: Vec<_> = results.iter().map(|row| row["share_passed"].as_f64().unwrap()).collect();
    assert_eq!(shares, [0.5, 0.5, 0.5, 0.0, 0.5, 0.5, 0.5]);
    assert_eq!([&results[0]["task_id"], &results[2]["task_id"]], ["7", "1_A. Twice"]);
    assert_eq!(results[0]["meta"]["difficulty"], "introductory");

    workspace.expect(0, "grade --tasks sets.jsonl --samples results.jsonl --out again.jsonl");
    assert!(workspace.read_rows("again.jsonl").iter().all(|row| row.get("share_passed").is_none()));
}

#[test]
fn verify_names_the_tasks_that_would_poison_training() {
    let workspace = Workspace::new();
    let task = |id: &str, question: &str, tests: Value, solution: &str| json!({"task_id": id, "question": question, "input_output": tests, "solutions": [solution]});
    let examples = "Double it.\n\nInput\n3\nOutput\n6\n\nInput\n50\nOutput\n100\n";
    let always_yes = json!({"assert_case": ["assert is_even(2)", "assert is_even(40)"]});
    workspace.write_rows(
        "set.jsonl",
        [
            task("sound", "Double it.\n\nInput\n3\nOutput\n6\n", doubling(), TWICE),
            task("old-python", "Double it.", doubling(), "print 2 * input()"),
            task("one-answer", "Is it even?", always_yes, "def is_even(n): return n % 2 == 0"),
            task("shown", examples, doubling(), TWICE),
            task("uneven", "Double it.", json!({"inputs": ["1", "2"], "outputs": ["2"]}), TWICE),
            task("empty", "Double it.", json!(""), TWICE),
        ],
    );
    let printed = workspace.expect(1, "suite verify set.jsonl").stdout;
    let lines: Vec<_> = printed.lines().collect();
    assert!(lines[0].starts_with("old-python: the reference fails (compile_error)"), "{printed}");
    assert_eq!(
        lines[1..],
        [
            "one-answer: a constant answer passes",
            "shown: its prompt shows every test",
            "uneven: its tests cannot be used: they have 2 inputs and 1 outputs",
            "empty: it has no tests",
            "6 tasks: 3 of 4 references pass; a constant answer passes 1 of the 4 that it was tried on; \
             1 shows every test in the prompt",
        ]
    );
}

#[test]
#[ignore = "needs g++"]
fn a_compiled_program_gets_its_share_too() {
    let workspace = Workspace::new();
    let case = |input: &str, output: &str| json!({"type": "stdin_stdout", "input": input, "output": output});
    let tests = json!({"language": "cpp", "test_cases": [case("0", "0"), case("3", "6"), case("2", "4")]});
    workspace.write_rows("tasks.jsonl", [json!({"task_id": "t", "verification_info": tests})]);
    let code = "#include <iostream>\nint main() { int n; std::cin >> n; std::cout << n * n; return n == 0; }";
    workspace.write_rows("samples.jsonl", [json!({"task_id": "t", "solution": code})]);
    let result = workspace.expect(0, "grade --tasks tasks.jsonl --samples samples.jsonl --partial").json();
    assert_eq!(result["outcome"], "runtime_error");
    assert_eq!(result["share_passed"], 1.0 / 3.0);
}
