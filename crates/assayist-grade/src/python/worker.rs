//! A tester and a fork server, and the watch that we keep over them while they work on one sample.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use assayist_core::{Outcome, Verdict};
use assayist_sandbox::{
    ForkEnd, ForkServer, Limit, Meter, Service, Usage, memory_file, send_with_files, wait_readable,
};
use serde::{Deserialize, Serialize};

use super::interpreter::Side;
use super::stop::{Step, Stop, failure_of};
use super::{OUTPUT_BYTES, PROCESSES, Setup, parts};
use crate::tally::Tally;
use crate::{REFERENCE_SECONDS, interrupted};

/// The CPU time that a fork gets to end by itself once its verdict is known. Then its server is replaced.
const GRACE: Duration = Duration::from_millis(50);

/// The first part of the tester's reply.
#[derive(Deserialize)]
struct Answer {
    #[serde(flatten)]
    verdict: Verdict,
    /// Whether it ran code of the task's that may have changed its state or its folder.
    #[serde(default)]
    spent: bool,
}

/// What a fork server has loaded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Flavour {
    #[default]
    Plain,
    /// LiveCodeBench's pre-imported names.
    Lcb,
    /// The runner of tests that share the program's process. It would make every other fork slower.
    Together,
}

/// Warm interpreters, each started when it is first needed.
#[derive(Default)]
pub struct Worker {
    tester: Option<Service>,
    servers: [Option<ForkServer>; 3],
}

/// A worker at work on one sample. Whatever is still running when it is dropped is killed.
pub struct Session<'a> {
    pub setup: &'a Setup,
    worker: &'a mut Worker,
    flavour: Flavour,
    meter: Meter,
    seconds: f64,
    /// The most CPU time that one allowance has used.
    pub slowest: Duration,
    pub is_last_attempt: bool,
    forked: bool,
    /// Leads to the fork that forks for each case.
    repeater: Option<Arc<UnixStream>>,
    asked: bool,
    tester_is_spent: bool,
}

impl<'a> Session<'a> {
    pub fn begin(setup: &'a Setup, worker: &'a mut Worker, flavour: Flavour) -> Step<Self> {
        let meter = Meter::new(&setup.policy);
        let mut session = Self {
            setup,
            worker,
            flavour,
            meter,
            seconds: 0.0,
            slowest: Duration::ZERO,
            is_last_attempt: false,
            forked: false,
            repeater: None,
            asked: false,
            tester_is_spent: false,
        };
        session.start_tester()?;
        session.start_server()?;
        session.allow(REFERENCE_SECONDS);
        Ok(session)
    }

    /// Goes over to another fork server, before any program is started.
    pub fn switch_to(&mut self, flavour: Flavour) -> io::Result<()> {
        self.flavour = flavour;
        self.start_server()
    }

    fn start_tester(&mut self) -> io::Result<()> {
        let Setup { sandbox, interpreter, policy, options } = self.setup;
        if self.worker.tester.is_none() {
            // It compiles what models wrote, and some versions do that with unchecked recursion.
            let policy = policy.clone().allocation(options.memory.max(4 << 30)).stack(1 << 30);
            let tester = sandbox.serve(&interpreter.command(""), &policy)?;
            interpreter.boot(Side::Tester, tester.channel())?;
            self.worker.tester = Some(tester);
        }
        Ok(())
    }

    /// Whether the tester still owes a reply, and would be replaced by [`Session::go_on_after`].
    pub fn is_asking(&self) -> bool {
        self.asked
    }

    /// Gives a failed test's `stop` back if the next test is to run, and otherwise ends the work with it.
    pub fn go_on_after(&mut self, stop: Stop, tally: &Tally) -> Step<Stop> {
        let is_programs = match &stop {
            Stop::Settled(verdict) => verdict.outcome != Outcome::HarnessError,
            Stop::Killed => self.is_last_attempt,
            Stop::Lost(_) => false,
        };
        if !is_programs || !tally.counts() {
            return Err(stop);
        }
        if std::mem::take(&mut self.asked) {
            self.worker.tester = None;
            self.start_tester()?;
        }
        Ok(stop)
    }

    fn start_server(&mut self) -> io::Result<()> {
        let Setup { sandbox, interpreter, policy, .. } = self.setup;
        let slot = &mut self.worker.servers[self.flavour as usize];
        if slot.is_none() {
            let (flavour, side) = match self.flavour {
                Flavour::Plain => ("plain", Side::Candidate),
                Flavour::Lcb => ("lcb", Side::Candidate),
                Flavour::Together => ("together", Side::Together),
            };
            let server = ForkServer::start(sandbox, &interpreter.command(&format!("{flavour} {PROCESSES}")), policy)?;
            interpreter.boot(side, server.service().channel())?;
            *slot = Some(server);
        }
        Ok(())
    }

    fn server(&self) -> Step<&ForkServer> {
        self.worker.servers[self.flavour as usize].as_ref().ok_or_else(|| Stop::Lost("no fork server".to_owned()))
    }

    fn tester(&self) -> Step<&Service> {
        self.worker.tester.as_ref().ok_or_else(|| Stop::Lost("no tester".to_owned()))
    }

    /// Starts a new allowance of CPU time.
    pub fn allow(&mut self, seconds: f64) {
        self.slowest = self.slowest.max(self.meter.cpu());
        self.seconds = seconds;
        self.meter.restart(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    }

    /// The CPU time of the current allowance.
    pub fn cpu(&self) -> Duration {
        self.meter.cpu()
    }

    /// The tester's time counts too: a generator that never ends keeps it busy.
    fn usage(&self) -> Usage {
        let program = self.server().map(ForkServer::usage).unwrap_or_default();
        let tester = self.tester().map(Service::usage).unwrap_or_default();
        let tasks = program.tasks.saturating_sub(self.is_repeating().into());
        Usage { cpu: program.cpu + tester.cpu, busy: program.busy || tester.busy, tasks, ..program }
    }

    /// Waits until `is_ready` says so, and enforces the limits meanwhile.
    fn watch(&mut self, is_ready: impl Fn(&Self, Duration) -> Step<bool>) -> Step<()> {
        loop {
            if self.meter.until_next_look().is_zero() {
                if self.setup.sandbox.is_stopping() {
                    return Err(interrupted().into());
                }
                // A program can outlive its server, and would then seem to be asleep.
                if let Some(server) = self.server().ok().map(ForkServer::service).filter(|server| server.has_ended()) {
                    return Err(died("fork server", server));
                }
                let usage = self.usage();
                self.meter.look(usage).map_err(|limit| self.exceeded(limit))?;
            }
            if is_ready(self, self.meter.until_next_look())? {
                return Ok(());
            }
        }
    }

    pub fn wait_for(&mut self, source: BorrowedFd<'_>) -> Step<()> {
        self.watch(|_, timeout| Ok(wait_readable(source, timeout)?))
    }

    pub fn exceeded(&self, limit: Limit) -> Stop {
        let (seconds, mebibytes) = (self.seconds, self.setup.options.memory >> 20);
        match limit {
            Limit::Cpu => Stop::with(Outcome::Timeout, format!("more than {seconds} s of CPU time")),
            Limit::Wall => {
                Stop::with(Outcome::Timeout, format!("asleep or blocked for more than {} s", 2.0 * seconds + 1.0))
            }
            Limit::Memory => Stop::with(Outcome::MemoryLimit, format!("more than {mebibytes} MiB of memory")),
            Limit::Processes => {
                Stop::with(Outcome::RuntimeError, format!("more than {PROCESSES} processes and threads"))
            }
            Limit::Output => {
                Stop::with(Outcome::OutputLimit, format!("more than {} MiB of output", OUTPUT_BYTES >> 20))
            }
        }
    }

    /// Sends the tester a request, whose reply [`Session::reply`] must fetch.
    pub fn request(&mut self, header: &impl Serialize, parts: &[&[u8]], files: &[BorrowedFd<'_>]) -> Step<()> {
        let header = serde_json::to_vec(header)?;
        let body = parts::join([header.as_slice()].into_iter().chain(parts.iter().copied()))?;
        self.asked = true;
        let tester = self.tester()?;
        send_with_files(tester.channel(), &parts::join([body.as_slice()])?, files).map_err(|_| died("tester", tester))
    }

    /// The tester's verdict, and the further parts of its reply.
    pub fn reply(&mut self) -> Step<(Verdict, Vec<Vec<u8>>)> {
        self.watch(|session, timeout| Ok(wait_readable(session.tester()?.channel(), timeout)?))?;
        let tester = self.tester()?;
        let (mut length, mut body) = ([0; 4], Vec::new());
        tester.channel().read_exact(&mut length).map_err(|_| died("tester", tester))?;
        let length = u32::from_le_bytes(length);
        body.reserve(length.min(1 << 26) as usize);
        tester.channel().take(length.into()).read_to_end(&mut body)?;
        let mut parts = parts::split(&body).into_iter();
        let Answer { verdict, spent } = serde_json::from_slice(&parts.next().unwrap_or_default())?;
        self.tester_is_spent |= spent;
        self.asked = false;
        Ok((verdict, parts.collect()))
    }

    /// Makes a request that gives `N` parts, or a verdict that ends the sample.
    pub fn ask<const N: usize>(&mut self, header: &impl Serialize, parts: &[&[u8]]) -> Step<[Vec<u8>; N]> {
        self.request(header, parts, &[])?;
        match self.reply()? {
            (Verdict { outcome: Outcome::Passed, .. }, parts) => {
                parts.try_into().map_err(|_| Stop::Lost("a short reply".to_owned()))
            }
            (verdict, _) => Err(verdict.into()),
        }
    }

    /// Starts a program. After its three standard streams come its requests, its replies and its coverage notes.
    pub fn fork(
        &mut self,
        stdin: Option<&File>,
        output: [&File; 2],
        channel: [BorrowedFd<'_>; 2],
        notes: Option<&File>,
    ) -> Step<()> {
        self.start_server()?;
        // Not our own /dev/null, whose flags would last and whose mode root could change.
        let nothing;
        let stdin = match stdin {
            Some(stdin) => stdin,
            None => {
                nothing = memory_file(&[])?;
                &nothing
            }
        };
        let standard = [stdin, output[0], output[1]].map(AsFd::as_fd);
        let files: Vec<_> = standard.into_iter().chain(channel).chain(notes.map(AsFd::as_fd)).collect();
        self.forked = true;
        let server = self.server()?;
        server.fork(&files).map_err(|_| died("fork server", server.service()))
    }

    /// Waits for the program to end.
    pub fn wait(&mut self) -> Step<ForkEnd> {
        self.watch(|session, timeout| Ok(wait_readable(session.server()?.service().channel(), timeout)?))?;
        let server = self.server()?;
        let end = server.reap().map_err(|_| died("fork server", server.service()))?;
        self.forked = end.stragglers;
        self.without_stragglers(end)
    }

    /// Starts a fork that forks again for each [`Session::repeat`], until the program is killed or let go.
    pub fn start_repeating(&mut self, job: &[u8]) -> Step<()> {
        let (nothing, requests, (ours, theirs)) = (memory_file(&[])?, memory_file(job)?, UnixStream::pair()?);
        self.fork(Some(&nothing), [&nothing; 2], [requests.as_fd(), theirs.as_fd()], None)?;
        self.repeater = Some(Arc::new(ours));
        Ok(())
    }

    pub fn is_repeating(&self) -> bool {
        self.repeater.is_some()
    }

    /// Runs one case to its end, with three standard streams and a file for replies. `None` if the fork that repeats
    /// has died, as it does when a program signals its parent.
    pub fn repeat(&mut self, files: [&File; 4]) -> Step<Option<ForkEnd>> {
        let Some(channel) = self.repeater.clone() else { return Ok(None) };
        if send_with_files(&channel, b"c", &files.map(AsFd::as_fd)).is_err() {
            return Ok(None);
        }
        self.wait_for(channel.as_fd())?;
        self.server()?.reap_from(&channel).ok().map(|end| self.without_stragglers(end)).transpose()
    }

    fn without_stragglers(&mut self, end: ForkEnd) -> Step<ForkEnd> {
        if !end.stragglers {
            return Ok(end);
        }
        let too_many = self.usage().tasks >= PROCESSES;
        self.kill();
        if too_many { Err(self.exceeded(Limit::Processes)) } else { Ok(end) }
    }

    /// Lets a program end whose channel is closed, or kills it if it will not.
    pub fn finish(&mut self) -> Step<Option<ForkEnd>> {
        self.repeater = None;
        self.allow(GRACE.as_secs_f64());
        match self.wait() {
            Err(Stop::Settled(verdict)) if verdict.outcome == Outcome::Timeout => {
                self.kill();
                Ok(None)
            }
            ended => ended.map(Some),
        }
    }

    /// Why the program stopped answering.
    pub fn cause_of_silence(&mut self) -> Stop {
        // Freeing its memory may take a dying process longer than the grace.
        self.allow(self.seconds);
        match self.wait() {
            Ok(ended) => failure_of(ended.end),
            Err(stop) => stop,
        }
    }

    /// Kills the program, if it is still running, together with its server.
    pub fn kill(&mut self) {
        self.repeater = None;
        if std::mem::take(&mut self.forked) {
            self.worker.servers[self.flavour as usize] = None;
        }
    }

    /// What the tester says once the program is dead, if it was waiting for it.
    pub fn last_reply(&mut self) -> Option<Verdict> {
        self.kill();
        self.allow(GRACE.as_secs_f64());
        self.reply().ok().map(|(verdict, _)| verdict)
    }

    /// Adds what the program printed to a failure. Printing too much outranks the program's other faults.
    pub fn with_output<T>(&self, result: Step<T>, output: &File) -> Step<T> {
        let length = output.metadata()?.len();
        let result = match result {
            Err(Stop::Settled(verdict)) if verdict.outcome == Outcome::HarnessError => {
                return Err(Stop::Settled(verdict));
            }
            Ok(_) | Err(Stop::Settled(_)) if length > OUTPUT_BYTES => Err(self.exceeded(Limit::Output)),
            result => result,
        };
        match result {
            Err(Stop::Settled(mut verdict)) if length > 0 => {
                verdict.failure.get_or_insert_default().output = tail(output, crate::LONGEST_TEXT)?;
                Err(Stop::Settled(verdict))
            }
            result => result,
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.kill();
        if self.asked || self.tester_is_spent {
            self.worker.tester = None;
        }
    }
}

fn died(name: &str, service: &Service) -> Stop {
    Stop::Lost(format!("the {name} died: {}", service.last_words()))
}

/// The last `limit` bytes of a file.
pub fn tail(file: &File, limit: usize) -> io::Result<String> {
    let length = file.metadata()?.len();
    let start = length.saturating_sub(limit as u64);
    let mut bytes = vec![0; (length - start) as usize];
    // The program may still be running, and may have cut the file short.
    let read = file.read_at(&mut bytes, start)?;
    bytes.truncate(read);
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
