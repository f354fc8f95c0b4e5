//! Lookups that the shown examples give away: shown inputs, or any view of them, select shown outputs.
//!
//! With examples at hand, a case need not look odd by itself. So this takes every equality and every table that the
//! answer depends on, however the input reaches it, and asks which of them repeat an example.
//!
//! One particular shown input is enough. Ordinary ones take two beyond the base cases, or one among others where there
//! is no general code. The examples are those of the statement that the model saw, which a variant may have changed.

use std::collections::{BTreeMap, HashSet};

use super::cases::StoredCase;
use super::lookup::{Rarity, base_run, is_closed_set, rarity};
use crate::examples::{Shown, has_all, has_run, tokens, tokens_of};
use crate::form::Operator;
use crate::graph::{Graph, Id, Kind};
use crate::literal::Literal;

/// Conditions and literals are taken apart this deep, and no more than this many cases are compared.
const MOST_DEPTH: usize = 6;
const MOST_CASES: usize = 256;
/// About the length of a sentence.
const SENTENCE_TOKENS: usize = 16;

/// Literals that select, with the stored values that they select.
struct Selection {
    keys: Vec<Literal>,
    values: Vec<Literal>,
    /// The condition, or the entry of the table.
    node: Id,
    /// The keys are compared with the input or a view of it, and not with something that is worked out.
    is_on_input: bool,
}

/// The place that repeats the examples, with what it does. `origins` make the answer, and `slice` is all it depends on.
pub(super) fn find(
    graph: &Graph,
    slice: &[Id],
    origins: &[Id],
    shown: &[Shown],
    rules: &str,
) -> Option<(Id, &'static str)> {
    if shown.is_empty() {
        return None;
    }
    let mut selections = branches(graph, slice);
    selections.extend(origins.iter().flat_map(|origin| table(graph, *origin)));
    selections.truncate(MOST_CASES);
    // An input that is handed back as it came is no general answer, but one that is worded into a text is.
    let words_input = slice.iter().any(|id| {
        let node = &graph.nodes[*id];
        node.kind == Kind::Operation(Operator::Format) && node.inputs.len() > 1 && !graph.is_fixed(*id)
    });
    let is_stored = |origin: &Id| {
        written(graph, *origin, 0).is_some()
            || (graph.nodes[*origin].kind == Kind::Input && !words_input)
            || !table(graph, *origin).is_empty()
    };
    let has_general_code = !origins.iter().all(is_stored) || slice.iter().any(|id| graph.nodes[*id].repeats());
    let selected = selected(&selections, shown, rules, has_general_code);
    let selected = selected.map(|node| (node, "singles out the input of an example"));
    selected
        .or_else(|| Some((replay(graph, slice, &selections, shown)?, "holds the examples' outputs, in their order")))
}

fn selected(selections: &[Selection], shown: &[Shown], rules: &str, has_general_code: bool) -> Option<Id> {
    let stated = tokens(rules);
    let on_input: Vec<&Selection> = selections.iter().filter(|one| one.is_on_input).collect();
    let as_case = |one: &&Selection| StoredCase {
        keys: one.keys.clone(),
        is_measured: false,
        answer: one.values.first().cloned(),
        node: one.node,
    };
    let cases: Vec<StoredCase> = on_input.iter().map(as_case).collect();
    if is_closed_set(&cases.iter().collect::<Vec<_>>()) {
        return None;
    }
    let base = if has_general_code { base_run(&cases) } else { 2 };
    let (mut answered, mut unexplained) = (Vec::new(), Vec::new());
    for (one, case) in on_input.into_iter().zip(&cases) {
        let examples: Vec<&Shown> =
            shown.iter().filter(|example| one.keys.iter().all(|key| example.shows(key))).collect();
        if examples.is_empty() {
            continue;
        }
        let keys: Vec<String> = one.keys.iter().flat_map(tokens_of).collect();
        let value = one.values.iter().find(|value| examples.iter().any(|example| example.gives(&tokens_of(value))));
        let atoms: Vec<&Literal> = one.keys.iter().flat_map(Literal::atoms).collect();
        let is_beyond = |limit: i128| {
            atoms.iter().any(|atom| match atom {
                Literal::Text(text) => text.chars().count() > 2,
                _ => atom.as_float().is_some_and(|number| number < -1.0 || number > limit as f64),
            })
        };
        let is_odd = rarity(case) == Rarity::Particular;
        // Statements show examples among their rules too, so data alone are no rule where there is no other code.
        let is_stated = (has_general_code || !is_odd)
            && is_stated(&stated, &one.keys, value.filter(|_| !has_general_code || !is_word(&keys)));
        let has_list = one.keys.iter().any(|key| matches!(key, Literal::List(_)));
        let is_whole = examples.iter().any(|example| example.is(&keys));
        let is_particular = match value {
            Some(_) => is_odd || atoms.len() >= 4 || (atoms.len() >= 2 && is_beyond(3)) || (is_whole && is_beyond(31)),
            None => has_list && atoms.len() >= 4 && is_beyond(2),
        };
        if is_particular && !(is_stated && atoms.len() < 4) {
            return Some(one.node);
        }
        answered.extend(value.map(|_| one.node));
        let has_news = !has_general_code && value.is_some_and(|value| value.atoms().len() >= 2 && !value.is_trivial());
        if !is_stated && (has_news || is_beyond(base)) && (value.is_some() || (is_whole && is_beyond(31))) {
            unexplained.push((one.node, &one.keys));
        }
    }
    let distinct = unexplained.iter().map(|(_, keys)| keys).collect::<HashSet<_>>().len();
    let is_lookup = distinct >= 2 || (!has_general_code && answered.len() >= 2);
    unexplained.first().filter(|_| is_lookup).map(|(node, _)| *node)
}

fn is_word(keys: &[String]) -> bool {
    keys.iter().all(|key| key.starts_with(char::is_alphabetic))
}

/// Whether the statement's own rules name a case with its answer. Small numbers are all over a statement, so they count
/// only close together.
fn is_stated(rules: &[String], keys: &[Literal], value: Option<&Literal>) -> bool {
    let runs: Vec<Vec<String>> = keys.iter().chain(value.filter(|value| !value.is_trivial())).map(tokens_of).collect();
    let keys: Vec<String> = keys.iter().flat_map(tokens_of).collect();
    let width = if is_word(&keys) { rules.len() } else { SENTENCE_TOKENS.min(rules.len()) };
    rules.windows(width.max(1)).any(|window| runs.iter().all(|run| has_run(window, run)) && has_all(window, &keys))
}

/// A list, or a run of branches, that gives the shown outputs one after another, as a counter or an iterator needs them.
fn replay(graph: &Graph, slice: &[Id], selections: &[Selection], shown: &[Shown]) -> Option<Id> {
    let outputs = shown.iter().filter_map(|example| example.output.clone());
    let in_turn = outputs.clone().flatten().collect();
    let of_runs = shown.iter().filter(|example| example.has_many_answers).filter_map(|example| example.output.clone());
    let is_telling = |run: &Vec<String>| {
        let numbers: Vec<i64> = run.iter().filter_map(|token| token.parse().ok()).collect();
        let ascends = numbers.len() == run.len() && numbers.is_sorted() && numbers.iter().all(|number| *number < 10);
        run.len() >= 3 && !ascends && run.iter().any(|token| *token != run[0])
    };
    let runs: Vec<Vec<String>> = of_runs.chain([in_turn]).filter(is_telling).collect();
    let is_replay = |id: &Id| {
        let is_list = graph.nodes[*id].kind == Kind::Collection && graph.nodes[*id].inputs.len() >= 3;
        is_list && written(graph, *id, 0).is_some_and(|list| runs.contains(&tokens_of(&list)))
    };
    let selections: Vec<&Selection> = selections.iter().filter(|one| !one.is_on_input).collect();
    let by_branch: Vec<String> = selections.iter().flat_map(|one| &one.values).flat_map(tokens_of).collect();
    let is_by_branch = selections.len() >= 3 && runs.iter().any(|run| run.len() >= 4 && has_run(&by_branch, run));
    slice.iter().copied().find(is_replay).or_else(|| selections.first().filter(|_| is_by_branch).map(|one| one.node))
}

/// Each condition on equality that the answer depends on, in the order of the code.
fn branches(graph: &Graph, slice: &[Id]) -> Vec<Selection> {
    let mut values: BTreeMap<Id, Vec<Id>> = BTreeMap::new();
    for (id, node) in slice.iter().map(|id| (*id, &graph.nodes[*id])) {
        if matches!(node.kind, Kind::Test { .. }) {
            values.entry(id).or_default();
        } else if let (Kind::Choice | Kind::Change | Kind::Store, Some(guard)) = (&node.kind, node.guard) {
            values.entry(guard).or_default().extend(node.inputs.last());
        }
    }
    let keys_of = |test: Id| match graph.nodes[test].kind {
        Kind::Test { holds } => equalities(graph, graph.nodes[test].inputs[0], holds, 0),
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    for (test, mut values) in values {
        values.sort_unstable();
        let around = std::iter::successors(graph.nodes[test].guard, |outer| graph.nodes[*outer].guard).take(MOST_DEPTH);
        let narrowing =
            || around.clone().filter_map(|outer| <[_; 1]>::try_from(keys_of(outer)).ok()).flatten().flatten();
        for keys in keys_of(test) {
            let keys: Vec<(Id, Literal)> = narrowing().chain(keys).collect();
            found.push(Selection {
                is_on_input: keys.iter().all(|(subject, _)| is_view(graph, *subject)),
                keys: keys.into_iter().map(|(_, key)| key).collect(),
                values: values.iter().filter_map(|value| written(graph, *value, 0)).collect(),
                node: test,
            });
        }
        if found.len() > MOST_CASES {
            break;
        }
    }
    found
}

/// The alternatives under which `condition` is, or is not, true: each a list of values with what they must equal.
fn equalities(graph: &Graph, condition: Id, holds: bool, depth: usize) -> Vec<Vec<(Id, Literal)>> {
    let Some(node) = graph.sole_origin(condition).map(|origin| &graph.nodes[origin]).filter(|_| depth < MOST_DEPTH)
    else {
        return Vec::new();
    };
    let of = |part: &Id| equalities(graph, *part, holds, depth + 1);
    let pin =
        |subject: Id, key: Id| Some(vec![(subject, written(graph, key, 0)?)]).filter(|_| !graph.is_fixed(subject));
    match (&node.kind, holds, node.inputs.as_slice()) {
        (Kind::Operation(Operator::Not), _, [inner]) => equalities(graph, *inner, !holds, depth + 1),
        (Kind::Operation(Operator::Or), true, parts) => parts.iter().flat_map(of).take(MOST_CASES).collect(),
        (Kind::Operation(Operator::And), true, parts) => {
            let all: Vec<_> =
                parts.iter().filter_map(|part| <[_; 1]>::try_from(of(part)).ok()).flatten().flatten().collect();
            if all.is_empty() { Vec::new() } else { vec![all] }
        }
        (Kind::Operation(Operator::Equal), true, [left, right])
        | (Kind::Operation(Operator::NotEqual), false, [left, right]) => {
            pin(*left, *right).or_else(|| pin(*right, *left)).into_iter().collect()
        }
        (Kind::Operation(Operator::In), true, [subject, members]) => match written(graph, *members, 0) {
            Some(Literal::List(members)) => members.into_iter().map(|member| vec![(*subject, member)]).collect(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// Whether a value is the input or a view of it, and not a remainder, a difference or a count that a loop keeps.
fn is_view(graph: &Graph, subject: Id) -> bool {
    use Operator::*;
    graph.origins(subject).iter().all(|origin| match graph.nodes[*origin].kind {
        Kind::Operation(Each) => {
            !graph.nodes[*origin].inputs.iter().any(|all| graph.nodes[*all].kind == Kind::Operation(Range))
        }
        Kind::Operation(operator) => matches!(operator, Format | Add),
        Kind::Carried(_) | Kind::Recursion => false,
        _ => true,
    })
}

/// The rows of a map, a list or a set, where `origin` looks its answer up in one.
fn table(graph: &Graph, origin: Id) -> Vec<Selection> {
    let node = &graph.nodes[origin];
    let row = |subject: Id, key: Literal, value: Literal| Selection {
        keys: vec![key],
        values: vec![value],
        node: origin,
        is_on_input: is_view(graph, subject),
    };
    let items = |id: Id| match written(graph, id, 0) {
        Some(Literal::List(items)) => items,
        _ => Vec::new(),
    };
    match (&node.kind, node.inputs.as_slice()) {
        (Kind::Operation(Operator::In), [subject, members]) => {
            items(*members).into_iter().map(|member| row(*subject, member, Literal::Bool(true))).collect()
        }
        (Kind::Part, [table, subject, ..]) if !graph.is_fixed(*subject) => {
            let is_map = graph.sole_origin(*table).is_some_and(|table| graph.nodes[table].kind == Kind::Map);
            // As in `answers[inputs.index(x)]`.
            let search = graph.sole_origin(*subject).map(|search| &graph.nodes[search]);
            let search = search.filter(|search| matches!(search.kind, Kind::Call("index" | "indexOf")));
            let listed = search.and_then(|search| search.inputs.first()).map(|keys| items(*keys)).unwrap_or_default();
            let rows = items(*table).into_iter().enumerate().filter_map(|(position, item)| match item {
                Literal::List(pair) if is_map => <[Literal; 2]>::try_from(pair).ok().map(|[key, value]| (key, value)),
                item => Some((listed.get(position).cloned().unwrap_or(Literal::integer(position as i128)), item)),
            });
            rows.map(|(key, value)| row(*subject, key, value)).collect()
        }
        _ => Vec::new(),
    }
}

/// A value as the code spells it out. One that is handed to a library may be changed there, and still counts.
fn written(graph: &Graph, id: Id, depth: usize) -> Option<Literal> {
    if let Some(literal) = graph.literal(id) {
        return Some(literal.clone());
    }
    let origin = graph.sole_origin(id).filter(|_| depth < MOST_DEPTH)?;
    let node = &graph.nodes[origin];
    let is_filled = node.changes.iter().any(|change| graph.nodes[*change].kind == Kind::Store);
    let is_spelled = match node.kind {
        Kind::Collection | Kind::Map => node.changes.is_empty() || !(is_filled || node.inputs.is_empty()),
        Kind::Pair | Kind::Operation(Operator::Format) => true,
        _ => return graph.literal(origin).cloned(),
    };
    // A large table is taken apart only at its top, so that lists which hold each other cost no more than their text.
    let depth = depth + 1 + node.inputs.len().min(2) / 2;
    let parts = node.inputs.iter().take(MOST_CASES).map(|part| written(graph, *part, depth));
    is_spelled.then(|| parts.collect::<Option<_>>().map(Literal::List))?
}
