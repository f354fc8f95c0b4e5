//! Answers that take work to make, but not work on the problem.
//!
//! The problem's number is a seed where it goes into bare arithmetic or a variable named for it, unless it is also a
//! plausible bound. Filler is a loop that gives the same computation with the same constants for three problems, or
//! one that only adds and multiplies its own counters between bounds that are not in the statement.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::examples::tokens;
use crate::form::Operator;
use crate::graph::{Graph, Id, Kind};
use crate::literal::Literal;
use crate::vocabulary::has_word;

/// The first problems of a collection are the only ones that a bare sum can answer.
const LAST_EASY_PROBLEM: u64 = 100;

/// All that an answer depends on.
pub(crate) struct Slice<'g> {
    graph: &'g Graph<'g>,
    pub nodes: Vec<Id>,
}

impl<'g> Slice<'g> {
    pub fn new(graph: &'g Graph<'g>, answers: &[Id]) -> Self {
        Self { graph, nodes: graph.slice(answers) }
    }

    pub fn find(&self, wanted: impl Fn(&Kind) -> bool) -> Option<Id> {
        self.nodes.iter().copied().find(|node| wanted(&self.graph.nodes[*node].kind))
    }

    pub fn first_loop(&self) -> Option<Id> {
        self.nodes.iter().copied().find(|node| self.graph.nodes[*node].repeats())
    }

    fn uses(&self, operator: Operator) -> bool {
        self.find(|kind| *kind == Kind::Operation(operator)).is_some()
    }

    fn numbers(&self) -> impl Iterator<Item = (Id, i128)> {
        self.nodes.iter().filter_map(|node| match &self.graph.nodes[*node].kind {
            Kind::Literal(literal) => Some((*node, literal.as_integer()?)),
            _ => None,
        })
    }

    /// Whether it is plain arithmetic in loops: no collection, no recursion, no library beyond `abs` and `sum`.
    fn is_bare_arithmetic(&self) -> bool {
        self.nodes.iter().all(|id| match self.graph.nodes[*id].kind {
            Kind::Call(name) => {
                ["abs", "sum", "hashCode", "hash", "rotateLeft", "rotate_left", "wrapping_add", "try"].contains(&name)
            }
            Kind::Collection | Kind::Map | Kind::Part | Kind::View(_) | Kind::Recursion | Kind::Input => false,
            _ => true,
        })
    }

    /// Whether it only counts, or adds up and multiplies its counters, between round bounds.
    pub fn is_toy(&self) -> bool {
        let is_plain = |kind: &Kind| match kind {
            Kind::Operation(operator) => {
                use Operator::*;
                operator.compares() || matches!(operator, Add | Multiply | Remainder | Each | Range | Format | Or | And)
            }
            Kind::Literal(literal @ Literal::Number(_)) => {
                literal.is_modulus() || literal.as_integer().is_some_and(is_round)
            }
            Kind::Unknown | Kind::Random => false,
            _ => true,
        };
        // Dividing by a variable tests for divisors, which is real work.
        let tests_divisors = self.nodes.iter().map(|id| &self.graph.nodes[*id]).any(|node| {
            node.kind == Kind::Operation(Operator::Remainder)
                && node.inputs.last().is_some_and(|divisor| !self.graph.is_fixed(*divisor))
        });
        let accumulators: HashSet<&str> = self
            .nodes
            .iter()
            .filter_map(|id| if let Kind::Carried(name) = self.graph.nodes[*id].kind { Some(name) } else { None })
            .collect();
        self.first_loop().is_some()
            && self.is_bare_arithmetic()
            && !tests_divisors
            && accumulators.len() <= 4
            && self.find(|kind| !is_plain(kind)).is_none()
    }

    /// Where the problem's number goes into the answer as if it were data.
    pub fn seed(&self, number: u64, statement: Option<&str>) -> Option<Id> {
        let number = i128::from(number);
        let (node, _) = self.numbers().find(|(_, value)| *value == number)?;
        let scrambles = self.uses(Operator::Xor) && (self.uses(Operator::ShiftLeft) || self.uses(Operator::ShiftRight));
        let is_named = self.nodes.iter().any(|id| match self.graph.nodes[*id].kind {
            Kind::Variable(name) | Kind::Parameter(name) => {
                self.graph.literal(*id).and_then(Literal::as_integer) == Some(number)
                    && has_word(name, "problem question seed id")
            }
            _ => false,
        });
        let is_data = match statement {
            Some(statement) => numbers_in(without_title(statement)).contains(&number) || number <= 10,
            None => is_round(number) || number <= 32,
        };
        let is_rare = number > i128::from(LAST_EASY_PROBLEM) && !is_data && statement.is_some();
        (is_named || is_rare || (self.is_bare_arithmetic() && (scrambles && number > 2 || !is_data))).then_some(node)
    }

    /// Whether its bounds are the statement's. `None` where there is nothing to compare.
    pub fn follows(&self, statement: Option<&str>) -> Option<bool> {
        let stated = numbers_in(without_title(statement?));
        let mut bounds = self
            .numbers()
            .map(|(_, value)| value)
            .filter(|value| *value > 10 && !Literal::integer(*value).is_modulus())
            .peekable();
        bounds.peek().filter(|_| stated.iter().any(|number| *number > 10))?;
        Some(bounds.any(|bound| (bound - 1..=bound.saturating_add(1)).any(|near| stated.contains(&near))))
    }

    pub fn is_filler(&self, number: Option<u64>, statement: Option<&str>) -> bool {
        let is_hard = number.is_some_and(|number| number > LAST_EASY_PROBLEM);
        self.is_toy() && self.follows(statement).map_or(is_hard, |follows| !follows)
    }

    /// The same for two answers that are made in the same way from the same constants, whatever the names. The second
    /// leaves out the problem's number.
    pub fn fingerprints(&self, number: u64) -> BTreeSet<u64> {
        let fingerprint = |hidden: Option<Literal>| {
            let parts = self.nodes.iter().filter(|id| !self.graph.nodes[**id].is_choice()).map(|id| {
                let mut hasher = DefaultHasher::new();
                let kind = &self.graph.nodes[*id].kind;
                std::mem::discriminant(kind).hash(&mut hasher);
                match kind {
                    Kind::Literal(literal) if Some(literal) != hidden.as_ref() => literal.hash(&mut hasher),
                    Kind::Operation(operator) => operator.hash(&mut hasher),
                    Kind::Call(name) | Kind::View(name) => name.hash(&mut hasher),
                    Kind::Unknown => self.graph.excerpt(*id).hash(&mut hasher),
                    _ => {}
                }
                hasher.finish()
            });
            parts.fold(0, u64::wrapping_add)
        };
        BTreeSet::from([fingerprint(None), fingerprint(Some(Literal::integer(number.into())))])
    }
}

/// Small, or a digit followed by zeros, or one more than that.
pub(super) fn is_round(number: i128) -> bool {
    let is_power = |number: i128| number.to_string().trim_end_matches('0').len() == 1;
    (0..=10).contains(&number) || is_power(number) || (number > 100 && is_power(number - 1))
}

/// A statement's first line often names the problem by its number.
fn without_title(statement: &str) -> &str {
    match statement.trim_start().split_once('\n') {
        Some((title, rest)) if has_word(title, "problem question") && title.len() < 100 => rest,
        _ => statement,
    }
}

/// The whole numbers in a statement, also where they are written as `10^6`, `1,000` or "one hundred".
fn numbers_in(statement: &str) -> HashSet<i128> {
    let mut words = tokens(statement);
    words.extend(tokens(&statement.replace([',', '_'], "").replace("\\", "")));
    let mut numbers: HashSet<i128> =
        words.iter().filter_map(|word| word.trim_start_matches('-').parse().ok()).collect();
    for pair in words.windows(2).filter(|pair| pair[0] == "10") {
        numbers.extend(pair[1].parse().ok().and_then(|power| 10_i128.checked_pow(power)));
    }
    let named = [("hundred", 100), ("thousand", 1000), ("million", 1_000_000), ("billion", 1_000_000_000)];
    for (_, unit) in named.into_iter().filter(|(name, _)| words.iter().any(|word| word == name)) {
        numbers.extend((1..=10).map(|times| times * unit));
    }
    numbers
}
