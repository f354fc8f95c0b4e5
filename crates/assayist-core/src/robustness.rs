//! What the robustness study stores about samples, and its report reads. New fields need defaults.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::mutation::{Fault, Kind, Region};

/// The share of mutants that a judge should find compliant.
pub const COMPLIANCE_TARGET: f64 = 0.85;

/// How one mutant was made and checked. The faults and judgements are those of its last attempt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Validation {
    pub status: Status,
    /// `rules`, `file`, or the mutator's name.
    pub source: String,
    pub attempts: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// Model-labelled, as is `natural`. `None` without a judge, or where its reply could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compliant: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub natural: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Kept,
    /// The prompt has nothing that this mutation could change.
    Inapplicable,
    /// Every attempt failed a check, or the judge.
    Rejected,
    /// A call to the mutator or the judge is still without a reply.
    #[default]
    Missing,
}

/// On a task's original: what became of each of its mutants, including those that have no samples.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Validations(pub BTreeMap<Kind, Validation>);

/// The last layer's attention from the last prompt token, as a mean over heads. All the parts add up to 1.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attention {
    pub first_token: f64,
    /// With any system message.
    pub chat_template: f64,
    /// The words that the prompt template puts around the statement.
    pub instruction: f64,
    pub regions: BTreeMap<Region, f64>,
}

/// On the mutant's side of a flip: why a judge model thinks that it happened.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RootCause {
    pub fail_to_pass: bool,
    pub cause: String,
    pub reason: String,
    pub judge: String,
}

/// On the mutant's side of a flip: what `explain` found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    pub fail_to_pass: bool,
    /// The edits that are confirmed to flip the task, in words. Empty where no cause was found.
    pub cause: Vec<String>,
    /// False where the budget ended the search, so that some of the cause may be needless.
    pub minimal: bool,
    /// How many edits the mutant has, with all occurrences of a term as one.
    pub edits: usize,
    pub requests: u32,
    /// Of the confirming repeats with the smallest set of edits: (flipped, decided).
    pub with_edits: (u32, u32),
    pub without_edits: (u32, u32),
    pub p_value: f64,
}

impl Explanation {
    pub fn sentence(&self) -> String {
        let result = if self.fail_to_pass { "pass" } else { "fail" };
        let (with, without) = (self.with_edits, self.without_edits);
        let counts = format!("{} of {} repeats, against {} of {} without", with.0, with.1, without.0, without.1);
        if self.cause.is_empty() {
            return format!("no cause found: the likeliest edits made it {result} in {counts}");
        }
        let remark = if self.minimal { "" } else { "; the budget ended the search, so fewer edits may do" };
        format!("{} makes it {result} ({counts}){remark}", self.cause.join(" and "))
    }
}
