//! Counts the tests that a program passes, where partial credit is asked for.

use std::cell::Cell;

use assayist_core::{Outcome, TestCount, Verdict};

/// The default counts nothing, and testing then stops at the first failure.
#[derive(Default)]
pub(crate) struct Tally(Option<Cell<TestCount>>);

impl Tally {
    /// Tests that cannot be told apart count as one.
    pub fn new(partial: bool) -> Self {
        Self(partial.then(|| Cell::new(TestCount { passed: 0, total: 1 })))
    }

    pub fn counts(&self) -> bool {
        self.0.is_some()
    }

    /// Forgets what an earlier attempt counted.
    pub fn begin(&self, total: usize) {
        self.0.iter().for_each(|count| count.set(TestCount { passed: 0, total }));
    }

    pub fn pass(&self) {
        self.0.iter().for_each(|count| count.update(|count| TestCount { passed: count.passed + 1, ..count }));
    }

    pub fn skip(&self) {
        self.0.iter().for_each(|count| count.update(|count| TestCount { total: count.total - 1, ..count }));
    }

    pub fn added_to(&self, mut verdict: Verdict) -> Verdict {
        let Some(TestCount { passed, total }) = self.0.as_ref().map(Cell::get) else { return verdict };
        let total = total.max(1);
        verdict.count = match verdict.outcome {
            Outcome::HarnessError => None,
            Outcome::Passed => Some(TestCount { passed: total, total }),
            // A program can pass each test alone and still fail them together.
            _ => Some(TestCount { passed: passed.min(total - 1), total }),
        };
        verdict
    }
}
