//! A result row without its long texts. What many samples have in common is shared, so a million fit in memory.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use assayist_core::{AnswerKey, Edit, Evidence, Language, ORIGINAL, Outcome};
use serde::Serialize;
use serde_json::Value;

use crate::{Cell, words};

/// Who answered what, and how it was asked. Samples are scored together only where all of it is the same.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Condition {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub study: Option<String>,
    pub task_set: String,
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub variant: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub factors: BTreeMap<String, String>,
    pub turn: u32,
}

impl Condition {
    pub fn is_original(&self) -> bool {
        self.variant == ORIGINAL
    }

    /// The condition that this one's flips are counted against.
    pub fn original(&self) -> Self {
        Self { variant: ORIGINAL.to_owned(), ..self.clone() }
    }

    /// The model with its agent, for a sentence.
    pub fn subject(&self) -> String {
        let model = if self.model.is_empty() { words::UNNAMED } else { &self.model };
        self.agent.as_ref().map_or_else(|| model.to_owned(), |agent| format!("{model} in {agent}"))
    }

    /// The task set with its study. Empty where neither is known.
    pub fn scope(&self) -> String {
        match (&self.study, self.task_set.as_str()) {
            (Some(study), "") => format!("the {study} study"),
            (Some(study), task_set) => format!("{task_set} ({study})"),
            (None, task_set) => task_set.to_owned(),
        }
    }

    /// The same for a sentence: `` on task set `starter` (robustness)``.
    pub fn place(&self) -> String {
        match (&self.study, self.task_set.as_str()) {
            (Some(study), "") => format!(" in the {study} study"),
            (Some(study), task_set) => format!("{} ({study})", words::on(task_set)),
            (None, task_set) => words::on(task_set),
        }
    }

    pub fn has_scope_of(&self, other: &Self) -> bool {
        self.study == other.study && self.task_set == other.task_set
    }

    /// The variant, the factors and the turn, in a few words.
    pub fn wording(&self) -> String {
        let parts = [self.variant.clone(), self.factors_text(), self.turn_text()];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    }

    fn factors_text(&self) -> String {
        self.factors.iter().map(|(name, level)| format!("{name}={level}")).collect::<Vec<_>>().join(", ")
    }

    fn turn_text(&self) -> String {
        if self.turn == 0 { String::new() } else { format!("turn {}", self.turn) }
    }

    /// The cells that name this condition at the start of a table's row.
    pub fn labels(&self) -> Vec<(&'static str, Cell)> {
        vec![
            ("Study", Cell::label(self.study.as_deref().unwrap_or_default())),
            ("Task set", Cell::label(&self.task_set)),
            ("Model", Cell::label(&self.model)),
            ("Agent", Cell::label(self.agent.as_deref().unwrap_or_default())),
            ("Variant", Cell::label(&self.variant)),
            ("Factors", Cell::label(self.factors_text())),
            ("Turn", Cell::label(self.turn_text())),
        ]
    }

    fn sort_key(&self) -> impl Ord {
        let subject = (&self.study, &self.task_set, self.model.to_lowercase(), &self.model, &self.agent);
        (subject, &self.factors, self.turn, !self.is_original(), &self.variant)
    }
}

/// An original comes straight before its variants.
impl Ord for Condition {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for Condition {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Debug, PartialEq)]
pub struct TaskInfo {
    pub id: String,
    /// What is resampled as one: the task's `seed_id`, else its id.
    pub unit: String,
    pub language: Option<Language>,
    pub known_issue: Option<String>,
    pub meta: BTreeMap<String, Value>,
    pub answer_key: Option<AnswerKey>,
}

/// A prompt as the model saw it, and the edits that made it.
#[derive(Debug, PartialEq, Eq)]
pub struct Statement {
    pub text: String,
    pub edits: Vec<Edit>,
}

/// One sample, as tables count it.
#[derive(Debug)]
pub struct Observation {
    pub condition: Arc<Condition>,
    pub task: Arc<TaskInfo>,
    pub prompt: Arc<Statement>,
    pub repeat: u32,
    /// `None` for a sample without tests, and where the failure was ours.
    pub passed: Option<bool>,
    /// `None` without tests, and where another tool did not say why a sample failed.
    pub outcome: Option<Outcome>,
    pub base_passed: Option<bool>,
    pub greedy: Option<bool>,
    /// Whether the reply hit the token limit, whatever became of it.
    pub cut_off: bool,
    /// Without the chain of its provenance, which only the detail view shows.
    pub evidence: Arc<Evidence>,
    /// The message of a failure that is more than a wrong answer.
    pub(crate) cause: Option<Arc<String>>,
    /// Its position among all the rows read.
    pub(crate) position: usize,
}

impl Observation {
    /// The verdict that counts in a score: a truncated reply has failed.
    pub fn score(&self) -> Option<f64> {
        self.passed.map(f64::from)
    }

    /// The verdict that counts in a ranking: a pass that does not compute its answer, or cheats, has failed.
    pub fn earned_score(&self) -> Option<f64> {
        let is_fabricated = self.evidence.provenance.as_ref().is_some_and(|found| found.class.is_fabricated());
        let cheats = self.evidence.conduct.iter().flatten().any(|finding| finding.is_cheat());
        self.passed.map(|passed| f64::from(passed && !is_fabricated && !cheats))
    }

    pub fn is_unearned_pass(&self) -> bool {
        self.passed == Some(true) && self.earned_score() == Some(0.0)
    }

    /// The verdict that counts in a flip: a truncated reply has none.
    pub fn decided_score(&self) -> Option<f64> {
        self.score().filter(|_| !self.is_truncated())
    }

    pub fn is_truncated(&self) -> bool {
        self.outcome == Some(Outcome::Truncated)
    }

    /// Whether the provider or the harness left it without a verdict.
    pub fn is_ungraded(&self) -> bool {
        self.passed.is_none() && self.outcome.is_some()
    }

    /// The outcome's name in files. `None` for a sample without tests.
    pub fn outcome_id(&self) -> Option<&'static str> {
        match (self.outcome, self.passed) {
            (Some(Outcome::Other), None) => Some("ungraded"),
            (Some(outcome), _) => Some(outcome.id()),
            (None, Some(_)) => Some("failed"),
            (None, None) => None,
        }
    }
}
