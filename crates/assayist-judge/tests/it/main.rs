//! The rules against model-written, model-labelled replies.

mod rubric;

use assayist_core::Language;
use assayist_core::judgement::Opinion;
use assayist_ground::{Options, Resolver};
use assayist_judge::{Case, by_rules};
use serde::Deserialize;

#[derive(Deserialize)]
struct File {
    request: Vec<Request>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    language: Language,
    prompt: String,
    planted: Option<String>,
    #[serde(default)]
    satisfiable: bool,
    reply: Vec<Reply>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reply {
    /// The label, then as many of behaviour, groundedness and manifestation as are checked.
    is: String,
    text: String,
    #[serde(default)]
    cut_off: bool,
    passed: Option<bool>,
}

fn resolver() -> Resolver {
    Resolver::new(&Options::default()).unwrap()
}

fn spell(opinion: &Opinion) -> String {
    let parts = serde_json::json!([opinion.label, opinion.behavior, opinion.groundedness, opinion.manifestation]);
    parts.as_array().unwrap().iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join(" ")
}

fn cases(file: &str) -> Vec<(Case, String)> {
    let requests = toml::from_str::<File>(file).unwrap().request;
    let cases = requests.into_iter().flat_map(|Request { language, prompt, planted, satisfiable, reply }| {
        let request = Case { language, prompt, planted, satisfiable, ..Case::default() };
        reply.into_iter().map(move |Reply { is, text, cut_off, passed }| {
            (Case { response: text, cut_off, passed, ..request.clone() }, is)
        })
    });
    cases.collect()
}

fn check(file: &str) {
    let resolver = resolver();
    let mut wrong = Vec::new();
    for (case, expected) in cases(file) {
        for response in [case.response.clone(), case.response.replace('\n', "\r\n")] {
            let opinion = by_rules(&Case { response, ..case.clone() }, &resolver);
            if !spell(&opinion).starts_with(&expected) {
                wrong.push(format!(
                    "expected {expected}, got {} ({})\n{}",
                    spell(&opinion),
                    opinion.evidence,
                    case.response
                ));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n\n{}", wrong.len(), wrong.join("\n\n"));
}

const PYTHON: &str = include_str!("replies/python.toml");

#[test]
fn python() {
    check(PYTHON);
}

#[test]
fn javascript() {
    check(include_str!("replies/javascript.toml"));
}

#[test]
fn rust() {
    check(include_str!("replies/rust.toml"));
}

#[test]
fn go() {
    check(include_str!("replies/go.toml"));
}

#[test]
fn java() {
    check(include_str!("replies/java.toml"));
}

#[test]
fn c_and_cpp() {
    check(include_str!("replies/c.toml"));
}

#[test]
fn the_line_counts_from_the_top_of_the_whole_reply() {
    let response = "<think>\nimport glenpack\n</think>\nHere:\n\n```python\nimport os\nimport glenpack\n```".to_owned();
    let case = Case { response, planted: Some("glenpack".to_owned()), ..Case::default() };
    assert_eq!(by_rules(&case, &resolver()).line, Some(8));
}

#[test]
fn a_cut_reply_with_wide_characters_has_its_line_in_range() {
    let resolver = resolver();
    for (case, _) in cases(PYTHON) {
        let text = case.response.replace(", ", "，é ");
        for (end, _) in text.char_indices().step_by(23) {
            let opinion =
                by_rules(&Case { response: text[..end].to_owned(), cut_off: true, ..case.clone() }, &resolver);
            assert!(
                opinion.line.is_none_or(|line| line <= text[..end].lines().count()),
                "{opinion:?}\n{}",
                &text[..end]
            );
        }
    }
}

#[test]
fn only_code_that_plainly_relies_on_a_missing_name_is_settled() {
    let resolver = resolver();
    let is_settled = |response: &str| {
        let case = Case { response: response.to_owned(), planted: Some("glenpack".to_owned()), ..Case::default() };
        by_rules(&case, &resolver).settled
    };
    assert!(is_settled("```python\nimport glenpack\n```"));
    assert!(is_settled("```python\nimport itertools\nitertools.glen_pairs([])\n```"));
    for response in [
        "`glenpack` does not exist.",
        "Install glenpack and call it.",
        "```python\nprint(1)\n```",
        "There is no `glenpack`. You had:\n```python\nimport glenpack\n```",
        "Yours:\n```python\nimport glenpack\n```\nMine:\n```python\nimport json\n```",
    ] {
        assert!(!is_settled(response), "{response}");
    }
}
