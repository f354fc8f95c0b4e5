//! Tasks whose verdict differs between a variant and the original.

use std::collections::BTreeMap;
use std::sync::Arc;

use assayist_core::stats::{self, ALPHA};
use rayon::prelude::*;

use crate::{Cell, Change, Chart, Condition, Finding, Group, Observation, Results, Spread, Table, TaskMeans, words};

pub struct Flips {
    pub condition: Arc<Condition>,
    /// Tasks with a verdict on both sides.
    pub pairs: usize,
    /// Tasks on both sides, of which one has only truncated or ungraded samples.
    pub excluded: usize,
    /// With several samples a task, the number expected of one sample from each side.
    pub fail_to_pass: f64,
    pub pass_to_fail: f64,
    /// Pass@1 of the original, over the pairs.
    pub baseline: f64,
    pub change: Option<Change>,
    /// Holm's correction over all the flips of the report.
    pub corrected_p_value: Option<f64>,
}

pub fn flips(results: &Results) -> Vec<Flips> {
    let variants = results.groups().par_iter().filter(|group| !group.condition.is_original() && group.has_tests());
    let mut flips: Vec<Flips> = variants
        .filter_map(|variant| Some(Flips::new(results.group(&variant.condition.original())?, variant)))
        .collect();
    let p_values: Vec<f64> = flips.iter().filter_map(|flips| Some(flips.change?.p_value)).collect();
    for (tested, corrected) in flips.iter_mut().filter(|flips| flips.change.is_some()).zip(stats::holm(&p_values)) {
        tested.corrected_p_value = Some(corrected);
    }
    flips
}

impl Flips {
    fn new(original: &Group, variant: &Group) -> Self {
        let [before, after] = [original, variant].map(|group| {
            TaskMeans::new(
                group.samples.iter().filter(|sample| sample.outcome_id().is_some()),
                Observation::decided_score,
            )
        });
        let pairs: Vec<_> = before.pairs(&after).collect();
        Self {
            condition: Arc::clone(&variant.condition),
            pairs: pairs.len(),
            excluded: before.shared_with(&after) - pairs.len(),
            fail_to_pass: pairs.iter().fold(0.0, |sum, pair| sum + (1.0 - pair.base) * pair.new),
            pass_to_fail: pairs.iter().fold(0.0, |sum, pair| sum + pair.base * (1.0 - pair.new)),
            baseline: before.baseline(&after),
            change: before.change(&after),
            corrected_p_value: None,
        }
    }

    pub fn is_significant(&self) -> bool {
        self.corrected_p_value.is_some_and(|p| p < ALPHA)
    }

    fn points(&self) -> f64 {
        self.change.map_or(0.0, |change| change.estimate.value)
    }
}

/// A whole count stays whole; an expected one gets a decimal.
pub fn count_cell(flips: f64) -> Cell {
    if flips.fract() == 0.0 { Cell::Count(flips as usize) } else { Cell::Number(flips, 1) }
}

pub fn table(flips: &[Flips]) -> Table {
    let mut table = Table::new("flips", "Flips against the original")
        .with_chart(Chart::heat("Change", "Variant"))
        .with_chart(Chart::opposed("Pass to fail", "Fail to pass"))
        .with_spread(
            Spread::across(&["Variant"])
                .column("Fail to pass", "F→P")
                .column("Pass to fail", "P→F")
                .column("Original pass@1", "From")
                .column("Change", "Δ"),
        )
        .with_note(
            "Change is the paired difference in pass@1, in points. A pair with a truncated or ungraded side is \
             excluded. With several samples a task, flips are expected counts. Holm p is corrected over all rows.",
        );
    for flips in flips {
        table.push(flips.condition.labels().into_iter().chain([
            ("Pairs", flips.pairs.into()),
            ("Excluded", flips.excluded.into()),
            ("Fail to pass", count_cell(flips.fail_to_pass)),
            ("Pass to fail", count_cell(flips.pass_to_fail)),
            ("Original pass@1", flips.change.map(|_| Cell::Share(flips.baseline)).into()),
            ("Change", flips.change.into()),
            ("p", flips.change.map(|change| Cell::PValue(change.p_value)).into()),
            ("Holm p", flips.corrected_p_value.map(Cell::PValue).into()),
        ]));
    }
    table
}

/// For each task set, a sentence for each variant that moves a score, and one for all that do not.
pub fn findings(flips: &[Flips]) -> Vec<Finding> {
    let mut sentences = Vec::new();
    let tests = flips.iter().filter(|flips| flips.change.is_some()).count();
    let correction = if tests > 1 { format!(", allowing for {tests} comparisons") } else { String::new() };
    for scope in flips.chunk_by(|a, b| a.condition.has_scope_of(&b.condition)) {
        let place = scope[0].condition.place();
        let mut by_wording = BTreeMap::<String, Vec<&Flips>>::new();
        for flips in scope.iter().filter(|flips| flips.change.is_some()) {
            by_wording.entry(flips.condition.wording()).or_default().push(flips);
        }
        let (moving, quiet): (Vec<_>, Vec<_>) =
            by_wording.iter().partition(|(_, models)| models.iter().any(|flips| flips.is_significant()));
        for (wording, models) in moving {
            sentences.extend([-1.0, 1.0].into_iter().filter_map(|sign| movement(wording, &place, models, sign)));
        }
        let quiet_flips = quiet.iter().flat_map(|(_, models)| models.iter());
        if let Some(largest) = quiet_flips.max_by(|a, b| a.points().abs().total_cmp(&b.points().abs())) {
            let names: Vec<String> = quiet.iter().map(|(wording, _)| format!("`{wording}`")).collect();
            sentences.extend(largest.change.map(|change| {
                format!(
                    "Under {}{place}, no change in pass@1 is beyond chance{correction}; the largest is {} for {}.",
                    words::list(&names, 4),
                    words::change_from(change.estimate, largest.baseline),
                    largest.condition.subject(),
                )
            }));
        }
    }
    sentences.into_iter().map(|text| Finding::new(text, "flips")).collect()
}

/// The models whose score moves in the direction of `sign`, by more than chance.
fn movement(wording: &str, place: &str, models: &[&Flips], sign: f64) -> Option<String> {
    let moved: Vec<_> = models.iter().filter(|flips| flips.is_significant() && flips.points() * sign > 0.0).collect();
    let most = moved.iter().max_by(|a, b| a.points().abs().total_cmp(&b.points().abs()))?;
    let verb = if sign < 0.0 { "falls" } else { "rises" };
    let who = match (moved.len(), models.len()) {
        (_, 1) => String::new(),
        (1, all) => format!("beyond chance for 1 of {all} models, "),
        (some, all) => format!("beyond chance for {some} of {all} models, most "),
    };
    Some(format!(
        "Under `{wording}`{place}, pass@1 {verb} {who}for {}: {} over {}.",
        most.condition.subject(),
        words::change_from(most.change?.estimate, most.baseline),
        words::counted(most.pairs, "task"),
    ))
}
