//! Asks a model again with subsets of a mutant's edits, to find the fewest that flip the task.

use std::collections::HashMap;

use anyhow::{Context, Result};
use assayist_core::Outcome;
use assayist_core::robustness::Explanation;
use assayist_mutate::{Mutant, Prompt, Step, excess_p_value, framed, next_step};
use assayist_store::{Purpose, SampleRecord};

use super::Flip;
use crate::calling::Order;
use crate::interrupt;
use crate::run::{Assignment, Run};

/// Stricter than elsewhere, since a run has many flips and most of them are noise.
const LEVEL: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Effort {
    /// Requests for each flip, the confirming ones included.
    pub budget: u32,
    /// Confirming requests on each side.
    pub repeats: u32,
}

/// What came of one further request.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trial {
    Flipped,
    AsOriginal,
    CutOff,
    /// The provider, the budget or the sandbox gave no verdict.
    Missing,
}

struct Inquiry<'a> {
    flip: &'a Flip,
    mutant: Mutant,
    groups: Vec<Vec<usize>>,
    flips: HashMap<Vec<usize>, bool>,
    is_abandoned: bool,
}

impl<'a> Inquiry<'a> {
    fn new(flip: &'a Flip) -> Self {
        let SampleRecord { prompt, edits, .. } = flip.mutant.sample.clone();
        let mutant = Mutant { prompt, entry_point: None, edits };
        Self { flip, groups: mutant.groups(), mutant, flips: HashMap::new(), is_abandoned: false }
    }

    fn step(&self) -> Step {
        next_step(self.groups.len(), &self.flips)
    }

    fn statement(&self, subset: &[usize]) -> String {
        self.mutant.with_edits(|edit| subset.iter().any(|&group| self.groups[group].contains(&edit)))
    }

    /// The smallest set of edits found, and whether the search was finished.
    fn candidate(&self) -> (Vec<usize>, bool) {
        match self.step() {
            Step::Minimal(smallest) => (smallest, true),
            Step::Ask { smallest, .. } => (smallest, false),
        }
    }

    /// The candidate and the original, each under the same neutral framings. Plain repeats would only show a greedy
    /// model to be deterministic, however arbitrary its flip.
    fn confirmations(&self, repeats: u32) -> Vec<(&Flip, String)> {
        let framings = |subset: Vec<usize>| {
            let statement = self.statement(&subset);
            (0..repeats as usize).map(move |number| (self.flip, framed(&Prompt::new(&statement, None), number)))
        };
        framings(self.candidate().0).chain(framings(Vec::new())).collect()
    }

    fn conclude(&self, answers: &[Trial]) -> Option<Explanation> {
        if answers.contains(&Trial::Missing) {
            return None;
        }
        let tally = |side: &[Trial]| {
            let count = |wanted| side.iter().filter(|answer| **answer == wanted).count() as u32;
            (count(Trial::Flipped), count(Trial::Flipped) + count(Trial::AsOriginal))
        };
        let (with, without) = answers.split_at(answers.len() / 2);
        let (with_edits, without_edits) = (tally(with), tally(without));
        let (p_value, (subset, minimal)) = (excess_p_value(with_edits, without_edits), self.candidate());
        let confirmed = subset.iter().filter(|_| p_value <= LEVEL);
        Some(Explanation {
            fail_to_pass: self.flip.fail_to_pass,
            cause: confirmed.map(|&group| self.mutant.describe(&self.groups[group])).collect(),
            minimal,
            edits: self.groups.len(),
            requests: (self.flips.len() + answers.len()) as u32,
            with_edits,
            without_edits,
            p_value,
        })
    }
}

/// Stores and returns each flip's explanation; `None` where a reply that it needs could not be had. All flips advance
/// together, so that their requests can be batched.
pub fn explain(run: &Run, flips: &[Flip], effort: Effort) -> Result<Vec<Option<Explanation>>> {
    let mut inquiries: Vec<Inquiry> = flips.iter().map(Inquiry::new).collect();
    for _ in 2 * effort.repeats..effort.budget {
        let mut open = Vec::new();
        for inquiry in inquiries.iter_mut().filter(|inquiry| !inquiry.is_abandoned) {
            if let Step::Ask { subset, .. } = inquiry.step() {
                open.push((inquiry, subset));
            }
        }
        if open.is_empty() {
            break;
        }
        let questions: Vec<_> =
            open.iter().map(|(inquiry, subset)| (inquiry.flip, inquiry.statement(subset))).collect();
        for ((inquiry, subset), answer) in open.into_iter().zip(ask(run, &questions)?) {
            inquiry.is_abandoned = answer == Trial::Missing;
            inquiry.flips.insert(subset, answer == Trial::Flipped);
        }
    }
    let searched = inquiries.iter().filter(|inquiry| !inquiry.is_abandoned);
    let answers = ask(run, &Vec::from_iter(searched.flat_map(|inquiry| inquiry.confirmations(effort.repeats))))?;
    let mut answers = answers.chunks(2 * effort.repeats as usize);
    let mut explanations = Vec::new();
    for inquiry in &inquiries {
        let own = if inquiry.is_abandoned { None } else { answers.next() };
        let explanation = own.and_then(|answers| inquiry.conclude(answers));
        if let Some(explanation) = &explanation {
            run.store().update_evidence(&inquiry.flip.mutant.sample, |evidence| {
                evidence.explanation = Some(explanation.clone())
            })?;
        }
        explanations.push(explanation);
    }
    Ok(explanations)
}

/// Puts each statement to the model whose flip it is, and grades the reply.
fn ask(run: &Run, questions: &[(&Flip, String)]) -> Result<Vec<Trial>> {
    let subjects = run.settings().subjects()?;
    let mut orders: Vec<_> = subjects.iter().map(|subject| Order::new(subject, Vec::new())).collect();
    let mut asked = Vec::new();
    for (flip, statement) in questions {
        let parent = &flip.mutant.sample;
        let order = orders.iter_mut().find(|order| order.subject.key == parent.spec);
        let order = order.with_context(|| format!("the run's settings have no model {}", parent.spec))?;
        let assignment = Assignment::of(&run.settings().prompts, run.task(parent)?, "explain", statement);
        let request = order.subject.request(assignment.question(order.subject), 0);
        let sample = SampleRecord { call: request.id.clone(), prompt: statement.clone(), ..parent.clone() };
        order.parents.insert(request.id.clone(), parent.call.clone());
        order.requests.push(request);
        asked.push(sample);
    }
    run.caller.fill(Purpose::Explain, orders)?;
    let sample = |(index, record): (usize, &SampleRecord)| {
        let reply = run.store().reply(&record.call)?;
        reply.map(|reply| Ok((run.sample(record, &reply, (&reply).into())?, index))).transpose()
    };
    let mut trials = vec![Trial::Missing; asked.len()];
    interrupt::examine(
        &run.examiner,
        asked.iter().enumerate().filter_map(|asked| sample(asked).transpose()),
        |index, evidence| {
            let outcome = evidence.verdict.map(|verdict| verdict.outcome);
            trials[index] = match outcome.and_then(Outcome::passed) {
                _ if outcome == Some(Outcome::Truncated) => Trial::CutOff,
                Some(passed) if passed == questions[index].0.fail_to_pass => Trial::Flipped,
                Some(_) => Trial::AsOriginal,
                None => Trial::Missing,
            };
            Ok(())
        },
    )?;
    Ok(trials)
}
