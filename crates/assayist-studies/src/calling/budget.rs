//! `--max-cost`: a request is sent only if the most that it can cost still fits.

use std::collections::HashMap;

use assayist_core::{Halt, Reply, Request, Usage};

use crate::settings::Subject;

const BYTES_A_TOKEN: u64 = 4;
/// Dense code and other scripts can have a token for every two bytes.
const FEWEST_BYTES_A_TOKEN: u64 = 2;

pub struct Budget {
    limit: Option<f64>,
    spent: f64,
    held: f64,
    /// For models that report their own cost and have no price, the dearest call so far stands in for the most.
    dearest: HashMap<String, f64>,
    /// The least that a refused request could have cost.
    refused: Option<f64>,
}

pub fn can_be_costed(subject: &Subject) -> bool {
    let reports_cost = subject.spec.agent().is_some() || subject.secret_spec.starts_with("openrouter:");
    subject.entry.price.is_some() || subject.spec.is_free() || reports_cost
}

fn input_bytes(request: &Request) -> u64 {
    request
        .messages
        .iter()
        .map(|message| &message.content)
        .chain(request.files.values())
        .map(|text| text.len() as u64)
        .sum()
}

pub fn likely_input_tokens(request: &Request) -> u64 {
    input_bytes(request).div_ceil(BYTES_A_TOKEN)
}

pub fn largest_usage(request: &Request) -> Usage {
    let input_tokens = input_bytes(request).div_ceil(FEWEST_BYTES_A_TOKEN);
    Usage { input_tokens, output_tokens: request.sampling.max_tokens.into(), ..Usage::default() }
}

/// A server that counts no tokens must not make its replies look free.
pub fn billed(request: &Request, reply: &Reply) -> Usage {
    if reply.usage.input_tokens + reply.usage.output_tokens > 0 {
        return reply.usage;
    }
    let output_tokens = ((reply.text.len() + reply.reasoning.len()) as u64).div_ceil(BYTES_A_TOKEN);
    Usage { input_tokens: likely_input_tokens(request), output_tokens, ..Usage::default() }
}

impl Budget {
    pub fn new(limit: Option<f64>, spent: f64) -> Self {
        Self { limit, spent, held: 0.0, dearest: HashMap::new(), refused: None }
    }

    /// Holds back, and returns, the most that the request can cost; `None` if that does not fit.
    pub fn hold(&mut self, subject: &Subject, request: &Request, batch: bool) -> Option<f64> {
        let Some(limit) = self.limit else { return Some(0.0) };
        let left = limit - self.spent - self.held;
        let batched = batch && subject.spec.supports_batch();
        let priced = subject.entry.price.map(|price| price.of(&largest_usage(request), batched));
        let most = match (priced, self.dearest.get(&subject.key)) {
            (Some(priced), dearest) => priced.max(dearest.copied().unwrap_or_default()),
            (None, _) if subject.spec.is_free() => 0.0,
            (None, Some(&dearest)) => dearest,
            // Until one call has shown its cost, it goes alone.
            (None, None) => (limit - self.spent).max(f64::MIN_POSITIVE),
        };
        if most > 0.0 && most > left {
            self.refused = Some(self.refused.map_or(most, |least| least.min(most)));
            return None;
        }
        self.held += most;
        Some(most)
    }

    /// Holds back, and returns, the most that a request in a submitted batch can cost, whether or not that fits.
    pub fn hold_submitted(&mut self, subject: &Subject, request: &Request) -> f64 {
        let most = subject.entry.price.map_or(0.0, |price| price.of(&largest_usage(request), true));
        self.held += most;
        most
    }

    pub fn release(&mut self, held: f64) {
        self.held = (self.held - held).max(0.0);
    }

    pub fn settle(&mut self, subject: &Subject, held: f64, cost: Option<f64>) -> Result<(), Halt> {
        self.release(held);
        match cost {
            Some(cost) => {
                self.spent += cost;
                let dearest = self.dearest.entry(subject.key.clone()).or_default();
                *dearest = dearest.max(cost);
            }
            None if self.limit.is_some() && !subject.spec.is_free() => {
                return Err(Halt(format!(
                    "{} reports no cost, so --max-cost needs its price in the study file",
                    subject.key
                )));
            }
            None => {}
        }
        Ok(())
    }

    /// Why requests were refused since this was last asked. Call it only when none is open.
    pub fn take_refusal(&mut self) -> Option<Halt> {
        self.held = 0.0;
        let (least, limit) = (self.refused.take()?, self.limit?);
        Some(Halt(format!(
            "the budget is used up: ${:.4} of ${limit} is spent, and the next request could cost ${least:.4}; raise --max-cost to go on",
            self.spent
        )))
    }
}
