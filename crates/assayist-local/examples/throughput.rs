//! The embedded model's side of `benchmarks/embedded_*.py`: `throughput MODEL REQUESTS`, with the requests in a JSON list.
//!
//! It prints JSON: the seconds that the replies took, the replies, and the first request's logits and attention if a
//! third argument says `inspect`.

use std::sync::Mutex;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Result, bail};
use assayist_core::{Halt, Ledger, Model, Reply, Request};
use assayist_local::LocalModel;
use serde_json::json;

#[derive(Default)]
struct Replies(Mutex<Vec<(usize, Reply)>>);

impl Ledger for Replies {
    fn admit(&self, _: usize) -> bool {
        true
    }

    fn stopping(&self) -> bool {
        false
    }

    fn deliver(&self, index: usize, reply: Result<Reply, String>) -> Result<(), Halt> {
        self.0.lock().expect("nothing panics under the lock").push((index, reply.map_err(Halt)?));
        Ok(())
    }

    fn recall(&self, _: &str) -> Option<String> {
        None
    }

    fn remember(&self, _: &str, _: Option<&str>) -> Result<(), Halt> {
        Ok(())
    }

    fn status(&self, _: &str) {}
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [name, requests, rest @ ..] = &arguments[..] else { bail!("usage: throughput MODEL REQUESTS [inspect]") };
    let requests: Vec<Request> = serde_json::from_slice(&fs::read(requests)?)?;
    let model = LocalModel::open(name)?;
    let mut output = json!({});
    if let ([first, ..], true) = (&requests[..], rest == ["inspect"]) {
        output["logits"] = json!(model.logits(first)?);
        output["attention"] = model.attention(first)?.iter().map(|token| token.weight).collect();
    }
    let (replies, started) = (Replies::default(), Instant::now());
    model.answer(&requests, &replies)?;
    output["seconds"] = json!(started.elapsed().as_secs_f64());
    let mut replies = replies.0.into_inner()?;
    replies.sort_by_key(|(index, _)| *index);
    output["replies"] = replies.iter().map(|(_, reply)| json!(reply)).collect();
    println!("{output}");
    Ok(())
}
