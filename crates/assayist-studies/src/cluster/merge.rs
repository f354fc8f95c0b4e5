//! Joining run folders of one study.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use assayist_core::RunFacts;
use assayist_store::Store;
use assayist_tasks::Shard;

use crate::run::{Finished, StudyRecord, shard_caveat, write_html};

/// A folder, and which part of the study it holds.
struct Part {
    dir: PathBuf,
    record: StudyRecord,
    facts: RunFacts,
    shard: Option<Shard>,
}

impl Part {
    fn read(store: &Store) -> Result<Option<Self>> {
        let Some(record) = StudyRecord::read(store)? else { return Ok(None) };
        Ok(Some(Self { dir: store.dir().to_owned(), shard: record.shard()?, facts: store.facts()?, record }))
    }

    /// Into how many shards the study was split, unless this part is whole.
    fn split(&self) -> Option<usize> {
        self.shard.map(Shard::count).or(self.record.merged_from.filter(|_| !self.facts.missing_shards.is_empty()))
    }

    fn holds(&self, index: usize) -> bool {
        self.shard.map_or(!self.facts.missing_shards.contains(&index), |shard| shard.index() == index)
    }

    fn check_same_study(&self, other: &Self) -> Result<()> {
        let (ours, theirs) = (&self.record.identity, &other.record.identity);
        let (here, there) = (self.dir.display(), other.dir.display());
        if let Some(change) = theirs.conflict_with(ours) {
            bail!("{here} and {there} are different studies: {change}");
        }
        Ok(())
    }
}

/// Adds the runs in `dirs` to the one in `out`, and writes its report. `command` is noted as the last step in making it.
pub fn merge(dirs: &[PathBuf], out: &Path, command: Option<&str>) -> Result<Finished> {
    let read =
        |dir: &PathBuf| Part::read(&Store::open(dir)?)?.with_context(|| format!("{} holds no run", dir.display()));
    let is_out = |dir: &&PathBuf| dir.canonicalize().is_ok_and(|dir| out.canonicalize().is_ok_and(|out| dir == out));
    let mut parts = dirs.iter().filter(|dir| !is_out(dir)).map(read).collect::<Result<Vec<_>>>()?;
    ensure!(!parts.is_empty(), "there is nothing to merge into {}", out.display());
    for part in &parts[1..] {
        parts[0].check_same_study(part)?;
        part.check_same_study(&parts[0])?;
    }
    let splits: BTreeSet<usize> = parts.iter().filter_map(Part::split).collect();
    ensure!(splits.len() <= 1, "these are shards of different splits, into {splits:?} parts");

    let store = Store::create(out)?;
    let earlier = Part::read(&store)?;
    if let Some(earlier) = &earlier {
        ensure!(earlier.shard.is_none(), "{} is itself a shard: choose another --out", out.display());
        earlier.check_same_study(&parts[0])?;
    }
    let split = splits.first().copied();
    let has_grown = earlier.as_ref().is_some_and(|earlier| earlier.record.identity != parts[0].record.identity);
    // What was merged before counts, unless the shards have since gained models, samples or tokens.
    let earlier = earlier.filter(|earlier| {
        earlier.record.identity == parts[0].record.identity && earlier.split().is_none_or(|count| Some(count) == split)
    });
    let missing = |index: &usize| !parts.iter().chain(&earlier).any(|part| part.holds(*index));
    let missing_shards: Vec<usize> = (0..split.unwrap_or_default()).filter(missing).collect();

    // Until every part is in, the folder must not pass for a shard, or for a whole run.
    let Part { record, mut facts, shard, .. } = parts.swap_remove(0);
    StudyRecord { shard: None, merged_from: split, ..record }.write(&store)?;
    facts.caveats.retain(|caveat| Some(caveat) != shard.map(shard_caveat).as_ref());
    if let Some(command) = command {
        facts.command = format!("{}  # and the other parts\n{command}", facts.command);
    }
    for part in &parts {
        // Each shard names the tasks that it left out.
        let is_new = |caveat: &&String| {
            !facts.caveats.contains(caveat) && Some(*caveat) != part.shard.map(shard_caveat).as_ref()
        };
        let added: Vec<String> = part.facts.caveats.iter().filter(is_new).cloned().collect();
        facts.caveats.extend(added);
    }
    facts.versions.extend(parts.into_iter().flat_map(|part| part.facts.versions));
    store.set_facts(&RunFacts { missing_shards: (0..split.unwrap_or_default()).collect(), ..facts.clone() })?;
    for dir in dirs.iter().filter(|dir| !is_out(dir)) {
        if has_grown {
            store.plan(&Store::open(dir)?.samples()?)?;
        }
        let independent = store.absorb(dir)?;
        if independent > 0 {
            say!(
                "{} has its own replies for {independent} of the samples; both are kept, as independent samples.",
                dir.display()
            );
        }
    }
    store.note_inputs()?;
    store.set_facts(&RunFacts { missing_shards, ..facts })?;
    write_html(&store)
}
