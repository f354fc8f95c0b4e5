//! The scores that `grade` prints. It keeps counts for each task and not the samples, so its memory does not grow.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use assayist_core::stats::{self, Estimate, Tally, Unit};
use assayist_core::{ORIGINAL, Outcome, Task, Verdict};
use assayist_io::Fields;

use super::NO_TESTS;

const KS: [u32; 4] = [1, 5, 10, 100];
const CAUSES_SHOWN: usize = 3;

/// What tells apart samples that must not be pooled, in words.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition(String);

impl Condition {
    pub fn of(fields: &Fields) -> Self {
        let part = |key: &str| {
            let value = fields.get(key)?;
            let text = value.as_str().unwrap_or_else(|| value.one_line());
            let is_default = matches!((key, &*text), (_, "") | ("variant", ORIGINAL) | ("turn", "0"));
            (!is_default).then(|| format!(", {key} {}", text.replace(char::is_control, " ")))
        };
        Self(["model", "agent", "variant", "factors", "turn"].into_iter().filter_map(part).collect())
    }
}

#[derive(Default)]
struct Counts {
    graded: u32,
    passed: u32,
    base_passed: u32,
    truncated: u32,
}

#[derive(Default)]
struct Group {
    tasks: BTreeMap<String, Counts>,
    outcomes: BTreeMap<Outcome, u32>,
    has_plus_tests: bool,
}

#[derive(Default)]
pub struct Summary {
    task_set: String,
    tasks_in_set: usize,
    groups: BTreeMap<Condition, Group>,
    flagged_tasks: BTreeSet<String>,
    /// Why samples went ungraded.
    causes: BTreeSet<String>,
    incomplete: bool,
}

impl Summary {
    pub fn new(task_set: &str, tasks_in_set: usize) -> Self {
        Self { task_set: task_set.to_owned(), tasks_in_set, ..Self::default() }
    }

    pub fn add(&mut self, condition: Condition, task: &Task, verdict: &Verdict) {
        let group = self.groups.entry(condition).or_default();
        *group.outcomes.entry(verdict.outcome).or_default() += 1;
        if task.known_issue.is_some() {
            self.flagged_tasks.insert(task.id.clone());
        }
        let Some(passed) = verdict.outcome.passed() else {
            // Grading again cannot supply tests that the task file lacks.
            self.incomplete |= verdict.message != NO_TESTS;
            if self.causes.len() < CAUSES_SHOWN {
                self.causes.insert(verdict.message.clone());
            }
            return;
        };
        group.has_plus_tests |= verdict.base_passed.is_some();
        let counts = group.tasks.entry(task.id.clone()).or_default();
        counts.graded += 1;
        counts.passed += u32::from(passed);
        counts.base_passed += u32::from(verdict.base_passed.unwrap_or(passed));
        counts.truncated += u32::from(verdict.outcome == Outcome::Truncated);
    }

    /// Whether a fault of ours, or of a provider's, left samples without a verdict, or no sample has one.
    pub fn is_incomplete(&self) -> bool {
        let has_no_score = !self.groups.is_empty() && self.groups.values().all(|group| group.tasks.is_empty());
        self.incomplete || has_no_score
    }
}

impl Group {
    /// `None` unless every task has `k` samples.
    fn pass_at(&self, k: u32, passed: fn(&Counts) -> u32) -> Option<Estimate> {
        let chance = |counts: &Counts| stats::pass_at_k(Tally { samples: counts.graded, passed: passed(counts) }, k);
        stats::rate(&self.tasks.values().map(|counts| chance(counts).map(Unit::of)).collect::<Option<Vec<_>>>()?)
    }

    fn write_scores(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |rate: Estimate| {
            format!("{:5.1}% (95% interval {:.1} to {:.1})", 100.0 * rate.value, 100.0 * rate.low, 100.0 * rate.high)
        };
        for k in KS {
            let Some(rate) = self.pass_at(k, |counts| counts.passed) else { break };
            let mut tests = "";
            if self.has_plus_tests
                && let Some(base) = self.pass_at(k, |counts| counts.base_passed)
            {
                writeln!(out, "  pass@{k:<3} {} on the base tests", shown(base))?;
                tests = " on the base and plus tests";
            }
            write!(out, "  pass@{k:<3} {}{tests}", shown(rate))?;
            if self.outcomes.contains_key(&Outcome::Truncated)
                && let Some(bound) = self.pass_at(k, |counts| counts.passed + counts.truncated)
            {
                write!(out, "; at most {:.1}% if no reply had been cut off", 100.0 * bound.value)?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.groups.is_empty() {
            writeln!(out, "{}: no samples were selected", self.task_set)?;
        }
        for (Condition(condition), group) in &self.groups {
            let graded: u32 = group.tasks.values().map(|counts| counts.graded).sum();
            let (tasks, all_tasks) = (group.tasks.len(), self.tasks_in_set);
            writeln!(out, "{}{condition}: {graded} graded, on {tasks} of {all_tasks} tasks", self.task_set)?;
            group.write_scores(out)?;
            let outcomes = group.outcomes.iter().map(|(outcome, count)| format!("{} {count}", outcome.id()));
            writeln!(out, "  {}", outcomes.collect::<Vec<_>>().join(", "))?;
        }
        if !self.flagged_tasks.is_empty() {
            let ids: Vec<_> = self.flagged_tasks.iter().map(String::as_str).take(12).collect();
            let more = if ids.len() < self.flagged_tasks.len() { " and others" } else { "" };
            writeln!(out, "warning: the scores include tasks with a `known_issue`: {}{more}", ids.join(", "))?;
        }
        self.causes.iter().try_for_each(|cause| writeln!(out, "warning: samples were left out of the scores: {cause}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(outcomes: &[(&str, Outcome)]) -> Summary {
        let mut summary = Summary::new("tiny", 3);
        for (id, outcome) in outcomes {
            let task = Task { id: (*id).to_owned(), ..Task::default() };
            summary.add(Condition::default(), &task, &Verdict::new(*outcome, "no javac"));
        }
        summary
    }

    #[test]
    fn tasks_weigh_the_same_and_k_needs_enough_samples() {
        let mut outcomes = vec![("a", Outcome::Passed), ("b", Outcome::Passed)];
        outcomes.extend([("a", Outcome::WrongAnswer); 4]);
        outcomes.extend([("b", Outcome::Timeout); 9]);
        let text = summary(&outcomes).to_string();
        // pass@1 = (1/5 + 1/10) / 2 and pass@5 = (1 + 5/10) / 2.
        assert!(text.contains("pass@1    15.0%") && text.contains("pass@5    75.0%"), "{text}");
        assert!(!text.contains("pass@10"), "{text}");
    }

    #[test]
    fn our_faults_leave_the_denominator_and_truncation_gets_a_bound() {
        let summary = summary(&[("a", Outcome::Passed), ("b", Outcome::Truncated), ("c", Outcome::HarnessError)]);
        let text = summary.to_string();
        assert!(text.contains("pass@1    50.0%") && text.contains("at most 100.0%"), "{text}");
        assert!(text.contains("2 graded, on 2 of 3 tasks") && text.contains("no javac"), "{text}");
        assert!(summary.is_incomplete());
    }
}
