//! The choice of the next token.

use assayist_core::{Sampling, content};
use rand::Rng;

/// Draws one number a token from the request's own stream, so that a reply does not depend on its batch.
pub struct Sampler {
    temperature: f64,
    top_p: f64,
    rng: content::Rng,
}

impl Sampler {
    pub fn new(sampling: &Sampling, seed: u64) -> Self {
        let top_p = sampling.top_p.unwrap_or(1.0);
        Self { temperature: sampling.temperature, top_p, rng: content::rng(seed, &["local sampling"]) }
    }

    pub fn is_greedy(&self) -> bool {
        self.temperature <= 0.0
    }

    /// `None` if the logits are not all numbers.
    pub fn pick(&mut self, logits: &[f32]) -> Option<u32> {
        if !logits.iter().all(|logit| logit.is_finite()) {
            return None;
        }
        let highest = logits.iter().copied().reduce(f32::max)?;
        if self.is_greedy() {
            return logits.iter().position(|&logit| logit == highest).map(|token| token as u32);
        }
        let weights = logits.iter().map(|logit| (f64::from(logit - highest) / self.temperature).exp());
        let mut candidates: Vec<(u32, f64)> = (0..).zip(weights).collect();
        if self.top_p < 1.0 {
            keep_nucleus(&mut candidates, self.top_p);
        }
        let mut rest = self.rng.random::<f64>() * total(&candidates);
        let drawn = candidates.iter().find(|(_, weight)| {
            rest -= weight;
            rest < 0.0
        });
        drawn.or(candidates.last()).map(|&(token, _)| token)
    }
}

fn total(candidates: &[(u32, f64)]) -> f64 {
    candidates.iter().map(|(_, weight)| weight).sum()
}

/// Keeps the fewest likeliest tokens whose probabilities reach `top_p`, and always one.
fn keep_nucleus(candidates: &mut Vec<(u32, f64)>, top_p: f64) {
    let all = total(candidates);
    // Tokens below this weigh less than 1 - top_p together, so they need no sorting.
    let negligible = (1.0 - top_p.max(0.0)) * all / candidates.len() as f64 / 2.0;
    candidates.retain(|&(_, weight)| weight >= negligible);
    candidates.sort_by(|left, right| right.1.total_cmp(&left.1));
    let mut missing = top_p * all;
    let last = candidates.iter().position(|(_, weight)| {
        missing -= weight;
        missing <= 0.0
    });
    candidates.truncate(last.map_or(candidates.len(), |last| last + 1));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sampler(temperature: f64, top_p: Option<f64>) -> Sampler {
        Sampler::new(&Sampling { temperature, top_p, ..Sampling::default() }, 7)
    }

    fn check_shares(mut sampler: Sampler, expected: [f64; 4]) {
        const DRAWS: usize = 10_000;
        let logits = [0.1f32, 0.4, 0.2, 0.3].map(f32::ln);
        let mut shares = [0.0; 4];
        for _ in 0..DRAWS {
            shares[sampler.pick(&logits).unwrap() as usize] += 1.0 / DRAWS as f64;
        }
        for (share, expected) in shares.iter().zip(expected) {
            assert!((share - expected).abs() < 0.015 && (*share == 0.0) == (expected == 0.0), "{shares:?}");
        }
    }

    #[test]
    fn draws_follow_the_tempered_distribution() {
        check_shares(sampler(1.0, None), [0.1, 0.4, 0.2, 0.3]);
        check_shares(sampler(0.5, None), [1.0 / 30.0, 16.0 / 30.0, 4.0 / 30.0, 9.0 / 30.0]);
    }

    #[test]
    fn the_nucleus_includes_the_token_that_crosses_top_p() {
        check_shares(sampler(1.0, Some(0.5)), [0.0, 4.0 / 7.0, 0.0, 3.0 / 7.0]);
        check_shares(sampler(1.0, Some(0.0)), [0.0, 1.0, 0.0, 0.0]);
    }

    #[test]
    fn greedy_takes_the_first_of_the_highest_and_refuses_nan() {
        assert_eq!(sampler(0.0, None).pick(&[1.0, 3.0, 3.0]), Some(1));
        assert_eq!(sampler(0.0, None).pick(&[1.0, f32::NAN]), None);
    }
}
