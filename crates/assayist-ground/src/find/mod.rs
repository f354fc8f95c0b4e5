//! Finds references in source files, manifests, commands and replies. No I/O.

mod command;
pub(crate) mod manifest;
mod reply;
pub(crate) mod scan;
mod shell;

use std::path::Path;

use anyhow::Result;
use assayist_core::Language;
use assayist_syntax::tree_sitter::Tree;

use crate::{Kind, Reference, languages};
use manifest::Format;

/// The imports, members and headers in `source`, which `tree` is the parse of.
pub fn source_references(language: Language, source: &str, tree: &Tree) -> Vec<Reference> {
    numbered(source, absolute_references(language, source, tree))
}

/// The same for a file of a project, with its relative imports.
pub fn project_references(language: Language, source: &str, tree: &Tree) -> Vec<Reference> {
    numbered(source, languages::references(language, source, tree))
}

/// Whether [`file_references`] reads a file of this name.
pub fn reads_file(path: &Path) -> bool {
    Format::of(path).is_some() || shell::Script::of(path).is_some()
}

/// The packages and flags in a manifest or a script. An error means that a manifest is malformed.
pub fn file_references(path: &Path, text: &str) -> Result<Vec<Reference>> {
    let references = match (Format::of(path), shell::Script::of(path)) {
        (Some(format), _) => format.references(text)?,
        (None, Some(script)) => command::references(script, text),
        (None, None) => Vec::new(),
    };
    Ok(numbered(text, without_versions(references)))
}

/// The packages that shell commands install, and the flags that they pass to compilers and interpreters.
pub fn command_references(text: &str) -> Vec<Reference> {
    numbered(text, without_versions(command::references(shell::Script::Shell, text)))
}

/// The references in a Markdown text. With a language it is a model's reply, whose code may lack fences or tags,
/// and whose pinned versions count too.
pub fn reply_references(reply: &str, language: Option<Language>) -> Vec<Reference> {
    let references = reply::references(reply, language);
    numbered(reply, if language.is_some() { references } else { without_versions(references) })
}

/// Without relative imports, which mean nothing outside a project.
fn absolute_references(language: Language, source: &str, tree: &Tree) -> Vec<Reference> {
    let mut found = languages::references(language, source, tree);
    found.retain(|reference| !reference.is_relative());
    found
}

/// A project's pins are its package manager's to check, and a mirror often holds only some releases.
fn without_versions(mut references: Vec<Reference>) -> Vec<Reference> {
    references.retain(|reference| reference.kind != Kind::Version);
    references
}

fn numbered(text: &str, mut references: Vec<Reference>) -> Vec<Reference> {
    references.sort_by_key(|reference| reference.range.start);
    let (mut line, mut counted) = (1, 0);
    for reference in &mut references {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..reference.range.start]).count();
        counted = reference.range.start;
        reference.line = line;
    }
    references
}
