//! Says whether NEW is better or worse than BASE, in each condition and by each metric.

mod earned;
mod output;
mod pairing;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use assayist_core::stats::{self, ALPHA, Unit};
use rayon::prelude::*;
use serde::Serialize;

use earned::Earned;
pub use output::ComparisonFormat;
use pairing::{Matching, Sides};

use crate::hooks::{Direction, Metric};
use crate::{Change, Condition, Observation, Results, TaskMeans, caveats, words};

/// In points.
pub const DEFAULT_MARGIN: f64 = 2.0;

const PASS_AT_1: Metric =
    Metric { name: "pass@1", good: Direction::Higher, measure: Observation::score, is_undecided: |_| false };

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Better,
    Worse,
    Equivalent,
    Inconclusive,
}

pub struct Comparison {
    /// From 0 to 1.
    margin: f64,
    rows: Vec<Row>,
    /// Why the comparison is incomplete.
    gaps: Vec<String>,
    caveats: Vec<String>,
}

/// One metric in one condition.
#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    condition: Condition,
    base_model: String,
    metric: &'static str,
    good: Direction,
    verdict: Conclusion,
    pairs: usize,
    base: f64,
    new: f64,
    #[serde(flatten, serialize_with = "output::change_fields")]
    change: Change,
    holm_p_value: f64,
    /// About how many would settle an inconclusive row.
    more_tasks: Option<usize>,
    only_in_base: Vec<String>,
    only_in_new: Vec<String>,
    /// How many more samples NEW leaves undecided than BASE. Each could hide a regression.
    more_undecided: usize,
    /// Present where a side has passes that did not compute their answer, or cheated.
    earned: Option<Earned>,
    /// Whether it would be better but for those.
    is_gain_unearned: bool,
    #[serde(skip)]
    differences: Vec<Unit>,
}

impl Comparison {
    pub const DEFAULT_MARGIN: f64 = DEFAULT_MARGIN;

    pub fn new(base: &Results, new: &Results, margin_points: f64) -> Result<Self> {
        let matching = Matching::new(base, new);
        let mut comparison =
            Self { margin: margin_points / 100.0, rows: Vec::new(), gaps: Vec::new(), caveats: Vec::new() };
        for (name, side) in [("BASE", base), ("NEW", new)] {
            comparison.gaps.extend(caveats::incompleteness(side).map(|gap| format!("{name}: {gap}")));
            let truncated = side.samples().filter(|sample| sample.is_truncated()).count();
            if truncated > 0 {
                let replies = words::counted(truncated, "reply");
                comparison.caveats.push(format!("{name}: {replies} hit the token limit, which counts as failure."));
            }
        }
        ensure!(!comparison.gaps.is_empty() || matching.shares_a_task(), matching.why_nothing_pairs());

        let (mut missing, mut unmatched) = (Vec::new(), Vec::new());
        let conditions = matching.conditions();
        for metric in [&PASS_AT_1].into_iter().chain((base.hooks.metrics)()) {
            let rows: Vec<Option<Row>> = conditions.par_iter().map(|sides| Row::new(sides, metric)).collect();
            for (sides, row) in conditions.iter().zip(rows) {
                match row {
                    Some(row) => comparison.rows.push(row),
                    None if sides.is_missing(metric, metric.name == PASS_AT_1.name) => missing.push(sides.name(metric)),
                    None if sides.is_measured(metric) => unmatched.push(sides.name(metric)),
                    None => {}
                }
            }
        }
        if !missing.is_empty() {
            comparison.gaps.push(format!("Missing from NEW: {}.", words::list(&missing, 8)));
        }
        let absent = Vec::from_iter(comparison.rows.iter().flat_map(|row| &row.only_in_base).collect::<BTreeSet<_>>());
        if !absent.is_empty() {
            let (count, names) = (words::counted(absent.len(), "task"), words::list(&absent, 10));
            comparison.gaps.push(format!("NEW lacks {count} of BASE: {names}."));
        }
        comparison.gaps.extend(conditions.iter().find_map(Sides::thinned_samples));
        if !unmatched.is_empty() {
            comparison
                .caveats
                .push(format!("Measured on one side only, and not compared: {}.", words::list(&unmatched, 8)));
        }
        comparison.caveats.extend(caveats::changed_tasks(&[base, new]));
        comparison.judge_rows();
        comparison.caveats.extend(earned::caveat(base, new));
        earned::withhold_gains(&mut comparison.rows);
        Ok(comparison)
    }

    fn judge_rows(&mut self) {
        let corrected = stats::holm(&self.rows.iter().map(|row| row.change.p_value).collect::<Vec<_>>());
        let strictest_level = ALPHA / self.rows.len() as f64;
        for (row, holm_p_value) in self.rows.iter_mut().zip(corrected) {
            let estimate = row.change.estimate;
            row.holm_p_value = holm_p_value;
            row.verdict = if holm_p_value < ALPHA {
                if (estimate.value > 0.0) == (row.good == Direction::Higher) {
                    Conclusion::Better
                } else {
                    Conclusion::Worse
                }
            } else if estimate.low > -self.margin && estimate.high < self.margin {
                Conclusion::Equivalent
            } else {
                let needed = stats::units_to_settle(&row.differences, self.margin, strictest_level);
                row.more_tasks = needed.map(|needed| needed as usize - row.differences.len());
                Conclusion::Inconclusive
            };
            if row.more_undecided > 0 && row.verdict != Conclusion::Worse {
                row.verdict = Conclusion::Inconclusive;
                let (metric, replies) = (row.metric, words::counted(row.more_undecided, "more reply"));
                self.caveats
                    .push(format!("NEW leaves {replies} undecided than BASE, so {metric} cannot be vouched for."));
            }
        }
    }

    /// Whether both sides are finished, and NEW has every condition and task that BASE has.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty()
    }

    /// One regression outweighs any gain, and an incomplete comparison vouches for nothing.
    pub fn verdict(&self) -> Conclusion {
        let any = |verdict| self.rows.iter().any(|row| row.verdict == verdict);
        if any(Conclusion::Worse) {
            Conclusion::Worse
        } else if !self.is_complete() || self.rows.is_empty() {
            Conclusion::Inconclusive
        } else if any(Conclusion::Better) {
            Conclusion::Better
        } else if any(Conclusion::Inconclusive) {
            Conclusion::Inconclusive
        } else {
            Conclusion::Equivalent
        }
    }
}

impl Row {
    /// `None` where no task is measured on both sides.
    fn new(sides: &Sides, metric: &Metric) -> Option<Self> {
        let (base, new) =
            (TaskMeans::new(sides.base(), metric.measure), TaskMeans::new(sides.new_side(), metric.measure));
        let differences = base.differences(&new);
        let change = Change::of(&differences)?;
        let only_in = |side: &TaskMeans, other: &TaskMeans| {
            let alone = side.iter().filter(|(task, mean)| mean.is_some() && !other.contains(task));
            alone.map(|(task, _)| task.to_owned()).collect()
        };
        Some(Self {
            condition: sides.condition.clone(),
            base_model: sides.base_model(),
            metric: metric.name,
            good: metric.good,
            verdict: Conclusion::Inconclusive,
            pairs: change.n,
            base: base.pairs(&new).map(|pair| pair.base).sum::<f64>() / change.n as f64,
            new: base.pairs(&new).map(|pair| pair.new).sum::<f64>() / change.n as f64,
            change,
            holm_p_value: 1.0,
            more_tasks: None,
            only_in_base: only_in(&base, &new),
            only_in_new: only_in(&new, &base),
            more_undecided: sides
                .new_side()
                .filter(|sample| (metric.is_undecided)(sample))
                .count()
                .saturating_sub(sides.base().filter(|sample| (metric.is_undecided)(sample)).count()),
            earned: Earned::new(sides, metric),
            is_gain_unearned: false,
            differences,
        })
    }
}
