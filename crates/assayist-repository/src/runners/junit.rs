//! JUnit's XML, which JUnit, Maven, Catch2 and most other runners can write.

use super::{Results, Status, TestResult};

pub fn read(report: &str, results: &mut Results) {
    let Ok(document) = roxmltree::Document::parse(report) else { return };
    for test in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |tag| test.children().find(|child| child.has_tag_name(tag));
        let kinds = [("error", Status::Crashed), ("failure", Status::Failed), ("skipped", Status::Skipped)];
        let remark = kinds.into_iter().find_map(|(tag, status)| Some((child(tag)?, status)));
        let message = remark.and_then(|(node, _)| node.attribute("message").or(node.text())).unwrap_or_default();
        let [class, whole] = ["classname", "name"].map(|key| test.attribute(key).unwrap_or_default());
        let (function, case) = whole.split_at(whole.find(['(', '[', '/']).unwrap_or(whole.len()));
        results.tests.push(TestResult {
            name: format!("{class} {function}"),
            case: case.to_owned(),
            function: function.to_owned(),
            file: String::new(),
            status: remark.map_or(Status::Passed, |(_, status)| status),
            message: message.to_owned(),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Status, statuses};

    #[test]
    fn only_a_case_without_a_remark_passed() {
        let report = r#"<testsuite><testcase classname="A" name="a()"><system-out/></testcase>
            <testcase classname="A" name="b(int)[1]"><failure message="no"/></testcase>
            <testcase classname="A" name="c"><skipped/></testcase></testsuite>"#;
        let expected = [("A a()", Status::Passed), ("A b(int)[1]", Status::Failed), ("A c", Status::Skipped)];
        assert_eq!(statuses("TEST-A.xml", report), expected.map(|(name, status)| (name.to_owned(), status)));
    }
}
