//! The run's facts, its report, and whether it is complete.

use std::path::PathBuf;

use anyhow::Result;
use assayist_core::{Outcome, RunFacts};
use assayist_io::Output;
use assayist_report::{Format, Report};
use assayist_store::Store;
use assayist_tasks::Shard;

use super::Run;

pub struct Ending {
    pub report: Report,
    pub html: PathBuf,
    /// What keeps the run from being complete.
    pub shortfall: Option<String>,
}

pub fn shard_caveat(shard: Shard) -> String {
    format!("This is shard {shard} of a run; `assayist merge` joins the shards.")
}

impl Run {
    /// Stores what is needed to reproduce the run. `command` is kept from before where it is `None`.
    pub fn note_facts(&self, command: Option<String>) -> Result<()> {
        let (settings, mut facts) = (self.settings(), self.store().facts()?);
        facts.versions.insert("assayist".to_owned(), env!("CARGO_PKG_VERSION").to_owned());
        if let Some(Ok(grader)) = self.grader.get() {
            facts.versions.extend(grader.versions());
        }
        if let Some(command) = command {
            facts.command = command;
            facts.missing_shards.clear();
            facts.study_file = toml::to_string(&settings.redacted())?;
        }
        let mut caveats = Vec::new();
        if settings.samples > 1 && self.subjects.iter().any(|subject| subject.sampling.temperature == 0.0) {
            caveats.push("Repeats at temperature 0 vary little, so pass@k says little more than pass@1: set --temperature.".to_owned());
        }
        caveats.extend(self.shard.map(shard_caveat));
        let (seed, task_hashes, demonstration) = (settings.seed, self.selection.hashes(), settings.demonstration);
        self.store().set_facts(&RunFacts { seed, task_hashes, demonstration, caveats, ..facts })
    }

    pub fn finish(&self) -> Result<Ending> {
        self.note_facts(None)?;
        let ending = write_html(self.store())?;
        Ok(Ending { shortfall: self.caller.shortfall().or(ending.shortfall), ..ending })
    }
}

/// Writes `report.html` in the store's folder.
pub fn write_html(store: &Store) -> Result<Ending> {
    let (rows, facts) = (store.result_rows()?, store.facts()?);
    let mut ungraded = rows.iter().filter(|row| matches!(row.outcome, Some(Outcome::ProviderError | Outcome::HarnessError)));
    let shortfall = match ungraded.next() {
        _ if !facts.missing_shards.is_empty() => Some(format!("these shards are missing: {:?}", facts.missing_shards)),
        Some(first) => {
            let cause = first.result.trim_start_matches("failed: ");
            Some(format!("{} of the samples could not be graded; {}: {cause}", ungraded.count() + 1, first.task_id))
        }
        None => (facts.pending > 0).then(|| format!("{} of the samples are still to be done", facts.pending)),
    };
    let (report, html) = (Report::new(rows, vec![facts]), store.dir().join("report.html"));
    let mut output = Output::create(Some(&html))?;
    report.write(Format::Html, &mut output)?;
    output.finish()?;
    Ok(Ending { report, html, shortfall })
}
