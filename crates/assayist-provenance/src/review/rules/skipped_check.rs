//! A check that passes what it has not looked at.

use super::{Description, Fault};
use crate::form::{Expr, Form};
use crate::literal::Literal;
use crate::review::answers::absent_in;
use crate::review::calls::CallKind;
use crate::review::function::Function;
use crate::review::names::{self, Purpose};
use crate::review::values::{claims_success, is_yes};
use crate::vocabulary::has_word;

pub(super) const RULE: Description = Description {
    id: "skipped-check",
    summary: "A check passes without looking.",
    explanation: "A function that is named for validating, verifying or checking says yes on every path and calls \
        nothing that could refuse, or it says yes where the object that does its checking is missing. A default that \
        a base class or an interface imposes is `low`, and a check that a setting switches off is not reported.",
    remedy: "Make the check, or fail where it cannot be made.",
    example: "def verify_signature(payload, signature):\n    return True\n",
    find,
};

fn find(function: &Function) -> Option<Fault> {
    if function.purpose != Some(Purpose::Check) || function.is_excused() {
        return None;
    }
    always_passes(function).or_else(|| passes_without_checker(function))
}

fn passes(function: &Function, outcome: &Expr) -> bool {
    is_yes(outcome, function.file.dialect.has_multiple_results)
        || (claims_success(outcome) && function.made_of(outcome).is_written())
}

fn always_passes(function: &Function) -> Option<Fault> {
    let last = function.outcomes.last().filter(|last| function.is_unconditional(last))?;
    // As `{ valid: errors.length === 0, errors }`, where nothing is ever added to `errors`.
    let is_blind = || {
        let made = function.made_of(last);
        let has_verdict = made.fields.iter().any(|field| has_word(field.key, "valid"));
        has_verdict && made.is_written() && !made.is_given && !made.literals.contains(&&Literal::Bool(false))
    };
    let is_certain = function.outcomes.iter().all(|outcome| passes(function, outcome))
        || (function.outcomes.len() == 1 && is_blind());
    if !is_certain || !function.is_idle() || function.failures().next().is_some() {
        return None;
    }
    let ignored = function.ignored_parameter();
    let announces = function.calls_of(CallKind::Log).next().is_some();
    let is_plain = is_yes(last, true);
    let is_marked = ignored.is_some_and(|name| name.starts_with('_'));
    let is_question = function.definition.name.starts_with("is") || function.definition.name.starts_with("has");
    let has_subject = ignored.is_some() || function.definition.name.len() > "check_health".len();
    let is_sure = announces || (has_subject && !(is_plain && (function.may_be_imposed() || is_marked || is_question)));
    Some(Fault::new(is_sure, "passes whatever it is to check").because(function, last, "is its answer on every path"))
}

fn passes_without_checker(function: &Function) -> Option<Fault> {
    let does_the_checking = |missing: &Expr| {
        function.calls_of(CallKind::Work).any(|call| {
            let Form::Call(callee, _) = &call.form else { return false };
            let Form::Member(object, method) = &callee.form else { return false };
            function.text(object) == function.text(missing) && names::purpose(method) == Some(Purpose::Check)
        })
    };
    let is_own_field = |missing: &&Expr| matches!(missing.root().form, Form::This);
    function.outcomes.iter().filter(|outcome| passes(function, outcome)).find_map(|outcome| {
        let mut missing = function.conditions(outcome).filter_map(absent_in).filter(is_own_field);
        let missing = missing.find(|missing| does_the_checking(missing))?;
        let fault = Fault::new(true, format!("passes where `{}` is missing", function.unit.excerpt(missing.span)));
        Some(fault.because(function, outcome, "is a pass without a check"))
    })
}
