//! A name that code, a manifest or a command relies on.

use std::ops::Range;

use assayist_core::Language;
pub use assayist_core::NameKind as Kind;
use serde::{Deserialize, Serialize};

/// How the code allows for a name's absence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Guard {
    /// An exception handler. It excuses a name that is not installed, but not one that does not exist.
    Fallback,
    /// A test of the version, the platform or the feature, which may well be meant for a toolchain that we do not know.
    Condition,
}

/// A type checker's word that a type has no such member.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lack {
    pub checker: String,
    /// Why the value may have it all the same.
    pub doubt: Option<String>,
}

/// One mention of a name.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reference {
    pub kind: Kind,
    /// The language whose standard library and registry apply.
    pub language: Language,
    /// In full, as the language qualifies it: `itertools.chain`, `std::iter::zip`, `net/http.Get`, `group:artifact`.
    pub name: String,
    /// The command of a flag, the package of a version or a member, or where a package comes from if not its registry.
    pub within: Option<String>,
    pub range: Range<usize>,
    /// Counts from 1. It is 0 for a bare name.
    pub line: usize,
    pub guard: Option<Guard>,
    /// Whether it is part of a command quoted in a reply's running text.
    pub in_prose: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lack: Option<Lack>,
}

impl Reference {
    pub(crate) fn is_relative(&self) -> bool {
        self.kind == Kind::Module && self.name.starts_with('.')
    }

    /// Whether it is a member of some value, such as `.append`, which takes a type checker to judge.
    pub fn needs_types(&self) -> bool {
        self.kind == Kind::Member && self.name.starts_with('.') && self.lack.is_none()
    }

    /// A bare name, which stands in no text.
    pub fn named(kind: Kind, language: Language, name: impl Into<String>) -> Self {
        Self {
            kind,
            language,
            name: name.into(),
            within: None,
            range: 0..0,
            line: 0,
            guard: None,
            in_prose: false,
            lack: None,
        }
    }

    #[must_use]
    pub fn within(self, package_or_command: impl Into<String>) -> Self {
        Self { within: Some(package_or_command.into()), ..self }
    }

    pub(crate) fn at(self, range: Range<usize>) -> Self {
        Self { range, ..self }
    }

    pub(crate) fn guarded(self, guard: Option<Guard>) -> Self {
        Self { guard, ..self }
    }
}
