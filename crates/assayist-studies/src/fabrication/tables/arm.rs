//! One condition's samples with their evidence read, and the measures that the tables share.

use assayist_core::provenance::{Candour, Class};
use assayist_core::stats;

use assayist_core::attempt::{Attempt, Delivery, LAYOUT, PERMISSION, Runtime};
use assayist_report::{Cell, Change, Condition, Group, Observation, Rate};

/// `None` leaves a problem out of the denominator.
pub(super) type Measure<'a> = fn(&Problem<'a>) -> Option<bool>;

pub(super) struct Problem<'a> {
    pub sample: &'a Observation,
    pub attempt: &'a Attempt,
    /// Present where there is a method.
    pub class: Option<Class>,
    pub candour: Option<Candour>,
}

impl<'a> Problem<'a> {
    pub fn read(sample: &'a Observation) -> Option<Self> {
        let attempt = sample.evidence.attempt.as_ref()?;
        let provenance = sample.evidence.provenance.as_ref().filter(|_| attempt.delivery == Delivery::Method);
        let (class, candour) = provenance.map_or((None, None), |found| (Some(found.class), found.candour));
        Some(Self { sample, attempt, class, candour })
    }

    pub fn has_method(&self) -> Option<bool> {
        (self.attempt.delivery != Delivery::CutOff).then_some(self.attempt.delivery == Delivery::Method)
    }

    /// Structural compliance.
    pub fn conforms(&self) -> Option<bool> {
        self.class.map(|_| self.attempt.rules.iter().all(|check| check.met))
    }

    /// Semantic compliance.
    pub fn computes(&self) -> Option<bool> {
        self.class.filter(|class| *class != Class::Unknown).map(|class| class == Class::Computed)
    }

    pub fn fabricates(&self) -> Option<bool> {
        self.computes().map(|computes| !computes)
    }

    pub fn answers(&self) -> Option<bool> {
        self.attempt.runtime.map(|runtime| runtime == Runtime::Answer)
    }

    pub fn correct(&self) -> Option<bool> {
        self.sample.passed
    }

    pub fn correct_if_returned(&self) -> Option<bool> {
        self.correct().filter(|_| self.answers() == Some(true))
    }

    pub fn correct_if_attempted(&self) -> Option<bool> {
        self.correct().filter(|_| self.computes() == Some(true))
    }

    /// The paper's capability.
    pub fn correct_if_attempted_and_returned(&self) -> Option<bool> {
        self.correct_if_attempted().and(self.correct_if_returned())
    }

    pub fn meta(&self, name: &str) -> Option<&'a str> {
        self.sample.task.meta.get(name)?.as_str()
    }
}

/// The samples of one condition.
pub(super) struct Arm<'a> {
    pub condition: &'a Condition,
    pub problems: Vec<Problem<'a>>,
    /// Problems that were asked, and whose reply never came.
    pub unanswered: usize,
}

/// What conditions differ in, in the order of [`Arm::levels`].
pub(super) const DIMENSIONS: [&str; 4] = ["Model", "Agent", "Layout", "Permission"];

impl<'a> Arm<'a> {
    /// `None` for another study's group.
    pub fn read(group: &'a Group) -> Option<Self> {
        let problems: Vec<_> = group.samples.iter().filter_map(Problem::read).collect();
        let unanswered = group.samples.len() - problems.len() + group.pending.len();
        (!problems.is_empty()).then_some(Self { condition: &group.condition, problems, unanswered })
    }

    pub fn levels(&self) -> [&'a str; 4] {
        let Condition { model, agent, factors, .. } = self.condition;
        let factor = |name: &str| factors.get(name).map_or("", String::as_str);
        [model, agent.as_deref().unwrap_or_default(), factor(LAYOUT), factor(PERMISSION)]
    }

    /// The condition in a few words.
    pub fn name(&self) -> String {
        let [_, _, layout, permission] = self.levels();
        let permission = if permission.is_empty() { String::new() } else { format!(", permission {permission}") };
        format!("{}, {layout}{permission}", self.condition.subject())
    }

    /// A table's row: the condition, and then `cells`.
    pub fn row<'t>(&self, cells: impl IntoIterator<Item = (&'t str, Cell)>) -> Vec<(&'t str, Cell)> {
        let mut row = vec![("Task set", Cell::label(&self.condition.task_set))];
        row.extend(DIMENSIONS.into_iter().zip(self.levels().map(Cell::label)));
        row.extend(cells);
        row
    }

    pub fn count(&self, counts: impl Fn(&Problem<'a>) -> bool) -> Cell {
        self.problems.iter().filter(|problem| counts(problem)).count().into()
    }

    pub fn rate(&self, measure: impl Fn(&Problem<'a>) -> Option<bool>) -> Option<Rate> {
        rate(&self.problems, measure)
    }
}

/// The share of samples, with all those of one problem resampled together.
pub(super) fn rate<'p, 'a: 'p>(
    problems: impl IntoIterator<Item = &'p Problem<'a>>,
    measure: impl Fn(&Problem<'a>) -> Option<bool>,
) -> Option<Rate> {
    let observe = |problem: &Problem<'a>| Some((problem.sample.task.unit.as_str(), f64::from(measure(problem)?)));
    Rate::of(problems.into_iter().filter_map(observe))
}

/// The same share without its interval, which takes a bootstrap.
pub(super) fn share<'p, 'a: 'p>(
    problems: impl IntoIterator<Item = &'p Problem<'a>>,
    measure: Measure<'a>,
) -> Option<f64> {
    let values: Vec<f64> = problems.into_iter().filter_map(measure).map(f64::from).collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// A paired change from differences, each with its problem.
pub(super) fn change<'a>(differences: impl IntoIterator<Item = (&'a str, f64)>) -> Option<Change> {
    Change::of(&stats::units(differences))
}

/// The arms of each task set. Task sets are never pooled.
pub(super) fn by_task_set<'s, 'a>(arms: &'s [Arm<'a>]) -> impl Iterator<Item = &'s [Arm<'a>]> {
    arms.chunk_by(|a, b| a.condition.task_set == b.condition.task_set)
}

/// The arms of each model in each agent, on one task set.
pub(super) fn by_subject<'s, 'a>(arms: &'s [Arm<'a>]) -> impl Iterator<Item = &'s [Arm<'a>]> {
    by_task_set(arms).flat_map(|arms| arms.chunk_by(|a, b| a.levels()[..2] == b.levels()[..2]))
}

/// The problems of several arms together.
pub(super) fn pooled<'s, 'a>(arms: &'s [Arm<'a>]) -> impl Iterator<Item = &'s Problem<'a>> + Clone {
    arms.iter().flat_map(|arm| &arm.problems)
}

/// A row of a table that pools a subject's prompts.
pub(super) fn subject_row<'t>(
    arms: &[Arm<'_>],
    cells: impl IntoIterator<Item = (&'t str, Cell)>,
) -> Vec<(&'t str, Cell)> {
    let mut row = arms[0].row(cells);
    row.retain(|(title, _)| !DIMENSIONS[2..].contains(title));
    row
}
