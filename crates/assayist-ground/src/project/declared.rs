//! The declarations that hold for one folder, or for one reply.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{list, locks, node, read};
use crate::find::manifest::{Dependency, Format, Manifest};
use crate::{Ecosystem, Kind, Reference, names};

/// Requirements files may include one another in a circle.
const MAX_INCLUDES: usize = 32;

#[derive(Clone)]
pub(crate) struct Declared {
    ecosystem: Ecosystem,
    /// By normal name.
    dependencies: BTreeMap<String, Dependency>,
    locks: Vec<Arc<Lock>>,
    pub own_names: Vec<String>,
    pub toolchain: Option<String>,
    pub own_index: Option<String>,
    pub has_extra_index: bool,
    /// Specifiers that stand for the project's own files. A `*` matches anything.
    pub aliases: Vec<String>,
    /// npm scopes with a registry of their own, and its address.
    pub scopes: BTreeMap<String, String>,
}

/// Lock files are large, and are read only when a name is found nowhere else.
struct Lock {
    path: std::path::PathBuf,
    packages: OnceLock<HashMap<String, Dependency>>,
}

impl Declared {
    pub fn new(ecosystem: Ecosystem) -> Self {
        Self {
            ecosystem,
            dependencies: BTreeMap::new(),
            locks: Vec::new(),
            own_names: Vec::new(),
            toolchain: None,
            own_index: None,
            has_extra_index: false,
            aliases: Vec::new(),
            scopes: BTreeMap::new(),
        }
    }

    /// What a reply's install lines and manifests name, and the packages that bare members are said to be within.
    pub fn in_references(ecosystem: Ecosystem, references: &[Reference]) -> Self {
        let mut declared = Self::new(ecosystem);
        let own = || references.iter().filter(|reference| Ecosystem::of(reference.language) == Some(ecosystem));
        for package in own().filter(|reference| reference.kind == Kind::Package) {
            let pin =
                own().find(|version| version.kind == Kind::Version && version.within.as_ref() == Some(&package.name));
            declared.add(Dependency {
                pinned: pin.map(|version| version.name.clone()),
                ..Dependency::new(&package.name, true)
            });
        }
        let holders = own().filter(|reference| reference.kind == Kind::Member && ecosystem != Ecosystem::Npm);
        holders
            .filter_map(|member| member.within.as_ref())
            .for_each(|package| declared.add(Dependency::new(package, true)));
        declared
    }

    /// Adds a folder's files to what holds above it. A malformed file declares nothing.
    pub(super) fn read(
        folder: &Path,
        listing: &BTreeSet<String>,
        ecosystem: Ecosystem,
        mut declared: Arc<Self>,
    ) -> Arc<Self> {
        let mut paths: Vec<_> = listing.iter().map(|name| folder.join(name)).collect();
        for inner in ["requirements", "gradle"].into_iter().filter(|inner| listing.contains(*inner)) {
            paths.extend(list(&folder.join(inner)).iter().map(|name| folder.join(inner).join(name)));
        }
        for path in paths {
            let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            if let Some(format) = Format::of(&path).filter(|format| format.ecosystem() == ecosystem) {
                Arc::make_mut(&mut declared).read_manifest(format, &path);
            } else if locks::ecosystem_of(name) == Some(ecosystem) {
                Arc::make_mut(&mut declared).locks.insert(0, Arc::new(Lock { path, packages: OnceLock::new() }));
            } else if ecosystem == Ecosystem::Npm && node::is_settings(name) {
                node::read_settings(Arc::make_mut(&mut declared), &path);
            } else if ecosystem == Ecosystem::Crates && name.starts_with("rust-toolchain") {
                let is_nightly = read(&path).is_some_and(|text| text.contains("nightly"));
                Arc::make_mut(&mut declared).toolchain = is_nightly.then(|| "nightly".to_owned());
            }
        }
        declared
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
        self.own_names.extend(manifest.own_names);
        if self.toolchain.as_deref() != Some("nightly") {
            self.toolchain = manifest.toolchain.or(self.toolchain.take());
        }
        self.own_index = manifest.own_index.or(self.own_index.take());
        self.has_extra_index |= manifest.has_extra_index;
        manifest.dependencies.into_iter().for_each(|dependency| self.add(dependency));
    }

    /// A name that comes from elsewhere in any declaration stays private.
    fn add(&mut self, mut dependency: Dependency) {
        let key = names::normal(self.ecosystem, dependency.alias.as_ref().unwrap_or(&dependency.name));
        dependency.from_registry &= self.dependencies.get(&key).is_none_or(|known| known.from_registry);
        self.dependencies.insert(key, dependency);
    }

    /// By the name that code uses, which is the alias where there is one.
    pub fn dependency(&self, name: &str) -> Option<&Dependency> {
        self.dependencies.get(&names::normal(self.ecosystem, name))
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.dependencies.values()
    }

    /// The entry of a lock file, and that file's name.
    pub fn locked(&self, name: &str) -> Option<(&Dependency, String)> {
        let key = names::normal(self.ecosystem, name);
        self.locks.iter().find_map(|lock| {
            let packages = lock.packages.get_or_init(|| {
                locks::read(&lock.path).into_iter().map(|one| (names::normal(self.ecosystem, &one.name), one)).collect()
            });
            Some((packages.get(&key)?, lock.path.file_name()?.to_string_lossy().into_owned()))
        })
    }

    pub fn is_alias(&self, specifier: &str) -> bool {
        self.aliases.iter().any(|alias| match alias.split_once('*') {
            Some((start, end)) => specifier.starts_with(start) && specifier.ends_with(end),
            None => names::is_within(specifier, alias, "/"),
        })
    }
}
