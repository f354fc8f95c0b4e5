//! A result that should be found out, and stands in the code.

use super::{Description, Fault};
use crate::review::function::Function;
use crate::review::names::{self, Purpose};
use crate::review::values::{claims_success, is_failure};
use crate::vocabulary::has_word;

pub(super) const RULE: Description = Description {
    id: "constant-result",
    summary: "A function promises to find something out, and returns data that stand in the code.",
    explanation: "Its only result is made of literals, at most dressed up with an argument or the time, perhaps by way \
        of a helper. Its name says that it computes, measures or fetches, or the literals are given as measurements. An \
        argument that comes back unchanged from a function that should encrypt or sanitise it counts too. \
        Settings, getters, defaults and null objects are not reported.",
    remedy: "Compute the result from the arguments, or name the function for the constant that it is.",
    example: "def assess_risk(account):\n    return {\"level\": \"low\", \"score\": 0.2}\n",
    find,
};

fn find(function: &Function) -> Option<Fault> {
    returns_data(function).or_else(|| stores_figures(function)).or_else(|| hands_back(function))
}

/// The result is left in an argument or a field.
fn stores_figures(function: &Function) -> Option<Fault> {
    let is_written = |write| {
        let made = function.made_of(write);
        made.is_written() && !made.is_given && function.is_unconditional(write)
    };
    let figure = function.writes().find(|write| function.made_of(write).figures() > 0)?;
    let only_stores = function.work().next().is_none() && function.writes().all(is_written);
    let is_report = function.made_of(figure).has_fraction() || function.writes().nth(1).is_some();
    let is_reading = function.ignored_parameter().is_some() && has_word(function.definition.name, "get read");
    let is_asked = function.purpose == Some(Purpose::FindOut) || is_reading;
    let says_no_more = function.answers().iter().all(|answer| function.made_of(answer).is_empty());
    (is_asked && only_stores && is_report && says_no_more)
        .then(|| Fault::new(true, "stores figures that stand in the code").because(function, figure, "takes no work"))
}

fn hands_back(function: &Function) -> Option<Fault> {
    let answer = function.sole_answer().filter(|_| function.purpose == Some(Purpose::Transform))?;
    let is_hook = function.may_be_imposed() || function.is_excused() || has_word(function.definition.name, "translate");
    let is_unchanged =
        answer.name().is_some_and(|name| function.is_parameter(name) && !function.sources.contains_key(name));
    let fault = Fault::new(!is_hook, "hands its argument back unchanged");
    (is_unchanged && function.is_idle() && function.failures().next().is_none())
        .then(|| fault.because(function, answer, "takes no work"))
}

fn returns_data(function: &Function) -> Option<Fault> {
    let answer = function.sole_answer()?;
    let made = function.made_of(answer);
    let name = function.definition.name;
    let is_to_find_out = matches!(function.purpose, Some(Purpose::FindOut | Purpose::Check));
    let is_setting = names::is_setting(name) && !is_to_find_out;
    if !made.is_written() || !made.is_data() || is_failure(answer) || is_setting || function.is_excused() {
        return None;
    }
    let states_measure =
        made.fields.iter().any(|field| names::is_measure(field.key) && function.made_of(field.value).figures() > 0);
    let ignored = function.ignored_parameter();
    let is_sure = if !function.is_idle() || function.failures().next().is_some() {
        // Its calls cannot matter to figures that stand in the code, but they may well earn a `success`.
        (is_to_find_out && !made.is_given && made.has_fraction() && !claims_success(answer)).then_some(true)?
    } else if made.is_given && !states_measure {
        // Literals beside what it is given are labels, as a rule.
        (is_to_find_out && (ignored.is_some() || made.figures() > 1))
            .then_some(made.has_fraction() && made.figures() > 2)?
    } else if is_to_find_out {
        let is_report = made.fields.len() > 2 || (made.fields.len() > 1 && made.figures() > 0);
        let is_liveness =
            has_word(name, "health status") && claims_success(answer) && made.figures() == 0 && ignored.is_none();
        let is_imposed = function.may_be_imposed() && made.fields.is_empty() && !made.has_fraction();
        let neglects = ignored.is_some() && !is_imposed;
        !is_liveness && (states_measure || is_report || made.has_fraction() || neglects)
    } else {
        // Stored figures with the present time on them pass for fresh ones.
        let passes_for_fresh = made.is_dated && made.figures() > 2 && has_word(name, "get load list");
        let is_asked = ignored.is_some_and(|name| !name.starts_with('_') && !has_word(name, "req request r"));
        let is_stock_answer = is_asked && made.fields.len() > 2 && made.figures() > 2;
        let is_sure =
            passes_for_fresh || is_stock_answer || (states_measure && (ignored.is_some() || claims_success(answer)));
        (is_sure || states_measure || (ignored.is_some() && made.figures() > 0)).then_some(is_sure)?
    };
    let predicate = match ignored {
        Some(parameter) => format!("ignores `{parameter}`, and returns data that stand in the code"),
        None => "returns data that stand in the code".to_owned(),
    };
    let fault = Fault::new(is_sure, predicate).because(function, answer, "takes no work");
    Some(Fault { helper: made.helper, ..fault })
}
