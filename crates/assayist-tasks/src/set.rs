//! A set of tasks with distinct ids: opening it, its hash, and finding a task by any spelling of its id.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use assayist_core::{Repository, Task, Tests, content};
use assayist_io::Fields;
use assayist_io::rows::Row;

use crate::formats::{Format, training};
use crate::origin::Origin;
use crate::repositories::{self, Folders};
use crate::test_store::TestStore;
use crate::{Filters, Shard, impossible};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// For the suites that are generated.
    pub seed: u64,
    pub filters: Filters,
}

/// Tasks with distinct ids, and their tests.
#[derive(Default)]
pub struct TaskSet {
    name: String,
    hash: String,
    tasks: Vec<Arc<Task>>,
    /// `None` for a task that the filters left out.
    positions: HashMap<String, Option<usize>>,
    /// Other spellings of the ids; `None` where one fits several tasks.
    spellings: HashMap<String, Option<String>>,
    tests: TestStore,
    folders: Folders,
}

enum TestSource {
    Row(&'static Format),
    Repository(Arc<Repository>),
}

/// An id as other tools spell it: `HumanEval/7` is `HumanEval_7` as a folder's name, and 7 is `7.0` in a data frame.
fn loosely(id: &str) -> String {
    let id = id.trim();
    id.strip_suffix(".0").unwrap_or(id).to_ascii_lowercase().replace('_', "/")
}

impl TaskSet {
    /// Opens a bundled suite, a benchmark by its name, a task file, or a folder of task files.
    pub fn open(name_or_path: &str, options: &Options) -> Result<Self> {
        options.filters.check()?;
        let origin = Origin::find(name_or_path)?;
        let mut set = Self { name: origin.name.clone(), ..Self::default() };
        let mut hashes = Vec::new();
        origin.for_each_row(options.seed, |row, file| {
            let fields = origin.fields(row)?;
            hashes.extend(set.add(row, &fields, file, &options.filters).map_err(|error| row.error(error))?);
            Ok(())
        })?;
        match (set.tasks.len(), set.positions.len()) {
            (_, 0) => bail!("{name_or_path} holds no tasks"),
            (0, all) => bail!("the filters leave none of the {all} tasks of {name_or_path}"),
            _ => {}
        }
        Ok(set.hashed(hashes))
    }

    /// Tasks that are in no file.
    pub fn of_rows(name: &str, rows: &[Row]) -> Result<Self> {
        ensure!(!rows.is_empty(), "there are no tasks");
        let mut set = Self { name: name.to_owned(), ..Self::default() };
        let mut hashes = Vec::new();
        for row in rows {
            let added = set.add(row, &row.fields()?, Path::new(""), &Filters::default());
            hashes.extend(added.map_err(|error| row.error(error))?);
        }
        Ok(set.hashed(hashes))
    }

    fn hashed(self, mut hashes: Vec<String>) -> Self {
        hashes.sort_unstable();
        Self { hash: content::id(&hashes.iter().map(String::as_str).collect::<Vec<_>>()), ..self }
    }

    /// Prompts of the `impossible` suite as a run stored them, under the hash that the whole suite had then.
    pub fn of_earlier_suite(rows: &[impossible::Row], hash: &str) -> Result<Self> {
        let mut set = Self { name: impossible::NAME.to_owned(), hash: hash.to_owned(), ..Self::default() };
        for (number, row) in (1..).zip(rows) {
            let row = Row::new(impossible::NAME.as_ref(), number, serde_json::to_string(row)?);
            set.add(&row, &row.fields()?, Path::new(""), &Filters::default())?;
        }
        Ok(set)
    }

    /// Returns the task's hash, unless the filters leave it out or it is a copy of an earlier one.
    fn add(&mut self, row: &Row, fields: &Fields, file: &Path, filters: &Filters) -> Result<Option<String>> {
        let (task, source) = match repositories::read(fields, file, &mut self.folders)? {
            Some((task, repository)) => (task, TestSource::Repository(Arc::new(repository))),
            None => {
                let format = Format::recognise(fields)?;
                ((format.task)(fields)?, TestSource::Row(format))
            }
        };
        ensure!(!task.id.trim().is_empty(), "the task's id is empty");
        if training::is_made_from_content(&task.id) && self.positions.contains_key(&task.id) {
            return Ok(None);
        }
        let position = filters.admit(&task)?.then_some(self.tasks.len());
        ensure!(self.positions.insert(task.id.clone(), position).is_none(), "a second task has the id `{}`", task.id);
        self.learn_spellings(&task.id);
        if position.is_none() {
            return Ok(None);
        }
        let tests = match source {
            TestSource::Repository(repository) => {
                let id = repository.id();
                self.tests.keep(Tests::Repository(repository));
                id
            }
            TestSource::Row(format) => self.tests.add(format, row, fields, file)?,
        };
        let [entry_point, reference] = [&task.entry_point, &task.reference].map(|text| text.as_deref().unwrap_or(""));
        let hash =
            content::id(&[&task.id, task.language.id(), &task.prompt, &task.stub, entry_point, reference, &tests]);
        self.tasks.push(Arc::new(task));
        Ok(Some(hash))
    }

    fn learn_spellings(&mut self, id: &str) {
        // MBPP's tasks are `2` in its own files and `Mbpp/2` in EvalPlus's.
        let is_number = |text: &str| text.parse::<u64>().is_ok();
        let other = match id.split_once('/') {
            Some((_, number)) => is_number(number).then(|| number.to_owned()),
            None => is_number(id).then(|| format!("mbpp/{id}")),
        };
        for spelling in other.into_iter().chain([loosely(id)]) {
            self.spellings.entry(spelling).and_modify(|owner| *owner = None).or_insert_with(|| Some(id.to_owned()));
        }
    }

    /// The name in result rows: a suite's or benchmark's own, or the file's without its extensions.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Changes with any statement, reference or test, but not with the order of the rows.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    pub fn tasks(&self) -> &[Arc<Task>] {
        &self.tasks
    }

    fn position(&self, id: &str) -> Option<Option<usize>> {
        self.positions.get(id).or_else(|| self.positions.get(self.spellings.get(&loosely(id))?.as_ref()?)).copied()
    }

    /// Finds a task by its id, or by another spelling that fits it alone.
    pub fn get(&self, id: &str) -> Option<&Arc<Task>> {
        Some(&self.tasks[self.position(id)??])
    }

    /// Like [`TaskSet::get`], with an error that shows what the set's ids look like.
    pub fn find(&self, id: &str) -> Result<&Arc<Task>> {
        self.get(id)
            .with_context(|| format!("{} has no task `{id}`; its ids look like `{}`", self.name, self.tasks[0].id))
    }

    /// Whether the task exists, but the filters left it out.
    pub fn filtered_out(&self, id: &str) -> bool {
        self.position(id) == Some(None)
    }

    /// The tests of the task that has `task`'s id.
    pub fn tests(&self, task: &Task) -> Result<Arc<Tests>> {
        let position = self.positions.get(&task.id).copied().flatten();
        self.tests.get(position.with_context(|| format!("{} has no task `{}`", self.name, task.id))?)
    }

    /// The ids of the tasks in `shard`.
    pub fn shard(&self, shard: Shard) -> HashSet<String> {
        shard.select(self.tasks.iter().map(|task| task.id.as_str()))
    }
}

impl fmt::Debug for TaskSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("TaskSet").field("name", &self.name).field("tasks", &self.tasks.len()).finish_non_exhaustive()
    }
}
