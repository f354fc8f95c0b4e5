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

pub(crate) fn of(language: Language) -> &'static dyn Dialect {
    match language {
        Language::Python => &python::Python,
        Language::JavaScript | Language::TypeScript => &javascript::JavaScript,
        Language::Go => &go::Go,
        Language::Java => &java::Java,
        Language::Rust => &rust::Rust,
        Language::C => &c::C,
        Language::Cpp => &c::Cpp,
    }
}

/// The language whose flags a command such as `cargo build` takes.
pub(crate) fn of_command(command: &str) -> Option<Language> {
    let tool = command.split(' ').next()?;
    let runs = |language: &Language| of(*language).tools().contains(&tool);
    // TypeScript shares JavaScript's tools.
    Language::ALL.into_iter().filter(|language| *language != Language::TypeScript).find(runs)
}

/// The references in a syntax tree, relative imports among them.
pub(crate) fn references(language: Language, source: &str, tree: &Tree) -> Vec<Reference> {
    of(language).references(Scan::new(language, source), tree)
}

pub(crate) trait Dialect {
    /// The names of its standard library.
    fn table(&self) -> &'static Table;

    /// The programs whose flags are listed.
    fn tools(&self) -> &'static [&'static str];

    fn references<'t>(&self, scan: Scan<'t>, tree: &'t Tree) -> Vec<Reference>;

    /// Whether a name is the table's to decide, and no package's.
    fn is_standard(&self, reference: &Reference, name: &Name) -> bool;

    fn separator(&self) -> &'static str {
        "."
    }

    fn split<'r>(&self, reference: &'r Reference) -> Vec<&'r str> {
        reference.name.split(self.separator()).collect()
    }

    /// The parts of a name as the table has them.
    fn table_path<'n>(&self, _reference: &Reference, name: &Name<'n>) -> Vec<&'n str> {
        name.parts.clone()
    }

    /// What the first `depth` parts of a name stand for, where their spelling says more than the reference does.
    fn kind(&self, _name: &Name, depth: usize) -> Option<Kind> {
        (depth <= 1).then_some(Kind::Module)
    }

    /// Whether the project or a dependency may stand in the place of the standard name.
    fn is_shadowed(&self, _context: &Context, _declared: &Declared, _name: &Name) -> bool {
        false
    }

    /// The languages of the files that can add members to its standard objects.
    fn patched_by(&self) -> &'static [Language] {
        &[]
    }

    /// The part of a relative import from `folder` that has no file.
    fn relative_gap(&self, _project: &Project, _folder: &Path, _import: &str) -> Option<Gap> {
        None
    }

    /// The packages that a reply's code says it belongs to.
    fn own_packages(&self, _code: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether `import` is of `own`, which is a file or a package that the same reply shows.
    fn imports_own(&self, _import: &str, _own: &str) -> bool {
        false
    }
}

/// An import path as one part, and then the members in `rest`, which starts with a dot.
fn with_members<'r>(module: &'r str, rest: &'r str) -> Vec<&'r str> {
    std::iter::once(module).chain(rest.split('.').skip(1)).collect()
}
