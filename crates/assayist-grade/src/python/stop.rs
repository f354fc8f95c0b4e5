//! The ways in which work on a sample ends early, and the verdicts that they give.

use std::io;

use assayist_core::{Failure, Outcome, Verdict};
use assayist_sandbox::End;

use super::frames::{Frame, Kind};
use crate::clip;

const SIGKILL: i32 = 9;

/// Why work on a sample ended early.
pub enum Stop {
    Settled(Box<Verdict>),
    /// The program was killed: by itself, which is its fault, or by someone else, which is not.
    Killed,
    /// One of our own processes died, or the system refused us something.
    Lost(String),
}

impl Stop {
    pub fn with(outcome: Outcome, message: impl Into<String>) -> Self {
        Verdict::new(outcome, message).into()
    }

    /// Names the test at which it happened.
    pub fn at(mut self, failure: Option<Failure>) -> Self {
        if let Self::Settled(verdict) = &mut self {
            verdict.failure = failure;
        }
        self
    }
}

impl From<Verdict> for Stop {
    fn from(verdict: Verdict) -> Self {
        Self::Settled(Box::new(verdict))
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Lost(error.to_string())
    }
}

impl From<serde_json::Error> for Stop {
    fn from(error: serde_json::Error) -> Self {
        Self::Lost(error.to_string())
    }
}

pub type Step<T> = Result<T, Stop>;

/// The verdict on a program that should not have ended, or not in this way.
pub fn failure_of(end: End) -> Stop {
    let message = match end {
        End::Signalled(SIGKILL) => return Stop::Killed,
        End::Signalled(signal) => format!("the program crashed with signal {signal}"),
        End::Exited(status) => format!("the program exited with status {status}"),
        End::Exceeded(_) | End::Stopped => "the program was stopped".to_owned(),
    };
    Stop::with(Outcome::RuntimeError, message)
}

/// The verdict on a program that sent `frame` instead of a result.
pub fn failure_in(frame: &Frame) -> Stop {
    let line = clip(&frame.text()).replace('\n', " ");
    match frame.kind() {
        Kind::Raised => Stop::with(Outcome::RuntimeError, line),
        Kind::OutOfMemory => Stop::with(Outcome::MemoryLimit, line),
        _ => Stop::with(Outcome::RuntimeError, "the program sent something that is no value"),
    }
}
