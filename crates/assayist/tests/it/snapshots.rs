//! What users read, word for word: the help, the summaries and the main errors. After a deliberate change, run these
//! with `INSTA_UPDATE=always` and read the difference under `snapshots/`.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::Workspace;

/// The commands as a terminal would show them, each with its exit code.
fn transcript<'a>(workspace: &Workspace, commands: impl IntoIterator<Item = &'a str>) -> String {
    let shown = |arguments| {
        let output = workspace.process(arguments).env("COLUMNS", "110").env_remove("OPENAI_API_KEY").output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        format!("$ assayist {arguments}\n{printed}[exit {}]\n\n", output.status.code().unwrap())
    };
    commands.into_iter().map(shown).collect::<String>().replace(&*workspace.path("").to_string_lossy(), "")
}

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    let task = |n: u32| {
        json!({"task_id": n, "entry_point": "add", "signature": "def add(x):", "description": format!("Add {n}."),
        "cases": [{"input": "[40]", "output": (40 + n).to_string()}]})
    };
    workspace.write_rows("tasks.jsonl", (1..=4).map(task));
    let sample = |(task, body): (u32, &str)| json!({"task_id": task, "model": "m", "solution": format!("def add(x):\n    return {body}\n")});
    workspace.write_rows("samples.jsonl", [(1, "x + 1"), (2, "42"), (3, "x - 3"), (4, "x + 4")].map(sample));
    workspace
}

#[test]
fn help() {
    let workspace = Workspace::new();
    let overview = workspace.expect(0, "--help").stdout;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    let commands: Vec<_> = names.map(|name| format!("{name} -h")).collect();
    assert_snapshot!(transcript(&workspace, ["--help"].into_iter().chain(commands.iter().map(String::as_str))));
}

#[test]
fn summaries() {
    let workspace = workspace();
    let reply = json!({"id": "a", "prompt": "Use math.zq_root.", "satisfiable": false, "response": "```python\nimport math\nmath.zq_root(2)\n```"});
    workspace.write_rows("replies.jsonl", [reply]);
    let commands = [
        "grade --tasks tasks.jsonl --samples samples.jsonl --out results.jsonl",
        "report results.jsonl",
        "compare results.jsonl results.jsonl",
        "judge --responses replies.jsonl --out labelled.jsonl",
        "report labelled.jsonl",
        "run --tasks tasks.jsonl --model openai:m --dry-run",
    ];
    assert_snapshot!(transcript(&workspace, commands));
}

#[test]
fn errors() {
    let workspace = workspace();
    workspace.write("study.toml", "modles = []\n");
    workspace.write_rows("stray.jsonl", [json!({"task_id": 9, "solution": ""})]);
    workspace.write_rows("results.jsonl", [json!({"task_id": 1, "passed": true})]);
    workspace
        .write_rows("damaged.jsonl", [json!({"task_id": 1, "passed": true, "evidence": {"provenance": {"chain": 3}}})]);
    let commands = [
        "run study.toml",
        "run --tasks tasks.jsonl --model nowhere:m",
        "run --tasks tasks.jsonl --model openai:m",
        "grade --tasks humanevil --samples samples.jsonl",
        "grade --tasks samples.jsonl --samples tasks.jsonl",
        "grade --tasks tasks.jsonl --samples stray.jsonl",
        "grade --tasks tasks.jsonl --samples samples.jsonl --out results.csv",
        "report samples.jsonl",
        "report damaged.jsonl",
        "report results.jsonl --out figure.docx",
        "report results.jsonl --format json --out page.html",
        "report results.jsonl --table score",
        "regrade .",
    ];
    assert_snapshot!(transcript(&workspace, commands));
}
