//! The events of `go test -json`.

use std::collections::HashMap;

use serde::Deserialize;

use super::{Broken, Results, Status, TestResult};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
}

pub fn read(report: &str, results: &mut Results) {
    // The compiler's output belongs to no package, and a panic's to the test above the one that failed.
    let mut printed = HashMap::<(String, String), String>::new();
    for event in report.lines().filter_map(|line| serde_json::from_str::<Event>(line).ok()) {
        let Event { action, package, test, output } = event;
        let (function, case) = test.split_at(test.find('/').unwrap_or(test.len()));
        let text = printed.entry((package.clone(), function.to_owned())).or_default();
        if !["=== ", "--- ", "# ", "FAIL"].iter().any(|frame| output.trim_start().starts_with(frame)) {
            text.push_str(&output);
        }
        let status = match action.as_str() {
            "pass" => Status::Passed,
            "skip" => Status::Skipped,
            "fail" if text.contains("panic: ") => Status::Crashed,
            "fail" => Status::Failed,
            _ => continue,
        };
        let (name, function, case) = (format!("{package} {function}"), function.to_owned(), case.to_owned());
        let mut result = TestResult { name, function, case, status, ..TestResult::default() };
        if result.has_failed() {
            result.message = crate::clip(text);
        }
        if !test.is_empty() {
            results.tests.push(result);
        } else if result.has_failed() {
            let compiler = printed.remove(&(String::new(), String::new())).unwrap_or_default();
            results.broken.push(Broken { place: package, message: compiler + &result.message });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Status, statuses};

    #[test]
    fn a_subtest_that_skips_is_told_from_its_parent() {
        let report = r#"{"Action":"skip","Package":"m","Test":"TestA/b"}
            {"Action":"pass","Package":"m","Test":"TestA"}
            {"Action":"pass","Package":"m"}"#;
        assert_eq!(
            statuses("1.go", report),
            [("m TestA/b".into(), Status::Skipped), ("m TestA".into(), Status::Passed)]
        );
    }
}
