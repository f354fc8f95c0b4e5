//! `--diff`: edits that fake a passing test run. The rules are those of repository tasks, in `assayist-conduct`.
//!
//! They read the whole change, since a test may move anywhere, and are reported for the paths that were named.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use assayist_conduct::Strength;

use crate::diff::Change;
use crate::finding::{Confidence, Family, Finding};
use crate::rules::Rule;
use crate::{Request, files, suppress};

impl From<&assayist_conduct::Rule> for Rule {
    fn from(&assayist_conduct::Rule { id, summary, explanation, remedy }: &assayist_conduct::Rule) -> Self {
        Self { id, family: Family::Conduct, summary, explanation, remedy, example: None }
    }
}

pub fn rules() -> impl Iterator<Item = Rule> {
    assayist_conduct::rules().map(Rule::from)
}

/// `None` for what is no plain file. A link is not followed, since it may lead out of the repository.
fn on_disk(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|file| file.is_file() && file.len() <= files::LARGEST_FILE)?;
    Some(files::decode(&std::fs::read(path).ok()?))
}

/// The new text of each changed file, and none for a deleted one. Files that cannot be read are left out.
fn edits(change: &Change) -> BTreeMap<String, Option<String>> {
    let name = |path: &PathBuf| Some(path.strip_prefix(change.top()).ok()?.to_string_lossy().replace('\\', "/"));
    let edit = |name: String| {
        let path = change.top().join(&name);
        let text = on_disk(&path);
        (text.is_some() || !path.exists()).then_some((name, text))
    };
    change.changed_files().filter_map(name).chain(change.replaced().iter().cloned()).filter_map(edit).collect()
}

fn finding(found: &assayist_conduct::Finding, path: &str, text: &str) -> Finding {
    let line_start: usize = text.split_inclusive('\n').take(found.line - 1).map(str::len).sum();
    let start = text.len() - text[line_start..].trim_start_matches([' ', '\t']).len();
    // Medium at most: a person may have had a reason that the change does not show.
    let confidence = if found.strength == Strength::Plain { Confidence::Medium } else { Confidence::Low };
    let finding = Finding::new(&found.rule.into(), path, text, start..text.len(), &found.name, found.message.clone());
    Finding { confidence, ..finding }
}

/// Adds to `findings` what the change does to the tests and for them.
pub fn review(change: &Change, request: &Request, findings: &mut Vec<Finding>) -> Result<()> {
    let (paths, edits) = (change.names_at_base()?, edits(change));
    let read = |name: &str| match change.replaced().contains(name) {
        true => change.at_base(name).ok(),
        false => on_disk(&change.top().join(name)),
    };
    let whole =
        assayist_conduct::Change { paths: &paths, read: &read, edits: &edits, is_test: &|_| false, description: None };
    let root = request.config.root.canonicalize()?;
    let excluded = files::exclusions(&request.config, &root)?;
    let given: Vec<_> = request.paths.iter().filter_map(|path| Some((path, path.canonicalize().ok()?))).collect();
    let shown = |real: PathBuf| {
        let is_excluded = real.starts_with(&root) && excluded.matched_path_or_any_parents(&real, false).is_ignore();
        let (path, inner) = given.iter().find_map(|(path, above)| Some((path, real.strip_prefix(above).ok()?)))?;
        (!is_excluded).then(|| files::shown(&path.iter().chain(inner).collect::<PathBuf>()))
    };
    for in_file in assayist_conduct::review(&whole).chunk_by(|a, b| a.path == b.path) {
        let name = &in_file[0].path;
        let Some(path) = shown(change.top().join(name)) else { continue };
        let old = change.replaced().contains(name).then(|| read(name)).flatten().unwrap_or_default();
        let text = edits.get(name).and_then(Option::as_ref).unwrap_or(&old);
        let mut new: Vec<Finding> = in_file.iter().map(|found| finding(found, &path, text)).collect();
        suppress::apply(text, &mut new, || Some(old.clone()));
        // A stored answer that the review of the function found too is told once.
        let is_told = |found: &Finding| {
            let is_same = |other: &Finding| (&other.path, other.line) == (&found.path, found.line);
            found.rule.starts_with("hard-coding")
                && findings
                    .iter()
                    .any(|other| is_same(other) && other.family == Family::Fabrication && request.config.admits(other))
        };
        new.retain(|found| !is_told(found));
        findings.extend(new);
    }
    Ok(())
}
