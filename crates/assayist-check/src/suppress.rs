//! `assayist: ignore` comments.

use crate::finding::Finding;

/// Whether `line` holds `directive`, alone or with a list such as `[missing-member, new-package]` that has `rule`.
fn covers(line: &str, directive: &str, rule: &str) -> bool {
    let Some(rest) = line.split_once("assayist:").and_then(|(_, rest)| rest.trim_start().strip_prefix(directive))
    else {
        return false;
    };
    match rest.trim_start().strip_prefix('[') {
        Some(list) => list.split(']').next().unwrap_or_default().split(',').any(|listed| listed.trim() == rule),
        None => !rest.starts_with(|next: char| next == '-' || next.is_alphanumeric()),
    }
}

fn is_comment(line: &str) -> bool {
    ["#", "//", "/*", "<!--"].iter().any(|start| line.trim_start().starts_with(start))
}

/// Drops the findings that a comment excuses: on their line, on a line of its own above, or for the whole file.
pub fn apply(text: &str, findings: &mut Vec<Finding>) {
    if findings.is_empty() || !text.contains("assayist:") {
        return;
    }
    let lines: Vec<&str> = text.lines().collect();
    findings.retain(|finding| {
        let is_decorator = |line: &&&str| ["@", "#["].iter().any(|start| line.trim_start().starts_with(start));
        let mut before = lines.iter().take(finding.line.saturating_sub(1)).rev();
        let above = before.find(|line| !is_decorator(line)).filter(|line| is_comment(line));
        let is_excused = covers(&finding.source_line, "ignore", finding.rule)
            || above.is_some_and(|line| covers(line, "ignore", finding.rule))
            || lines.iter().any(|line| is_comment(line) && covers(line, "ignore-file", finding.rule));
        !is_excused
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_covers_only_its_rules() {
        for (line, expected) in [
            ("x  # assayist: ignore", true),
            ("x  // assayist:ignore because", true),
            ("x  # assayist: ignore[a, rule]", true),
            ("x  # assayist: ignore [other]", false),
            ("x  # assayist: ignore-file", false),
            ("x  # assayist: ignored", false),
        ] {
            assert_eq!(covers(line, "ignore", "rule"), expected, "{line}");
        }
    }
}
