//! A model behind an HTTP API, asked one request at a time by many threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use assayist_core::{Halt, Ledger, Model, Reply, Request};
use reqwest::Url;
use serde_json::{Map, Value};

use crate::endpoint::{self, Endpoint, LARGEST_REPLY};
use crate::fault::{Bill, Fault, FaultKind};
use crate::pace::{self, Answer, Throttle, Workers, lock};
use crate::provider::Provider;
use crate::settings::duration;
use crate::wire::{ADAPTIVE_THINKING, Refused, Wire, anthropic, refused_field};
use crate::{Options, batch};

/// A server that asks for a longer wait is out of quota in all but name.
pub const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// This many requests in a row that use up their retries mean that the server is down.
const FAILURES_TO_HALT: u64 = 32;

pub struct Remote {
    pub wire: Wire,
    pub endpoint: Endpoint,
    pub refused: Mutex<Refused>,
    pub retries: u32,
    pub batch: bool,
    pub poll_interval: Duration,
    timeout: Option<Duration>,
    concurrency: usize,
    throttle: Throttle,
    successes: AtomicU64,
    failures_in_a_row: AtomicU64,
}

impl Remote {
    pub fn new(provider: Provider, model: &str, base_url: Option<Url>, options: &Options) -> Result<Self> {
        let settings = options.settings.clone();
        let has_completions = !matches!(provider, Provider::Anthropic | Provider::Gemini);
        ensure!(has_completions || !settings.completion, "`{}:` has no plain completion", provider.name());
        ensure!(base_url.is_none() || settings.base_url.is_none(), "compat: has its URL in its name; remove base_url");
        for field in ["messages", "prompt", "stream", "n"] {
            ensure!(!settings.extra_body.contains_key(field), "extra_body cannot set `{field}`");
        }
        let base_url = base_url.map_or_else(|| provider.base_url(&settings), Ok)?;
        let concurrency = options.concurrency.unwrap_or(provider.default_concurrency()).max(1);
        Ok(Self {
            endpoint: Endpoint::new(provider, base_url, provider.key(&settings)?)?,
            refused: Mutex::default(),
            retries: settings.retries.unwrap_or(5),
            batch: options.batch,
            poll_interval: duration("poll_seconds", settings.poll_seconds.unwrap_or(60.0))?,
            timeout: settings.timeout.map(|seconds| duration("timeout", seconds)).transpose()?,
            concurrency,
            throttle: Throttle::new(concurrency),
            successes: AtomicU64::new(0),
            failures_in_a_row: AtomicU64::new(0),
            wire: Wire { provider, model: model.to_owned(), settings },
        })
    }

    /// Reads what came of sending `body`, fit to be stored.
    pub fn reply(
        &self,
        request: &Request,
        body: Map<String, Value>,
        outcome: Result<&Value, Fault>,
    ) -> Result<Reply, Fault> {
        let mut reply = self.wire.reply(request, body, outcome)?;
        self.endpoint.secrets.clean_reply(&mut reply);
        Ok(reply)
    }

    /// Whether `fault` refuses a field of `body` that is left out from now on.
    pub fn adapt(&self, fault: &Fault, body: &Map<String, Value>, ledger: &dyn Ledger) -> bool {
        let Some(field) = refused_field(fault, body) else { return false };
        if lock(&self.refused).insert(field.to_owned()) {
            let consequence = match field {
                "temperature" => ", so decoding is not greedy",
                ADAPTIVE_THINKING => ", with a budget of tokens for thinking",
                _ => "",
            };
            ledger.status(&format!("{} refuses `{field}`; asking without it{consequence}", self.wire.model));
        }
        true
    }

    fn send_once(&self, request: &Request, body: &Map<String, Value>) -> Result<Reply, Fault> {
        let started = Instant::now();
        let default_timeout = Duration::from_secs(600 + u64::from(request.sampling.max_tokens) / 10);
        let post = self.endpoint.post(self.wire.path()).timeout(self.timeout.unwrap_or(default_timeout));
        let mut body = body.clone();
        let streamed = self.wire.provider == Provider::Anthropic
            && request.sampling.max_tokens > anthropic::MOST_TOKENS_UNSTREAMED;
        let response = if streamed {
            body.insert("stream".to_owned(), true.into());
            // Each few tokens come wrapped in an event.
            let bytes = endpoint::send(post.json(&body)).and_then(|sent| endpoint::read(sent, 4 * LARGEST_REPLY));
            bytes.and_then(|bytes| {
                if bytes.starts_with(b"{") { endpoint::parse(&bytes) } else { anthropic::join_stream(&bytes) }
            })
        } else {
            endpoint::fetch(post.json(&body))
        };
        let reply = self.reply(request, body, response.as_ref().map_err(Fault::clone))?;
        Ok(Reply { seconds: started.elapsed().as_secs_f64(), ..reply })
    }

    /// Sends a request until it succeeds, cannot succeed, or has used up its retries.
    fn ask(&self, index: usize, request: &Request, workers: &Workers) -> Result<Answer, Halt> {
        let (mut failures, mut is_admitted) = (0, true);
        let mut successes_seen = self.successes.load(Ordering::Relaxed);
        while let Some(slot) = self.throttle.enter(|| workers.stopping()) {
            if !is_admitted && !workers.ledger.admit(index) {
                break;
            }
            let body = self.wire.body(request, &lock(&self.refused));
            let outcome = self.send_once(request, &body);
            is_admitted = !outcome.as_ref().map_or_else(|fault| charge(fault, index, workers.ledger), |_| Ok(false))?;
            let fault = match outcome {
                Ok(reply) => {
                    slot.succeeded();
                    self.successes.fetch_add(1, Ordering::Relaxed);
                    self.failures_in_a_row.store(0, Ordering::Relaxed);
                    return Ok(Some(Ok(reply)));
                }
                Err(fault) if self.adapt(&fault, &body, workers.ledger) => continue,
                Err(fault) if fault.kind == FaultKind::Rejected => {
                    return Ok(Some(Err(self.endpoint.describe(&fault))));
                }
                Err(fault) if fault.is_retryable() && fault.retry_after.is_none_or(|wait| wait <= LONGEST_WAIT) => {
                    fault
                }
                Err(fault) => return Err(self.endpoint.halt(&fault)),
            };
            let successes = self.successes.load(Ordering::Relaxed);
            let others_succeed = successes > std::mem::replace(&mut successes_seen, successes);
            let asked_wait = fault.retry_after.unwrap_or_default();
            // Waiting for a turn under a rate limit is no failure while others get theirs.
            failures += u32::from(!(fault.kind == FaultKind::Throttled && others_succeed));
            let wait = asked_wait.max(pace::backoff(failures));
            if fault.kind == FaultKind::Throttled {
                let limit = slot.refused(asked_wait);
                workers.ledger.status(&format!("{} is busy; sending at most {limit} at once", self.wire.model));
            } else {
                drop(slot);
            }
            if failures > self.retries_for(&fault, successes) {
                return self.give_up(&fault, failures);
            }
            pace::sleep(wait, || workers.stopping());
        }
        Ok(None)
    }

    fn retries_for(&self, fault: &Fault, successes: u64) -> u32 {
        match fault.kind {
            // Long enough for a limit per minute to pass.
            FaultKind::Throttled => self.retries.saturating_mul(2),
            // More likely a wrong address than an outage.
            FaultKind::Unreachable if successes == 0 => self.retries.min(2),
            _ => self.retries,
        }
    }

    fn give_up(&self, fault: &Fault, attempts: u32) -> Result<Answer, Halt> {
        let in_a_row = self.failures_in_a_row.fetch_add(1, Ordering::Relaxed) + 1;
        if fault.kind == FaultKind::Unreachable || in_a_row >= FAILURES_TO_HALT {
            return Err(self.endpoint.halt(fault));
        }
        Ok(Some(Err(format!("{} (attempts: {attempts})", self.endpoint.describe(fault)))))
    }
}

/// Tells the ledger what a failed try may have cost. Returns whether it cost anything, and so used up its admission.
pub fn charge(fault: &Fault, index: usize, ledger: &dyn Ledger) -> Result<bool, Halt> {
    match &fault.bill {
        Bill::Nothing => Ok(false),
        Bill::Known(usage) => ledger.charge(index, Some(**usage)).map(|()| true),
        Bill::Unknown => ledger.charge(index, None).map(|()| true),
    }
}

impl Model for Remote {
    fn answer(&self, requests: &[Request], ledger: &dyn Ledger) -> Result<(), Halt> {
        // Even without --batch, a batch that an earlier attempt submitted is collected rather than bought again.
        let left = batch::answer(self, requests, ledger)?;
        if self.batch {
            return Ok(());
        }
        let workers = Workers::new(ledger);
        workers.run(&left, self.concurrency, |index| self.ask(index, &requests[index], &workers))
    }
}
