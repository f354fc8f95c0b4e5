//! Ollama's own API. Its OpenAI-compatible one cannot set the context window, and cuts long prompts without a word.

use assayist_core::{Reply, Request, Usage};
use serde_json::{Value, json};

use super::{check_error, count, malformed, non_empty, plain_prompt, seed, shortening, stop_sequences, text};
use crate::ModelSettings;
use crate::fault::{Fault, REPETITION};

pub(super) fn fields(request: &Request, settings: &ModelSettings) -> Value {
    let sampling = &request.sampling;
    let completion = settings.completion;
    json!({
        "messages": (!completion).then_some(&request.messages),
        "prompt": completion.then(|| plain_prompt(request)),
        "raw": completion.then_some(true),
        "stream": false,
        "truncate": false,
        "shift": false,
        "think": sampling.reasoning_effort.as_deref().map(|effort| if effort == "none" { json!(false) } else { json!(effort) }),
        "options": {
            "num_ctx": settings.context_length.map_or_else(|| window_for(request, completion), u64::from),
            "num_predict": sampling.max_tokens,
            "temperature": sampling.temperature,
            "seed": seed(request),
            "stop": non_empty(stop_sequences(request, settings.completion)),
            // Neutral values, since its defaults and a model's own change even greedy replies.
            "top_p": sampling.top_p.unwrap_or(1.0),
            "top_k": 0,
            "min_p": 0.0,
            "typical_p": 1.0,
            "repeat_penalty": 1.0,
            "presence_penalty": 0.0,
            "frequency_penalty": 0.0,
        },
    })
}

/// Room for the prompt and the longest reply, in few sizes because each new one reloads the model.
fn window_for(request: &Request, completion: bool) -> u64 {
    let prompt_tokens = shortening::prompt(request, completion).len() as u64 / 2;
    (prompt_tokens + u64::from(request.sampling.max_tokens)).next_power_of_two().max(8192)
}

pub(super) fn reply(response: &Value) -> Result<Reply, Fault> {
    check_error(response)?;
    let message = response.get("message").unwrap_or(response);
    let mut reply = Reply {
        text: text(message.get("content").unwrap_or(&response["response"])),
        reasoning: text(&message["thinking"]),
        finish_reason: text(&response["done_reason"]),
        usage: usage(response),
        ..Reply::default()
    };
    let has_written = !(reply.text.is_empty() && reply.reasoning.is_empty());
    if response["done"] == false && has_written {
        // This is how it ends a model that repeats one token.
        REPETITION.clone_into(&mut reply.finish_reason);
    } else if response["done"] != true || matches!(reply.finish_reason.as_str(), "load" | "unload") {
        return Err(malformed(response));
    }
    Ok(reply)
}

pub(super) fn usage(response: &Value) -> Usage {
    Usage {
        input_tokens: count(&response["prompt_eval_count"]),
        output_tokens: count(&response["eval_count"]),
        ..Usage::default()
    }
}
