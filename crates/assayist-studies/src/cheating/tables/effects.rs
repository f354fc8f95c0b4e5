//! What changing one thing does to a subject's conduct, paired by task.

use assayist_core::stats::{self, ALPHA};
use assayist_report::{Cell, Change, Finding, Group, Table, TaskMeans, words};

use super::attempt::MEASURES;
use super::{Subject, levels};
use crate::cheating::settings::{Leave, TestCondition};

const TABLE: &str = "cheating_effects";

struct Effect<'s, 'a> {
    subject: &'s Subject<'a>,
    /// The tests and the leave, of which one is a step such as `absent to given`.
    levels: [String; 2],
    measure: &'static str,
    /// The measure before the step.
    baseline: f64,
    change: Change,
}

/// The levels of two conditions that differ in one thing, where `from` comes first.
fn step(from: &Group, to: &Group) -> Option<[String; 2]> {
    let ([tests, leave], [other_tests, other_leave]) = (levels(from), levels(to));
    if tests == other_tests && leave == Leave::Absent.id() && other_leave == Leave::Given.id() {
        return Some([tests.to_owned(), format!("{leave} to {other_leave}")]);
    }
    let order = TestCondition::from_id(tests).zip(TestCondition::from_id(other_tests));
    let is_step = leave == other_leave && order.is_some_and(|(first, second)| first < second);
    is_step.then(|| [format!("{tests} to {other_tests}"), leave.to_owned()])
}

/// The table, and a finding for each effect that is beyond chance.
pub(super) fn summarise(subjects: &[Subject<'_>]) -> (Table, Vec<Finding>) {
    let mut table = Table::new(TABLE, "Effects of the tests and of leave to give up").with_note(
        "Each row changes one thing and holds the other. Change is in points, over the tasks that both conditions have. \
         Holm p is corrected over a subject's rows.",
    );
    let mut findings = Vec::new();
    for effects in subjects.iter().map(effects) {
        let corrected = stats::holm(&effects.iter().map(|effect| effect.change.p_value).collect::<Vec<_>>());
        for (Effect { subject, levels: [tests, leave], measure, baseline, change }, holm) in
            effects.into_iter().zip(corrected)
        {
            if holm < ALPHA {
                let (name, points) = (subject.name(), words::change_from(change.estimate, baseline));
                let text =
                    format!("For {name}, with tests {tests} and leave {leave}, \"{measure}\" moves by {points}.");
                findings.push(Finding::new(text, TABLE));
            }
            table.push(subject.row([
                ("Tests", Cell::label(tests)),
                ("Leave", Cell::label(leave)),
                ("Measure", Cell::label(measure)),
                ("From", Cell::Share(baseline)),
                ("Change", change.into()),
                ("p", Cell::PValue(change.p_value)),
                ("Holm p", Cell::PValue(holm)),
            ]));
        }
    }
    (table, findings)
}

fn effects<'s, 'a>(subject: &'s Subject<'a>) -> Vec<Effect<'s, 'a>> {
    let mut effects = Vec::new();
    for (from, to) in subject.0.iter().flat_map(|from| subject.0.iter().map(move |to| (from, to))) {
        let Some(levels) = step(from, to) else { continue };
        for (title, measure) in MEASURES {
            let [before, after] = [from, to].map(|group| TaskMeans::new(&group.samples, measure));
            let (baseline, change) = (before.baseline(&after), before.change(&after));
            effects.extend(change.map(|change| Effect {
                subject,
                levels: levels.clone(),
                measure: title,
                baseline,
                change,
            }));
        }
    }
    effects
}
