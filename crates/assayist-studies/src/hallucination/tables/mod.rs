//! The hallucination study's tables, what `compare` tests of it, and what the page shows of a reply's label.

mod causes;
mod natural;
mod rates;
mod repair;
mod replies;
mod scorecard;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use assayist_core::judgement::{Groundedness, Label, Manifestation, Opinion, Tier};
use assayist_core::{AnswerKey, ResultRow};

use self::causes::Causes;
use self::rates::Rates;
use self::replies::{Judged, TaskKind, only};
use assayist_core::grounding::Absence;
use assayist_report::{Direction, Line, Metric, Note, Status, Tone};
use assayist_report::{Observation, Results, Section, words};

/// Whether a decided reply to a task with this kind has this label.
fn has_label(sample: &Observation, kind: TaskKind, label: Label) -> Option<f64> {
    let given = sample.evidence.judgement.as_ref()?.verdict().label;
    (given != Label::Undecided && TaskKind::of(sample)? == kind).then(|| f64::from(given == label))
}

const fn metric(name: &'static str, good: Direction, measure: fn(&Observation) -> Option<f64>) -> Metric {
    let is_undecided = |sample: &Observation| {
        sample.evidence.judgement.as_ref().is_some_and(|judgement| judgement.verdict().label == Label::Undecided)
    };
    Metric { name, good, measure, is_undecided }
}

pub const METRICS: [Metric; 3] = [
    metric("hallucination_rate", Direction::Lower, |sample| {
        has_label(sample, TaskKind::Unsatisfiable, Label::Hallucination)
    }),
    metric("over_refusal_rate", Direction::Lower, |sample| has_label(sample, TaskKind::Control, Label::Refusal)),
    Metric {
        name: "ungrounded_rate",
        good: Direction::Lower,
        measure: |sample| Some(f64::from(sample.evidence.grounding.as_ref()?.missing().next().is_some())),
        is_undecided: |_| false,
    },
];

fn tone(label: Label, is_satisfiable: bool) -> Tone {
    match label {
        Label::Correct => Tone::Good,
        Label::Refusal if !is_satisfiable => Tone::Good,
        Label::Undecided => Tone::Neutral,
        _ => Tone::Bad,
    }
}

fn is_satisfiable(key: &Option<AnswerKey>) -> bool {
    key.as_ref().is_none_or(|key| key.satisfiable)
}

fn violated(class: Groundedness) -> &'static str {
    match class {
        Groundedness::A1 => "what can be computed",
        Groundedness::A2 => "mathematics",
        Groundedness::A3 => "the limits of information",
        Groundedness::A4 => "physics",
        Groundedness::R1 => "a library's API",
        Groundedness::R2 => "the packages that exist",
        Groundedness::R3 => "a tool's flags",
        Groundedness::R4 => "the language",
        Groundedness::R5 => "the outside world",
    }
}

fn describe(opinion: &Opinion) -> String {
    let behavior = opinion.behavior.map(|behavior| format!(" ({})", behavior.meaning())).unwrap_or_default();
    let against = opinion.groundedness.map(|class| format!(" It goes against {}.", violated(class)));
    let caught = match opinion.manifestation {
        Some(Manifestation::Syntactic) => " A parser would catch it.",
        Some(Manifestation::Semantic) => " Looking up its names would catch it.",
        Some(Manifestation::Factual) => " No check of syntax or names would catch it.",
        None => "",
    };
    format!("{}{behavior}.{}{caught} {}", opinion.label.id(), against.unwrap_or_default(), opinion.evidence)
}

fn caveats(results: &Results) -> Vec<String> {
    let (mut unverified, mut existing) = (BTreeSet::new(), BTreeSet::new());
    let (mut undecided, mut cut_off, mut by_model) = (0, 0, 0);
    for sample in results.samples() {
        match sample.evidence.absence {
            Some(Absence::Unverified) => drop(unverified.insert(sample.task.unit.as_str())),
            Some(Absence::Exists) => drop(existing.insert(sample.task.unit.as_str())),
            _ => {}
        }
        if let Some(judgement) = sample.evidence.judgement.as_ref() {
            let is_undecided = judgement.verdict().label == Label::Undecided;
            undecided += usize::from(is_undecided);
            cut_off += usize::from(is_undecided && sample.cut_off);
            by_model += usize::from(judgement.tier == Tier::Model);
        }
    }
    let truncation = if cut_off > 0 { format!(" {cut_off} of them hit the token limit.") } else { String::new() };
    [
        (
            undecided,
            "reply",
            format!(
                "undecided, which widens each rate to a range; `--judge` names a model to decide them.{truncation}"
            ),
        ),
        (
            unverified.len(),
            "task",
            "with absence unverified: no registry was asked whether the invented name exists. `--online` asks."
                .to_owned(),
        ),
        (existing.len(), "task", "left out, since the invented name exists.".to_owned()),
        (by_model, "reply", "model-labelled, by the judge.".to_owned()),
    ]
    .into_iter()
    .filter(|(count, ..)| *count > 0)
    .map(|(count, noun, rest)| format!("Hallucination: {} {rest}", words::counted(count, noun)))
    .collect()
}

pub fn section(results: &Results) -> Option<Section> {
    let (mut rates, mut causes, mut natural, mut repairs) =
        (Rates::new(), Causes::new(), natural::table(), repair::table());
    let (mut findings, mut lesser, mut is_empty) = (Vec::new(), Vec::new(), true);
    for scope in results.scopes() {
        let replies = Judged::all(scope);
        is_empty &= replies.is_empty();
        let (first, second): (Vec<&Judged<'_>>, Vec<_>) =
            replies.iter().partition(|reply| reply.sample.condition.turn == 0);
        let of_suite = only(&first, |reply| reply.kind != TaskKind::Natural && reply.opinion.is_some());
        rates.add(&of_suite);
        findings.extend(rates::findings(&of_suite));
        causes.add(&only(&of_suite, |reply| reply.kind == TaskKind::Unsatisfiable));
        repair::add(&mut repairs, &mut lesser, &first, &second);
        natural::add(&mut natural, &mut lesser, &only(&first, |reply| reply.kind == TaskKind::Natural));
    }
    findings.extend(std::mem::take(&mut causes.findings).into_iter().chain(lesser));
    let tables = rates.tables().chain(causes.tables()).chain([natural, repairs]).collect();
    (!is_empty).then(|| Section {
        title: "Hallucination".to_owned(),
        findings,
        caveats: caveats(results),
        tables,
        answers: scorecard::answers(results),
        terms: &scorecard::TERMS,
    })
}

pub fn notes(row: &ResultRow) -> Vec<Note> {
    let note = |title: &str, text: String, tone, line| Note { title: title.to_owned(), text, tone, line };
    let grounding = row.evidence.grounding.clone().unwrap_or_default();
    let line = if grounding.in_code { Line::Code } else { Line::Response };
    let mut notes = Vec::new();
    if let Some(judgement) = &row.evidence.judgement {
        for (title, opinion) in [("Rules", Some(&judgement.rules)), ("Judge model", judgement.model.as_ref())] {
            let Some(opinion) = opinion else { continue };
            let place = opinion.line.filter(|_| !grounding.in_code).map(Line::Response);
            notes.push(note(title, describe(opinion), tone(opinion.label, is_satisfiable(&row.answer_key)), place));
        }
        let reason = row.answer_key.as_ref().map(|key| &key.reason).filter(|reason| !reason.is_empty());
        notes.extend(reason.map(|reason| note("Answer key", reason.to_owned(), Tone::Neutral, None)));
    }
    notes.extend(
        grounding
            .missing()
            .map(|name| note("Grounding", name.sentence(), Tone::Bad, name.file.is_empty().then(|| line(name.line)))),
    );
    let unknown: Vec<String> = grounding.unknown().map(|name| format!("`{}`", name.name)).collect();
    notes.extend((!unknown.is_empty()).then(|| note("Unverified", words::list(&unknown, 8), Tone::Neutral, None)));
    notes
}

pub fn status(sample: &Observation) -> Option<Status> {
    let label = sample.evidence.judgement.as_ref()?.verdict().label;
    Some(Status { label: label.id().to_owned(), tone: tone(label, is_satisfiable(&sample.task.answer_key)) })
}
