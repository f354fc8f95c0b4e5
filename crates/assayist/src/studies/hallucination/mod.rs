mod settings;

use anyhow::Result;
use assayist_tasks::TaskSet;

pub use self::settings::{Flags, HallucinationSettings};
use super::{Plain, Study};
use crate::pipeline::{Assignment, Run};

pub struct Hallucination;

impl Study for Hallucination {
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
