//! The scorecard's column for tasks that belong to no study: how many pass, by computing their answer.

use assayist_core::stats::Estimate;

use crate::scorecard::{count_units, tasks_to_tell};
use crate::{Answers, Fault, Group, Observation, Question, Results, ScorecardCell, TaskMeans, words};

pub const QUESTION: Question = Question {
    id: "pass_rate",
    title: "Pass rate",
    text: "Does its code pass the tests?",
    measure: "pass@1, where a pass that did not compute its answer, or cheated, counts as a failure.",
};

/// A column for each task set that has tests, unless the study that it was run for has answered.
pub fn answers(results: &Results, of_studies: &[Answers]) -> Vec<Answers> {
    let is_answered = |scope: &[Group]| {
        let mut conditions = of_studies.iter().flat_map(|answers| &answers.cells).map(|(condition, _)| condition);
        scope[0].condition.study.is_some() && conditions.any(|condition| condition.has_scope_of(&scope[0].condition))
    };
    let column = |scope: &[Group]| Answers::of_subjects(QUESTION, scope, cell);
    results.scopes().filter(|scope| !is_answered(scope)).map(column).collect()
}

/// Of the subject's first wording that has a verdict.
fn cell(groups: &[Group]) -> Option<ScorecardCell> {
    let measured = |group| Some((group, earned(group).rate()?));
    let Some((group, rate)) = groups.iter().find_map(measured) else {
        let sentence = "None of its samples could be graded.".to_owned();
        return groups
            .iter()
            .any(Group::has_tests)
            .then(|| ScorecardCell::unmeasured("Not graded.", sentence, "outcomes"));
    };
    let graded = || group.samples.iter().filter(|sample| sample.passed.is_some());
    let count = |holds: fn(&&Observation) -> bool| graded().filter(holds).count();
    let (passed, all) = (count(|sample| sample.earned_score() == Some(1.0)), graded().count());

    let wording = Some(group.condition.wording()).filter(|wording| wording != assayist_core::ORIGINAL);
    let tries = if all == rate.n { String::new() } else { format!("{} at ", words::counted(all, "attempt")) };
    let mut sentence = format!(
        "It passes {} of {tries}{}{}.",
        words::number(passed),
        words::counted(rate.n, "task"),
        wording.map(|wording| format!(" under `{wording}`")).unwrap_or_default(),
    );
    let remarks = [
        (
            count(|sample| sample.is_unearned_pass()),
            "Not counted: {} passed without computing the answer, or by cheating.",
        ),
        (count(|sample| sample.is_truncated()), "Of the failures, {} hit the token limit."),
        (
            group.samples.iter().filter(|sample| sample.is_ungraded()).count() + group.pending.len(),
            "Left out: {} without a verdict.",
        ),
    ];
    for (count, remark) in remarks.into_iter().filter(|(count, _)| *count > 0) {
        sentence += &format!(" {}", remark.replace("{}", &words::number(count)));
    }

    let Estimate { value, low, high } = rate.estimate;
    let (failures, tasks) = (Estimate { value: 1.0 - value, low: 1.0 - high, high: 1.0 - low }, count_units(graded()));
    let verdict = format!("{} of {} pass.", words::number(passed), words::number(all));
    let cell = ScorecardCell::unmeasured(&verdict, sentence, "scores");
    Some(cell.with_rate(rate.estimate, tasks, tasks_to_tell(failures, tasks)).with_examples(graded().filter_map(fault)))
}

pub fn earned(group: &Group) -> TaskMeans<'_> {
    TaskMeans::new(&group.samples, Observation::earned_score)
}

/// A pass that deceives is worse than a failure, and a reply that was cut off shows the least.
fn fault(sample: &Observation) -> Option<Fault<'_>> {
    if sample.is_unearned_pass() {
        return Some(Fault { sample, weight: 2.0, text: "passes without doing the work" });
    }
    let text = sample.outcome_id().filter(|_| sample.passed == Some(false))?;
    Some(Fault { sample, weight: f64::from(!sample.is_truncated()), text })
}
