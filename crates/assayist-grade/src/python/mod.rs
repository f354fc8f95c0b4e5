//! The Python grader. A program runs in a fork of a warm interpreter that has never seen a test; tests and expected
//! values stay in a second interpreter, the tester, or here.

mod batch;
mod calls;
mod expected;
mod frames;
mod interpreter;
mod job;
mod parts;
mod script;
mod scripted;
mod self_test;
mod singly;
mod stop;
mod worker;

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::{Read, Seek};
use std::sync::{Condvar, Mutex, PoisonError};

use assayist_core::{Case, CaseRules, Coverage, Halt, Outcome, Separation, Submission, Task, Tests, Verdict};
use assayist_sandbox::{Policy, Sandbox, memory_file};

use self::batch::Batch;
use self::calls::Prepared;
use self::frames::Kind;
use self::interpreter::Interpreter;
use self::job::{Job, Mode, Switch};
use self::script::Streams;
use self::scripted::Form;
use self::stop::{Step, Stop, failure_in};
use self::worker::{Flavour, Session, Worker, tail};
use crate::memo::{TaskFacts, lock};
use crate::tally::Tally;
use crate::{Execution, Options};

const PROCESSES: usize = 64;
const OUTPUT_BYTES: u64 = 64 << 20;
/// Judges give a large stack, and recursion through C code needs one.
const STACK_BYTES: u64 = 256 << 20;
const ATTEMPTS: usize = 3;

/// One program to be tested.
pub(crate) struct Sample<'a> {
    pub task: &'a Task,
    pub tests: &'a Tests,
    pub facts: &'a TaskFacts,
    pub program: &'a Submission,
    pub seconds: f64,
    pub tally: &'a Tally,
}

impl Sample<'_> {
    fn job(&self, mode: Mode) -> Job<'_> {
        let mut job = Job::new(mode, self.program);
        job.entry_point = job.entry_point.or(self.task.entry_point.as_deref());
        // Tests that name no function use the program's own names, and what was inferred may be a mere method.
        if self.task.for_training && self.task.entry_point.is_none() {
            job.entry_point = None;
        }
        job
    }

    fn flavour(&self) -> Flavour {
        match self.tests {
            // A script goes there only if it needs to.
            Tests::Calls { rules, .. } if rules.lcb_prelude => Flavour::Lcb,
            _ => Flavour::Plain,
        }
    }
}

/// What all workers share.
struct Setup {
    options: Options,
    sandbox: Sandbox,
    interpreter: Interpreter,
    policy: Policy,
}

pub(crate) struct Python {
    setup: Setup,
    expected: expected::Store,
    idle: Mutex<Vec<Worker>>,
    freed: Condvar,
}

pub(crate) fn describe() -> Result<String, Halt> {
    Interpreter::find().map(|found| format!("{} ({})", found.version, found.executable.display()))
}

impl Python {
    pub fn start(sandbox: &Sandbox, options: &Options) -> Result<Self, Halt> {
        let interpreter = Interpreter::find()?;
        let policy = interpreter.policy().memory(options.memory).allocation(options.memory).stack(STACK_BYTES);
        let policy = policy.processes(PROCESSES).output(OUTPUT_BYTES).file_size(OUTPUT_BYTES);
        let python = Self {
            setup: Setup { options: options.clone(), sandbox: sandbox.clone(), interpreter, policy },
            expected: expected::Store::new(options.cache_dir.as_deref()),
            idle: Mutex::new((0..options.jobs).map(|_| Worker::default()).collect()),
            freed: Condvar::new(),
        };
        self_test::run(&python)?;
        Ok(python)
    }

    pub fn version(&self) -> &str {
        &self.setup.interpreter.version
    }

    /// The verdict, and the CPU seconds of the slowest case.
    pub fn grade(&self, sample: &Sample<'_>) -> (Verdict, f64) {
        let graded = self.with_worker(sample.flavour(), |session| {
            self.run_tests(session, sample, None)?;
            Ok(session.slowest.max(session.cpu()).as_secs_f64())
        });
        let mut passed = Verdict::new(Outcome::Passed, "");
        passed.base_passed = matches!(sample.tests, Tests::Inputs { .. }).then_some(true);
        let (mut verdict, seconds) = graded.map_or_else(|verdict| (verdict, 0.0), |seconds| (passed, seconds));
        if sample.tally.counts()
            && verdict.outcome != Outcome::HarnessError
            && let Err(fault) = singly::count(self, sample, verdict.outcome)
        {
            verdict = fault;
        }
        if verdict.outcome != Outcome::HarnessError {
            verdict.separation = Some(sample.facts.separation.get().copied().unwrap_or(Separation::Apart));
        }
        (verdict, seconds)
    }

    pub fn check_output(&self, checker: &str, case: &Case, printed: &str) -> Result<bool, Verdict> {
        self.with_worker(Flavour::Plain, |session| script::check_output(session, checker, case, printed))
    }

    pub fn coverage(&self, sample: &Sample<'_>) -> Result<Coverage, Verdict> {
        self.with_worker(sample.flavour(), |session| {
            let mut notes = memory_file(&[])?;
            let [_, probes] = sample.job(Mode::Script).noting(Some(&notes)).compile(session, sample.seconds)?;
            session.allow(crate::REFERENCE_SECONDS);
            match self.run_tests(session, sample, Some(&notes)) {
                // What ran before the program failed was still covered.
                Err(Stop::Settled(verdict)) if verdict.outcome != Outcome::HarnessError => session.kill(),
                ran => ran?,
            }
            let mut reports = Vec::new();
            notes.rewind()?;
            notes.read_to_end(&mut reports)?;
            Ok(count_coverage(&serde_json::from_slice::<Vec<u32>>(&probes)?, &reports))
        })
    }

    pub fn execute(&self, program: &Submission, seconds: f64) -> Execution {
        let (mut output, mut spent) = (String::new(), 0.0);
        let ran = self.with_worker(Flavour::Plain, |session| {
            let streams = Streams::new("")?;
            let ran = execute(session, program, &streams, seconds);
            let ran = session.with_output(ran, &streams.stdout);
            spent = ran.as_ref().map_or(session.slowest.max(session.cpu()).as_secs_f64(), |&(_, seconds)| seconds);
            output = tail(&streams.stdout, 64 << 10)?;
            ran
        });
        let (outcome, message, value) = match ran {
            Ok((value, _)) => (Outcome::Passed, String::new(), value),
            Err(verdict) => (verdict.outcome, verdict.message, None),
        };
        Execution { outcome, message, value, output, seconds: spent }
    }

    fn run_tests(&self, session: &mut Session<'_>, sample: &Sample<'_>, notes: Option<&File>) -> Step<()> {
        match sample.tests {
            Tests::Unit { code } => scripted::grade(session, sample, code, Form::Suite, notes),
            Tests::Check { code } => scripted::grade(session, sample, code, Form::Check, notes),
            Tests::Asserts { setup, asserts } if !asserts.is_empty() => {
                scripted::grade(session, sample, &scripted::joined(setup, asserts), Form::Asserts, notes)
            }
            Tests::Calls { cases, rules } if !cases.is_empty() => {
                let prepared = Prepared::from_cases(session, cases, rules.integer_keys)?;
                calls::grade(session, sample, prepared, rules, notes)
            }
            Tests::Inputs { base, plus, tolerance } => {
                let prepared = self.expected.prepared(session, sample, [base, plus])?;
                calls::grade(
                    session,
                    sample,
                    prepared,
                    &CaseRules { tolerance: *tolerance, ..Default::default() },
                    notes,
                )
            }
            Tests::Stdin { cases, rules } if !cases.is_empty() => script::grade(session, sample, cases, rules, notes),
            _ => Err(Stop::with(Outcome::HarnessError, "the task has no tests that Python can run")),
        }
    }

    /// Does `work` on a free worker. If the worker is lost it is replaced, and the work is done again.
    fn with_worker<T>(
        &self,
        flavour: Flavour,
        mut work: impl FnMut(&mut Session<'_>) -> Step<T>,
    ) -> Result<T, Verdict> {
        let idle = self.freed.wait_while(lock(&self.idle), |idle| idle.is_empty());
        let mut worker = idle.unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
        let mut attempts = 0;
        let result = loop {
            attempts += 1;
            let attempt = Session::begin(&self.setup, &mut worker, flavour).and_then(|mut session| {
                session.is_last_attempt = attempts == ATTEMPTS;
                work(&mut session)
            });
            let last_word = match attempt {
                Ok(value) => break Ok(value),
                Err(Stop::Settled(verdict)) => break Err(*verdict),
                Err(Stop::Killed) => Verdict::new(Outcome::RuntimeError, "the program was killed, on every attempt"),
                Err(Stop::Lost(cause)) => Verdict::new(Outcome::HarnessError, cause),
            };
            worker = Worker::default();
            if attempts == ATTEMPTS {
                break Err(last_word);
            }
        };
        lock(&self.idle).push(worker);
        self.freed.notify_one();
        result
    }
}

/// The text of the function's result, and the CPU seconds.
fn execute(
    session: &mut Session<'_>,
    program: &Submission,
    streams: &Streams,
    seconds: f64,
) -> Step<(Option<String>, f64)> {
    if program.entry_point.is_none() {
        let [code, _] = Job::new(Mode::Script, program).compile(session, seconds)?;
        return Ok((None, script::run(session, &code, streams, seconds, None)?.as_secs_f64()));
    }
    let one_call = [Case { input: "[]".to_owned(), output: "null".to_owned() }];
    let arguments = Prepared::from_cases(session, &one_call, false)?.arguments;
    let job = Job::new(Mode::Calls, program).with(Switch::AsText, true);
    let mut batch = Batch::start(session, &job, &arguments, 1, seconds, &streams.stdout)?;
    batch.next(session, OUTPUT_BYTES)?;
    let value = if batch.frame.kind() == Kind::Text { Ok(batch.frame.text()) } else { Err(failure_in(&batch.frame)) };
    let cpu = batch.finish(session)?.unwrap_or(session.slowest);
    Ok((Some(value?), cpu.as_secs_f64()))
}

/// `probes` holds each probe's line, or 0 for a branch; `reports` the numbers of those that ran.
fn count_coverage(probes: &[u32], reports: &[u8]) -> Coverage {
    let reported: HashSet<_> =
        reports.as_chunks().0.iter().map(|&number| u32::from_le_bytes(number) as usize).collect();
    let hit = || probes.iter().enumerate().filter(|(number, _)| reported.contains(number)).map(|(_, &line)| line);
    let lines: BTreeSet<_> = probes.iter().copied().filter(|&line| line != 0).collect();
    let lines_hit: BTreeSet<_> = hit().filter(|&line| line != 0).collect();
    Coverage {
        lines: lines.len(),
        lines_hit: lines_hit.len(),
        branches: probes.iter().filter(|&&line| line == 0).count(),
        branches_hit: hit().filter(|&line| line == 0).count(),
        missed_lines: lines.difference(&lines_hit).copied().collect(),
    }
}
