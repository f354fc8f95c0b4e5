use assayist_core::Tests;
use tempfile::TempDir;

use super::*;
use crate::{Options, TaskSet};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn open(folder: &TempDir) -> Result<TaskSet> {
    TaskSet::open(folder.path().to_str().unwrap(), &Options::default())
}

fn listed(name: &str, text: &str) -> Result<Vec<(u64, String)>> {
    Ok(answers::read(&folder(&[(name, text)]).path().join(name))?.into_iter().collect())
}

#[test]
fn statements_are_found_under_their_usual_names() {
    let folder = folder(&[
        ("1.txt", "One.\r\n"),
        ("problem_002.md", "Two."),
        ("more/p12.html", "<p>Twelve.</p>"),
        ("Question7.txt", "Seven."),
        ("README.md", "Notes."),
        ("answers.csv", "Problem,Answer\n1,42\n2,0.50\n12,3/7\n"),
    ]);
    let set = open(&folder).unwrap();
    let seen: Vec<_> = set.tasks().iter().map(|task| (task.id.as_str(), task.prompt.as_str())).collect();
    assert_eq!(seen, [("euler/1", "One."), ("euler/2", "Two."), ("euler/7", "Seven."), ("euler/12", "Twelve.")]);
    let second = &set.tasks()[1];
    assert_eq!((second.stub.as_str(), &second.meta), ("def solve():\n", &[("number".into(), json!(2))].into()));
    assert!(matches!(&*set.tests(second).unwrap(), Tests::Calls { cases, .. } if cases[0].output == "\"0.50\""));
    assert_eq!(*set.tests(&set.tasks()[2]).unwrap(), Tests::None);
}

#[test]
fn what_does_not_match_up_is_said() {
    let folder = folder(&[
        ("1.txt", "Count them.\nAnswer: 54321"),
        ("2.txt", "Count them again."),
        ("0005_words.txt", "A,B"),
        ("answers.txt", "1. 54321\n2.\n3. 6\n4. 7\n5. 8\n9. 1\n"),
    ]);
    let mut warnings = Vec::new();
    assert_eq!(load(folder.path(), &mut warnings).unwrap().len(), 2);
    let expected = [
        "taken for data files, which no model is shown: 0005_words.txt",
        "problems with a statement but no answer, which cannot be graded: 2",
        "problems with an answer but no statement, which are left out: 3-5, 9",
        "problems whose statement contains their answer: 1",
    ];
    assert_eq!(warnings, expected);
}

#[test]
fn ambiguous_folders_are_refused() {
    for (files, message) in [
        (&[("1.txt", "A"), ("p001.md", "B")][..], "p001.md are both problem 1"),
        (&[("1.txt", "A"), ("answers.txt", "1 2"), ("solutions.md", "1 2")], "both look like answer lists"),
        (&[("1-first.md", " \n")], "1-first.md holds no statement"),
    ] {
        let error = open(&folder(files)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_folder_of_task_files_may_hold_numbered_notes() {
    let task = r#"{"task_id": "own", "prompt": "Echo.", "cases": [{"input": "1", "output": "1"}]}"#;
    assert_eq!(open(&folder(&[("tasks.jsonl", task), ("1.txt", "A note.")])).unwrap().tasks()[0].id, "own");
}

#[test]
fn answer_lists_are_read_in_every_form() {
    for (name, text) in [
        ("answers.txt", "1. 42\n2. -0.50\n"),
        ("answers.txt", "My 2 answers\n======\n\n1 42\r\n2 -0.50\r\n3\r\n"),
        ("answers.txt", "Problem 001: 42\nProblem 002 - -0.50\n1) 42"),
        ("answers.md", "| No | Answer |\n|---|---|\n| 1 | `42` |\n| 2 | **-0.50** |\n"),
        ("answers.csv", "1,42\n2,-0.50\n"),
        ("answers.csv", "Title;Problem Number;Answer\nFirst;1;42\nSecond;2;-0.50\nThird;3;\n"),
        ("answers.json", r#"{"1": 42, "2": -0.50, "3": null}"#),
        ("answers.json", r#"[{"id": "euler/1", "answer": "42"}, {"id": 2, "answer": -0.50}]"#),
    ] {
        assert_eq!(listed(name, text).unwrap(), [(1, "42".into()), (2, "-0.50".into())], "{text}");
    }
}

#[test]
fn ambiguous_answers_name_their_line() {
    for (text, message) in [
        ("1. 42\n1. 43\n", "line 2: problem 1 has two answers"),
        ("1. 42\n2.5\n", "line 2: `2.5` is not a number and an answer"),
        ("42\n43\n", "line 1: `42` is not a number and an answer"),
        ("1. 42\n2. 54,321\n", "line 2: the answer `54,321` has grouped digits"),
        ("1. 42 (easy)\n", "line 1: the answer `42 (easy)` is more than one word"),
        ("1,42,easy\n", "line 1: more than two columns"),
        ("id,answer\n1,42\n2,1.23457E+11\n", "line 3: the answer `1.23457E+11` was rounded"),
        ("id,answer\n1,#VALUE!\n", "line 2: the answer `#VALUE!` is a spreadsheet's error"),
        ("id,answer\nfirst,42\n", "line 2: no problem number"),
        ("Nothing yet\n", "holds no answers"),
    ] {
        let error = listed("answers.txt", text).unwrap_err().to_string();
        assert!(error.contains("answers.txt") && error.contains(message), "{error}");
    }
}

#[test]
fn a_saved_page_gives_its_statement_alone() {
    let page = r#"<html><head><title>Site</title></head><body><div id="menu">Home</div>
        <div class="problem_content" role="problem"><p>Is 2<sup>n+1</sup> &le; x<sub>1</sub>&nbsp;&lt; 9?</p>
        <div><p>Take $a<b and c>d$.</p></div></div><div>Answer: 42</div></body></html>"#;
    assert_eq!(html::to_text(page).trim(), "Is 2^(n+1) ≤ x_(1) < 9?\n\nTake $a<b and c>d$.");
}

#[test]
fn the_checker_compares_text_and_decimals_exactly() {
    let calls = "print(*(int(accept([], *pair)) for pair in [('42', 42), ('0.50', 0.5), ('3/7', '3/7'), \
                 ('0.50', 0.501), ('42', None), ('1', True), ('9007199254740993', 9007199254740992)]))";
    let code = format!("{}\n{calls}", include_str!("checker.py"));
    let output = std::process::Command::new("python3").args(["-c", &code]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "1 1 1 0 0 0 0");
}

#[test]
fn fuzzed_answer_lists_give_answers_or_an_error_that_names_the_file() {
    let examples = [
        "Answers\n1. 42\n2: -0.50\nProblem 3 = 3/7\n# a remark\n4.\n- **5** – `1,2,3`\n",
        "| No | Answer |\n|---|---|\n| 1 | 42 |\n| 2 | 1.5e10 |\n",
        "Title;\r\nProblem;Answer\r\n1;42\r\neuler/2;\"0.5\"\r\n",
        "{\"1\": 42, \"p2\": \"a b\", \"3\": null}",
        "[{\"number\": 1.0, \"answer\": 123456789012345678901234567890}]",
    ];
    let folder = folder(&[]);
    let path = folder.path().join("answers.txt");
    crate::fuzz::bytes(&examples, |input| {
        std::fs::write(&path, input).unwrap();
        match answers::read(&path) {
            Ok(answers) => assert!(answers.values().all(|answer| !answer.is_empty() && answer == answer.trim())),
            Err(error) => assert!(error.to_string().contains("answers.txt"), "{error}"),
        }
    });
}
