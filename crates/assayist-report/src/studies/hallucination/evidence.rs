//! What the pipeline records for this study, beside the judgement.

use assayist_core::Evidence;
use serde::{Deserialize, Serialize};

/// The names that a sample's code uses, each once.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grounding {
    pub names: Vec<UsedName>,
    /// Whether lines are those of the extracted code, and not of the reply.
    pub in_code: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct UsedName {
    pub name: String,
    /// `package`, `module`, `member`, `header`, `flag` or `version`.
    pub kind: String,
    /// `exists`, `absent`, `withdrawn` or `unknown`.
    pub status: String,
    pub line: usize,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
}

impl UsedName {
    pub fn is_missing(&self) -> bool {
        self.status == "absent" || self.status == "withdrawn"
    }

    pub fn sentence(&self) -> String {
        let verb = if self.status == "withdrawn" { "has been withdrawn from" } else { "is not in" };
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
        self.names.iter().filter(|name| name.status == "unknown")
    }
}

impl Evidence for Grounding {
    const KIND: &'static str = "grounding";
    const VERSION: u32 = 1;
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

impl Evidence for Absence {
    const KIND: &'static str = "absence";
    const VERSION: u32 = 1;
}
