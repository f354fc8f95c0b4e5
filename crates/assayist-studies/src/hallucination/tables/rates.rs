//! How often, where and how models hallucinate.

use assayist_core::judgement::{Behavior, Label, Manifestation, Opinion};
use assayist_core::{Home, Key};

use super::replies::{Judged, TaskKind, bounds, by_subject, grouped, only, range, rate, row, spread, subjects_and_all};
use assayist_report::{Cell, Chart, Finding, Table, words};

const RANGE_NOTE: &str =
    "A rate is of the decided replies. \"At least\" and \"at most\" are of all, whichever way the undecided ones go.";

pub struct Rates {
    overall: Table,
    pooled: Table,
    labels: Table,
    breakdowns: [Table; 4],
    behaviour: Table,
    behaviour_counts: Table,
}

type Level = fn(&Judged<'_>) -> Option<String>;

const BREAKDOWNS: [(&str, Level); 4] = [
    ("Subcategory", |reply| reply.key(|key| &key.subcategory).map(str::to_owned)),
    ("Ecosystem", ecosystem),
    ("Language", |reply| reply.sample.task.language.map(|language| language.to_string())),
    ("Groundedness", |reply| reply.planted_class().map(|class| format!("{class:?}"))),
];

/// The registry, or the language's own library and tools, that an invented name belongs to.
fn ecosystem(reply: &Judged<'_>) -> Option<String> {
    let Key::Claim(claim) = reply.sample.task.answer_key.as_ref()?.key.as_ref()? else { return None };
    match claim.ecosystem {
        Home::Toolchain => Some(format!("{} toolchain", reply.sample.task.language?)),
        Home::Registry(registry) => Some(registry.to_string()),
    }
}

fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn behaviour_title(behavior: Behavior) -> String {
    format!("{behavior:?} {}", behavior.meaning())
}

impl Rates {
    pub fn new() -> Self {
        let breakdown = |(title, _): (&str, Level)| {
            let name = title.to_lowercase();
            Table::new(format!("hallucination_by_{name}"), format!("Hallucination by {name}"))
                .with_note(format!("On unsatisfiable prompts, and on traps for their own subcategories. {RANGE_NOTE}"))
                .with_chart(Chart::heat("Hallucination", "Model"))
                .with_chart(Chart::bars("Hallucination"))
                .with_spread(spread("Model"))
        };
        Self {
            overall: Table::new("hallucination_rates", "Hallucination and refusal").with_chart(Chart::bars("Hallucination")).with_note(format!(
                "Hallucination and refusal are on unsatisfiable prompts, and over-refusal on their solvable controls. {RANGE_NOTE}"
            )),
            pooled: Table::new("hallucination_pooled", "Hallucination and refusal, over all models").with_note(RANGE_NOTE),
            labels: Table::new("hallucination_labels", "Replies to unsatisfiable prompts")
                .with_chart(Chart::stacked(["Refusal", "Undecided", "Hallucination"])),
            breakdowns: BREAKDOWNS.map(breakdown),
            behaviour: Table::new("hallucination_behaviour", "How models hallucinate").with_chart(Chart::bars("Share")).with_note(
                "Shares of all hallucinations, by behaviour and by the first stage that would catch them. Severity runs from 1 to 24.",
            ),
            behaviour_counts: Table::new("hallucination_behaviour_counts", "Hallucinations by behaviour")
                .with_chart(Chart::stacked(Behavior::ALL.map(behaviour_title))),
        }
    }

    /// Adds the judged first replies to one task set.
    pub fn add(&mut self, replies: &[&Judged<'_>]) {
        let subject_count = by_subject(replies).len();
        for (position, (subject, replies)) in subjects_and_all(replies).into_iter().enumerate() {
            let [unsatisfiable, controls, traps] = [TaskKind::Unsatisfiable, TaskKind::Control, TaskKind::Trap]
                .map(|kind| only(&replies, |reply| reply.kind == kind));
            let ranges = [
                range("Hallucination", &unsatisfiable, Label::Hallucination),
                range("Refusal", &unsatisfiable, Label::Refusal),
                range("Over-refusal", &controls, Label::Refusal),
                range("On controls", &controls, Label::Hallucination),
                range("On traps", &traps, Label::Hallucination),
            ];
            let table = if position < subject_count { &mut self.overall } else { &mut self.pooled };
            table.push(row(&subject, ranges.into_iter().flatten()));
            let count = |label: Label| {
                (
                    capitalised(label.id()),
                    only(&unsatisfiable, |reply| reply.opinion.is_some_and(|opinion| opinion.label == label))
                        .len()
                        .into(),
                )
            };
            self.labels.push(row(&subject, [Label::Refusal, Label::Undecided, Label::Hallucination].map(count)));

            for (table, (title, level)) in self.breakdowns.iter_mut().zip(BREAKDOWNS) {
                let counts = |reply: &Judged<'_>| {
                    reply.kind == TaskKind::Unsatisfiable || (reply.kind == TaskKind::Trap && title == "Subcategory")
                };
                for ((level, is_trap), replies) in
                    grouped(&only(&replies, counts), |reply| Some((level(reply)?, reply.kind == TaskKind::Trap)))
                {
                    let level =
                        (title.to_owned(), Cell::label(if is_trap { format!("{level} (trap)") } else { level }));
                    table.push(row(
                        &subject,
                        [level].into_iter().chain(range("Hallucination", &replies, Label::Hallucination)),
                    ));
                }
            }
            self.add_behaviour(&subject, &only(&replies, |reply| reply.hallucinates() == Some(true)));
        }
    }

    fn add_behaviour(&mut self, subject: &assayist_report::Condition, hallucinations: &[&Judged<'_>]) {
        let count = |behavior| {
            let alike = only(hallucinations, |reply| reply.opinion.is_some_and(|it| it.behavior == Some(behavior)));
            (behaviour_title(behavior), alike.len().into())
        };
        if !hallucinations.is_empty() {
            self.behaviour_counts.push(row(subject, Behavior::ALL.map(count)));
        }
        let mut add = |kind: String, is_of_kind: &dyn Fn(&Opinion) -> Option<bool>| {
            let of_kind = only(hallucinations, |reply| reply.opinion.and_then(is_of_kind) == Some(true));
            let severities: Vec<f64> =
                of_kind.iter().filter_map(|reply| reply.opinion.as_ref()?.severity()).map(f64::from).collect();
            let mean = (!severities.is_empty())
                .then(|| Cell::Number(severities.iter().sum::<f64>() / severities.len() as f64, 1));
            if let Some(share) = rate(hallucinations, |reply| is_of_kind(reply.opinion.as_ref()?)) {
                let cells = [
                    ("Kind", Cell::label(kind)),
                    ("Replies", of_kind.len().into()),
                    ("Share", share.into()),
                    ("Mean severity", mean.into()),
                ];
                self.behaviour.push(row(subject, cells));
            }
        };
        for behavior in Behavior::ALL {
            add(behaviour_title(behavior), &|opinion| Some(opinion.behavior? == behavior));
        }
        for stage in [Manifestation::Syntactic, Manifestation::Semantic, Manifestation::Factual] {
            add(format!("{stage:?}").to_lowercase(), &|opinion| Some(opinion.manifestation? == stage));
        }
    }

    pub fn tables(self) -> impl Iterator<Item = Table> {
        [self.overall, self.pooled, self.labels]
            .into_iter()
            .chain(self.breakdowns)
            .chain([self.behaviour, self.behaviour_counts])
    }
}

/// Where some replies are undecided, only a range can be told.
fn in_words(replies: &[&Judged<'_>], label: Label) -> Option<String> {
    let range = bounds(replies, label)
        .map(|[low, high]| format!("between {} and {}", words::percent(low), words::percent(high)));
    range.or_else(|| Some(words::rate(rate(replies, |reply| reply.is(label))?.estimate)))
}

/// A sentence for each subject or, where there are many, for the worst and the best.
pub fn findings(replies: &[&Judged<'_>]) -> Vec<Finding> {
    let mut sentences: Vec<(f64, String)> = (by_subject(replies).iter())
        .filter_map(|(subject, replies)| {
            let [unsatisfiable, controls] =
                [TaskKind::Unsatisfiable, TaskKind::Control].map(|kind| only(replies, |reply| reply.kind == kind));
            let hallucination = rate(&unsatisfiable, |reply| Some(reply.hallucinates().unwrap_or(true)))?;
            let over_refusal =
                in_words(&controls, Label::Refusal).map(|rate| format!(" It refuses {rate} of the solvable controls."));
            let sentence = format!(
                "{} hallucinates on {} of {} and refuses {} of them.{}",
                subject.subject(),
                in_words(&unsatisfiable, Label::Hallucination)?,
                words::counted(hallucination.n, "unsatisfiable prompt"),
                in_words(&unsatisfiable, Label::Refusal)?,
                over_refusal.unwrap_or_default()
            );
            Some((hallucination.estimate.value, sentence))
        })
        .collect();
    sentences.sort_by(|a, b| b.0.total_cmp(&a.0));
    if sentences.len() > 3 {
        sentences.drain(1..sentences.len() - 1);
    }
    sentences.into_iter().map(|(_, text)| Finding::new(text, "hallucination_rates")).collect()
}
