//! Each mutation against the placebos: does it do more than a rewording that changes nothing?

use assayist_core::stats::{self, ALPHA};
use rayon::prelude::*;

use super::contrast::{Contrast, change, gained, lost};
use assayist_report::{Cell, Change, Chart, Condition, Finding, Pair, Rate, Section, Spread, Table, words};

const FLOOR: &str = "robustness_noise_floor";

/// A measure under a mutation, and under the placebos of the same tasks.
struct Excess {
    mutation: Rate,
    placebos: Rate,
    change: Change,
}

impl Excess {
    fn new(mutation: &Contrast<'_>, placebos: &[&&Contrast<'_>], measure: fn(&Pair<'_>) -> f64) -> Option<Self> {
        let mut cursors: Vec<_> = placebos.iter().map(|placebo| placebo.cursor()).collect();
        let (mut values, mut tasks) = (Vec::new(), Vec::new());
        for pair in &mutation.pairs {
            let start = values.len();
            let others = cursors.iter_mut().filter_map(|pair_of| pair_of(pair.task));
            values.extend([pair].into_iter().chain(others).map(measure));
            if values.len() > start + 1 {
                tasks.push((pair.unit, start..values.len()));
            }
        }
        let floor = |values: &[f64]| values[1..].iter().sum::<f64>() / (values.len() - 1) as f64;
        let each = || tasks.iter().map(|(unit, place)| (*unit, &values[place.clone()]));
        let difference = change(each().map(|(unit, values)| (unit, values[0] - floor(values))))?;
        Some(Self {
            mutation: Rate::of(each().map(|(unit, values)| (unit, values[0])))?,
            placebos: Rate::of(each().map(|(unit, values)| (unit, floor(values))))?,
            change: Change { p_value: stats::exchange(each().map(|(_, values)| values)), ..difference },
        })
    }
}

struct Tested<'a> {
    contrast: &'a Contrast<'a>,
    placebos: usize,
    /// Of pass@1, and of the flip rate.
    excesses: [Excess; 2],
    corrected: [f64; 2],
}

/// Returns the conditions whose pass@1 cannot be told from that of their placebos.
pub fn add<'a>(section: &mut Section, contrasts: &[&'a Contrast<'a>]) -> Vec<&'a Condition> {
    let test = |contrast: &&'a Contrast<'a>| {
        let is_peer =
            |other: &&&Contrast| other.is_placebo() && other.original.condition == contrast.original.condition;
        let placebos: Vec<_> = contrasts.iter().filter(is_peer).collect();
        let passes = Excess::new(contrast, &placebos, |pair| pair.new)?;
        let flips = Excess::new(contrast, &placebos, |pair| gained(pair) + lost(pair))?;
        Some(Tested { contrast, placebos: placebos.len(), excesses: [passes, flips], corrected: [1.0; 2] })
    };
    let mutations: Vec<_> = contrasts.iter().copied().filter(|contrast| !contrast.is_placebo()).collect();
    let mut tested: Vec<Tested> = mutations.par_iter().filter_map(test).collect();
    let p_values: Vec<f64> = tested.iter().flat_map(|row| &row.excesses).map(|excess| excess.change.p_value).collect();
    for (row, corrected) in tested.iter_mut().zip(stats::holm(&p_values).chunks(2)) {
        row.corrected.copy_from_slice(corrected);
    }
    if tested.len() < mutations.len() {
        section.caveats.push(
            "Without placebo variants there is no noise floor: a harmless rewording may cause as many flips as a mutation."
                .to_owned(),
        );
    }
    let scopes = tested.chunk_by(|a, b| a.contrast.condition().has_scope_of(b.contrast.condition()));
    section.findings.extend(scopes.flat_map(findings));
    section.tables.push(table(&tested));
    tested.iter().filter(|row| row.corrected[0] >= ALPHA).map(|row| row.contrast.condition()).collect()
}

fn table(tested: &[Tested<'_>]) -> Table {
    let mut table = Table::new(FLOOR, "Mutations against the noise floor")
        .with_chart(Chart::bars("Beyond placebos"))
        .with_spread(
            Spread::across(&["Task set", "Variant"])
                .column("Pass@1", "P@1")
                .column("Placebo pass@1", "Placebo")
                .column("Beyond placebos", "Δ"),
        )
        .with_note(
            "Placebos change only spacing, wrapping or neutral framing. Each task's mutant is paired with the mean of its \
             placebos. Flipped is the share of tasks whose verdict differs from the original's. p is from an exact \
             permutation test within tasks; Holm p is corrected over all tests in the table.",
        );
    for Tested { contrast, placebos, excesses: [passes, flips], corrected } in tested {
        table.push(contrast.condition().labels().into_iter().chain([
            ("Placebos", (*placebos).into()),
            ("Pass@1", passes.mutation.into()),
            ("Placebo pass@1", passes.placebos.into()),
            ("Beyond placebos", passes.change.into()),
            ("p", Cell::PValue(passes.change.p_value)),
            ("Holm p", Cell::PValue(corrected[0])),
            ("Flipped", flips.mutation.into()),
            ("Placebo flipped", flips.placebos.into()),
            ("Extra flips", flips.change.into()),
            ("Flips p", Cell::PValue(flips.change.p_value)),
            ("Flips Holm p", Cell::PValue(corrected[1])),
        ]));
    }
    table
}

fn findings(scope: &[Tested<'_>]) -> Vec<Finding> {
    let place = scope[0].contrast.condition().place();
    let finding = |(measure, what): (usize, &str)| {
        let size = |row: &&Tested| row.excesses[measure].change.estimate.value.abs();
        let beyond: Vec<_> = scope.iter().filter(|row| row.corrected[measure] < ALPHA).collect();
        let most = beyond.iter().copied().max_by(|a, b| size(a).total_cmp(&size(b)))?;
        let (condition, excess) = (most.contrast.condition(), &most.excesses[measure]);
        Some(format!(
            "{what}{place} differs from the placebos' in {} of {}, most under `{}` for {}: {} against {}, or {}.",
            beyond.len(),
            words::counted(scope.len(), "comparison"),
            condition.wording(),
            condition.subject(),
            words::percent(excess.mutation.estimate.value),
            words::percent(excess.placebos.estimate.value),
            words::change(excess.change.estimate),
        ))
    };
    let mut sentences: Vec<_> = ["Pass@1", "The flip rate"].into_iter().enumerate().filter_map(finding).collect();
    if sentences.is_empty() {
        let floor = scope.iter().map(|row| row.excesses[1].placebos.estimate.value).fold(0.0, f64::max);
        sentences.push(format!(
            "No mutation{place} is shown to do more than a placebo, which itself flips up to {} of tasks.",
            words::percent(floor)
        ));
    }
    sentences.into_iter().map(|text| Finding::new(text, FLOOR)).collect()
}
