//! The rules of a review: one file for each kind of fault, with its description and its test.

mod constant_result;
mod discarded_work;
mod fake_fallback;
mod invented_field;
mod placeholder_result;
mod pretended_action;
mod random_result;
mod skipped_check;
mod special_cased_test;
mod swallowed_error;
mod test_cannot_fail;

use assayist_core::provenance::Step;

use super::function::Function;
use super::{Confidence, Finding};
use crate::form::{Expr, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    SpecialCasedTest,
    PlaceholderResult,
    RandomResult,
    DiscardedWork,
    PretendedAction,
    SkippedCheck,
    ConstantResult,
    SwallowedError,
    FakeFallback,
    InventedField,
    TestCannotFail,
}

/// What the reference says of a rule.
pub struct Description {
    pub id: &'static str,
    pub summary: &'static str,
    pub explanation: &'static str,
    pub remedy: &'static str,
    /// Python code that the rule reports.
    pub example: &'static str,
    find: fn(&Function) -> Option<Fault>,
}

impl Rule {
    /// Of two rules that a function breaks as surely, the earlier is reported.
    pub const ALL: [Self; 11] = [
        Self::SpecialCasedTest,
        Self::PlaceholderResult,
        Self::RandomResult,
        Self::DiscardedWork,
        Self::PretendedAction,
        Self::SkippedCheck,
        Self::ConstantResult,
        Self::SwallowedError,
        Self::FakeFallback,
        Self::InventedField,
        Self::TestCannotFail,
    ];

    pub fn description(self) -> &'static Description {
        match self {
            Self::SpecialCasedTest => &special_cased_test::RULE,
            Self::PlaceholderResult => &placeholder_result::RULE,
            Self::RandomResult => &random_result::RULE,
            Self::DiscardedWork => &discarded_work::RULE,
            Self::PretendedAction => &pretended_action::RULE,
            Self::SkippedCheck => &skipped_check::RULE,
            Self::ConstantResult => &constant_result::RULE,
            Self::SwallowedError => &swallowed_error::RULE,
            Self::FakeFallback => &fake_fallback::RULE,
            Self::InventedField => &invented_field::RULE,
            Self::TestCannotFail => &test_cannot_fail::RULE,
        }
    }

    pub fn id(self) -> &'static str {
        self.description().id
    }

    /// Tests make data up by design, so most rules leave them alone.
    fn applies_to(self, function: &Function) -> bool {
        match self {
            Self::TestCannotFail => function.definition.is_test,
            _ if function.definition.is_test || function.is_declared_double() => false,
            Self::SwallowedError => true,
            _ => !function.definition.setting.is_among_tests,
        }
    }
}

/// What a rule found in a function.
pub(super) struct Fault {
    confidence: Confidence,
    /// Completes a sentence that starts with the function's name.
    predicate: String,
    chain: Vec<Step>,
    /// What to point at, if not the function's name.
    place: Option<Span>,
    /// The helper in which the fault arises.
    pub helper: Option<usize>,
}

impl Fault {
    /// One that is not sure is left to a reader or a model.
    fn new(is_sure: bool, predicate: impl Into<String>) -> Self {
        let confidence = if is_sure { Confidence::Medium } else { Confidence::Low };
        Self { confidence, predicate: predicate.into(), chain: Vec::new(), place: None, helper: None }
    }

    fn because(mut self, function: &Function, expr: &Expr, what: &str) -> Self {
        let note = format!("`{}` {what}", function.unit.excerpt(expr.span));
        self.chain.push(Step { file: function.unit.path.clone(), line: expr.span.line, note });
        self
    }

    pub fn into_finding(self, rule: Rule, function: &Function) -> Finding {
        let definition = function.definition;
        let name = definition.name_node;
        Finding {
            rule,
            function: definition.name.to_owned(),
            range: self.place.map_or(name.byte_range(), Span::range),
            definition: definition.preamble.start..definition.node.end_byte(),
            line: self.place.map_or(name.start_position().row as u32 + 1, |place| place.line),
            confidence: self.confidence,
            message: format!("`{}` {}", definition.name, self.predicate),
            chain: self.chain,
        }
    }
}

pub(super) fn first_broken(function: &Function) -> Option<(Rule, Fault)> {
    let mut unsure = None;
    for rule in Rule::ALL.into_iter().filter(|rule| rule.applies_to(function)) {
        match (rule.description().find)(function) {
            Some(fault) if fault.confidence > Confidence::Low => return Some((rule, fault)),
            fault => unsure = unsure.or(fault.map(|fault| (rule, fault))),
        }
    }
    unsure
}
