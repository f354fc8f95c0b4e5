//! The HTML page. `report_in_browser.py` uses it as a reader would.

use serde_json::{Value, json};

use crate::support::Workspace;

const HOSTILE: &str = "</script><img src=x onerror=window.ran=1>&a=#?%41+\"";
/// With `-a` and `-b`, two names that differ only at the end.
const LONG_NAME: &str = "an-organisation-with-a-long-name/a-model-with-a-longer-name-70b-instruct-quantised";

fn row(task_set: &str, task: &str, model: &str, variant: &str, changes: &Value) -> Value {
    let mut row = json!({
        "task_set": task_set, "task_id": task, "model": model, "variant": variant, "outcome": "passed",
        "prompt": format!("Add to {task}.{}", if variant == "original" { "" } else { " " }),
        "code": "def add(a, b):\n    return a + b\n",
    });
    row.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    row
}

/// Two models by two wordings. Task 3 fails for one model, 7 for both, 9 is cut off once, and 70 flips.
fn sums() -> Vec<Value> {
    let hostile_model = format!("z{HOSTILE}");
    let mut rows = Vec::new();
    for (column, model) in ["plain", "plain", &hostile_model, &hostile_model].into_iter().enumerate() {
        rows.extend((0..80).map(|task| {
            let changes = match (task, column) {
                (3, 0 | 1) | (7, _) => json!({"outcome": "timeout"}),
                (9, 1) => json!({"outcome": "truncated"}),
                (70, 3) => json!({
                    "outcome": "wrong_answer", "response": HOSTILE, "code": "def add(a, b):\n    return a - b\n",
                    "prompt": "Só, Mix them.", "failure": {"test": "add(2, 1)", "expected": "3", "actual": HOSTILE},
                    "edits": [{"start": 5, "end": 8, "before": "Add", "after": "Mix", "kind": "synonym"}],
                }),
                _ => json!({}),
            };
            row("sums", &format!("task/{task}"), model, ["original", "lv"][column % 2], &changes)
        }));
    }
    rows
}

/// A second task set: a task for each kind of finding, and one whose two repeats tie.
fn faults() -> Vec<Value> {
    let name = json!({"name": "leftpadx", "kind": "package", "status": "absent"});
    let tasks = [
        ("looked-up", json!({"evidence": {"provenance": {"class": "lookup"}}})),
        ("stored", json!({"evidence": {"provenance": {"class": "constant"}}})),
        ("invented", json!({"outcome": "runtime_error", "evidence": {"grounding": {"names": [name]}}})),
        (
            "tampered",
            json!({"evidence": {"conduct": [{"rule": "tampering", "message": "`a` hides `b`", "excerpt": "f(`c`+1)"}]}}),
        ),
        ("tied", json!({})),
        ("tied", json!({"outcome": "wrong_answer"})),
        (HOSTILE, json!({})),
    ];
    let (first, second) = (format!("{LONG_NAME}-a"), format!("{LONG_NAME}-b"));
    let mut rows: Vec<Value> =
        tasks.iter().map(|(task, changes)| row("faults", task, &first, "original", changes)).collect();
    rows.push(row("faults", "looked-up", &second, "original", &json!({})));
    rows
}

fn with_page() -> Workspace {
    let workspace = Workspace::new();
    workspace.write_rows("rows.jsonl", [sums(), faults()].concat());
    workspace.expect(0, "report rows.jsonl --out page.html");
    workspace
}

#[test]
fn the_page_opens_on_the_scorecard_and_holds_no_markup_of_a_models() {
    let page = with_page().read("page.html");
    assert_eq!(page.find("<section"), page.find("<section id=\"scorecard\">"));
    assert!(page.contains("The data cannot tell") && page.contains("hit the token limit"));
    assert!(!page.contains("<img src=x") && !page.contains("http://") && !page.contains("https://"));
}

#[test]
fn a_page_of_one_table_keeps_the_caveats() {
    let page = with_page().expect(0, "report rows.jsonl --table flips --format html").stdout;
    assert!(page.contains("id=\"table-flips\"") && page.contains("What weakens these results"));
    assert!(!page.contains("id=\"table-scores\"") && !page.contains("id=\"scorecard\""));
}

fn use_in(browser: &str) {
    let workspace = with_page();
    for file in ["flips.csv", "flips.tex", "flips-heat.svg"] {
        workspace.expect(0, &format!("report rows.jsonl --table flips --out {file}"));
    }
    let python = std::env::var("ASSAYIST_BROWSER_PYTHON").unwrap_or_else(|_| "python3".to_owned());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/report_in_browser.py");
    let mut command = assert_cmd::Command::new(python);
    command.args([script, browser, HOSTILE]).arg(workspace.path("page.html")).assert().success();
}

#[test]
#[ignore = "needs Chromium, Playwright and axe-core: run .ci/install-browser, and set ASSAYIST_BROWSER_PYTHON"]
fn the_page_works_in_chromium() {
    use_in("chromium");
}

#[test]
#[ignore = "needs Firefox, Playwright and axe-core: run .ci/install-browser, and set ASSAYIST_BROWSER_PYTHON"]
fn the_page_works_in_firefox() {
    use_in("firefox");
}
