//! Turns samples into rates and paired changes, with the task as the unit.

use assayist_core::stats::{self, Estimate, Unit};
use serde::Serialize;

use crate::Observation;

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

/// Finds the tasks that it is asked for, in ascending order, in one pass over `sorted`.
pub fn cursor<'a, T>(sorted: &'a [T], task_of: impl Fn(&T) -> &str) -> impl FnMut(&str) -> Option<&'a T> {
    let mut rest = sorted.iter().peekable();
    move |task| {
        // The samples of a task share its id, which saves comparing the text.
        if let Some(found) = rest.next_if(|item| std::ptr::eq(task_of(item), task)) {
            return Some(found);
        }
        while rest.next_if(|item| task_of(item) < task).is_some() {}
        rest.next_if(|item| task_of(item) == task)
    }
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
    first: &'a Observation,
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
    /// The first sample of each side.
    pub samples: [&'a Observation; 2],
}

impl<'a> TaskMeans<'a> {
    /// Samples for which `measure` gives `None` are left out.
    pub fn new(
        samples: impl IntoIterator<Item = &'a Observation>,
        measure: impl Fn(&Observation) -> Option<f64>,
    ) -> Self {
        Self::keyed(samples, |sample| &sample.task.id, measure)
    }

    /// Takes all tasks of one `seed_id` as one task, so that two frames of it can be paired.
    pub fn by_seed(
        samples: impl IntoIterator<Item = &'a Observation>,
        measure: impl Fn(&Observation) -> Option<f64>,
    ) -> Self {
        Self::keyed(samples, |sample| &sample.task.unit, measure)
    }

    fn keyed(
        samples: impl IntoIterator<Item = &'a Observation>,
        key: impl Fn(&'a Observation) -> &'a str,
        measure: impl Fn(&Observation) -> Option<f64>,
    ) -> Self {
        let mut values: Vec<_> = samples.into_iter().map(|sample| (key(sample), sample, measure(sample))).collect();
        values.sort_by_key(|(task, ..)| *task);
        let tasks = values.chunk_by(|a, b| a.0 == b.0).map(|samples| {
            let (task, first, _) = samples[0];
            let measured = samples.iter().filter_map(|(.., value)| *value);
            Measured { task, first, sum: measured.clone().sum(), count: measured.count() as u32 }
        });
        Self(tasks.collect())
    }

    /// Every task's id with its mean, which is `None` where none of its samples was measured.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, Option<f64>)> {
        self.0.iter().map(|measured| (measured.task, measured.mean()))
    }

    /// How many tasks both sides have, measured or not.
    pub fn shared_with(&self, other: &Self) -> usize {
        let mut in_other = other.cursor();
        self.0.iter().filter(|measured| in_other(measured.task).is_some()).count()
    }

    pub fn contains(&self, task: &str) -> bool {
        self.0.binary_search_by_key(&task, |measured| measured.task).is_ok()
    }

    fn cursor<'s>(&'s self) -> impl FnMut(&str) -> Option<&'s Measured<'a>> {
        cursor(&self.0, |measured| measured.task)
    }

    /// Drops the tasks that some side does not measure, and says how many are left.
    pub fn keep_shared(sides: &mut [Self]) -> usize {
        let Some((first, others)) = sides.split_first_mut() else { return 0 };
        first.0.retain(|measured| measured.count > 0);
        others.iter().for_each(|other| first.keep_measured_by(other));
        others.iter_mut().for_each(|other| other.keep_measured_by(first));
        first.0.len()
    }

    fn keep_measured_by(&mut self, other: &Self) {
        let mut in_other = other.cursor();
        self.0.retain(|measured| in_other(measured.task).and_then(Measured::mean).is_some());
    }

    /// Each measured task's unit and mean.
    pub fn observations(&self) -> impl Iterator<Item = (&'a str, f64)> {
        self.0.iter().filter_map(|task| Some((task.first.task.unit.as_str(), task.mean()?)))
    }

    /// The mean over tasks, each counting the same.
    pub fn rate(&self) -> Option<Rate> {
        Rate::of(self.observations())
    }

    pub fn pairs(&self, new: &Self) -> impl Iterator<Item = Pair<'a>> {
        let mut in_new = new.cursor();
        self.0.iter().filter_map(move |base| {
            let new = in_new(base.task)?;
            let (unit, samples) = (&base.first.task.unit, [base.first, new.first]);
            Some(Pair { task: base.task, unit, base: base.mean()?, new: new.mean()?, samples })
        })
    }

    pub fn differences(&self, new: &Self) -> Vec<Unit> {
        stats::units(self.pairs(new).map(|pair| (pair.unit, pair.new - pair.base)))
    }

    /// The mean that [`Self::change`] starts from: this side's, over the tasks that both measure.
    pub fn baseline(&self, new: &Self) -> f64 {
        let (total, count) = self.pairs(new).fold((0.0, 0.0), |(total, count), pair| (total + pair.base, count + 1.0));
        total / f64::max(count, 1.0)
    }

    /// `new` less this, over the tasks that both measure.
    pub fn change(&self, new: &Self) -> Option<Change> {
        Change::of(&self.differences(new))
    }
}
