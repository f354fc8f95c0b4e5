//! Pure statistics. An undefined result is `None`, never NaN.
//!
//! The task is the unit. Most callers group their observations with [`units`] and ask for a [`rate`] or a [`paired`]
//! difference, which choose the method that the data allow.

mod association;
mod counts;
mod resampling;
mod significance;
mod sums;
mod tasks;

pub use association::{Correlation, VarianceShares, cohens_kappa, spearman, variance_shares};
pub use counts::{Tally, pass_at_k, tango, wilson};
pub use resampling::{bootstrap, quantile};
pub use significance::{exchange, holm, mcnemar, sign_flip};
pub use tasks::{Difference, Unit, mean, paired, rate, units, units_to_settle};

use serde::Serialize;

/// The level of every test; intervals are at 1 - `ALPHA`.
pub const ALPHA: f64 = 0.05;

/// The standard normal quantile at 1 - `ALPHA` / 2.
const Z: f64 = 1.959_963_984_540_054;

/// A value with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[cfg(test)]
mod tests;
