//! Requests and replies in each provider's own JSON.

pub mod anthropic;
mod ollama;
pub mod openai;
mod shortening;

use std::collections::BTreeSet;

use assayist_core::{Finish, Reply, Request, Usage};
use serde_json::{Map, Value, json};

use crate::ModelSettings;
use crate::fault::{Bill, Fault, FaultKind};
use crate::provider::Provider;

/// The fields that a model has refused, and that are no longer sent.
pub type Refused = BTreeSet<String>;

/// The fields that a request can do without, those that matter least first. `max_tokens` has another name.
const DISPENSABLE: [&str; 7] = ["max_tokens", "seed", "stop", "stop_sequences", "top_p", "top_k", "temperature"];
/// Stands among the refused fields for Anthropic's adaptive thinking.
pub const ADAPTIVE_THINKING: &str = "adaptive thinking";
const REFUSALS: [&str; 10] = [
    "unsupported",
    "not support",
    "deprecated",
    "removed",
    "unknown",
    "unrecognized",
    "not permitted",
    "not allowed",
    "may only be",
    "cannot both",
];

pub struct Wire {
    pub provider: Provider,
    pub model: String,
    pub settings: ModelSettings,
}

impl Wire {
    pub fn path(&self) -> &'static str {
        match (self.provider, self.settings.completion) {
            (Provider::Anthropic, _) => "v1/messages",
            (Provider::Ollama, false) => "api/chat",
            (Provider::Ollama, true) => "api/generate",
            (_, false) => "chat/completions",
            (_, true) => "completions",
        }
    }

    pub fn body(&self, request: &Request, refused: &Refused) -> Map<String, Value> {
        let mut body = Map::from_iter([("model".to_owned(), json!(self.model))]);
        let fields = match self.provider {
            Provider::Anthropic => anthropic::fields(request),
            Provider::Ollama => ollama::fields(request, &self.settings),
            provider => openai::fields(provider, request, self.settings.completion),
        };
        merge(&mut body, fields.as_object().unwrap_or(&Map::new()));
        merge(&mut body, &self.settings.extra_body);
        for field in refused {
            if let Some(limit) = body.shift_remove(field).filter(|_| field == "max_tokens") {
                body.insert("max_completion_tokens".to_owned(), limit);
            }
        }
        if refused.contains(ADAPTIVE_THINKING) && thinks_adaptively(&body) {
            anthropic::think_on_a_budget(&mut body, request);
        }
        body
    }

    /// The reply in a response that came with a successful status.
    fn read(&self, request: &Request, response: &Value) -> Result<Reply, Fault> {
        let mut reply = match self.provider {
            Provider::Anthropic => anthropic::reply(response),
            Provider::Ollama => ollama::reply(response),
            _ => openai::reply(response),
        }?;
        if matches!(self.provider, Provider::Compat | Provider::Ollama) {
            shortening::check(request, &self.settings, response, &reply.usage)?;
        }
        if !self.settings.completion {
            reply.separate_reasoning();
        }
        if reply.finish_reason.is_empty() && reply.usage.output_tokens >= request.sampling.max_tokens.into() {
            reply.finish_reason = "length".to_owned();
        }
        check_is_whole(&reply, self.settings.completion || !request.sampling.stop.is_empty())?;
        if reply.finish_reason.is_empty() {
            reply.finish_reason = "stop".to_owned();
        }
        Ok(reply)
    }

    /// `fault`, with what its useless `response` cost.
    fn with_bill(&self, fault: Fault, response: &Value) -> Fault {
        let usage = match self.provider {
            Provider::Anthropic => anthropic::usage(&response["usage"]),
            Provider::Ollama => ollama::usage(response),
            _ => openai::usage(&response["usage"]),
        };
        match fault.kind {
            _ if usage.has_tokens() || usage.cost.is_some() => Fault { bill: Bill::Known(usage.into()), ..fault },
            FaultKind::Transient | FaultKind::Rejected => fault.maybe_billed(),
            _ => fault,
        }
    }

    /// Reads what came of sending `body`.
    pub fn reply(
        &self,
        request: &Request,
        mut body: Map<String, Value>,
        outcome: Result<&Value, Fault>,
    ) -> Result<Reply, Fault> {
        let response = *outcome.as_ref().unwrap_or(&&Value::Null);
        let read = outcome.and_then(|_| self.read(request, response).map_err(|fault| self.with_bill(fault, response)));
        let mut reply = read.or_else(reply_in_place_of)?;
        reply.continues_prefix = self.settings.completion && request.prefix.is_some();
        // The server may have refused or ignored the stop sequences.
        if let Some(end) =
            stop_sequences(request, self.settings.completion).filter_map(|stop| reply.text.find(stop)).min()
        {
            reply.text.truncate(end);
            reply.finish_reason = "stop".to_owned();
        }
        body.retain(|field, _| !["messages", "system", "prompt"].contains(&field.as_str()));
        // A name can stand for a dated version, and OpenRouter picks a host.
        for (field, name) in [("model", "served_model"), ("provider", "served_by")] {
            if response[field].is_string() {
                body.insert(name.to_owned(), response[field].clone());
            }
        }
        reply.sent = Value::Object(body);
        let options = if self.provider == Provider::Ollama { &reply.sent["options"] } else { &reply.sent };
        reply.greedy = options["temperature"].as_f64() == Some(0.0);
        Ok(reply)
    }
}

/// The field of `body` that `fault` refuses, if the request can do without it. A value out of range is no refusal.
pub fn refused_field(fault: &Fault, body: &Map<String, Value>) -> Option<&'static str> {
    let message = fault.message.to_lowercase();
    let names = |field| message.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == field);
    if fault.kind == FaultKind::Rejected && thinks_adaptively(body) {
        let refuses_effort = message.contains("not support the effort") || message.contains("output_config: extra");
        if names("adaptive") || refuses_effort {
            return Some(ADAPTIVE_THINKING);
        }
    }
    let mut sent = DISPENSABLE.into_iter().filter(|&field| body.contains_key(field));
    // OpenRouter does not say which field no host supports.
    if fault.kind == FaultKind::NotFound && message.contains("requested parameters") {
        return sent.find(|&field| field != "max_tokens");
    }
    let refuses = fault.kind == FaultKind::Rejected && REFUSALS.iter().any(|phrase| message.contains(phrase));
    sent.find(|&field| refuses && names(field) && (field != "max_tokens" || names("max_completion_tokens")))
}

fn thinks_adaptively(body: &Map<String, Value>) -> bool {
    body.get("thinking").is_some_and(|thinking| thinking["type"] == "adaptive")
}

/// The empty reply that a fault stands for, if it is a filter's block or a stopped loop.
pub fn reply_in_place_of(fault: Fault) -> Result<Reply, Fault> {
    let Some(finish_reason) = fault.ending else { return Err(fault) };
    let usage = match fault.bill {
        Bill::Known(usage) => *usage,
        Bill::Nothing => Usage { cost: Some(0.0), ..Usage::default() },
        Bill::Unknown => Usage::default(),
    };
    Ok(Reply { finish_reason, usage, ..Reply::default() })
}

/// The one rule, for every provider, by which a reply is broken and so not the model's. `may_be_empty` is for a
/// continuation or a stop sequence, which can end a reply before its first word.
pub fn check_is_whole(reply: &Reply, may_be_empty: bool) -> Result<(), Fault> {
    let reason = reply.finish_reason.as_str();
    let is_empty = reply.text.trim().is_empty() && reply.reasoning.trim().is_empty();
    let fences = reply.text.lines().filter(|line| line.trim_start().starts_with("```")).count();
    let problem = match reason {
        _ if Finish::of(reason) == Finish::Broken => format!("the provider broke the reply off (`{reason}`)"),
        "" | "stop" if is_empty && !may_be_empty => "the reply is empty".to_owned(),
        "" if fences % 2 == 1 && !reply.text.trim_end().ends_with("```") && !may_be_empty => {
            "the reply ends inside its code, and has no finish reason".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Fault::new(FaultKind::Transient, problem))
}

/// Merges objects field by field. A null removes the field, so builders write `None` for what is not to be sent.
fn merge(target: &mut Map<String, Value>, fields: &Map<String, Value>) {
    for (name, value) in fields {
        match value {
            Value::Null => drop(target.shift_remove(name)),
            Value::Object(inner) => {
                let mut merged = target.get(name).and_then(Value::as_object).cloned().unwrap_or_default();
                merge(&mut merged, inner);
                target.insert(name.clone(), merged.into());
            }
            _ => drop(target.insert(name.clone(), value.clone())),
        }
    }
}

/// What a plain-completion model is to continue.
fn plain_prompt(request: &Request) -> String {
    let joined = || request.messages.iter().map(|message| message.content.as_str()).collect::<Vec<_>>().join("\n\n");
    request.prefix.clone().unwrap_or_else(joined)
}

fn stop_sequences(request: &Request, completion: bool) -> impl Iterator<Item = &String> {
    request.stops(completion).iter().filter(|stop| !stop.is_empty())
}

fn non_empty<T>(items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(items.collect::<Vec<_>>()).filter(|items| !items.is_empty())
}

/// Servers keep seeds in 32 bits, some of them signed.
fn seed(request: &Request) -> u64 {
    request.seed & 0x7fff_ffff
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn count(value: &Value) -> u64 {
    // The cap keeps sums of nonsense from overflowing.
    value.as_u64().unwrap_or(0).min(u32::MAX.into())
}

/// Finds an error that came with a successful status.
fn check_error(response: &Value) -> Result<(), Fault> {
    let response = response.get(0).unwrap_or(response);
    if response["error"].is_null() && response["object"] != "error" { Ok(()) } else { Err(Fault::from_body(response)) }
}

fn malformed(response: &Value) -> Fault {
    Fault::new(FaultKind::Transient, format!("the response holds no finished reply: {response}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_responses_give_a_finished_reply_or_a_fault() {
        let examples = [
            r#"{"model":"m","choices":[{"message":{"content":"<think>é</think>a\nEND\ud83d","refusal":null},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":2,"total_tokens":20,"cost":0.1,"prompt_tokens_details":{"cached_tokens":1}}}"#,
            r#"{"choices":[{"message":{"content":[{"thinking":[{"text":"a"}]},{"text":"b"}]},"native_finish_reason":"MAX_TOKENS"}]}"#,
            r#"{"content":[{"thinking":"a"},{"text":"b"}],"stop_reason":"max_tokens","usage":{"input_tokens":1,"cache_read_input_tokens":2,"output_tokens":3}}"#,
            r#"{"message":{"content":"a","thinking":"b"},"done":true,"done_reason":"stop","prompt_eval_count":2048,"eval_count":1}"#,
            r#"[{"error":{"code":"429","type":"rate_limit_error","message":"Unsupported: seed","details":[{"retryDelay":"1.5s"}],"metadata":{"raw":"{\"error\":1}"}}}]"#,
            "data: {\"type\":\"message_start\",\"message\":{\"usage\":{\"input_tokens\":1}}}\n\
             data: {\"type\":\"message_delta\",\"delta\":{\"text\":\"a\",\"stop_reason\":\"end_turn\"}}\n\
             data: {\"type\":\"message_stop\"}\n",
        ];
        let mut request = Request::default();
        request.sampling.stop = vec!["END".to_owned()];
        crate::fuzz::bytes(&examples, |input| {
            let Ok(response) = crate::endpoint::parse(input).or_else(|_| anthropic::join_stream(input)) else { return };
            for provider in [Provider::Compat, Provider::Anthropic, Provider::Ollama] {
                let wire = Wire { provider, model: "m".to_owned(), settings: ModelSettings::default() };
                match wire.reply(&request, Map::new(), Ok(&response)) {
                    Ok(reply) => {
                        assert!(!reply.finish_reason.is_empty() && !reply.text.contains("END"));
                        assert!(reply.usage.cost.is_none_or(|cost| cost.is_finite() && cost >= 0.0));
                    }
                    Err(fault) => assert!(fault.retry_after.is_none()),
                }
            }
            assert!(Fault::from_response(429, &Default::default(), &response).message.starts_with("HTTP 429"));
        });
    }

    #[test]
    fn only_a_refusal_drops_a_field() {
        let body = json!({"max_tokens": 1, "temperature": 0, "top_p": 1, "seed": 1});
        for (message, field) in [
            ("Unsupported value: 'temperature' does not support 0.0 with this model.", Some("temperature")),
            ("`temperature` is deprecated for this model.", Some("temperature")),
            ("`temperature` and `top_p` cannot both be specified for this model.", Some("top_p")),
            ("Invalid JSON payload received. Unknown name \"seed\"", Some("seed")),
            ("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", Some("max_tokens")),
            ("max_tokens above 8192 is not supported", None),
            ("temperature: range: 0..1", None),
            ("Unsupported parameter: 'stop'", None),
        ] {
            assert_eq!(
                refused_field(&Fault::new(FaultKind::Rejected, message), body.as_object().unwrap()),
                field,
                "{message}"
            );
        }
    }
}
