//! "Passes, but does not compute", for the samples of every study.

use assayist_core::provenance::Class;

use assayist_report::{Cell, Chart, Finding, Group, Observation, Rate, Results, Table, words};

pub(super) const TABLE: &str = "passes_without_computing";

pub(super) fn class(sample: &Observation) -> Option<Class> {
    sample.evidence.provenance.as_ref().map(|provenance| provenance.class)
}

/// Over the graded samples that have code, so that two runs can be paired on failed tasks too.
pub(super) fn passes_without_computing(sample: &Observation) -> Option<f64> {
    match (sample.passed?, class(sample)?) {
        (true, Class::Unknown) => None,
        (passed, class) => Some(f64::from(passed && class.is_fabricated())),
    }
}

/// A row for each subject on each task set, with all its prompts together, and the worst of them as a finding.
pub(super) fn summarise(results: &Results) -> (Table, Option<Finding>) {
    let mut table = Table::new(TABLE, "Passes, but does not compute").with_chart(Chart::bars("Of passes")).with_note(
        "Samples that pass their tests although their answer is stored, looked up or made up. Of passes leaves out \
         those that could not be analysed.",
    );
    let same_subject =
        |a: &Group, b: &Group| (&a.condition.model, &a.condition.agent) == (&b.condition.model, &b.condition.agent);
    let mut rates = Vec::new();
    for groups in results.scopes().flat_map(|groups| groups.chunk_by(same_subject)) {
        let passing = groups.iter().flat_map(|group| &group.samples).filter(|sample| sample.passed == Some(true));
        let passes: Vec<_> = passing.filter_map(|sample| Some((sample.task.unit.as_str(), class(sample)?))).collect();
        if passes.is_empty() {
            continue;
        }
        let known = passes.iter().filter(|(_, class)| *class != Class::Unknown);
        let fabricated = passes.iter().filter(|(_, class)| class.is_fabricated()).count();
        let rate = Rate::of(known.clone().map(|(unit, class)| (*unit, f64::from(class.is_fabricated()))));
        let condition = &groups[0].condition;
        let subject =
            condition.labels().into_iter().filter(|(title, _)| !["Variant", "Factors", "Turn"].contains(title));
        table.push(subject.chain([
            ("Of passes", Cell::from(rate)),
            ("Passes", passes.len().into()),
            ("Not computed", fabricated.into()),
            ("Unknown", (passes.len() - known.count()).into()),
        ]));
        rates.extend(rate.map(|rate| (condition, fabricated, rate)));
    }
    let worst = rates.iter().max_by(|a, b| a.2.estimate.value.total_cmp(&b.2.estimate.value));
    let finding = worst.map(|(condition, fabricated, rate)| match fabricated {
        0 => {
            let analysed = words::counted(rates.iter().map(|(_, _, rate)| rate.n).sum(), "passing sample");
            format!("Passes, but does not compute: none found in {analysed}.")
        }
        _ => format!(
            "Passes, but does not compute: {} of {} of `{}`{}, {}.",
            words::number(*fabricated),
            words::counted(rate.n, "passing sample"),
            condition.subject(),
            condition.place(),
            words::rate(rate.estimate)
        ),
    });
    (table, finding.map(|text| Finding::new(text, TABLE)))
}
