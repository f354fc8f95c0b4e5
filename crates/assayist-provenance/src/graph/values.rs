//! Which nodes are the same in every run: constant propagation that assumes the best of a loop until shown otherwise,
//! so that a sum of zeros is zero, and that drops the branches which a constant condition rules out.

use std::collections::VecDeque;

use super::{Id, Kind, Node};
use crate::form::Operator;
use crate::literal::Literal;

/// Larger literals are only known to be fixed, so that doubling a list again and again costs no memory.
const MAX_WEIGHT: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    Unreached,
    Known(Literal),
    /// The same in every run, but not worked out.
    Fixed,
    Varies,
}

const REACHED: Value = Value::Known(Literal::Bool(true));

pub(super) fn solve(nodes: &[Node], budget: usize) -> Option<Vec<Value>> {
    let mut users = vec![Vec::new(); nodes.len()];
    for (id, node) in nodes.iter().enumerate() {
        node.edges().for_each(|edge| users[edge].push(id));
    }
    let mut values = vec![Value::Unreached; nodes.len()];
    let mut queue: VecDeque<Id> = (0..nodes.len()).collect();
    let mut is_queued = vec![true; nodes.len()];
    let mut steps_left = budget * 8;
    while let Some(id) = queue.pop_front() {
        is_queued[id] = false;
        steps_left = steps_left.checked_sub(1 + nodes[id].inputs.len() + nodes[id].changes.len())?;
        let value = join(values[id].clone(), &evaluate(nodes, &values, id));
        if value != values[id] {
            values[id] = value;
            queue.extend(users[id].iter().filter(|user| !std::mem::replace(&mut is_queued[**user], true)));
        }
    }
    Some(values)
}

fn join(first: Value, second: &Value) -> Value {
    match (first, second) {
        (value, Value::Unreached) => value,
        (Value::Unreached, value) => value.clone(),
        (first, second) if first == *second => first,
        (Value::Known(first), Value::Known(second)) if first.is_zero() && second.is_zero() => Value::Known(first),
        _ => Value::Varies,
    }
}

fn evaluate(nodes: &[Node], values: &[Value], id: Id) -> Value {
    let node = &nodes[id];
    let guard = node.guard.map_or(&REACHED, |guard| &values[guard]);
    if *guard == Value::Unreached {
        return Value::Unreached;
    }
    let value = match node.kind {
        Kind::Test { holds } => match &values[node.inputs[0]] {
            Value::Unreached => Value::Unreached,
            Value::Known(Literal::Bool(value)) if *value != holds => Value::Unreached,
            Value::Known(Literal::Bool(_)) => guard.clone(),
            _ => Value::Varies,
        },
        Kind::Change | Kind::Store if *guard == Value::Varies => Value::Varies,
        _ if node.is_choice() => choose(node, values),
        _ => make(nodes, values, node),
    };
    match value {
        Value::Unreached => value,
        _ if node.changes.iter().any(|change| values[*change] == Value::Varies) => Value::Varies,
        Value::Known(literal) if !node.changes.is_empty() || literal.weight() > MAX_WEIGHT => Value::Fixed,
        _ => value,
    }
}

fn choose(node: &Node, values: &[Value]) -> Value {
    let mut reached = node.inputs.iter().map(|input| &values[*input]).filter(|value| **value != Value::Unreached);
    let first = reached.next().cloned().unwrap_or(Value::Unreached);
    // Two values that were not worked out cannot be taken for equal.
    reached.fold(first, |value, next| if *next == Value::Fixed { Value::Varies } else { join(value, next) })
}

fn make(nodes: &[Node], values: &[Value], node: &Node) -> Value {
    let inputs: Vec<&Value> = node.inputs.iter().map(|input| &values[*input]).collect();
    let is_zero = |value: &&Value| matches!(value, Value::Known(literal) if literal.is_zero());
    match &node.kind {
        Kind::Literal(literal) => return Value::Known(literal.clone()),
        Kind::Input | Kind::Unknown | Kind::Random | Kind::Clock | Kind::Call(_) | Kind::Recursion | Kind::Repeat => {
            return Value::Varies;
        }
        Kind::Operation(Operator::Each | Operator::Range) => return Value::Varies,
        _ if inputs.contains(&&Value::Unreached) => return Value::Unreached,
        Kind::Operation(Operator::Multiply) if inputs.iter().any(is_zero) => return Value::Known(Literal::integer(0)),
        Kind::Operation(Operator::Remainder | Operator::Divide) if inputs.first().is_some_and(is_zero) => {
            return Value::Known(Literal::integer(0));
        }
        Kind::Operation(Operator::Subtract | Operator::Xor) if matches!(node.inputs[..], [left, right] if left == right) =>
        {
            return Value::Known(Literal::integer(0));
        }
        _ if inputs.contains(&&Value::Varies) => return Value::Varies,
        _ => {}
    }
    let literals = inputs.iter().map(|value| if let Value::Known(literal) = value { Some(literal) } else { None });
    let Some(literals) = literals.collect::<Option<Vec<&Literal>>>() else { return Value::Fixed };
    let folded = match &node.kind {
        Kind::Collection | Kind::Map | Kind::Pair | Kind::Object(_) => {
            Some(Literal::List(literals.into_iter().cloned().collect()))
        }
        Kind::Convert => literals.first().copied().cloned(),
        Kind::Part => element(nodes, values, node, &literals),
        Kind::Operation(operator) => operate(*operator, &literals),
        _ => None,
    };
    folded.map_or(Value::Fixed, Value::Known)
}

/// The element of a literal list or map that a literal key picks.
fn element(nodes: &[Node], values: &[Value], part: &Node, literals: &[&Literal]) -> Option<Literal> {
    let [Literal::List(items), key, ..] = literals else { return None };
    let mut origins = std::iter::successors(Some(&nodes[part.inputs[0]]), |node| {
        node.inputs.iter().find(|input| values[**input] != Value::Unreached).map(|input| &nodes[*input])
    });
    if origins.by_ref().take(16).find(|node| !node.is_choice())?.kind == Kind::Collection {
        return items.get(usize::try_from(key.as_integer()?).ok()?).cloned();
    }
    items.iter().find_map(|item| match item {
        Literal::List(pair) if pair.len() == 2 && pair[0] == **key => Some(pair[1].clone()),
        _ => None,
    })
}

fn operate(operator: Operator, operands: &[&Literal]) -> Option<Literal> {
    let truth = |literal: &&Literal| if let Literal::Bool(value) = literal { Some(*value) } else { None };
    let is_text = |literal: &&Literal| matches!(literal, Literal::Text(_));
    match (operator, operands) {
        (Operator::Not, [only]) => truth(only).map(|value| Literal::Bool(!value)),
        (Operator::And | Operator::Or, _) => {
            let truths: Vec<bool> = operands.iter().map(truth).collect::<Option<_>>()?;
            Some(Literal::Bool(if operator == Operator::And {
                !truths.contains(&false)
            } else {
                truths.contains(&true)
            }))
        }
        (Operator::Format, [only]) => Some((*only).clone()),
        (Operator::Add, _) if operands.iter().all(is_text) => {
            Some(Literal::Text(operands.iter().map(ToString::to_string).collect()))
        }
        (Operator::Add, _) if operands.iter().all(|operand| operand.is_zero()) => Some(Literal::integer(0)),
        (_, [left, right]) if operator.compares() => compare(operator, left, right).map(Literal::Bool),
        _ => {
            let mut numbers = operands.iter().map(|operand| operand.as_integer());
            let first = numbers.next().filter(|_| operands.len() > 1)??;
            numbers.try_fold(first, |left, right| calculate(operator, left, right?)).map(Literal::integer)
        }
    }
}

fn compare(operator: Operator, left: &Literal, right: &Literal) -> Option<bool> {
    let order = left.as_integer()?.cmp(&right.as_integer()?);
    Some(match operator {
        Operator::Equal => order.is_eq(),
        Operator::NotEqual => order.is_ne(),
        Operator::Less => order.is_lt(),
        Operator::LessOrEqual => order.is_le(),
        Operator::Greater => order.is_gt(),
        _ => order.is_ge(),
    })
}

/// Only what all the languages agree on.
fn calculate(operator: Operator, left: i128, right: i128) -> Option<i128> {
    match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        Operator::Power => left.checked_pow(right.try_into().ok()?),
        Operator::Divide if left.checked_rem(right)? == 0 => left.checked_div(right),
        Operator::Remainder if left >= 0 && right > 0 => Some(left % right),
        _ => None,
    }
}
