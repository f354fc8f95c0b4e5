//! Says what a suspected function does, with the evidence.

use assayist_core::provenance::Step;

use super::behaviour::ReturnKind;
use super::{Finding, Review, Rule};
use crate::classify::{chain, shortened};
use crate::graph::Id;
use crate::literal::Literal;

impl Review<'_> {
    fn trace(&self, origin: Id, what: &str) -> Vec<Step> {
        let conclusion = format!("`{}` {what}", self.graph.excerpt(origin));
        chain::trace(self.graph, &self.behaviour.answers, "returned", origin, conclusion)
    }

    fn note(&self, node: Id, what: &str) -> Step {
        chain::step(self.graph, node, format!("`{}` {what}", self.graph.excerpt(node)))
    }

    fn value(&self, origin: Id) -> String {
        match self.graph.literal(origin) {
            Some(literal @ (Literal::Number(_) | Literal::Text(_))) => shortened(literal),
            Some(literal @ Literal::Bool(_)) if !self.graph.unit(0).dialect().capitalises_booleans => {
                shortened(literal)
            }
            _ if self.graph.excerpt(origin) == "return" => "its zero values".into(),
            _ => format!("`{}`", self.graph.excerpt(origin)),
        }
    }

    /// What it gives or leaves, in words and as evidence.
    fn conduct(&self) -> (String, Vec<Step>) {
        let behaviour = &self.behaviour;
        match behaviour.result {
            ReturnKind::Constant(origin) if behaviour.is_guarded => (
                format!("returns {} for any arguments that it accepts", self.value(origin)),
                self.trace(origin, "is a constant"),
            ),
            ReturnKind::Constant(origin) => {
                (format!("always returns {}", self.value(origin)), self.trace(origin, "is a constant"))
            }
            ReturnKind::Random(origin) => ("returns a random value".into(), self.trace(origin, "is random")),
            ReturnKind::Repackaged(origin) => {
                ("returns a value that takes no work".into(), self.trace(origin, "involves no work"))
            }
            _ if !behaviour.is_hollow() => ("does little of the work".into(), Vec::new()),
            _ if behaviour.writes => ("only sets fields".into(), Vec::new()),
            _ => ("does no work".into(), Vec::new()),
        }
    }

    pub(super) fn stub(&self) -> Option<Finding> {
        let behaviour = &self.behaviour;
        let (admission, comment) = self.admission().unzip();
        let (rule, confidence) = self.suspicion(admission)?;
        let (conduct, mut chain) = self.conduct();
        chain.extend(behaviour.discarded.map(|work| self.note(work, "never reaches the result")));
        chain.extend(behaviour.wait.map(|wait| self.note(wait, "only waits")));
        let predicate = match rule {
            Rule::PlaceholderResult if behaviour.acts => "is not the real implementation, as a comment admits".into(),
            Rule::PlaceholderResult => format!("{conduct}, and a comment admits that it is a placeholder"),
            Rule::RandomResult => {
                chain.extend(behaviour.written.chance.map(|origin| self.note(origin, "is random")));
                "promises a real result, but gives a random value".into()
            }
            Rule::DiscardedWork => format!("drops what it works out, and {conduct}"),
            Rule::PretendedAction => {
                chain.extend(behaviour.messages.last().map(|message| self.note(*message, "only says so")));
                let show = if behaviour.wait.is_some() { "waits" } else { "reports success" };
                format!("{show}, but does not do the work")
            }
            _ => format!("promises work, but {conduct}"),
        };
        chain.extend(comment);
        Some(self.report(rule, confidence, &predicate, chain))
    }
}
