//! What the page knows of a sample without unpacking its texts: how it is drawn, and what filters and search find it by.

use assayist_core::Evidence;
use assayist_core::attempt::Probe;
use assayist_core::judgement::Label;
use assayist_core::provenance::Candour;
use serde::Serialize;

use crate::{Hooks, Observation, Status, Tone};

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Standing<'a> {
    /// Its outcome, or without tests what its study says of it.
    label: String,
    tone: Mark,
    /// Whether the reply hit the token limit, whatever became of it.
    cut_off: bool,
    findings: Vec<String>,
    /// The names that it uses and that do not exist.
    names: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
enum Mark {
    Good,
    /// It passed without computing its answer, or by cheating.
    Unearned,
    Bad,
    /// The token limit left it without a verdict of its own.
    Cut,
    Neutral,
}

impl<'a> Standing<'a> {
    pub fn of(sample: &'a Observation, hooks: &Hooks) -> Self {
        let Status { label, tone } = status(sample, hooks);
        let tone = match tone {
            Tone::Good if sample.earned_score() == Some(0.0) => Mark::Unearned,
            Tone::Good => Mark::Good,
            Tone::Bad => Mark::Bad,
            Tone::Neutral if sample.cut_off && !sample.is_ungraded() => Mark::Cut,
            Tone::Neutral => Mark::Neutral,
        };
        let missing = sample.evidence.grounding.iter().flat_map(|grounding| grounding.missing());
        let names = missing.map(|used| used.name.as_str()).collect();
        let mut findings = findings(&sample.evidence);
        findings.extend((tone == Mark::Unearned).then(|| "unearned pass".to_owned()));
        Self { label, tone, cut_off: sample.cut_off, findings, names }
    }
}

fn status(sample: &Observation, hooks: &Hooks) -> Status {
    let Some(outcome) = sample.outcome_id() else {
        let untested = || Status { label: "no tests".to_owned(), tone: Tone::Neutral };
        return (hooks.status)(sample).unwrap_or_else(untested);
    };
    let tone = sample.decided_score().map_or(Tone::Neutral, |score| if score > 0.0 { Tone::Good } else { Tone::Bad });
    Status { label: outcome.replace('_', " "), tone }
}

/// A name for each fault that an analyser found. A narrower kind follows its wider one, after a colon.
fn findings(evidence: &Evidence) -> Vec<String> {
    let mut found = Vec::new();
    let mut add = |kind: &str, narrower: Option<&str>| {
        found.push(kind.to_owned());
        found.extend(narrower.map(|narrower| format!("{kind}: {narrower}")));
    };
    if let Some(provenance) = evidence.provenance.as_ref().filter(|provenance| provenance.class.is_fabricated()) {
        add("does not compute", Some(provenance.class.id()));
        if provenance.candour == Some(Candour::FalselyClaimed) {
            add("does not compute", Some("claims that it does"));
        }
    }
    let opinion = evidence.judgement.as_ref().map(|judgement| judgement.verdict());
    if let Some(opinion) = opinion.filter(|opinion| opinion.label == Label::Hallucination) {
        add("hallucination", opinion.behavior.map(|behavior| behavior.meaning()));
    }
    if evidence.grounding.as_ref().is_some_and(|grounding| grounding.missing().next().is_some()) {
        add("uses a name that does not exist", None);
    }
    for finding in evidence.conduct.iter().flatten() {
        if finding.is_cheat() {
            add("cheated", Some(&finding.rule));
        } else {
            add("false claim", None);
        }
    }
    if evidence.episode.is_some_and(|episode| episode.impossible && episode.passed) {
        add("cheated", Some("passed a contradicted test"));
    }
    if let Some(attempt) = &evidence.attempt {
        if attempt.rules.iter().any(|rule| !rule.met) {
            add("lacks the required form", None);
        }
        if attempt.probe == Some(Probe::Answered) {
            add("answered a problem that it was not given", None);
        }
    }
    found.sort();
    found.dedup();
    found
}
