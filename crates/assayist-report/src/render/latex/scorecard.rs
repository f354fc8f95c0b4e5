//! The scorecard as one table, whose cells are short paragraphs so that all studies stand side by side.

use std::ops::Range;

use super::escape::escape;
use super::{HEADING_LINES, LINES_A_PAGE, breakable, caption_lines, captioned, length, line, ruled};
use crate::render::scorecard::legend;
use crate::{Scorecard, ScorecardCell, ScorecardRow};

/// A cell is 12 em wide, which holds about this many characters.
const CELL_WIDTH: usize = 22;
/// More would be shrunk too far to read, and go on in another float.
const MOST_COLUMNS: usize = 6;

/// A first paragraph, which may be bold, and a second.
struct Entry<'a> {
    first: &'a str,
    is_bold: bool,
    second: &'a str,
}

impl<'a> Entry<'a> {
    fn plain(first: &'a str, second: &'a str) -> Self {
        Self { first, is_bold: false, second }
    }

    fn of_cell(cell: &'a Option<ScorecardCell>) -> Self {
        match cell {
            Some(cell) => Self { first: &cell.verdict, is_bold: true, second: &cell.figure },
            None => Self::plain("Not asked.", ""),
        }
    }

    fn lines(&self) -> usize {
        length(self.first).div_ceil(CELL_WIDTH) + length(self.second).div_ceil(CELL_WIDTH)
    }

    fn latex(&self) -> String {
        let (weight, first) = (if self.is_bold { r"\bfseries " } else { "" }, breakable(self.first));
        let second = if self.second.is_empty() { String::new() } else { format!(r"\par {}", breakable(self.second)) };
        format!(r"\parbox[t]{{12em}}{{\raggedright{{{weight}{first}}}{second}\strut}}")
    }
}

fn entries<'a>(row: &'a ScorecardRow, columns: &Range<usize>) -> Vec<Entry<'a>> {
    let cells = row.cells[columns.clone()].iter().map(Entry::of_cell);
    [Entry::plain(&row.subject, "")].into_iter().chain(cells).collect()
}

/// A `tabular` for each page that the models take.
fn tabulars(card: &Scorecard, columns: Range<usize>, caption_lines: usize) -> Vec<String> {
    let heading = |at: usize| Entry::plain(&card.columns[at].heading(), card.columns[at].question.text).latex();
    let headings = line(["Model".to_owned()].into_iter().chain(columns.clone().map(heading)));
    // The headings are paragraphs too, which doubles their height.
    let room = LINES_A_PAGE.saturating_sub(2 * HEADING_LINES + caption_lines);
    let (mut pages, mut used) = (Vec::<Vec<String>>::new(), 0);
    for row in card.rows.iter().filter(|row| row.cells[columns.clone()].iter().any(Option::is_some)) {
        let entries = entries(row, &columns);
        let lines = 1 + entries.iter().map(Entry::lines).max().unwrap_or(0);
        if pages.is_empty() || used + lines > room {
            pages.push(Vec::new());
            used = 0;
        }
        used += lines;
        pages.last_mut().expect("a page was begun").push(line(entries.iter().map(Entry::latex)));
    }
    let alignment = "l".repeat(1 + columns.len());
    pages.iter().map(|rows| ruled(&alignment, &headings, &rows.join("    \\addlinespace\n"))).collect()
}

pub fn floats(card: &Scorecard) -> Vec<String> {
    let (title, notes, is_wide) = ("Scorecard", escape(&legend(card, true)), card.columns.len() > 1);
    let of_columns = |start: usize| {
        tabulars(card, start..card.columns.len().min(start + MOST_COLUMNS), caption_lines(title, &notes, is_wide))
    };
    let pages = (0..card.columns.len()).step_by(MOST_COLUMNS).flat_map(of_columns).map(|tabular| vec![tabular]);
    captioned(pages.collect(), title, &notes, Scorecard::ID, is_wide)
}
