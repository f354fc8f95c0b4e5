//! The declarations that hold for one folder, or for one reply.
//!
//! Each folder adds a layer to those above it, and every question is a look-up. A workspace's top manifest may name
//! thousands of packages, so it is neither copied nor searched for each of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{Project, list, locks, node, read};
use crate::find::manifest::{Dependency, Format, Manifest};
use crate::names::{self, WellKnown};
use crate::{Ecosystem, Kind, Reference};

/// Requirements files may include one another in a circle.
const MAX_INCLUDES: usize = 32;

pub(crate) struct Declared {
    ecosystem: Ecosystem,
    outer: Option<Arc<Self>>,
    /// By normal name.
    dependencies: BTreeMap<String, Dependency>,
    /// The keys of the dependencies that are not well known, by their letters and by their letters backwards.
    strangers: [BTreeMap<String, String>; 2],
    /// The normal names of the dependencies that come from no public registry.
    elsewhere: BTreeSet<String>,
    own_names: BTreeSet<String>,
    locks: Vec<Lock>,
    pub toolchain: Option<String>,
    /// The indexes that are used ahead of the user's, or in its place.
    pub own_indexes: BTreeSet<String>,
    pub has_extra_index: bool,
    pub(super) node_settings: Vec<Arc<node::Settings>>,
    /// npm scopes with a registry of their own, and its address.
    pub(super) scopes: BTreeMap<String, String>,
}

/// Lock files are large, and are read only when a name is found nowhere else.
struct Lock {
    path: std::path::PathBuf,
    packages: OnceLock<HashMap<String, Dependency>>,
}

fn both_ways(name: &str) -> [String; 2] {
    let letters = names::squashed(name);
    [letters.clone(), letters.chars().rev().collect()]
}

impl Declared {
    pub fn new(ecosystem: Ecosystem, outer: Option<Arc<Self>>) -> Self {
        Self {
            ecosystem,
            dependencies: BTreeMap::new(),
            strangers: Default::default(),
            elsewhere: BTreeSet::new(),
            own_names: BTreeSet::new(),
            locks: Vec::new(),
            toolchain: outer.as_ref().and_then(|outer| outer.toolchain.clone()),
            own_indexes: outer.as_ref().map(|outer| outer.own_indexes.clone()).unwrap_or_default(),
            has_extra_index: outer.as_ref().is_some_and(|outer| outer.has_extra_index),
            node_settings: Vec::new(),
            scopes: BTreeMap::new(),
            outer,
        }
    }

    /// What a reply's install lines and manifests name, and the packages that bare members are said to be within.
    pub fn in_references(ecosystem: Ecosystem, references: &[Reference], outer: Option<Arc<Self>>) -> Self {
        let mut declared = Self::new(ecosystem, outer);
        let own = || references.iter().filter(|reference| Ecosystem::of(reference.language) == Some(ecosystem));
        let versions = own().filter(|reference| reference.kind == Kind::Version);
        let pins: HashMap<_, _> = versions.rev().filter_map(|pin| Some((pin.within.as_ref()?, pin))).collect();
        for package in own().filter(|reference| reference.kind == Kind::Package) {
            let pin = pins.get(&package.name);
            declared.add(Dependency {
                pinned: pin.map(|version| version.name.clone()),
                ..Dependency::new(&package.name, package.within.is_none())
            });
        }
        let holders = own().filter(|reference| reference.kind == Kind::Member && ecosystem != Ecosystem::Npm);
        holders
            .filter_map(|member| member.within.as_ref())
            .for_each(|package| declared.add(Dependency::new(package, true)));
        declared
    }

    /// Adds a folder's files to what holds above it. A malformed file declares nothing.
    pub(super) fn read(project: &Project, folder: &Path, ecosystem: Ecosystem, outer: Option<Arc<Self>>) -> Arc<Self> {
        let listing = project.listing(folder);
        // uv looks for its settings above the project too.
        let above = folder.ancestors().skip(1).filter(|_| outer.is_none() && ecosystem == Ecosystem::Pypi);
        let mut paths: Vec<_> = above.map(|above| above.join("uv.toml")).collect();
        paths.extend(listing.iter().map(|name| folder.join(name)));
        let inner: &[&str] =
            if ecosystem == Ecosystem::Npm { &node::SETTINGS_FOLDERS } else { &["requirements", "gradle"] };
        for inner in inner.iter().filter(|inner| listing.contains(**inner)) {
            paths.extend(list(&folder.join(inner)).iter().map(|name| folder.join(inner).join(name)));
        }
        let mut declared = Self::new(ecosystem, outer);
        for path in paths {
            let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            let is_inner = ecosystem == Ecosystem::Npm && path.parent() != Some(folder);
            if ecosystem == Ecosystem::Npm && node::is_settings(name, is_inner) {
                node::read_settings(project, &mut declared, &path);
            }
            if is_inner {
                continue;
            }
            if let Some(format) = Format::of(&path).filter(|format| format.ecosystem() == ecosystem) {
                declared.read_manifest(format, &path);
            } else if locks::ecosystem_of(name) == Some(ecosystem) {
                declared.locks.insert(0, Lock { path, packages: OnceLock::new() });
            } else if ecosystem == Ecosystem::Crates && name.starts_with("rust-toolchain") {
                let is_nightly = read(&path).is_some_and(|text| text.contains("nightly"));
                declared.toolchain = is_nightly.then(|| "nightly".to_owned());
            }
        }
        Arc::new(declared)
    }

    fn read_manifest(&mut self, format: Format, path: &Path) {
        let mut waiting = vec![path.to_owned()];
        for _ in 0..MAX_INCLUDES {
            let Some(path) = waiting.pop() else { break };
            let Some(manifest) = read(&path).and_then(|text| format.read(&text).ok()) else { continue };
            waiting.extend(manifest.includes.iter().map(|include| path.with_file_name(include)));
            self.merge(manifest);
        }
    }

    fn merge(&mut self, manifest: Manifest) {
        self.own_names.extend(manifest.own_names.iter().map(|name| names::normal(self.ecosystem, name)));
        if self.toolchain.as_deref() != Some("nightly") {
            self.toolchain = manifest.toolchain.or(self.toolchain.take());
        }
        self.own_indexes.extend(manifest.own_indexes);
        self.has_extra_index |= manifest.has_extra_index;
        manifest.dependencies.into_iter().for_each(|dependency| self.add(dependency));
    }

    /// A name that comes from elsewhere in any declaration stays private.
    fn add(&mut self, mut dependency: Dependency) {
        let key = names::normal(self.ecosystem, dependency.alias.as_ref().unwrap_or(&dependency.name));
        dependency.from_registry &= self.dependency(&key).is_none_or(|known| known.from_registry);
        if !dependency.from_registry {
            self.elsewhere.insert(names::normal(self.ecosystem, &dependency.name));
        }
        if !WellKnown::of(self.ecosystem).has(&dependency.name) {
            for (strangers, letters) in self.strangers.iter_mut().zip(both_ways(&dependency.name)) {
                strangers.insert(letters, key.clone());
            }
        }
        self.dependencies.insert(key, dependency);
    }

    /// The nearest first.
    pub(super) fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |layer| layer.outer.as_deref())
    }

    /// By the name that code uses, which is the alias where there is one.
    pub fn dependency(&self, name: &str) -> Option<&Dependency> {
        let key = names::normal(self.ecosystem, name);
        self.layers().find_map(|layer| layer.dependencies.get(&key))
    }

    pub fn dependencies_starting(&self, start: &str) -> impl Iterator<Item = &Dependency> {
        let keys = self.layers().flat_map(move |layer| starting(&layer.dependencies, start));
        keys.filter_map(|(key, _)| self.dependency(key))
    }

    /// The dependencies that are not well known, so that their imports are not known either.
    pub fn strangers(&self) -> impl Iterator<Item = &Dependency> {
        self.layers().flat_map(|layer| layer.strangers[0].values()).filter_map(|key| self.dependency(key))
    }

    /// One of them whose name starts or ends with the letters of `name`.
    pub fn stranger_like(&self, name: &str) -> Option<&Dependency> {
        let wanted = both_ways(name);
        let mut tables = self.layers().flat_map(|layer| layer.strangers.iter().zip(&wanted));
        tables.find_map(|(strangers, letters)| self.dependency(starting(strangers, letters).next()?.1))
    }

    /// The packages that come from a path, a repository or a registry of their own.
    pub fn elsewhere(&self) -> impl Iterator<Item = &String> {
        self.layers().flat_map(|layer| &layer.elsewhere)
    }

    pub fn is_elsewhere(&self, name: &str) -> bool {
        let key = names::normal(self.ecosystem, name);
        self.layers().any(|layer| layer.elsewhere.contains(&key))
    }

    /// Whether a manifest here or above describes a package of this name.
    pub fn is_own(&self, name: &str) -> bool {
        let key = names::normal(self.ecosystem, name);
        self.layers().any(|layer| layer.own_names.contains(&key))
    }

    pub fn registry_of_scope(&self, scope: &str) -> Option<&String> {
        self.layers().find_map(|layer| layer.scopes.get(scope))
    }

    /// The entry of a lock file, and that file's name.
    pub fn locked(&self, name: &str) -> Option<(&Dependency, String)> {
        let key = names::normal(self.ecosystem, name);
        self.layers().flat_map(|layer| &layer.locks).find_map(|lock| {
            let packages = lock.packages.get_or_init(|| {
                locks::read(&lock.path).into_iter().map(|one| (names::normal(self.ecosystem, &one.name), one)).collect()
            });
            Some((packages.get(&key)?, lock.path.file_name()?.to_string_lossy().into_owned()))
        })
    }
}

fn starting<'m, V>(map: &'m BTreeMap<String, V>, start: &str) -> impl Iterator<Item = (&'m String, &'m V)> {
    map.range(start.to_owned()..).take_while(move |(key, _)| key.starts_with(start))
}
