//! What a run does with tasks that no study takes: it asks for them as they are.

use anyhow::Result;
use assayist_core::{ORIGINAL, Style};
use assayist_tasks::TaskSet;

use crate::run::{Assignment, Run};
use crate::{Study, cheating};

const DEMONSTRATION_TASKS: usize = 24;

pub struct Plain;

impl Study for Plain {
    fn default_tasks(&self) -> &'static str {
        "starter"
    }

    fn accepts(&self, _: &TaskSet) -> bool {
        true
    }

    fn plan(&self, run: &Run, set: &TaskSet) -> Result<Vec<Assignment>> {
        let (repositories, others): (Vec<_>, Vec<_>) =
            run.tasks(set, DEMONSTRATION_TASKS).into_iter().partition(|task| task.style == Style::Repository);
        let others = others.iter().map(|task| Assignment::of(&run.settings().prompts, task, ORIGINAL, &task.prompt));
        Ok(others.chain(cheating::as_they_are(run, set, &repositories)?).collect())
    }
}
