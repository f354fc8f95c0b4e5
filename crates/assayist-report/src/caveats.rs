//! Whatever weakens the findings, in plain sentences.

use std::collections::{BTreeMap, BTreeSet};

use assayist_core::Outcome;

use crate::grouping::id_prefix;
use crate::scores::Score;
use crate::{Group, Observation, Results, words};

/// Under this many tasks, an interval is wider than 25 points or so.
const FEW_TASKS: usize = 50;

pub fn caveats(results: &Results, scores: &[Score]) -> Vec<String> {
    let ours = [
        incompleteness(results).map(|gaps| gaps + &widest_bounds(scores).unwrap_or_default()),
        truncation(results, scores),
        pooled_benchmarks(results),
        unchanged_mutants(results),
        few_tasks(scores).filter(|_| !results.is_demonstration()),
        not_greedy(results),
        known_issues(results),
        overlapping_inputs(results),
        changed_tasks(&[results]),
    ];
    let mut caveats: Vec<String> = ours.into_iter().flatten().collect();
    caveats.splice(0..0, single_causes(results));
    for caveat in results.facts().iter().flat_map(|facts| &facts.caveats) {
        if !caveats.contains(caveat) {
            caveats.push(caveat.clone());
        }
    }
    caveats
}

/// What is missing, where the provider, the harness or an interruption stopped some work.
pub fn incompleteness(results: &Results) -> Option<String> {
    let mut causes = BTreeMap::<&str, usize>::new();
    for outcome in results.samples().filter(|sample| sample.is_ungraded()).filter_map(Observation::outcome_id) {
        *causes.entry(outcome).or_default() += 1;
    }
    let describe = |(outcome, count): (&str, usize)| match outcome {
        "ungraded" => format!("{} without a verdict", words::counted(count, "sample")),
        error => words::counted(count, &error.replace('_', " ")),
    };
    let mut parts: Vec<String> = causes.into_iter().map(describe).collect();
    if results.pending() > 0 {
        parts.push(format!("{} not done yet", words::counted(results.pending() as usize, "sample")));
    }
    let remedy = if parts.is_empty() || results.facts().is_empty() { "" } else { " The same `run` command resumes." };
    let shards: Vec<String> =
        results.facts().iter().flat_map(|facts| &facts.missing_shards).map(usize::to_string).collect();
    if !shards.is_empty() {
        parts.push(format!("{} not merged ({})", words::counted(shards.len(), "shard"), words::list(&shards, 8)));
    }
    (!parts.is_empty()).then(|| format!("Incomplete: {}, left out of every score.{remedy}", words::list(&parts, 4)))
}

fn widest_bounds(scores: &[Score]) -> Option<String> {
    let bounded = scores.iter().filter(|score| score.graded > 0).filter_map(|score| Some((score, score.rates.whole?)));
    let (score, bounds) = bounded.max_by(|a, b| (a.1.high - a.1.low).total_cmp(&(b.1.high - b.1.low)))?;
    Some(format!(" Pass@1 of {} (`{}`) is {bounds}.", score.condition.subject(), score.condition.wording()))
}

/// A model that passes nothing, nearly always for one reason, has more likely met a fault in the set-up.
fn single_causes(results: &Results) -> Vec<String> {
    let same_subject = |a: &Group, b: &Group| a.condition.subject() == b.condition.subject();
    let caveat = |groups: &[Group]| {
        let graded = || groups.iter().flat_map(|group| &group.samples).filter(|sample| sample.passed.is_some());
        if graded().any(|sample| sample.passed == Some(true)) {
            return None;
        }
        let commonest = |name: fn(&Observation) -> Option<&str>| {
            let mut counts = BTreeMap::<&str, usize>::new();
            graded().filter_map(name).for_each(|name| *counts.entry(name).or_default() += 1);
            counts.into_iter().find(|(name, count)| !name.is_empty() && 10 * count >= 9 * graded().count())
        };
        let (outcome, count) = commonest(|sample| sample.cause.as_ref().and(sample.outcome).map(Outcome::id))?;
        let message = commonest(|sample| sample.cause.as_deref().map(String::as_str));
        Some(format!(
            "{} passes nothing{}, and {} of {} end in `{outcome}`{}. Check the set-up before trusting the 0%.",
            groups[0].condition.subject(),
            groups[0].condition.place(),
            words::number(count),
            words::counted(graded().count(), "sample"),
            message.map(|(message, _)| format!(" ({message})")).unwrap_or_default(),
        ))
    };
    results.scopes().flat_map(|scope| scope.chunk_by(same_subject)).filter_map(caveat).collect()
}

/// Well-known benchmarks are scored apart. Other prefixes may as well be the topics of one.
fn pooled_benchmarks(results: &Results) -> Option<String> {
    let unnamed = results.groups().iter().filter(|group| group.condition.task_set.is_empty());
    let prefixes: BTreeSet<_> =
        unnamed.flat_map(Group::tasks).filter_map(|samples| id_prefix(&samples[0].task.id)).collect();
    (prefixes.len() > 1).then(|| {
        let names = words::list(&Vec::from_iter(prefixes), 5);
        format!("Tasks whose ids start with {names} are scored together. If these are different benchmarks, give the rows a `task_set`.")
    })
}

fn unchanged_mutants(results: &Results) -> Option<String> {
    let samples = words::counted(Some(results.unchanged_mutants).filter(|count| *count > 0)?, "sample");
    Some(format!("Every figure leaves out {samples} whose mutant is the original prompt."))
}

fn truncation(results: &Results, scores: &[Score]) -> Option<String> {
    let cut = results.samples().filter(|sample| sample.is_truncated() || (sample.cut_off && sample.passed.is_none()));
    let count = Some(cut.count()).filter(|count| *count > 0)?;
    let has_agents = scores.iter().any(|score| score.condition.agent.is_some());
    let bounded = scores
        .iter()
        .filter_map(|score| Some((score, score.pass_at_1()?.estimate.value, score.rates.upper_bound.get(&1)?)));
    let effect = bounded.max_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1))).map(|(score, value, bound)| {
        format!(
            ", and truncation counts as failure: pass@1 of {} (`{}`) is {} but could be {}",
            score.condition.subject(),
            score.condition.wording(),
            words::percent(value),
            words::percent(*bound),
        )
    });
    Some(format!(
        "{} hit the token limit{}. Raise `--max-tokens`, or `max_tokens` under `[sampling]` in the study file{}.",
        words::counted(count, "reply"),
        effect.unwrap_or_default(),
        if has_agents { "; for an agent, its `time_limit`" } else { "" },
    ))
}

fn few_tasks(scores: &[Score]) -> Option<String> {
    let small: Vec<usize> =
        scores.iter().map(|score| score.tasks).filter(|tasks| (1..FEW_TASKS).contains(tasks)).collect();
    let fewest = words::counted(*small.iter().min()?, "task");
    let subject = if scores.len() == 1 { "The score rests on only" } else { "Some scores rest on as few as" };
    Some(format!("{subject} {fewest}, so only large differences can show."))
}

fn not_greedy(results: &Results) -> Option<String> {
    let sampled =
        results.groups().iter().filter(|group| group.samples.iter().any(|sample| sample.greedy == Some(false)));
    let subjects: BTreeSet<String> = sampled.map(|group| group.condition.subject()).collect();
    (!subjects.is_empty()).then(|| {
        let names = words::list(&Vec::from_iter(subjects), 3);
        format!("Decoding was not greedy for {names}, so a verdict can flip with no change to the prompt.")
    })
}

fn known_issues(results: &Results) -> Option<String> {
    let flagged = results.samples().filter(|sample| sample.task.known_issue.is_some());
    let tasks = Vec::from_iter(flagged.map(|sample| sample.task.id.as_str()).collect::<BTreeSet<_>>());
    (!tasks.is_empty()).then(|| {
        format!(
            "The scores include {} with a known issue, whose verdicts may be wrong: {}.",
            words::counted(tasks.len(), "task"),
            words::list(&tasks, 5),
        )
    })
}

fn overlapping_inputs(results: &Results) -> Option<String> {
    let input = |sample: &Observation| results.inputs.partition_point(|input| input.first_position <= sample.position);
    let tasks = results.groups().iter().flat_map(|group| group.tasks());
    let shared = tasks.filter(|samples| samples.iter().any(|sample| input(sample) != input(&samples[0])));
    let count = Some(shared.map(<[Observation]>::len).sum()).filter(|count| *count > 0)?;
    Some(format!(
        "{} from different inputs have the same model, variant and task, and count as repeats. If the inputs are \
         different models, give their rows a `model`, or use `assayist compare`.",
        words::counted(count, "sample"),
    ))
}

/// Task sets that have one name and several contents.
pub fn changed_tasks(sides: &[&Results]) -> Option<String> {
    let mut hashes = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (name, hash) in sides.iter().flat_map(|side| side.facts()).flat_map(|facts| &facts.task_hashes) {
        hashes.entry(name).or_default().insert(hash);
    }
    let changed: Vec<&str> = hashes.into_iter().filter(|(_, hashes)| hashes.len() > 1).map(|(name, _)| name).collect();
    (!changed.is_empty()).then(|| {
        format!("The runs used different versions of {}, so one id may name different tasks.", words::list(&changed, 3))
    })
}
