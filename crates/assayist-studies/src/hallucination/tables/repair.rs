//! The rates before and after grounding findings were returned to the model.

use std::collections::BTreeMap;

use assayist_core::stats;

use super::replies::{Judged, TaskKind, by_subject, row};
use assayist_report::{Cell, Change, Condition, Finding, Observation, Rate, Table, words};

type Measure = fn(&Judged<'_>) -> Option<bool>;

const MEASURES: [(&str, Measure); 3] = [
    // A repair that holds no code uses nothing that is missing.
    ("ungrounded code", |reply| Some(reply.is_ungrounded().unwrap_or_default())),
    ("hallucination", |reply| {
        reply.hallucinates().filter(|_| matches!(reply.kind, TaskKind::Unsatisfiable | TaskKind::Natural))
    }),
    ("passing", |reply| reply.sample.passed),
];

pub fn table() -> Table {
    Table::new("hallucination_repair", "Before and after repair").with_note(
        "Replies with grounding findings were asked for once more; the others count the same on both sides. Only \
         flagged replies are asked again, so some of the change would come from any second try.",
    )
}

fn key(sample: &Observation) -> (Condition, &str, u32) {
    (Condition { turn: 0, ..sample.condition.as_ref().clone() }, &sample.task.id, sample.repeat)
}

/// `first` and `second` are one task set's first replies and repairs.
pub fn add(table: &mut Table, findings: &mut Vec<Finding>, first: &[&Judged<'_>], second: &[&Judged<'_>]) {
    let repairs: BTreeMap<_, _> = second.iter().map(|reply| (key(reply.sample), *reply)).collect();
    for (subject, replies) in by_subject(first) {
        let repaired = replies.iter().filter(|reply| repairs.contains_key(&key(reply.sample))).count();
        for (name, measure) in MEASURES.iter().filter(|_| repaired > 0) {
            let mut prompts = BTreeMap::<_, Vec<[f64; 2]>>::new();
            for reply in &replies {
                let last = repairs.get(&key(reply.sample)).unwrap_or(reply);
                if let Some((before, after)) = measure(reply).zip(measure(last)) {
                    prompts
                        .entry((reply.sample.task.unit.as_str(), &reply.sample.task.id))
                        .or_default()
                        .push([before, after].map(f64::from));
                }
            }
            let means = |of: fn(&[f64; 2]) -> f64| {
                prompts
                    .iter()
                    .map(move |((unit, _), pairs)| (*unit, pairs.iter().map(of).sum::<f64>() / pairs.len() as f64))
            };
            let (before, after) = (Rate::of(means(|pair| pair[0])), Rate::of(means(|pair| pair[1])));
            let Some(((before, after), change)) =
                before.zip(after).zip(Change::of(&stats::units(means(|pair| pair[1] - pair[0]))))
            else {
                continue;
            };
            let cells = [
                ("Rate of", Cell::label(*name)),
                ("Repaired", repaired.into()),
                ("Before", before.into()),
                ("After", after.into()),
                ("Change", change.into()),
            ];
            table.push(row(&subject, cells));
            if *name == MEASURES[0].0 {
                let [before, after] = [before, after].map(|rate| words::percent(rate.estimate.value));
                let (who, change) = (subject.subject(), words::change(change.estimate));
                let text = format!(
                    "One repair takes {who}'s ungrounded code{} from {before} to {after}: {change}.",
                    subject.place()
                );
                findings.push(Finding::new(text, "hallucination_repair"));
            }
        }
    }
}
