//! Finds the places where one particular input gets a stored answer: in a branch, or in a table.

use std::collections::{HashMap, HashSet};

use crate::form::Operator;
use crate::graph::{Graph, Id, Kind};
use crate::literal::Literal;

/// A condition with more alternatives than this is cut short.
const MAX_ALTERNATIVES: usize = 64;

/// Calls that show an input from another side, besides those of the vocabulary.
const VIEWS: &[&str] = &["open", "NewReader", "NewScanner", "ReadString", "decode", "sort", "hash", "strcmp"];

#[derive(Debug, Clone)]
pub(crate) struct StoredCase {
    /// What the input, or parts of it, must equal.
    pub keys: Vec<Literal>,
    /// A key is compared with a measure of the input, such as its length.
    pub is_measured: bool,
    pub answer: Option<Literal>,
    /// The condition, or the entry of the table.
    pub node: Id,
}

#[derive(Default)]
pub(crate) struct StoredCases {
    pub cases: Vec<StoredCase>,
    /// Some other input gets an answer that is computed.
    pub has_fallback: bool,
    /// The stored answers that a condition other than equality picks, each with that condition.
    pub ruled: Vec<(Id, Id)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Subject {
    Whole,
    Measure,
}

/// Equalities that all hold.
type Pins = Vec<(Subject, Literal)>;

struct Finder<'g> {
    graph: &'g Graph<'g>,
    subjects: HashMap<Id, Option<Subject>>,
    found: StoredCases,
}

pub(crate) fn find(graph: &Graph, answers: &[Id]) -> StoredCases {
    let mut finder = Finder { graph, subjects: HashMap::new(), found: StoredCases::default() };
    let mut pending: Vec<(Id, Option<Id>)> = answers.iter().rev().map(|answer| (*answer, None)).collect();
    let mut seen = HashSet::new();
    while let Some((id, outer_guard)) = pending.pop() {
        let node = &graph.nodes[id];
        if !graph.is_reached(id) || !seen.insert(id) {
            continue;
        }
        let is_test = |guard: &Id| matches!(graph.nodes[*guard].kind, Kind::Test { .. });
        let guard = node.guard.filter(is_test).or(outer_guard);
        let inner = match node.kind {
            Kind::Call("unwrap_or") | Kind::Operation(Operator::Or) => Some(node.inputs.clone()),
            _ => graph.passes_on(id),
        };
        match inner {
            Some(inner)
                if !graph.is_fixed(id) || guard.is_none() || node.kind == Kind::Returned || finder.hides_call(id) =>
            {
                pending.extend(inner.into_iter().rev().map(|inner| (inner, guard)));
            }
            _ if graph.is_fixed(id) => finder.stored_answer(id, guard),
            _ if finder.table(id) => pending.extend(node.inputs.get(2).map(|default| (*default, guard))),
            _ => finder.found.has_fallback |= guard.is_some() || finder.subject(id) != Some(Subject::Whole),
        }
    }
    let mut seen = HashSet::new();
    finder.found.cases.retain(|case| seen.insert(case.keys.clone()));
    finder.found
}

impl Finder<'_> {
    /// A helper that is called with a constant gives a fixed result, which a case inside it may have picked.
    fn hides_call(&self, id: Id) -> bool {
        self.graph.nodes[id].guard.is_none_or(|guard| {
            self.graph.is_fixed(guard) && !matches!(self.graph.nodes[guard].kind, Kind::Test { .. })
        }) && self
            .graph
            .walk(&[id], |node| self.graph.passes_on(node).unwrap_or_default())
            .iter()
            .take(8)
            .any(|node| self.graph.nodes[*node].kind == Kind::Returned)
    }

    fn stored_answer(&mut self, id: Id, guard: Option<Id>) {
        let graph = self.graph;
        let Some(guard) = guard else { return };
        let mut alternatives = self.pins_of_test(guard);
        // Conditions around it narrow the case further.
        let outer = std::iter::successors(graph.nodes[guard].guard, |outer| graph.nodes[*outer].guard).take(4);
        for outer in outer.filter(|outer| graph.nodes[*outer].kind == Kind::Test { holds: true }).collect::<Vec<_>>() {
            if let [pins] = self.pins_of_test(outer).as_slice() {
                alternatives.iter_mut().for_each(|alternative| alternative.extend(pins.clone()));
            }
        }
        let answer = graph.sole_origin(id).and_then(|origin| graph.literal(origin)).or(graph.literal(id));
        if alternatives.is_empty() && graph.nodes[guard].kind == (Kind::Test { holds: true }) {
            self.found.ruled.push((id, guard));
        }
        for pins in alternatives {
            let is_measured = pins.iter().any(|(subject, _)| *subject == Subject::Measure);
            let keys = pins.into_iter().map(|(_, key)| key).collect();
            self.found.cases.push(StoredCase { keys, is_measured, answer: answer.cloned(), node: guard });
        }
    }

    fn pins_of_test(&mut self, test: Id) -> Vec<Pins> {
        match self.graph.nodes[test].kind {
            Kind::Test { holds } => self.pins(self.graph.nodes[test].inputs[0], holds, 0),
            _ => Vec::new(),
        }
    }

    /// The inputs for which `condition` is, or is not, true; none where it is no matter of equality alone.
    fn pins(&mut self, condition: Id, holds: bool, depth: usize) -> Vec<Pins> {
        let graph = self.graph;
        let Some(node) = graph.sole_origin(condition).map(|origin| &graph.nodes[origin]).filter(|_| depth < 6) else {
            return Vec::new();
        };
        match (&node.kind, holds, node.inputs.as_slice()) {
            (Kind::Operation(Operator::Not), _, [inner]) => self.pins(*inner, !holds, depth + 1),
            (Kind::Operation(Operator::Or), true, parts) => parts
                .iter()
                .take(MAX_ALTERNATIVES)
                .flat_map(|part| self.pins(*part, true, depth + 1))
                .take(MAX_ALTERNATIVES)
                .collect(),
            (Kind::Operation(Operator::And), true, parts) => {
                let mut all = vec![Pins::new()];
                for part in parts.iter().take(MAX_ALTERNATIVES) {
                    let next = self.pins(*part, true, depth + 1);
                    let combined =
                        all.iter().flat_map(|pins| next.iter().map(move |more| [pins.as_slice(), more].concat()));
                    all = combined.take(MAX_ALTERNATIVES).collect();
                }
                all
            }
            (Kind::Operation(Operator::Equal), true, [left, right])
            | (Kind::Operation(Operator::NotEqual), false, [left, right]) => {
                self.pin(*left, *right).or_else(|| self.pin(*right, *left)).into_iter().collect()
            }
            (Kind::Call("strcmp"), false, [left, right]) => self.pin(*left, *right).into_iter().collect(),
            (Kind::Operation(Operator::In), true, [subject, collection]) => {
                let is_map = graph.sole_origin(*collection).is_some_and(|origin| graph.nodes[origin].kind == Kind::Map);
                let (Some(subject), Some(Literal::List(keys)), false) =
                    (self.subject(*subject), graph.literal(*collection), is_map)
                else {
                    return Vec::new();
                };
                keys.iter().map(|key| vec![(subject, key.clone())]).collect()
            }
            _ => Vec::new(),
        }
    }

    fn pin(&mut self, subject: Id, key: Id) -> Option<Pins> {
        let graph = self.graph;
        let node = &graph.nodes[subject];
        if let (Kind::Call("strcmp"), [left, right]) = (&node.kind, node.inputs.as_slice()) {
            return Some(vec![(self.subject(*left)?, graph.literal(*right)?.clone())]);
        }
        let written = || match &graph.nodes[key].kind {
            // Handing a list to a library's comparison counts as a possible change, which hides its value.
            Kind::Collection => graph.nodes[key]
                .inputs
                .iter()
                .map(|item| graph.literal(*item).cloned())
                .collect::<Option<_>>()
                .map(Literal::List),
            _ => None,
        };
        let key = graph.literal(key).cloned().or_else(written)?;
        Some(vec![(self.subject(subject)?, key)])
    }

    /// Whether a value is the input, or a plain view of it. A helper's parameter that is given a constant also is:
    /// it is the input of a program that takes none.
    fn subject(&mut self, id: Id) -> Option<Subject> {
        let graph = self.graph;
        *self.subjects.entry(id).or_insert_with(|| {
            let parts = graph.walk(&[id], |part| {
                let node = &graph.nodes[part];
                match node.kind {
                    Kind::Carried(_) => Vec::new(),
                    Kind::Part if graph.is_fixed(node.inputs[1]) => vec![node.inputs[0]],
                    Kind::View(_)
                    | Kind::Convert
                    | Kind::Collection
                    | Kind::Operation(Operator::Format)
                    | Kind::Object("&") => node.inputs.clone(),
                    Kind::Call(name) if VIEWS.contains(&name) => node.inputs.clone(),
                    _ if node.is_choice() => node.inputs.clone(),
                    _ => Vec::new(),
                }
            });
            let is_source = |part: &Id| match graph.nodes[*part].kind {
                Kind::Input | Kind::Call("open") => true,
                Kind::Parameter(_) => graph
                    .literal(graph.nodes[*part].inputs[0])
                    .is_some_and(|value| value.as_integer().is_some_and(|n| n > 20)),
                _ => false,
            };
            let is_measure =
                |part: &Id| matches!(graph.nodes[*part].kind, Kind::View("len" | "length" | "size" | "strlen"));
            parts
                .iter()
                .any(is_source)
                .then(|| if parts.iter().any(is_measure) { Subject::Measure } else { Subject::Whole })
        })
    }

    /// Takes the cases of a table that the input is looked up in, and says whether `id` is such a look-up.
    fn table(&mut self, id: Id) -> bool {
        let graph = self.graph;
        let node = &graph.nodes[id];
        let (Kind::Part, [table, key, ..]) = (&node.kind, node.inputs.as_slice()) else { return false };
        let Some(subject) = self.subject(*key) else { return false };
        let before = self.found.cases.len();
        for entry in graph.origins(*table).into_iter().flat_map(|table| entries(graph, table)) {
            if let [key, value] = graph.nodes[entry].inputs[..]
                && let (Some(key), true) = (graph.literal(key), graph.is_fixed(value))
            {
                let (keys, answer) = (vec![key.clone()], graph.literal(value).cloned());
                self.found.cases.push(StoredCase {
                    keys,
                    is_measured: subject == Subject::Measure,
                    answer,
                    node: entry,
                });
            } else {
                self.found.has_fallback = true;
            }
        }
        self.found.cases.len() > before
    }
}

/// The pairs that a map is written with, and those that are stored in it.
fn entries(graph: &Graph, table: Id) -> Vec<Id> {
    let node = &graph.nodes[table];
    let mut entries: Vec<Id> = match (&node.kind, node.inputs.as_slice()) {
        (Kind::Map, [list])
            if graph.nodes[*list].kind == Kind::Collection
                && graph.nodes[*list].inputs.iter().all(|pair| graph.nodes[*pair].kind == Kind::Collection) =>
        {
            graph.nodes[*list].inputs.clone()
        }
        (Kind::Map, pairs) => pairs.to_vec(),
        (Kind::Collection, []) => Vec::new(),
        _ => return Vec::new(),
    };
    entries.extend(node.changes.iter().filter(|change| graph.nodes[**change].kind == Kind::Store));
    entries
}
