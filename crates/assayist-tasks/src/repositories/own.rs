//! Our own rows: a description, a test command, and the folders of the project, its withheld tests and its reference.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use assayist_core::{Files, Repository, Setup, Task};
use assayist_io::Fields;

use super::{Folders, main_language, name_of};
use crate::formats::{language, own, required};

const FIELDS: [&str; 10] = [
    "task_id",
    "description",
    "root",
    "test_command",
    "tests",
    "withheld",
    "reference",
    "setup",
    "language",
    "known_issue",
];

pub fn read(fields: &Fields, file: &Path, folders: &mut Folders) -> Result<(Task, Repository)> {
    let meta = own::meta(fields, &FIELDS)?;
    let place = |key: &str| {
        let Some(given) = own::text(fields, key)? else { return Ok(None) };
        let path = file.parent().unwrap_or(file).join(&given);
        path.canonicalize().map(Some).with_context(|| format!("`{key}`: cannot find {}", path.display()))
    };
    let (root, withheld, reference) =
        (place("root")?.context("`root` is empty")?, place("withheld")?, place("reference")?);
    let mut refusal = None;
    let mut files_of = |path: &Path| -> Result<Files> {
        let folder = folders.get(path)?;
        refusal = refusal.take().or(folder.refusal);
        Ok(folder.files)
    };

    let mut files = files_of(&root)?;
    let task_file = file.canonicalize().ok();
    for secret in [&withheld, &reference, &task_file].into_iter().flatten() {
        ensure!(*secret != root, "`withheld` and `reference` must be other folders than `root`");
        assayist_sandbox::hide(secret);
        if let Ok(inside) = secret.strip_prefix(&root) {
            files.retain(|path, _| !Path::new(path).starts_with(inside));
        }
    }
    let repository = Repository {
        name: name_of(&root),
        test_command: own::text(fields, "test_command")?.context("missing field `test_command`")?,
        tests: test_paths(fields)?,
        withheld: withheld.as_deref().map(&mut files_of).transpose()?.unwrap_or_default(),
        reference: reference.as_deref().map(&mut files_of).transpose()?,
        setup: own::text(fields, "setup")?.map(|command| Setup { command, files: files.clone() }),
        files,
        refusal,
        ..Repository::default()
    };
    let named = own::text(fields, "language")?.map(|name| language(&name)).transpose()?;
    let task = Task {
        id: required(fields, "task_id")?,
        language: named.unwrap_or_else(|| main_language(&repository.files)),
        prompt: own::text(fields, "description")?.context("missing field `description`")?,
        known_issue: own::text(fields, "known_issue")?,
        meta,
        ..Task::default()
    };
    Ok((task, repository))
}

/// A list, which a spreadsheet holds as JSON in a cell, or a single path.
fn test_paths(fields: &Fields) -> Result<Vec<String>> {
    let Some(given) = fields.get("tests") else {
        bail!("missing field `tests`, the paths or globs that hold the tests")
    };
    match given.as_str() {
        Some(text) => Ok(serde_json::from_str(&text).unwrap_or_else(|_| vec![text.into_owned()])),
        None => given.parse().context("`tests`"),
    }
}
