//! Which files are checked, and reading them. The walk honours ignore files and leaves out installed packages. Tests
//! near the given paths are collected too, for their inputs only.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use assayist_core::Language;
use assayist_provenance::is_test_path;
use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::config::Config;
use crate::diff::Change;
use crate::finding::Skipped;

pub const LARGEST_FILE: u64 = 4 << 20;
const LARGEST_NOTEBOOK: u64 = 128 << 20;
/// A longer mean line is minified or generated.
const LONGEST_MEAN_LINE: usize = 1000;
/// Other people's code, which projects do not always list in an ignore file, and code that is wrong on purpose.
const FOREIGN_FOLDERS: [&str; 9] =
    [".git", ".hg", ".ipynb_checkpoints", ".tox", ".venv", "__pycache__", "node_modules", "site-packages", "testdata"];
const TEST_FOLDERS: [&str; 4] = ["", "tests", "test", "__tests__"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Source(Language),
    Markdown,
    /// A manifest or a build script.
    Manifest,
}

impl Kind {
    fn of(path: &Path) -> Option<Self> {
        let extension =
            path.extension().and_then(|extension| extension.to_str()).unwrap_or_default().to_ascii_lowercase();
        let language = Language::ALL.into_iter().find(|language| language.extensions().contains(&extension.as_str()));
        match language.or_else(|| assayist_ground::embedded_language(path)) {
            Some(language) => Some(Self::Source(language)),
            None if ["md", "markdown"].contains(&extension.as_str()) => Some(Self::Markdown),
            None => assayist_ground::reads_file(path).then_some(Self::Manifest),
        }
    }
}

pub struct File {
    pub path: PathBuf,
    pub kind: Kind,
    /// The position of the argument that it was found under.
    pub root: usize,
    /// Its path from the top of its repository or, outside one, from that argument.
    /// The folders above say nothing of what the file is for.
    pub inner_path: String,
}

pub fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}

impl File {
    pub fn shown(&self) -> String {
        shown(&self.path)
    }

    pub fn is_test(&self) -> bool {
        matches!(self.kind, Kind::Source(_)) && is_test_path(&self.inner_path)
    }

    /// The text, or why it is not checked.
    pub fn read(&self) -> Result<String> {
        // Most of a notebook is its outputs.
        let largest =
            if self.path.extension().is_some_and(|own| own == "ipynb") { LARGEST_NOTEBOOK } else { LARGEST_FILE };
        ensure!(self.path.metadata()?.len() <= largest, "it is larger than {} MiB", largest >> 20);
        assayist_io::note_input(&self.path);
        let text = decode(&std::fs::read(&self.path)?);
        ensure!(!text.contains('\0'), "it is not text; save it as UTF-8, or as UTF-16 with a byte-order mark");
        let text = assayist_ground::embedded_code(&self.path, text)?;
        let is_minified =
            matches!(self.kind, Kind::Source(_)) && text.len() > LONGEST_MEAN_LINE * (text.lines().count() + 20);
        ensure!(!is_minified, "it is minified");
        Ok(text)
    }
}

/// UTF-8, or what a byte-order mark says. Other bytes are replaced, since old sources have stray Latin-1 in comments.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

#[derive(Default)]
pub struct Selection {
    pub files: Vec<File>,
    /// The tests that lie outside the given paths. They are read for their inputs, and not checked.
    pub nearby_tests: Vec<File>,
    pub unreadable: Vec<Skipped>,
}

/// What `exclude` leaves out. `root` is the real path of the folder that it is relative to.
pub fn exclusions(config: &Config, root: &Path) -> Result<Gitignore> {
    let mut excluded = GitignoreBuilder::new(root);
    for pattern in &config.exclude {
        excluded.add_line(None, pattern).with_context(|| format!("`{pattern}` in `exclude` is not a valid pattern"))?;
    }
    Ok(excluded.build()?)
}

pub fn find(paths: &[PathBuf], config: &Config, change: Option<&Change>) -> Result<Selection> {
    let config_root = config.root.canonicalize()?;
    let excluded = exclusions(config, &config_root)?;
    let (mut found, mut seen, mut tests) = (Selection::default(), HashSet::new(), Vec::new());
    let mut searched = HashSet::new();
    for (root, given) in paths.iter().enumerate() {
        let real = given.canonicalize().with_context(|| format!("cannot read {}", given.display()))?;
        let folder = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
        let repository = folder.ancestors().find(|above| above.join(".git").exists());
        let file = |path: PathBuf, real: &Path| {
            let inner_path = real.strip_prefix(repository.unwrap_or(folder)).unwrap_or(real).display().to_string();
            Kind::of(&path).map(|kind| File { path, kind, root, inner_path })
        };
        let top =
            repository.or(folder.parent().filter(|_| real.is_file() || folder.ends_with("src"))).unwrap_or(folder);
        let nearby = if real.is_file() { tests_of(&real, top) } else { tests_beside(&real, top, &mut searched) };
        tests.extend(nearby.into_iter().filter_map(|test| file(test.clone(), &test)).filter(File::is_test));
        let mut skip = |path: &Path, reason: &str| {
            found.unreadable.push(Skipped { path: shown(path), reason: reason.to_owned(), partial: false });
        };
        let inner_paths: Vec<PathBuf> = match change.and_then(|change| change.files_in(&real)) {
            _ if !real.is_dir() => vec![PathBuf::new()],
            Some(listed) => listed.iter().filter_map(|path| Some(path.strip_prefix(&real).ok()?.to_owned())).collect(),
            None => walk(&real, repository.is_some(), |error| skip(given, &error)),
        };
        for inner in inner_paths {
            let is_named = inner.as_os_str().is_empty();
            let [path, real] = [given, &real].map(|start| if is_named { start.clone() } else { start.join(&inner) });
            if real.starts_with(&config_root) && excluded.matched_path_or_any_parents(&real, false).is_ignore() {
                continue;
            }
            // Git also lists deleted files, links and other repositories.
            let Ok(metadata) = real.symlink_metadata() else { continue };
            let is_changed = || change.is_some_and(|change| change.touches(&real));
            match file(path.clone(), &real) {
                Some(file) if metadata.is_file() && !inner.iter().any(is_foreign) => {
                    found.files.extend(seen.insert(real).then_some(file));
                }
                _ if is_named => skip(&path, "it is not a kind of file that is checked"),
                _ if metadata.is_dir() && is_changed() => skip(&path, "it is a repository of its own"),
                Some(_) if metadata.is_symlink() && is_changed() => skip(&path, "it is a link"),
                Some(_) if is_changed() => skip(&path, "its folder is entered only when named"),
                _ => {}
            }
        }
    }
    found.nearby_tests = tests.into_iter().filter(|test| seen.insert(test.path.clone())).collect();
    Ok(found)
}

fn is_foreign(name: &OsStr) -> bool {
    FOREIGN_FOLDERS.iter().any(|foreign| name == *foreign)
}

/// The files that the ignore files let through, relative to `folder`.
fn walk(folder: &Path, in_repository: bool, mut on_error: impl FnMut(String)) -> Vec<PathBuf> {
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).require_git(in_repository).filter_entry(|entry| !is_foreign(entry.file_name()));
    let entries = walk.build().filter_map(|entry| entry.map_err(|error| on_error(error.to_string())).ok());
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_owned())).collect()
}

/// The files in the usual folders for the tests of `folder`, up to `top`, less those that were `searched` before.
fn tests_beside(folder: &Path, top: &Path, searched: &mut HashSet<PathBuf>) -> Vec<PathBuf> {
    let above = folder.ancestors().skip(1).take_while(|above| above.starts_with(top));
    let above = above.filter(|above| searched.insert(above.to_path_buf()));
    let folders = above.flat_map(|above| TEST_FOLDERS[1..].iter().map(move |name| above.join(name)));
    folders.flat_map(|tests| WalkBuilder::new(tests).build().flatten()).map(ignore::DirEntry::into_path).collect()
}

/// Files named after `file` in the usual places for its tests, up to `top`.
fn tests_of(file: &Path, top: &Path) -> Vec<PathBuf> {
    let Some(stem) = file.file_stem().and_then(|stem| stem.to_str()) else { return Vec::new() };
    let above = file.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    let maven = file.parent().map(|folder| PathBuf::from(folder.to_string_lossy().replace("/src/main/", "/src/test/")));
    let folders = above.flat_map(|folder| TEST_FOLDERS.map(|name| folder.join(name))).chain(maven);
    let entries = folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().contains(stem)).map(|entry| entry.path()).collect()
}
