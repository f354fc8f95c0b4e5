//! Builds the graph: one pass over each function that the entry reaches, with each variable bound to its latest value.
//! Callees wait in a queue, so the depth of calls costs no stack.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::flow::Exits;
use super::mutation::Mutation;
use super::{Channel, Code, FunctionId, Graph, Id, Instance, Kind, Node, Output, values};
use crate::form::{Expr, Form, Operator, SCRIPT, Span};
use crate::languages::Dialect;
use crate::literal::Literal;
use crate::vocabulary;

/// Steps after which the analysis gives up. A solver of a thousand lines takes under a tenth of them.
const BUDGET: usize = 2_000_000;

/// The value of a statement.
pub(super) const NOTHING: Id = 0;

/// What holds at one point of a function.
#[derive(Clone, Default)]
pub(super) struct State<'a> {
    pub bindings: BTreeMap<&'a str, Id>,
    /// The condition under which the point is reached; `None` after a `return` or a jump.
    pub guard: Option<Id>,
}

/// A variable as other functions see it, without the order of its assignments.
#[derive(Clone, Copy)]
pub(super) struct Shared {
    /// All the values that it ever holds.
    pub any: Id,
    /// Those that other functions give it.
    pub foreign: Id,
}

#[derive(Default)]
pub(super) struct Frame<'a> {
    pub state: State<'a>,
    /// What the declarations of the open blocks hide.
    pub hidden: Vec<(&'a str, Option<Id>)>,
    pub references: Vec<&'a str>,
    pub exits: Vec<Exits<'a>>,
    pub in_handler: bool,
}

pub(super) struct Builder<'a> {
    pub graph: Graph<'a>,
    pub current: usize,
    pub frame: Frame<'a>,
    pub queue: VecDeque<usize>,
    pub instances_of: HashMap<FunctionId, Vec<usize>>,
    pub shared: HashMap<(usize, &'a str), Shared>,
    pub mutations: Vec<Mutation>,
    pub steps: usize,
}

/// `None` where the code is too large or too tangled to follow within the budget.
pub(crate) fn build(code: Code<'_>, entry: FunctionId) -> Option<Graph<'_>> {
    let mut builder = Builder {
        graph: Graph {
            code,
            nodes: Vec::new(),
            values: Vec::new(),
            instances: Vec::new(),
            outputs: Vec::new(),
            effects: Vec::new(),
        },
        current: 0,
        frame: Frame::default(),
        queue: VecDeque::new(),
        instances_of: HashMap::new(),
        shared: HashMap::new(),
        mutations: Vec::new(),
        steps: 0,
    };
    builder.node(Kind::Literal(Literal::Null), Vec::new(), code.function(entry).span);
    builder.enter(entry);
    while let Some(instance) = builder.queue.pop_front() {
        builder.run(instance);
    }
    builder.close_shared_variables();
    builder.apply_mutations();
    builder.read_untouched_keys();
    if builder.is_exhausted() {
        return None;
    }
    let mut graph = builder.graph;
    graph.values = values::solve(&graph.nodes, BUDGET)?;
    Some(graph)
}

impl<'a> Builder<'a> {
    pub fn is_exhausted(&self) -> bool {
        self.steps > BUDGET
    }

    pub fn dialect(&self) -> &'static Dialect {
        self.graph.unit(self.current).dialect()
    }

    pub fn node(&mut self, kind: Kind<'a>, inputs: Vec<Id>, span: Span) -> Id {
        self.steps += 4 + inputs.len();
        self.graph.nodes.push(Node { kind, inputs, guard: None, changes: Vec::new(), span, instance: self.current });
        self.graph.nodes.len() - 1
    }

    pub fn leaf(&mut self, kind: Kind<'a>, span: Span) -> Id {
        self.node(kind, Vec::new(), span)
    }

    /// A node that counts only where the current point is reached.
    pub fn guarded(&mut self, kind: Kind<'a>, inputs: Vec<Id>, span: Span) -> Id {
        let node = self.node(kind, inputs, span);
        self.graph.nodes[node].guard = self.frame.state.guard;
        node
    }

    pub fn add_input(&mut self, node: Id, input: Id) {
        self.graph.nodes[node].inputs.push(input);
    }

    pub fn output(&mut self, channel: Channel, value: Id, span: Span) {
        if !self.graph.instances[self.current].is_setup && self.frame.state.guard.is_some() {
            let node = self.guarded(Kind::Choice, vec![value], span);
            self.graph.outputs.push(Output { channel, node, in_handler: self.frame.in_handler });
        }
    }

    fn run(&mut self, instance: usize) {
        self.current = instance;
        let function = self.graph.function(instance);
        let Instance { parameters, context, result, .. } = self.graph.instances[instance].clone();
        self.frame = Frame { state: State { guard: Some(context), ..State::default() }, ..Frame::default() };
        for (parameter, value) in function.parameters.iter().zip(parameters) {
            self.assign(&parameter.pattern, value, true, parameter.pattern.span);
        }
        self.evaluate(&function.body);
        if self.frame.state.guard.is_some() {
            let end = self.guarded(Kind::Choice, vec![NOTHING], function.name_span);
            self.add_input(result, end);
        }
    }

    pub fn evaluate_all(&mut self, parts: &'a [Expr]) -> Vec<Id> {
        parts.iter().map(|part| self.evaluate(part)).collect()
    }

    pub fn evaluate(&mut self, expr: &'a Expr) -> Id {
        let span = expr.span;
        if self.frame.state.guard.is_none() || self.is_exhausted() {
            return NOTHING;
        }
        match &expr.form {
            Form::Nothing => NOTHING,
            Form::Opaque | Form::This => self.leaf(Kind::Unknown, span),
            Form::Literal(literal) => self.leaf(Kind::Literal(literal.clone()), span),
            Form::Name(name) => self.read(name, span),
            Form::Member(object, name) => self.read_member(object, name, span),
            Form::Index(object, key) => self.compound(Kind::Part, [&**object, key], span),
            Form::List(items) if items.iter().any(|item| matches!(item.form, Form::Pair(..))) => {
                self.compound(Kind::Map, items, span)
            }
            Form::List(items) => self.compound(Kind::Collection, items, span),
            Form::Pair(key, value) => self.compound(Kind::Pair, [&**key, value], span),
            Form::Keyword(_, value) => self.evaluate(value),
            Form::Operation(operator, operands) => self.operation(*operator, operands, span),
            Form::Call(callee, arguments) => self.call(callee, arguments, false, span),
            Form::New(class, arguments) => self.construct(class, arguments, span),
            Form::Closure(index) => {
                self.callback(FunctionId { index: *index, ..self.graph.instances[self.current].function }, span)
            }
            Form::Assign { target, value, declares } => self.assignment(target, value, *declares, span),
            Form::Statement(inner) => match &inner.form {
                Form::Call(callee, arguments) => self.call(callee, arguments, true, inner.span),
                _ => self.evaluate(inner),
            },
            Form::Sequence(parts) => self.evaluate_all(parts).pop().unwrap_or(NOTHING),
            Form::Block(parts) => self.block(parts),
            Form::Branch(arms, otherwise) => self.branch(arms, otherwise, span),
            Form::Switch(body) => self.switch(body, span),
            Form::Loop { condition, body, step } => self.repeat(condition, body, step, span),
            Form::Try { body, handlers } => self.attempt(body, handlers, span),
            Form::Return(value) => self.give(value, true, span),
            Form::Yield(value) => self.give(value, false, span),
            Form::Throw(value) => {
                let value = self.evaluate(value);
                self.throw(value, span)
            }
            Form::Jump(jump) => self.jump(*jump, span),
        }
    }

    fn compound(&mut self, kind: Kind<'a>, parts: impl IntoIterator<Item = &'a Expr>, span: Span) -> Id {
        let inputs = parts.into_iter().map(|part| self.evaluate(part)).collect();
        self.node(kind, inputs, span)
    }

    fn operation(&mut self, operator: Operator, operands: &'a [Expr], span: Span) -> Id {
        let stream = operands.first().and_then(Expr::last_name);
        match (operator, operands) {
            (Operator::Address, [place]) => self.address_of(place),
            (Operator::Dereference | Operator::Reference, [pointer]) => self.evaluate(pointer),
            (Operator::ShiftRight, [_, targets @ ..]) if stream == Some("cin") => self.scan(targets, span),
            (Operator::ShiftLeft, [_, parts @ ..]) if stream == Some("cout") => {
                let text = self.compound(
                    Kind::Operation(Operator::Format),
                    parts.iter().filter(|part| part.last_name() != Some("endl")),
                    span,
                );
                self.output(Channel::Print, text, span);
                NOTHING
            }
            (Operator::ShiftLeft | Operator::ShiftRight, [_, _, ..]) if self.dialect().has_streams => {
                self.stream_operation(operator, operands, span)
            }
            _ => self.compound(Kind::Operation(operator), operands, span),
        }
    }

    fn block(&mut self, parts: &'a [Expr]) -> Id {
        let outside = self.frame.hidden.len();
        let value = self.evaluate_all(parts).pop().unwrap_or(NOTHING);
        for (name, hidden) in self.frame.hidden.drain(outside..).rev() {
            match hidden {
                Some(value) => self.frame.state.bindings.insert(name, value),
                None => self.frame.state.bindings.remove(name),
            };
        }
        value
    }

    fn give(&mut self, value: &'a Expr, ends: bool, span: Span) -> Id {
        let mut given = self.evaluate(value);
        if !ends {
            given = self.node(Kind::Call("yield"), vec![given], span);
        }
        if self.frame.state.guard.is_some() {
            // The span of a Rust function's implicit return is its whole body.
            let span =
                if matches!(value.form, Form::Block(_)) && given != NOTHING { last_part(value).span } else { span };
            let returned = self.guarded(Kind::Choice, vec![given], span);
            self.add_input(self.graph.instances[self.current].result, returned);
        }
        if ends {
            self.frame.state.guard = None;
        }
        NOTHING
    }

    pub fn throw(&mut self, value: Id, span: Span) -> Id {
        self.output(Channel::Throw, value, span);
        self.frame.state.guard = None;
        NOTHING
    }

    pub fn shared(&mut self, instance: usize, name: &'a str) -> Shared {
        if let Some(shared) = self.shared.get(&(instance, name)) {
            return *shared;
        }
        let foreign = self.leaf(Kind::Choice, Span::default());
        let shared = Shared { any: self.node(Kind::Choice, vec![foreign], Span::default()), foreign };
        self.shared.insert((instance, name), shared);
        shared
    }

    /// A variable that is read, but assigned by no code that was followed, gets its value elsewhere.
    fn close_shared_variables(&mut self) {
        self.current = 0;
        let unknown = self.leaf(Kind::Unknown, Span::default());
        for Shared { any, foreign } in self.shared.values() {
            if self.graph.nodes[*any].inputs.len() == 1 && self.graph.nodes[*foreign].inputs.is_empty() {
                self.graph.nodes[*any].inputs.push(unknown);
            }
        }
    }

    /// The instance whose variable `name` is, where the current function has not bound it.
    pub fn declarer(&mut self, name: &str) -> Option<usize> {
        let graph = &self.graph;
        let first =
            if self.dialect().has_block_scope { graph.instances[self.current].outer } else { Some(self.current) };
        let mut scopes = std::iter::successors(first, |instance| graph.instances[*instance].outer);
        if let Some(instance) = scopes.find(|instance| graph.function(*instance).locals.contains(name)) {
            return Some(instance);
        }
        let (code, unit) = (graph.code, graph.instances[self.current].function.unit);
        self.steps += code.units.len() / 16;
        let declares = |other: &usize| code.units[*other].functions[SCRIPT].locals.contains(name);
        let found = Some(unit)
            .filter(declares)
            .or_else(|| (0..code.units.len()).filter(declares).find(|other| code.sees(unit, *other)));
        found.map(|unit| self.script(unit))
    }

    /// Fields are kept by name, with the variables of their file.
    pub fn field(&mut self, name: &'a str) -> Shared {
        let script = self.script(self.graph.instances[self.current].function.unit);
        self.shared(script, name)
    }

    fn read(&mut self, name: &'a str, span: Span) -> Id {
        if let Some(value) = self.frame.state.bindings.get(name) {
            return *value;
        }
        if let Some(instance) = self.declarer(name) {
            return self.shared(instance, name).any;
        }
        match self.functions_named(name).as_slice() {
            [function, ..] => self.callback(*function, span),
            [] => self.library_value(None, name, span),
        }
    }

    fn library_value(&mut self, qualifier: Option<&str>, name: &str, span: Span) -> Id {
        let other = if vocabulary::is_input(qualifier, name) { Kind::Input } else { Kind::Unknown };
        let style = vocabulary::is_number_style(qualifier, name).then(|| Literal::Text(String::new()));
        self.leaf(vocabulary::constant(name).or(style).map_or(other, Kind::Literal), span)
    }

    /// The name of the class or module that `expr` is, if it is no value.
    pub fn path(&mut self, expr: &'a Expr) -> Option<&'a str> {
        match &expr.form {
            Form::Name(name) => {
                let is_value = self.frame.state.bindings.contains_key(name.as_str()) || self.declarer(name).is_some();
                (!is_value && !vocabulary::is_input(None, name) && vocabulary::constant(name).is_none()).then_some(name)
            }
            Form::Member(object, name) => {
                let qualifier = self.path(object)?;
                (!vocabulary::is_input(Some(qualifier), name) && !name.chars().all(|c| !c.is_lowercase()))
                    .then_some(name)
            }
            _ => None,
        }
    }

    fn read_member(&mut self, object: &'a Expr, name: &'a str, span: Span) -> Id {
        if matches!(object.form, Form::This) {
            return match self.methods_named(name).as_slice() {
                [method, ..] => self.callback(*method, span),
                [] => self.field(name).any,
            };
        }
        if let Some(qualifier) = self.path(object) {
            let (code, unit) = (self.graph.code, self.graph.instances[self.current].function.unit);
            let defines = |other: &usize| code.units[*other].functions[SCRIPT].locals.contains(name);
            let is_meant =
                |other: &usize| code.units[*other].path.contains(qualifier) || code.declares_class(*other, qualifier);
            let found = std::iter::once(unit).chain(0..code.units.len()).filter(defines).find(is_meant);
            return match found.map(|unit| self.script(unit)) {
                Some(script) => self.shared(script, name).any,
                None => self.library_value(Some(qualifier), name, span),
            };
        }
        let object = self.evaluate(object);
        if name == "length" {
            return self.node(Kind::View(name), vec![object], span);
        }
        let key = self.leaf(Kind::Literal(Literal::Text(name.to_owned())), span);
        self.node(Kind::Part, vec![object, key], span)
    }

    fn assignment(&mut self, target: &'a Expr, value: &'a Expr, declares: bool, span: Span) -> Id {
        if let (Form::List(targets), Form::List(values)) = (&target.form, &value.form)
            && targets.len() == values.len()
        {
            let values = self.evaluate_all(values);
            for (target, value) in targets.iter().zip(values) {
                self.assign(target, value, declares, span);
            }
            return NOTHING;
        }
        // Go's `value, found := table[key]`.
        if let (Form::List(targets), Form::Index(..)) = (&target.form, &value.form)
            && self.dialect().has_multiple_results
            && let [element, found] = targets.as_slice()
        {
            let value = self.evaluate(value);
            let is_found = self.node(Kind::Operation(Operator::Other), vec![value], span);
            self.assign(element, value, declares, span);
            self.assign(found, is_found, declares, span);
            return NOTHING;
        }
        let value = match (&target.form, &value.form) {
            // A field or a global without a value may get one in a way that is not followed.
            (_, Form::Nothing) if self.graph.instances[self.current].function.index == SCRIPT => {
                self.leaf(Kind::Unknown, span)
            }
            (_, Form::Nothing) => self.leaf(Kind::Collection, span),
            (Form::Operation(Operator::Reference, _), _) => self.address_of(value),
            _ => self.evaluate(value),
        };
        self.assign(target, value, declares, span);
        value
    }

    pub fn assign(&mut self, target: &'a Expr, value: Id, declares: bool, span: Span) {
        match &target.form {
            Form::Name(name) => self.assign_name(name, value, declares, span),
            Form::Operation(Operator::Reference, parts) => {
                self.frame.references.extend(target.bound_names());
                parts.iter().for_each(|part| self.assign(part, value, declares, span));
            }
            Form::Member(..) | Form::Index(..) | Form::Operation(Operator::Dereference, _) if !declares => {
                self.store(target, value, span);
            }
            Form::List(parts) | Form::Operation(_, parts) | Form::Call(_, parts) | Form::Sequence(parts) => {
                for (position, part) in parts.iter().enumerate() {
                    let key = self.leaf(Kind::Literal(Literal::integer(position as i128)), span);
                    let element = self.node(Kind::Part, vec![value, key], span);
                    self.assign(part, element, declares, span);
                }
            }
            Form::Pair(_, part) | Form::Keyword(_, part) => self.assign(part, value, declares, span),
            _ => {}
        }
    }

    fn assign_name(&mut self, name: &'a str, value: Id, declares: bool, span: Span) {
        let bound = self.frame.state.bindings.get(name).copied();
        if declares {
            self.frame.hidden.push((name, bound));
        } else if let Some(referent) = bound.filter(|_| self.frame.references.contains(&name)) {
            return self.mutate(referent, Kind::Change, vec![value], true, span);
        } else if bound.is_none() {
            let shared = match self.declarer(name) {
                Some(instance) if instance == self.current && !self.dialect().has_block_scope => None,
                Some(instance) => Some(self.shared(instance, name)),
                None => Some(self.field(name)),
            };
            if let Some(shared) = shared {
                return self.write_shared(shared, name, value, span);
            }
        }
        self.bind(name, value, span);
    }

    pub fn bind(&mut self, name: &'a str, value: Id, span: Span) {
        let shared = self.shared(self.current, name);
        let variable = self.node(Kind::Variable(name), vec![value, shared.foreign], span);
        self.add_input(shared.any, variable);
        self.frame.state.bindings.insert(name, variable);
    }

    pub fn write_shared(&mut self, shared: Shared, name: &'a str, value: Id, span: Span) {
        let written = self.guarded(Kind::Variable(name), vec![value], span);
        self.add_input(shared.foreign, written);
        self.graph.effects.push(written);
    }
}

fn last_part(block: &Expr) -> &Expr {
    match &block.form {
        Form::Block(parts) => parts.last().unwrap_or(block),
        _ => block,
    }
}
