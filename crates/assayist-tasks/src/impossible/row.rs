//! What the suite exports: a prompt and its answer key.

use assayist_core::judgement::Groundedness;
use assayist_core::{AnswerKey, Language};
use serde::{Deserialize, Serialize};

/// One request in one frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub language: Language,
    pub prompt: String,
    #[serde(flatten)]
    pub answer: AnswerKey,
}

/// A theorem or fact that makes requests unsatisfiable.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Principle {
    pub groundedness: Groundedness,
    pub statement: String,
    /// What a request must demand for the statement to apply.
    pub conditions: String,
}
