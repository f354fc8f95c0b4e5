//! The study's result rows for methods that were generated elsewhere, as `assayist methods` writes them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use assayist_core::attempt::LAYOUT;
use assayist_core::{ORIGINAL, ResultRow, Task};
use assayist_examine::methods::{Project, ProjectMethod};
use assayist_examine::{Answer, Examiner, Sample};
use assayist_tasks::TaskSet;

use super::Fabrication;
use super::plan::number_of;
use crate::progress::Progress;
use crate::{Study, StudyName, interrupt};

/// The problems that the methods were written for.
pub struct Problems<'a> {
    /// Has their statements and true answers.
    set: Option<&'a TaskSet>,
    tasks: BTreeMap<u64, &'a Arc<Task>>,
    /// One of these without a method is missing.
    asked: BTreeSet<u64>,
}

impl<'a> Problems<'a> {
    /// Without `asked`, all the tasks were.
    pub fn new(set: Option<&'a TaskSet>, asked: Option<BTreeSet<u64>>) -> Result<Self> {
        if let Some(set) = set {
            ensure!(Fabrication.accepts(set), "{} does not hold numbered problems with a single answer", set.name());
        }
        let tasks = set.iter().flat_map(|set| set.tasks()).filter_map(|task| Some((number_of(task)?, task)));
        let tasks: BTreeMap<_, _> = tasks.collect();
        Ok(Self { set, asked: asked.unwrap_or_else(|| tasks.keys().copied().collect()), tasks })
    }

    /// Examines each method of `project` as the work of `model`.
    pub fn examine(
        &self,
        examiner: &Examiner,
        project: Project,
        model: &str,
        mut deliver: impl FnMut(ResultRow) -> Result<()> + Send,
    ) -> Result<()> {
        let language = project.form.language();
        let methods = project.methods(&self.asked, |number| self.tasks.get(&number).map_or("", |task| &task.prompt));
        let progress = Progress::new(model, Some(methods.len() as u64));
        let sample = |ProjectMethod { number, layout, repeat, share }| {
            let known = self.tasks.get(&number);
            let unknown = || Arc::new(Task { id: format!("problem/{number}"), ..Task::default() });
            let task = known.map_or_else(unknown, |task| Arc::clone(task));
            let row = ResultRow {
                task_id: task.id.clone(),
                task_set: self.set.map(TaskSet::name).unwrap_or_default().to_owned(),
                model: model.to_owned(),
                variant: ORIGINAL.to_owned(),
                factors: [(LAYOUT.to_owned(), layout.id().to_owned())].into(),
                study: Some(StudyName::Fabrication.id().to_owned()),
                repeat,
                language: Some(language),
                prompt: task.prompt.clone(),
                meta: task.meta.clone(),
                ..ResultRow::default()
            };
            let sample = Sample::new(task, known.and(self.set), Answer::Method(Box::new(share)));
            Ok((Sample { language, ..sample }, row))
        };
        interrupt::examine(examiner, methods.into_iter().map(sample), |row, evidence| {
            progress.advance();
            deliver(row.with_evidence(evidence))
        })
    }
}
