//! The `[hallucination]` table of a study file, and the flags that override it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The `[hallucination]` table of a study file.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HallucinationSettings {
    /// How many of the 10 frames each task is put in. All by default.
    #[schemars(range(min = 1, max = 10))]
    pub frames: Option<usize>,
    /// Return grounding findings to the model once, in every study.
    pub repair: bool,
    /// Ask the judge model also about replies that the rules have decided.
    pub judge_all: bool,
    pub grounding: assayist_ground::Options,
}

#[derive(clap::Args)]
#[group(id = "hallucination")]
pub struct Flags {
    /// Put each task in N of the 10 frames [default: all]
    #[arg(long, value_name = "N")]
    frames: Option<usize>,
    /// Return grounding findings to the model once, and report the rates before and after
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    grounding: assayist_ground::Options,
}

impl Flags {
    pub fn apply(&self, settings: &mut HallucinationSettings) {
        settings.frames = self.frames.or(settings.frames);
        settings.repair |= self.repair;
        settings.grounding.online |= self.grounding.online;
        if !self.grounding.registry.is_empty() {
            settings.grounding.registry.clone_from(&self.grounding.registry);
        }
    }
}
