//! Runs, and the studies that they carry out.
//!
//! A [`run::Run`] plans what its [`settings`] say, gets the replies through [`calling`], and has them examined. Each
//! study is one folder behind the [`Study`] trait, with its plan, its settings and its tables. Only those tables, and
//! the end of a run, use the renderer.

#[macro_use]
extern crate assayist_io;

pub mod calling;
pub mod cheating;
pub mod cluster;
pub mod fabrication;
pub mod hallucination;
pub mod interrupt;
mod plain;
pub mod progress;
pub mod robustness;
pub mod run;
pub mod settings;
mod study;
pub mod toml_file;

pub use study::{HOOKS, Study, StudyName};
