//! Grades a change to a repository by the repository's own tests. `docs/repositories.md` says how.
//!
//! A task is first surveyed: its reference and its untouched state are run, which tells the tests that must pass. A
//! change is then laid over the task's files, the tests and their settings are put back, and the test command runs in
//! the sandbox with each runner reporting its tests by name.

mod archive;
mod change;
mod declared;
mod expected;
mod go_cache;
mod manifests;
mod restore;
mod runners;
mod setup;
mod survey;
mod tester;
mod toolchains;
mod trial;

pub use change::{from_files, from_patch};
pub use restore::TestPaths;
pub use runners::{Status, TestResult};
pub use survey::{State, Survey};
pub use tester::Tester;

const LONGEST_TEXT: usize = 2000;

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is a valid constant")
}

/// The start of a text that goes into a verdict.
fn clip(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_TEXT)].trim().to_owned()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folders that lead to `path`, outermost first.
fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

#[cfg(test)]
fn files(entries: &[(&str, &str)]) -> assayist_core::Files {
    entries.iter().map(|(path, text)| ((*path).to_owned(), assayist_core::File::plain(text))).collect()
}
