//! The modules and members inside a package that exists. They are read from the installed copy, or from the release
//! that the project would get. Where no version is declared, earlier releases count too.

use std::path::PathBuf;

use super::imports::INSTALLED;
use super::{Context, Name};
use crate::find::manifest::Dependency;
use crate::library::{self, Files, Library};
use crate::namespace::{Found, Walk};
use crate::{Ecosystem, Guard, Reference, Resolution, Status};

/// With no version declared, a name that the newest release lacks is sought in this many earlier series.
const EARLIER_SERIES: usize = 2;

pub(super) struct OpenedRelease {
    pub library: Library,
    version: String,
    date: String,
    /// The releases to try next.
    earlier: Vec<String>,
}

impl Context<'_> {
    pub(super) fn installed_member(&self, site: PathBuf, reference: &Reference, name: &Name) -> Resolution {
        let library = self.resolver.installed.get(site.clone(), || library::open(Ecosystem::Pypi, Files::Folder(site)));
        let resolution = judge(&library, &name.parts, reference, name, INSTALLED);
        if resolution.is_missing() && reference.guard == Some(Guard::Fallback) {
            return Resolution::unknown(
                resolution.kind,
                &resolution.name,
                "another version of the package may have it",
            );
        }
        resolution
    }

    /// The release that the project would get.
    pub(super) fn release(&self, ecosystem: Ecosystem, package: &Dependency) -> Result<OpenedRelease, String> {
        let registries = &self.resolver.registries;
        if !registries.asks(ecosystem) {
            return Err("its package was not read; pass --online or --registry".to_owned());
        }
        let (answer, listing) =
            self.listing(ecosystem, &package.name).ok_or("no registry listed its package's releases")?;
        let locked = || self.declared(ecosystem).locked(&package.name)?.0.pinned.clone();
        let in_series = || listing.newest_like(package.least.as_deref().filter(|_| ecosystem != Ecosystem::Pypi)?);
        let mut versions = match package.pinned.clone().or_else(locked).or_else(in_series) {
            Some(version) => vec![version],
            None => listing.newest_of_each_series().into_iter().take(1 + EARLIER_SERIES).collect(),
        };
        let version = (!versions.is_empty()).then(|| versions.remove(0)).ok_or("its package has no release")?;
        let library = registries.library(ecosystem, &listing, &version)?;
        Ok(OpenedRelease { library, version, date: answer.date, earlier: versions })
    }

    /// `depth` parts of the name are known to be the package's.
    pub(super) fn published_member(
        &self,
        ecosystem: Ecosystem,
        package: &Dependency,
        reference: &Reference,
        name: &Name,
        depth: usize,
    ) -> Resolution {
        let unknown = |why: String| {
            Resolution::unknown(name.kind(reference, name.parts.len().min(depth + 1)), &name.through(depth + 1), why)
        };
        let mut path = name.parts.clone();
        if ecosystem == Ecosystem::Go {
            path[0] = path[0].strip_prefix(&package.name).and_then(|rest| rest.strip_prefix('/')).unwrap_or(".");
        }
        let judge_in = |release: &OpenedRelease| {
            let source = format!("{} {}", package.name, release.version);
            Resolution { date: Some(release.date.clone()), ..judge(&release.library, &path, reference, name, &source) }
        };
        let release = match self.release(ecosystem, package) {
            Ok(release) => release,
            Err(why) => return unknown(why),
        };
        let newest = judge_in(&release);
        if !newest.is_missing() {
            return newest;
        }
        if ecosystem == Ecosystem::Pypi && newest.name.len() <= name.through(depth).len() {
            return unknown(format!("{} has no such module, but another distribution may", newest.source));
        }
        for version in &release.earlier {
            let pinned = Dependency { pinned: Some(version.clone()), ..package.clone() };
            // An old release without a readable archive proves nothing either way.
            let Ok(older) = self.release(ecosystem, &pinned).map(|older| judge_in(&older)) else { continue };
            if older.status == Status::Exists && older.name.len() >= newest.name.len() {
                return Resolution { detail: Some(format!("it is no longer in {}", newest.source)), ..older };
            }
        }
        newest
    }
}

fn judge(library: &Library, path: &[&str], reference: &Reference, name: &Name, source: &str) -> Resolution {
    let walk = Walk::along(&**library, path);
    let (kind, judged) = (name.kind(reference, walk.depth), name.through(walk.depth));
    match walk.found {
        Found::Scope(_) | Found::Leaf => Resolution::new(Status::Exists, kind, &judged, source),
        Found::Unsure => {
            Resolution::unknown(kind, &judged, format!("{source} may make or pass it on in a way that cannot be read"))
        }
        Found::Missing => {
            let near = walk.suggestion(&**library, path);
            // A Go package's folder is only the end of its import path.
            let start = name.parts[walk.depth - 1].strip_suffix(path[walk.depth - 1]).unwrap_or_default();
            let suggestion = near.map(|near| name.ending_in(walk.depth, &format!("{start}{near}")));
            Resolution { suggestion, ..Resolution::new(Status::Absent, kind, &judged, source) }
        }
    }
}
