//! The code that a reply amounts to. Graders and analysers take this, and never the reply's text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Change;

/// Code that is ready to be graded: a main file, and any others that it uses.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Submission {
    /// The main file, with whatever it inherits from the task's stub. It has the entry point, or the program's start.
    pub code: String,
    /// The function to test, by its name in `code`. Tests that use the task's own name for it get this one.
    pub entry_point: Option<String>,
    /// The main file's relative path, where the sample gave it one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The other files, by paths that stay inside the submission's folder.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// For a repository task, in place of all the above: what differs from its files, before its tests are put back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
}
