use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::scripted::{Scripted, completion, prompt};
use crate::support::Workspace;

/// `count` tasks in `tasks.jsonl`; task N asks for a function that adds N.
pub fn with_tasks(count: usize) -> Workspace {
    let workspace = Workspace::new();
    let task = |n: usize| {
        json!({
            "task_id": format!("T/{n}"),
            "prompt": format!("def add(x):\n    \"\"\"Return x plus <{n}>.\"\"\"\n"),
            "entry_point": "add",
            "canonical_solution": format!("    return x + {n}\n"),
            "test": format!("def check(candidate):\n    assert candidate(1) == {}\n", n + 1),
        })
    };
    workspace.write_rows("tasks.jsonl", (0..count).map(task));
    workspace
}

fn number_in(prompt: &str) -> usize {
    prompt.split(['<', '>']).nth(1).unwrap().parse().unwrap()
}

/// Right on even tasks, wrong on odd ones.
pub fn half_right(prompt: &str) -> String {
    format!("Here:\n```python\ndef add(x):\n    return x + {}\n```", number_in(prompt) / 2 * 2)
}

pub fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..12_000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

/// Answers `quickly` requests, and holds the others until the flag is set.
pub fn stalling(quickly: usize) -> (Scripted, Arc<AtomicBool>) {
    let (released, seen) = (Arc::new(AtomicBool::new(false)), AtomicUsize::new(0));
    let flag = Arc::clone(&released);
    let model = Scripted::new(move |prompt| {
        if seen.fetch_add(1, Ordering::SeqCst) >= quickly {
            wait_until(|| flag.load(Ordering::SeqCst));
        }
        half_right(prompt)
    });
    (model, released)
}

fn command(model: &Scripted, flags: &str) -> String {
    format!("run --tasks tasks.jsonl --model {} --out out {flags}", model.spec("m"))
}

fn score(workspace: &Workspace) -> Value {
    workspace.expect(0, "report out --format json").json()["scores"][0].clone()
}

fn exported(workspace: &Workspace) -> Vec<Value> {
    workspace.expect(0, "export out --out rows.jsonl");
    workspace.read_rows("rows.jsonl")
}

#[test]
fn a_run_grades_reports_exports_and_regrades() {
    let (workspace, model) = (with_tasks(6), Scripted::new(half_right));
    let printed = workspace.expect(0, &command(&model, ""));
    assert!(
        printed.stdout.contains("50.0") && printed.stdout.trim_end().ends_with("report.html"),
        "{}",
        printed.stdout
    );
    assert!(workspace.read("out/report.html").contains("<html"));
    assert_eq!(score(&workspace)["outcomes"], json!({"passed": 3, "wrong_answer": 3}));

    let rows = exported(&workspace);
    assert_eq!(
        (&rows[1]["task_id"], &rows[1]["model"], &rows[1]["passed"]),
        (&json!("T/1"), &json!("m"), &json!(false))
    );
    assert!(rows[1]["response"].as_str().unwrap().starts_with("Here:"));

    workspace.expect(0, "regrade out");
    workspace.expect(0, &command(&model, ""));
    assert_eq!((model.requests().len(), exported(&workspace)), (6, rows));
}

#[test]
fn after_a_kill_only_the_requests_in_flight_are_repeated() {
    let (workspace, (model, released)) = (with_tasks(10), stalling(4));
    let mut child = workspace.process(&command(&model, "--concurrency 2")).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| model.requests().len() == 6);
    assert!(workspace.expect(2, &command(&model, "")).stderr.contains("another assayist"));
    child.kill().unwrap();
    child.wait().unwrap();
    released.store(true, Ordering::SeqCst);

    workspace.expect(0, &command(&model, "--concurrency 5"));
    assert_eq!((model.requests().len(), &score(&workspace)["graded"]), (12, &json!(10)));
}

/// The tests may themselves run under `nohup`, which a child inherits.
fn heeding_hang_ups(command: &std::process::Command) -> std::process::Command {
    let script =
        "import os, signal, sys; signal.signal(signal.SIGHUP, signal.SIG_DFL); os.execv(sys.argv[1], sys.argv[1:])";
    let mut wrapped = std::process::Command::new("python3");
    wrapped.args(["-c", script]).arg(command.get_program()).args(command.get_args());
    wrapped.current_dir(command.get_current_dir().unwrap());
    wrapped.envs(command.get_envs().map(|(name, value)| (name, value.unwrap())));
    wrapped
}

#[test]
fn a_signal_keeps_the_replies_in_flight_and_prints_how_to_resume() {
    for signal in ["-INT", "-TERM", "-HUP"] {
        let (workspace, (model, released)) = (with_tasks(10), stalling(4));
        let log = std::fs::File::create(workspace.path("log")).unwrap();
        let mut child =
            heeding_hang_ups(&workspace.process(&command(&model, "--concurrency 2"))).stderr(log).spawn().unwrap();
        wait_until(|| model.requests().len() == 6);
        assert!(
            std::process::Command::new("sh")
                .arg("-c")
                .arg(format!("kill {signal} {}", child.id()))
                .status()
                .unwrap()
                .success()
        );
        wait_until(|| workspace.read("log").contains("Stopping"));
        released.store(true, Ordering::SeqCst);
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(workspace.read("log").contains(&format!("assayist {}", command(&model, "--concurrency 2"))));

        workspace.expect(0, &command(&model, ""));
        assert_eq!(model.requests().len(), 10);
    }
}

#[test]
fn models_and_samples_may_be_added_and_other_changes_are_refused_by_name() {
    let (workspace, model) = (with_tasks(2), Scripted::new(half_right));
    workspace.expect(0, &command(&model, ""));
    let grown = format!("--samples 3 --temperature 0 --model {}", model.spec("n"));
    workspace.expect(0, &command(&model, &grown));
    assert_eq!((model.requests().len(), exported(&workspace).len()), (12, 12));

    assert!(
        workspace
            .expect(2, &command(&model, &format!("{grown} --seed 7")))
            .stderr
            .contains("`seed` was 0 and is now 7")
    );
    workspace.write("tasks.jsonl", workspace.read("tasks.jsonl").replace("== 1", "== 100"));
    assert!(workspace.expect(2, &command(&model, &grown)).stderr.contains("tasks `tasks` has changed"));
    assert!(workspace.expect(2, "regrade out").stderr.contains("other tasks"));
    assert_eq!(exported(&workspace).len(), 12);
}

#[test]
fn a_provider_error_leaves_the_denominator_and_is_asked_again() {
    let (workspace, broken) = (with_tasks(4), AtomicBool::new(true));
    let model = Scripted::raw(move |request| match number_in(prompt(request)) {
        1 if broken.swap(false, Ordering::SeqCst) => (400, json!({"error": {"message": "no"}})),
        3 => completion("```python\ndef add(x):\n    return (", "length"),
        _ => completion(&half_right(prompt(request)), "stop"),
    });
    assert!(workspace.expect(3, &command(&model, "")).stderr.contains("To resume"));
    let outcomes: Vec<_> = exported(&workspace).iter().map(|row| row["outcome"].clone()).collect();
    assert_eq!(outcomes, ["passed", "provider_error", "passed", "truncated"]);
    workspace.expect(0, &command(&model, ""));
    assert_eq!((model.requests().len(), &score(&workspace)["graded"]), (5, &json!(4)));
}

/// Each reply costs $0.50, and could cost $1.
fn priced(workspace: &Workspace, model: &Scripted) {
    let spec = model.spec("m");
    let study = format!("tasks = ['tasks.jsonl']\nmodels = ['{spec}']\nsampling.max_tokens = 100\n");
    workspace.write("study.toml", format!("{study}[model.'{spec}']\nprice = {{ input = 0, output = 10000 }}\n"));
}

#[test]
fn a_budget_is_never_passed_and_a_higher_one_resumes() {
    let (workspace, model) = (with_tasks(10), Scripted::new(half_right));
    priced(&workspace, &model);
    assert!(workspace.expect(3, "run study.toml --out out --max-cost 3").stderr.contains("raise --max-cost"));
    assert_eq!(model.requests().len(), 5);
    workspace.expect(3, "run study.toml --out out --max-cost 3");
    assert!(workspace.expect(0, "run study.toml --out out --dry-run").stdout.contains("5 requests in all"));
    assert!(workspace.expect(0, "run study.toml --out out --max-cost 6").stdout.contains("$5.00"));
    assert_eq!(model.requests().len(), 10);
    assert!(workspace.expect(2, &command(&model, "--max-cost 3")).stderr.contains("needs the price"));
}

#[test]
fn a_dry_run_sends_and_stores_nothing() {
    let (workspace, model) = (with_tasks(10), Scripted::new(half_right));
    priced(&workspace, &model);
    let printed =
        workspace.expect(0, "run study.toml --out out --dry-run --temperature 1 --samples 2 --limit 4").stdout;
    assert!(printed.contains("8 requests in all") && printed.contains("at most $8.00"), "{printed}");
    assert!(model.requests().is_empty() && !workspace.path("out").exists());
}

#[test]
fn the_reply_cache_is_opt_in_and_repeats_are_fresh() {
    let (workspace, model) = (with_tasks(2), Scripted::new(half_right));
    let steps = [
        ("a", "--cache", 2),
        ("b", "--cache", 2),
        ("c", "", 4),
        ("d", "--cache --samples 2 --temperature 0", 6),
        ("e", "--cache --max-tokens 99", 8),
    ];
    for (out, flags, requests) in steps {
        workspace.expect(0, &format!("run --tasks tasks.jsonl --model {} --out {out} {flags}", model.spec("m")));
        assert_eq!(model.requests().len(), requests, "{out}");
    }
}

#[test]
fn a_limit_draws_by_seed_and_not_by_row_order() {
    let (workspace, model) = (with_tasks(30), Scripted::new(half_right));
    let drawn = |seed: u32| {
        let _ = std::fs::remove_dir_all(workspace.path("out"));
        workspace.expect(0, &command(&model, &format!("--limit 5 --seed {seed}")));
        exported(&workspace).iter().map(|row| row["task_id"].clone()).collect::<Vec<_>>()
    };
    let first = drawn(1);
    workspace.write_rows("tasks.jsonl", workspace.read_rows("tasks.jsonl").into_iter().rev());
    assert_eq!((first.len(), &first), (5, &drawn(1)));
    assert_ne!(first, drawn(2));
}

#[test]
fn credentials_in_a_url_are_neither_stored_nor_shown() {
    let (workspace, model) = (with_tasks(1), Scripted::new(half_right));
    let printed = workspace.expect(0, &command(&model, "").replace("http://", "http://user:hunter2@"));
    let stored = String::from_utf8_lossy(&std::fs::read(workspace.path("out/run.sqlite")).unwrap()).into_owned();
    for text in [printed.stdout, printed.stderr, stored, workspace.read("out/report.html")] {
        assert!(!text.contains("hunter2"));
    }
}

#[test]
fn tasks_that_a_study_cannot_use_are_refused_or_warned_of() {
    let warning = |arguments| with_tasks(1).expect(0, &format!("run {arguments} --model openai:m --dry-run")).stderr;
    let refused =
        with_tasks(1).expect(2, "run --study hallucination --tasks tasks.jsonl --model openai:m --dry-run").stderr;
    assert!(refused.contains("the hallucination study cannot use"), "{refused}");
    assert!(
        warning("--study hallucination --tasks tasks.jsonl --tasks impossible --limit 1")
            .contains("the hallucination study cannot use")
    );
    assert!(warning("--tasks impossible --limit 1").contains("--study hallucination"));
    assert!(!warning("--tasks tasks.jsonl").contains("warning"));
}

#[test]
fn bad_input_is_named_before_a_folder_is_made() {
    let workspace = with_tasks(1);
    workspace.write("typo.toml", "\nsampels = 2");
    for (arguments, named) in [
        ("missing.toml", "missing.toml"),
        ("typo.toml", "typo.toml:2: `sampels` is not known here; did you mean `samples`?"),
        ("--tasks nowhere.jsonl", "nowhere.jsonl"),
        ("--tasks tasks.jsonl --model opnai:x", "opnai"),
        ("--tasks tasks.jsonl --samples 0", "`samples` must be at least 1"),
    ] {
        let stderr = workspace.expect(2, &format!("run {arguments} --out out")).stderr;
        assert!(stderr.contains(named) && !workspace.path("out").exists(), "{stderr}");
    }
    assert!(workspace.expect(2, "export nowhere").stderr.contains("not a run folder"));
}

#[test]
fn the_example_plans_and_the_schema_is_current() {
    let workspace = Workspace::new();
    let examples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let schema: Value = serde_json::from_slice(&std::fs::read(examples.join("study.schema.json")).unwrap()).unwrap();
    assert_eq!(workspace.expect(0, "schema").json(), schema, "run: assayist schema > examples/study.schema.json");
    let output = workspace.command("run --dry-run").arg(examples.join("starter.toml")).assert().success();
    assert!(String::from_utf8_lossy(&output.get_output().stdout).contains("12 requests in all"));
}
