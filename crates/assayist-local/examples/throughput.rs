//! Measures the embedded model's tokens a second: `cargo run --release -p assayist-local --example throughput [MODEL]`.

use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;
use assayist_core::{Halt, Ledger, Message, Model, Reply, Request, Role, Sampling, Usage};
use assayist_local::{DEFAULT_MODEL, LocalModel};

const ACTIONS: [&str; 8] = ["sum", "product", "median", "range", "variance", "mode", "maximum", "count"];
const SUBJECTS: [&str; 8] = ["even", "odd", "prime", "negative", "distinct", "square", "repeated", "two-digit"];

#[derive(Default)]
struct Meter(Mutex<Usage>);

impl Ledger for Meter {
    fn admit(&self, _: usize) -> bool {
        true
    }

    fn stopping(&self) -> bool {
        false
    }

    fn deliver(&self, _: usize, reply: Result<Reply, String>) -> Result<(), Halt> {
        let usage = reply.map_err(Halt)?.usage;
        let mut total = self.0.lock().expect("nothing panics under the lock");
        total.input_tokens += usage.input_tokens;
        total.output_tokens += usage.output_tokens;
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

fn request(number: usize, max_tokens: u32) -> Request {
    let (action, subject) = (ACTIONS[number % ACTIONS.len()], SUBJECTS[number / ACTIONS.len() % SUBJECTS.len()]);
    let text = format!(
        "Task {number}. Write a Python function that returns the {action} of the {subject} numbers in a list of \
         integers. Return None if there are no such numbers, and do not change the list."
    );
    let sampling = Sampling { max_tokens, ..Sampling::default() };
    Request { messages: vec![Message::new(Role::User, text)], sampling, ..Request::default() }
}

/// Seconds, and the tokens read and written.
fn measure(model: &LocalModel, batch: usize, max_tokens: u32) -> Result<(f64, Usage)> {
    let requests: Vec<Request> = (0..batch).map(|number| request(number, max_tokens)).collect();
    let meter = Meter::default();
    let started = Instant::now();
    model.answer(&requests, &meter)?;
    Ok((started.elapsed().as_secs_f64(), meter.0.into_inner()?))
}

fn main() -> Result<()> {
    let model = LocalModel::open(std::env::args().nth(1).as_deref().unwrap_or(DEFAULT_MODEL))?;
    println!("load and first reply: {:.1} s", measure(&model, 1, 1)?.0);
    for batch in [1, 3, 8, 32] {
        let (reading, read) = measure(&model, batch, 1)?;
        let (both, written) = measure(&model, batch, 64)?;
        let prefill = read.input_tokens as f64 / reading;
        let decode = (written.output_tokens - read.output_tokens) as f64 / (both - reading);
        println!("batch of {batch:2}: prefill {prefill:.0} tokens/s, decode {decode:.1} tokens/s");
    }
    Ok(())
}
