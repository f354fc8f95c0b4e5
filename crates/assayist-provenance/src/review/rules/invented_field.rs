//! A made-up figure among real ones.

use super::{Description, Fault};
use crate::form::{Expr, Form};
use crate::literal::Literal;
use crate::review::admissions::Admission;
use crate::review::function::Function;
use crate::review::names::{self, Purpose};
use crate::review::values::{Field, field, is_failure, is_figure};
use crate::vocabulary::has_word;

pub(super) const RULE: Description = Description {
    id: "invented-field",
    summary: "A result has a made-up figure beside real ones.",
    explanation: "A field that is named as a measurement, such as an accuracy or a success rate, is the same literal on \
        every path, or a comment beside a literal field admits that it is a stand-in. A figure that a condition picks, \
        a starting value that is changed later, and a setting are not reported.",
    remedy: "Measure the value, or leave the field out.",
    example: "def summarise(jobs):\n    return {\"total\": len(jobs), \"success_rate\": 0.98}\n",
    find,
};

fn find(function: &Function) -> Option<Fault> {
    let mut answers = function.answers();
    answers.retain(|answer| !is_failure(answer) && !function.made_of(answer).is_empty());
    let products = answers.iter().copied().chain(function.writes()).map(|product| function.made_of(product));
    // A variable counts only where it never gets another value.
    let is_final = |variable: &Field| function.sources.get(variable.key).is_some_and(|sources| sources.len() == 1);
    let fields: Vec<Field> =
        products.flat_map(|made| made.fields.into_iter().chain(made.variables.into_iter().filter(is_final))).collect();
    let sets_up = names::is_setting(function.definition.name) || function.lowered().is_constructor();
    let is_set_once = |key: &str| {
        let values = function.exprs.iter().filter_map(|expr| field(expr)).filter(|other| other.key == key);
        values.filter(|other| !function.made_of(other.value).is_empty()).count() <= 1
    };
    let written = fields.iter().filter(|field| {
        let made = function.made_of(field.value);
        made.is_written()
            && !made.is_given
            && made.fields.is_empty()
            && made.literals.len() == 1
            && made.helper.is_none()
    });
    let faults = written.filter(|field| !function.is_in_mock_mode(field.whole)).filter_map(|field| {
        let literal = function.made_of(field.value).literals[0];
        let line = field.whole.span.line;
        let admitted = function.admissions().iter().find(|(admission, comment)| {
            (comment.line == line && *admission > Admission::Hedged)
                || (comment.line + 1 == line && *admission > Admission::Unfinished && is_figure(literal))
        });
        let is_measure = names::is_measure(field.key) && states_figure(literal);
        let is_sure = match admitted {
            Some(_) if is_measure => true,
            Some((admission, comment)) if literal.as_float().is_some() || *literal == Literal::Bool(true) => {
                let is_report = function.purpose.is_some_and(|purpose| purpose != Purpose::Act);
                !names::is_setting(field.key)
                    && (*admission > Admission::Unfinished || is_report || has_word(&comment.note, "todo would"))
            }
            _ if is_measure
                && self::field(field.whole).is_some()
                && function.is_unconditional(field.whole)
                && is_set_once(field.key)
                && !sets_up =>
            {
                // Among several answers, each may rightly have a score of its own.
                answers.len() == 1 && function.made_of(answers[0]).is_computed && holds(function, answers[0], field)
            }
            _ => return None,
        };
        let mut fault = Fault::new(is_sure, format!("gives a figure that stands in the code as `{}`", field.key))
            .because(function, field.whole, "is not measured");
        fault.chain.extend(admitted.map(|(_, comment)| comment.clone()));
        Some(fault)
    });
    faults.max_by_key(|fault| fault.confidence)
}

/// Whether the field is in the answer itself, and not in a row of a list, which is a table of settings as a rule.
fn holds<'a>(function: &Function<'a>, answer: &'a Expr, wanted: &Field) -> bool {
    let is_record = |expr: &Expr| matches!(&expr.form, Form::List(parts) | Form::New(_, parts) | Form::Call(_, parts) if parts.iter().any(|part| field(part).is_some()));
    let is_table = |expr: &&&Expr| matches!(&expr.form, Form::List(rows) if rows.iter().any(is_record));
    let is_row = function.exprs.iter().filter(is_table).any(|table| table.span.contains(wanted.whole.span));
    !is_row && function.made_of(answer).fields.iter().any(|field| field.whole.span == wanted.whole.span)
}

/// A number, or a text such as "65%" or "48MB".
fn states_figure(literal: &Literal) -> bool {
    match literal {
        Literal::Text(text) => text.starts_with(|c: char| matches!(c, '1'..='9')) && text.len() <= 8,
        _ => is_figure(literal),
    }
}
