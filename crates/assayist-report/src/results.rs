//! Collects rows one at a time, and groups them by condition.

use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use assayist_core::{ORIGINAL, Outcome, ResultRow, RunFacts, is_cut_off};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde_json::Value;

use crate::html::Details;
use crate::sample::StoredEvidence;
use crate::{Condition, Format, Sample, Statement, TaskInfo};

/// The samples of one condition, by task id and repeat.
#[derive(Debug)]
pub struct Group {
    pub condition: Arc<Condition>,
    pub samples: Vec<Sample>,
}

impl Group {
    /// The samples of each task.
    pub fn tasks(&self) -> impl Iterator<Item = &[Sample]> {
        self.samples.chunk_by(|a, b| a.task.id == b.task.id)
    }

    pub fn has_tests(&self) -> bool {
        self.samples.iter().any(|sample| sample.outcome_id().is_some())
    }

    /// Another tool's row without a verdict, among rows with one, was not graded. Ours without one had no tests.
    fn mark_ungraded(&mut self) {
        if self.condition.study.is_none() && self.has_tests() {
            let is_ours = |sample: &Sample| sample.greedy.is_some() || !sample.evidence.is_empty();
            let is_blank = |sample: &&mut Sample| sample.outcome_id().is_none() && !is_ours(sample);
            self.samples.iter_mut().filter(is_blank).for_each(|sample| sample.outcome = Some(Outcome::Other));
        }
    }
}

/// A run folder, or a file of rows.
pub(crate) struct Input {
    pub first_position: usize,
    /// Of a file. A run has its facts instead.
    pub path: Option<String>,
}

/// Everything that a report or a comparison is made from.
pub struct Results {
    groups: Vec<Group>,
    facts: Vec<RunFacts>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) details: Option<Details>,
}

impl Results {
    pub fn new(rows: impl IntoIterator<Item = ResultRow>, facts: Vec<RunFacts>) -> Self {
        let mut collector = Collector::for_format(Format::Html);
        rows.into_iter().for_each(|row| collector.push(row));
        facts.into_iter().for_each(|facts| collector.add_facts(facts));
        collector.finish()
    }

    /// In the order of their conditions.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub fn group(&self, condition: &Condition) -> Option<&Group> {
        let found = self.groups.binary_search_by(|group| group.condition.as_ref().cmp(condition));
        found.ok().map(|index| &self.groups[index])
    }

    /// The groups of each study's task set.
    pub fn scopes(&self) -> impl Iterator<Item = &[Group]> {
        self.groups.chunk_by(|a, b| a.condition.has_scope_of(&b.condition))
    }

    pub fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.groups.iter().flat_map(|group| &group.samples)
    }

    pub fn facts(&self) -> &[RunFacts] {
        &self.facts
    }

    /// Samples that were planned, and have no result yet.
    pub(crate) fn pending(&self) -> u64 {
        self.facts.iter().map(|facts| facts.pending).sum()
    }
}

/// Keeps one copy of each value.
struct Pool<T>(HashSet<Arc<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(HashSet::default())
    }
}

impl<T: Eq + Hash> Pool<T> {
    fn share(&mut self, value: T) -> Arc<T> {
        self.0.get(&value).cloned().unwrap_or_else(|| {
            let shared = Arc::new(value);
            self.0.insert(Arc::clone(&shared));
            shared
        })
    }
}

/// Takes rows as they are read. The default keeps no replies, which only the HTML page shows.
#[derive(Default)]
pub struct Collector {
    groups: HashMap<Arc<Condition>, Vec<Sample>>,
    tasks: Pool<TaskInfo>,
    prompts: Pool<Statement>,
    evidence: Pool<StoredEvidence>,
    rows: usize,
    inputs: Vec<Input>,
    facts: Vec<RunFacts>,
    details: Option<Details>,
}

impl Collector {
    /// Keeps what `format` needs.
    pub fn for_format(format: Format) -> Self {
        Self { details: (format == Format::Html).then(Details::default), ..Self::default() }
    }

    /// Says that the rows from here on come from another run.
    pub fn begin_input(&mut self) {
        self.inputs.push(Input { first_position: self.rows, path: None });
    }

    pub(crate) fn begin_file(&mut self, path: &Path) {
        self.inputs.push(Input { first_position: self.rows, path: Some(path.display().to_string()) });
    }

    pub fn add_facts(&mut self, facts: RunFacts) {
        self.facts.push(facts);
    }

    pub fn push(&mut self, mut row: ResultRow) {
        let cut_off = row.finish_reason.as_deref().is_some_and(is_cut_off) || row.outcome == Some(Outcome::Truncated);
        (row.passed, row.outcome) = verdict(row.passed, row.outcome, cut_off);
        if let Some(details) = &mut self.details {
            details.push(&row);
        }
        let ResultRow { study, task_set, model, agent, variant, factors, turn, .. } = row;
        let variant = if variant.is_empty() { ORIGINAL.to_owned() } else { variant };
        let (study, agent) = (study.filter(|name| !name.is_empty()), agent.filter(|name| !name.is_empty()));
        let condition = Condition { study, task_set, model, agent, variant, factors, turn };
        let samples = match self.groups.get_mut(&condition) {
            Some(samples) => samples,
            None => self.groups.entry(Arc::new(condition.clone())).or_default(),
        };
        let condition = samples.first().map_or_else(|| Arc::new(condition), |first| Arc::clone(&first.condition));
        let unit = match row.meta.get("seed_id") {
            Some(Value::String(seed_id)) if !seed_id.is_empty() => seed_id.clone(),
            Some(Value::Number(seed_id)) => seed_id.to_string(),
            _ => row.task_id.clone(),
        };
        let task =
            TaskInfo { id: row.task_id, unit, language: row.language, known_issue: row.known_issue, meta: row.meta };
        let stored = |(kind, value): (String, Value)| StoredEvidence { kind, json: value.to_string().into() };
        let sample = Sample {
            condition,
            task: self.tasks.share(task),
            prompt: self.prompts.share(Statement { text: row.prompt, edits: row.edits }),
            repeat: row.repeat,
            passed: row.passed,
            outcome: row.outcome,
            base_passed: row.base_passed,
            greedy: row.greedy,
            cut_off,
            filtered: row.finish_reason.is_some_and(|reason| reason.starts_with("content_filter")),
            evidence: row.evidence.into_iter().map(|entry| self.evidence.share(stored(entry))).collect(),
            position: self.rows,
        };
        samples.push(sample);
        self.rows += 1;
    }

    pub fn finish(mut self) -> Results {
        let mut groups: Vec<Group> =
            self.groups.into_iter().map(|(condition, samples)| Group { condition, samples }).collect();
        groups.sort_by(|a, b| a.condition.cmp(&b.condition));
        groups.par_iter_mut().for_each(|group| {
            group.samples.sort_by(|a, b| (&a.task.id, a.repeat).cmp(&(&b.task.id, b.repeat)));
            group.mark_ungraded();
        });
        if let Some(details) = &mut self.details {
            details.pack();
        }
        Results { groups, facts: self.facts, inputs: self.inputs, details: self.details }
    }
}

/// Fills in `passed` and `outcome` from each other, as far as they allow.
fn verdict(passed: Option<bool>, outcome: Option<Outcome>, cut_off: bool) -> (Option<bool>, Option<Outcome>) {
    let passed = outcome.filter(|outcome| *outcome != Outcome::Other).map_or(passed, Outcome::passed);
    match passed {
        Some(true) => (passed, Some(Outcome::Passed)),
        Some(false) if cut_off => (passed, Some(Outcome::Truncated)),
        _ => (passed, outcome),
    }
}
