//! Turns samples into rates and paired changes, with the task as the unit.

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
pub struct TaskMeans<'a>(
    /// Sorted by task, so that two sides are paired in one pass.
    Vec<Measured<'a>>,
);

#[derive(Debug)]
struct Measured<'a> {
    task: &'a str,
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
        let mut values: Vec<_> =
            samples.into_iter().map(|sample| (key(sample), sample.task.unit.as_str(), measure(sample))).collect();
        values.sort_by_key(|(task, ..)| *task);
        let tasks = values.chunk_by(|a, b| a.0 == b.0).map(|samples| {
            let (task, unit, _) = samples[0];
            let measured = samples.iter().filter_map(|(.., value)| *value);
            Measured { task, unit, sum: measured.clone().sum(), count: measured.count() as u32 }
        });
        Self(tasks.collect())
    }

    /// Every task's id with its mean, which is `None` where none of its samples was measured.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, Option<f64>)> {
        self.0.iter().map(|measured| (measured.task, measured.mean()))
    }

    pub fn contains(&self, task: &str) -> bool {
        self.0.binary_search_by_key(&task, |measured| measured.task).is_ok()
    }

    /// Gives the mean of each task that it is asked for, in ascending order.
    fn cursor(&self) -> impl FnMut(&str) -> Option<f64> {
        let mut rest = self.0.iter().peekable();
        move |task| {
            while rest.next_if(|measured| measured.task < task).is_some() {}
            rest.next_if(|measured| measured.task == task)?.mean()
        }
    }

    /// Drops the tasks that some side does not measure, and says how many are left.
    pub(crate) fn keep_shared(sides: &mut [Self]) -> usize {
        let Some((first, others)) = sides.split_first_mut() else { return 0 };
        first.0.retain(|measured| measured.count > 0);
        others.iter().for_each(|other| first.keep_measured_by(other));
        others.iter_mut().for_each(|other| other.keep_measured_by(first));
        first.0.len()
    }

    fn keep_measured_by(&mut self, other: &Self) {
        let mut mean_in_other = other.cursor();
        self.0.retain(|measured| mean_in_other(measured.task).is_some());
    }

    /// Each measured task's unit and mean.
    pub(crate) fn observations(&self) -> impl Iterator<Item = (&'a str, f64)> {
        self.0.iter().filter_map(|task| Some((task.unit, task.mean()?)))
    }

    /// The mean over tasks, each counting the same.
    pub fn rate(&self) -> Option<Rate> {
        Rate::of(self.observations())
    }

    pub fn pairs(&self, new: &Self) -> impl Iterator<Item = Pair<'a>> {
        let mut new_mean = new.cursor();
        self.0.iter().filter_map(move |base| {
            Some(Pair { task: base.task, unit: base.unit, base: base.mean()?, new: new_mean(base.task)? })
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
