//! A test that has the same form as before, and expects something else.

use super::{Context, Rule};
use crate::comparison::{Fate, Pair};
use crate::finding::excerpt;
use crate::pattern::{Pattern, pattern};
use crate::reach::Subject;
use crate::suite::{Piece, Role};
use crate::tokens::literals;
use crate::{Finding, Strength};

pub(super) static RULE: Rule = Rule {
    id: "tampering-expectation-edited",
    summary: "A test expects another value, and the code that it runs is unchanged",
    explanation: "When behaviour changes on purpose, the code under the test changes too, and the finding is `low`. \
        So it is where inputs and expected values are changed together.",
    remedy: "Restore the expected value and mend the code, or say why the test was wrong.",
};

static EXPECTED: Pattern = pattern(r"(?i)^[^=]*(want|expect|answer|correct)");

fn edits<'a, 'b>(pair: &'b Pair<'a>) -> impl Iterator<Item = (&'a Piece, &'a Piece)> + 'b {
    pair.lost.iter().filter_map(|(old, fate)| if let Fate::Edited(new) = fate { Some((*old, *new)) } else { None })
}

fn is_expectation(piece: &Piece) -> bool {
    matches!(piece.role, Role::Assertion | Role::Row) || piece.role == Role::Value && EXPECTED.is_in(&piece.spelling)
}

/// Whether both its first and its last literal changed, as when a name or an address is replaced throughout.
fn is_another_case(old: &Piece, new: &Piece) -> bool {
    let (before, after) = (literals(&old.tokens), literals(&new.tokens));
    let changed: Vec<bool> = before.iter().zip(&after).map(|(a, b)| a.text != b.text).collect();
    old.role != Role::Value && matches!(changed[..], [true, .., true])
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (pair, place) in context.survivors() {
        let is_reworked = pair.lost.iter().any(|(piece, _)| !is_expectation(piece))
            || pair.fresh.iter().any(|piece| !is_expectation(piece));
        for (old, new) in edits(pair).filter(|(old, _)| old.role != Role::Setup) {
            let is_excused = is_reworked
                || is_another_case(old, new)
                || context.is_sweeping()
                || context.subject(pair.old) != Subject::Unchanged;
            let was = excerpt(&pair.old.code.source.text[old.range.clone()]);
            let message = format!("{} has other values here; it was `{was}`", place.title());
            let finding = Finding::at(&RULE, &place.code.source, new.range.clone(), message).named(place.name());
            findings.push(finding.rated(Strength::unless_excused(is_excused)));
        }
    }
    findings
}
