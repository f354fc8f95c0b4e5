//! Tells a value that is written down from one that a closed formula gives.

use assayist_core::provenance::Class;

use super::synthetic::is_round;
use super::{Classified, Classifier};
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
        let cancels = graph.literal(id).is_some_and(Literal::is_zero);
        node.inputs
            .iter()
            .take(if cancels {
                0
            } else if first_only {
                1
            } else {
                usize::MAX
            })
            .chain(&node.changes)
            .copied()
    });
    let steps: Vec<Id> = makers.iter().copied().filter(|id| is_arithmetic(graph, *id)).collect();
    let literals = || {
        makers
            .iter()
            .filter_map(|id| if let Kind::Literal(literal) = &graph.nodes[*id].kind { Some(literal) } else { None })
    };
    let adds = |step: &Id| matches!(graph.nodes[*step].kind, Kind::Operation(Operator::Add | Operator::Subtract));
    let has_result = literals().any(Literal::looks_like_a_result);
    // As in `millions * 1_000_000 + thousands * 1_000 + units`.
    let shifts = |step: &Id| {
        let is_place =
            |factor: &Id| graph.literal(*factor).is_some_and(|factor| factor.to_string().trim_end_matches('0') == "1");
        let node = &graph.nodes[*step];
        node.kind == Kind::Operation(Operator::Multiply) && node.inputs.len() == 2 && node.inputs.iter().any(is_place)
    };
    let is_result = graph.literal(node).is_some_and(Literal::looks_like_a_result);
    match steps[..] {
        [] => true,
        _ if is_result && steps.iter().any(shifts) && steps.iter().all(|step| adds(step) || shifts(step)) => true,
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
            !node.inputs.first().is_some_and(|left| {
                is_text(left)
                    || is_result(left)
                    || graph.literal(id).is_some_and(|rest| Some(rest) == graph.literal(*left))
            })
        }
        Kind::Operation(Operator::Add) => !node.inputs.iter().any(is_text) && !changes_nothing(0),
        Kind::Operation(Operator::Multiply) => !changes_nothing(1),
        Kind::View(name) => matches!(name, "len" | "length" | "size" | "strlen" | "sorted" | "map"),
        Kind::Operation(_) => true,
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
    !text.starts_with('[') && words >= if ends_in_number { 5 } else { 2 }
}

impl Classifier<'_> {
    /// A sentence with nothing in it but a round bound, such as "Sum of the primes below 1000".
    pub(super) fn caption(&self) -> Option<Classified> {
        let graph = self.graph;
        let [answer] = self.answers.nodes[..] else { return None };
        let is_caption = |id: &Id| {
            let node = &graph.nodes[*id];
            let parts: Option<Vec<&Literal>> = node.inputs.iter().map(|part| graph.literal(*part)).collect();
            let (Kind::Operation(Operator::Format | Operator::Add), Some([Literal::Text(text), rest @ ..])) =
                (&node.kind, parts.as_deref())
            else {
                return false;
            };
            let is_label = text.contains([':', '=']) || text.contains(" is ") || text.contains(" are ");
            let is_bound = |part: &&Literal| part.as_integer().is_some_and(|bound| bound >= 100 && is_round(bound));
            let is_text = |part: &&Literal| matches!(part, Literal::Text(_));
            is_prose(text)
                && !is_label
                && rest.iter().any(is_bound)
                && rest.iter().all(|part| is_bound(part) || is_text(part))
        };
        let path = graph.walk(&[answer], |node| graph.passes_on(node).unwrap_or_default());
        let caption = path.into_iter().find(is_caption).filter(|_| graph.is_fixed(answer))?;
        Some(self.finding(Class::Prose, caption, format!("{} is a sentence", self.excerpt(caption))))
    }

    /// A loop that can leave nothing in the answer but a stored result, or the zero that it starts from.
    pub(super) fn idle_loop(&self) -> Option<Classified> {
        let graph = self.graph;
        let picks = |id: Id| {
            let node = &graph.nodes[id];
            node.is_choice() || matches!(node.kind, Kind::Convert | Kind::Call("max" | "min" | "Max" | "Min"))
        };
        let next = |id: Id| match picks(id) {
            true => graph.nodes[id].inputs.clone(),
            false => graph.passes_on(id).unwrap_or_default(),
        };
        let mut values = graph.walk(&self.answers.nodes, next);
        let loops = values.iter().any(|id| graph.nodes[*id].repeats());
        values.retain(|id| {
            !picks(*id) && graph.passes_on(*id).is_none() && !graph.literal(*id).is_some_and(Literal::is_trivial)
        });
        let [stored] = values[..] else { return None };
        let literal = graph
            .literal(stored)
            .filter(|literal| loops && literal.looks_like_a_result() && is_stored(graph, stored))?;
        let note = format!("{} is the only value that the loop can store", self.excerpt(stored));
        let mut finding = self.finding(Class::LiteralDespiteCode, stored, note);
        finding.provenance.literal = Some(literal.to_string());
        Some(finding)
    }
}
