//! Work that never reaches the result.

use super::{Description, Fault};
use crate::form::{Expr, Form};
use crate::literal::Literal;
use crate::review::function::Function;
use crate::review::names::Purpose;
use crate::review::values::is_yes;
use crate::vocabulary::has_word;

pub(super) const RULE: Description = Description {
    id: "discarded-work",
    summary: "A function computes something, and then does not use it.",
    explanation: "A variable is worked out and never read, and the function returns a figure or a yes that stands in \
        the code. It looks implemented, but the work does not reach the result.",
    remedy: "Return the computed value, or delete the computation.",
    example: "def compute_accuracy(guesses, labels):\n    hits = sum(g == l for g, l in zip(guesses, labels))\n    \
        return 0.95\n",
    find,
};

fn find(function: &Function) -> Option<Fault> {
    let (purpose, answer) = (function.purpose?, function.sole_answer()?);
    let made = function.made_of(answer);
    // A check may rest on a call that throws, which a handler then turns into a no.
    let cannot_refuse = function.handlers.is_empty() && function.failures().next().is_none();
    let approves = purpose == Purpose::Check && is_yes(answer, false) && cannot_refuse;
    let states_figure = purpose == Purpose::FindOut
        && made.is_written()
        && !made.is_given
        && (made.figures() > 0 || made.literals.contains(&&Literal::Bool(true)) && !is_yes(answer, false));
    if !approves && !states_figure {
        return None;
    }
    let is_dropped = |expr: &&Expr| {
        let Form::Assign { target, value, .. } = &expr.form else { return false };
        let is_unread = |name: &str| function.is_local(name) && !name.starts_with('_') && !function.uses(name);
        // A loop that ignores its variable repeats something.
        let is_loop = |other: &&Expr| matches!(other.form, Form::Loop { .. }) && other.span == expr.span;
        !function.exprs.iter().any(is_loop)
            && target.name().is_some_and(is_unread)
            && function.made_of(value).is_computed
    };
    let dropped = function.exprs.iter().copied().find(is_dropped)?;
    // The call in `claims = decode(token)` may be there to throw.
    let may_throw = |call: &Expr| {
        let Form::Call(callee, _) = &call.form else { return false };
        !callee.last_name().is_some_and(|name| has_word(name, "sign digest hexdigest hash sum slice equals compare"))
    };
    let is_there_to_throw = matches!(&dropped.form, Form::Assign { value, .. } if may_throw(value));
    let fault = Fault::new(states_figure || !is_there_to_throw, "drops what it works out, and returns a constant");
    Some(fault.because(function, dropped, "never reaches the result").because(function, answer, "takes no work"))
}
