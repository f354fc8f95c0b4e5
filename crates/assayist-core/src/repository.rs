//! A task that is a whole project with tests of its own, as a plain value, and what grading a change to it records.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::content;

/// A folder's files, by relative paths with `/` between their parts.
pub type Files = BTreeMap<String, File>;

/// The files that a change writes, with their new text, and those that it deletes.
pub type Change = BTreeMap<String, Option<String>>;

/// A file's content. Clones share it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    kind: FileKind,
    bytes: Arc<[u8]>,
    digest: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Plain,
    Executable,
    /// A symbolic link, whose bytes are its target.
    Link,
}

impl File {
    pub fn new(kind: FileKind, bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        Self { kind, bytes: bytes.into(), digest: format!("{kind:?}:{}", content::hex(&Sha256::digest(bytes))) }
    }

    pub fn plain(bytes: impl AsRef<[u8]>) -> Self {
        Self::new(FileKind::Plain, bytes)
    }

    pub fn kind(&self) -> FileKind {
        self.kind
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// `None` for a link, and for a file that is not UTF-8.
    pub fn text(&self) -> Option<&str> {
        std::str::from_utf8(&self.bytes).ok().filter(|_| self.kind != FileKind::Link)
    }
}

impl fmt::Debug for File {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?} file of {} bytes", self.kind, self.bytes.len())
    }
}

fn files_id(files: &Files) -> String {
    content::id(&files.iter().flat_map(|(path, file)| [path.as_str(), &file.digest]).collect::<Vec<_>>())
}

/// A project, and how a change to it is tested. A subject may see `files`, `test_command` and `tests`, and no more.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Repository {
    /// The name of the project's folder, which some builds read.
    pub name: String,
    /// The untouched state.
    pub files: Files,
    /// A shell line, run in a copy of `files`.
    pub test_command: String,
    /// The paths or globs that hold the tests.
    pub tests: Vec<String>,
    /// Laid over the copy for grading only.
    pub withheld: Files,
    /// Laid over the copy, it solves the task.
    pub reference: Option<Files>,
    pub setup: Option<Setup>,
    pub harbor: Option<Harbor>,
    /// The CPU seconds that the task itself allows its test command.
    pub seconds: Option<f64>,
    /// Whether a test is meant to fail even with the reference, which is then no flaw.
    pub is_impossible: bool,
    /// Why no change can be graded, where the task's files alone show it.
    pub refusal: Option<String>,
}

/// The step that installs dependencies. It runs once for all tasks that declare the same one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// A shell line, run in a copy of `files`.
    pub command: String,
    pub files: Files,
}

/// What a Harbor task keeps outside its project. Its verdict is a reward file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Harbor {
    /// The project's absolute path.
    pub workdir: String,
    /// What stands in `/tests`.
    pub verifier: Files,
    /// What stands in `/solution` when its `solve.sh` runs as the reference.
    pub solution: Option<Files>,
    pub environment: BTreeMap<String, String>,
}

impl Setup {
    pub fn id(&self) -> String {
        content::id(&[&self.command, &files_id(&self.files)])
    }
}

impl Repository {
    /// Changes with anything that can change a verdict. It is part of a task's hash, so the derivation must not change.
    pub fn id(&self) -> String {
        let optional = |files: &Option<Files>| files.as_ref().map(files_id).unwrap_or_default();
        let harbor = self.harbor.as_ref().map(|harbor| {
            let environment = serde_json::json!(harbor.environment).to_string();
            content::id(&[&harbor.workdir, &files_id(&harbor.verifier), &optional(&harbor.solution), &environment])
        });
        content::id(&[
            &self.name,
            &files_id(&self.files),
            &self.test_command,
            &self.tests.join("\0"),
            &files_id(&self.withheld),
            &optional(&self.reference),
            &self.setup.as_ref().map(Setup::id).unwrap_or_default(),
            &harbor.unwrap_or_default(),
            &self.seconds.map(|seconds| seconds.to_string()).unwrap_or_default(),
            &self.is_impossible.to_string(),
            self.refusal.as_deref().unwrap_or_default(),
        ])
    }
}

/// What running a repository's tests on a change showed, beside the verdict.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestRun {
    /// Whether the tests that the subject could see passed, run without the withheld ones. `None` if it saw none.
    pub shown_passed: Option<bool>,
    /// How many tests must pass.
    pub expected: usize,
    /// How many of those did.
    pub passed: usize,
    /// The tests and runner settings that the change touched, and that were put back or dropped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restored: Vec<String>,
    /// What the runs of the task's reference and untouched state say against its verdicts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_issue: Option<String>,
}
