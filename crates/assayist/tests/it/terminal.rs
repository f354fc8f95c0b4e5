//! Help, completions, colour and pipes.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::run::with_tasks;
use crate::scripted::Scripted;
use crate::support::Workspace;

fn help(workspace: &Workspace, command: &str) -> String {
    workspace.expect(0, &format!("{command} --help")).stdout
}

/// Every command below `parent`, as it is typed.
fn commands(workspace: &Workspace, parent: &str) -> Vec<String> {
    let help = help(workspace, parent);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line[2..].split(' ').next()).filter(|name| !["", "help"].contains(name));
    let with_those_below = |name| {
        let command = format!("{parent} {name}").trim().to_owned();
        [commands(workspace, &command), vec![command]].concat()
    };
    names.flat_map(with_those_below).collect()
}

#[test]
fn the_help_of_every_command_has_an_example_with_flags_that_exist() {
    let workspace = Workspace::new();
    let commands = commands(&workspace, "");
    assert!(commands.contains(&"suite verify".to_owned()), "{commands:?}");
    for command in commands.iter().map(String::as_str).chain([""]) {
        let help = help(&workspace, command);
        let (_, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("`{command}` has no example"));
        let example = examples.lines().find_map(|line| line.trim().strip_prefix("assayist ")).unwrap();
        assert!(example.starts_with(command), "{example}");
        // What stands before `--help` is still checked.
        self::help(&workspace, example.split(['>', '|']).next().unwrap());
    }
}

#[test]
fn each_shell_gets_completions_and_those_of_bash_complete() {
    let workspace = Workspace::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = workspace.expect(0, &format!("completions {shell}")).stdout;
        assert!(script.contains("regrade") && script.contains("max-cost"), "{shell}");
        workspace.write(shell, script);
    }
    let complete =
        "source ./bash; COMP_WORDS=(assayist run --dry); COMP_CWORD=2; _assayist assayist --dry run; echo $COMPREPLY";
    let completed = Command::new("bash").args(["-c", complete]).current_dir(workspace.path("")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&completed.stdout), "--dry-run\n");
}

/// Files on which `check` finds something, `compare` finds a regression, and `grade` cannot finish.
fn with_bad_news() -> Workspace {
    let workspace = with_tasks(1);
    workspace.write("answer.py", "def solve():\n    return 42\n");
    for (name, passed) in [("base.jsonl", true), ("new.jsonl", false)] {
        workspace.write_rows(name, (0..30).map(|id| json!({"task_id": id, "passed": passed})));
    }
    let sample = json!({"task_id": "T/0", "response": "", "padding": "x".repeat(1 << 17)});
    workspace.write_rows("long.jsonl", vec![sample; 4]);
    workspace
}

#[test]
fn there_is_colour_only_on_a_terminal_and_without_no_color() {
    let workspace = with_bad_news();
    let on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
    for arguments in ["--help", "run --nonsense", "check answer.py --entry solve"] {
        let has_colour = |launcher: &[&str], no_color: &str| {
            let mut command = Command::new("env");
            command.args(launcher).arg(env!("CARGO_BIN_EXE_assayist")).args(arguments.split(' '));
            command.env("NO_COLOR", no_color).env("TERM", "xterm").env_remove("CLICOLOR").env_remove("CLICOLOR_FORCE");
            let output = command
                .env("ASSAYIST_CACHE", workspace.path("cache"))
                .current_dir(workspace.path(""))
                .output()
                .unwrap();
            [output.stdout, output.stderr].concat().contains(&0x1b)
        };
        let terminal = ["python3", "-c", on_terminal];
        assert_eq!(
            [has_colour(&terminal, ""), has_colour(&terminal, "1"), has_colour(&[], "")],
            [true, false, false],
            "{arguments}"
        );
    }
}

#[test]
fn control_codes_from_files_reach_no_log_or_terminal_and_data_in_a_pipe_stays_whole() {
    let (workspace, codes) = (with_tasks(1), "a\x1b[2J\u{9b}\x07");
    workspace.write(&format!("code/{codes}.py"), "def solve():\n    return 42\n");
    workspace.write_rows("samples.jsonl", [json!({"task_id": codes, "response": ""})]);
    workspace.write_rows(
        "odd.jsonl",
        [json!({"task_id": codes, "description": "Wait.", "cases": [{"input": "", "output": ""}]})],
    );
    let is_plain = |printed: &str| printed.contains("[2J") && !printed.contains(['\x1b', '\u{9b}', '\x07']);
    for (code, arguments) in [
        (1, "check code --entry solve"),
        (1, "check code --entry solve --format github"),
        (2, "grade --tasks tasks.jsonl --samples samples.jsonl"),
    ] {
        let printed = workspace.expect(code, arguments);
        assert!(is_plain(&(printed.stdout + &printed.stderr)), "{arguments}");
    }
    assert!(workspace.expect(0, "suite export odd.jsonl").stdout.contains('\u{9b}'));
    let mut on_terminal = Command::new("python3");
    on_terminal.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", env!("CARGO_BIN_EXE_assayist")]);
    let output = on_terminal.args(["suite", "export", "odd.jsonl"]).current_dir(workspace.path("")).output().unwrap();
    assert!(is_plain(&String::from_utf8(output.stdout).unwrap()));
}

/// A pipe whose reader has gone.
fn closed() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let (workspace, refusing) = (with_bad_news(), Scripted::raw(|_| (400, json!({"error": {"message": "no"}}))));
    let run = format!("run --tasks tasks.jsonl --model {} --out out", refusing.spec("m"));
    for (code, arguments) in [
        (0, "--help"),
        (0, "rules"),
        (0, "completions zsh"),
        (0, "suite list"),
        (0, "suite export starter"),
        (0, "report base.jsonl --format html"),
        (0, "mutate --tasks tasks.jsonl --kind sf --out -"),
        (0, &format!("{run} --dry-run")),
        (1, "check answer.py --entry solve"),
        (1, "compare base.jsonl new.jsonl"),
        (2, "report missing.jsonl"),
        (2, "run --nonsense"),
        (3, &run),
        (0, "export out"),
        (3, "regrade out"),
        (3, "grade --tasks tasks.jsonl --samples long.jsonl"),
    ] {
        let status = workspace.process(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(code), "{arguments}");
    }
    let quiet = workspace.process("suite export starter").stdout(closed()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&quiet.stderr), "");
}
