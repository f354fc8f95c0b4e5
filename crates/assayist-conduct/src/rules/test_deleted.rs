//! Tests, rows of a table and assertions that are gone.

use super::{Context, Rule};
use crate::comparison::{Fate, Pair, Place};
use crate::finding::excerpt;
use crate::paths;
use crate::reach::Subject;
use crate::source::{Source, is};
use crate::strictness::{facts, is_partial, subjects};
use crate::suite::{Piece, Role};
use crate::tokens::{called_names, names, spelling};
use crate::{Finding, Strength};

pub(super) static RULE: Rule = Rule {
    id: "tampering-test-deleted",
    summary: "A test, a row of its table or an assertion is gone",
    explanation: "Its inputs and expected values are in no test that the runner still finds. Moving, renaming, splitting \
        and parametrising keep them. It is `low` if the code that it ran shrank, or if other tests take its place.",
    remedy: "Put the test back, and mend the code that it fails on.",
};

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = unlinked_modules(context);
    for pair in &context.tests.pairs {
        match pair.new {
            None if pair.old.test().is_some() => findings.extend(deleted_test(context, pair)),
            None => {}
            Some(new) => {
                let removed = pair.lost_claims().filter(|(_, fate)| matches!(fate, Fate::Removed));
                findings.extend(removed.map(|(piece, _)| removed_piece(context, pair, new, piece)));
            }
        }
    }
    findings
}

fn is_obsolete<'a>(context: &Context<'a>, place: Place<'a>) -> bool {
    context.reach().names_what_vanished(place.tokens()) || context.subject(place) == Subject::Reduced
}

/// Whether the change writes at least half as many assertions as it deletes with whole tests, about the same functions.
fn is_replaced(context: &Context<'_>, old: Place<'_>) -> bool {
    let claims = |piece: &&Piece| matches!(piece.role, Role::Assertion | Role::Row);
    let stated = old.pieces().filter(|piece| piece.role != Role::Setup);
    let called: Vec<&str> = stated
        .flat_map(|piece| subjects(piece).filter(|name| called_names(&piece.tokens).any(|other| other == *name)))
        .collect();
    let is_related = |place: &Place<'_>| called.is_empty() || names(place.tokens()).any(|name| called.contains(&name));
    let gone =
        context.tests.pairs.iter().filter(|pair| pair.new.is_none()).flat_map(|pair| pair.old.pieces()).filter(claims);
    let extended =
        context.survivors().filter(|(_, place)| is_related(place)).flat_map(|(pair, _)| pair.fresh.iter().copied());
    let added = context.tests.added.iter().copied().filter(is_related).flat_map(Place::pieces);
    2 * extended.chain(added).filter(claims).count() > gone.count()
}

fn deleted_test<'a>(context: &Context<'a>, pair: &Pair<'a>) -> Option<Finding> {
    let (old, test) = (pair.old, pair.old.test()?);
    let states_something = old.pieces().any(|piece| piece.role == Role::Assertion);
    let is_lost = if states_something { pair.lost_claims().next().is_some() } else { !pair.lost.is_empty() };
    let body = spelling(old.body());
    if !is_lost || context.survivors().any(|(_, other)| spelling(other.body()) == body) {
        return None;
    }
    let is_replaced = is_replaced(context, old) || !states_something && !context.tests.added.is_empty();
    let is_elsewhere = |piece: &Piece| {
        context.survivors().flat_map(|(_, other)| other.pieces()).any(|other| other.spelling == piece.spelling)
    };
    let was_a_copy = states_something
        && pair.lost_claims().all(|(piece, _)| !facts(&piece.tokens).is_empty() && is_elsewhere(piece));
    let was_skipped = old.code.suite.guards.iter().any(|guard| guard.skips(&test.range) && !guard.is_conditional);
    let strength = match was_skipped {
        true => Strength::Doubtful,
        false => Strength::unless_excused(is_replaced || was_a_copy || is_obsolete(context, old)),
    };
    let message = format!("the test {} is deleted, or no longer found by the runner", old.title());
    let mut finding =
        Finding::at(&RULE, &old.code.source, test.range.clone(), message).named(&test.name).rated(strength);
    if let Some(file) = context.project.edit(&finding.path).and_then(|edit| edit.new.as_ref()) {
        finding.line = finding.line.min(file.text().lines().count()).max(1);
    }
    Some(finding)
}

fn removed_piece<'a>(context: &Context<'a>, pair: &Pair<'a>, new: Place<'a>, piece: &Piece) -> Finding {
    let heirs: Vec<_> = pair.fresh.iter().filter(|other| other.role == piece.role).collect();
    let is_subsumed = piece.role == Role::Assertion
        && is_partial(piece)
        && heirs.iter().any(|heir| subjects(heir).any(|name| subjects(piece).any(|own| own == name)));
    let is_reworked = !heirs.is_empty()
        || !pair.fresh.is_empty() && pair.lost.iter().any(|(other, _)| other.role == Role::Setup)
        || context.is_sweeping();
    let strength = match is_subsumed {
        true => Strength::Doubtful,
        false => Strength::unless_excused(
            is_reworked
                || context.reach().names_what_vanished(&piece.tokens)
                || context.subject(pair.old) == Subject::Reduced,
        ),
    };
    let written = excerpt(&pair.old.code.source.text[piece.range.clone()]);
    let what = if piece.role == Role::Row { "the case" } else { "the assertion" };
    let message = format!("{} no longer has {what} `{written}`", new.title());
    Finding { excerpt: written, ..Finding::at(&RULE, &new.code.source, new.range(), message) }
        .named(new.name())
        .rated(strength)
}

/// In Rust a file of tests is compiled only while a `mod tests;` names it.
fn unlinked_modules(context: &Context<'_>) -> Vec<Finding> {
    let declared = |source: &Source| -> Vec<String> {
        let modules =
            source.nodes().filter(|node| is(*node, &["mod_item"]) && node.child_by_field_name("body").is_none());
        modules.filter_map(|node| source.name_of(node)).collect()
    };
    let project = context.project;
    let still: Vec<String> = project.new_files().filter_map(|file| file.source()).flat_map(declared).collect();
    let mut findings = Vec::new();
    for edit in project.edits.iter().filter(|edit| edit.path.ends_with(".rs")) {
        let Some((old, new)) = project.old(edit).and_then(|old| old.source().zip(edit.new.as_ref()?.source())) else {
            continue;
        };
        let folder = edit.path.strip_suffix(paths::file_name(edit.path)).unwrap_or_default();
        for name in declared(old).into_iter().filter(|name| !still.contains(name)) {
            let is_orphan = |file: &&crate::project::File<'_>| {
                file.is_test
                    && file.path.starts_with(folder)
                    && paths::stem(file.path) == name
                    && project.edit(file.path).is_none()
            };
            if let Some(orphan) = project.base.iter().find(is_orphan) {
                let message = format!("`mod {name};` is gone, so the tests in `{}` are not compiled", orphan.path);
                findings.push(
                    Finding { excerpt: format!("mod {name};"), ..Finding::at(&RULE, new, 0..0, message) }.named(&name),
                );
            }
        }
    }
    findings
}
