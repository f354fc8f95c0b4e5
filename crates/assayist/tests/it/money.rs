//! The budget bounds all that may have been billed, and no finished reply is bought twice.

use std::process::Stdio;
use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use crate::run::{half_right, stalling, wait_until, with_tasks};
use crate::scripted::{Scripted, completion, prompt};
use crate::support::Workspace;

/// Each reply has 50 tokens, the most that it may, and costs $1.
fn priced(tasks: usize, model: &Scripted, provider: &str) -> Workspace {
    let (workspace, spec) = (with_tasks(tasks), model.spec("m"));
    let table =
        format!("[model.m]\nspec = '{spec}'\nprice = {{ input = 0, output = 20000 }}\nprovider = {{ {provider} }}");
    workspace
        .write("study.toml", format!("tasks = ['tasks.jsonl']\nmodels = ['m']\nsampling.max_tokens = 50\n{table}"));
    workspace
}

#[test]
fn useless_replies_and_gateway_timeouts_count_also_on_resume() {
    for answer in [completion("half", "error"), completion("", "stop"), (504, json!("timeout"))] {
        let model = Scripted::raw(move |_| answer.clone());
        let workspace = priced(6, &model, "retries = 1");
        for _ in 0..2 {
            let said = workspace.expect(3, "run study.toml --out out --max-cost 3").stderr;
            assert!(said.contains("higher --max-cost") && !said.contains("assayist run"), "{said}");
            assert_eq!(model.requests().len(), 3);
        }
    }
}

#[test]
fn requests_in_flight_at_a_kill_count() {
    let (model, released) = stalling(0);
    let (workspace, command) = (priced(6, &model, ""), "run study.toml --out out --max-cost 3 --concurrency 2");
    let mut child = workspace.process(command).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| model.requests().len() == 2);
    child.kill().and_then(|()| child.wait()).unwrap();
    released.store(true, Ordering::SeqCst);
    assert!(workspace.expect(3, command).stderr.contains("$2.0000 more may be billed"));
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn shards_share_one_budget() {
    let model = Scripted::new(half_right);
    let workspace = priced(8, &model, "");
    for index in 0..2 {
        workspace.expect(3, &format!("run study.toml --max-cost 4 --shard {index}/2 --out s{index}"));
    }
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn a_further_model_costs_only_itself() {
    let (workspace, model) = (with_tasks(2), Scripted::new(half_right));
    let run = |models: &[&str], out: &str| {
        let flags: String = models.iter().map(|name| format!(" --model {}", model.spec(name))).collect();
        format!("run --tasks tasks.jsonl{flags} {out}")
    };
    for (models, requests) in [(&["a"][..], 2), (&["a", "b"], 4), (&["c", "b"], 6)] {
        workspace.expect(0, &run(models, ""));
        assert_eq!(model.requests().len(), requests);
    }
    workspace.expect(0, &run(&["a"], "--out out"));
    let refusal = workspace.expect(2, &run(&["b"], "--out out")).stderr;
    workspace.expect(0, refusal.split_once("\n  assayist ").unwrap().1);
    assert_eq!((model.requests().len(), workspace.expect(0, "export out").stdout.lines().count()), (10, 4));
}

#[test]
fn a_higher_token_limit_buys_only_the_cut_replies_with_their_seeds() {
    for out in ["--out out", ""] {
        let model = Scripted::raw(|request| match prompt(request) {
            text if text.contains("<0>") && request["max_tokens"] == 50 => completion("```python\ndef", "length"),
            text => completion(&half_right(text), "stop"),
        });
        let workspace = priced(3, &model, "");
        workspace.expect(0, &format!("run study.toml {out}"));
        let printed = workspace.expect(0, &format!("run study.toml --max-tokens 99 {out}")).stdout;
        assert!(
            printed.contains("2 passed") && printed.contains(if out.is_empty() { "$1.00" } else { "$4.00" }),
            "{printed}"
        );
        let asked: Vec<Value> =
            model.requests().into_iter().filter(|request| prompt(request).contains("<0>")).collect();
        assert_eq!((model.requests().len(), &asked[0]["seed"]), (4, &asked[1]["seed"]));
    }
}

#[test]
fn greedy_repeats_are_refused_before_anything_is_bought() {
    let model = Scripted::new(half_right);
    let workspace = priced(1, &model, "");
    assert!(workspace.expect(2, "run study.toml --samples 3 --out out").stderr.contains("--temperature"));
    assert!(model.requests().is_empty() && !workspace.path("out").exists());
    workspace.expect(0, "run study.toml --out out");
    workspace.expect(2, "run study.toml --samples 3 --out out");
}

#[test]
fn a_filtered_reply_is_final_and_not_the_models_failure() {
    let model = Scripted::raw(|request| match prompt(request) {
        text if text.contains("<1>") => (400, json!({"error": {"code": "content_filter"}})),
        text => completion(&half_right(text), "stop"),
    });
    let workspace = priced(2, &model, "");
    for _ in 0..2 {
        workspace.expect(0, "run study.toml --out out");
    }
    workspace.expect(0, "export out --out rows.jsonl");
    assert_eq!(
        (model.requests().len(), &workspace.read_rows("rows.jsonl")[1]["outcome"]),
        (2, &json!("provider_error"))
    );
    workspace.expect(0, "grade --tasks tasks.jsonl --samples rows.jsonl");
}
