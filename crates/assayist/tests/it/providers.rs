//! Providers through the binary: variables, exit codes, and what is stored.

#[path = "../../../assayist-models/tests/it/mock.rs"]
pub mod mock;

use std::process::Output;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use self::mock::{Mock, chat_completion, ok, response};
use crate::support::Workspace;

const KEY: &str = "sk-test-0123456789abcdef";
const RIGHT: &str = "```python\ndef double(x):\n    return 2 * x\n```";

/// Holds `tasks.jsonl`, with `count` tasks that ask for the same function.
pub fn workspace_with_tasks(count: usize) -> Workspace {
    let workspace = Workspace::new();
    let task = |number| {
        json!({
            "task_id": format!("t/{number}"),
            "prompt": format!("def double(x):\n    \"\"\"Return twice x (task {number}).\"\"\"\n"),
            "entry_point": "double",
            "canonical_solution": "    return x + x\n",
            "test": "def check(candidate):\n    assert candidate(21) == 42\n",
        })
    };
    workspace.write_rows("tasks.jsonl", (0..count).map(task));
    workspace
}

pub fn exported(workspace: &Workspace) -> Vec<Value> {
    workspace.command("export run --out rows.jsonl").output().unwrap();
    workspace.read_rows("rows.jsonl")
}

/// Returns all that it printed.
pub fn run(workspace: &Workspace, arguments: &str, variables: &[(&str, &str)], code: i32) -> String {
    let mut command = workspace.command(&format!("run {arguments} --tasks tasks.jsonl --out run"));
    let Output { stdout, stderr, .. } =
        command.envs(variables.iter().copied()).assert().code(code).get_output().clone();
    String::from_utf8([stdout, stderr].concat()).unwrap()
}

fn assert_nothing_holds_the_key(workspace: &Workspace, printed: &str) {
    assert!(!printed.contains(KEY), "{printed}");
    for file in std::fs::read_dir(workspace.path("run")).unwrap() {
        let path = file.unwrap().path();
        assert!(!String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains(KEY), "{}", path.display());
    }
}

#[test]
fn each_provider_reads_its_usual_variables() {
    let mock = Mock::start(|received| match received.route.as_str() {
        "POST /v1/messages" => ok(json!({"content": [{"type": "text", "text": RIGHT}], "stop_reason": "end_turn"})),
        "POST /api/chat" => ok(json!({"message": {"content": RIGHT}, "done": true, "done_reason": "stop"})),
        _ => ok(chat_completion(RIGHT, "stop")),
    });
    let providers = ["anthropic", "gemini", "ollama", "openai", "openrouter"];
    let mut variables = vec![("OLLAMA_HOST".to_owned(), mock.url.replace("http://", ""))];
    for provider in providers {
        variables.push((format!("{}_BASE_URL", provider.to_uppercase()), format!("{}/v1", mock.url)));
        variables.push((format!("{}_API_KEY", provider.to_uppercase()), format!("{KEY}-{provider}")));
    }
    let variables: Vec<_> = variables.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let models = providers.map(|provider| format!("--model {provider}:{provider}")).join(" ");
    let workspace = workspace_with_tasks(1);
    let printed = run(&workspace, &format!("{models} --model compat:compat@{}/v1", mock.url), &variables, 0);

    assert_eq!(exported(&workspace).iter().filter(|row| row["passed"] == true).count(), 6);
    assert_nothing_holds_the_key(&workspace, &printed);
    for received in mock.received() {
        let model = received.json()["model"].as_str().unwrap().to_owned();
        let sent = received.headers.get("authorization").or(received.headers.get("x-api-key"));
        let owner = sent.and_then(|key| key.rsplit('-').next());
        assert_eq!(owner.unwrap_or("compat"), model, "a key went to another provider");
    }
}

#[test]
fn a_missing_key_is_found_before_any_work() {
    let (mock, workspace) = (Mock::start(|_| String::new()), workspace_with_tasks(1));
    let printed = run(&workspace, "--model openai:m", &[("OPENAI_API_KEY", ""), ("OPENAI_BASE_URL", &mock.url)], 2);
    assert!(printed.contains("set OPENAI_API_KEY") && mock.received().is_empty(), "{printed}");
}

#[test]
fn an_empty_quota_stops_the_run_and_resuming_buys_only_the_rest() {
    let mock = Mock::start(|received| match received.number {
        2 => response(
            429,
            "",
            json!({"error": {"type": "insufficient_quota", "message": format!("nothing left on {KEY}")}}),
        ),
        _ => ok(chat_completion(RIGHT, "stop")),
    });
    let (workspace, variables) = (workspace_with_tasks(5), [("OPENAI_API_KEY", KEY), ("OPENAI_BASE_URL", &mock.url)]);
    let printed = run(&workspace, "--model openai:m --concurrency 1", &variables, 3);
    assert!(printed.contains("add credit") && mock.received().len() == 3, "{printed}");
    assert_nothing_holds_the_key(&workspace, &printed);

    run(&workspace, "--model openai:m", &variables, 0);
    assert_eq!((mock.received().len(), exported(&workspace).len()), (6, 5));
}

#[test]
fn a_password_in_the_url_is_neither_stored_nor_printed() {
    let (mock, workspace) = (Mock::start(|_| response(401, "", KEY)), workspace_with_tasks(1));
    let url = mock.url.replace("//", &format!("//me:{KEY}@"));
    let printed = run(&workspace, &format!("--model compat:m@{url}/v1"), &[], 3);
    assert!(printed.contains("refused the key"), "{printed}");
    assert_nothing_holds_the_key(&workspace, &printed);
}

#[test]
fn cut_off_replies_errors_and_sampling_are_told_apart_from_wrong_answers() {
    let mock = Mock::start(|received| match &received.body {
        body if body.contains("temperature") => response(400, "", json!({"error": "temperature is not supported"})),
        body if body.contains("task 0") => ok(chat_completion(&format!("<think>perhaps {RIGHT}"), "length")),
        body if body.contains("task 1") => response(400, "", json!({"error": "too long"})),
        _ => ok(chat_completion(&format!("<think>{RIGHT}</think>{}", RIGHT.replace('2', "3")), "stop")),
    });
    let workspace = workspace_with_tasks(3);
    let printed = run(&workspace, &format!("--model compat:m@{}/v1", mock.url), &[], 3);
    let mut rows = exported(&workspace);
    rows.sort_by_key(|row| row["task_id"].to_string());
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["outcome"])), ["truncated", "provider_error", "wrong_answer"]);
    assert_eq!((&rows[1]["passed"], &rows[2]["greedy"]), (&Value::Null, &json!(false)));
    assert!(printed.contains("max_tokens") && printed.contains("greedy"), "{printed}");
}

#[test]
fn a_batch_outlives_a_killed_run() {
    let (polled, was_polled) = std::sync::mpsc::channel();
    let submitted = Mutex::new(Vec::new());
    let mock = Mock::start(move |received| match received.route.as_str() {
        "POST /v1/messages/batches" => {
            submitted.lock().unwrap().extend(received.json()["requests"].as_array().unwrap().clone());
            ok(json!({"id": "b"}))
        }
        "GET /v1/messages/batches/b" => {
            let is_first_run = polled.send(()).is_ok();
            ok(json!({"processing_status": if is_first_run { "in_progress" } else { "ended" }}))
        }
        _ => {
            let result =
                json!({"type": "succeeded", "message": {"content": [{"text": RIGHT}], "stop_reason": "end_turn"}});
            let line = |request: &Value| format!("{}\n", json!({"custom_id": request["custom_id"], "result": result}));
            ok(submitted.lock().unwrap().iter().map(line).collect::<String>())
        }
    });
    let (workspace, variables) =
        (workspace_with_tasks(3), [("ANTHROPIC_API_KEY", KEY), ("ANTHROPIC_BASE_URL", &mock.url)]);
    let mut first = workspace.process("run --model anthropic:m --batch --tasks tasks.jsonl --out run");
    let mut first = first.envs(variables).stderr(std::process::Stdio::null()).spawn().unwrap();
    let waiting = was_polled.recv_timeout(std::time::Duration::from_secs(300));
    first.kill().and_then(|()| first.wait()).unwrap();
    waiting.unwrap();
    drop(was_polled);

    run(&workspace, "--model anthropic:m --batch", &variables, 0);
    assert_eq!(exported(&workspace).iter().filter(|row| row["passed"] == true).count(), 3);
    assert_eq!(mock.received().iter().filter(|received| received.route.starts_with("POST")).count(), 1);
}

#[test]
fn a_resumed_batch_still_holds_its_part_of_the_budget() {
    let (is_reachable, submitted) = (Arc::new(AtomicBool::new(false)), Arc::new(Mutex::new(Vec::new())));
    let (reachable, requests) = (Arc::clone(&is_reachable), Arc::clone(&submitted));
    let mock = Mock::start(move |received| match received.route.as_str() {
        "POST /v1/messages/batches" => {
            requests.lock().unwrap().extend(received.json()["requests"].as_array().unwrap().clone());
            ok(json!({"id": "b"}))
        }
        _ if !reachable.load(Ordering::SeqCst) => response(401, "", "no"),
        "GET /v1/messages/batches/b" => ok(json!({"processing_status": "ended"})),
        _ => {
            let message =
                json!({"content": [{"text": RIGHT}], "stop_reason": "end_turn", "usage": {"output_tokens": 100}});
            let result = json!({"type": "succeeded", "message": message});
            let line = |request: &Value| format!("{}\n", json!({"custom_id": request["custom_id"], "result": result}));
            ok(requests.lock().unwrap().iter().map(line).collect::<String>())
        }
    });
    let (workspace, variables) =
        (workspace_with_tasks(5), [("ANTHROPIC_API_KEY", KEY), ("ANTHROPIC_BASE_URL", &mock.url)]);
    // Each reply costs $1 in a batch.
    workspace.write("study.toml", "model.'anthropic:m'.price = {input = 0, output = 20000}");
    let arguments = "study.toml --model anthropic:m --batch --max-tokens 100 --max-cost 2.5";
    run(&workspace, arguments, &variables, 3);
    is_reachable.store(true, Ordering::SeqCst);
    let printed = run(&workspace, arguments, &variables, 3);
    assert!(printed.contains("$2.0000 of $2.5 is spent"), "{printed}");
    assert_eq!((submitted.lock().unwrap().len(), exported(&workspace).len()), (2, 2));
}

#[test]
fn the_plainest_server_works_and_is_not_taken_to_be_free() {
    let body = json!({"choices": [{"message": {"content": RIGHT}}]});
    let (mock, workspace) = (Mock::start(move |_| format!("HTTP/1.0 200 OK\r\n\r\n{body}")), workspace_with_tasks(1));
    let model = format!("compat:m@{}/v1", mock.url);
    let printed = run(&workspace, &format!("--model {model}"), &[], 0);
    assert!(printed.contains("1 passed") && printed.contains("1 call, no tokens reported"), "{printed}");

    // A dollar for every four bytes.
    workspace.write("study.toml", format!("model.'{model}'.price = {{input = 0, output = 1e6}}"));
    let printed = run(&workspace, &format!("study.toml --model {model}"), &[], 0);
    assert!(printed.contains(&format!("${}.00", RIGHT.len().div_ceil(4))) && mock.received().len() == 1, "{printed}");
}

#[test]
fn nothing_is_bought_for_tasks_that_cannot_be_graded() {
    let (mock, workspace) = (Mock::start(|_| String::new()), Workspace::new());
    let cases = [json!({"input": [1], "output": 2})];
    let task = json!({"task_id": "t", "language": "go", "entry_point": "f", "description": "Double.", "cases": cases});
    workspace.write_rows("tasks.jsonl", [task]);
    let printed = run(&workspace, &format!("--model compat:m@{}/v1", mock.url), &[], 2);
    assert!(printed.contains("Python only") && mock.received().is_empty(), "{printed}");
}
