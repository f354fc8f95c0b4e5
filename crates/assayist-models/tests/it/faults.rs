//! Servers that fail, in passing or for good.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};
use std::time::{Duration, Instant};

use assayist_models::Options;
use serde_json::json;

use crate::mock::{Mock, chat_completion, ok, response};
use crate::support::{Notebook, ask, key, options, request, requests};

fn code() -> String {
    ok(chat_completion("code", "stop"))
}

fn at_once(concurrency: usize, mock: &Mock) -> Options {
    Options { concurrency: Some(concurrency), ..options(mock) }
}

#[test]
fn requests_are_in_flight_together() {
    let all_here = Barrier::new(8);
    let mock = Mock::start(move |received| {
        all_here.wait();
        ok(chat_completion(received.json()["messages"][0]["content"].as_str().unwrap(), "stop"))
    });
    let notebook = Notebook::default();
    notebook.ask("openai:m", &at_once(8, &mock), &requests(16)).unwrap();
    assert_eq!(notebook.texts(), (0..16).map(|number| format!("task {number}")).collect::<Vec<_>>());
}

#[test]
fn passing_faults_are_retried() {
    let faults = [
        response(500, "", "oops"),
        response(408, "", ""),
        response(529, "", json!({"error": {"type": "overloaded_error"}})),
        ok(json!({"error": {"code": 502, "message": "the host failed"}})),
        ok(json!({"choices": [{"message": {"content": "half"}, "error": {"code": 429}}]})),
        ok(chat_completion("half", "error")),
        ok(json!({"choices": []})),
        ok("<html>"),
        code()[..100].to_owned(),
        String::new(),
    ];
    std::thread::scope(|scope| {
        for fault in &faults {
            scope.spawn(move || {
                let first = fault.clone();
                let mock = Mock::start(move |received| if received.number == 0 { first.clone() } else { code() });
                assert_eq!(ask("openrouter:m", &options(&mock), request(0)).unwrap().text, "code", "{fault}");
                assert_eq!(mock.received().len(), 2, "{fault}");
            });
        }
    });
}

#[test]
fn one_bad_request_does_not_stop_the_others() {
    let mock = Mock::start(|received| match received.json()["messages"][0]["content"].as_str() {
        Some("task 0") => response(400, "", json!({"error": {"message": "too long"}})),
        Some("task 1") => response(500, "", "oops"),
        Some("task 2") => ok("x".repeat(17 << 20)),
        _ => code(),
    });
    let notebook = Notebook::default();
    notebook.ask("openai:m", &options(&mock), &requests(4)).unwrap();
    let errors = ["HTTP 400: too long", "HTTP 500: oops (attempts: 2)", "the reply is larger than 16 MiB"];
    assert_eq!(notebook.texts()[..3], errors.map(|error| format!("error: {error}")));
    assert_eq!((&*notebook.texts()[3], mock.received().len()), ("code", 5));
}

#[test]
fn a_server_that_never_answers_times_out() {
    let mock = Mock::start(|_| {
        std::thread::sleep(Duration::from_secs(3600));
        code()
    });
    let mut options = options(&mock);
    (options.settings.timeout, options.settings.retries) = (Some(0.5), Some(0));
    let notebook = Notebook::default();
    notebook.ask("openai:m", &options, &requests(1)).unwrap();
    assert!(notebook.reply(0).unwrap_err().contains("`timeout`"));
}

#[test]
fn retry_after_is_honoured() {
    let times = Arc::new(Mutex::new(Vec::new()));
    let seen = times.clone();
    let mock = Mock::start(move |received| {
        seen.lock().unwrap().push(Instant::now());
        if received.number == 0 { response(429, "retry-after: 1\r\n", "{}") } else { code() }
    });
    ask("openai:m", &options(&mock), request(0)).unwrap();
    let times = times.lock().unwrap();
    assert!(times[1] - times[0] >= Duration::from_secs(1));
}

#[test]
fn a_rate_limit_lowers_the_concurrency() {
    let (burst, in_flight, most) = (Barrier::new(8), AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let most_seen = most.clone();
    let mock = Mock::start(move |received| {
        if received.number < 8 {
            burst.wait();
            return response(429, "", "{}");
        }
        most_seen.fetch_max(in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(400));
        in_flight.fetch_sub(1, SeqCst);
        code()
    });
    let notebook = Notebook::default();
    notebook.ask("openai:m", &at_once(8, &mock), &requests(8)).unwrap();
    assert_eq!(notebook.texts(), ["code"; 8]);
    assert!(most.load(SeqCst) <= 4);
}

#[test]
fn what_no_retry_can_mend_halts_at_once() {
    for (answer, remedy) in [
        (response(401, "", json!({"error": {"message": "bad key"}})), "check PATH"),
        (response(429, "", json!({"error": {"type": "insufficient_quota"}})), "add credit"),
        (ok(json!({"error": {"code": 402, "message": "no credit"}})), "add credit"),
        (response(404, "", json!({"error": {"code": "model_not_found"}})), "model's name"),
        (response(429, "retry-after: 86400\r\n", "{}"), "wait"),
    ] {
        let mock = Mock::start(move |_| answer.clone());
        let notebook = Notebook::default();
        let halt = notebook.ask("openai:m", &at_once(1, &mock), &requests(5)).unwrap_err();
        assert!(halt.0.contains(remedy), "{halt}");
        assert_eq!((mock.received().len(), notebook.texts().len()), (1, 0), "{halt}");
    }
}

#[test]
fn a_server_that_is_down_halts_the_run() {
    let mock = Mock::start(|_| response(500, "", "down"));
    let mut options = at_once(1, &mock);
    options.settings.retries = Some(0);
    let halt = Notebook::default().ask("openai:m", &options, &requests(100)).unwrap_err();
    assert!(halt.0.contains("keeps failing"), "{halt}");
    assert_eq!(mock.received().len(), 32);
}

#[test]
fn replies_in_flight_are_kept_after_an_interrupt() {
    let notebook = Arc::new(Notebook::default());
    let (interrupted, both_here) = (notebook.clone(), Barrier::new(2));
    let mock = Mock::start(move |_| {
        both_here.wait();
        interrupted.stop.store(true, SeqCst);
        std::thread::sleep(Duration::from_millis(200));
        code()
    });
    notebook.ask("openai:m", &at_once(2, &mock), &requests(10)).unwrap();
    assert_eq!((notebook.texts().len(), mock.received().len()), (2, 2));
}

#[test]
fn nothing_is_sent_beyond_the_budget() {
    let mock = Mock::start(|_| code());
    let notebook = Notebook { budget: Some(3), ..Notebook::default() };
    notebook.ask("openai:m", &options(&mock), &requests(10)).unwrap();
    assert_eq!((notebook.texts().len(), mock.received().len()), (3, 3));
}

#[test]
fn an_echoed_key_is_masked() {
    let mock = Mock::start(|received| {
        let echo = format!("got {}", received.headers["authorization"]);
        match received.number {
            0 => ok(chat_completion(&echo, "stop")),
            1 => response(400, "", json!({"error": {"message": echo}})),
            _ => response(401, "", echo),
        }
    });
    let notebook = Notebook::default();
    let halt = notebook.ask("openai:m", &at_once(1, &mock), &requests(3)).unwrap_err();
    let everything = format!("{halt} {:?}", notebook.replies);
    assert!(!everything.contains(&key()) && everything.matches("got Bearer [redacted]").count() == 3, "{everything}");
}

#[test]
fn credentials_in_a_url_are_sent_and_masked() {
    let mock = Mock::start(|it| response(401, "", format!("{} {} hunter@2", it.headers["authorization"], it.route)));
    let spec = format!("compat:m@{}/v1?key=token123", mock.url.replace("//", "//me:hunter%402@"));
    let halt = Notebook::default().ask(&spec, &Options::default(), &requests(1)).unwrap_err();
    assert!(halt.0.contains("Basic [redacted] POST /v1/chat/completions?key=[redacted] [redacted]"), "{halt}");
    assert!(!halt.0.contains("hunter"), "{halt}");
    assert_eq!(mock.received()[0].headers["authorization"], "Basic bWU6aHVudGVyQDI=");
}

#[test]
fn a_key_does_not_follow_a_redirect_elsewhere() {
    let elsewhere = Mock::start(|_| code());
    let location = format!("location: {}/v1/messages\r\n", elsewhere.url);
    let mock = Mock::start(move |_| response(307, &location, ""));
    assert!(Notebook::default().ask("anthropic:m", &options(&mock), &requests(1)).is_err());
    assert!(elsewhere.received().is_empty());
}
