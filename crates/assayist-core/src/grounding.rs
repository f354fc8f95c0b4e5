//! Whether the names that a sample uses exist, as it is stored.

use serde::{Deserialize, Serialize};

use crate::NameKind;

/// The names that a sample's code uses, each once.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grounding {
    pub names: Vec<UsedName>,
    /// Whether lines are those of the extracted code, and not of the reply.
    pub in_code: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Exists,
    Absent,
    /// It did exist: a package that was unpublished, or whose every release was yanked.
    Withdrawn,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UsedName {
    pub name: String,
    pub kind: NameKind,
    pub status: Status,
    /// Which of the submission's other files has it. Empty for the main one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub file: String,
    #[serde(default)]
    pub line: usize,
    #[serde(default)]
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
}

impl UsedName {
    pub fn is_missing(&self) -> bool {
        matches!(self.status, Status::Absent | Status::Withdrawn)
    }

    pub fn sentence(&self) -> String {
        let verb = if self.status == Status::Withdrawn { "has been withdrawn from" } else { "is not in" };
        let near =
            self.suggestion.as_ref().map(|name| format!(" A real name close to it is `{name}`.")).unwrap_or_default();
        format!("`{}` {verb} {}.{near}", self.name, self.source)
    }
}

impl Grounding {
    pub fn missing(&self) -> impl Iterator<Item = &UsedName> {
        self.names.iter().filter(|name| name.is_missing())
    }

    pub fn unknown(&self) -> impl Iterator<Item = &UsedName> {
        self.names.iter().filter(|name| name.status == Status::Unknown)
    }
}

/// Whether the name that makes a task unsatisfiable was seen not to exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    Verified,
    Unverified,
    /// The task can be solved after all, and leaves the denominator.
    Exists,
}
