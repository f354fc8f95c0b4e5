use anyhow::Result;
use assayist_core::ORIGINAL;
use assayist_tasks::TaskSet;

use super::Study;
use crate::pipeline::{Assignment, Run};

const DEMONSTRATION_TASKS: usize = 24;

/// The tasks as they are.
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
