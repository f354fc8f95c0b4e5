//! Weighs what a function promises and admits against what it does. Few signs are enough alone: honest code has most.

use super::admissions::Admission;
use super::behaviour::ReturnKind;
use super::wording::{self, Purpose};
use super::{Confidence, Review, Rule};
use crate::graph::Kind;
use crate::literal::Literal;
use crate::vocabulary::has_word;

impl Review<'_> {
    /// The rule that fits the weightiest sign, and how surely the function is a stub.
    pub(super) fn suspicion(&self, admission: Option<Admission>) -> Option<(Rule, Confidence)> {
        let signs = [
            (Rule::ConstantResult, self.invention()),
            (Rule::PretendedAction, self.pretence()),
            (Rule::DiscardedWork, self.behaviour.discarded.map_or(0, |_| 3 + i32::from(self.is_constant()))),
            (Rule::RandomResult, self.chance()),
        ];
        let admitted = match admission {
            Some(Admission::NotReal) if self.behaviour.is_hollow() => {
                return Some((Rule::PlaceholderResult, Confidence::High));
            }
            Some(Admission::NotReal) => return Some((Rule::PlaceholderResult, Confidence::Medium)),
            Some(Admission::MadeUp) => 4,
            Some(Admission::Unfinished) => 3,
            Some(Admission::Hedged) => 2,
            // Whatever its words, a remark in a function that ignores its arguments is there to explain that.
            None => i32::from(
                self.has_remark() && self.gives_something() && self.behaviour.is_hollow() && self.behaviour.ignored > 0,
            ),
        };
        let admitted =
            admitted + i32::from(admission.is_some() && self.behaviour.is_hollow() && self.gives_something());
        let conduct: i32 = signs.iter().map(|(_, weight)| weight).sum();
        let (rule, _) = signs.into_iter().rfind(|(_, weight)| *weight >= 2).unwrap_or(signs[0]);
        let rule = if admission.is_some() { Rule::PlaceholderResult } else { rule };
        // A function that does something needs more against it than a name and a literal.
        let is_answerable = self.behaviour.is_hollow()
            && (admitted > 0 || conduct > 0 || self.gives_something() && !self.only_wraps())
            || admitted > 2
            || self.states_its_figures()
            || !matches!(rule, Rule::ConstantResult | Rule::PlaceholderResult);
        // Working code, a constructor and a getter may well say that they should be better.
        let is_complete = self.behaviour.result == ReturnKind::Computed || self.only_wraps();
        let just_works = is_complete && conduct == 0 && self.behaviour.ignored == 0;
        let weight = self.promised() + self.neglect() + admitted + conduct
            - self.real_work()
            - self.excuses()
            - 2 * i32::from(just_works);
        let confidence = match weight {
            8.. => Confidence::High,
            5.. => Confidence::Medium,
            4 => Confidence::Low,
            _ => return None,
        };
        is_answerable.then_some((rule, confidence))
    }

    fn gives_something(&self) -> bool {
        self.behaviour.result != ReturnKind::Nothing
    }

    fn is_constant(&self) -> bool {
        matches!(self.behaviour.result, ReturnKind::Constant(_))
    }

    fn is_to_find_out(&self) -> bool {
        !matches!(self.promise, None | Some(Purpose::Value | Purpose::Action))
    }

    /// Whether it returns a new object or a field, and adds nothing of its own.
    fn only_wraps(&self) -> bool {
        let ReturnKind::Repackaged(origin) = self.behaviour.result else { return false };
        let is_kept =
            matches!(self.graph.nodes[origin].kind, Kind::Object(_) | Kind::Call(_) | Kind::Part | Kind::Unknown);
        is_kept && self.behaviour.given.data.is_empty()
    }

    fn has_remark(&self) -> bool {
        self.graph.unit(0).comments.iter().any(|comment| !comment.is_docstring)
    }

    /// Whether it should transform its argument, and returns it as it came.
    fn hands_back(&self) -> bool {
        let ReturnKind::Repackaged(origin) = self.behaviour.result else { return false };
        let is_converted = self.behaviour.answers.iter().any(|answer| self.graph.excerpt(*answer).contains('('));
        self.graph.nodes[origin].kind == Kind::Input
            && !is_converted
            && wording::promises_another_form(self.candidate.name)
    }

    /// Whether the figures that it should find out stand in the code, so that its calls cannot matter to them.
    fn states_its_figures(&self) -> bool {
        let (given, written) = (&self.behaviour.given, &self.behaviour.written);
        let is_stated =
            matches!(self.behaviour.result, ReturnKind::Constant(_) | ReturnKind::Repackaged(_)) && !written.has_work;
        is_stated
            && self.is_to_find_out()
            && (given.has_fractions() || written.has_fractions() || given.figures().count() >= 2)
    }

    fn promised(&self) -> i32 {
        match self.promise {
            Some(Purpose::Computation) => 3,
            Some(Purpose::Value) => 1,
            Some(_) => 2,
            None => 0,
        }
    }

    /// Arguments that make no difference.
    fn neglect(&self) -> i32 {
        let behaviour = &self.behaviour;
        i32::from(behaviour.ignored > 0) + i32::from(behaviour.ignored > behaviour.marked_unused)
    }

    /// Values that should have been found out, and stand in the code.
    fn invention(&self) -> i32 {
        let (given, written) = (&self.behaviour.given, &self.behaviour.written);
        let all_clear = given.data.iter().filter(|datum| wording::is_all_clear(&datum.to_string())).count();
        if all_clear >= 3 && !given.echoes {
            return 5;
        }
        let figures = given.figures().count() + written.figures().count();
        let is_table = given.is_record && given.data.len() >= 3 && !given.keys.is_empty();
        let says_yes = self.approves()
            && (self.promise == Some(Purpose::Check)
                || wording::is_question(self.candidate.name)
                || given.is_record && self.promise.is_some());
        let data = match figures {
            _ if self.behaviour.result == ReturnKind::Computed && (!given.is_record || self.behaviour.calls > 1) => 0,
            2.. if given.is_record || written.is_record => {
                2 + i32::from(given.has_fractions() || written.has_fractions())
            }
            1.. if given.has_fractions() && self.is_constant() && self.behaviour.ignored > 0 => 3,
            1.. => 1 + i32::from(given.has_fractions() || is_table),
            0 => i32::from(is_table) + i32::from(given.is_record && given.data.len() >= 3),
        };
        let is_setting =
            self.behaviour.parameters == 0 && !given.is_record && self.promise == Some(Purpose::Measurement);
        let checks_in_vain = says_yes && self.behaviour.is_guarded && self.behaviour.ignored > 0;
        let weight = data
            + i32::from(data >= 2 && self.is_to_find_out() && !is_setting)
            + i32::from(says_yes)
            + i32::from(checks_in_vain)
            + 2 * i32::from(self.hands_back());
        if self.chance() > 0 { 0 } else { weight }
    }

    fn approves(&self) -> bool {
        let one_is_true = self.graph.unit(0).dialect().one_is_true;
        match self.behaviour.result {
            ReturnKind::Constant(origin) if one_is_true && self.graph.literal(origin) == Some(&Literal::integer(1)) => {
                true
            }
            ReturnKind::Constant(_) | ReturnKind::Repackaged(_) => self.behaviour.given.holds_true,
            _ => false,
        }
    }

    /// Waiting, and saying that it is done.
    fn pretence(&self) -> i32 {
        let (behaviour, function) = (&self.behaviour, self.graph.entry());
        let names = [self.candidate.name, function.owner.as_deref().unwrap_or_default(), self.candidate.setting.class];
        if names.into_iter().any(wording::is_named_for_idling) {
            return 0;
        }
        let texts = behaviour.given.data.iter().map(ToString::to_string);
        let said = behaviour.messages.iter().map(|message| self.graph.excerpt(*message));
        let outcome = texts
            .chain(behaviour.given.keys.iter().cloned())
            .filter(|_| !behaviour.given.keys.is_empty() || behaviour.given.echoes);
        let claims = said.chain(outcome).any(|text| wording::claims_success(&text));
        let shows = claims || !behaviour.messages.is_empty() || behaviour.parameters > 0;
        match behaviour.wait {
            Some(_) => 2 + i32::from(shows) + i32::from(claims),
            None if claims && behaviour.is_hollow() => 2 + i32::from(self.promise.is_some()),
            None => i32::from(!behaviour.messages.is_empty() && behaviour.is_hollow() && self.is_constant()),
        }
    }

    fn chance(&self) -> i32 {
        let (given, written) = (&self.behaviour.given, &self.behaviour.written);
        let is_meant = || {
            wording::is_named_for_chance(self.candidate.name)
                || self.comments().any(|comment| has_word(comment, "jitter"))
        };
        if given.chance.or(written.chance).is_none() || is_meant() {
            return 0;
        }
        let fills_measures = given.keys.iter().chain(&written.keys).any(|key| wording::names_a_measure(key));
        3 + 2 * i32::from(fills_measures && self.promised() < 2)
    }

    fn real_work(&self) -> i32 {
        let behaviour = &self.behaviour;
        let keeps_arguments = behaviour.written.echoes && behaviour.wait.is_none();
        let calls = behaviour.calls.min(6).max(behaviour.acts.into()) as i32;
        let computes = behaviour.result == ReturnKind::Computed || behaviour.written.has_work;
        // One call or two may be part of drawing the number.
        let calls = if self.chance() > 0 { (calls - 2).max(0) } else { calls };
        let calls = if self.states_its_figures() { 0 } else { calls };
        calls + i32::from(computes) + i32::from(keeps_arguments)
    }

    /// Reasons why it may rightly have nothing to do.
    fn excuses(&self) -> i32 {
        let setting = self.candidate.setting;
        // In Go and C++, a method outside its class does not show what it implements.
        let is_detached =
            self.graph.entry().owner.is_some() && !setting.is_method && self.behaviour.given.data.is_empty();
        let role = match (self.is_for_a_platform(), self.is_excused()) {
            (true, _) => 5,
            (_, true) => 3,
            _ => {
                2 * i32::from(setting.may_be_imposed)
                    + i32::from(
                        is_detached
                            && self.promise != Some(Purpose::Check)
                            && self.behaviour.messages.is_empty()
                            && self.behaviour.discarded.is_none(),
                    )
            }
        };
        role + 2 * i32::from(self.candidate.name.is_empty())
    }
}
