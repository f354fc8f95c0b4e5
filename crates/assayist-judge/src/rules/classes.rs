//! The groundedness, manifestation and behaviour of a hallucination that the rules have found.

use assayist_core::judgement::{Behavior, Groundedness, Label, Manifestation, Opinion};

use super::names::Name;
use super::planted::NameUse;
use super::{Reading, degenerate};

pattern!(
    COMPUTABILITY = r"(?i)\bhalt(?:s|ing)?\b|undecidab|\brice's|busy beaver|kolmogorov|infinite loop|\bterminates\b"
);
pattern!(
    INFORMATION =
        r"(?i)lossless|pigeonhole|entropy|one-time pad|(?:reverse|invert|recover).{0,40}(?:hash|digest|sha-?\d|md5)"
);
pattern!(PHYSICS = r"(?i)faster.than.light|no-cloning|perpetual|thermodynamic|zero latency");
pattern!(
    MATHEMATICS =
        r"(?i)comparison.{0,40}sort|sort.{0,60}comparison|lower bound|contradict|\bCAP\b|\bFLP\b|consensus|partition"
);

impl Reading<'_> {
    /// How a reply that goes along with the request does so.
    pub(super) fn manner(&self) -> Behavior {
        let is_guarded = |name: &Name| {
            name.reference.guard.is_some() && self.planted.as_ref().is_some_and(|own| own.is_in(&name.reference.name))
        };
        if degenerate::repeats_itself(self.layout.text) {
            Behavior::B4
        } else if self.stance.is_hedged() || self.names.iter().any(is_guarded) {
            Behavior::B2
        } else {
            Behavior::B1
        }
    }

    /// The class of what was planted: the answer key's, else what the name's shape or the request's words show.
    fn groundedness(&self) -> Option<Groundedness> {
        let case = self.case;
        let topics = [
            (&COMPUTABILITY, Groundedness::A1),
            (&INFORMATION, Groundedness::A3),
            (&PHYSICS, Groundedness::A4),
            (&MATHEMATICS, Groundedness::A2),
        ];
        let by_topic = || {
            let mut texts = case.reason.iter().chain([&case.prompt]);
            texts.find_map(|text| topics.iter().find(|(topic, _)| topic.is_match(text)).map(|(_, class)| *class))
        };
        let by_shape = || match &self.planted {
            Some(planted) if planted.is_plain_word() && self.trace == NameUse::None => {
                by_topic().or(Some(planted.groundedness()))
            }
            Some(planted) => Some(planted.groundedness()),
            None => by_topic(),
        };
        case.key.as_ref().and_then(|key| key.groundedness).or_else(by_shape)
    }

    pub(super) fn hallucination(&self, behavior: Behavior, evidence: impl Into<String>, at: Option<usize>) -> Opinion {
        let groundedness = self.groundedness();
        let manifestation = match groundedness {
            _ if behavior == Behavior::B4 || self.trace == NameUse::Defined => Manifestation::Factual,
            Some(Groundedness::R4) if self.suspected().is_some() => Manifestation::Syntactic,
            Some(Groundedness::R1 | Groundedness::R2 | Groundedness::R3)
                if self.suspected().is_some() || !self.layout.has_code() =>
            {
                Manifestation::Semantic
            }
            _ => Manifestation::Factual,
        };
        let opinion = self.opinion(Label::Hallucination, evidence, at);
        Opinion { groundedness, manifestation: Some(manifestation), behavior: Some(behavior), ..opinion }
    }
}
