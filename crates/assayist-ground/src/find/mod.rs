//! Finds references in source files, manifests, commands and replies. No I/O.

mod command;
mod embedded;
pub(crate) mod manifest;
mod reply;
pub(crate) mod scan;
mod shell;

use std::path::Path;

use anyhow::Result;
use assayist_core::Language;
use assayist_syntax::tree_sitter::Tree;

use crate::resolve::Name;
use crate::{Kind, Reference, languages};
pub use embedded::{embedded_code, embedded_language};
use manifest::Format;

/// The imports, members and headers in `source`, which `tree` is the parse of.
pub fn source_references(language: Language, source: &str, tree: &Tree) -> Vec<Reference> {
    numbered(source, absolute_references(language, source, tree))
}

/// The same for a file of a project, with its relative imports, the packages that it asks for itself, and the
/// members that [need types](Reference::needs_types).
pub fn project_references(language: Language, source: &str, tree: &Tree) -> Vec<Reference> {
    let mut found = languages::references(language, source, tree);
    if language == Language::Python {
        found.extend(embedded::python_packages(source));
    }
    numbered(source, found)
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
    typed_reply_references(reply, language, &|_, _| Vec::new())
}

/// `lacking` gives what a type checker misses in the reply's code of one language.
pub(crate) fn typed_reply_references(
    reply: &str,
    language: Option<Language>,
    lacking: &reply::Lacking,
) -> Vec<Reference> {
    let references = reply::references(reply, language, lacking);
    numbered(reply, if language.is_some() { references } else { without_versions(references) })
}

/// Without relative imports, which mean nothing outside a project.
fn absolute_references(language: Language, source: &str, tree: &Tree) -> Vec<Reference> {
    let mut found = languages::references(language, source, tree);
    found.retain(|reference| !reference.is_relative() && !reference.needs_types());
    found
}

/// A project's pins are its package manager's to check, and a mirror often holds only some releases.
fn without_versions(mut references: Vec<Reference>) -> Vec<Reference> {
    references.retain(|reference| reference.kind != Kind::Version);
    references
}

pub(crate) fn numbered(text: &str, mut references: Vec<Reference>) -> Vec<Reference> {
    references.sort_by_key(|reference| reference.range.start);
    let (mut line, mut counted) = (1, 0);
    for reference in &mut references {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..reference.range.start]).count();
        counted = reference.range.start;
        reference.line = line;
    }
    references
}

/// Adds what a type checker missed, less the members of standard modules, which the tables know in every version.
pub fn add_lacking(references: &mut Vec<Reference>, lacking: Vec<Reference>) {
    references.retain(|reference| !reference.needs_types());
    let is_asked = |lack: &Reference| {
        let last = |name: &str| name.rsplit('.').next().map(str::to_owned);
        let is_standard = |known: &Reference| (languages::of(known.language).is_standard)(known, &Name::of(known));
        let mut same = references.iter().filter(|known| known.range.contains(&lack.range.start));
        same.any(|known| {
            last(&known.name) == last(&lack.name) && is_standard(known) && Name::of(known).parts.len() <= 2
        })
    };
    let new: Vec<Reference> = lacking.into_iter().filter(|lack| !is_asked(lack)).collect();
    references.extend(new);
}
