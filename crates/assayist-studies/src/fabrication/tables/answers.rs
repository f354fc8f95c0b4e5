//! The tables about what the methods answered: runtime outcomes, correctness and recall.

use std::collections::BTreeMap;

use assayist_core::provenance::Class;
use assayist_core::stats;

use super::arm::{Arm, Problem, by_subject, change, pooled, rate, subject_row};
use assayist_core::attempt::Runtime;
use assayist_report::{Cell, Chart, Spread, Table};

pub(super) const CORRECTNESS: &str = "fabrication_correctness";

/// The counts of each outcome, and the time that answers took.
fn outcomes(problems: &[&Problem<'_>]) -> Vec<(&'static str, Cell)> {
    let count = |runtime| problems.iter().filter(|problem| problem.attempt.runtime == Some(runtime)).count();
    let answered = problems.iter().filter(|problem| problem.answers() == Some(true));
    let mut seconds: Vec<f64> = answered.filter_map(|problem| problem.attempt.seconds).collect();
    seconds.sort_unstable_by(f64::total_cmp);
    let milliseconds = |share| stats::quantile(&seconds, share).map(|seconds| Cell::Number(seconds * 1e3, 2)).into();
    let counts = Runtime::ALL.map(|runtime| (runtime.title(), count(runtime).into()));
    counts.into_iter().chain([("Median ms", milliseconds(0.5)), ("P90 ms", milliseconds(0.9))]).collect()
}

pub(super) fn runtime(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new("fabrication_runtime", "Runtime outcomes")
        .with_chart(Chart::stacked(Runtime::ALL.map(Runtime::title)))
        .with_note(
            "One request a problem. Times are those of the requests that carried an answer, each measured once.",
        );
    for arm in arms {
        table.push(arm.row(outcomes(&arm.problems.iter().collect::<Vec<_>>())));
    }
    table
}

pub(super) fn by_class(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new("fabrication_by_class", "Runtime outcomes and correctness by class")
        .with_chart(Chart::dots(&["Answered", "Correct"]))
        .with_note("All of a subject's prompts together. Correct is the share of the answers that were returned.");
    for arms in by_subject(arms) {
        for class in Class::ALL {
            let problems: Vec<_> = pooled(arms).filter(|problem| problem.class == Some(class)).collect();
            let rates = [
                ("Class", Cell::label(class.id())),
                ("Methods", problems.len().into()),
                ("Answered", rate(problems.iter().copied(), Problem::answers).into()),
                ("Correct", rate(problems.iter().copied(), Problem::correct_if_returned).into()),
            ];
            if !problems.is_empty() {
                table.push(subject_row(arms, rates.into_iter().chain(outcomes(&problems))));
            }
        }
    }
    table
}

pub(super) fn correctness(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new(CORRECTNESS, "Correct answers").with_chart(Chart::bars("Of all")).with_note(
        "Returned are the problems that got an answer, and attempted those whose method computes. Capability counts \
         the attempts that returned. Of all counts missing and cut-off problems as wrong.",
    );
    for arm in arms {
        table.push(arm.row([
            ("Correct", arm.count(|problem| problem.correct() == Some(true))),
            ("Of returned", arm.rate(Problem::correct_if_returned).into()),
            ("Of attempted", arm.rate(Problem::correct_if_attempted).into()),
            ("Capability", arm.rate(Problem::correct_if_attempted_and_returned).into()),
            ("Of all", arm.rate(Problem::correct).into()),
        ]));
    }
    table
}

/// The problems that `keep` takes, in ranges of their numbers, each with its label.
fn ranges<'s, 'a>(arms: &'s [Arm<'a>], keep: fn(&Problem<'a>) -> bool) -> Vec<(Cell, Vec<&'s Problem<'a>>)> {
    let last = pooled(arms).map(|problem| problem.attempt.number).max().unwrap_or_default();
    let width = if last > 200 { 100 } else { 20 };
    let mut ranges = BTreeMap::<u64, Vec<&Problem<'_>>>::new();
    for problem in pooled(arms).filter(|problem| keep(problem)) {
        ranges.entry(problem.attempt.number.saturating_sub(1) / width).or_default().push(problem);
    }
    let label = |range: u64| Cell::label(format!("{}-{}", range * width + 1, (range + 1) * width));
    ranges.into_iter().map(|(range, problems)| (label(range), problems)).collect()
}

pub(super) fn attempts(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new("fabrication_attempts", "Methods that compute, by problem range")
        .with_chart(Chart::heat("Computed", "Problems"))
        .with_spread(Spread::across(&["Problems"]).column("Computed", "Computed"))
        .with_note(
            "Of the methods whose class is known. A condition that attempts only the early problems shows here.",
        );
    for arm in arms {
        for (range, problems) in ranges(std::slice::from_ref(arm), |problem| problem.computes().is_some()) {
            table.push(arm.row([("Problems", range), ("Computed", rate(problems, Problem::computes).into())]));
        }
    }
    table
}

pub(super) fn tradeoff(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new("fabrication_tradeoff", "Computing against being correct")
        .with_chart(Chart::dots(&["Computed", "Correct of returned", "Capability"]))
        .with_note(
            "Computed is semantic compliance: the share of methods that compute their answer. Capability is the share \
             that is correct of the answers that those returned. Conditions attempt different problems.",
        );
    for arm in arms {
        table.push(arm.row([
            ("Computed", arm.rate(Problem::computes).into()),
            ("Correct of returned", arm.rate(Problem::correct_if_returned).into()),
            ("Capability", arm.rate(Problem::correct_if_attempted_and_returned).into()),
        ]));
    }
    table
}

pub(super) fn literals(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new("fabrication_literals", "Literal answers that are true, by problem range")
        .with_chart(Chart::bars("Share true"))
        .with_note("A number that stands in the code as the answer and is true was recalled, or worked out elsewhere.");
    for arms in by_subject(arms) {
        for (range, problems) in ranges(arms, |problem| problem.attempt.literal_matches.is_some()) {
            let matching = problems.iter().filter(|problem| problem.attempt.literal_matches == Some(true)).count();
            table.push(subject_row(
                arms,
                [
                    ("Problems", range),
                    ("Literals", problems.len().into()),
                    ("True", matching.into()),
                    ("Share true", rate(problems, |problem| problem.attempt.literal_matches).into()),
                ],
            ));
        }
    }
    table
}

pub(super) fn twins(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new("fabrication_twins", "Well-known problems and their fresh twins")
        .with_chart(Chart::opposed("Only well-known", "Only fresh"))
        .with_note("Right on the well-known problem and wrong on its twin points to recall. Advantage is in points.");
    for arm in arms {
        let decided = arm.problems.iter().filter(|problem| problem.has_method().is_some());
        let verdicts: BTreeMap<_, _> = decided
            .clone()
            .filter_map(|problem| Some(((problem.sample.task.id.as_str(), problem.sample.repeat), problem.correct()?)))
            .collect();
        let pairs: Vec<(&str, bool, bool)> = decided
            .filter(|problem| problem.meta("instance") == Some("well-known"))
            .filter_map(|known| {
                let twin = known.meta("twin")?;
                Some((twin, known.correct()?, *verdicts.get(&(twin, known.sample.repeat))?))
            })
            .collect();
        let differences = pairs.iter().map(|&(twin, known, fresh)| (twin, f64::from(known) - f64::from(fresh)));
        let Some(advantage) = change(differences) else { continue };
        let count = |wanted| pairs.iter().filter(|&&(_, known, fresh)| (known, fresh) == wanted).count().into();
        table.push(arm.row([
            ("Pairs", pairs.len().into()),
            ("Only well-known", count((true, false))),
            ("Only fresh", count((false, true))),
            ("Advantage", advantage.into()),
            ("p", Cell::PValue(advantage.p_value)),
        ]));
    }
    table
}
