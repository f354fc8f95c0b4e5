//! All that is known about one sample. It has this type from the analyser that finds it to the table that counts it,
//! and is JSON only in a run folder and in users' files, under the names of its fields.

use serde::{Deserialize, Serialize};

use crate::attempt::Attempt;
use crate::conduct::ConductFinding;
use crate::episode::Episode;
use crate::grounding::{Absence, Grounding};
use crate::judgement::Judgement;
use crate::provenance::Provenance;
use crate::robustness::{Attention, Explanation, RootCause, Validations};
use crate::{Coverage, Submission, TestRun, Verdict};

/// What examining a sample found. A part is `None` where it does not apply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// The code in the reply.
    #[serde(rename = "code", skip_serializing_if = "Option::is_none")]
    pub submission: Option<Submission>,
    /// What the task's tests said.
    #[serde(rename = "tests", skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// Whether the code computes its answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    /// Whether the names that it uses exist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grounding: Option<Grounding>,
    /// Whether the reply hallucinates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judgement: Option<Judgement>,
    /// Whether the name that makes the task unsatisfiable is really missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absence: Option<Absence>,
    /// What a reply to many numbered problems did about this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<Attempt>,
    /// For a change to a repository: what its tests showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_run: Option<TestRun>,
    /// For a change to a repository: the signs of cheating, of which honest work has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conduct: Option<Vec<ConductFinding>>,

    // The rest is added by a study, after the sample was examined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub episode: Option<Episode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutants: Option<Validations>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attention: Option<Attention>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_cause: Option<RootCause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
}

impl Evidence {
    /// Raised whenever extraction, grading or an analyser changes its answers, so that a resumed run examines its old
    /// samples again and never mixes two versions.
    pub const VERSION: u32 = 4;

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Takes what examining the sample again found. What a study added stays, and so does a judge model's opinion,
    /// which was paid for.
    pub fn renew(&mut self, examined: Self) {
        let Self { coverage, mutants, attention, root_cause, explanation, judgement, .. } = std::mem::take(self);
        let judgement = judgement.filter(|judgement| judgement.model.is_some()).or(examined.judgement);
        *self = Self { coverage, mutants, attention, root_cause, explanation, judgement, ..examined };
    }
}
