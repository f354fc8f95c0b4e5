//! Entries that hand their whole problem to other code.

use assayist_core::provenance::{Class, Provenance};

use super::answers::Delivery;
use super::{Classified, Classifier, chain};
use crate::graph::Kind;
use crate::vocabulary::{has_word, problem_number};

impl Classifier<'_> {
    /// The whole answer is another's, whose code is not at hand or is for another problem.
    pub(super) fn forwarded(&self) -> Option<Classified> {
        let graph = self.graph;
        if let Some(target) = self.target().filter(|target| {
            let other = problem_number(&graph.function(*target).name);
            other.is_some() && self.problem.number.is_some() && other != self.problem.number
        }) {
            let mut finding =
                self.finding(Class::Wrapper, graph.instances[target].result, "which answers another problem".into());
            finding.provenance.forwards_to = Some(self.name_of(target));
            return Some(finding);
        }
        let [origin] = self.origins[..] else { return None };
        let mut call = origin;
        if let (Kind::Call("getAnswer") | Kind::Part, Some(inner)) =
            (&graph.nodes[origin].kind, graph.nodes[origin].inputs.first())
        {
            call = graph.sole_origin(*inner)?;
        }
        let Kind::Call(name) = graph.nodes[call].kind else { return None };
        let is_returned = self.answers.delivery == Delivery::Returned;
        let names_solver = problem_number(name).is_some() || has_word(name, "solve solution answer");
        let is_whole_reply =
            is_returned && problem_number(&graph.entry().name).is_some() && graph.unit(0).code.contains("Dto");
        let repeats_entry = name == graph.entry().name && self.problem.number.is_some();
        if self.slice.first_loop().is_some()
            || !(repeats_entry || is_whole_reply || (names_solver && self.answers.delivery != Delivery::Set))
        {
            return None;
        }
        let mut finding =
            self.finding(Class::Wrapper, call, format!("{} calls code that is not at hand", self.excerpt(call)));
        finding.provenance.forwards_to =
            Some(graph.excerpt(call).split('(').next().filter(|path| path.ends_with(name)).unwrap_or(name).to_owned());
        Some(finding)
    }

    /// The function that the entry hands the whole problem to.
    fn target(&self) -> Option<usize> {
        let graph = self.graph;
        let [returned] = graph.returns(0)[..] else { return None };
        let path = graph.walk(&[returned], |node| {
            graph.passes_on(node).filter(|_| graph.nodes[node].kind != Kind::Returned).unwrap_or_default()
        });
        let mut ends =
            path.iter().filter(|node| graph.passes_on(**node).is_none() || graph.nodes[**node].kind == Kind::Returned);
        let end = &graph.nodes[*ends.next().filter(|_| ends.next().is_none())?];
        (end.kind == Kind::Returned).then_some(end.instance)
    }

    fn name_of(&self, instance: usize) -> String {
        let function = self.graph.function(instance);
        function.owner.as_ref().map_or(function.name.clone(), |owner| format!("{owner}.{}", function.name))
    }

    /// Forwarding to another entry that fabricates makes a wrapper. A private helper's fault is the entry's own.
    pub(super) fn as_wrapper(&self, mut provenance: Provenance) -> Provenance {
        let graph = self.graph;
        let is_entry = |target: &usize| {
            let name = &graph.function(*target).name;
            *name == graph.entry().name
                || (problem_number(name).is_some() && graph.function(*target).owner != graph.entry().owner)
        };
        if let Some(target) = self.target().filter(is_entry).filter(|_| provenance.class != Class::Wrapper) {
            let note = format!("it only forwards to `{}`, which {}", self.name_of(target), provenance.class.meaning());
            provenance.chain.insert(0, chain::step(graph, graph.returns(0)[0], note));
            provenance.forwards_to = Some(self.name_of(target));
            provenance.class = Class::Wrapper;
        }
        provenance
    }
}
