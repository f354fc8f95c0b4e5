//! No slip, repeat or merge loses a file or a reply, or passes old results off as new.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::run::{half_right, with_tasks};
use crate::scripted::{Scripted, completion, prompt};

#[test]
fn no_output_replaces_what_a_command_or_its_run_has_read() {
    let workspace = with_tasks(1);
    workspace.write_rows("replies.jsonl", [json!({"task_id": "T/0", "solution": "def add(x): return x"})]);
    workspace.write("study.toml", "tasks = ['tasks.jsonl']\nmodels = ['replay:replies.jsonl']");
    workspace.write("app.py", "print(1)\n");
    workspace.expect(0, "run study.toml --out run");
    for (command, input) in [
        ("export run", "tasks.jsonl"),
        ("export run", "replies.jsonl"),
        ("report run --format json", "study.toml"),
        ("grade --tasks tasks.jsonl --samples replies.jsonl", "replies.jsonl"),
        ("suite export tasks.jsonl", "tasks.jsonl"),
        ("check .", "app.py"),
    ] {
        let before = workspace.read(input);
        let said = workspace.expect(2, &format!("{command} --out run/../{input}")).stderr;
        assert!(said.contains("overwrite the input") && workspace.read(input) == before, "{command}: {said}");
    }
}

#[test]
fn an_edited_recording_is_never_answered_from_the_store() {
    let (workspace, command) = (with_tasks(1), "run --tasks tasks.jsonl --model replay:replies.jsonl --cache");
    let record = |code| workspace.write_rows("replies.jsonl", [json!({"task_id": "T/0", "solution": code})]);
    record("def add(x): return x");
    workspace.expect(0, &format!("{command} --out out"));
    workspace.expect(0, command);
    assert!(workspace.expect(0, command).stderr.contains("Reusing stored replies: 1 from assayist-runs"));
    record("def add(x): return 7");
    assert!(workspace.expect(0, command).stdout.contains("1 wrong"));
    assert!(workspace.expect(2, &format!("{command} --out out")).stderr.contains("replay:replies.jsonl have changed"));
}

#[test]
fn an_agent_whose_script_has_changed_is_another_subject() {
    let workspace = with_tasks(1);
    let script = workspace.write("solve.sh", "exit 0");
    workspace.write("study.toml", format!("[agent.mine]\ncommand = ['true', {script:?}]"));
    let command = "run study.toml --tasks tasks.jsonl --model agent:mine/m --out out";
    workspace.command(command).output().unwrap();
    workspace.write("solve.sh", "exit 1");
    assert!(workspace.expect(2, command).stderr.contains("agent:mine/m have changed"));
}

#[test]
fn two_served_versions_are_two_scores() {
    let model = Scripted::raw(|request| {
        let (status, mut reply) = completion(&half_right(prompt(request)), "stop");
        reply["model"] = json!(if prompt(request).contains("<0>") { "old" } else { "new" });
        (status, reply)
    });
    let workspace = with_tasks(2);
    let printed = workspace.expect(0, &format!("run --tasks tasks.jsonl --model {} --out out", model.spec("m"))).stdout;
    assert!(printed.contains("Several versions"), "{printed}");
    let report = workspace.expect(0, "report out --format json").json();
    let mut names: Vec<_> =
        report["scores"].as_array().unwrap().iter().map(|score| score["model"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["m (new)", "m (old)"]);
}

#[test]
fn merging_keeps_independent_replies_and_drops_repeated_greedy_ones() {
    let asked = AtomicUsize::new(0);
    let model = Scripted::raw(move |request| {
        let draw = if request["temperature"] == 0.0 { 0 } else { asked.fetch_add(1, Ordering::SeqCst) };
        completion(&format!("{} Draw {draw}.", half_right(prompt(request))), "stop")
    });
    for (temperature, rows) in [(1, 4), (0, 2)] {
        let workspace = with_tasks(2);
        let run = format!("run --tasks tasks.jsonl --model {} --temperature {temperature}", model.spec("m"));
        for command in [
            &format!("{run} --out a"),
            &format!("{run} --out b"),
            "merge a b --out all",
            "merge b --out all",
            "merge b a --out reversed",
            "merge reversed --out all",
        ] {
            workspace.expect(0, command);
        }
        workspace.expect(0, &format!("{run} --out all"));
        assert_eq!(workspace.expect(0, "export all").stdout.lines().count(), rows);
    }
}
