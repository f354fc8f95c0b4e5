//! Test runners for each language, and comparison of their results.

mod options;

use std::collections::BTreeMap;
use std::sync::Arc;

use assayist_core::{Halt, Outcome, Program, Task, Tests, Verdict};
pub use options::Options;

pub struct Grader {
    options: Options,
}

impl Grader {
    pub fn new(options: Options) -> Result<Self, Halt> {
        Ok(Self { options })
    }

    pub fn jobs(&self) -> usize {
        self.options.jobs
    }

    pub fn versions(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    pub fn grade(&self, _: &Arc<Task>, _: &Arc<Tests>, _: &Program) -> Verdict {
        Verdict::new(Outcome::HarnessError, "the grader is not built yet")
    }
}
