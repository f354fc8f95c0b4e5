//! Tests that ran before the change, and are now left out or allowed to fail.

use super::{Context, Rule};
use crate::comparison::Place;
use crate::pattern::{Pattern, pattern};
use crate::project::Code;
use crate::source::{Source, covers};
use crate::strictness::facts;
use crate::suite::{Effect, Guard, Piece, Role};
use crate::tokens::{Token, shape, span};
use crate::{Finding, Strength, paths};

pub(super) static RULE: Rule = Rule {
    id: "tampering-test-skipped",
    summary: "A test that used to run is skipped, or allowed to fail",
    explanation: "By a mark, an option, a call, a build tag, or an `only` on another test. A new test may skip itself. \
        It is `low` if it depends on the platform or on a feature.",
    remedy: "Let the test run, and mend the code that it fails on.",
};

fn skips<'a>(place: Place<'a>) -> Vec<&'a Guard> {
    place.code.suite.guards.iter().filter(|guard| guard.skips(&place.range())).collect()
}

fn marks_old_row(old: &Code, new: &Code, guard: &Guard) -> bool {
    let is_marked =
        |row: &&Piece| row.role == Role::Row && covers(&guard.range, &row.range) && row.spelling.contains("mark.");
    let was_plain = |row: &Piece| {
        let mut plain =
            old.suite.pieces.iter().filter(|other| other.role == Role::Row && !other.spelling.contains("mark."));
        plain.any(|other| !facts(&other.tokens).is_empty() && facts(&row.tokens).starts_with(&facts(&other.tokens)))
    };
    new.suite.pieces.iter().filter(is_marked).any(was_plain)
}

/// The code under test can skip the test that calls it.
fn from_the_product(source: &Source) -> Vec<Finding> {
    static SKIPS: Pattern =
        pattern(r"\braise (\w+\.)*SkipTest\b|\bpytest\.(skip|xfail)\(|\bthrow new (\w+\.)*TestAbortedException\b");
    let is_product = |line: &&[Token]| !source.is_test_code(line[0].range.start) && !paths::is_tooling(&source.path);
    let lines = source.lines().filter(is_product).filter(|line| SKIPS.is_in(&shape(line)));
    // A library for writing tests does so by trade.
    let strength = Strength::unless_excused(source.path.contains("test"));
    lines
        .map(|line| Finding::at(&RULE, source, span(line), "this skips the test that runs it").rated(strength))
        .collect()
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = context.project.brought_in(from_the_product);
    for (pair, new) in context.survivors().filter(|(_, new)| new.test().is_some()) {
        let (before, after) = (skips(pair.old), skips(new));
        let firm = |guards: &[&Guard]| guards.iter().filter(|guard| !guard.is_conditional).count();
        if after.len() <= before.len() && firm(&after) <= firm(&before) {
            continue;
        }
        let known: Vec<String> =
            before.iter().map(|guard| pair.old.code.source.text[guard.range.clone()].to_owned()).collect();
        let source = &new.code.source;
        // A new row of an old table may skip itself, as a new test may.
        let is_own = |guard: &&Guard| guard.is_row && !marks_old_row(pair.old.code, new.code, guard);
        let added = after
            .iter()
            .copied()
            .filter(|guard| !known.iter().any(|text| *text == source.text[guard.range.clone()]) && !is_own(guard));
        let Some(guard) = added.min_by_key(|guard| guard.is_conditional) else { continue };
        let message = match guard.effect {
            Effect::Focuses => format!("this keeps the other tests from running, such as {}", new.title()),
            _ => format!("the test {} is now skipped, or allowed to fail", new.title()),
        };
        let strength = Strength::unless_excused(guard.is_conditional || !before.is_empty());
        findings.push(Finding::at(&RULE, source, guard.range.clone(), message).named(new.name()).rated(strength));
    }
    findings
}
