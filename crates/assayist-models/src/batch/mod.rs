//! Replies bought through a batch API. Every step is in the journal before it costs money, so that a run
//! which is killed at any point neither loses a batch nor buys it twice.

mod api;
mod journal;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use assayist_core::{Halt, Ledger, Reply, Request};
use serde_json::Value;

use crate::fault::{Fault, FaultKind};
use crate::pace::{self, lock};
use crate::remote::{LONGEST_WAIT, Remote, charge};
use api::{Api, Progress};
pub use journal::BATCHES_NOTE;
use journal::{Batch, Journal};

/// Each further try can take a day.
const MOST_RETRIES: u32 = 2;

/// Collects the batches that hold any of `requests` and, with `--batch`, submits the rest.
/// Returns the positions of the requests that are neither answered nor in a batch.
pub fn answer(remote: &Remote, requests: &[Request], ledger: &dyn Ledger) -> Result<Vec<usize>, Halt> {
    let Some(api) = Api::of(remote) else { return Ok((0..requests.len()).collect()) };
    let journal = Journal::open(ledger)?;
    lock(&remote.refused).extend(journal.batches.iter().flat_map(|batch| batch.refused.iter().cloned()));
    let mut open = HashMap::<_, Unanswered>::new();
    for (index, request) in requests.iter().enumerate() {
        open.entry(request.id.as_str()).or_default().indices.push(index);
    }
    let mut run = BatchRun { remote, api, requests, ledger, journal, open, room: usize::MAX, halt: None };
    match run.work() {
        Ok(()) | Err(Stop::Interrupted) => {}
        Err(Stop::Fault(fault)) => return Err(remote.endpoint.halt(&fault)),
        Err(Stop::Halt(halt)) => return Err(halt),
    }
    run.halt.take().map_or_else(|| Ok(run.unsubmitted()), Err)
}

/// The ids of the requests that an earlier attempt put in a batch. They will be billed, whatever is decided now.
pub fn submitted_requests(ledger: &dyn Ledger) -> Result<HashSet<String>, Halt> {
    Ok(Journal::open(ledger)?.batches.into_iter().flat_map(|batch| batch.requests).collect())
}

/// A request without a reply.
#[derive(Default)]
struct Unanswered {
    indices: Vec<usize>,
    admitted: bool,
    failures: u32,
}

enum Stop {
    Interrupted,
    Fault(Fault),
    Halt(Halt),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

struct BatchRun<'a> {
    remote: &'a Remote,
    api: Api<'a>,
    requests: &'a [Request],
    ledger: &'a dyn Ledger,
    journal: Journal<'a>,
    open: HashMap<&'a str, Unanswered>,
    /// How many requests the provider's queue is thought to hold.
    room: usize,
    /// Why nothing more is submitted. Batches under way are left for a resumed run.
    halt: Option<Halt>,
}

impl BatchRun<'_> {
    fn work(&mut self) -> Result<(), Stop> {
        let mut pause = Duration::from_secs(1);
        loop {
            self.recover()?;
            if self.remote.batch {
                self.submit()?;
            }
            let awaited = self.awaited();
            if awaited.is_empty() {
                return Ok(());
            }
            let mut any_ended = false;
            for batch in &awaited {
                any_ended |= self.poll(batch)?;
            }
            if self.halt.is_some() {
                return Ok(());
            }
            if !any_ended {
                self.sleep(pause.min(self.remote.poll_interval))?;
                pause = pause.saturating_mul(2);
            }
        }
    }

    /// The batches that hold a request without a reply.
    fn awaited(&self) -> Vec<Batch> {
        let is_awaited = |batch: &&Batch| batch.requests.iter().any(|id| self.open.contains_key(id.as_str()));
        self.journal.batches.iter().filter(is_awaited).cloned().collect()
    }

    fn queued(&self) -> usize {
        self.awaited().iter().map(|batch| batch.requests.len()).sum()
    }

    fn unsubmitted(&self) -> Vec<usize> {
        let submitted: BTreeSet<_> = self.journal.batches.iter().flat_map(|batch| &batch.requests).collect();
        let is_left = |id: &String| self.open.contains_key(id.as_str()) && !submitted.contains(id);
        (0..self.requests.len()).filter(|&index| is_left(&self.requests[index].id)).collect()
    }

    /// Finds out whether the batches whose creation was never confirmed exist.
    fn recover(&mut self) -> Result<(), Stop> {
        for unconfirmed in self.awaited().into_iter().filter(|batch| batch.id.is_none()) {
            let found = self.with_retries(|run| Ok(run.api.find(&unconfirmed)?))?;
            self.journal.adopt(&unconfirmed, found)?;
        }
        Ok(())
    }

    fn submit(&mut self) -> Result<(), Stop> {
        let mut failures = 0;
        while let Some((batch, lines)) = self.next_batch()? {
            let size = batch.requests.len();
            self.ledger.status(&format!("submitting a batch of {size} requests to {}", self.remote.wire.model));
            let input_file = self.with_retries(|run| Ok(run.api.upload(&lines)?))?;
            let batch = Batch { input_file, ..batch };
            self.journal.add(batch.clone())?;
            match self.api.create(&batch, &lines) {
                Ok(id) => self.journal.confirm(&batch, id)?,
                Err(fault) => {
                    // Only after a transient fault can the batch exist all the same.
                    if fault.kind != FaultKind::Transient {
                        self.journal.remove(&batch)?;
                    }
                    failures += 1;
                    self.wait_to_retry(fault, failures)?;
                    self.recover()?;
                }
            }
        }
        Ok(())
    }

    /// As many unsubmitted requests as one batch, the provider's queue and the budget allow.
    fn next_batch(&mut self) -> Result<Option<(Batch, Vec<String>)>, Stop> {
        let (most_requests, most_bytes) = self.api.limits();
        let most_requests = most_requests.min(self.room.saturating_sub(self.queued()));
        let mut batch = Batch::new(lock(&self.remote.refused).clone());
        let (mut lines, mut bytes) = (Vec::new(), 0);
        for index in self.unsubmitted() {
            let request = &self.requests[index];
            let Some(open) = self.open.get_mut(request.id.as_str()).filter(|open| open.indices[0] == index) else {
                continue;
            };
            let line = self.api.line(&request.id, self.remote.wire.body(request, &batch.refused));
            if lines.len() >= most_requests || (!lines.is_empty() && bytes + line.len() + 1 > most_bytes) {
                break;
            }
            open.admitted = open.admitted || self.ledger.admit(index);
            if open.admitted {
                bytes += line.len() + 1;
                lines.push(line);
                batch.requests.push(request.id.clone());
            } else {
                self.open.remove(request.id.as_str());
            }
        }
        if self.ledger.stopping() {
            return Err(Stop::Interrupted);
        }
        Ok((!lines.is_empty()).then_some((batch, lines)))
    }

    /// Looks at a batch, collects it if it has ended, and returns whether it has.
    fn poll(&mut self, batch: &Batch) -> Result<bool, Stop> {
        let Some(id) = &batch.id else { return Ok(false) };
        match self.check_progress(batch, id) {
            Err(Stop::Fault(fault)) if fault.kind == FaultKind::NotFound && batch.is_past_retention() => {
                self.journal.remove(batch)?;
                Ok(true)
            }
            Err(Stop::Fault(fault)) if fault.kind == FaultKind::NotFound => Err(Stop::Halt(Halt(format!(
                "{} does not know batch {id}, which this run submitted; resume with the key and address that were \
                 used then, or start again with another --out",
                self.remote.endpoint.address()
            )))),
            outcome => outcome,
        }
    }

    fn check_progress(&mut self, batch: &Batch, id: &str) -> Result<bool, Stop> {
        match self.with_retries(|run| Ok(run.api.progress(id)?))? {
            Progress::Running { done } => {
                let size = batch.requests.len();
                self.ledger
                    .status(&format!("waiting for batch {id}: {done} of {size} done; safe to interrupt and resume"));
                return Ok(false);
            }
            Progress::Ended { results } => self.collect(batch, &results)?,
            Progress::QueueFull(fault) => {
                self.journal.remove(batch)?;
                self.room = self.room.min(self.queued().max(batch.requests.len() / 2));
                if self.room == 0 {
                    return Err(fault.into());
                }
            }
            Progress::Failed(fault) => {
                self.journal.remove(batch)?;
                self.halt = Some(self.remote.endpoint.halt(&fault));
            }
        }
        Ok(true)
    }

    /// Settles the open requests of an ended batch, from its files of results.
    fn collect(&mut self, batch: &Batch, results: &[String]) -> Result<(), Stop> {
        let (mut unsettled, unasked): (BTreeSet<_>, BTreeSet<_>) =
            batch.requests.iter().map(String::as_str).partition(|&id| self.open.contains_key(id));
        let asked = unsettled.len();
        for path in results {
            // After a download that breaks off, the next one skips what is settled.
            self.with_retries(|run| {
                for line in run.api.results(path)? {
                    let line = line?;
                    if let Some(id) = line["custom_id"].as_str().and_then(|id| unsettled.take(id)) {
                        run.settle(batch, id, run.api.response(&line))?;
                    }
                }
                Ok(())
            })?;
        }
        // A batch that was only matched by its size, and holds none of these requests, is someone else's.
        if !(batch.guessed && unsettled.len() == asked) {
            let missing =
                Fault::new(FaultKind::Transient, "the batch ended without a result for this request").maybe_billed();
            unsettled.into_iter().try_for_each(|id| self.settle(batch, id, Err(missing.clone())))?;
        }
        Ok(self.journal.narrow(batch, unasked.into_iter().map(str::to_owned).collect())?)
    }

    /// Delivers one result, or leaves its request open to be submitted again.
    fn settle(&mut self, batch: &Batch, id: &str, response: Result<&Value, Fault>) -> Result<(), Halt> {
        let Some(open) = self.open.get_mut(id) else { return Ok(()) };
        let request = &self.requests[open.indices[0]];
        let body = self.remote.wire.body(request, &batch.refused);
        let outcome = self.remote.reply(request, body.clone(), response);
        if let Err(fault) = &outcome {
            open.admitted &= !charge(fault, open.indices[0], self.ledger)?;
        }
        let reply = match outcome {
            Ok(reply) => Ok(Reply { batched: true, ..reply }),
            Err(fault) if self.remote.adapt(&fault, &body, self.ledger) => return Ok(()),
            Err(fault) if fault.is_retryable() && open.failures < self.remote.retries.min(MOST_RETRIES) => {
                open.failures += 1;
                return Ok(());
            }
            Err(fault) if fault.is_retryable() || fault.kind == FaultKind::Rejected => {
                Err(self.remote.endpoint.describe(&fault))
            }
            Err(fault) => {
                self.halt = Some(self.remote.endpoint.halt(&fault));
                return Ok(());
            }
        };
        let indices = self.open.remove(id).map(|open| open.indices).unwrap_or_default();
        indices.into_iter().try_for_each(|index| self.ledger.deliver(index, reply.clone()))
    }

    /// Repeats a call that is safe to repeat.
    fn with_retries<T>(&mut self, mut call: impl FnMut(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        let mut failures = 0;
        loop {
            failures += 1;
            match call(self) {
                Err(Stop::Fault(fault)) => self.wait_to_retry(fault, failures)?,
                outcome => return outcome,
            }
        }
    }

    /// Waits before another try, or returns the fault if there is to be none.
    fn wait_to_retry(&self, fault: Fault, failures: u32) -> Result<(), Stop> {
        let wait = fault.retry_after.unwrap_or_default().max(pace::backoff(failures));
        // A wait of hours should outlast an outage of minutes, but a wrong address should fail soon.
        let is_waiting = self.journal.batches.iter().any(|batch| batch.id.is_some());
        let retries = self.remote.retries.saturating_mul(if is_waiting { 3 } else { 1 });
        if !fault.is_retryable() || failures > retries || wait > LONGEST_WAIT {
            return Err(fault.into());
        }
        self.sleep(wait)
    }

    fn sleep(&self, time: Duration) -> Result<(), Stop> {
        if pace::sleep(time, || self.ledger.stopping()) { Ok(()) } else { Err(Stop::Interrupted) }
    }
}
