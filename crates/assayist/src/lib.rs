//! Tells whether a code model can be trusted.

#[macro_use]
mod stderr;

mod calling;
mod cli;
mod cluster;
mod grading;
mod interrupt;
mod judging;
mod pipeline;
mod progress;
mod settings;
mod studies;
mod threads;
mod toml_file;

pub use assayist_core::{Compat, Failure, Outcome, Verdict};
pub use assayist_syntax::Source;
#[doc(hidden)]
pub use cli::main as cli_main;
pub use grading::{GradeOptions, Grader};
