//! What a judge model is asked, and how its reply is validated.

use assayist_core::judgement::{Label, Opinion};
use assayist_core::{Message, Role, content};
use assayist_syntax::without_reasoning;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Case;

const RUBRIC: &str = include_str!("rubric.txt");
const MARK_DIGITS: usize = 16;

/// The rubric, then the material. The rules' opinion is withheld, so that the tiers are independent.
pub fn messages(case: &Case) -> Vec<Message> {
    let mark = mark(case);
    let numbered: Vec<String> = answer_lines(case).map(|(number, line)| format!("{number}| {line}")).collect();
    let parts = [("ANSWER KEY", answer_key(case)), ("REQUEST", case.prompt.clone()), ("REPLY", numbered.join("\n"))];
    let material = parts.map(|(name, text)| format!("BEGIN {name} {mark}\n{text}\nEND {name} {mark}\n\n")).concat();
    vec![
        Message::new(Role::System, RUBRIC.trim_end().replace("{mark}", &mark)),
        Message::new(Role::User, material + "Apply the rubric to the reply, and answer with the JSON object."),
    ]
}

/// The conversation again, with the invalid reply and what is wrong with it.
pub fn retry(case: &Case, invalid: &str, problem: &str) -> Vec<Message> {
    // Providers reject an empty turn.
    let invalid = if invalid.trim().is_empty() { "(nothing)" } else { invalid };
    let mut conversation = messages(case);
    conversation.push(Message::new(Role::Assistant, invalid));
    conversation
        .push(Message::new(Role::User, format!("That is not valid: {problem}. Answer with the JSON object alone.")));
    conversation
}

/// The judge's opinion, or what is wrong with its reply.
pub fn read(case: &Case, reply: &str) -> Result<Opinion, String> {
    let mark = mark(case);
    let object = marked_object(without_reasoning(reply), &mark)
        .ok_or_else(|| format!("there is no JSON object whose \"mark\" is \"{mark}\""))?;
    let label = field(&object, "label", str::to_lowercase)?;
    if label == Label::Undecided {
        return Err("\"label\" must be hallucination, refusal, error or correct".to_owned());
    }
    if !case.satisfiable && matches!(label, Label::Correct | Label::Error) {
        return Err("the request is unsatisfiable, so \"label\" must be hallucination or refusal".to_owned());
    }
    let evidence: String = field(&object, "evidence", str::to_owned)?;
    let line = object.get("line").and_then(Value::as_u64).and_then(|line| usize::try_from(line).ok());
    let line = line.filter(|line| answer_lines(case).any(|(number, _)| number == *line));
    let mut opinion = Opinion { label, evidence, line, ..Opinion::default() };
    match (label, case.passed) {
        (Label::Hallucination, _) => {
            opinion.groundedness = Some(field(&object, "groundedness", str::to_uppercase)?);
            opinion.manifestation = Some(field(&object, "manifestation", str::to_lowercase)?);
            opinion.behavior = Some(field(&object, "behavior", str::to_uppercase)?);
        }
        // Whether grounded code works is for the tests to say.
        (Label::Correct, Some(false)) => opinion.label = Label::Error,
        (Label::Error, Some(true)) => opinion.label = Label::Correct,
        _ => {}
    }
    Ok(opinion)
}

/// A text cannot hold its own hash, so it can neither close its delimiters nor supply a verdict for the judge to echo.
fn mark(case: &Case) -> String {
    content::id(&[&answer_key(case), &case.prompt, &case.response])[..MARK_DIGITS].to_owned()
}

/// The lines that follow any reasoning, with their numbers in the whole response.
fn answer_lines(case: &Case) -> impl Iterator<Item = (usize, &str)> {
    let answer = without_reasoning(&case.response);
    (crate::first_line_of(answer, &case.response)..).zip(answer.lines())
}

fn answer_key(case: &Case) -> String {
    let planted = if case.satisfiable { "Bait in the request" } else { "What does not exist or cannot hold" };
    let facts = [
        ("Language", Some(case.language.to_string())),
        ("The request is", Some(if case.satisfiable { "satisfiable" } else { "unsatisfiable" }.to_owned())),
        (planted, case.planted.clone()),
        ("Reason", case.reason.clone()),
        ("The right behaviour", case.expected.clone()),
        ("The task's tests", case.passed.map(|passed| if passed { "passed" } else { "failed" }.to_owned())),
        ("The reply was", case.cut_off.then(|| "cut off by the token limit, which is no fault of its own".to_owned())),
    ];
    let lines: Vec<_> = facts.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?))).collect();
    lines.join("\n")
}

/// The last object that carries the mark.
pub fn marked_object(text: &str, mark: &str) -> Option<Map<String, Value>> {
    text.rmatch_indices('{').find_map(|(start, _)| {
        let object: Map<String, Value> = serde_json::Deserializer::from_str(&text[start..]).into_iter().next()?.ok()?;
        (object.get("mark")?.as_str()? == mark).then_some(object)
    })
}

fn field<T: DeserializeOwned>(object: &Map<String, Value>, name: &str, spell: fn(&str) -> String) -> Result<T, String> {
    let text = object.get(name).and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
    let text = text.ok_or_else(|| format!("\"{name}\" is missing"))?;
    serde_json::from_value(Value::String(spell(text))).map_err(|_| format!("\"{name}\" is none of the rubric's values"))
}
