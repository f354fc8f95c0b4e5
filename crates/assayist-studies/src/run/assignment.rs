//! One prompt of a study's plan, and the requests and samples that it becomes.

use std::collections::BTreeMap;

use assayist_core::{Message, Request, Role, Style, Task};
use assayist_examine::Answer;
use assayist_store::SampleRecord;
use assayist_tasks::TaskSet;

use crate::StudyName;
use crate::settings::{Prompts, Question, Subject};

const STATEMENT_FILE: &str = "TASK.md";

#[derive(Debug, Clone, Default)]
pub struct Assignment {
    pub messages: Vec<Message>,
    /// What a plain-completion model continues, where the statement is itself code.
    pub prefix: Option<String>,
    pub prefix_stops: Vec<String>,
    /// What a coding agent is told instead of `messages`, and the files in its folder.
    pub agent_prompt: String,
    pub files: BTreeMap<String, String>,
    /// One for each task that the reply serves. The call, the subject, the study and the task set are filled in later.
    pub samples: Vec<SampleRecord>,
}

impl Assignment {
    /// Asks for one task, in the words of `statement`.
    pub fn of(prompts: &Prompts, task: &Task, variant: &str, statement: &str) -> Self {
        let statement_is_code = !task.stub.is_empty() && task.prompt == task.stub;
        let mut assignment = Self {
            messages: prompts.messages(task, statement),
            prefix: statement_is_code.then(|| statement.to_owned()),
            prefix_stops: if statement_is_code { assayist_syntax::stop_sequences(task) } else { Vec::new() },
            agent_prompt: statement.to_owned(),
            files: BTreeMap::new(),
            samples: vec![Self::sample(task, variant, statement)],
        };
        let what = match task.style {
            Style::Open | Style::Repository => return assignment,
            Style::Function => "the code",
            Style::Stdin => "a program that reads standard input and prints the answer",
        };
        // A stub that the statement no longer holds would give its original wording away.
        let shown_stub = statement.contains(task.stub.trim()).then(|| task.stub.clone());
        let skeleton = assignment.prefix.clone().or(shown_stub).unwrap_or_default();
        let file = Answer::solution_file(task.language);
        assignment.agent_prompt =
            format!("Solve the task in {STATEMENT_FILE}. Write {what}, in {}, in {file}.", task.language);
        assignment.files = [(STATEMENT_FILE.to_owned(), statement.to_owned()), (file, skeleton)].into();
        assignment
    }

    /// A task's share of an assignment.
    pub fn sample(task: &Task, variant: &str, statement: &str) -> SampleRecord {
        SampleRecord {
            task_id: task.id.clone(),
            variant: variant.to_owned(),
            language: task.language,
            prompt: statement.to_owned(),
            known_issue: task.known_issue.clone(),
            answer_key: task.answer_key.clone(),
            meta: task.meta.clone(),
            ..SampleRecord::default()
        }
    }

    /// The question in the form that this subject takes.
    pub fn question(&self, subject: &Subject) -> Question {
        let question = Question {
            task_ids: self.samples.iter().map(|sample| sample.task_id.clone()).collect(),
            variant: self.samples.first().map(|sample| sample.variant.clone()).unwrap_or_default(),
            ..Question::default()
        };
        if subject.spec.agent().is_some() {
            Question {
                messages: vec![Message::new(Role::User, &self.agent_prompt)],
                files: self.files.clone(),
                ..question
            }
        } else {
            Question {
                messages: self.messages.clone(),
                prefix: self.prefix.clone(),
                prefix_stops: self.prefix_stops.clone(),
                ..question
            }
        }
    }

    pub(super) fn put_to(
        &self,
        subject: &Subject,
        repeat: u32,
        study: Option<StudyName>,
        set: &TaskSet,
    ) -> (Request, Vec<SampleRecord>) {
        let request = subject.request(self.question(subject), repeat);
        let mut samples = self.samples.clone();
        for sample in &mut samples {
            sample.call.clone_from(&request.id);
            sample.study = study.map(|study| study.id().to_owned());
            sample.task_set = set.name().to_owned();
            sample.spec.clone_from(&subject.key);
            sample.model.clone_from(&subject.name);
            sample.agent = subject.spec.agent().map(str::to_owned);
            sample.repeat = repeat;
            sample.meta.extend(subject.entry.group.as_deref().map(|group| ("model_group".to_owned(), group.into())));
        }
        (request, samples)
    }
}
