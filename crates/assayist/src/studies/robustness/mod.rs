mod settings;

use anyhow::Result;
use assayist_tasks::TaskSet;

pub use self::settings::{Flags, RobustnessSettings};
use super::{Plain, Study};
use crate::pipeline::{Assignment, Run};

pub struct Robustness;

impl Study for Robustness {
    fn default_tasks(&self) -> &'static str {
        "starter"
    }

    fn accepts(&self, _: &TaskSet) -> bool {
        true
    }

    fn plan(&self, run: &Run, set: &TaskSet) -> Result<Vec<Assignment>> {
        Plain.plan(run, set)
    }
}
