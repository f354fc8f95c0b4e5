//! What a value is made of: work, chance, the arguments, or just what the code spells out.

use super::call_kinds::{CallKind, act};
use crate::form::Operator;
use crate::graph::{Graph, Id, Kind};
use crate::literal::Literal;
use crate::vocabulary::has_word;

#[derive(Debug, Default)]
pub(super) struct ValueParts {
    /// A call, a look-up, a loop, or arithmetic or a decision on what varies.
    pub has_work: bool,
    pub chance: Option<Id>,
    /// An argument, a field or a global goes into it.
    pub echoes: bool,
    /// It is or holds a record, a map or a list.
    pub is_record: bool,
    /// The numbers and texts that stand in it as values, less those such as 0 and "".
    pub data: Vec<Literal>,
    pub keys: Vec<String>,
    pub holds_true: bool,
}

impl ValueParts {
    pub fn figures(&self) -> impl Iterator<Item = f64> {
        self.data.iter().filter_map(Literal::as_float)
    }

    pub fn has_fractions(&self) -> bool {
        self.data.iter().any(|datum| matches!(datum, Literal::Number(digits) if digits.contains('.')))
    }
}

/// What is known of each node of a graph. All of it takes linear time.
pub(super) struct NodeFacts<'a> {
    graph: &'a Graph<'a>,
    /// `None` for a node that is no call.
    pub acts: Vec<Option<CallKind>>,
    /// An argument, a field or a global goes into it.
    varies: Vec<bool>,
    is_text: Vec<bool>,
    /// Reaching it takes more than arguments that are present and calls that did not fail.
    is_decided: Vec<bool>,
}

impl<'a> NodeFacts<'a> {
    pub fn of(graph: &'a Graph<'a>) -> Self {
        let kind = |id: Id| &graph.nodes[id].kind;
        let acts = (0..graph.nodes.len()).map(|id| act(graph, id).filter(|_| is_run(graph, id))).collect();
        let varies = spread(graph, |id| is_given(graph, id), |id| parts_of(graph, id));
        let is_wording = |id| matches!(kind(id), Kind::Literal(Literal::Text(_)) | Kind::Operation(Operator::Format));
        let is_text = spread(graph, is_wording, |id| {
            let keeps_text = graph.nodes[id].is_choice() || *kind(id) == Kind::Operation(Operator::Add);
            if keeps_text { graph.nodes[id].inputs.clone() } else { Vec::new() }
        });
        let facts = Self { graph, acts, varies, is_text, is_decided: Vec::new() };
        let grounds = |id| match kind(id) {
            Kind::Variable("err") => Vec::new(),
            _ => parts_of(graph, id).into_iter().chain(graph.nodes[id].guard).collect(),
        };
        Self { is_decided: spread(graph, |id| facts.decides(id), grounds), ..facts }
    }

    /// Whether `node` counts only after a decision.
    pub fn is_decided(&self, node: Id) -> bool {
        self.graph.nodes[node].guard.is_some_and(|guard| self.is_decided[guard])
    }

    pub fn value_parts(&self, roots: &[Id]) -> ValueParts {
        let graph = self.graph;
        let mut value_parts = ValueParts { chance: self.source_of_chance(roots), ..ValueParts::default() };
        for id in graph.walk(roots, |id| parts_of(graph, id)) {
            let node = &graph.nodes[id];
            value_parts.echoes |= is_given(graph, id);
            value_parts.has_work |= self.is_work(id);
            match &node.kind {
                Kind::Literal(Literal::Bool(true)) => value_parts.holds_true = true,
                Kind::Literal(literal) if !literal.is_trivial() => value_parts.data.push(literal.clone()),
                Kind::Collection | Kind::Map | Kind::Object(_) => value_parts.is_record |= node.inputs.len() > 1,
                Kind::Call(_) => {
                    value_parts.is_record |= node.inputs.len() > 1 && self.acts[id] == Some(CallKind::Repackage)
                }
                Kind::Pair | Kind::Store => {
                    value_parts.is_record = true;
                    let key = node.inputs.first().and_then(|key| graph.literal(*key));
                    value_parts.keys.extend(key.map(ToString::to_string));
                    value_parts.has_work |=
                        node.kind == Kind::Store && self.is_decided(id) && !self.stores_fraction(id);
                }
                Kind::Change if !is_call_effect(graph, id) => value_parts.has_work |= self.is_decided(id),
                Kind::Choice => {
                    value_parts.has_work |=
                        node.inputs.len() > 1 && node.inputs.iter().any(|input| self.is_gate(*input))
                }
                _ => {}
            }
        }
        value_parts
    }

    fn stores_fraction(&self, store: Id) -> bool {
        let value = self.graph.nodes[store].inputs.last().and_then(|value| self.graph.literal(*value));
        value.and_then(Literal::as_float).is_some_and(|figure| figure.fract() != 0.0)
    }

    /// One of the values that a branch chooses from.
    fn is_gate(&self, id: Id) -> bool {
        let node = &self.graph.nodes[id];
        node.kind == Kind::Choice && self.graph.is_reached(id) && !self.graph.is_unconditional(id)
    }

    fn is_work(&self, id: Id) -> bool {
        let node = &self.graph.nodes[id];
        match node.kind {
            Kind::Call(_) => {
                self.acts[id] == Some(CallKind::Work) || self.acts[id] == Some(CallKind::Shape) && self.varies[id]
            }
            Kind::View(name) => !has_word(name, "len length size upper lower uppercase lowercase trim strip"),
            // `object[key]` or `object.get(key)`, and not `object.name`.
            Kind::Part => self.varies[id] && self.graph.unit(0).text(node.span).ends_with([']', ')']),
            Kind::Operation(Operator::Remainder) => {
                self.varies[id] && !node.inputs.iter().any(|part| self.is_text[*part])
            }
            Kind::Operation(_) => self.varies[id] && !self.is_text[id],
            Kind::Carried(_) | Kind::Recursion => true,
            _ => false,
        }
    }

    /// Whether a condition that rests on this node asks more than whether an argument is there.
    fn decides(&self, id: Id) -> bool {
        let (graph, node) = (self.graph, &self.graph.nodes[id]);
        let is_small = |value: &Literal| value.is_trivial() || value.as_integer().is_some_and(|number| number < 10);
        match node.kind {
            Kind::Operation(Operator::Not | Operator::And | Operator::Or) => false,
            Kind::Operation(operator) if operator.compares() => {
                !node.inputs.iter().any(|side| graph.literal(*side).is_some_and(is_small))
            }
            Kind::Repeat | Kind::Call("try") => true,
            Kind::Unknown => is_given(graph, id),
            _ => self.is_work(id),
        }
    }

    /// A generator whose numbers reach `roots` through arithmetic alone. One that is handed to other code, as a source of
    /// keys is, does not count, nor does a simulation that loops.
    fn source_of_chance(&self, roots: &[Id]) -> Option<Id> {
        let graph = self.graph;
        let keeps_chance = |name: &str| name.is_empty() || has_word(name, "next gen uniform gauss normal");
        let parts = graph.walk(roots, |id| match graph.nodes[id].kind {
            Kind::Call(name) if self.acts[id] == Some(CallKind::Work) && !keeps_chance(name) => Vec::new(),
            _ => graph.nodes[id].edges().collect(),
        });
        let random = parts.iter().copied().find(|id| match graph.nodes[*id].kind {
            Kind::Call(name) => graph.unit(0).dialect().random_type_suffix.is_some_and(|end| name.ends_with(end)),
            ref kind => *kind == Kind::Random,
        });
        let loops = || graph.slice(roots).iter().any(|id| matches!(graph.nodes[*id].kind, Kind::Carried(_)));
        random.or_else(|| self.noise_among(&parts)).filter(|_| !loops())
    }

    /// A base value plus a small remainder of the clock or of a hash.
    fn noise_among(&self, parts: &[Id]) -> Option<Id> {
        let graph = self.graph;
        let is_figure =
            |id: &Id| graph.literal(*id).is_some_and(|value| value.as_float().is_some() && !value.is_trivial());
        let with_figure = |among: &[Id], operator| {
            let fits = |id: &Id| {
                graph.nodes[*id].kind == Kind::Operation(operator) && graph.nodes[*id].inputs.iter().any(is_figure)
            };
            among.iter().copied().find(fits)
        };
        let sum = with_figure(parts, Operator::Add)?;
        let remainder = with_figure(&graph.ingredients(sum), Operator::Remainder)
            .filter(|id| !self.is_text[graph.nodes[*id].inputs[0]])?;
        let is_arbitrary = |id: &Id| match graph.nodes[*id].kind {
            Kind::Call(name) => has_word(name, "hash md sha"),
            ref kind => *kind == Kind::Clock,
        };
        graph.ingredients(remainder).iter().any(is_arbitrary).then_some(sum)
    }
}

/// Which nodes are a source, or have one among their `parts` at any depth.
fn spread(graph: &Graph, is_source: impl Fn(Id) -> bool, parts: impl Fn(Id) -> Vec<Id>) -> Vec<bool> {
    let mut users = vec![Vec::new(); graph.nodes.len()];
    for id in 0..graph.nodes.len() {
        parts(id).into_iter().for_each(|part| users[part].push(id));
    }
    let mut marked = vec![false; graph.nodes.len()];
    let mut pending: Vec<Id> = (0..graph.nodes.len()).filter(|id| is_source(*id)).collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut marked[id], true) {
            pending.append(&mut users[id]);
        }
    }
    marked
}

/// What goes into a node as data. Keys do not, nor does what merely might change it.
fn parts_of(graph: &Graph, id: Id) -> Vec<Id> {
    let node = &graph.nodes[id];
    let inputs = match node.kind {
        Kind::Pair | Kind::Store => node.inputs.get(1..).unwrap_or_default(),
        Kind::Part if !graph.unit(0).text(node.span).ends_with([']', ')']) => node.inputs.get(..1).unwrap_or_default(),
        _ => &node.inputs,
    };
    let is_own = !matches!(node.kind, Kind::Input | Kind::Unknown);
    let is_made = matches!(node.kind, Kind::Call(_));
    let counts = |change: &&Id| is_own && !(is_made && is_call_effect(graph, **change));
    inputs.iter().chain(node.changes.iter().filter(counts)).copied().collect()
}

/// The change that a call may make to what it is given.
pub(super) fn is_call_effect(graph: &Graph, change: Id) -> bool {
    let node = &graph.nodes[change];
    node.kind == Kind::Change && node.inputs.first().is_some_and(|call| graph.nodes[*call].span == node.span)
}

/// Whether the function itself runs it. To find fields, the graph may also hold the code around the function.
pub(super) fn is_run(graph: &Graph, id: Id) -> bool {
    !graph.instances[graph.nodes[id].instance].is_setup
}

/// An argument, a field or a global, and not a named constant.
pub(super) fn is_given(graph: &Graph, id: Id) -> bool {
    let text = graph.unit(0).text(graph.nodes[id].span);
    match graph.nodes[id].kind {
        Kind::Unknown => !text.starts_with(char::is_uppercase) && !text.starts_with("time."),
        ref kind => *kind == Kind::Input,
    }
}
