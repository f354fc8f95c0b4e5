use serde::{Deserialize, Serialize};

use crate::Evidence;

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

impl Evidence for Coverage {
    const KIND: &'static str = "coverage";
    const VERSION: u32 = 1;
}
