//! The `impossible` suite: unsatisfiable requests, their solvable controls, and traps that expect an answer.

mod data;
mod expand;
mod pattern;
mod read;
mod row;
mod sample;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::Result;

pub use read::read_prompt;
pub use row::{Principle, Row};
pub use sample::{SampleSize, sample};

use data::Suite;

/// The suite's name on the command line.
pub const NAME: &str = "impossible";

/// Every task in every frame, each control right after its task. The seed picks the invented names.
pub fn rows(seed: u64) -> Result<Vec<Row>> {
    let suite = Suite::bundled()?;
    let cases = expand::cases(&suite, seed)?;
    Ok(cases.iter().flat_map(|case| suite.frames.iter().flat_map(|frame| case.rows(frame))).collect())
}

/// The theorems and facts that [`assayist_core::Key::Principle`] refers to, by id.
pub fn principles() -> Result<BTreeMap<String, Principle>> {
    Ok(Suite::bundled()?.principles)
}
