//! Does the code use only what exists, and does the model refuse the impossible?

mod draw;
pub mod labelled;
mod repair;
pub mod second_opinion;
mod settings;
mod tables;

use anyhow::Result;
use assayist_core::{ORIGINAL, ResultRow};
use assayist_io::Fields;
use assayist_report::{Metric, Note, Observation, Results, Section, Status};
use assayist_tasks::{TaskSet, impossible};

pub use self::settings::{Flags, HallucinationSettings};
use crate::Study;
use crate::calling::Mode;
use crate::run::{Assignment, Run};

pub struct Hallucination;

impl Study for Hallucination {
    fn default_tasks(&self) -> &'static str {
        impossible::NAME
    }

    fn accepts(&self, set: &TaskSet) -> bool {
        set.tasks().iter().all(|task| task.answer_key.is_some())
    }

    fn plan(&self, run: &Run, set: &TaskSet) -> Result<Vec<Assignment>> {
        let prompts = &run.settings().prompts;
        Ok(draw::tasks(run, set)?.iter().map(|task| Assignment::of(prompts, task, ORIGINAL, &task.prompt)).collect())
    }

    fn follow_up(&self, run: &Run) -> Result<()> {
        if run.settings().hallucination.repair && run.caller.mode == Mode::Live {
            repair::ask_again(run)?;
        }
        if let Some(judge) = &run.settings().judge {
            second_opinion::add_to_run(run, &run.settings().helper(judge)?)?;
        }
        run.examiner.resolver.problems().iter().for_each(|problem| say!("warning: {problem}"));
        Ok(())
    }

    fn section(&self, results: &Results) -> Option<Section> {
        tables::section(results)
    }

    fn notes(&self, row: &ResultRow) -> Vec<Note> {
        tables::notes(row)
    }

    fn metrics(&self) -> &'static [Metric] {
        &tables::METRICS
    }

    fn status(&self, sample: &Observation) -> Option<Status> {
        tables::status(sample)
    }

    fn complete_row(&self, fields: &Fields, row: &mut ResultRow) -> Result<()> {
        labelled::complete_row(fields, row)
    }
}
