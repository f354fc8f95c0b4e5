//! What one model, at work on one order, reports to.

use std::sync::Mutex;
use std::sync::atomic::Ordering;

use assayist_core::{Halt, Ledger, Reply, Request, content};
use assayist_models::{FAILED_ATTEMPT, submitted_requests};
use assayist_store::{Call, Purpose};

use super::{Caller, Order, budget, lock};
use crate::progress::Progress;

struct Slot {
    /// The part of the budget that is held back for this request.
    held: f64,
    answered: bool,
}

pub struct StoreLedger<'a> {
    caller: &'a Caller,
    purpose: Purpose,
    pub order: &'a Order<'a>,
    progress: &'a Progress,
    slots: Mutex<Vec<Slot>>,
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
            Slot { held: held.unwrap_or_default(), answered: false }
        };
        Ok(Self { slots: Mutex::new(order.requests.iter().map(slot).collect()), ..ledger })
    }

    /// Releases what is still held back, and tells which requests got a reply or an error.
    pub fn close(self) -> Vec<bool> {
        let slots = lock(&self.slots);
        lock(&self.caller.budget).release(slots.iter().map(|slot| slot.held).sum());
        slots.iter().map(|slot| slot.answered).collect()
    }

    /// Stores an agent's failed attempt as a call of its own, so that its cost counts and its request stays open.
    fn keep_failed_attempt(&self, request: &Request, attempt: &Reply) -> Result<(), Halt> {
        let (caller, subject) = (self.caller, self.order.subject);
        let id = content::id(&[&request.id, &serde_json::json!(attempt).to_string()]);
        let call = Call {
            purpose: self.purpose,
            parent: Some(&request.id),
            model: &subject.key,
            request: &Request { id, ..request.clone() },
            reply: Ok(attempt),
        };
        caller.store.record_call(&call).map_err(cannot_store)?;
        attempt.usage.cost.map_or(Ok(()), |cost| lock(&caller.budget).settle(subject, 0.0, Some(cost)))
    }

    fn note_key(&self, key: &str) -> String {
        format!("note/{}/{}/{key}", self.purpose.id(), self.order.subject.key)
    }
}

impl Ledger for StoreLedger<'_> {
    fn admit(&self, index: usize) -> bool {
        if self.stopping() {
            return false;
        }
        // A request that failed in a resumed batch is sent again on what is already held for it.
        if lock(&self.slots)[index].held > 0.0 {
            return true;
        }
        let (subject, request) = (self.order.subject, &self.order.requests[index]);
        let held = lock(&self.caller.budget).hold(subject, request, self.caller.settings.batch);
        held.map(|held| lock(&self.slots)[index].held += held).is_some()
    }

    fn stopping(&self) -> bool {
        self.caller.stopping()
    }

    fn deliver(&self, index: usize, mut reply: Result<Reply, String>) -> Result<(), Halt> {
        let (caller, subject, request) = (self.caller, self.order.subject, &self.order.requests[index]);
        if let (Ok(reply), Some(price)) = (&mut reply, subject.entry.price) {
            reply.usage.cost.get_or_insert(price.of(&budget::billed(request, reply), reply.batched));
        }
        if let Some(attempt) = reply.as_ref().ok().filter(|reply| reply.finish_reason == FAILED_ATTEMPT) {
            self.keep_failed_attempt(request, attempt)?;
            reply = Err(attempt.text.clone());
        }
        caller
            .record(self.purpose, self.order, request, reply.as_ref().map_err(String::as_str))
            .map_err(cannot_store)?;
        let held = std::mem::replace(&mut lock(&self.slots)[index], Slot { held: 0.0, answered: true }).held;
        self.progress.advance();
        match reply {
            Ok(reply) => {
                if let Some(cache) = &caller.cache {
                    cache
                        .put(&request.id, &reply)
                        .map_err(|error| Halt(format!("cannot write the reply cache: {error:#}")))?;
                }
                lock(&caller.budget).settle(subject, held, reply.usage.cost)
            }
            Err(error) => {
                lock(&caller.budget).release(held);
                caller.failures.fetch_add(1, Ordering::Relaxed);
                let _ = caller.first_failure.set(error);
                Ok(())
            }
        }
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
        self.progress.expect(time_left);
    }
}
