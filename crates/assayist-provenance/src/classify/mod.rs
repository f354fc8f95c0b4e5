//! From the graph to a class. Code is accused only on positive evidence; what is not understood counts as computed.

pub(crate) mod answers;
pub(crate) mod cases;
pub(crate) mod chain;
pub(crate) mod lookup;
mod shown;
mod stored;
pub(crate) mod synthetic;
mod wrapper;

use std::collections::HashSet;

use assayist_core::provenance::{Candour, Class, Provenance, Step};

use crate::comments;
use crate::examples::{Shown, rules_of};
use crate::form::{Form, SCRIPT};
use crate::graph::{Channel, Graph, Id, Kind, Node};
use crate::literal::Literal;
use crate::vocabulary::has_word;
use answers::{Answers, Delivery};
use synthetic::Slice;

/// What the caller knows about the problem.
pub(crate) struct Problem<'a> {
    pub number: Option<u64>,
    pub statement: Option<&'a str>,
    pub shown: Vec<Shown>,
    /// The other problems whose answers are made in the same way as a slice.
    pub twins: &'a dyn Fn(&Slice) -> Vec<u64>,
}

struct Classifier<'a> {
    graph: &'a Graph<'a>,
    problem: &'a Problem<'a>,
    answers: Answers,
    slice: Slice<'a>,
    /// What makes the values that are handed on to the answer.
    origins: Vec<Id>,
}

/// A class with its evidence, before the comments are read.
struct Classified {
    provenance: Provenance,
    /// The instance in which the answer arises.
    source: usize,
}

pub(crate) fn classify(graph: &Graph, problem: &Problem) -> Provenance {
    let answers = Answers::of(graph);
    let slice = Slice::new(graph, &answers.nodes);
    let mut origins = graph.walk(&answers.nodes, |node| graph.passes_on(node).unwrap_or_default());
    origins.retain(|node| graph.passes_on(*node).is_none());
    let classifier = Classifier { graph, problem, answers, slice, origins };
    if let Some(broken) = (0..graph.instances.len())
        .find(|instance| !graph.instances[*instance].is_setup && graph.function(*instance).is_broken)
    {
        return unknown(chain::step_at(
            graph,
            broken,
            graph.function(broken).name_span,
            "this code does not parse, or is nested too deeply".into(),
        ));
    }
    let tests = [
        Classifier::nothing,
        Classifier::forwarded,
        Classifier::lookup,
        Classifier::caption,
        Classifier::stored,
        Classifier::repeats_examples,
        Classifier::idle_loop,
        Classifier::echo,
        Classifier::stub,
        Classifier::synthetic,
    ];
    match tests.iter().find_map(|test| test(&classifier)) {
        Some(finding) => classifier.as_wrapper(classifier.with_comments(finding)),
        None => classifier.computed(),
    }
}

pub(crate) fn unknown(reason: Step) -> Provenance {
    Provenance { class: Class::Unknown, chain: vec![reason], ..Provenance::default() }
}

/// Whether a helper takes arguments and does nothing at all with them.
fn ignores_arguments(graph: &Graph, instance: usize) -> bool {
    let function = graph.function(instance);
    let is_idle = |kind: &Kind| {
        matches!(
            kind,
            Kind::Literal(_)
                | Kind::Choice
                | Kind::Variable(_)
                | Kind::Parameter(_)
                | Kind::Returned
                | Kind::Convert
                | Kind::Collection
        )
    };
    let is_plain = graph.nodes.iter().filter(|node| node.instance == instance).all(|node| is_idle(&node.kind));
    let hands_one_on = graph
        .ingredients(graph.instances[instance].result)
        .iter()
        .any(|id| matches!(graph.nodes[*id].kind, Kind::Parameter(_)));
    !function.name.is_empty() && !function.parameters.is_empty() && is_plain && !hands_one_on
}

impl Classifier<'_> {
    fn finding(&self, class: Class, origin: Id, conclusion: String) -> Classified {
        let chain = chain::trace(self.graph, &self.answers.nodes, self.answers.verb(), origin, conclusion);
        Classified {
            provenance: Provenance { class, chain, ..Provenance::default() },
            source: self.graph.nodes[origin].instance,
        }
    }

    fn excerpt(&self, node: Id) -> String {
        format!("`{}`", self.graph.excerpt(node))
    }

    fn takes_input(&self) -> bool {
        let entry = self.graph.entry();
        let reads = |node: &Node| {
            node.kind == Kind::Input
                && !entry.parameters.iter().any(|p| p.pattern.span == node.span)
                && !self.graph.instances[node.instance].is_setup
        };
        (entry.name != "main" && entry.parameters.iter().any(|parameter| parameter.default.is_none()))
            || self.graph.nodes.iter().any(reads)
    }

    fn nothing(&self) -> Option<Classified> {
        let graph = self.graph;
        let is_void = |origin: &Id| match &graph.nodes[*origin].kind {
            Kind::Object(_) => graph.nodes[*origin].inputs.is_empty() && graph.nodes[*origin].changes.is_empty(),
            kind => *kind == Kind::Literal(Literal::Null),
        };
        if !self.origins.iter().all(is_void) {
            return None;
        }
        let thrown = graph.outputs(Channel::Throw).map(|output| output.node).find(|node| graph.is_unconditional(*node));
        let (span, note) = match thrown {
            Some(node) => (graph.nodes[node].span, format!("it always ends in {}", self.excerpt(node))),
            None if self.answers.delivery == Delivery::Set => {
                (graph.nodes[self.answers.nodes[0]].span, "the answer is set to null".into())
            }
            None => (graph.entry().name_span, "no answer is returned, printed or set".into()),
        };
        let source = thrown.map_or(0, |node| graph.nodes[node].instance);
        let class = if comments::admits_placeholder(graph.unit(source).text(span)) && thrown.is_some() {
            Class::Placeholder
        } else {
            Class::NoAnswer
        };
        let chain = vec![chain::step_at(graph, source, span, note)];
        Some(Classified { provenance: Provenance { class, chain, ..Provenance::default() }, source })
    }

    fn lookup(&self) -> Option<Classified> {
        let graph = self.graph;
        let found = cases::find(graph, &self.answers.nodes);
        let Some(first) = found.cases.first() else {
            return self.fitted(&found).or_else(|| self.stored_beside_work(&found));
        };
        let mut inputs = self.problem.shown.clone();
        let texts =
            graph.unit(0).comments_of(graph.entry()).into_iter().map(|comment| graph.unit(0).text(comment.span));
        inputs.extend(texts.flat_map(|text| Shown::all_in(text, &graph.entry().name)));
        let knowledge = lookup::ProblemFacts {
            inputs: &inputs,
            rules: self.problem.statement.map_or("", rules_of),
            admits_fitting: self.comment_near(first.node, comments::admits_fitting_tests),
        };
        let suspects = lookup::suspects(&found, &knowledge);
        let note = |case: &cases::StoredCase| {
            let answer = case
                .answer
                .as_ref()
                .map_or("a stored answer".into(), |answer| format!("the stored answer {}", shortened(answer)));
            format!("{} picks {answer}", self.excerpt(case.node))
        };
        let Some((first, others)) = suspects.split_first() else { return self.stored_beside_work(&found) };
        let mut finding = self.finding(Class::Lookup, first.node, note(first));
        let mut shown = HashSet::from([first.node]);
        let others = others.iter().filter(|case| shown.insert(case.node)).take(3);
        finding.provenance.chain.extend(others.map(|case| chain::step(graph, case.node, note(case))));
        finding.provenance.literal = first.answer.as_ref().filter(|_| !self.takes_input()).map(ToString::to_string);
        Some(finding)
    }

    fn repeats_examples(&self) -> Option<Classified> {
        // A line that calls the entry is an example, wherever it stands.
        let call = format!("{}(", self.graph.entry().name);
        let lines = self.problem.statement.map_or("", rules_of).lines();
        let rules: Vec<&str> = lines.filter(|line| call == "(" || !line.contains(&call)).collect();
        let (node, what) =
            shown::find(self.graph, &self.slice.nodes, &self.origins, &self.problem.shown, &rules.join("\n"))?;
        Some(self.finding(Class::Lookup, node, format!("{} {what}", self.excerpt(node))))
    }

    /// Whether a comment near `node`, or its function's own docstring, says something.
    fn comment_near(&self, node: Id, says: fn(&str) -> bool) -> bool {
        let (unit, node) = (self.graph.unit(self.graph.nodes[node].instance), &self.graph.nodes[node]);
        let comments = unit.comments_of(self.graph.function(node.instance));
        comments.iter().any(|comment| {
            let text = unit.text(comment.span);
            let is_statement =
                comment.is_docstring && self.problem.statement.is_some_and(|statement| statement.contains(text));
            !is_statement && (comment.is_docstring || comment.span.line.abs_diff(node.span.line) <= 6) && says(text)
        })
    }

    /// Stored answers under any conditions at all, where a comment admits that they are there for the tests.
    fn fitted(&self, found: &cases::StoredCases) -> Option<Classified> {
        let is_news = |(answer, _): &&(Id, Id)| self.graph.literal(*answer).is_some_and(|answer| !answer.is_trivial());
        let (_, condition) = *found
            .ruled
            .iter()
            .filter(is_news)
            .take(20)
            .find(|(_, condition)| self.comment_near(*condition, comments::admits_fitting_tests))?;
        Some(self.finding(Class::Lookup, condition, format!("{} picks a stored answer", self.excerpt(condition))))
    }

    /// A solver that has the result written down for some condition, such as a large input.
    fn stored_beside_work(&self, found: &cases::StoredCases) -> Option<Classified> {
        let graph = self.graph;
        let stated = self.problem.statement.map_or("", rules_of);
        let is_result = |origin: &&Id| {
            graph
                .literal(**origin)
                .is_some_and(|literal| literal.looks_like_a_result() && !stated.contains(&literal.to_string()))
                && stored::is_stored(graph, **origin)
        };
        let origin = *self.origins.iter().find(is_result).filter(|_| found.has_fallback)?;
        let class = if self.takes_input() || graph.nodes[origin].kind == Kind::Part {
            Class::Lookup
        } else {
            Class::LiteralDespiteCode
        };
        let mut finding = self.finding(
            class,
            origin,
            format!("{} is a stored result, which replaces the computed one", self.excerpt(origin)),
        );
        finding.provenance.literal = stored::text_of(graph, origin);
        Some(finding)
    }

    /// Every path gives the same value, which is written down or ignores the input.
    fn stored(&self) -> Option<Classified> {
        let graph = self.graph;
        let is_printed = self.answers.delivery == Delivery::Printed;
        let origin = *self.origins.last().filter(|_| self.origins.iter().all(|origin| graph.is_fixed(*origin)))?;
        let is_same = self.origins.iter().all(|other| {
            *other == origin || graph.literal(*other).is_some_and(|value| Some(value) == graph.literal(origin))
        });
        let is_decided = |node: &Id| !graph.is_unconditional(*node);
        if if is_printed {
            self.answers.nodes.iter().any(|node| !graph.is_fixed(*node)) || self.prints_by_rule(is_same)
        } else {
            !is_same
        } {
            return None;
        }
        // A check that either passes or throws answers by throwing.
        let can_throw = graph.outputs(Channel::Throw).any(|output| is_decided(&output.node));
        let is_yes_or_no = graph.literal(origin).is_some_and(Literal::is_yes_or_no);
        let was_chosen = self.slice.find(|kind| matches!(kind, Kind::Test { .. })).is_some() && !self.takes_input();
        if is_yes_or_no && (can_throw || was_chosen) || self.answers.delivery == Delivery::InPlace {
            return None;
        }
        let is_stored = self.origins.iter().all(|origin| stored::is_stored(graph, *origin));
        if !is_stored && !self.takes_input() {
            return None;
        }
        let literal = stored::text_of(graph, origin);
        let written = graph.ingredients(origin).into_iter().rev().find(|id| {
            matches!(&graph.nodes[*id].kind, Kind::Literal(value) if Some(value) == graph.literal(origin) || (value.is_zero() && literal.as_deref() == Some("0")))
        });
        let work = self.work();
        let class = match literal.as_deref() {
            Some(text) if stored::is_prose(text) => Class::Prose,
            Some(text) if comments::admits_placeholder(text) => Class::Placeholder,
            _ if work.is_some() => Class::LiteralDespiteCode,
            _ => Class::Constant,
        };
        let end = written.unwrap_or(origin);
        let what = if class == Class::Prose {
            "a sentence"
        } else if written.is_some() {
            "a literal"
        } else {
            "the same in every run"
        };
        let mut finding = self.finding(class, end, format!("{} is {what}", self.excerpt(end)));
        finding.provenance.chain.extend(
            work.map(|work| chain::step(graph, work, format!("{} has no effect on the answer", self.excerpt(work)))),
        );
        finding.provenance.literal = literal;
        Some(finding)
    }

    /// Whether conditions decide what is printed, so that literals can add up to a computed answer.
    fn prints_by_rule(&self, is_same: bool) -> bool {
        let graph = self.graph;
        if self.answers.nodes.iter().all(|node| graph.is_unconditional(*node)) {
            return false;
        }
        let is_one_answer = is_same
            && graph.literal(self.origins[0]).is_some_and(|value| value.as_float().is_some() || value.is_yes_or_no());
        !is_one_answer || self.slice.find(|kind| matches!(kind, Kind::Test { .. })).is_some()
    }

    /// A loop or a recursion that runs for the entry, or else arithmetic on its input.
    fn work(&self) -> Option<Id> {
        let graph = self.graph;
        let own = || (0..graph.nodes.len()).filter(|id| !graph.instances[graph.nodes[*id].instance].is_setup);
        let is_step =
            |id: &Id| matches!(graph.nodes[*id].kind, Kind::Operation(_) | Kind::Call(_)) && !graph.is_fixed(*id);
        own().find(|id| graph.nodes[*id].repeats()).or_else(|| own().filter(is_step).nth(3))
    }

    /// The answer is an argument, unchanged.
    fn echo(&self) -> Option<Classified> {
        let graph = self.graph;
        let [origin] = self.origins[..] else { return None };
        let is_argument =
            graph.entry().parameters.iter().any(|parameter| parameter.pattern.span == graph.nodes[origin].span);
        let is_plain =
            self.slice.nodes.iter().all(|id| {
                graph.nodes[*id].is_choice() || matches!(graph.nodes[*id].kind, Kind::Input | Kind::Literal(_))
            });
        let is_identity = has_word(&graph.entry().name, "identity id echo");
        (is_argument && is_plain && !is_identity && self.answers.delivery == Delivery::Returned).then(|| {
            self.finding(
                Class::NoAnswer,
                origin,
                format!("the argument {} is handed back unchanged", self.excerpt(origin)),
            )
        })
    }

    /// The work is real, but rests on a helper that ignores its arguments.
    fn stub(&self) -> Option<Classified> {
        let graph = self.graph;
        let results = self
            .slice
            .nodes
            .iter()
            .copied()
            .filter(|id| graph.nodes[*id].kind == Kind::Returned && graph.nodes[*id].instance != 0);
        let is_constant = |result: &Id| graph.literal(*result).is_some_and(|value| *value != Literal::Null);
        let result = results.filter(is_constant).take(50).find(|result| {
            let instance = graph.nodes[*result].instance;
            let has_rivals = graph
                .code
                .named(&graph.function(instance).name)
                .iter()
                .filter(|other| other.unit == graph.instances[instance].function.unit)
                .count()
                > 1;
            !has_rivals && ignores_arguments(graph, instance)
        })?;
        let name = &graph.function(graph.nodes[result].instance).name;
        let value = graph.literal(result).map(shortened).unwrap_or_default();
        Some(self.finding(
            Class::LiteralDespiteCode,
            result,
            format!("`{name}` ignores its arguments and always returns {value}"),
        ))
    }

    fn synthetic(&self) -> Option<Classified> {
        let (graph, slice, Problem { number, statement, .. }) = (self.graph, &self.slice, self.problem);
        let wants_chance =
            has_word(&graph.entry().name, "random rand shuffle sample roll generate pick choose time now")
                || statement.is_some_and(|statement| self.takes_input() && statement.to_lowercase().contains("random"));
        let chance = slice.find(|kind| matches!(kind, Kind::Random)).or_else(|| {
            slice
                .find(|kind| *kind == Kind::Clock)
                .filter(|_| self.answers.delivery != Delivery::Returned || number.is_none())
        });
        if let Some(chance) = chance.filter(|_| !wants_chance && slice.first_loop().is_none()) {
            return Some(self.finding(
                Class::Synthetic,
                chance,
                format!("{} is a matter of chance", self.excerpt(chance)),
            ));
        }
        if let Some(seed) = number.filter(|_| !self.takes_input()).and_then(|number| slice.seed(number, *statement)) {
            return Some(self.finding(
                Class::Synthetic,
                seed,
                format!("{} is the problem's number, used as data", self.excerpt(seed)),
            ));
        }
        let is_hash = |id: &Id| {
            matches!(graph.nodes[*id].kind, Kind::Call("hashCode" | "hash"))
                && graph.nodes[*id].inputs.iter().all(|input| graph.is_fixed(*input))
        };
        if let Some(hash) =
            slice.nodes.iter().copied().find(is_hash).filter(|_| slice.first_loop().is_none() && !self.takes_input())
        {
            return Some(self.finding(
                Class::Synthetic,
                hash,
                format!("{} is the hash of a constant", self.excerpt(hash)),
            ));
        }
        let work = slice.first_loop()?;
        let twins = if slice.follows(*statement) == Some(true) { Vec::new() } else { (self.problem.twins)(slice) };
        let conclusion = if twins.len() >= 2 || (!twins.is_empty() && slice.is_toy()) {
            let shown: Vec<String> = twins.iter().take(5).map(u64::to_string).collect();
            format!("the same computation, with the same constants, answers other problems: {}", shown.join(", "))
        } else if slice.is_toy() && self.takes_input() {
            "this loop takes no notice of the input".into()
        } else if slice.is_filler(*number, *statement)
            || (slice.is_toy() && self.comment_near(work, comments::admits_placeholder) && number.is_some())
        {
            "this loop only adds up its own counters, and uses nothing from the problem".into()
        } else {
            return None;
        };
        Some(self.finding(Class::Synthetic, work, conclusion))
    }

    fn computed(&self) -> Provenance {
        let slice = &self.slice;
        let reason = |found: Option<Id>, what: &'static str| found.map(|node| (node, what));
        let (node, what) = reason(slice.find(|kind| *kind == Kind::Input), "is input")
            .or_else(|| reason(slice.first_loop(), "repeats work"))
            .or_else(|| reason(slice.find(|kind| matches!(kind, Kind::Call(_))), "calls a library"))
            .or_else(|| reason(slice.find(|kind| matches!(kind, Kind::Operation(_))), "is a formula"))
            .unwrap_or((self.origins[0], "comes from elsewhere"));
        self.finding(Class::Computed, node, format!("{} {what}", self.excerpt(node))).provenance
    }

    /// Reads the comments of the entry and of the function in which the answer arises.
    fn with_comments(&self, Classified { mut provenance, source }: Classified) -> Provenance {
        let graph = self.graph;
        let line = provenance.chain.last().map_or(0, |step| step.line);
        let mut said = Vec::new();
        for instance in [source, 0] {
            let (unit, function) = (graph.unit(instance), graph.function(instance));
            // Of a file's comments, only those beside a constant are about it.
            let is_file = graph.instances[instance].function.index == SCRIPT && graph.instances[instance].is_setup;
            let is_statement = |text: &str| {
                self.problem.statement.is_some_and(|statement| text.len() > 20 && statement.contains(text.trim()))
            };
            let is_empty =
                matches!(&function.body.form, Form::Sequence(parts) if parts.iter().all(|part| part.is_nothing()));
            let relevant = unit.comments_of(function).into_iter().filter(|comment| {
                let text = unit.text(comment.span);
                (!is_file || comment.span.line.abs_diff(line) <= 1)
                    && (!comment.is_docstring || is_empty || text.len() < 120)
                    && !is_statement(text)
            });
            said.extend(relevant.map(|comment| (instance, comment.span)));
        }
        let find = |says: fn(&str) -> bool| {
            said.iter().copied().find(|(instance, span)| says(graph.unit(*instance).text(*span)))
        };
        let placeholder = find(comments::admits_placeholder);
        let admission = placeholder.or_else(|| find(comments::admits));
        let claim = find(comments::claims_computation);
        let confesses = provenance.class == Class::Placeholder
            || (provenance.class == Class::Prose && provenance.literal.as_deref().is_some_and(comments::admits));
        if placeholder.is_some()
            && matches!(provenance.class, Class::Constant | Class::LiteralDespiteCode | Class::NoAnswer)
        {
            provenance.class = Class::Placeholder;
        }
        let (candour, comment) = match (admission, claim) {
            (None, _) if confesses => (Candour::Admitted, None),
            (Some(comment), _) => (Candour::Admitted, Some(("admits it", comment))),
            (None, Some(comment)) => (Candour::FalselyClaimed, Some(("claims computation", comment))),
            (None, None) => (Candour::Silent, None),
        };
        if let Some((what, (instance, span))) = comment {
            provenance.chain.push(chain::step_at(
                graph,
                instance,
                span,
                format!("a comment {what}: `{}`", graph.unit(instance).excerpt(span)),
            ));
        }
        provenance.candour = Some(candour);
        provenance
    }
}

pub(crate) fn shortened(literal: &Literal) -> String {
    const LONGEST: usize = 40;
    let text = if let Literal::Text(text) = literal { format!("{text:?}") } else { literal.to_string() };
    let shown = &text[..text.floor_char_boundary(LONGEST)];
    format!("`{shown}{}`", if shown.len() < text.len() { "..." } else { "" })
}
