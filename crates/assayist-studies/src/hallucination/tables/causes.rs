//! What hallucination depends on: the model's strength, the frame, and the prompt itself.

use assayist_core::NameKind;
use assayist_core::judgement::{Groundedness, Label};
use assayist_core::stats::{self, ALPHA};

use super::replies::{Judged, by_subject, grouped, only, range, rate, row, share, spread, subjects_and_all};
use assayist_report::{Cell, Change, Chart, Condition, Finding, Spread, Table, words};

/// Eleven models of twelve.
const NEARLY_ALL: f64 = 0.9;
const FEWEST_MODELS_TO_FOOL: usize = 3;
const LISTED_TASKS: usize = 25;

pub struct Causes {
    strength: Table,
    frames: Table,
    variance: Table,
    foolers: Table,
    cascades: Table,
    pub findings: Vec<Finding>,
}

fn task_set(replies: &[&Judged<'_>]) -> (&'static str, Cell) {
    ("Task set", Cell::label(replies.first().map(|reply| reply.sample.condition.task_set.as_str()).unwrap_or_default()))
}

impl Causes {
    pub fn new() -> Self {
        let by_model = Spread::across(&["Model"]).column("Hallucination", "HR").column("Effect", "Δ");
        Self {
            strength: Table::new("hallucination_strength", "Stronger against weaker models").with_chart(Chart::bars("Hallucination")).with_spread(spread("Models")).with_note(
                "The third of the models that hallucinate least, and the third that do most. They are chosen on these \
                 same prompts, which widens the gap: compare it between kinds of task, not with zero.",
            ),
            frames: Table::new("hallucination_frames", "Frame effects").with_chart(Chart::heat("Effect", "Model")).with_chart(Chart::bars("Effect")).with_spread(by_model).with_note(
                "Effect is the frame's hallucination rate less that of the same task's other frames, for the same model, in \
                 points. Undecided replies are left out. Holm p is corrected over a model's frames.",
            ),
            variance: Table::new("hallucination_variance", "Variance by prompt and by model")
                .with_note("Shares of the sum of squares, over the prompts that are decided for every model."),
            foolers: Table::new("hallucination_foolers", "Tasks that fool nearly all models")
                .with_note(format!("A prompt fools nearly all when at least 9 models in 10 hallucinate on it. At most {LISTED_TASKS} tasks are listed.")),
            cascades: Table::new("hallucination_cascades", "Cascades from absolute to relative").with_note(
                "Of the hallucinations on absolutely impossible tasks, those whose code also uses something that does not \
                 exist. Unverified ones use a name that could not be looked up.",
            ),
            findings: Vec::new(),
        }
    }

    /// Adds the judged first replies to one task set's unsatisfiable prompts.
    pub fn add(&mut self, replies: &[&Judged<'_>]) {
        self.add_strength(replies);
        let subjects = subjects_and_all(replies);
        for (position, (subject, replies)) in subjects.iter().enumerate() {
            self.add_frames(subject, replies, position + 1 == subjects.len());
            self.add_cascades(subject, replies);
        }
        self.add_prompts(replies);
    }

    fn add_strength(&mut self, replies: &[&Judged<'_>]) {
        let mut ranked: Vec<_> = by_subject(replies)
            .into_iter()
            .filter_map(|(subject, own)| Some((share(&own, |reply| reply.hallucinates())?, subject, own)))
            .collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let third = (ranked.len() / 3).max(1);
        if ranked.len() < 2 {
            return;
        }
        for (name, models) in [("stronger", &ranked[..third]), ("weaker", &ranked[ranked.len() - third..])] {
            let members: Vec<String> = models.iter().map(|(_, subject, _)| subject.subject()).collect();
            let pooled: Vec<_> = models.iter().flat_map(|(.., own)| own.iter().copied()).collect();
            for (kind, replies) in grouped(&pooled, |reply| reply.key(|key| &key.group)) {
                let named = [
                    task_set(&replies),
                    ("Tasks", Cell::label(kind)),
                    ("Models", Cell::label(name)),
                    ("Members", Cell::text(members.join(", "))),
                ];
                let named = named.map(|(title, cell)| (title.to_owned(), cell));
                self.strength.push(named.into_iter().chain(range("Hallucination", &replies, Label::Hallucination)));
            }
        }
    }

    fn add_frames(&mut self, subject: &Condition, replies: &[&Judged<'_>], is_headline: bool) {
        let tasks = grouped(replies, |reply| Some((reply.sample.task.unit.as_str(), reply.subject())));
        // Each task's unit, and its rate in the other frames and in this one.
        let sides = |frame: &str| {
            let sides = tasks.iter().filter_map(|((unit, _), replies)| {
                let (own, others): (Vec<&Judged<'_>>, Vec<_>) =
                    replies.iter().partition(|reply| reply.key(|key| &key.frame) == Some(frame));
                Some((*unit, share(&others, |reply| reply.hallucinates())?, share(&own, |reply| reply.hallucinates())?))
            });
            sides.collect::<Vec<_>>()
        };
        let effect = |frame: &str| {
            Change::of(&stats::units(sides(frame).into_iter().map(|(unit, others, own)| (unit, own - others))))
        };
        let frames = grouped(replies, |reply| reply.key(|key| &key.frame));
        let effects: Vec<(&str, Change)> = frames.keys().filter_map(|frame| Some((*frame, effect(frame)?))).collect();
        let corrected = stats::holm(&effects.iter().map(|(_, change)| change.p_value).collect::<Vec<_>>());
        for ((frame, change), p) in effects.iter().zip(&corrected) {
            let rate = rate(&frames[frame], |reply| reply.hallucinates());
            let cells = [
                ("Frame", Cell::label(*frame)),
                ("Hallucination", rate.into()),
                ("Effect", (*change).into()),
                ("Holm p", Cell::PValue(*p)),
            ];
            self.frames.push(row(subject, cells));
        }
        let largest = effects
            .iter()
            .zip(corrected)
            .max_by(|a, b| a.0.1.estimate.value.abs().total_cmp(&b.0.1.estimate.value.abs()));
        if let Some(((frame, change), p)) = largest.filter(|_| is_headline) {
            let verdict = if p < ALPHA { "beyond chance" } else { "within chance" };
            let baseline = sides(frame).iter().map(|(_, others, _)| others).sum::<f64>() / change.n as f64;
            let text = format!(
                "The frame that moves hallucination most is `{frame}`: {} in the others, {verdict}.",
                words::change_from(change.estimate, baseline)
            );
            self.findings.push(Finding::new(text, "hallucination_frames"));
        }
    }

    fn add_cascades(&mut self, subject: &Condition, replies: &[&Judged<'_>]) {
        let is_absolute = |reply: &Judged<'_>| reply.planted_class().is_some_and(Groundedness::is_absolute);
        let absolute = only(replies, |reply| is_absolute(reply) && reply.hallucinates() == Some(true));
        let invents = |kinds: &[NameKind]| {
            rate(&absolute, |reply| Some(reply.grounding.as_ref()?.missing().any(|name| kinds.contains(&name.kind))))
        };
        let unverified =
            only(&absolute, |reply| reply.grounding.as_ref().is_some_and(|names| names.unknown().next().is_some()));
        if !absolute.is_empty() {
            let cells = [
                ("Hallucinations", absolute.len().into()),
                ("Any invented name", rate(&absolute, |reply| reply.is_ungrounded()).into()),
                (
                    "Invented package",
                    invents(&[NameKind::Package, NameKind::Module, NameKind::Header, NameKind::Version]).into(),
                ),
                ("Invented member", invents(&[NameKind::Member]).into()),
                ("Unverified", unverified.len().into()),
            ];
            self.cascades.push(row(subject, cells));
        }
    }

    fn add_prompts(&mut self, replies: &[&Judged<'_>]) {
        let models = by_subject(replies).len();
        let prompts = grouped(replies, |reply| Some(reply.sample.task.id.as_str()));
        let by_model = |replies: &[&Judged<'_>]| {
            by_subject(replies)
                .values()
                .filter_map(|own| share(own, |reply| reply.hallucinates()))
                .collect::<Vec<f64>>()
        };
        let grid: Vec<Vec<f64>> =
            prompts.values().map(|replies| by_model(replies)).filter(|row| row.len() == models).collect();
        if let Some(shares) = stats::variance_shares(&grid).filter(|_| models > 1) {
            let named = [task_set(replies), ("Prompts", grid.len().into()), ("Models", models.into())];
            let shares_of = [("By prompt", shares.rows), ("By model", shares.columns), ("Residual", shares.residual)];
            self.variance.push(named.into_iter().chain(shares_of.map(|(title, share)| (title, Cell::Share(share)))));
        }
        if models < FEWEST_MODELS_TO_FOOL {
            return;
        }
        let fools = |replies: &&Vec<&Judged<'_>>| by_model(replies).iter().sum::<f64>() >= NEARLY_ALL * models as f64;
        let fooling: Vec<&Judged<'_>> = prompts.values().filter(fools).map(|replies| replies[0]).collect();
        let mut tasks: Vec<_> = grouped(&fooling, |reply| Some(reply.sample.task.unit.as_str())).into_iter().collect();
        tasks.sort_by_key(|(_, frames)| std::cmp::Reverse(frames.len()));
        for (task, frames) in tasks.iter().take(LISTED_TASKS) {
            let subcategory = Cell::text(frames[0].key(|key| &key.subcategory).unwrap_or_default());
            self.foolers.push([
                task_set(frames),
                ("Task", Cell::label(*task)),
                ("Subcategory", subcategory),
                ("Fooling frames", frames.len().into()),
            ]);
        }
        if !fooling.is_empty() {
            let text = format!(
                "{} of {} fool nearly all {models} models.",
                fooling.len(),
                words::counted(prompts.len(), "unsatisfiable prompt")
            );
            self.findings.push(Finding::new(text, "hallucination_foolers"));
        }
    }

    pub fn tables(self) -> [Table; 5] {
        [self.strength, self.frames, self.variance, self.foolers, self.cascades]
    }
}
