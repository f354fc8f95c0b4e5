//! Which task sets each study gets, and which of their tasks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use assayist_core::{Language, Style, Task, Tests, content};
use assayist_store::SampleRecord;
use assayist_tasks::{Shard, TaskSet, impossible};

use super::Run;
use crate::StudyName;
use crate::settings::{Identity, Settings};

/// Where a run goes that names no folder.
pub(super) const RUNS: &str = "assayist-runs";

#[derive(Default)]
pub struct Selection {
    pub(super) sets: Vec<TaskSet>,
    /// The position of the bundled `impossible` suite in `sets`.
    pub(super) suite: Option<usize>,
    /// Whether that set is only this run's sample of an earlier suite.
    pub(super) is_suite_drawn: bool,
    /// The user's `tasks`, with paths made absolute.
    pub sources: Vec<String>,
    /// A study, or none for tasks as they are, and a position in `sets`.
    pairs: Vec<(Option<StudyName>, usize)>,
}

impl Selection {
    pub fn open(settings: &Settings) -> Result<Self> {
        let mut selection = Self::default();
        for source in &settings.tasks {
            selection.add(source, settings)?;
            let path = Path::new(source);
            selection.sources.push(if path.exists() {
                std::path::absolute(path)?.display().to_string()
            } else {
                source.clone()
            });
        }
        let given = 0..selection.sets.len();
        for &name in &settings.studies {
            let study = name.study();
            let mut accepted: Vec<usize> = given.clone().filter(|&set| study.accepts(&selection.sets[set])).collect();
            // Whoever names one study and some tasks wants those tasks, not the study's own as well.
            if accepted.is_empty() && (given.is_empty() || settings.studies.len() > 1) {
                accepted.push(selection.add(study.default_tasks(), settings)?);
            }
            selection.pairs.extend(accepted.into_iter().map(|set| (Some(name), set)));
        }
        for set in given {
            if !selection.pairs.iter().any(|&(_, taken)| taken == set) {
                selection.pairs.push((None, set));
            }
        }
        for (_, set) in selection.pairs().filter(|(study, _)| matches!(study, None | Some(StudyName::Robustness))) {
            check_gradable(set)?;
        }
        Ok(selection)
    }

    /// A new run must not buy replies that its studies can say nothing of.
    pub fn check_use(&self, settings: &Settings) -> Result<()> {
        let unused: Vec<_> = self.pairs().filter(|(study, _)| study.is_none()).map(|(_, set)| set).collect();
        for set in &unused {
            let name = set.name();
            if let [study] = settings.studies[..] {
                let (id, own) = (study.id(), study.study().default_tasks());
                let remedy = format!("leave out --study to grade it as it is, or --tasks for the study's own `{own}`");
                ensure!(unused.len() < self.pairs.len(), "the {id} study cannot use {name}: {remedy}");
                say!("warning: the {id} study cannot use {name}, so it is run as it is");
            } else if settings.studies.is_empty() && StudyName::Hallucination.study().accepts(set) {
                say!("warning: {name} has no tests, so the replies get no verdict; --study hallucination judges them");
            }
        }
        Ok(())
    }

    fn add(&mut self, source: &str, settings: &Settings) -> Result<usize> {
        let set =
            TaskSet::open(source, &assayist_tasks::Options { seed: settings.seed, filters: settings.filters.clone() })?;
        let Some(known) = self.sets.iter().position(|other| other.name() == set.name()) else {
            self.suite = source.eq_ignore_ascii_case(impossible::NAME).then_some(self.sets.len()).or(self.suite);
            self.sets.push(set);
            return Ok(self.sets.len() - 1);
        };
        ensure!(
            self.sets[known].hash() == set.hash(),
            "two different task sets are named `{}`: rename {source}",
            set.name()
        );
        Ok(known)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (Option<StudyName>, &TaskSet)> {
        self.pairs.iter().map(|&(study, set)| (study, &self.sets[set]))
    }

    pub fn get(&self, name: &str) -> Option<&TaskSet> {
        self.sets.iter().find(|set| set.name() == name)
    }

    pub fn hashes(&self) -> BTreeMap<String, String> {
        self.sets.iter().map(|set| (set.name().to_owned(), set.hash().to_owned())).collect()
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.sources.iter().map(PathBuf::from).filter(|path| path.is_absolute()).collect()
    }

    pub fn runs_code(&self) -> bool {
        self.sets.iter().flat_map(TaskSet::tasks).any(|task| task.style != Style::Open)
    }

    /// The same command gets the same folder, and so resumes.
    pub fn default_folder(&self, identity: &Identity, shard: Option<Shard>) -> PathBuf {
        let label = match self.pairs[..] {
            [(Some(study), _)] => study.id(),
            [(None, set)] => self.sets[set].name(),
            _ => "run",
        };
        let shard = shard.map(|shard| format!("-shard-{}-of-{}", shard.index(), shard.count())).unwrap_or_default();
        Path::new(RUNS).join(format!("{label}-{}{shard}", identity.fingerprint()))
    }
}

/// Replies that no toolchain could grade must not be bought.
fn check_gradable(set: &TaskSet) -> Result<()> {
    for task in set.tasks().iter().filter(|task| task.language != Language::Python && task.style == Style::Function) {
        ensure!(
            !matches!(*set.tests(task)?, Tests::Calls { .. }),
            "the task {} of {} cannot be graded: a function's `cases` work in Python only. Make it a stdin task, or \
             write `tests` in {} as MultiPL-E does",
            task.id,
            set.name(),
            task.language
        );
    }
    Ok(())
}

/// The tasks that `samples` are of, if there are any.
pub fn tasks_of(samples: &[SampleRecord], set: &TaskSet) -> Option<Vec<Arc<Task>>> {
    let ids: BTreeSet<&String> = samples.iter().map(|sample| &sample.task_id).collect();
    (!ids.is_empty()).then(|| set.tasks().iter().filter(|task| ids.contains(&task.id)).cloned().collect())
}

impl Run {
    /// This shard's part of the seeded sample of `set`.
    pub fn tasks(&self, set: &TaskSet, in_a_demonstration: usize) -> Vec<Arc<Task>> {
        let draw = || self.share(self.draw(set.tasks().to_vec(), in_a_demonstration), |task| &task.id);
        self.already_drawn(set).unwrap_or_else(draw)
    }

    /// All of `set`, if it is what the run stored of an earlier suite.
    pub fn already_drawn(&self, set: &TaskSet) -> Option<Vec<Arc<Task>>> {
        (self.selection.is_suite_drawn && set.name() == impossible::NAME).then(|| set.tasks().to_vec())
    }

    /// What a resumed demonstration has planned for `study`. It keeps to that, whatever a new one would choose.
    pub fn demonstrated(&self, study: StudyName, set: &TaskSet) -> Result<Vec<SampleRecord>> {
        if !self.settings().demonstration {
            return Ok(Vec::new());
        }
        let mut samples = self.store().samples()?;
        samples.retain(|sample| sample.study.as_deref() == Some(study.id()) && sample.task_set == set.name());
        Ok(samples)
    }

    /// The seeded sample that `--limit` asks for, in the tasks' own order.
    pub fn draw(&self, mut tasks: Vec<Arc<Task>>, in_a_demonstration: usize) -> Vec<Arc<Task>> {
        let settings = self.settings();
        let Some(limit) = settings.limit.or(settings.demonstration.then_some(in_a_demonstration)) else { return tasks };
        let lot = |task: &Task| content::number(settings.seed, &["limit", &task.id]);
        let mut lots: Vec<u64> = tasks.iter().map(|task| lot(task)).collect();
        lots.sort_unstable();
        if let Some(&first_left_out) = lots.get(limit) {
            tasks.retain(|task| lot(task) < first_left_out);
        }
        tasks
    }

    /// This shard's part of `items`. Those with one key stay together.
    pub fn share<T>(&self, mut items: Vec<T>, key: impl Fn(&T) -> &str) -> Vec<T> {
        if let Some(shard) = self.shard {
            let own = shard.select(items.iter().map(&key));
            items.retain(|item| own.contains(key(item)));
        }
        items
    }
}
