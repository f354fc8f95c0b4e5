//! Tests that are separate calls. A result with the expected bytes is right; the tester judges any other.

use std::fs::File;
use std::io::Read;

use assayist_core::{Case, CaseRules, Compat, Outcome, Verdict};
use assayist_sandbox::memory_file;
use serde::Serialize;
use serde_json::json;

use super::batch::Batch;
use super::frames::{Frame, Kind};
use super::job::{Job, Mode, Switch};
use super::stop::{Step, Stop, failure_in};
use super::worker::Session;
use super::{OUTPUT_BYTES, Sample};
use crate::REFERENCE_SECONDS;

/// Calls with their results, as frames.
pub struct Prepared {
    /// One frame of all the argument lists.
    pub arguments: Vec<u8>,
    /// A frame for each call.
    pub expected: Box<dyn Read>,
    pub cases: usize,
    /// How many of the cases are EvalPlus's base tests. Only those tasks have results from a reference.
    pub base_cases: Option<usize>,
}

impl Prepared {
    pub fn from_cases(session: &mut Session<'_>, cases: &[Case], integer_keys: bool) -> Step<Self> {
        let parts: Vec<_> = cases.iter().flat_map(|case| [case.input.as_bytes(), case.output.as_bytes()]).collect();
        let [arguments, expected] =
            session.ask(&json!({"operation": "prepare_calls", "integer_keys": integer_keys}), &parts)?;
        Ok(Self { arguments, expected: Box::new(std::io::Cursor::new(expected)), cases: cases.len(), base_cases: None })
    }
}

/// What the tester needs to judge one result.
#[derive(Serialize)]
struct Question<'a> {
    operation: &'static str,
    index: usize,
    from_reference: bool,
    task_id: &'a str,
    entry_point: &'a str,
    compat: Option<Compat>,
    tolerance: f64,
    absolute_only: bool,
    checker: Option<&'a str>,
    /// Whether floats were expected of this call or an earlier one of its group.
    floats_seen: bool,
}

struct Run<'a> {
    prepared: Prepared,
    question: Question<'a>,
    expected: Frame,
    arguments_sent: bool,
}

pub fn grade(
    session: &mut Session<'_>,
    sample: &Sample<'_>,
    prepared: Prepared,
    rules: &CaseRules,
    notes: Option<&File>,
) -> Step<()> {
    let compat = session.setup.options.compat;
    let job = sample.job(Mode::Calls).with(Switch::OneInstance, compat == Some(Compat::Lcb)).noting(notes);
    let Some(entry_point) = sample.task.entry_point.as_deref().or(job.entry_point) else {
        return Err(Stop::with(Outcome::HarnessError, "the task names no function to call"));
    };
    let question = Question {
        operation: "judge",
        index: 0,
        from_reference: prepared.base_cases.is_some(),
        task_id: &sample.task.id,
        entry_point,
        compat,
        tolerance: rules.tolerance,
        absolute_only: rules.absolute_only,
        checker: rules.checker.as_deref(),
        floats_seen: false,
    };
    sample.tally.begin(prepared.cases);
    let mut run = Run { prepared, question, expected: Frame::default(), arguments_sent: false };
    let output = memory_file(&[])?;
    let result = run.all_cases(session, sample, job.clone(), &output);
    let mut result = session.with_output(result, &output);
    if let Err(Stop::Settled(verdict)) = &mut result
        && verdict.outcome != Outcome::HarnessError
    {
        verdict.base_passed = run.prepared.base_cases.map(|base_cases| run.question.index >= base_cases.max(1));
    }
    result
}

impl Run<'_> {
    fn all_cases(
        &mut self,
        session: &mut Session<'_>,
        sample: &Sample<'_>,
        mut job: Job<'_>,
        output: &File,
    ) -> Step<()> {
        let mut batch = Some(self.start(session, &job, sample.seconds, output)?);
        let mut first_failure = None;
        for index in 0..self.prepared.cases {
            self.expected.read(&mut self.prepared.expected, u64::MAX)?;
            let earlier_floats = self.question.floats_seen && Some(index) != self.prepared.base_cases;
            (self.question.index, self.question.floats_seen) = (index, earlier_floats || self.expected.is_floats());
            // A program that has ended or hung starts again, for the cases that still count.
            job.first_case = index;
            let running = batch.take().map_or_else(|| self.start(session, &job, sample.seconds, output), Ok);
            let result = running.and_then(|running| self.next(session, running)).and_then(|running| {
                let actual = &batch.insert(running).frame;
                // Coverage wants every case run, right or wrong.
                if job.notes.is_some() { Ok(()) } else { self.judge(session, actual) }
            });
            let Err(stop) = result else {
                sample.tally.pass();
                continue;
            };
            if batch.is_none() {
                session.kill();
            }
            self.arguments_sent &= !session.is_asking();
            match session.go_on_after(stop, sample.tally) {
                Ok(stop) => first_failure = first_failure.or(Some((index, stop))),
                Err(stop) => {
                    first_failure = Some((index, stop));
                    break;
                }
            }
        }
        // If all were right, what goes wrong from here on is no single case's fault, so the base tests fail too.
        self.question.index = first_failure.as_ref().map_or(0, |(index, _)| *index);
        batch.map(|batch| batch.finish(session)).transpose()?;
        first_failure.map_or(Ok(()), |(_, stop)| Err(stop))
    }

    fn start(&self, session: &mut Session<'_>, job: &Job<'_>, seconds: f64, output: &File) -> Step<Batch> {
        Batch::start(session, job, &self.prepared.arguments, self.prepared.cases - job.first_case, seconds, output)
    }

    /// The batch with its next result, unless the program gave none.
    fn next(&mut self, session: &mut Session<'_>, mut batch: Batch) -> Step<Batch> {
        let Err(stop) = batch.next(session, OUTPUT_BYTES.max(2 * self.expected.bytes().len() as u64)) else {
            return Ok(batch);
        };
        session.kill();
        Err(self.describe(session, stop))
    }

    fn judge(&mut self, session: &mut Session<'_>, actual: &Frame) -> Step<()> {
        let Question { compat, entry_point, .. } = self.question;
        // EvalPlus can reject even the reference's own result.
        let needs_rules = compat == Some(Compat::Evalplus) && (entry_point == "find_zero" || actual.may_hold_nan());
        match actual.kind() {
            Kind::Plain if *actual == self.expected && !needs_rules => Ok(()),
            Kind::Plain | Kind::Tagged => match self.ask(session, actual.bytes())? {
                Verdict { outcome: Outcome::Passed, .. } => Ok(()),
                verdict => Err(verdict.into()),
            },
            _ => Err(self.describe(session, failure_in(actual))),
        }
    }

    fn describe(&mut self, session: &mut Session<'_>, stop: Stop) -> Stop {
        if !matches!(stop, Stop::Settled(_)) {
            return stop;
        }
        session.allow(REFERENCE_SECONDS);
        stop.at(self.ask(session, &[]).ok().and_then(|verdict| verdict.failure))
    }

    fn ask(&mut self, session: &mut Session<'_>, actual: &[u8]) -> Step<Verdict> {
        let arguments = if self.arguments_sent { &[][..] } else { &self.prepared.arguments };
        self.arguments_sent = true;
        session.request(&self.question, &[arguments, self.expected.bytes(), actual], &[])?;
        Ok(session.reply()?.0)
    }
}
