//! A fork that is given all its arguments at once, and reports each result as it has it.

use std::fs::File;
use std::io::{self, BufReader, PipeReader, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use assayist_core::Outcome;
use assayist_sandbox::memory_file;

use super::frames::{Frame, Kind};
use super::job::Job;
use super::stop::{Step, Stop, failure_in};
use super::worker::Session;

const PIPE_BYTES: usize = 64 << 10;
/// Waking up for each of a thousand small results would cost more than computing them.
const NAP: Duration = Duration::from_micros(500);
const WORTH_A_NAP: usize = 32;

pub struct Batch {
    replies: BufReader<PipeReader>,
    seconds: f64,
    remaining: usize,
    pub frame: Frame,
}

impl Batch {
    /// Starts the program, and waits until it is loaded. `arguments` is a frame of `cases` argument lists.
    pub fn start(
        session: &mut Session<'_>,
        job: &Job<'_>,
        arguments: &[u8],
        cases: usize,
        seconds: f64,
        output: &File,
    ) -> Step<Self> {
        let [code, _] = job.compile(session, seconds)?;
        let requests = memory_file(&code)?;
        requests.write_all_at(arguments, code.len() as u64)?;
        let (replies, their_replies) = io::pipe()?;
        session.fork(None, [output; 2], [requests.as_fd(), their_replies.as_fd()], job.notes)?;
        drop(their_replies);
        let replies = BufReader::with_capacity(PIPE_BYTES, replies);
        let mut batch = Self { replies, seconds, remaining: cases + 1, frame: Frame::default() };
        batch.next(session, PIPE_BYTES as u64)?;
        if batch.frame.kind() == Kind::Text {
            return Ok(batch);
        }
        let failure = failure_in(&batch.frame);
        batch.finish(session).and(Err(failure))
    }

    /// Reads the next result into `frame`, under a new allowance of time.
    pub fn next(&mut self, session: &mut Session<'_>, longest: u64) -> Step<()> {
        session.allow(self.seconds);
        if self.replies.buffer().is_empty() && self.remaining > WORTH_A_NAP && self.frame.bytes().len() < 1024 {
            std::thread::sleep(NAP);
        }
        self.remaining = self.remaining.saturating_sub(1);
        let mut watched = Watched { replies: &mut self.replies, session, stop: None };
        match (self.frame.read(&mut watched, longest), watched.stop) {
            (Ok(()), _) => Ok(()),
            (_, Some(stop)) => Err(stop),
            (Err(error), None) if error.kind() == io::ErrorKind::FileTooLarge => {
                Err(Stop::with(Outcome::OutputLimit, "the returned value is too large"))
            }
            (Err(_), None) => Err(session.cause_of_silence()),
        }
    }

    /// Lets the program go, and gives its CPU time if it ended by itself.
    pub fn finish(self, session: &mut Session<'_>) -> Step<Option<Duration>> {
        drop(self.replies);
        Ok(session.finish()?.map(|ended| ended.cpu))
    }
}

/// Reads from the program, which may stall in the middle of a frame, while the limits are enforced.
struct Watched<'a, 'b> {
    replies: &'a mut BufReader<PipeReader>,
    session: &'a mut Session<'b>,
    stop: Option<Stop>,
}

impl Read for Watched<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.replies.buffer().is_empty() {
            self.stop = self.session.wait_for(self.replies.get_ref().as_fd()).err();
        }
        if self.stop.is_some() { Ok(0) } else { self.replies.read(buffer) }
    }
}
