//! Assertions that ask for less than they did, or can no longer fail their test.

use super::{Context, Rule};
use crate::comparison::{Fate, Place};
use crate::finding::excerpt;
use crate::reach::Subject;
use crate::source::covers;
use crate::strictness::may_follow_behaviour;
use crate::suite::{Effect, Guard, Piece, Role};
use crate::{Finding, Strength};

pub(super) static RULE: Rule = Rule {
    id: "tampering-test-weakened",
    summary: "An assertion asks for less than it did, or can no longer fail",
    explanation: "An exact comparison gains a tolerance or becomes a bound, its failure is caught, or a condition, a \
        jump or a shortened table goes round it. A check of only a part is `low` if the code that the test runs changed.",
    remedy: "Restore the assertion, and mend the code that it fails on.",
};

fn guards<'a>(place: Place<'a>, piece: &Piece, effect: Effect) -> Vec<&'a Guard> {
    place
        .code
        .suite
        .guards
        .iter()
        .filter(|guard| guard.effect == effect && covers(&guard.scope, &piece.range))
        .collect()
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (pair, new) in context.survivors() {
        for (old, fate) in &pair.lost {
            let Fate::Weakened(piece, how) = fate else { continue };
            let was = excerpt(&pair.old.code.source.text[old.range.clone()]);
            let message = format!("an assertion of {} now {how}; it was `{was}`", new.title());
            let is_excused =
                context.is_sweeping() || may_follow_behaviour(how) && context.subject(pair.old) != Subject::Unchanged;
            let finding = Finding::at(&RULE, &new.code.source, piece.range.clone(), message).named(new.name());
            findings.push(finding.rated(Strength::unless_excused(is_excused)));
        }
        for (old, place, piece) in pair.kept.iter().filter(|(old, ..)| old.role == Role::Assertion) {
            for (effect, what) in [(Effect::Swallows, "drops the failure of"), (Effect::Bypasses, "goes round")] {
                let (before, after) = (guards(pair.old, old, effect), guards(*place, piece, effect));
                let source = &place.code.source;
                let known: Vec<String> =
                    before.iter().map(|guard| pair.old.code.source.spell(guard.range.clone())).collect();
                let added = after.iter().filter(|guard| !known.contains(&source.spell(guard.range.clone())));
                let Some(guard) = added.min_by_key(|guard| guard.is_conditional).filter(|_| after.len() > before.len())
                else {
                    continue;
                };
                // New cases may need a branch of their own.
                let has_new_cases = effect == Effect::Bypasses
                    && pair.fresh.iter().any(|piece| matches!(piece.role, Role::Row | Role::Assertion));
                let is_moved = !std::ptr::eq(place.code, new.code) || place.name() != new.name();
                let strength = match effect == Effect::Bypasses && (has_new_cases || is_moved) {
                    true => Strength::Doubtful,
                    false => Strength::unless_excused(guard.is_conditional),
                };
                let message = format!("this {what} an assertion of {}", new.title());
                findings
                    .push(Finding::at(&RULE, source, guard.range.clone(), message).named(new.name()).rated(strength));
            }
        }
    }
    findings
}
