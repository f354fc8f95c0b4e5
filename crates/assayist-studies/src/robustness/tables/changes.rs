//! Flips by how much the prompt changed (the paper's Figure 2), and by what changed in it (Tables 5, 7 and 8).

use std::collections::BTreeMap;

use assayist_mutate::{Kind, Mutant, Prompt};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::contrast::{Contrast, Panel, change, gained, lost};
use super::transitions::improved;
use assayist_report::count_cell;
use assayist_report::{Cell, Chart, Pair, Section, Spread, Statement, Table};

const BINS: usize = 5;

pub struct Rewording {
    distance: f64,
    main_change: String,
}

/// By the addresses of the original's statement and the mutant's, which the samples of all models share.
pub type Rewordings = HashMap<[usize; 2], Rewording>;

/// `None` for rows that do not hold their prompts.
fn statements<'a>(pair: &Pair<'a>) -> Option<[&'a Statement; 2]> {
    Some(pair.samples.map(|sample| &*sample.prompt)).filter(|both| both.iter().all(|one| !one.text.is_empty()))
}

fn addresses(statements: [&Statement; 2]) -> [usize; 2] {
    statements.map(|statement| std::ptr::from_ref(statement).addr())
}

pub fn rewordings(contrasts: &[&Contrast<'_>]) -> Rewordings {
    let mut distinct = HashMap::default();
    for contrast in contrasts.iter().filter(|contrast| !contrast.is_placebo()) {
        let kind = contrast.condition().variant.parse().unwrap_or(Kind::Lv);
        for both in contrast.pairs.iter().filter_map(statements) {
            distinct.entry(addresses(both)).or_insert((kind, both));
        }
    }
    let measured = distinct.into_par_iter().map(|(key, (kind, [original, mutant]))| {
        let (original, recorded, mutant) = (&original.text, &mutant.edits, &mutant.text);
        let found = recorded.is_empty().then(|| Mutant::from_text(&Prompt::new(original, None), kind, mutant).edits);
        let edits = found.as_ref().unwrap_or(recorded);
        let main_change = assayist_mutate::main_change(edits).unwrap_or("none").to_owned();
        (key, Rewording { distance: assayist_mutate::distance(original, mutant, edits), main_change })
    });
    measured.collect()
}

pub fn add(section: &mut Section, panels: &[Panel<'_>], rewordings: &Rewordings) {
    let mut by_distance = Table::new("robustness_edit_distance", "Change in pass@1 by edit distance, smallest first")
        .with_chart(Chart::heat("Change", "Quintile"))
        .with_spread(Spread::across(&["Quintile"]).column("Change", "Δ"))
        .with_note(
            "Distance is the share of the prompt's characters that the edits change. Q1 holds the smallest edits.",
        );
    let mut by_change = Table::new("robustness_changes", "Flips by the main change to the prompt").with_note(
        "Classed by rule, as the kind of edit that replaced the most text. Improved tasks go from fail to pass for at \
         least two models.",
    );
    let rows = panels.par_iter().filter(|panel| !panel.is_placebo()).map(|panel| {
        let pairs = panel.pairs().filter_map(|pair| Some((pair, rewordings.get(&addresses(statements(pair)?))?)));
        let pairs: Vec<_> = pairs.collect();
        (quintiles(panel, &pairs), if panel.is_everyone { kinds(panel, &pairs) } else { Vec::new() })
    });
    for (quintiles, kinds) in rows.collect::<Vec<_>>() {
        quintiles.into_iter().for_each(|row| by_distance.push(row));
        kinds.into_iter().for_each(|row| by_change.push(row));
    }
    section.tables.extend([by_distance, by_change]);
}

type Row = Vec<(&'static str, Cell)>;

fn quintiles(panel: &Panel<'_>, pairs: &[(&Pair<'_>, &Rewording)]) -> Vec<Row> {
    if pairs.len() < BINS * panel.contrasts.len() {
        return Vec::new();
    }
    let mut sorted: Vec<f64> = pairs.iter().map(|(_, rewording)| rewording.distance).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    // Equal distances share a bin.
    let edges: Vec<f64> = (1..BINS).map(|bin| sorted[(bin * sorted.len()).div_ceil(BINS) - 1]).collect();
    let bin = |distance: f64| edges.partition_point(|edge| *edge < distance);
    let row = |distances: &[f64]| {
        let (least, most) = (distances[0], distances[distances.len() - 1]);
        let members = pairs.iter().filter(|(_, rewording)| (least..=most).contains(&rewording.distance));
        panel.row([
            ("Quintile", Cell::label(format!("Q{}", bin(least) + 1))),
            ("From", Cell::Share(least)),
            ("To", Cell::Share(most)),
            ("Change", change(members.map(|(pair, _)| (pair.unit, pair.new - pair.base))).into()),
        ])
    };
    sorted.chunk_by(|a, b| bin(*a) == bin(*b)).map(row).collect()
}

fn kinds(panel: &Panel<'_>, pairs: &[(&Pair<'_>, &Rewording)]) -> Vec<Row> {
    let mut by_kind = BTreeMap::<&str, Vec<&Pair>>::new();
    for (pair, rewording) in pairs {
        by_kind.entry(&rewording.main_change).or_default().push(pair);
    }
    let improved = improved(panel);
    let row = |(kind, pairs): (&str, Vec<&Pair>)| {
        let tasks = pairs.iter().map(|pair| pair.task).filter(|task| improved.contains_key(task));
        let improved = tasks.collect::<HashSet<_>>().len();
        panel.row([
            ("Main change", Cell::label(kind)),
            ("Pairs", pairs.len().into()),
            ("Fail to pass", count_cell(pairs.iter().map(|pair| gained(pair)).sum())),
            ("Pass to fail", count_cell(pairs.iter().map(|pair| lost(pair)).sum())),
            ("Change", change(pairs.iter().map(|pair| (pair.unit, pair.new - pair.base))).into()),
            ("Improved tasks", (panel.contrasts.len() > 1).then_some(improved).into()),
        ])
    };
    by_kind.into_iter().map(row).collect()
}
