use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The `[hallucination]` table of a study file.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HallucinationSettings {}

#[derive(clap::Args)]
#[group(id = "hallucination")]
pub struct Flags {}

impl Flags {
    pub fn apply(&self, _settings: &mut HallucinationSettings) {}
}
