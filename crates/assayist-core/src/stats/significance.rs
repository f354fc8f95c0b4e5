//! Two-sided tests, and the correction for making many of them.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::beta::beta_reg;

use super::resampling::Draws;
use super::sums::Sum;

const PERMUTATIONS: u32 = 20_000;
/// Sums that differ by less than this are ties.
const ROUNDING: f64 = 1e-9;
/// Past this many differences, the normal limit is nearer to the exact test than random draws are.
const NORMAL_FROM: usize = 2000;
const LARGEST_DENOMINATOR: u32 = 1000;
/// Shares of several samples are rounded to this many steps, if no smaller number of steps holds them exactly.
const FINEST_STEPS: u32 = 25;
const MOST_EXACT_STEPS: usize = 50_000_000;

/// The exact McNemar test, from the two kinds of pairs that disagree.
pub fn mcnemar(gained: u64, lost: u64) -> f64 {
    if gained.abs_diff(lost) <= 1 {
        return 1.0;
    }
    let (fewer, more) = (gained.min(lost) as f64, gained.max(lost) as f64);
    (2.0 * beta_reg(more, fewer + 1.0, 0.5)).min(1.0)
}

/// The paired permutation test: how often differences with random signs sum to as much as these do.
/// Exact where they are fractions with a small common denominator, as differences of pass rates are.
pub fn sign_flip(differences: &[f64], seed: u64) -> f64 {
    let mut moved: Vec<f64> = differences.iter().copied().filter(|difference| difference.abs() > ROUNDING).collect();
    moved.sort_unstable_by(f64::total_cmp);
    let observed = moved.iter().sum::<f64>().abs();
    if observed <= ROUNDING {
        return 1.0;
    }
    if let Some(p_value) = exact_sign_flip(&moved) {
        return p_value;
    }
    if moved.len() > NORMAL_FROM {
        let spread = moved.iter().map(|difference| difference * difference).sum::<f64>().sqrt();
        return 2.0 * Normal::standard().sf(observed / spread);
    }
    share_as_extreme(observed, seed, |draws| {
        moved.iter().map(|difference| difference.copysign(f64::from_bits(draws.bits()))).sum()
    })
}

fn exact_sign_flip(moved: &[f64]) -> Option<f64> {
    let is_whole = |number: f64| (number - number.round()).abs() < 1e-7;
    let scale = (1..=LARGEST_DENOMINATOR).map(f64::from).find(|scale| moved.iter().all(|d| is_whole(d * scale)))?;
    let steps: Vec<usize> = moved.iter().map(|difference| (difference.abs() * scale).round() as usize).collect();
    let sum_where = |positive: bool| {
        let chosen = steps.iter().zip(moved).filter(|(_, difference)| difference.is_sign_positive() == positive);
        chosen.fold(0_usize, |sum, (step, _)| sum.saturating_add(*step))
    };
    let smaller_side = sum_where(true).min(sum_where(false));
    if smaller_side.saturating_mul(steps.len()) > MOST_EXACT_STEPS {
        return None;
    }
    let with_plus_signs = Sum::of_one_from_each(steps.into_iter().map(|step| vec![0, step]));
    Some((2.0 * with_plus_signs.chance(|sum| sum <= smaller_side)).min(1.0))
}

/// The exact permutation test that each task's first value, from 0 to 1, is just one more of its others.
/// A sign-flip test would not do: one value less the mean of three is skewed, even where all four are alike.
pub fn exchange<'a>(tasks: impl Iterator<Item = &'a [f64]> + Clone) -> f64 {
    let is_exact = |steps: &u32| {
        let mut scaled = tasks.clone().flatten().map(|value| value * f64::from(*steps));
        scaled.all(|scaled| (scaled - scaled.round()).abs() < ROUNDING)
    };
    let steps = f64::from((1..FINEST_STEPS).find(is_exact).unwrap_or(FINEST_STEPS));
    let (mut observed, mut expected) = (0, 0.0);
    let varied = tasks.filter(|task| task.iter().any(|value| *value != task[0])).map(|task| {
        let mut values: Vec<usize> = task.iter().map(|value| (value * steps).round() as usize).collect();
        let least = values.iter().copied().min().unwrap_or(0);
        values.iter_mut().for_each(|value| *value -= least);
        observed += values[0];
        expected += values.iter().sum::<usize>() as f64 / values.len() as f64;
        values
    });
    let sums = Sum::of_one_from_each(varied);
    // The rounding of `expected` grows with the number of tasks.
    let distance = (observed as f64 - expected).abs() - ROUNDING * expected.max(1.0);
    sums.chance(|sum| (sum as f64 - expected).abs() >= distance)
}

/// The observed arrangement counts as one of the draws, so the result is never 0.
fn share_as_extreme(observed: f64, seed: u64, mut permuted: impl FnMut(&mut Draws) -> f64) -> f64 {
    let mut draws = Draws::new(seed);
    let as_extreme = (0..PERMUTATIONS).filter(|_| permuted(&mut draws).abs() >= observed - ROUNDING).count();
    (as_extreme + 1) as f64 / f64::from(PERMUTATIONS + 1)
}

/// Holm's step-down correction. The corrected values come in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut corrected = vec![0.0; p_values.len()];
    let mut highest = 0.0_f64;
    for (rank, index) in order.into_iter().enumerate() {
        highest = highest.max(p_values[index] * (p_values.len() - rank) as f64);
        corrected[index] = highest.min(1.0);
    }
    corrected
}
