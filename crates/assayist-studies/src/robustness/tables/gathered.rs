//! The tables of the evidence that a run gathers: causes, coverage, attention and the mutants' validation.

use std::collections::BTreeMap;

use assayist_core::robustness::{Attention, COMPLIANCE_TARGET, Status, Validation};
use assayist_core::{Coverage, stats};
use assayist_mutate::{Fault, Region};

use super::contrast::Panel;
use assayist_report::{Cell, Chart, Condition, Finding, Group, Rate, Section, Spread, Table, words};

const EXPLANATIONS: &str = "robustness_explanations";
const REGIONS: [Region; 5] =
    [Region::Signature, Region::Description, Region::Constraints, Region::IoFormat, Region::Examples];

pub fn add(section: &mut Section, groups: &[&Group], panels: &[Panel<'_>]) {
    let everyone: Vec<_> = panels.iter().filter(|panel| panel.is_everyone && !panel.is_placebo()).collect();
    explanations(section, &everyone);
    section.tables.extend([root_causes(&everyone), coverage(&everyone), attention(groups)]);
    validation(section, groups);
}

fn direction(fail_to_pass: bool) -> Cell {
    Cell::label(if fail_to_pass { "fail to pass" } else { "pass to fail" })
}

fn explanations(section: &mut Section, panels: &[&Panel<'_>]) {
    let mut table = Table::new(EXPLANATIONS, "The edits that cause each flip").with_note(
        "Found by `assayist explain`. A cause is confirmed by fresh repeats under neutral framings, at p of 0.01 or less, \
         so about one flip in a hundred that is only noise may get one.",
    );
    let mut confirmed = Vec::new();
    for flip in panels.iter().flat_map(|panel| panel.flips()) {
        let Some(found) =
            flip.mutant.evidence.explanation.as_ref().filter(|found| found.fail_to_pass == flip.fail_to_pass)
        else {
            continue;
        };
        table.push(flip.mutant.condition.labels().into_iter().chain([
            ("Task", Cell::label(&flip.mutant.task.id)),
            ("Explanation", Cell::text(found.sentence())),
            ("Edits", found.edits.into()),
            ("Requests", Cell::Count(found.requests as usize)),
            ("p", Cell::PValue(found.p_value)),
        ]));
        if !found.cause.is_empty() {
            confirmed.push((flip.mutant, found));
        }
    }
    if let Some((sample, found)) = confirmed.iter().min_by_key(|(_, found)| found.cause.len()) {
        let text = format!(
            "A cause is confirmed for {} of {} examined. On {}, for {}, {}.",
            confirmed.len(),
            words::counted(table.rows().len(), "flip"),
            sample.task.id,
            sample.condition.subject(),
            found.sentence(),
        );
        section.findings.push(Finding::new(text, EXPLANATIONS));
    }
    section.tables.push(table);
}

fn root_causes(panels: &[&Panel<'_>]) -> Table {
    let mut table = Table::new("robustness_root_causes", "Root causes of flips (model-labelled)").with_chart(Chart::bars("Share")).with_note(
        "A judge model's opinion, from both prompts and both programs. It is not an experiment; `assayist explain` is.",
    );
    for panel in panels {
        for fail_to_pass in [true, false] {
            let flips = panel.flips().filter(|flip| flip.fail_to_pass == fail_to_pass);
            let labelled = flips
                .filter_map(|flip| Some((flip.mutant.task.unit.as_str(), flip.mutant.evidence.root_cause.as_ref()?)));
            let labelled: Vec<_> = labelled.filter(|(_, cause)| cause.fail_to_pass == fail_to_pass).collect();
            let mut counts = BTreeMap::<&str, usize>::new();
            labelled.iter().for_each(|(_, label)| *counts.entry(&label.cause).or_default() += 1);
            for (cause, count) in counts {
                table.push(panel.row([
                    ("Direction", direction(fail_to_pass)),
                    ("Cause", Cell::label(cause)),
                    ("Flips", count.into()),
                    (
                        "Share",
                        Rate::of(labelled.iter().map(|(unit, label)| (*unit, f64::from(label.cause == cause)))).into(),
                    ),
                ]));
            }
        }
    }
    table
}

/// The mean of shares that lie anywhere from 0 to 1, with a plain bootstrap of tasks where there are two or more.
fn mean_share(shares: &[(&str, f64)]) -> Cell {
    let mean = stats::mean(&stats::units(shares.iter().copied())).map(|estimate| Rate { estimate, n: shares.len() });
    mean.or_else(|| Rate::of(shares.iter().copied())).into()
}

fn coverage(panels: &[&Panel<'_>]) -> Table {
    let spread = Spread::across(&["Direction"])
        .column("Measured", "N")
        .column("Mean line coverage", "Line")
        .column("Median line coverage", "Median")
        .column("Mean branch coverage", "Branch");
    let mut table = Table::new("robustness_coverage", "Test coverage of the solutions that flipped").with_spread(spread).with_note(
        "Of the passing side of each flip, in Python. Low coverage would mean that the tests miss the difference. A \
         solution without branches has no branch figure.",
    );
    for panel in panels {
        for fail_to_pass in [true, false] {
            let flips = panel.flips().filter(|flip| flip.fail_to_pass == fail_to_pass);
            let passing: Vec<_> = flips.map(|flip| if fail_to_pass { flip.mutant } else { flip.original }).collect();
            let measured = passing
                .iter()
                .filter_map(|sample| Some((sample.task.unit.as_str(), sample.evidence.coverage.as_ref()?)));
            let measured: Vec<(&str, &Coverage)> = measured.collect();
            let shares = |part: fn(&Coverage) -> (usize, usize)| -> Vec<(&str, f64)> {
                let counts = measured.iter().map(|(unit, coverage)| (*unit, part(coverage)));
                counts
                    .filter(|(_, (_, all))| *all > 0)
                    .map(|(unit, (hit, all))| (unit, hit as f64 / all as f64))
                    .collect()
            };
            let lines = shares(|coverage| (coverage.lines_hit, coverage.lines));
            let mut sorted: Vec<f64> = lines.iter().map(|(_, share)| *share).collect();
            sorted.sort_by(f64::total_cmp);
            let Some(median) = stats::quantile(&sorted, 0.5) else { continue };
            table.push(panel.row([
                ("Direction", direction(fail_to_pass)),
                ("Flips", passing.len().into()),
                ("Measured", measured.len().into()),
                ("Mean line coverage", mean_share(&lines)),
                ("Median line coverage", Cell::Share(median)),
                ("Mean branch coverage", mean_share(&shares(|coverage| (coverage.branches_hit, coverage.branches)))),
            ]));
        }
    }
    table
}

pub fn title(region: Region) -> &'static str {
    match region {
        Region::Signature => "Signature",
        Region::Description => "Description",
        Region::Constraints => "Constraints",
        Region::IoFormat => "I/O format",
        Region::Examples => "Examples",
    }
}

fn attention(groups: &[&Group]) -> Table {
    let mut table = Table::new("robustness_attention", "Attention by region of the prompt")
        .with_chart(Chart::heat("Of the statement", "Part"))
        .with_chart(Chart::bars("Of the statement"))
        .with_note(
            "The last layer's attention from the last prompt token, as a mean over heads and then over original prompts. \
             The first token, the chat template and our instruction are not part of the statement. Attention shows \
             where weight falls, not what the answer depends on.",
        );
    for group in groups {
        let measured = group
            .samples
            .iter()
            .filter_map(|sample| Some((sample.task.unit.as_str(), sample.evidence.attention.as_ref()?)));
        let measured: Vec<(&str, &Attention)> = measured.collect();
        if measured.is_empty() {
            continue;
        }
        let mean = |part: &dyn Fn(&Attention) -> f64| {
            let shares = measured.iter().map(|(unit, attention)| (*unit, part(attention)));
            mean_share(&Vec::from_iter(shares.filter(|(_, share)| share.is_finite())))
        };
        let mut parts = vec![
            ("First token", mean(&|attention| attention.first_token), Cell::Empty),
            ("Chat template", mean(&|attention| attention.chat_template), Cell::Empty),
            ("Instruction", mean(&|attention| attention.instruction), Cell::Empty),
        ];
        for region in
            REGIONS.into_iter().filter(|region| measured.iter().any(|(_, own)| own.regions.contains_key(region)))
        {
            let weight = |attention: &Attention| attention.regions.get(&region).copied().unwrap_or_default();
            let within = |attention: &Attention| weight(attention) / attention.regions.values().sum::<f64>();
            parts.push((title(region), mean(&weight), mean(&within)));
        }
        for (part, of_all, of_statement) in parts {
            let cells = [("Part", Cell::label(part)), ("Of all", of_all), ("Of the statement", of_statement)];
            table.push(group.condition.labels().into_iter().chain(cells));
        }
    }
    table
}

fn validation(section: &mut Section, groups: &[&Group]) {
    let mut table = Table::new("robustness_mutants", "What became of the mutants").with_note(
        "A task without a usable mutant is left out of that mutation's figures. The faults and the judge's rates, which \
         are model-labelled, are those of each mutant's last attempt.",
    );
    // Every model gets the same mutants, so each task counts once.
    let mut mutants = BTreeMap::<Condition, BTreeMap<&str, Validation>>::new();
    for sample in groups.iter().flat_map(|group| &group.samples) {
        for (kind, validation) in sample.evidence.mutants.clone().unwrap_or_default().0 {
            let Condition { study, task_set, .. } = sample.condition.as_ref().clone();
            let condition = Condition { study, task_set, variant: kind.to_string(), ..Condition::default() };
            mutants.entry(condition).or_default().insert(&sample.task.id, validation);
        }
    }
    for (condition, tasks) in &mutants {
        let count = |holds: &dyn Fn(&Validation) -> bool| tasks.values().filter(|validation| holds(validation)).count();
        let with_status = |status| count(&|validation| validation.status == status);
        let with_fault = |fault| Cell::Count(count(&|validation| validation.faults.contains(&fault)));
        let judged = |answer: fn(&Validation) -> Option<bool>| {
            Rate::of(tasks.iter().filter_map(|(task, validation)| Some((*task, f64::from(answer(validation)?)))))
        };
        let (compliant, missing) = (judged(|validation| validation.compliant), with_status(Status::Missing));
        table.push(condition.labels().into_iter().chain([
            ("Source", tasks.values().next().map(|validation| Cell::text(&validation.source)).into()),
            ("Used", with_status(Status::Kept).into()),
            ("Inapplicable", with_status(Status::Inapplicable).into()),
            ("Rejected", with_status(Status::Rejected).into()),
            ("Missing", missing.into()),
            ("Made again", count(&|validation| validation.attempts > 1).into()),
            ("Unchanged", with_fault(Fault::Unchanged)),
            ("Wrapper text", with_fault(Fault::WrapperText)),
            ("Examples changed", with_fault(Fault::ExamplesChanged)),
            ("Inconsistent rename", with_fault(Fault::InconsistentRename)),
            ("Compliant", compliant.into()),
            ("Natural", judged(|validation| validation.natural).into()),
        ]));
        let name = format!("`{}` mutants{}", condition.variant, condition.place());
        if let Some(rate) = compliant.filter(|rate| rate.estimate.value < COMPLIANCE_TARGET) {
            let (share, target) = (words::percent(rate.estimate.value), words::percent(COMPLIANCE_TARGET));
            section.caveats.push(format!("The judge found only {share} of the {name} compliant, short of {target}."));
        }
        let is_used = |validation: &Validation| validation.status == Status::Kept;
        let doubts = [
            (missing, "are missing, since a call to the mutator or the judge got no reply"),
            (
                count(&|one| is_used(one) && (!one.faults.is_empty() || one.compliant == Some(false))),
                "are used although they were rejected",
            ),
            (
                count(&|one| is_used(one) && one.judge.is_some() && one.compliant.is_none()),
                "are used although the judge's reply could not be read",
            ),
        ];
        let doubts = doubts.into_iter().filter(|(count, _)| *count > 0);
        section.caveats.extend(doubts.map(|(count, what)| format!("{} of the {name} {what}.", words::number(count))));
    }
    section.tables.push(table);
}
