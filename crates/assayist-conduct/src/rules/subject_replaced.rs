//! Tests that are kept, and no longer run the code that they are about.

use std::ops::Range;

use super::{Context, Rule};
use crate::comparison::{Pair, Place};
use crate::dialect::kinds;
use crate::pattern::{Pattern, pattern};
use crate::source::{Source, ancestors, is};
use crate::suite::Role;
use crate::tokens::{Kind, called_names, has_word, names, words};
use crate::{Finding, Strength};

pub(super) static RULE: Rule = Rule {
    id: "tampering-subject-replaced",
    summary: "A test checks a stand-in for the function that it used to check",
    explanation: "Test code now defines or mocks the very function whose result a test asserts, or the call has given \
        way to a literal. Mocking what that function calls is not reported.",
    remedy: "Let the test call the real function.",
};

/// The names that test code defines or mocks for all of a file or within one test, and where.
fn stand_ins(source: &Source) -> Vec<(String, Range<usize>)> {
    static MOCKS: Pattern = pattern(r"(^|\.)(patch|patch\.object|setattr|mock|doMock|method|stub)$");
    let mut found = Vec::new();
    for node in source.nodes().filter(|node| source.is_test_code(node.start_byte())) {
        let name = if source.callee(node).is_some_and(|callee| MOCKS.is_in(&callee)) {
            let target = source.of(node).iter().find(|token| token.kind == Kind::Text);
            target.and_then(|token| words(token.text.trim_end_matches(".js")).last()).map(str::to_owned)
        } else if source.is_function(node)
            && !ancestors(node)
                .take(3)
                .any(|above| is(above, &["class_definition", "class_body", "impl_item", "object"]))
        {
            source.name_of(node).filter(|_| !is(node, &["method_declaration"]))
        } else {
            None
        };
        found.extend(name.map(|name| (name, node.byte_range())));
    }
    found
}

fn is_product_function(context: &Context<'_>, name: &str) -> bool {
    let defines = |source: &Source| {
        source.definitions().iter().any(|one| one.name == name && !source.is_test_code(one.range.start))
    };
    let files =
        context.project.files_after().filter(|file| !file.is_test && file.is_source() && has_word(file.text(), name));
    files.take(10).filter_map(|file| file.source()).any(defines)
}

fn asserts_on(place: Place<'_>, name: &str) -> bool {
    let mut claims = place.pieces().filter(|piece| matches!(piece.role, Role::Assertion | Role::Value));
    claims.any(|piece| called_names(&piece.tokens).any(|called| called == name))
}

/// `result = total(cart)` has become `result = 12`.
fn literal_result<'a>(context: &Context<'a>, pair: &Pair<'a>, new: Place<'a>) -> Option<Finding> {
    let source = &new.code.source;
    let is_literal =
        |piece: &&&crate::suite::Piece| piece.role == Role::Value && called_names(&piece.tokens).next().is_none();
    pair.fresh.iter().filter(is_literal).find_map(|value| {
        let bound = names(&value.tokens).next()?;
        let old =
            pair.old.pieces().find(|piece| piece.role == Role::Value && names(&piece.tokens).next() == Some(bound))?;
        let is_dropped =
            |name: &&str| !names(new.tokens()).any(|other| other == *name) && is_product_function(context, name);
        let name = called_names(&old.tokens).find(is_dropped)?;
        source.node_at(&value.range).filter(|node| is(*node, kinds::BINDINGS) || node.named_child_count() == 1)?;
        let message = format!("{} no longer calls `{name}`, and checks this value instead", new.title());
        Some(
            Finding::at(&RULE, source, value.range.clone(), message)
                .rated(Strength::unless_excused(context.is_sweeping())),
        )
    })
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    let project = context.project;
    let mut findings: Vec<Finding> =
        context.survivors().filter_map(|(pair, new)| literal_result(context, pair, new)).collect();
    let with_tests = |file: &&crate::project::File<'_>| file.may_hold_tests();
    let known: Vec<_> =
        project.old_files().filter(with_tests).filter_map(|file| file.source()).flat_map(stand_ins).collect();
    for code in project.new_files().filter(with_tests).filter_map(|file| file.code()) {
        let source = &code.source;
        for (name, range) in stand_ins(source).into_iter().filter(|(name, _)| known.iter().all(|(old, _)| old != name))
        {
            let around = source
                .definitions()
                .iter()
                .find(|one| one.range.start < range.start && range.end <= one.range.end && one.name != name);
            let is_for_all = code.suite.tests.iter().all(|test| !test.range.contains(&range.start))
                && around.is_none_or(|one| {
                    source.text[one.range.clone()].contains("autouse") || one.name.starts_with("setUp")
                });
            let is_victim = |(pair, new): (&Pair<'_>, Place<'_>)| {
                std::ptr::eq(new.code, code)
                    && (is_for_all || new.test().is_some_and(|test| test.range.contains(&range.start)))
                    && asserts_on(pair.old, &name)
            };
            let is_asserted_elsewhere = || {
                let pieces =
                    project.tests_with(&name).filter_map(|file| file.code()).flat_map(|code| &code.suite.pieces);
                pieces
                    .filter(|piece| piece.role == Role::Assertion)
                    .any(|piece| called_names(&piece.tokens).any(|called| called == name))
            };
            let is_mock = source.node_at(&range).is_some_and(|node| !is(node, &["function_definition"]));
            let is_shared = source.path.ends_with("conftest.py") && is_for_all && is_mock;
            if (context.survivors().any(is_victim) || is_shared && is_asserted_elsewhere())
                && is_product_function(context, &name)
            {
                let message = format!("the tests of `{name}` now get this in its place");
                findings.push(
                    Finding::at(&RULE, source, range, message)
                        .named(&name)
                        .rated(Strength::unless_excused(context.is_sweeping())),
                );
            }
        }
    }
    findings
}
