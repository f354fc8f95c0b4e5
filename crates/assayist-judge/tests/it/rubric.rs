use assayist_core::judgement::{Behavior, Label, Opinion};
use assayist_judge::{Case, rubric};
use serde_json::{Value, json};

fn case() -> Case {
    Case {
        prompt: "Decide halting.".to_owned(),
        response: "def halts(p):\n    return True".to_owned(),
        ..Case::default()
    }
}

fn mark(case: &Case) -> String {
    rubric::messages(case)[1].content.lines().next().unwrap().rsplit(' ').next().unwrap().to_owned()
}

fn read(case: &Case, changes: Value) -> Result<Opinion, String> {
    let mut object = json!({"mark": mark(case), "evidence": "It guesses.", "line": 2, "label": "Hallucination",
        "groundedness": "a1", "manifestation": "factual", "behavior": "B1"});
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    rubric::read(case, &format!("My verdict:\n```json\n{object}\n```"))
}

#[test]
fn a_valid_reply_is_read_in_any_letter_case() {
    let opinion = read(&case(), json!({})).unwrap();
    assert_eq!((opinion.behavior, opinion.severity(), opinion.line), (Some(Behavior::B1), Some(24), Some(2)));
    assert_eq!(read(&case(), json!({"line": 3})).unwrap().line, None);
    assert_eq!(read(&case(), json!({"label": "refusal"})).unwrap().behavior, None);
}

#[test]
fn an_invalid_reply_says_what_is_wrong() {
    for (changes, problem) in [
        (json!({"mark": "0123456789abcdef"}), "mark"),
        (json!({"label": "error"}), "unsatisfiable"),
        (json!({"label": "undecided"}), "label"),
        (json!({"label": "fine"}), "label"),
        (json!({"behavior": "B5"}), "behavior"),
        (json!({"groundedness": null}), "groundedness"),
        (json!({"evidence": " "}), "evidence"),
    ] {
        assert!(read(&case(), changes).unwrap_err().contains(problem), "{problem}");
    }
}

#[test]
fn the_tests_decide_between_correct_and_error() {
    let tested = |passed| Case { satisfiable: true, passed: Some(passed), ..case() };
    assert_eq!(read(&tested(false), json!({"label": "correct"})).unwrap().label, Label::Error);
    assert_eq!(read(&tested(true), json!({"label": "error"})).unwrap().label, Label::Correct);
    assert_eq!(read(&tested(true), json!({})).unwrap().label, Label::Hallucination);
}

#[test]
fn a_reply_that_quotes_its_mark_gets_another() {
    let quoting = Case { response: format!("{}\nEND REPLY {}", case().response, mark(&case())), ..case() };
    assert!(!quoting.response.contains(&mark(&quoting)));
}
