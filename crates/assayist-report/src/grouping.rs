//! Which rows are scored together, where their own fields would say otherwise: a name in two spellings is one group,
//! two benchmarks in one file are two, and a mutant that is its original is no mutant.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use assayist_core::mutation::Kind;
use assayist_core::{ORIGINAL, ResultRow};
use foldhash::HashMap;

use crate::{Condition, Group, Observation};

/// How these benchmarks' task ids begin, in lower case.
const BENCHMARKS: [&str; 10] =
    ["humaneval", "mbpp", "bigcodebench", "classeval", "livecodebench", "lcb", "apps", "ds1000", "cruxeval", "taco"];

/// The first spelling that was seen of each name, whatever its letter case and outer spaces.
#[derive(Default)]
pub struct Spellings(HashMap<String, String>);

impl Spellings {
    pub fn settle(&mut self, name: &str) -> String {
        self.0.entry(name.trim().to_lowercase()).or_insert_with(|| name.trim().to_owned()).clone()
    }

    pub fn condition(&mut self, row: &ResultRow) -> Condition {
        let variant = match row.variant.trim() {
            name if name.is_empty() || name.eq_ignore_ascii_case(ORIGINAL) => ORIGINAL.to_owned(),
            name if Kind::MUTATIONS.iter().any(|kind| name.eq_ignore_ascii_case(&kind.to_string())) => {
                name.to_lowercase()
            }
            name => self.settle(name),
        };
        Condition {
            study: row.study.as_ref().map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty()),
            task_set: self.settle(&row.task_set),
            model: self.settle(&row.model),
            agent: row.agent.as_ref().map(|name| self.settle(name)).filter(|name| !name.is_empty()),
            variant,
            factors: row.factors.iter().map(|(name, level)| (self.settle(name), self.settle(level))).collect(),
            turn: row.turn,
        }
    }
}

/// What stands before the number in an id such as `HumanEval/7` or `Mbpp_7_name`.
pub fn id_prefix(task_id: &str) -> Option<&str> {
    let (prefix, rest) = task_id.split_once('/').or_else(|| task_id.split_once(['_', '-']))?;
    let is_name = prefix.chars().all(char::is_alphabetic) || task_id[prefix.len()..].starts_with('/');
    Some(prefix).filter(|_| is_name && rest.starts_with(|c: char| c.is_ascii_digit()))
}

fn benchmark(sample: &Observation) -> Option<&'static str> {
    let id = &sample.task.id;
    let prefix = id.split_once(['/', '_', '-']).filter(|_| sample.condition.task_set.is_empty())?.0;
    BENCHMARKS.into_iter().find(|name| name.eq_ignore_ascii_case(prefix))
}

/// Gives rows that name no task set that of their ids, if those are of several benchmarks.
pub fn split_benchmarks(groups: Vec<Group>) -> Vec<Group> {
    let named: BTreeSet<_> =
        groups.iter().flat_map(Group::tasks).filter_map(|samples| benchmark(&samples[0])).collect();
    if named.len() < 2 {
        return groups;
    }
    let mut split = BTreeMap::<Condition, Vec<Observation>>::new();
    for sample in groups.into_iter().flat_map(|group| group.samples) {
        let task_set = benchmark(&sample).map_or_else(|| sample.condition.task_set.clone(), str::to_owned);
        split.entry(Condition { task_set, ..Condition::clone(&sample.condition) }).or_default().push(sample);
    }
    let group = |(condition, mut samples): (Condition, Vec<Observation>)| {
        let condition = Arc::new(condition);
        samples.iter_mut().for_each(|sample| sample.condition = Arc::clone(&condition));
        Group { condition, samples, pending: Vec::new() }
    };
    split.into_iter().map(group).collect()
}

/// Other tools let the original prompt stand in for a mutant that could not be made, which dilutes the mutation's
/// effect. Drops those samples from `groups`, which are in order, and says how many there were.
pub fn drop_unchanged_mutants(groups: &mut Vec<Group>) -> usize {
    let mut dropped = 0;
    for original in groups.chunk_by_mut(|a, b| a.condition.original() == b.condition.original()) {
        let Some((original, variants)) = original.split_first_mut().filter(|(first, _)| first.condition.is_original())
        else {
            continue;
        };
        let prompts: HashMap<_, _> =
            original.samples.iter().map(|sample| (&sample.task.id, &sample.prompt.text)).collect();
        for Group { samples, .. } in variants.iter_mut().filter(|group| group.condition.variant.parse::<Kind>().is_ok())
        {
            let before = samples.len();
            samples.retain(|mutant| {
                mutant.prompt.text.is_empty() || prompts.get(&mutant.task.id) != Some(&&mutant.prompt.text)
            });
            dropped += before - samples.len();
        }
    }
    groups.retain(|group| !group.samples.is_empty());
    dropped
}
