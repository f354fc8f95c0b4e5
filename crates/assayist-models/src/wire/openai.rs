//! Chat Completions and plain completions, which every provider but Anthropic and Ollama speaks.

use assayist_core::{Finish, Reply, Request, Usage};
use serde_json::{Value, json};

use super::{check_error, count, malformed, non_empty, plain_prompt, seed, stop_sequences, text};
use crate::fault::Fault;
use crate::provider::Provider;

/// OpenAI takes no more; the others are applied to the reply.
const MOST_STOP_SEQUENCES: usize = 4;

pub(super) fn fields(provider: Provider, request: &Request, completion: bool) -> Value {
    let sampling = &request.sampling;
    let most_stops = if provider == Provider::Compat { usize::MAX } else { MOST_STOP_SEQUENCES };
    let mut fields = json!({
        "messages": (!completion).then_some(&request.messages),
        "prompt": completion.then(|| plain_prompt(request)),
        // Some servers stream unless they are told not to.
        "stream": (provider == Provider::Compat).then_some(false),
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "stop": non_empty(stop_sequences(request, completion).take(most_stops)),
    });
    let limit = if provider == Provider::OpenAi && !completion { "max_completion_tokens" } else { "max_tokens" };
    fields[limit] = json!(sampling.max_tokens);
    if matches!(provider, Provider::OpenAi | Provider::Compat) {
        fields["seed"] = json!(seed(request));
    }
    if provider == Provider::Compat && sampling.temperature > 0.0 {
        // Otherwise the server's or the model's own default applies, unrecorded.
        fields["top_p"] = json!(sampling.top_p.unwrap_or(1.0));
    }
    if provider == Provider::OpenRouter {
        fields["reasoning"] = json!(sampling.reasoning_effort.as_ref().map(|effort| json!({"effort": effort})));
        // By default it drops settings that a host lacks, and cuts the middle out of long prompts.
        fields["provider"] = json!({"require_parameters": true});
        fields["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    } else {
        fields["reasoning_effort"] = json!(sampling.reasoning_effort);
    }
    fields
}

pub fn reply(response: &Value) -> Result<Reply, Fault> {
    check_error(response)?;
    let choice = &response["choices"][0];
    check_error(choice)?;
    let message = &choice["message"];
    let reasoning = ["reasoning_content", "reasoning"].map(|name| text(&message[name]));
    let mut reply = Reply {
        reasoning: reasoning.into_iter().find(|text| !text.is_empty()).unwrap_or_default(),
        finish_reason: text(&choice["finish_reason"]),
        usage: usage(&response["usage"]),
        ..Reply::default()
    };
    match message.get("content").unwrap_or(&choice["text"]) {
        Value::Array(parts) => {
            for part in parts {
                reply.text += &text(&part["text"]);
                reply
                    .reasoning
                    .extend(part["thinking"].as_array().into_iter().flatten().map(|part| text(&part["text"])));
            }
        }
        content => reply.text = text(content),
    }
    if let Some(refusal) = message["refusal"].as_str().filter(|refusal| !refusal.is_empty() && reply.text.is_empty()) {
        (reply.text, reply.finish_reason) = (refusal.to_owned(), "refusal".to_owned());
    }
    let failed = ["error", "abort", "insufficient_system_resource"].contains(&reply.finish_reason.as_str());
    if failed || (reply.finish_reason.is_empty() && reply.text.is_empty()) {
        return Err(malformed(response));
    }
    if Finish::of(&reply.finish_reason) == Finish::CutOff
        || Finish::of(&text(&choice["native_finish_reason"])) == Finish::CutOff
    {
        reply.finish_reason = "length".to_owned();
    }
    Ok(reply)
}

fn usage(usage: &Value) -> Usage {
    let (input_tokens, listed) = (count(&usage["prompt_tokens"]), count(&usage["completion_tokens"]));
    // Gemini bills thinking as output, but counts it only in the total.
    let unlisted = count(&usage["total_tokens"]).saturating_sub(input_tokens + listed);
    Usage {
        input_tokens,
        cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
        output_tokens: listed + unlisted,
        reasoning_tokens: count(&usage["completion_tokens_details"]["reasoning_tokens"]).max(unlisted),
        cost: usage["cost"].as_f64().filter(|cost| *cost >= 0.0),
    }
}

/// The response in one line of a batch's output or error file.
pub fn batch_response(line: &Value) -> Result<&Value, Fault> {
    check_error(line)?;
    let response = &line["response"];
    match response["status_code"].as_u64().and_then(|status| u16::try_from(status).ok()) {
        Some(200) | None => Ok(&response["body"]),
        Some(status) => Err(Fault::from_response(status, &Default::default(), &response["body"])),
    }
}
