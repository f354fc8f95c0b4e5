//! LaTeX tables in the booktabs style. A table too wide for a page is set in parts, one below the other, and one too
//! long goes on in another float, so that none is shrunk out of sight.

mod escape;
mod scorecard;
mod sheet;

use std::collections::BTreeSet;

use self::escape::escape;
pub use self::escape::shows as latex_shows;
use self::sheet::{Column, Entry, Sheet};
use super::View;
use super::text::printable;
use crate::{Cell, Report, Scorecard, Table};

const PREAMBLE: &str = "% Needs \\usepackage{booktabs,graphicx}.\n";
/// In characters of `\footnotesize`, of about 3.9 points each: one column of a paper, its whole text, and a cell.
const COLUMN_WIDTH: usize = 62;
const PAGE_WIDTH: usize = 135;
const CELL_WIDTH: usize = 48;
/// A heading this short stays on one line, and a word longer than `LONGEST_WORD` may be broken anywhere.
const SHORT_HEADING: usize = 12;
const LONGEST_WORD: usize = 20;
/// A page of the `article` class holds 57, of which a short caption and the gaps between groups of rows take some.
const LINES_A_PAGE: usize = 48;
/// A part's headings and rules are about as high as this many lines.
const HEADING_LINES: usize = 5;
/// LaTeX stops with an error when too many floats wait for a page; old releases hold 18.
const FLOATS_IN_A_ROW: usize = 16;

/// As it will be printed, where a code point stands for a character.
fn length(text: &str) -> usize {
    text.chars().map(|letter| if latex_shows(letter) { 1 } else { "[U+0000]".len() }).sum()
}

/// `text` on one line if it fits `room`, and else as a paragraph with this position and alignment.
fn fitted(text: &str, room: usize, position: char, alignment: &str) -> String {
    if length(text) <= room {
        return escape(text);
    }
    // A character is about half an em wide, and a word of wide ones must fit too.
    format!(r"\parbox[{position}]{{{}em}}{{\{alignment} {}\strut}}", room / 2 + 1, breakable(text))
}

fn breakable(text: &str) -> String {
    let piece = |letters: &[String]| {
        let is_long = letters.concat().len() > LONGEST_WORD;
        letters.join(if is_long { r"\penalty500{}" } else { "" })
    };
    escape::letters(text).split_inclusive(|letter| letter == " " || letter == "-").map(piece).collect()
}

fn wrapped(text: &str) -> String {
    fitted(text, CELL_WIDTH, 't', "raggedright")
}

/// How wide something is with its heading, which wraps where it is the wider.
fn width_with(heading: &str, below: usize) -> usize {
    let longest_word = heading.split_inclusive([' ', '-']).map(length).max().unwrap_or_default();
    below.max(length(heading).min(SHORT_HEADING)).max(longest_word.min(LONGEST_WORD))
}

impl Column {
    fn width(&self) -> usize {
        let entry = |entry: &Entry| length(&entry.text) + entry.detail.as_deref().map_or(0, length) * 7 / 8;
        width_with(&self.heading, self.entries.iter().map(entry).max().unwrap_or_default().min(CELL_WIDTH))
    }

    fn latex_heading(&self) -> String {
        fitted(&self.heading, self.width(), 'b', if self.is_numeric { "raggedleft" } else { "raggedright" })
    }
}

impl Entry {
    fn latex(&self) -> String {
        let mark = match self.mark {
            Some('*') => "$^*$".to_owned(),
            mark => escape(&String::from_iter(mark)),
        };
        match &self.detail {
            None if self.text.is_empty() => "--".to_owned(),
            Some(detail) => format!(r"{}{mark} {{\scriptsize{}}}", wrapped(&self.text), escape(detail)),
            None if mark.is_empty() => wrapped(&self.text),
            None => format!(r"{}\rlap{{{mark}}}", wrapped(&self.text)),
        }
    }
}

/// Of columns side by side, each with a gap.
fn width(columns: &[Column]) -> usize {
    let of_group = |group: &[Column]| {
        let below = group.iter().map(|column| column.width() + 2).sum::<usize>() - 2;
        2 + width_with(group[0].over.last().map_or("", String::as_str), below)
    };
    columns.chunk_by(|a, b| a.over == b.over).map(of_group).sum()
}

/// Runs of columns that fit `room`. Those under one heading stay together where they can.
fn parts(columns: &[Column], room: usize, level: usize) -> Vec<&[Column]> {
    let mut parts = Vec::new();
    let (mut start, mut end) = (0, 0);
    for group in columns.chunk_by(|a, b| level < a.over.len() && a.over[level] == b.over[level]) {
        if width(&columns[start..end + group.len()]) > room {
            parts.push(&columns[start..end]);
            start = end;
        }
        end += group.len();
        if group.len() > 1 && width(group) > room {
            parts.extend(self::parts(group, room, level + 1));
            start = end;
        }
    }
    parts.push(&columns[start..end]);
    parts.retain(|part| !part.is_empty());
    parts
}

fn line(cells: impl Iterator<Item = String>) -> String {
    format!("    {} \\\\\n", cells.collect::<Vec<_>>().join(" & "))
}

/// The headings that span several columns, each with a rule below it, and then the columns' own.
fn headings(names: &[Column], columns: &[Column]) -> String {
    let mut text = String::new();
    for level in 0..columns[0].over.len() {
        let (mut cells, mut rules) = (vec![String::new(); names.len()], String::new());
        let mut before = names.len();
        for group in columns.chunk_by(|a, b| a.over[..=level] == b.over[..=level]) {
            let heading = fitted(&group[0].over[level], width(group) - 2, 'b', "centering");
            cells.push(format!(r"\multicolumn{{{}}}{{c}}{{{heading}}}", group.len()));
            rules += &format!(r"\cmidrule(lr){{{}-{}}}", before + 1, before + group.len());
            before += group.len();
        }
        text += &format!("{}    {rules}\n", line(cells.into_iter()));
    }
    text + &line(names.iter().chain(columns).map(Column::latex_heading))
}

fn tabular(names: &[Column], columns: &[Column], rows: &[usize]) -> String {
    let all = || names.iter().chain(columns);
    let alignment: String = all().map(|column| if column.is_numeric { 'r' } else { 'l' }).collect();
    let mut body = String::new();
    for (index, &row) in rows.iter().enumerate() {
        let first_name = |row: usize| &names[0].entries[row].text;
        let begins_group = |previous: usize| names.len() > 1 && first_name(row) != first_name(previous);
        let is_pooled = || names.len() == 1 && ["all", "all models"].contains(&first_name(row).as_str());
        if index > 0 && (begins_group(rows[index - 1]) || is_pooled()) {
            body += "    \\addlinespace[2pt]\n";
        }
        body += &line(all().map(|column| column.entries[row].latex()));
    }
    ruled(&alignment, &headings(names, columns), &body)
}

/// A `tabular`, shrunk if it is wider than the line.
fn ruled(alignment: &str, headings: &str, body: &str) -> String {
    format!(
        "  \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n  \\begin{{tabular}}{{{alignment}}}\n    \
         \\toprule\n{headings}    \\midrule\n{body}    \\bottomrule\n  \\end{{tabular}}}}\n"
    )
}

/// The `tabular`s of each float. The first shares its page with the caption.
fn pages(sheet: &Sheet, parts: &[&[Column]], caption_lines: usize) -> Vec<Vec<String>> {
    let (mut pages, mut used) = (Vec::<Vec<String>>::new(), 0);
    for part in parts {
        let lines = |row: usize| {
            let entries = sheet.names.iter().chain(*part).map(|column| &column.entries[row]);
            entries.map(|entry| length(&entry.text).div_ceil(CELL_WIDTH)).fold(1, usize::max)
        };
        let is_filled = |&row: &usize| parts.len() == 1 || part.iter().any(|it| !it.entries[row].text.is_empty());
        let rows: Vec<usize> = (0..part[0].entries.len()).filter(is_filled).collect();
        let mut rest = rows.as_slice();
        while !rest.is_empty() {
            let height = |rows: &[usize]| HEADING_LINES + rows.iter().map(|&row| lines(row)).sum::<usize>();
            if pages.is_empty() || used + height(rest) > LINES_A_PAGE {
                used = if pages.is_empty() { caption_lines } else { 0 };
                pages.push(Vec::new());
            }
            let fitting = (2..=rest.len()).take_while(|&count| used + height(&rest[..count]) <= LINES_A_PAGE);
            let (rows, later) = rest.split_at(fitting.last().unwrap_or(1));
            used += height(rows);
            pages.last_mut().expect("a page was begun").push(tabular(&sheet.names, part, rows));
            rest = later;
        }
    }
    pages
}

/// Studies have variants and factors of their own, so a table of several is set as one table for each.
fn floats(table: &Table) -> Vec<String> {
    let Some(column) = table.column("Study").filter(|&column| table.varies(column)) else {
        return floats_of_study(table, &table.id);
    };
    let of_study = |study: String| {
        let mut part = table.clone();
        part.retain(|row| row[column].headline() == study);
        floats_of_study(&part, format!("{} {study}", table.id).trim())
    };
    BTreeSet::from_iter(table.cells(column).map(Cell::headline)).into_iter().flat_map(of_study).collect()
}

fn floats_of_study(table: &Table, label: &str) -> Vec<String> {
    let sheet = Sheet::new(table);
    let parts = parts(&sheet.columns, PAGE_WIDTH.saturating_sub(width(&sheet.names)).max(CELL_WIDTH), 0);
    let is_wide = parts.iter().any(|part| width(&sheet.names) + width(part) > COLUMN_WIDTH);
    let title = escape(&View::new(table).caption);
    let notes = escape(sheet.notes.join(" ").replace('`', "").trim());
    let pages = pages(&sheet, &parts, caption_lines(&title, &notes, is_wide));
    captioned(pages, &title, &notes, label, is_wide)
}

/// A caption's type is a quarter wider and a quarter higher.
fn caption_lines(title: &str, notes: &str, is_wide: bool) -> usize {
    (title.len() + notes.len()) * 3 / 2 / if is_wide { PAGE_WIDTH } else { COLUMN_WIDTH }
}

/// A float for each page's `tabular`s.
fn captioned(pages: Vec<Vec<String>>, title: &str, notes: &str, label: &str, is_wide: bool) -> Vec<String> {
    let (environment, placement) = if is_wide { ("table*", "tp") } else { ("table", "htbp") };
    let label = label.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let float = |(page, tabulars): (usize, Vec<String>)| {
        let heading = match page {
            0 => format!("\\caption{{{title}. {notes}}}\n  \\label{{tab:{label}}}"),
            _ => format!("\\addtocounter{{table}}{{-1}}\\caption{{{title}, continued.}}"),
        };
        format!(
            "\\begin{{{environment}}}[{placement}]\n  \\centering\n  {heading}\n  \
             \\smallskip\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n{}\\end{{{environment}}}\n",
            tabulars.join("  \\par\\medskip\n"),
        )
    };
    pages.into_iter().enumerate().map(float).collect()
}

fn joined(floats: &[String]) -> String {
    floats.chunks(FLOATS_IN_A_ROW).map(|floats| floats.join("\n")).collect::<Vec<_>>().join("\n\\clearpage\n\n")
}

fn file<'a>(sentences: impl Iterator<Item = &'a String>, floats: &[String]) -> String {
    let comments: String = sentences.map(|text| format!("% {}\n", printable(text))).collect();
    format!("{PREAMBLE}{comments}\n{}", joined(floats))
}

impl Table {
    /// A file to `\input`, with the report's caveats as comments.
    pub fn to_latex(&self, caveats: &[String]) -> String {
        file(caveats.iter(), &floats(self))
    }
}

impl Scorecard {
    /// A file to `\input`, with the report's caveats as comments.
    pub fn to_latex(&self, caveats: &[String]) -> String {
        file(caveats.iter(), &scorecard::floats(self))
    }
}

pub fn latex_report(report: &Report) -> String {
    let all = Vec::from_iter(scorecard::floats(&report.scorecard).into_iter().chain(report.tables().flat_map(floats)));
    file(report.findings().map(|finding| &finding.text).chain(&report.caveats), &all)
}
