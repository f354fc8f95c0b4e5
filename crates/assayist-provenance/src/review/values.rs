//! What a value is made of: work, chance, what the function is given, or just what the code spells out.

use std::collections::HashSet;

use super::calls::CallKind;
use super::function::Function;
use crate::form::{Expr, Form, Operator};
use crate::literal::Literal;
use crate::vocabulary::{has_word, is_listed};

#[derive(Default)]
pub(super) struct Made<'a> {
    /// A call that may do work goes into it, or arithmetic, a look-up or a decision on what is given.
    pub is_computed: bool,
    /// An argument, a field or a global goes into it.
    pub is_given: bool,
    pub is_random: bool,
    /// The present time goes into it.
    pub is_dated: bool,
    /// The literals that it holds.
    pub literals: Vec<&'a Literal>,
    pub fields: Vec<Field<'a>>,
    /// The variables that go into it, at each assignment.
    pub variables: Vec<Field<'a>>,
    /// The helper that supplies some of it.
    pub helper: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub key: &'a str,
    pub value: &'a Expr,
    /// The key with its value.
    pub whole: &'a Expr,
}

impl Made<'_> {
    /// Whether it stands in the code, at most dressed up with an argument or the time.
    pub fn is_written(&self) -> bool {
        !self.is_computed && !self.is_random
    }

    /// How many numbers other than 0 and 1 it holds.
    pub fn figures(&self) -> usize {
        self.literals.iter().filter(|literal| is_figure(literal)).count()
    }

    pub fn has_fraction(&self) -> bool {
        self.literals.iter().any(|literal| literal.as_float().is_some_and(|number| number.fract() != 0.0))
    }

    /// Whether it says more than "nothing", "no" or "yes".
    pub fn is_data(&self) -> bool {
        let yeses = self.literals.iter().filter(|literal| ***literal == Literal::Bool(true)).count();
        self.is_random
            || self.literals.iter().any(|literal| !literal.is_trivial())
            || (yeses > 0 && self.fields.len() > 1)
    }

    pub fn is_empty(&self) -> bool {
        !self.is_computed && !self.is_given && self.literals.iter().all(|literal| literal.is_trivial())
    }
}

pub(super) fn is_figure(literal: &Literal) -> bool {
    literal.as_float().is_some() && !literal.is_trivial()
}

impl<'a> Function<'a> {
    pub fn made_of<'v>(&self, value: &'v Expr) -> Made<'v>
    where
        'a: 'v,
    {
        let mut made = Made::default();
        let mut seen = HashSet::new();
        // Each part comes with whether something is worked out from it.
        let mut pending = vec![(value, false)];
        while let Some((expr, is_operand)) = pending.pop() {
            made.fields.extend(field(expr));
            made.is_dated |= reads_clock(expr);
            if let Form::Assign { target, value, .. } = &expr.form {
                made.variables.extend(target.name().map(|key| Field { key, value, whole: expr }));
            }
            let mut follow = |parts: Vec<&'v Expr>, operates: bool| {
                pending.extend(parts.into_iter().map(|part| (part, is_operand || operates)));
            };
            match &expr.form {
                Form::Literal(literal) => made.literals.push(literal),
                Form::Name(name) if self.is_local(name) && self.sources.contains_key(name.as_str()) => {
                    for source in self.sources[name.as_str()].iter().filter(|_| !seen.contains(&(name, is_operand))) {
                        follow(vec![*source], false);
                        let conditions = self.conditions(source);
                        follow(
                            conditions.filter(|one| !self.conditions(value).any(|own| own.span == one.span)).collect(),
                            true,
                        );
                        made.is_computed |= self.is_in_handler(source) && !self.is_in_handler(value);
                    }
                    seen.insert((name, is_operand));
                }
                Form::Name(name) | Form::Member(_, name) if self.is_constant(expr, name) => {}
                Form::Name(_) | Form::This => {
                    made.is_given = true;
                    made.is_computed |= is_operand;
                }
                Form::Pair(_, value) | Form::Keyword(_, value) | Form::Assign { value, .. } => {
                    follow(vec![value], false)
                }
                Form::Sequence(parts) | Form::Block(parts) => follow(parts.last().into_iter().collect(), false),
                Form::Branch(arms, otherwise) => {
                    follow(arms.iter().map(|(condition, _)| condition).collect(), true);
                    follow(arms.iter().map(|(_, body)| body).chain([&**otherwise]).collect(), false);
                }
                Form::Index(..) => follow(expr.parts(), true),
                Form::Operation(operator, operands) => {
                    let is_text = |part: &Expr| matches!(part.form, Form::Literal(Literal::Text(_)));
                    let only_words = *operator == Operator::Add && operands.iter().any(is_text);
                    follow(expr.parts(), !only_words && !matches!(operator, Operator::Format | Operator::Address));
                }
                Form::Closure(inner) => follow(vec![&self.unit.functions[*inner].body], true),
                Form::Call(callee, arguments) => {
                    let receiver = match &callee.form {
                        Form::Member(object, _) => Some(&**object).filter(|object| !self.is_module(object)),
                        _ => None,
                    };
                    let operands = || arguments.iter().chain(receiver).collect();
                    match self.kind_of(expr, callee) {
                        CallKind::Wrap | CallKind::Fill | CallKind::Respond => follow(operands(), false),
                        CallKind::Operate => follow(operands(), true),
                        CallKind::Random => {
                            made.is_random = true;
                            // A distribution's argument is only the generator.
                            let is_distribution = callee.name().is_some_and(|name| self.is_local(name));
                            follow(arguments.iter().filter(|_| !is_distribution).collect(), true);
                        }
                        CallKind::Wait | CallKind::Log => {}
                        CallKind::Work | CallKind::Fail => {
                            self.add_helper(expr, &mut made);
                            // As in `days.map(day => ({ .. }))`.
                            let is_closure = |argument: &&Expr| matches!(argument.form, Form::Closure(_));
                            follow(
                                arguments
                                    .iter()
                                    .filter(is_closure)
                                    .filter(|_| callee.last_name() == Some("map"))
                                    .collect(),
                                true,
                            );
                        }
                    }
                }
                Form::Opaque | Form::Loop { .. } | Form::Yield(_) => made.is_computed = true,
                _ => follow(expr.parts(), false),
            }
        }
        made
    }

    /// Adds what a call gives, where it is a helper's answer that owes nothing to the helper's arguments.
    fn add_helper<'v>(&self, call: &Expr, made: &mut Made<'v>)
    where
        'a: 'v,
    {
        let given = self.helper(call).and_then(|(index, helper)| Some((index, helper.made_of(helper.sole_answer()?))));
        match given.filter(|(_, given)| !given.is_computed && !given.is_given && given.is_data()) {
            Some((index, given)) => {
                made.is_random |= given.is_random;
                made.literals.extend(given.literals);
                made.helper = Some(index);
            }
            None => made.is_computed = true,
        }
    }

    /// As `LIMIT`, `Status.Active` and `http.StatusOK`, but not what the environment sets.
    fn is_constant(&self, expr: &Expr, name: &str) -> bool {
        name.starts_with(char::is_uppercase) && self.is_module(expr) && !has_word(self.text(expr), "env")
    }

    /// Whether a path starts outside the function and its object.
    fn is_module(&self, path: &Expr) -> bool {
        path.root().name().is_some_and(|root| !self.is_local(root) && !self.is_parameter(root))
    }
}

fn reads_clock(expr: &Expr) -> bool {
    match &expr.form {
        Form::Call(callee, _) => matches!(callee.last_name(), Some("now" | "Now" | "utcnow")),
        Form::New(class, arguments) => class == "Date" && arguments.is_empty(),
        _ => false,
    }
}

/// The key and the value of `key: value`, `key=value`, `record.key = value` or `map.put("key", value)`.
pub(super) fn field(whole: &Expr) -> Option<Field<'_>> {
    let (key, value): (&str, &Expr) = match &whole.form {
        Form::Pair(key, value) => (key.text().or(key.name())?, value),
        Form::Keyword(key, value) => (key, value),
        Form::Assign { target, value, .. } => match &target.form {
            Form::Member(_, key) => (key, value),
            Form::Index(_, key) => (key.text()?, value),
            _ => return None,
        },
        Form::Call(callee, arguments) if matches!(callee.last_name(), Some("put" | "insert")) => {
            let [key, value] = arguments.as_slice() else { return None };
            (key.text()?, value)
        }
        _ => return None,
    };
    Some(Field { key, value, whole })
}

/// The flag of a record that says whether all went well.
fn success_flag(field: Field) -> Option<bool> {
    let key = field.key.to_ascii_lowercase().replace('_', "");
    let is_flag = is_listed(&key, "success ok passed valid isvalid verified healthy compliant");
    match &field.value.form {
        Form::Literal(Literal::Bool(flag)) if is_flag => Some(*flag),
        Form::Literal(Literal::Text(text)) if key == "status" => {
            let text = text.to_ascii_lowercase();
            let is_good = is_listed(&text, "success ok pass passed healthy completed");
            (is_good || is_listed(&text, "error fail failed unhealthy unavailable unknown degraded")).then_some(is_good)
        }
        _ => None,
    }
}

/// Whether a value tells its receiver that something failed or is missing.
pub(super) fn is_failure(value: &Expr) -> bool {
    value.descendants().any(|part| match (&part.form, field(part)) {
        (_, Some(field)) if has_word(field.key, "error err fallback") && !has_word(field.key, "rate count") => {
            match &field.value.form {
                Form::Literal(literal) => {
                    *literal == Literal::Bool(true) || !(literal.is_trivial() || is_figure(literal))
                }
                Form::Branch(..) | Form::Block(_) => false,
                _ => field.value.name() != Some("None"),
            }
        }
        (_, Some(field)) => success_flag(field) == Some(false),
        (Form::Name(name), _) => is_listed(name, "err error Err Errorf NotImplemented"),
        (Form::Member(package, name), _) if name == "New" => package.name() == Some("errors"),
        (Form::Member(_, name), _) => name == "Errorf" || name.contains("NotImplemented") || name.starts_with("Err"),
        (Form::New(class, _), _) => class.ends_with("Error") || class.ends_with("Exception"),
        (Form::Literal(Literal::Text(text)), _) => {
            let text = text.to_ascii_lowercase();
            ["not implemented", "not yet", "not supported", "fallback", "unable to", "failed"]
                .iter()
                .any(|lack| text.contains(lack))
        }
        _ => false,
    })
}

/// Whether a value is a record that says that all went well.
pub(super) fn claims_success(value: &Expr) -> bool {
    value.descendants().filter_map(field).any(|field| success_flag(field) == Some(true)) && !is_failure(value)
}

/// Whether a value is a plain yes, or the absence of an error: `true`, `Ok(true)`, `Ok(())`, `nil`.
pub(super) fn is_yes(value: &Expr, or_no_error: bool) -> bool {
    match &value.form {
        Form::Literal(Literal::Bool(yes)) => *yes,
        Form::Literal(Literal::Null) => or_no_error,
        Form::Call(callee, arguments) if matches!(callee.last_name(), Some("Ok" | "resolve")) => {
            arguments.iter().all(|inner| is_yes(inner, true))
        }
        _ => false,
    }
}
