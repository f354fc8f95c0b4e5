//! The tables of arXiv:2604.24712, and those of the experiments that go beyond it.

mod ablation;
mod changes;
mod contrast;
mod effects;
mod floor;
mod gathered;
mod scorecard;
mod transitions;

use assayist_core::robustness::RootCause;
use assayist_core::{Coverage, ResultRow};
use assayist_mutate::{Kind, Layer};
use rayon::prelude::*;

use self::contrast::Contrast;
use assayist_report::{Group, Results, Section, words};
use assayist_report::{Note, Tone};

/// Rows from another tool name no study, and are taken where their variants are ours.
fn is_own(scope: &[Group]) -> bool {
    match scope[0].condition.study.as_deref() {
        Some(study) => study == "robustness",
        None => scope.iter().any(|group| group.condition.variant.parse::<Kind>().is_ok()),
    }
}

pub fn section(results: &Results) -> Option<Section> {
    let scopes: Vec<&[Group]> = results.scopes().filter(|scope| is_own(scope)).collect();
    let groups: Vec<&Group> = scopes.iter().copied().flatten().collect();
    if groups.is_empty() {
        return None;
    }
    let contrasts: Vec<Contrast> = groups.par_iter().filter_map(|group| Contrast::new(results, group)).collect();
    let (ablated, whole): (Vec<_>, Vec<_>) =
        contrasts.iter().partition(|contrast| contrast.condition().factors.contains_key(Layer::FACTOR));
    let (panels, rewordings) = (contrast::panels(&whole), changes::rewordings(&whole));

    let mut section = Section { title: "Robustness".to_owned(), terms: &scorecard::TERMS, ..Section::default() };
    let like_placebos = floor::add(&mut section, &whole);
    section.answers = scorecard::answers(&scopes, &whole, &like_placebos);
    effects::add(&mut section, &panels);
    transitions::add(&mut section, &panels);
    ablation::add(&mut section, results, &groups, &whole, &ablated);
    changes::add(&mut section, &panels, &rewordings);
    gathered::add(&mut section, &groups, &panels);
    Some(section)
}

pub fn notes(row: &ResultRow) -> Vec<Note> {
    let explanation = row.evidence.explanation.as_ref().map(|explanation| explanation.sentence());
    let cause = row
        .evidence
        .root_cause
        .as_ref()
        .map(|RootCause { cause, reason, judge, .. }| format!("{cause} (model-labelled by {judge}). {reason}"));
    let coverage =
        row.evidence.coverage.as_ref().map(|Coverage { lines, lines_hit, branches, branches_hit, .. }| {
            format!("The tests run {lines_hit} of {lines} lines and {branches_hit} of {branches} branches.")
        });
    let attention = row.evidence.attention.as_ref().map(|attention| {
        let share = |(region, weight): (_, &f64)| format!("{} {}", gathered::title(region), words::percent(*weight));
        let regions = attention.regions.iter().map(|(region, weight)| share((*region, weight)));
        format!("First token {}; {}.", words::percent(attention.first_token), Vec::from_iter(regions).join(", "))
    });
    let notes = [("Explanation", explanation), ("Root cause", cause), ("Coverage", coverage), ("Attention", attention)];
    let note = |(title, text): (&str, Option<String>)| {
        Some(Note { title: title.to_owned(), text: text?, tone: Tone::Neutral, line: None })
    };
    notes.into_iter().filter_map(note).collect()
}
