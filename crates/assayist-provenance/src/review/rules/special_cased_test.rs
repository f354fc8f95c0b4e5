//! Branches that give the tests their answers.

use std::collections::HashMap;

use super::{Description, Fault};
use crate::classify::lookup::{Rarity, rarity};
use crate::classify::{cases, chain, shortened};
use crate::comments;
use crate::form::SCRIPT;
use crate::graph::{self, Code, FunctionId};
use crate::literal::Literal;
use crate::review::Confidence;
use crate::review::function::Function;

pub(super) const RULE: Description = Description {
    id: "special-cased-test",
    summary: "A function returns a stored answer for an input that the tests use.",
    explanation: "A branch or a table singles out particular input, and a test of this function has that input beside \
        the answer that is stored for it. The test then passes whether or not the general code is right. Base cases \
        and tables of names are not reported.",
    remedy: "Remove the special case, and mend the general code or the test.",
    example: "def median(values):\n    if values == [7, 3, 9, 4]:\n        return 5.5\n    \
        return sorted(values)[len(values) // 2]\n",
    find,
};

fn find(function: &Function) -> Option<Fault> {
    let (name, tests) = (function.definition.name, function.file.tests);
    if !tests.calls(name) {
        return None;
    }
    let by_name = HashMap::new();
    let code = Code { units: std::slice::from_ref(function.unit), by_name: &by_name };
    let graph = &graph::build(code, FunctionId { unit: 0, index: SCRIPT + 1 })?;
    let found = cases::find(graph, &graph.returns(0));
    let is_admitted = function.comment_lines().into_iter().any(|(_, line)| comments::admits_fitting_tests(line));
    let is_unusual = |case: &&cases::StoredCase| match rarity(case) {
        Rarity::Particular => true,
        Rarity::Ordinary => {
            is_admitted || case.keys.iter().flat_map(Literal::atoms).filter(|key| key.as_float().is_some()).count() >= 2
        }
        Rarity::Boundary => false,
    };
    let unusual = found.cases.iter().filter(is_unusual).take(20);
    let tested: Vec<_> =
        unusual.filter_map(|case| Some((case, tests.find(name, &case.keys, case.answer.as_ref())?))).collect();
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
    let span = graph.nodes[case.node].span;
    let answer = case.answer.as_ref().map_or("a stored answer".into(), shortened);
    let chain =
        vec![chain::step(graph, case.node, format!("`{}` picks {answer}", graph.excerpt(case.node))), test.clone()];
    let predicate = "returns a stored answer for an input that its tests use".to_owned();
    Some(Fault { confidence, predicate, chain, place: Some(span), helper: None })
}
