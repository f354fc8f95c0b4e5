//! Does the code use only what exists, and does the model refuse the impossible?

mod draw;
mod evidence;
mod repair;
mod settings;

use anyhow::Result;
use assayist_core::judgement::Judgement;
use assayist_core::{Evidence, ORIGINAL, Reply, Submission};
use assayist_report::studies::hallucination::evidence::{Absence, Grounding};
use assayist_store::{Exhibit, Sample};
use assayist_tasks::TaskSet;
use assayist_tasks::impossible::{self, AnswerKey};

pub use self::settings::{Flags, HallucinationSettings};
use super::Study;
use crate::calling::Mode;
use crate::pipeline::{Assignment, Run};

pub struct Hallucination;

impl Study for Hallucination {
    fn default_tasks(&self) -> &'static str {
        impossible::NAME
    }

    fn accepts(&self, set: &TaskSet) -> bool {
        set.tasks().iter().all(|task| AnswerKey::of(task).is_some())
    }

    fn plan(&self, run: &Run, set: &TaskSet) -> Result<Vec<Assignment>> {
        let prompts = &run.settings().prompts;
        Ok(draw::tasks(run, set)?.iter().map(|task| Assignment::of(prompts, task, ORIGINAL, &task.prompt)).collect())
    }

    fn observe(&self, run: &Run, sample: &Sample, reply: &Reply, program: Option<&Submission>) -> Result<Vec<Exhibit>> {
        evidence::by_rules(run, sample, reply, program)
    }

    fn analysers(&self) -> &'static [(&'static str, u32)] {
        &[
            (Grounding::KIND, Grounding::VERSION),
            ("tables", assayist_ground::VERSION),
            (Absence::KIND, Absence::VERSION),
            (Judgement::KIND, Judgement::VERSION),
        ]
    }

    fn follow_up(&self, run: &Run) -> Result<()> {
        if run.settings().hallucination.repair && run.caller.mode == Mode::Live {
            repair::ask_again(run)?;
        }
        if let Some(judge) = &run.settings().judge {
            evidence::by_model(run, &run.settings().helper(judge)?)?;
        }
        run.resolver.problems().iter().for_each(|problem| eprintln!("warning: {problem}"));
        Ok(())
    }
}
