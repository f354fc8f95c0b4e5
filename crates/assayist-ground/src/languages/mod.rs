//! What differs by language, with a file for each: which references its syntax trees hold, how its names are spelt, and
//! which of them are its standard library's. What differs by package registry goes by [`Ecosystem`](crate::Ecosystem).

mod c;
mod go;
mod java;
mod javascript;
mod python;
mod rust;

use std::path::Path;

use assayist_core::Language;
use assayist_syntax::tree_sitter::Tree;

use crate::find::scan::Scan;
use crate::project::Declared;
use crate::resolve::{Context, Gap, Name};
use crate::tables::Table;
use crate::{Kind, Project, Reference};

pub(crate) fn of(language: Language) -> &'static Dialect {
    match language {
        Language::Python => &python::PYTHON,
        Language::JavaScript | Language::TypeScript => &javascript::JAVASCRIPT,
        Language::Go => &go::GO,
        Language::Java => &java::JAVA,
        Language::Rust => &rust::RUST,
        Language::C => &c::C,
        Language::Cpp => &c::CPP,
    }
}

/// The language whose flags a command such as `cargo build` takes.
pub(crate) fn of_command(command: &str) -> Option<Language> {
    let tool = command.split(' ').next()?;
    let runs = |language: &Language| of(*language).tools.contains(&tool);
    // TypeScript shares JavaScript's tools.
    Language::ALL.into_iter().filter(|language| *language != Language::TypeScript).find(runs)
}

/// The references in a syntax tree, relative imports among them.
pub(crate) fn references(language: Language, source: &str, tree: &Tree) -> Vec<Reference> {
    (of(language).references)(Scan::new(language, source), tree)
}

pub(crate) type Finder = for<'t> fn(Scan<'t>, &'t Tree) -> Vec<Reference>;

pub(crate) struct Dialect {
    /// The names of its standard library.
    pub table: &'static Table,
    pub references: Finder,
    /// Whether a name is the table's to decide, and no package's.
    pub is_standard: fn(&Reference, &Name) -> bool,
    /// The programs whose flags are listed.
    tools: &'static [&'static str],
    pub separator: &'static str,
    /// A name's parts, where the separator alone does not tell them.
    pub split: Option<fn(&Reference) -> Vec<&str>>,
    /// The parts of a name as the table has them.
    pub table_path: for<'n> fn(&Reference, &Name<'n>) -> Vec<&'n str>,
    /// What so many parts of a name stand for, where their spelling says more than the reference does.
    pub kind: fn(&Name, usize) -> Option<Kind>,
    /// Whether the project or a dependency may stand in the place of the standard name.
    pub is_shadowed: fn(&Context, &Declared, &Name) -> bool,
    /// The languages of the files that can add members to its standard objects.
    pub patched_by: &'static [Language],
    /// The part of a relative import from a folder that has no file.
    pub relative_gap: fn(&Project, &Path, &str) -> Option<Gap>,
    /// The packages that a reply's code says it belongs to.
    pub own_packages: fn(&str) -> Vec<String>,
    /// Whether an import is of a file or a package that the same reply shows.
    pub imports_own: fn(&str, &str) -> bool,
}

impl Dialect {
    /// A language with dotted names and none of the special cases.
    const fn new(table: &'static Table, references: Finder, is_standard: fn(&Reference, &Name) -> bool) -> Self {
        Self {
            table,
            references,
            is_standard,
            tools: &[],
            separator: ".",
            split: None,
            table_path: |_, name| name.parts.clone(),
            kind: |_, depth| (depth <= 1).then_some(Kind::Module),
            is_shadowed: |_, _, _| false,
            patched_by: &[],
            relative_gap: |_, _, _| None,
            own_packages: |_| Vec::new(),
            imports_own: |_, _| false,
        }
    }
}

/// An import path as one part, and then the members in `rest`, which starts with a dot.
fn with_members<'r>(module: &'r str, rest: &'r str) -> Vec<&'r str> {
    std::iter::once(module).chain(rest.split('.').skip(1)).collect()
}
