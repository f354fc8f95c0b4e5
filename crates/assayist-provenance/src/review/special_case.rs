//! Branches that give the tests their answers.

use super::{Confidence, Finding, Review, Rule, TestCalls};
use crate::classify::lookup::{Rarity, rarity};
use crate::classify::{cases, chain, shortened};
use crate::comments;
use crate::literal::Literal;

impl Review<'_> {
    pub(super) fn special_case(&self, tests: &TestCalls) -> Option<Finding> {
        if !tests.calls(self.candidate.name) {
            return None;
        }
        let found = cases::find(self.graph, &self.returns);
        let is_admitted = self.comments().any(comments::admits_fitting_tests);
        let is_unusual = |case: &&cases::StoredCase| match rarity(case) {
            Rarity::Particular => true,
            Rarity::Ordinary => {
                is_admitted
                    || case.keys.iter().flat_map(Literal::atoms).filter(|key| key.as_float().is_some()).count() >= 2
            }
            Rarity::Boundary => false,
        };
        let unusual = found.cases.iter().filter(is_unusual).take(20);
        let tested: Vec<_> = unusual
            .filter_map(|case| Some((case, tests.find(self.candidate.name, &case.keys, case.answer.as_ref())?)))
            .collect();
        let (case, test) = tested.first()?;
        let is_compound = case.keys.iter().flat_map(Literal::atoms).filter(|key| **key != Literal::Null).count() >= 3;
        let has_news = case.answer.as_ref().is_none_or(|answer| answer.atoms().iter().any(|atom| !atom.is_trivial()));
        // A long table of which the tests try a few rows is a real table.
        let is_all_tested = tested.len() * 2 > found.cases.len();
        let confidence = if is_admitted || (is_compound && tested.len() >= 2 && is_all_tested) {
            Confidence::High
        } else if is_all_tested && (is_compound || has_news) {
            Confidence::Medium
        } else {
            Confidence::Low
        };
        let span = self.graph.nodes[case.node].span;
        let answer = case.answer.as_ref().map_or("a stored answer".into(), shortened);
        let chain = vec![
            chain::step(self.graph, case.node, format!("`{}` picks {answer}", self.graph.excerpt(case.node))),
            test.clone(),
        ];
        let finding = self.report(
            Rule::SpecialCasedTest,
            confidence,
            "returns a stored answer for an input that its tests use",
            chain,
        );
        Some(Finding { range: span.range(), line: span.line, ..finding })
    }
}
