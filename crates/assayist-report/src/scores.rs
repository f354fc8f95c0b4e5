//! pass@k, the execution rate and the outcomes of each condition.

use std::collections::BTreeMap;
use std::sync::Arc;

use assayist_core::Outcome;
use assayist_core::stats::{self, Tally};
use rayon::prelude::*;

use crate::{Cell, Chart, Condition, Group, Observation, Rate, Results, Spread, Table, pass_rate, words};

const KS: [u32; 4] = [1, 5, 10, 100];

/// Every outcome that a report may count, in the order shown.
pub const OUTCOMES: [&str; 14] = [
    "passed",
    "wrong_answer",
    "failed",
    "runtime_error",
    "compile_error",
    "timeout",
    "memory_limit",
    "output_limit",
    "no_code",
    "other",
    "truncated",
    "provider_error",
    "harness_error",
    "ungraded",
];

pub struct Score {
    pub condition: Arc<Condition>,
    /// Tasks with a graded sample.
    pub tasks: usize,
    pub samples: usize,
    pub graded: usize,
    pub passed: usize,
    pub rates: PassRates,
    /// Pass@1 without the passes that did not compute their answer, or cheated. `None` where there is no such pass.
    pub earned: Option<Rate>,
    /// `None` where the cause of some failure is not known.
    pub execution_rate: Option<Rate>,
    pub outcomes: BTreeMap<&'static str, usize>,
}

pub fn scores(results: &Results) -> Vec<Score> {
    results.groups().par_iter().filter(|group| group.has_tests()).map(Score::new).collect()
}

impl Score {
    fn new(group: &Group) -> Self {
        let mut outcomes = BTreeMap::new();
        for outcome in group.samples.iter().filter_map(Observation::outcome_id) {
            *outcomes.entry(outcome).or_default() += 1;
        }
        let graded = || group.samples.iter().filter(|sample| sample.passed.is_some());
        let mut by_task = BTreeMap::<&str, (&str, Counts)>::new();
        for samples in group.tasks() {
            let (task, mut counts) = (&samples[0].task, Counts::default());
            samples.iter().for_each(|sample| counts.add(sample.passed, sample.outcome, sample.base_passed));
            by_task.insert(&task.id, (&task.unit, counts));
        }
        for task in &group.pending {
            by_task.entry(task).or_insert((task, Counts::default())).1.unanswered += 1;
        }
        let tasks = Vec::from_iter(by_task.into_values());
        let mut score = Self {
            condition: Arc::clone(&group.condition),
            tasks: tasks.iter().filter(|(_, counts)| counts.graded > 0).count(),
            samples: outcomes.values().sum(),
            graded: graded().count(),
            passed: graded().filter(|sample| sample.passed == Some(true)).count(),
            rates: PassRates::new(&tasks),
            earned: graded().any(Observation::is_unearned_pass).then(|| pass_rate::earned(group).rate()).flatten(),
            execution_rate: None,
            outcomes,
        };
        if graded().all(|sample| sample.outcome.is_some()) {
            let ran = |sample: &Observation| matches!(sample.outcome, Some(Outcome::Passed | Outcome::WrongAnswer));
            let rate = Rate::of(graded().map(|sample| (sample.task.unit.as_str(), f64::from(ran(sample)))));
            score.execution_rate = rate.map(|rate| Rate { n: score.tasks, ..rate });
        }
        score
    }

    pub fn pass_at_1(&self) -> Option<Rate> {
        self.rates.pass_at.get(&1).copied()
    }
}

/// One task's samples.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    pub graded: u32,
    /// Asked for, and without a verdict through no fault of the model's.
    unanswered: u32,
    passed: u32,
    truncated: u32,
    base_passed: u32,
    has_plus_tests: bool,
}

impl Counts {
    pub fn add(&mut self, passed: Option<bool>, outcome: Option<Outcome>, base_passed: Option<bool>) {
        self.unanswered += u32::from(passed.is_none() && outcome.is_some());
        let Some(passed) = passed else { return };
        self.graded += 1;
        self.passed += u32::from(passed);
        self.truncated += u32::from(outcome == Some(Outcome::Truncated));
        self.base_passed += u32::from(base_passed.unwrap_or(passed));
        self.has_plus_tests |= base_passed.is_some();
    }
}

/// pass@k, for each k that every task has samples enough for: leaving a task out would change what is measured.
pub struct PassRates {
    pub pass_at: BTreeMap<u32, Rate>,
    /// If every truncated reply had passed. Empty where none was.
    pub upper_bound: BTreeMap<u32, f64>,
    /// On the base tests alone. Empty where the tasks have no plus tests.
    pub base_pass_at: BTreeMap<u32, Rate>,
    /// Present where some samples have no verdict.
    pub whole: Option<Bounds>,
}

/// pass@1 over all the tasks that were asked, if every sample without a verdict had failed, and if all had passed.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Bounds {
    pub tasks: usize,
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    fn new(tasks: &[(&str, Counts)]) -> Option<Self> {
        let asked: Vec<_> =
            tasks.iter().map(|(_, counts)| counts).filter(|counts| counts.graded + counts.unanswered > 0).collect();
        let mean = |passed: fn(&Counts) -> u32| {
            let shares =
                asked.iter().map(|counts| f64::from(passed(counts)) / f64::from(counts.graded + counts.unanswered));
            shares.sum::<f64>() / asked.len() as f64
        };
        asked.iter().any(|counts| counts.unanswered > 0).then(|| Self {
            tasks: asked.len(),
            low: mean(|counts| counts.passed),
            high: mean(|counts| counts.passed + counts.unanswered),
        })
    }
}

impl std::fmt::Display for Bounds {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (low, high) = (words::percent(self.low), words::percent(self.high));
        write!(out, "from {low} to {high} over all {} asked", words::counted(self.tasks, "task"))
    }
}

impl PassRates {
    /// From each task's unit and counts.
    pub fn new(tasks: &[(&str, Counts)]) -> Self {
        let whole = Bounds::new(tasks);
        let tasks: Vec<_> = tasks.iter().filter(|(_, counts)| counts.graded > 0).collect();
        let pass_at = |applies: fn(&Counts) -> bool, passed: fn(&Counts) -> u32| -> BTreeMap<u32, Rate> {
            let chance =
                |counts: &Counts, k| stats::pass_at_k(Tally { samples: counts.graded, passed: passed(counts) }, k);
            let at = |k| {
                let chances: Option<Vec<_>> =
                    tasks.iter().map(|(unit, counts)| Some((*unit, chance(counts, k)?))).collect();
                Some((k, Rate::of(chances?)?))
            };
            KS.into_iter().filter(|_| tasks.iter().any(|(_, counts)| applies(counts))).map_while(at).collect()
        };
        let at_best = pass_at(|counts| counts.truncated > 0, |counts| counts.passed + counts.truncated);
        Self {
            whole,
            pass_at: pass_at(|_| true, |counts| counts.passed),
            upper_bound: at_best.into_iter().map(|(k, rate)| (k, rate.estimate.value)).collect(),
            base_pass_at: pass_at(|counts| counts.has_plus_tests, |counts| counts.base_passed),
        }
    }
}

pub fn scores_table(scores: &[Score]) -> Table {
    let mut table = Table::new("scores", "Scores").with_chart(Chart::bars("Pass@1")).with_note(
        "Intervals are 95%, with the task as the unit. Executed is the share of graded samples that ran to an answer, \
         right or wrong.",
    );
    if scores.iter().any(|score| !score.rates.upper_bound.is_empty()) {
        table.note += " An upper bound counts every truncated reply as a pass.";
    }
    if scores.iter().any(|score| score.rates.whole.is_some()) {
        table.note += " Of asked is pass@1 over all the tasks, if each sample without a verdict had failed, or passed.";
    }
    if scores.iter().any(|score| !score.rates.base_pass_at.is_empty()) {
        table.note += " Base leaves out the plus tests.";
    }
    let has_unearned = scores.iter().any(|score| score.earned.is_some());
    for score in scores {
        let mut row: Vec<(String, Cell)> =
            score.condition.labels().into_iter().map(|(title, cell)| (title.to_owned(), cell)).collect();
        row.extend([("Tasks".to_owned(), score.tasks.into()), ("Graded".to_owned(), score.graded.into())]);
        for k in KS.into_iter().filter(|k| *k == 1 || scores.iter().any(|score| score.rates.pass_at.contains_key(k))) {
            row.extend([
                (format!("Pass@{k}"), score.rates.pass_at.get(&k).copied().into()),
                (format!("Pass@{k} upper bound"), score.rates.upper_bound.get(&k).copied().map(Cell::Share).into()),
                (format!("Base pass@{k}"), score.rates.base_pass_at.get(&k).copied().into()),
            ]);
        }
        if has_unearned {
            row.push(("Earned pass@1".to_owned(), score.earned.or(score.pass_at_1()).into()));
        }
        if let Some(Bounds { tasks, low, high }) = score.rates.whole {
            let cells = [
                ("Asked", tasks.into()),
                ("Of asked, at least", Cell::Share(low)),
                ("Of asked, at most", Cell::Share(high)),
            ];
            row.extend(cells.map(|(title, cell)| (title.to_owned(), cell)));
        }
        row.push(("Executed".to_owned(), score.execution_rate.into()));
        table.push(row);
    }
    let rates = table.columns().iter().skip_while(|title| *title != "Pass@1");
    let spread = rates.fold(Spread::across(&["Variant"]), |spread, title| spread.column(title, title));
    table.with_spread(spread)
}

/// `wrong_answer` as `Wrong answer`.
pub fn outcome_title(id: &str) -> String {
    let mut letters = id.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn outcomes_table(scores: &[Score]) -> Table {
    let occurs = |id: &&str| *id == "passed" || scores.iter().any(|score| score.outcomes.contains_key(id));
    let ids: Vec<&str> = OUTCOMES.into_iter().filter(occurs).collect();
    let titles: Vec<String> = ids.iter().map(|id| outcome_title(id)).collect();
    let mut table = Table::new("outcomes", "Outcomes")
        .with_chart(Chart::stacked(&titles))
        .with_note("How each sample ended. Provider and harness errors are not the model's, and count in no score.");
    for score in scores {
        let count = |id: &&str| Cell::Count(score.outcomes.get(id).copied().unwrap_or(0));
        let mut row: Vec<(&str, Cell)> = score.condition.labels();
        row.push(("Samples", score.samples.into()));
        row.extend(titles.iter().map(String::as_str).zip(ids.iter().map(count)));
        table.push(row);
    }
    table
}
