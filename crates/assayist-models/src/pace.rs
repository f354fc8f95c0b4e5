//! How many requests are in flight, and how long to wait before the next try.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use assayist_core::{Halt, Ledger, Reply};
use backon::{BackoffBuilder, ExponentialBuilder};

/// How often a wait looks whether the run is stopping.
pub const TICK: Duration = Duration::from_millis(50);

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Up to half a second, doubling up to a minute. The second half is random, so that requests do not return together.
pub fn backoff(failures: u32) -> Duration {
    let first_half =
        ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_delay(Duration::from_secs(30));
    // The longest pause is reached at the eighth failure.
    first_half.with_jitter().with_max_times(failures.clamp(1, 8) as usize).build().last().unwrap_or_default()
}

/// Returns whether the whole time passed.
pub fn sleep(time: Duration, stopping: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !stopping() {
        match time.checked_sub(start.elapsed()) {
            Some(left) => std::thread::sleep(left.min(TICK)),
            None => return true,
        }
    }
    false
}

/// What became of one request: a reply or why there is none; `None` leaves it for a resumed run.
pub type Answer = Option<Result<Reply, String>>;

/// Threads that work through requests until these are done, the run is interrupted, or one of them halts it.
pub struct Workers<'a> {
    pub ledger: &'a dyn Ledger,
    halt: OnceLock<Halt>,
}

impl<'a> Workers<'a> {
    pub fn new(ledger: &'a dyn Ledger) -> Self {
        Self { ledger, halt: OnceLock::new() }
    }

    pub fn stopping(&self) -> bool {
        self.halt.get().is_some() || self.ledger.stopping()
    }

    /// Work that has begun is finished and delivered even after a halt, since it is paid for.
    pub fn run(
        &self,
        indices: &[usize],
        threads: usize,
        work: impl Fn(usize) -> Result<Answer, Halt> + Sync,
    ) -> Result<(), Halt> {
        let next = AtomicUsize::new(0);
        let worker = || {
            while let Some(&index) = indices.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !self.stopping()) {
                if !self.ledger.admit(index) {
                    continue;
                }
                let done =
                    work(index).and_then(|answer| answer.map_or(Ok(()), |reply| self.ledger.deliver(index, reply)));
                if let Err(halt) = done {
                    self.halt.get_or_init(|| halt);
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..threads.min(indices.len()) {
                // Where the system allows no more threads, fewer do the work.
                if std::thread::Builder::new().spawn_scoped(scope, worker).is_err() {
                    break;
                }
            }
            worker();
        });
        self.halt.get().cloned().map_or(Ok(()), Err)
    }
}

/// Halves the requests in flight when the server says that they are too many, and adds one for each round of successes.
pub struct Throttle {
    ceiling: usize,
    state: Mutex<ThrottleState>,
    changed: Condvar,
}

struct ThrottleState {
    limit: usize,
    in_flight: usize,
    successes: usize,
    /// Counts the times that the limit was lowered, so that one burst of refusals lowers it once.
    round: u64,
    paused_until: Instant,
}

/// The right to have one request in flight.
pub struct Slot<'a> {
    throttle: &'a Throttle,
    round: u64,
}

impl Throttle {
    pub fn new(ceiling: usize) -> Self {
        let state =
            ThrottleState { limit: ceiling, in_flight: 0, successes: 0, round: 0, paused_until: Instant::now() };
        Self { ceiling, state: Mutex::new(state), changed: Condvar::new() }
    }

    pub fn enter(&self, stopping: impl Fn() -> bool) -> Option<Slot<'_>> {
        while !stopping() {
            let mut state = lock(&self.state);
            if state.in_flight < state.limit && Instant::now() >= state.paused_until {
                state.in_flight += 1;
                return Some(Slot { throttle: self, round: state.round });
            }
            drop(self.changed.wait_timeout(state, TICK));
        }
        None
    }
}

impl Slot<'_> {
    pub fn succeeded(self) {
        let mut state = lock(&self.throttle.state);
        state.successes += 1;
        if state.successes >= state.limit {
            state.limit = (state.limit + 1).min(self.throttle.ceiling);
            state.successes = 0;
        }
    }

    /// Holds every request back for `pause`, and returns the new limit.
    pub fn refused(self, pause: Duration) -> usize {
        let mut state = lock(&self.throttle.state);
        state.paused_until = state.paused_until.max(Instant::now() + pause);
        if state.round == self.round {
            state.limit = (state.limit / 2).max(1);
            state.successes = 0;
            state.round += 1;
        }
        state.limit
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        lock(&self.throttle.state).in_flight -= 1;
        self.throttle.changed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_of_refusals_halves_the_limit_once_and_successes_restore_it() {
        let throttle = Throttle::new(8);
        let enter = || throttle.enter(|| false).unwrap();
        let burst: Vec<_> = (0..8).map(|_| enter()).collect();
        assert!(burst.into_iter().all(|slot| slot.refused(Duration::ZERO) == 4));
        assert_eq!(enter().refused(Duration::ZERO), 2);
        (0..100).for_each(|_| enter().succeeded());
        assert_eq!(lock(&throttle.state).limit, 8);
    }

    #[test]
    fn waits_double_up_to_a_minute_and_differ() {
        for (failures, longest) in [(1, 0.5), (2, 1.0), (5, 8.0), (u32::MAX, 60.0)] {
            assert!((longest / 2.0..=longest).contains(&backoff(failures).as_secs_f64()));
        }
        assert_ne!(backoff(8), backoff(8));
    }
}
