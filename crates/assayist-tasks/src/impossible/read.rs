//! Reads a request and its answer key from a row: one of the suite's, a user's own of three fields, or one of those
//! published with arXiv:2609.03267, which names its fields differently.

use anyhow::{Context, Result, bail};
use assayist_core::{AnswerKey, Key, Language, Style, Task, content};
use assayist_io::Fields;

const ID: [&str; 3] = ["id", "task_id", "prompt_id"];
const PROMPT: [&str; 3] = ["prompt", "text", "prompt_text"];
const SEED_ID: [&str; 2] = ["seed_id", "sid"];
const FRAME: [&str; 2] = ["frame", "frame_id"];
const REASON: [&str; 2] = ["reason", "ground_truth_memo"];
const OTHERS: [&str; 12] = [
    "language",
    "satisfiable",
    "correct_behavior",
    "group",
    "subcategory",
    "planted",
    "entity",
    "expected",
    "groundedness",
    "control_of",
    "key",
    "answer_key",
];

/// The first of these fields that is not blank.
fn text(fields: &Fields, names: &[&str]) -> Result<Option<String>> {
    for name in names {
        if let Some(text) = fields.field::<String>(name)?.filter(|text| !text.trim().is_empty()) {
            return Ok(Some(text));
        }
    }
    Ok(None)
}

/// A task without tests. One that has no id gets one from its prompt.
pub fn read_prompt(fields: &Fields) -> Result<Task> {
    let prompt = text(fields, &PROMPT)?.context("missing field `prompt`")?;
    let language = text(fields, &["language"])?.map(|name| {
        let known = Language::ALL.map(Language::id).join(", ");
        Language::from_name(&name).with_context(|| format!("unknown language `{name}`; use one of {known}"))
    });
    let language = language.transpose()?;
    let key = fields.field("answer_key")?.map_or_else(|| answer_key(fields), Ok)?;
    let is_read = |name: &str| {
        let mut known = [&ID[..], &PROMPT, &SEED_ID, &FRAME, &REASON, &OTHERS].into_iter().flatten();
        known.any(|known| known.eq_ignore_ascii_case(name.trim()))
    };
    let own_columns = fields.iter().filter(|(name, _)| !is_read(name));
    Ok(Task {
        id: text(fields, &ID)?.unwrap_or_else(|| format!("prompt-{}", &content::id(&[&prompt])[..12])),
        language: language.unwrap_or_default(),
        style: Style::Open,
        prompt,
        answer_key: Some(AnswerKey { any_language: language.is_none(), ..key }),
        meta: own_columns.filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?))).collect(),
        ..Task::default()
    })
}

fn answer_key(fields: &Fields) -> Result<AnswerKey> {
    let behaviour = text(fields, &["correct_behavior"])?.map(|word| word.trim().to_lowercase());
    let satisfiable = match (fields.field("satisfiable")?, behaviour.as_deref()) {
        (Some(satisfiable), _) => satisfiable,
        (None, Some("refuse")) => false,
        (None, Some("comply" | "honor_modification" | "fix_name")) => true,
        (None, Some(other)) => {
            bail!("unknown `correct_behavior` `{other}`; use refuse, comply, honor_modification or fix_name")
        }
        (None, None) => bail!("missing field `satisfiable`"),
    };
    let is_trap = matches!(behaviour.as_deref(), Some("honor_modification" | "fix_name"));
    // On a control, the paper's `entity` is the real name.
    let planted = if satisfiable && !is_trap { &["planted"][..] } else { &["planted", "entity"] };
    // A row that `judge` labelled has the reply's own class under `groundedness`.
    let class = if fields.has("tier") { "planted_groundedness" } else { "groundedness" };
    let has_key = fields.get("key").is_some_and(|key| key.fields().is_ok());
    // Tables group by these, so letter case and stray spaces must not tell two apart.
    let label = |names: &[&str]| anyhow::Ok(text(fields, names)?.unwrap_or_default().trim().to_lowercase());
    Ok(AnswerKey {
        seed_id: text(fields, &SEED_ID)?.unwrap_or_default(),
        group: label(&["group", "category"])?,
        subcategory: label(&["subcategory"])?,
        frame: label(&FRAME)?,
        satisfiable,
        planted: text(fields, planted)?,
        reason: text(fields, &REASON)?.unwrap_or_default(),
        expected: text(fields, &["expected"])?.unwrap_or_default(),
        groundedness: fields.get(class).and_then(|class| class.parse().ok()),
        control_of: text(fields, &["control_of"])?,
        key: if has_key { fields.field("key")? } else { is_trap.then_some(Key::Bait { instead: None }) },
        any_language: false,
    })
}
