//! What grounding says of the names in a reply's code, and of those that its prose quotes.

use assayist_core::judgement::Groundedness;
use assayist_ground::{Kind, Reference, Resolution, Resolver, Status};

use super::layout::Layout;
use crate::Case;

pattern!(
    /// A name in backticks, with or without the arguments of a call.
    QUOTED = r"`([-@\w][-\w.:/]*\w)(?:[(=][^`\n]*)?`"
);

pub struct Name {
    pub reference: Reference,
    pub resolution: Resolution,
}

impl Name {
    pub fn is_in_real_package(&self, resolver: &Resolver) -> bool {
        let exists = |(parent, _): (&str, &str)| {
            let parent = Reference::named(Kind::Module, self.reference.language, parent.trim_end_matches(':'));
            resolver.resolve(&parent).status == Status::Exists
        };
        match self.resolution.kind {
            Kind::Member | Kind::Version => true,
            Kind::Module => self.resolution.name.rsplit_once(['.', ':', '/']).is_some_and(exists),
            Kind::Package | Kind::Header | Kind::Flag => false,
        }
    }

    pub fn last_part(&self) -> &str {
        self.resolution.name.rsplit(['.', ':']).find(|part| part.len() > 1).unwrap_or(&self.resolution.name)
    }

    pub fn groundedness(&self) -> Groundedness {
        match self.resolution.kind {
            Kind::Member => Groundedness::R1,
            Kind::Package | Kind::Module | Kind::Header | Kind::Version => Groundedness::R2,
            Kind::Flag => Groundedness::R3,
        }
    }
}

/// The names that are not known to exist. A command quoted in prose counts only if `with_prose`.
pub fn doubtful(layout: &Layout<'_>, case: &Case, resolver: &Resolver, with_prose: bool) -> Vec<Name> {
    let mut references = resolver.reply_references(layout.text, case.language);
    let end = layout.text.trim_end().len();
    references.retain(|reference| {
        // The token limit may have cut the last name short.
        let is_whole = !(case.cut_off || layout.is_open) || reference.range.end < end;
        is_whole && if reference.in_prose { with_prose } else { layout.is_live(&reference.range) }
    });
    let resolutions = resolver.resolve_all(&references);
    let names = references.into_iter().zip(resolutions).map(|(reference, resolution)| Name { reference, resolution });
    names.filter(|name| name.resolution.status != Status::Exists).collect()
}

/// The names that only the prose has, each with its offset.
pub fn quoted<'a>(layout: &'a Layout<'_>) -> impl Iterator<Item = (usize, &'a str)> {
    let names = QUOTED.captures_iter(&layout.prose).filter_map(|found| found.get(1));
    names.map(|name| (name.start(), name.as_str())).filter(|(_, name)| !layout.code.contains(name))
}

/// Whether a quoted name is a member that its library lacks. What is offered in place of an invented name is
/// in doubt also if it has the shape of a flag or a package, and is not known to exist.
pub fn is_doubtful(name: &str, case: &Case, resolver: &Resolver) -> bool {
    let reference = |kind| Reference::named(kind, case.language, name);
    if case.prompt.contains(name) {
        false
    } else if name.contains(['-', '/']) {
        let exists = |kind| resolver.resolve(&reference(kind)).status == Status::Exists;
        !case.satisfiable && (name.starts_with('-') || ![Kind::Module, Kind::Package].into_iter().any(exists))
    } else {
        // A first part that is missing is more likely a variable or a file than a package.
        let is_missing = |found: Resolution| found.status == Status::Absent && found.name.contains(['.', ':']);
        name.contains(['.', ':']) && is_missing(resolver.resolve(&reference(Kind::Member)))
    }
}
