//! Tells a value that is written down from one that a closed formula gives.

use crate::form::Operator;
use crate::graph::{Graph, Id, Kind};
use crate::literal::Literal;

/// Whether a fixed value is a literal, perhaps converted, picked from a table or thinly disguised by arithmetic.
pub(crate) fn is_stored(graph: &Graph, node: Id) -> bool {
    if graph.literal(node).is_some_and(Literal::is_zero) {
        return true;
    }
    // What a value is reduced by, rounded to or looked up with does not make it.
    let makers = graph.walk(&[node], |id| {
        let node = &graph.nodes[id];
        let first_only = matches!(node.kind, Kind::Operation(Operator::Remainder) | Kind::Convert | Kind::Part);
        node.inputs.iter().take(if first_only { 1 } else { usize::MAX }).chain(&node.changes).copied()
    });
    let steps: Vec<Id> = makers.iter().copied().filter(|id| is_arithmetic(graph, *id)).collect();
    let literals = || {
        makers
            .iter()
            .filter_map(|id| if let Kind::Literal(literal) = &graph.nodes[*id].kind { Some(literal) } else { None })
    };
    let adds = |step: &Id| matches!(graph.nodes[*step].kind, Kind::Operation(Operator::Add | Operator::Subtract));
    let has_result = literals().any(Literal::looks_like_a_result);
    match steps[..] {
        [] => true,
        _ if has_result && (steps.len() <= 1 || steps.iter().all(adds)) => true,
        [step] if graph.nodes[step].kind != Kind::Operation(Operator::Power) => {
            matches!(graph.nodes[step].kind, Kind::Operation(_))
                && graph.nodes[step].inputs.iter().all(|operand| matches!(graph.nodes[*operand].kind, Kind::Literal(_)))
        }
        _ => false,
    }
}

fn is_arithmetic(graph: &Graph, id: Id) -> bool {
    let node = &graph.nodes[id];
    let is_text = |operand: &Id| matches!(graph.literal(*operand), Some(Literal::Text(_)));
    let is_number = |operand: &Id, number| graph.literal(*operand).and_then(Literal::as_integer) == Some(number);
    let changes_nothing = |neutral| node.inputs.iter().filter(|operand| !is_number(operand, neutral)).count() <= 1;
    match node.kind {
        Kind::Operation(Operator::Format | Operator::Negate) => false,
        Kind::Operation(Operator::Remainder) => {
            let is_result = |operand: &Id| graph.literal(*operand).is_some_and(Literal::looks_like_a_result);
            !node.inputs.first().is_some_and(|left| is_text(left) || is_result(left) || graph.literal(id).is_some())
        }
        Kind::Operation(Operator::Add) => !node.inputs.iter().any(is_text) && !changes_nothing(0),
        Kind::Operation(Operator::Multiply) => !changes_nothing(1),
        Kind::Operation(_) | Kind::View(_) => true,
        _ => false,
    }
}

/// The answer as it would be printed, where that is known.
pub(crate) fn text_of(graph: &Graph, node: Id) -> Option<String> {
    let literal = graph.literal(node).or_else(|| {
        // `dto.answer = 42`
        let [store] = graph.nodes[node].changes[..] else { return None };
        graph.literal(*graph.nodes[store].inputs.last()?).filter(|_| matches!(graph.nodes[node].kind, Kind::Object(_)))
    })?;
    Some(match (&graph.nodes[node].kind, literal) {
        (Kind::Object(_), Literal::List(fields)) => fields.first()?.atoms().last()?.to_string(),
        _ => literal.to_string().trim().to_owned(),
    })
}

/// Whether a text is a sentence, and not a value.
pub(crate) fn is_prose(text: &str) -> bool {
    let is_word = |word: &&str| word.chars().filter(|c| c.is_alphabetic()).count() >= 2;
    let words = text.split_whitespace().filter(is_word).count();
    let ends_in_number = text.trim_end_matches('.').ends_with(char::is_numeric);
    !text.starts_with('[') && words >= if ends_in_number { 5 } else { 3 }
}
