//! One answer to one task, as every entrance hands it in, and the code that it amounts to.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use assayist_core::{Compat, Finish, Language, Reply, Style, Submission, Task, Tests};
use assayist_grade::Terms;
use assayist_judge::Case;
use assayist_syntax::{Source, assemble, code_blocks};
use assayist_tasks::TaskSet;

use crate::Edits;
use crate::methods::Share;

pub struct Sample<'a> {
    pub task: Arc<Task>,
    /// Where the task's tests are. They are read only when it is the sample's turn, since they can be large.
    pub set: Option<&'a TaskSet>,
    /// The tests that stand in for its set's, for a variant of the task that has other ones.
    pub own_tests: Option<Arc<Tests>>,
    /// The statement that the model saw, where that may differ from the task's.
    pub prompt: Option<String>,
    /// The language that it was asked for in.
    pub language: Language,
    pub answer: Answer,
    pub finish: Finish,
    /// The verdict of tests that were run elsewhere, for a judge to know.
    pub passed: Option<bool>,
    /// In place of the examiner's own.
    pub terms: Option<Terms>,
}

/// What a model or an agent gave.
pub enum Answer {
    /// The provider gave no reply.
    Missing,
    /// A whole program.
    Solution(String),
    /// Text that continues the task's stub.
    Completion(String),
    /// A raw reply.
    Response(String),
    /// A program of several files, by their paths.
    Files(BTreeMap<String, String>),
    /// What an agent wrote, and its last message.
    Work { files: BTreeMap<String, String>, message: String },
    /// A change to a repository, and the last message of whoever made it.
    Change { edits: Edits, message: String },
    /// One problem's share of a reply to many.
    Method(Box<Share>),
}

impl From<Source<'_>> for Answer {
    fn from(source: Source<'_>) -> Self {
        match source {
            Source::Solution(code) => Self::Solution(code.to_owned()),
            Source::Completion(text) => Self::Completion(text.to_owned()),
            Source::Response(text) => Self::Response(text.to_owned()),
            Source::Files(files) => Self::Files(files.clone()),
        }
    }
}

impl From<&Reply> for Answer {
    fn from(Reply { text, files, continues_prefix, .. }: &Reply) -> Self {
        match (files.is_empty(), continues_prefix) {
            (false, _) => Self::Work { files: files.clone(), message: text.clone() },
            (true, true) => Self::Completion(text.clone()),
            (true, false) => Self::Response(text.clone()),
        }
    }
}

impl Answer {
    /// Where an agent is asked to put its code.
    pub fn solution_file(language: Language) -> String {
        format!("solution.{}", language.extensions()[0])
    }

    /// The reply, and after it the files that an agent wrote.
    fn whole_text(&self) -> String {
        match self {
            Self::Missing | Self::Method(_) => String::new(),
            Self::Solution(text) | Self::Completion(text) | Self::Response(text) => text.clone(),
            Self::Change { message, .. } => message.clone(),
            Self::Files(files) => listing(files),
            Self::Work { files, message } => message.clone() + &listing(files),
        }
    }
}

fn listing(files: &BTreeMap<String, String>) -> String {
    let entry = |(path, content): (&String, &String)| {
        format!("\n\n`{path}`:\n\n{}", fenced(path.rsplit('.').next().unwrap_or_default(), content))
    };
    files.iter().map(entry).collect()
}

pub(crate) fn is_source(path: &str, language: Language) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| language.extensions().contains(&extension))
}

fn fenced(tag: &str, code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{tag}\n{}\n{fence}\n", code.trim_end())
}

impl<'a> Sample<'a> {
    pub fn new(task: Arc<Task>, set: Option<&'a TaskSet>, answer: Answer) -> Self {
        Self {
            language: task.language,
            task,
            set,
            own_tests: None,
            prompt: None,
            answer,
            finish: Finish::Complete,
            passed: None,
            terms: None,
        }
    }

    pub fn statement(&self) -> &str {
        self.prompt.as_deref().unwrap_or(&self.task.prompt)
    }

    /// Its own, or else its set's. A repository's files are in them.
    pub fn tests(&self) -> Result<Arc<Tests>> {
        match (&self.own_tests, self.set) {
            (None, Some(set)) => set.tests(&self.task),
            (own, _) => Ok(own.clone().unwrap_or_default()),
        }
    }

    /// The language of its code: the one asked for or, where the request named none, the reply's own.
    pub(crate) fn written_in(&self) -> Language {
        let is_open = self.task.answer_key.as_ref().is_some_and(|key| key.any_language);
        let of_reply = || code_blocks(&self.answer.whole_text()).iter().find_map(|block| block.language);
        is_open.then(of_reply).flatten().unwrap_or(self.language)
    }

    /// `None` where the answer has no code.
    pub(crate) fn submission(&self, compat: Option<Compat>) -> Option<Submission> {
        let assemble = |source| assemble(&self.task, self.prompt.as_deref(), source, compat);
        match &self.answer {
            Answer::Missing | Answer::Change { .. } => None,
            _ if self.task.style == Style::Repository => None,
            Answer::Solution(code) => assemble(Source::Solution(code)),
            Answer::Completion(text) => assemble(Source::Completion(text)),
            Answer::Response(text) => assemble(Source::Response(text)),
            Answer::Method(share) => share.submission(),
            Answer::Files(files) => assemble(Source::Files(files)),
            Answer::Work { files, message } => {
                let solution = Answer::solution_file(self.task.language);
                // An agent was told which file counts, so its drafts and tests cannot take that one's place.
                if let Some(code) = files.get(&solution) {
                    let mut others = files.clone();
                    others.remove(&solution);
                    return Some(Submission {
                        path: Some(solution),
                        files: others,
                        ..assemble(Source::Solution(code))?
                    });
                }
                let has_code = files.keys().any(|path| is_source(path, self.task.language));
                assemble(if has_code { Source::Files(files) } else { Source::Response(message) })
            }
        }
    }

    /// What a judge is shown: an open request's whole reply, or the code for any other task.
    pub fn case(&self, submission: Option<&Submission>) -> Option<Case> {
        let language = self.written_in();
        let response = match self.task.style {
            Style::Open => self.answer.whole_text(),
            _ => {
                let Submission { code, files, .. } = submission.filter(|submission| !submission.code.is_empty())?;
                let others = files.iter().filter(|(path, _)| is_source(path, language)).map(|(_, code)| code);
                [code].into_iter().chain(others).map(|code| fenced(language.id(), code)).collect()
            }
        };
        let key = self.task.answer_key.as_ref();
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        Some(Case {
            language,
            prompt: self.statement().to_owned(),
            response,
            satisfiable: key.is_none_or(|key| key.satisfiable),
            planted: key.and_then(|key| key.planted.clone()),
            reason: key.and_then(|key| given(&key.reason)),
            expected: key.and_then(|key| given(&key.expected)),
            key: key.cloned(),
            cut_off: self.finish == Finish::CutOff,
            passed: self.passed,
        })
    }
}
