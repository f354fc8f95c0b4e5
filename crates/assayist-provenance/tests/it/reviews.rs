//! Reviewing ordinary code.

use assayist_core::Language;
use assayist_provenance::{Confidence, Finding, Rule, TestCalls, review};

/// What the default level shows. Whatever follows a line `--- tests` is a file of tests.
fn findings(path: &str, language: Language, text: &str) -> Vec<Finding> {
    let (code, test_code) = text.split_once("--- tests\n").unwrap_or((text, ""));
    let (mut tests, mut gathered) = (TestCalls::default(), TestCalls::default());
    gathered.gather("tests/all", language, test_code);
    tests.merge(gathered);
    let tree = assayist_syntax::parse(language, code).unwrap();
    assert!(!tree.root_node().has_error(), "{code}");
    let mut findings = review(path, language, code, &tree, &tests);
    findings.retain(|finding| finding.confidence >= Confidence::Medium);
    findings
}

/// A header holds `honest`, or the rule of each finding.
#[test]
fn each_case_gets_its_findings() {
    let mut wrong = Vec::new();
    for case in crate::cases::read("reviews") {
        let is_test = case.title.contains("in a test file");
        let found = findings(if is_test { "tests/service" } else { "src/service" }, case.language, &case.code);
        let rules: Vec<&str> =
            if found.is_empty() { vec!["honest"] } else { found.iter().map(|finding| finding.rule.id()).collect() };
        if rules != case.expected {
            wrong.push(format!("{}: expected {:?}, found {found:?}", case.title, case.expected));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_rule_reports_its_own_example() {
    for rule in Rule::ALL {
        let text = format!("{}--- tests\nassert median([7, 3, 9, 4]) == 5.5\n", rule.description().example);
        let path = if rule == Rule::TestCannotFail { "test_app.py" } else { "app.py" };
        let rules: Vec<Rule> = findings(path, Language::Python, &text).iter().map(|finding| finding.rule).collect();
        assert_eq!(rules, [rule]);
    }
}

#[test]
fn a_finding_points_at_the_function_and_at_the_test() {
    let code = format!("import math\n\n{}", Rule::SpecialCasedTest.description().example);
    let text = format!(
        "{code}--- tests\nROWS = [\n    ([7, 3, 9, 4], 5.5),\n]\nfor row, want in ROWS:\n    assert median(row) == want\n"
    );
    let [finding] = &findings("app.py", Language::Python, &text)[..] else { panic!("one finding") };
    assert_eq!(
        (finding.function.as_str(), finding.line, &code[finding.range.clone()]),
        ("median", 4, "values == [7, 3, 9, 4]")
    );
    assert_eq!(finding.chain.last().map(|step| (step.file.as_str(), step.line)), Some(("tests/all", 2)));
}

#[test]
fn tests_mocks_and_generated_files_are_left_alone() {
    let code = Rule::ConstantResult.description().example;
    assert_eq!(findings("contest/latest.py", Language::Python, code).len(), 1);
    for path in
        ["tests/auth.py", "app/test_auth.py", "app/__mocks__/auth.py", "app/fixtures/auth.py", "app/auth_stub.py"]
    {
        assert_eq!(findings(path, Language::Python, code), [], "{path}");
    }
    assert_eq!(findings("app.py", Language::Python, &format!("# Made by a tool. DO NOT EDIT.\n{code}")), []);
}
