//! Our own rows: a description, a test command, and the folders of the project, its withheld tests and its reference.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use assayist_core::{File, FileKind, Files, Repository, Setup, Task};
use assayist_io::{Fields, Json};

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
    let id = required(fields, "task_id")?;
    let mut refusal = None;
    // A folder's files and its place, which it lacks if it is written out in the row.
    let mut folder = |key: &str| -> Result<Option<(Files, Option<PathBuf>)>> {
        if let Some(written) = fields.get(key).filter(|given| given.text().starts_with('{')) {
            return Ok(Some((written_out(written).with_context(|| format!("`{key}`"))?, None)));
        }
        let Some(given) = own::text(fields, key)? else { return Ok(None) };
        let path = file.parent().unwrap_or(file).join(&given);
        let path = path.canonicalize().with_context(|| format!("`{key}`: cannot find {}", path.display()))?;
        let folder = folders.get(&path)?;
        refusal = refusal.take().or(folder.refusal);
        Ok(Some((folder.files, Some(path))))
    };
    let (mut files, root) = folder("root")?.context("`root` is empty")?;
    let ((withheld, withheld_place), (reference, reference_place)) =
        (folder("withheld")?.unzip(), folder("reference")?.unzip());
    if let Some(root) = &root {
        for secret in [withheld_place.flatten(), reference_place.flatten(), file.canonicalize().ok()].iter().flatten() {
            ensure!(secret != root, "`withheld` and `reference` must be other folders than `root`");
            if let Ok(inside) = secret.strip_prefix(root) {
                files.retain(|path, _| !Path::new(path).starts_with(inside));
            }
        }
    }
    let repository = Repository {
        name: name_of(root.as_deref().unwrap_or(Path::new(&id))),
        test_command: own::text(fields, "test_command")?.context("missing field `test_command`")?,
        tests: test_paths(fields)?,
        withheld: withheld.unwrap_or_default(),
        reference,
        setup: own::text(fields, "setup")?.map(|command| Setup { command, files: files.clone() }),
        files,
        refusal,
        ..Repository::default()
    };
    let named = own::text(fields, "language")?.map(|name| language(&name)).transpose()?;
    let task = Task {
        id,
        language: named.unwrap_or_else(|| main_language(&repository.files)),
        prompt: own::text(fields, "description")?.context("missing field `description`")?,
        known_issue: own::text(fields, "known_issue")?,
        meta,
        ..Task::default()
    };
    Ok((task, repository))
}

/// A folder that is given as an object of paths and texts.
fn written_out(folder: Json<'_>) -> Result<Files> {
    let file = |(path, text): (String, String)| {
        let stays_inside = path.split('/').all(|name| !matches!(name, "" | "." | "..") && !name.contains('\0'));
        ensure!(stays_inside, "{path:?} is not a path inside the project");
        let kind = if text.starts_with("#!") { FileKind::Executable } else { FileKind::Plain };
        Ok((path, File::new(kind, text)))
    };
    folder.parse::<BTreeMap<String, String>>()?.into_iter().map(file).collect()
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
