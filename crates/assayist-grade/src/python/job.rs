//! What a fork is told to do with a program.

use std::collections::BTreeMap;
use std::fs::File;

use assayist_core::Submission;
use serde::Serialize;
use serde_json::json;

use super::stop::Step;
use super::worker::Session;

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Answer the calls of tests that run in the tester.
    Converse,
    /// Run the tests that the tester sends.
    Together,
    /// Call the entry point with each list of arguments.
    Calls,
    /// Run as `__main__`.
    Script,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    /// Any exit status is a normal end.
    AnyExit,
    /// Results are sent as `str` shows them.
    AsText,
    /// The limits on recursion and on digits are LiveCodeBench's.
    Contest,
    /// One `Solution` serves all the cases.
    OneInstance,
    Probes,
    /// The fork forks again for each input.
    Repeat,
}

#[derive(Clone, Serialize)]
pub struct Job<'a> {
    mode: Mode,
    source: &'a str,
    path: Option<&'a str>,
    files: &'a BTreeMap<String, String>,
    pub entry_point: Option<&'a str>,
    switches: Vec<Switch>,
    /// The calls before this one are left out.
    pub first_case: usize,
    /// Where the coverage probes report.
    #[serde(skip)]
    pub notes: Option<&'a File>,
}

impl<'a> Job<'a> {
    pub fn new(mode: Mode, program: &'a Submission) -> Self {
        Self {
            mode,
            source: &program.code,
            path: program.path.as_deref(),
            files: &program.files,
            entry_point: program.entry_point.as_deref(),
            switches: Vec::new(),
            first_case: 0,
            notes: None,
        }
    }

    pub fn with(mut self, switch: Switch, wanted: bool) -> Self {
        self.switches.extend(wanted.then_some(switch));
        self
    }

    pub fn noting(self, notes: Option<&'a File>) -> Self {
        Self { notes, ..self.with(Switch::Probes, notes.is_some()) }
    }

    /// The frame that starts a fork on this job, and a JSON list of each probe's line, with 0 for a branch.
    pub fn compile(&self, session: &mut Session<'_>, seconds: f64) -> Step<[Vec<u8>; 2]> {
        session.allow(seconds);
        session.ask(&json!({"operation": "compile", "job": self}), &[])
    }
}
