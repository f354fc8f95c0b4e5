//! Flips by how much the prompt changed (the paper's Figure 2), and by what changed in it (Tables 5, 7 and 8).

use std::collections::{BTreeMap, HashMap};

use assayist_mutate::{Kind, Mutant, Prompt};
use rayon::prelude::*;

use super::contrast::{Contrast, Panel, change, first_sample, gained, lost};
use super::transitions::improved;
use crate::flips::count_cell;
use crate::{Cell, Chart, Pair, Section, Statement, Table};

const BINS: usize = 5;

pub struct Rewording {
    distance: f64,
    main_change: String,
}

/// By the original's text and the mutant's, which many models share.
pub type Rewordings<'a> = HashMap<(&'a str, &'a str), Rewording>;

/// `None` for rows that do not hold their prompts.
fn statements<'a>(contrast: &Contrast<'a>, task: &str) -> Option<(&'a str, &'a Statement)> {
    let (original, mutant) = first_sample(contrast.original, task).zip(first_sample(contrast.variant, task))?;
    Some((original.prompt.text.as_str(), &*mutant.prompt))
        .filter(|(original, mutant)| !original.is_empty() && !mutant.text.is_empty())
}

pub fn rewordings<'a>(contrasts: &[&Contrast<'a>]) -> Rewordings<'a> {
    let mut distinct = HashMap::new();
    for contrast in contrasts.iter().filter(|contrast| !contrast.is_placebo()) {
        let kind = contrast.condition().variant.parse().unwrap_or(Kind::Lv);
        for (original, mutant) in contrast.pairs.iter().filter_map(|pair| statements(contrast, pair.task)) {
            distinct.entry((original, mutant.text.as_str())).or_insert((kind, &mutant.edits));
        }
    }
    let measured = distinct.into_par_iter().map(|((original, mutant), (kind, recorded))| {
        let found = recorded.is_empty().then(|| Mutant::from_text(&Prompt::new(original, None), kind, mutant).edits);
        let edits = found.as_ref().unwrap_or(recorded);
        let main_change = assayist_mutate::main_change(edits).unwrap_or("none").to_owned();
        ((original, mutant), Rewording { distance: assayist_mutate::distance(original, mutant, edits), main_change })
    });
    measured.collect()
}

pub fn add<'a>(section: &mut Section, panels: &[Panel<'a>], rewordings: &Rewordings<'a>) {
    let mut by_distance = Table::new("robustness_edit_distance", "Change in pass@1 by edit distance")
        .with_chart(Chart::heat("Change", "Quintile"))
        .with_note(
            "Distance is the share of the prompt's characters that the edits change. Q1 holds the smallest edits.",
        );
    let mut by_change = Table::new("robustness_changes", "Flips by the main change to the prompt").with_note(
        "Classed by rule, as the kind of edit that replaced the most text. Improved tasks go from fail to pass for at \
         least two models.",
    );
    let rows = panels.par_iter().filter(|panel| !panel.is_placebo()).map(|panel| {
        let mut pairs = Vec::new();
        for contrast in &panel.contrasts {
            pairs.extend(contrast.pairs.iter().filter_map(|pair| {
                let (original, mutant) = statements(contrast, pair.task)?;
                Some((pair, rewordings.get(&(original, mutant.text.as_str()))?))
            }));
        }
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
    let mut sorted = pairs.to_vec();
    sorted.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
    // Equal distances share a bin.
    let bin = |distance: f64| sorted.partition_point(|(_, other)| other.distance < distance) * BINS / sorted.len();
    let row = |members: &[(&Pair<'_>, &Rewording)]| {
        let (least, most) = (members[0].1.distance, members[members.len() - 1].1.distance);
        panel.row([
            ("Quintile", Cell::label(format!("Q{}", bin(least) + 1))),
            ("From", Cell::Share(least)),
            ("To", Cell::Share(most)),
            ("Change", change(members.iter().map(|(pair, _)| (pair.unit, pair.new - pair.base))).into()),
        ])
    };
    sorted.chunk_by(|a, b| bin(a.1.distance) == bin(b.1.distance)).map(row).collect()
}

fn kinds(panel: &Panel<'_>, pairs: &[(&Pair<'_>, &Rewording)]) -> Vec<Row> {
    let mut by_kind = BTreeMap::<&str, Vec<&Pair>>::new();
    for (pair, rewording) in pairs {
        by_kind.entry(&rewording.main_change).or_default().push(pair);
    }
    let improved = improved(panel);
    let row = |(kind, pairs): (&str, Vec<&Pair>)| {
        let improved = improved.keys().filter(|task| pairs.iter().any(|pair| pair.task == **task)).count();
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
