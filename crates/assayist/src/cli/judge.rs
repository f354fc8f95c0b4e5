//! `assayist judge`: labels for replies that were generated elsewhere.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use assayist_core::Task;
use assayist_core::judgement::{Judgement, Label, Opinion};
use assayist_io::rows::{self, Row};
use assayist_judge::{Agreement, Case, Rates};
use assayist_report::words::counted;
use assayist_studies::calling::Caller;
use assayist_studies::hallucination::labelled::{Labelled, gold_label_of, model_of, read_sample};
use assayist_studies::hallucination::second_opinion::second_opinions;
use assayist_studies::interrupt;
use assayist_studies::settings::{Settings, Subject};
use assayist_tasks::TaskSet;

use super::Exit;
use super::invocation::{command_line, same_command};
use crate::GradeOptions;

#[derive(clap::Args)]
pub struct Args {
    /// Rows with prompt, response and satisfiable; optionally id, model, language, planted, reason, expected and gold_label
    #[arg(long, value_name = "FILE")]
    responses: PathBuf,
    /// Prompts with their answer keys, which rows that have only an id and a response are joined to
    #[arg(long, value_name = "NAME|PATH")]
    tasks: Option<String>,
    /// The judge model, for the replies that the rules cannot settle [default: the rules alone]
    #[arg(long, value_name = "SPEC")]
    with: Option<String>,
    /// Requests in flight to the judge model
    #[arg(long, value_name = "N", requires = "with")]
    concurrency: Option<std::num::NonZeroUsize>,
    /// Use the batch API of OpenAI or Anthropic
    #[arg(long, requires = "with")]
    batch: bool,
    #[command(flatten)]
    grounding: assayist_ground::Options,
    /// Where to write the labelled rows [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// What is known of a row beside its reply.
struct Source {
    row: Row,
    task: Arc<Task>,
    gold: Option<Label>,
    model: Option<String>,
}

pub fn run(args: Args) -> Result<Exit> {
    let examiner = GradeOptions::default().examiner(&args.grounding)?;
    let prompts = args.tasks.as_deref().map(|tasks| TaskSet::open(tasks, &Default::default())).transpose()?;
    let read = |row: Result<Row>| {
        let row = row?;
        let fields = row.fields()?;
        let parts =
            || anyhow::Ok((read_sample(&fields, prompts.as_ref())?, gold_label_of(&fields)?, model_of(&fields)?));
        let (sample, gold, model) = parts().map_err(|error| row.error(error))?;
        let (task, case) = (Arc::clone(&sample.task), sample.case(None).unwrap_or_default());
        Ok((sample, (Source { row, task, gold, model }, case)))
    };
    let samples = rows::read(&args.responses)?.map(read).collect::<Result<Vec<_>>>()?;
    ensure!(!samples.is_empty(), "{} has no responses", args.responses.display());
    let mut output = super::out::rows(args.out.as_deref())?;
    let caller = args.with.is_some().then(|| {
        let concurrency = args.concurrency.map(usize::from);
        let settings = Settings { judge: args.with.clone(), concurrency, batch: args.batch, ..Settings::default() };
        Caller::for_job(&["judge", &command_line()], settings)
    });
    let caller = caller.transpose()?;

    let (mut sources, mut cases, mut found) = (Vec::new(), Vec::new(), Vec::new());
    examiner.examine(samples.into_iter().map(Ok), |(source, case), mut evidence| {
        cases.push((source.task.id.clone(), case, evidence.judgement.take().unwrap_or_default().rules));
        sources.push(source);
        found.push(evidence);
        Ok(())
    })?;
    let judgements = match caller.as_ref().zip(args.with.as_deref()) {
        Some((caller, spec)) => {
            let judge = caller.settings.helper(spec)?;
            warn_of_self_judging(&judge, &sources);
            interrupt::catch()?;
            second_opinions(caller, &judge, &cases, sources.iter().any(|source| source.gold.is_some()))?
        }
        None => cases.iter().map(|(_, _, rules)| Judgement { rules: rules.clone(), ..Judgement::default() }).collect(),
    };
    if interrupt::requested() {
        say!("Interrupted; every reply so far is kept. To resume{}", same_command());
        return Ok(Exit::Interrupted);
    }

    for ((source, judgement), evidence) in sources.iter().zip(&judgements).zip(found) {
        let fields = source.row.fields()?;
        fields.write_with(&mut output, &Labelled::new(&fields, &source.task, judgement.clone(), evidence))?;
    }
    output.finish()?;
    summarise(&sources, &cases, &judgements, caller.is_some());
    let problems = examiner.resolver.problems();
    problems.iter().for_each(|problem| say!("warning: {problem}"));
    if let Some(shortfall) = caller.as_ref().and_then(Caller::shortfall) {
        say!("incomplete: {shortfall}\nThose rows have the rules' label. To resume{}", same_command());
        return Ok(Exit::Incomplete);
    }
    caller.map(Caller::discard).transpose()?;
    Ok(Exit::Done)
}

fn warn_of_self_judging(judge: &Subject, sources: &[Source]) {
    let is_own =
        |source: &&Source| source.model.as_ref().is_some_and(|model| [&judge.name, &judge.key].contains(&model));
    let own = sources.iter().filter(is_own).count();
    if own > 0 {
        say!("warning: the judge, {}, wrote {} itself, and may favour its own", judge.name, counted(own, "response"));
    }
}

fn summarise(sources: &[Source], cases: &[(String, Case, Opinion)], judgements: &[Judgement], has_model: bool) {
    for satisfiable in [false, true] {
        let own = cases.iter().zip(judgements).filter(|((_, case, _), _)| case.satisfiable == satisfiable);
        if let Some(rates) = Rates::new(satisfiable, own.map(|(_, judgement)| judgement.verdict().label).collect()) {
            say!("{rates}");
        }
    }
    if !has_model && judgements.iter().any(|judgement| judgement.verdict().label == Label::Undecided) {
        say!("Each range is what the undecided replies allow. A judge model (--with SPEC) would decide them.");
    }
    let invalid =
        judgements.iter().filter_map(|one| one.model.as_ref()).filter(|one| one.label == Label::Undecided).count();
    if invalid > 0 {
        say!("warning: the judge gave no valid reply about {}; the rules' label stands", counted(invalid, "response"));
    }
    let gold: Vec<_> = judgements.iter().zip(sources).filter_map(|(one, source)| Some((one, source.gold?))).collect();
    if !gold.is_empty() {
        say!("\n{}", Agreement(gold));
    }
}
