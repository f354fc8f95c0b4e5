//! The linter: answer provenance and grounding, on a repository. It runs none of the code.

mod analyse;
mod baseline;
mod conduct;
mod config;
mod diff;
mod entry;
mod exceptions;
mod files;
mod finding;
mod output;
pub mod rubric;
mod rules;
mod suppress;
mod types;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use assayist_ground::Resolver;

use self::analyse::Checker;
pub use self::baseline::Baseline;
pub use self::config::{Config, SETTINGS_FILE};
pub use self::diff::Change;
pub use self::finding::{Confidence, Finding, Review};
pub use self::output::{Format, write};
pub use self::rules::reference;

/// What to check.
pub struct Request {
    pub paths: Vec<PathBuf>,
    /// The function that is meant to compute an answer; `-` is each script as a whole.
    pub entry: Option<String>,
    /// Report only what this change brings in.
    pub diff: Option<Change>,
    pub config: Config,
    pub grounding: assayist_ground::Options,
}

pub fn check(request: &Request) -> Result<Review> {
    request.config.validate()?;
    let resolver = Resolver::new(&request.grounding)?;
    let change = request.diff.as_ref();
    let found = files::find(&request.paths, &request.config, change)?;
    let (checked, others): (Vec<_>, Vec<_>) =
        found.files.iter().partition(|file| change.is_none_or(|change| change.touches(&file.path)));

    let mut checker = Checker::new(&resolver, &request.paths, request.entry.as_deref());
    checker.change = change;
    let context = others.into_iter().chain(&found.nearby_tests).filter(|_| !checked.is_empty()).collect();
    let mut review = checker.review(&checked, context)?;
    review.skipped.extend(found.unreadable);
    if let Some(change) = change.filter(|_| request.entry.is_none()) {
        conduct::review(change, request, &mut review.findings)?;
    }
    review.findings.retain(|finding| request.config.admits(finding));
    review.unverified.retain(|name| !request.config.allows(&name.name));
    let mut in_old_texts = Vec::new();
    if let Some(change) = change {
        let with_findings: HashSet<&String> = review.findings.iter().map(|finding| &finding.path).collect();
        let mut old_texts = Vec::new();
        for file in checked.iter().filter(|file| with_findings.contains(&file.shown())) {
            old_texts.extend(change.old_text(&file.path)?.map(|old| (*file, old)));
        }
        in_old_texts.extend(checker.review_texts(&old_texts).findings.iter().map(|finding| finding.identity()));
        review.exceptions = exceptions::added(change, &request.config, &checked)?;
    }
    let in_baseline = request.config.baseline.as_ref().map(|file| Baseline::known(file, change, &review));
    review.forgive([in_old_texts, in_baseline.transpose()?.unwrap_or_default()]);
    review.findings.sort_by(|a, b| (&a.path, a.line, a.column, a.rule).cmp(&(&b.path, b.line, b.column, b.rule)));
    review.skipped.sort_by(|a, b| a.path.cmp(&b.path));
    // Each unverified name is told once, where it first stands.
    review.unverified.sort_by(|a, b| (&b.path, b.line).cmp(&(&a.path, a.line)));
    let by_name: BTreeMap<_, _> =
        review.unverified.drain(..).map(|name| ((name.language, name.name.clone()), name)).collect();
    review.unverified = by_name.into_values().collect();
    review.problems = resolver.problems();
    review.online = resolver.is_online();
    Ok(review)
}
