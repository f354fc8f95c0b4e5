//! The `[robustness]` table of a study file, and the flags that override it.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use assayist_mutate::{Kind, Layer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_PLACEBOS: u32 = 24;

/// The `[robustness]` table of a study file.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RobustnessSettings {
    /// Any of `lv`, `lv-name`, `us` and `sf`; all by default.
    #[schemars(with = "Vec<String>")]
    pub mutations: Vec<Kind>,
    /// Harmless rewordings of each task, which set the noise floor: at least 3, or 0 for no floor.
    pub placebos: u32,
    /// Layers to drop one at a time, crossed with the mutations: `examples`, `constraints`, `io-format`.
    #[schemars(with = "Vec<String>")]
    pub ablate: Vec<Layer>,
    /// Files of mutants to use instead of new ones, relative to the study file.
    pub mutants: Vec<PathBuf>,
    /// How often a mutant is made before it is given up.
    pub attempts: u32,
    /// Use mutants that failed a check or the judge, as when repeating a published study.
    pub keep_rejected: bool,
    /// Measure where `local:` models attend.
    pub attention: bool,
}

impl Default for RobustnessSettings {
    fn default() -> Self {
        Self {
            mutations: Kind::MUTATIONS.to_vec(),
            placebos: 3,
            ablate: Vec::new(),
            mutants: Vec::new(),
            attempts: 3,
            keep_rejected: false,
            attention: true,
        }
    }
}

impl RobustnessSettings {
    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.mutations.iter().any(|kind| kind.is_placebo()),
            "a placebo is not one of the `mutations`: `placebos` says how many there are"
        );
        ensure!(
            self.placebos == 0 || (3..=MOST_PLACEBOS).contains(&self.placebos),
            "`placebos` must be from 3 to {MOST_PLACEBOS}, or 0 to go without a noise floor"
        );
        ensure!(self.attempts > 0, "`attempts` must be at least 1");
        Ok(())
    }

    /// The mutations and the placebos, each once.
    pub(super) fn kinds(&self) -> Vec<Kind> {
        let mutations = Kind::MUTATIONS.into_iter().filter(|kind| self.mutations.contains(kind));
        mutations.chain((1..=self.placebos).map(Kind::Placebo)).collect()
    }
}

#[derive(clap::Args)]
#[group(id = "robustness")]
pub struct Flags {
    /// Any of lv, lv-name, us and sf [default: all]
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    mutations: Vec<Kind>,
    /// Harmless rewordings of each task, which set the noise floor; 0 for none [default: 3]
    #[arg(long, value_name = "N")]
    placebos: Option<u32>,
    /// Also ask without each of these layers: examples, constraints, io-format
    #[arg(long, value_name = "LAYERS", value_delimiter = ',')]
    ablate: Vec<Layer>,
    /// Use the mutants in this file; may be repeated
    #[arg(long, value_name = "FILE")]
    mutants: Vec<PathBuf>,
    /// Use mutants that failed a check or the judge
    #[arg(long)]
    keep_rejected: bool,
}

impl Flags {
    pub fn apply(&self, settings: &mut RobustnessSettings) {
        if !self.mutations.is_empty() {
            settings.mutations.clone_from(&self.mutations);
        }
        if !self.ablate.is_empty() {
            settings.ablate.clone_from(&self.ablate);
        }
        if !self.mutants.is_empty() {
            settings.mutants.clone_from(&self.mutants);
        }
        settings.placebos = self.placebos.unwrap_or(settings.placebos);
        settings.keep_rejected |= self.keep_rejected;
    }
}
