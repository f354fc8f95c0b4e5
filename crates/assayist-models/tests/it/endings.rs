//! Whose fault a bad ending is, and what it cost: one rule for every provider.

use assayist_core::Finish;
use serde_json::{Value, json};

use crate::mock::{Mock, chat_completion, ok, response};
use crate::support::{Notebook, options, requests};

/// The ledger and the number of tries, where a server always answers so and may be asked twice.
fn outcome(spec: &str, answer: String) -> (Notebook, usize) {
    let (mock, notebook) = (Mock::start(move |_| answer.clone()), Notebook::default());
    notebook.ask(spec, &options(&mock), &requests(1)).unwrap();
    (notebook, mock.received().len())
}

fn choice(choice: Value) -> String {
    ok(json!({"choices": [choice]}))
}

#[test]
fn every_filter_is_one_finish_reason_that_keeps_the_providers_word() {
    let error = |status, error| response(status, "", json!({"error": error}));
    for (spec, answer, reason) in [
        ("anthropic:m", ok(json!({"content": [], "stop_reason": "refusal"})), "content_filter: refusal"),
        ("openai:m", ok(chat_completion("def", "content_filter")), "content_filter"),
        ("gemini:m", choice(json!({"finish_reason": "content_filter: RECITATION"})), "content_filter: RECITATION"),
        (
            "openrouter:m",
            choice(json!({"finish_reason": "stop", "native_finish_reason": "SAFETY"})),
            "content_filter: SAFETY",
        ),
        ("openai:m", error(400, json!({"code": "content_filter", "message": "filtered"})), "content_filter"),
        (
            "openrouter:m",
            error(403, json!({"code": 403, "message": "Your input was flagged"})),
            "content_filter: moderation",
        ),
    ] {
        let (notebook, tries) = outcome(spec, answer);
        assert_eq!(
            (&*notebook.reply(0).unwrap().finish_reason, tries, Finish::of(reason)),
            (reason, 1, Finish::Filtered)
        );
    }
}

#[test]
fn a_loop_that_ollama_stops_is_cut_off_and_not_retried() {
    for answer in [
        ok(json!({"message": {"content": "a a a"}, "done": false})),
        response(500, "", json!({"error": "prediction aborted, token repeat limit reached"})),
    ] {
        let (notebook, tries) = outcome("ollama:m", answer);
        let reason = notebook.reply(0).unwrap().finish_reason;
        assert_eq!((Finish::of(&reason), Finish::is_token_limit(&reason), tries), (Finish::CutOff, false, 1));
    }
}

#[test]
fn a_broken_or_empty_reply_is_retried_charged_and_never_the_models() {
    for (spec, answer, tokens) in [
        ("openai:m", ok(chat_completion(" \n", "stop")), Some(5)),
        ("openai:m", ok(chat_completion("half", "error")), Some(5)),
        ("openai:m", choice(json!({"finish_reason": "stop"})), None),
        ("openai:m", choice(json!({"message": {"content": "```python\ndef f(a, "}})), None),
        ("anthropic:m", ok(json!({"content": [], "stop_reason": "end_turn", "usage": {"output_tokens": 2}})), Some(2)),
        (
            "ollama:m",
            ok(json!({"message": {"content": ""}, "done": true, "done_reason": "stop", "eval_count": 1})),
            Some(1),
        ),
        ("openai:m", response(504, "", "gateway timeout"), None),
    ] {
        let (notebook, tries) = outcome(spec, answer.clone());
        assert!(notebook.reply(0).is_err() && tries == 2, "{answer}");
        assert_eq!(*notebook.charges.lock().unwrap(), [tokens; 2], "{answer}");
    }
}

#[test]
fn a_refused_request_costs_nothing_and_thinking_alone_is_the_models() {
    assert!(outcome("openai:m", response(500, "", "oops")).0.charges.lock().unwrap().is_empty());
    assert_eq!(outcome("openai:m", ok(chat_completion("<think>hm</think>", "stop"))).0.texts(), [""]);
}
