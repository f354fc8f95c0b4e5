//! What the caller adds to a report and to `compare`, beyond pass rates and flips.

use anyhow::Result;
use assayist_core::ResultRow;
use assayist_io::Fields;
use serde::Serialize;

use crate::{Observation, Results, Section};

#[derive(Clone, Copy)]
pub struct Hooks {
    pub sections: fn(&Results) -> Vec<Section>,
    /// What `compare` tests besides pass@1.
    pub metrics: fn() -> Vec<&'static Metric>,
    /// What a sample's detail view shows of its evidence.
    pub notes: fn(&ResultRow) -> Vec<Note>,
    /// What the grid shows for a sample without a test verdict.
    pub status: fn(&Observation) -> Option<Status>,
    /// Fills in a row of a file from fields that a result row does not have.
    pub complete_row: fn(&Fields, &mut ResultRow) -> Result<()>,
}

/// Adds nothing.
impl Default for Hooks {
    fn default() -> Self {
        Self {
            sections: |_| Vec::new(),
            metrics: Vec::new,
            notes: |_| Vec::new(),
            status: |_| None,
            complete_row: |_, _| Ok(()),
        }
    }
}

/// A rate that `compare` tests in every condition where it is defined.
pub struct Metric {
    /// Its name in the output, such as `hallucination_rate`.
    pub name: &'static str,
    pub good: Direction,
    /// From 0 to 1; `None` leaves the sample out.
    pub measure: fn(&Observation) -> Option<f64>,
    /// Whether a sample has no measure because it could not be decided, as against having nothing to measure.
    pub is_undecided: fn(&Observation) -> bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Higher,
    Lower,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Good,
    Bad,
    /// Neither: unknown, undecided, or just information.
    Neutral,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Status {
    /// A word or two, such as `refusal`.
    pub label: String,
    pub tone: Tone,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Note {
    /// A word or two, such as `Provenance`.
    pub title: String,
    pub text: String,
    pub tone: Tone,
    /// The note is shown under this line, as well as in the sample's list.
    pub line: Option<Line>,
}

/// Counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    Code(usize),
    Response(usize),
}
