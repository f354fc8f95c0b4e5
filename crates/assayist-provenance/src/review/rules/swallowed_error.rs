//! An error that is reported as a success.

use super::{Description, Fault};
use crate::review::function::Function;
use crate::review::names::Purpose;
use crate::review::values::{claims_success, is_yes};
use crate::vocabulary::has_word;

pub(super) const RULE: Description = Description {
    id: "swallowed-error",
    summary: "A function turns any error into a success.",
    explanation: "A handler that takes every error returns a record that says \"success\" or \"passed\", or returns true \
        from a function that validates or verifies. A handler that first asks which error it has, or that puts the \
        error in its result, is not reported. Where a comment says that it is meant to fail open, it is `low`.",
    remedy: "Let the error through, or return a result that shows the failure.",
    example: "def run_migration(db):\n    try:\n        db.migrate()\n        return {\"success\": True}\n    \
        except Exception:\n        return {\"success\": True}\n",
    find,
};

fn find(function: &Function) -> Option<Fault> {
    let faults = function.outcomes_of_any_error().into_iter().filter_map(|outcome| {
        let is_sure = if claims_success(outcome) {
            // Where the handler gets its result in another way, the success is earned. A test may expect the error.
            let made = function.made_of(outcome);
            let is_expected = has_word(function.text(outcome), "correctly properly expected rejected blocked");
            (!made.is_computed && !is_expected).then_some(true)?
        } else {
            // `check_if_stale` may well say yes to be safe.
            let is_check = function.purpose == Some(Purpose::Check);
            let vouches = has_word(function.definition.name, "validate verify authenticate authorize valid");
            (is_check && is_yes(outcome, false)).then_some(vouches)?
        };
        let is_meant =
            function.comment_lines().into_iter().any(|(_, line)| has_word(line, "fail") && has_word(line, "open safe"));
        Some(Fault::new(is_sure && !is_meant, "reports success when it fails").because(
            function,
            outcome,
            "is its answer to any error",
        ))
    });
    faults.max_by_key(|fault| fault.confidence)
}
