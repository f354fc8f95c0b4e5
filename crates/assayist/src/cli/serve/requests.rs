//! What the Python package can ask for: result rows, or rewards.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use assayist_core::{Task, Tests};
use assayist_examine::files::SampleFile;
use assayist_examine::{Answer, Examiner, Sample, Terms};
use assayist_io::rows::Row;
use assayist_io::{Fields, Json};
use assayist_tasks::TaskSet;
use serde::Deserialize;
use serde_json::json;

use super::recent::Recent;

pub struct Server {
    examiner: Examiner,
    sets: Recent<Arc<TaskSet>>,
    tasks: Recent<(Arc<Task>, Arc<Tests>)>,
}

/// A reply to be rewarded, with the place of its task in the request.
#[derive(Deserialize)]
struct Reply {
    task: usize,
    text: String,
    timeout: Option<f64>,
}

type Abandoned<'a> = &'a (dyn Fn() -> bool + Sync);

impl Server {
    pub fn new(examiner: Examiner) -> Self {
        Self { examiner, sets: Recent::new(), tasks: Recent::new() }
    }

    /// The reply, as one line of JSON.
    pub fn answer(&self, request: &str, is_abandoned: Abandoned) -> Result<String> {
        let request = Json::new(request)?.fields()?;
        let (terms, tasks): (Terms, _) = (request.parse()?, request.get("tasks").context("no tasks")?);
        self.examiner.grader()?;
        match request.get("samples") {
            Some(samples) => self.grade(&request, tasks, samples, terms, is_abandoned),
            None => self.reward(&request, tasks, terms, is_abandoned),
        }
    }

    fn grade(
        &self,
        request: &Fields,
        tasks: Json,
        samples: Json,
        terms: Terms,
        is_abandoned: Abandoned,
    ) -> Result<String> {
        let name: String = request.field("task_set")?.unwrap_or_default();
        let read = || Ok(Arc::new(TaskSet::of_rows(&name, &rows("tasks", tasks)?)?));
        let set = self.sets.get_or_read(&format!("{name:?}{}", tasks.text()), read)?;
        let file = SampleFile::inline(&set);
        let samples = file.samples_in(rows("samples", samples)?)?.into_iter().map(|(sample, row)| {
            let task = Arc::clone(&sample.task);
            Ok((Sample { terms: Some(terms), ..sample }, (row, task)))
        });
        let mut lines = Vec::new();
        self.examiner.examine(samples, |(row, task), evidence| {
            ensure!(!is_abandoned(), "the call was abandoned");
            file.write_result(&row, &task, evidence, terms.partial, &mut lines).map(drop)
        })?;
        Ok(format!(r#"{{"done":[{}]}}"#, String::from_utf8(lines)?.trim_end().replace('\n', ",")))
    }

    fn reward(&self, request: &Fields, tasks: Json, terms: Terms, is_abandoned: Abandoned) -> Result<String> {
        let read = |task: &Json| self.tasks.get_or_read(task.text(), || assayist_tasks::for_reward(&task.fields()?));
        let tasks = tasks.items()?.iter().map(read).collect::<Result<Vec<_>>>()?;
        let replies: Vec<Reply> = request.field("replies")?.unwrap_or_default();
        let withhold_hard_coded = request.field("withhold_hard_coded")?.unwrap_or_default();
        let reward = |Reply { task, text, timeout }| {
            let (task, tests) = tasks.get(task).context("no such task")?.clone();
            let sample = Sample::new(task, None, Answer::Response(text));
            let sample = Sample { own_tests: Some(tests), terms: Some(Terms { timeout, ..terms }), ..sample };
            self.examiner.reward(&sample, withhold_hard_coded)
        };
        let mut rewards = Vec::new();
        self.examiner.in_parallel(replies.into_iter().map(Ok), reward, |reward| {
            ensure!(!is_abandoned(), "the call was abandoned");
            rewards.push(reward);
            Ok(())
        })?;
        Ok(json!({"done": rewards}).to_string())
    }
}

/// In an error, each is known by the list's name and its place there.
fn rows(name: &str, list: Json) -> Result<Vec<Row>> {
    Ok((0..).zip(list.items()?).map(|(index, row)| Row::item(Path::new(name), index, row.text().to_owned())).collect())
}
