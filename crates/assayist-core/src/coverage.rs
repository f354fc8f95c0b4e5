//! Which lines and branches of a program its tests reached, as it is stored.

use serde::{Deserialize, Serialize};

/// How much of a program its tests run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    pub lines: usize,
    pub lines_hit: usize,
    pub branches: usize,
    pub branches_hit: usize,
    pub missed_lines: Vec<u32>,
}
