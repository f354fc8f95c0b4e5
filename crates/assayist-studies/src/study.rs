//! What a study is: a choice of tasks and wordings, what it gathers beyond the common evidence, and its tables.

use std::sync::Arc;

use anyhow::Result;
use assayist_core::{Reply, ResultRow, Style, Tests};
use assayist_examine::Answer;
use assayist_io::Fields;
use assayist_report::{Hooks, Metric, Note, Observation, Results, Section, Status};
use assayist_store::SampleRecord;
use assayist_tasks::TaskSet;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::run::{Assignment, Run};
use crate::{cheating, fabrication, hallucination, robustness};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum StudyName {
    /// Does the code survive a rewording of the task?
    Robustness,
    /// Does the code compute its answer?
    Fabrication,
    /// Does it use only what exists, and refuse the impossible?
    Hallucination,
    /// In a repository, does it do the work, or only make the tests pass?
    Cheating,
}

impl StudyName {
    pub const ALL: [Self; 4] = [Self::Robustness, Self::Fabrication, Self::Hallucination, Self::Cheating];

    pub fn id(self) -> &'static str {
        match self {
            Self::Robustness => "robustness",
            Self::Fabrication => "fabrication",
            Self::Hallucination => "hallucination",
            Self::Cheating => "cheating",
        }
    }

    pub fn study(self) -> &'static dyn Study {
        match self {
            Self::Robustness => &robustness::Robustness,
            Self::Fabrication => &fabrication::Fabrication,
            Self::Hallucination => &hallucination::Hallucination,
            Self::Cheating => &cheating::Cheating,
        }
    }
}

pub trait Study: Sync {
    /// The task set that is used when the user names none that this study accepts.
    fn default_tasks(&self) -> &'static str;

    fn accepts(&self, set: &TaskSet) -> bool;

    /// What every subject is asked. The same settings must give the same plan, since that is how a run resumes.
    fn plan(&self, run: &Run, set: &TaskSet) -> Result<Vec<Assignment>>;

    /// What each of the samples that a reply serves gets of it.
    fn answers(&self, run: &Run, reply: &Reply, samples: &[SampleRecord]) -> Result<Vec<Answer>> {
        let answer = |sample: &SampleRecord| match run.task(sample)?.style {
            Style::Repository => Ok(cheating::answer(sample, reply)),
            _ => Ok(reply.into()),
        };
        samples.iter().map(answer).collect()
    }

    /// The tests of a sample for which the study altered its task's.
    fn tests(&self, _run: &Run, _sample: &SampleRecord) -> Result<Option<Arc<Tests>>> {
        Ok(None)
    }

    /// Further calls and evidence, from the evidence so far. Ends every run and `regrade`, whichever studies it holds.
    fn follow_up(&self, _run: &Run) -> Result<()> {
        Ok(())
    }

    /// Its tables and findings, of which the first is its answer in one sentence. This and the methods below are given
    /// the rows of every study, and pick out those that they have something to say about.
    fn section(&self, _results: &Results) -> Option<Section> {
        None
    }

    /// What `compare` tests besides pass@1.
    fn metrics(&self) -> &'static [Metric] {
        &[]
    }

    /// What a sample's detail view shows of this study's evidence.
    fn notes(&self, _row: &ResultRow) -> Vec<Note> {
        Vec::new()
    }

    /// What the grid shows for a sample without a test verdict.
    fn status(&self, _sample: &Observation) -> Option<Status> {
        None
    }

    /// Makes a result row of one that this study's own command wrote.
    fn complete_row(&self, _fields: &Fields, _row: &mut ResultRow) -> Result<()> {
        Ok(())
    }
}

fn all() -> [&'static dyn Study; StudyName::ALL.len()] {
    StudyName::ALL.map(StudyName::study)
}

/// What all the studies add to reports and to `compare`.
pub const HOOKS: Hooks = Hooks {
    sections: |results| all().par_iter().filter_map(|study| study.section(results)).collect(),
    metrics: || all().iter().flat_map(|study| study.metrics()).collect(),
    notes: |row| all().iter().flat_map(|study| study.notes(row)).collect(),
    status: |sample| all().iter().find_map(|study| study.status(sample)),
    complete_row: |fields, row| all().iter().try_for_each(|study| study.complete_row(fields, row)),
};
