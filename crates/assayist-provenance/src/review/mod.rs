//! The same faults in a repository, where nothing says which functions are meant to compute. A function is judged alone,
//! against what its own name and comments promise.

mod candidates;
mod rules;
mod test_calls;
mod wording;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use assayist_core::Language;
use assayist_core::provenance::Step;
use tree_sitter::Tree;

use crate::comments;
use crate::form::{Operator, SCRIPT};
use crate::graph::{self, Channel, Code, FunctionId, Graph, Id, Kind};
use crate::literal::Literal;
use crate::lower::lower;
use crate::verdict::lookup::{Rarity, rarity};
use crate::verdict::synthetic::Slice;
use crate::verdict::{cases, chain, shortened};
use crate::vocabulary::has_word;
use candidates::{Candidate, Search};
pub use rules::Rule;
pub use test_calls::TestCalls;
pub use wording::is_test_path;
use wording::{Admission, Promise};

/// A nested function is lowered again with each function around it. This bounds that work on any file.
const LOWERINGS_PER_BYTE: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Confidence {
    Low,
    Medium,
    High,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    pub function: String,
    /// The bytes to point at: the function's name, or the condition of a special case.
    pub range: Range<usize>,
    /// Counts from 1.
    pub line: u32,
    pub confidence: Confidence,
    pub message: String,
    pub chain: Vec<Step>,
}

/// Reviews one parsed file, whose `path` starts at the root of its project. Tests, mocks and generated code have no findings.
pub fn review(path: &str, language: Language, code: &str, tree: &Tree, tests: &TestCalls) -> Vec<Finding> {
    if wording::is_exempt_file(path, code) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    let mut bytes_left = code.len() * LOWERINGS_PER_BYTE;
    for candidate in (Search { language, code, tests }).candidates(tree.root_node()) {
        let Some(left) =
            bytes_left.checked_sub(candidate.node.byte_range().len()).filter(|_| !candidate.node.has_error())
        else {
            continue;
        };
        bytes_left = left;
        let units = [lower(path, language, Cow::Borrowed(code), candidate.node)];
        let (by_name, entry) = (HashMap::new(), FunctionId { unit: 0, index: SCRIPT + 1 });
        if units[0].functions.get(entry.index).is_some_and(|function| !function.is_broken)
            && let Some(graph) = graph::build(Code { units: &units, by_name: &by_name }, entry)
        {
            findings.extend(Review::new(&graph, &candidate, code).finding(tests));
        }
    }
    findings.sort_by_key(|finding| finding.range.start);
    findings
}

/// What a function gives back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Yield {
    Nothing,
    Constant(Id),
    Random(Id),
    /// An argument, or a record of arguments and literals.
    Echo(Id),
    Computed,
}

struct Review<'a> {
    graph: &'a Graph<'a>,
    candidate: &'a Candidate<'a>,
    preamble: &'a str,
    returns: Vec<Id>,
    result: Yield,
    promise: Option<Promise>,
}

impl<'a> Review<'a> {
    fn new(graph: &'a Graph<'a>, candidate: &'a Candidate<'a>, code: &'a str) -> Self {
        let preamble = &code[candidate.preamble.clone()];
        let docstring = graph
            .unit(0)
            .comments
            .first()
            .filter(|comment| comment.is_docstring)
            .map(|comment| graph.unit(0).text(comment.span));
        let promise =
            wording::promise(candidate.name).or_else(|| wording::described_promise(docstring.unwrap_or(preamble)));
        let sent: Vec<Id> = graph
            .outputs(Channel::Setter)
            .map(|output| output.node)
            .filter(|node| graph.nodes[*node].instance == 0)
            .collect();
        let returns = if sent.is_empty() { graph.returns(0) } else { sent };
        Self { graph, candidate, preamble, result: result_of(graph, &returns), returns, promise }
    }

    fn finding(&self, tests: &TestCalls) -> Option<Finding> {
        let findings = [self.special_case(tests), self.placeholder(), self.random(), self.constant()];
        findings.into_iter().flatten().rev().max_by_key(|finding| finding.confidence)
    }

    fn name(&self) -> &str {
        if self.candidate.name.is_empty() { "(anonymous)" } else { self.candidate.name }
    }

    fn report(&self, rule: Rule, confidence: Confidence, predicate: &str, chain: Vec<Step>) -> Finding {
        let name = self.candidate.name_node;
        let is_named = !self.candidate.name.is_empty();
        Finding {
            rule,
            function: self.name().to_owned(),
            range: name.start_byte()..if is_named { name.end_byte() } else { name.child(0).unwrap_or(name).end_byte() },
            line: name.start_position().row as u32 + 1,
            confidence,
            message: format!("`{}` {predicate}", self.name()),
            chain,
        }
    }

    fn trace(&self, origin: Id, what: &str) -> Vec<Step> {
        chain::trace(self.graph, &self.returns, "returned", origin, format!("`{}` {what}", self.graph.excerpt(origin)))
    }

    fn value(&self, origin: Id) -> String {
        match self.graph.literal(origin) {
            Some(literal @ (Literal::Number(_) | Literal::Text(_))) => shortened(literal),
            Some(literal @ Literal::Bool(_)) if self.graph.unit(0).language != Language::Python => shortened(literal),
            _ if self.graph.excerpt(origin) == "return" => "its zero values".into(),
            _ => format!("`{}`", self.graph.excerpt(origin)),
        }
    }

    /// Whether it does anything but make its result: a call for its own sake, a write outside itself, a throw.
    fn has_effects(&self) -> bool {
        let graph = self.graph;
        let waits = |effect: &Id| matches!(graph.nodes[*effect].kind, Kind::Call(name) if has_word(name, "sleep delay timeout promise"));
        !graph.effects.iter().all(waits) || graph.outputs(Channel::Throw).next().is_some()
    }

    fn makes_calls(&self) -> bool {
        let is_idle =
            |name: &str| has_word(name, "sleep delay timeout promise callback print println printf try millis");
        self.graph.nodes.iter().any(|node| matches!(node.kind, Kind::Call(name) if !is_idle(name)))
    }

    fn comments(&self) -> impl Iterator<Item = &'a str> {
        let unit = self.graph.unit(0);
        unit.comments.iter().map(|comment| unit.text(comment.span)).chain([self.preamble])
    }

    /// The strongest admission among the function's own comments, with where it stands.
    fn admission(&self) -> Option<(Admission, Step)> {
        let unit = self.graph.unit(0);
        let is_nested = |span| unit.functions[SCRIPT + 2..].iter().any(|inner| inner.span.contains(span));
        let line = self.candidate.node.start_position().row as u32 + 1;
        let own = unit
            .comments
            .iter()
            .filter(|comment| !is_nested(comment.span))
            .map(|comment| (comment.span.line, unit.text(comment.span)));
        // Only the block that touches the function is about it.
        let above = self.preamble.rsplit("\n\n").next().unwrap_or_default();
        let texts = own.chain([(line - above.matches('\n').count() as u32, above)]);
        let lines = texts.flat_map(|(first, text)| (first..).zip(text.lines()));
        let (admission, line, text) = lines
            .filter_map(|(line, text)| Some((wording::admission(text)?, line, text.trim())))
            .max_by_key(|found| found.0)?;
        Some((
            admission,
            Step {
                file: unit.path.clone(),
                line,
                note: format!("a comment admits it: `{}`", &text[..text.floor_char_boundary(100)]),
            },
        ))
    }

    fn placeholder(&self) -> Option<Finding> {
        let (admission, comment) = self.admission()?;
        let is_idle = !self.has_effects();
        let (predicate, mut chain) = match self.result {
            Yield::Constant(origin) => {
                (format!("always returns {}", self.value(origin)), self.trace(origin, "is a constant"))
            }
            Yield::Random(origin) => ("returns a random value".into(), self.trace(origin, "is random")),
            Yield::Echo(origin) => ("only hands back what it was given".into(), self.trace(origin, "involves no work")),
            Yield::Nothing if is_idle && !self.makes_calls() && !self.returns.is_empty() => {
                ("does nothing".into(), Vec::new())
            }
            _ if admission == Admission::NotReal && !self.returns.is_empty() => {
                ("is not the real implementation".into(), Vec::new())
            }
            _ => return None,
        };
        let is_made_up = !chain.is_empty() && is_idle;
        let is_excused = self.is_excused();
        let confidence = match admission {
            Admission::NotReal if is_made_up => Confidence::High,
            Admission::NotReal => Confidence::Medium,
            _ if !is_idle || (self.candidate.name.is_empty() && !is_made_up) => Confidence::Low,
            Admission::MadeUp if self.promise.is_some() && is_made_up => Confidence::High,
            Admission::MadeUp if self.promise.is_some() || (is_made_up && (!is_excused || self.has_figures())) => {
                Confidence::Medium
            }
            Admission::Unfinished
                if (self.promise.is_some() || self.has_figures() && !is_excused) && !self.is_for_a_platform() =>
            {
                Confidence::Medium
            }
            Admission::Unfinished
                if is_made_up && !is_excused && self.takes_arguments() && !self.candidate.setting.may_be_imposed =>
            {
                Confidence::Medium
            }
            _ => Confidence::Low,
        };
        chain.push(comment);
        Some(self.report(
            Rule::PlaceholderResult,
            confidence,
            &format!("{predicate}, and a comment admits that it is a placeholder"),
            chain,
        ))
    }

    /// Whether the result is a constant with numbers in it that look like data.
    fn has_figures(&self) -> bool {
        self.figures().next().is_some()
    }

    fn figures(&self) -> impl Iterator<Item = f64> {
        let constant = if let Yield::Constant(origin) = self.result { self.graph.literal(origin) } else { None };
        constant.into_iter().flat_map(Literal::atoms).filter(|atom| !atom.is_trivial()).filter_map(Literal::as_float)
    }

    fn is_for_a_platform(&self) -> bool {
        let setting = self.candidate.setting;
        (setting.may_be_imposed && !setting.is_method) || self.preamble.contains("#[cfg")
    }

    /// Whether the function is marked as an override, a default or a variant for one platform.
    fn is_excused(&self) -> bool {
        let function = self.graph.entry();
        let header = &self.graph.unit(0).code[function.span.start..function.body.span.start.max(function.span.start)];
        let is_marked =
            |text: &str| has_word(text, "override overrides virtual abstractmethod property default overload unused");
        is_marked(header)
            || self.preamble.contains('@') && is_marked(self.preamble)
            || self.is_for_a_platform()
            || self.comments().any(wording::excuses)
    }

    /// Whether it has a parameter that is not marked as unused.
    fn takes_arguments(&self) -> bool {
        let names = self.graph.entry().parameters.iter().flat_map(|parameter| parameter.pattern.bound_names());
        names.into_iter().any(|name| !name.starts_with('_'))
    }

    fn random(&self) -> Option<Finding> {
        let Yield::Random(origin) = self.result else { return None };
        let promise = self.promise.filter(|_| !wording::is_named_for_chance(self.candidate.name))?;
        let is_explained = self.comments().any(|comment| comment.to_lowercase().contains("jitter"));
        let confidence = match promise {
            _ if is_explained
                || self.graph.slice(&self.returns).iter().any(|id| self.graph.nodes[*id].kind == Kind::Input)
                    && self.has_effects() =>
            {
                Confidence::Low
            }
            Promise::Measurement | Promise::Check => Confidence::High,
            Promise::Computation | Promise::Fetch => Confidence::Medium,
        };
        Some(self.report(
            Rule::RandomResult,
            confidence,
            "promises a real result, but returns a random value",
            self.trace(origin, "is random"),
        ))
    }

    fn constant(&self) -> Option<Finding> {
        let (Yield::Constant(origin), Some(promise)) = (self.result, self.promise) else { return None };
        if self.has_effects() || self.is_excused() {
            return None;
        }
        let literal = self.graph.literal(origin);
        let is_trivial = literal.is_some_and(Literal::is_trivial);
        let yes = if self.graph.unit(0).language == Language::C { Literal::integer(1) } else { Literal::Bool(true) };
        let approves =
            promise == Promise::Check && literal.is_some_and(|literal| [yes, Literal::Bool(true)].contains(literal));
        let function = self.graph.entry();
        let may_be_imposed =
            self.candidate.setting.may_be_imposed || (function.owner.is_some() && !self.candidate.setting.is_method);
        let mut chain = self.trace(origin, "is a constant");
        if let Some(work) = self.discarded_work() {
            chain.push(chain::step(
                self.graph,
                work,
                format!("`{}` never reaches the result", self.graph.excerpt(work)),
            ));
            let confidence =
                if is_trivial && self.makes_calls() && !approves { Confidence::Low } else { Confidence::Medium };
            return Some(self.report(
                Rule::DiscardedWork,
                confidence,
                &format!("does work, but always returns {}", self.value(origin)),
                chain,
            ));
        }
        let has_figures = self.has_figures();
        let has_fractions = self.figures().any(|figure| figure.fract() != 0.0);
        let confidence = match promise {
            _ if self.makes_calls() => return None,
            Promise::Computation if has_fractions || (has_figures && !may_be_imposed) => Confidence::Medium,
            _ if !self.takes_arguments() => return None,
            Promise::Check if approves && !self.candidate.setting.may_be_imposed => Confidence::Medium,
            _ if may_be_imposed => Confidence::Low,
            Promise::Check if !is_trivial && literal.is_some() => Confidence::Medium,
            Promise::Computation => Confidence::Medium,
            Promise::Fetch | Promise::Measurement
                if has_figures || (!is_trivial && matches!(literal, Some(Literal::List(_)))) =>
            {
                Confidence::Medium
            }
            _ => Confidence::Low,
        };
        Some(self.report(
            Rule::ConstantResult,
            confidence,
            &format!("promises work, but always returns {}", self.value(origin)),
            chain,
        ))
    }

    /// The last variable that is computed from an argument and then left alone.
    fn discarded_work(&self) -> Option<Id> {
        let graph = self.graph;
        let is_worked = |id: &Id| {
            let parts = graph.slice(&graph.nodes[*id].inputs[..1]);
            let has = |wanted: fn(&Kind) -> bool| parts.iter().any(|part| wanted(&graph.nodes[*part].kind));
            has(|kind| *kind == Kind::Input)
                && has(|kind| {
                    matches!(kind, Kind::Operation(_) | Kind::Call(_)) && *kind != Kind::Operation(Operator::Other)
                })
        };
        let is_variable = |id: &Id| matches!(graph.nodes[*id].kind, Kind::Variable(name) if !name.starts_with('_') && !name.contains(' '));
        (0..graph.nodes.len()).rev().filter(is_variable).take(8).find(is_worked)
    }

    fn special_case(&self, tests: &TestCalls) -> Option<Finding> {
        if !tests.calls(self.candidate.name) {
            return None;
        }
        let found = cases::find(self.graph, &self.returns);
        let is_admitted = self.comments().any(comments::admits_fitting_tests);
        let is_unusual = |case: &&cases::Case| match rarity(case) {
            Rarity::Particular => true,
            Rarity::Ordinary => {
                is_admitted
                    || case.keys.iter().flat_map(Literal::atoms).filter(|key| key.as_float().is_some()).count() >= 2
            }
            Rarity::Boundary => false,
        };
        let unusual = found.cases.iter().filter(is_unusual).take(20);
        let tested: Vec<_> = unusual
            .filter_map(|case| Some((case, tests.find(self.candidate.name, &case.keys, case.answer.as_ref())?)))
            .collect();
        let (case, test) = tested.first()?;
        let is_compound = case.keys.iter().flat_map(Literal::atoms).count() >= 3;
        let has_news = case.answer.as_ref().is_none_or(|answer| !answer.is_trivial());
        // A long table of which the tests try a few rows is a real table.
        let is_all_tested = tested.len() * 2 > found.cases.len();
        let confidence = if is_admitted || (is_compound && tested.len() >= 2 && is_all_tested) {
            Confidence::High
        } else if is_all_tested && (is_compound || has_news) {
            Confidence::Medium
        } else {
            Confidence::Low
        };
        let span = self.graph.nodes[case.node].span;
        let answer = case.answer.as_ref().map_or("a stored answer".into(), shortened);
        let chain = vec![
            chain::step(self.graph, case.node, format!("`{}` picks {answer}", self.graph.excerpt(case.node))),
            test.clone(),
        ];
        let finding = self.report(
            Rule::SpecialCasedTest,
            confidence,
            "returns a stored answer for an input that its tests use",
            chain,
        );
        Some(Finding { range: span.range(), line: span.line, ..finding })
    }
}

/// A generator whose numbers reach the result through arithmetic alone. One that is handed to other code, as a source of
/// keys is, does not count.
fn source_of_chance(graph: &Graph, returns: &[Id]) -> Option<Id> {
    let keeps_chance = |name: &str| {
        is_constructor(graph, name)
            || has_word(name, "duration floor ceil round abs min max next gen uniform callback try")
    };
    let parts = graph.walk(returns, |id| match graph.nodes[id].kind {
        Kind::Call(name) if !keeps_chance(name) => Vec::new(),
        _ => graph.nodes[id].edges().collect(),
    });
    parts.into_iter().find(|id| graph.nodes[*id].kind == Kind::Random)
}

/// In Go, any exported function starts with a capital.
fn is_constructor(graph: &Graph, name: &str) -> bool {
    name.starts_with(char::is_uppercase) && graph.unit(0).language != Language::Go
}

fn result_of(graph: &Graph, returns: &[Id]) -> Yield {
    let mut origins = graph.walk(returns, |node| graph.passes_on(node).unwrap_or_default());
    origins.retain(|node| graph.passes_on(*node).is_none());
    let Some(&origin) =
        origins.iter().find(|origin| graph.literal(**origin).is_none_or(|value| *value != Literal::Null))
    else {
        return Yield::Nothing;
    };
    let slice = Slice::new(graph, returns);
    if graph.is_fixed(graph.instances[0].result) && returns == graph.returns(0)
        || matches!(returns, [only] if graph.is_fixed(*only))
    {
        return Yield::Constant(origin);
    }
    let is_simulation = slice.find(|kind| matches!(kind, Kind::Carried(_))).is_some();
    if let Some(random) = source_of_chance(graph, returns).filter(|_| !is_simulation) {
        return Yield::Random(random);
    }
    let is_work = |kind: &Kind| match kind {
        Kind::Operation(operator) => !matches!(operator, Operator::Format | Operator::Add),
        Kind::Call(name) => !is_constructor(graph, name) && !has_word(name, "isoformat iso"),
        Kind::Unknown | Kind::Test { .. } | Kind::Repeat | Kind::View(_) | Kind::Part => true,
        _ => false,
    };
    if origins.len() == 1 && slice.find(is_work).is_none() { Yield::Echo(origin) } else { Yield::Computed }
}
