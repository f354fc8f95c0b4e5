//! The bootstrap.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::{ALPHA, Estimate};

const RESAMPLES: usize = 2000;

/// SplitMix64. A large report makes a billion draws, which is too many for [`crate::content::Rng`].
pub(super) struct Draws(u64);

impl Draws {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }
}

/// The value at `share` of an ascending list, by linear interpolation.
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let position = sorted.len().checked_sub(1)? as f64 * share.clamp(0.0, 1.0);
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    Some(below + (above - below) * position.fract())
}

/// A percentile interval for `statistic` from resampling whole `units`, which should come in a fixed order.
/// A paired statistic stays paired when each unit holds both sides. `None` with fewer than two units.
pub fn bootstrap<T>(units: &[T], seed: u64, statistic: impl Fn(&[&T]) -> Option<f64>) -> Option<Estimate> {
    let mut drawn: Vec<&T> = units.iter().collect();
    let value = statistic(&drawn)?;
    percentile_interval(value, units.len(), seed, |draws| {
        drawn.fill_with(|| &units[draws.below(units.len())]);
        statistic(&drawn)
    })
}

/// Hesterberg's expanded percentile interval: the plain one is too narrow for few units.
pub(super) fn percentile_interval(
    value: f64,
    units: usize,
    seed: u64,
    mut resample: impl FnMut(&mut Draws) -> Option<f64>,
) -> Option<Estimate> {
    let size = units as f64;
    let t = StudentsT::new(0.0, 1.0, size - 1.0).ok()?.inverse_cdf(ALPHA / 2.0);
    let tail = Normal::standard().cdf(t * (size / (size - 1.0)).sqrt());
    let mut draws = Draws::new(seed);
    let mut values: Vec<f64> = (0..RESAMPLES).filter_map(|_| resample(&mut draws)).collect();
    values.sort_unstable_by(f64::total_cmp);
    Some(Estimate { value, low: quantile(&values, tail)?.min(value), high: quantile(&values, 1.0 - tail)?.max(value) })
}
