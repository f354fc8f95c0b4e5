//! Tests that are Python source. The tester runs them, and talks to the program's fork directly.

use std::fs::File;
use std::os::fd::AsFd;

use assayist_core::{Outcome, Verdict};
use assayist_sandbox::memory_file;
use serde::Serialize;

use super::Sample;
use super::job::{Job, Mode};
use super::worker::{Session, Step, Stop};

#[derive(Serialize)]
struct Request<'a> {
    operation: &'static str,
    job: Job<'a>,
    tests: &'a str,
    calls_check: bool,
    /// Whether the tests go on after a wrong answer.
    lenient: bool,
    tested_name: Option<&'a str>,
    stub: &'a str,
    reference: &'a str,
}

pub fn grade(
    session: &mut Session<'_>,
    sample: &Sample<'_>,
    tests: &str,
    calls_check: bool,
    notes: Option<&File>,
) -> Step<()> {
    let request = Request {
        operation: "run_tests",
        job: sample.job(Mode::Converse).noting(notes),
        tests,
        calls_check,
        lenient: notes.is_some(),
        tested_name: sample.task.entry_point.as_deref(),
        stub: &sample.task.stub,
        reference: sample.task.reference.as_deref().unwrap_or(""),
    };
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
