//! Which of a function's ways out give its answer, and which only turn a missing argument away.

use super::function::Function;
use super::values::{is_failure, is_yes};
use crate::form::{Expr, Form, Operator};
use crate::literal::Literal;

impl<'a> Function<'a> {
    /// What it returns when its arguments are there and nothing fails.
    pub fn answers(&self) -> Vec<&'a Expr> {
        let is_guard = |outcome: &Expr| {
            let is_empty = || self.made_of(outcome).is_empty();
            let mut conditions = self.conditions(outcome).peekable();
            conditions.peek().is_some()
                && (is_failure(outcome)
                    || matches!(outcome.form, Form::Literal(Literal::Null))
                    || (conditions.all(finds_nothing) && is_empty()))
        };
        self.outcomes.iter().copied().filter(|outcome| !self.is_in_handler(outcome) && !is_guard(outcome)).collect()
    }

    /// Its only answer, where no condition picks it.
    pub fn sole_answer(&self) -> Option<&'a Expr> {
        <[&Expr; 1]>::try_from(self.answers()).ok().map(|[only]| only).filter(|only| self.is_unconditional(only))
    }

    /// Its last answer, where all the others are empty: guards, unless their conditions are the work.
    pub fn last_answer(&self) -> Option<&'a Expr> {
        let answers = self.answers();
        let (last, others) = answers.split_last()?;
        let is_refusal = |other: &&Expr| self.made_of(other).is_empty() && !is_yes(other, false);
        (self.is_unconditional(last) && others.iter().all(is_refusal)).then_some(last)
    }
}

/// Whether a condition only asks if something is missing or empty.
fn finds_nothing(condition: &Expr) -> bool {
    match &condition.form {
        Form::Operation(Operator::Or, parts) => parts.iter().all(finds_nothing),
        Form::Operation(Operator::Equal, sides) if sides.last().and_then(Expr::text) == Some("") => true,
        Form::Call(callee, _) => matches!(callee.last_name(), Some("isEmpty" | "is_empty" | "isBlank")),
        _ => absent_in(condition).is_some(),
    }
}

/// What a condition such as `!x`, `x is None` or `x == nil` finds to be missing.
pub(super) fn absent_in(condition: &Expr) -> Option<&Expr> {
    let is_place = |expr: &&Expr| expr.last_name().is_some();
    match &condition.form {
        Form::Operation(Operator::Not, operands) => operands.first().filter(is_place),
        Form::Operation(Operator::Equal, operands) => match operands.as_slice() {
            [subject, Expr { form: Form::Literal(Literal::Null), .. }] => Some(subject).filter(is_place),
            _ => None,
        },
        _ => None,
    }
}
