//! Which values are the answer: what is passed to the setter, else what is returned, else what is printed.

use crate::form::Operator;
use crate::graph::{Channel, Graph, Id, Kind};
use crate::literal::Literal;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    Set,
    Returned,
    Printed,
    /// Left in an argument.
    InPlace,
}

pub(crate) struct Answers {
    pub delivery: Delivery,
    pub nodes: Vec<Id>,
}

impl Answers {
    pub fn of(graph: &Graph) -> Self {
        let returned = graph.returns(0);
        let is_main = graph.entry().name == "main";
        let is_status = |node: &Id| match graph.literal(*node) {
            Some(Literal::Null) => true,
            Some(literal) => is_main && literal.as_integer().is_some_and(|status| status == 0 || status == 1),
            None => is_main && graph.unit(0).dialect().main_returns_status,
        };
        let is_printing =
            |node: &Id| graph.origins(*node).iter().all(|origin| graph.nodes[*origin].kind == Kind::Call("println!"));
        let (set, printed) = (set(graph), printed(graph));
        let (delivery, nodes) = if !set.is_empty() {
            (Delivery::Set, set)
        } else if !returned.iter().all(|node| is_status(node) || is_printing(node)) {
            (Delivery::Returned, returned)
        } else if let changes @ [_, ..] = changes_to_arguments(graph).as_slice()
            && !is_main
        {
            (Delivery::InPlace, changes.to_vec())
        } else {
            (Delivery::Printed, printed)
        };
        Self { delivery, nodes }
    }

    pub fn verb(&self) -> &'static str {
        match self.delivery {
            Delivery::Set => "set",
            Delivery::Returned => "returned",
            Delivery::Printed => "printed",
            Delivery::InPlace => "stored",
        }
    }
}

pub(crate) fn changes_to_arguments(graph: &Graph) -> Vec<Id> {
    let arguments = graph.instances[0].parameters.iter().map(|parameter| graph.nodes[*parameter].inputs[0]);
    arguments
        .flat_map(|argument| &graph.nodes[argument].changes)
        .copied()
        .filter(|change| graph.is_reached(*change))
        .collect()
}

/// A handler's error message is no answer, and a later call of the setter replaces an earlier one.
fn set(graph: &Graph) -> Vec<Id> {
    let has_normal = graph.outputs(Channel::Setter).any(|output| !output.in_handler);
    let normal = graph.outputs(Channel::Setter).filter(|output| !(has_normal && output.in_handler));
    let mut nodes: Vec<Id> = normal.map(|output| output.node).collect();
    nodes.sort_by_cached_key(|node| graph.position(*node));
    nodes.split_off(nodes.iter().rposition(|node| graph.is_unconditional(*node)).unwrap_or(0))
}

/// Leaves out timings and headings. A stored result that is printed last is the answer, whatever came before.
fn printed(graph: &Graph) -> Vec<Id> {
    let mut nodes: Vec<Id> = graph.outputs(Channel::Print).map(|output| output.node).collect();
    if nodes.is_empty() && ["", "main"].contains(&graph.entry().name.as_str()) {
        // A program may print through a variable, or through a function that the vocabulary lacks.
        let may_print = |name: &str| {
            name.is_empty() || ["print", "write", "put", "out"].iter().any(|part| name.to_lowercase().contains(part))
        };
        nodes.extend(graph.effects.iter().filter(|id| {
            graph.is_reached(**id) && matches!(graph.nodes[**id].kind, Kind::Call(name) if may_print(name))
        }));
    }
    let has_clock = graph.nodes.iter().any(|node| node.kind == Kind::Clock);
    let is_timing = |node: &Id| {
        let parts = graph.walk(&[*node], |part| {
            if graph.nodes[part].repeats() { Vec::new() } else { graph.nodes[part].inputs.clone() }
        });
        parts.iter().any(|part| graph.nodes[*part].kind == Kind::Clock)
            && !parts.iter().any(|part| graph.nodes[*part].repeats())
    };
    let is_heading = |node: &Id| {
        let is_words =
            matches!(graph.literal(*node), Some(Literal::Text(text)) if !text.trim_end().ends_with(char::is_numeric));
        let is_blank = graph.nodes[*node].inputs.iter().all(|text| {
            graph.nodes[*text].kind == Kind::Operation(Operator::Format) && graph.nodes[*text].inputs.is_empty()
        });
        is_blank || (is_words && graph.is_unconditional(*node))
    };
    let kept: Vec<Id> = nodes
        .iter()
        .copied()
        .filter(|node| !(is_heading(node) || (has_clock && nodes.len() < 100 && is_timing(node))))
        .collect();
    if !kept.is_empty() {
        nodes = kept;
    }
    nodes.sort_by_cached_key(|node| graph.position(*node));
    let is_stored_result = |node: &Id| {
        let is_reference = graph.excerpt(*node).to_lowercase().contains("expected");
        let origin = graph
            .sole_origin(*node)
            .filter(|origin| graph.is_fixed(*origin) && super::stored::is_stored(graph, *origin));
        graph.is_unconditional(*node)
            && !is_reference
            && origin.and_then(|origin| graph.literal(origin)).is_some_and(Literal::looks_like_a_result)
    };
    match nodes.last() {
        Some(last) if is_stored_result(last) => vec![*last],
        _ => nodes,
    }
}
