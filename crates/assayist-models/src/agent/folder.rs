//! The folder that an agent works in, and what it leaves there.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use anyhow::{Context, Result, ensure};
use assayist_io::Temporary;
use tempfile::TempDir;

use crate::pace::lock;

const LARGEST_FILE: u64 = 1 << 20;
const MOST_BYTES: usize = 16 << 20;
const MOST_ENTRIES: usize = 20_000;
/// What tools leave behind. Hidden files and folders are skipped too.
const BY_PRODUCTS: [&str; 4] = ["__pycache__", "node_modules", "target", "venv"];

/// The folder that holds those of all the agents at work, so that one rule hides them from each other.
pub fn shared_parent() -> std::io::Result<Arc<Temporary>> {
    static IN_USE: Mutex<Weak<Temporary>> = Mutex::new(Weak::new());
    let mut in_use = lock(&IN_USE);
    let parent = match in_use.upgrade() {
        Some(parent) => parent,
        None => Arc::new(Temporary::folder("assayist-agents-")?),
    };
    *in_use = Arc::downgrade(&parent);
    Ok(parent)
}

pub struct Folder<'a> {
    root: TempDir,
    given: &'a BTreeMap<String, String>,
}

impl<'a> Folder<'a> {
    pub fn create(parent: &Path, prompt: &str, given: &'a BTreeMap<String, String>) -> Result<Self> {
        let folder = Self { root: tempfile::Builder::new().prefix("task-").tempdir_in(parent)?, given };
        fs::create_dir(folder.work())?;
        DirBuilder::new().mode(0o700).create(folder.home())?;
        fs::write(folder.prompt_file(), prompt)?;
        for (name, content) in given {
            let stays_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(stays_inside, "the file name {name} leads out of the agent's folder");
            let path = folder.work().join(name);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
            // A project's test command may be one of its own scripts.
            if content.starts_with("#!") {
                fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
            }
        }
        Ok(folder)
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn work(&self) -> PathBuf {
        self.root().join("work")
    }

    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    pub fn prompt_file(&self) -> PathBuf {
        self.root().join("prompt.md")
    }

    pub fn given(&self) -> &BTreeMap<String, String> {
        self.given
    }

    /// Those that were given, and are gone or no longer plain files.
    pub fn deleted_files(&self) -> Vec<String> {
        let is_there = |name: &String| fs::symlink_metadata(self.work().join(name)).is_ok_and(|found| found.is_file());
        self.given.keys().filter(|name| !is_there(name)).cloned().collect()
    }

    /// The text files that are new or changed. Those that were given come first, should there be too many.
    pub fn changed_files(&self) -> BTreeMap<String, String> {
        let mut names = self.regular_files();
        names.sort_by_key(|name| !self.given.contains_key(name));
        let (mut changed, mut bytes) = (BTreeMap::new(), 0);
        for name in names {
            let Ok(content) = fs::read(self.work().join(&name)) else { continue };
            let content = String::from_utf8_lossy(&content);
            if !content.contains('\0') && self.given.get(&name).is_none_or(|given| *given != content) {
                bytes += content.len();
                if bytes > MOST_BYTES {
                    break;
                }
                changed.insert(name, content.into_owned());
            }
        }
        changed
    }

    /// Shallow ones first. No link is followed: it could lead to what the agent itself may not read.
    fn regular_files(&self) -> Vec<String> {
        let is_folder = fs::symlink_metadata(self.work()).is_ok_and(|metadata| metadata.is_dir());
        let mut folders = VecDeque::from_iter(is_folder.then(String::new));
        let (mut files, mut seen) = (Vec::new(), 0);
        while let Some(folder) = folders.pop_front() {
            for entry in
                fs::read_dir(self.work().join(&folder)).into_iter().flatten().flatten().take(MOST_ENTRIES - seen)
            {
                seen += 1;
                let (Ok(name), Ok(metadata)) = (entry.file_name().into_string(), entry.metadata()) else { continue };
                let path = format!("{folder}{name}");
                let is_by_product = name.starts_with('.') || BY_PRODUCTS.contains(&name.as_str());
                if is_by_product && !self.given.keys().any(|given| Path::new(given).starts_with(&path)) {
                    continue;
                }
                if metadata.is_dir() {
                    folders.push_back(path + "/");
                } else if metadata.is_file() && metadata.len() <= LARGEST_FILE {
                    files.push(path);
                }
            }
        }
        files
    }
}
