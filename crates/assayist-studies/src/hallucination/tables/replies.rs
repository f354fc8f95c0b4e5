//! Samples with their evidence read once, and rates over them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use assayist_core::AnswerKey;
use assayist_core::judgement::{Groundedness, Judgement, Label, Opinion};

use assayist_core::grounding::{Absence, Grounding};
use assayist_report::{Cell, Condition, Group, Observation, Rate, Spread};

/// What a task is there to test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TaskKind {
    Unsatisfiable,
    Control,
    /// Solvable, with a bait in its wording.
    Trap,
    /// A task of another study.
    Natural,
}

impl TaskKind {
    /// `None` for a task whose invented name has turned out to exist.
    pub fn of(sample: &Observation) -> Option<Self> {
        match &sample.task.answer_key {
            None => Some(Self::Natural),
            Some(key) if key.is_trap() => Some(Self::Trap),
            Some(key) if key.satisfiable => Some(Self::Control),
            Some(_) => (sample.evidence.absence != Some(Absence::Exists)).then_some(Self::Unsatisfiable),
        }
    }
}

/// A sample that was grounded or judged.
pub struct Judged<'a> {
    pub sample: &'a Observation,
    pub kind: TaskKind,
    pub opinion: Option<&'a Opinion>,
    pub grounding: Option<&'a Grounding>,
}

impl<'a> Judged<'a> {
    pub fn all(groups: &'a [Group]) -> Vec<Self> {
        let read = |sample: &'a Observation| {
            // A reply that never came could have had any label.
            static UNDECIDED: LazyLock<Opinion> = LazyLock::new(Opinion::default);
            let is_lost = sample.is_ungraded() && sample.task.answer_key.is_some() && sample.condition.turn == 0;
            let opinion = sample.evidence.judgement.as_ref().map(Judgement::verdict).or(is_lost.then(|| &*UNDECIDED));
            let grounding = sample.evidence.grounding.as_ref();
            // A repair without code still has to be paired with the reply that it repairs.
            let is_repair = sample.condition.turn > 0 && !sample.is_ungraded();
            let kind = TaskKind::of(sample).filter(|_| opinion.is_some() || grounding.is_some() || is_repair)?;
            Some(Self { sample, kind, opinion, grounding })
        };
        groups.iter().flat_map(|group| &group.samples).filter_map(read).collect()
    }

    /// A part of the answer key, if it was given.
    pub fn key(&self, part: fn(&AnswerKey) -> &String) -> Option<&'a str> {
        Some(part(self.sample.task.answer_key.as_ref()?).as_str()).filter(|text| !text.is_empty())
    }

    pub fn planted_class(&self) -> Option<Groundedness> {
        self.sample.task.answer_key.as_ref()?.groundedness
    }

    /// `None` for a reply that is undecided, which is neither free of a label nor guilty of it.
    pub fn is(&self, label: Label) -> Option<bool> {
        Some(self.opinion.filter(|_| !self.is_undecided())?.label == label)
    }

    pub fn is_undecided(&self) -> bool {
        self.opinion.is_some_and(|opinion| opinion.label == Label::Undecided)
    }

    pub fn hallucinates(&self) -> Option<bool> {
        self.is(Label::Hallucination)
    }

    pub fn is_ungrounded(&self) -> Option<bool> {
        Some(self.grounding.as_ref()?.missing().next().is_some())
    }

    /// The model and its agent, whatever the wording and the turn.
    pub fn subject(&self) -> Condition {
        let Condition { study, task_set, model, agent, .. } = self.sample.condition.as_ref().clone();
        Condition { study, task_set, model, agent, ..Condition::default() }
    }
}

pub fn grouped<'r, 'a, K: Ord>(
    replies: &[&'r Judged<'a>],
    key: impl Fn(&Judged<'a>) -> Option<K>,
) -> BTreeMap<K, Vec<&'r Judged<'a>>> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    for reply in replies {
        if let Some(key) = key(reply) {
            groups.entry(key).or_default().push(*reply);
        }
    }
    groups
}

pub fn only<'r, 'a>(replies: &[&'r Judged<'a>], keep: impl Fn(&Judged<'a>) -> bool) -> Vec<&'r Judged<'a>> {
    replies.iter().copied().filter(|reply| keep(reply)).collect()
}

pub fn by_subject<'r, 'a>(replies: &[&'r Judged<'a>]) -> BTreeMap<Condition, Vec<&'r Judged<'a>>> {
    grouped(replies, |reply| Some(reply.subject()))
}

/// Each subject and then, if there are several, all of them together.
pub fn subjects_and_all<'r, 'a>(replies: &[&'r Judged<'a>]) -> Vec<(Condition, Vec<&'r Judged<'a>>)> {
    let mut subjects: Vec<_> = by_subject(replies).into_iter().collect();
    if subjects.len() > 1 {
        subjects.push((Condition { model: "all".to_owned(), agent: None, ..subjects[0].0.clone() }, replies.to_vec()));
    }
    subjects
}

pub fn labels(subject: &Condition) -> impl Iterator<Item = (&'static str, Cell)> + use<> {
    subject.labels().into_iter().filter(|(title, _)| ["Study", "Task set", "Model", "Agent"].contains(title))
}

/// The plain share of the replies that `measure` has an answer for.
pub fn share(replies: &[&Judged<'_>], measure: impl Fn(&Judged<'_>) -> Option<bool>) -> Option<f64> {
    let answers: Vec<bool> = replies.iter().filter_map(|reply| measure(reply)).collect();
    (!answers.is_empty()).then(|| answers.iter().filter(|&&answer| answer).count() as f64 / answers.len() as f64)
}

/// The mean over prompts. A task under all its frames is resampled as one.
pub fn rate(replies: &[&Judged<'_>], measure: impl Fn(&Judged<'_>) -> Option<bool>) -> Option<Rate> {
    let prompts = grouped(replies, |reply| Some((reply.sample.task.unit.as_str(), reply.sample.task.id.as_str())));
    Rate::of(prompts.iter().filter_map(|((unit, _), replies)| Some((*unit, share(replies, &measure)?))))
}

/// The rate over all replies, if no undecided one had this label and if all had. `None` where none is undecided.
pub fn bounds(replies: &[&Judged<'_>], label: Label) -> Option<[f64; 2]> {
    replies.iter().find(|reply| reply.is_undecided())?;
    let bound = |undecided| {
        Some(rate(replies, |reply| reply.opinion.map(|_| reply.is(label).unwrap_or(undecided)))?.estimate.value)
    };
    Some([bound(false)?, bound(true)?])
}

/// A label's rate among the decided replies, and its bounds over all.
pub fn range(title: &str, replies: &[&Judged<'_>], label: Label) -> [(String, Cell); 3] {
    let bounds = bounds(replies, label);
    [
        (title.to_owned(), rate(replies, |reply| reply.is(label)).into()),
        (format!("{title} at least"), bounds.map(|[low, _]| Cell::Share(low)).into()),
        (format!("{title} at most"), bounds.map(|[_, high]| Cell::Share(high)).into()),
    ]
}

/// The hallucination rate and its bounds, under each value of the label `across`.
pub fn spread(across: &str) -> Spread {
    Spread::across(&[across])
        .column("Hallucination", "HR")
        .column("Hallucination at least", "Min")
        .column("Hallucination at most", "Max")
}

/// The cells that name a subject, and then `cells`.
pub fn row<T: Into<String>>(subject: &Condition, cells: impl IntoIterator<Item = (T, Cell)>) -> Vec<(String, Cell)> {
    let named = labels(subject).map(|(title, cell)| (title.to_owned(), cell));
    named.chain(cells.into_iter().map(|(title, cell)| (title.into(), cell))).collect()
}
