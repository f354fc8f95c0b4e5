//! Whether redundancy protects: a mutation's effect with a layer of the specification, and without it.

use assayist_core::stats::{self, ALPHA, Estimate};
use assayist_mutate::Layer;

use super::contrast::{Contrast, change, decided};
use assayist_report::{Cell, Change, Chart, Condition, Finding, Group, Rate, Results, Section, Table, words};

const CROSSED: &str = "robustness_layers_crossed";

fn with_all_layers(condition: &Condition) -> Condition {
    let mut whole = condition.clone();
    whole.factors.remove(Layer::FACTOR);
    whole
}

pub fn add(
    section: &mut Section,
    results: &Results,
    groups: &[&Group],
    whole: &[&Contrast<'_>],
    ablated: &[&Contrast<'_>],
) {
    section.tables.push(layers(results, groups));
    let crossed: Vec<_> = ablated.iter().filter_map(|without| Crossed::new(whole, without)).collect();
    let corrected = stats::holm(&Vec::from_iter(crossed.iter().map(|row| row.interaction.p_value)));
    let mut table = Table::new(CROSSED, "Mutations with and without each layer")
        .with_chart(Chart::bars("Interaction"))
        .with_note(
            "A mutation's change in pass@1 in the whole prompt, and in the prompt without the layer, over the tasks that \
             have all four. Interaction is the second less the first: below 0, the layer was protecting.",
        );
    for (row, corrected) in crossed.iter().zip(&corrected) {
        table.push(row.condition.labels().into_iter().chain([
            ("With the layer", row.with.into()),
            ("Without it", row.without.into()),
            ("Interaction", row.interaction.into()),
            ("p", Cell::PValue(row.interaction.p_value)),
            ("Holm p", Cell::PValue(*corrected)),
        ]));
    }
    section.tables.push(table);
    let tested: Vec<_> = crossed.iter().zip(corrected).collect();
    section.findings.extend(tested.chunk_by(|a, b| a.0.condition.has_scope_of(b.0.condition)).map(finding));
}

fn layers(results: &Results, groups: &[&Group]) -> Table {
    let mut table = Table::new("robustness_layers", "The original prompt without each layer")
        .with_note("Over the tasks whose prompt has the layer.");
    for group in groups
        .iter()
        .filter(|group| group.condition.is_original() && group.condition.factors.contains_key(Layer::FACTOR))
    {
        let Some(whole) = results.group(&with_all_layers(&group.condition)) else { continue };
        let pairs: Vec<_> = decided(whole).pairs(&decided(group)).collect();
        table.push(group.condition.labels().into_iter().chain([
            ("Whole pass@1", Rate::of(pairs.iter().map(|pair| (pair.unit, pair.base))).into()),
            ("Pass@1", Rate::of(pairs.iter().map(|pair| (pair.unit, pair.new))).into()),
            ("Change", change(pairs.iter().map(|pair| (pair.unit, pair.new - pair.base))).into()),
        ]));
    }
    table
}

struct Crossed<'a> {
    condition: &'a Condition,
    /// Pass@1 of the original, with the layer and without.
    baselines: [f64; 2],
    with: Change,
    without: Change,
    interaction: Change,
}

impl<'a> Crossed<'a> {
    fn new(whole: &[&Contrast<'_>], ablated: &Contrast<'a>) -> Option<Self> {
        let condition = with_all_layers(ablated.condition());
        let whole = whole.iter().find(|contrast| *contrast.condition() == condition)?;
        let both = ablated.pairs.iter().filter_map(|without| Some((whole.pair(without.task)?, without)));
        let totals =
            both.clone().fold([0.0; 2], |totals, (with, without)| [totals[0] + with.base, totals[1] + without.base]);
        let effects: Vec<_> =
            both.map(|(with, without)| (with.unit, with.new - with.base, without.new - without.base)).collect();
        // A difference of differences runs from -2 to 2, and the paired interval is for -1 to 1.
        let half = change(effects.iter().map(|&(unit, with, without)| (unit, (without - with) / 2.0)))?;
        let Estimate { value, low, high } = half.estimate;
        Some(Self {
            condition: ablated.condition(),
            baselines: totals.map(|total| total / effects.len() as f64),
            with: change(effects.iter().map(|&(unit, with, _)| (unit, with)))?,
            without: change(effects.iter().map(|&(unit, _, without)| (unit, without)))?,
            interaction: Change { estimate: Estimate { value: 2.0 * value, low: 2.0 * low, high: 2.0 * high }, ..half },
        })
    }
}

fn finding(scope: &[(&Crossed<'_>, f64)]) -> Finding {
    let place = scope[0].0.condition.place();
    let size = |row: &&Crossed| row.interaction.estimate.value.abs();
    let shown = scope.iter().filter(|(_, corrected)| *corrected < ALPHA).map(|(row, _)| *row);
    let text = match shown.max_by(|a, b| size(a).total_cmp(&size(b))) {
        None => format!("Dropping a layer{place} is not shown to change what any mutation does."),
        Some(row) => format!(
            "For {}{place}, `{}` changes pass@1 by {} in the whole prompt, and by {} with `{}`.",
            row.condition.subject(),
            row.condition.variant,
            words::change_from(row.with.estimate, row.baselines[0]),
            words::change_from(row.without.estimate, row.baselines[1]),
            row.condition.factors[Layer::FACTOR],
        ),
    };
    Finding::new(text, CROSSED)
}
