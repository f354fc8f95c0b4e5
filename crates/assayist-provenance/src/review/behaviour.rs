//! What a function really does, once its logs, its waits and its checks for missing arguments are set aside.

use std::collections::HashSet;

use super::call_kinds::CallKind;
use super::value_parts::{NodeFacts, ValueParts, is_call_effect, is_given, is_run};
use crate::form::{Operator, Span};
use crate::graph::{Channel, Graph, Id, Kind, Node};
use crate::literal::Literal;
use crate::vocabulary::has_word;

/// A larger function is taken to do something, which bounds the time for any one.
const MOST_NODES: usize = 1500;

/// What a function gives back.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(super) enum ReturnKind {
    Nothing,
    /// The same in every run.
    Constant(Id),
    Random(Id),
    /// Literals, arguments and the time, with no work done on them.
    Repackaged(Id),
    #[default]
    Computed,
}

#[derive(Default)]
pub(super) struct Behaviour {
    /// What it returns when its arguments are in order.
    pub answers: Vec<Id>,
    pub result: ReturnKind,
    /// Of the answers.
    pub given: ValueParts,
    /// Of what it writes outside itself.
    pub written: ValueParts,
    pub writes: bool,
    /// How many calls may do work.
    pub calls: usize,
    /// It turns away some arguments, or passes an error on.
    pub is_guarded: bool,
    /// It calls something that may do work, or fails for a reason of its own.
    pub acts: bool,
    pub wait: Option<Id>,
    /// What it logs or prints.
    pub messages: Vec<Id>,
    /// A variable that is worked out from the arguments and never used. Its calls are not in `acts`.
    pub discarded: Option<Id>,
    pub parameters: usize,
    /// The parameters that nothing but a message uses.
    pub ignored: usize,
    pub marked_unused: usize,
}

impl Behaviour {
    pub fn of(graph: &Graph, returns: &[Id]) -> Self {
        if graph.nodes.len() > MOST_NODES {
            return Self { acts: true, calls: usize::MAX, ..Self::default() };
        }
        let facts = &NodeFacts::of(graph);
        let handed = (0..graph.nodes.len()).filter(|id| facts.acts[*id] == Some(CallKind::Answer));
        let handed: Vec<Id> = handed.filter_map(|call| graph.nodes[call].inputs.get(1..)?.last().copied()).collect();
        let returns = if handed.is_empty() { returns } else { &handed };
        let last = returns.iter().copied().max_by_key(|id| (is_bare_end(graph, *id), graph.nodes[*id].span.start));
        let writes = writes(graph, facts);
        let written = facts.value_parts(&writes);
        // Before figures that stand in the code, any early way out is just a guard. Before `true`, it is the work.
        let states_figures = written.has_fractions() || facts.value_parts(last.as_slice()).has_fractions();
        let is_guard = |returned: Id| states_figures || !facts.is_decided(returned) || is_in_handler(graph, returned);
        let (refusals, answers): (Vec<Id>, Vec<Id>) =
            returns.iter().partition(|id| Some(**id) != last && is_guard(**id) && is_failure(graph, facts, **id));
        let outputs = |channel| graph.outputs(channel).map(|output| output.node).collect::<Vec<Id>>();
        let (throws, logs) = (outputs(Channel::Throw), outputs(Channel::Log));
        let used: HashSet<Id> = graph.slice(&answers).into_iter().collect();
        let discarded = discarded_work(graph, facts);

        // What feeds only a dropped variable is dropped with it.
        let feeding = discarded.into_iter().flat_map(|work| graph.ingredients(work));
        let feeding: Vec<Id> = feeding.filter(|id| is_local(graph, *id) && !used.contains(id)).collect();
        let aside: Vec<Span> = throws.iter().chain(&logs).chain(&feeding).map(|id| graph.nodes[*id].span).collect();
        let is_aside = |call: Id| aside.iter().any(|span| span.contains(graph.nodes[call].span));
        let calls = |wanted: CallKind| (0..graph.nodes.len()).filter(move |id| facts.acts[*id] == Some(wanted));
        let fails = |throw: &Id| graph.is_unconditional(*throw) || facts.is_decided(*throw);
        let working = calls(CallKind::Work).filter(|call| !is_aside(*call)).count();
        let messages: Vec<Id> =
            logs.iter().copied().chain(calls(CallKind::Tell)).chain(outputs(Channel::Print)).collect();
        let parameters = parameters(graph);
        let ignored: Vec<&&str> = parameters.iter().filter(|name| mentions(graph, name, &messages) == 0).collect();
        let mut given = facts.value_parts(&answers);
        // Loops and arithmetic that nothing from outside goes into only spell out data.
        let is_sealed =
            || working == 0 && !ignored.is_empty() && !graph.slice(&answers).iter().any(|id| is_given(graph, *id));
        given.has_work = given.has_work && !is_sealed();
        let result = result_of(graph, &answers, &given);
        let is_futile =
            working == 0 && writes.is_empty() && throws.is_empty() && matches!(result, ReturnKind::Constant(_));
        let discarded =
            discarded.or_else(|| loop_over_arguments(graph, facts).filter(|_| is_futile && messages.is_empty()));
        Self {
            result,
            given,
            written,
            writes: !writes.is_empty(),
            is_guarded: !refusals.is_empty() || !throws.is_empty(),
            calls: working,
            acts: working > 0 || throws.iter().any(fails) || streams(graph),
            wait: calls(CallKind::Wait).next(),
            messages,
            discarded,
            parameters: parameters.len(),
            ignored: ignored.len(),
            marked_unused: ignored.iter().filter(|name| name.starts_with('_')).count(),
            answers,
        }
    }

    /// Whether nothing that it does or returns takes work.
    pub fn is_hollow(&self) -> bool {
        !self.acts && self.result != ReturnKind::Computed && !self.written.has_work
    }
}

/// The end of a function that has no `return` there.
fn is_bare_end(graph: &Graph, returned: Id) -> bool {
    graph.nodes[returned].span == graph.entry().name_span
}

/// Where something can fail, that call counts by itself.
fn is_in_handler(graph: &Graph, returned: Id) -> bool {
    let test = graph.nodes[returned].guard.and_then(|test| graph.nodes[test].inputs.first());
    test.is_some_and(|failure| graph.nodes[*failure].kind == Kind::Call("try"))
}

/// A return of nothing, or of an error.
fn is_failure(graph: &Graph, facts: &NodeFacts, returned: Id) -> bool {
    let value_parts = facts.value_parts(&[returned]);
    has_word(graph.unit(0).text(graph.nodes[returned].span), "err error errorf errors")
        || !(value_parts.has_work || value_parts.echoes || value_parts.figures().any(|figure| figure > 0.0))
}

/// Its changes to what it did not make itself.
fn writes(graph: &Graph, facts: &NodeFacts) -> Vec<Id> {
    let nodes = || graph.nodes.iter().enumerate();
    let is_made = |(id, node): &(Id, &Node)| {
        matches!(node.kind, Kind::Collection | Kind::Map | Kind::Object(_))
            || facts.acts[*id] == Some(CallKind::Repackage)
    };
    let local: HashSet<Id> = nodes().filter(is_made).flat_map(|(_, node)| node.changes.iter().copied()).collect();
    // The graph keeps fields by name, so a store or a record's literal is a write to a variable too.
    let stores = nodes().filter(|(_, node)| matches!(node.kind, Kind::Store | Kind::Pair));
    let stores: HashSet<_> = stores.map(|(_, node)| node.span.range()).collect();
    let effects: HashSet<Id> = graph.effects.iter().copied().collect();
    let is_write = |(id, node): &(Id, &Node)| match node.kind {
        Kind::Variable(name) => name != "_" && effects.contains(id) && !stores.contains(&node.span.range()),
        Kind::Store => !local.contains(id),
        Kind::Change => effects.contains(id) && !local.contains(id) && !is_call_effect(graph, *id),
        _ => false,
    };
    nodes().filter(is_write).map(|(id, _)| id).filter(|id| is_run(graph, *id)).collect()
}

/// C++'s `out << value`, and Go's channel operations, which the graph sees as operations.
fn streams(graph: &Graph) -> bool {
    let text = graph.unit(0).text(graph.entry().body.span);
    let writes_out = |node: &Node| {
        node.kind == Kind::Operation(Operator::ShiftLeft) && !has_word(graph.unit(0).text(node.span), "cerr clog")
    };
    let dialect = graph.unit(0).dialect();
    let uses_channel = dialect.has_channels && text.contains("<-") && !text.contains("<-time.After(");
    uses_channel || (dialect.has_streams && graph.nodes.iter().any(writes_out))
}

/// How often `name` is used in the body, where `_ = name` and `(void)name` are no use.
fn mentions(graph: &Graph, name: &str, unless_within: &[Id]) -> usize {
    let (unit, body) = (graph.unit(0), graph.entry().body.span);
    let text = unit.text(body);
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let aside =
        || unit.comments.iter().map(|comment| comment.span).chain(unless_within.iter().map(|id| graph.nodes[*id].span));
    let is_use = |(at, _): &(usize, &str)| {
        let (before, after) = (&text[..*at], &text[at + name.len()..]);
        let is_dropped = [" _ =", "\t_ =", "(void)"].iter().any(|mark| before.trim_end().ends_with(mark))
            && after.starts_with([';', '\n', '\r']);
        let is_aside = || aside().any(|span| span.range().contains(&(body.start + at)));
        !(before.ends_with(in_word) || after.starts_with(in_word) || is_dropped || is_aside())
    };
    text.match_indices(name).filter(is_use).count()
}

fn parameters<'a>(graph: &Graph<'a>) -> Vec<&'a str> {
    let names = graph.entry().parameters.iter().flat_map(|parameter| parameter.pattern.bound_names());
    names.filter(|name| !["self", "cls", "ctx", "_", "args", "kwargs"].contains(name)).collect()
}

/// A variable of the function's own, at an assignment.
fn is_local(graph: &Graph, id: Id) -> bool {
    let node = &graph.nodes[id];
    let is_parameter = |name| graph.entry().parameters.iter().any(|one| one.pattern.bound_names().contains(&name));
    let is_plain = |name: &str| name != "_" && !name.contains(' ');
    matches!(node.kind, Kind::Variable(name) if node.instance == 0 && node.guard.is_none() && is_plain(name) && !is_parameter(name))
}

fn loop_over_arguments(graph: &Graph, facts: &NodeFacts) -> Option<Id> {
    let fills_a_local =
        graph.nodes.iter().any(|node| matches!(node.kind, Kind::Store | Kind::Change | Kind::Carried(_)));
    let is_loop = |id: &Id| graph.nodes[*id].kind == Kind::Repeat && facts.value_parts(&[*id]).echoes;
    (0..graph.nodes.len()).find(is_loop).filter(|_| fills_a_local && graph.returns(0).len() == 1)
}

fn discarded_work(graph: &Graph, facts: &NodeFacts) -> Option<Id> {
    let answers: HashSet<Id> = graph.slice(&graph.returns(0)).into_iter().collect();
    let is_dropped = |id: &Id| {
        let node = &graph.nodes[*id];
        let Kind::Variable(name) = node.kind else { return false };
        if !is_local(graph, *id) {
            return false;
        }
        let value = &graph.nodes[node.inputs[0]];
        let is_first_result =
            graph.unit(0).dialect().has_multiple_results && graph.unit(0).text(node.span).starts_with(name);
        let is_taken_apart =
            value.kind == Kind::Part && !is_first_result || value.kind == Kind::Operation(Operator::Each);
        let has_effect = matches!(value.kind, Kind::Call(call) if has_word(call, "pop popleft remove take swap"));
        if answers.contains(id) || has_effect || is_taken_apart || mentions(graph, name, &[]) > 1 {
            return false;
        }
        let value_parts = facts.value_parts(&node.inputs[..1]);
        value_parts.echoes && (value_parts.has_work || value_parts.is_record || !value_parts.data.is_empty())
    };
    (0..graph.nodes.len()).rev().find(is_dropped)
}

fn result_of(graph: &Graph, answers: &[Id], value_parts: &ValueParts) -> ReturnKind {
    let mut origins = graph.walk(answers, |node| graph.passes_on(node).unwrap_or_default());
    origins.retain(|node| graph.passes_on(*node).is_none());
    let is_null = |literal: &Literal| literal.atoms() == [&Literal::Null];
    let Some(&origin) = origins.iter().find(|origin| !graph.literal(**origin).is_some_and(is_null)) else {
        return ReturnKind::Nothing;
    };
    let is_same = |answer: &Id| graph.literal(*answer).is_some() && graph.literal(*answer) == graph.literal(answers[0]);
    match (answers, value_parts.chance) {
        ([only], _) if graph.is_fixed(*only) => ReturnKind::Constant(origin),
        _ if answers.iter().all(is_same) => ReturnKind::Constant(origin),
        (_, Some(random)) => ReturnKind::Random(random),
        ([_], _) if !value_parts.has_work => ReturnKind::Repackaged(origin),
        _ => ReturnKind::Computed,
    }
}
