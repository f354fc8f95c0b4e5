//! GitHub-flavoured Markdown.

use super::text::printable;
use super::{View, scorecard};
use crate::{Report, Scorecard, ScorecardCell, ScorecardColumn, ScorecardRow, Table, Term, glossary};

/// Keeps text from becoming markup, a link or a mention.
fn escape(text: &str) -> String {
    let letters: Vec<char> = printable(text).chars().collect();
    let mut escaped = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let follows_word = at > 0 && letters[at - 1].is_alphanumeric();
        let is_inside_word = follows_word && letters.get(at + 1).is_some_and(|next| next.is_alphanumeric());
        match letter {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '@' if !follows_word => escaped += "@&#8203;",
            '_' if is_inside_word => escaped.push(letter),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// A sentence whose `backticks` stay code. Nothing is markup inside those, and the rest is escaped.
pub fn markdown_sentence(text: &str) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    if parts.len().is_multiple_of(2) || parts[1..].iter().rev().skip(1).any(|part| part.is_empty()) {
        return escape(text);
    }
    let marked = parts.iter().enumerate().map(|(at, part)| if at % 2 == 1 { printable(part) } else { escape(part) });
    marked.collect::<Vec<_>>().join("`")
}

impl Table {
    pub fn to_markdown(&self) -> String {
        let view = View::new(self);
        let mut lines = view.aligned(escape);
        let rules = view.columns.iter().zip(&lines[0]).map(|(column, title)| {
            "-".repeat(title.chars().count().max(3) - 1) + if column.numeric { ":" } else { "-" }
        });
        lines.insert(1, rules.collect());
        let rows: String = lines.iter().map(|line| format!("| {} |\n", line.join(" | "))).collect();
        let note = if self.note.is_empty() { String::new() } else { format!("\n{}\n", markdown_sentence(&self.note)) };
        format!("### {}\n\n{rows}{note}", escape(&view.caption))
    }
}

fn scorecard_table(card: &Scorecard) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let heading = |column: &ScorecardColumn| format!("{}: {}", escape(&column.heading()), column.question.text);
    let mut text = line(["Model".to_owned()].into_iter().chain(card.columns.iter().map(heading)).collect());
    text += &line(vec!["---".to_owned(); 1 + card.columns.len()]);
    for row in &card.rows {
        let shown = |cell: &Option<ScorecardCell>| match cell {
            Some(cell) if cell.figure.is_empty() => format!("**{}**", escape(&cell.verdict)),
            Some(cell) => format!("**{}** · {}", escape(&cell.verdict), escape(&cell.figure)),
            None => "Not asked.".to_owned(),
        };
        text += &line([escape(&row.subject)].into_iter().chain(row.cells.iter().map(shown)).collect());
    }
    text
}

fn scorecard_sentences(card: &Scorecard, column: usize) -> String {
    let item = |(row, cell): (&ScorecardRow, &ScorecardCell)| {
        format!("- **{}**: {}\n", escape(&row.subject), markdown_sentence(&scorecard::with_examples(cell)))
    };
    format!("### {}\n\n{}", escape(&card.columns[column].heading()), card.cells(column).map(item).collect::<String>())
}

fn explanation(terms: Vec<Term>) -> Option<String> {
    (!terms.is_empty()).then(|| format!("> {}\n", markdown_sentence(&glossary::explained(&terms))))
}

pub fn markdown_report(report: &Report) -> String {
    let (card, mut glossary) = (&report.scorecard, report.glossary.clone());
    let mut parts = vec![format!("# assayist report\n\n{}.\n", escape(&report.extent()))];
    if !card.is_empty() {
        let legend = markdown_sentence(&scorecard::legend(card, true));
        parts.push(format!("## Scorecard\n\n{}\n{legend}\n", scorecard_table(card)));
        parts.extend(explanation(glossary.first_used_in(&card.prose())));
        parts.extend((0..card.columns.len()).map(|column| scorecard_sentences(card, column)));
    }
    let findings: Vec<&String> = report.findings().map(|finding| &finding.text).collect();
    for (title, sentences) in [("Findings", findings), ("Caveats", report.caveats.iter().collect())] {
        let items: String = sentences.iter().map(|text| format!("- {}\n", markdown_sentence(text))).collect();
        parts.extend((!items.is_empty()).then(|| format!("## {title}\n\n{items}")));
        parts.extend(explanation(sentences.iter().flat_map(|text| glossary.first_used_in(text)).collect()));
    }
    for section in &report.sections {
        parts.push(format!("## {}\n", escape(&section.title)));
        for table in &section.tables {
            parts.push(table.to_markdown());
            parts.extend(explanation(glossary.first_used_in_table(table)));
        }
    }
    parts.join("\n")
}
