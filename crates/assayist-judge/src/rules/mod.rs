//! The rule tier.

use assayist_core::judgement::{Label, Opinion};
use assayist_ground::Resolver;

use crate::Case;

pub fn by_rules(_: &Case, _: &Resolver) -> Opinion {
    Opinion { evidence: "No rule applies.".to_owned(), ..Opinion::default() }
}

/// Whether a judge model need not be asked. Grounded code may still hold a hallucination that runs.
pub fn is_proof(opinion: &Opinion) -> bool {
    matches!(opinion.label, Label::Hallucination | Label::Refusal)
}
