//! Whether the solutions that flipped are really exercised by the tests that they pass.

use std::collections::BTreeMap;

use anyhow::Result;
use assayist_core::{Coverage, Language};
use assayist_store::{Exhibit, Extracted};

use super::Flip;
use crate::calling::Mode;
use crate::pipeline::Run;

pub fn measure(run: &Run, flips: &[Flip]) -> Result<()> {
    let is_regrading = run.caller.mode == Mode::Offline;
    let mut samples = Vec::new();
    for sample in
        flips.iter().map(|flip| (flip.passing().id(), flip.passing())).collect::<BTreeMap<_, _>>().into_values()
    {
        if sample.language == Language::Python && (is_regrading || run.store().evidence::<Coverage>(sample)?.is_none())
        {
            samples.push(sample);
        }
    }
    run.in_parallel("measuring coverage", &samples, |sample| {
        let Some(Extracted(program)) = run.store().evidence(sample)? else { return Ok(()) };
        let (task, tests) = run.task_of(sample)?;
        // A solution that is too slow with its probes has no figure, and the table counts it as unmeasured.
        let Ok(coverage) = run.grader()?.coverage(task, &tests, &program) else { return Ok(()) };
        run.store().add_evidence(sample, &[Exhibit::of(&coverage)?])
    })
}
