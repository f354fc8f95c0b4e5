//! LaTeX tables in the booktabs style. A table too wide for a page is set in parts, one below the other, and one too
//! long goes on in another float, so that none is shrunk out of sight.

mod escape;
mod sheet;

use self::escape::escape;
pub use self::escape::shows as latex_shows;
use self::sheet::{Column, Entry, Sheet};
use super::View;
use super::text::printable;
use crate::{Report, Table};

const PREAMBLE: &str = "% Needs \\usepackage{booktabs,graphicx}.\n";
/// In characters of `\footnotesize`, of about 4.2 points each: one column of a paper, its whole text, and a cell.
const COLUMN_WIDTH: usize = 60;
const PAGE_WIDTH: usize = 115;
const CELL_WIDTH: usize = 40;
/// About as many as a page holds below a caption.
const LINES_A_PAGE: usize = 45;
/// A part's headings and rules are about as high as this many lines.
const HEADING_LINES: usize = 5;
/// LaTeX stops with an error when too many floats wait for a page; old releases hold 18.
const FLOATS_IN_A_ROW: usize = 16;

/// As it will be printed, where a code point stands for a character.
fn length(text: &str) -> usize {
    text.chars().map(|letter| if latex_shows(letter) { 1 } else { "[U+0000]".len() }).sum()
}

/// Text too long for a cell wraps, if need be inside a word.
fn wrapped(text: &str) -> String {
    if length(text) <= CELL_WIDTH {
        return escape(text);
    }
    let word = |word: &[String]| word.chunks(4).map(<[String]>::concat).collect::<Vec<_>>().join(r"\penalty500{}");
    let letters = escape::letters(text);
    let words = letters.split_inclusive(|letter| letter == " ");
    let breakable: String = words.map(|it| if it.concat().len() > 20 { word(it) } else { it.concat() }).collect();
    format!(r"\parbox[t]{{20em}}{{\raggedright {breakable}\strut}}")
}

impl Entry {
    fn latex(&self) -> String {
        let mark = match self.mark {
            Some('*') => "$^*$".to_owned(),
            mark => escape(&String::from_iter(mark)),
        };
        match &self.detail {
            Some(detail) => format!(r"{}{mark} {{\scriptsize{}}}", wrapped(&self.text), escape(detail)),
            None if mark.is_empty() => wrapped(&self.text),
            None => format!(r"{}\rlap{{{mark}}}", wrapped(&self.text)),
        }
    }
}

/// Of columns side by side, with the gaps between them.
fn width(columns: &[Column]) -> usize {
    let of_column = |column: &Column| {
        let entry = |entry: &Entry| length(&entry.text) + entry.detail.as_deref().map_or(0, length) * 7 / 8;
        2 + column.entries.iter().map(entry).fold(length(&column.heading), usize::max).min(CELL_WIDTH)
    };
    let of_group = |group: &[Column]| {
        let heading = group[0].over.last().map_or(0, |heading| 2 + length(heading).min(CELL_WIDTH));
        group.iter().map(of_column).sum::<usize>().max(heading)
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
            cells.push(format!(r"\multicolumn{{{}}}{{c}}{{{}}}", group.len(), wrapped(&group[0].over[level])));
            rules += &format!(r"\cmidrule(lr){{{}-{}}}", before + 1, before + group.len());
            before += group.len();
        }
        text += &format!("{}    {rules}\n", line(cells.into_iter()));
    }
    text + &line(names.iter().chain(columns).map(|column| escape(&column.heading)))
}

fn tabular(names: &[Column], columns: &[Column], rows: &[usize]) -> String {
    let all = || names.iter().chain(columns);
    let alignment: String = all().map(|column| if column.is_numeric { 'r' } else { 'l' }).collect();
    let mut body = String::new();
    for (index, &row) in rows.iter().enumerate() {
        let first_name = |row: usize| &names[0].entries[row].text;
        if index > 0 && names.len() > 1 && first_name(row) != first_name(rows[index - 1]) {
            body += "    \\addlinespace[2pt]\n";
        }
        body += &line(all().map(|column| column.entries[row].latex()));
    }
    format!(
        "  \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n  \\begin{{tabular}}{{{alignment}}}\n    \
         \\toprule\n{}    \\midrule\n{body}    \\bottomrule\n  \\end{{tabular}}}}\n",
        headings(names, columns)
    )
}

/// The `tabular`s of each float.
fn pages(sheet: &Sheet, parts: &[&[Column]]) -> Vec<Vec<String>> {
    let (mut pages, mut used) = (Vec::<Vec<String>>::new(), LINES_A_PAGE);
    for part in parts {
        let lines = |row: usize| {
            let entries = sheet.names.iter().chain(*part).map(|column| &column.entries[row]);
            entries.map(|entry| length(&entry.text).div_ceil(CELL_WIDTH)).fold(1, usize::max)
        };
        let is_filled = |&row: &usize| parts.len() == 1 || part.iter().any(|it| !it.entries[row].text.is_empty());
        let rows: Vec<usize> = (0..part[0].entries.len()).filter(is_filled).collect();
        let mut height = 0;
        let runs = rows.chunk_by(|_, &next| {
            height += lines(next);
            let fits = height < LINES_A_PAGE;
            height *= usize::from(fits);
            fits
        });
        for rows in runs {
            let height = HEADING_LINES + rows.iter().map(|&row| lines(row)).sum::<usize>();
            if used + height > LINES_A_PAGE {
                pages.push(Vec::new());
                used = 0;
            }
            used += height;
            pages.last_mut().expect("a page was begun").push(tabular(&sheet.names, part, rows));
        }
    }
    pages
}

fn floats(table: &Table) -> Vec<String> {
    let sheet = Sheet::new(table);
    let parts = parts(&sheet.columns, PAGE_WIDTH.saturating_sub(width(&sheet.names)).max(CELL_WIDTH), 0);
    let is_wide = parts.iter().any(|part| width(&sheet.names) + width(part) > COLUMN_WIDTH);
    let (environment, placement) = if is_wide { ("table*", "tp") } else { ("table", "htbp") };
    let title = escape(&View::new(table).caption);
    let notes = escape(sheet.notes.join(" ").replace('`', "").trim());
    let label = table.id.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let float = |(page, tabulars): (usize, Vec<String>)| {
        let heading = match page {
            0 => format!("\\caption{{{title}. {notes}}}\n  \\label{{tab:{label}}}"),
            _ => format!("\\caption{{{title}, continued.}}"),
        };
        format!(
            "\\begin{{{environment}}}[{placement}]\n  \\centering\n  {heading}\n  \
             \\smallskip\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n{}\\end{{{environment}}}\n",
            tabulars.join("  \\par\\medskip\n"),
        )
    };
    pages(&sheet, &parts).into_iter().enumerate().map(float).collect()
}

fn joined(floats: &[String]) -> String {
    floats.chunks(FLOATS_IN_A_ROW).map(|floats| floats.join("\n")).collect::<Vec<_>>().join("\n\\clearpage\n\n")
}

impl Table {
    /// A file to `\input`.
    pub fn to_latex(&self) -> String {
        format!("{PREAMBLE}\n{}", joined(&floats(self)))
    }
}

pub fn latex_report(report: &Report) -> String {
    let sentences = report.findings().map(|finding| &finding.text).chain(&report.caveats);
    let comments: String = sentences.map(|text| format!("% {}\n", printable(text))).collect();
    format!("{PREAMBLE}{comments}\n{}", joined(&Vec::from_iter(report.tables().flat_map(floats))))
}
