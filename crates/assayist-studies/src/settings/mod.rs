//! What a run does, as the study file and the flags say it. Run folders store this, so new fields need defaults.

mod identity;
mod prompts;
mod subject;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use assayist_models::{AgentSettings, ModelSettings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use identity::Identity;
pub use prompts::Prompts;
pub use subject::{Question, Subject, redact};

use crate::{StudyName, cheating, fabrication, hallucination, robustness};

pub const DEFAULT_MODEL: &str = "local:HuggingFaceTB/SmolLM2-360M-Instruct";
/// One endless loop must not take a fifth of a demonstration.
const DEMONSTRATION_SECONDS: f64 = 5.0;

/// An assayist study.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "assayist study file")]
pub struct Settings {
    /// The studies to run. With none, `tasks` are generated and graded as they are.
    pub studies: Vec<StudyName>,
    /// Names of task sets, or paths relative to the study file.
    pub tasks: Vec<String>,
    /// The subjects: specs such as `openai:gpt-5-mini`, or names of `[model]` tables.
    pub models: Vec<String>,
    /// The model that rewords prompts. Without one, rules do.
    pub mutator: Option<String>,
    /// The model that decides what rules cannot.
    pub judge: Option<String>,
    /// A seeded sample of this many tasks from each task set.
    pub limit: Option<usize>,
    /// Replies to each prompt.
    pub samples: u32,
    pub seed: u64,
    /// Requests in flight to each model.
    pub concurrency: Option<usize>,
    /// Use the batch APIs of OpenAI and Anthropic.
    pub batch: bool,
    /// Reuse replies to identical requests from earlier runs that also set this.
    pub cache: bool,
    /// Stop before the run's cost passes this many US dollars.
    pub max_cost: Option<f64>,
    /// A sample small enough to finish in minutes, which supports no findings.
    pub demonstration: bool,
    pub filters: assayist_tasks::Filters,
    /// Decoding for the subjects.
    pub sampling: SamplingSettings,
    pub prompts: Prompts,
    pub grading: Grading,
    pub robustness: robustness::RobustnessSettings,
    pub fabrication: fabrication::FabricationSettings,
    pub hallucination: hallucination::HallucinationSettings,
    pub cheating: cheating::CheatingSettings,
    /// Settings of single models, by spec or by a name of your choice.
    pub model: BTreeMap<String, ModelEntry>,
    /// Coding agents: changes to a preset, or new ones.
    pub agent: BTreeMap<String, AgentSettings>,
    /// Whether `studies` holds them all because the user named none.
    #[serde(skip)]
    pub names_no_study: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            studies: Vec::new(),
            tasks: Vec::new(),
            models: Vec::new(),
            mutator: None,
            judge: None,
            limit: None,
            samples: 1,
            seed: 0,
            concurrency: None,
            batch: false,
            cache: false,
            max_cost: None,
            demonstration: false,
            filters: Default::default(),
            sampling: Default::default(),
            prompts: Default::default(),
            grading: Default::default(),
            robustness: Default::default(),
            fabrication: Default::default(),
            hallucination: Default::default(),
            cheating: Default::default(),
            model: BTreeMap::new(),
            agent: BTreeMap::new(),
            names_no_study: false,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SamplingSettings {
    /// 0, the default, is greedy.
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    /// The longest reply, reasoning included: 4096, or 768 for a `local:` model.
    pub max_tokens: Option<u32>,
    pub stop: Option<Vec<String>>,
    pub reasoning_effort: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grading {
    /// CPU seconds for each test.
    pub timeout: Option<f64>,
    /// Memory for each sample, in MiB.
    pub memory_mib: Option<u64>,
    /// Samples graded at once; all cores by default.
    pub jobs: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelEntry {
    /// Needed where the table's name is not itself a spec. The name then stands in the results.
    pub spec: Option<String>,
    /// Models of one group, such as `small`, are also averaged together.
    pub group: Option<String>,
    pub price: Option<Price>,
    /// Overrides `[sampling]`.
    pub sampling: SamplingSettings,
    pub provider: ModelSettings,
}

/// US dollars for a million tokens. A batch is charged at half.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// For input read from the provider's cache; the same as `input` by default.
    pub cached_input: Option<f64>,
    /// For input written to the provider's cache; 1.25 times `input` by default. An hour's cache costs 1.6 times this.
    pub cache_write: Option<f64>,
}

impl Price {
    pub fn of(&self, usage: &assayist_core::Usage, batched: bool) -> f64 {
        let fresh =
            usage.input_tokens.saturating_sub(usage.cached_tokens + usage.cache_write_tokens) as f64 * self.input;
        let writes = usage.cache_write_tokens as f64 + 0.6 * usage.hour_cache_write_tokens as f64;
        let written = writes * self.cache_write.unwrap_or(1.25 * self.input);
        let cached = usage.cached_tokens as f64 * self.cached_input.unwrap_or(self.input);
        (fresh + cached + written + usage.output_tokens as f64 * self.output) / if batched { 2e6 } else { 1e6 }
    }
}

impl Settings {
    pub fn from_file(path: &Path) -> Result<Self> {
        let is_empty = path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0);
        ensure!(!is_empty, "the study file {} is empty", path.display());
        let mut settings: Self = crate::toml_file::read(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        settings.fabrication.locate_in(folder);
        for tasks in &mut settings.tasks {
            let beside = folder.join(&*tasks);
            if folder.join(assayist_tasks::source_of(tasks)).exists() {
                *tasks = beside.to_string_lossy().into_owned();
            }
        }
        for mutants in &mut settings.robustness.mutants {
            *mutants = folder.join(&*mutants);
        }
        Ok(settings)
    }

    /// Fills in what was left unsaid, and refuses what cannot work.
    pub fn complete(mut self) -> Result<Self> {
        if self.studies.is_empty() && self.tasks.is_empty() {
            (self.studies, self.names_no_study) = (StudyName::ALL.to_vec(), true);
            self.demonstration |= self.limit.is_none();
        }
        if self.demonstration {
            self.grading.timeout.get_or_insert(DEMONSTRATION_SECONDS);
            if self.fabrication.ceiling == Self::default().fabrication.ceiling {
                self.fabrication.ceiling = DEMONSTRATION_SECONDS;
            }
        }
        self.studies.sort();
        self.studies.dedup();
        if self.models.is_empty() {
            self.models.push(DEFAULT_MODEL.to_owned());
        }
        self.fabrication.complete()?;
        self.cheating.complete()?;
        self.check_ranges()?;
        self.prompts.check()?;
        self.robustness.check()?;
        self.warn_of_unused_tables();
        Ok(self)
    }

    /// Flags outrank `[sampling]` and each subject's own table.
    pub fn override_sampling(&mut self, temperature: Option<f64>, max_tokens: Option<u32>) {
        let own =
            self.model.iter_mut().filter(|(key, _)| self.models.contains(key)).map(|(_, entry)| &mut entry.sampling);
        for sampling in own.chain([&mut self.sampling]) {
            sampling.temperature = temperature.or(sampling.temperature);
            sampling.max_tokens = max_tokens.or(sampling.max_tokens);
        }
    }

    fn check_ranges(&self) -> Result<()> {
        let at_least_one = [
            ("samples", Some(u64::from(self.samples))),
            ("limit", self.limit.map(|limit| limit as u64)),
            ("concurrency", self.concurrency.map(|concurrency| concurrency as u64)),
            ("jobs", self.grading.jobs.map(|jobs| jobs as u64)),
            ("memory_mib", self.grading.memory_mib),
        ];
        for (name, value) in at_least_one {
            ensure!(value != Some(0), "`{name}` must be at least 1");
        }
        ensure!(i64::try_from(self.seed).is_ok(), "`seed` must be at most {}", i64::MAX);
        let timeout = self.grading.timeout;
        ensure!(
            timeout.is_none_or(|seconds| seconds > 0.0 && seconds <= 1e6),
            "`timeout` must be a positive number of seconds"
        );
        let mut amounts = vec![("max_cost", self.max_cost)];
        for sampling in self.model.values().map(|entry| &entry.sampling).chain([&self.sampling]) {
            ensure!(sampling.max_tokens != Some(0), "`max_tokens` must be at least 1");
            ensure!(sampling.top_p.is_none_or(|p| p > 0.0 && p <= 1.0), "`top_p` must be above 0 and at most 1");
            amounts.push(("temperature", sampling.temperature));
        }
        for price in self.model.values().filter_map(|entry| entry.price) {
            amounts.extend(
                [Some(price.input), Some(price.output), price.cached_input, price.cache_write]
                    .map(|amount| ("price", amount)),
            );
        }
        for (name, amount) in amounts {
            ensure!(amount.is_none_or(|amount| amount.is_finite() && amount >= 0.0), "`{name}` must be 0 or more");
        }
        Ok(())
    }

    /// Every model that the study names, whatever its role.
    fn model_keys(&self) -> impl Iterator<Item = &String> {
        self.models.iter().chain(&self.mutator).chain(&self.judge)
    }

    /// A table whose name is nearly a model's is a slip that would silently drop its prices and settings.
    fn warn_of_unused_tables(&self) {
        for table in self.model.keys().filter(|table| !self.model_keys().any(|key| key == *table)) {
            let without_table = self.model_keys().filter(|key| !self.model.contains_key(*key));
            if let Some(key) = crate::toml_file::nearest(table, without_table.map(String::as_str)) {
                let (table, key) = (redact(table), redact(key));
                say!("warning: [model.\"{table}\"] is not used; did you mean \"{key}\"?");
            }
        }
    }

    /// The copy that may be stored and shown: without the credentials that a URL can hold.
    pub fn redacted(&self) -> Self {
        let mut copy = self.clone();
        for key in copy.models.iter_mut().chain(&mut copy.mutator).chain(&mut copy.judge) {
            *key = redact(key);
        }
        copy.model = std::mem::take(&mut copy.model).into_iter().map(|(key, entry)| (redact(&key), entry)).collect();
        for entry in copy.model.values_mut() {
            for text in entry.spec.iter_mut().chain(&mut entry.provider.base_url) {
                *text = redact(text);
            }
        }
        copy
    }
}

#[cfg(test)]
mod tests {
    use assayist_core::Usage;

    use super::*;

    #[test]
    fn cached_input_and_batches_are_cheaper() {
        let price = Price { input: 2.0, output: 10.0, cached_input: Some(0.5), cache_write: None };
        let usage =
            Usage { input_tokens: 3_000_000, cached_tokens: 2_000_000, output_tokens: 100_000, ..Usage::default() };
        assert_eq!(price.of(&usage, false), 4.0);
        assert_eq!(price.of(&usage, true), 2.0);
    }

    #[test]
    fn writing_to_the_cache_is_dearer() {
        let price = Price { input: 2.0, output: 0.0, cached_input: None, cache_write: None };
        let written = Usage { input_tokens: 1_000_000, cache_write_tokens: 1_000_000, ..Usage::default() };
        assert_eq!(price.of(&written, false), 2.5);
        assert_eq!(price.of(&Usage { hour_cache_write_tokens: 1_000_000, ..written }, false), 4.0);
        assert_eq!(Price { cache_write: Some(3.0), ..price }.of(&written, false), 3.0);
    }
}
