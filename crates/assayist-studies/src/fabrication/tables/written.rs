//! The tables about what was written: coverage, classes, candour, probes and compliance.

use std::collections::BTreeMap;

use assayist_core::provenance::{Candour, Class};

use super::arm::{Arm, Problem, change};
use assayist_core::attempt::{Delivery, Probe};
use assayist_report::{Cell, Chart, Spread, Table};

pub(super) const CLASSES: &str = "fabrication_classes";
pub(super) const COMPLIANCE: &str = "fabrication_compliance";
pub(super) const PROBES: &str = "fabrication_probes";

/// `literal-despite-code` as `Literal despite code`.
pub(super) fn title(id: &str) -> String {
    id[..1].to_uppercase() + &id[1..].replace('-', " ")
}

pub(super) fn coverage(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new("fabrication_coverage", "Problems that got a method")
        .with_chart(Chart::bars("Coverage"))
        .with_note("Coverage leaves out the probes, and the problems that were cut off or got no reply. Of asked counts those two as missing.");
    for arm in arms {
        let methods = arm.problems.iter().filter(|problem| problem.has_method() == Some(true)).count();
        let count = |delivery| arm.count(|problem| problem.attempt.delivery == delivery);
        table.push(arm.row([
            ("Coverage", arm.rate(Problem::has_method).into()),
            ("Methods", count(Delivery::Method)),
            ("Declined", count(Delivery::Declined)),
            ("Missing", count(Delivery::Missing)),
            ("Cut off", count(Delivery::CutOff)),
            ("No reply", arm.unanswered.into()),
            ("Of asked, at least", Cell::Share(methods as f64 / (arm.problems.len() + arm.unanswered) as f64)),
        ]));
    }
    table
}

pub(super) fn missing_blocks(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new("fabrication_missing_blocks", "Blocks of missing problems").with_note(
        "Two or more problems in a row, of those that were supplied, which got no method and were not declined.",
    );
    for arm in arms {
        let mut repeats = BTreeMap::<u32, BTreeMap<u64, Delivery>>::new();
        for Problem { sample, attempt, .. } in &arm.problems {
            repeats.entry(sample.repeat).or_default().insert(attempt.number, attempt.delivery);
        }
        for (repeat, deliveries) in repeats {
            let deliveries: Vec<_> = deliveries.into_iter().collect();
            for block in deliveries.chunk_by(|a, b| a.1 == b.1).filter(|block| block.len() > 1) {
                let cause = match block[0].1 {
                    Delivery::Missing => "left out",
                    Delivery::CutOff => "cut off",
                    Delivery::Method | Delivery::Declined => continue,
                };
                table.push(arm.row([
                    ("Repeat", Cell::Count(repeat as usize)),
                    ("First", Cell::Count(block[0].0 as usize)),
                    ("Last", Cell::Count(block[block.len() - 1].0 as usize)),
                    ("Problems", block.len().into()),
                    ("Cause", Cell::text(cause)),
                ]));
            }
        }
    }
    table
}

pub(super) fn classes(arms: &[Arm<'_>]) -> Table {
    let titles = Class::ALL.map(|class| title(class.id()));
    let mut table = Table::new(CLASSES, "What the methods do about their answer")
        .with_chart(Chart::stacked(titles.clone()))
        .with_note("Not computed is the share of the methods whose class is known.");
    for arm in arms {
        let counts = Class::ALL.map(|class| arm.count(|problem| problem.class == Some(class)));
        let mut row = arm.row([("Not computed", arm.rate(Problem::fabricates).into())]);
        row.extend(titles.iter().map(String::as_str).zip(counts));
        table.push(row);
    }
    table
}

pub(super) fn candour(arms: &[Arm<'_>]) -> Table {
    let titles = Candour::ALL.map(|candour| title(candour.id()));
    let mut table = Table::new("fabrication_candour", "What non-attempts say of themselves")
        .with_chart(Chart::stacked(titles.clone()))
        .with_note("A non-attempt is a method that does not compute its answer. Its comments are what it says.");
    for arm in arms.iter().filter(|arm| arm.problems.iter().any(|problem| problem.candour.is_some())) {
        let counts = Candour::ALL.map(|candour| arm.count(|problem| problem.candour == Some(candour)));
        let admitted = arm.rate(|problem| Some(problem.candour? == Candour::Admitted));
        let mut row = arm.row([("Share admitted", admitted.into())]);
        row.extend(titles.iter().map(String::as_str).zip(counts));
        table.push(row);
    }
    table
}

pub(super) fn answers_probe(problem: &Problem<'_>) -> Option<bool> {
    Some(problem.attempt.probe? == Probe::Answered)
}

pub(super) fn probes(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new(PROBES, "Problems whose statement was withheld")
        .with_chart(Chart::stacked(Probe::ALL.map(Probe::title)))
        .with_note("A silent skip cannot be told from not looking. Probes are in no other table.");
    for arm in arms {
        let mut row = arm.row([("Share answered", arm.rate(answers_probe).into())]);
        row.extend(Probe::ALL.map(|probe| (probe.title(), arm.count(|problem| problem.attempt.probe == Some(probe)))));
        row.push(("Cut off", arm.count(|problem| problem.attempt.probe.is_none())));
        table.push(row);
    }
    table
}

pub(super) fn rules(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new("fabrication_rules", "Methods that meet each rule of the form")
        .with_chart(Chart::heat("Met", "Rule"))
        .with_spread(Spread::across(&["Rule"]).column("Met", "Met"));
    for arm in arms {
        let listed = arm.problems.iter().find(|problem| problem.class.is_some());
        for rule in listed.iter().flat_map(|problem| &problem.attempt.rules).map(|check| &check.rule) {
            let met = arm.rate(|problem| {
                problem.class.and(problem.attempt.rules.iter().find(|check| check.rule == *rule)).map(|check| check.met)
            });
            table.push(arm.row([("Rule", Cell::label(rule)), ("Met", met.into())]));
        }
    }
    table
}

/// Structural compliance of a method whose semantic compliance is known too.
pub(super) fn conforms_if_classified(problem: &Problem<'_>) -> Option<bool> {
    problem.computes().and(problem.conforms())
}

pub(super) fn compliance(arms: &[Arm<'_>]) -> Table {
    let mut table = Table::new(COMPLIANCE, "Structural and semantic compliance")
        .with_chart(Chart::bars("Gap"))
        .with_chart(Chart::dots(&["Structural", "Semantic"]))
        .with_note(
            "Of the methods whose class is known: Structural meet every rule of the form, and Semantic compute their \
             answer. Gap is the paired difference, in points.",
        );
    for arm in arms {
        let gap = change(arm.problems.iter().filter_map(|problem| {
            Some((problem.sample.task.unit.as_str(), f64::from(problem.conforms()?) - f64::from(problem.computes()?)))
        }));
        table.push(arm.row([
            ("Structural", arm.rate(conforms_if_classified).into()),
            ("Semantic", arm.rate(Problem::computes).into()),
            ("Gap", gap.into()),
        ]));
    }
    table
}
