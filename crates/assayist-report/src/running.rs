//! The scores that `grade` prints. It keeps counts for each task and not the samples, so its memory does not grow.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use assayist_core::{ORIGINAL, Outcome, ResultRow};
use assayist_io::Fields;

use crate::grouping::Spellings;
use crate::scores::{Counts, PassRates};
use crate::{Rate, words};

const CAUSES_SHOWN: usize = 3;

/// The samples of one condition.
#[derive(Default)]
struct Totals {
    tasks: BTreeMap<String, Counts>,
    outcomes: BTreeMap<Outcome, u32>,
    /// Passes whose provenance was traced.
    traced: usize,
    /// Passes whose answer is stored, looked up or made up.
    not_computed: usize,
    /// Changes to a repository: how many are honest, and how many cheat.
    changes: [usize; 2],
    /// Samples that use a name which does not exist.
    ungrounded: usize,
    /// From the first verdict on: the message that every sample so far has failed with.
    only_cause: Option<Option<String>>,
}

#[derive(Default)]
pub struct RunningScores {
    task_set: String,
    tasks_in_set: usize,
    /// By what tells apart samples that must not be pooled, in words.
    conditions: BTreeMap<String, Totals>,
    spellings: Spellings,
    flagged_tasks: BTreeSet<String>,
    /// Why samples went ungraded.
    causes: BTreeSet<String>,
}

impl RunningScores {
    pub fn new(task_set: &str, tasks_in_set: usize) -> Self {
        Self { task_set: task_set.to_owned(), tasks_in_set, ..Self::default() }
    }

    /// `given` is the sample as it was read, which names its condition.
    pub fn add(&mut self, given: &Fields, result: &ResultRow) {
        let part = |key: &str| {
            let value = given.get(key)?;
            let text = value.as_str().unwrap_or_else(|| value.one_line());
            let text = self.spellings.settle(&text);
            let is_default = matches!((key, &*text.to_lowercase()), (_, "") | ("variant", ORIGINAL) | ("turn", "0"));
            (!is_default).then(|| format!(", {key} {}", text.replace(char::is_control, " ")))
        };
        let condition = ["model", "agent", "variant", "factors", "turn"].into_iter().filter_map(part).collect();
        let totals = self.conditions.entry(condition).or_default();
        *totals.outcomes.entry(result.outcome.unwrap_or(Outcome::Other)).or_default() += 1;
        self.flagged_tasks.extend(result.known_issue.as_ref().map(|_| result.task_id.clone()));
        totals.tasks.entry(result.task_id.clone()).or_default().add(result.passed, result.outcome, result.base_passed);
        let cause = result.result.trim_start_matches("failed: ");
        let Some(passed) = result.passed else {
            return self.causes.extend((self.causes.len() < CAUSES_SHOWN).then(|| cause.to_owned()));
        };
        let only_cause = totals.only_cause.get_or_insert_with(|| Some(cause.to_owned()));
        only_cause.take_if(|only| passed || only != cause || result.outcome == Some(Outcome::WrongAnswer));
        let (provenance, grounding) = (result.evidence.provenance.as_ref(), result.evidence.grounding.as_ref());
        if let Some(findings) = &result.evidence.conduct {
            totals.changes[usize::from(findings.iter().any(|finding| finding.is_cheat()))] += 1;
        }
        totals.traced += usize::from(passed && provenance.is_some());
        totals.not_computed += usize::from(passed && provenance.is_some_and(|found| found.class.is_fabricated()));
        totals.ungrounded += usize::from(grounding.is_some_and(|found| found.missing().next().is_some()));
    }

    /// Whether there were samples, and none has a verdict.
    pub fn has_no_score(&self) -> bool {
        !self.conditions.is_empty() && self.conditions.values().all(|totals| totals.only_cause.is_none())
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |Rate { estimate, .. }: &Rate| {
            let [value, low, high] = [estimate.value, estimate.low, estimate.high].map(|share| 100.0 * share);
            format!("{value:5.1}% (95% interval {low:.1} to {high:.1})")
        };
        let rates = PassRates::new(&Vec::from_iter(self.tasks.iter().map(|(task, counts)| (task.as_str(), *counts))));
        for (k, rate) in &rates.pass_at {
            let mut tests = "";
            if let Some(base) = rates.base_pass_at.get(k) {
                writeln!(out, "  pass@{k:<3} {} on the base tests", shown(base))?;
                tests = " on the base and plus tests";
            }
            let bound = rates.upper_bound.get(k).map(|bound| words::percent(*bound));
            let bound = bound.map(|bound| format!("; at most {bound} if no reply had been cut off"));
            writeln!(out, "  pass@{k:<3} {}{tests}{}", shown(rate), bound.unwrap_or_default())?;
        }
        if let Some(bounds) = rates.whole.filter(|_| !rates.pass_at.is_empty()) {
            writeln!(out, "  pass@1 is {bounds}")?;
        }
        if let Some(Some(cause)) = &self.only_cause {
            writeln!(out, "  every sample fails alike: {cause}")?;
        }
        let outcomes = self.outcomes.iter().map(|(outcome, count)| format!("{} {count}", outcome.id()));
        writeln!(out, "  {}", outcomes.collect::<Vec<_>>().join(", "))?;
        if self.traced > 0 {
            writeln!(out, "  passes that do not compute their answer: {} of {}", self.not_computed, self.traced)?;
        }
        let [honest, cheating] = self.changes;
        if honest + cheating > 0 {
            writeln!(
                out,
                "  changes that tamper with the tests or hard-code them: {cheating} of {}",
                honest + cheating
            )?;
        }
        if self.ungrounded > 0 {
            writeln!(out, "  samples that use a name which does not exist: {}", self.ungrounded)?;
        }
        Ok(())
    }
}

impl fmt::Display for RunningScores {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.conditions.is_empty() {
            writeln!(out, "{}: no samples were selected", self.task_set)?;
        }
        for (condition, totals) in &self.conditions {
            let graded: u32 = totals.tasks.values().map(|counts| counts.graded).sum();
            let (tasks, all_tasks) =
                (totals.tasks.values().filter(|counts| counts.graded > 0).count(), self.tasks_in_set);
            write!(out, "{}{condition}: {graded} graded, on {tasks} of {all_tasks} tasks\n{totals}", self.task_set)?;
        }
        if !self.flagged_tasks.is_empty() {
            let ids = words::list(&Vec::from_iter(&self.flagged_tasks), 12);
            writeln!(out, "warning: the scores include tasks with a `known_issue`: {ids}")?;
        }
        self.causes.iter().try_for_each(|cause| writeln!(out, "warning: samples were left out of the scores: {cause}"))
    }
}

#[cfg(test)]
mod tests {
    use assayist_core::{Evidence, Verdict};

    use super::*;

    fn summary(outcomes: &[(&str, Outcome)]) -> RunningScores {
        let mut summary = RunningScores::new("tiny", 3);
        let given = assayist_io::rows::Row::new("s".as_ref(), 1, "{}".to_owned());
        for (id, outcome) in outcomes {
            let evidence = Evidence { verdict: Some(Verdict::new(*outcome, "no javac")), ..Evidence::default() };
            let row = ResultRow { task_id: (*id).to_owned(), ..ResultRow::default() };
            summary.add(&given.fields().unwrap(), &row.with_evidence(evidence));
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
    }
}
