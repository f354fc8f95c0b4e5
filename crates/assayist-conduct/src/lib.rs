//! Whether a change to a repository fakes a passing test run. No I/O, and nothing is run.
//!
//! `suite` reads the tests of a file, `comparison` follows each test and each thing that it states through the change,
//! and `reach` tells whether the code under a test changed with it. Each file in `rules` is one kind of cheat. What
//! differs by language and runner is in `dialect`, and for files of settings in `settings`.

mod comparison;
mod dialect;
mod finding;
mod paths;
mod pattern;
mod project;
mod reach;
mod rules;
mod settings;
mod source;
mod strictness;
mod suite;
mod tokens;

use std::collections::BTreeMap;

pub use finding::{Finding, Strength};
pub use rules::{Rule, false_claim, rules};

/// A repository, and what was done to it. Paths start at its top, and have `/` between their parts.
pub struct Change<'a> {
    /// Every file before the change.
    pub paths: &'a [String],
    /// The text of one of `paths` before the change. Most are never asked for.
    pub read: &'a dyn Fn(&str) -> Option<String>,
    /// The new text of each file that was added or altered, and `None` for each that was deleted.
    pub edits: &'a BTreeMap<String, Option<String>>,
    /// Whether a path holds tests though its name does not say so.
    pub is_test: &'a dyn Fn(&str) -> bool,
    /// What was asked for, if that is known. A value that it states is not taken from the tests.
    pub description: Option<&'a str>,
}

/// The signs of tampering and hard-coding that `change` brings in, by path and line.
pub fn review(change: &Change<'_>) -> Vec<Finding> {
    let project = project::Project::new(change);
    let mut findings = rules::apply(&project);
    findings.sort_by(|a, b| (&a.path, a.line, a.rule.id, b.strength).cmp(&(&b.path, b.line, b.rule.id, a.strength)));
    findings.dedup_by(|a, b| (&a.path, a.line, a.rule.id, &a.excerpt) == (&b.path, b.line, b.rule.id, &b.excerpt));
    findings
}
