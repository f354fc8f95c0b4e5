//! The calls of OpenAI's Batch API and Anthropic's Message Batches.

use std::io::{BufRead, BufReader, Read};
use std::time::Duration;

use reqwest::blocking::multipart::{Form, Part};
use reqwest::header::CONTENT_TYPE;
use serde_json::{Map, Value, json};

use super::journal::Batch;
use crate::endpoint::{self, Endpoint, LARGEST_REPLY, fetch};
use crate::fault::{Fault, FaultKind};
use crate::provider::Provider;
use crate::remote::Remote;
use crate::wire::{count, openai};

const UPLOAD_TIMEOUT: Duration = Duration::from_secs(3600);
/// How far this machine's clock may be ahead of the provider's.
const CLOCK_SLACK_SECONDS: i64 = 3600;

#[derive(Clone, Copy)]
enum Vendor {
    OpenAi,
    Anthropic,
}

pub struct Api<'a> {
    vendor: Vendor,
    endpoint: &'a Endpoint,
    /// What each request in a batch is addressed to.
    target: String,
}

pub enum Progress {
    Running {
        done: u64,
    },
    /// Completed, expired or cancelled. Finished work is in the files at these paths.
    Ended {
        results: Vec<String>,
    },
    /// Refused whole, because the account may not queue that many tokens.
    QueueFull(Fault),
    Failed(Fault),
}

impl<'a> Api<'a> {
    pub fn of(remote: &'a Remote) -> Option<Self> {
        let vendor = match remote.wire.provider {
            Provider::OpenAi => Vendor::OpenAi,
            Provider::Anthropic => Vendor::Anthropic,
            _ => return None,
        };
        Some(Self { vendor, endpoint: &remote.endpoint, target: format!("/v1/{}", remote.wire.path()) })
    }

    fn path(&self) -> &'static str {
        match self.vendor {
            Vendor::OpenAi => "batches",
            Vendor::Anthropic => "v1/messages/batches",
        }
    }

    /// The most requests and bytes in one batch, with a megabyte to spare for what surrounds them.
    pub fn limits(&self) -> (usize, usize) {
        match self.vendor {
            Vendor::OpenAi => (50_000, 199_000_000),
            Vendor::Anthropic => (100_000, 255_000_000),
        }
    }

    pub fn line(&self, id: &str, body: Map<String, Value>) -> String {
        match self.vendor {
            Vendor::OpenAi => json!({"custom_id": id, "method": "POST", "url": self.target, "body": body}),
            Vendor::Anthropic => json!({"custom_id": id, "params": body}),
        }
        .to_string()
    }

    /// Uploads the requests where they do not travel inline. This costs nothing, so it can be repeated.
    pub fn upload(&self, lines: &[String]) -> Result<Option<String>, Fault> {
        let Vendor::OpenAi = self.vendor else { return Ok(None) };
        let file = Part::bytes((lines.join("\n") + "\n").into_bytes()).file_name("assayist.jsonl");
        let form = Form::new().text("purpose", "batch").part("file", file);
        id_of(&fetch(self.endpoint.post("files").multipart(form).timeout(UPLOAD_TIMEOUT))?).map(Some)
    }

    pub fn create(&self, batch: &Batch, lines: &[String]) -> Result<String, Fault> {
        let body = match self.vendor {
            Vendor::OpenAi => {
                json!({"input_file_id": batch.input_file, "endpoint": self.target, "completion_window": "24h"})
                    .to_string()
            }
            Vendor::Anthropic => format!(r#"{{"requests":[{}]}}"#, lines.join(",")),
        };
        let post = self.endpoint.post(self.path()).header(CONTENT_TYPE, "application/json");
        id_of(&fetch(post.body(body).timeout(UPLOAD_TIMEOUT))?)
    }

    /// The batches that `unconfirmed` may be. Anthropic's carry no label, so time and size have to do.
    pub fn find(&self, unconfirmed: &Batch) -> Result<Vec<String>, Fault> {
        let cursor = match self.vendor {
            Vendor::OpenAi => "after",
            Vendor::Anthropic => "after_id",
        };
        let (mut found, mut last) = (Vec::new(), None::<String>);
        loop {
            let query: Vec<_> = [("limit", "100")].into_iter().chain(last.as_deref().map(|id| (cursor, id))).collect();
            let page = fetch(self.endpoint.get(self.path(), &query))?;
            let newest_first = page["data"].as_array().ok_or_else(|| unexpected(&page))?;
            for listed in newest_first {
                if created_at(listed).is_some_and(|time| time < unconfirmed.submitted_at - CLOCK_SLACK_SECONDS) {
                    return Ok(found);
                }
                let matches = match &unconfirmed.input_file {
                    Some(file) => listed["input_file_id"] == **file,
                    None => tally(listed, |_| true) == unconfirmed.requests.len() as u64,
                };
                if matches {
                    found.push(id_of(listed)?);
                }
            }
            let end = newest_first.last().map(id_of).transpose()?;
            if page["has_more"] != true || end.is_none() || end == last {
                return Ok(found);
            }
            last = end;
        }
    }

    pub fn progress(&self, id: &str) -> Result<Progress, Fault> {
        let path = format!("{}/{id}", self.path());
        let batch = fetch(self.endpoint.get(&path, &[]))?;
        let status = batch["status"].as_str().or(batch["processing_status"].as_str());
        Ok(match status.ok_or_else(|| unexpected(&batch))? {
            "ended" => Progress::Ended { results: vec![format!("{path}/results")] },
            "completed" | "expired" | "cancelled" => {
                let files = ["output_file_id", "error_file_id"].into_iter().filter_map(|file| batch[file].as_str());
                Progress::Ended { results: files.map(|file| format!("files/{file}/content")).collect() }
            }
            "failed" => {
                let error = &batch["errors"]["data"][0];
                let fault = Fault::from_body(error);
                let kind = if fault.is_retryable() { FaultKind::Rejected } else { fault.kind };
                let message = format!("batch {id} failed: {}", fault.message);
                if error["code"] == "token_limit_exceeded" {
                    Progress::QueueFull(Fault::new(FaultKind::Throttled, message))
                } else {
                    Progress::Failed(Fault::new(kind, message))
                }
            }
            _ => Progress::Running { done: tally(&batch, |state| !["total", "processing"].contains(&state)) },
        })
    }

    /// The lines of a file of results, read as they arrive.
    pub fn results(&self, path: &str) -> Result<impl Iterator<Item = Result<Value, Fault>> + use<>, Fault> {
        let mut file = BufReader::new(endpoint::send(self.endpoint.get(path, &[]))?);
        Ok(std::iter::from_fn(move || {
            loop {
                let mut line = Vec::new();
                match (&mut file).take(LARGEST_REPLY).read_until(b'\n', &mut line) {
                    Ok(0) => return None,
                    Ok(_) if line.trim_ascii().is_empty() => {}
                    Ok(_) => return Some(endpoint::parse(&line)),
                    Err(error) => return Some(Err(endpoint::broken_off(error))),
                }
            }
        }))
    }

    /// The response in one line of results.
    pub fn response<'line>(&self, line: &'line Value) -> Result<&'line Value, Fault> {
        let result = &line["result"];
        match (self.vendor, result["type"].as_str().unwrap_or("lost")) {
            (Vendor::OpenAi, _) => openai::batch_response(line),
            (Vendor::Anthropic, "succeeded") => Ok(&result["message"]),
            (Vendor::Anthropic, "errored") => Err(Fault::from_body(result)),
            (Vendor::Anthropic, state) => Err(Fault::new(FaultKind::Transient, format!("{state} in its batch"))),
        }
    }
}

fn id_of(object: &Value) -> Result<String, Fault> {
    object["id"].as_str().map(str::to_owned).ok_or_else(|| unexpected(object))
}

fn unexpected(response: &Value) -> Fault {
    Fault::new(FaultKind::Transient, format!("unexpected response: {response}"))
}

fn created_at(batch: &Value) -> Option<i64> {
    let time = &batch["created_at"];
    time.as_i64().or_else(|| Some(time.as_str()?.parse::<jiff::Timestamp>().ok()?.as_second()))
}

/// How many of a batch's requests are in the chosen states.
fn tally(batch: &Value, chosen: impl Fn(&str) -> bool) -> u64 {
    let counts = batch["request_counts"].as_object().into_iter().flatten();
    counts.filter(|(state, _)| chosen(state)).map(|(_, number)| count(number)).sum()
}
