//! The seam through which a study adds to every report format and to `compare`.

pub mod fabrication;
pub mod hallucination;
mod robustness;

use assayist_core::ResultRow;
use serde::Serialize;

use crate::{Results, Sample, Section};

/// In the order of their sections.
pub(crate) const STUDIES: &[&dyn Study] =
    &[&robustness::Robustness, &fabrication::Fabrication, &hallucination::Hallucination];

/// Each method is given the rows of every study, and picks out those that it has something to say about.
pub trait Study: Sync {
    fn section(&self, results: &Results) -> Option<Section>;

    /// What `compare` tests besides pass@1.
    fn metrics(&self) -> &'static [Metric] {
        &[]
    }

    /// What a sample's detail view shows of this study's evidence.
    fn notes(&self, _row: &ResultRow) -> Vec<Note> {
        Vec::new()
    }

    /// What the grid shows for a sample without a test verdict.
    fn status(&self, _sample: &Sample) -> Option<Status> {
        None
    }
}

/// A rate that `compare` tests in every condition where it is defined.
pub struct Metric {
    /// Its name in the output, such as `hallucination_rate`.
    pub name: &'static str,
    pub good: Direction,
    /// From 0 to 1; `None` leaves the sample out.
    pub measure: fn(&Sample) -> Option<f64>,
    /// Factors whose levels make one row together, such as `frame`.
    pub pooled_factors: &'static [&'static str],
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
