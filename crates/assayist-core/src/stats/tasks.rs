//! Rates and paired differences with the task as the unit, however many observations each task has.

use statrs::distribution::{ContinuousCDF, Normal};

use super::counts::score_interval;
use super::resampling::percentile_interval;
use super::{Estimate, Z, mcnemar, sign_flip, tango, wilson};

/// Fixed, so that the same observations always give the same figures.
const SEED: u64 = 0;
/// With this many tasks unlike the usual one, the bootstrap is trusted as it is.
const ENOUGH_VARIETY: f64 = 20.0;
const NORMAL_FROM: usize = 500;
const NEGLIGIBLE_SKEW: f64 = 0.1;
const MOST_UNITS: u64 = 1 << 24;

/// The observations of one task, which are resampled together.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Unit {
    pub total: f64,
    pub count: f64,
}

impl Unit {
    pub fn of(observation: f64) -> Self {
        Self { total: observation, count: 1.0 }
    }

    fn is_one_whole_observation(&self) -> bool {
        self.count == 1.0 && self.total.fract() == 0.0
    }
}

/// Groups observations by their task.
pub fn units<Task: Ord>(observations: impl IntoIterator<Item = (Task, f64)>) -> Vec<Unit> {
    // Quicker than a map, as observations mostly arrive sorted.
    let mut observations = Vec::from_iter(observations);
    observations.sort_by(|a, b| a.0.cmp(&b.0));
    let unit = |of_task: &[(Task, f64)]| Unit {
        total: of_task.iter().fold(0.0, |total, (_, observation)| total + observation),
        count: of_task.len() as f64,
    };
    observations.chunk_by(|a, b| a.0 == b.0).map(unit).collect()
}

/// A paired difference, and its test before any correction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Difference {
    pub estimate: Estimate,
    pub p_value: f64,
}

/// The units that hold something, in an order that does not depend on the caller's.
fn in_order(units: &[Unit]) -> Vec<Unit> {
    let mut units: Vec<Unit> = units.iter().copied().filter(|unit| unit.count > 0.0).collect();
    units.sort_unstable_by(|a, b| a.total.total_cmp(&b.total).then(a.count.total_cmp(&b.count)));
    units
}

fn pooled(units: impl Iterator<Item = Unit>) -> Option<f64> {
    let (total, count) = units.fold((0.0, 0.0), |(total, count), unit| (total + unit.total, count + unit.count));
    (count > 0.0).then(|| total / count)
}

/// What the bootstrap tends to, where that is nearer to it than one run of 2,000 resamples is.
fn normal_limit(units: &[Unit], value: f64) -> Option<Estimate> {
    let moment = |power| units.iter().map(|unit| (unit.total - value * unit.count).powi(power)).sum::<f64>();
    let spread = moment(2).sqrt();
    let reach = Z * spread / units.iter().map(|unit| unit.count).sum::<f64>();
    let is_normal = units.len() >= NORMAL_FROM && moment(3).abs() <= NEGLIGIBLE_SKEW * spread.powi(3);
    is_normal.then_some(Estimate { value, low: value - reach, high: value + reach })
}

/// The mean observation, on any scale, with an interval from resampling tasks. `None` under two tasks.
pub fn mean(units: &[Unit]) -> Option<Estimate> {
    let units = in_order(units);
    let value = pooled(units.iter().copied())?;
    if let Some(estimate) = normal_limit(&units, value) {
        return Some(estimate);
    }
    percentile_interval(value, units.len(), SEED, |draws| {
        pooled((0..units.len()).map(|_| units[draws.below(units.len())]))
    })
}

/// The mean of observations between `least` and 1.
///
/// A bootstrap cannot draw a kind of task that it has not seen, so it gives [0, 0] where nothing passed. Where nearly all
/// tasks agree, the interval is therefore widened for the share of extreme tasks that the sample may have missed.
fn bounded_mean(units: &[Unit], least: f64) -> Option<Estimate> {
    let units = in_order(units);
    let value = pooled(units.iter().copied())?;
    let resampled = mean(&units).unwrap_or(Estimate { value, low: least, high: 1.0 });
    let rate_of = |unit: &Unit| unit.total / unit.count;
    let usual = rate_of(&units[units.len() / 2]);
    let unusual = units.iter().filter(|unit| rate_of(unit) != usual).count() as f64;
    let missed = (1.0 - unusual / ENOUGH_VARIETY).max(0.0) * Z * Z / (units.len() as f64 + Z * Z);
    Some(Estimate {
        value,
        low: resampled.low.min(value - missed * (value - least)),
        high: resampled.high.max(value + missed * (1.0 - value)),
    })
}

fn count_where(units: &[Unit], total: f64) -> u64 {
    units.iter().filter(|unit| unit.total == total).count() as u64
}

/// The mean of observations from 0 to 1: Wilson's interval where each task is one yes or no, else a bootstrap of tasks.
pub fn rate(units: &[Unit]) -> Option<Estimate> {
    if units.iter().all(Unit::is_one_whole_observation) {
        wilson(count_where(units, 1.0), units.len() as u64)
    } else {
        bounded_mean(units, 0.0)
    }
}

/// The mean of differences from -1 to 1. Where each task is one pair of verdicts, Tango's interval and McNemar's test;
/// else a bootstrap of tasks and the sign-flip test.
pub fn paired(differences: &[Unit]) -> Option<Difference> {
    if differences.iter().all(Unit::is_one_whole_observation) {
        let (gained, lost) = (count_where(differences, 1.0), count_where(differences, -1.0));
        let estimate = tango(gained, lost, differences.len() as u64)?;
        return Some(Difference { estimate, p_value: mcnemar(gained, lost) });
    }
    let totals: Vec<f64> = differences.iter().map(|unit| unit.total).collect();
    Some(Difference { estimate: bounded_mean(differences, -1.0)?, p_value: sign_flip(&totals, SEED) })
}

/// About how many tasks in all, if they went on differing as these do, would show a difference at the level `alpha` or
/// put the interval inside `margin`. Always more than there are. `None` where millions would not.
pub fn units_to_settle(differences: &[Unit], margin: f64, alpha: f64) -> Option<u64> {
    let units = in_order(differences);
    let delta = pooled(units.iter().copied())?;
    let size = units.len() as f64;
    let mean_count = units.iter().map(|unit| unit.count).sum::<f64>() / size;
    let variance =
        units.iter().map(|unit| ((unit.total - delta * unit.count) / mean_count).powi(2)).sum::<f64>() / size;
    // Pairs of verdicts with the same mean and variance would disagree this often.
    let disagreeing = (variance + delta * delta).clamp(delta.abs().min(1.0), 1.0);
    let strict_z = Normal::standard().inverse_cdf(1.0 - alpha.clamp(f64::EPSILON, 1.0) / 2.0);
    let is_settled = |tasks: u64| {
        let tasks = tasks as f64;
        let (gained, lost) = (tasks * (disagreeing + delta) / 2.0, tasks * (disagreeing - delta) / 2.0);
        let interval = score_interval(gained, lost, tasks, Z);
        // Less 1 for continuity, which brings the normal test close to the exact one.
        let differs = tasks * delta.abs() - 1.0 > strict_z * (tasks * disagreeing).sqrt();
        differs || (interval.low > -margin && interval.high < margin)
    };
    let (mut too_few, mut enough) = (units.len() as u64, MOST_UNITS);
    if too_few >= enough || !is_settled(enough) {
        return None;
    }
    while enough - too_few > 1 {
        let middle = u64::midpoint(too_few, enough);
        *(if is_settled(middle) { &mut enough } else { &mut too_few }) = middle;
    }
    Some(enough)
}
