//! Changes in place: through an index, a field, a pointer, a method or a call that is not followed.

use std::collections::{BTreeMap, HashSet};

use super::build::{Builder, NOTHING};
use super::{Id, Kind};
use crate::form::{Expr, Form, Operator, Span};
use crate::literal::Literal;

pub(super) struct Mutation {
    target: Id,
    change: Id,
    /// The target is surely changed, and not just handed to code that might change it.
    is_sure: bool,
}

impl<'a> Builder<'a> {
    pub fn mutate(&mut self, target: Id, kind: Kind<'a>, inputs: Vec<Id>, is_sure: bool, span: Span) {
        if self.frame.state.guard.is_some() {
            let change = self.guarded(kind, inputs, span);
            self.mutations.push(Mutation { target, change, is_sure });
        }
    }

    pub fn store(&mut self, place: &'a Expr, value: Id, span: Span) {
        match &place.form {
            Form::Member(object, name) => {
                let field = self.field(name);
                self.write_shared(field, name, value, span);
                let object = self.evaluate(object);
                let key = self.leaf(Kind::Literal(Literal::Text(name.clone())), span);
                self.mutate(object, Kind::Store, vec![key, value], true, span);
            }
            Form::Index(object, key) => {
                let (object, key) = (self.evaluate(object), self.evaluate(key));
                self.mutate(object, Kind::Store, vec![key, value], true, span);
            }
            _ => {
                let pointer = self.evaluate(place);
                self.mutate(pointer, Kind::Change, vec![value], true, span);
            }
        }
    }

    /// Puts a variable in a cell of its own, which can be changed in place even where it holds a number.
    pub fn address_of(&mut self, place: &'a Expr) -> Id {
        let value = self.evaluate(place);
        let Some(name) = place.name() else { return value };
        let cell = self.node(Kind::Object("&"), vec![value], place.span);
        self.assign_quietly(name, place, cell);
        cell
    }

    fn assign_quietly(&mut self, name: &'a str, place: &'a Expr, cell: Id) {
        let is_variable = self.frame.state.bindings.contains_key(name) || self.declarer(name).is_some();
        if is_variable && !self.frame.references.contains(&name) {
            self.assign(place, cell, false, place.span);
        }
    }

    /// Reads input into each of `targets`.
    pub fn scan(&mut self, targets: &'a [Expr], span: Span) -> Id {
        for target in targets {
            let input = self.leaf(Kind::Input, span);
            match &target.form {
                Form::Operation(Operator::Address, places) => {
                    places.iter().for_each(|place| self.assign(place, input, false, span))
                }
                Form::Literal(_) => {}
                // It may be a pointer or a buffer that another name also stands for.
                _ => {
                    let buffer = self.evaluate(target);
                    self.mutate(buffer, Kind::Change, vec![input], false, span);
                    self.assign(target, input, false, span);
                }
            }
        }
        self.leaf(Kind::Input, span)
    }

    /// In C++, `<<` and `>>` shift numbers, but also write to and read from streams.
    pub fn stream_operation(&mut self, operator: Operator, operands: &'a [Expr], span: Span) -> Id {
        let inputs = self.evaluate_all(operands);
        let result = self.node(Kind::Operation(operator), inputs.clone(), span);
        if operator == Operator::ShiftLeft {
            self.mutate(inputs[0], Kind::Change, inputs[1..].to_vec(), false, span);
        } else {
            inputs[1..].iter().for_each(|target| self.mutate(*target, Kind::Change, vec![result], false, span));
        }
        result
    }

    /// Attaches each change to every value that its target may be, or be a part of.
    pub fn apply_mutations(&mut self) {
        let mut by_target: BTreeMap<(Id, bool), Vec<Id>> = BTreeMap::new();
        for Mutation { target, change, is_sure } in std::mem::take(&mut self.mutations) {
            by_target.entry((target, is_sure)).or_default().push(change);
        }
        for ((target, is_sure), changes) in by_target {
            let mut seen = HashSet::from([NOTHING]);
            let mut pending = vec![target];
            while let Some(id) = pending.pop().filter(|_| !self.is_exhausted()) {
                self.steps += 1;
                if !seen.insert(id) {
                    continue;
                }
                if self.can_change(id, is_sure) {
                    self.steps += changes.len();
                    self.graph.nodes[id].changes.extend(&changes);
                }
                if is_sure && matches!(self.graph.nodes[id].kind, Kind::Input | Kind::Unknown | Kind::Call(_)) {
                    self.graph.effects.push(changes[0]);
                }
                let node = &self.graph.nodes[id];
                match node.kind {
                    Kind::Part | Kind::Convert | Kind::Call(_) | Kind::Recursion => pending.extend(node.inputs.first()),
                    // A sum may be a pointer into an array, and `a or b` is one of the two.
                    Kind::Operation(Operator::Add | Operator::Each | Operator::Or) | Kind::Object("&") => {
                        pending.extend(&node.inputs)
                    }
                    _ if node.is_choice() => pending.extend(&node.inputs),
                    _ => {}
                }
            }
        }
    }

    /// A literal that a map is written with stays what it is, whatever is stored under other keys.
    pub fn read_untouched_keys(&mut self) {
        for id in 0..self.graph.nodes.len() {
            if let Some(value) = self.untouched_value(id) {
                (self.graph.nodes[id].kind, self.graph.nodes[id].inputs) = (Kind::Choice, vec![value]);
            }
        }
    }

    fn untouched_value(&self, part: Id) -> Option<Id> {
        let nodes = &self.graph.nodes;
        let literal = |id: Id| if let Kind::Literal(literal) = &nodes[id].kind { Some(literal) } else { None };
        let (Kind::Part, &[variable, key]) = (&nodes[part].kind, nodes[part].inputs.as_slice()) else { return None };
        let (Kind::Variable(_), &[map, foreign]) = (&nodes[variable].kind, nodes[variable].inputs.as_slice()) else {
            return None;
        };
        let (key, map) = (literal(key)?, &nodes[map]);
        let key_of = |entry: &Id| literal(*nodes[*entry].inputs.first()?);
        let is_elsewhere =
            |change: &Id| nodes[*change].kind == Kind::Store && key_of(change).is_some_and(|other| other != key);
        if map.kind != Kind::Map
            || map.changes.is_empty()
            || !nodes[foreign].inputs.is_empty()
            || !map.changes.iter().all(is_elsewhere)
        {
            return None;
        }
        let entry = map.inputs.iter().rfind(|entry| key_of(entry) == Some(key))?;
        nodes[*entry].inputs.get(1).copied().filter(|value| literal(*value).is_some())
    }

    fn can_change(&self, id: Id, is_sure: bool) -> bool {
        let node = &self.graph.nodes[id];
        let holds_collection = || node.inputs.iter().any(|input| self.graph.nodes[*input].kind == Kind::Collection);
        match node.kind {
            Kind::Literal(Literal::Text(_)) | Kind::Operation(Operator::Format) => is_sure,
            Kind::Operation(_) => is_sure || holds_collection(),
            Kind::Collection
            | Kind::Map
            | Kind::Object(_)
            | Kind::Input
            | Kind::Unknown
            | Kind::Call(_)
            | Kind::View(_) => true,
            _ => false,
        }
    }
}
