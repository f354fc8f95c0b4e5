//! Continuous batching: a request joins as soon as there is room, and its reply leaves as soon as it ends.

use std::time::{Duration, Instant};

use anyhow::Result;
use assayist_core::{Ledger, Request};
use rayon::prelude::*;

use crate::backend::PassSize;
use crate::cache::{Cache, PAGE};
use crate::engine::Engine;
use crate::network::{Chunk, Session};
use crate::pace::{Pace, Unfinished};
use crate::sequence::Sequence;

const MOST_SEQUENCES: usize = 64;

const STATUS_INTERVAL: Duration = Duration::from_secs(2);

pub struct Scheduler<'a> {
    engine: &'a Engine,
    ledger: &'a dyn Ledger,
    session: Box<dyn Session + 'a>,
    size: PassSize,
    /// Oldest first.
    sequences: Vec<Sequence<'a>>,
    /// The pages for all caches together. The oldest sequence may exceed it alone.
    cache_budget: usize,
    pace: Pace,
}

/// What one sequence does in a step.
struct SequenceStep {
    /// How many of its unread tokens go in.
    read: usize,
    /// Whether those are all, so that a token comes out.
    writes: bool,
    guess: Vec<u32>,
}

impl SequenceStep {
    fn predictions(&self) -> usize {
        usize::from(self.writes) + self.guess.len()
    }
}

impl<'a> Scheduler<'a> {
    pub fn new(engine: &'a Engine, ledger: &'a dyn Ledger, cache_budget: usize) -> Self {
        let (session, size) = (engine.network.session(cache_budget), engine.network.pass_size());
        Self { engine, ledger, session, size, sequences: Vec::new(), cache_budget, pace: Pace::default() }
    }

    pub fn run(mut self, requests: &'a [Request]) -> Result<()> {
        let mut waiting = requests.iter().enumerate();
        let started = Instant::now();
        let mut last_status: Option<Instant> = None;
        while !self.ledger.stopping() {
            while self.has_room()
                && let Some((index, request)) = waiting.next()
            {
                self.admit(index, request)?;
            }
            if self.sequences.is_empty() {
                break;
            }
            self.step()?;
            if last_status.is_none_or(|last| last.elapsed() >= STATUS_INTERVAL) {
                last_status = Some(Instant::now());
                self.report(started.elapsed(), requests.split_at(requests.len() - waiting.len()));
            }
        }
        Ok(())
    }

    fn report(&self, elapsed: Duration, (begun, waiting): (&[Request], &[Request])) {
        let under_way = || self.sequences.iter().map(Sequence::unfinished);
        // A prompt that has not been encoded is judged by its bytes, at the rate of the others, which share prefixes.
        let bytes = |request: &Request| request.messages.iter().map(|message| message.content.len()).sum::<usize>();
        let begun_tokens = self.pace.tokens_read + under_way().map(|reply| reply.to_read).sum::<usize>();
        let tokens_a_byte = begun_tokens as f64 / begun.iter().map(bytes).sum::<usize>().max(1) as f64;
        let waiting = waiting.iter().map(|request| Unfinished {
            to_read: (bytes(request) as f64 * tokens_a_byte) as usize,
            room: request.sampling.max_tokens as usize,
        });
        if let Some(time_left) = self.pace.time_left(elapsed, under_way().chain(waiting)) {
            self.ledger.expect(time_left);
        }
        let [read, written] =
            [self.pace.tokens_read, self.pace.tokens_written].map(|count| count as f64 / elapsed.as_secs_f64());
        let under_way = self.sequences.len();
        self.ledger.status(&format!("{written:.0} tokens/s written, {read:.0} read, {under_way} replies under way"));
    }

    fn has_room(&self) -> bool {
        let unread: usize = self.sequences.iter().map(|sequence| sequence.unread().len()).sum();
        let pages: usize = self.sequences.iter().map(pages_of).sum();
        // A quarter of the budget is left for the replies to grow into.
        self.sequences.len() < MOST_SEQUENCES && unread < self.size.most && pages <= self.cache_budget / 4 * 3
    }

    fn admit(&mut self, index: usize, request: &'a Request) -> Result<()> {
        if self.ledger.admit(index) {
            match Sequence::new(index, request, self.engine) {
                Ok(sequence) => self.sequences.push(sequence),
                Err(error) => self.ledger.deliver(index, Err(format!("{error:#}")))?,
            }
        }
        Ok(())
    }

    /// How many sequences fit the budget. The others give up their caches, and read their tokens again later.
    fn evict(&mut self) -> usize {
        let mut pages = 0;
        let fitting = self.sequences.iter().take_while(|sequence| {
            pages += pages_of(sequence);
            pages <= self.cache_budget
        });
        let fitting = fitting.count().max(1);
        for sequence in &mut self.sequences[fitting..] {
            sequence.cache = Cache::default();
        }
        fitting
    }

    /// Starts a sequence's cache from whichever other has the most tokens in common: a system prompt, or a whole
    /// prompt that is sampled several times. It is the sequence after those that have `shares`, and what they are about
    /// to read counts too.
    fn share_prefix(&mut self, shares: &[SequenceStep]) {
        let tokens = &self.sequences[shares.len()].tokens;
        // The last token must be read in any case, for its logits.
        let reusable = &tokens[..tokens.len() - 1];
        let sources = self.sequences.iter().enumerate().map(|(position, other)| {
            let known = other.cache.len() + shares.get(position).map_or(0, |share| share.read);
            let common = other.tokens[..known].iter().zip(reusable).take_while(|(theirs, ours)| theirs == ours);
            (common.count(), &other.cache)
        });
        if let Some((common, source)) = sources.max_by_key(|(common, _)| *common) {
            self.sequences[shares.len()].cache = source.share(common);
        }
    }

    /// A share for each of the first sequences.
    fn plan(&mut self) -> Vec<SequenceStep> {
        let mut shares = Vec::new();
        let mut used = 0;
        for position in 0..self.evict() {
            if used == self.size.most {
                break;
            }
            if self.sequences[position].cache.len() == 0 {
                self.share_prefix(&shares);
            }
            let unread = self.sequences[position].unread().len();
            let read = unread.min(self.size.most - used);
            used += read;
            self.sequences[position].cache.reserve(read, self.session.pool());
            shares.push(SequenceStep { read, writes: read == unread, guess: Vec::new() });
        }
        let guessers = self.sequences[..shares.len()].iter().map(|sequence| !sequence.guess(1).is_empty());
        let mut guessers_left = guessers.filter(|&guesses| guesses).count();
        // Guesses fill the room that the pass has for nothing.
        let mut spare = used.max(self.size.least).next_multiple_of(self.size.unit) - used;
        for (share, sequence) in shares.iter_mut().zip(&self.sequences) {
            if spare == 0 || guessers_left == 0 {
                break;
            }
            share.guess = sequence.guess(spare.div_ceil(guessers_left));
            spare -= share.guess.len();
            guessers_left -= usize::from(!share.guess.is_empty());
        }
        shares
    }

    fn step(&mut self) -> Result<()> {
        let shares = self.plan();
        let mut chunks = Vec::new();
        for (sequence, share) in self.sequences.iter_mut().zip(&shares) {
            let tokens = [&sequence.unread()[..share.read], &share.guess].concat();
            chunks.push(Chunk { tokens, cache: &mut sequence.cache, predictions: share.predictions() });
        }
        let mut rows = self.session.logits(&mut chunks)?.into_iter();
        let logits: Vec<Vec<_>> =
            shares.iter().map(|share| rows.by_ref().take(share.predictions()).collect()).collect();

        let engine = self.engine;
        let length_before = self.total_length();
        let endings: Vec<_> = (&mut self.sequences, &shares, &logits)
            .into_par_iter()
            .map(|(sequence, share, logits)| sequence.advance(logits, &share.guess, &engine.codec).transpose())
            .collect();
        let writers = shares.iter().filter(|share| share.writes).count();
        let read = shares.iter().map(|share| share.read).sum::<usize>() - writers;
        self.pace.note_step(read, self.total_length() - length_before, writers);

        let mut endings = endings.into_iter();
        for sequence in std::mem::take(&mut self.sequences) {
            match endings.next().flatten() {
                None => self.sequences.push(sequence),
                Some(ending) => {
                    self.pace.ended += usize::from(!matches!(ending, Ok("length")));
                    let reply = ending.and_then(|reason| sequence.reply(reason, engine));
                    self.ledger.deliver(sequence.index, reply.map_err(|error| format!("{error:#}")))?;
                }
            }
        }
        Ok(())
    }

    fn total_length(&self) -> usize {
        self.sequences.iter().map(|sequence| sequence.tokens.len()).sum()
    }
}

/// Shared pages count for each sequence that holds them.
fn pages_of(sequence: &Sequence) -> usize {
    sequence.tokens.len().div_ceil(PAGE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Location;
    use crate::tests::{Recorder, ask, checkpoint, cpu, greedy};

    #[test]
    fn a_prompt_that_is_asked_again_in_the_same_pass_is_read_and_stored_once() {
        let engine = Engine::load(&Location::Disk(checkpoint("qwen2")), false, &cpu()).unwrap();
        let (request, recorder) = (ask(&"7".repeat(60), greedy(9)), Recorder::default());
        let length = engine.codec.encode(&request).unwrap().tokens().len();
        let mut scheduler = Scheduler::new(&engine, &recorder, usize::MAX);
        (0..8).for_each(|index| scheduler.admit(index, &request).unwrap());
        scheduler.step().unwrap();
        assert_eq!(scheduler.pace.tokens_read, length - 1);
        // Each needs a last page of its own, to write on.
        assert_eq!(scheduler.session.pool().issued(), (length - 1) / PAGE + 8);
    }
}
