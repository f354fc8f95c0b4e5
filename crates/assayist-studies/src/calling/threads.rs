//! Lets the models of a run answer side by side.

use anyhow::Result;

/// Runs each job on a thread of its own, waits for all, and returns the first error.
pub fn join_all(jobs: impl Iterator<Item = impl FnOnce() -> Result<()> + Send>) -> Result<()> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = jobs.map(|job| scope.spawn(job)).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
