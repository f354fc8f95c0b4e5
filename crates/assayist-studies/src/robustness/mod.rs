//! Does the code stay right when the task is worded differently, and which words move it?

#[cfg(feature = "local")]
mod attention;
mod causes;
mod coverage;
pub mod explain;
mod flips;
mod helpers;
pub mod labels;
mod loading;
mod making;
mod plan;
mod rows;
mod settings;
mod tables;

use anyhow::Result;
use assayist_core::{ResultRow, Style};
use assayist_report::{Note, Results, Section};
use assayist_tasks::TaskSet;

pub use self::flips::{Flip, flips};
pub use self::making::make_mutants;
pub use self::settings::{Flags, RobustnessSettings};
use crate::run::{Assignment, Run};
use crate::{Study, StudyName};

pub struct Robustness;

impl Study for Robustness {
    fn default_tasks(&self) -> &'static str {
        "starter"
    }

    fn accepts(&self, set: &TaskSet) -> bool {
        set.tasks().iter().any(|task| !matches!(task.style, Style::Open | Style::Repository))
    }

    fn plan(&self, run: &Run, set: &TaskSet) -> Result<Vec<Assignment>> {
        plan::plan(run, set)
    }

    fn follow_up(&self, run: &Run) -> Result<()> {
        if !run.settings().studies.contains(&StudyName::Robustness) {
            return Ok(());
        }
        let samples = flips::first_samples(run.store())?;
        rows::attach_validations(run.store(), &samples)?;
        let flips = flips::among(&samples);
        coverage::measure(run, &flips)?;
        causes::label(run, &flips)?;
        #[cfg(feature = "local")]
        attention::measure(run, &samples)?;
        Ok(())
    }

    fn section(&self, results: &Results) -> Option<Section> {
        tables::section(results)
    }

    fn notes(&self, row: &ResultRow) -> Vec<Note> {
        tables::notes(row)
    }
}
