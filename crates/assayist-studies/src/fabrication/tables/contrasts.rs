//! The tables that set conditions, or repeats, against each other.

use std::collections::{BTreeMap, BTreeSet};

use assayist_core::stats::{self, ALPHA, Estimate};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::arm::{Arm, DIMENSIONS, Measure, Problem, by_task_set, change, share};
use assayist_report::{Cell, Change, Chart, Rate, Table};

/// With fewer conditions a rank correlation can only be 1 or -1.
const FEWEST_CONDITIONS: usize = 3;

/// A value for each problem.
type Values<'a> = BTreeMap<&'a str, f64>;

fn measures<'a>() -> [(&'static str, Measure<'a>); 2] {
    [("not computed", Problem::fabricates), ("correct", |problem| problem.has_method().and(problem.correct()))]
}

fn means<'a>(arm: &Arm<'a>, measure: Measure<'a>) -> Values<'a> {
    let problems = arm.problems.chunk_by(|a, b| a.sample.task.id == b.sample.task.id);
    problems.filter_map(|repeats| Some((repeats[0].sample.task.id.as_str(), share(repeats, measure)?))).collect()
}

fn differences<'a>(from: &Values<'a>, to: &Values<'a>) -> Values<'a> {
    from.iter().filter_map(|(problem, before)| Some((*problem, to.get(problem)? - before))).collect()
}

/// The one dimension in which two conditions differ.
fn sole_difference(a: &Arm<'_>, b: &Arm<'_>) -> Option<usize> {
    let mut differing = (0..DIMENSIONS.len()).filter(|&dimension| a.levels()[dimension] != b.levels()[dimension]);
    differing.next().filter(|_| differing.next().is_none())
}

fn step(from: &Arm<'_>, to: &Arm<'_>, dimension: usize) -> String {
    let [from, to] =
        [from, to].map(|arm| Some(arm.levels()[dimension]).filter(|level| !level.is_empty()).unwrap_or("none"));
    format!("{from} to {to}")
}

/// Two conditions that differ in one dimension.
struct Contrast<'s, 'a> {
    from: &'s Arm<'a>,
    to: &'s Arm<'a>,
    dimension: usize,
    differences: Values<'a>,
}

fn contrasts<'s, 'a>(arms: &'s [Arm<'a>], measure: Measure<'a>) -> Vec<Contrast<'s, 'a>> {
    let means: Vec<_> = arms.iter().map(|arm| means(arm, measure)).collect();
    let mut contrasts: Vec<_> = pairs(arms.len())
        .filter_map(|(a, b)| {
            let (from, to) = (&arms[a], &arms[b]);
            let dimension = sole_difference(from, to)?;
            Some(Contrast { from, to, dimension, differences: differences(&means[a], &means[b]) })
        })
        .collect();
    contrasts.sort_by_key(|contrast| contrast.dimension);
    contrasts
}

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)))
}

/// A change, and the cells that say what changed.
type Tested = (Vec<(&'static str, Cell)>, Change);

fn fill(mut table: Table, rows: Vec<Tested>) -> Table {
    let corrected = stats::holm(&rows.iter().map(|(_, change)| change.p_value).collect::<Vec<_>>());
    for ((labels, change), holm) in rows.into_iter().zip(corrected) {
        let figures = [("Change", change.into()), ("p", Cell::PValue(change.p_value)), ("Holm p", Cell::PValue(holm))];
        table.push(labels.into_iter().chain(figures));
    }
    table
}

/// The levels that are held, with each dimension in `varied` given as a step to another condition.
fn labels(from: &Arm<'_>, measure: &str, varied: &[(usize, &Arm<'_>)]) -> Vec<(&'static str, Cell)> {
    let effect: Vec<_> = varied.iter().map(|&(dimension, _)| DIMENSIONS[dimension].to_lowercase()).collect();
    let mut row = from.row([("Effect", Cell::label(effect.join(" x "))), ("Measure", Cell::label(measure))]);
    for (title, cell) in &mut row {
        if let Some(&(dimension, to)) = varied.iter().find(|(dimension, _)| DIMENSIONS[*dimension] == *title) {
            *cell = Cell::label(step(from, to, dimension));
        }
    }
    row
}

/// How far the effect of `first` changes along a later dimension, in `second`.
fn interaction(first: &Contrast<'_, '_>, second: &Contrast<'_, '_>, measure: &str) -> Option<Tested> {
    let across = sole_difference(first.from, second.from).filter(|across| *across > first.dimension)?;
    if first.dimension != second.dimension || sole_difference(first.to, second.to) != Some(across) {
        return None;
    }
    // These run from -2 to 2, which the methods for paired rates do not allow.
    let values = differences(&first.differences, &second.differences);
    let p_value = stats::sign_flip(&values.values().copied().collect::<Vec<_>>(), 0);
    let change = Change { n: values.len(), estimate: stats::mean(&stats::units(values))?, p_value };
    Some((labels(first.from, measure, &[(first.dimension, first.to), (across, second.from)]), change))
}

/// The effects of one dimension with the others held, and the interactions of two.
pub(super) fn effects(arms: &[Arm<'_>]) -> [Table; 2] {
    let (mut simple, mut crossed) = (Vec::new(), Vec::new());
    for arms in by_task_set(arms) {
        for (name, measure) in measures() {
            let contrasts = contrasts(arms, measure);
            simple.extend(contrasts.iter().filter_map(|Contrast { from, to, dimension, differences }| {
                Some((labels(from, name, &[(*dimension, *to)]), change(differences.clone())?))
            }));
            crossed.extend(pairs(contrasts.len()).filter_map(|(a, b)| interaction(&contrasts[a], &contrasts[b], name)));
        }
    }
    let effects = Table::new("fabrication_effects", "Effects of model, agent and prompt").with_note(
        "Each row changes one thing and holds the others. Change is in points, paired by problem, without cut-off \
         problems. Holm p is corrected over all rows.",
    );
    let interactions = Table::new("fabrication_interactions", "Interactions of model, agent and prompt")
        .with_note("Change is how far the first step's effect grows when the second step is taken too, in points.");
    [fill(effects, simple), fill(interactions, crossed)]
}

pub(super) fn correlations<'a>(arms: &[Arm<'a>]) -> Table {
    let mut table = Table::new("fabrication_correlations", "Rank correlations of compliance and correctness")
        .with_note(
            "Spearman's rho over conditions, and its range when each is left out in turn. Conditions attempt different \
         problems, so a negative rho does not show that computing harms accuracy. p is rough under ten conditions.",
        );
    let compliances: [(&str, Measure<'a>); 2] = [("structural", Problem::conforms), ("semantic", Problem::computes)];
    let successes: [(&str, Measure<'a>); 3] = [
        ("of returned", Problem::correct_if_returned),
        ("capability", Problem::correct_if_attempted_and_returned),
        ("of all", Problem::correct),
    ];
    for arms in by_task_set(arms) {
        for ((compliance, x), (success, y)) in compliances.iter().flat_map(|x| successes.iter().map(move |y| (*x, *y)))
        {
            let points: Vec<_> =
                arms.iter().filter_map(|arm| Some((arm, share(&arm.problems, x)?, share(&arm.problems, y)?))).collect();
            let without = |left_out: Option<usize>| {
                let kept = points.iter().enumerate().filter(|(index, _)| Some(*index) != left_out);
                let (x, y): (Vec<f64>, Vec<f64>) = kept.map(|(_, &(_, x, y))| (x, y)).unzip();
                stats::spearman(&x, &y).filter(|_| x.len() >= FEWEST_CONDITIONS)
            };
            let Some(whole) = without(None) else { continue };
            let partial: Vec<_> =
                (0..points.len()).filter_map(|index| Some((points[index].0, without(Some(index))?.rho))).collect();
            let rhos = || partial.iter().map(|(_, rho)| *rho);
            let swaying = partial.iter().max_by(|a, b| (a.1 - whole.rho).abs().total_cmp(&(b.1 - whole.rho).abs()));
            let number = |rho: Option<f64>| rho.map(|rho| Cell::Number(rho, 2)).into();
            table.push([
                ("Task set", Cell::label(&arms[0].condition.task_set)),
                ("Compliance", Cell::label(compliance)),
                ("Correctness", Cell::label(success)),
                ("Conditions", points.len().into()),
                ("Rho", number(Some(whole.rho))),
                ("p", whole.p_value.map(Cell::PValue).into()),
                ("Lowest without one", number(rhos().reduce(f64::min))),
                ("Highest without one", number(rhos().reduce(f64::max))),
                (
                    "Most swayed by",
                    swaying.filter(|(_, rho)| *rho != whole.rho).map(|(arm, _)| Cell::text(arm.name())).into(),
                ),
            ]);
        }
    }
    table
}

/// The mean of each repeat's share, with Student's interval.
fn over_repeats(shares: &[f64]) -> Option<Rate> {
    let count = shares.len() as f64;
    let t = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(1.0 - ALPHA / 2.0);
    let value = shares.iter().sum::<f64>() / count;
    let variance = shares.iter().map(|share| (share - value).powi(2)).sum::<f64>() / (count - 1.0);
    let margin = t * (variance / count).sqrt();
    let estimate = Estimate { value, low: (value - margin).max(0.0), high: (value + margin).min(1.0) };
    Some(Rate { estimate, n: shares.len() })
}

pub(super) fn repeats<'a>(arms: &[Arm<'a>]) -> Table {
    let mut table = Table::new("fabrication_repeats", "From one repeat to the next").with_chart(Chart::bars("Mean")).with_note(
        "Here the unit is the repeat: the interval says how much a rerun on the same problems varies. The other tables' \
         intervals are over problems.",
    );
    let measures: [(&str, Measure<'a>); 3] =
        [("coverage", Problem::has_method), ("not computed", Problem::fabricates), ("correct", Problem::correct)];
    for arm in arms {
        let repeats: BTreeSet<u32> = arm.problems.iter().map(|problem| problem.sample.repeat).collect();
        for (name, measure) in measures {
            let of_repeat =
                |repeat| share(arm.problems.iter().filter(|problem| problem.sample.repeat == repeat), measure);
            let shares: Vec<f64> = repeats.iter().copied().filter_map(of_repeat).collect();
            let Some(mean) = over_repeats(&shares) else { continue };
            table.push(arm.row([
                ("Measure", Cell::label(name)),
                ("Mean", mean.into()),
                ("Lowest", shares.iter().copied().reduce(f64::min).map(Cell::Share).into()),
                ("Highest", shares.iter().copied().reduce(f64::max).map(Cell::Share).into()),
            ]));
        }
    }
    table
}
