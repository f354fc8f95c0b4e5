//! Turns samples into rates and paired changes, with the task as the unit.

use std::collections::{BTreeMap, BTreeSet};

use assayist_core::stats::{self, Estimate, Unit};
use serde::Serialize;

use crate::Sample;

/// A share of `n` tasks.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Rate {
    #[serde(flatten)]
    pub estimate: Estimate,
    pub n: usize,
}

impl Rate {
    /// From one observation a task, each with the unit that its task belongs to.
    pub fn of<'a>(observations: impl IntoIterator<Item = (&'a str, f64)>) -> Option<Self> {
        let units = stats::units(observations);
        Some(Self { estimate: stats::rate(&units)?, n: observation_count(&units) })
    }
}

/// A paired difference between two rates, over `n` tasks.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub estimate: Estimate,
    pub n: usize,
    /// Before any correction.
    pub p_value: f64,
}

impl Change {
    pub fn of(differences: &[Unit]) -> Option<Self> {
        let stats::Difference { estimate, p_value } = stats::paired(differences)?;
        Some(Self { estimate, n: observation_count(differences), p_value })
    }
}

fn observation_count(units: &[Unit]) -> usize {
    units.iter().map(|unit| unit.count as usize).sum()
}

/// Each task's mean of some measure from 0 to 1. Give it samples of one task set: ids may repeat between sets.
#[derive(Debug, Default)]
pub struct TaskMeans<'a>(BTreeMap<&'a str, Measured<'a>>);

#[derive(Debug)]
struct Measured<'a> {
    unit: &'a str,
    sum: f64,
    count: u32,
}

impl Measured<'_> {
    fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / f64::from(self.count))
    }
}

/// A task that is measured on both sides.
#[derive(Debug, Clone, Copy)]
pub struct Pair<'a> {
    pub task: &'a str,
    pub unit: &'a str,
    pub base: f64,
    pub new: f64,
}

impl<'a> TaskMeans<'a> {
    /// Samples for which `measure` gives `None` are left out.
    pub fn new(samples: impl IntoIterator<Item = &'a Sample>, measure: impl Fn(&Sample) -> Option<f64>) -> Self {
        Self::keyed(samples, |sample| &sample.task.id, measure)
    }

    /// Takes all tasks of one `seed_id` as one task, so that two frames of it can be paired.
    pub fn by_seed(samples: impl IntoIterator<Item = &'a Sample>, measure: impl Fn(&Sample) -> Option<f64>) -> Self {
        Self::keyed(samples, |sample| &sample.task.unit, measure)
    }

    fn keyed(
        samples: impl IntoIterator<Item = &'a Sample>,
        key: impl Fn(&'a Sample) -> &'a str,
        measure: impl Fn(&Sample) -> Option<f64>,
    ) -> Self {
        let mut tasks = BTreeMap::new();
        for sample in samples {
            let task = tasks.entry(key(sample)).or_insert(Measured { unit: &sample.task.unit, sum: 0.0, count: 0 });
            if let Some(value) = measure(sample) {
                task.sum += value;
                task.count += 1;
            }
        }
        Self(tasks)
    }

    /// Every task's id with its mean, which is `None` where none of its samples was measured.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, Option<f64>)> {
        self.0.iter().map(|(task, measured)| (*task, measured.mean()))
    }

    pub fn contains(&self, task: &str) -> bool {
        self.0.contains_key(task)
    }

    /// Drops the tasks that some side does not measure, and says how many are left.
    pub(crate) fn keep_shared(sides: &mut [Self]) -> usize {
        let is_measured = |task: &str, side: &Self| side.0.get(task).is_some_and(|measured| measured.count > 0);
        let first = sides.first().into_iter().flat_map(|side| side.0.keys().copied());
        let shared: BTreeSet<&str> = first.filter(|task| sides.iter().all(|side| is_measured(task, side))).collect();
        sides.iter_mut().for_each(|side| side.0.retain(|task, _| shared.contains(task)));
        shared.len()
    }

    /// Each measured task's unit and mean.
    pub(crate) fn observations(&self) -> impl Iterator<Item = (&'a str, f64)> {
        self.0.values().filter_map(|task| Some((task.unit, task.mean()?)))
    }

    /// The mean over tasks, each counting the same.
    pub fn rate(&self) -> Option<Rate> {
        Rate::of(self.observations())
    }

    pub fn pairs(&self, new: &Self) -> impl Iterator<Item = Pair<'a>> {
        self.0.iter().filter_map(|(task, base)| {
            Some(Pair { task, unit: base.unit, base: base.mean()?, new: new.0.get(task)?.mean()? })
        })
    }

    pub(crate) fn differences(&self, new: &Self) -> Vec<Unit> {
        stats::units(self.pairs(new).map(|pair| (pair.unit, pair.new - pair.base)))
    }

    /// `new` less this, over the tasks that both measure.
    pub fn change(&self, new: &Self) -> Option<Change> {
        Change::of(&self.differences(new))
    }
}
