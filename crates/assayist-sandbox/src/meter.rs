//! Limits, enforced from outside by looking at a process tree every few milliseconds.
//!
//! The kernel's own limits would not do: cgroups are seldom delegated to users, root ignores `RLIMIT_NPROC`, and
//! `RLIMIT_AS` breaks the JVM, Go and Node.

use std::time::{Duration, Instant};

use crate::Policy;

const FIRST_LOOK: Duration = Duration::from_millis(10);
const SLOWEST_LOOK: Duration = Duration::from_millis(40);
/// A longer gap between looks means that we were suspended or starved ourselves.
const LONGEST_GAP: Duration = Duration::from_millis(250);

/// A limit that was exceeded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Cpu,
    /// Too long asleep or blocked, or past the wall-clock limit.
    Wall,
    Memory,
    Processes,
    /// Too much printed, or written to a scratch folder that has no size of its own.
    Output,
}

/// What a process tree uses at one moment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Since it started, children that have ended included.
    pub cpu: Duration,
    pub memory: u64,
    /// Bytes in its scratch folder, where the file system does not bound them.
    pub scratch: u64,
    /// Processes and threads.
    pub tasks: usize,
    /// Whether any thread runs, or waits for a processor or a disk.
    pub busy: bool,
}

/// Charges CPU time and sleep, but not waiting for a processor, so that load changes no verdict.
#[derive(Debug, Clone)]
pub struct Meter {
    cpu_limit: Option<Duration>,
    wall_limit: Option<Duration>,
    memory_limit: Option<u64>,
    task_limit: Option<usize>,
    scratch_limit: u64,
    started: Instant,
    last_look: Instant,
    last_cpu: Option<Duration>,
    cpu: Duration,
    idle: Duration,
}

impl Meter {
    /// Meters the work that starts now. Charging begins at the first look, so that quick work costs no look at all.
    pub fn new(policy: &Policy) -> Self {
        let now = Instant::now();
        Self {
            cpu_limit: policy.cpu,
            wall_limit: policy.wall,
            memory_limit: policy.memory,
            task_limit: policy.processes,
            scratch_limit: policy.scratch_bytes(),
            started: now,
            last_look: now,
            last_cpu: None,
            cpu: Duration::ZERO,
            idle: Duration::ZERO,
        }
    }

    /// Starts a new allowance of CPU time. Looks stay on schedule, so the other limits are still watched.
    pub fn restart(&mut self, cpu_limit: Duration) {
        self.cpu_limit = Some(cpu_limit);
        self.started = Instant::now();
        (self.last_cpu, self.cpu, self.idle) = (None, Duration::ZERO, Duration::ZERO);
    }

    /// The CPU time charged so far.
    pub fn cpu(&self) -> Duration {
        self.cpu
    }

    /// How long until [`Meter::look`] should be called.
    pub fn until_next_look(&self) -> Duration {
        let interval = (self.started.elapsed() / 8).clamp(FIRST_LOOK, SLOWEST_LOOK);
        interval.saturating_sub(self.last_look.elapsed())
    }

    pub fn look(&mut self, usage: Usage) -> Result<(), Limit> {
        self.look_at(usage, Instant::now())
    }

    fn look_at(&mut self, usage: Usage, now: Instant) -> Result<(), Limit> {
        let gap = (now - self.last_look).min(LONGEST_GAP);
        self.last_look = now;
        if let Some(before) = self.last_cpu {
            let spent = usage.cpu.saturating_sub(before);
            self.cpu += spent;
            if !usage.busy {
                self.idle += gap.saturating_sub(spent);
            }
        }
        // A child that ends during a look can be missed by it; the total must not dip and be charged again.
        self.last_cpu = self.last_cpu.max(Some(usage.cpu));

        let age = now - self.started;
        let patience = self.cpu_limit.map(|limit| limit.saturating_mul(2).saturating_add(Duration::from_secs(1)));
        // Children that nobody waits for take their CPU time with them, so there is an end whatever the counts say.
        let last_resort = patience.map(|patience| patience.saturating_mul(100));
        let checks = [
            (Limit::Processes, exceeds(usage.tasks, self.task_limit)),
            (Limit::Memory, exceeds(usage.memory, self.memory_limit)),
            (Limit::Output, usage.scratch > self.scratch_limit),
            (Limit::Cpu, exceeds(self.cpu, self.cpu_limit)),
            (Limit::Wall, exceeds(self.cpu + self.idle, patience)),
            (Limit::Wall, exceeds(age, self.wall_limit) || exceeds(age, last_resort)),
        ];
        checks.into_iter().find(|(_, exceeded)| *exceeded).map_or(Ok(()), |(limit, _)| Err(limit))
    }
}

pub(crate) fn exceeds<T: PartialOrd>(used: T, limit: Option<T>) -> bool {
    limit.is_some_and(|limit| used > limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tenth of a second at which a program is stopped that gets `share` percent of a processor.
    fn stopped(share: u64, busy: bool) -> (u64, Limit) {
        let mut meter = Meter::new(&Policy::sealed().cpu(Duration::from_secs(1)));
        let start = meter.started;
        let look = |tenth: u64| {
            let usage = Usage { cpu: Duration::from_millis(tenth * share), busy, ..Usage::default() };
            Some((tenth, meter.look_at(usage, start + Duration::from_millis(tenth * 100)).err()?))
        };
        (0..).find_map(look).unwrap()
    }

    #[test]
    fn waiting_for_a_processor_is_free() {
        assert_eq!(stopped(100, true), (11, Limit::Cpu));
        assert_eq!(stopped(5, true), (201, Limit::Cpu));
    }

    #[test]
    fn a_sleeper_gets_twice_the_limit_and_a_second() {
        assert_eq!(stopped(0, false), (31, Limit::Wall));
    }

    #[test]
    fn work_that_escapes_the_counts_still_ends() {
        assert_eq!(stopped(0, true), (3001, Limit::Wall));
    }
}
