//! Whether the solutions that flipped are really exercised by the tests that they pass.

use std::collections::BTreeMap;

use anyhow::Result;
use assayist_core::Language;
use assayist_store::SampleRecord;

use super::Flip;
use crate::calling::Mode;
use crate::interrupt;
use crate::progress::Progress;
use crate::run::Run;

pub fn measure(run: &Run, flips: &[Flip]) -> Result<()> {
    let passing: BTreeMap<_, _> = flips.iter().map(|flip| (flip.passing().id(), flip.passing())).collect();
    let progress = Progress::new("measuring coverage", Some(passing.len() as u64));
    let measure = |sample: &SampleRecord| {
        let evidence = run.store().evidence(sample)?;
        let is_due =
            sample.language == Language::Python && (run.caller.mode == Mode::Offline || evidence.coverage.is_none());
        let Some(submission) = evidence.submission.filter(|_| is_due) else { return Ok(()) };
        let task = run.task(sample)?;
        let tests = run.task_set(&sample.task_set)?.tests(task)?;
        // A solution that is too slow with its probes has no figure, and the table counts it as unmeasured.
        let Ok(coverage) = run.examiner.grader()?.coverage(task, &tests, &submission) else { return Ok(()) };
        run.store().update_evidence(sample, |evidence| evidence.coverage = Some(coverage))
    };
    let samples = passing.into_values().take_while(|_| !interrupt::requested()).inspect(|_| progress.advance()).map(Ok);
    interrupt::watching(|| run.examiner.stop(), || run.examiner.in_parallel(samples, measure, Ok))
}
