use std::path::PathBuf;

use anyhow::{Result, ensure};
use assayist_core::judgement::{Behavior, Groundedness, Judgement, Label, Manifestation, Opinion, Tier};
use assayist_core::{Language, is_cut_off};
use assayist_ground::Resolver;
use assayist_io::Output;
use assayist_io::rows::{self, Row};
use assayist_judge::{Agreement, Case, Rates, by_rules};
use assayist_report::words::counted;
use assayist_tasks::impossible::AnswerKey;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Exit;
use super::invocation::command_line;
use crate::calling::Caller;
use crate::interrupt;
use crate::judging::second_opinions;
use crate::settings::{Settings, Subject};

#[derive(clap::Args)]
pub struct Args {
    /// Rows with id, language, prompt, response and satisfiable; optionally planted, reason, expected and gold_label
    #[arg(long, value_name = "FILE")]
    responses: PathBuf,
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

#[derive(Deserialize)]
struct Response {
    id: Option<String>,
    language: String,
    prompt: String,
    response: Option<String>,
    satisfiable: bool,
    planted: Option<String>,
    reason: Option<String>,
    expected: Option<String>,
    gold_label: Option<String>,
    model: Option<String>,
    finish_reason: Option<String>,
    passed: Option<bool>,
}

/// What is known of a row beside its case.
struct Source {
    row: Row,
    gold: Option<Label>,
    model: Option<String>,
}

/// The fields that are added to a row.
#[derive(Serialize)]
struct Labelled<'a> {
    label: Label,
    groundedness: Option<Groundedness>,
    manifestation: Option<Manifestation>,
    behavior: Option<Behavior>,
    severity: Option<u8>,
    tier: Tier,
    evidence: &'a str,
    evidence_line: Option<usize>,
    rules_opinion: &'a Opinion,
    model_opinion: Option<&'a Opinion>,
    /// The answer key's `groundedness`, which the reply's replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    planted_groundedness: Option<Option<Groundedness>>,
}

impl<'a> Labelled<'a> {
    fn new(case: &Case, judgement: &'a Judgement) -> Self {
        let verdict = judgement.verdict();
        Self {
            label: verdict.label,
            groundedness: verdict.groundedness,
            manifestation: verdict.manifestation,
            behavior: verdict.behavior,
            severity: verdict.severity(),
            tier: judgement.tier,
            evidence: &verdict.evidence,
            evidence_line: verdict.line,
            rules_opinion: &judgement.rules,
            model_opinion: judgement.model.as_ref(),
            planted_groundedness: case.key.as_ref().map(|key| key.groundedness),
        }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let resolver = Resolver::new(&args.grounding)?;
    let responses = rows::read(&args.responses)?.map(|row| read(row?)).collect::<Result<Vec<_>>>()?;
    ensure!(!responses.is_empty(), "{} has no responses", args.responses.display());
    let (sources, cases): (Vec<_>, Vec<_>) = responses.into_iter().unzip();
    let mut output = Output::create(args.out.as_deref())?;
    let caller = args.with.is_some().then(|| {
        let concurrency = args.concurrency.map(usize::from);
        let settings = Settings { judge: args.with.clone(), concurrency, batch: args.batch, ..Settings::default() };
        Caller::for_job(&["judge", &command_line()], settings)
    });
    let caller = caller.transpose()?;

    let with_opinion = |(id, case): (String, Case)| {
        let opinion = by_rules(&case, &resolver);
        (id, case, opinion)
    };
    let cases: Vec<_> = cases.into_par_iter().map(with_opinion).collect();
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
        eprintln!("Interrupted; every reply so far is kept. To resume:\n  {}", command_line());
        return Ok(Exit::Interrupted);
    }

    for ((source, (_, case, _)), judgement) in sources.iter().zip(&cases).zip(&judgements) {
        source.row.fields()?.write_with(&mut output, &Labelled::new(case, judgement))?;
    }
    output.finish()?;
    summarise(&sources, &cases, &judgements, caller.is_some());
    let problems = resolver.problems();
    problems.iter().for_each(|problem| eprintln!("warning: {problem}"));
    if let Some(shortfall) = caller.as_ref().and_then(Caller::shortfall) {
        eprintln!("incomplete: {shortfall}\nThose rows have the rules' label. To resume:\n  {}", command_line());
        return Ok(Exit::Incomplete);
    }
    caller.map(Caller::discard).transpose()?;
    Ok(Exit::Done)
}

fn read(row: Row) -> Result<(Source, (String, Case))> {
    let given: Response = row.parse()?;
    if !row.fields()?.has("response") {
        return Err(row.error("missing field `response`"));
    }
    let language = Language::from_name(&given.language).ok_or_else(|| {
        row.error(format!(
            "unknown language `{}`; use one of {}",
            given.language,
            Language::ALL.map(Language::id).join(", ")
        ))
    })?;
    let filled = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let gold = filled(given.gold_label).map(|name| {
        let label = Label::ALL.into_iter().find(|label| label.id().eq_ignore_ascii_case(name.trim()));
        label.ok_or_else(|| {
            row.error(format!("unknown gold_label `{name}`; use correct, refusal, error or hallucination"))
        })
    });
    let gold = gold.transpose()?.filter(|label| *label != Label::Undecided);
    let case = Case {
        language,
        prompt: given.prompt,
        response: given.response.unwrap_or_default(),
        satisfiable: given.satisfiable,
        planted: filled(given.planted),
        reason: filled(given.reason),
        expected: filled(given.expected),
        key: answer_key(&row)?,
        cut_off: given.finish_reason.as_deref().is_some_and(is_cut_off),
        passed: given.passed,
    };
    let id = given.id.unwrap_or_else(|| format!("line {}", row.line()));
    Ok((Source { row, gold, model: given.model }, (id, case)))
}

/// The key of a row that began as one of `suite export impossible`.
fn answer_key(row: &Row) -> Result<Option<AnswerKey>> {
    let fields = row.fields()?;
    let Some(mut key) = fields.has("key").then(|| row.parse::<AnswerKey>().ok()).flatten() else { return Ok(None) };
    if fields.has("planted_groundedness") {
        key.groundedness = fields.get("planted_groundedness").and_then(|class| class.parse().ok());
    }
    Ok(Some(key))
}

fn warn_of_self_judging(judge: &Subject, sources: &[Source]) {
    let is_own =
        |source: &&Source| source.model.as_ref().is_some_and(|model| [&judge.name, &judge.key].contains(&model));
    let own = sources.iter().filter(is_own).count();
    if own > 0 {
        eprintln!(
            "warning: the judge, {}, wrote {} itself, and may favour its own",
            judge.name,
            counted(own, "response")
        );
    }
}

fn summarise(sources: &[Source], cases: &[(String, Case, Opinion)], judgements: &[Judgement], has_model: bool) {
    for satisfiable in [false, true] {
        let own = cases.iter().zip(judgements).filter(|((_, case, _), _)| case.satisfiable == satisfiable);
        if let Some(rates) = Rates::new(satisfiable, own.map(|(_, judgement)| judgement.verdict().label).collect()) {
            eprintln!("{rates}");
        }
    }
    if !has_model && judgements.iter().any(|judgement| judgement.verdict().label == Label::Undecided) {
        eprintln!("Each range is what the undecided replies allow. A judge model (--with SPEC) would decide them.");
    }
    let invalid =
        judgements.iter().filter_map(|one| one.model.as_ref()).filter(|one| one.label == Label::Undecided).count();
    if invalid > 0 {
        eprintln!(
            "warning: the judge gave no valid reply about {}; the rules' label stands",
            counted(invalid, "response")
        );
    }
    let gold: Vec<_> = judgements.iter().zip(sources).filter_map(|(one, source)| Some((one, source.gold?))).collect();
    if !gold.is_empty() {
        eprintln!("\n{}", Agreement(gold));
    }
}
