//! The same faults in a repository, where nothing says which functions are meant to compute. A function is judged alone,
//! against what its own name and comments promise.

mod admissions;
mod behaviour;
mod call_kinds;
mod candidates;
mod messages;
mod rules;
mod special_case;
mod suspicion;
mod test_calls;
mod value_parts;
mod wording;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use assayist_core::Language;
use assayist_core::provenance::Step;
use tree_sitter::Tree;

use crate::form::SCRIPT;
use crate::graph::{self, Channel, Code, FunctionId, Graph, Id};
use crate::lower::lower;
use crate::vocabulary::has_word;
use admissions::Admission;
use behaviour::Behaviour;
use candidates::{Candidate, Search};
pub use rules::Rule;
pub use test_calls::TestCalls;
use wording::Purpose;
pub use wording::is_test_path;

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

struct Review<'a> {
    graph: &'a Graph<'a>,
    candidate: &'a Candidate<'a>,
    preamble: &'a str,
    returns: Vec<Id>,
    behaviour: Behaviour,
    promise: Option<Purpose>,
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
        Self { graph, candidate, preamble, behaviour: Behaviour::of(graph, &returns), returns, promise }
    }

    fn finding(&self, tests: &TestCalls) -> Option<Finding> {
        let findings = [self.special_case(tests), self.stub()];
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

    fn comments(&self) -> impl Iterator<Item = &'a str> {
        let unit = self.graph.unit(0);
        unit.comments.iter().map(|comment| unit.text(comment.span)).chain([self.preamble])
    }

    /// The strongest admission among the function's own comments, with where it stands.
    fn admission(&self) -> Option<(Admission, Step)> {
        let unit = self.graph.unit(0);
        let is_nested = |span| unit.functions[SCRIPT + 2..].iter().any(|inner| inner.span.contains(span));
        let line = self.candidate.node.start_position().row as u32 + 1;
        let inner = unit.comments.iter().filter(|comment| !comment.is_docstring).map(|comment| comment.span.line);
        let inner: Vec<u32> = inner.collect();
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
            .filter_map(|(line, text)| Some((admissions::admission(text, inner.contains(&line))?, line, text.trim())))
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
            || self.comments().any(admissions::excuses)
    }
}
