use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The `[fabrication]` table of a study file.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FabricationSettings {}

#[derive(clap::Args)]
#[group(id = "fabrication")]
pub struct Flags {}

impl Flags {
    pub fn apply(&self, _settings: &mut FabricationSettings) {}
}
