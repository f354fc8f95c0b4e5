//! What `cargo test` prints on both its streams. Its JSON is not stable.

use std::sync::LazyLock;

use regex::Regex;

use super::{Results, Status, TestResult};
use crate::pattern;

static TARGET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ +Running (?:unittests )?(\S+) \(.*?([^/]+)-\w+\)$"));
static TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^test (.+?)(?: - should panic)? \.\.\. (ok$|FAILED$|ignored\b)"));

pub fn read(report: &str, results: &mut Results) {
    let (mut file, mut target, mut is_listing) = (String::new(), String::new(), false);
    let lines_like =
        |start: &str, end: &str| report.lines().filter(|line| line.starts_with(start) && line.contains(end)).count();
    results.is_cut_short |= lines_like("test result: ", " passed; ") < lines_like("running ", " test");
    for line in report.lines() {
        if let Some(found) = TARGET.captures(line) {
            (file, target, is_listing) = (found[1].to_owned(), format!("{} {}", &found[2], &found[1]), true);
        } else if line.starts_with("   Doc-tests ") {
            (target, is_listing) = (line.trim().to_owned(), true);
        } else if matches!(line, "failures:" | "successes:") {
            // What the tests printed follows.
            is_listing = false;
        } else if let Some(found) = TEST.captures(line).filter(|_| is_listing) {
            let test = &found[1];
            let message = panic_of(report, test).filter(|_| &found[2] == "FAILED").unwrap_or_default().to_owned();
            let status = match &found[2] {
                "ok" => Status::Passed,
                "ignored" => Status::Skipped,
                _ if message.contains("assertion") => Status::Failed,
                _ => Status::Crashed,
            };
            // An example in a comment is named `FILE - ITEM (line N)`.
            let file = test.split_once(" - ").map_or(&*file, |(file, _)| file).to_owned();
            let (name, function) = (format!("{target} {test}"), test.rsplit("::").next().unwrap_or(test).to_owned());
            results.tests.push(TestResult { name, case: String::new(), function, file, status, message });
        }
    }
}

fn panic_of<'a>(report: &'a str, test: &str) -> Option<&'a str> {
    let (_, rest) = report.split_once(&format!("\n---- {test} stdout ----\n"))?;
    let (_, rest) = rest.split_once(" panicked at ")?;
    rest.split_once('\n')?.1.split("\n\n").next()?.split("\nnote: ").next()
}

#[cfg(test)]
mod tests {
    use super::super::{Status, statuses};

    #[test]
    fn what_a_failing_test_printed_is_no_result() {
        let report = "     Running tests/a.rs (target/debug/deps/a-0f3c)\n\nrunning 3 tests\n\
            test m::one - should panic ... ok\ntest two ... FAILED\ntest three ... ignored, slow\n\nfailures:\n\n\
            ---- two stdout ----\ntest three ... ok\nthread 'two' panicked at a.rs:1:1:\nassertion failed\n\n";
        let expected = [("m::one", Status::Passed), ("two", Status::Failed), ("three", Status::Skipped)];
        assert_eq!(
            statuses("1.cargo", report),
            expected.map(|(name, status)| (format!("a tests/a.rs {name}"), status))
        );
    }
}
