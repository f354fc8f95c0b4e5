//! LaTeX tables in the booktabs style.

use super::View;
use super::text::printable;
use crate::{Report, Table};

/// About as many as a page holds. A longer table goes on in another float.
const ROWS_A_PAGE: usize = 45;

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut previous = ' ';
    for letter in printable(text).chars() {
        match letter {
            '\\' => escaped += "\\textbackslash{}",
            '~' => escaped += "\\textasciitilde{}",
            '^' => escaped += "\\textasciicircum{}",
            '`' => escaped += "\\textasciigrave{}",
            '–' => escaped += "--",
            '<' | '>' | '|' => escaped.extend(['$', letter, '$']),
            '-' if matches!(previous, ' ' | '(') => escaped += "$-$",
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', letter]),
            // At the start of a row, these would be read as options of the line break before it.
            '[' | ']' | '*' => escaped.extend(['{', letter, '}']),
            _ => escaped.push(letter),
        }
        previous = letter;
    }
    escaped
}

fn latex_table(table: &Table) -> String {
    let view = View::new(table);
    let alignment: String = view.columns.iter().map(|column| if column.numeric { 'r' } else { 'l' }).collect();
    let lines: Vec<String> =
        view.aligned(escape).iter().map(|line| format!("    {} \\\\\n", line.join(" & "))).collect();
    let (titles, caption) = (&lines[0], escape(&view.caption));
    let label: String =
        table.id.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' }).collect();
    let float = |(page, rows): (usize, &[String])| {
        let heading = match page {
            0 => format!("\\caption{{{caption}. {}}}\n  \\label{{tab:{label}}}", escape(&table.note.replace('`', ""))),
            _ => format!("\\caption{{{caption}, continued.}}"),
        };
        format!(
            "\\begin{{table}}[htbp]\n  \\centering\\small\n  {heading}\n  \\begin{{adjustbox}}{{max width=\\linewidth}}\n  \
             \\begin{{tabular}}{{{alignment}}}\n    \\toprule\n{titles}    \\midrule\n{}    \\bottomrule\n  \
             \\end{{tabular}}\n  \\end{{adjustbox}}\n\\end{{table}}\n",
            rows.concat(),
        )
    };
    lines[1..].chunks(ROWS_A_PAGE).enumerate().map(float).collect::<Vec<_>>().join("\n")
}

pub fn latex_report(report: &Report) -> String {
    let sentences = report.findings().map(|finding| &finding.text).chain(&report.caveats);
    let comments: String = sentences.map(|text| format!("% {}\n", printable(text))).collect();
    let heading = format!("% Needs \\usepackage{{booktabs,adjustbox}}.\n{comments}");
    [heading].into_iter().chain(report.tables().map(latex_table)).collect::<Vec<_>>().join("\n")
}
