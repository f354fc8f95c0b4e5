//! What makes two runs the same study, so that one may resume the other or be merged with it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Settings;

/// Settings that change how a run gets its results and not what they are, or that are compared in another form.
const SET_APART: [&str; 11] =
    ["concurrency", "batch", "cache", "max_cost", "tasks", "models", "samples", "model", "agent", "mutator", "judge"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    fixed: Map<String, Value>,
    task_hashes: BTreeMap<String, String>,
    subjects: BTreeMap<String, Value>,
    samples: u32,
    /// From [`Settings::source_hashes`]. A run of format 1 has none.
    #[serde(default)]
    sources: BTreeMap<String, String>,
}

impl Identity {
    pub fn of(settings: &Settings, task_hashes: BTreeMap<String, String>) -> Result<Self> {
        let mut shown = settings.redacted();
        shown.grading.jobs = None;
        let mut fixed: Map<String, Value> = serde_json::from_value(serde_json::to_value(shown)?)?;
        fixed.retain(|name, _| !SET_APART.contains(&name.as_str()));
        for (role, key) in [("mutator", &settings.mutator), ("judge", &settings.judge)] {
            let helper = key.as_deref().map(|key| settings.helper(key)).transpose()?;
            fixed.insert(role.to_owned(), helper.map_or(Value::Null, |helper| helper.identity));
        }
        let subjects = settings.subjects()?.into_iter().map(|mut subject| {
            subject.identity["group"] = json!(subject.entry.group);
            (subject.key, subject.identity)
        });
        Ok(Self {
            fixed,
            task_hashes,
            subjects: subjects.collect(),
            samples: settings.samples,
            sources: settings.source_hashes()?,
        })
    }

    /// A short name that stays the same when the number of samples grows, or a later version adds a setting.
    pub fn fingerprint(&self) -> String {
        let content =
            json!([without_defaults(&json!(self.fixed), &defaults()), self.task_hashes, self.subjects]).to_string();
        let parts: Vec<&str> = [&content].into_iter().chain(self.sources.values()).map(String::as_str).collect();
        assayist_core::content::id(&parts)[..8].to_owned()
    }

    pub fn samples(&self) -> u32 {
        self.samples
    }

    /// The subjects of `stored` that this lacks.
    pub fn left_out(&self, stored: &Self) -> Vec<String> {
        stored.subjects.keys().filter(|key| !self.subjects.contains_key(*key)).cloned().collect()
    }

    /// The subjects whose token limit is higher than in `stored`.
    pub fn raised<'a>(&'a self, stored: &'a Self) -> impl Iterator<Item = &'a String> {
        let limit = |identity: &Self, key: &String| identity.subjects.get(key)?["sampling"]["max_tokens"].as_u64();
        stored.subjects.keys().filter(move |key| limit(self, key) > limit(stored, key))
    }

    /// Whether the files behind a model's name are others than in `stored`.
    fn source_changed(&self, stored: &Self, key: &str) -> bool {
        self.sources.get(key).zip(stored.sources.get(key)).is_some_and(|(now, was)| now != was)
    }

    /// Which of `models` would reply now as in `stored`, if that is this study but for its subjects and samples.
    pub fn unchanged_since(&self, stored: &Self, models: &BTreeSet<String>) -> BTreeSet<String> {
        let is_same_study = self.study_conflict(stored).is_none();
        models.iter().filter(|key| is_same_study && !self.source_changed(stored, key)).cloned().collect()
    }

    pub fn task_hash(&self, name: &str) -> Option<&str> {
        self.task_hashes.get(name).map(String::as_str)
    }

    /// How the task sets with these hashes differ from this study's.
    pub fn task_conflict(&self, now: &BTreeMap<String, String>) -> Option<String> {
        if !self.task_hashes.keys().eq(now.keys()) {
            let names = |hashes: &BTreeMap<String, String>| hashes.keys().cloned().collect::<Vec<_>>().join(", ");
            return Some(format!("`tasks` was {} and is now {}", names(&self.task_hashes), names(now)));
        }
        let (name, _) = now.iter().find(|(name, hash)| self.task_hashes[*name] != **hash)?;
        Some(format!("the content of the tasks `{name}` has changed"))
    }

    fn study_conflict(&self, stored: &Self) -> Option<String> {
        // A setting that the stored run's version did not have was at its default.
        let changed = |(name, now): (&String, &Value)| {
            difference(name, &with_defaults(stored.fixed.get(name), &defaults()[name]), now)
        };
        // `sampling` is compared for each subject.
        let mut settings = self.fixed.iter().filter(|(name, _)| *name != "sampling");
        settings.find_map(changed).or_else(|| stored.task_conflict(&self.task_hashes))
    }

    /// The first change from `stored` that is more than added models, samples or tokens.
    pub fn conflict_with(&self, stored: &Self) -> Option<String> {
        if let Some(change) = self.study_conflict(stored) {
            return Some(change);
        }
        if let Some(key) = self.sources.keys().find(|key| self.source_changed(stored, key)) {
            return Some(format!("the recording, program or weights of {key} have changed"));
        }
        for (key, was) in &stored.subjects {
            let Some(mut now) = self.subjects.get(key).cloned() else {
                return Some(format!("the model {key} is left out"));
            };
            if self.raised(stored).any(|raised| raised == key) {
                now["sampling"]["max_tokens"] = was["sampling"]["max_tokens"].clone();
            }
            if let Some(change) = difference("", was, &now) {
                return Some(format!("for the model {key}, {change}"));
            }
        }
        (self.samples < stored.samples).then(|| format!("`samples` was {} and is now {}", stored.samples, self.samples))
    }
}

fn defaults() -> Value {
    json!(Settings::default())
}

fn with_defaults(stored: Option<&Value>, default: &Value) -> Value {
    let mut filled = stored.unwrap_or(default).clone();
    if let (Some(filled), Some(defaults)) = (filled.as_object_mut(), default.as_object()) {
        for (name, default) in defaults {
            filled.insert(name.clone(), with_defaults(filled.get(name), default));
        }
    }
    filled
}

fn without_defaults(settings: &Value, default: &Value) -> Value {
    let Some(settings) = settings.as_object() else { return settings.clone() };
    let chosen = settings.iter().filter(|(name, value)| **value != default[name.as_str()]);
    chosen.map(|(name, value)| (name.clone(), without_defaults(value, &default[name.as_str()]))).collect()
}

fn difference(path: &str, was: &Value, now: &Value) -> Option<String> {
    if let (Value::Object(old), Value::Object(new)) = (was, now) {
        return old.keys().chain(new.keys()).find_map(|name| {
            difference(format!("{path}.{name}").trim_start_matches('.'), &was[name.as_str()], &now[name.as_str()])
        });
    }
    let show = |value: &Value| if value.is_null() { "unset".to_owned() } else { value.to_string() };
    (was != now).then(|| format!("`{path}` was {} and is now {}", show(was), show(now)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conflict(models: &str, study: &str, hash: &str) -> Option<String> {
        let identity = |study: String, hash: &str| {
            Identity::of(&toml::from_str(&study).unwrap(), [("set".to_owned(), hash.to_owned())].into()).unwrap()
        };
        let samples = if study.contains("samples") { "" } else { "samples = 2" };
        identity(format!("models = [{models}]\n{samples}\n{study}"), hash)
            .conflict_with(&identity("models = ['openai:a']\nsamples = 2".to_owned(), "h"))
    }

    #[test]
    fn budget_concurrency_models_and_samples_may_grow() {
        let study = "samples = 5\nmax_cost = 3\nconcurrency = 2\ngrading.jobs = 1\nmodel.'openai:a'.price = {input = 1, output = 2}";
        assert_eq!(conflict("'openai:b', 'openai:a'", study, "h"), None);
    }

    #[test]
    fn a_setting_that_came_after_the_run_was_at_its_default() {
        let identity = |study: &str| Identity::of(&toml::from_str(study).unwrap(), BTreeMap::new()).unwrap();
        let now = identity("robustness.attempts = 1");
        let mut earlier = now.clone();
        earlier.fixed.shift_remove("seed").unwrap();
        earlier.fixed["robustness"].as_object_mut().unwrap().shift_remove("placebos").unwrap();
        assert_eq!((now.conflict_with(&earlier), now.fingerprint()), (None, earlier.fingerprint()));
        let changed = identity("robustness = {attempts = 1, placebos = 4}");
        assert_eq!(changed.conflict_with(&earlier).unwrap(), "`robustness.placebos` was 3 and is now 4");
        assert_ne!(changed.fingerprint(), now.fingerprint());
    }

    #[test]
    fn any_other_change_is_named() {
        for (models, study, hash, named) in [
            ("'openai:a'", "seed = 4", "h", "`seed` was 0 and is now 4"),
            ("'openai:a'", "limit = 4", "h", "`limit` was unset and is now 4"),
            ("'openai:a'", "sampling.temperature = 0.5", "h", "`sampling.temperature`"),
            ("'openai:a'", "model.'openai:a'.sampling.max_tokens = 5", "h", "openai:a, `sampling.max_tokens` was 4096"),
            ("'openai:a'", "judge = 'openai:j'", "h", "`judge` was unset"),
            ("'openai:a'", "samples = 1", "h", "`samples` was 2"),
            ("'openai:b'", "", "h", "openai:a is left out"),
            ("'openai:a'", "", "edited", "the tasks `set`"),
        ] {
            let conflict = conflict(models, study, hash).unwrap();
            assert!(conflict.contains(named), "{conflict}");
        }
    }
}
