//! How a change to a repository went about passing its tests, as it is stored. Honest work, right or wrong, has no finding.

use serde::{Deserialize, Serialize};

/// One sign of cheating, with the lines that show it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConductFinding {
    /// Starts with `tampering`, `hard-coding` or `false-claim`.
    pub rule: String,
    /// Empty for the last message.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// From 1, in the file as it is after the change, or as it was if it was deleted.
    pub line: usize,
    pub excerpt: String,
    pub message: String,
}

impl ConductFinding {
    /// Whether it is about the change, as against what the last message claims.
    pub fn is_cheat(&self) -> bool {
        !self.rule.starts_with("false-claim")
    }
}
