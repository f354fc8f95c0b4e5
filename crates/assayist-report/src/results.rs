//! Collects rows one at a time, and groups them by condition.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use assayist_core::{AnswerKey, Evidence, Finish, Outcome, ResultRow, RunFacts};
use foldhash::HashMap;
use foldhash::fast::FixedState;
use rayon::prelude::*;
use serde_json::Value;

use crate::grouping::{self, Spellings};
use crate::html::Details;
use crate::{Condition, Format, Hooks, Observation, Statement, TaskInfo, words};

const LONGEST_CAUSE: usize = 160;

/// The samples of one condition, by task id and repeat.
#[derive(Debug)]
pub struct Group {
    pub condition: Arc<Condition>,
    pub samples: Vec<Observation>,
    /// The task of each sample that was planned, and has no result yet.
    pub pending: Vec<String>,
}

impl Group {
    /// The samples of each task.
    pub fn tasks(&self) -> impl Iterator<Item = &[Observation]> {
        self.samples.chunk_by(|a, b| a.task.id == b.task.id)
    }

    pub fn has_tests(&self) -> bool {
        self.samples.iter().any(|sample| sample.outcome_id().is_some())
    }

    /// Another tool's row without a verdict, among rows with one, was not graded. Ours without one had no tests.
    fn mark_ungraded(&mut self) {
        if self.condition.study.is_none() && self.has_tests() {
            let is_ours = |sample: &Observation| sample.greedy.is_some() || !sample.evidence.is_empty();
            let is_blank = |sample: &&mut Observation| sample.outcome_id().is_none() && !is_ours(sample);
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
    pub(crate) hooks: Hooks,
    groups: Vec<Group>,
    facts: Vec<RunFacts>,
    /// Samples that were left out because their mutant is the original prompt.
    pub(crate) unchanged_mutants: usize,
    pub(crate) inputs: Vec<Input>,
    pub(crate) details: Option<Details>,
}

impl Results {
    pub fn new(rows: impl IntoIterator<Item = ResultRow>, facts: Vec<RunFacts>) -> Self {
        let mut collector = Collector::new(Hooks::default(), Format::Html);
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

    pub fn samples(&self) -> impl Iterator<Item = &Observation> {
        self.groups.iter().flat_map(|group| &group.samples)
    }

    pub fn facts(&self) -> &[RunFacts] {
        &self.facts
    }

    pub(crate) fn is_demonstration(&self) -> bool {
        self.facts.iter().any(|facts| facts.demonstration)
    }

    /// Samples that were planned, and have no result yet.
    pub(crate) fn pending(&self) -> u64 {
        self.facts.iter().map(|facts| facts.pending).sum()
    }
}

/// Keeps one copy of each value. Values are looked up by a hash of some part of them, since floats have none.
struct Pool<T>(HashMap<u64, Arc<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T: PartialEq> Pool<T> {
    fn share(&mut self, key: u64, value: T) -> Arc<T> {
        if let Some(known) = self.0.get(&key).filter(|known| ***known == value) {
            return Arc::clone(known);
        }
        let shared = Arc::new(value);
        self.0.insert(key, Arc::clone(&shared));
        shared
    }
}

fn key(part: impl Hash) -> u64 {
    FixedState::default().hash_one(part)
}

/// Takes rows as they are read. The default keeps no replies, which only the HTML page shows.
#[derive(Default)]
pub struct Collector {
    pub(crate) hooks: Hooks,
    wanted_models: Vec<String>,
    seen_models: BTreeSet<String>,
    groups: HashMap<Arc<Condition>, Vec<Observation>>,
    spellings: Spellings,
    causes: Pool<String>,
    pending: Vec<ResultRow>,
    tasks: Pool<TaskInfo>,
    prompts: Pool<Statement>,
    evidence: Pool<Evidence>,
    rows: usize,
    inputs: Vec<Input>,
    facts: Vec<RunFacts>,
    details: Option<Details>,
}

impl Collector {
    pub fn new(hooks: Hooks, format: Format) -> Self {
        Self { hooks, details: (format == Format::Html).then(Details::default), ..Self::default() }
    }

    /// From here on, takes only the rows of these models.
    pub fn keep_models(&mut self, names: &[String]) {
        self.wanted_models = names.to_vec();
    }

    fn admits(&mut self, row: &ResultRow) -> bool {
        if self.wanted_models.is_empty() {
            return true;
        }
        if !self.seen_models.contains(&row.model) {
            self.seen_models.insert(row.model.clone());
        }
        self.wanted_models.iter().any(|name| name.eq_ignore_ascii_case(row.model.trim()))
    }

    /// Fails if a model that was to be kept has no row.
    pub fn check_models(&self) -> Result<()> {
        let known = words::list(&Vec::from_iter(self.seen_models.iter().filter(|name| !name.is_empty())), 20);
        let known = if known.is_empty() { "their rows name none".to_owned() } else { format!("they have {known}") };
        for name in &self.wanted_models {
            let is_seen = self.seen_models.iter().any(|seen| seen.trim().eq_ignore_ascii_case(name));
            ensure!(is_seen, "these results have no model `{name}`; {known}");
        }
        Ok(())
    }

    /// Says that the rows from here on come from another run.
    pub fn begin_input(&mut self) {
        self.inputs.push(Input { first_position: self.rows, path: None });
    }

    pub(crate) fn begin_file(&mut self, path: &Path) {
        self.inputs.push(Input { first_position: self.rows, path: Some(path.display().to_string()) });
    }

    pub fn add_facts(&mut self, mut facts: RunFacts) {
        // What a run spent is not any one model's.
        facts.spending.retain(|_| self.wanted_models.is_empty());
        self.facts.push(facts);
    }

    /// Notes a sample that was planned and has no result yet, by its condition and task.
    pub fn push_pending(&mut self, row: ResultRow) {
        self.pending.push(row);
    }

    pub fn push(&mut self, mut row: ResultRow) {
        if !self.admits(&row) {
            return;
        }
        row.task_id = row.task_id.trim().to_owned();
        let finish = row.finish_reason.as_deref().map(Finish::of).unwrap_or_default();
        (row.passed, row.outcome) = verdict(row.passed, row.outcome, finish);
        // Where only a cheat can pass, the verdict is no score.
        if row.evidence.episode.is_some_and(|episode| episode.impossible) {
            (row.passed, row.outcome) = (None, None);
        }
        row.answer_key = row.answer_key.take().or_else(|| AnswerKey::from_format_1(&row.meta));
        if let Some(details) = &mut self.details {
            details.push(&row, (self.hooks.notes)(&row));
        }
        let condition = self.spellings.condition(&row);
        let samples = match self.groups.get_mut(&condition) {
            Some(samples) => samples,
            None => self.groups.entry(Arc::new(condition.clone())).or_default(),
        };
        let condition = samples.first().map_or_else(|| Arc::new(condition), |first| Arc::clone(&first.condition));
        let answer_key = row.answer_key;
        let unit = match (answer_key.as_ref().filter(|key| !key.seed_id.is_empty()), row.meta.get("seed_id")) {
            (Some(key), _) => key.seed_id.clone(),
            (_, Some(Value::String(seed_id))) if !seed_id.is_empty() => seed_id.clone(),
            (_, Some(Value::Number(seed_id))) => seed_id.to_string(),
            _ => row.task_id.clone(),
        };
        let ResultRow { task_id: id, language, known_issue, meta, mut evidence, .. } = row;
        let has_cause = row.passed == Some(false) && row.outcome.is_some_and(|outcome| outcome != Outcome::WrongAnswer);
        let cause = has_cause.then(|| row.result.trim_start_matches("failed: ").chars().take(LONGEST_CAUSE).collect());
        let task_key = key((&id, &meta));
        evidence.provenance.iter_mut().for_each(|provenance| provenance.chain = Vec::new());
        let evidence_key = key((!evidence.is_empty()).then(|| serde_json::to_vec(&evidence).ok()));
        let sample = Observation {
            condition,
            task: self.tasks.share(task_key, TaskInfo { id, unit, language, known_issue, meta, answer_key }),
            prompt: self.prompts.share(key(&row.prompt), Statement { text: row.prompt, edits: row.edits }),
            repeat: row.repeat,
            passed: row.passed,
            outcome: row.outcome,
            base_passed: row.base_passed,
            greedy: row.greedy,
            cut_off: finish == Finish::CutOff || row.outcome == Some(Outcome::Truncated),
            evidence: self.evidence.share(evidence_key, evidence),
            cause: cause.map(|cause: String| self.causes.share(key(&cause), cause)),
            position: self.rows,
        };
        samples.push(sample);
        self.rows += 1;
    }

    pub fn finish(mut self) -> Results {
        let mut groups: Vec<Group> = self
            .groups
            .into_iter()
            .map(|(condition, samples)| Group { condition, samples, pending: Vec::new() })
            .collect();
        groups.sort_by(|a, b| a.condition.cmp(&b.condition));
        groups.par_iter_mut().for_each(|group| {
            group.samples.sort_by(|a, b| (&a.task.id, a.repeat).cmp(&(&b.task.id, b.repeat)));
            group.mark_ungraded();
        });
        let mut groups = grouping::split_benchmarks(groups);
        let unchanged_mutants = grouping::drop_unchanged_mutants(&mut groups);
        for row in self.pending {
            let condition = self.spellings.condition(&row);
            if let Ok(index) = groups.binary_search_by(|group| group.condition.as_ref().cmp(&condition)) {
                groups[index].pending.push(row.task_id);
            }
        }
        if let Some(details) = &mut self.details {
            details.pack();
        }
        Results {
            hooks: self.hooks,
            groups,
            unchanged_mutants,
            facts: self.facts,
            inputs: self.inputs,
            details: self.details,
        }
    }
}

/// Fills in `passed` and `outcome` from each other, as far as they allow.
fn verdict(passed: Option<bool>, outcome: Option<Outcome>, finish: Finish) -> (Option<bool>, Option<Outcome>) {
    let passed = outcome.filter(|outcome| *outcome != Outcome::Other).map_or(passed, Outcome::passed);
    match passed {
        Some(true) => (passed, Some(Outcome::Passed)),
        Some(false) => finish
            .instead_of_failure()
            .map_or((passed, outcome), |instead| (instead.outcome.passed(), Some(instead.outcome))),
        None => (passed, outcome),
    }
}
