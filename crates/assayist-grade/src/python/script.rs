//! Programs that run as `__main__`, in a new fork for each input.

use std::fs::File;
use std::io::Seek;
use std::os::fd::AsFd;
use std::time::Duration;

use assayist_core::{Case, CaseRules, Compat, Failure, Outcome};
use assayist_sandbox::{End, Limit, memory_file};
use serde_json::json;

use super::frames::Frame;
use super::job::{Mode, Switch};
use super::worker::{Session, Step, Stop, failure_in, failure_of, tail};
use super::{OUTPUT_BYTES, Sample};
use crate::{REFERENCE_SECONDS, accepts_output, clip};

/// The files of one run.
pub struct Streams {
    stdin: File,
    pub stdout: File,
    stderr: File,
}

impl Streams {
    pub fn new(input: &str) -> Step<Self> {
        Ok(Self { stdin: memory_file(input.as_bytes())?, stdout: memory_file(&[])?, stderr: memory_file(&[])? })
    }
}

/// Runs a compiled job to its end, and gives its CPU time.
pub fn run(
    session: &mut Session<'_>,
    code: &[u8],
    streams: &Streams,
    seconds: f64,
    notes: Option<&File>,
) -> Step<Duration> {
    let (requests, mut replies) = (memory_file(code)?, memory_file(&[])?);
    session.allow(seconds);
    session.fork(
        Some(&streams.stdin),
        [&streams.stdout, &streams.stderr],
        [requests.as_fd(), replies.as_fd()],
        notes,
    )?;
    let ended = session.wait();
    session.kill();
    if streams.stdout.metadata()?.len() > OUTPUT_BYTES {
        return Err(session.exceeded(Limit::Output));
    }
    let ended = ended?;
    if ended.cpu.as_secs_f64() > seconds {
        return Err(session.exceeded(Limit::Cpu));
    }
    if ended.end == End::Exited(0) {
        return Ok(ended.cpu);
    }
    let mut exception = Frame::default();
    replies.rewind()?;
    Err(if exception.read(&mut replies, 1 << 16).is_ok() { failure_in(&exception) } else { failure_of(ended.end) })
}

pub fn grade(
    session: &mut Session<'_>,
    sample: &Sample<'_>,
    cases: &[Case],
    rules: &CaseRules,
    notes: Option<&File>,
) -> Step<()> {
    let compat = session.setup.options.compat;
    let job = sample.job(Mode::Script).with(Switch::AnyExit, compat == Some(Compat::Lcb)).noting(notes);
    let [code, _] = job.compile(session, sample.seconds)?;
    for case in cases {
        let streams = Streams::new(&case.input)?;
        let ran = run(session, &code, &streams, sample.seconds, notes);
        // Coverage wants every case run, right or wrong, but would wait too long for a program that never ends.
        if notes.is_some() && !matches!(&ran, Err(Stop::Settled(verdict)) if verdict.outcome == Outcome::Timeout) {
            match ran {
                Ok(_) | Err(Stop::Settled(_)) => continue,
                Err(stop) => return Err(stop),
            }
        }
        let printed = tail(&streams.stdout, OUTPUT_BYTES as usize)?;
        let checked = ran.and_then(|_| {
            let accepted = accepts_output(compat, rules, case, &printed, |checker| {
                check_output(session, checker, case, &printed)
            })?;
            if accepted { Ok(()) } else { Err(Stop::with(Outcome::WrongAnswer, "the output is not the expected one")) }
        });
        let failure = || {
            let (expected, actual) = (Some(clip(&case.output)), Some(clip(&printed)));
            Some(Failure { test: clip(&case.input), expected, actual, output: String::new() })
        };
        session.with_output(checked.map_err(|stop| stop.at(failure())), &streams.stderr)?;
    }
    Ok(())
}

pub fn check_output(session: &mut Session<'_>, checker: &str, case: &Case, printed: &str) -> Step<bool> {
    session.allow(REFERENCE_SECONDS);
    let request = json!({"operation": "check_output", "checker": checker});
    match session.ask(&request, &[case.input.as_bytes(), case.output.as_bytes(), printed.as_bytes()]) {
        Ok([]) => Ok(true),
        Err(Stop::Settled(verdict)) if verdict.outcome == Outcome::WrongAnswer => Ok(false),
        Err(stop) => Err(stop),
    }
}
