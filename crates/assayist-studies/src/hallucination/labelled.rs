//! The rows of `assayist judge`: replies from elsewhere going in, their labels coming out, and those read for a report.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use assayist_core::grounding::{Absence, Grounding};
use assayist_core::judgement::{Behavior, Groundedness, Judgement, Label, Manifestation, Opinion, Tier};
use assayist_core::{AnswerKey, Evidence, Finish, Language, ResultRow, Task};
use assayist_examine::{Answer, Sample};
use assayist_io::Fields;
use assayist_tasks::TaskSet;
use assayist_tasks::impossible::read_prompt;
use serde::{Deserialize, Serialize};

/// The first of these fields that is there. The later names are those of the paper's files.
fn first_of(fields: &Fields, names: &[&str]) -> Result<Option<String>> {
    let given = names.iter().find_map(|name| fields.field::<String>(name).transpose()).transpose()?;
    Ok(given.filter(|text| !text.trim().is_empty()))
}

pub fn model_of(fields: &Fields) -> Result<Option<String>> {
    first_of(fields, &["model", "gen_model"])
}

pub fn gold_label_of(fields: &Fields) -> Result<Option<Label>> {
    let Some(name) = first_of(fields, &["gold_label", "gold_verdict"])? else { return Ok(None) };
    let label = Label::ALL.into_iter().find(|label| label.id().eq_ignore_ascii_case(name.trim()));
    let label =
        label.with_context(|| format!("unknown gold_label `{name}`; use correct, refusal, error or hallucination"))?;
    Ok(Some(label).filter(|label| *label != Label::Undecided))
}

/// The reply in a row. Its request and answer key are the row's own, or those of the prompt with its id in `prompts`.
pub fn read_sample(fields: &Fields, prompts: Option<&TaskSet>) -> Result<Sample<'static>> {
    const RESPONSE: [&str; 2] = ["response", "gen_response"];
    let task = match prompts {
        Some(set) => {
            Arc::clone(set.find(&first_of(fields, &["id", "task_id", "prompt_id"])?.context("missing field `id`")?)?)
        }
        None => Arc::new(Task { meta: Default::default(), ..read_prompt(fields)? }),
    };
    ensure!(task.answer_key.is_some(), "the task {} does not say whether it is `satisfiable`", task.id);
    ensure!(RESPONSE.iter().any(|name| fields.has(name)), "missing field `response`");
    let answer = Answer::Response(first_of(fields, &RESPONSE)?.unwrap_or_default());
    let finish = Finish::of(&first_of(fields, &["finish_reason"])?.unwrap_or_default());
    Ok(Sample { finish, passed: fields.field("passed")?, ..Sample::new(task, None, answer) })
}

/// The fields that are added to a row.
#[derive(Serialize, Deserialize)]
pub struct Labelled {
    label: Label,
    groundedness: Option<Groundedness>,
    manifestation: Option<Manifestation>,
    behavior: Option<Behavior>,
    severity: Option<u8>,
    tier: Tier,
    #[serde(default)]
    evidence: String,
    evidence_line: Option<usize>,
    rules_opinion: Option<Opinion>,
    model_opinion: Option<Opinion>,
    /// The answer key's `groundedness`, which the reply's replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    planted_groundedness: Option<Groundedness>,
    answer_key: Option<AnswerKey>,
    grounding: Option<Grounding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    absence: Option<Absence>,
    /// Where the row names none of its own.
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    language: Option<Language>,
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    prompt: Option<String>,
}

impl Labelled {
    pub fn new(fields: &Fields, task: &Task, judgement: Judgement, evidence: Evidence) -> Self {
        let (verdict, key) = (judgement.verdict().clone(), task.answer_key.clone().unwrap_or_default());
        Self {
            label: verdict.label,
            groundedness: verdict.groundedness,
            manifestation: verdict.manifestation,
            behavior: verdict.behavior,
            severity: verdict.severity(),
            tier: judgement.tier,
            evidence: verdict.evidence,
            evidence_line: verdict.line,
            rules_opinion: Some(judgement.rules),
            model_opinion: judgement.model,
            planted_groundedness: key.groundedness,
            grounding: evidence.grounding,
            absence: evidence.absence,
            language: Some(task.language).filter(|_| !key.any_language && !fields.has("language")),
            prompt: (!fields.has("prompt") && !fields.has("prompt_text")).then(|| task.prompt.clone()),
            answer_key: Some(key),
        }
    }
}

/// Makes a result row of a labelled one. The row's own `label` counts, so one that was corrected stays corrected.
pub(super) fn complete_row(fields: &Fields, row: &mut ResultRow) -> Result<()> {
    if !fields.has("rules_opinion") {
        return Ok(());
    }
    let (labelled, sample) = (fields.parse::<Labelled>()?, read_sample(fields, None)?);
    let Labelled { label, groundedness, manifestation, behavior, tier, evidence, evidence_line: line, .. } = labelled;
    let verdict = Opinion { label, groundedness, manifestation, behavior, evidence, line, ..Opinion::default() };
    let (rules, model) = match tier {
        Tier::Rules => (verdict, labelled.model_opinion),
        Tier::Model => (labelled.rules_opinion.unwrap_or_default(), Some(verdict)),
    };
    let judgement = Some(Judgement { tier, rules, model });
    row.evidence =
        Evidence { judgement, grounding: labelled.grounding, absence: labelled.absence, ..Evidence::default() };
    row.model = model_of(fields)?.unwrap_or_default();
    let Task { id, prompt, answer_key, .. } = Arc::unwrap_or_clone(sample.task);
    (row.task_id, row.prompt, row.answer_key) = (id, prompt, answer_key);
    if let Answer::Response(response) = sample.answer {
        row.response = response;
    }
    Ok(())
}
