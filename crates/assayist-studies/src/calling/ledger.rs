//! What one model, at work on one order, reports to.

use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use assayist_core::{Finish, Halt, Ledger, Reply, Request, Usage, content};
use assayist_models::{FAILED_ATTEMPT, submitted_requests};
use assayist_store::{Call, Purpose};

use super::{Caller, Order, budget, lock};
use crate::progress::Progress;

/// What a try that is under way has claimed.
#[derive(Default)]
struct Claim {
    /// The part of the budget that is held back for it.
    held: f64,
    /// Its note in the run folder, which counts against the budget until it is removed.
    note: Option<i64>,
}

#[derive(Default)]
struct Slot {
    claim: Claim,
    answered: bool,
}

pub struct StoreLedger<'a> {
    caller: &'a Caller,
    purpose: Purpose,
    pub order: &'a Order<'a>,
    progress: &'a Progress,
    slots: Mutex<Vec<Slot>>,
}

/// Where the run folder keeps a model's note to itself.
pub fn note_key(purpose: Purpose, model: &str, key: &str) -> String {
    format!("note/{}/{model}/{key}", purpose.id())
}

fn cannot_store(error: anyhow::Error) -> Halt {
    Halt(format!("cannot write to the run folder: {error:#}"))
}

impl<'a> StoreLedger<'a> {
    /// Holds back the cost of the batches under way, before any model can spend it.
    pub fn new(
        caller: &'a Caller,
        purpose: Purpose,
        order: &'a Order<'a>,
        progress: &'a Progress,
    ) -> Result<Self, Halt> {
        let ledger = Self { caller, purpose, order, progress, slots: Mutex::default() };
        let submitted = submitted_requests(&ledger)?;
        let slot = |request: &Request| {
            let held =
                submitted.contains(&request.id).then(|| lock(&caller.budget).hold_submitted(order.subject, request));
            Slot { claim: Claim { held: held.unwrap_or_default(), note: None }, answered: false }
        };
        Ok(Self { slots: Mutex::new(order.requests.iter().map(slot).collect()), ..ledger })
    }

    /// Releases what is still held back, and tells which requests got a reply or an error.
    pub fn close(self) -> Result<Vec<bool>, Halt> {
        // An agent is stopped in the middle of its work, where a request is awaited.
        let may_have_spent = self.order.subject.spec.agent().is_some() && self.stopping();
        for index in (0..self.order.requests.len()).filter(|_| !may_have_spent) {
            self.release(index)?;
        }
        Ok(lock(&self.slots).iter().map(|slot| slot.answered).collect())
    }

    fn is_batched(&self) -> bool {
        self.caller.settings.batch && self.order.subject.spec.supports_batch()
    }

    fn largest_usage(&self, index: usize) -> Usage {
        budget::largest_usage(self.order.subject, &self.order.requests[index])
    }

    fn open_try(&self, index: usize) -> Result<Option<i64>, Halt> {
        let subject = self.order.subject;
        let is_paid = !subject.spec.is_free() || subject.entry.price.is_some();
        is_paid
            .then(|| self.caller.store.open_try(&subject.key, &self.largest_usage(index)))
            .transpose()
            .map_err(cannot_store)
    }

    /// Takes the claim of a try whose cost is stored, or that had none, and returns what was held for it.
    fn close_try(&self, index: usize) -> Result<f64, Halt> {
        let Claim { held, note } = std::mem::take(&mut lock(&self.slots)[index].claim);
        note.map_or(Ok(()), |note| self.caller.store.close_try(note)).map_err(cannot_store)?;
        Ok(held)
    }

    fn release(&self, index: usize) -> Result<(), Halt> {
        let held = self.close_try(index)?;
        lock(&self.caller.budget).release(held);
        Ok(())
    }

    /// Leaves the note of a try whose cost will never be known.
    fn write_off(&self, index: usize) -> Result<(), Halt> {
        let Claim { held, note } = std::mem::take(&mut lock(&self.slots)[index].claim);
        if note.is_none() {
            self.open_try(index)?;
        }
        lock(&self.caller.budget).write_off(self.order.subject, held, self.largest_usage(index), self.is_batched())
    }

    /// Enters a stored reply in the budget.
    fn settle(&self, index: usize, reply: &Reply) -> Result<(), Halt> {
        // An agent that is stopped or fails has not reached the line that gives its cost.
        let ended_early = reply.finish_reason == FAILED_ATTEMPT || Finish::of(&reply.finish_reason) != Finish::Complete;
        if ended_early && reply.usage.cost.is_none() && !reply.usage.has_tokens() {
            return self.write_off(index);
        }
        let held = self.close_try(index)?;
        lock(&self.caller.budget).settle(self.order.subject, held, &reply.usage)
    }

    fn priced(&self, index: usize, mut reply: Reply) -> Reply {
        let price = || budget::price_of(self.order.subject, &self.order.requests[index], &reply);
        reply.usage.cost = reply.usage.cost.or_else(price);
        reply
    }

    /// Stores a failed attempt as a call of its own, so that its cost counts and its request stays open.
    fn keep_failed_attempt(&self, index: usize, attempt: &Reply) -> Result<(), Halt> {
        let request = &self.order.requests[index];
        let id = content::id(&[&request.id, &format!("{:?}", SystemTime::now())]);
        let call = Call {
            purpose: self.purpose,
            parent: Some(&request.id),
            model: &self.order.subject.key,
            request: &Request { id, ..request.clone() },
            reply: Ok(attempt),
        };
        self.caller.store.record_call(&call).map_err(cannot_store)
    }

    fn record(&self, index: usize, reply: Result<&Reply, &str>) -> Result<(), Halt> {
        let caller = self.caller;
        caller.record(self.purpose, self.order, &self.order.requests[index], reply).map_err(cannot_store)?;
        lock(&self.slots)[index].answered = true;
        self.progress.advance();
        if let Err(error) = reply {
            caller.failures.fetch_add(1, Ordering::Relaxed);
            caller.first_failure.get_or_init(|| error.to_owned());
        }
        Ok(())
    }

    fn note_key(&self, key: &str) -> String {
        note_key(self.purpose, &self.order.subject.key, key)
    }
}

impl Ledger for StoreLedger<'_> {
    fn admit(&self, index: usize) -> bool {
        if self.stopping() {
            return false;
        }
        // A request that failed in a resumed batch is sent again on what is already held for it.
        if lock(&self.slots)[index].claim.held == 0.0 {
            let held =
                lock(&self.caller.budget).hold(self.order.subject, &self.largest_usage(index), self.is_batched());
            let Some(held) = held else { return false };
            lock(&self.slots)[index].claim.held = held;
        }
        // A batch has a journal of its own.
        if self.is_batched() {
            return true;
        }
        let noted = self.open_try(index).map_err(|halt| self.caller.halt.set(halt));
        noted.map(|note| lock(&self.slots)[index].claim.note = note).is_ok()
    }

    fn charge(&self, index: usize, usage: Option<Usage>) -> Result<(), Halt> {
        let Some(usage) = usage else { return self.write_off(index) };
        let attempt =
            Reply { finish_reason: FAILED_ATTEMPT.to_owned(), usage, batched: self.is_batched(), ..Reply::default() };
        let attempt = self.priced(index, attempt);
        self.keep_failed_attempt(index, &attempt)?;
        self.settle(index, &attempt)
    }

    fn stopping(&self) -> bool {
        self.caller.stopping()
    }

    fn deliver(&self, index: usize, reply: Result<Reply, String>) -> Result<(), Halt> {
        let reply = match reply {
            Ok(reply) => self.priced(index, reply),
            Err(error) => return self.record(index, Err(&error)).and_then(|()| self.release(index)),
        };
        let is_answer = reply.finish_reason != FAILED_ATTEMPT;
        let stored = if is_answer {
            self.record(index, Ok(&reply))
        } else {
            self.keep_failed_attempt(index, &reply).and_then(|()| self.record(index, Err(&reply.text)))
        };
        if let Err(halt) = stored {
            // It is paid for all the same.
            return self.write_off(index).and(Err(halt));
        }
        let settled = self.settle(index, &reply);
        if is_answer {
            let cached = self.caller.reuse.keep(self.order.subject, &self.order.requests[index], &reply);
            cached.map_err(|error| Halt(format!("cannot write the reply cache: {error:#}")))?;
        }
        settled
    }

    fn recall(&self, key: &str) -> Option<String> {
        // Going on without a note that exists could buy a batch twice.
        self.caller.store.property(&self.note_key(key)).unwrap_or_else(|error| {
            let _ = self.caller.halt.set(Halt(format!("cannot read the run folder: {error:#}")));
            None
        })
    }

    fn remember(&self, key: &str, value: Option<&str>) -> Result<(), Halt> {
        let (store, key) = (&self.caller.store, self.note_key(key));
        value
            .map_or_else(|| store.remove_property(&key), |value| store.set_property(&key, &value))
            .map_err(cannot_store)
    }

    fn status(&self, text: &str) {
        self.progress.status(text);
    }

    fn expect(&self, time_left: std::time::Duration) {
        self.progress.expect(time_left, self.order.requests.len() as u64);
    }
}
