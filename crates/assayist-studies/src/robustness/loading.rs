//! Mutants from files: those of `assayist mutate`, and those published with arXiv:2604.24712.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use assayist_core::{Edit, Task};
use assayist_io::rows;
use assayist_mutate::{Kind, Mutant};
use assayist_tasks::TaskSet;
use serde::Deserialize;

use super::making::prompt_of;

#[derive(Deserialize, PartialEq)]
struct Row {
    task_id: String,
    variant: Option<String>,
    mutation_type: Option<String>,
    applicable: Option<bool>,
    prompt: Option<String>,
    mutated_prompt: Option<String>,
    original_prompt: Option<String>,
    entry_point: Option<String>,
    edits: Option<Vec<Edit>>,
}

impl Row {
    fn text(&self) -> Option<&str> {
        self.mutated_prompt.as_deref().or(self.prompt.as_deref()).filter(|_| self.applicable != Some(false))
    }

    fn is_about(&self, task: &Task) -> bool {
        self.original_prompt.as_deref().is_none_or(|original| task.prompt.contains(original.trim()))
    }
}

/// The loaded mutants of one task set.
#[derive(Default)]
pub struct Library {
    rows: HashMap<(String, Kind), Row>,
    kinds: BTreeSet<Kind>,
}

impl Library {
    pub fn read(files: &[PathBuf], set: &TaskSet) -> Result<Self> {
        let (mut library, mut of_other_wording) = (Self::default(), 0);
        for file in files {
            for line in rows::read(file)? {
                let line = line?;
                let row: Row = line.parse()?;
                let name = row.variant.as_ref().or(row.mutation_type.as_ref());
                let kind: Kind =
                    name.ok_or_else(|| line.error("no `variant`"))?.parse().map_err(|why: String| line.error(why))?;
                if row.text().is_none() && row.applicable != Some(false) {
                    return Err(line.error("no `prompt`, and `applicable` is not false"));
                }
                // The paper's ids are such as `LiveCodeBench/abc301_a`.
                let task = set.get(&row.task_id).or_else(|| set.get(row.task_id.rsplit('/').next()?));
                let Some(task) = task else { continue };
                if !row.is_about(task) {
                    of_other_wording += 1;
                    continue;
                }
                let key = (task.id.clone(), kind);
                if library.rows.get(&key).is_some_and(|earlier| earlier.text() != row.text()) {
                    return Err(line.error(format!("a second, different `{kind}` mutant of {}", task.id)));
                }
                library.kinds.insert(kind);
                library.rows.insert(key, row);
            }
        }
        let name = set.name();
        if of_other_wording > 0 {
            say!(
                "warning: {of_other_wording} loaded mutants are left out: their `original_prompt` is not the one in {name}"
            );
        }
        if !files.is_empty() && library.rows.is_empty() {
            say!("warning: no loaded mutant is of a task in {name}, so new ones are made");
        }
        Ok(library)
    }

    /// Whether this kind comes from the files. It is then not made for the tasks that they lack.
    pub fn supplies(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    pub fn has(&self, task: &Task, kind: Kind) -> bool {
        self.rows.contains_key(&(task.id.clone(), kind))
    }

    pub fn mutant(&self, task: &Task, kind: Kind) -> Option<Mutant> {
        let row = self.rows.get(&(task.id.clone(), kind))?;
        let text = match (row.text()?, row.original_prompt.as_deref().map(str::trim)) {
            // Only a part was reworded: a LiveCodeBench statement without its starter code.
            (text, Some(part)) if !part.is_empty() && part != task.prompt.trim() => {
                task.prompt.replacen(part, text.trim(), 1)
            }
            (text, _) => text.to_owned(),
        };
        let recorded =
            row.edits.clone().and_then(|edits| Mutant::recorded(&task.prompt, &text, row.entry_point.clone(), edits));
        Some(recorded.unwrap_or_else(|| Mutant::from_text(&prompt_of(task), kind, &text)))
    }
}
