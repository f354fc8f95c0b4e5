//! Plain text.

use super::View;
use super::scorecard::{self, Cells, Sentences};
use crate::{Report, Table, Term, glossary};

pub const WIDTH: usize = 100;

/// Without control characters, which could drive a terminal or break a line.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The lines of `text`, broken between words. A word longer than `width` has a line to itself.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in printable(text).split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().count() + 1 + word.chars().count() <= width) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

/// `text` wrapped to the screen, after `marker` and then indented to match.
pub fn bullet(marker: &str, text: &str) -> String {
    let line_break = format!("\n{}", " ".repeat(marker.len()));
    format!("{marker}{}\n", wrap(text, WIDTH - marker.len()).join(&line_break))
}

/// A paragraph that explains `terms`, or nothing if there are none.
pub fn explanation(indent: &str, terms: &[Term]) -> String {
    if terms.is_empty() { String::new() } else { bullet(indent, &glossary::explained(terms)) }
}

impl Table {
    /// The caption, the aligned rows and the note.
    pub fn to_text(&self) -> String {
        let view = View::new(self);
        let mut text = bullet("", &view.caption);
        for line in view.aligned(printable) {
            text += &format!("  {}\n", line.join("  ").trim_end());
        }
        if !self.note.is_empty() {
            text += &bullet("  ", &self.note);
        }
        text
    }
}

pub fn text_report(report: &Report) -> String {
    let (card, mut glossary) = (&report.scorecard, report.glossary.clone());
    let mut parts = vec![bullet("", &report.extent())];
    if !card.is_empty() {
        parts.push(scorecard::grids(card, Cells::WithVerdicts) + &bullet("", &scorecard::legend(card, true)));
        parts.push(
            scorecard::sentences(card, Sentences::All) + &explanation("", &glossary.first_used_in(&card.prose())),
        );
    }
    let findings = report.findings().map(|finding| bullet("- ", &finding.text));
    let sentences: String = findings.chain(report.caveats.iter().map(|caveat| bullet("! ", caveat))).collect();
    let terms = glossary.first_used_in(&sentences);
    parts.push(sentences + &explanation("", &terms));
    parts.extend(
        report.tables().map(|table| table.to_text() + &explanation("  ", &glossary.first_used_in_table(table))),
    );
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
