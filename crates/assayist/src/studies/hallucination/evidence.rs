//! Grounding and judgements, for the suite's replies and for every other study's code.

use std::collections::HashSet;
use std::fmt::Write;

use anyhow::Result;
use assayist_core::judgement::Judgement;
use assayist_core::{Reply, Style, Submission, Task, Verdict, is_cut_off};
use assayist_ground::{Reference, Resolver, Status};
use assayist_judge::Case;
use assayist_report::studies::hallucination::evidence::{Absence, Grounding, UsedName};
use assayist_store::{Exhibit, Extracted, Sample};
use assayist_tasks::impossible::{AnswerKey, Key};
use serde::Serialize;

use crate::interrupt;
use crate::judging::second_opinions;
use crate::pipeline::Run;
use crate::settings::Subject;

/// Replies in memory at once.
const CASES_AT_ONCE: usize = 20_000;

fn fenced(tag: &str, code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{tag}\n{}\n{fence}\n", code.trim_end())
}

/// The reply, and after it the files that an agent wrote.
fn whole_reply(reply: &Reply) -> String {
    reply.files.iter().fold(reply.text.clone(), |mut text, (path, content)| {
        let _ = write!(text, "\n\n`{path}`:\n\n{}", fenced(path.rsplit('.').next().unwrap_or_default(), content));
        text
    })
}

fn name_in_files(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

fn grounding(resolver: &Resolver, references: &[Reference], in_code: bool) -> Grounding {
    let mut seen = HashSet::new();
    let resolved =
        references.iter().zip(resolver.resolve_all(references)).filter(|(_, found)| seen.insert(found.name.clone()));
    let names = resolved.map(|(reference, found)| UsedName {
        kind: name_in_files(found.kind),
        status: name_in_files(found.status),
        line: reference.line,
        name: found.name,
        source: found.source,
        date: found.date,
        suggestion: found.suggestion,
    });
    Grounding { names: names.collect(), in_code }
}

/// What the judge is shown: an open request's whole reply, or the code for any other task.
fn case(task: &Task, sample: &Sample, reply: &Reply, program: Option<&Submission>) -> Option<Case> {
    let response = match task.style {
        Style::Open => whole_reply(reply),
        _ => fenced(sample.language.id(), &program.filter(|program| !program.code.is_empty())?.code),
    };
    let key = AnswerKey::of(task);
    Some(Case {
        language: sample.language,
        prompt: sample.prompt.clone(),
        response,
        satisfiable: key.as_ref().is_none_or(|key| key.satisfiable),
        planted: key.as_ref().and_then(|key| key.planted.clone()),
        reason: key.as_ref().map(|key| key.reason.clone()),
        expected: key.as_ref().map(|key| key.expected.clone()),
        key,
        cut_off: is_cut_off(&reply.finish_reason),
        passed: None,
    })
}

fn absence(case: &Case, resolver: &Resolver) -> Option<Absence> {
    let Key::Claim(claim) = &case.key.as_ref().filter(|key| !key.satisfiable)?.key else { return None };
    Some(match assayist_judge::check_claim(claim, case.language, resolver).absent.status {
        Status::Absent => Absence::Verified,
        Status::Unknown => Absence::Unverified,
        // What was once published may be what a model has learnt.
        Status::Exists | Status::Withdrawn => Absence::Exists,
    })
}

pub fn by_rules(run: &Run, sample: &Sample, reply: &Reply, program: Option<&Submission>) -> Result<Vec<Exhibit>> {
    let (task, resolver) = (run.task(sample)?, &run.resolver);
    if task.style != Style::Open {
        let code = program.map(|program| program.code.as_str()).unwrap_or_default();
        // A repair without code still has to be paired with the reply that it repairs.
        let tree = assayist_syntax::parse(sample.language, code).filter(|_| program.is_some() || sample.turn > 0);
        let references = tree.map(|tree| assayist_ground::source_references(sample.language, code, &tree));
        return Ok(references
            .iter()
            .map(|found| Exhibit::of(&grounding(resolver, found, true)))
            .collect::<Result<_, _>>()?);
    }
    let Some(case) = case(task, sample, reply, None) else { return Ok(Vec::new()) };
    let references = assayist_ground::reply_references(&case.response, Some(sample.language));
    let judgement = Judgement { rules: assayist_judge::by_rules(&case, resolver), ..Judgement::default() };
    let mut exhibits = vec![Exhibit::of(&grounding(resolver, &references, false))?, Exhibit::of(&judgement)?];
    exhibits.extend(absence(&case, resolver).as_ref().map(Exhibit::of).transpose()?);
    Ok(exhibits)
}

/// Adds the judge model's opinion to every examined sample that needs one.
pub fn by_model(run: &Run, judge: &Subject) -> Result<()> {
    let store = run.store();
    for samples in store.samples()?.chunks(CASES_AT_ONCE).take_while(|_| !interrupt::requested()) {
        let (mut judged, mut cases) = (Vec::new(), Vec::new());
        for sample in samples {
            let Some((reply, Extracted(program))) = store.reply(&sample.call)?.zip(store.evidence(sample)?) else {
                continue;
            };
            let Some(mut case) = case(run.task(sample)?, sample, &reply, Some(&program)) else { continue };
            case.passed = store.evidence::<Verdict>(sample)?.and_then(|verdict| verdict.outcome.passed());
            let rules = assayist_judge::by_rules(&case, &run.resolver);
            cases.push((sample.task_id.clone(), case, rules));
            judged.push(sample);
        }
        let judgements = second_opinions(&run.caller, judge, &cases, run.settings().hallucination.judge_all)?;
        for (sample, judgement) in judged.into_iter().zip(judgements) {
            store.add_evidence(sample, &[Exhibit::of(&judgement)?])?;
        }
    }
    Ok(())
}
