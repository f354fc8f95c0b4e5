//! Tasks that are whole projects: our own rows, Aider's polyglot benchmark and Harbor's folders.
//! `docs/repositories.md` describes them.

mod dockerfile;
mod folder;
mod harbor;
mod own;
mod polyglot;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use assayist_core::{Files, Language, Repository, Style, Task};
use assayist_io::Fields;
use assayist_io::rows::Row;

pub use self::folder::{Folders, read_folder};

/// The fields of rows that only point to a task's folder.
const POLYGLOT: &str = "polyglot_exercise";
const HARBOR: &str = "harbor_task";

/// One row for each task of a polyglot checkout or a Harbor folder. Empty for any other folder.
pub fn rows_of(folder: &Path) -> Result<Vec<Row>> {
    let folder = &folder.canonicalize()?;
    let row =
        |(key, task): (&str, PathBuf)| Row::new(&task, 1, serde_json::json!({key: task.to_string_lossy()}).to_string());
    let polyglot = polyglot::exercises(folder).into_iter().map(|task| (POLYGLOT, task));
    Ok(polyglot.chain(harbor::tasks(folder).into_iter().map(|task| (HARBOR, task))).map(row).collect())
}

/// `None` for a row of another kind. Paths in a row are relative to `file`, which holds it.
pub fn read(fields: &Fields, file: &Path, folders: &mut Folders) -> Result<Option<(Task, Repository)>> {
    let beside = file.parent().unwrap_or(file);
    let (task, repository) = if let Some(path) = fields.field::<String>(POLYGLOT)? {
        polyglot::read(&beside.join(path))?
    } else if let Some(path) = fields.field::<String>(HARBOR)? {
        harbor::read(&beside.join(path))?
    } else if fields.get("root").is_some() && ["test_command", "tests"].iter().any(|key| fields.has(key)) {
        own::read(fields, file, folders)?
    } else {
        return Ok(None);
    };
    let known_issue = repository.refusal.clone().or(task.known_issue);
    Ok(Some((Task { style: Style::Repository, known_issue, ..task }, repository)))
}

/// The language of most of the files.
fn main_language(files: &Files) -> Language {
    let mut counts = BTreeMap::<Language, usize>::new();
    for language in files.keys().filter_map(|path| Language::from_name(path.rsplit_once('.')?.1)) {
        *counts.entry(language).or_default() += 1;
    }
    // C++ projects have `.h` files too.
    if counts.contains_key(&Language::Cpp) {
        counts.remove(&Language::C);
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(language, _)| language).unwrap_or_default()
}

fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}
