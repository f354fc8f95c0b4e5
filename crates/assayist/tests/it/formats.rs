//! Run folders as earlier releases wrote them. A folder under `tests/formats` is never changed: a new format version
//! adds one, with the study that made it, its exported rows and its figures.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::scripted::Scripted;
use crate::support::Workspace;

/// For each format, a workspace with its files, and its database in `run`.
fn copies() -> Vec<Workspace> {
    let copy = |folder: &Path| {
        let workspace = Workspace::new();
        for name in ["run/run.sqlite", "study.toml", "rows.jsonl", "figures.json"] {
            workspace.write(name, std::fs::read(folder.join(name.trim_start_matches("run/"))).unwrap());
        }
        workspace
    };
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").read_dir().unwrap();
    let copies: Vec<_> = formats.map(|entry| copy(&entry.unwrap().path())).collect();
    assert!(!copies.is_empty());
    copies
}

/// Whether `now` has all that `stored` has. Later versions may add fields and rows.
fn holds(now: &Value, stored: &Value) -> bool {
    match (now, stored) {
        (Value::Object(now), Value::Object(stored)) => {
            stored.iter().all(|(key, stored)| now.get(key).is_some_and(|now| holds(now, stored)))
        }
        (Value::Number(now), Value::Number(stored)) if stored.is_f64() => {
            (now.as_f64().unwrap() - stored.as_f64().unwrap()).abs() < 1e-9
        }
        _ => now == stored,
    }
}

fn assert_holds_each(now: &[Value], stored: &[Value]) {
    assert!(!stored.is_empty());
    for row in stored {
        assert!(now.iter().any(|now| holds(now, row)), "this is lost or changed: {row}");
    }
}

fn exported(workspace: &Workspace) -> Vec<Value> {
    workspace.expect(0, "export run --out now.jsonl");
    workspace.read_rows("now.jsonl")
}

/// What no regrading or resuming may change in the samples that have a reply.
fn answered(workspace: &Workspace) -> Vec<Value> {
    let lasting = ["study", "task_set", "task_id", "model", "variant", "factors", "prompt", "response", "passed"];
    let mut rows = workspace.read_rows("rows.jsonl");
    rows.retain(|row| row["outcome"] != "provider_error");
    for row in &mut rows {
        let is_judged = row["evidence"]["judgement"]["model"].is_object();
        row.as_object_mut().unwrap().retain(|key, _| lasting.contains(&key.as_str()));
        if is_judged {
            row["evidence"] = json!({"judgement": {"model": {}}});
        }
    }
    rows
}

#[test]
fn every_format_reports_its_figures_and_exports_its_fields() {
    for workspace in copies() {
        let report = workspace.expect(0, "report run --format json").json();
        let figures: Value = serde_json::from_str(&workspace.read("figures.json")).unwrap();
        for table in ["scores", "flips"] {
            assert_holds_each(report[table].as_array().unwrap(), figures[table].as_array().unwrap());
        }
        for (id, rows) in figures["tables"].as_object().into_iter().flatten() {
            assert_holds_each(report["tables"][id]["rows"].as_array().unwrap(), rows.as_array().unwrap());
        }
        assert_eq!(workspace.expect(0, "report rows.jsonl --format json").json()["scores"], report["scores"]);
        let (now, stored) = (exported(&workspace), workspace.read_rows("rows.jsonl"));
        assert_eq!(now.len(), stored.len());
        assert_holds_each(&now, &stored);
    }
}

#[test]
fn every_format_is_regraded_to_the_same_verdicts() {
    for workspace in copies() {
        assert!(workspace.expect(3, "regrade run").stderr.contains("a scripted failure"));
        assert_holds_each(&exported(&workspace), &answered(&workspace));
    }
}

#[test]
fn every_format_resumes_with_only_its_failed_call() {
    for workspace in copies() {
        let model = Scripted::new(|_| "I cannot.".to_owned());
        let spec = model.spec("scripted");
        workspace.write("study.toml", workspace.read("study.toml").replace("SERVER", spec.split_once('@').unwrap().1));
        workspace.command("run study.toml --out run").env("SCRIPTED_KEY", "not-a-real-key").assert().success();
        assert_eq!(model.requests().iter().filter(|request| request["model"] == "scripted").count(), 1);
        assert_holds_each(&exported(&workspace), &answered(&workspace));
    }
}

#[test]
fn every_format_asks_an_added_model_the_prompts_that_it_stored() {
    for workspace in copies() {
        let model = Scripted::new(|_| "I cannot.".to_owned());
        let spec = model.spec("added");
        let study = workspace.read("study.toml").replace("SERVER", spec.split_once('@').unwrap().1);
        workspace.write("study.toml", study.replacen("models = [", &format!("models = [\"{spec}\", "), 1));
        workspace.command("run study.toml --out run").env("SCRIPTED_KEY", "not-a-real-key").assert().success();
        let prompts = |rows: Vec<Value>| -> BTreeSet<String> {
            let asked = rows.iter().filter(|row| row["study"] == "robustness" || row["study"] == "hallucination");
            asked.map(|row| json!([row["task_id"], row["variant"], row["prompt"]]).to_string()).collect()
        };
        let mut added = exported(&workspace);
        added.retain(|row| row["model"] == "added");
        assert_eq!(prompts(added), prompts(workspace.read_rows("rows.jsonl")));
    }
}
