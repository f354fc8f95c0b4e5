//! The data of the task by model by variant grid.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::details::{CHUNK_ROWS, Details};
use crate::hooks::{Hooks, Status, Tone};
use crate::{Group, Observation, Results};

/// How much of each task's prompt the search box looks through.
const SEARCHED_CHARACTERS: usize = 1000;

#[derive(Serialize)]
pub struct Grids<'a> {
    statuses: Vec<Status>,
    grids: Vec<Grid<'a>>,
    chunk_rows: usize,
    detailed_rows: usize,
}

/// One task set of one study.
#[derive(Serialize)]
struct Grid<'a> {
    title: String,
    tasks: Vec<&'a str>,
    prompts: Vec<String>,
    columns: Vec<Column>,
    /// Four numbers a sample: its task, column, status and position.
    samples: Vec<usize>,
}

#[derive(Serialize)]
struct Column {
    subject: String,
    wording: String,
    /// The column that this one's flips are against.
    original: Option<usize>,
}

#[derive(Default)]
struct Statuses {
    hooks: Hooks,
    list: Vec<Status>,
    places: HashMap<Status, usize>,
    /// A sample with tests has the status of its outcome.
    by_outcome: Vec<(&'static str, usize)>,
}

impl Statuses {
    fn place_of(&mut self, sample: &Observation) -> usize {
        let outcome = sample.outcome_id();
        if let Some((_, place)) = self.by_outcome.iter().find(|(known, _)| Some(*known) == outcome) {
            return *place;
        }
        let place = *self.places.entry(status(sample, &self.hooks)).or_insert_with_key(|status| {
            self.list.push(status.clone());
            self.list.len() - 1
        });
        self.by_outcome.extend(outcome.map(|outcome| (outcome, place)));
        place
    }
}

fn status(sample: &Observation, hooks: &Hooks) -> Status {
    let Some(outcome) = sample.outcome_id() else {
        let untested = || Status { label: "no tests".to_owned(), tone: Tone::Neutral };
        return (hooks.status)(sample).unwrap_or_else(untested);
    };
    let tone = sample.decided_score().map_or(Tone::Neutral, |score| if score > 0.0 { Tone::Good } else { Tone::Bad });
    Status { label: outcome.replace('_', " "), tone }
}

pub fn grids(results: &Results) -> Grids<'_> {
    let mut statuses = Statuses { hooks: results.hooks, ..Statuses::default() };
    let grids = results.scopes().map(|scope| grid(scope, &mut statuses)).collect();
    let detailed_rows = results.details.as_ref().map_or(0, Details::rows);
    Grids { statuses: statuses.list, grids, chunk_rows: CHUNK_ROWS, detailed_rows }
}

/// Whether tasks with one seed can share a row, as the frames of one task do, without two of them meeting in a cell.
fn seeds_make_rows(scope: &[Group]) -> bool {
    scope.iter().all(|group| {
        let mut seen = HashSet::default();
        group.tasks().all(|samples| seen.insert(&samples[0].task.unit))
    })
}

fn grid<'a>(scope: &'a [Group], statuses: &mut Statuses) -> Grid<'a> {
    let by_seed = seeds_make_rows(scope);
    let row_name = |sample: &'a Observation| if by_seed { sample.task.unit.as_str() } else { sample.task.id.as_str() };
    let mut rows = HashMap::<&str, (usize, &str)>::default();
    let mut samples = Vec::new();
    for (column, group) in scope.iter().enumerate() {
        for sample in &group.samples {
            let next_row = rows.len();
            let (row, prompt) = rows.entry(row_name(sample)).or_insert((next_row, ""));
            if prompt.is_empty() {
                *prompt = &sample.prompt.text;
            }
            samples.extend([*row, column, statuses.place_of(sample), sample.position]);
        }
    }
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|(_, (row, _))| *row);
    let column = |group: &Group| {
        let original = group.condition.original();
        let place = scope.binary_search_by(|other| other.condition.as_ref().cmp(&original));
        Column {
            subject: group.condition.subject(),
            wording: group.condition.wording(),
            original: place.ok().filter(|_| !group.condition.is_original()),
        }
    };
    Grid {
        title: scope[0].condition.scope(),
        tasks: rows.iter().map(|(task, _)| *task).collect(),
        prompts: rows.iter().map(|(_, (_, prompt))| prompt.chars().take(SEARCHED_CHARACTERS).collect()).collect(),
        columns: scope.iter().map(column).collect(),
        samples,
    }
}
