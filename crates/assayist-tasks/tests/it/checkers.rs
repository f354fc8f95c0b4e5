//! Our checkers for LiveCodeBench accept other right answers, and no wrong ones.

use std::process::Command;

use assayist_core::Tests;
use serde_json::{Value, json};

use crate::{lcb_row, load};

/// A task, an input, the expected output, another right output, and wrong ones.
const STDIN: [(&str, &str, &str, &str, &[&str]); 18] = [
    ("abc311_c", "4\n2 3 1 1", "3\n1 2 3", "3\n3 1 2", &["3\n1 3 2", "6\n1 2 3 1 2 3", "2\n1 2 3", "2\n9 8"]),
    ("abc315_e", "4\n2 2 3\n1 4\n0\n0", "4 2 3", "3 4 2", &["2 4 3", "4 2", "4 2 3 3"]),
    (
        "abc326_d",
        "3\nABC\nABC",
        "Yes\nABC\nBCA\nCAB",
        "Yes ABC BCA CAB",
        &["No", "Yes\nABC\nCAB\nBCA", "Yes\nABC\nBAA\nCAB"],
    ),
    ("abc333_e", "3\n1 1\n1 1\n2 1", "1\n0 1", "1\n1 0", &["1\n1 1", "2\n1 1", "1\n0 0", "1\n1", "-1"]),
    ("abc335_d", "3", "1 2 3\n8 T 4\n7 6 5", "1 8 7\n2 T 6\n3 4 5", &["1 2 3\n4 T 5\n6 7 8", "T 1 2\n5 4 3\n6 7 8"]),
    ("abc343_a", "2 5", "2", "9", &["7", "10", "1 2"]),
    (
        "abc343_e",
        "1029 0 0",
        "Yes\n0 0 0 7 0 0 14 0 0",
        "Yes\n0 0 0 0 9 0 0 0 -7",
        &["Yes\n0 0 0 6 0 0 14 0 0", "Yes\n0 0 0 7 0 0 101 0 0"],
    ),
    ("abc350_c", "3\n2 3 1", "2\n1 3\n2 3", "2\n2 3\n1 2", &["1\n1 3", "2\n3 1\n2 3", "4\n1 3\n2 3\n1 2\n1 2"]),
    ("abc362_c", "2\n1 3\n-3 0", "Yes\n1 -1", "Yes\n3 -3", &["Yes\n0 0", "Yes\n1 -2", "Yes\n1 -1 0", "No"]),
    ("abc366_g", "3 2\n1 2\n1 3", "No", "No", &["Yes\n0 1 1"]),
    ("abc373_g", "2\n0 0\n9 9\n1 0\n9 8", "1 2", "1  2", &["1 1", "1"]),
    ("abc396_e", "2 1\n1 2 3", "0 3", "2 1", &["4 7", "0 2", "-1"]),
    ("abc397_d", "721", "9 2", "16 15", &["-2 -9", "9 3", "-1"]),
    ("arc181_c", "2\n1 2\n1 2", "00\n01", "01\n11", &["00\n00", "10\n01", "02\n22"]),
    ("arc185_c", "4 6\n1 2 3 3", "1 2 3", "1 2 4", &["2 2 2", "2 1 3", "1 3 4", "1 2 0"]),
    ("arc190_a", "5 3\n1 3\n4 5\n2 3", "2\n1 1 0", "2\n1 0 2", &["2\n0 1 1", "3\n1 1 1", "2\n1 1 1", "2\n2 0 2"]),
    ("arc191_c", "2\n6\n1", "3 7\n5 1", "7 36\n4 3", &["2 7\n5 1", "3 7\n2 3", "3 7"]),
    (
        "arc195_c",
        "2\n2 0\n1 1",
        "Yes\nR 1 1\nR 1 2\nNo",
        "Yes\nR 5 5\nR 4 5\nNo",
        &["Yes\nR 1 1\nR 2 2\nNo", "Yes\nR 0 1\nR 1 1\nNo", "No\nNo"],
    ),
];

/// The checker's answer to each `[input, expected, actual]`.
fn verdicts(id: &str, calls: Vec<Value>) -> Vec<bool> {
    let Tests::Stdin { rules, .. } = load(lcb_row(id)).1 else { panic!("{id} has no tests") };
    let driver = "import json, sys\nprint(json.dumps([accept(*call) for call in json.loads(sys.argv[1])]))";
    let program = format!("{}\n{driver}", rules.checker.unwrap());
    let output = Command::new("python3").args(["-c", &program, &json!(calls).to_string()]).output().unwrap();
    assert!(output.status.success(), "{id}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn check(id: &str, input: &str, expected: &str, other: &str, wrong: &[&str]) {
    let answers = [&[expected, other, "", "what"], wrong].concat();
    let wanted: Vec<_> = (0..answers.len()).map(|index| index < 2).collect();
    assert_eq!(verdicts(id, answers.iter().map(|actual| json!([input, expected, actual])).collect()), wanted, "{id}");
}

#[test]
fn stdin_checkers_follow_the_statements() {
    for (id, input, expected, other, wrong) in STDIN {
        check(id, input, expected, other, wrong);
    }
    check("abc366_g", "3 3\n1 2\n1 3\n2 3", "Yes\n1 1 1", "Yes\n6 6 6", &["Yes\n0 0 0", "Yes\n1 2 3"]);
    check("abc373_g", "2\n0 0\n0 2\n2 0\n2 2", "1 2", "1\n2", &["2 1"]);
}

#[test]
fn lists_in_any_order_keep_their_counts_and_types() {
    let answers = [json!([3, 1]), json!([1, 3, 3]), json!([true, 3]), json!("13"), json!(null)];
    let calls = answers.iter().map(|actual| json!([[], [1, 3], actual])).collect();
    assert_eq!(verdicts("3221", calls), [true, false, false, false, false]);
}
