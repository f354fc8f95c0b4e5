//! The one place where users' files are read, whole files are written, and downloads are made.

pub mod http;
mod inputs;
mod json;
pub mod limits;
mod output;
pub mod rows;
mod source;
mod temporary;
mod terminal;

use std::path::PathBuf;

use anyhow::{Context, Result};

pub use inputs::{inputs, note_input};
pub use json::{Fields, Json};
pub use output::Output;
pub use source::read_text;
pub use temporary::{Temporary, abandon_temporaries};
pub use terminal::{harmless, say_line};

/// Where downloads and computed values are kept. The folder may not exist yet.
pub fn cache_dir() -> Result<PathBuf> {
    match std::env::var_os("ASSAYIST_CACHE").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(dirs::cache_dir().context("this user has no cache folder; set ASSAYIST_CACHE")?.join("assayist")),
    }
}
