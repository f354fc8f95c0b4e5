mod settings;

use anyhow::Result;
use assayist_tasks::TaskSet;

pub use self::settings::{FabricationSettings, Flags};
use super::{Plain, Study};
use crate::pipeline::{Assignment, Run};

pub struct Fabrication;

impl Study for Fabrication {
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
