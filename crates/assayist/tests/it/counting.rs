//! A score counts the model's own work on all that it was asked, once.

use serde_json::{Value, json};

use crate::report::verdicts;
use crate::support::Workspace;

fn report(rows: impl IntoIterator<Item = Value>) -> Value {
    let workspace = Workspace::new();
    workspace.write_rows("rows.jsonl", rows);
    workspace.expect(0, "report rows.jsonl --format json").json()
}

fn scores(report: &Value) -> Vec<&Value> {
    report["scores"].as_array().unwrap().iter().map(|score| &score["pass_at"]["1"]).collect()
}

#[test]
fn other_tools_words_count_or_are_refused() {
    let rows = ["Accepted", "FAILED", "Time Limit Exceeded", "failed: boom"]
        .map(|word| json!({"task_id": word, "outcome": word}));
    assert_eq!(scores(&report(rows)), [0.25]);
    let workspace = Workspace::new();
    workspace.write_rows(
        "rows.jsonl",
        [json!({"task_id": 1, "outcome": "passed"}), json!({"task_id": 2, "outcome": "amber"})],
    );
    assert!(workspace.expect(2, "report rows.jsonl").stderr.contains("line 2: the outcome `amber`"));
}

#[test]
fn a_score_over_fewer_tasks_than_were_asked_has_bounds() {
    let lost = (6..10).map(|task| json!({"task_id": task, "outcome": "provider_error"}));
    let found = report(verdicts(0..6, 0..5, json!({})).into_iter().chain(lost));
    assert_eq!(found["scores"][0]["pass_at_1_of_asked"], json!({"tasks": 10, "low": 0.5, "high": 0.9}));
    assert!(found["findings"][0]["text"].as_str().unwrap().contains("from 50.0% to 90.0% over all 10 tasks"));
}

#[test]
fn a_row_with_a_providers_error_gets_no_verdict() {
    let workspace = Workspace::new();
    let sample = |error| json!({"task_id": "starter/seats-left", "response": "", "error": error});
    workspace.write_rows("samples.jsonl", [sample(json!({"code": "expired"})), sample(json!(null))]);
    workspace.expect(3, "grade --tasks starter --samples samples.jsonl --out rows.jsonl");
    assert_eq!(
        Vec::from_iter(workspace.read_rows("rows.jsonl").iter().map(|row| &row["outcome"])),
        ["provider_error", "no_code"]
    );
}

#[test]
fn spelling_splits_no_group_and_benchmarks_are_never_pooled() {
    let row = |task: &str, model, variant, passed| json!({"task_id": task, "model": model, "variant": variant, "passed": passed});
    let found = report([row("a", "Big", "Original", true), row("b", " big", "", true), row("a ", "BIG", "LV ", false)]);
    assert_eq!((scores(&found), &found["flips"][0]["pass_to_fail"]), (vec![&json!(1.0), &json!(0.0)], &json!(1)));
    assert_eq!(scores(&report([row("HumanEval/1", "", "", true), row("mbpp_1_add", "", "", false)])), [1.0, 0.0]);
    let unknown = report([row("sorting/1", "", "", true), row("graphs/1", "", "", false)]);
    assert!(unknown["caveats"].to_string().contains("start with graphs and sorting"), "{unknown}");
}

#[test]
fn a_mutant_that_is_its_original_is_in_no_figure() {
    let row = |task, variant, prompt, passed| json!({"task_id": task, "variant": variant, "prompt": prompt, "passed": passed});
    let found = report([
        row(1, "original", "A", true),
        row(2, "original", "B", true),
        row(1, "us", "A", true),
        row(2, "us", "b", false),
    ]);
    let effect = &found["tables"]["robustness_effects"]["rows"][0]["change"]["value"];
    assert_eq!([&found["flips"][0]["change"], effect, scores(&found)[1]], [-1.0, -1.0, 0.0]);
}

#[test]
fn neither_a_tie_nor_stored_answers_make_a_leader() {
    let standings = |rows: [Vec<Value>; 2]| {
        let found = report(rows.concat());
        Vec::from_iter(
            found["tables"]["ranking"]["rows"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| format!("{} {}", row["model"], row["standing"]).replace('"', "")),
        )
    };
    let honest = |name| verdicts(0..40, 0..20, json!({"model": name}));
    assert_eq!(standings([honest("a"), honest("b")]), ["a cannot tell", "b cannot tell"]);
    let lookups = verdicts(0..40, 0..40, json!({"model": "a", "evidence": {"provenance": {"class": "lookup"}}}));
    assert_eq!(standings([lookups, honest("b")]), ["b leads", "a behind"]);
}

#[test]
fn a_zero_with_one_cause_names_it() {
    let failure =
        |task| json!({"task_id": task, "outcome": "runtime_error", "result": "failed: no module named 'scipy'"});
    assert!(report((0..10).map(failure))["caveats"][0].as_str().unwrap().contains("no module named 'scipy'"));
    let wrong = |task| json!({"task_id": task, "outcome": "wrong_answer", "result": "failed: no"});
    assert!(!report((0..10).map(wrong))["caveats"].to_string().contains("passes nothing"));
}
