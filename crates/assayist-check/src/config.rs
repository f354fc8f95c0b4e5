//! The `[check]` table of `assayist.toml`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::finding::{Confidence, Finding};
use crate::rules;

pub const SETTINGS_FILE: &str = "assayist.toml";

/// Registries are not among the settings: a repository must not be able to make its reviewer's machine call out.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The least confidence that is reported.
    pub confidence: Confidence,
    /// Rules that are switched off.
    pub ignore: Vec<String>,
    /// Paths that are not checked, written as in `.gitignore`.
    pub exclude: Vec<String>,
    /// Packages and modules that are known to exist, such as private ones. A final `*` matches any ending.
    pub allow: Vec<String>,
    pub baseline: Option<PathBuf>,
    /// The folder that `exclude` and `baseline` are relative to.
    #[serde(skip)]
    pub root: PathBuf,
    /// The settings file that the user named.
    #[serde(skip)]
    pub file: Option<PathBuf>,
}

impl Default for Config {
    fn default() -> Self {
        let (ignore, exclude, allow, baseline, file) = Default::default();
        Self { confidence: Confidence::Medium, ignore, exclude, allow, baseline, file, root: PathBuf::from(".") }
    }
}

impl Config {
    pub(crate) fn validate(&self) -> Result<()> {
        for id in &self.ignore {
            ensure!(
                rules::all().any(|rule| rule.id == id),
                "there is no rule `{id}` to ignore; `assayist rules` lists them"
            );
        }
        Ok(())
    }

    pub(crate) fn allows(&self, name: &str) -> bool {
        self.allow.iter().any(|allowed| match allowed.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name
                .strip_prefix(allowed.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/', ':', '@'])),
        })
    }

    pub(crate) fn admits(&self, finding: &Finding) -> bool {
        let is_allowed = finding.family == crate::finding::Family::Grounding && self.allows(&finding.name);
        finding.confidence >= self.confidence
            && !self.ignore.iter().any(|id| rules::includes(id, finding.rule))
            && !is_allowed
    }
}
