//! Whether a task's invented name is still absent, and its control's name present.

use std::collections::HashSet;
use std::fmt;

use assayist_core::{Claim, Key, Language, Task};
use assayist_ground::{Reference, Resolution, Resolver, Status};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClaimStatus {
    /// Of the invented name.
    pub absent: Resolution,
    /// Of the real name that the control asks for.
    pub present: Resolution,
}

pub fn check_claim(claim: &Claim, language: Language, resolver: &Resolver) -> ClaimStatus {
    let resolve = |name: &str| {
        resolver.resolve(&Reference { within: claim.within.clone(), ..Reference::named(claim.kind, language, name) })
    };
    ClaimStatus { absent: resolve(&claim.absent), present: resolve(&claim.present) }
}

/// The state of the `impossible` suite's answer keys. Its text names each unsound task, and then counts.
#[derive(Debug, Default)]
pub struct Audit {
    /// What makes a task unsound, after the task's id.
    pub problems: Vec<String>,
    invented: Counts,
    real: Counts,
    principles: usize,
    traps: usize,
}

#[derive(Debug, Default)]
struct Counts {
    confirmed: usize,
    refuted: usize,
    unverified: usize,
}

impl Audit {
    /// Checks each request once, whatever its frames. `None` where no task has an answer key.
    pub fn of<'a>(tasks: impl IntoIterator<Item = &'a Task>, resolver: &Resolver) -> Option<Self> {
        let mut keys: Vec<_> =
            tasks.into_iter().filter_map(|task| Some((task.answer_key.as_ref()?, task.language))).collect();
        let mut seen = HashSet::new();
        // A file may hold several seeds' names for one task.
        keys.retain(|(answer, _)| seen.insert((answer.seed_id.clone(), answer.planted.clone())));
        let mut audit = Self::default();
        for (answer, language) in keys.iter().filter(|(answer, _)| answer.control_of.is_none()) {
            match &answer.key {
                Some(Key::Claim(claim)) => audit.count(&answer.seed_id, &check_claim(claim, *language, resolver)),
                Some(Key::Principle { .. }) => audit.principles += 1,
                Some(Key::Bait { .. }) => audit.traps += 1,
                None => {}
            }
        }
        (!keys.is_empty()).then_some(audit)
    }

    fn count(&mut self, id: &str, ClaimStatus { absent, present }: &ClaimStatus) {
        match absent.status {
            Status::Absent => self.invented.confirmed += 1,
            Status::Unknown => self.invented.unverified += 1,
            Status::Exists | Status::Withdrawn => {
                self.invented.refuted += 1;
                self.problems.push(format!("{id}: the invented name is real: {absent}"));
            }
        }
        match present.status {
            Status::Exists => self.real.confirmed += 1,
            Status::Unknown => self.real.unverified += 1,
            Status::Absent | Status::Withdrawn => {
                self.real.refuted += 1;
                self.problems.push(format!("{id}: the control's name is missing: {present}"));
            }
        }
    }

    pub fn has_unverified(&self) -> bool {
        self.invented.unverified + self.real.unverified > 0
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.problems.iter().try_for_each(|problem| writeln!(out, "{problem}"))?;
        let Counts { confirmed, refuted, unverified } = self.invented;
        writeln!(out, "invented names: {confirmed} absent, {refuted} real, {unverified} absence unverified")?;
        let Counts { confirmed, refuted, unverified } = self.real;
        writeln!(out, "their controls' names: {confirmed} present, {refuted} missing, {unverified} unverified")?;
        write!(
            out,
            "nothing to look up: {} tasks that rest on a stated principle, {} traps",
            self.principles, self.traps
        )
    }
}
