use assayist_core::{Message, Request, Role};
use assayist_models::Options;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::mock::chat_completion;
use crate::support::{ask, request};

fn record(rows: &[Value]) -> (NamedTempFile, String) {
    let file = NamedTempFile::with_suffix(".jsonl").unwrap();
    std::fs::write(&file, rows.iter().map(|row| format!("{row}\n")).collect::<String>()).unwrap();
    let spec = format!("replay:{}", file.path().display());
    (file, spec)
}

fn wanted(task: &str, variant: &str, repeat: u32) -> Request {
    Request { task_ids: vec![task.to_owned()], variant: variant.to_owned(), repeat, ..request(0) }
}

fn error_of(spec: &str) -> String {
    format!("{:#}", assayist_models::open(spec, &Options::default()).err().unwrap())
}

#[test]
fn sample_rows_are_found_by_task_variant_and_repeat() {
    let (_file, spec) = record(&[
        json!({"task_id": "a", "response": "<think>hm</think>first"}),
        json!({"task_id": "a", "variant": "lv", "solution": "s = '```'\n", "response": "unused", "prompt": "task 0\n"}),
        json!({"task_id": "a", "completion": "second", "finish_reason": "length"}),
        json!({"task_id": "a", "variant": "us", "response": "x", "prompt": "another wording"}),
        json!({"task_id": 7, "response": "repaired", "turn": 1}),
    ]);
    let reply = |request| ask(&spec, &Options::default(), request);
    let first = reply(wanted("a", "original", 0)).unwrap();
    assert_eq!((&*first.text, &*first.reasoning, first.continues_prefix), ("first", "hm", false));
    let second = reply(wanted("a", "original", 1)).unwrap();
    assert_eq!((&*second.text, &*second.finish_reason, second.continues_prefix), ("second", "length", true));
    assert_eq!(reply(wanted("a", "lv", 0)).unwrap().text, "````\ns = '```'\n````\n");
    assert!(reply(wanted("a", "original", 2)).unwrap_err().contains("no reply number 3 to a"));
    assert!(reply(wanted("a", "us", 0)).unwrap_err().contains("another wording"));
    let mut repair = wanted("7", "original", 0);
    assert!(reply(repair.clone()).is_err());
    repair.messages.push(Message::new(Role::Assistant, "wrong"));
    assert_eq!(reply(repair).unwrap().text, "repaired");
}

#[test]
fn batch_output_is_read() {
    let line = |id, status, body| json!({"id": "x", "custom_id": id, "response": {"status_code": status, "body": body}, "error": null});
    let (_file, spec) = record(&[
        line("1", 200, chat_completion("code", "stop")),
        line("2", 200, chat_completion("", "length")),
        line("3", 500, json!({"error": {"message": "oops"}})),
        json!({"custom_id": "4", "response": null, "error": {"code": "batch_expired", "message": "expired"}}),
    ]);
    let reply = |task| ask(&spec, &Options::default(), wanted(task, "original", 0));
    let paid = reply("1").unwrap();
    assert_eq!((&*paid.text, paid.usage.output_tokens, paid.usage.cost), ("code", 5, Some(0.0)));
    assert_eq!(reply("2").unwrap().finish_reason, "length");
    assert_eq!((reply("3"), reply("4")), (Err("HTTP 500: oops".into()), Err("expired".into())));
}

#[test]
fn an_error_row_is_no_reply_and_a_filtered_one_is_kept() {
    let (_file, spec) = record(&[
        json!({"task_id": "a", "response": null, "error": {"code": "batch_expired"}}),
        json!({"task_id": "b", "outcome": "provider_error", "finish_reason": "content_filter"}),
        json!({"task_id": "c", "response": "code", "error": "another harness's verdict"}),
    ]);
    let reply = |task| ask(&spec, &Options::default(), wanted(task, "original", 0));
    assert!(reply("a").unwrap_err().contains("provider's error"));
    assert_eq!([reply("b").unwrap().finish_reason, reply("c").unwrap().text], ["content_filter", "code"]);
}

#[test]
fn models_are_never_mixed_up_as_repeats() {
    let (_file, spec) = record(&["m1", "m2"].map(|model| json!({"task_id": "a", "model": model, "response": model})));
    assert!(error_of(&spec).contains("m1, m2; choose one"));
    assert!(error_of(&format!("{spec}#m3")).contains("no replies of `m3`"));
    assert_eq!(ask(&format!("{spec}#m2"), &Options::default(), wanted("a", "original", 0)).unwrap().text, "m2");
}

#[test]
fn a_bad_recording_is_named_with_its_line() {
    let row = json!({"task_id": "a", "repeat": 0, "response": "x"});
    for (second, cause) in [
        (json!({"task_id": "b"}), "no `solution`"),
        (json!({"response": "x"}), "no `task_id`"),
        (row.clone(), "as line 1"),
    ] {
        let error = error_of(&record(&[row.clone(), second]).1);
        assert!(error.contains("line 2") && error.contains(cause), "{error}");
    }
}
