//! `--diff`: which files a change touches, and what they held before.
//!
//! Findings are compared with those of the old text, not with the changed lines: deleting a line can make a
//! function constant, and moving an old stub brings nothing in. Whatever can hide a finding is read as it
//! was at the base, so that a change cannot excuse itself.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use assayist_provenance::is_test_path;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// How many deleted files a new one is compared with.
const MOST_ORIGINS: usize = 50;
/// The stronger first.
pub(crate) const IGNORE_FILES: [&str; 2] = [".ignore", ".gitignore"];

pub struct Change {
    top: PathBuf,
    base: String,
    /// Each changed file's real path, and its name at `base` if it was there.
    files: BTreeMap<PathBuf, Option<String>>,
    /// The names at `base` of the files that were edited, moved or deleted.
    replaced: HashSet<String>,
    /// Git does not see that one of these was moved to a file that it does not track yet.
    deleted: Vec<String>,
    /// Every file of the working tree that the base's ignore files let through.
    visible: BTreeSet<PathBuf>,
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
        let near = near.canonicalize().with_context(|| format!("cannot read {}", near.display()))?;
        let folder = if near.is_dir() { &near } else { near.parent().unwrap_or(&near) };
        let top = git(folder, &["rev-parse", "--show-toplevel"]).context("--diff needs a git repository")?;
        let top = Path::new(top.trim_end_matches('\n')).canonicalize()?;
        let commit = git(&top, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            .with_context(|| format!("git knows no revision `{revision}`; a shallow clone may need `git fetch`"))?;
        // A shallow clone may not reach the fork.
        let base = git(&top, &["merge-base", commit.trim(), "HEAD"]).unwrap_or(commit).trim().to_owned();

        let listed = |which: &[&str]| -> Result<Vec<PathBuf>> {
            let names = git(&top, &[&["ls-files", "-z"], which].concat())?;
            Ok(names.split_terminator('\0').map(|name| top.join(name)).collect())
        };
        let mut untracked = listed(&["--others", "--exclude-standard"])?;
        let mut files: BTreeMap<_, _> = untracked.iter().map(|path| (path.clone(), None)).collect();
        let changed = git(&top, &["diff", "--name-status", "--find-renames", "--no-ext-diff", "-z", &base, "--"])?;
        let (mut replaced, mut deleted) = (HashSet::new(), Vec::new());
        let mut fields = changed.split_terminator('\0');
        while let (Some(status), Some(old)) = (fields.next(), fields.next()) {
            let new = if status.starts_with(['R', 'C']) { fields.next().unwrap_or(old) } else { old };
            let old = (!status.starts_with(['A', 'C'])).then(|| old.to_owned());
            deleted.extend(old.clone().filter(|_| status == "D"));
            replaced.extend(old.clone());
            files.insert(top.join(new), old);
        }
        let tracked = listed(&["--cached"])?;
        let mut change = Self { top: top.clone(), base, files, replaced, deleted, visible: BTreeSet::new() };
        if change.files.keys().any(|path| path.ends_with(".gitignore")) {
            untracked = listed(&["--others"])?;
        }
        let mut rules = HashMap::new();
        for path in &untracked {
            if !change.was_ignored(path, &mut rules)? {
                change.files.entry(path.clone()).or_default();
                change.visible.insert(path.clone());
            }
        }
        for path in tracked {
            if !change.was_ignored(&path, &mut rules)? {
                change.visible.insert(path);
            }
        }
        Ok(change)
    }

    /// `rules` remembers each ignore file that was read.
    fn was_ignored(&self, path: &Path, rules: &mut HashMap<PathBuf, Gitignore>) -> Result<bool> {
        for name in IGNORE_FILES {
            for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.top)) {
                let file = folder.join(name);
                if !rules.contains_key(&file) {
                    let mut builder = GitignoreBuilder::new(folder);
                    for line in self.agreed_text(&file)?.unwrap_or_default().lines() {
                        // Git passes over a malformed pattern too.
                        let _ = builder.add_line(None, line);
                    }
                    rules.insert(file.clone(), builder.build()?);
                }
                let verdict = rules[&file].matched_path_or_any_parents(path, false);
                if !verdict.is_none() {
                    return Ok(verdict.is_ignore());
                }
            }
        }
        Ok(false)
    }

    pub(crate) fn at_base(&self, name: &str) -> Result<String> {
        git(&self.top, &["cat-file", "blob", &format!("{}:{name}", self.base)])
    }

    /// What a file of settings or exceptions held before the change. `None` if it was not there.
    pub fn agreed_text(&self, file: &Path) -> Result<Option<String>> {
        // The change may have brought a link, or edited what one leads to.
        for path in [with_real_folder(file), file.canonicalize().ok()].into_iter().flatten() {
            let name = path.strip_prefix(&self.top).unwrap_or(&path).to_string_lossy().replace('\\', "/");
            if self.replaced.contains(&name) {
                return self.at_base(&name).map(Some);
            } else if self.files.contains_key(&path) {
                return Ok(None);
            }
        }
        file.is_file().then(|| assayist_io::read_text(file)).transpose()
    }

    /// The files in `folder` and below it, as the base's ignore files leave them. `None` outside the repository.
    pub(crate) fn files_in(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let below = self.visible.range(folder.to_owned()..).take_while(|path| path.starts_with(folder));
        folder.starts_with(&self.top).then(|| below.cloned().collect())
    }

    pub(crate) fn top(&self) -> &Path {
        &self.top
    }

    /// The name of every file at the base.
    pub(crate) fn names_at_base(&self) -> Result<Vec<String>> {
        let names = git(&self.top, &["ls-tree", "-r", "-z", "--name-only", &self.base])?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }

    pub(crate) fn replaced(&self) -> &HashSet<String> {
        &self.replaced
    }

    pub(crate) fn changed_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys()
    }

    fn old_name(&self, path: &Path) -> Option<&Option<String>> {
        self.files.get(&with_real_folder(path)?).or_else(|| self.files.get(&path.canonicalize().ok()?))
    }

    pub(crate) fn touches(&self, path: &Path) -> bool {
        // Git knows nothing of a file outside the repository, so all of it is new.
        self.old_name(path).is_some() || path.canonicalize().is_ok_and(|real| !real.starts_with(&self.top))
    }

    /// What the file held at the base. Of a notebook or a component, that is its code.
    pub(crate) fn old_text(&self, path: &Path) -> Result<Option<String>> {
        Ok(self.origin(path)?.and_then(|text| assayist_ground::embedded_code(path, text).ok()))
    }

    fn origin(&self, path: &Path) -> Result<Option<String>> {
        // A test's double is no finding until it is moved among the code.
        let real = path.canonicalize()?;
        let is_test = is_test_path(&real.strip_prefix(&self.top).unwrap_or(&real).to_string_lossy());
        let may_be_origin = |name: &&String| is_test || !is_test_path(name);
        if let Some(Some(name)) = self.old_name(path) {
            return Some(name).filter(may_be_origin).map(|name| self.at_base(name)).transpose();
        }
        let new = crate::files::decode(&std::fs::read(path)?);
        let lines: HashSet<&str> = new.lines().collect();
        // Git's own rule for a rename: half of it is the same.
        let is_origin = |old: &String| {
            2 * old.lines().filter(|line| lines.contains(line)).count() > old.lines().count().max(new.lines().count())
        };
        let alike = self.deleted.iter().filter(|name| Path::new(name).extension() == path.extension());
        Ok(alike.filter(may_be_origin).take(MOST_ORIGINS).filter_map(|name| self.at_base(name).ok()).find(is_origin))
    }
}

/// The file need not exist, and may be a link.
fn with_real_folder(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?))
}
