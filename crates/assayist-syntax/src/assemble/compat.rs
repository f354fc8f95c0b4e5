//! Other harnesses' rules for extraction, faults included.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use assayist_core::reasoning::toggles_long_string;
use assayist_core::{Compat, Language};
use regex::Regex;

use super::entry::Wanted;
use super::reply;
use crate::spec::pattern;
use crate::text::filled_lines;
use crate::{Item, ItemKind, Outline, descendants, parse};

pub(super) fn complete(wanted: &Wanted<'_>, completion: &str, peer: Compat) -> String {
    if peer == Compat::Lcb {
        return completion.trim().to_owned();
    }
    let stub = wanted.seen.filter(|_| wanted.seen_name.is_some()).unwrap_or(&wanted.task.stub);
    [stub, completion].concat()
}

pub(super) fn extract(wanted: &Wanted<'_>, reply: &str, peer: Compat) -> Option<String> {
    let code = match peer {
        Compat::Lcb => between_last_fences(reply),
        Compat::Evalplus if wanted.language() == Language::Python => sanitize(reply, wanted.name()),
        // human-eval takes no raw replies, so it has no rule to follow.
        _ => reply::extract(wanted, reply)?.code,
    };
    (!code.trim().is_empty()).then_some(code)
}

fn between_last_fences(reply: &str) -> String {
    let lines: Vec<_> = reply.split('\n').collect();
    let mut fences = (0..lines.len()).rev().filter(|&index| lines[index].contains("```"));
    fences.next().zip(fences.next()).map(|(last, previous)| lines[previous + 1..last].join("\n")).unwrap_or_default()
}

static ANSI_CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*[A-Za-z]"));

/// EvalPlus's sanitizer: the imports, and the first definition of each name that the entry point reaches.
fn sanitize(reply: &str, entry: Option<&str>) -> String {
    let reply = ANSI_CODE.replace_all(reply, "");
    let code = longest_valid_run(&reply);
    let outline = Outline::of(Language::Python, code);
    let text = |item: &Item| &code[item.range.clone()];
    let mut names = BTreeSet::new();
    let is_definition = |item: &&Item| match item.kind {
        ItemKind::Function if text(item).starts_with("def ") || text(item).starts_with("async ") => {
            has_return(text(item))
        }
        ItemKind::Function | ItemKind::Type | ItemKind::Binding => !text(item).starts_with('@'),
        ItemKind::Import | ItemKind::Statement => false,
    };
    let definitions = outline.items.iter().filter(is_definition).filter(|item| names.insert(&item.defines));
    let definitions: Vec<Item> = definitions.cloned().collect();
    let reached = entry.map_or(vec![true; definitions.len()], |entry| super::demos::reachable(&definitions, entry));
    let imports = outline.items.iter().filter(|item| item.kind == ItemKind::Import);
    let kept = imports.chain(definitions.iter().zip(reached).filter_map(|(item, reached)| reached.then_some(item)));
    let kept = kept.map(text).collect::<Vec<_>>().join("\n");
    if kept.is_empty() { code.to_owned() } else { kept }
}

fn has_return(function: &str) -> bool {
    parse(Language::Python, function)
        .is_some_and(|tree| descendants(tree.root_node()).any(|node| node.kind() == "return_statement"))
}

/// EvalPlus parses every range of lines, which takes cubic time. This parses each top-level statement, and joins
/// neighbours that are valid.
fn longest_valid_run(reply: &str) -> &str {
    let (mut best, mut best_lines) = (0..0, 1);
    let (mut start, mut lines, mut at) = (0, 0, 0);
    for statement in statements(reply) {
        let valid = valid_prefix(statement);
        lines += filled_lines(valid).count();
        if lines > best_lines {
            (best, best_lines) = (start..at + valid.len(), lines);
        }
        at += statement.len();
        if valid.len() < statement.len() {
            (start, lines) = (at, 0);
        }
    }
    &reply[best]
}

/// Splits before each line at the margin that does not continue the one above.
fn statements(reply: &str) -> Vec<&str> {
    const CONTINUATIONS: [&str; 8] = [")", "]", "}", "#", "else:", "elif ", "except", "finally:"];
    let mut found = Vec::new();
    let (mut start, mut at) = (0, 0);
    let (mut in_docstring, mut previous) = (false, "");
    for line in reply.split_inclusive('\n') {
        let continues =
            line.starts_with(char::is_whitespace) || CONTINUATIONS.iter().any(|word| line.starts_with(word));
        let is_fence = |line: &str| line.trim_start().starts_with("```");
        if !in_docstring && (is_fence(line) || is_fence(previous) || !(continues || previous.starts_with('@'))) {
            found.push(&reply[start..at]);
            start = at;
        }
        in_docstring ^= toggles_long_string(line);
        previous = line;
        at += line.len();
    }
    found.push(&reply[start..]);
    found
}

/// A statement that was cut off usually parses without its last few lines.
fn valid_prefix(statement: &str) -> &str {
    const ATTEMPTS: usize = 8;
    let is_indented = filled_lines(statement).next().is_some_and(|line| line.starts_with(char::is_whitespace));
    let is_valid = |code: &&str| {
        let lacks_body =
            filled_lines(code).last().is_some_and(|line| line.trim_end().ends_with(':') && !line.contains('#'));
        !is_indented && !lacks_body && parse(Language::Python, code).is_some_and(|tree| !tree.root_node().has_error())
    };
    let shorter = statement.rmatch_indices('\n').map(|(at, _)| &statement[..at]);
    [statement].into_iter().chain(shorter).take(ATTEMPTS).find(is_valid).unwrap_or_default()
}
