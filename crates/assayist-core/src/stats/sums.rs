//! The exact distribution of a sum of independent draws, for permutation tests.

use std::collections::BTreeMap;

/// Tails below this are dropped, which keeps long sums narrow. Its square is still an ordinary float.
const NEGLIGIBLE: f64 = 1e-150;

/// `chances[i]` is the chance of `least + i`.
#[derive(Clone)]
pub(super) struct Sum {
    least: usize,
    chances: Vec<f64>,
}

impl Sum {
    /// Of one value from each list, all of a list being equally likely.
    pub fn of_one_from_each(lists: impl IntoIterator<Item = Vec<usize>>) -> Self {
        let mut repeats = BTreeMap::<Vec<usize>, usize>::new();
        for mut list in lists {
            list.sort_unstable();
            *repeats.entry(list).or_default() += 1;
        }
        repeats.iter().fold(Self::zero(), |sum, (list, count)| Self::one_of(list).times(*count).plus(&sum))
    }

    /// The chance of a sum for which `holds` is true.
    pub fn chance(&self, holds: impl Fn(usize) -> bool) -> f64 {
        let outcomes = (self.least..).zip(&self.chances);
        outcomes.filter(|(sum, _)| holds(*sum)).fold(0.0, |total, (_, chance)| total + chance).min(1.0)
    }

    fn zero() -> Self {
        Self { least: 0, chances: vec![1.0] }
    }

    fn one_of(sorted: &[usize]) -> Self {
        let (Some(&least), Some(&most)) = (sorted.first(), sorted.last()) else { return Self::zero() };
        let mut chances = vec![0.0; most - least + 1];
        sorted.iter().for_each(|value| chances[value - least] += 1.0 / sorted.len() as f64);
        Self { least, chances }
    }

    fn times(self, count: usize) -> Self {
        if count == 1 {
            return self;
        }
        let half = self.clone().times(count / 2);
        let even = half.plus(&half);
        if count.is_multiple_of(2) { even } else { self.plus(&even) }
    }

    /// Quickest with the sparser side as `self`.
    fn plus(&self, other: &Self) -> Self {
        let mut chances = vec![0.0; self.chances.len() + other.chances.len() - 1];
        for (shift, factor) in self.chances.iter().enumerate().filter(|(_, factor)| **factor > NEGLIGIBLE) {
            chances[shift..].iter_mut().zip(&other.chances).for_each(|(sum, chance)| *sum += factor * chance);
        }
        let matters = |chance: &f64| *chance > NEGLIGIBLE;
        chances.truncate(chances.iter().rposition(matters).map_or(1, |last| last + 1));
        let skipped = chances.drain(..chances.iter().position(matters).unwrap_or(0)).len();
        Self { least: self.least + other.least + skipped, chances }
    }
}
