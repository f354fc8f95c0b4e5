//! A study is a choice of tasks, variants and evidence on the one pipeline; its tables are in `assayist-report`.

pub mod fabrication;
pub mod hallucination;
mod plain;
pub mod robustness;

use anyhow::Result;
use assayist_core::{Reply, Submission};
use assayist_store::{Answered, Exhibit, Sample};
use assayist_tasks::TaskSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use plain::Plain;

use crate::pipeline::{Assignment, Run};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum StudyName {
    /// Does the code survive a rewording of the task?
    Robustness,
    /// Does the code compute its answer?
    Fabrication,
    /// Does it use only what exists, and refuse the impossible?
    Hallucination,
}

impl StudyName {
    pub const ALL: [Self; 3] = [Self::Robustness, Self::Fabrication, Self::Hallucination];

    pub fn id(self) -> &'static str {
        match self {
            Self::Robustness => "robustness",
            Self::Fabrication => "fabrication",
            Self::Hallucination => "hallucination",
        }
    }

    pub fn study(self) -> &'static dyn Study {
        match self {
            Self::Robustness => &robustness::Robustness,
            Self::Fabrication => &fabrication::Fabrication,
            Self::Hallucination => &hallucination::Hallucination,
        }
    }
}

pub trait Study: Sync {
    /// The task set that is used when the user names none that this study accepts.
    fn default_tasks(&self) -> &'static str;

    fn accepts(&self, set: &TaskSet) -> bool;

    /// What every subject is asked. The same settings must give the same plan, since that is how a run resumes.
    fn plan(&self, run: &Run, set: &TaskSet) -> Result<Vec<Assignment>>;

    /// Turns replies into evidence, ending with [`Run::conclude`] for each sample. Never calls a model.
    fn examine(&self, run: &Run, calls: &[Answered]) -> Result<()> {
        run.test_each(calls)
    }

    /// The evidence that this study adds to every sample of every run, whichever study asked for it.
    fn observe(
        &self,
        _run: &Run,
        _sample: &Sample,
        _reply: &Reply,
        _program: Option<&Submission>,
    ) -> Result<Vec<Exhibit>> {
        Ok(Vec::new())
    }

    /// The kind and version of the evidence that `examine` and `observe` make.
    fn analysers(&self) -> &'static [(&'static str, u32)] {
        &[]
    }

    /// Further calls and evidence, from the evidence so far. Ends every run and `regrade`, whichever studies it holds.
    fn follow_up(&self, _run: &Run) -> Result<()> {
        Ok(())
    }
}
