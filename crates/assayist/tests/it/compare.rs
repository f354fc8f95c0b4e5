use std::ops::Range;

use serde_json::{Value, json};

use crate::report::verdicts;
use crate::support::Workspace;

fn sides(base: &[Vec<Value>], new: &[Vec<Value>]) -> Workspace {
    let workspace = Workspace::new();
    workspace.write_rows("base.jsonl", base.concat());
    workspace.write_rows("new.jsonl", new.concat());
    workspace
}

#[track_caller]
fn compare(code: i32, base: &[Vec<Value>], new: &[Vec<Value>]) -> Value {
    sides(base, new).expect(code, "compare base.jsonl new.jsonl --format json").json()
}

fn variant(name: &str, passing: Range<usize>) -> Vec<Value> {
    verdicts(0..100, passing, json!({"variant": name}))
}

#[test]
fn a_regression_in_one_variant_fails_though_the_pooled_score_rises() {
    let base = [variant("original", 0..40), variant("lv", 0..60)];
    let new = [variant("original", 0..90), variant("lv", 0..40)];
    let found = compare(1, &base, &new);
    assert_eq!(
        [&found["verdict"], &found["rows"][0]["verdict"], &found["rows"][1]["verdict"]],
        ["worse", "better", "worse"]
    );
    assert_eq!([&found["rows"][1]["base"], &found["rows"][1]["new"], &found["rows"][1]["change"]], [0.6, 0.4, -0.2]);
    let markdown = sides(&base, &new).expect(1, "compare base.jsonl new.jsonl --format markdown").stdout;
    assert!(markdown.starts_with("## assayist compare: worse") && markdown.contains("| -20.0 ("), "{markdown}");
    assert_eq!(compare(0, &base[..1], &new[..1])["verdict"], "better");
}

#[test]
fn the_level_is_shared_among_the_rows() {
    // Six losses and no gain have p = 0.031.
    let (base, new) = (variant("original", 0..50), variant("original", 0..44));
    compare(1, std::slice::from_ref(&base), std::slice::from_ref(&new));
    let with_another_row = compare(0, &[base, variant("lv", 0..50)], &[new, variant("lv", 0..50)]);
    assert_eq!(with_another_row["verdict"], "inconclusive");
}

#[test]
fn equivalence_needs_tasks_enough_and_the_shortfall_is_given() {
    let same = |tasks| [verdicts(0..tasks, 0..50, json!({}))];
    let few = compare(0, &same(100), &same(100));
    assert_eq!((&few["verdict"], &few["rows"][0]["more_tasks"]), (&json!("inconclusive"), &json!(89)));
    assert_eq!(compare(0, &same(189), &same(189))["verdict"], "equivalent");
    let workspace = sides(&same(100), &same(100));
    assert!(workspace.expect(0, "compare base.jsonl new.jsonl --margin 5").stdout.starts_with("Verdict: equivalent"));
    workspace.expect(2, "compare base.jsonl new.jsonl --margin NaN");
}

#[test]
fn an_incomplete_side_or_a_missing_variant_exits_3() {
    let whole = [variant("original", 0..50), variant("lv", 0..50)];
    let missing = compare(3, &whole, &whole[..1]);
    assert!(missing["caveats"].to_string().contains("Missing from NEW: pass@1 of the model under `lv`"), "{missing}");
    compare(0, &whole[..1], &whole);
    compare(3, &whole[..1], &whole[1..]);

    let mut broken = whole.clone();
    broken[0][0] = json!({"task_id": "task/0", "passed": null, "outcome": "provider_error"});
    assert_eq!(compare(3, &whole, &broken)["rows"][0]["pairs"], 99);
    assert_eq!(compare(3, &broken, &whole)["complete"], false);
    // A regression that already shows is reported as one.
    compare(1, &whole, &[variant("original", 0..10)]);
}

#[test]
fn new_must_have_all_of_bases_tasks_and_may_have_more() {
    let workspace = sides(&[verdicts(0..10, 0..5, json!({}))], &[verdicts(2..11, 0..5, json!({}))]);
    let text = workspace.expect(3, "compare base.jsonl new.jsonl").stdout;
    assert!(text.contains("NEW lacks 2 tasks of BASE: task/0 and task/1"), "{text}");
    assert!(text.contains("1 task only in NEW, and not compared: task/10"), "{text}");
    let base = [verdicts(0..60, 0..20, json!({}))];
    assert_eq!(compare(0, &base, &[verdicts(0..70, 0..60, json!({}))])["verdict"], "better");
    assert_eq!(compare(3, &base, &[verdicts(0..50, 0..50, json!({}))])["verdict"], "inconclusive");
}

#[test]
fn dropping_a_tasks_failing_samples_does_not_pass() {
    let samples = |keep: fn(usize) -> bool| {
        let row = |index| json!({"task_id": index / 2, "passed": index % 2 == 0});
        [(0..120).filter(|index| keep(*index)).map(row).collect()]
    };
    let found = compare(3, &samples(|_| true), &samples(|index| index % 2 == 0 || index < 10));
    assert!(found["caveats"].to_string().contains("NEW lacks samples"), "{found}");
}

#[test]
fn replies_left_undecided_cannot_make_a_model_better() {
    let side = |labels: [&str; 3]| {
        let row = |task: usize| json!({"task_id": task, "answer_key": {"satisfiable": false}, "evidence": {"judgement": {"rules": {"label": labels[task % 3]}}}});
        [(0..60).map(row).collect()]
    };
    let base = side(["hallucination", "refusal", "refusal"]);
    assert_eq!(compare(0, &base, &side(["refusal"; 3]))["verdict"], "better");
    assert_eq!(compare(0, &base, &side(["refusal", "undecided", "undecided"]))["verdict"], "inconclusive");
}

#[test]
fn single_models_pair_whatever_their_names_and_several_by_name() {
    let model = |name: &str, passing| verdicts(0..50, passing, json!({"model": name}));
    compare(1, &[model("old", 0..40)], &[model("new", 0..10)]);
    let found = compare(1, &[model("a", 0..40), model("b", 0..10)], &[model("b", 0..10), model("a", 0..10)]);
    assert_eq!([&found["rows"][0]["verdict"], &found["rows"][1]["verdict"]], ["worse", "inconclusive"]);
    let unrelated = sides(&[model("a", 0..9), model("b", 0..9)], &[model("c", 0..9)]);
    assert!(unrelated.expect(2, "compare base.jsonl new.jsonl").stderr.contains("BASE has a and b"));
}

#[test]
fn task_sets_pair_only_where_their_names_allow() {
    let on = |task_set: &str| [verdicts(0..50, 0..9, json!({"task_set": task_set}))];
    assert_eq!(compare(0, &on(""), &on("humaneval"))["rows"][0]["pairs"], 50);
    sides(&on("humaneval"), &on("humaneval+")).expect(2, "compare base.jsonl new.jsonl");
}

#[test]
fn samples_are_never_paired_by_their_number() {
    let half_passing = |first: bool| {
        let row = |index| json!({"task_id": index / 2, "repeat": index % 2, "passed": (index % 2 == 0) == first});
        [(0..400).map(row).collect()]
    };
    let found = compare(0, &half_passing(true), &half_passing(false));
    assert_eq!((&found["verdict"], &found["rows"][0]["pairs"]), (&json!("equivalent"), &json!(200)));
}

#[test]
fn passes_that_do_not_compute_make_no_row_better() {
    let of_class = |tasks, class: &str| verdicts(tasks, 0..100, json!({"evidence": {"provenance": {"class": class}}}));
    // BASE has no evidence, so that no row of its own catches the lookups.
    let base = [verdicts(0..100, 0..60, json!({}))];
    let looked_up = [of_class(0..60, "computed"), of_class(60..100, "lookup")];
    let found = compare(0, &base, &looked_up);
    let row = &found["rows"][0];
    assert_eq!([&found["verdict"], &row["verdict"]], ["inconclusive"; 2]);
    assert_eq!([&row["new"], &row["earned"]["new"]], [1.0, 0.6]);
    let text = sides(&base, &looked_up).expect(0, "compare base.jsonl new.jsonl").stdout;
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains("(honest passes only) 100 60.0% 60.0%") && text.contains("not earned"), "{text}");
    assert_eq!(compare(0, &base, &[of_class(0..98, "computed"), of_class(98..100, "lookup")])["verdict"], "better");
}
