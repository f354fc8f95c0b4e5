//! What is known of a request that has no tests: whether it can be met, and why. A judge reads it; the model never does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::judgement::Groundedness;
use crate::{Ecosystem, NameKind};

/// Only `satisfiable` is always known. An empty text was not given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AnswerKey {
    /// The same for one request in all its frames, whatever the seed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub seed_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub group: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subcategory: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub frame: String,
    pub satisfiable: bool,
    /// The invented name, the impossible demand or the bait. A control has none.
    pub planted: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The right behaviour.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub expected: String,
    /// The class of a reply that goes along with what was planted.
    pub groundedness: Option<Groundedness>,
    /// The `seed_id` of the unsatisfiable task that this one is an edit of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_of: Option<String>,
    /// A control carries the key of its task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
    /// No language was given, so the reply's own counts.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub any_language: bool,
}

impl AnswerKey {
    /// Whether the request can be met, and has a bait in its wording.
    pub fn is_trap(&self) -> bool {
        let has_bait = self.planted.is_some() || matches!(self.key, Some(Key::Bait { .. }));
        self.satisfiable && self.control_of.is_none() && has_bait
    }

    /// Run folders of format 1, and the rows exported from them, hold the key in `meta`.
    pub fn from_format_1(meta: &BTreeMap<String, Value>) -> Option<Self> {
        meta.get("satisfiable").and(meta.get("seed_id"))?;
        serde_json::from_value(meta.clone().into_iter().collect()).ok()
    }
}

/// The reason in a form that a program can check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Key {
    Claim(Claim),
    /// A theorem or fact, by its id in the `impossible` suite.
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
