//! `--dry-run`: what would be asked, and what it would cost.

use std::collections::BTreeMap;
use std::fmt;

use assayist_core::Usage;
use assayist_report::words::dollars;
use assayist_store::Purpose;

use super::{Order, budget};

/// The length of a usual reply with code and no reasoning.
const USUAL_OUTPUT_TOKENS: u64 = 500;

#[derive(Default)]
struct Line {
    requests: usize,
    input_tokens: u64,
    /// The usual and the highest cost, where there is a price.
    cost: Option<(f64, f64)>,
}

#[derive(Default)]
pub struct Estimates(BTreeMap<(Purpose, String), Line>);

impl Estimates {
    pub fn add(&mut self, purpose: Purpose, order: &Order<'_>, batch: bool) {
        let subject = order.subject;
        let batched = batch && subject.spec.supports_batch();
        let line = self.0.entry((purpose, subject.key.clone())).or_default();
        for request in &order.requests {
            let largest = budget::largest_usage(subject, request);
            let input_tokens = budget::likely_input_tokens(request);
            let usual = Usage {
                input_tokens,
                output_tokens: largest.output_tokens.min(USUAL_OUTPUT_TOKENS),
                ..Usage::default()
            };
            line.requests += 1;
            line.input_tokens += input_tokens;
            if let Some(price) = subject.entry.price {
                let cost = line.cost.get_or_insert_default();
                cost.0 += price.of(&usual, batched);
                cost.1 += price.of(&largest, batched);
            } else if subject.spec.is_free() {
                line.cost.get_or_insert_default();
            }
        }
    }
}

impl fmt::Display for Estimates {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for ((purpose, model), Line { requests, input_tokens, cost }) in &self.0 {
            write!(out, "{model} as {}: {requests} requests, about {input_tokens} input tokens, ", purpose.id())?;
            match cost {
                Some((_, 0.0)) => writeln!(out, "free")?,
                Some((usual, most)) => writeln!(out, "about {}, at most {}", dollars(*usual), dollars(*most))?,
                None => writeln!(out, "no price in the study file")?,
            }
        }
        let requests: usize = self.0.values().map(|line| line.requests).sum();
        write!(out, "{requests} requests in all")?;
        let total =
            self.0.values().try_fold((0.0, 0.0), |sum, line| line.cost.map(|cost| (sum.0 + cost.0, sum.1 + cost.1)));
        match total {
            Some((usual, most)) if most > 0.0 => writeln!(
                out,
                ": about {} at {USUAL_OUTPUT_TOKENS} tokens a reply, at most {} if every reply reaches max_tokens.",
                dollars(usual),
                dollars(most)
            ),
            _ => writeln!(out, "."),
        }?;
        writeln!(out, "Calls that depend on replies, such as a judge's and repairs, come on top of these.")
    }
}
