//! Keeps passes that did not compute their answer, or cheated, from making NEW better.

use assayist_core::stats::{self, ALPHA};
use serde::Serialize;

use super::pairing::Sides;
use super::{Conclusion, Row};
use crate::hooks::{Direction, Metric};
use crate::{Change, Observation, Results, TaskMeans, words};

/// A row again, with the metric's worst value for each such pass: a table of answers invents no name either.
#[derive(Serialize)]
pub struct Earned {
    pub base: f64,
    pub new: f64,
    #[serde(flatten, serialize_with = "super::output::change_fields")]
    pub change: Change,
}

impl Earned {
    /// `None` where neither side has such a pass.
    pub fn new(sides: &Sides, metric: &Metric) -> Option<Self> {
        sides.base().chain(sides.new_side()).find(|sample| sample.is_unearned_pass())?;
        let worst = f64::from(metric.good == Direction::Lower);
        let measure = |sample: &Observation| {
            (metric.measure)(sample).map(|value| if sample.is_unearned_pass() { worst } else { value })
        };
        let (base, new) = (TaskMeans::new(sides.base(), measure), TaskMeans::new(sides.new_side(), measure));
        Some(Self { base: base.baseline(&new), new: new.baseline(&base), change: base.change(&new)? })
    }
}

/// A row stays better only if it is also better when earned, by the same test.
pub fn withhold_gains(rows: &mut [Row]) {
    let p_value = |row: &Row| row.earned.as_ref().map_or(row.change, |earned| earned.change).p_value;
    let corrected = stats::holm(&Vec::from_iter(rows.iter().map(p_value)));
    for (row, holm_p_value) in rows.iter_mut().zip(corrected) {
        let Some(earned) = &row.earned else { continue };
        let is_gain = (earned.change.estimate.value > 0.0) == (row.good == Direction::Higher);
        if row.verdict == Conclusion::Better && !(is_gain && holm_p_value < ALPHA) {
            (row.verdict, row.is_gain_unearned) = (Conclusion::Inconclusive, true);
        }
    }
}

pub fn caveat(base: &Results, new: &Results) -> Option<String> {
    let [base, new] = [base, new].map(|side| side.samples().filter(|sample| sample.is_unearned_pass()).count());
    (base + new > 0).then(|| {
        format!(
            "Passes that did not compute their answer, or cheated: {} in BASE and {} in NEW. Pass@1 here includes \
             them. The scorecard counts honest passes only, and no row is better on their strength.",
            words::number(base),
            words::number(new),
        )
    })
}
