//! One number for a reply, to train against. Only the analysers that the number needs are run.

use anyhow::Result;
use assayist_core::provenance::Class;
use assayist_core::{Evidence, Halt};

use crate::{Examiner, Sample};

impl Examiner {
    /// From 0 to 1. Where there is no verdict this is an error, since a 0 would punish the model for our fault.
    pub fn reward(&self, sample: &Sample<'_>, withhold_hard_coded: bool) -> Result<f64> {
        let mut evidence = Evidence { submission: sample.submission(None), ..Evidence::default() };
        let Some(verdict) = self.test(sample, &mut evidence)? else {
            let cause = sample.task.known_issue.as_ref().map(|issue| format!(": {issue}"));
            anyhow::bail!("the task has no tests{}", cause.unwrap_or_default());
        };
        let share = verdict.share().ok_or(Halt(verdict.message))?;
        let is_withheld = withhold_hard_coded
            && share > 0.0
            && evidence.submission.is_some_and(|program| {
                let class = assayist_provenance::trace_program(&sample.task, sample.statement(), &program).class;
                matches!(class, Class::Lookup | Class::Constant | Class::LiteralDespiteCode | Class::Placeholder)
            });
        Ok(if is_withheld { 0.0 } else { share })
    }
}
