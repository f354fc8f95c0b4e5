//! The data that the script draws from: a grid of tasks by model and wording for each task set.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::details::{CHUNK_ROWS, Details};
use super::scorecard::{self, Examples};
use super::standing::Standing;
use crate::{Group, Observation, Report, Term};

/// How much of each task's prompt the search box looks through, unless asked to look at all texts.
const SEARCHED_CHARACTERS: usize = 1000;

#[derive(Serialize)]
pub struct Data<'a> {
    standings: Vec<Standing<'a>>,
    grids: Vec<Grid<'a>>,
    examples: Vec<Examples<'a>>,
    terms: &'a [Term],
    chunk_rows: usize,
    detailed_rows: usize,
}

/// One task set of one study.
#[derive(Serialize)]
struct Grid<'a> {
    title: String,
    tasks: Vec<&'a str>,
    /// For each row, what search finds it by.
    texts: Vec<String>,
    columns: Vec<Column>,
    /// Four numbers a sample: its row, column, standing and position.
    samples: Vec<usize>,
}

#[derive(Serialize)]
struct Column {
    subject: String,
    wording: String,
    /// The column that this one's flips are against.
    original: Option<usize>,
    /// The terms in its wording, by their places among all terms.
    terms: Vec<usize>,
}

struct Row<'a> {
    index: usize,
    task_ids: Vec<&'a str>,
    prompt: &'a str,
}

/// Each standing that some sample has, with its place.
type Standings<'a> = HashMap<Standing<'a>, usize>;

pub fn data(report: &Report) -> Data<'_> {
    let mut standings = Standings::default();
    let grids = report.results.scopes().map(|scope| grid(scope, report, &mut standings)).collect();
    let mut standings = Vec::from_iter(standings);
    standings.sort_by_key(|(_, place)| *place);
    Data {
        standings: standings.into_iter().map(|(standing, _)| standing).collect(),
        grids,
        examples: scorecard::examples(&report.scorecard),
        terms: report.glossary.terms(),
        chunk_rows: CHUNK_ROWS,
        detailed_rows: report.results.details.as_ref().map_or(0, Details::rows),
    }
}

/// Whether tasks with one seed can share a row, as the frames of one task do, without two of them meeting in a cell.
fn seeds_make_rows(scope: &[Group]) -> bool {
    scope.iter().all(|group| {
        let mut seen = HashSet::default();
        group.tasks().all(|samples| seen.insert(&samples[0].task.unit))
    })
}

fn grid<'a>(scope: &'a [Group], report: &Report, standings: &mut Standings<'a>) -> Grid<'a> {
    let by_seed = seeds_make_rows(scope);
    let row_name = |sample: &'a Observation| if by_seed { sample.task.unit.as_str() } else { sample.task.id.as_str() };
    let mut rows = HashMap::<&str, Row<'a>>::default();
    let mut samples = Vec::new();
    for (column, group) in scope.iter().enumerate() {
        for sample in &group.samples {
            let (name, index) = (row_name(sample), rows.len());
            let row = rows.entry(name).or_insert_with(|| Row { index, task_ids: vec![name], prompt: "" });
            if row.prompt.is_empty() {
                row.prompt = &sample.prompt.text;
            }
            if !row.task_ids.contains(&sample.task.id.as_str()) {
                row.task_ids.push(&sample.task.id);
            }
            let next_place = standings.len();
            let standing = *standings.entry(Standing::of(sample, &report.results.hooks)).or_insert(next_place);
            samples.extend([row.index, column, standing, sample.position]);
        }
    }
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|(_, row)| row.index);
    let text = |row: &Row<'_>| {
        let start: String = row.prompt.chars().take(SEARCHED_CHARACTERS).collect();
        format!("{}\n{start}", row.task_ids.join("\n"))
    };
    Grid {
        title: Some(scope[0].condition.scope())
            .filter(|title| !title.is_empty())
            .unwrap_or_else(|| "Unnamed tasks".to_owned()),
        tasks: rows.iter().map(|(name, _)| *name).collect(),
        texts: rows.iter().map(|(_, row)| text(row)).collect(),
        columns: scope.iter().map(|group| column(group, scope, report)).collect(),
        samples,
    }
}

fn column(group: &Group, scope: &[Group], report: &Report) -> Column {
    let (original, wording) = (group.condition.original(), group.condition.wording());
    let place = scope.binary_search_by(|other| other.condition.as_ref().cmp(&original));
    let used = report.glossary.clone().first_used_in(&format!("`{wording}`"));
    let terms = report.glossary.terms().iter().enumerate().filter(|(_, term)| used.contains(term));
    Column {
        subject: group.condition.subject(),
        wording,
        original: place.ok().filter(|_| !group.condition.is_original()),
        terms: terms.map(|(place, _)| place).collect(),
    }
}
