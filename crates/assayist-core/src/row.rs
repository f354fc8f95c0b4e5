//! What reports are made from: one row a sample, and the facts of the run as a whole.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{AnswerKey, Change, Edit, Evidence, Failure, Language, Outcome, Separation, Usage};

/// The variant that the others are compared with.
pub const ORIGINAL: &str = "original";

/// A sample with its evidence. Empty texts and maps mean that nothing was recorded.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ResultRow {
    pub task_id: String,
    pub task_set: String,
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub variant: String,
    /// The other named parts of the condition, such as `layers`, `frame` or `layout`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub factors: BTreeMap<String, String>,
    /// The study that asked for this sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub study: Option<String>,
    pub repeat: u32,
    /// 0 for the first reply, 1 for a repair.
    pub turn: u32,

    /// `None` for a sample without tests, and where the failure was ours.
    pub passed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub result: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_passed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub separation: Option<Separation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Failure>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_issue: Option<String>,

    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    /// The statement as the model saw it, before the prompt template.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub prompt: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub response: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    /// The program that was graded. Findings count its lines.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub code: String,
    /// The files beside it, by path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub other_files: BTreeMap<String, String>,
    /// The change to a repository that was graded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_files: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub greedy: Option<bool>,

    /// The task's own description, such as `difficulty`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub meta: BTreeMap<String, Value>,
    /// For a request without tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer_key: Option<AnswerKey>,
    /// All but the verdict and the submission, which have fields of their own above.
    #[serde(skip_serializing_if = "Evidence::is_empty")]
    pub evidence: Evidence,
}

impl ResultRow {
    pub fn with_evidence(mut self, mut evidence: Evidence) -> Self {
        if let Some(verdict) = evidence.verdict.take() {
            self.passed = verdict.outcome.passed();
            self.outcome = Some(verdict.outcome);
            self.result = verdict.result();
            self.base_passed = verdict.base_passed;
            self.separation = verdict.separation;
            self.failure = verdict.failure.map(Box::new);
        }
        let submission = evidence.submission.take().unwrap_or_default();
        self.known_issue = self.known_issue.or_else(|| evidence.test_run.as_ref()?.known_issue.clone());
        Self {
            code: submission.code,
            other_files: submission.files,
            changed_files: submission.change,
            evidence,
            ..self
        }
    }
}

/// How a run was made.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunFacts {
    /// The command that makes, or resumes, the run.
    pub command: String,
    /// The whole study, as a study file.
    pub study_file: String,
    pub seed: u64,
    /// The product's version and those of the toolchains, by name.
    pub versions: BTreeMap<String, String>,
    /// A hash of each task set's content.
    pub task_hashes: BTreeMap<String, String>,
    /// Samples that were planned and have no reply, or no evidence, yet.
    pub pending: u64,
    /// The shards that a merged run still lacks. Their samples are not counted in `pending`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_shards: Vec<usize>,
    /// Too small to support findings, and says so.
    pub demonstration: bool,
    pub spending: Vec<Spending>,
    /// Whatever else weakens the results, in plain sentences.
    pub caveats: Vec<String>,
}

/// The calls to one model for one purpose.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub model: String,
    pub purpose: String,
    pub calls: u64,
    pub usage: Usage,
}
