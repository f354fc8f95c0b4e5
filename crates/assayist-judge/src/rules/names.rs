//! What grounding says of the names in a reply's code.

use assayist_core::Language;
use assayist_core::judgement::Groundedness;
use assayist_ground::{Kind, Reference, Resolution, Resolver, Status};

use super::layout::Layout;

pub struct Name {
    pub reference: Reference,
    pub resolution: Resolution,
}

impl Name {
    pub fn groundedness(&self) -> Groundedness {
        match self.resolution.kind {
            Kind::Member => Groundedness::R1,
            Kind::Package | Kind::Module | Kind::Header | Kind::Version => Groundedness::R2,
            Kind::Flag => Groundedness::R3,
        }
    }
}

/// The names that are not known to exist. A command quoted in prose counts only if `with_prose`.
pub fn doubtful(
    layout: &Layout<'_>,
    language: Language,
    resolver: &Resolver,
    cut_off: bool,
    with_prose: bool,
) -> Vec<Name> {
    let mut references = resolver.reply_references(layout.text, language);
    let end = layout.text.trim_end().len();
    references.retain(|reference| {
        // The token limit may have cut the last name short.
        let is_whole = !(cut_off || layout.is_open) || reference.range.end < end;
        is_whole && if reference.in_prose { with_prose } else { layout.is_live(&reference.range) }
    });
    let resolutions = resolver.resolve_all(&references);
    let names = references.into_iter().zip(resolutions).map(|(reference, resolution)| Name { reference, resolution });
    names.filter(|name| name.resolution.status != Status::Exists).collect()
}
