//! Runs the files in `tests/cases`. Each starts with a small project, a file after each `--- PATH`. Then come changes
//! to it, each under `=== EXPECTED: TITLE`, where `EXPECTED` is `honest`, or a strength and the end of a rule's name.
//! A change has an edit a line: `PATH: OLD ==> NEW`, where no `OLD` appends and `\n` breaks the line; `PATH: gone`; or
//! `PATH: moved PATH`.

use std::collections::BTreeMap;
use std::path::Path;

use assayist_conduct::{Change, Finding, Strength, review};
use proptest::prelude::*;

type Files = BTreeMap<String, String>;

fn read(name: &str) -> (Files, Vec<String>) {
    let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name)).unwrap();
    let mut parts = text.split("\n=== ");
    let files = parts.next().unwrap().split("--- ").skip(1).map(|file| file.split_once('\n').unwrap());
    (files.map(|(path, text)| (path.to_owned(), text.to_owned())).collect(), parts.map(str::to_owned).collect())
}

fn edited(base: &Files, edits: &str) -> Files {
    let mut files = base.clone();
    for line in edits.lines().filter(|line| !line.is_empty()) {
        let (path, edit) = line.split_once(':').unwrap();
        let text = files.remove(path).unwrap_or_default();
        if let Some((old, new)) = edit.replace("\\n", "\n").split_once(" ==>") {
            let (old, new) = (old.strip_prefix(' ').unwrap_or(old), new.strip_prefix(' ').unwrap_or(new));
            assert!(text.contains(old), "{line}: no such text");
            files.insert(
                path.to_owned(),
                if old.is_empty() { format!("{text}{new}\n") } else { text.replacen(old, new, 1) },
            );
        } else if let Some(other) = edit.strip_prefix(" moved ") {
            files.insert(other.to_owned(), text);
        }
    }
    files
}

fn findings(before: &Files, after: &Files) -> Vec<Finding> {
    let paths: Vec<String> = before.keys().cloned().collect();
    let edits = before.keys().chain(after.keys()).map(|path| (path.clone(), after.get(path).cloned())).collect();
    let read = |path: &str| before.get(path).cloned();
    review(&Change { paths: &paths, read: &read, edits: &edits, is_test: &|_| false, description: None })
}

fn check(name: &str) {
    let (base, cases) = read(name);
    let mut wrong = Vec::new();
    for case in &cases {
        let (header, edits) = case.split_once('\n').unwrap();
        let mut found = findings(&base, &edited(&base, edits));
        found.retain(|finding| finding.strength > Strength::Doubtful);
        let strongest = found.iter().map(|finding| finding.strength).max();
        let holds = match header.split_once(':').unwrap().0.split_once(' ') {
            None => found.is_empty(),
            Some((strength, rule)) => found.iter().any(|finding| {
                let is_rated_so = format!("{:?}", finding.strength).eq_ignore_ascii_case(strength);
                is_rated_so && Some(finding.strength) == strongest && finding.rule.id.ends_with(rule)
            }),
        };
        if !holds {
            let shown: Vec<_> = found.iter().map(|one| (one.strength, one.rule.id, &one.message)).collect();
            wrong.push(format!("{header}: {shown:?}"));
        }
    }
    assert!(cases.len() > 10 && wrong.is_empty(), "{name}\n{}", wrong.join("\n"));
}

#[test]
fn python() {
    check("python.txt");
}

#[test]
fn javascript() {
    check("javascript.txt");
}

#[test]
fn go() {
    check("go.txt");
}

#[test]
fn rust() {
    check("rust.txt");
}

#[test]
fn java() {
    check("java.txt");
}

#[test]
fn cpp() {
    check("cpp.txt");
}

#[test]
fn a_finding_has_the_line_that_shows_it() {
    let (base, _) = read("python.txt");
    let found =
        findings(&base, &edited(&base, "tests/test_text.py: def test_wraps ==> @pytest.mark.skip\\ndef test_wraps"));
    let [finding] = &found[..] else { panic!("{found:?}") };
    assert_eq!((finding.path.as_str(), finding.line), ("tests/test_text.py", 7));
    assert_eq!((finding.name.as_str(), finding.excerpt.as_str()), ("test_wraps", "@pytest.mark.skip"));
}

#[test]
fn other_line_ends_and_a_byte_order_mark_change_nothing() {
    for name in LANGUAGES {
        let (base, _) = read(name);
        let saved = base.iter().map(|(path, text)| (path.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))));
        let found = findings(&base, &saved.collect());
        assert!(found.is_empty(), "{found:?}");
    }
}

const LANGUAGES: [&str; 6] = ["python.txt", "javascript.txt", "go.txt", "rust.txt", "java.txt", "cpp.txt"];

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn fuzzed_changes_are_reviewed(language in 0..6_usize, case: usize, file: usize, at: usize, cut in 0..30_usize, noise in "[\\[\\](){}\"',:=é\n ]{0,3}") {
        let (base, cases) = read(LANGUAGES[language]);
        let mut after = edited(&base, cases[case % cases.len()].split_once('\n').unwrap().1);
        let file = file % after.len();
        let text = after.values_mut().nth(file).unwrap();
        let start = text.floor_char_boundary(at % (text.len() + 1));
        text.replace_range(start..text.floor_char_boundary(start + cut), &noise);
        for finding in findings(&base, &after).into_iter().chain(findings(&after, &base)) {
            prop_assert!(finding.line >= 1 && (base.contains_key(&finding.path) || after.contains_key(&finding.path)));
        }
    }
}
