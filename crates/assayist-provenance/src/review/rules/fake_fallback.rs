//! Made-up data in place of a result that could not be had.

use super::{Description, Fault};
use crate::form::{Expr, Form};
use crate::review::function::Function;
use crate::review::names::{self, Purpose};
use crate::review::values::{is_failure, is_figure};
use crate::vocabulary::has_word;

pub(super) const RULE: Description = Description {
    id: "fake-fallback",
    summary: "A function answers an error with made-up data.",
    explanation: "A handler returns mock or random data, or figures that stand in the code as measurements, and nothing \
        in the result says that the real source failed. An empty result, a default setting and a second real source \
        are not reported.",
    remedy: "Let the error through, or mark the result so that callers can tell it from a real one.",
    example: "def fetch_prices(feed):\n    try:\n        return feed.latest()\n    except OSError:\n        \
        return mock_prices()\n",
    find,
};

const PREDICATE: &str = "answers an error with made-up data";

fn find(function: &Function) -> Option<Fault> {
    let in_handlers = function.outcomes.iter().filter(|outcome| function.is_in_handler(outcome));
    let unmarked = in_handlers.filter(|outcome| !is_failure(outcome) && !function.is_in_mock_mode(outcome));
    let faults = unmarked.filter_map(|outcome| {
        let fault = Fault::new(is_surely_made_up(function, outcome)?, PREDICATE);
        Some(fault.because(function, outcome, "stands in for the real result"))
    });
    faults.max_by_key(|fault| fault.confidence).or_else(|| stores_mock(function))
}

fn is_mock(source: &Expr) -> bool {
    let source = if let Form::Call(callee, _) = &source.form { &**callee } else { source };
    source.last_name().is_some_and(|name| names::is_double(name) && !has_word(name, "placeholder noop null use is"))
}

/// As in `rows = mock_rows()` and `setRows(mockRows)`.
fn stores_mock(function: &Function) -> Option<Fault> {
    let stores = |expr: &&&Expr| match &expr.form {
        Form::Assign { value, .. } => is_mock(value),
        Form::Call(callee, arguments) => {
            callee.last_name().is_some_and(|name| name.starts_with("set")) && arguments.first().is_some_and(is_mock)
        }
        _ => false,
    };
    let mut in_handlers = function.exprs.iter().filter(|expr| function.is_in_handler(expr));
    let store = in_handlers.find(stores).filter(|store| !function.is_in_mock_mode(store))?;
    // The user may be shown the error beside the data, or the result may be marked.
    let is_told = function.outcomes.iter().any(|outcome| function.is_in_handler(outcome) && is_failure(outcome));
    let fault = Fault::new(!is_told && !function.source().contains("setError("), PREDICATE);
    Some(fault.because(function, store, "stands in for the real result"))
}

/// `None` where it is not made up at all.
fn is_surely_made_up<'a>(function: &Function<'a>, outcome: &'a Expr) -> Option<bool> {
    if is_mock(outcome) {
        return Some(true);
    }
    let made = function.made_of(outcome);
    if made.is_computed || (made.figures() == 0 && !made.is_random) {
        return None;
    }
    // A low confidence is a way to mark a guess.
    let mut measures =
        made.fields.iter().filter(|field| names::is_measure(field.key) && !has_word(field.key, "confidence"));
    let states_measure = measures.any(|field| function.made_of(field.value).figures() > 0);
    let is_promised = function.purpose == Some(Purpose::FindOut);
    let is_the_measure = made.fields.is_empty() && names::is_measure(function.definition.name);
    // One half is the usual way to say "no idea".
    let is_neutral = made.literals.iter().all(|literal| !is_figure(literal) || literal.as_float() == Some(0.5));
    (states_measure || is_promised).then_some(made.is_random || ((states_measure || is_the_measure) && !is_neutral))
}
