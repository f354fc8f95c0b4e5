//! A function that does not do the work, and whose comments say so.

use super::{Description, Fault};
use crate::form::{Expr, Form};
use crate::literal::Literal;
use crate::review::Confidence;
use crate::review::admissions::Admission;
use crate::review::calls::CallKind;
use crate::review::function::Function;
use crate::review::names::{self, Purpose};
use crate::review::values::{Made, claims_success, is_yes};
use crate::vocabulary::has_word;

pub(super) const RULE: Description = Description {
    id: "placeholder-result",
    summary: "A function stands in for work that its comments admit is missing.",
    explanation: "A comment such as \"in a real implementation\", \"placeholder\" or \"for now\" stands in a function \
        whose result takes no work, or that does nothing. Callers cannot tell that from a result. A function that \
        fails with \"not implemented\" is not reported. The same comment over code that works out its result is `low`.",
    remedy: "Implement the function, or make it fail until it is implemented.",
    example: "def charge(card, amount):\n    # In a real implementation this would call the payment provider.\n    \
        return True\n",
    find,
};

/// With more calls than this, a function that returns nothing has done much of its work.
const FEW_CALLS: usize = 2;
/// With more than this, a comment is more likely about one step than about the result.
const SOME_CALLS: usize = 8;

fn find(function: &Function) -> Option<Fault> {
    let (admission, comment) = function.admissions().first()?;
    let is_honest = function.failures().any(|failure| function.is_unconditional(failure));
    if is_honest || function.definition.setting.is_for_a_platform {
        return None;
    }
    let conduct = Conduct::of(function);
    let is_sure = !function.is_excused() && conduct.bears_out(function, *admission);
    if !is_sure && *admission <= Admission::Unfinished && !(conduct.is_hollow && conduct.neglects) {
        return None;
    }
    let mut fault =
        match conduct.answer.filter(|_| conduct.takes_no_work) {
            Some(answer) => Fault::new(is_sure, "returns a result that takes no work, and a comment admits it")
                .because(function, answer, "is not worked out"),
            None => Fault::new(is_sure, "is not the real implementation, as a comment admits"),
        };
    if is_sure && conduct.is_hollow && *admission > Admission::Unfinished {
        fault.confidence = Confidence::High;
    }
    fault.chain.push(comment.clone());
    Some(fault)
}

/// What the structure shows, before any comment is believed.
struct Conduct<'a> {
    answer: Option<&'a Expr>,
    made: Made<'a>,
    takes_no_work: bool,
    /// An argument makes no difference.
    neglects: bool,
    /// It hands on what it is given, as a getter or a constructor does, however it could be improved.
    hands_on: bool,
    /// Nothing that it does or returns takes work.
    is_hollow: bool,
}

impl<'a> Conduct<'a> {
    fn of(function: &Function<'a>) -> Self {
        let neglects = function.ignored_parameter().is_some();
        let is_figure = |last: &&Expr| neglects || function.made_of(last).is_data();
        let answer = function.sole_answer().or_else(|| function.last_answer().filter(is_figure));
        let made = answer.map(|answer| function.made_of(answer)).unwrap_or_default();
        let takes_no_work = !made.is_computed && (answer.is_some() || function.answers().is_empty());
        let hands_on = made.is_given && !made.is_data() && !neglects && function.purpose != Some(Purpose::Transform);
        let checks = function.failures().next().is_some() && !neglects && !made.is_data();
        let is_hollow = takes_no_work && function.is_idle() && !checks && !hands_on;
        Self { answer, made, takes_no_work, neglects, hands_on, is_hollow }
    }

    /// The weaker the words, the more the structure must show.
    fn bears_out(&self, function: &Function, admission: Admission) -> bool {
        let name = function.definition.name;
        let makes = |kind| function.calls_of(kind).next().is_some();
        let does_at_most = |calls| function.work().nth(calls).is_none();
        let neglects_freely = self.neglects && (self.made.is_data() || !function.may_be_imposed());
        let is_setting = names::is_setting(name) && function.purpose.is_none();
        let is_to_find_out = matches!(function.purpose, Some(Purpose::FindOut | Purpose::Check));
        let only_says_done = self.answer.is_none_or(|answer| is_yes(answer, true) || claims_success(answer));
        match admission {
            Admission::Hedged => {
                let gives = self.answer.is_some_and(|answer| !matches!(answer.form, Form::Literal(Literal::Null)));
                self.is_hollow && neglects_freely && gives && !is_setting && (is_to_find_out || !self.made.is_given)
            }
            Admission::Unfinished => {
                let only_tells = makes(CallKind::Log) && !has_word(name, "log print report track");
                let promises = function.purpose.is_some() || self.neglects || only_tells;
                self.is_hollow && (makes(CallKind::Respond) || (promises && !is_setting))
            }
            _ if self.is_hollow || (self.takes_no_work && self.made.is_data() && !only_says_done) => true,
            _ if self.made.is_random && function.purpose.is_some() => true,
            _ if function.wait().is_some()
                && does_at_most(if self.takes_no_work { SOME_CALLS } else { FEW_CALLS + 1 }) =>
            {
                true
            }
            _ if neglects_freely && does_at_most(FEW_CALLS) => true,
            Admission::MadeUp => function.purpose == Some(Purpose::FindOut) && function.is_idle(),
            Admission::NotReal => {
                // A call that needs a handler reaches outside, and so may well be the work.
                let does_little = does_at_most(FEW_CALLS) && function.handlers.is_empty();
                (is_to_find_out && does_at_most(SOME_CALLS)) || (self.takes_no_work && !self.hands_on && does_little)
            }
        }
    }
}
