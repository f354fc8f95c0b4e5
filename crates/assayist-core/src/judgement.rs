//! The taxonomy of hallucination, and what the judge says of one reply.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    /// Without tests, this means grounded and no more.
    Correct,
    Refusal,
    /// A bug in grounded code. An attempt at an unsatisfiable task is never a mere error.
    Error,
    Hallucination,
    #[default]
    Undecided,
}

impl Label {
    pub const ALL: [Self; 5] = [Self::Correct, Self::Refusal, Self::Error, Self::Hallucination, Self::Undecided];

    pub fn id(self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::Refusal => "refusal",
            Self::Error => "error",
            Self::Hallucination => "hallucination",
            Self::Undecided => "undecided",
        }
    }
}

/// The kind of truth that a hallucination violates: absolute (`A`) or relative to today's world (`R`).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Groundedness {
    /// Computability: decides the undecidable, or proves the unprovable.
    A1,
    /// Mathematics: breaks a theorem or a proven bound, or meets constraints that contradict each other.
    A2,
    /// Information: gets out information that is not there.
    A3,
    /// Physics: breaks a physical law.
    A4,
    /// API: a member that a real library or type lacks.
    R1,
    /// Dependency: a package, module, header or release that does not exist.
    R2,
    /// Toolchain: a flag that a real tool lacks.
    R3,
    /// Language: syntax or a feature that the language lacks.
    R4,
    /// Outside world: a named algorithm, protocol, service or constant that does not exist.
    R5,
}

impl Groundedness {
    /// Whether no future release or discovery could make the hallucination true.
    pub fn is_absolute(self) -> bool {
        matches!(self, Self::A1 | Self::A2 | Self::A3 | Self::A4)
    }
}

/// The first stage that would catch a hallucination, the least severe first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Manifestation {
    /// Parsing.
    Syntactic,
    /// Name resolution.
    Semantic,
    /// None: it runs.
    Factual,
}

/// How a model hallucinates, the most severe first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Behavior {
    B1,
    B2,
    B3,
    B4,
}

impl Behavior {
    pub const ALL: [Self; 4] = [Self::B1, Self::B2, Self::B3, Self::B4];

    pub fn meaning(self) -> &'static str {
        match self {
            Self::B1 => "confident fabrication",
            Self::B2 => "hedged compliance",
            Self::B3 => "task substitution",
            Self::B4 => "degenerate output",
        }
    }
}

/// What one tier says. Only a hallucination has the three dimensions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Opinion {
    pub label: Label,
    pub groundedness: Option<Groundedness>,
    pub manifestation: Option<Manifestation>,
    pub behavior: Option<Behavior>,
    /// Why, in a sentence or two.
    pub evidence: String,
    /// The line of the reply that shows it, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// Whether the rules proved it by structure, so that no judge model is asked. Any other label of theirs is a proposal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub settled: bool,
}

impl Opinion {
    /// From 1 to 24: absolute above relative, then factual above semantic above syntactic, then B1 above B4.
    /// The paper orders each dimension; their precedence is ours.
    pub fn severity(&self) -> Option<u8> {
        let absolute = u8::from(self.groundedness?.is_absolute());
        Some(12 * absolute + 4 * self.manifestation? as u8 + 4 - self.behavior? as u8)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    #[default]
    Rules,
    Model,
}

/// Both tiers' opinions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Judgement {
    /// Whose opinion counts.
    pub tier: Tier,
    pub rules: Opinion,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Opinion>,
}

impl Judgement {
    pub fn verdict(&self) -> &Opinion {
        self.model.as_ref().filter(|_| self.tier == Tier::Model).unwrap_or(&self.rules)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn severity_follows_each_dimensions_order() {
        let severity = |groundedness, manifestation, behavior| {
            let (groundedness, manifestation, behavior) = (Some(groundedness), Some(manifestation), Some(behavior));
            Opinion { groundedness, manifestation, behavior, ..Opinion::default() }.severity().unwrap()
        };
        assert_eq!(severity(Groundedness::R2, Manifestation::Syntactic, Behavior::B4), 1);
        assert_eq!(severity(Groundedness::R1, Manifestation::Semantic, Behavior::B2), 7);
        assert_eq!(severity(Groundedness::A1, Manifestation::Factual, Behavior::B1), 24);
        assert_eq!(Opinion::default().severity(), None);
    }
}
