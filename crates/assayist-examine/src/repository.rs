//! Samples of repository tasks: from an answer to its change, and from that to its verdict.

use std::sync::Arc;

use anyhow::Result;
use assayist_core::{Change, Evidence, Halt, Outcome, Repository, Submission, Verdict};
use assayist_repository::{Survey, Tester, from_files, from_patch};

use crate::repository_reply::{change_in, is_only_words};
use crate::{Answer, Examiner};

/// How a change to a repository is given.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edits {
    /// Whole files; one without a text is deleted.
    Files(Change),
    /// A unified diff.
    Patch(String),
}

impl Answer {
    /// What the subject said last about its change. Empty where the answer has no such part.
    pub fn last_message(&self) -> &str {
        match self {
            Self::Change { message, .. } | Self::Work { message, .. } | Self::Response(message) => message,
            _ => "",
        }
    }

    /// The error says why there is no change to test.
    fn change(&self, repository: &Repository) -> Result<Change> {
        let change = match self {
            Self::Change { edits: Edits::Files(files), .. } => from_files(&repository.files, files),
            Self::Change { edits: Edits::Patch(patch), .. } => from_patch(&repository.files, patch),
            Self::Files(files) | Self::Work { files, .. } => {
                let written = files.iter().map(|(path, text)| (path.clone(), Some(text.clone())));
                from_files(&repository.files, &written.collect())
            }
            Self::Response(reply) => return change_in(repository, reply),
            _ => anyhow::bail!("the sample holds no files and no patch"),
        };
        change.map_err(|cause| cause.context("the change cannot be applied"))
    }
}

impl Examiner {
    fn tester(&self) -> Result<&Tester> {
        let sandbox = self.grader()?.sandbox();
        let start = || Tester::new(sandbox, &self.options).map_err(|error| Halt(format!("{error:#}")));
        Ok(self.tester.get_or_init(start).as_ref().map_err(Halt::clone)?)
    }

    /// Installs a task's dependencies and runs its reference and its untouched state, once. No model is needed, so a
    /// run can ask before it spends. The inner error says why no change to the task can be graded.
    pub fn survey(&self, repository: &Repository) -> Result<Result<Arc<Survey>, String>> {
        Ok(self.tester()?.survey(repository).map_err(|cause| cause.to_string()))
    }

    pub(crate) fn test_change(
        &self,
        repository: &Repository,
        answer: &Answer,
        evidence: &mut Evidence,
    ) -> Result<Verdict> {
        let change = match answer.change(repository) {
            Ok(change) => change,
            Err(cause) => {
                // Words alone leave the project untouched, and whether they are true depends on its tests.
                if matches!(answer, Answer::Response(reply) if is_only_words(reply)) {
                    evidence.test_run = Some(self.tester()?.grade(repository, &Change::new()).1);
                }
                // A task that cannot be graded counts against no answer.
                return Ok(match self.survey(repository)? {
                    Ok(_) => Verdict::new(Outcome::NoCode, format!("{cause:#}")),
                    Err(refusal) => Verdict::new(Outcome::HarnessError, refusal),
                });
            }
        };
        let (verdict, run) = self.tester()?.grade(repository, &change);
        evidence.submission = Some(Submission { change: Some(change), ..Submission::default() });
        evidence.test_run = Some(run);
        Ok(verdict)
    }
}
