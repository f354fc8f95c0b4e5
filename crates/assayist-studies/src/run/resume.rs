//! Whether a folder's run may go on under these settings, and which other runs can spare it requests.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use assayist_models::BATCHES_NOTE;
use assayist_store::{Purpose, Store};
use assayist_tasks::Shard;

use super::selection::Selection;
use super::{Run, RunOptions, StudyRecord};
use crate::StudyName;
use crate::calling::{EarlierRun, note_key};
use crate::settings::{Identity, Settings};

/// The refusal of a command that would resume a run if it also named these models.
#[derive(Debug)]
pub struct ModelsLeftOut {
    dir: PathBuf,
    pub models: Vec<String>,
}

impl fmt::Display for ModelsLeftOut {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (dir, models) = (self.dir.display(), self.models.join(", "));
        write!(
            out,
            "the run in {dir} also has {models}, which is left out: name it too, and its stored replies are reused"
        )
    }
}

impl std::error::Error for ModelsLeftOut {}

impl StudyRecord {
    pub(super) fn check_resume(
        &self,
        store: &Store,
        settings: &Settings,
        identity: &Identity,
        selection: &Selection,
        shard: Option<Shard>,
    ) -> Result<()> {
        if let Some(change) = self.conflict_with(identity, shard) {
            let (dir, models) = (store.dir().to_owned(), identity.left_out(&self.identity));
            let whole = Settings { models: [&settings.models[..], &models].concat(), ..settings.clone() };
            if Identity::of(&whole, selection.hashes()).is_ok_and(|whole| self.conflict_with(&whole, shard).is_none()) {
                bail!(ModelsLeftOut { dir, models });
            }
            bail!(
                "{} holds another study: {change}. On resume you may add models and samples, raise max_tokens, and change \
                 the budget and how requests are sent: undo the change, or choose another --out",
                dir.display()
            );
        }
        for key in identity.raised(&self.identity) {
            ensure!(
                store.property::<String>(&note_key(Purpose::Subject, key, BATCHES_NOTE))?.is_none(),
                "a batch for {key} is under way: let the run collect it before you raise max_tokens"
            );
        }
        if settings.samples > self.identity.samples() { settings.check_samples_differ() } else { Ok(()) }
    }
}

/// A command that names no study means those that its run was started with, which may have been before the last was added.
pub(super) fn with_stored_studies(settings: Settings, options: &RunOptions) -> Settings {
    if !settings.names_no_study {
        return settings;
    }
    let mut earlier = Settings { names_no_study: false, ..settings.clone() };
    earlier.studies.retain(|study| *study != StudyName::Cheating);
    let stored_studies = || {
        let dir = options.out.clone().or_else(|| Some(Run::locate(&earlier, options).ok()?.0))?;
        Some(StudyRecord::read(&Store::open(&dir).ok()?).ok()??.settings.studies)
    };
    if stored_studies().as_ref() == Some(&earlier.studies) { earlier } else { settings }
}

/// The runs of this study beside `dir`, newest first. Without `--out`, another model or token limit means another folder.
pub(super) fn earlier_runs(dir: &Path, settings: &Settings, identity: &Identity) -> Result<Vec<EarlierRun>> {
    let everyone: BTreeSet<String> = settings.everyone()?.into_iter().map(|subject| subject.key).collect();
    let entries = dir.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).filter(|folder| folder != dir).collect();
    folders.sort_by_cached_key(|folder| std::cmp::Reverse(folder.metadata().and_then(|found| found.modified()).ok()));
    let open = |folder: &PathBuf| {
        let store = Store::open(folder).ok()?;
        let models = identity.unchanged_since(&StudyRecord::read(&store).ok()??.identity, &everyone);
        (!models.is_empty()).then_some(EarlierRun { store, models })
    };
    Ok(folders.iter().filter_map(open).collect())
}
