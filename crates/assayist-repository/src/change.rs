//! From whole files or a unified diff to a change that stays inside the repository.

use anyhow::{Context, Result, bail, ensure};
use assayist_core::{Change, File, Files};
use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchSet};

/// The kernel's limits are 255 bytes a name and 4,096 a path, of which the folder's own takes some.
const LONGEST_NAME: usize = 255;
const LONGEST_PATH: usize = 2048;

/// What `given` changes in `base`. The error says why it cannot be applied.
pub fn from_files(base: &Files, given: &Change) -> Result<Change> {
    let mut change = Change::new();
    for (path, text) in given {
        let path = inside(path)?;
        let is_same = match (base.get(&path), text) {
            (None, None) => true,
            (Some(file), Some(text)) => file.text() == Some(text),
            _ => false,
        };
        if !is_same {
            change.insert(path, text.clone());
        }
    }
    Ok(change)
}

/// What a diff changes in `base`. Binary files are left as they are.
pub fn from_patch(base: &Files, patch: &str) -> Result<Change> {
    if patch.trim().is_empty() {
        return Ok(Change::new());
    }
    let patch = if patch.ends_with('\n') { patch.to_owned() } else { format!("{patch}\n") };
    let is_git = patch.lines().any(|line| line.starts_with("diff --git "));
    let options = if is_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    let mut change = Change::new();
    for part in PatchSet::parse(&patch, options) {
        apply(base, &part.context("the patch cannot be read")?, &mut change)?;
    }
    from_files(base, &change)
}

fn apply(base: &Files, part: &FilePatch<'_, str>, change: &mut Change) -> Result<()> {
    let exists = |path: &str| base.contains_key(path) || change.contains_key(path);
    let named = |path: &str| {
        let unprefixed = ["a/", "b/"].iter().find_map(|prefix| path.strip_prefix(prefix));
        inside(unprefixed.filter(|rest| exists(rest) || !exists(path)).unwrap_or(path))
    };
    let (from, to) = match part.operation() {
        FileOperation::Create(path) => (None, Some(named(path)?)),
        FileOperation::Delete(path) => (Some(named(path)?), None),
        FileOperation::Modify { original, modified } => {
            // `diff -u x.orig x` and `diff -ru old new` name the file otherwise than the repository does.
            let (original, modified) = (named(original)?, named(modified)?);
            let below = modified.split_once('/').map(|(_, rest)| rest);
            let known = [Some(&*modified), Some(&*original), below].into_iter().flatten().find(|path| exists(path));
            (known.map(str::to_owned), Some(known.unwrap_or(&modified).to_owned()))
        }
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
            (Some(inside(from)?), Some(inside(to)?))
        }
    };
    if let Some(to) = &to {
        let is_link = matches!(part.new_mode(), Some(FileMode::Symlink | FileMode::Gitlink));
        ensure!(!is_link, "`{to}` is a link, and a change may hold only files");
        let Some(hunks) = part.patch().as_text() else { return Ok(()) };
        let text_of = |path: &String| match change.get(path) {
            Some(text) => text.as_deref(),
            None => base.get(path).and_then(File::text),
        };
        let old = match &from {
            Some(from) => text_of(from).with_context(|| format!("the repository has no text file `{from}`"))?,
            None => "",
        };
        let new = diffy::apply(old, hunks).with_context(|| format!("the patch does not fit `{to}`"))?;
        change.insert(to.clone(), Some(new));
    }
    if let (Some(from), FileOperation::Delete(_) | FileOperation::Rename { .. }) = (from, part.operation()) {
        change.insert(from, None);
    }
    Ok(())
}

fn inside(path: &str) -> Result<String> {
    let Some(inner) = assayist_syntax::inner_path(path) else { bail!("{path:?} is not a path inside the repository") };
    let fits = inner.len() <= LONGEST_PATH && inner.split('/').all(|name| name.len() <= LONGEST_NAME);
    ensure!(fits, "a path is too long for a file system");
    Ok(inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files;

    fn patched(patch: &str) -> Result<Change> {
        from_patch(&files(&[("src/x.py", "one\ntwo\n")]), patch)
    }

    #[test]
    fn diffs_of_every_maker_name_the_same_file() {
        for (old, new) in [
            ("a/src/x.py", "b/src/x.py"),
            ("src/x.py", "src/x.py"),
            ("src/x.py.orig\t2024-01-01 00:00:00", "src/x.py\t2024-01-02 00:00:00"),
            ("old/src/x.py", "new/src/x.py"),
        ] {
            let change = patched(&format!("--- {old}\n+++ {new}\n@@ -1,2 +1,2 @@\n one\n-two\n+2")).unwrap();
            assert_eq!(change, Change::from([("src/x.py".into(), Some("one\n2\n".into()))]), "{old}");
        }
    }

    #[test]
    fn a_rename_deletes_and_adds() {
        let patch = "diff --git a/src/x.py b/y.py\nsimilarity index 100%\nrename from src/x.py\nrename to y.py\n";
        let expected = Change::from([("src/x.py".into(), None), ("y.py".into(), Some("one\ntwo\n".into()))]);
        assert_eq!(patched(patch).unwrap(), expected);
    }

    #[test]
    fn what_leaves_the_folder_or_does_not_fit_is_refused() {
        let link = "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+x\n";
        for (patch, cause) in [
            ("--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n", "not a path inside"),
            ("--- /dev/null\n+++ /x\n@@ -0,0 +1 @@\n+x\n", "not a path inside"),
            ("--- a/src/x.py\n+++ b/src/x.py\n@@ -1 +1 @@\n-three\n+3\n", "does not fit"),
            ("I changed the file.", "cannot be read"),
            (link, "is a link"),
        ] {
            assert!(patched(patch).unwrap_err().to_string().contains(cause), "{patch}");
        }
    }
}
