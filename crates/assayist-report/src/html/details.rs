//! The long texts of each sample, compressed as they arrive.

use assayist_core::{Edit, Failure, Language, ResultRow};
use rayon::prelude::*;
use serde::Serialize;

use crate::Note;

/// A sample's chunk is its position over this.
pub const CHUNK_ROWS: usize = 128;
/// Past this, a browser is slow to open the page, and later samples keep only their verdicts.
const MOST_PACKED_BYTES: usize = 64 << 20;
const MOST_WAITING_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Details {
    packed: Vec<String>,
    packed_bytes: usize,
    /// Chunks of JSON Lines. The last may not be full yet.
    waiting: Vec<Vec<u8>>,
    rows: usize,
}

#[derive(Serialize)]
struct Detail<'a> {
    task_id: &'a str,
    language: Language,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    prompt: Vec<Piece<'a>>,
    #[serde(skip_serializing_if = "str::is_empty")]
    response: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    reasoning: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    code: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    result: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<&'a Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finish_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base_passed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    known_issue: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Note>,
}

/// A stretch of the prompt, with what stood there before where an edit made it.
#[derive(Debug, PartialEq, Serialize)]
struct Piece<'a> {
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'a str>,
}

/// An edit that overlaps another, or does not fit the prompt, is not marked.
fn pieces<'a>(prompt: &'a str, edits: &'a [Edit]) -> Vec<Piece<'a>> {
    let unchanged = |text: &'a str| (!text.is_empty()).then_some(Piece { text, before: None, kind: None });
    let mut in_order: Vec<&Edit> = edits.iter().collect();
    in_order.sort_by_key(|edit| (edit.start, edit.end));
    let (mut pieces, mut done) = (Vec::new(), 0);
    for edit in in_order {
        if let (Some(gap), Some(text)) = (prompt.get(done..edit.start), prompt.get(edit.start..edit.end)) {
            pieces.extend(unchanged(gap));
            pieces.push(Piece { text, before: Some(&edit.before), kind: Some(&edit.kind) });
            done = edit.end;
        }
    }
    pieces.extend(unchanged(&prompt[done..]));
    pieces
}

impl Details {
    pub fn push(&mut self, row: &ResultRow, notes: Vec<Note>) {
        if self.rows.is_multiple_of(CHUNK_ROWS) {
            if self.waiting.iter().map(Vec::len).sum::<usize>() > MOST_WAITING_BYTES {
                self.pack();
            }
            if self.packed_bytes > MOST_PACKED_BYTES {
                return;
            }
            self.waiting.push(Vec::new());
        }
        let Some(chunk) = self.waiting.last_mut() else { return };
        let detail = Detail {
            task_id: &row.task_id,
            language: row.language.unwrap_or_default(),
            prompt: pieces(&row.prompt, &row.edits),
            response: &row.response,
            reasoning: &row.reasoning,
            code: &row.code,
            result: &row.result,
            failure: row.failure.as_deref(),
            finish_reason: row.finish_reason.as_deref(),
            base_passed: row.base_passed,
            known_issue: row.known_issue.as_deref(),
            notes,
        };
        serde_json::to_writer(&mut *chunk, &detail).expect("writing to memory cannot fail");
        chunk.push(b'\n');
        self.rows += 1;
    }

    pub fn pack(&mut self) {
        let packed: Vec<String> = self.waiting.par_drain(..).map(|chunk| super::pack(&chunk)).collect();
        self.packed_bytes += packed.iter().map(String::len).sum::<usize>();
        self.packed.extend(packed);
    }

    pub fn chunks(&self) -> &[String] {
        &self.packed
    }

    /// How many samples, from the first on, have their texts kept.
    pub fn rows(&self) -> usize {
        self.rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_are_marked_by_byte_and_broken_ones_are_passed_over() {
        let edit = |start, end| Edit { start, end, before: "x".into(), after: String::new(), kind: "typo".into() };
        let edits = [edit(7, 7), edit(3, 6), edit(4, 5), edit(1, 2), edit(90, 99)];
        let marked: Vec<_> =
            pieces("é big cat", &edits).iter().map(|piece| (piece.text, piece.before.is_some())).collect();
        assert_eq!(marked, [("é ", false), ("big", true), (" ", false), ("", true), ("cat", false)]);
    }
}
