//! Plain text.

use super::View;
use crate::{Report, Table};

pub const WIDTH: usize = 100;

/// Without control characters, which could drive a terminal or break a line.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// `text` wrapped to the screen, after `marker` and then indented to match.
pub fn bullet(marker: &str, text: &str) -> String {
    let mut wrapped = marker.to_owned();
    let mut column = marker.len();
    for word in printable(text).split_whitespace() {
        let length = word.chars().count();
        if column > marker.len() && column + 1 + length > WIDTH {
            wrapped += &format!("\n{}", " ".repeat(marker.len()));
            column = marker.len();
        } else if column > marker.len() {
            wrapped.push(' ');
            column += 1;
        }
        wrapped += word;
        column += length;
    }
    wrapped + "\n"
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
    let findings = report.findings().map(|finding| bullet("- ", &finding.text));
    let sentences: String = findings.chain(report.caveats.iter().map(|caveat| bullet("! ", caveat))).collect();
    let parts = [bullet("", &report.extent()), sentences].into_iter().chain(report.tables().map(Table::to_text));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
