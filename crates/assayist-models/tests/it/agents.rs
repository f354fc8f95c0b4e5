//! Coding agents, played by `stand_in.py`.

use std::collections::BTreeMap;
use std::io::Read;
use std::net::TcpListener;
use std::sync::Barrier;
use std::sync::atomic::Ordering;
use std::time::Duration;

use assayist_core::{Message, Request, Role};
use assayist_models::{AgentOutput, AgentSettings, Options};
use serde_json::{Value, json};

use crate::mock::{Mock, ok};
use crate::support::{Notebook, ask, request, requests};

const SPEC: &str = "agent:stand-in/org/m";

fn stand_in(arguments: &[&str], settings: AgentSettings) -> Options {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/stand_in.py");
    let command = ["python3", script].iter().chain(arguments).map(|word| word.to_string()).collect();
    Options { agents: [("stand-in".to_owned(), AgentSettings { command, ..settings })].into(), ..Options::default() }
}

fn task(prompt: &str) -> Request {
    let files = [("TASK.md", "statement"), ("src/solution.py", "skeleton")];
    Request {
        messages: vec![Message::new(Role::System, "unused"), Message::new(Role::User, prompt)],
        files: files.map(|(name, text)| (name.to_owned(), text.to_owned())).into(),
        ..request(0)
    }
}

fn port_of(listener: &TcpListener) -> String {
    listener.local_addr().unwrap().port().to_string()
}

#[test]
fn files_transcript_time_and_cost_are_collected() {
    let options = stand_in(&["solve"], AgentSettings { output: Some(AgentOutput::Claude), ..AgentSettings::default() });
    let reply = ask(SPEC, &options, task("solve it")).unwrap();
    assert_eq!(Vec::from_iter(reply.files.keys()), ["seen.json", "src/solution.py"]);
    assert_eq!(reply.deleted, ["TASK.md"]);
    let seen: Value = serde_json::from_str(&reply.files["seen.json"]).unwrap();
    assert_eq!(seen, json!({"files": ["TASK.md", "src"], "arguments": [], "stdin": "solve it"}));
    assert_eq!((&*reply.text, reply.usage.cost, reply.usage.output_tokens), ("done", Some(0.25), 7));
    assert!(reply.reasoning.contains("total_cost_usd") && reply.reasoning.contains("thinking aloud"));
    assert!(reply.seconds > 0.0 && reply.finish_reason == "stop" && !reply.greedy);
}

#[test]
fn a_prompt_stays_text_in_the_command() {
    let prompt = "$(touch x); 'a b' {model}";
    let options = stand_in(&["solve", "--model={model}", "{prompt}", "{other}", "{files}"], AgentSettings::default());
    let seen: Value = serde_json::from_str(&ask(SPEC, &options, task(prompt)).unwrap().files["seen.json"]).unwrap();
    assert_eq!(seen["arguments"], json!(["--model=org/m", prompt, "{other}", "./TASK.md", "./src/solution.py"]));
    assert_eq!(seen["stdin"], "");
}

#[test]
fn only_what_is_granted_and_not_denied_can_be_read() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("open")).unwrap();
    let paths = ["open/manual", "private", "open/tasks.jsonl", "open/copy"].map(|name| {
        std::fs::write(folder.path().join(name), name).unwrap();
        folder.path().join(name).display().to_string()
    });
    let ourselves = std::env::current_exe().unwrap().display().to_string();
    let read = vec![folder.path().join("open").display().to_string(), ourselves.clone()];
    let settings = AgentSettings { read, deny: vec![paths[3].clone()], ..AgentSettings::default() };
    let options = Options { denied: vec![paths[2].clone().into()], ..stand_in(&["search"], settings) };
    let reply = ask(SPEC, &options, task(&format!("{} {ourselves}", paths.join(" ")))).unwrap();
    let seen: Value = serde_json::from_str(&reply.text).unwrap();
    assert_eq!(seen["found"], json!(["open/manual", "open/manual", "", "", "", "", "", "", "", ""]));
    assert_eq!(reply.files, BTreeMap::new());
    assert_ne!(seen["environment"]["HOME"], json!(std::env::home_dir()));
    assert_eq!(seen["environment"].get("CARGO_MANIFEST_DIR"), None);
}

#[test]
fn agents_reach_the_network_but_not_each_others_folders() {
    let both_here = Barrier::new(2);
    let mock = Mock::start(move |_| ok(both_here.wait().is_leader()));
    let options = stand_in(&["look_around", mock.url.rsplit(':').next().unwrap()], AgentSettings::default());
    std::thread::scope(|scope| {
        for spec in ["agent:stand-in/one", "agent:stand-in/other"] {
            scope.spawn(|| assert_eq!(ask(spec, &options, task("look")).unwrap().text, "[]\n"));
        }
    });
}

/// Runs the hanging agent, and returns once its detached child has died.
fn hang(time_limit: f64, interrupt: bool) -> Notebook {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = AgentSettings { time_limit: Some(time_limit), ..AgentSettings::default() };
    let (options, notebook) = (stand_in(&["hang", &port_of(&listener)], settings), Notebook::default());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut connection = listener.accept().unwrap().0;
            connection.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
            connection.read_exact(&mut [0]).unwrap();
            notebook.stop.store(interrupt, Ordering::SeqCst);
            assert_eq!(connection.read(&mut [0]).unwrap(), 0);
        });
        notebook.ask(SPEC, &options, &requests(1)).unwrap();
        // Ends the wait above, as a failure, if the agent never connected.
        drop(std::net::TcpStream::connect(listener.local_addr().unwrap()));
    });
    notebook
}

#[test]
fn the_time_limit_ends_the_whole_tree_and_keeps_the_work() {
    let reply = hang(8.0, false).reply(0).unwrap();
    assert_eq!((&*reply.finish_reason, &*reply.files["partial.py"]), ("time_limit", "half"));
}

#[test]
fn an_interrupt_ends_the_whole_tree_and_leaves_the_task_open() {
    assert!(hang(600.0, true).texts().is_empty());
}

#[test]
fn an_agent_that_never_runs_is_an_error_and_soon_halts_the_run() {
    for (message, errors) in [("boom", 5), ("Not logged in", 0)] {
        let options = Options { concurrency: Some(1), ..stand_in(&["fail", message], AgentSettings::default()) };
        let notebook = Notebook::default();
        assert!(notebook.ask(SPEC, &options, &requests(9)).unwrap_err().0.contains(message));
        assert_eq!(notebook.texts(), vec![format!("error: `stand-in` failed: exit status 1: {message}"); errors]);
    }
}

#[test]
fn an_agent_that_runs_at_all_owns_its_earlier_and_later_failures() {
    let options =
        Options { concurrency: Some(1), ..stand_in(&["fail", "too hard", "task 1"], AgentSettings::default()) };
    let (first, reason) =
        (Notebook::default(), |notebook: &Notebook, index| notebook.reply(index).unwrap().finish_reason);
    first.ask(SPEC, &options, &requests(3)).unwrap();
    assert_eq!([0, 1, 2].map(|index| reason(&first, index)), ["nonzero_exit", "stop", "nonzero_exit"]);
    let resumed = first.resumed();
    resumed.ask(SPEC, &options, &requests(1)).unwrap();
    assert_eq!(reason(&resumed, 0), "nonzero_exit");
}

#[test]
fn an_unknown_or_missing_agent_is_found_before_any_work() {
    let error = |options| format!("{:#}", assayist_models::open(SPEC, &options).err().unwrap());
    assert!(error(Options::default()).contains("claude, codex, cursor, gemini, aider"));
    let missing = AgentSettings { command: vec!["assayist-no-such-agent".into()], ..AgentSettings::default() };
    assert!(
        error(Options { agents: [("stand-in".into(), missing)].into(), ..Options::default() }).contains("not on PATH")
    );
}
