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
    let native_reason = text(&choice["native_finish_reason"]);
    let reasons = [&native_reason, &reply.finish_reason];
    // A proxy passes on Anthropic's word for its classifier.
    let filter = reasons.into_iter().find(|reason| *reason == "refusal" || Finish::of(reason) == Finish::Filtered);
    if let Some(word) = filter {
        reply.finish_reason = Finish::filter_reason(word);
    } else if reasons.into_iter().any(|reason| Finish::is_token_limit(reason)) {
        reply.finish_reason = "length".to_owned();
    } else if let Some(refusal) = message["refusal"].as_str().filter(|words| !words.is_empty() && reply.text.is_empty())
    {
        (reply.text, reply.finish_reason) = (refusal.to_owned(), "refusal".to_owned());
    } else if !choice.is_object() {
        return Err(malformed(response));
    }
    Ok(reply)
}

pub(super) fn usage(usage: &Value) -> Usage {
    let dollars = |amount: &Value| amount.as_f64().filter(|amount| *amount >= 0.0);
    let fee = dollars(&usage["cost"]);
    // With the user's own key for the host, OpenRouter's `cost` is only its fee.
    let cost = if usage["is_byok"] == true {
        dollars(&usage["cost_details"]["upstream_inference_cost"]).map(|upstream| upstream + fee.unwrap_or(0.0))
    } else {
        fee
    };
    let (input_tokens, listed) = (count(&usage["prompt_tokens"]), count(&usage["completion_tokens"]));
    // Gemini bills thinking as output, but counts it only in the total.
    let unlisted = count(&usage["total_tokens"]).saturating_sub(input_tokens + listed);
    Usage {
        input_tokens,
        cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
        cache_write_tokens: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        hour_cache_write_tokens: 0,
        output_tokens: listed + unlisted,
        reasoning_tokens: count(&usage["completion_tokens_details"]["reasoning_tokens"]).max(unlisted),
        cost: cost.filter(|cost| cost.is_finite()),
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
