//! Puts an answer into the gap between a task's stub and its suffix.

use assayist_core::{Language, Task};

use crate::text::{filled_lines, indent, indent_of};
use crate::{Outline, code_blocks};

pub(super) fn fill(task: &Task, middle: &str) -> String {
    [&task.stub, middle, &task.suffix].concat()
}

/// The program for a reply that gives only the missing code, or `None` if it has none.
pub(super) fn fill_from_reply(task: &Task, reply: &str) -> Option<String> {
    let blocks = code_blocks(reply);
    let middle = blocks.last().map_or(reply, |block| &reply[block.range.clone()]).trim_matches(['\r', '\n']);
    let starts_line = task.stub.ends_with('\n');
    let mut middle = match filled_lines(middle).next()? {
        first if starts_line && indent_of(first) == 0 && task.language == Language::Python => {
            indent(middle, &" ".repeat(margin_of_gap(&task.stub, first)))
        }
        _ => middle.to_owned(),
    };
    // A fence hides whether the gap ends with its line, so both are tried.
    middle.truncate(middle.trim_end_matches('\n').len());
    let [on_own_line, joined] = [fill(task, &format!("{middle}\n")), fill(task, &middle)];
    let parses = |code: &String| !Outline::of(task.language, code).is_broken;
    let suffix_starts_line = task.suffix.starts_with(['\n', '\t']) || task.suffix.starts_with("  ");
    let readings = if suffix_starts_line { [on_own_line, joined] } else { [joined, on_own_line] };
    // Without a fence, only text that parses is taken for code.
    readings.iter().find(|code| parses(code)).or(blocks.last().and(readings.first())).cloned()
}

/// How deep Python code that starts with `first` stands after `stub`.
fn margin_of_gap(stub: &str, first: &str) -> usize {
    const LEVEL: usize = 4;
    let last = filled_lines(stub).last().unwrap_or_default();
    let leaves_block = ["return", "break", "continue", "raise "].iter().any(|word| last.trim_start().starts_with(word));
    let starts_clause = ["else", "elif ", "except", "finally"].iter().any(|word| first.starts_with(word));
    if last.trim_end().ends_with(':') {
        indent_of(last) + LEVEL
    } else if leaves_block || starts_clause {
        indent_of(last).saturating_sub(LEVEL)
    } else {
        indent_of(last)
    }
}
