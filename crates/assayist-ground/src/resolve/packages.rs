//! Whether a package and its versions exist, and whether there is reason to distrust it. A name that is the project's
//! own, or belongs to a private registry, is never sent to another.

use jiff::Timestamp;

use super::{Context, PROJECT};
use crate::names::{self, WellKnown};
use crate::registry::{Answer, Listing, Outcome};
use crate::{Ecosystem, Kind, Project, Resolution, Status, Warning};

/// A package that is younger gets a warning.
const NEW_FOR_DAYS: u32 = 30;
/// A package with this many releases is a project of its own, whatever its name resembles.
const ESTABLISHED_RELEASES: usize = 10;

impl Answer {
    pub(super) fn says(&self, status: Status, kind: Kind, name: &str) -> Resolution {
        Resolution { date: Some(self.date.clone()), ..Resolution::new(status, kind, name, &self.source) }
    }
}

impl Context<'_> {
    pub(super) fn package(&self, ecosystem: Ecosystem, name: &str) -> Resolution {
        let well_known = WellKnown::of(ecosystem);
        if self.is_own_package(ecosystem, name) {
            return Resolution::new(Status::Exists, Kind::Package, name, PROJECT);
        }
        let unverified = |why: &str| {
            self.without_registry(ecosystem, name).unwrap_or_else(|| Resolution::unknown(Kind::Package, name, why))
        };
        if self.is_private(ecosystem, name) {
            return unverified("it comes from a private registry");
        }
        let Some(answer) = self.resolver.registries.look_up(ecosystem, name) else {
            let mut resolution = unverified("no registry was asked; pass --online or --registry");
            let near = (resolution.status == Status::Unknown).then(|| well_known.one_edit_from(name)).flatten();
            resolution.warnings.extend(near.map(|name| Warning::NearWellKnown { name: name.to_owned() }));
            return resolution;
        };
        match &answer.outcome {
            Outcome::Found(listing) => Resolution {
                warnings: warnings(well_known, name, listing),
                ..answer.says(Status::Exists, Kind::Package, name)
            },
            Outcome::Failed(why) => unverified(why),
            // A mirror speaks only for itself.
            Outcome::Missing if well_known.has(name) || self.has_other_index(ecosystem) => {
                unverified("the project has another index")
            }
            Outcome::Missing => match self.without_registry(ecosystem, name) {
                Some(seen) => Resolution::unknown(
                    Kind::Package,
                    name,
                    format!("it is in {}, but not in {}", seen.source, answer.source),
                ),
                None => Resolution {
                    suggestion: well_known.nearest(name),
                    ..answer.says(Status::Absent, Kind::Package, name)
                },
            },
            Outcome::Withdrawn => answer.says(Status::Withdrawn, Kind::Package, name),
        }
    }

    pub(super) fn version(&self, ecosystem: Ecosystem, package: &str, version: &str) -> Resolution {
        let name = format!("{package}@{version}");
        let found =
            if ecosystem == Ecosystem::Go { self.go_package(package) } else { self.package(ecosystem, package) };
        if found.is_missing() {
            return found;
        }
        let Some((answer, listing)) = self.listing(ecosystem, package) else {
            return Resolution::unknown(Kind::Version, &name, "no registry listed the package's releases");
        };
        match self.resolver.registries.has_release(ecosystem, &listing, version) {
            Ok(true) => answer.says(Status::Exists, Kind::Version, &name),
            Ok(false) => answer.says(Status::Absent, Kind::Version, &name),
            Err(why) => Resolution::unknown(Kind::Version, &name, why),
        }
    }

    /// The releases of a package that may be asked about.
    pub(super) fn listing(&self, ecosystem: Ecosystem, package: &str) -> Option<(Answer, std::sync::Arc<Listing>)> {
        let registries = &self.resolver.registries;
        let may_ask = registries.asks(ecosystem)
            && !self.is_own_package(ecosystem, package)
            && !self.is_private(ecosystem, package);
        let answer = may_ask.then(|| registries.look_up(ecosystem, package))??;
        let Outcome::Found(listing) = answer.outcome.clone() else { return None };
        Some((answer, listing))
    }

    /// Whether the project defines the package, or takes it from a path, a repository or a registry of its own.
    pub(super) fn is_own_package(&self, ecosystem: Ecosystem, name: &str) -> bool {
        let declared = self.declared(ecosystem);
        // A Go package lies within its module, and an artifact within its group. Other names have no colon.
        let holders = || names::prefixes(name, if ecosystem == Ecosystem::Go { '/' } else { ':' });
        if holders().any(|holder| declared.is_own(holder) || declared.is_elsewhere(holder)) {
            return true;
        }
        let is_defined = |(project, _): (&Project, _)| {
            let own = project.own_packages(ecosystem);
            holders().any(|holder| own.contains(&names::normal(ecosystem, holder)))
        };
        !WellKnown::of(ecosystem).has(name)
            && (declared.locked(name).is_some_and(|(entry, _)| !entry.from_registry)
                || self.place.is_some_and(is_defined))
    }

    /// Whether settings route the name to a registry other than the one that we would ask.
    pub(super) fn is_private(&self, ecosystem: Ecosystem, name: &str) -> bool {
        let (registries, declared) = (&self.resolver.registries, self.declared(ecosystem));
        let is_foreign = |url: &String| !registries.would_ask(ecosystem, name, url);
        let scope = name.split('/').next().and_then(|scope| declared.registry_of_scope(scope));
        // Whoever names a registry means it to be asked.
        let heeds_indexes = registries.asks(ecosystem) && !registries.is_named(ecosystem);
        scope.is_some_and(is_foreign)
            || (heeds_indexes && declared.own_indexes.iter().any(is_foreign) && !WellKnown::of(ecosystem).has(name))
            || registries.is_private(ecosystem, name)
    }

    fn has_other_index(&self, ecosystem: Ecosystem) -> bool {
        let declared = self.declared(ecosystem);
        declared.has_extra_index
            || declared.own_indexes.iter().any(|url| !self.resolver.registries.would_ask(ecosystem, "", url))
    }

    fn without_registry(&self, ecosystem: Ecosystem, name: &str) -> Option<Resolution> {
        let sites = &self.resolver.sites;
        let is_installed = || match ecosystem {
            Ecosystem::Pypi => sites.find_distribution(self.place, name).is_some(),
            _ => sites.find(self.place, ecosystem, name).is_some(),
        };
        let source = (WellKnown::of(ecosystem).has(name).then(|| WellKnown::SOURCE.to_owned()))
            .or_else(|| self.declared(ecosystem).locked(name).map(|(_, file)| file))
            .or_else(|| is_installed().then(|| super::imports::INSTALLED.to_owned()))?;
        Some(Resolution::new(Status::Exists, Kind::Package, name, source))
    }
}

fn warnings(well_known: &WellKnown, name: &str, listing: &Listing) -> Vec<Warning> {
    if listing.is_quarantined {
        return vec![Warning::Quarantined];
    }
    // A mirror may date a package by the day on which it fetched it.
    if well_known.has(name) {
        return Vec::new();
    }
    let age = listing.first_published.map(|first| Timestamp::now().duration_since(first).as_hours().max(0) / 24);
    let days = age.and_then(|days| u32::try_from(days).ok()).filter(|days| *days < NEW_FOR_DAYS);
    let near = well_known.one_edit_from(name).filter(|_| listing.releases.len() < ESTABLISHED_RELEASES);
    let all = [
        listing.is_placeholder.then_some(Warning::Placeholder),
        days.map(|days| Warning::New { days }),
        near.map(|name| Warning::NearWellKnown { name: name.to_owned() }),
    ];
    all.into_iter().flatten().collect()
}
