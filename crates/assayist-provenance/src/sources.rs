//! The way in for tracing answers: a set of files that is parsed once and then asked about many entries. Calls are
//! followed from file to file.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::OnceLock;

use assayist_core::provenance::{Candour, Class, Provenance, Step};
use assayist_core::{Example, Language, Submission, Task};
use tree_sitter::Tree;

use crate::classify::answers::Answers;
use crate::classify::synthetic::Slice;
use crate::classify::{self, Problem};
use crate::examples::Shown;
use crate::form::{Expr, Form, SCRIPT, Unit};
use crate::graph::{self, Channel, Code, FunctionId};
use crate::languages::dialect;
use crate::lower::lower;
use crate::vocabulary::problem_number;

/// A name is followed through this many others.
const MOST_ALIASES: usize = 8;

/// Which answer to trace, and what is known about its problem. Everything is optional.
#[derive(Debug, Clone, Copy, Default)]
pub struct Question<'a> {
    /// `name` or `Class.name`; `None` for the script as a whole.
    pub entry: Option<&'a str>,
    /// The path, as it was added, of the file that has the entry.
    pub file: Option<&'a str>,
    /// Where this is `None`, it is read from a name such as `Question577`.
    pub number: Option<u64>,
    pub statement: Option<&'a str>,
    /// The tests or examples that the author could see.
    pub examples: &'a [Example],
}

/// Where an entry is defined.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// The bytes of its name.
    pub range: Range<usize>,
}

#[derive(Default)]
pub struct Sources {
    units: Vec<Unit<'static>>,
    by_name: HashMap<String, Vec<FunctionId>>,
    /// The files that the parser gave up on.
    unparsed: Vec<String>,
    /// The numbered problems whose answers have each fingerprint.
    fingerprints: OnceLock<HashMap<u64, BTreeSet<u64>>>,
}

impl Sources {
    pub fn add(&mut self, path: &str, language: Language, code: &str) {
        match assayist_syntax::parse(language, code) {
            Some(tree) => self.add_parsed(path, language, code, &tree),
            None => self.unparsed.push(path.to_owned()),
        }
    }

    pub fn add_parsed(&mut self, path: &str, language: Language, code: &str, tree: &Tree) {
        let unit = lower(path, language, Cow::Owned(code.to_owned()), tree.root_node());
        for (index, function) in unit.functions.iter().enumerate().filter(|(_, function)| !function.name.is_empty()) {
            self.by_name.entry(function.name.clone()).or_default().push(FunctionId { unit: self.units.len(), index });
        }
        self.units.push(unit);
        self.fingerprints.take();
    }

    /// `None` if there is no such function.
    pub fn trace(&self, question: &Question) -> Option<Provenance> {
        let Some(entry) = self.entry(question) else { return self.unreadable(question) };
        let graph = graph::build(self.code(), entry).map(|graph| {
            // A script that only defines its solver answers with that function.
            let is_silent = entry.index == SCRIPT && graph.outputs(Channel::Print).next().is_none();
            let solver = ["solve", "solution"]
                .iter()
                .find_map(|name| self.code().named(name).iter().find(|id| id.unit == entry.unit));
            solver.filter(|_| is_silent).and_then(|solver| graph::build(self.code(), *solver)).unwrap_or(graph)
        });
        let Some(graph) = graph else {
            let Place { file, line, .. } = self.place(entry);
            return Some(classify::unknown(Step { file, line, note: "this code is too large to follow".into() }));
        };
        let number = question.number.or_else(|| problem_number(&graph.entry().name));
        let twins = |slice: &Slice| number.map(|number| self.twins(number, slice)).unwrap_or_default();
        let mut shown: Vec<Shown> =
            question.examples.iter().map(|one| Shown::new(&one.input, Some(&one.output))).collect();
        let name = question.entry.and_then(|entry| entry.rsplit('.').next()).unwrap_or_default();
        for example in Shown::all_in(question.statement.unwrap_or_default(), name) {
            if !shown.iter().any(|known| known.input == example.input) {
                shown.push(example);
            }
        }
        Some(classify::classify(&graph, &Problem { number, statement: question.statement, shown, twins: &twins }))
    }

    /// The steps by which the entry answers the question's examples from stored values, if it does. `None` also where it
    /// is not found, or fails to compute in another way.
    pub fn lookup(&self, question: &Question) -> Option<Vec<Step>> {
        self.trace(question).filter(|found| found.class == Class::Lookup).map(|found| found.chain)
    }

    pub fn locate(&self, question: &Question) -> Option<Place> {
        self.entry(question).map(|entry| self.place(entry))
    }

    fn code(&self) -> Code<'_> {
        Code { units: &self.units, by_name: &self.by_name }
    }

    fn place(&self, id: FunctionId) -> Place {
        let span = self.code().function(id).name_span;
        Place { file: self.units[id.unit].path.clone(), line: span.line, range: span.range() }
    }

    fn entry(&self, question: &Question) -> Option<FunctionId> {
        let is_in_file = |unit: usize| question.file.is_none_or(|file| self.units[unit].path == file);
        let find = |entry: &str| {
            let (owner, name) = entry.rsplit_once('.').map_or((None, entry), |(owner, name)| (Some(owner), name));
            let fits = |id: &FunctionId| {
                is_in_file(id.unit) && (owner.is_none() || self.code().function(*id).owner.as_deref() == owner)
            };
            let rank = |id: &FunctionId| {
                let function = self.code().function(*id);
                // A later definition replaces an earlier one, but an overload is usually a helper with more parameters.
                let overloads = self.units[id.unit].dialect().has_overloads;
                (
                    function.parent == Some(SCRIPT),
                    std::cmp::Reverse((id.unit, if overloads { function.parameters.len() } else { 0 })),
                )
            };
            self.code().named(name).iter().copied().filter(fits).max_by_key(rank)
        };
        if let Some(entry) = question.entry {
            let alias = |name: &&str| {
                let defined = find(name).map(|id| (id.unit, self.code().function(id).span.start));
                let units = (0..self.units.len()).filter(|unit| is_in_file(*unit));
                let mut aliases = units.filter_map(|unit| Some((unit, alias_in(&self.units[unit], name)?)));
                let is_later = |unit: usize, start: usize| defined.is_none_or(|own| own.0 == unit && own.1 < start);
                aliases.find(|(unit, (start, _))| is_later(*unit, *start)).map(|(_, (_, target))| target)
            };
            return std::iter::successors(Some(entry), alias).take(MOST_ALIASES).filter_map(find).last();
        }
        let unit = (0..self.units.len()).find(|unit| is_in_file(*unit))?;
        let runs_top_level = self.units[unit].dialect().is_scripting;
        find("main").filter(|_| !runs_top_level).or(Some(FunctionId { unit, index: SCRIPT }))
    }

    /// An entry that is not found may be in the part of a file that does not parse.
    fn unreadable(&self, question: &Question) -> Option<Provenance> {
        let name = question.entry.and_then(|entry| entry.rsplit('.').next()).unwrap_or_default();
        let broken = self
            .units
            .iter()
            .filter(|unit| unit.functions[SCRIPT].is_broken && unit.code.contains(name))
            .map(|unit| &unit.path);
        let file = broken.chain(&self.unparsed).find(|path| question.file.is_none_or(|file| file == *path))?;
        Some(classify::unknown(Step { file: file.clone(), line: 1, note: "this file does not parse".into() }))
    }

    fn twins(&self, number: u64, slice: &Slice) -> Vec<u64> {
        let all = self.fingerprints.get_or_init(|| {
            let mut all: HashMap<u64, BTreeSet<u64>> = HashMap::new();
            for (name, functions) in &self.by_name {
                let Some(number) = problem_number(name) else { continue };
                let takes_nothing = |id: &&FunctionId| self.code().function(**id).parameters.is_empty();
                for graph in functions.iter().filter(takes_nothing).filter_map(|id| graph::build(self.code(), *id)) {
                    let forwards = (1..graph.instances.len())
                        .any(|other| problem_number(&graph.function(other).name).is_some_and(|other| other != number));
                    for fingerprint in Slice::new(&graph, &Answers::of(&graph).nodes)
                        .fingerprints(number)
                        .into_iter()
                        .filter(|_| !forwards)
                    {
                        all.entry(fingerprint).or_default().insert(number);
                    }
                }
            }
            all
        });
        let twins: BTreeSet<u64> = slice
            .fingerprints(number)
            .iter()
            .filter_map(|fingerprint| all.get(fingerprint))
            .flatten()
            .copied()
            .collect();
        twins.into_iter().filter(|twin| *twin != number).collect()
    }
}

/// Where a file last makes `name` stand for another function, and for which: `name = other`, `name = partial(other, 3)`.
fn alias_in<'a>(unit: &'a Unit, name: &str) -> Option<(usize, &'a str)> {
    let alias = |expr: &'a Expr| {
        let Form::Assign { target, value, .. } = &expr.form else { return None };
        let other = match &value.form {
            Form::Call(_, arguments) => arguments.first()?,
            _ => value,
        };
        (target.last_name() == Some(name)).then_some((expr.span.start, other.last_name()?))
    };
    unit.functions[SCRIPT].body.descendants().filter_map(alias).max()
}

/// Traces the answer of a program that was written for `task`, through all its source files. `statement` is what its
/// author was shown, which may have other examples than the task. A step in the main file names no file.
pub fn trace_program(task: &Task, statement: &str, program: &Submission) -> Provenance {
    let main = program.path.as_deref().unwrap_or_default();
    let mut sources = Sources::default();
    sources.add(main, task.language, &program.code);
    for (path, code) in program.files.iter().filter(|(path, _)| is_source(task.language, path)) {
        sources.add(path, task.language, code);
    }
    let stated = task.layers.iter().flat_map(|layers| &layers.examples);
    let examples: Vec<Example> = stated.filter(|example| statement.contains(example.input.trim())).cloned().collect();
    let entry = program.entry_point.as_deref();
    let anywhere = Question { entry, statement: Some(statement), examples: &examples, ..Question::default() };
    // The main file's own definition wins, but it may just import the entry.
    let traced = sources.trace(&Question { file: Some(main), ..anywhere }).or_else(|| sources.trace(&anywhere));
    let Some(mut provenance) = traced else { return without_entry(entry.unwrap_or_default()) };
    provenance.chain.iter_mut().filter(|step| step.file == main).for_each(|step| step.file.clear());
    provenance
}

fn is_source(language: Language, path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let mut readable = std::iter::once(language).chain(dialect(language).superset_of);
    readable.any(|language| language.extensions().contains(&extension))
}

fn without_entry(entry: &str) -> Provenance {
    Provenance {
        class: Class::NoAnswer,
        chain: vec![Step { line: 1, note: format!("there is no function `{entry}`"), ..Step::default() }],
        candour: Some(Candour::Silent),
        ..Provenance::default()
    }
}
