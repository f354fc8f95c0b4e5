//! Anthropic's Messages API.

use assayist_core::{Finish, Reply, Request, Role, Usage};
use serde_json::{Map, Value, json};

use super::{check_error, count, malformed, non_empty, stop_sequences, text};
use crate::endpoint::parse;
use crate::fault::{Fault, FaultKind};

/// Above this, a reply can take over ten minutes, after which an idle connection is dropped.
pub const MOST_TOKENS_UNSTREAMED: u32 = 21_333;

pub(super) fn fields(request: &Request) -> Value {
    let sampling = &request.sampling;
    let (system, messages): (Vec<_>, Vec<_>) =
        request.messages.iter().partition(|message| message.role == Role::System);
    let mut fields = json!({
        "system": non_empty(system.iter().map(|message| message.content.as_str())).map(|parts| parts.join("\n\n")),
        "messages": messages,
        "max_tokens": sampling.max_tokens,
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        // It refuses blank ones, which are applied to the reply instead.
        "stop_sequences": non_empty(stop_sequences(request, false).filter(|stop| !stop.trim().is_empty())),
    });
    match sampling.reasoning_effort.as_deref() {
        None => {}
        Some("none") => fields["thinking"] = json!({"type": "disabled"}),
        Some(effort) => {
            fields["thinking"] = json!({"type": "adaptive", "display": "summarized"});
            fields["output_config"] = json!({"effort": effort});
            // Thinking rules out a temperature.
            fields["temperature"] = Value::Null;
        }
    }
    fields
}

/// Rewrites adaptive thinking for the models that take only a budget of tokens, which must be below `max_tokens`.
pub(super) fn think_on_a_budget(body: &mut Map<String, Value>, request: &Request) {
    const LEAST_BUDGET: u32 = 1024;
    let quarters = match request.sampling.reasoning_effort.as_deref() {
        Some("minimal" | "low") => 1,
        Some("medium") => 2,
        _ => 3,
    };
    let budget = (request.sampling.max_tokens / 4 * quarters).max(LEAST_BUDGET);
    let budget =
        body.get("thinking").and_then(|thinking| thinking.get("budget_tokens")).cloned().unwrap_or(budget.into());
    body.insert("thinking".to_owned(), json!({"type": "enabled", "budget_tokens": budget}));
    body.shift_remove("output_config");
}

pub(super) fn reply(response: &Value) -> Result<Reply, Fault> {
    check_error(response)?;
    let (Some(blocks), Some(stop_reason)) = (response["content"].as_array(), response["stop_reason"].as_str()) else {
        return Err(malformed(response));
    };
    let finish_reason = match stop_reason {
        "end_turn" | "stop_sequence" => "stop".to_owned(),
        // A classifier's, not the model's own words.
        "refusal" => Finish::filter_reason(stop_reason),
        reason if Finish::is_token_limit(reason) => "length".to_owned(),
        reason => reason.to_owned(),
    };
    Ok(Reply {
        text: blocks.iter().map(|block| text(&block["text"])).collect(),
        reasoning: blocks.iter().map(|block| text(&block["thinking"])).collect(),
        finish_reason,
        usage: usage(&response["usage"]),
        ..Reply::default()
    })
}

pub fn usage(usage: &Value) -> Usage {
    let cached_tokens = count(&usage["cache_read_input_tokens"]);
    let cache_write_tokens = count(&usage["cache_creation_input_tokens"]);
    Usage {
        input_tokens: count(&usage["input_tokens"]) + cache_write_tokens + cached_tokens,
        cached_tokens,
        cache_write_tokens,
        hour_cache_write_tokens: count(&usage["cache_creation"]["ephemeral_1h_input_tokens"]),
        output_tokens: count(&usage["output_tokens"]),
        reasoning_tokens: count(&usage["output_tokens_details"]["thinking_tokens"]),
        cost: None,
    }
}

/// Joins the events of a stream into the message that an unstreamed request would have returned.
pub fn join_stream(stream: &[u8]) -> Result<Value, Fault> {
    let (mut answer, mut thinking) = (String::new(), String::new());
    let mut message = json!({"usage": {}});
    for data in stream.split(|&byte| byte == b'\n').filter_map(|line| line.strip_prefix(b"data:")) {
        let event = parse(data)?;
        check_error(&event).map_err(|fault| if message["model"].is_null() { fault } else { fault.maybe_billed() })?;
        answer += &text(&event["delta"]["text"]);
        thinking += &text(&event["delta"]["thinking"]);
        let usage = event.get("message").unwrap_or(&event)["usage"].as_object();
        for (name, tokens) in usage.into_iter().flatten().filter(|(_, tokens)| !tokens.is_null()) {
            message["usage"][name] = tokens.clone();
        }
        match event["type"].as_str() {
            Some("message_start") => message["model"] = event["message"]["model"].clone(),
            Some("message_delta") => message["stop_reason"] = event["delta"]["stop_reason"].clone(),
            Some("message_stop") => {
                message["content"] = json!([{"thinking": thinking}, {"text": answer}]);
                return Ok(message);
            }
            _ => {}
        }
    }
    Err(Fault::new(FaultKind::Transient, "the stream ended before the reply did").maybe_billed())
}
