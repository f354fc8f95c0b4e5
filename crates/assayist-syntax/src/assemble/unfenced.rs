//! Code that stands in a reply with nothing to mark it.

use std::sync::LazyLock;

use regex::Regex;

use crate::spec::pattern;

/// A line at the margin that reads as a sentence, a list item or other Markdown.
static PROSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:\s*```|\*\*|[-*] |[0-9]+\. |`|\[/?[A-Z]+\]|</?[a-z|]|[A-Z][A-Za-z']*(?:[,!.:]? [A-Za-z`'(]|[.!:]\s*$))",
    )
});

/// The stretches of `reply` between lines of prose.
pub(super) fn stretches(reply: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let (mut start, mut at) = (0, 0);
    let mut in_docstring = false;
    for line in reply.split_inclusive('\n') {
        let is_code = in_docstring || line.trim_end().ends_with([';', '{']) || !PROSE.is_match(line);
        if is_code {
            in_docstring ^= (line.matches("\"\"\"").count() + line.matches("'''").count()) % 2 == 1;
        } else {
            found.push(&reply[start..at]);
            start = at + line.len();
        }
        at += line.len();
    }
    found.push(&reply[start..]);
    found.retain(|stretch| !stretch.trim().is_empty());
    found
}
