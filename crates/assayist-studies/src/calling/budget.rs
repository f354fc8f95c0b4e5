//! `--max-cost`: a request is sent only if the most that it can cost still fits beside all that may have been billed.

use std::collections::HashMap;

use anyhow::Result;
use assayist_core::{Halt, Reply, Request, Usage};
use assayist_store::Store;

use crate::settings::Subject;

const BYTES_A_TOKEN: u64 = 4;
/// Dense code and other scripts can have a token for every two bytes.
const FEWEST_BYTES_A_TOKEN: u64 = 2;
/// How many tries may go unaccounted for while nothing is known of a model's costs.
const MOST_UNVALUED: usize = 3;

#[derive(Default)]
pub struct Budget {
    limit: Option<f64>,
    spent: f64,
    /// The most that the tries without a known cost can have cost.
    unconfirmed: f64,
    /// Such tries, by model, until a call of that model has shown what they may be worth.
    unvalued: HashMap<String, Vec<Usage>>,
    held: f64,
    seen: HashMap<String, Seen>,
    /// The least that a refused request could have cost.
    refused: Option<f64>,
}

/// What a model's calls have shown of its costs.
#[derive(Default)]
struct Seen {
    dearest: f64,
    /// The call with the most output, which bounds the model's prices most tightly.
    longest: Usage,
}

impl Seen {
    /// No price is negative, so a call with at most N times the input and the output costs at most N times as much.
    fn bound(&self, largest: &Usage) -> f64 {
        let Usage { input_tokens, cached_tokens, output_tokens, cost, .. } = self.longest;
        let times = |most: u64, seen: u64| most as f64 / seen.max(1) as f64;
        let input = times(largest.input_tokens, input_tokens.saturating_sub(cached_tokens));
        let factor = if output_tokens == 0 { 1.0 } else { input.max(times(largest.output_tokens, output_tokens)) };
        self.dearest.max(cost.unwrap_or_default() * factor)
    }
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

/// All of the input may be written to the provider's cache, which costs more than reading it.
pub fn largest_usage(subject: &Subject, request: &Request) -> Usage {
    let input_tokens = input_bytes(request).div_ceil(FEWEST_BYTES_A_TOKEN);
    let for_an_hour = subject.entry.provider.extra_body.values().any(|field| field["ttl"] == "1h");
    Usage {
        input_tokens,
        cache_write_tokens: input_tokens,
        hour_cache_write_tokens: if for_an_hour { input_tokens } else { 0 },
        output_tokens: request.sampling.max_tokens.into(),
        ..Usage::default()
    }
}

/// What the study's prices make of a reply. A server that counts no tokens must not make its replies look free, but the
/// length of an agent's words says nothing of its tokens.
pub fn price_of(subject: &Subject, request: &Request, reply: &Reply) -> Option<f64> {
    let usage = if reply.usage.has_tokens() {
        reply.usage
    } else if subject.spec.agent().is_some() {
        return None;
    } else {
        let output_tokens = ((reply.text.len() + reply.reasoning.len()) as u64).div_ceil(BYTES_A_TOKEN);
        Usage { input_tokens: likely_input_tokens(request), output_tokens, ..Usage::default() }
    };
    Some(subject.entry.price?.of(&usage, reply.batched))
}

impl Budget {
    /// What earlier attempts at the run have left of `limit`.
    pub fn resume(limit: Option<f64>, store: &Store, everyone: &[Subject]) -> Result<Self> {
        let mut budget = Self { limit, ..Self::default() };
        if limit.is_none() {
            return Ok(budget);
        }
        // A reply that came from the cache says nothing of prices.
        for (model, usage) in store.billed()?.into_iter().filter(|(_, usage)| usage.cost > Some(0.0)) {
            budget.count(&model, &usage);
        }
        for (model, largest) in store.unconfirmed()? {
            if let Some(subject) = everyone.iter().find(|subject| subject.key == model) {
                budget.count_unconfirmed(subject, largest, false);
            }
        }
        Ok(budget)
    }

    /// Leaves one of `shards` its part, since none of them sees what the others spend.
    pub fn divide(&mut self, shards: usize) {
        self.limit = self.limit.map(|whole| whole / shards as f64);
    }

    /// The most that a call can cost, where that can be told. No setting bounds an agent, so its dearest call stands in.
    fn most(&self, subject: &Subject, largest: &Usage, batched: bool) -> Option<f64> {
        let seen = self.seen.get(&subject.key);
        let dearest = seen.map(|seen| seen.dearest);
        match subject.entry.price {
            _ if subject.spec.agent().is_some() => dearest,
            Some(price) => Some(price.of(largest, batched).max(dearest.unwrap_or_default())),
            None if subject.spec.is_free() => Some(0.0),
            None => seen.map(|seen| seen.bound(largest)),
        }
    }

    /// Holds back, and returns, the most that the request can cost; `None` if that does not fit.
    pub fn hold(&mut self, subject: &Subject, largest: &Usage, batched: bool) -> Option<f64> {
        let Some(limit) = self.limit else { return Some(0.0) };
        let unspent = limit - self.spent - self.unconfirmed;
        // Until one call has shown its cost, it goes alone.
        let most = self.most(subject, largest, batched).unwrap_or(unspent.max(f64::MIN_POSITIVE));
        if most > 0.0 && most > unspent - self.held {
            self.refused = Some(self.refused.map_or(most, |least| least.min(most)));
            return None;
        }
        self.held += most;
        Some(most)
    }

    /// Holds back, and returns, the most that a request in a submitted batch can cost, whether or not that fits.
    pub fn hold_submitted(&mut self, subject: &Subject, request: &Request) -> f64 {
        let most = subject.entry.price.map_or(0.0, |price| price.of(&largest_usage(subject, request), true));
        self.held += most;
        most
    }

    pub fn release(&mut self, held: f64) {
        self.held = (self.held - held).max(0.0);
    }

    fn count(&mut self, model: &str, usage: &Usage) {
        let (cost, seen) = (usage.cost.unwrap_or_default(), self.seen.entry(model.to_owned()).or_default());
        self.spent += cost;
        seen.dearest = seen.dearest.max(cost);
        if usage.output_tokens >= seen.longest.output_tokens {
            seen.longest = *usage;
        }
    }

    fn count_unconfirmed(&mut self, subject: &Subject, largest: Usage, batched: bool) {
        match self.most(subject, &largest, batched) {
            Some(most) => self.unconfirmed += most,
            None => self.unvalued.entry(subject.key.clone()).or_default().push(largest),
        }
    }

    /// Replaces what was held for a try by what it cost.
    pub fn settle(&mut self, subject: &Subject, held: f64, usage: &Usage) -> Result<(), Halt> {
        self.release(held);
        match usage.cost {
            None if self.limit.is_some() && !subject.spec.is_free() => return Err(cost_is_unknown(subject)),
            // A prompt that a filter blocked says nothing of prices.
            Some(cost) if cost > 0.0 || usage.has_tokens() => {
                self.count(&subject.key, usage);
                for largest in self.unvalued.remove(&subject.key).unwrap_or_default() {
                    self.count_unconfirmed(subject, largest, false);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Counts a try whose cost will never be known at the most that it can have cost.
    pub fn write_off(&mut self, subject: &Subject, held: f64, largest: Usage, batched: bool) -> Result<(), Halt> {
        self.release(held);
        self.count_unconfirmed(subject, largest, batched);
        let is_blind = self.unvalued.get(&subject.key).is_some_and(|tries| tries.len() >= MOST_UNVALUED);
        if is_blind && self.limit.is_some() { Err(cost_is_unknown(subject)) } else { Ok(()) }
    }

    /// Why requests were refused since this was last asked. Call it only when none is open.
    pub fn take_refusal(&mut self) -> Option<Halt> {
        self.held = 0.0;
        let (least, limit) = (self.refused.take()?, self.limit?);
        let unconfirmed = if self.unconfirmed > 0.0 {
            format!(", up to ${:.4} more may be billed for requests that timed out or broke off", self.unconfirmed)
        } else {
            String::new()
        };
        Some(Halt(format!(
            "the budget is used up: ${:.4} of ${limit} is spent{unconfirmed}, and the next request could cost ${least:.4}; \
             raise --max-cost to go on",
            self.spent
        )))
    }
}

fn cost_is_unknown(subject: &Subject) -> Halt {
    Halt(format!(
        "{} reports no cost, so --max-cost needs its price in the study file, and an agent must report its tokens",
        subject.key
    ))
}
