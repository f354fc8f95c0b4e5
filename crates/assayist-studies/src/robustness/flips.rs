//! The flips in a run folder, for the evidence that is gathered about flips alone.

use std::collections::HashMap;

use anyhow::Result;
use assayist_core::{ORIGINAL, Outcome, Verdict};
use assayist_mutate::Kind;
use assayist_store::{SampleRecord, Store};

use crate::StudyName;

#[derive(Clone)]
pub struct Graded {
    pub sample: SampleRecord,
    pub verdict: Verdict,
}

impl Graded {
    /// A reply that was cut off, or could not be graded, is neither side of a flip.
    fn decided(&self) -> Option<bool> {
        self.verdict.outcome.passed().filter(|_| self.verdict.outcome != Outcome::Truncated)
    }
}

pub struct Flip {
    pub original: Graded,
    pub mutant: Graded,
    pub kind: Kind,
    pub fail_to_pass: bool,
}

impl Flip {
    pub fn passing(&self) -> &SampleRecord {
        if self.fail_to_pass { &self.mutant.sample } else { &self.original.sample }
    }
}

/// The first graded reply to each of this study's prompts that has all its layers.
pub fn first_samples(store: &Store) -> Result<Vec<Graded>> {
    let mut graded = Vec::new();
    for sample in store.samples()? {
        let is_own = sample.study.as_deref() == Some(StudyName::Robustness.id());
        if is_own && sample.repeat == 0 && sample.turn == 0 && sample.factors.is_empty() {
            graded.extend(store.evidence(&sample)?.verdict.map(|verdict| Graded { sample, verdict }));
        }
    }
    Ok(graded)
}

/// Under the mutations; a placebo's flip has no cause to look for.
pub fn among(samples: &[Graded]) -> Vec<Flip> {
    fn pair(sample: &SampleRecord) -> [&String; 3] {
        [&sample.task_set, &sample.task_id, &sample.spec]
    }
    let originals = samples.iter().filter(|graded| graded.sample.variant == ORIGINAL);
    let originals: HashMap<_, _> = originals.map(|graded| (pair(&graded.sample), graded)).collect();
    let flip = |mutant: &Graded| {
        let kind = mutant.sample.variant.parse().ok().filter(|kind: &Kind| !kind.is_placebo())?;
        let original = *originals.get(&pair(&mutant.sample))?;
        let fail_to_pass = mutant.decided()?;
        (original.decided()? != fail_to_pass).then(|| Flip {
            original: original.clone(),
            mutant: mutant.clone(),
            kind,
            fail_to_pass,
        })
    };
    samples.iter().filter_map(flip).collect()
}

pub fn flips(store: &Store) -> Result<Vec<Flip>> {
    Ok(among(&first_samples(store)?))
}
