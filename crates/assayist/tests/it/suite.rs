use serde_json::{Value, json};

use crate::support::Workspace;

#[test]
fn the_starter_suite_is_listed_exported_and_sound() {
    let workspace = Workspace::new();
    workspace.expect(0, "suite export starter --out starter.jsonl");
    let count = workspace.read_rows("starter.jsonl").len();

    let list = workspace.expect(0, "suite list").stdout;
    assert!(list.lines().any(|line| line.split_whitespace().take(3).eq(["starter", &count.to_string(), "bundled"])));
    assert!(list.contains("humanevalplus"));

    assert_eq!(
        workspace.expect(0, "suite verify starter.jsonl").stdout,
        format!(
            "{count} tasks: {count} of {count} references pass; a constant answer passes 0 of the {count} that it was tried on\n"
        )
    );
}

#[test]
fn verify_names_a_broken_reference_and_tests_that_a_constant_passes() {
    let own = |id: &str, reference: &str, cases: Value| json!({"task_id": id, "prompt": "Is n odd?", "entry_point": "odd", "reference": reference, "cases": cases});
    let right = "def odd(n):\n    return n % 2 == 1\n";
    let both = json!([{"input": [1], "output": true}, {"input": [2], "output": false}]);
    let workspace = Workspace::new();
    workspace.write_rows("tasks.jsonl", [
        own("sound", right, both.clone()),
        own("broken", "def odd(n):\n    return n > 0\n", both),
        own("weak-calls", right, json!([{"input": [1], "output": true}, {"input": [3], "output": true}])),
        json!({"task_id": "weak-stdin", "prompt": "Echo.", "cases": [{"input": "é\"\n", "output": "é\"\n"}]}),
        json!({"task_id": "weak-asserts", "text": "Is n odd?", "code": right, "test_list": ["assert odd(1)", "assert odd(3)"]}),
        json!({"task_id": "sound-asserts", "text": "Is n odd?", "code": right, "test_list": ["assert odd(1)", "assert not odd(2)"]}),
    ]);
    let said = workspace.expect(1, "suite verify tasks.jsonl").stdout;
    assert!(said.starts_with("broken: the reference fails (wrong_answer)") && !said.contains("sound"), "{said}");
    for id in ["weak-calls", "weak-stdin", "weak-asserts"] {
        assert!(said.contains(&format!("{id}: a constant answer passes")), "{said}");
    }
    assert!(said.contains("6 tasks: 4 of 5 references pass; a constant answer passes 3 of the 6"), "{said}");
}

#[test]
fn an_unknown_suite_gets_a_suggestion() {
    assert!(Workspace::new().expect(2, "suite export startr").stderr.contains("did you mean `starter`?"));
}
