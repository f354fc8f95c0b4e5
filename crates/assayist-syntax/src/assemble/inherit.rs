//! Gives the answer what it takes for granted: the prompt's imports and helpers, and definitions in other blocks.

use std::collections::{BTreeMap, BTreeSet};

use assayist_core::Language;

use super::demos::talks;
use super::entry::{Wanted, is_driver};
use super::reply::Snippet;
use super::stub::Stub;
use crate::text::{filled_lines, indent};
use crate::{Item, ItemKind, spec};

/// An item with its text.
#[derive(Clone, Copy)]
struct Part<'a> {
    item: &'a Item,
    text: &'a str,
}

/// A part of the prompt or of another block.
struct Offer<'a> {
    part: Part<'a>,
    /// The block, for code that runs as a step towards the answer.
    step: Option<usize>,
}

/// Whether a block is a draft of the answer, and not a step towards it.
fn is_rival(wanted: &Wanted<'_>, snippet: &Snippet, entry: Option<&str>) -> bool {
    let prints = || spec(wanted.language()).prints.iter().any(|sign| snippet.code.contains(sign));
    entry.map_or_else(prints, |entry| snippet.outline.defines(entry))
}

fn parts<'a>(code: &'a str, items: &'a [Item]) -> impl Iterator<Item = Part<'a>> {
    items.iter().filter(|item| !item.is_broken).map(|item| Part { item, text: &code[item.range.clone()] })
}

/// The whole program for `answer`, given the reply's snippets `before` and `after` it.
pub(super) fn complete(
    wanted: &Wanted<'_>,
    answer: &Snippet,
    entry: Option<&str>,
    before: &[Snippet],
    after: &[Snippet],
) -> String {
    let language = wanted.language();
    let seen = wanted.seen.filter(|_| wanted.seen_name.is_some()).map(|seen| Stub::new(language, seen));
    let mut inherited = from_stub(wanted, answer);

    // The best offer of each name comes last: from the prompt, from a later block, from the nearest earlier block.
    let is_helper = |part: &Part<'_>| part.item.kind == ItemKind::Function && !defines_entry(wanted, part.item);
    let helpers = seen.iter().flat_map(|seen| parts(&seen.code, &seen.outline.items)).filter(is_helper);
    let mut offers: Vec<Offer<'_>> = helpers.map(|part| Offer { part, step: None }).collect();
    for (position, snippet) in after.iter().rev().chain(before).enumerate() {
        let is_earlier_step =
            position >= after.len() && spec(language).runs_statements && !is_rival(wanted, snippet, entry);
        offers.extend(parts(&snippet.code, &snippet.outline.items).map(|part| {
            let runs = matches!(part.item.kind, ItemKind::Binding | ItemKind::Statement);
            let is_demo = entry.is_some_and(|entry| part.item.uses.contains(entry) || talks(part.item, part.text));
            Offer { part, step: (is_earlier_step && runs && !is_demo).then_some(position) }
        }));
    }
    // A training set's tests may call several functions, which a reply can give in a block each.
    let steps = after.iter().chain(before).filter(|snippet| !is_rival(wanted, snippet, entry));
    let definitions = steps.flat_map(|snippet| &snippet.outline.items).filter(|item| {
        wanted.task.for_training && entry.is_some() && matches!(item.kind, ItemKind::Function | ItemKind::Type)
    });
    let may_be_tested = definitions.flat_map(|item| &item.defines).filter(|name| !is_driver(name));
    let needed = answer.outline.items.iter().flat_map(|item| &item.uses).chain(may_be_tested).collect();
    let borrowed = borrow(answer, needed, &inherited, &offers, entry.is_none());
    let is_imports = |snippet: &&Snippet| snippet.outline.items.iter().all(|item| item.kind == ItemKind::Import);
    inherited.extend(before.iter().filter(is_imports).flat_map(|snippet| parts(&snippet.code, &snippet.outline.items)));
    inherited.extend(borrowed);

    if language == Language::Rust {
        // Importing a name twice is an error.
        let imports = parts(&answer.code, &answer.outline.items).filter(|part| part.item.kind == ItemKind::Import);
        let own: BTreeSet<_> = imports.flat_map(|part| leaf_names(part.text)).collect();
        inherited
            .retain(|part| part.item.kind != ItemKind::Import || !leaf_names(part.text).any(|name| own.contains(name)));
    }
    let leading = parts(&answer.code, &answer.outline.items).take_while(|part| part.item.kind == ItemKind::Import);
    let mut written: BTreeSet<_> = leading.map(|part| part.text).collect();
    inherited.retain(|part| written.insert(part.text));
    lay_out(wanted, answer, entry, &inherited)
}

/// The names that a Rust `use` brings in.
fn leaf_names(import: &str) -> impl Iterator<Item = &str> {
    let paths = import.split([',', '}', ';']);
    paths
        .filter_map(|path| path.trim().rsplit([':', '{', ' ']).next())
        .filter(|name| !matches!(*name, "" | "*" | "self"))
}

fn defines_entry(wanted: &Wanted<'_>, item: &Item) -> bool {
    wanted.name().is_some_and(|name| item.defines.contains(name))
}

/// The stub's imports, and those of its definitions that the answer does not replace.
fn from_stub<'a>(wanted: &'a Wanted<'_>, answer: &Snippet) -> Vec<Part<'a>> {
    let Stub { code, outline } = wanted.stub();
    let entry = wanted.task_name.and_then(|name| outline.function(name));
    let holds_entry = |item: &Item| entry.is_some_and(|entry| item.range.contains(&entry.range.start));
    let is_inherited = |part: &Part<'_>| match part.item.kind {
        ItemKind::Import => true,
        ItemKind::Statement => false,
        _ => {
            !holds_entry(part.item)
                && !part.item.defines.iter().any(|name| name == "main" || answer.outline.defines(name))
        }
    };
    let mut inherited: Vec<_> = parts(code, &outline.items).filter(is_inherited).collect();
    // HumanEval has a function that imports before its docstring.
    if wanted.language() == Language::Python
        && let Some(item) = outline.items.iter().find(|item| holds_entry(item))
    {
        let lines = filled_lines(&code[item.range.clone()]).skip(1).map(str::trim);
        inherited.extend(lines.take_while(|line| line.starts_with("import ")).map(|text| Part { item, text }));
    }
    inherited
}

/// The offers that define `pending` names which the answer lacks, directly or through one another. A variable
/// brings the statements of its step that fill it or, where the order of reading input matters, all of them.
fn borrow<'a: 'b, 'b>(
    answer: &Snippet,
    mut pending: Vec<&'b String>,
    inherited: &[Part<'_>],
    offers: &[Offer<'a>],
    reads_input: bool,
) -> Vec<Part<'a>> {
    let mut offered: BTreeMap<&str, usize> = BTreeMap::new();
    let mut steps: BTreeMap<(usize, Option<&String>), Vec<usize>> = BTreeMap::new();
    for (index, Offer { part, step }) in offers.iter().enumerate() {
        let may_fill = part.item.kind == ItemKind::Statement || part.item.defines.is_empty();
        let filled = part.item.uses.iter().filter(|_| may_fill).map(Some);
        for key in filled.chain([None]).filter_map(|name| Some(((*step)?, name))) {
            steps.entry(key).or_default().push(index);
        }
        if part.item.kind != ItemKind::Statement {
            offered.extend(part.item.defines.iter().map(|name| (name.as_str(), index)));
        }
    }
    let present = answer.outline.items.iter().chain(inherited.iter().map(|part| part.item));
    for name in present.flat_map(|item| &item.defines).chain(answer.outline.functions.iter().map(|own| &own.name)) {
        offered.remove(name.as_str());
    }
    let mut taken = BTreeSet::new();
    while let Some(name) = pending.pop() {
        let Some(definer) = offered.remove(name.as_str()) else { continue };
        let beside = offers[definer]
            .step
            .and_then(|step| steps.remove(&(step, (!reads_input).then_some(name))))
            .unwrap_or_default();
        for index in beside.into_iter().chain([definer]).filter(|index| taken.insert(*index)) {
            pending.extend(&offers[index].part.item.uses);
        }
    }
    taken.into_iter().map(|index| offers[index].part).collect()
}

/// Puts the parts in an order that the language accepts.
fn lay_out(wanted: &Wanted<'_>, answer: &Snippet, entry: Option<&str>, inherited: &[Part<'_>]) -> String {
    let language = wanted.language();
    let items = &answer.outline.items;
    let text = |item: &Item| &answer.code[item.range.clone()];
    // Python's docstring and Rust's `#![...]` may precede the imports.
    let is_preamble = |item: &&Item| {
        !item.is_broken
            && (item.kind == ItemKind::Import || text(item).starts_with(['"', '\'']) || text(item).starts_with("#!["))
    };
    let preamble_end = items.iter().take_while(is_preamble).last().map_or(0, |item| item.range.end);
    let line_end = answer.code[preamble_end..].find('\n').map_or(answer.code.len(), |at| preamble_end + at + 1);
    let (preamble, rest) = answer.code.split_at(if preamble_end == 0 { 0 } else { line_end });
    let lines = |keep: &dyn Fn(&Part<'_>) -> bool| -> String {
        inherited.iter().filter(|part| keep(part)).flat_map(|part| [part.text, "\n"]).collect()
    };
    let must_lead = |part: &Part<'_>| part.text.starts_with("package ") || part.text.starts_with("from __future__");
    let has_package = preamble.lines().any(|line| line.starts_with("package "));
    let first = if has_package { String::new() } else { lines(&must_lead) };
    let imports = lines(&|part| part.item.kind == ItemKind::Import && !must_lead(part));
    let definitions = lines(&|part| part.item.kind != ItemKind::Import);
    // The answer's own imports come last, and so win, unless something among them has to lead.
    let own_leads = has_package || preamble.contains("from __future__") || preamble.contains("#![");
    let head = if own_leads { [&first, preamble, &imports] } else { [&first, &imports, preamble] }.concat();
    let function = entry.and_then(|entry| answer.outline.function(entry));
    let owner = function.and_then(|function| function.owner.as_deref());
    match (language, function) {
        (Language::Java, Some(function)) => {
            let members = java_helpers(wanted, answer) + &lines(&|part| part.item.kind == ItemKind::Function);
            let types = lines(&|part| part.item.kind == ItemKind::Type);
            let (start, end) = rest.split_at(function.range.end.saturating_sub(preamble.len()));
            match owner {
                Some(_) => format!("{head}{types}{start}\n{members}{end}"),
                None => format!("{head}{types}class {} {{\n{rest}\n{members}}}\n", class_name(wanted)),
            }
        }
        (Language::Python, Some(function)) if function.takes_self && owner.is_none() => {
            format!("{head}{definitions}class Solution:\n{}", indent(rest, "    "))
        }
        _ => format!("{head}{definitions}{rest}"),
    }
}

fn class_name<'a>(wanted: &'a Wanted<'_>) -> &'a str {
    let entry = wanted.task_name.and_then(|name| wanted.stub().outline.function(name));
    entry.and_then(|function| function.owner.as_deref()).unwrap_or("Solution")
}

/// The methods beside the entry point in the stub's class, unless the answer has its own.
fn java_helpers(wanted: &Wanted<'_>, answer: &Snippet) -> String {
    let Stub { code, outline } = wanted.stub();
    let helpers = outline.functions.iter().filter(|function| {
        function.owner.as_deref() == Some(class_name(wanted))
            && Some(function.name.as_str()) != wanted.task_name
            && !answer.outline.defines(&function.name)
    });
    helpers.flat_map(|function| [&code[function.range.clone()], "\n"]).collect()
}
