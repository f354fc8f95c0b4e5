//! What a check found, whatever format it is shown in. The field names are those of the JSON output.

use std::collections::HashMap;
use std::ops::Range;

use assayist_core::Language;
use assayist_core::provenance::{Provenance, Step};
use serde::{Deserialize, Serialize};

use crate::rules::Rule;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Fabrication,
    Grounding,
    Conduct,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub family: Family,
    pub rule: &'static str,
    pub path: String,
    pub line: usize,
    /// In characters, from 1. `end_column` is one past the last, on the same line.
    pub column: usize,
    pub end_column: usize,
    pub name: String,
    pub confidence: Confidence,
    pub message: String,
    pub evidence: Vec<Step>,
    pub remedy: &'static str,
    /// A real name close to the missing one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    /// The line that the finding is on.
    #[serde(skip)]
    pub source_line: String,
    /// The whole function, where its structure cannot decide and a model may.
    #[serde(skip)]
    pub undecided: Option<String>,
}

/// What makes two findings the same while the lines around them move: path, rule and name.
pub type Identity = (String, String, String);

impl Finding {
    /// A finding on the bytes `range` of `text`, or on as much of them as is on their first line.
    pub fn new(rule: &Rule, path: &str, text: &str, range: Range<usize>, name: &str, message: String) -> Self {
        let start = text.floor_char_boundary(range.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find(['\n', '\r']).map_or(text.len(), |length| start + length);
        let column_of = |offset: usize| text[line_start..offset].chars().count() + 1;
        Self {
            family: rule.family,
            rule: rule.id,
            path: path.to_owned(),
            line: text[..start].matches('\n').count() + 1,
            column: column_of(start),
            end_column: column_of(text.floor_char_boundary(range.end.clamp(start, line_end))),
            name: name.to_owned(),
            confidence: Confidence::High,
            message,
            evidence: Vec::new(),
            remedy: rule.remedy,
            suggestion: None,
            source_line: text[line_start..line_end].to_owned(),
            undecided: None,
        }
    }

    pub fn identity(&self) -> Identity {
        (self.path.clone(), self.rule.to_owned(), self.name.clone())
    }
}

/// A name that could not be looked up: neither clean nor guilty.
#[derive(Debug, Clone, Serialize)]
pub struct Unverified {
    pub name: String,
    pub language: Language,
    pub path: String,
    pub line: usize,
    pub reason: String,
    /// The type checker that would settle it, and how to get that.
    #[serde(skip)]
    pub needs: Option<&'static str>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
    /// Whether the rest of the file was checked.
    pub partial: bool,
}

/// A line that could hide a finding, which the change under review adds.
#[derive(Debug, Clone, Serialize)]
pub struct Exception {
    pub path: String,
    pub line: usize,
    pub text: String,
}

/// The verdict on a function that `--entry` names, honest or not.
#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    pub path: String,
    pub name: String,
    #[serde(flatten)]
    pub provenance: Provenance,
}

#[derive(Debug, Default, Serialize)]
pub struct Review {
    pub findings: Vec<Finding>,
    pub unverified: Vec<Unverified>,
    pub skipped: Vec<Skipped>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Entry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<Exception>,
    pub files: usize,
    pub lines: usize,
    /// Findings left out because the baseline, or the old side of the diff, has them.
    pub forgiven: usize,
    /// Registries that could not be asked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
    #[serde(skip)]
    pub(crate) online: bool,
}

impl Review {
    pub(crate) fn skipping(path: String, reason: String) -> Self {
        Self { skipped: vec![Skipped { path, reason, partial: false }], ..Self::default() }
    }

    pub(crate) fn join(mut self, other: Self) -> Self {
        self.findings.extend(other.findings);
        self.unverified.extend(other.unverified);
        self.skipped.extend(other.skipped);
        self.entries.extend(other.entries);
        self.files += other.files;
        self.lines += other.lines;
        self
    }

    /// Drops one finding for each that is known, so that a second of the same kind is still reported.
    /// The lists may well hold the same findings.
    pub(crate) fn forgive(&mut self, lists: [Vec<Identity>; 2]) {
        let mut allowance: HashMap<Identity, usize> = HashMap::new();
        for mut known in lists {
            known.sort();
            for same in known.chunk_by(|one, other| one == other) {
                let left = allowance.entry(same[0].clone()).or_default();
                *left = same.len().max(*left);
            }
        }
        let before = self.findings.len();
        self.findings.retain(|finding| {
            allowance.get_mut(&finding.identity()).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        });
        self.forgiven += before - self.findings.len();
    }
}
