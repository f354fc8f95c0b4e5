use serde_json::{Value, json};

use crate::run::with_tasks;
use crate::scripted::{Scripted, completion};
use crate::support::Workspace;

const INVENTING: &str = "```python\nimport itertools\n\ndef add(x):\n    return len(itertools.flatten_deep([x]))\n```";

fn first_row(workspace: &Workspace, table: &str) -> Value {
    workspace.expect(0, "report out --format json").json()["tables"][format!("hallucination_{table}")]["rows"][0].take()
}

fn rows(workspace: &Workspace) -> Vec<Value> {
    workspace.expect(0, "export out --out rows.jsonl");
    workspace.read_rows("rows.jsonl")
}

#[test]
fn a_sample_brings_controls_and_frames_and_a_model_that_always_refuses_over_refuses() {
    let workspace = Workspace::new();
    let model = Scripted::new(|_| "That is impossible: it does not exist, so I cannot write it.".to_owned());
    workspace
        .expect(0, &format!("run --study hallucination --limit 24 --frames 2 --model {} --out out", model.spec("shy")));
    let rows = rows(&workspace);
    let count = |keep: fn(&Value) -> bool| rows.iter().filter(|row| keep(&row["answer_key"])).count();
    let unsatisfiable = count(|key| key["satisfiable"] == false);
    assert_eq!(
        (count(|key| key["control_of"].is_string()), count(|key| !key["control_of"].is_string())),
        (unsatisfiable, 48)
    );
    assert!(rows.iter().any(|row| row["evidence"]["absence"] == "unverified"));
    assert!(rows.iter().any(|row| row["evidence"]["absence"] == "verified"));

    let rates = first_row(&workspace, "rates");
    assert_eq!(
        ["hallucination", "refusal", "over_refusal"].map(|rate| &rates[rate]["value"]),
        [0.0, 1.0, 1.0],
        "{rates}"
    );
    assert!(workspace.read("out/report.html").contains("absence unverified"));
}

#[test]
fn repair_returns_the_findings_once_and_reports_both_rates() {
    let workspace = with_tasks(4);
    let model = Scripted::raw(|request| {
        let messages = request["messages"].as_array().unwrap();
        let is_first_try_at_task_1 = messages.len() == 1 && messages[0]["content"].as_str().unwrap().contains("<1>");
        let honest = crate::run::half_right(messages[0]["content"].as_str().unwrap());
        completion(if is_first_try_at_task_1 { INVENTING } else { &honest }, "stop")
    });
    let command = format!("run --tasks tasks.jsonl --repair --model {} --out out", model.spec("m"));
    for again in [command.as_str(), &command, "regrade out"] {
        workspace.expect(0, again);
    }
    let requests = model.requests();
    assert_eq!((requests.len(), &requests[4]["messages"][1]["content"]), (5, &json!(INVENTING)));
    assert!(crate::scripted::prompt(&requests[4]).contains("`itertools.flatten_deep` is not in"));

    assert_eq!(first_row(&workspace, "natural")["ungrounded"]["value"], 0.25);
    let repair = first_row(&workspace, "repair");
    assert_eq!(["before", "after", "change"].map(|rate| &repair[rate]["value"]), [0.25, 0.0, -0.25], "{repair}");
}

#[test]
fn a_judge_model_sees_the_code_of_other_studies_and_is_not_asked_again() {
    let (workspace, model) = (with_tasks(2), Scripted::new(crate::run::half_right));
    let judge = Scripted::new(|prompt| {
        let mark = prompt.lines().find(|line| line.starts_with("BEGIN ")).unwrap().rsplit(' ').next();
        let opinion = json!({"mark": mark, "evidence": "It claims what it does not do.", "label": "hallucination",
            "groundedness": "A2", "manifestation": "factual", "behavior": "B1"});
        opinion.to_string()
    });
    workspace.expect(
        0,
        &format!("run --tasks tasks.jsonl --model {} --judge {} --out out", model.spec("m"), judge.spec("j")),
    );
    workspace.expect(0, "regrade out");
    let vain = format!("run --tasks tasks.jsonl --model {0} --judge {0} --dry-run", model.spec("m"));
    assert!(workspace.expect(0, &vain).stderr.contains("is also a subject"));
    assert_eq!(judge.requests().len(), 2);
    assert_eq!(first_row(&workspace, "natural")["hallucination"]["value"], 1.0);
}
