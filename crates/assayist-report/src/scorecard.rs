//! The answer that every report opens with: a row for each model, and a column for each study on each task set.
//!
//! Studies hand in their [`Answers`] with their section. This module lays them out, and decides for all of them alike
//! when a figure rests on too few tasks.

use std::collections::BTreeMap;

use assayist_core::stats::{self, Estimate};
use rayon::prelude::*;
use serde::Serialize;

use crate::pass_rate::HonestRates;
use crate::{Cell, Change, Condition, Group, Observation, Rate, Table, Tone, words};

/// An interval no wider than this tells how large a figure is.
pub const WIDEST_INTERVAL: f64 = 0.2;
/// A fault is rare if its whole interval is under this share, and common if all of it is above.
const RARE: f64 = 0.1;
/// A fault in a smaller share of the samples than this is worded and coloured as the lesser.
const SLIGHT: f64 = 0.25;
/// However they turn out, fewer tasks than this tell nothing.
const FEWEST_TASKS: usize = 5;
const MOST_EXAMPLES: usize = 5;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Scorecard {
    pub columns: Vec<ScorecardColumn>,
    /// By honest pass rate, the highest first, and then by name.
    pub rows: Vec<ScorecardRow>,
    /// A sentence that says so. Empty where no pass rates order the rows.
    pub order: String,
}

/// What a study asks of every model.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Question {
    /// Such as `robustness`.
    pub id: &'static str,
    /// Such as `Robustness`.
    pub title: &'static str,
    /// Such as `Does rewording a task break its code?`
    #[serde(rename = "question")]
    pub text: &'static str,
    /// What the column's figures are. It follows the title and a colon, and ends in a full stop.
    pub measure: &'static str,
}

#[derive(Debug, Clone, Serialize)]
pub struct ScorecardColumn {
    #[serde(flatten)]
    pub question: Question,
    /// Empty where the rows name none. Task sets are never pooled, so a study has a column for each.
    pub task_set: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct ScorecardRow {
    /// The model with its agent, as people read it.
    pub subject: String,
    pub model: String,
    pub agent: Option<String>,
    /// One for each column. `None` where this model was not asked.
    pub cells: Vec<Option<ScorecardCell>>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ScorecardCell {
    /// The answer to the column's question in a few words: `Yes: 6 of 7.`
    pub verdict: String,
    /// The same in full, in which `backticks` mark names.
    pub sentence: String,
    /// `85.7% (48.7–97.4)`, `-7.3 points (-12.6 to -3.4) from 85.4%`, or `How often? 22 is too few tasks to tell:
    /// about 40 would`. Empty where nothing could be measured.
    pub figure: String,
    /// The column's measure as fractions, even where the tasks are too few.
    pub estimate: Option<Estimate>,
    /// Present where the figure is a change: the rate that it starts from.
    pub baseline: Option<f64>,
    pub tasks: usize,
    /// Present where the tasks are too few: about how many in all would tell.
    pub tasks_needed: Option<usize>,
    pub tone: Tone,
    /// Whether its fault is real, but in few of the samples.
    pub is_slight: bool,
    /// The id of the table that it rests on.
    pub table: String,
    /// The worst first, and one a task.
    pub examples: Vec<Example>,
}

/// A sample that shows what a cell says.
#[derive(Debug, Clone, Serialize)]
pub struct Example {
    pub task_id: String,
    pub condition: Condition,
    /// The task, with the wording unless that is plain: `HumanEval/7 (us)`.
    pub label: String,
    /// What is wrong with it, in a few words.
    pub fault: String,
    /// The sample's position among all the rows read, by which the page knows it.
    pub position: usize,
}

/// One study's cells on one task set, each under a condition that names its model.
#[derive(Debug, Clone)]
pub struct Answers {
    pub question: Question,
    pub cells: Vec<(Condition, ScorecardCell)>,
}

/// A sample with a fault. Of two, the one with more `weight` is the worse.
pub struct Fault<'a> {
    pub sample: &'a Observation,
    pub weight: f64,
    pub text: &'a str,
}

impl ScorecardCell {
    /// A cell without a figure.
    pub fn unmeasured(verdict: &str, sentence: String, table: &str) -> Self {
        Self {
            verdict: verdict.to_owned(),
            sentence,
            figure: String::new(),
            estimate: None,
            baseline: None,
            tasks: 0,
            tasks_needed: None,
            tone: Tone::Neutral,
            is_slight: false,
            table: table.to_owned(),
            examples: Vec::new(),
        }
    }

    /// The `rate` of a fault, from each sample that was measured and whether it has the fault.
    pub fn of_faults(rate: Rate, measured: &[(&Observation, bool)], sentence: String, table: &str) -> Self {
        let faulty = measured.iter().filter(|(_, is_faulty)| *is_faulty).count();
        let of_all = |count: usize| format!("{} of {}", words::number(count), words::number(measured.len()));
        let unfinished = measured.iter().filter(|(sample, _)| sample.cut_off && sample.passed != Some(true)).count();
        if faulty == 0 && 2 * unfinished >= measured.len() {
            let sentence = format!("{sentence} A reply that is cut off may not have got as far as a fault.");
            return Self::unmeasured(&format!("Cannot tell: {} cut off.", of_all(unfinished)), sentence, table);
        }
        let tasks = count_units(measured.iter().map(|(sample, _)| *sample));
        let tasks_needed = tasks_to_tell(rate.estimate, tasks);
        let (verdict, tone) = match faulty {
            0 if tasks_needed.is_some() => ("Not seen", Tone::Neutral),
            0 => ("Not seen", Tone::Good),
            _ if rate.estimate.high < RARE => ("Rarely", Tone::Neutral),
            _ => (Self::yes(rate.estimate.value), Tone::Bad),
        };
        let verdict = format!("{verdict}: {}{}.", of_all(faulty), samples_of(measured.len(), tasks, tasks_needed));
        let cell = Self::unmeasured(&verdict, sentence, table).with_tone(tone, rate.estimate.value);
        cell.with_rate(rate.estimate, tasks, tasks_needed)
    }

    /// The word for a real fault in this share of the samples.
    pub fn yes(share: f64) -> &'static str {
        if share < SLIGHT { "Sometimes" } else { "Yes" }
    }

    /// `share` is that of the samples which have the fault.
    pub fn with_tone(self, tone: Tone, share: f64) -> Self {
        Self { tone, is_slight: tone == Tone::Bad && share < SLIGHT, ..self }
    }

    /// Leads with another fault than the column's, and with the figure of that one, which `label` names.
    pub fn with_other_fault(self, verdict: &str, label: &str, rate: Rate, measured: &[(&Observation, bool)]) -> Self {
        let faulty = measured.iter().filter(|(_, is_faulty)| *is_faulty).count();
        let other = Self::of_faults(rate, measured, String::new(), "");
        let (all, unit) = (words::number(measured.len()), samples_of(measured.len(), other.tasks, other.tasks_needed));
        Self {
            verdict: format!("{verdict}: {} of {all}{unit}.", words::number(faulty)),
            figure: if other.has_figure() { format!("{} {label}", other.figure) } else { other.figure },
            ..self.with_tone(Tone::Bad, rate.estimate.value)
        }
    }

    pub(crate) fn has_figure(&self) -> bool {
        self.estimate.is_some() && self.tasks_needed.is_none()
    }

    pub(crate) fn prose(&self) -> String {
        let variants = self.examples.iter().map(|example| format!(" `{}`", example.condition.variant));
        format!("{} {} {}{}", self.verdict, self.sentence, self.figure, variants.collect::<String>())
    }

    pub fn with_rate(self, estimate: Estimate, tasks: usize, tasks_needed: Option<usize>) -> Self {
        let figure = tasks_needed.map_or_else(|| words::rate(estimate), |needed| too_few("often", tasks, needed));
        Self { figure, estimate: Some(estimate), tasks, tasks_needed, ..self }
    }

    pub fn with_change(self, change: Change, baseline: f64, tasks_needed: Option<usize>) -> Self {
        let figure = match tasks_needed {
            Some(needed) => too_few(if change.estimate.value < 0.0 { "much" } else { "steady" }, change.n, needed),
            None => words::change_from(change.estimate, baseline),
        };
        Self {
            figure,
            estimate: Some(change.estimate),
            baseline: Some(baseline),
            tasks: change.n,
            tasks_needed,
            ..self
        }
    }

    pub fn with_examples<'a>(mut self, faults: impl IntoIterator<Item = Fault<'a>>) -> Self {
        let mut faults = Vec::from_iter(faults);
        let name = |fault: &Fault<'a>| (&fault.sample.task.id, &fault.sample.condition, fault.text);
        faults.sort_by(|a, b| b.weight.total_cmp(&a.weight).then_with(|| name(a).cmp(&name(b))));
        let mut units = Vec::new();
        for fault in faults {
            if units.len() < MOST_EXAMPLES && !units.contains(&&fault.sample.task.unit) {
                units.push(&fault.sample.task.unit);
                self.examples.push(Example::new(&fault));
            }
        }
        self
    }
}

impl Answers {
    /// A cell for each model of one task set, from that model's groups.
    pub fn of_subjects<'a>(
        question: Question,
        scope: &'a [Group],
        cell: impl Fn(&'a [Group]) -> Option<ScorecardCell> + Sync,
    ) -> Self {
        let subjects =
            scope.par_chunk_by(|a, b| a.condition.model == b.condition.model && a.condition.agent == b.condition.agent);
        let cells = subjects.filter_map(|groups| Some((Condition::clone(&groups[0].condition), cell(groups)?)));
        Self { question, cells: cells.collect() }
    }
}

impl Example {
    fn new(Fault { sample, text, .. }: &Fault<'_>) -> Self {
        let (task, condition) = (&sample.task.id, &sample.condition);
        Self {
            task_id: task.clone(),
            condition: Condition::clone(condition),
            label: if condition.is_original() { task.clone() } else { format!("{task} ({})", condition.variant) },
            fault: (*text).to_owned(),
            position: sample.position,
        }
    }
}

/// It is the size that cannot be told: what was seen stands.
fn too_few(how: &str, tasks: usize, needed: usize) -> String {
    format!("How {how}? {} is too few tasks to tell: about {} would", words::number(tasks), words::roughly(needed))
}

/// What follows a count of samples, where the figure goes on to speak of a smaller number of tasks.
pub(crate) fn samples_of(samples: usize, tasks: usize, tasks_needed: Option<usize>) -> String {
    match tasks_needed {
        Some(_) if samples != tasks => format!(" samples ({})", words::counted(tasks, "task")),
        _ => String::new(),
    }
}

pub(crate) fn count_units<'a>(samples: impl Iterator<Item = &'a Observation>) -> usize {
    samples.map(|sample| sample.task.unit.as_str()).collect::<foldhash::HashSet<_>>().len()
}

/// About how many tasks would tell how often a fault occurs, if it went on at this rate. `None` where these do.
pub(crate) fn tasks_to_tell(faults: Estimate, tasks: usize) -> Option<usize> {
    let tells = |rate: Estimate| rate.high - rate.low <= WIDEST_INTERVAL || rate.low > RARE;
    if tasks >= FEWEST_TASKS && tells(faults) {
        return None;
    }
    let would_tell =
        |tasks: &usize| stats::wilson((faults.value * *tasks as f64).round() as u64, *tasks as u64).is_some_and(tells);
    (FEWEST_TASKS.max(tasks + 1)..).find(would_tell)
}

impl Scorecard {
    pub(crate) const ID: &str = "scorecard";

    pub(crate) fn new(answers: Vec<Answers>, rates: &HonestRates) -> Self {
        let answers: Vec<Answers> = answers.into_iter().filter(|answers| !answers.cells.is_empty()).collect();
        let (width, mut columns, mut rows) = (answers.len(), Vec::new(), BTreeMap::new());
        for Answers { question, cells } in answers {
            let task_set = cells[0].0.task_set.clone();
            for (condition, cell) in cells {
                let (subject, Condition { model, agent, .. }) = (condition.subject(), condition);
                let row = rows.entry((model.to_lowercase(), agent.clone()));
                let row = row.or_insert_with(|| ScorecardRow { subject, model, agent, cells: vec![None; width] });
                row.cells[columns.len()] = Some(cell);
            }
            columns.push(ScorecardColumn { question, task_set });
        }
        let mut rows: Vec<ScorecardRow> = rows.into_values().collect();
        let rate = |row: &ScorecardRow| rates.of(&row.subject).unwrap_or(-1.0);
        rows.sort_by(|a, b| rate(b).total_cmp(&rate(a)));
        let order = if rows.len() > 1 { rates.order() } else { String::new() };
        Self { columns, rows, order }
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// All its words, among which to look for terms.
    pub fn prose(&self) -> String {
        let measures = self.columns.iter().map(|column| column.question.measure.to_owned());
        let cells = self.rows.iter().flat_map(|row| row.cells.iter().flatten());
        measures.chain([self.order.clone()]).chain(cells.map(ScorecardCell::prose)).collect::<Vec<_>>().join(" ")
    }

    /// Its verdicts and figures, for CSV.
    pub(crate) fn to_table(&self) -> Table {
        let mut table = Table::new(Self::ID, "Scorecard");
        for row in &self.rows {
            let text = |cell: &ScorecardCell| Cell::text(format!("{} {}", cell.verdict, cell.figure).trim_end());
            let cells = self.columns.iter().zip(&row.cells);
            let cells = cells.map(|(column, cell)| (column.heading(), cell.as_ref().map(text).into()));
            table.push([("Model".to_owned(), Cell::label(&row.subject))].into_iter().chain(cells));
        }
        table
    }

    /// The cells of one column, each with its row.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = (&ScorecardRow, &ScorecardCell)> {
        self.rows.iter().filter_map(move |row| Some((row, row.cells[column].as_ref()?)))
    }
}

impl ScorecardColumn {
    /// `Robustness (task set: starter)`.
    pub fn heading(&self) -> String {
        match self.task_set.as_str() {
            "" => self.question.title.to_owned(),
            task_set => format!("{} (task set: {task_set})", self.question.title),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needed(faults: u64, tasks: u64) -> Option<usize> {
        tasks_to_tell(stats::wilson(faults, tasks).unwrap(), tasks as usize)
    }

    #[test]
    fn a_figure_needs_a_narrow_interval_or_a_fault_that_is_clearly_common() {
        assert_eq!([needed(0, 16), needed(6, 7), needed(10, 100)], [None; 3]);
        // With no fault in n tasks, Wilson's interval ends at 3.84 / (n + 3.84).
        assert_eq!([needed(0, 2), needed(0, 15)], [Some(16); 2]);
        assert_eq!(needed(1, 1), Some(5));
    }
}
