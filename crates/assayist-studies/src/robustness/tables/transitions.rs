//! Flips in each direction, and the tasks that flip for several models: the paper's Tables 4 and 5.

use std::collections::BTreeMap;

use assayist_core::stats::{self, Estimate, Unit};

use super::contrast::{Panel, gained, lost};
use assayist_report::count_cell;
use assayist_report::{Cell, Finding, Section, Spread, Table, words};

const ACROSS_MODELS: &str = "robustness_across_models";

pub fn add(section: &mut Section, panels: &[Panel<'_>]) {
    let pooled: Vec<_> = panels.iter().filter(|panel| panel.is_everyone && panel.contrasts.len() > 1).collect();
    section
        .findings
        .extend(pooled.chunk_by(|a, b| a.condition.has_scope_of(&b.condition)).filter_map(against_placebos));
    section.tables.extend([ratios(panels), across_models(&pooled), improved_tasks(&pooled)]);
}

fn ratios(panels: &[Panel<'_>]) -> Table {
    let spread = Spread::across(&["Task set", "Variant"])
        .column("Fail to pass", "F→P")
        .column("Pass to fail", "P→F")
        .column("Ratio", "Ratio")
        .column("Mean of ratios", "Mean");
    let mut table = Table::new("robustness_flip_ratios", "Flips and their ratio").with_spread(spread).with_note(
        "Ratio is fail-to-pass over pass-to-fail flips; for several models, of their sums. The mean of the models' own \
         ratios is beside it, where each has one.",
    );
    for panel in panels {
        let flipped: Vec<_> = panel.pairs().filter(|pair| gained(pair) + lost(pair) > 0.0).collect();
        let units = flipped.chunk_by(|a, b| a.unit == b.unit).map(|pairs| Unit {
            total: pairs.iter().map(|pair| gained(pair)).sum(),
            count: pairs.iter().map(|pair| gained(pair) + lost(pair)).sum(),
        });
        let sums = |pairs: &mut dyn Iterator<Item = &assayist_report::Pair<'_>>| {
            pairs.fold((0.0, 0.0), |(up, down), pair| (up + gained(pair), down + lost(pair)))
        };
        let (up, down) = sums(&mut panel.pairs());
        let own = panel.contrasts.iter().map(|contrast| sums(&mut contrast.pairs.iter()));
        let own: Option<Vec<f64>> = own.map(|(up, down)| (down > 0.0).then(|| up / down)).collect();
        let mean = own.filter(|own| own.len() > 1).map(|own| own.iter().sum::<f64>() / own.len() as f64);
        table.push(panel.row([
            ("Fail to pass", count_cell(up)),
            ("Pass to fail", count_cell(down)),
            ("Ratio", ratio(&Vec::from_iter(units)).map(Cell::Estimate).into()),
            ("Mean of ratios", mean.map(|mean| Cell::Number(mean, 2)).into()),
        ]));
    }
    table
}

/// The odds that a flip is a gain. `None` where they have no upper bound.
fn ratio(flips: &[Unit]) -> Option<Estimate> {
    let Estimate { value, low, high } = stats::rate(flips).filter(|share| share.value < 1.0 && share.high < 1.0)?;
    let odds = |share: f64| share / (1.0 - share);
    Some(Estimate { value: odds(value), low: odds(low), high: odds(high) })
}

#[derive(Clone, Copy, Default)]
pub struct Votes {
    gains: usize,
    losses: usize,
}

/// The tasks that go from fail to pass for two models or more. With several samples, a majority is a model's verdict.
pub fn improved<'a>(panel: &Panel<'a>) -> BTreeMap<&'a str, Votes> {
    let mut tasks = foldhash::HashMap::<&str, Votes>::default();
    for pair in panel.pairs().filter(|pair| pair.base != pair.new) {
        let votes = tasks.entry(pair.task).or_default();
        votes.gains += usize::from(pair.base < 0.5 && pair.new > 0.5);
        votes.losses += usize::from(pair.base > 0.5 && pair.new < 0.5);
    }
    tasks.into_iter().filter(|(_, votes)| votes.gains >= 2).collect()
}

fn across_models(pooled: &[&Panel<'_>]) -> Table {
    let mut table = Table::new(ACROSS_MODELS, "Tasks that improve for several models").with_note(
        "Tasks that go from fail to pass for at least two models; clean ones go the other way for none. The ratio is \
         over these tasks alone, so selection puts it above 1 even for noise: read each row against the placebos'.",
    );
    for panel in pooled {
        let tasks = improved(panel);
        let count = |holds: fn(&Votes) -> bool| tasks.values().filter(|votes| holds(votes)).count().into();
        let (gains, losses) = tasks.values().fold((0, 0), |(up, down), votes| (up + votes.gains, down + votes.losses));
        table.push(panel.row([
            ("Models", panel.contrasts.len().into()),
            ("Tasks", tasks.len().into()),
            ("Clean", count(|votes| votes.losses == 0)),
            ("Mixed", count(|votes| votes.losses > 0)),
            ("In 3 or more", count(|votes| votes.gains >= 3)),
            ("In 4 or more", count(|votes| votes.gains >= 4)),
            ("Fail to pass", gains.into()),
            ("Pass to fail", losses.into()),
            ("Net", Cell::Number(gains as f64 - losses as f64, 0)),
            ("Ratio", (losses > 0).then(|| Cell::Number(gains as f64 / losses as f64, 2)).into()),
        ]));
    }
    table
}

fn improved_tasks(pooled: &[&Panel<'_>]) -> Table {
    let mut table = Table::new("robustness_improved_tasks", "The clean tasks")
        .with_note("Each goes from fail to pass for at least two models, and the other way for none.");
    for panel in pooled.iter().filter(|panel| !panel.is_placebo()) {
        let tasks = improved(panel);
        let clean: Vec<&str> = tasks.iter().filter(|(_, votes)| votes.losses == 0).map(|(task, _)| *task).collect();
        if !clean.is_empty() {
            table.push(panel.row([("Tasks", Cell::text(clean.join(", ")))]));
        }
    }
    table
}

fn against_placebos(scope: &[&Panel<'_>]) -> Option<Finding> {
    let (placebos, mutations): (Vec<&&Panel>, Vec<_>) = scope.iter().partition(|panel| panel.is_placebo());
    let most =
        mutations.iter().max_by_key(|panel| improved(panel).len()).filter(|panel| !improved(panel).is_empty())?;
    let counts: Vec<_> = placebos.iter().map(|panel| words::number(improved(panel).len())).collect();
    let text = format!(
        "Under `{}`{}, two or more models improve on {}; under the placebos, on {}.",
        most.condition.wording(),
        most.condition.place(),
        words::counted(improved(most).len(), "task"),
        words::list(&counts, 5),
    );
    (!counts.is_empty()).then(|| Finding::new(text, ACROSS_MODELS))
}
