//! A variant beside its original, for one model and for several together.

use std::collections::BTreeMap;

use assayist_core::stats;
use assayist_mutate::Kind;
use rayon::prelude::*;

use assayist_report::cursor;
use assayist_report::{Cell, Change, Condition, Group, Observation, Pair, Results, TaskMeans};

const ALL_MODELS: &str = "all models";

pub struct Contrast<'a> {
    pub original: &'a Group,
    pub variant: &'a Group,
    /// The tasks with a verdict on both sides, by id. A task without this mutant is not among them.
    pub pairs: Vec<Pair<'a>>,
}

/// The two samples of a flip.
pub struct Flip<'a> {
    pub original: &'a Observation,
    pub mutant: &'a Observation,
    pub fail_to_pass: bool,
}

pub fn decided(group: &Group) -> TaskMeans<'_> {
    TaskMeans::new(&group.samples, Observation::decided_score)
}

/// The chance that one sample from each side goes from fail to pass.
pub fn gained(pair: &Pair<'_>) -> f64 {
    (1.0 - pair.base) * pair.new
}

pub fn lost(pair: &Pair<'_>) -> f64 {
    pair.base * (1.0 - pair.new)
}

/// The mean of differences, each with the unit that its task belongs to.
pub fn change<'a>(differences: impl IntoIterator<Item = (&'a str, f64)>) -> Option<Change> {
    Change::of(&stats::units(differences))
}

impl<'a> Contrast<'a> {
    pub fn new(results: &'a Results, variant: &'a Group) -> Option<Self> {
        let original = results.group(&variant.condition.original()).filter(|_| !variant.condition.is_original())?;
        let pairs: Vec<_> = decided(original).pairs(&decided(variant)).collect();
        (!pairs.is_empty()).then_some(Self { original, variant, pairs })
    }

    pub fn condition(&self) -> &'a Condition {
        &self.variant.condition
    }

    pub fn is_placebo(&self) -> bool {
        self.condition().variant.parse().is_ok_and(Kind::is_placebo)
    }

    pub fn pair(&self, task: &str) -> Option<&Pair<'a>> {
        self.pairs.binary_search_by_key(&task, |pair| pair.task).ok().map(|position| &self.pairs[position])
    }

    /// As [`Self::pair`], but quicker, for tasks that are asked for in ascending order.
    pub fn cursor<'s>(&'s self) -> impl FnMut(&str) -> Option<&'s Pair<'a>> {
        cursor(&self.pairs, |pair| pair.task)
    }

    /// Between each task's first samples, which are those that the study gathers further evidence about.
    pub fn flips(&self) -> impl Iterator<Item = Flip<'a>> {
        self.pairs.iter().filter_map(|pair| {
            let [original, mutant] = pair.samples;
            let (before, after) = original.decided_score().zip(mutant.decided_score())?;
            (before != after).then_some(Flip { original, mutant, fail_to_pass: after > before })
        })
    }

    fn model_group(&self) -> Option<&'a str> {
        self.variant.samples.first()?.task.meta.get("model_group")?.as_str()
    }
}

/// One variant on one task set, for a model, a group of models or all of them.
pub struct Panel<'a> {
    /// With the group's name in the place of the model's.
    pub condition: Condition,
    pub contrasts: Vec<&'a Contrast<'a>>,
    /// Whether it has every model that was asked, be that only one.
    pub is_everyone: bool,
    /// Of all its contrasts. They are sorted by unit once, and not for each figure.
    pairs: Vec<&'a Pair<'a>>,
}

impl<'a> Panel<'a> {
    fn new(condition: Condition, contrasts: Vec<&'a Contrast<'a>>, is_everyone: bool) -> Self {
        let mut pairs: Vec<_> = contrasts.iter().flat_map(|contrast| &contrast.pairs).collect();
        pairs.sort_by_key(|pair| pair.unit);
        Self { condition, contrasts, is_everyone, pairs }
    }

    pub fn pairs(&self) -> impl Iterator<Item = &'a Pair<'a>> + Clone {
        self.pairs.iter().copied()
    }

    pub fn flips(&self) -> impl Iterator<Item = Flip<'a>> {
        self.contrasts.iter().flat_map(|contrast| contrast.flips())
    }

    pub fn is_placebo(&self) -> bool {
        self.contrasts[0].is_placebo()
    }

    pub fn row<const N: usize>(&self, cells: [(&'static str, Cell); N]) -> Vec<(&'static str, Cell)> {
        self.condition.labels().into_iter().chain(cells).collect()
    }
}

pub fn panels<'a>(contrasts: &[&'a Contrast<'a>]) -> Vec<Panel<'a>> {
    let mut by_wording = BTreeMap::<Condition, Vec<&Contrast>>::new();
    for contrast in contrasts {
        let anyone = Condition { model: ALL_MODELS.to_owned(), agent: None, ..contrast.condition().clone() };
        by_wording.entry(anyone).or_default().push(contrast);
    }
    let mut panels = Vec::new();
    for (anyone, contrasts) in by_wording {
        let is_alone = contrasts.len() == 1;
        let mut groups = BTreeMap::<&str, Vec<&Contrast>>::new();
        for &contrast in &contrasts {
            panels.push((contrast.condition().clone(), vec![contrast], is_alone));
            if let Some(group) = contrast.model_group() {
                groups.entry(group).or_default().push(contrast);
            }
        }
        if !is_alone {
            let named = |name| Condition { model: format!("{name} models"), ..anyone.clone() };
            panels.extend(groups.into_iter().map(|(name, contrasts)| (named(name), contrasts, false)));
            panels.push((anyone, contrasts, true));
        }
    }
    panels
        .into_par_iter()
        .map(|(condition, contrasts, is_everyone)| Panel::new(condition, contrasts, is_everyone))
        .collect()
}
