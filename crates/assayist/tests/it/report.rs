use std::ops::Range;

use serde_json::{Value, json};

use crate::support::Workspace;

/// A row a task, each with `fields`. Those in `passing` pass.
pub fn verdicts(tasks: Range<usize>, passing: Range<usize>, fields: Value) -> Vec<Value> {
    let row = |task| with(json!({"task_id": format!("task/{task}"), "passed": passing.contains(&task)}), &fields);
    tasks.map(row).collect()
}

fn with(mut row: Value, fields: &Value) -> Value {
    row.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    row
}

fn printed(rows: Vec<Value>, options: &str) -> String {
    let workspace = Workspace::new();
    workspace.write_rows("rows.jsonl", rows);
    workspace.expect(0, &format!("report rows.jsonl {options}")).stdout
}

fn report(rows: Vec<Value>) -> Value {
    serde_json::from_str(&printed(rows, "--format json")).unwrap()
}

fn outcomes(variant: &str, outcomes: &[&str]) -> Vec<Value> {
    let row = |(task, outcome)| json!({"task_id": task, "variant": variant, "outcome": outcome});
    outcomes.iter().enumerate().map(row).collect()
}

#[track_caller]
fn assert_near(got: &Value, want: f64) {
    assert!((got.as_f64().unwrap() - want).abs() < 1e-9, "got {got}, want {want}");
}

#[test]
fn the_summary_has_the_score_its_interval_and_each_outcome() {
    let rows = outcomes("original", &[vec!["passed"; 3], vec!["wrong_answer"; 6], vec!["timeout"]].concat());
    let text = printed(rows, "");
    assert!(text.contains("30.0% (10.8–60.3)") && text.contains("3 passed, 6 wrong_answer, 1 timeout"), "{text}");
    assert!(text.contains("only 10 tasks"), "{text}");
}

#[test]
fn our_failures_leave_the_score_and_truncation_gives_a_bound() {
    let report = report(outcomes("original", &["passed", "wrong_answer", "truncated", "no_code", "provider_error"]));
    let score = &report["scores"][0];
    assert_eq!([&score["samples"], &score["graded"], &score["passed"]], [5, 4, 1]);
    assert_eq!(
        [&score["pass_at"]["1"], &score["pass_at_upper_bound"]["1"], &score["execution_rate"]],
        [0.25, 0.5, 0.5]
    );
    let caveats = report["caveats"].to_string();
    assert!(caveats.contains("1 provider error") && caveats.contains("--max-tokens"), "{caveats}");
}

#[test]
fn a_pair_with_a_truncated_or_ungraded_side_is_no_flip() {
    let original = outcomes("original", &["passed", "passed", "harness_error", "timeout", "passed", "passed"]);
    let variant = outcomes("lv", &["wrong_answer", "truncated", "passed", "passed", "no_code"]);
    let flips = &report([original, variant].concat())["flips"][0];
    assert_eq!([&flips["pairs"], &flips["excluded"], &flips["fail_to_pass"], &flips["pass_to_fail"]], [3, 2, 1, 2]);
}

#[test]
fn several_samples_give_pass_at_k_and_expected_flips_in_any_order() {
    let samples = |variant: &str, passes: usize| -> Vec<Value> {
        let row = |index: usize| json!({"task_id": index / 5, "variant": variant, "passed": index % 5 < passes});
        (0..30).map(row).collect()
    };
    let mut rows = [samples("original", 4), samples("us", 1)].concat();
    let forwards = report(rows.clone());
    assert_near(&forwards["scores"][0]["pass_at"]["1"], 0.8);
    assert_eq!(forwards["scores"][0]["pass_at"]["5"], 1.0);
    assert!(forwards["scores"][0]["pass_at"].get("10").is_none());
    assert_near(&forwards["flips"][0]["pass_to_fail"], 6.0 * 0.8 * 0.8);
    assert_near(&forwards["flips"][0]["fail_to_pass"], 6.0 * 0.2 * 0.2);
    assert_near(&forwards["flips"][0]["p_value"], 2.0 / 64.0);
    rows.reverse();
    assert_eq!(report(rows), forwards);
}

#[test]
fn task_sets_agents_factors_and_turns_are_never_pooled() {
    let conditions = [
        json!({"task_set": "a"}),
        json!({"task_set": "b"}),
        json!({"task_set": "b", "agent": "aider"}),
        json!({"task_set": "b", "factors": {"layers": "bare"}}),
        json!({"task_set": "b", "turn": 1}),
        json!({"task_set": "c", "variant": "lv"}),
    ];
    let report = report(conditions.into_iter().flat_map(|fields| verdicts(0..4, 0..1, fields)).collect());
    assert_eq!((report["scores"].as_array().unwrap().len(), &report["flips"]), (6, &json!([])));
}

#[test]
fn tasks_of_one_seed_are_one_unit() {
    let interval = |seed_of: fn(usize) -> usize| {
        let row = |task| json!({"task_id": task, "passed": task < 100, "meta": {"seed_id": seed_of(task)}});
        report((0..200).map(row).collect())["scores"][0]["pass_at_interval"]["1"][0].as_f64().unwrap()
    };
    assert!(interval(|task| task) > 0.42 && interval(|task| task / 10) < 0.32);
}

#[test]
fn base_scores_known_issues_and_sampling_are_shown() {
    let fields = json!({"base_passed": true, "known_issue": "two answers are right", "greedy": false});
    let report = report(verdicts(0..2, 0..1, fields));
    assert_eq!([&report["scores"][0]["pass_at"]["1"], &report["scores"][0]["base_pass_at"]["1"]], [0.5, 1.0]);
    let caveats = report["caveats"].to_string();
    assert!(caveats.contains("task/0 and task/1") && caveats.contains("not greedy"), "{caveats}");
}

#[test]
fn another_tools_rows_are_read_and_untested_samples_make_no_score() {
    let report = report(vec![
        json!({"task_id": 1, "passed": true, "code": ["a"], "language": "rb", "meta": "x", "extra": {}}),
        json!({"task_id": "2", "passed": false, "result": {"status": 3}}),
        json!({"task_id": 3, "passed": false, "outcome": "eaten_by_a_grue"}),
        json!({"task_id": 4, "passed": false, "finish_reason": "length"}),
        json!({"task_id": 5, "passed": null}),
        json!({"task_id": 1, "task_set": "impossible", "study": "hallucination", "passed": null}),
    ]);
    assert_eq!(report["scores"].as_array().unwrap().len(), 1);
    let score = &report["scores"][0];
    assert_eq!(score["outcomes"], json!({"failed": 1, "other": 1, "passed": 1, "truncated": 1, "ungraded": 1}));
    assert_eq!((&score["pass_at"]["1"], &score["execution_rate"]), (&json!(0.25), &Value::Null));
}

#[test]
fn the_findings_pick_a_model_only_where_the_data_can_tell() {
    let findings = |rows: &[Vec<Value>]| report(rows.concat())["findings"].to_string();
    let model = |name, variant, passing| verdicts(0..60, passing, json!({"model": name, "variant": variant}));
    assert!(findings(&[model("weak", "", 0..20), model("strong", "", 0..50)]).contains("Pick strong"));
    let close = findings(&[model("weak", "", 0..47), model("strong", "", 2..52)]);
    assert!(close.contains("cannot tell") && close.contains("more tasks") && !close.contains("Pick"), "{close}");
    let mixed = [model("a", "", 0..60), model("b", "", 0..10), model("a", "lv", 0..40), model("b", "lv", 0..55)];
    assert!(findings(&mixed).contains("But under `lv`, b is ahead of a by +25.0"), "{}", findings(&mixed));
}

#[test]
fn the_summary_of_a_large_study_fits_a_screen() {
    let condition = |index: usize| {
        let variant = if index.is_multiple_of(9) { "original".to_owned() } else { format!("variant-{}", index % 9) };
        let passing = if index.is_multiple_of(9) { 0..20 } else { 0..0 };
        let fields = json!({"task_set": format!("set-{}", index / 45), "model": index / 9 % 5, "variant": variant});
        verdicts(0..20, passing, fields)
    };
    let text = printed((0..135).flat_map(condition).collect(), "");
    assert!(text.lines().count() <= 40 && text.lines().all(|line| line.chars().count() <= 100), "{text}");
    assert!(text.contains("more findings") && text.contains("assayist report rows.jsonl --format tables"), "{text}");
}

#[test]
fn every_format_has_every_table_and_a_name_stays_text() {
    let name = "=cmd|_a&\\input{x}<b>\u{1b}[2J";
    let model = |model, variant| verdicts(0..4, 0..2, json!({"model": model, "variant": variant}));
    let rows = [model(name, "original"), model(name, "lv"), model("other", "original")].concat();
    let as_format = |format| printed(rows.clone(), &format!("--format {format}"));
    let tables = report(rows.clone())["tables"].as_object().unwrap().clone();
    let ids = ["ranking", "scores", "flips", "outcomes", "robustness_effects", "robustness_flip_ratios"];
    assert_eq!(tables.keys().collect::<Vec<_>>(), ids);
    for (format, escaped) in [
        ("tables", "=cmd|_a&\\input{x}<b> [2J"),
        ("markdown", r"=cmd\|\_a&amp;\\input{x}&lt;b&gt; \[2J"),
        ("latex", r"=cmd$|$\_a\&\textbackslash{}input\{x\}$<$b$>$ {[}2J"),
        ("html", r"=cmd|_a&amp;\input{x}&lt;b&gt;"),
    ] {
        let text = as_format(format);
        assert!(text.contains(escaped), "{format}: {text}");
        assert!(tables.values().all(|table| text.contains(table["title"].as_str().unwrap())), "{format}");
    }
    let csv = as_format("csv");
    assert!(csv.contains(",\"'=cmd") && !csv.contains("\"=cmd"), "{csv}");
    assert!(tables.keys().all(|id| csv.contains(&format!("\n\"{id}\","))), "{csv}");
    assert_eq!(printed(rows.clone(), "--format csv --table flips").lines().count(), 2);
}

#[test]
fn inputs_that_overlap_are_pointed_out() {
    let workspace = Workspace::new();
    workspace.write_rows("a.jsonl", verdicts(0..3, 0..3, json!({})));
    workspace.write_rows("b.jsonl", verdicts(3..6, 0..0, json!({})));
    assert!(!workspace.expect(0, "report a.jsonl b.jsonl").stdout.contains("different inputs"));
    assert!(workspace.expect(0, "report a.jsonl a.jsonl").stdout.contains("different inputs"));
}

#[test]
fn bad_input_is_refused_by_file_and_line() {
    let workspace = Workspace::new();
    let good = "{\"task_id\": 1, \"passed\": true}\n";
    for (content, cause) in [
        (format!("{good}{{\"passed\": true}}"), "line 2: `task_id` is missing"),
        (format!("{good}{{\"task_id\": 2, \"passed\": \"maybe\"}}"), "line 2"),
        (format!("{good}{{\"task_id\": 2, \"passed\": true, \"outcome\": \"timeout\"}}"), "line 2: `passed` is true"),
        ("{\"task_id\": 1, \"completion\": \"pass\"}".to_owned(), "assayist grade"),
        (String::new(), "rows.jsonl"),
    ] {
        workspace.write("rows.jsonl", content);
        let message = workspace.expect(2, "report rows.jsonl --out page.html").stderr;
        assert!(message.contains("rows.jsonl") && message.contains(cause), "{message}");
        assert!(!workspace.path("page.html").exists());
    }
    workspace.write("rows.jsonl", good);
    assert!(workspace.expect(2, "report rows.jsonl --table score").stderr.contains("scores and outcomes"));
    std::os::unix::fs::symlink("rows.jsonl", workspace.path("link.json")).unwrap();
    assert!(workspace.expect(2, "report rows.jsonl --out link.json").stderr.contains("overwrite"));
    assert_eq!(workspace.read("rows.jsonl"), good);
}
