//! Estimates from counts of independent tasks.

use super::{Estimate, Z};

/// The graded samples of one task.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub samples: u32,
    pub passed: u32,
}

/// The unbiased estimate of the chance that one of `k` samples passes. `None` with fewer than `k` samples.
pub fn pass_at_k(Tally { samples, passed }: Tally, k: u32) -> Option<f64> {
    if k == 0 || k > samples || passed > samples {
        return None;
    }
    let failed = samples - passed;
    if k == 1 {
        return Some(f64::from(passed) / f64::from(samples));
    }
    if failed < k {
        return Some(1.0);
    }
    let all_fail: f64 = (0..k).map(|drawn| f64::from(failed - drawn) / f64::from(samples - drawn)).product();
    Some(1.0 - all_fail)
}

/// Wilson's score interval for a proportion.
pub fn wilson(hits: u64, n: u64) -> Option<Estimate> {
    if n == 0 || hits > n {
        return None;
    }
    let size = n as f64;
    let value = hits as f64 / size;
    let shrink = 1.0 + Z * Z / size;
    let centre = (value + Z * Z / (2.0 * size)) / shrink;
    let reach = Z * (value * (1.0 - value) / size + Z * Z / (4.0 * size * size)).sqrt() / shrink;
    let low = if hits == 0 { 0.0 } else { centre - reach };
    let high = if hits == n { 1.0 } else { centre + reach };
    Some(Estimate { value, low, high })
}

/// Tango's score interval for the difference between two paired proportions.
pub fn tango(gained: u64, lost: u64, pairs: u64) -> Option<Estimate> {
    (pairs > 0 && gained + lost <= pairs).then(|| score_interval(gained as f64, lost as f64, pairs as f64, Z))
}

/// Tango's interval at the normal quantile `z`. The counts may be fractions.
pub(super) fn score_interval(gained: f64, lost: f64, pairs: f64, z: f64) -> Estimate {
    let value = (gained - lost) / pairs;
    let is_plausible = |delta: f64| {
        // The most likely share of lost pairs, given `delta`, is a root of this quadratic.
        let linear = (2.0 * pairs - gained + lost) * delta - gained - lost;
        let constant = -lost * delta * (1.0 - delta);
        let lost_share = ((linear * linear - 8.0 * pairs * constant).max(0.0).sqrt() - linear) / (4.0 * pairs);
        let variance = pairs * (2.0 * lost_share + delta * (1.0 - delta));
        (gained - lost - pairs * delta).powi(2) <= z * z * variance
    };
    let edge_towards = |mut outside: f64| {
        let mut inside = value;
        for _ in 0..60 {
            let middle = f64::midpoint(inside, outside);
            *(if is_plausible(middle) { &mut inside } else { &mut outside }) = middle;
        }
        inside
    };
    Estimate { value, low: edge_towards(-1.0), high: edge_towards(1.0) }
}
