//! Signals, full disks, oversized input, and settings files as people save them.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use crate::isolation::{Owned, descendants, describe, program_of, signal};
use crate::run::{half_right, stalling, wait_until, with_tasks};
use crate::scripted::Scripted;
use crate::support::Workspace;

/// Solves task 2, once it gets SIGUSR1.
const WAITING: &str = "```python\nimport ctypes, signal\ndef add(x):\n    signal.pthread_sigmask(signal.SIG_BLOCK, [10])\n    \
                       ctypes.CDLL(None).prctl(15, b'waiting')\n    signal.sigwait([10])\n    return x + 2\n```";
const GRADE: &str = "grade --tasks tasks.jsonl --out out/results.jsonl --timeout 3000 --samples";

fn run(model: &Scripted) -> String {
    format!("run --tasks tasks.jsonl --model {} --out out --jobs 1 --concurrency 1 --timeout 3000", model.spec("m"))
}

fn names(workspace: &Workspace, folder: &str) -> Vec<String> {
    let entries = workspace.path(folder).read_dir().into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn outcomes(workspace: &Workspace) -> Vec<Value> {
    workspace.expect(0, "export out --out rows.jsonl");
    workspace.read_rows("rows.jsonl").iter().map(|row| row["outcome"].clone()).collect()
}

/// Starts a command as a shell would, in a process group of its own, and with a temporary folder of its own.
fn start(workspace: &Workspace, arguments: &str) -> Owned {
    std::fs::create_dir_all(workspace.path("tmp")).unwrap();
    let mut command = workspace.process(arguments);
    command.env("TMPDIR", workspace.path("tmp")).process_group(0).stdin(Stdio::piped()).stdout(Stdio::null());
    Owned(command.stderr(std::fs::File::create(workspace.path("log")).unwrap()).spawn().unwrap())
}

/// Signals the whole group, as a terminal and Slurm do, and checks that nothing of the command stays.
fn interrupt(workspace: &Workspace, mut command: Owned, signals: &[&str]) {
    let started = descendants(command.0.id());
    for (count, name) in signals.iter().enumerate() {
        wait_until(|| count == 0 || workspace.read("log").contains("Stopping"));
        let kill = format!("kill -{name} -{}", command.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
    // `wait` would close it, and so end a command that reads it.
    let _input = command.0.stdin.take();
    assert_eq!(command.0.wait().unwrap().code(), Some(130), "{}", workspace.read("log"));
    wait_until(|| started.iter().all(|&(pid, _)| describe(pid).is_none()) && names(workspace, "tmp").is_empty());
}

#[test]
fn a_signal_during_grade_leaves_the_old_results() {
    let workspace = with_tasks(3);
    workspace.write_rows("samples.jsonl", [json!({"task_id": "T/2", "response": WAITING})]);
    workspace.write("out/results.jsonl", "old");
    for name in ["INT", "TERM"] {
        let grading = start(&workspace, &format!("{GRADE} samples.jsonl"));
        program_of(&grading, 0);
        interrupt(&workspace, grading, &[name]);
        assert_eq!((names(&workspace, "out").len(), workspace.read("out/results.jsonl").as_str()), (1, "old"));
    }
}

#[test]
fn a_second_signal_ends_a_grade_that_waits_for_input_and_leaves_no_draft() {
    let workspace = with_tasks(3);
    let mut grading = start(&workspace, &format!("{GRADE} -"));
    // More than a pipe holds, so that the write returns only once the samples are being read.
    write!(grading.0.stdin.as_ref().unwrap(), "{{{}", " ".repeat(1 << 21)).unwrap();
    assert!(names(&workspace, "out").len() == 1 && grading.0.try_wait().unwrap().is_none());
    interrupt(&workspace, grading, &["INT", "TERM"]);
    assert_eq!(names(&workspace, "out"), [""; 0]);
}

#[test]
fn one_signal_ends_a_command_with_no_work_to_finish_and_leaves_no_draft() {
    let workspace = Workspace::new();
    let exporting = start(&workspace, "suite export /dev/stdin --out out/tasks.jsonl");
    wait_until(|| !names(&workspace, "out").is_empty());
    interrupt(&workspace, exporting, &["INT"]);
    assert_eq!(names(&workspace, "out"), [""; 0]);
}

#[test]
fn a_signal_during_a_runs_grading_keeps_its_replies_and_blames_no_sample() {
    for name in ["INT", "TERM"] {
        let workspace = with_tasks(4);
        let model =
            Scripted::new(|prompt| if prompt.contains("<2>") { WAITING.to_owned() } else { half_right(prompt) });
        let running = start(&workspace, &run(&model));
        program_of(&running, 0);
        for rival in [&run(&model), "regrade out"] {
            assert!(workspace.expect(2, rival).stderr.contains("another assayist"));
        }
        let committed = outcomes(&workspace);
        interrupt(&workspace, running, &[name]);
        assert!(workspace.read("log").contains("To resume"));
        assert_eq!(
            (outcomes(&workspace), names(&workspace, "out")),
            (committed, [".lock", "run.sqlite"].map(String::from).into())
        );

        let mut resumed = start(&workspace, &run(&model));
        signal("USR1", program_of(&resumed, 0));
        assert!(resumed.0.wait().unwrap().success());
        assert_eq!(outcomes(&workspace), ["passed", "wrong_answer", "passed", "wrong_answer"]);
        assert_eq!(model.requests().len(), 4);
    }
}

#[test]
fn a_second_signal_gives_up_only_the_request_in_flight() {
    let (workspace, (model, released)) = (with_tasks(4), stalling(2));
    let running = start(&workspace, &run(&model));
    wait_until(|| model.requests().len() == 3);
    interrupt(&workspace, running, &["INT", "INT"]);
    released.store(true, Ordering::SeqCst);
    workspace.expect(0, &run(&model));
    assert_eq!((model.requests().len(), outcomes(&workspace).len()), (5, 4));
}

/// The binary under a `ulimit`.
fn limited(workspace: &Workspace, limit: &str, arguments: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -S {limit} && exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_assayist")]);
    shell.current_dir(workspace.path("")).env("ASSAYIST_CACHE", workspace.path("cache"));
    shell
}

/// A limit on the size of files, in blocks of 512 bytes, stands in for a full disk.
fn fails_for_room(workspace: &Workspace, blocks: u32, arguments: &str) {
    let output = limited(workspace, &format!("-f {blocks}"), arguments).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(3) && said.contains("disk"), "{arguments}: {output:?}");
}

#[test]
fn a_full_disk_loses_nothing_stored_and_leaves_no_half_file() {
    let workspace = with_tasks(12);
    let model = Scripted::new(|prompt| format!("{}\n{}", half_right(prompt), "And so on. ".repeat(9000)));
    fails_for_room(&workspace, 1600, &run(&model));
    assert!((2..12).contains(&model.requests().len()));
    workspace.expect(0, &run(&model));
    // At most the reply that found no room is bought again.
    assert!(model.requests().len() <= 13 && outcomes(&workspace).len() == 12);

    workspace.write("kept/file", "old");
    for (blocks, command) in
        [(1, "export out"), (1, "report out --format html"), (1600, "grade --tasks tasks.jsonl --samples rows.jsonl")]
    {
        fails_for_room(&workspace, blocks, &format!("{command} --out kept/file"));
        assert_eq!((names(&workspace, "kept").len(), workspace.read("kept/file").as_str()), (1, "old"));
    }
}

/// What `report` says to `start` followed by `filler` without end, with 1.5 GiB of memory.
fn refusal_of_endless(start: &str, filler: &str) -> String {
    let workspace = Workspace::new();
    let mut command = limited(&workspace, "-d 1572864", "report -");
    let mut report = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, filler) = (report.stdin.take().unwrap(), filler.repeat(1 << 16));
    input.write_all(start.as_bytes()).unwrap();
    while input.write_all(filler.as_bytes()).is_ok() {}
    let output = report.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn an_endless_row_is_refused_under_a_cap_on_memory() {
    let table = format!("task_id,passed\n{}", "1,true\n".repeat(50));
    for (start, filler, cause) in [
        ("{\"task_id\": \"", "x", "line 1: this row is over the limit of 512 MiB"),
        ("{\"task_id\": ", "[", "line 1: lists and objects are nested over the limit"),
        (&table, ",", "line 52: this row is over the limit of 16000000 separators"),
    ] {
        let said = refusal_of_endless(start, filler);
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn settings_files_mean_the_same_however_they_were_saved() {
    let workspace = with_tasks(5);
    workspace.write("answer.py", "def solve():\n    return 42\n");
    let study = "tasks = ['tasks.jsonl']\nmodels = ['openai:m']\nlimit = 3\n[sampling]\nmax_tokens = 9\n";
    for (name, text, command, meaning) in [
        ("study.toml", study, "run study.toml --dry-run", "3 requests in all"),
        ("assayist.toml", "[check]\nexclude = ['answer.py']\n", "check . --entry solve", "0 findings"),
    ] {
        let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
        let forms: [Vec<u8>; 7] = [
            format!("\u{feff}{text}").into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            text.replace('\n', "\r\n\r\n").into(),
            text.replace('\n', "\r").into(),
            text.trim_end().into(),
            text.replace("limit", "LIMIT").replace("[sampling", "[Sampling").replace("exclude", "Exclude").into(),
        ];
        for form in forms {
            workspace.write(name, &form);
            assert!(workspace.expect(0, command).stdout.contains(meaning), "{}", form.escape_ascii());
        }
    }
}

#[test]
fn a_pasted_or_empty_study_file_is_refused_with_its_cause() {
    let workspace = Workspace::new();
    for (text, cause) in [
        ("```toml\nlimit = 3\n```", "Markdown fences"),
        ("limit =\u{a0}3", "no-break"),
        ("tasks = [“starter”]", "curly quotes"),
        ("limit = \"3\"", "remove the quotes"),
        ("", "is empty"),
    ] {
        workspace.write("study.toml", text);
        let said = workspace.expect(2, "run study.toml --dry-run").stderr;
        assert!(said.contains("study.toml") && said.contains(cause), "{said}");
    }
}

#[test]
fn a_slip_in_out_destroys_neither_tasks_nor_a_run() {
    let (workspace, model) = (crate::run::with_tasks(1), crate::scripted::Scripted::new(crate::run::half_right));
    workspace.expect(0, &format!("run --tasks tasks.jsonl --model {} --out run", model.spec("m")));
    workspace.expect(0, "export run --out rows.jsonl");
    assert!(workspace.expect(2, "export run --out run/run.sqlite").stderr.contains("database"));
    let slip = "grade --tasks tasks.jsonl --samples rows.jsonl --out ./tasks.jsonl";
    assert!(workspace.expect(2, slip).stderr.contains("overwrite"));
    workspace.write("empty-shard.jsonl", "");
    assert!(workspace.expect(0, "report run empty-shard.jsonl").stderr.contains("holds no rows"));
    workspace.expect(2, "report empty-shard.jsonl");
}
