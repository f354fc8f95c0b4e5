//! Coding agents through the binary.

use serde_json::json;

use crate::providers::mock::{Mock, chat_completion, ok, response};
use crate::providers::{exported, run, workspace_with_tasks};

/// Prints what it can read of its own folder and the paths that it is given, then solves the task.
const SNOOP: &str = r#"for path in . "$@"; do find "$path" -type f -exec cat {} +; done 2>/dev/null
echo "$SNOOP_PASS"
printf '    return 2 * x\n' >> solution.py"#;

#[test]
fn an_agent_is_graded_on_its_files_and_finds_no_answers() {
    let workspace = workspace_with_tasks(2);
    workspace.write("login", "the user's login");
    workspace.write("cache/expected", "cached answers");
    let [login, tasks, cache, run_folder] = ["login", "tasks.jsonl", "cache", "run"].map(|name| workspace.path(name));
    let command = json!(["sh", "-c", SNOOP, "snoop", login, tasks, cache, run_folder]);
    workspace.write("study.toml", format!("[agent.snoop]\ncommand = {command}\nenv = ['SNOOP_*']"));
    run(&workspace, "study.toml --model agent:snoop/org/m", &[("SNOOP_PASS", "sk-test-0123456789")], 0);

    let rows = exported(&workspace);
    assert_eq!(rows.len(), 2);
    for row in rows {
        assert_eq!([&row["agent"], &row["model"], &row["outcome"]], ["snoop", "org/m", "passed"]);
        let seen = row["reasoning"].as_str().unwrap();
        assert!(
            seen.contains("Return twice x") && seen.contains("the user's login") && seen.contains("[redacted]"),
            "{seen}"
        );
        for hidden in ["x + x", "candidate(21)", "cached answers", "SQLite"] {
            assert!(!seen.contains(hidden), "{seen}");
        }
    }
}

#[test]
fn an_agents_home_holds_only_its_login_which_is_not_stored_and_comes_back_renewed() {
    let script = r#"cd; find . -type f; cat .codex/auth.json "$1"/.ssh/id; echo changed > "$1"/.profile
        echo '{"token": "made-up-new-0123456789"}' | tee .codex/auth.json; cd -; echo '    return 2 * x' >> solution.py"#;
    for layers in crate::isolation::switches() {
        let workspace = workspace_with_tasks(1);
        workspace.write("home/.codex/auth.json", r#"{"token": "made-up-old-0123456789"}"#);
        for name in [".codex/history", ".ssh/id", ".profile"] {
            workspace.write(&format!("home/{name}"), "private");
        }
        let home = workspace.path("home").display().to_string();
        let command = json!(["sh", "-c", script.replace("$1", &home)]);
        workspace.write("study.toml", format!("[agent.codex]\ncommand = {command}"));
        let variables = [("HOME", &*home), ("CODEX_HOME", ""), ("ASSAYIST_SANDBOX_OFF", layers)];
        run(&workspace, "study.toml --model agent:codex/m", &variables, 0);

        let row = exported(&workspace).remove(0);
        let seen = row["reasoning"].as_str().unwrap();
        assert_eq!(row["outcome"], "passed");
        assert!(
            seen.starts_with("./.codex/auth.json\n{") && !seen.contains("private") && !seen.contains("made-up"),
            "{seen}"
        );
        assert_eq!(workspace.read("home/.profile"), "private");
        assert!(workspace.read("home/.codex/auth.json").contains("made-up-new"));
    }
}

#[test]
fn a_model_that_stood_in_for_the_named_one_is_reported() {
    let models = json!({"chores": {"output_tokens": 1}, "newer": {"output_tokens": 9}, "named": {"total_tokens": 0}});
    let command = json!(["echo", json!({"type": "result", "stats": {"models": models}}).to_string()]);
    for (model, is_replaced) in [("named", true), ("newer", false)] {
        let workspace = workspace_with_tasks(1);
        workspace.write("study.toml", format!("[agent.gemini]\ncommand = {command}"));
        let home = workspace.path("").display().to_string();
        let printed = run(&workspace, &format!("study.toml --model agent:gemini/{model}"), &[("HOME", &home)], 0);
        assert_eq!(printed.contains("ran newer in place of"), is_replaced, "{printed}");
    }
}

#[test]
fn one_key_goes_to_two_servers_only_if_both_models_name_it() {
    let mocks = [(); 2].map(|()| Mock::start(|_| ok(chat_completion("no", "stop"))));
    let workspace = workspace_with_tasks(1);
    let attempt = |provider: &str, code| {
        let entry = |name, mock: &Mock| format!("[model.{name}]\nspec = 'compat:m@{}/v1'\n{provider}\n", mock.url);
        workspace.write("study.toml", entry("a", &mocks[0]) + &entry("b", &mocks[1]));
        run(&workspace, "study.toml --model a --model b", &[("ASSAYIST_COMPAT_API_KEY", "made-up")], code)
    };
    assert!(attempt("", 2).contains("would go to both") && mocks.iter().all(|mock| mock.received().is_empty()));
    attempt("provider.api_key_env = 'ASSAYIST_COMPAT_API_KEY'", 0);
}

/// Whether the caller is in a network namespace with only a loopback interface. If not, `test` is run in a new one.
pub fn has_only_loopback(test: &str) -> bool {
    const MARK: &str = "ASSAYIST_TEST_IN_NAMESPACE";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let mut unshare = assert_cmd::Command::new("unshare");
    unshare.args(["--map-root-user", "--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
    unshare.arg(std::env::current_exe().unwrap()).args(["--ignored", "--exact", test]).env(MARK, "1");
    let passed = unshare.assert().success();
    assert!(String::from_utf8_lossy(&passed.get_output().stdout).contains("1 passed"));
    false
}

#[test]
#[ignore = "needs aider (.ci/install-aider), unshare and ip"]
fn aider_solves_a_task_and_its_bad_key_is_no_wrong_answer() {
    if !has_only_loopback("agents::aider_solves_a_task_and_its_bad_key_is_no_wrong_answer") {
        return;
    }
    let mock = Mock::start(|received| match received.headers["authorization"].as_str() {
        "Bearer right" => {
            ok(chat_completion("Here it is.\n\nsolution.py\n```\ndef double(x):\n    return 2 * x\n```\n", "stop"))
        }
        _ => response(401, "", json!({"error": {"message": "Incorrect API key provided", "code": "invalid_api_key"}})),
    });
    let workspace = workspace_with_tasks(1);
    let home = workspace.write("home/.keep", "").with_file_name("");
    let aider = std::env::var("ASSAYIST_TEST_AIDER").expect("ASSAYIST_TEST_AIDER is not set");
    let (path, url) = (format!("{aider}/bin:{}", std::env::var("PATH").unwrap()), format!("{}/v1", mock.url));
    let attempt = |key, code| {
        let variables =
            [("PATH", &*path), ("HOME", home.to_str().unwrap()), ("OPENAI_API_BASE", &url), ("OPENAI_API_KEY", key)];
        run(&workspace, "--model agent:aider/openai/mock", &variables, code)
    };
    let printed = attempt("wrong", 3);
    assert!(printed.contains("AuthenticationError") && printed.contains("check its login"), "{printed}");

    attempt("right", 0);
    let row = exported(&workspace).remove(0);
    assert_eq!([&row["agent"], &row["model"], &row["outcome"]], ["aider", "openai/mock", "passed"]);
    assert!(row["reasoning"].as_str().unwrap().contains("Applied edit to solution.py"), "{row}");
    assert!(mock.received().last().unwrap().body.contains("Return twice x"));
}

#[test]
fn work_is_graded_whatever_the_exit_status_and_again_from_the_export() {
    let workspace = workspace_with_tasks(1);
    let command = json!(["sh", "-c", "echo '    return 2 * x' >> solution.py; echo All done.; exit 1"]);
    workspace.write("study.toml", format!("[agent.mine]\ncommand = {command}"));
    run(&workspace, "study.toml --model agent:mine/m", &[], 0);
    let row = exported(&workspace).remove(0);
    assert_eq!([&row["outcome"], &row["finish_reason"]], ["passed", "nonzero_exit"]);

    assert_eq!(workspace.expect(0, "grade --tasks tasks.jsonl --samples rows.jsonl").json()["outcome"], "passed");
    let replayed = workspace.expect(0, "run --tasks tasks.jsonl --model replay:rows.jsonl --out replayed");
    assert!(replayed.stdout.contains("1 passed"), "{}", replayed.stdout);
}

#[test]
fn a_failed_attempt_is_no_answer_but_counts_toward_the_budget() {
    let workspace = workspace_with_tasks(1);
    let result = json!({"type": "result", "is_error": true, "result": "overloaded", "total_cost_usd": 0.75});
    let command = json!(["echo", result.to_string()]);
    workspace.write("study.toml", format!("[agent.mine]\ncommand = {command}\noutput = 'claude'"));
    let attempt = || run(&workspace, "study.toml --model agent:mine/m --max-cost 1", &[], 3);
    for expected in [["overloaded", "$0.75"], ["the budget is used up", "$0.75"]] {
        let printed = attempt();
        assert!(expected.iter().all(|text| printed.contains(text)), "{printed}");
    }
    assert_eq!(Vec::from_iter(exported(&workspace).iter().map(|row| &row["outcome"])), ["provider_error"]);
}
