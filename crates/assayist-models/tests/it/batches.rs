//! Both batch APIs, against a stand-in that keeps batches as they do.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use assayist_core::{Halt, Request};
use assayist_models::Options;
use serde_json::{Value, json};

use crate::mock::{Mock, Received, chat_completion, ok, response};
use crate::support::{Notebook, options, requests};

const SPECS: [&str; 2] = ["openai:m", "anthropic:m"];

#[derive(Clone, Copy)]
enum Fate {
    Expired,
    Errored(u16, &'static str, &'static str),
    Missing,
}

#[derive(Default)]
struct Service {
    files: Vec<Vec<Value>>,
    /// Each batch's input file and requests.
    batches: Vec<(Value, Vec<Value>)>,
    /// What happens to a request in a batch, by the batch's number and the request's id, if it does not succeed.
    fates: BTreeMap<(usize, &'static str), Fate>,
    running: bool,
    queue_limit: Option<usize>,
    /// Requests whose route ends in this are carried out, once, but only half of the response arrives.
    break_off: Option<&'static str>,
}

impl Service {
    fn serve(&mut self, received: &Received) -> String {
        let mut answer = self.route(received);
        if self.break_off.take_if(|end| received.route.ends_with(*end)).is_some() {
            answer.truncate(answer.len() - 10);
        }
        answer
    }

    fn route(&mut self, received: &Received) -> String {
        let route = received.route.split('?').next().unwrap().replace("/messages", "");
        let number = |id: &str| id.rsplit('_').next().unwrap().parse::<usize>().unwrap();
        match route.split('/').collect::<Vec<_>>()[..] {
            ["POST ", "v1", "files"] => {
                let lines = received.body.lines().filter(|line| line.starts_with('{'));
                self.files.push(lines.map(|line| serde_json::from_str(line).unwrap()).collect());
                ok(json!({"id": format!("file_{}", self.files.len() - 1)}))
            }
            ["POST ", "v1", "batches"] => {
                let body = received.json();
                let inline = body["requests"].as_array().cloned();
                let lines =
                    inline.unwrap_or_else(|| self.files[number(body["input_file_id"].as_str().unwrap())].clone());
                self.batches.push((body["input_file_id"].clone(), lines));
                ok(self.describe(self.batches.len() - 1))
            }
            ["GET ", "v1", "batches"] => {
                // One to a page, newest first.
                let end = received.route.split_once("after").map_or(self.batches.len(), |(_, id)| number(id));
                ok(
                    json!({"data": Vec::from_iter(end.checked_sub(1).map(|last| self.describe(last))), "has_more": end > 1}),
                )
            }
            ["GET ", "v1", "batches", id] if number(id) < self.batches.len() => ok(self.describe(number(id))),
            ["GET ", "v1", "batches", id, "results"] => self.results(number(id), anthropic_line),
            ["GET ", "v1", "files", id, "content"] => self.results(number(id), |line, fate| {
                openai_line(line, fate).filter(|_| fate.is_some() == id.starts_with("errors"))
            }),
            _ => response(404, "", "{}"),
        }
    }

    fn describe(&self, number: usize) -> Value {
        let (file, lines) = &self.batches[number];
        let mut batch = if file.is_null() {
            json!({"processing_status": if self.running { "in_progress" } else { "ended" },
                   "request_counts": {"processing": lines.len(), "succeeded": 0}, "created_at": "2999-01-01T00:00:00Z"})
        } else if self.queue_limit.is_some_and(|limit| lines.len() > limit) {
            json!({"status": "failed", "errors": {"data": [{"code": "token_limit_exceeded", "message": "queue full"}]}})
        } else {
            json!({"status": if self.running { "in_progress" } else { "expired" }, "input_file_id": file,
                   "output_file_id": format!("output_{number}"), "error_file_id": format!("errors_{number}")})
        };
        batch["id"] = json!(format!("batch_{number}"));
        batch
    }

    fn results(&self, number: usize, write: impl Fn(&Value, Option<Fate>) -> Option<Value>) -> String {
        let lines = self.batches[number].1.iter().rev().filter_map(|line| {
            let fate = self.fates.iter().find(|((batch, id), _)| *batch == number && line["custom_id"] == *id);
            let mut result = write(line, fate.map(|(_, fate)| *fate))?;
            result["custom_id"] = line["custom_id"].clone();
            Some(format!("{result}\n"))
        });
        ok(lines.collect::<String>())
    }

    fn sizes(&self) -> Vec<usize> {
        self.batches.iter().map(|(_, lines)| lines.len()).collect()
    }
}

fn openai_line(line: &Value, fate: Option<Fate>) -> Option<Value> {
    assert_eq!(line["url"], "/v1/chat/completions");
    let (status, body) = match fate {
        None => (200, chat_completion(line["body"]["messages"][0]["content"].as_str()?, "stop")),
        Some(Fate::Errored(status, kind, message)) => (status, json!({"error": {"type": kind, "message": message}})),
        Some(Fate::Expired) => {
            return Some(json!({"response": null, "error": {"code": "batch_expired", "message": "expired"}}));
        }
        Some(Fate::Missing) => return None,
    };
    Some(json!({"response": {"status_code": status, "body": body}, "error": null}))
}

fn anthropic_line(line: &Value, fate: Option<Fate>) -> Option<Value> {
    let text = &line["params"]["messages"][0]["content"];
    Some(json!({"result": match fate {
        None => json!({"type": "succeeded", "message": {"content": [{"text": text}], "stop_reason": "end_turn"}}),
        Some(Fate::Errored(_, kind, message)) => {
            json!({"type": "errored", "error": {"type": "error", "error": {"type": kind, "message": message}}})
        }
        Some(Fate::Expired) => json!({"type": "expired"}),
        Some(Fate::Missing) => return None,
    }}))
}

struct Provider {
    spec: &'static str,
    options: Options,
    service: Arc<Mutex<Service>>,
}

impl Provider {
    fn start(spec: &'static str, service: Service) -> Self {
        let service = Arc::new(Mutex::new(service));
        let shared = service.clone();
        let mock = Mock::start(move |received| shared.lock().unwrap().serve(received));
        Self { spec, options: Options { batch: true, ..options(&mock) }, service }
    }

    /// One that has a batch of three requests under way, and the ledger of the interrupted run.
    fn interrupted(spec: &'static str) -> (Self, Notebook) {
        let provider = Self::start(spec, Service { running: true, ..Service::default() });
        let notebook = Notebook { stop_at: Some("waiting for batch"), ..Notebook::default() };
        provider.ask(&notebook, &requests(3)).unwrap();
        assert!(notebook.texts().is_empty());
        provider.service().running = false;
        (provider, notebook)
    }

    fn ask(&self, notebook: &Notebook, requests: &[Request]) -> Result<(), Halt> {
        notebook.ask(self.spec, &self.options, requests)
    }

    fn answered(&self, notebook: Notebook, requests: &[Request]) -> Notebook {
        self.ask(&notebook, requests).unwrap();
        notebook
    }

    fn service(&self) -> MutexGuard<'_, Service> {
        self.service.lock().unwrap()
    }
}

fn tasks(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("task {number}")).collect()
}

#[test]
fn unordered_results_are_joined_and_only_failures_are_asked_again() {
    for spec in SPECS {
        let fates = BTreeMap::from([
            ((0, "r1"), Fate::Expired),
            ((0, "r2"), Fate::Errored(500, "api_error", "oops")),
            ((0, "r3"), Fate::Missing),
            ((0, "r5"), Fate::Errored(400, "invalid_request_error", "too long")),
            ((0, "r6"), Fate::Expired),
            ((1, "r6"), Fate::Expired),
        ]);
        let provider = Provider::start(spec, Service { fates, ..Service::default() });
        let notebook = provider.answered(Notebook::default(), &requests(7));
        assert_eq!(notebook.texts()[..5], tasks(5));
        assert!(
            notebook.reply(5).unwrap_err().contains("too long") && notebook.reply(6).unwrap_err().contains("expired")
        );
        assert!(notebook.reply(0).unwrap().batched && notebook.notes.lock().unwrap().is_empty());
        assert_eq!(provider.service().sizes(), [7, 4]);
    }
}

#[test]
fn a_batch_is_picked_up_after_a_restart() {
    for spec in SPECS {
        let (provider, first) = Provider::interrupted(spec);
        let second = provider.answered(first.resumed(), &requests(5));
        assert_eq!((second.texts(), provider.service().sizes()), (tasks(5), vec![3, 2]));
        assert_eq!(*second.admitted.lock().unwrap(), [3, 4].into());
    }
}

#[test]
fn a_batch_is_picked_up_without_the_flag_and_in_parts() {
    for spec in SPECS {
        let (mut provider, first) = Provider::interrupted(spec);
        provider.options.batch = false;
        let second = provider.answered(first.resumed(), &requests(3)[..1]);
        let third = provider.answered(second.resumed(), &requests(3)[1..]);
        assert_eq!(([second.texts(), third.texts()].concat(), provider.service().sizes()), (tasks(3), vec![3]));
    }
}

#[test]
fn a_batch_that_the_provider_does_not_know_is_not_bought_again() {
    for spec in SPECS {
        let (provider, first) = Provider::interrupted(spec);
        provider.service().batches.clear();
        let halt = provider.ask(&first.resumed(), &requests(3)).unwrap_err();
        assert!(halt.0.contains("does not know batch batch_0") && provider.service().batches.is_empty(), "{halt}");
    }
}

#[test]
fn a_crash_before_the_id_is_stored_buys_nothing_twice() {
    for spec in SPECS {
        let provider = Provider::start(spec, Service::default());
        let first = Notebook { crash_at: Some("batch_0"), ..Notebook::default() };
        provider.ask(&first, &requests(3)).unwrap_err();
        // Someone else's batch of the same size is newer.
        provider.answered(Notebook::default(), &requests(6)[3..]);
        let second = provider.answered(first.resumed(), &requests(3));
        assert_eq!((second.texts(), provider.service().sizes()), (tasks(3), vec![3, 3]));
    }
}

#[test]
fn a_crash_before_the_batch_exists_loses_nothing() {
    for spec in SPECS {
        let provider = Provider::start(spec, Service::default());
        let first = Notebook { crash_at: Some("batch_0"), ..Notebook::default() };
        provider.ask(&first, &requests(3)).unwrap_err();
        provider.service().batches.clear();
        provider.answered(Notebook::default(), &requests(6)[3..]);
        let second = provider.answered(first.resumed(), &requests(3));
        assert_eq!((second.texts(), provider.service().sizes()), (tasks(3), vec![3, 3]));
    }
}

#[test]
fn a_lost_response_buys_nothing_twice() {
    for (spec, end) in [(SPECS[0], "/batches"), (SPECS[0], "/content"), (SPECS[1], "/batches"), (SPECS[1], "/results")]
    {
        let provider = Provider::start(spec, Service { break_off: Some(end), ..Service::default() });
        let notebook = provider.answered(Notebook::default(), &requests(3));
        assert_eq!((notebook.texts(), provider.service().sizes()), (tasks(3), vec![3]), "{spec} {end}");
        assert!(provider.service().break_off.is_none());
    }
}

#[test]
fn a_temperature_refused_in_a_batch_is_left_out_of_the_next() {
    for spec in SPECS {
        let refusal = Fate::Errored(400, "invalid_request_error", "`temperature` is deprecated for this model");
        let provider = Provider::start(spec, Service { fates: [((0, "r0"), refusal)].into(), ..Service::default() });
        let reply = provider.answered(Notebook::default(), &requests(1)).reply(0).unwrap();
        assert!(!reply.greedy && !provider.service().batches[1].1[0].to_string().contains("temperature"));
    }
}

#[test]
fn an_empty_quota_halts_after_the_paid_results_are_kept() {
    for spec in SPECS {
        let fates = [((0, "r2"), Fate::Errored(429, "billing_error", "no credit"))].into();
        let provider = Provider::start(spec, Service { fates, ..Service::default() });
        let notebook = Notebook::default();
        assert!(provider.ask(&notebook, &requests(3)).unwrap_err().0.contains("add credit"));
        assert_eq!((notebook.texts(), provider.service().sizes()), (tasks(2), vec![3]));
    }
}

#[test]
fn the_budget_bounds_a_batch() {
    let provider = Provider::start(SPECS[0], Service::default());
    let notebook = provider.answered(Notebook { budget: Some(2), ..Notebook::default() }, &requests(5));
    assert_eq!((notebook.texts(), provider.service().sizes()), (tasks(2), vec![2]));
}

#[test]
fn a_full_queue_makes_batches_smaller() {
    let provider = Provider::start(SPECS[0], Service { queue_limit: Some(2), ..Service::default() });
    let notebook = provider.answered(Notebook::default(), &requests(8));
    assert_eq!((notebook.texts(), provider.service().sizes()), (tasks(8), vec![8, 4, 2, 2, 2, 2]));
}

#[test]
#[ignore = "needs about ten seconds"]
fn a_batch_is_split_at_the_providers_limit() {
    let provider = Provider::start(SPECS[0], Service { running: true, ..Service::default() });
    provider.answered(Notebook { stop_at: Some("waiting for batch"), ..Notebook::default() }, &requests(50_001));
    assert_eq!(provider.service().sizes(), [50_000, 1]);
}
