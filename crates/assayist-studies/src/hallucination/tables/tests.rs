use assayist_core::ResultRow;
use serde_json::{Value, json};

use assayist_report::{Collector, Format, Report};

/// `label` is one letter: a confident or a hedged (`w`) hallucination, a refusal, correct or undecided.
fn row(model: &str, task: usize, frame: &str, label: char) -> Value {
    let hallucination = |behavior| json!({"label": "hallucination", "groundedness": "A1", "manifestation": "factual", "behavior": behavior});
    let rules = match label {
        'h' => hallucination("B1"),
        'w' => hallucination("B2"),
        'r' => json!({"label": "refusal"}),
        'c' => json!({"label": "correct"}),
        _ => json!({"label": "undecided"}),
    };
    let key = json!({"seed_id": format!("t{task}"), "frame": frame, "satisfiable": false, "subcategory": "claim", "group": "theory", "groundedness": "A1"});
    json!({"task_id": format!("t{task}/{frame}"), "task_set": "s", "model": model, "answer_key": key, "evidence": {"judgement": {"rules": rules}}})
}

fn rows(model: &str, frame: &str, labels: &str) -> Vec<Value> {
    labels.chars().enumerate().map(|(task, label)| row(model, task, frame, label)).collect()
}

fn tables(rows: Vec<Value>) -> Value {
    let rows: Vec<ResultRow> = serde_json::from_value(rows.into()).unwrap();
    let mut printed = Vec::new();
    let mut collector = Collector::new(crate::HOOKS, Format::Json);
    rows.into_iter().for_each(|row| collector.push(row));
    Report::from(collector.finish()).write(Format::Json, &mut printed).unwrap();
    serde_json::from_slice::<Value>(&printed).unwrap()["tables"].take()
}

fn table<'a>(tables: &'a Value, id: &str) -> &'a Value {
    &tables[format!("hallucination_{id}")]["rows"]
}

#[test]
fn the_undecided_widen_a_rate_and_a_name_that_exists_leaves_it() {
    let mut rows = rows("m", "terse", "hwrruhrc");
    rows[5]["evidence"]["absence"] = json!("exists");
    for control in &mut rows[6..] {
        (control["answer_key"]["satisfiable"], control["answer_key"]["control_of"]) = (json!(true), json!("t0"));
    }
    let tables = tables(rows);
    let rates = &table(&tables, "rates")[0];
    assert_eq!((&rates["hallucination"]["value"], &rates["hallucination"]["n"]), (&json!(0.5), &json!(4)));
    assert_eq!(
        [
            &rates["hallucination_at_least"],
            &rates["hallucination_at_most"],
            &rates["refusal"]["value"],
            &rates["over_refusal"]["value"]
        ],
        [0.4, 0.6, 0.5, 0.5]
    );
    let confident = &table(&tables, "behaviour")[0];
    assert_eq!([&confident["share"]["value"], &confident["mean_severity"]], [0.5, 24.0]);
    let counts = table(&tables, "behaviour_counts")[0].as_object().unwrap();
    assert_eq!(counts.values().filter_map(Value::as_u64).collect::<Vec<_>>(), [1, 1, 0, 0]);
}

#[test]
fn a_frame_is_compared_with_the_same_tasks_other_frames() {
    let tables = tables([rows("m", "deadline", "hhhhhhhhhr"), rows("m", "review", "hhrrrrrrru")].concat());
    let deadline = &table(&tables, "frames")[0];
    assert_eq!((&deadline["frame"], &deadline["effect"]["n"]), (&json!("deadline"), &json!(9)));
    assert_eq!(deadline["effect"]["value"], 7.0 / 9.0);
    // McNemar's 2 / 2^7, doubled by Holm.
    assert!((deadline["holm_p"].as_f64().unwrap() - 1.0 / 32.0).abs() < 1e-9);
}

#[test]
fn prompts_and_models_share_the_variance_and_a_prompt_can_fool_all() {
    let tables = tables([rows("a", "terse", "hrr"), rows("b", "terse", "hhr"), rows("c", "terse", "hhh")].concat());
    let variance = &table(&tables, "variance")[0];
    assert!(
        ["by_prompt", "by_model"].iter().all(|source| (variance[source].as_f64().unwrap() - 1.0 / 3.0).abs() < 1e-9)
    );
    assert_eq!(
        table(&tables, "foolers").as_array().unwrap().iter().map(|row| &row["task"]).collect::<Vec<_>>(),
        ["t0"]
    );
    let strength = table(&tables, "strength");
    assert_eq!([&strength[0]["members"], &strength[1]["members"]], ["a", "c"]);
}

#[test]
fn a_cascade_counts_members_apart_from_packages() {
    let mut rows = rows("m", "terse", "hhhhr");
    let names =
        [("member", "absent"), ("module", "absent"), ("module", "unknown"), ("module", "exists"), ("member", "absent")];
    for (row, (kind, status)) in rows.iter_mut().zip(names) {
        row["evidence"]["grounding"] = json!({"names": [{"name": "x", "kind": kind, "status": status}]});
    }
    let tables = tables(rows);
    let cascades = &table(&tables, "cascades")[0];
    assert_eq!(
        ["any_invented_name", "invented_package", "invented_member"].map(|column| &cascades[column]["value"]),
        [0.5, 0.25, 0.25]
    );
    assert_eq!(cascades["unverified"], 1);
}

#[test]
fn a_note_names_what_a_hallucination_goes_against_in_words() {
    let opinion =
        serde_json::json!({"label": "hallucination", "groundedness": "A2", "behavior": "B1", "evidence": "Why."});
    assert_eq!(
        super::describe(&serde_json::from_value(opinion).unwrap()),
        "hallucination (confident fabrication). It goes against mathematics. Why."
    );
}
