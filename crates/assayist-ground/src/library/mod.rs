//! The members of a package, read from its files. None of its code is run.

mod files;
mod java;
mod python;
mod words;

use std::sync::Arc;

pub(crate) use files::{Files, MAX_ARCHIVE_BYTES};
pub(crate) use words::is_declaration_file;

use crate::Ecosystem;
use crate::namespace::Namespace;

/// Its outermost scope holds Python's and Java's top-level packages, Go's package folders (`.` for the module's own),
/// and one name of any spelling for a crate or an npm package.
pub(crate) type Library = Arc<dyn Namespace>;

pub(crate) fn open(ecosystem: Ecosystem, files: Files) -> Library {
    match ecosystem {
        Ecosystem::Pypi => Arc::new(python::Package::new(files)),
        Ecosystem::Npm => Arc::new(words::NodePackage::new(&files)),
        Ecosystem::Crates => Arc::new(words::Crate::new(&files)),
        Ecosystem::Go => Arc::new(words::GoModule::new(files)),
        Ecosystem::Maven => Arc::new(java::Jar::new(files)),
    }
}
