//! The steps from a value's origin to the answer, each with its line and a note. Users see them as the reason for a
//! class.

use std::collections::{HashMap, VecDeque};

use assayist_core::provenance::Step;

use crate::form::Span;
use crate::graph::{Graph, Id, Kind};

/// A longer path keeps its ends.
const MAX_LINKS: usize = 8;

pub(crate) fn step_at(graph: &Graph, instance: usize, span: Span, note: String) -> Step {
    Step { file: graph.unit(instance).path.clone(), line: span.line.max(1), note }
}

pub(crate) fn step(graph: &Graph, node: Id, note: String) -> Step {
    step_at(graph, graph.nodes[node].instance, graph.nodes[node].span, note)
}

/// From the answer that depends on `origin` back to it, by way of the variables and calls between them.
pub(crate) fn trace(graph: &Graph, answers: &[Id], verb: &str, origin: Id, conclusion: String) -> Vec<Step> {
    let path = shortest_path(graph, answers, origin);
    let mut steps = Vec::new();
    if let Some(answer) = path.first() {
        steps.push(step(graph, *answer, format!("the answer is {verb}: `{}`", graph.excerpt(*answer))));
    }
    let mut links: Vec<Step> =
        path.iter().skip(1).filter_map(|node| link(graph, *node).map(|note| step(graph, *node, note))).collect();
    links.dedup();
    if links.len() > MAX_LINKS {
        links.drain(MAX_LINKS / 2..links.len() - MAX_LINKS / 2);
    }
    steps.extend(links);
    steps.push(step(graph, origin, conclusion));
    steps
}

fn link(graph: &Graph, id: Id) -> Option<String> {
    let node = &graph.nodes[id];
    let function = graph.function(node.instance);
    let is_parameter = function.parameters.iter().any(|parameter| parameter.pattern.span == node.span);
    Some(match node.kind {
        Kind::Variable(name) if !is_parameter && !name.contains(' ') => {
            format!("`{name}` is assigned: `{}`", graph.excerpt(id))
        }
        Kind::Parameter(name) if node.instance != 0 => format!("`{name}` is a parameter of `{}`", function.name),
        Kind::Returned if !function.name.is_empty() => format!("it comes from `{}`", function.name),
        Kind::Change | Kind::Store => format!("it is changed in place: `{}`", graph.excerpt(id)),
        _ => return None,
    })
}

fn shortest_path(graph: &Graph, answers: &[Id], origin: Id) -> Vec<Id> {
    let mut came_from: HashMap<Id, Option<Id>> = answers.iter().map(|answer| (*answer, None)).collect();
    let mut queue: VecDeque<Id> = answers.iter().rev().copied().collect();
    while let Some(node) = queue.pop_front().filter(|_| !came_from.contains_key(&origin)) {
        for next in graph.nodes[node].edges().filter(|next| graph.is_reached(*next)) {
            came_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                Some(node)
            });
        }
    }
    let start = came_from.contains_key(&origin).then_some(origin);
    let mut path: Vec<Id> = std::iter::successors(start, |node| came_from[node]).collect();
    path.reverse();
    path
}
