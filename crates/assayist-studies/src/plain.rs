//! What a run does with tasks that no study takes: it asks for them as they are.

use anyhow::Result;
use assayist_core::ORIGINAL;
use assayist_tasks::TaskSet;

use crate::Study;
use crate::run::{Assignment, Run};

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
        let tasks = run.tasks(set, DEMONSTRATION_TASKS);
        Ok(tasks.iter().map(|task| Assignment::of(&run.settings().prompts, task, ORIGINAL, &task.prompt)).collect())
    }
}
