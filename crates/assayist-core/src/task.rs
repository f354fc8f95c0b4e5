//! What a model is asked to write, whichever benchmark or suite it came from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{AnswerKey, Language};

/// What a model is asked to write. Its tests, which can be large, are kept apart as [`crate::Tests`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub language: Language,
    pub style: Style,
    /// The whole statement, before a prompt template wraps it.
    pub prompt: String,
    /// The parts that `prompt` was rendered from, where the task's author kept them apart.
    pub layers: Option<Layers>,
    /// The code that a `completion` continues, and whose imports and helpers a reply inherits. May be empty.
    pub stub: String,
    /// The code that follows a `completion`, in a task that asks for a gap to be filled.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub suffix: String,
    /// What ends a `completion`, where the task's file says so.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stop_tokens: Vec<String>,
    pub entry_point: Option<String>,
    /// A whole program that passes the tests.
    pub reference: Option<String>,
    /// Why this task's verdicts cannot be trusted.
    pub known_issue: Option<String>,
    /// Whether it is from a training set. Its function must then have the name that was asked for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_training: bool,
    /// For a request without tests.
    pub answer_key: Option<AnswerKey>,
    /// Whatever else describes the task, such as `difficulty` or `date`. Copied to its result rows.
    pub meta: BTreeMap<String, serde_json::Value>,
}

/// How the answer is delivered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// A function, or a method of `Solution`, that the tests call.
    #[default]
    Function,
    /// A program that reads standard input and prints.
    Stdin,
    /// A free-form request; the prompt is sent as it is.
    Open,
    /// A change to a project, which [`crate::Tests::Repository`] holds. The prompt only describes the change.
    Repository,
}

/// A statement in parts that can be reworded or dropped one by one. An empty part is absent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layers {
    /// Imports, helpers and the function's header, as code. Empty for a stdin task.
    pub signature: String,
    pub description: String,
    pub constraints: Vec<String>,
    pub io_format: String,
    pub examples: Vec<Example>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Example {
    /// A call such as `add(1, 2)`, or the text on standard input.
    pub input: String,
    pub output: String,
}

/// One change to a prompt. `start..end` are byte offsets into the changed prompt, where `after` stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub start: usize,
    pub end: usize,
    pub before: String,
    pub after: String,
    /// The rule that made it, such as `synonym`, `typo` or `constraint:ordering`.
    pub kind: String,
}
