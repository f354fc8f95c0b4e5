//! Parallel work on a stream, with the results in the stream's order and in bounded memory.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

/// How many results may wait behind a slow item: enough to keep the other threads busy through a timeout.
const MOST_WAITING: usize = 4096;

struct Delivery<T, F> {
    next: usize,
    waiting: BTreeMap<usize, Result<T>>,
    deliver: F,
    outcome: Result<()>,
}

impl<T, F: FnMut(T) -> Result<()>> Delivery<T, F> {
    fn accept(&mut self, position: usize, result: Result<T>) {
        self.waiting.insert(position, result);
        while self.outcome.is_ok()
            && let Some(result) = self.waiting.remove(&self.next)
        {
            self.outcome = result.and_then(&mut self.deliver);
            self.next += 1;
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) type Stream<'a, T> = Box<dyn Iterator<Item = Result<T>> + Send + 'a>;

/// The items one by one, or the error that stands for them all.
pub fn each<'a, T: Send + 'a>(items: Result<impl IntoIterator<Item = T, IntoIter: Send + 'a>>) -> Stream<'a, T> {
    match items {
        Ok(items) => Box::new(items.into_iter().map(Ok)),
        Err(error) => Box::new(std::iter::once(Err(error))),
    }
}

/// Applies `work` to the items on `threads` threads, and hands the results to `deliver` in order. The first error in
/// that order ends it.
pub fn for_each<I, T: Send>(
    items: impl Iterator<Item = Result<I>> + Send,
    threads: usize,
    work: impl Fn(I) -> Result<T> + Sync,
    deliver: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    // Starting a thread for each core would cost a single call on a large machine more than its work.
    let threads = items.size_hint().1.map_or(threads, |most| most.min(threads));
    let items = Mutex::new(items.fuse().enumerate());
    let delivery = Mutex::new(Delivery { next: 0, waiting: BTreeMap::new(), deliver, outcome: Ok(()) });
    let room = Condvar::new();
    // A panic becomes an error, or the other threads would wait for its result for ever.
    let guarded = |item| {
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(item)));
        result.unwrap_or_else(|_| Err(assayist_core::Halt("grading stopped on an internal error".to_owned()).into()))
    };
    let worker = || {
        loop {
            let Some((position, item)) = lock(&items).next() else { return };
            let result = item.and_then(guarded);
            let mut state = lock(&delivery);
            let was_full = state.waiting.len() >= MOST_WAITING;
            state.accept(position, result);
            if was_full {
                room.notify_all();
            }
            let state = room.wait_while(state, |state| state.outcome.is_ok() && state.waiting.len() >= MOST_WAITING);
            if state.unwrap_or_else(PoisonError::into_inner).outcome.is_err() {
                return;
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(worker);
        }
        worker();
    });
    delivery.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn a_slow_item_keeps_its_place_and_holds_the_others_back() {
        let done = AtomicUsize::new(0);
        let work = |item: usize| {
            while item == 0 && done.load(Ordering::SeqCst) < MOST_WAITING {
                std::thread::yield_now();
            }
            done.fetch_add(1, Ordering::SeqCst);
            Ok(item)
        };
        let mut seen = Vec::new();
        let deliver = |item| {
            assert!(done.load(Ordering::SeqCst) <= item + MOST_WAITING + 4);
            seen.push(item);
            Ok(())
        };
        for_each((0..3 * MOST_WAITING).map(Ok), 4, work, deliver).unwrap();
        assert!(seen.into_iter().eq(0..3 * MOST_WAITING));
    }

    #[test]
    fn the_first_error_ends_an_endless_stream() {
        let work = |item: u64| if item < 100 { Ok(item) } else { anyhow::bail!("item {item}") };
        assert_eq!(for_each((0..).map(Ok), 4, work, |_| Ok(())).unwrap_err().to_string(), "item 100");
    }
}
