//! Tells whether a code model can be trusted.

mod cli;
mod grading;
mod interrupt;
mod progress;

#[doc(hidden)]
pub use cli::main as cli_main;
