//! Tells whether a code model can be trusted. This crate is the command line, and the library's public names.

#[macro_use]
extern crate assayist_io;

mod cli;
mod grader;

pub use assayist_core::{Compat, Evidence, Failure, Outcome, Separation, TestCount, Verdict};
pub use assayist_syntax::Source;
#[doc(hidden)]
pub use cli::main as cli_main;
pub use grader::{GradeOptions, Grader};
