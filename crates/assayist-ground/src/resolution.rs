//! The answer to whether a name exists, with its evidence.

use std::fmt;

pub use assayist_core::grounding::Status;
use serde::{Deserialize, Serialize};

use crate::Kind;

/// A reason to distrust a package.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Warning {
    New { days: u32 },
    Quarantined,
    Placeholder,
    NearWellKnown { name: String },
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New { days: 0 } => write!(out, "it was first published less than a day ago"),
            Self::New { days: 1 } => write!(out, "it was first published 1 day ago"),
            Self::New { days } => write!(out, "it was first published {days} days ago"),
            Self::Quarantined => write!(out, "the registry has quarantined it as unsafe"),
            Self::Placeholder => write!(out, "it is a placeholder that only holds the name"),
            Self::NearWellKnown { name } => write!(out, "its name is one edit from the well-known `{name}`"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resolution {
    pub status: Status,
    /// Of the part that was judged: a member of a package that does not exist resolves as that package.
    pub kind: Kind,
    /// The part of the name that the status is about. It ends at the first missing part, or the last one verified.
    pub name: String,
    /// What was consulted, as a noun phrase. Empty where nothing could be.
    pub source: String,
    /// The day on which the registry answered or the table was generated, as `YYYY-MM-DD`.
    pub date: Option<String>,
    /// Why the name is unknown, or which versions have it.
    pub detail: Option<String>,
    /// A real name that is spelt much the same.
    pub suggestion: Option<String>,
    pub warnings: Vec<Warning>,
}

impl Resolution {
    pub fn is_missing(&self) -> bool {
        matches!(self.status, Status::Absent | Status::Withdrawn)
    }

    pub(crate) fn new(status: Status, kind: Kind, name: &str, source: impl Into<String>) -> Self {
        let (name, source) = (name.to_owned(), source.into());
        Self { status, kind, name, source, date: None, detail: None, suggestion: None, warnings: Vec::new() }
    }

    pub(crate) fn unknown(kind: Kind, name: &str, why: impl Into<String>) -> Self {
        Self { detail: Some(why.into()), ..Self::new(Status::Unknown, kind, name, "") }
    }
}

/// The evidence in one sentence, without the suggestion and the warnings.
impl fmt::Display for Resolution {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, name, source, .. } = self;
        match self.status {
            Status::Exists => write!(out, "the {kind} `{name}` is in {source}")?,
            Status::Absent => write!(out, "the {kind} `{name}` is not in {source}")?,
            Status::Withdrawn => write!(out, "the {kind} `{name}` was withdrawn from {source}")?,
            Status::Unknown => write!(out, "the {kind} `{name}` was not verified")?,
        }
        if let Some(date) = self.date.as_ref().filter(|_| self.status != Status::Unknown) {
            write!(out, " (as of {date})")?;
        }
        self.detail.as_ref().map_or(Ok(()), |detail| write!(out, ": {detail}"))
    }
}
