//! Tests that are Python source. The tester runs them or sends them to the program's fork, and talks to that directly.

use std::fs::File;
use std::os::fd::AsFd;

use assayist_core::{Outcome, Separation, Verdict};
use assayist_sandbox::memory_file;
use serde::Serialize;

use super::Sample;
use super::job::{Job, Mode};
use super::stop::{Step, Stop};
use super::worker::{Flavour, Session};

/// What there is to do once the test code has run.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// Nothing.
    Asserts,
    /// Call `check` with the entry point.
    Check,
    /// Run the unittest and pytest tests that it defined.
    Suite,
}

#[derive(Serialize)]
struct Request<'a> {
    operation: &'static str,
    job: Option<Job<'a>>,
    tests: &'a str,
    form: Form,
    /// Whether the tests go on after a wrong answer.
    lenient: bool,
    tested_name: Option<&'a str>,
    stub: &'a str,
    reference: &'a str,
}

pub fn joined<'a>(setup: &'a String, asserts: impl IntoIterator<Item = &'a String>) -> String {
    [setup].into_iter().chain(asserts).map(|line| line.trim()).collect::<Vec<_>>().join("\n")
}

pub fn grade(
    session: &mut Session<'_>,
    sample: &Sample<'_>,
    tests: &str,
    form: Form,
    notes: Option<&File>,
) -> Step<()> {
    let mut request = Request {
        operation: "choose_separation",
        job: None,
        tests,
        form,
        lenient: notes.is_some(),
        tested_name: sample.task.entry_point.as_deref(),
        stub: &sample.task.stub,
        reference: sample.task.reference.as_deref().unwrap_or(""),
    };
    if sample.facts.separation.get().is_none() {
        let [choice] = session.ask(&request, &[])?;
        let choice = serde_json::from_slice(&choice)?;
        sample.facts.separation.get_or_init(|| choice);
    }
    let is_apart = sample.facts.separation.get() == Some(&Separation::Apart);
    if !is_apart {
        session.switch_to(Flavour::Together)?;
    }
    request.operation = "run_tests";
    request.job = Some(sample.job(if is_apart { Mode::Converse } else { Mode::Together }).noting(notes));
    let output = memory_file(&[])?;
    let ((their_requests, requests), (replies, their_replies)) = (std::io::pipe()?, std::io::pipe()?);
    session.allow(sample.seconds);
    session.fork(None, [&output; 2], [their_requests.as_fd(), their_replies.as_fd()], notes)?;
    session.request(&request, &[], &[replies.as_fd(), requests.as_fd()])?;
    drop((their_requests, requests, replies, their_replies));
    let result = await_verdict(session);
    session.with_output(result, &output)
}

fn await_verdict(session: &mut Session<'_>) -> Step<()> {
    let verdict = match session.reply() {
        Ok((verdict, _)) => verdict,
        Err(Stop::Settled(mut verdict)) => {
            verdict.failure = session.last_reply().and_then(|last| last.failure);
            return Err(Stop::Settled(verdict));
        }
        Err(stop) => return Err(stop),
    };
    // The tester sees only that the program is gone.
    if let Verdict { outcome: Outcome::RuntimeError, message, failure, .. } = &verdict
        && message.is_empty()
    {
        return Err(session.cause_of_silence().at(failure.clone()));
    }
    session.finish()?;
    if verdict.outcome == Outcome::Passed { Ok(()) } else { Err(verdict.into()) }
}
