//! Whether a package, module, member, header or flag exists.

mod options;
mod reference;
mod resolution;

use std::path::Path;

use anyhow::Result;
use assayist_core::Language;
use assayist_syntax::tree_sitter::Tree;
pub use options::{Ecosystem, Options, Registry};
pub use reference::{Guard, Kind, Reference};
pub use resolution::{Resolution, Status, Warning};

/// Raised when the same input can resolve differently, so that stored evidence is computed again.
pub const VERSION: u32 = 0;

// The signatures alone, for the crates that build on this one. Nothing is found or verified yet.
pub fn source_references(_: Language, _: &str, _: &Tree) -> Vec<Reference> {
    Vec::new()
}
pub fn reads_file(_: &Path) -> bool {
    false
}
pub fn file_references(_: &Path, _: &str) -> Result<Vec<Reference>> {
    Ok(Vec::new())
}
pub fn command_references(_: &str) -> Vec<Reference> {
    Vec::new()
}
pub fn reply_references(_: &str, _: Option<Language>) -> Vec<Reference> {
    Vec::new()
}
pub struct Project;
impl Project {
    pub fn around(_: &Path) -> Self {
        Self
    }
}
pub struct Resolver;
impl Resolver {
    pub fn new(_: &Options) -> Result<Self> {
        Ok(Self)
    }
    pub fn resolve(&self, reference: &Reference) -> Resolution {
        Resolution::unknown(reference.kind, &reference.name, "not built yet")
    }
    pub fn resolve_all(&self, references: &[Reference]) -> Vec<Resolution> {
        references.iter().map(|one| self.resolve(one)).collect()
    }
    pub fn resolve_in(&self, _: &Project, _: &Path, references: &[Reference]) -> Vec<Resolution> {
        self.resolve_all(references)
    }
    pub fn problems(&self) -> Vec<String> {
        Vec::new()
    }
    pub fn is_online(&self) -> bool {
        false
    }
}
