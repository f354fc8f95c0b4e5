//! jest's `--json`.

use serde::Deserialize;

use super::{Broken, Results, Status, TestResult};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Report {
    test_results: Vec<FileReport>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FileReport {
    name: String,
    status: String,
    message: String,
    assertion_results: Vec<Assertion>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Assertion {
    full_name: String,
    title: String,
    status: String,
    failure_messages: Vec<String>,
}

pub fn read(report: &str, results: &mut Results) {
    for report in serde_json::from_str::<Report>(report).unwrap_or_default().test_results {
        let file = crate::trial::in_project(&report.name);
        if report.status == "failed" && report.assertion_results.is_empty() {
            results.broken.push(Broken { place: file.to_owned(), message: report.message });
        }
        for Assertion { full_name, title, status, failure_messages } in report.assertion_results {
            let message = failure_messages.concat();
            let status = match status.as_str() {
                "passed" => Status::Passed,
                "failed" if message.starts_with("Error: expect(") => Status::Failed,
                "failed" => Status::Crashed,
                _ => Status::Skipped,
            };
            let (name, file) = (format!("{file} > {full_name}"), file.to_owned());
            results.tests.push(TestResult { name, case: String::new(), function: title, file, status, message });
        }
    }
}
