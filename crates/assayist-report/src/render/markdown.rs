//! GitHub-flavoured Markdown.

use super::View;
use super::text::printable;
use crate::{Report, Table};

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

pub fn markdown_report(report: &Report) -> String {
    let mut parts = vec![format!("# assayist report\n\n{}.\n", escape(&report.extent()))];
    let findings: Vec<&String> = report.findings().map(|finding| &finding.text).collect();
    for (title, sentences) in [("Findings", findings), ("Caveats", report.caveats.iter().collect())] {
        let items: String = sentences.iter().map(|text| format!("- {}\n", markdown_sentence(text))).collect();
        parts.extend((!items.is_empty()).then(|| format!("## {title}\n\n{items}")));
    }
    for section in &report.sections {
        parts.push(format!("## {}\n", escape(&section.title)));
        parts.extend(section.tables.iter().map(Table::to_markdown));
    }
    parts.join("\n")
}
