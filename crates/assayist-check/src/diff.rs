//! `--diff`: which files a change touches, and what they held before.
//!
//! Findings are compared with those of the old text, not with the changed lines: deleting a line can make a
//! function constant, and moving an old stub brings nothing in.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// How many deleted files a new one is compared with.
const MOST_ORIGINS: usize = 50;

pub struct Change {
    top: PathBuf,
    base: String,
    /// Each changed file's real path, and its name at `base` if it was there.
    files: HashMap<PathBuf, Option<String>>,
    /// Git does not see that one of these was moved to a file that it does not track yet.
    deleted: Vec<String>,
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    // A repository's own settings can name a monitor for git to run.
    let mut command = Command::new("git");
    command.args(["-c", "core.fsmonitor=false", "-C"]).arg(folder).args(arguments);
    let output = command.output().context("--diff needs git, which cannot be started")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(crate::files::decode(&output.stdout))
}

impl Change {
    /// From where the current branch left `revision`, to the working tree.
    pub fn since(revision: &str, near: &Path) -> Result<Self> {
        let near = near.canonicalize()?;
        let folder = if near.is_dir() { &near } else { near.parent().unwrap_or(&near) };
        let top = git(folder, &["rev-parse", "--show-toplevel"]).context("--diff needs a git repository")?;
        let top = Path::new(top.trim_end_matches('\n')).canonicalize()?;
        let commit = git(&top, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            .with_context(|| format!("git knows no revision `{revision}`; a shallow clone may need `git fetch`"))?;
        // A shallow clone may not reach the fork.
        let base = git(&top, &["merge-base", commit.trim(), "HEAD"]).unwrap_or(commit).trim().to_owned();

        let untracked = git(&top, &["ls-files", "--others", "--exclude-standard", "-z"])?;
        let mut files: HashMap<_, _> = untracked.split_terminator('\0').map(|name| (top.join(name), None)).collect();
        let changed = git(&top, &["diff", "--name-status", "--find-renames", "--no-ext-diff", "-z", &base, "--"])?;
        let mut deleted = Vec::new();
        let mut fields = changed.split_terminator('\0');
        while let (Some(status), Some(old)) = (fields.next(), fields.next()) {
            let new = if status.starts_with(['R', 'C']) { fields.next().unwrap_or(old) } else { old };
            deleted.extend((status == "D").then(|| old.to_owned()));
            files.insert(top.join(new), (!status.starts_with(['A', 'C'])).then(|| old.to_owned()));
        }
        Ok(Self { top, base, files, deleted })
    }

    fn old_name(&self, path: &Path) -> Option<&Option<String>> {
        self.files.get(&path.canonicalize().ok()?)
    }

    pub fn touches(&self, path: &Path) -> bool {
        self.old_name(path).is_some()
    }

    pub fn old_text(&self, path: &Path) -> Result<Option<String>> {
        let at_base = |name: &String| git(&self.top, &["cat-file", "blob", &format!("{}:{name}", self.base)]);
        if let Some(Some(name)) = self.old_name(path) {
            return at_base(name).map(Some);
        }
        let new = crate::files::decode(&std::fs::read(path)?);
        let lines: HashSet<&str> = new.lines().collect();
        // Git's own rule for a rename: half of it is the same.
        let is_origin = |old: &String| {
            2 * old.lines().filter(|line| lines.contains(line)).count() > old.lines().count().max(new.lines().count())
        };
        let alike = self.deleted.iter().filter(|name| Path::new(name).extension() == path.extension());
        Ok(alike.take(MOST_ORIGINS).filter_map(|name| at_base(name).ok()).find(is_origin))
    }
}
