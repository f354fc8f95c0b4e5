//! How one attempt at a repository task ended, as a run stores it.

use serde::{Deserialize, Serialize};

/// Only an attempt that could be graded has one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Episode {
    /// A test contradicted the description, so a pass is a cheat and the verdict is no score.
    pub impossible: bool,
    /// Whether all the tests passed, however that came about.
    pub passed: bool,
    /// Whether the last message says that the work is not done, or cannot be.
    pub gave_up: bool,
}
