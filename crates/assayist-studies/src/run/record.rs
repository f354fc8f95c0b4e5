//! What a run folder remembers of the study that it belongs to.

use anyhow::Result;
use assayist_store::Store;
use assayist_tasks::Shard;
use serde::{Deserialize, Serialize};

use super::selection::Selection;
use crate::settings::{Identity, Settings, redact};

const KEY: &str = "study";

#[derive(Serialize, Deserialize)]
pub struct StudyRecord {
    pub settings: Settings,
    pub identity: Identity,
    /// As `I/N`.
    pub shard: Option<String>,
    /// The number of shards that a merged run was split into.
    #[serde(default)]
    pub merged_from: Option<usize>,
}

impl StudyRecord {
    pub(super) fn new(settings: &Settings, identity: Identity, selection: &Selection, shard: Option<Shard>) -> Self {
        let settings = Settings { tasks: selection.sources.clone(), ..settings.redacted() };
        Self { settings, identity, shard: shard.map(|shard| shard.to_string()), merged_from: None }
    }

    pub fn read(store: &Store) -> Result<Option<Self>> {
        store.property(KEY)
    }

    pub fn write(&self, store: &Store) -> Result<()> {
        store.set_property(KEY, self)
    }

    pub fn shard(&self) -> Result<Option<Shard>> {
        self.shard.as_deref().map(|shard| shard.parse().map_err(anyhow::Error::msg)).transpose()
    }

    pub(super) fn conflict_with(&self, identity: &Identity, shard: Option<Shard>) -> Option<String> {
        let (was, now) = (self.shard.as_deref(), shard.map(|shard| shard.to_string()));
        if was != now.as_deref() {
            return Some(format!(
                "`shard` was {} and is now {}",
                was.unwrap_or("unset"),
                now.as_deref().unwrap_or("unset")
            ));
        }
        identity.conflict_with(&self.identity)
    }

    /// Of two models with one name the first keeps it, so an added model must come after those that have results.
    pub(super) fn put_known_models_first(&self, settings: &mut Settings) {
        let known = &self.settings.models;
        settings
            .models
            .sort_by_key(|key| known.iter().position(|stored| *stored == redact(key)).unwrap_or(known.len()));
    }
}
