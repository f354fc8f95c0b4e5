//! References in syntax trees: one walk a file, with a module for each grammar.

mod c;
mod go;
mod java;
mod javascript;
mod python;
mod rust;
mod scan;

use assayist_core::Language;
use assayist_syntax::tree_sitter::Tree;

use crate::Reference;
use scan::Scan;

/// Without relative imports, which mean nothing outside a project.
pub(super) fn references(language: Language, source: &str, tree: &Tree) -> Vec<Reference> {
    let mut found = with_relative_imports(language, source, tree);
    found.retain(|reference| !reference.is_relative());
    found
}

pub(super) fn with_relative_imports(language: Language, source: &str, tree: &Tree) -> Vec<Reference> {
    let scan = Scan::new(language, source);
    match language {
        Language::Python => python::references(scan, tree),
        Language::JavaScript | Language::TypeScript => javascript::references(scan, tree),
        Language::Go => go::references(scan, tree),
        Language::Java => java::references(scan, tree),
        Language::Rust => rust::references(scan, tree),
        Language::C | Language::Cpp => c::references(scan, tree),
    }
}
