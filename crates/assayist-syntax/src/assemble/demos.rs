//! Removes what only shows the answer off. A wrong example or a call of `input()` says nothing about the function.

use std::collections::{BTreeMap, BTreeSet};

use assayist_core::Language;

use super::entry::is_driver;
use super::reply::Snippet;
use super::unfenced::is_remark;
use crate::text::is_name_char;
use crate::{Item, ItemKind, spec};

/// Top-level code that uses one of these is a demonstration.
const DEMO_NAMES: [&str; 8] = ["print", "input", "exit", "unittest", "doctest", "pytest", "console", "readline"];
/// So is top-level code that reads standard input or the command line.
const INPUTS: [&str; 3] = ["stdin", ".argv", ".parse_args("];

/// The snippet without its demonstrations, if it has any. Whatever `entry` needs stays.
pub(super) fn remove(language: Language, snippet: &Snippet, entry: &str) -> Option<String> {
    let Snippet { code, outline } = snippet;
    let items = &outline.items;
    let root = outline.function(entry).and_then(|function| function.owner.as_deref()).unwrap_or(entry);
    let needed = reachable(items, root);
    let needed_bindings = items.iter().zip(&needed).filter(|(item, needed)| **needed && item.kind == ItemKind::Binding);
    let needed_variables: BTreeSet<_> = needed_bindings.flat_map(|(item, _)| &item.defines).collect();
    let mut marks_demo: BTreeSet<&str> =
        DEMO_NAMES.into_iter().filter(|name| !outline.defines(name)).chain([root]).collect();
    let mut is_demo = vec![false; items.len()];
    for (index, item) in items.iter().enumerate().filter(|(index, _)| !needed[*index]) {
        let sets_up = sets_up(&code[item.range.clone()], root, entry);
        let marks =
            || item.uses.iter().filter(|name| marks_demo.contains(name.as_str()) && !(sets_up && *name == root));
        let uses_marked = marks().next().is_some();
        let uses_entry = || item.uses.contains(root) && !sets_up;
        is_demo[index] = match item.kind {
            ItemKind::Import => false,
            ItemKind::Function | ItemKind::Type => {
                (uses_marked || item.defines.contains("main")) && item.defines.iter().any(|name| is_driver(name))
            }
            ItemKind::Binding | ItemKind::Statement => {
                // A loop that fills the answer's table may also print its progress.
                let only_prints = marks().all(|name| name == "print");
                let prepares = only_prints && item.uses.iter().any(|name| needed_variables.contains(name));
                let reads_input = INPUTS.iter().any(|sign| code[item.range.clone()].contains(sign));
                spec(language).runs_statements
                    && ((uses_marked && !prepares) || reads_input || is_remark(&code[item.range.clone()]))
            }
        };
        // In code that does not parse, the top level cannot be told from the rest.
        is_demo[index] &= !outline.is_broken;
        if is_demo[index] || uses_entry() {
            marks_demo.extend(item.defines.iter().map(String::as_str));
        }
    }
    if language == Language::Python {
        mark_imports_of_demos(items, &mut is_demo);
    }
    is_demo.contains(&true).then(|| {
        let (mut kept, mut from) = (String::new(), 0);
        for (item, _) in items.iter().zip(is_demo).filter(|(_, is_demo)| *is_demo) {
            kept += &code[from..item.range.start];
            from = code.len() - code[item.range.end..].trim_start_matches([';', ' ']).len();
        }
        kept + &code[from..]
    })
}

/// Whether `code` only reaches into `root`, as in `fib.cache = {}` or `Solution.build()`, and never runs the answer.
fn sets_up(code: &str, root: &str, entry: &str) -> bool {
    let mut mentions = code.match_indices(root).map(|(at, _)| (&code[..at], &code[at + root.len()..]));
    mentions.all(|(before, after)| match after.strip_prefix('.') {
        _ if before.ends_with(is_name_char) || after.starts_with(is_name_char) => true,
        Some(member) => {
            ![entry, "call", "apply"].contains(&member.split(|c| !is_name_char(c)).next().unwrap_or_default())
        }
        None => false,
    })
}

/// Whether a top-level item prints, reads input or runs tests.
pub(super) fn talks(item: &Item, text: &str) -> bool {
    DEMO_NAMES.iter().any(|name| item.uses.contains(*name)) || INPUTS.iter().any(|sign| text.contains(sign))
}

/// For each item, whether `root` depends on it.
pub(super) fn reachable(items: &[Item], root: &str) -> Vec<bool> {
    let mut definers: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, item) in items.iter().enumerate() {
        for name in &item.defines {
            definers.entry(name).or_default().push(index);
        }
    }
    let mut needed = vec![false; items.len()];
    let mut pending = vec![root];
    while let Some(name) = pending.pop() {
        for index in definers.remove(name).unwrap_or_default() {
            if !std::mem::replace(&mut needed[index], true) {
                pending.extend(items[index].uses.iter().map(String::as_str));
            }
        }
    }
    needed
}

/// A test framework that only the demonstrations use need not be installed.
fn mark_imports_of_demos(items: &[Item], is_demo: &mut [bool]) {
    let used_by = |demos: bool| -> BTreeSet<&String> {
        items.iter().zip(&*is_demo).filter(|(_, is_demo)| **is_demo == demos).flat_map(|(item, _)| &item.uses).collect()
    };
    let (by_demos, by_rest) = (used_by(true), used_by(false));
    for (item, is_demo) in items.iter().zip(is_demo).filter(|(item, _)| item.kind == ItemKind::Import) {
        let is_used = |names: &BTreeSet<&String>| item.defines.iter().any(|name| names.contains(name));
        *is_demo = is_used(&by_demos) && !is_used(&by_rest);
    }
}
