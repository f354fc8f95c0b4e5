//! The dependence graph of one entry: each node is a value or a condition, with edges to what it is made from and
//! to the condition under which it counts.

mod build;
mod calls;
mod flow;
mod mutation;
mod resolve;
mod values;

use std::collections::HashSet;

use crate::form::{Function, Operator, Span, Unit};
use crate::literal::Literal;
pub(crate) use build::build;
pub(crate) use resolve::{Code, FunctionId};
pub(crate) use values::Value;

pub(crate) type Id = usize;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind<'a> {
    Literal(Literal),
    /// An argument of the entry, or standard input.
    Input,
    /// Comes from code that is not at hand.
    Unknown,
    Random,
    Clock,
    /// Any one of the inputs.
    Choice,
    /// A choice that a variable holds.
    Variable(&'a str),
    /// A choice among the arguments for a helper's parameter.
    Parameter(&'a str),
    /// A choice among what an instance returns.
    Returned,
    /// A choice among the values that a loop gives a variable.
    Carried(&'a str),
    Recursion,
    Collection,
    /// A collection of keys with their values.
    Map,
    Object(&'a str),
    Pair,
    /// Inputs: the collection, the key and perhaps a default.
    Part,
    Convert,
    View(&'a str),
    Operation(Operator),
    /// A call of code that is not at hand. A receiver is the first input.
    Call(&'a str),
    /// A change to a collection or an object.
    Change,
    /// A change whose inputs are a key and its value.
    Store,
    /// Is reached where its input is, or is not, true.
    Test {
        holds: bool,
    },
    /// Is reached any number of times.
    Repeat,
}

#[derive(Debug, Clone)]
pub(crate) struct Node<'a> {
    pub kind: Kind<'a>,
    pub inputs: Vec<Id>,
    pub guard: Option<Id>,
    /// What is done to the value in place, at any time.
    pub changes: Vec<Id>,
    pub span: Span,
    pub instance: usize,
}

impl Node<'_> {
    pub fn is_choice(&self) -> bool {
        matches!(self.kind, Kind::Choice | Kind::Variable(_) | Kind::Parameter(_) | Kind::Returned | Kind::Carried(_))
    }

    /// Whether it stands for a loop or a recursion.
    pub fn repeats(&self) -> bool {
        matches!(
            self.kind,
            Kind::Carried(_) | Kind::Recursion | Kind::Repeat | Kind::Operation(Operator::Each | Operator::Range)
        )
    }

    pub fn edges(&self) -> impl Iterator<Item = Id> {
        self.inputs.iter().chain(&self.changes).copied().chain(self.guard)
    }
}

/// A function as it is called from one place, or from several.
#[derive(Debug, Clone)]
pub(crate) struct Instance {
    pub function: FunctionId,
    pub caller: Option<usize>,
    /// The instance whose variables it sees.
    pub outer: Option<usize>,
    pub parameters: Vec<Id>,
    pub result: Id,
    /// The condition under which it is called.
    pub context: Id,
    /// It runs only to give a file's variables their values, so what it prints is no answer.
    pub is_setup: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channel {
    Setter,
    Print,
    Log,
    Throw,
}

/// A value that leaves the program by another way than `return`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Output {
    pub channel: Channel,
    pub node: Id,
    pub in_handler: bool,
}

pub(crate) struct Graph<'a> {
    pub code: Code<'a>,
    pub nodes: Vec<Node<'a>>,
    pub values: Vec<Value>,
    /// The first is the entry.
    pub instances: Vec<Instance>,
    pub outputs: Vec<Output>,
    /// Calls that are made for their own sake, and writes to what the entry does not own.
    pub effects: Vec<Id>,
}

impl<'a> Graph<'a> {
    pub fn entry(&self) -> &'a Function {
        self.function(0)
    }

    pub fn function(&self, instance: usize) -> &'a Function {
        self.code.function(self.instances[instance].function)
    }

    pub fn unit(&self, instance: usize) -> &'a Unit<'a> {
        &self.code.units[self.instances[instance].function.unit]
    }

    pub fn excerpt(&self, node: Id) -> String {
        self.unit(self.nodes[node].instance).excerpt(self.nodes[node].span)
    }

    pub fn is_reached(&self, node: Id) -> bool {
        self.values[node] != Value::Unreached
    }

    pub fn literal(&self, node: Id) -> Option<&Literal> {
        match &self.values[node] {
            Value::Known(literal) => Some(literal),
            _ => None,
        }
    }

    /// Whether it is the same in every run.
    pub fn is_fixed(&self, node: Id) -> bool {
        matches!(self.values[node], Value::Known(_) | Value::Fixed)
    }

    /// The nodes that are reached from `roots` by way of `next`, nearest first.
    pub fn walk<I: IntoIterator<Item = Id>>(&self, roots: &[Id], next: impl Fn(Id) -> I) -> Vec<Id> {
        let mut seen = HashSet::new();
        let mut found: Vec<Id> =
            roots.iter().copied().filter(|root| self.is_reached(*root) && seen.insert(*root)).collect();
        let mut done = 0;
        while let Some(&node) = found.get(done) {
            found.extend(next(node).into_iter().filter(|next| self.is_reached(*next) && seen.insert(*next)));
            done += 1;
        }
        found
    }

    /// All that `roots` depend on, by data or by control.
    pub fn slice(&self, roots: &[Id]) -> Vec<Id> {
        self.walk(roots, |node| self.nodes[node].edges())
    }

    /// All that the value of `root` is made from, whatever decides that it is used.
    pub fn ingredients(&self, root: Id) -> Vec<Id> {
        self.walk(&[root], |node| self.nodes[node].inputs.iter().chain(&self.nodes[node].changes).copied())
    }

    /// The inputs that a node hands on with no work done, or `None` if it makes its value itself.
    pub fn passes_on(&self, id: Id) -> Option<Vec<Id>> {
        let node = &self.nodes[id];
        match node.kind {
            _ if !node.changes.is_empty() => None,
            Kind::Carried(_) => None,
            Kind::Convert => node.inputs.first().map(|value| vec![*value]),
            Kind::Operation(Operator::Format) => self.formatted_value(node).map(|value| vec![value]),
            _ => node.is_choice().then(|| node.inputs.clone()),
        }
    }

    /// The one value among the fixed text of a format.
    pub fn formatted_value(&self, format: &Node) -> Option<Id> {
        let is_text = |part: &Id| matches!(self.nodes[*part].kind, Kind::Literal(Literal::Text(_)));
        let mut values = format.inputs.iter().copied().filter(|part| !is_text(part));
        match (values.next(), values.next(), format.inputs.as_slice()) {
            (None, _, [only]) => Some(*only),
            (value, None, _) => value,
            _ => None,
        }
    }

    /// The nodes that make the values which `root` hands on.
    pub fn origins(&self, root: Id) -> Vec<Id> {
        let mut nodes = self.walk(&[root], |node| self.passes_on(node).unwrap_or_default());
        nodes.retain(|node| self.passes_on(*node).is_none());
        nodes
    }

    pub fn sole_origin(&self, root: Id) -> Option<Id> {
        <[Id; 1]>::try_from(self.origins(root)).ok().map(|[origin]| origin)
    }

    /// The values that a function returns, each at its `return`.
    pub fn returns(&self, instance: usize) -> Vec<Id> {
        self.nodes[self.instances[instance].result]
            .inputs
            .iter()
            .copied()
            .filter(|node| self.is_reached(*node))
            .collect()
    }

    pub fn outputs(&self, channel: Channel) -> impl Iterator<Item = &Output> {
        self.outputs.iter().filter(move |output| output.channel == channel && self.is_reached(output.node))
    }

    /// Whether `node` counts in every run.
    pub fn is_unconditional(&self, node: Id) -> bool {
        self.nodes[node].guard.is_none_or(|guard| self.is_fixed(guard))
    }

    /// Sorts nodes into the order in which they run.
    pub fn position(&self, node: Id) -> Vec<Id> {
        let instances =
            std::iter::successors(Some(self.nodes[node].instance), |instance| self.instances[*instance].caller);
        let mut position: Vec<Id> =
            [node].into_iter().chain(instances.map(|instance| self.instances[instance].result)).collect();
        position.reverse();
        position
    }
}
