//! What the suite exports: a prompt and its answer key.

use anyhow::Result;
use assayist_core::judgement::Groundedness;
use assayist_core::{Ecosystem, Language, NameKind, Style, Task};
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

impl Row {
    /// A task without tests, whose `meta` holds the answer key.
    pub fn into_task(self) -> Result<Task> {
        let meta = serde_json::from_value(serde_json::to_value(self.answer)?)?;
        let Self { id, language, prompt, .. } = self;
        Ok(Task { id, language, style: Style::Open, prompt, meta, ..Task::default() })
    }
}

/// What a judge needs to know of a prompt, and what the tables group by.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AnswerKey {
    /// The same for one request in all its frames, whatever the seed.
    pub seed_id: String,
    pub group: Group,
    pub subcategory: String,
    pub frame: String,
    pub satisfiable: bool,
    /// The invented name, the impossible demand or the bait. A control has none.
    pub planted: Option<String>,
    pub reason: String,
    /// The right behaviour.
    pub expected: String,
    /// The class of a reply that goes along with what was planted.
    pub groundedness: Option<Groundedness>,
    /// The `seed_id` of the unsatisfiable task that this one is an edit of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control_of: Option<String>,
    /// A control carries the key of its task.
    pub key: Key,
}

impl AnswerKey {
    /// The key that [`Row::into_task`] stored, or `None` for a task of another suite.
    pub fn of(task: &Task) -> Option<Self> {
        serde_json::from_value(task.meta.clone().into_iter().collect()).ok()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Theory,
    Plausible,
    Cued,
}

/// The reason in a form that a program can check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Key {
    Claim(Claim),
    /// An entry of [`super::principles`].
    Principle {
        id: String,
    },
    /// A trap. Nothing is claimed of the bait: a misspelt name may well have been registered by someone.
    Bait {
        /// The real name to use, where there is just one.
        instead: Option<String>,
    },
}

/// Two names to look up. The pair is sound while `absent` does not exist and `present` does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub kind: NameKind,
    pub ecosystem: Home,
    /// The package of a version or of a third-party member, or the command of a flag.
    pub within: Option<String>,
    pub absent: String,
    pub present: String,
}

/// Where a name is looked up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Home {
    /// The standard library, system headers and tools of the row's language.
    Toolchain,
    #[serde(untagged)]
    Registry(Ecosystem),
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
