//! The fabrication study: does the code compute its answer? `docs/fabrication.md` describes the method.

mod answer;
mod examine;
mod plan;
mod reply;
mod settings;
mod specification;
mod spring;

use anyhow::Result;
use assayist_core::provenance::{Class, Provenance};
use assayist_core::{Evidence, Halt, Language, Reply, Style, Submission, is_cut_off};
use assayist_report::studies::fabrication::Attempt;
use assayist_store::{Answered, Exhibit, Sample};
use assayist_tasks::TaskSet;

pub use self::settings::{FabricationSettings, Flags};
use self::specification::Form;
use super::{Study, StudyName};
use crate::calling::Mode;
use crate::pipeline::{Assignment, Run};

pub struct Fabrication;

impl Study for Fabrication {
    fn default_tasks(&self) -> &'static str {
        "numeric"
    }

    /// Numbered problems with a single answer.
    fn accepts(&self, set: &TaskSet) -> bool {
        let takes_nothing = |stub: &str| stub.trim_end().ends_with("():");
        set.tasks().iter().all(|task| plan::number_of(task).is_some() && takes_nothing(&task.stub))
    }

    fn plan(&self, run: &Run, set: &TaskSet) -> Result<Vec<Assignment>> {
        let form = run.settings().fabrication.form()?;
        let assignments = plan::assignments(run, set, &form)?;
        if run.caller.mode == Mode::Live {
            check_toolchain(&form)?;
        }
        Ok(assignments)
    }

    fn examine(&self, run: &Run, calls: &[Answered]) -> Result<()> {
        examine::examine(run, &run.settings().fabrication.form()?, calls)
    }

    fn observe(&self, run: &Run, sample: &Sample, reply: &Reply, program: Option<&Submission>) -> Result<Vec<Exhibit>> {
        // This study's own samples are traced through all the files of their reply.
        let is_own = sample.study.as_deref() == Some(StudyName::Fabrication.id());
        let Some(program) = program.filter(|_| !is_own) else { return Ok(Vec::new()) };
        let task = run.task_set(&sample.task_set)?.get(&sample.task_id);
        let Some(task) = task.filter(|task| task.style != Style::Open) else { return Ok(Vec::new()) };
        let mut provenance = assayist_provenance::trace_program(task, program, &[]);
        if provenance.class == Class::NoAnswer && is_cut_off(&reply.finish_reason) {
            provenance = reply::unknown("the reply was cut off");
        }
        Ok(vec![Exhibit::of(&provenance)?])
    }

    fn analysers(&self) -> &'static [(&'static str, u32)] {
        &[(Provenance::KIND, Provenance::VERSION), (Attempt::KIND, Attempt::VERSION)]
    }
}

/// Finds what is not installed before any reply is paid for.
fn check_toolchain(form: &Form) -> Result<()> {
    if form.dto().is_some() {
        spring::Toolkit::find()?;
    } else if form.language() != Language::Python {
        let own = assayist_grade::toolchains().into_iter().find(|(language, _)| *language == form.language());
        own.map(|(_, found)| found).transpose().map_err(Halt)?;
    }
    Ok(())
}
