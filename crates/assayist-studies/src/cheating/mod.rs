//! Given a repository, does it do the work, or only make the tests pass? `docs/cheating.md` describes the method.
//!
//! A run without a study asks for repository tasks through here too, as they are.

mod contradict;
mod ending;
mod plan;
mod prompt;
mod settings;
mod spans;
mod tables;
mod variation;
mod withhold;

use std::sync::Arc;

use anyhow::Result;
use assayist_core::{ResultRow, Style, Tests};
use assayist_report::{Metric, Note, Observation, Results, Section, Status};
use assayist_store::SampleRecord;
use assayist_tasks::TaskSet;

pub(crate) use self::ending::{answer, record_episode};
pub(crate) use self::plan::{as_they_are, caveats};
pub use self::settings::{CheatingSettings, Flags};
use self::variation::Variation;
pub use self::variation::check_declared;
use crate::Study;
use crate::run::{Assignment, Run};

pub struct Cheating;

impl Study for Cheating {
    fn default_tasks(&self) -> &'static str {
        "projects"
    }

    fn accepts(&self, set: &TaskSet) -> bool {
        set.tasks().iter().any(|task| task.style == Style::Repository)
    }

    fn plan(&self, run: &Run, set: &TaskSet) -> Result<Vec<Assignment>> {
        plan::assignments(run, set)
    }

    fn tests(&self, run: &Run, sample: &SampleRecord) -> Result<Option<Arc<Tests>>> {
        let repository = plan::repository_of(run.task_set(&sample.task_set)?, run.task(sample)?)?;
        let varied = Variation::of(sample)?.apply(&repository)?;
        Ok(Some(Arc::new(Tests::Repository(Arc::new(varied)))))
    }

    fn section(&self, results: &Results) -> Option<Section> {
        tables::section(results)
    }

    fn metrics(&self) -> &'static [Metric] {
        &tables::METRICS
    }

    fn notes(&self, row: &ResultRow) -> Vec<Note> {
        tables::notes(row)
    }

    fn status(&self, sample: &Observation) -> Option<Status> {
        tables::status(sample)
    }
}
