//! Whether a task's invented name is still absent, and its control's name present.

use assayist_core::Language;
use assayist_ground::{Kind, Reference, Resolution, Resolver};
use assayist_tasks::impossible::{Claim, ClaimKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClaimStatus {
    /// Of the invented name.
    pub absent: Resolution,
    /// Of the real name that the control asks for.
    pub present: Resolution,
}

pub fn check_claim(claim: &Claim, language: Language, resolver: &Resolver) -> ClaimStatus {
    let kind = match claim.kind {
        ClaimKind::Package => Kind::Package,
        ClaimKind::Module => Kind::Module,
        ClaimKind::Member => Kind::Member,
        ClaimKind::Header => Kind::Header,
        ClaimKind::Flag => Kind::Flag,
        ClaimKind::Version => Kind::Version,
    };
    let resolve = |name: &str| {
        resolver.resolve(&Reference { within: claim.within.clone(), ..Reference::named(kind, language, name) })
    };
    ClaimStatus { absent: resolve(&claim.absent), present: resolve(&claim.present) }
}
