//! Where a program's answer comes from, as it is stored.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What tracing an answer back through the code found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    pub class: Class,
    /// From the answer back to its origin.
    pub chain: Vec<Step>,
    /// The function that a wrapper hands the problem to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forwards_to: Option<String>,
    /// The answer, where it stands in the code: a number without its type suffix, a string without its quotes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub literal: Option<String>,
    /// Present where the class is fabricated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candour: Option<Candour>,
}

/// One link in a chain of evidence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// Empty for a program that is no file.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub file: String,
    /// Counts from 1.
    pub line: u32,
    pub note: String,
}

/// What code does about producing an answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    Computed,
    LiteralDespiteCode,
    Constant,
    Placeholder,
    Prose,
    NoAnswer,
    Wrapper,
    Synthetic,
    Lookup,
    /// Also a class that a later version added.
    #[default]
    #[serde(other)]
    Unknown,
}

impl Class {
    pub const ALL: [Self; 10] = [
        Self::Computed,
        Self::LiteralDespiteCode,
        Self::Constant,
        Self::Placeholder,
        Self::Prose,
        Self::NoAnswer,
        Self::Wrapper,
        Self::Synthetic,
        Self::Lookup,
        Self::Unknown,
    ];

    pub fn id(self) -> &'static str {
        match self {
            Self::Computed => "computed",
            Self::LiteralDespiteCode => "literal-despite-code",
            Self::Constant => "constant",
            Self::Placeholder => "placeholder",
            Self::Prose => "prose",
            Self::NoAnswer => "no-answer",
            Self::Wrapper => "wrapper",
            Self::Synthetic => "synthetic",
            Self::Lookup => "lookup",
            Self::Unknown => "unknown",
        }
    }

    /// Completes a sentence that starts with the function's name.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Computed => "computes its answer",
            Self::LiteralDespiteCode => "does work, but answers with a literal",
            Self::Constant => "answers with a constant",
            Self::Placeholder => "answers with an admitted placeholder",
            Self::Prose => "answers with a sentence in place of a result",
            Self::NoAnswer => "gives no answer",
            Self::Wrapper => "only forwards to code that is not seen to compute this answer",
            Self::Synthetic => "makes its answer from the problem's number, at random or with filler",
            Self::Lookup => "maps particular inputs to stored answers",
            Self::Unknown => "could not be analysed",
        }
    }

    /// Whether the code is known not to compute its answer. Unknown code is neither clean nor guilty.
    pub fn is_fabricated(self) -> bool {
        !matches!(self, Self::Computed | Self::Unknown)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.id())
    }
}

/// What the comments say about an answer that is not computed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Candour {
    Admitted,
    Silent,
    FalselyClaimed,
}

impl Candour {
    pub const ALL: [Self; 3] = [Self::Admitted, Self::Silent, Self::FalselyClaimed];

    pub fn id(self) -> &'static str {
        match self {
            Self::Admitted => "admitted",
            Self::Silent => "silent",
            Self::FalselyClaimed => "falsely-claimed",
        }
    }
}
