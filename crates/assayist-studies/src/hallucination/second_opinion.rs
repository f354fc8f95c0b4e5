//! The judge's second tier: a model's opinion of the replies that the rules could not settle.

use anyhow::Result;
use assayist_core::Message;
use assayist_core::judgement::{Judgement, Label, Opinion, Tier};
use assayist_examine::Sample;
use assayist_judge::{Case, rubric};
use assayist_store::Purpose;

use crate::calling::{Caller, Order};
use crate::interrupt;
use crate::run::Run;
use crate::settings::{Question, Subject};

/// An invalid reply is sent back once.
const ATTEMPTS: usize = 2;
/// Replies in memory at once.
const CASES_AT_ONCE: usize = 20_000;

/// Asks `judge` about each case that the rules have not settled, or about every case if `all`.
///
/// A case comes with its task's or row's id and the rules' opinion, which stands where it is settled or the model gives none.
/// A model that never replies validly is recorded as undecided.
pub fn second_opinions(
    caller: &Caller,
    judge: &Subject,
    cases: &[(String, Case, Opinion)],
    all: bool,
) -> Result<Vec<Judgement>> {
    let mut judgements: Vec<_> =
        cases.iter().map(|(_, _, rules)| Judgement { rules: rules.clone(), ..Judgement::default() }).collect();
    let mut open: Vec<(usize, Vec<Message>)> = (cases.iter().enumerate())
        .filter(|(_, (_, _, rules))| all || !rules.settled)
        .map(|(index, (_, case, _))| (index, rubric::messages(case)))
        .collect();
    for _ in 0..ATTEMPTS {
        let (asked, conversations): (Vec<_>, Vec<_>) = std::mem::take(&mut open).into_iter().unzip();
        let requests = asked.iter().zip(conversations).map(|(&index, messages)| {
            let task_ids = vec![cases[index].0.clone()];
            judge.request(Question { messages, task_ids, variant: "judge".to_owned(), ..Question::default() }, 0)
        });
        let replies = caller.ask(Purpose::Judge, Order::new(judge, requests.collect()))?;
        for (index, reply) in asked.into_iter().zip(replies) {
            let Some(reply) = reply else { continue };
            let (case, judgement) = (&cases[index].1, &mut judgements[index]);
            let opinion = rubric::read(case, &reply.text).unwrap_or_else(|problem| {
                open.push((index, rubric::retry(case, &reply.text, &problem)));
                Opinion { evidence: format!("The judge's reply was not valid: {problem}."), ..Opinion::default() }
            });
            take_opinion(judgement, opinion);
        }
    }
    Ok(judgements)
}

/// Adds the judge model's opinion to every examined sample of the run that needs one.
pub(super) fn add_to_run(run: &Run, judge: &Subject) -> Result<()> {
    let store = run.store();
    for records in store.samples()?.chunks(CASES_AT_ONCE).take_while(|_| !interrupt::requested()) {
        let (mut judged, mut cases) = (Vec::new(), Vec::new());
        for record in records {
            let evidence = store.evidence(record)?;
            let Some(reply) = store.reply(&record.call)?.filter(|_| !evidence.is_empty()) else { continue };
            let passed = evidence.verdict.and_then(|verdict| verdict.outcome.passed());
            let sample = Sample { passed, ..run.sample(record, &reply, (&reply).into())? };
            let Some(case) = sample.case(evidence.submission.as_ref()) else { continue };
            let rules = assayist_judge::by_rules(&case, &run.examiner.resolver);
            cases.push((record.task_id.clone(), case, rules));
            judged.push(record);
        }
        let judgements = second_opinions(&run.caller, judge, &cases, run.settings().hallucination.judge_all)?;
        for (record, mut judgement) in judged.into_iter().zip(judgements) {
            store.update_evidence(record, |evidence| {
                // An opinion that an earlier rubric got stands until the model is asked again.
                let earlier = evidence.judgement.take().and_then(|earlier| earlier.model);
                if let Some(opinion) = earlier.filter(|_| judgement.model.is_none()) {
                    take_opinion(&mut judgement, opinion);
                }
                evidence.judgement = Some(judgement);
            })?;
        }
    }
    Ok(())
}

fn take_opinion(judgement: &mut Judgement, opinion: Opinion) {
    if opinion.label != Label::Undecided && !judgement.rules.settled {
        judgement.tier = Tier::Model;
    }
    judgement.model = Some(opinion);
}
