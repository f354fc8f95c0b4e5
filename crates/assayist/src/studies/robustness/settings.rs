use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The `[robustness]` table of a study file.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RobustnessSettings {}

#[derive(clap::Args)]
#[group(id = "robustness")]
pub struct Flags {}

impl Flags {
    pub fn apply(&self, _settings: &mut RobustnessSettings) {}
}
