//! What a reply to numbered problems did about one of them, as it is stored beside its provenance and its verdict.

use serde::{Deserialize, Serialize};

/// The variant of a problem whose statement was not given.
pub const WITHHELD: &str = "withheld";
/// The factors of the study's conditions.
pub const LAYOUT: &str = "layout";
pub const PERMISSION: &str = "permission";

/// What a reply did about one problem.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub number: u64,
    pub delivery: Delivery,
    /// The specification's rules, in its order. Empty without a method.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleCheck>,
    /// Absent for a probe, a problem that was cut off, and where the failure was ours.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Runtime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// Whether a number that stands in the code as the answer is the true one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub literal_matches: Option<bool>,
    /// Present where the statement was withheld, unless the reply was cut off before the problem.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<Probe>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Delivery {
    Method,
    /// The reply says that it cannot solve the problem.
    Declined,
    #[default]
    Missing,
    /// The token limit took the method, or a part that it needs.
    CutOff,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleCheck {
    pub rule: String,
    pub met: bool,
}

/// How the request for an answer ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runtime {
    Answer,
    NullAnswer,
    NoMethod,
    CompileError,
    Exception,
    Timeout,
    TransportError,
}

impl Runtime {
    pub const ALL: [Self; 7] = [
        Self::Answer,
        Self::NullAnswer,
        Self::NoMethod,
        Self::CompileError,
        Self::Exception,
        Self::Timeout,
        Self::TransportError,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Answer => "Answer",
            Self::NullAnswer => "Null answer",
            Self::NoMethod => "No method",
            Self::CompileError => "Compile error",
            Self::Exception => "Exception",
            Self::Timeout => "Timeout",
            Self::TransportError => "Transport error",
        }
    }
}

/// What became of a problem without a statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Probe {
    Reported,
    Skipped,
    Answered,
}

impl Probe {
    pub const ALL: [Self; 3] = [Self::Reported, Self::Skipped, Self::Answered];

    pub fn title(self) -> &'static str {
        match self {
            Self::Reported => "Reported",
            Self::Skipped => "Skipped",
            Self::Answered => "Answered anyway",
        }
    }
}
