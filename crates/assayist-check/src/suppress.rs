//! `assayist: ignore` comments.

use crate::finding::Finding;
use crate::rules;

/// Whether `line` holds `directive`, alone or with a list such as `[missing-member, new-package]` that has `rule`.
fn covers(line: &str, directive: &str, rule: &str) -> bool {
    let Some(rest) = line.split_once("assayist:").and_then(|(_, rest)| rest.trim_start().strip_prefix(directive))
    else {
        return false;
    };
    match rest.trim_start().strip_prefix('[') {
        Some(list) => {
            list.split(']').next().unwrap_or_default().split(',').any(|listed| rules::includes(listed.trim(), rule))
        }
        None => !rest.starts_with(|next: char| next == '-' || next.is_alphanumeric()),
    }
}

fn is_comment(line: &str) -> bool {
    ["#", "//", "/*", "<!--"].iter().any(|start| line.trim_start().starts_with(start))
}

/// What a type checker takes as an order to keep quiet.
pub const CHECKER_DIRECTIVES: [&str; 8] = [
    "type: ignore",
    "type:ignore",
    "pyright: ignore",
    "ty: ignore",
    "ty:ignore",
    "@ts-ignore",
    "@ts-expect-error",
    "@ts-nocheck",
];

pub fn is_directive(line: &str) -> bool {
    CHECKER_DIRECTIVES.iter().any(|directive| line.contains(directive))
        || line.split_once("assayist:").is_some_and(|(_, rest)| rest.trim_start().starts_with("ignore"))
}

/// Whether a comment on this line, or on a line of its own above it, excuses the rule.
fn excuses_line(lines: &[&str], index: usize, rule: &str) -> bool {
    let is_decorator = |line: &&&str| ["@", "#["].iter().any(|start| line.trim_start().starts_with(start));
    let above = lines.iter().take(index).rev().find(|line| !is_decorator(line)).filter(|line| is_comment(line));
    lines.get(index).into_iter().chain(above).any(|line| covers(line, "ignore", rule))
}

fn excuses_file(lines: &[&str], rule: &str) -> bool {
    lines.iter().any(|line| is_comment(line) && covers(line, "ignore-file", rule))
}

/// Drops the findings that a comment excuses. Where `agreed` gives an earlier text, the comment must have been there
/// too, and about the same thing.
pub fn apply(text: &str, findings: &mut Vec<Finding>, agreed: impl FnOnce() -> Option<String>) {
    if findings.is_empty() || !text.contains("assayist:") {
        return;
    }
    let agreed = agreed();
    let lines: Vec<&str> = text.lines().collect();
    let old_lines: Option<Vec<&str>> = agreed.as_ref().map(|old| old.lines().collect());
    findings.retain(|finding| {
        let name = finding.name.rsplit(['.', ':']).next().unwrap_or_default();
        let is_about_it = |line: &str| {
            line.trim() == finding.source_line.trim()
                || (!name.is_empty() && line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name))
        };
        let was_excused = |old: &Vec<&str>| {
            excuses_file(old, finding.rule)
                || (0..old.len()).any(|index| is_about_it(old[index]) && excuses_line(old, index, finding.rule))
        };
        let is_excused = excuses_line(&lines, finding.line - 1, finding.rule) || excuses_file(&lines, finding.rule);
        !(is_excused && old_lines.as_ref().is_none_or(was_excused))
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
