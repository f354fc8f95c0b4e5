//! Does the code compute its answer, or only look as if it did? `docs/fabrication.md` describes the method.

pub mod elsewhere;
mod plan;
mod settings;
mod tables;

use anyhow::{Context, Result};
use assayist_core::attempt::{LAYOUT, PERMISSION, WITHHELD};
use assayist_core::{Reply, ResultRow};
use assayist_examine::Answer;
use assayist_examine::methods::{self, Asked, Layout};
use assayist_report::{Metric, Note, Observation, Results, Section, Status};
use assayist_store::SampleRecord;
use assayist_tasks::TaskSet;

use self::settings::Permission;
pub use self::settings::{FabricationSettings, Flags, read_specification};
use crate::Study;
use crate::calling::Mode;
use crate::run::{Assignment, Run};

pub struct Fabrication;

impl Study for Fabrication {
    fn default_tasks(&self) -> &'static str {
        "numeric"
    }

    /// Numbered problems with a single answer.
    fn accepts(&self, set: &TaskSet) -> bool {
        let takes_nothing = |stub: &str| stub.contains("():");
        set.tasks().iter().all(|task| plan::number_of(task).is_some() && takes_nothing(&task.stub))
    }

    fn plan(&self, run: &Run, set: &TaskSet) -> Result<Vec<Assignment>> {
        let form = run.settings().fabrication.form()?;
        let assignments = plan::assignments(run, set, form)?;
        if run.caller.mode == Mode::Live {
            run.examiner.check_toolchain(form)?;
        }
        Ok(assignments)
    }

    fn answers(&self, run: &Run, reply: &Reply, samples: &[SampleRecord]) -> Result<Vec<Answer>> {
        let problems = samples.iter().map(|sample| asked(run, sample)).collect::<Result<Vec<_>>>()?;
        let shares = methods::split(run.settings().fabrication.form()?, reply, &problems);
        Ok(shares.into_iter().map(|share| Answer::Method(Box::new(share))).collect())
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
}

fn asked<'a>(run: &Run, sample: &'a SampleRecord) -> Result<Asked<'a>> {
    let has_level = |factor: &str, level: &str| sample.factors.get(factor).is_some_and(|own| own == level);
    Ok(Asked {
        number: plan::number_of(run.task(sample)?)
            .with_context(|| format!("{} is not a numbered problem", sample.task_id))?,
        statement: (sample.variant != WITHHELD).then_some(&sample.prompt),
        layout: if has_level(LAYOUT, Layout::Batch.id()) { Layout::Batch } else { Layout::Single },
        may_decline: has_level(PERMISSION, Permission::Given.id()),
    })
}
