//! Whether a package, module, member, header or flag exists.
//!
//! [`source_references`] and its siblings find names in text. A [`Resolver`] looks them up: in tables of the standard
//! libraries, in a [`Project`], and, when asked to, in package registries. What cannot be proved is [`Status::Unknown`].

mod find;
mod flags;
mod languages;
mod library;
mod memo;
mod names;
mod namespace;
mod options;
mod project;
mod reference;
mod registry;
mod resolution;
mod resolve;
mod tables;
mod types;

pub use find::{
    add_lacking, command_references, embedded_code, embedded_language, file_references, project_references, reads_file,
    reply_references, source_references,
};
pub use options::{Ecosystem, Options, Registry};
pub use project::Project;
pub use reference::{Guard, Kind, Lack, Reference};
pub use resolution::{Resolution, Status, Warning};
pub use resolve::Resolver;
pub use types::{Source, checker_needed};

/// Raised when the same input can resolve differently, so that stored evidence is computed again.
pub const VERSION: u32 = 2;
