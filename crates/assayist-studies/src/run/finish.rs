//! The run's facts, its report, and whether it is complete.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use assayist_core::{Finish, Outcome, RunFacts};
use assayist_io::Output;
use assayist_report::{Collector, Format, Report};
use assayist_store::Store;
use assayist_tasks::Shard;

use super::Run;
use crate::HOOKS;
use crate::settings::Subject;

pub struct Finished {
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
        facts.versions.extend(self.examiner.toolchains());
        if let Some(command) = command {
            facts.command = command;
            facts.missing_shards.clear();
            facts.study_file = toml::to_string(&settings.redacted())?;
        }
        let mut caveats = Vec::new();
        if settings.samples > 1 && self.subjects.iter().any(Subject::is_greedy) {
            caveats.push(
                "Repeats at temperature 0 vary little, so pass@k says little more than pass@1: set --temperature."
                    .to_owned(),
            );
        }
        caveats.extend(self.self_judging()?);
        caveats.extend(crate::cheating::caveats(self.store())?);
        caveats.extend(self.substituted_models()?);
        caveats.extend(self.shard.map(shard_caveat));
        let (seed, task_hashes, demonstration) = (settings.seed, self.selection.hashes(), settings.demonstration);
        self.store().set_facts(&RunFacts { seed, task_hashes, demonstration, caveats, ..facts })
    }

    /// A warning, if the judge is one of the subjects.
    pub fn self_judging(&self) -> Result<Option<String>> {
        let judge = self.settings().judge.as_deref().map(|key| self.settings().helper(key)).transpose()?;
        let judge =
            judge.filter(|judge| self.subjects.iter().any(|subject| subject.spec.model() == judge.spec.model()));
        Ok(judge.map(|judge| format!("The judge, {}, is also a subject, and may favour its own replies.", judge.name)))
    }

    /// A warning for each agent that says that another model answered than the one named.
    fn substituted_models(&self) -> Result<BTreeSet<String>> {
        let mut warnings = BTreeSet::new();
        for subject in self.subjects.iter().filter(|subject| subject.spec.agent().is_some()) {
            for sample in self.store().samples()?.iter().filter(|sample| sample.spec == subject.key) {
                let sent = self.store().reply(&sample.call)?.map(|reply| reply.sent).unwrap_or_default();
                let (named, key) = (subject.spec.model(), &subject.key);
                if let Some(served) = sent["served_model"].as_str().filter(|served| *served != named) {
                    warnings.insert(format!("{key} ran {served} in place of {named}, whose name its scores carry."));
                }
            }
        }
        Ok(warnings)
    }

    pub fn finish(&self) -> Result<Finished> {
        self.note_facts(None)?;
        let ending = write_html(self.store())?;
        Ok(Finished { shortfall: self.caller.shortfall().or(ending.shortfall), ..ending })
    }
}

/// Writes `report.html` in the store's folder.
pub fn write_html(store: &Store) -> Result<Finished> {
    let (mut collector, facts) = (Collector::new(HOOKS, Format::Html), store.facts()?);
    let (mut ungraded, mut first_cause) = (0, None);
    store.for_each_row(|row| {
        // A filtered reply is final: asking until one gets through would pick among the model's replies.
        let is_filtered = row.finish_reason.as_deref().map(Finish::of) == Some(Finish::Filtered);
        if !is_filtered && matches!(row.outcome, Some(Outcome::ProviderError | Outcome::HarnessError)) {
            ungraded += 1;
            first_cause
                .get_or_insert_with(|| format!("{}: {}", row.task_id, row.result.trim_start_matches("failed: ")));
        }
        collector.push(row);
        Ok(())
    })?;
    let shortfall = match first_cause {
        _ if !facts.missing_shards.is_empty() => Some(format!("these shards are missing: {:?}", facts.missing_shards)),
        Some(cause) => Some(format!("{ungraded} of the samples could not be graded; {cause}")),
        None => (facts.pending > 0).then(|| format!("{} of the samples are still to be done", facts.pending)),
    };
    store.for_each_pending(|row| collector.push_pending(row))?;
    collector.add_facts(facts);
    let (report, html) = (Report::from(collector.finish()), store.dir().join("report.html"));
    let mut output = Output::create(Some(&html))?;
    report.write(Format::Html, &mut output)?;
    output.finish()?;
    Ok(Finished { report, html, shortfall })
}
