//! Recorded replies, found by task, variant and sample number.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use assayist_core::{Finish, Halt, Ledger, Model, ORIGINAL, Reply, Request, Role};
use assayist_io::rows::{self, Row};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::wire::{check_is_whole, openai, reply_in_place_of};

pub struct Replay {
    file: String,
    /// The recordings of each prompt, by sample number.
    recordings: HashMap<PromptKey, BTreeMap<u32, Recording>>,
}

#[derive(PartialEq, Eq, Hash)]
struct PromptKey {
    /// A task's id, or a request's.
    id: String,
    variant: String,
    turn: usize,
}

struct Recording {
    reply: Result<Reply, String>,
    /// What the model saw, where that is recorded.
    statement: Option<String>,
    greedy: Option<bool>,
    line: u64,
}

/// A sample row, a result row or a line of OpenAI's batch output.
#[derive(Deserialize)]
struct RowKeys {
    task_id: Option<String>,
    custom_id: Option<String>,
    id: Option<String>,
    model: Option<String>,
    variant: Option<String>,
    repeat: Option<u32>,
    turn: Option<usize>,
    prompt: Option<String>,
    greedy: Option<bool>,
}

#[derive(Deserialize)]
struct RowReply {
    solution: Option<String>,
    completion: Option<String>,
    response: Option<String>,
    reasoning: Option<String>,
    finish_reason: Option<String>,
    outcome: Option<String>,
    agent: Option<Value>,
    code: Option<Value>,
    changed_files: Option<Value>,
    error: Option<Value>,
}

impl Replay {
    pub fn open(file: &str, chosen_model: Option<&str>) -> Result<Self> {
        let mut recordings = HashMap::<_, BTreeMap<_, _>>::new();
        let mut models = BTreeSet::new();
        let mut clash = None;
        for row in rows::read(Path::new(file))? {
            let row = row?;
            let recorded: RowKeys = row.parse()?;
            models.extend(recorded.model.clone());
            if chosen_model.is_some_and(|model| recorded.model.as_deref() != Some(model)) {
                continue;
            }
            let reply = if recorded.custom_id.is_some() { batch_reply(&row)? } else { sample_reply(&row)? };
            let id =
                recorded.task_id.or(recorded.custom_id).or(recorded.id).ok_or_else(|| row.error("no `task_id`"))?;
            let variant = recorded.variant.unwrap_or_else(|| ORIGINAL.to_owned());
            let repeats = recordings.entry(PromptKey { id, variant, turn: recorded.turn.unwrap_or(0) }).or_default();
            let repeat = recorded.repeat.unwrap_or(repeats.len() as u32);
            let recording = Recording { reply, statement: recorded.prompt, greedy: recorded.greedy, line: row.line() };
            if let Some(Recording { line, .. }) = repeats.insert(repeat, recording) {
                clash = clash.or(Some(row.error(format!("has the same task, variant and repeat as line {line}"))));
            }
        }
        let names = models.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        match chosen_model {
            Some(model) => ensure!(models.contains(model), "{file} has no replies of `{model}`; its models: {names}"),
            None if models.len() > 1 => bail!("{file} has replies of {names}; choose one with replay:{file}#MODEL"),
            None => ensure!(!recordings.is_empty(), "{file} holds no replies"),
        }
        clash.map_or(Ok(Self { file: file.to_owned(), recordings }), Err)
    }

    fn find(&self, request: &Request) -> Result<Reply, String> {
        let variant = if request.variant.is_empty() { ORIGINAL } else { &request.variant };
        let turn = request.messages.iter().filter(|message| message.role == Role::Assistant).count();
        let recorded = |id: &str, variant: &str, turn, repeat| {
            self.recordings.get(&PromptKey { id: id.to_owned(), variant: variant.to_owned(), turn })?.get(&repeat)
        };
        let by_task = || request.task_ids.iter().find_map(|id| recorded(id, variant, turn, request.repeat));
        let Some(recording) = recorded(&request.id, ORIGINAL, 0, 0).or_else(by_task) else {
            let (tasks, number) = (request.task_ids.join(", "), request.repeat + 1);
            return Err(format!("{} has no reply number {number} to {tasks} ({variant})", self.file));
        };
        // Two mutators word the same variant differently, and may give the function different names.
        let is_asked =
            |statement: &str| request.messages.iter().any(|message| message.content.contains(statement.trim()));
        if variant != ORIGINAL && recording.statement.as_deref().is_some_and(|statement| !is_asked(statement)) {
            return Err(format!("{}, line {}: answers another wording of `{variant}`", self.file, recording.line));
        }
        let mut reply = recording.reply.clone()?;
        reply.greedy = recording.greedy.unwrap_or(request.sampling.temperature == 0.0);
        reply.sent = json!({"replay": self.file, "line": recording.line});
        reply.usage.cost = Some(0.0);
        Ok(reply)
    }
}

fn batch_reply(row: &Row) -> Result<Result<Reply, String>> {
    let line: Value = serde_json::from_str(row.text()).map_err(|error| row.error(error))?;
    let reply = openai::batch_response(&line).and_then(openai::reply).and_then(|mut reply| {
        reply.separate_reasoning();
        check_is_whole(&reply, false).map(|()| reply)
    });
    Ok(reply.or_else(reply_in_place_of).map_err(|fault| fault.message))
}

fn sample_reply(row: &Row) -> Result<Result<Reply, String>> {
    let sample: RowReply = row.parse()?;
    let is_blank = [&sample.solution, &sample.completion, &sample.response]
        .into_iter()
        .flatten()
        .all(|text| text.trim().is_empty());
    let has_error = is_blank && sample.error.as_ref().is_some_and(|error| *error != "" && *error != false);
    let is_filtered = sample.finish_reason.as_deref().map(Finish::of) == Some(Finish::Filtered);
    if !is_filtered && (has_error || sample.outcome.as_deref() == Some("provider_error")) {
        return Ok(Err(format!("{}: the recording is of a provider's error", row.place())));
    }
    let has_ended = sample.outcome.is_some() || sample.finish_reason.is_some();
    let mut reply = Reply {
        reasoning: sample.reasoning.unwrap_or_default(),
        finish_reason: sample.finish_reason.unwrap_or_else(|| "stop".to_owned()),
        ..Reply::default()
    };
    for (path, text) in sample.changed_files.iter().filter_map(Value::as_object).flatten() {
        match text.as_str() {
            Some(text) => drop(reply.files.insert(path.clone(), text.to_owned())),
            None => reply.deleted.push(path.clone()),
        }
    }
    // In an exported row an agent's `response` is only its last message.
    let written = sample.code.as_ref().and_then(Value::as_str).filter(|_| sample.agent.is_some() && has_ended);
    match (sample.solution.or(written.map(str::to_owned)), sample.completion, sample.response) {
        (Some(solution), ..) => reply.text = fenced(&solution),
        (_, Some(completion), _) => (reply.text, reply.continues_prefix) = (completion, true),
        (.., Some(response)) => {
            reply.text = response;
            reply.separate_reasoning();
        }
        // An exported row leaves an empty response out.
        _ if has_ended => {}
        _ => return Err(row.error("no `solution`, `completion` or `response`")),
    }
    Ok(Ok(reply))
}

fn fenced(code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    format!("{fence}\n{}\n{fence}\n", code.trim_end_matches('\n'))
}

impl Model for Replay {
    fn answer(&self, requests: &[Request], ledger: &dyn Ledger) -> Result<(), Halt> {
        for (index, request) in requests.iter().enumerate().take_while(|_| !ledger.stopping()) {
            if ledger.admit(index) {
                ledger.deliver(index, self.find(request))?;
            }
        }
        Ok(())
    }
}
