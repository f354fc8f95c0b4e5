//! Decides which samples of BASE answer to which of NEW.

use std::collections::{BTreeMap, BTreeSet};

use crate::hooks::Metric;
use crate::{Condition, Group, Observation, Results, words};

/// Conditions match by name, but for the names that only tell the two sides apart.
pub struct Matching<'a> {
    base: &'a Results,
    new: &'a Results,
    ignores_subject: bool,
    ignores_task_set: bool,
    ignores_study: bool,
}

/// The groups of both sides in one condition.
pub struct Sides<'a> {
    /// As NEW names it, where NEW has it.
    pub condition: Condition,
    base: Vec<&'a Group>,
    new: Vec<&'a Group>,
}

fn names(side: &Results, name: fn(&Condition) -> String) -> BTreeSet<String> {
    side.groups().iter().map(|group| name(&group.condition)).collect()
}

impl<'a> Matching<'a> {
    pub fn new(base: &'a Results, new: &'a Results) -> Self {
        // Another tool's rows name no task set or study, and match a side that has just one.
        let is_unnamed_on_one_side = |name| {
            let (base, new) = (names(base, name), names(new, name));
            base.len() == 1 && new.len() == 1 && (base.contains("") || new.contains(""))
        };
        Self {
            base,
            new,
            ignores_subject: [base, new].iter().all(|side| names(side, Condition::subject).len() == 1),
            ignores_task_set: is_unnamed_on_one_side(|condition| condition.task_set.clone()),
            ignores_study: is_unnamed_on_one_side(|condition| condition.study.clone().unwrap_or_default()),
        }
    }

    fn key(&self, condition: &Condition) -> Condition {
        let mut key = condition.clone();
        if self.ignores_subject {
            (key.model, key.agent) = Default::default();
        }
        if self.ignores_task_set {
            key.task_set.clear();
        }
        if self.ignores_study {
            key.study = None;
        }
        for name in [&mut key.model, &mut key.task_set, &mut key.variant] {
            *name = name.to_lowercase();
        }
        key
    }

    pub fn conditions(&self) -> Vec<Sides<'a>> {
        let mut by_key = BTreeMap::<Condition, Sides>::new();
        for (side, is_new) in [(self.new, true), (self.base, false)] {
            for group in side.groups() {
                let condition = Condition::clone(&group.condition);
                let sides = by_key.entry(self.key(&condition)).or_insert(Sides {
                    condition,
                    base: Vec::new(),
                    new: Vec::new(),
                });
                if is_new { &mut sides.new } else { &mut sides.base }.push(group);
            }
        }
        by_key.into_values().collect()
    }

    /// Whether some model answered some task on both sides, in whatever wording.
    pub fn shares_a_task(&self) -> bool {
        let tasks = |side: &'a Results| {
            let mut tasks = BTreeMap::<_, BTreeSet<&str>>::new();
            for group in side.groups() {
                let Condition { study, task_set, model, agent, .. } = self.key(&group.condition);
                let ids = group.tasks().map(|samples| samples[0].task.id.as_str());
                tasks.entry((study, task_set, model, agent)).or_default().extend(ids);
            }
            tasks
        };
        let new = tasks(self.new);
        tasks(self.base).iter().any(|(key, ids)| new.get(key).is_some_and(|others| !ids.is_disjoint(others)))
    }

    pub fn why_nothing_pairs(&self) -> String {
        let describe = |side: &Results| {
            let listed = |name| words::list(&Vec::from_iter(names(side, name)), 3);
            let places = Vec::from_iter(names(side, Condition::place).into_iter().take(3));
            let example = side.samples().next().map(|sample| format!(", with tasks such as {}", sample.task.id));
            format!("{}{}{}", listed(Condition::subject), places.join(" and"), example.unwrap_or_default())
        };
        format!(
            "nothing can be paired: BASE has {}; NEW has {}. Both need the same task set and task ids, and the same \
             model names unless each holds one model",
            describe(self.base),
            describe(self.new),
        )
    }
}

impl<'a> Sides<'a> {
    pub fn base(&self) -> impl Iterator<Item = &'a Observation> {
        self.base.iter().flat_map(|group| &group.samples)
    }

    pub fn new_side(&self) -> impl Iterator<Item = &'a Observation> {
        self.new.iter().flat_map(|group| &group.samples)
    }

    pub fn is_measured(&self, metric: &Metric) -> bool {
        self.base().chain(self.new_side()).any(|sample| (metric.measure)(sample).is_some())
    }

    /// Whether a metric that has no pairs is a gap in NEW. Rows that were only graded lack a study's evidence, so a metric
    /// that is not `required` is missing only where NEW lacks the whole condition.
    pub fn is_missing(&self, metric: &Metric, required: bool) -> bool {
        (required || self.new.is_empty()) && self.base().any(|sample| (metric.measure)(sample).is_some())
    }

    /// Where every task of BASE has as many samples, a task of NEW with fewer than the others has lost some.
    pub fn thinned_samples(&self) -> Option<String> {
        let counts = |groups: &[&'a Group]| {
            Vec::from_iter(
                groups.iter().flat_map(|group| group.tasks()).map(|samples| (samples.len(), &samples[0].task.id)),
            )
        };
        let (base, new) = (counts(&self.base), counts(&self.new));
        let ((fewest, task), (most, _)) = (*new.iter().min()?, *new.iter().max()?);
        let (usual, _) = *base.first()?;
        (fewest < most.min(usual) && base.iter().all(|(count, _)| *count == usual)).then(|| {
            format!(
                "NEW lacks samples: {task} has {fewest}, where other tasks have {most} and all of BASE's have {usual}."
            )
        })
    }

    pub fn base_model(&self) -> String {
        self.base.first().map(|group| group.condition.model.clone()).unwrap_or_default()
    }

    pub fn name(&self, metric: &Metric) -> String {
        let condition = &self.condition;
        format!("{} of {} under `{}`{}", metric.name, condition.subject(), condition.wording(), condition.place())
    }
}
