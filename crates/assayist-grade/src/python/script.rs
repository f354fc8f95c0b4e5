//! Programs that run as `__main__`, in a new fork for each input.

use std::fs::File;
use std::io::Seek;
use std::os::fd::AsFd;
use std::time::Duration;

use assayist_core::{Case, CaseRules, Compat, Failure, Outcome};
use assayist_sandbox::{End, ForkEnd, Limit, memory_file};
use serde_json::json;

use super::frames::Frame;
use super::job::{Job, Mode, Switch};
use super::stop::{Step, Stop, failure_in, failure_of};
use super::worker::{Flavour, Session, tail};
use super::{OUTPUT_BYTES, Sample};
use crate::{REFERENCE_SECONDS, accepts_output, clip};

/// With fewer cases, the further fork costs more than it saves.
const WORTH_REPEATING: usize = 3;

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
    let (requests, replies) = (memory_file(code)?, memory_file(&[])?);
    session.allow(seconds);
    session.fork(
        Some(&streams.stdin),
        [&streams.stdout, &streams.stderr],
        [requests.as_fd(), replies.as_fd()],
        notes,
    )?;
    let ended = session.wait();
    session.kill();
    judge_end(session, ended, streams, replies, seconds)
}

fn judge_end(
    session: &Session<'_>,
    ended: Step<ForkEnd>,
    streams: &Streams,
    mut replies: File,
    seconds: f64,
) -> Step<Duration> {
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

/// The runs of one program. With several cases they are forks of a fork that has the program ready, which halves their
/// cost.
struct Runs<'a> {
    job: Job<'a>,
    code: Vec<u8>,
    repeats: bool,
    seconds: f64,
}

impl<'a> Runs<'a> {
    fn new(session: &mut Session<'_>, job: Job<'a>, repeats: bool, seconds: f64) -> Step<Self> {
        let [code, _] = job.clone().with(Switch::Repeat, repeats).compile(session, seconds)?;
        Ok(Self { job, code, repeats, seconds })
    }

    fn run(&mut self, session: &mut Session<'_>, input: &str) -> Step<(Streams, Step<Duration>)> {
        if self.repeats {
            if !session.is_repeating() {
                session.start_repeating(&self.code)?;
            }
            let (streams, replies) = (Streams::new(input)?, memory_file(&[])?);
            session.allow(self.seconds);
            let ended = session.repeat([&streams.stdin, &streams.stdout, &streams.stderr, &replies]);
            if !matches!(ended, Ok(Some(_))) {
                session.kill();
            }
            if let Some(ended) = ended.transpose() {
                let ran = judge_end(session, ended, &streams, replies, self.seconds);
                return Ok((streams, ran));
            }
            // The server's own forks cannot harm their parent.
            *self = Self::new(session, self.job.clone(), false, self.seconds)?;
        }
        let streams = Streams::new(input)?;
        let ran = run(session, &self.code, &streams, self.seconds, self.job.notes);
        Ok((streams, ran))
    }
}

pub fn grade(
    session: &mut Session<'_>,
    sample: &Sample<'_>,
    cases: &[Case],
    rules: &CaseRules,
    notes: Option<&File>,
) -> Step<()> {
    let any_exit = session.setup.options.compat == Some(Compat::Lcb);
    let job =
        sample.job(Mode::Script).with(Switch::AnyExit, any_exit).with(Switch::Contest, rules.lcb_prelude).noting(notes);
    sample.tally.begin(cases.len());
    let mut runs = Runs::new(session, job, cases.len() >= WORTH_REPEATING && notes.is_none(), sample.seconds)?;
    if rules.lcb_prelude {
        session.allow(REFERENCE_SECONDS);
        let [is_needed] = session.ask(&json!({"operation": "needs_prelude", "job": runs.job}), &[])?;
        if serde_json::from_slice(&is_needed)? {
            session.switch_to(Flavour::Lcb)?;
        }
    }
    let result = run_cases(session, &mut runs, sample, cases, rules);
    if session.is_repeating() && !session.is_asking() {
        session.finish()?;
    }
    result
}

fn run_cases(
    session: &mut Session<'_>,
    runs: &mut Runs<'_>,
    sample: &Sample<'_>,
    cases: &[Case],
    rules: &CaseRules,
) -> Step<()> {
    let (compat, notes) = (session.setup.options.compat, runs.job.notes);
    let mut result = Ok(());
    for case in cases {
        let (streams, ran) = runs.run(session, &case.input)?;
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
        match session.with_output(checked.map_err(|stop| stop.at(failure())), &streams.stderr) {
            Ok(()) => sample.tally.pass(),
            Err(stop) => result = result.and(Err(session.go_on_after(stop, sample.tally)?)),
        }
    }
    result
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
