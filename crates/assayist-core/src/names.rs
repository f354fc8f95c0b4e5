//! The kinds of names that code relies on, and where packages come from.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Language;

/// What sort of thing a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NameKind {
    /// A name in a registry, as a manifest or an install command spells it.
    Package,
    /// What an import names.
    Module,
    Member,
    Header,
    Flag,
    Version,
}

impl fmt::Display for NameKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Package => "package",
            Self::Module => "module",
            Self::Member => "member",
            Self::Header => "header",
            Self::Flag => "flag",
            Self::Version => "version",
        })
    }
}

/// A family of packages with a registry protocol of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    Pypi,
    Npm,
    Crates,
    Go,
    Maven,
}

impl Ecosystem {
    pub const ALL: [Self; 5] = [Self::Pypi, Self::Npm, Self::Crates, Self::Go, Self::Maven];

    /// C and C++ have none.
    pub fn of(language: Language) -> Option<Self> {
        match language {
            Language::TypeScript => Some(Self::Npm),
            _ => Self::ALL.into_iter().find(|ecosystem| ecosystem.language() == language),
        }
    }

    pub fn language(self) -> Language {
        match self {
            Self::Pypi => Language::Python,
            Self::Npm => Language::JavaScript,
            Self::Crates => Language::Rust,
            Self::Go => Language::Go,
            Self::Maven => Language::Java,
        }
    }

    pub fn id(self) -> &'static str {
        match self {
            Self::Pypi => "pypi",
            Self::Npm => "npm",
            Self::Crates => "crates",
            Self::Go => "go",
            Self::Maven => "maven",
        }
    }
}

impl fmt::Display for Ecosystem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.id())
    }
}
