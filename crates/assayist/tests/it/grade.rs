use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use assayist::{GradeOptions, Grader, Outcome, Source};
use serde_json::{Value, json};

use crate::support::Workspace;

const RIGHT: &str = "def twice(n):\n    return 2 * n\n";
const WRONG: &str = "def twice(n):\n    return n\n";
const GRADE: &str = "grade --tasks tasks.jsonl --samples samples.jsonl --out results.jsonl";

fn humaneval(id: &str) -> Value {
    json!({
        "task_id": id, "prompt": "def twice(n):\n    \"\"\"Double n.\"\"\"\n", "entry_point": "twice",
        "canonical_solution": "    return n + n\n", "test": "def check(candidate):\n    assert candidate(2) == 4\n",
    })
}

fn lcb(id: &str, date: &str, output: &str) -> Value {
    json!({
        "question_id": id, "question_content": "Print it.", "contest_date": date, "difficulty": "easy", "metadata": "{}",
        "public_test_cases": json!([{"input": "2 5\n", "output": output}]).to_string(), "private_test_cases": "[]",
    })
}

fn workspace(tasks: impl IntoIterator<Item = Value>, samples: impl IntoIterator<Item = Value>) -> Workspace {
    let workspace = Workspace::new();
    workspace.write_rows("tasks.jsonl", tasks);
    workspace.write_rows("samples.jsonl", samples);
    workspace
}

fn solution(id: &str, code: &str) -> Value {
    json!({"task_id": id, "solution": code})
}

fn column(workspace: &Workspace, key: &str) -> Vec<Value> {
    workspace.read_rows("results.jsonl").iter().map(|row| row[key].clone()).collect()
}

#[test]
fn each_kind_of_sample_gets_its_outcome_in_order() {
    let samples = [
        json!({"task_id": "T/0", "solution": RIGHT, "completion": "    return n\n"}),
        json!({"task_id": "T/0", "completion": "    return n\n", "response": RIGHT}),
        json!({"task_id": "T/0", "response": format!("Here:\n```python\n{RIGHT}```\nDone."), "finish_reason": "length"}),
        json!({"task_id": "T/0", "response": "```python\ndef twice(n):\n    return (2 *", "finish_reason": "MAX_TOKENS"}),
        json!({"task_id": "T/0", "response": "I would rather not."}),
        json!({"task_id": "T/0", "response": null}),
        json!({"task_id": "T/0", "prompt": "def double(n):\n", "response": "```python\ndef double(n): return 2 * n\n```"}),
    ];
    let workspace = workspace([humaneval("T/0"), humaneval("T/1")], samples);
    let printed = workspace.expect(0, GRADE);
    let outcomes = ["passed", "wrong_answer", "passed", "truncated", "no_code", "no_code", "passed"];
    assert_eq!(column(&workspace, "outcome"), outcomes);
    assert_eq!(column(&workspace, "passed"), outcomes.map(|outcome| outcome == "passed"));
    let wrong = &workspace.read_rows("results.jsonl")[1];
    assert!(wrong["result"].as_str().unwrap().starts_with("failed: ") && wrong["task_set"] == "tasks");
    assert!(wrong["code"].as_str().unwrap().starts_with("def twice") && wrong["failure"].is_object());
    assert!(printed.stdout.is_empty());
    assert!(
        printed.stderr.contains("7 graded, on 1 of 2 tasks") && printed.stderr.contains("42.9%"),
        "{}",
        printed.stderr
    );
}

#[test]
fn a_samples_own_fields_come_back_exactly_through_pipes() {
    let workspace = workspace([humaneval("7")], []);
    let own = format!(
        r#"{{"task_id":7,"seed":98765432109876543210987654321,"p":[-Infinity, 1.10],"solution":{}"#,
        json!(RIGHT)
    );
    let mut command = workspace.command("grade --tasks tasks.jsonl --samples -");
    let output = command.write_stdin(format!("{own}}}\n")).assert().success().get_output().stdout.clone();
    assert!(String::from_utf8(output).unwrap().starts_with(&format!(r#"{own},"task_set":"tasks","passed":true,"#)));
}

#[test]
fn results_can_be_graded_again_and_lose_their_old_verdict() {
    let old =
        json!({"task_id": "T/0", "solution": RIGHT, "passed": false, "outcome": "timeout", "failure": {"test": "x"}});
    let unanswered = json!({"task_id": "T/0", "passed": null, "outcome": "provider_error"});
    let workspace = workspace([humaneval("T/0")], [old, unanswered]);
    workspace.expect(3, GRADE);
    assert_eq!(column(&workspace, "passed"), [json!(true), Value::Null]);
    assert_eq!(column(&workspace, "failure"), [Value::Null, Value::Null]);
}

#[test]
fn base_and_plus_scores_are_apart_and_models_are_not_pooled() {
    let mut task = humaneval("T/0");
    (task["base_input"], task["plus_input"]) = (json!([[2]]), json!([[3]]));
    let sample = |model, code| json!({"task_id": "T/0", "model": model, "solution": code});
    let workspace = workspace([task], [sample("a", "def twice(n):\n    return n * n\n"), sample("b", WRONG)]);
    let summary = workspace.expect(0, GRADE).stderr;
    assert_eq!(
        (column(&workspace, "base_passed"), column(&workspace, "passed")),
        (vec![json!(true), json!(false)], vec![json!(false); 2])
    );
    let lines: Vec<_> = summary.lines().skip_while(|line| !line.starts_with("tasks, model a")).collect();
    assert!(lines[1].contains(" 100.0% (") && lines[1].ends_with("on the base tests"), "{summary}");
    assert!(lines[2].contains(" 0.0% (") && lines[4].starts_with("tasks, model b"), "{summary}");
}

#[test]
fn a_bad_sample_is_named_and_nothing_is_written() {
    let faults = [
        (json!({"task_id": "T/9", "solution": ""}), "line 2: tasks has no task `T/9`; its ids look like `T/0`"),
        (json!({"task_id": "T/0", "answer": ""}), "line 2: a sample needs one of the fields"),
        (json!({"solution": ""}), "line 2: missing field `task_id`"),
        (json!({"task_id": "T/0", "solution": ["a"]}), "line 2: `solution`: expected text"),
        (json!({"task_id": "T/0", "solution": "", "task_set": "b"}), "line 2: the samples are of two task sets"),
    ];
    for (sample, message) in faults {
        let workspace =
            workspace([humaneval("T/0")], [json!({"task_id": "T/0", "solution": RIGHT, "task_set": "a"}), sample]);
        let error = workspace.expect(2, GRADE).stderr;
        assert!(error.contains(&format!("samples.jsonl, {message}")), "{error}");
        assert!(!workspace.path("results.jsonl").exists());
    }
    assert!(workspace([humaneval("T/0")], []).expect(2, GRADE).stderr.contains("holds no samples"));
}

#[test]
fn shards_cover_every_task_once_with_all_its_samples() {
    let ids = ["a", "b", "c", "d", "e"];
    let workspace = workspace(ids.map(humaneval), ids.iter().chain(&ids).map(|id| solution(id, RIGHT)));
    let shard = |index: usize| {
        workspace.expect(0, &format!("{GRADE} --shard {index}/2"));
        column(&workspace, "task_id")
    };
    let (first, second) = (shard(0), shard(1));
    assert_eq!((first.len(), second.len()), (6, 4));
    assert!(first.iter().all(|id| !second.contains(id)));
}

#[test]
fn an_evalplus_folder_is_read_in_numeric_order() {
    let workspace = workspace([humaneval("T/0")], []);
    for (name, code) in [("T_0/10.py", WRONG), ("T_0/9.py", RIGHT), ("T_0/notes.txt", ""), ("eval_results.json", "{}")]
    {
        workspace.write(&format!("samples/{name}"), code);
    }
    workspace.expect(0, "grade --tasks tasks.jsonl --samples samples --out results.jsonl");
    assert_eq!(column(&workspace, "task_id"), ["T/0", "T/0"]);
    assert_eq!(column(&workspace, "passed"), [true, false]);
}

#[test]
fn a_multipl_e_folder_gives_a_row_for_each_completion() {
    let workspace = workspace([humaneval("T_0_twice")], []);
    workspace.write_rows(
        "samples/T_0_twice.json",
        [json!({"name": "T_0_twice", "completions": ["    return n", "    return 2 * n"]})],
    );
    workspace.write("samples/T_0_twice.results.json", "{}");
    workspace.expect(0, "grade --tasks tasks.jsonl --samples samples --out results.jsonl");
    assert_eq!(column(&workspace, "passed"), [false, true]);
}

#[test]
fn livecodebench_files_are_read_as_they_are() {
    let tasks = [lcb("b", "2024-02-01T00:00:00", "7\n"), lcb("a", "2024-01-01T00:00:00", "10\n")];
    let listed = json!([
        {"question_id": "b", "code_list": ["print(7)", "print(8)"], "graded_list": [true, false], "pass@1": 0.5},
        {"question_id": "a", "output_list": ["```python\nprint(10)\n```"]},
    ]);
    let workspace = workspace(tasks, [listed]);
    workspace.expect(0, GRADE);
    assert_eq!(column(&workspace, "task_id"), ["b", "b", "a"]);
    assert_eq!(column(&workspace, "passed"), [true, false, true]);
    assert_eq!(column(&workspace, "published_passed")[..2], [true, false]);
    assert_eq!(column(&workspace, "meta")[2]["date"], "2024-01-01");

    assert!(workspace.expect(0, &format!("{GRADE} --to-date 2024-01-31")).stderr.contains("filters leave out: 2"));
    assert_eq!(column(&workspace, "task_id"), ["a"]);

    workspace.write_rows("samples.jsonl", [json!([["print(10)"], ["print(7)"]])]);
    workspace.expect(0, GRADE);
    assert_eq!(column(&workspace, "passed"), [true, true]);
    workspace.write_rows("samples.jsonl", [json!([["print(10)"]])]);
    assert!(workspace.expect(2, GRADE).stderr.contains("one list for each of the 2 tasks"));
}

#[test]
fn another_right_answer_passes_unless_the_peers_rules_are_asked_for() {
    let samples =
        [solution("abc343_a", "print(9)"), solution("abc343_a", "print(7)"), solution("abc337_e", "print(1)")];
    let workspace = workspace([lcb("abc343_a", "2024-03-02", "2\n"), lcb("abc337_e", "2024-01-20", "1\n")], samples);
    assert!(workspace.expect(0, GRADE).stderr.contains("`known_issue`: abc337_e"));
    assert_eq!(column(&workspace, "passed"), [true, false, true]);
    assert!(column(&workspace, "known_issue")[2].is_string());
    workspace.expect(0, &format!("{GRADE} --compat lcb"));
    assert_eq!(column(&workspace, "passed"), [false, false, true]);
}

#[test]
fn a_task_without_tests_passes_nothing() {
    let mut task = lcb("a", "2024-01-01", "");
    task["public_test_cases"] = "[]".into();
    let workspace = workspace([task, lcb("b", "2024-01-01", "")], [solution("a", "print(1)")]);
    assert!(workspace.expect(3, GRADE).stderr.contains("the task has no tests"));
    workspace.write_rows("samples.jsonl", [solution("a", "print(1)"), solution("b", "")]);
    workspace.expect(0, GRADE);
    assert_eq!(column(&workspace, "passed"), [Value::Null, false.into()]);
}

#[test]
fn an_old_base_verdict_is_not_passed_off_as_ours() {
    let workspace = workspace([humaneval("T/0")], [json!({"task_id": "T/0", "solution": RIGHT, "base_passed": false})]);
    workspace.expect(0, GRADE);
    assert_eq!(column(&workspace, "base_passed"), [Value::Null]);
}

#[test]
fn a_named_set_is_fetched_once_and_checked() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let mirror = format!("http://{}", server.server_addr());
    let whole: String = (0..164).map(|number| format!("{}\n", humaneval(&format!("HumanEval/{number}")))).collect();
    let requests = std::thread::spawn(move || {
        [(404, ""), (200, &whole), (200, &whole), (200, &whole)].map(|(status, body)| {
            let request = server.recv().unwrap();
            let url = request.url().to_owned();
            request.respond(tiny_http::Response::from_string(body).with_status_code(status)).unwrap();
            url
        })
    });
    let workspace = workspace([], [solution("HumanEval/163", RIGHT)]);
    let grade = |code: i32, name: &str| {
        let mut command = workspace.command(&format!("grade --tasks {name} --samples samples.jsonl"));
        let output = command.env("ASSAYIST_TASKS_MIRROR", &mirror).assert().code(code).get_output().clone();
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(
        grade(2, "humaneval")
            .contains(&format!("save it as {}", workspace.path("cache/tasks/humaneval.jsonl.gz").display()))
    );
    assert!(grade(0, "humaneval").contains("humaneval: 1 graded"));
    assert!(grade(0, "HumanEval").contains("humaneval: 1 graded"));
    assert!(grade(2, "humaneval+").contains("SHA-256"));
    assert!(grade(2, "mbpp").contains("mbpp has 974 tasks, but the cached copy has 164"));
    assert_eq!(requests.join().unwrap()[2..], ["/humanevalplus.jsonl.gz", "/mbpp.jsonl"]);
}

#[test]
fn an_interrupt_ends_the_programs_and_leaves_no_file() {
    let workspace = workspace([humaneval("T/0")], []);
    let mut command = workspace.process("grade --tasks tasks.jsonl --samples - --out out/results.jsonl --timeout 3000");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so that the write returns only once grading has begun.
    let endless = json!({"task_id": "T/0", "solution": "while True: pass", "padding": "x".repeat(1 << 20)});
    writeln!(child.stdin.take().unwrap(), "{endless}").unwrap();
    assert!(
        std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );

    let said: Vec<_> = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap).collect();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(said.iter().any(|line| line.contains("out/results.jsonl was not written")), "{said:?}");
    assert_eq!(workspace.path("out").read_dir().unwrap().count(), 0);
}

#[test]
fn the_library_grades_like_the_command() {
    let workspace = workspace([humaneval("T/0")], []);
    let grader = Grader::open(workspace.path("tasks.jsonl").to_str().unwrap(), &GradeOptions::default()).unwrap();
    assert_eq!(grader.prompts().map(|(id, _)| id).collect::<Vec<_>>(), ["T/0"]);
    let samples = [Source::Solution(WRONG), Source::Completion("    return 2 * n"), Source::Response("No.")];
    let verdicts = grader.grade_all(&samples.map(|source| ("T/0", source))).unwrap();
    let outcomes: Vec<_> = verdicts.iter().map(|verdict| verdict.outcome).collect();
    assert_eq!(outcomes, [Outcome::WrongAnswer, Outcome::Passed, Outcome::NoCode]);
    assert!(grader.grade("T/1", samples[0]).is_err());
}
