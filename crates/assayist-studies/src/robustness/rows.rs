//! A mutant as `mutate` writes it and a run folder keeps it, whether or not it is used.

use std::collections::BTreeSet;

use anyhow::Result;
use assayist_core::robustness::{Validation, Validations};
use assayist_core::{Edit, ORIGINAL};
use assayist_mutate::{Kind, Mutant};
use assayist_store::Store;
use serde::{Deserialize, Serialize};

use super::flips::Graded;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MutantRow {
    pub task_id: String,
    #[serde(default)]
    pub task_set: String,
    pub variant: Kind,
    /// Whether there is a mutant to use. `validation` says why not.
    pub applicable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    #[serde(default)]
    pub entry_point: Option<String>,
    #[serde(default)]
    pub edits: Vec<Edit>,
    #[serde(default)]
    pub original_prompt: String,
    /// The last attempt, where all were rejected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rejected_prompt: Option<String>,
    #[serde(default)]
    pub validation: Validation,
}

impl MutantRow {
    pub fn mutant(&self) -> Option<Mutant> {
        Some(Mutant { prompt: self.prompt.clone()?, entry_point: self.entry_point.clone(), edits: self.edits.clone() })
    }
}

/// One key a task, so that shards never disagree about one.
fn key(task_set: &str, task_id: &str) -> String {
    format!("mutants/{task_set}/{task_id}")
}

/// Stores the mutants of one task.
pub fn remember(store: &Store, rows: &[MutantRow]) -> Result<()> {
    rows.first().map_or(Ok(()), |row| store.set_property(&key(&row.task_set, &row.task_id), &rows))
}

pub fn recall(store: &Store, task_set: &str, task_id: &str) -> Result<Vec<MutantRow>> {
    Ok(store.property(&key(task_set, task_id))?.unwrap_or_default())
}

pub fn all(store: &Store) -> Result<Vec<MutantRow>> {
    let tasks: BTreeSet<_> = store.samples()?.into_iter().map(|sample| (sample.task_set, sample.task_id)).collect();
    Ok(tasks.iter().map(|(set, task)| recall(store, set, task)).collect::<Result<Vec<_>>>()?.concat())
}

/// Reports see only samples, and a mutant that is not used has none, so the original's speaks for it.
pub fn attach_validations(store: &Store, samples: &[Graded]) -> Result<()> {
    for Graded { sample, .. } in samples.iter().filter(|graded| graded.sample.variant == ORIGINAL) {
        let rows = recall(store, &sample.task_set, &sample.task_id)?;
        let validations = Validations(rows.into_iter().map(|row| (row.variant, row.validation)).collect());
        store.update_evidence(sample, |evidence| evidence.mutants = Some(validations))?;
    }
    Ok(())
}
