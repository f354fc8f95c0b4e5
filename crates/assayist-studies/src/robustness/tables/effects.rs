//! What each mutation does to pass@1 and to the execution rate: the paper's Tables 2 and 3.

use assayist_core::{Outcome, stats};
use assayist_mutate::Kind;
use rayon::prelude::*;

use super::contrast::{Panel, change};
use assayist_report::{
    Cell, Chart, Condition, Finding, Observation, Pair, Rate, Section, Spread, Table, TaskMeans, words,
};

const EFFECTS: &str = "robustness_effects";

pub fn add(section: &mut Section, panels: &[Panel<'_>]) {
    let mut table = Table::new(EFFECTS, "Pass@1 and execution rate under each mutation")
        .with_chart(Chart::heat("Change", "Variant"))
        .with_spread(
            Spread::across(&["Task set", "Variant"])
                .column_against("Pass@1", "P@1", "Original pass@1")
                .column("Change", "Δ")
                .column_against("Executed", "Ex", "Original executed"),
        )
        .with_note(
            "Both sides are over the same tasks: those that have this mutant, and a reply on each side that was graded \
             and not cut off. Changes are in points. A row of several models pools their pairs, with the task as the unit. \
             Holm p is corrected over the rows of single models, and apart from them over the pooled rows.",
        );
    let mut rows: Vec<_> = panels.par_iter().map(effects).collect();
    for is_pooled in [false, true] {
        let family = panels.iter().zip(&mut rows).filter(|(panel, _)| (panel.contrasts.len() > 1) == is_pooled);
        add_holm(family.map(|(_, row)| row));
    }
    rows.into_iter().for_each(|row| table.push(row));
    section.findings.extend(pooled_findings(panels));
    section.tables.extend([table, vocabulary_and_name(panels)]);
}

/// Puts the corrected p-value of each row's change in pass@1 after that change.
fn add_holm<'r>(rows: impl Iterator<Item = &'r mut Vec<(&'static str, Cell)>>) {
    let tested = rows.filter_map(|row| {
        let place = row.iter().position(|(title, _)| *title == "Change")?;
        let Cell::Change(change) = row[place].1 else { return None };
        Some(((row, place), change.p_value))
    });
    let (rows, p_values): (Vec<_>, Vec<f64>) = tested.unzip();
    for ((row, place), corrected) in rows.into_iter().zip(stats::holm(&p_values)) {
        row.insert(place + 1, ("Holm p", Cell::PValue(corrected)));
    }
}

fn before_and_after(pairs: &[Pair<'_>]) -> [Cell; 3] {
    [
        Rate::of(pairs.iter().map(|pair| (pair.unit, pair.base))).into(),
        Rate::of(pairs.iter().map(|pair| (pair.unit, pair.new))).into(),
        change(pairs.iter().map(|pair| (pair.unit, pair.new - pair.base))).into(),
    ]
}

fn executed(sample: &Observation) -> Option<f64> {
    sample.decided_score().map(|_| f64::from(matches!(sample.outcome, Some(Outcome::Passed | Outcome::WrongAnswer))))
}

fn effects(panel: &Panel<'_>) -> Vec<(&'static str, Cell)> {
    let pairs: Vec<Pair> = panel.pairs().copied().collect();
    let sides = || panel.contrasts.iter().map(|contrast| [contrast.original, contrast.variant]);
    let mut samples = sides().flatten().flat_map(|group| &group.samples);
    let mut executions = Vec::new();
    // Another tool's rows may not say why a sample failed.
    if samples.all(|sample| sample.passed.is_none() || sample.outcome.is_some()) {
        for [before, after] in sides().map(|groups| groups.map(|group| TaskMeans::new(&group.samples, executed))) {
            executions.extend(before.pairs(&after));
        }
    }
    executions.sort_by_key(|pair| pair.unit);
    let mut row = panel.row([("Pairs", pairs.len().into())]);
    row.extend(["Original pass@1", "Pass@1", "Change"].into_iter().zip(before_and_after(&pairs)));
    row.extend(["Original executed", "Executed", "Change in executed"].into_iter().zip(before_and_after(&executions)));
    row
}

/// The flips of single models are told by the report's first section.
fn pooled_findings(panels: &[Panel<'_>]) -> Vec<Finding> {
    let pooled: Vec<_> =
        panels.iter().filter(|panel| panel.is_everyone && panel.contrasts.len() > 1 && !panel.is_placebo()).collect();
    let finding = |scope: &[&Panel<'_>]| {
        let effect = |panel: &&Panel<'_>| {
            let change = change(panel.pairs().map(|pair| (pair.unit, pair.new - pair.base)))?;
            let baseline = panel.pairs().map(|pair| pair.base).sum::<f64>() / change.n as f64;
            Some(format!("{} under `{}`", words::change_from(change.estimate, baseline), panel.condition.wording()))
        };
        let effects: Vec<_> = scope.iter().filter_map(effect).collect();
        let place = scope[0].condition.place();
        Finding::new(format!("Pooled over models{place}, pass@1 changes by {}.", words::list(&effects, 4)), EFFECTS)
    };
    pooled.chunk_by(|a, b| a.condition.has_scope_of(&b.condition)).map(finding).collect()
}

fn vocabulary_and_name(panels: &[Panel<'_>]) -> Table {
    let mut table = Table::new("robustness_names", "Vocabulary against the function's name")
        .with_chart(Chart::dots(&["Original", "lv-name", "lv"]))
        .with_note(
            "Vocabulary is lv-name less the original; name is lv less lv-name. Over the tasks that have all three.",
        );
    for named in panels.iter().filter(|panel| panel.condition.variant == Kind::LvName.to_string()) {
        let mut triples = Vec::new();
        for contrast in &named.contrasts {
            let condition = Condition { variant: Kind::Lv.to_string(), ..contrast.condition().clone() };
            let Some(renamed) = panels.iter().find(|panel| panel.condition == condition) else { continue };
            let lv = renamed.contrasts[0];
            triples.extend(
                contrast
                    .pairs
                    .iter()
                    .filter_map(|pair| Some((pair.unit, [pair.base, pair.new, lv.pair(pair.task)?.new]))),
            );
        }
        if triples.is_empty() {
            continue;
        }
        let rate = |side: usize| Rate::of(triples.iter().map(|(unit, scores)| (*unit, scores[side]))).into();
        let step =
            |side: usize| change(triples.iter().map(|(unit, scores)| (*unit, scores[side] - scores[side - 1]))).into();
        let mut row = named.row([
            ("Original", rate(0)),
            ("lv-name", rate(1)),
            ("lv", rate(2)),
            ("Vocabulary", step(1)),
            ("Name", step(2)),
        ]);
        row.retain(|(title, _)| *title != "Variant");
        table.push(row);
    }
    table
}
