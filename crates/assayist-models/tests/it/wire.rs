//! What each provider is sent, and how its replies are read.

use assayist_core::{Message, Reply, Request, Role, Usage};
use assayist_models::Options;
use serde_json::{Value, json};

use crate::mock::{Mock, Received, chat_completion, ok, response};
use crate::support::{Notebook, ask, key, options, request, requests};

fn exchange(
    spec: &str,
    request: Request,
    body: Value,
    adjust: impl FnOnce(&mut Options),
) -> (Received, Result<Reply, String>) {
    let mock = Mock::start(move |_| ok(&body));
    let mut options = options(&mock);
    if spec.starts_with("compat:") {
        options.settings.base_url = None;
    }
    adjust(&mut options);
    let reply = ask(&spec.replace("URL", &mock.url), &options, request);
    (mock.received().remove(0), reply)
}

fn usage(input_tokens: u64, cached_tokens: u64, output_tokens: u64, reasoning_tokens: u64) -> Usage {
    Usage { input_tokens, cached_tokens, output_tokens, reasoning_tokens, ..Usage::default() }
}

#[test]
fn openai() {
    let mut body = chat_completion("code", "stop");
    body["model"] = json!("m-2026");
    body["usage"] = json!({"prompt_tokens": 10, "completion_tokens": 7, "total_tokens": 17,
        "prompt_tokens_details": {"cached_tokens": 4, "cache_write_tokens": 3}, "completion_tokens_details": {"reasoning_tokens": 5}});
    let (received, reply) = exchange("openai:m", request(0), body, |_| {});
    assert_eq!(received.route, "POST /v1/chat/completions");
    assert_eq!(received.headers["authorization"], format!("Bearer {}", key()));
    assert_eq!(received.json()["messages"], json!([{"role": "user", "content": "task 0"}]));
    let reply = reply.unwrap();
    assert_eq!(
        (&*reply.text, reply.greedy, reply.usage),
        ("code", true, Usage { cache_write_tokens: 3, ..usage(10, 4, 7, 5) })
    );
    assert_eq!(
        reply.sent,
        json!({"model": "m", "temperature": 0.0, "max_completion_tokens": 4096, "seed": i32::MAX, "served_model": "m-2026"})
    );
}

#[test]
fn anthropic() {
    let mut request = request(0);
    request.messages.insert(0, Message::new(Role::System, "be brief"));
    request.sampling.reasoning_effort = Some("high".into());
    let body = json!({"content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "co"}, {"type": "text", "text": "de"}],
        "stop_reason": "max_tokens",
        "usage": {"input_tokens": 1, "cache_creation_input_tokens": 2, "cache_read_input_tokens": 4, "output_tokens": 9,
                  "cache_creation": {"ephemeral_1h_input_tokens": 1},
                  "output_tokens_details": {"thinking_tokens": 6}}});
    let (received, reply) = exchange("anthropic:m", request, body, |_| {});
    assert_eq!((&*received.route, &*received.headers["x-api-key"]), ("POST /v1/messages", &*key()));
    assert_eq!(received.headers["anthropic-version"], "2023-06-01");
    assert_eq!(
        received.json(),
        json!({"model": "m", "system": "be brief", "messages": [{"role": "user", "content": "task 0"}], "max_tokens": 4096,
               "thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": "high"}})
    );
    let reply = reply.unwrap();
    assert_eq!((&*reply.text, &*reply.reasoning, &*reply.finish_reason), ("code", "hm", "length"));
    assert_eq!(
        (reply.greedy, reply.usage),
        (false, Usage { cache_write_tokens: 2, hour_cache_write_tokens: 1, ..usage(7, 4, 9, 6) })
    );
}

#[test]
fn a_long_anthropic_reply_is_streamed_and_a_broken_stream_is_retried() {
    let mock = Mock::start(|received| {
        let mut events = vec![
            json!({"type": "message_start", "message": {"usage": {"input_tokens": 3, "output_tokens": 1}}}),
            json!({"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "hm"}}),
            json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": "co"}}),
            json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": "de"}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": null, "output_tokens": 8}}),
            json!({"type": "message_stop"}),
        ];
        match received.number {
            0 => events[3] = json!({"type": "error", "error": {"type": "overloaded_error"}}),
            1 => events.truncate(3),
            _ => {}
        }
        ok(events.iter().map(|event| format!("event: any\ndata: {event}\n\n")).collect::<String>())
    });
    let (mut request, mut options) = (request(0), options(&mock));
    request.sampling.max_tokens = 32_000;
    options.settings.retries = Some(2);
    let reply = ask("anthropic:m", &options, request).unwrap();
    assert_eq!((&*reply.text, &*reply.reasoning, &*reply.finish_reason), ("code", "hm", "stop"));
    assert_eq!((reply.usage, mock.received().len()), (usage(3, 0, 8, 0), 3));
    assert_eq!(mock.received()[0].json()["stream"], true);
}

#[test]
fn gemini_thinking_is_billed_though_not_listed() {
    let body = json!({"choices": [{"message": {"role": "assistant"}, "finish_reason": "length"}],
                      "usage": {"prompt_tokens": 10, "completion_tokens": 0, "total_tokens": 110}});
    let reply = exchange("gemini:m", request(0), body, |_| {}).1.unwrap();
    assert_eq!((&*reply.text, &*reply.finish_reason, reply.usage), ("", "length", usage(10, 0, 100, 100)));
}

#[test]
fn ollama_is_told_not_to_shorten() {
    let mut long = request(0);
    long.messages[0].content = "x".repeat(40_000);
    let body = json!({"message": {"content": "code", "thinking": "hm"}, "done": true, "done_reason": "length",
                      "prompt_eval_count": 9000, "eval_count": 4});
    let (received, reply) = exchange("ollama:m:7b", long, body, |_| {});
    let sent = received.json();
    assert_eq!((&*received.route, &sent["truncate"], &sent["shift"]), ("POST /api/chat", &json!(false), &json!(false)));
    assert_eq!((&sent["options"]["num_ctx"], &sent["options"]["num_predict"]), (&json!(32768), &json!(4096)));
    let neutral = ["presence_penalty", "frequency_penalty", "min_p", "typical_p"].map(|name| &sent["options"][name]);
    assert_eq!(neutral, [0.0, 0.0, 0.0, 1.0]);
    let reply = reply.unwrap();
    assert_eq!((&*reply.text, &*reply.reasoning, &*reply.finish_reason), ("code", "hm", "length"));
    assert_eq!((reply.greedy, reply.usage), (true, usage(9000, 0, 4, 0)));
}

#[test]
fn openrouter_may_neither_drop_settings_nor_compress() {
    let mut body = chat_completion("code", "stop");
    body["provider"] = json!("Host");
    body["usage"]["cost"] = json!(0.25);
    let pin =
        |options: &mut Options| drop(options.settings.extra_body.insert("provider".into(), json!({"order": ["Host"]})));
    let (received, reply) = exchange("openrouter:org/m", request(0), body, pin);
    assert_eq!(received.json()["provider"], json!({"require_parameters": true, "order": ["Host"]}));
    assert_eq!(received.json()["plugins"], json!([{"id": "context-compression", "enabled": false}]));
    let reply = reply.unwrap();
    assert_eq!((reply.usage.cost, &reply.sent["served_by"]), (Some(0.25), &json!("Host")));
}

#[test]
fn plain_completion_continues_the_prefix() {
    let mut request = Request { prefix: Some("def f():\n".into()), ..request(0) };
    request.sampling.stop = vec!["\ndef ".into()];
    let body = json!({"choices": [{"text": "    return 1\ndef g(", "finish_reason": "length"}]});
    let (received, reply) = exchange("compat:m@URL/v1", request.clone(), body, |it| it.settings.completion = true);
    assert_eq!((&*received.route, &received.json()["prompt"]), ("POST /v1/completions", &json!("def f():\n")));
    let reply = reply.unwrap();
    assert_eq!((&*reply.text, &*reply.finish_reason, reply.continues_prefix), ("    return 1", "stop", true));

    let body = json!({"response": "    return 2", "done": true, "done_reason": "stop"});
    let (received, reply) = exchange("ollama:m", request, body, |it| it.settings.completion = true);
    assert_eq!((&*received.route, &received.json()["raw"]), ("POST /api/generate", &json!(true)));
    assert_eq!(reply.unwrap().text, "    return 2");
}

#[test]
fn reasoning_is_kept_apart_wherever_it_arrives() {
    for message in [
        json!({"content": "code", "reasoning": "hm"}),
        json!({"content": "code", "reasoning_content": "hm", "reasoning": null}),
        json!({"content": "<think>\nhm\n</think>\n\ncode"}),
        json!({"content": "<think>hm</think>code", "reasoning_content": "hm"}),
        json!({"content": [{"type": "thinking", "thinking": [{"text": "hm"}]}, {"type": "text", "text": "code"}]}),
    ] {
        let body = json!({"choices": [{"message": message, "finish_reason": "stop"}]});
        let reply = exchange("compat:m@URL/v1", request(0), body, |_| {}).1.unwrap();
        assert_eq!((&*reply.text, &*reply.reasoning), ("code", "hm"), "{message}");
    }
}

#[test]
fn a_refusal_is_a_reply() {
    let body = json!({"choices": [{"message": {"content": null, "refusal": "No."}, "finish_reason": "stop"}]});
    let reply = exchange("openai:m", request(0), body, |_| {}).1.unwrap();
    assert_eq!((&*reply.text, &*reply.finish_reason), ("No.", "refusal"));
}

#[test]
fn a_refused_temperature_is_dropped_once_and_recorded() {
    let mock = Mock::start(|received| match received.json().get("temperature") {
        Some(_) => {
            response(400, "", json!({"error": {"message": "Unsupported value: 'temperature' does not support 0.0"}}))
        }
        None => ok(chat_completion("code", "stop")),
    });
    let notebook = Notebook::default();
    notebook.ask("openai:m", &Options { concurrency: Some(1), ..options(&mock) }, &requests(3)).unwrap();
    let reply = notebook.reply(0).unwrap();
    assert_eq!((reply.greedy, reply.sent.get("temperature"), mock.received().len()), (false, None, 4));
    assert!(notebook.statuses.lock().unwrap()[0].contains("not greedy"));
}

#[test]
fn a_shortened_prompt_is_an_error() {
    let mut long = request(0);
    long.messages[0].content = "one two three four ".repeat(1000);
    let outcome = |prompt_tokens: u64, context_length| {
        let mut body = chat_completion("code", "stop");
        body["usage"]["prompt_tokens"] = json!(prompt_tokens);
        body["system_fingerprint"] = json!("fp_ollama");
        exchange("compat:m@URL/v1", long.clone(), body, |it| it.settings.context_length = context_length).1
    };
    assert!(outcome(3000, None).unwrap_err().contains("shortened the prompt"));
    assert!(outcome(4098, None).is_err(), "half of a window of 8192");
    assert!(outcome(4094, Some(4096)).is_err(), "the window moved on while the reply was written");
    assert!(outcome(4010, None).is_ok());
    assert!(outcome(2048, Some(32_768)).is_ok(), "a server may leave cached tokens out of its count");
}

#[test]
fn bad_settings_are_found_before_any_request() {
    let mock = Mock::start(|_| String::new());
    let error = |spec: &str, adjust: fn(&mut Options)| {
        let mut options = options(&mock);
        adjust(&mut options);
        format!("{:#}", assayist_models::open(spec, &options).err().unwrap())
    };
    assert!(
        error("openai:m", |it| it.settings.api_key_env = Some("ASSAYIST_UNSET".into())).contains("set ASSAYIST_UNSET")
    );
    assert!(!error("openai:m", |it| it.settings.api_key_env = Some("sk-pasted".into())).contains("sk-pasted"));
    assert!(error("openai:m", |it| it.settings.timeout = Some(f64::NAN)).contains("timeout"));
    assert!(error("openai:m", |it| it.settings.base_url = Some("host:80".into())).contains("base_url"));
    assert!(error("gemini:m", |it| it.batch = true).contains("no batch API"));
    assert!(error("anthropic:m", |it| it.settings.completion = true).contains("no plain completion"));
    assert!(mock.received().is_empty());
}

#[test]
fn openrouter_adds_the_hosts_bill_only_with_the_users_own_key() {
    for (is_byok, cost) in [(true, 2.25), (false, 0.25)] {
        let mut body = chat_completion("code", "stop");
        body["usage"] = json!({"cost": 0.25, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 2.0}});
        assert_eq!(exchange("openrouter:m", request(0), body, |_| {}).1.unwrap().usage.cost, Some(cost));
    }
}

#[test]
fn a_model_without_adaptive_thinking_gets_a_budget() {
    for refusal in
        ["adaptive thinking is not supported on this model", "This model does not support the effort parameter."]
    {
        let mock = Mock::start(move |received| match received.json()["thinking"]["type"].as_str() {
            Some("enabled") => ok(json!({"content": [{"text": "code"}], "stop_reason": "end_turn"})),
            _ => response(400, "", json!({"error": {"type": "invalid_request_error", "message": refusal}})),
        });
        let mut request = request(0);
        request.sampling.reasoning_effort = Some("medium".into());
        let sent = ask("anthropic:m", &options(&mock), request).unwrap().sent;
        assert_eq!(
            (&sent["thinking"], sent.get("output_config")),
            (&json!({"type": "enabled", "budget_tokens": 2048}), None)
        );
    }
}
