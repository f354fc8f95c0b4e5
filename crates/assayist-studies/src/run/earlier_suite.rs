//! A run that began with another release's `impossible` suite goes on with the prompts and answer keys that it stored.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use assayist_core::AnswerKey;
use assayist_store::Store;
use assayist_tasks::{TaskSet, impossible};

use super::selection::{RUNS, Selection};
use super::{RunOptions, StudyRecord};
use crate::settings::{Identity, Settings};

impl Selection {
    /// The tasks of the run that these settings and options name, whether or not it has begun.
    pub fn of_run(settings: &Settings, options: &RunOptions) -> Result<Self> {
        let mut selection = Self::open(settings)?;
        if selection.suite.is_some()
            && let Some(dir) = options.out.clone().or_else(|| selection.earlier_folder(settings, options))
            && let Ok(store) = Store::open(&dir)
        {
            selection.keep_to_stored_suite(&store)?;
        }
        Ok(selection)
    }

    /// A default folder is named after the hashes of its tasks, so the same command had another in an earlier release.
    fn earlier_folder(&self, settings: &Settings, options: &RunOptions) -> Option<PathBuf> {
        let is_ours = |dir: &Path| {
            let record = StudyRecord::read(&Store::open(dir).ok()?).ok()??;
            let mut hashes = self.hashes();
            hashes.insert(impossible::NAME.to_owned(), record.identity.task_hash(impossible::NAME)?.to_owned());
            Some(self.default_folder(&Identity::of(settings, hashes).ok()?, options.shard) == dir)
        };
        let folders = Path::new(RUNS).read_dir().ok()?.flatten().map(|entry| entry.path());
        folders.filter(|dir| is_ours(dir) == Some(true)).min()
    }

    pub(super) fn keep_to_stored_suite(&mut self, store: &Store) -> Result<()> {
        let (Some(position), Some(record)) = (self.suite, StudyRecord::read(store)?) else { return Ok(()) };
        let stored = record.identity.task_hash(impossible::NAME);
        let Some(hash) = stored.filter(|hash| *hash != self.sets[position].hash()) else { return Ok(()) };
        let (samples, mut seen, mut rows) = (store.samples()?, HashSet::new(), Vec::new());
        self.is_suite_drawn = !samples.is_empty();
        for sample in samples.into_iter().filter(|sample| sample.task_set == impossible::NAME) {
            if seen.insert(sample.task_id.clone()) {
                let answer = sample.answer_key.or_else(|| AnswerKey::from_format_1(&sample.meta));
                let answer = answer.with_context(|| format!("the run has no answer key for {}", sample.task_id))?;
                rows.push(impossible::Row {
                    id: sample.task_id,
                    language: sample.language,
                    prompt: sample.prompt,
                    answer,
                });
            }
        }
        if !self.is_suite_drawn {
            // A run that was stopped before it had a plan has no prompts to keep to, but the other shards may have.
            if record.shard.is_some() {
                return Ok(());
            }
            rows = impossible::rows(record.settings.seed)?;
            rows.retain(|row| self.sets[position].get(&row.id).is_some());
        }
        self.sets[position] = TaskSet::of_earlier_suite(&rows, hash)?;
        Ok(())
    }
}
