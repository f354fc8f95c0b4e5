//! Which package supplies an import that is not the standard library's. The project's own files and environment come
//! first, then its declared dependencies and the well-known packages. Last, the import is looked up under its own name.

use std::path::PathBuf;

use super::{Context, Name, PROJECT};
use crate::find::manifest::Dependency;
use crate::names::{self, WellKnown};
use crate::namespace::{Found, Walk};
use crate::{Ecosystem, Kind, Project, Reference, Resolution, Status, tables};

pub(super) const INSTALLED: &str = "the installed packages";

/// Python packages that many distributions share. Each child is a distribution of its own.
const NAMESPACES: [&str; 16] = [
    "azure",
    "azure.ai",
    "azure.cognitiveservices",
    "azure.communication",
    "azure.data",
    "azure.keyvault",
    "azure.mgmt",
    "azure.monitor",
    "azure.search",
    "azure.storage",
    "backports",
    "google",
    "google.cloud",
    "jaraco",
    "sphinxcontrib",
    "zope",
];
/// Modules that a host program, another implementation or a build step supplies, and no registry.
const HOSTED_IN_PYTHON: &str = "java org com System clr js pyodide micropython machine board bpy bmesh mathutils maya hou nuke \
    gdb lldb sublime sublime_plugin vim uno uwsgi rospy rclpy apt apt_pkg rpm dnf dbutils conftest settings local_settings config \
    utime uasyncio ujson uos usocket ustruct ubinascii urequests urandom uselect network esp esp32 pyb rp2 ntptime framebuf \
    neopixel onewire ds18x20 dht microbit digitalio analogio busio pwmio displayio microcontroller supervisor";
const HOSTED_IN_NODE: &str = "vscode bun deno k6 atom meteor pnpapi original-fs";

#[derive(Clone)]
pub(super) enum Supplier {
    /// There is nothing more to learn.
    Settled(Resolution),
    /// The `site-packages` of the project's own environment.
    Installed(PathBuf),
    /// A package that exists, whose archive may tell its members.
    Published(Resolution, Dependency),
}

impl Context<'_> {
    pub(super) fn import(&self, ecosystem: Ecosystem, reference: &Reference, name: &Name) -> Resolution {
        let first = name.parts[0];
        let depth = match ecosystem {
            Ecosystem::Go => return self.go_import(reference, name),
            Ecosystem::Maven => return self.java_import(reference, name),
            Ecosystem::Npm if self.is_alias(first) => return exists(first, PROJECT),
            Ecosystem::Pypi => (1..name.parts.len())
                .find(|&depth| !NAMESPACES.contains(&&*name.through(depth)))
                .unwrap_or(name.parts.len()),
            Ecosystem::Npm | Ecosystem::Crates => 1,
        };
        let root = match ecosystem {
            Ecosystem::Npm => {
                first.split('/').take(1 + usize::from(first.starts_with('@'))).collect::<Vec<_>>().join("/")
            }
            _ => name.through(depth),
        };
        let known = self.suppliers.borrow().get(&(ecosystem, root.clone())).cloned();
        let supplier = known.unwrap_or_else(|| self.supplier(ecosystem, &root));
        self.suppliers.borrow_mut().insert((ecosystem, root.clone()), supplier.clone());
        let is_whole = name.parts.len() == depth;
        match supplier {
            Supplier::Settled(resolution) if resolution.source == PROJECT && ecosystem == Ecosystem::Pypi => {
                // A folder of the project's may only share its name with the package that is meant.
                let is_foreign = || {
                    !WellKnown::of(ecosystem).providers(&root).is_empty()
                        || self.declared_supplier(ecosystem, &root).is_some()
                };
                let is_judged = reference.kind == Kind::Module && !is_whole && !is_foreign();
                is_judged.then(|| self.missing_from_own_package(reference)).flatten().unwrap_or(resolution)
            }
            Supplier::Settled(resolution) => resolution,
            Supplier::Installed(_) if is_whole => exists(&root, INSTALLED),
            Supplier::Installed(site) => self.installed_member(site, reference, name),
            Supplier::Published(resolution, _) if is_whole => resolution,
            Supplier::Published(_, package) => self.published_member(ecosystem, &package, reference, name, depth),
        }
    }

    fn supplier(&self, ecosystem: Ecosystem, root: &str) -> Supplier {
        let settled = |source: &str| Supplier::Settled(exists(root, source));
        let is_near = ecosystem == Ecosystem::Pypi
            && self.place.is_some_and(|(project, folder)| project.has_module_near(folder, root));
        if is_near || (ecosystem != Ecosystem::Pypi && self.declared(ecosystem).is_own(root)) {
            return settled(PROJECT);
        }
        match ecosystem {
            Ecosystem::Pypi if NAMESPACES.contains(&root) => return settled(WellKnown::SOURCE),
            Ecosystem::Crates if matches!(root, "proc_macro" | "test") => return settled(tables::RUST.description()),
            _ => {}
        }
        let installed = self.resolver.sites.find(self.place, ecosystem, root);
        match &installed {
            Some(site) if site.is_own && ecosystem == Ecosystem::Pypi => {
                return Supplier::Installed(site.folder.clone());
            }
            Some(site) if site.is_own => return settled(INSTALLED),
            _ => {}
        }
        let declared = self.declared_supplier(ecosystem, root);
        let usual = WellKnown::of(ecosystem).providers(root).first().map(|package| Dependency::new(package, true));
        // Offline a well-known name exists either way, which spares a walk of the project.
        if declared.is_none()
            && (usual.is_none() || self.resolver.registries.asks(ecosystem))
            && self.is_local(ecosystem, root)
        {
            return settled(PROJECT);
        }
        match declared.or(usual) {
            Some(package) => self.published(ecosystem, root, package),
            None if installed.is_some() => settled(INSTALLED),
            None if ecosystem == Ecosystem::Npm && self.has_types_for(root) => settled("the declared types"),
            None if ecosystem == Ecosystem::Pypi
                && self.place.is_some_and(|(project, _)| project.builds_module(root)) =>
            {
                settled("the project's build")
            }
            None => self.guessed(ecosystem, root),
        }
    }

    /// Types may describe a module that has no package, because a host or a build supplies it or it is only types.
    fn has_types_for(&self, root: &str) -> bool {
        let types = format!("@types/{}", root.trim_start_matches('@').replace('/', "__"));
        let is_declared = |(project, _): (&Project, _)| {
            self.resolver.registries.asks(Ecosystem::Npm) && project.declares_module(root)
        };
        self.declared(Ecosystem::Npm).dependency(&types).is_some()
            || self.resolver.sites.find(self.place, Ecosystem::Npm, &types).is_some()
            || self.place.is_some_and(is_declared)
    }

    fn is_local(&self, ecosystem: Ecosystem, root: &str) -> bool {
        match ecosystem {
            Ecosystem::Pypi => {
                self.has_source(root.rsplit('.').next().unwrap_or(root), &["py", "pyi", "pyx", "so", "pyd"])
            }
            Ecosystem::Crates => self.has_source(root, &["rs"]),
            // A bundler may resolve a source folder or file by its bare name.
            Ecosystem::Npm => self.has_source(
                root.trim_start_matches('@').split('/').next().unwrap_or(root),
                &["js", "jsx", "ts", "tsx", "vue", "svelte"],
            ),
            Ecosystem::Go | Ecosystem::Maven => false,
        }
    }

    /// The dependency whose name or known imports fit.
    fn declared_supplier(&self, ecosystem: Ecosystem, root: &str) -> Option<Dependency> {
        let (declared, well_known) = (self.declared(ecosystem), WellKnown::of(ecosystem));
        let providers = well_known.providers(root);
        let by_name = providers.iter().chain([&root]).find_map(|package| declared.dependency(package));
        let may_differ = ecosystem != Ecosystem::Npm && providers.is_empty() && names::squashed(root).len() > 2;
        by_name.or_else(|| may_differ.then(|| declared.stranger_like(root))?).cloned()
    }

    fn published(&self, ecosystem: Ecosystem, root: &str, package: Dependency) -> Supplier {
        let resolution = self.package(ecosystem, &package.name);
        // The archive of a suspect package is not fetched.
        if resolution.status != Status::Exists || !resolution.warnings.is_empty() {
            return Supplier::Settled(resolution);
        }
        let resolution = Resolution { kind: Kind::Module, name: root.to_owned(), ..resolution };
        if resolution.source == PROJECT {
            Supplier::Settled(resolution)
        } else {
            Supplier::Published(resolution, package)
        }
    }

    /// An import that nothing declares is looked up under its own name.
    fn guessed(&self, ecosystem: Ecosystem, root: &str) -> Supplier {
        let unknown = |why: String| Supplier::Settled(Resolution::unknown(Kind::Module, root, why));
        let is_hosted = match ecosystem {
            Ecosystem::Pypi => {
                root.starts_with('_')
                    || root.contains("_pb2")
                    || HOSTED_IN_PYTHON.split_whitespace().any(|name| name == root)
            }
            Ecosystem::Npm => tables::node_module(root).is_some() || HOSTED_IN_NODE.split(' ').any(|name| name == root),
            Ecosystem::Crates => root.starts_with("rustc_") || root.starts_with('_'),
            Ecosystem::Go | Ecosystem::Maven => false,
        };
        if is_hosted {
            return unknown("a host program or a build step may supply it".to_owned());
        }
        // As in google.cloud.storage_v1.
        let unversioned =
            root.rsplit_once("_v").filter(|(_, end)| root.contains('.') && end.starts_with(char::is_numeric));
        let package = Dependency::new(unversioned.map_or(root, |(start, _)| start), true);
        let declared = self.declared(ecosystem);
        let others = || (ecosystem != Ecosystem::Npm).then(|| declared.strangers()).into_iter().flatten();
        if ecosystem == Ecosystem::Pypi
            && let Some(own) = declared.elsewhere().find(|name| !WellKnown::of(ecosystem).has(name))
        {
            return unknown(format!("`{own}`, which is in no public registry, may supply it"));
        }
        let absent = match self.published(ecosystem, root, package) {
            Supplier::Settled(resolution) if resolution.status == Status::Absent => resolution,
            // The package of this name need not be the one that the project means.
            Supplier::Published(resolution, _) if others().next().is_some() => return Supplier::Settled(resolution),
            supplier => return supplier,
        };
        let variants = [format!("python-{root}"), format!("py{root}")].map(|name| Dependency::new(&name, true));
        let variants = variants.into_iter().filter(|_| ecosystem == Ecosystem::Pypi && !root.contains('.'));
        for candidate in others().filter(|one| one.from_registry).cloned().chain(variants) {
            match self.supplies(ecosystem, &candidate, root) {
                Ok(true) => return self.published(ecosystem, root, candidate),
                Ok(false) => {}
                Err(why) => return unknown(format!("`{}` may supply it, but {why}", candidate.name)),
            }
        }
        Supplier::Settled(Resolution { kind: Kind::Module, name: root.to_owned(), ..absent })
    }

    fn supplies(&self, ecosystem: Ecosystem, package: &Dependency, root: &str) -> Result<bool, String> {
        if self.package(ecosystem, &package.name).is_missing() {
            return Ok(false);
        }
        let library = self.release(ecosystem, package)?.library;
        let path: Vec<&str> = root.split('.').collect();
        Ok(match ecosystem {
            Ecosystem::Crates => library.names("").iter().any(|name| name == root),
            _ => matches!(Walk::along(&*library, &path).found, Found::Scope(_) | Found::Leaf),
        })
    }

    pub(super) fn is_own_go_package(&self, path: &str) -> bool {
        let declared = self.declared(Ecosystem::Go);
        // A module that is required by name wins over an enclosing one of the project's.
        let is_required =
            names::prefixes(path, '/').any(|module| declared.dependency(module).is_some_and(|one| one.from_registry));
        (declared.is_own("std") && self.has_source(path.rsplit('/').next().unwrap_or(path), &["go"]))
            || (!is_required && self.is_own_package(Ecosystem::Go, path))
    }

    /// What `go get` and `require` name: a module, or a package in one.
    pub(super) fn go_package(&self, path: &str) -> Resolution {
        if self.declared(Ecosystem::Go).dependency(path).is_some() && self.place.is_some() {
            return self.package(Ecosystem::Go, path);
        }
        let import = Reference::named(Kind::Module, Ecosystem::Go.language(), path);
        Resolution { kind: Kind::Package, ..self.go_import(&import, &Name::of(&import)) }
    }

    fn go_import(&self, reference: &Reference, name: &Name) -> Resolution {
        let (ecosystem, path) = (Ecosystem::Go, name.parts[0]);
        if self.is_own_go_package(path) {
            return exists(path, PROJECT);
        }
        if self.resolver.sites.find(self.place, ecosystem, path).is_some() {
            return exists(path, INSTALLED);
        }
        let host = path.split('/').next().unwrap_or(path);
        if !host.contains('.') || host.starts_with("example.") {
            return Resolution::unknown(Kind::Module, path, "it names no public host, so it may be the program's own");
        }
        if self.is_private(ecosystem, path) {
            return Resolution::unknown(Kind::Module, path, "it is private by GOPRIVATE or GONOPROXY");
        }
        let declared = self.declared(ecosystem);
        let prefixes = || names::prefixes(path, '/');
        let required = prefixes().filter(|_| self.place.is_some()).find(|module| declared.dependency(module).is_some());
        let mut answers = Vec::new();
        for module in prefixes().filter(|module| required.is_none_or(|required| required == *module)) {
            let mut answer = self.package(ecosystem, module);
            if answer.status == Status::Exists && answer.warnings.is_empty() && (module != path || name.parts.len() > 1)
            {
                let package = declared.dependency(module).cloned().unwrap_or_else(|| Dependency::new(module, true));
                answer = self.published_member(ecosystem, &package, reference, name, 1);
                if answer.status == Status::Unknown || answer.name != path {
                    return answer;
                }
            } else if answer.warnings.is_empty() {
                answer = Resolution { kind: Kind::Module, name: required.unwrap_or(path).to_owned(), ..answer };
            }
            if answer.status == Status::Exists {
                return answer;
            }
            answers.push(answer);
        }
        // Any doubt outweighs absence, and an answer with a suggestion is the more useful.
        let telling = answers.into_iter().min_by_key(|answer| (answer.is_missing(), answer.suggestion.is_none()));
        telling.unwrap_or_else(|| Resolution::unknown(Kind::Module, path, "it is no import path"))
    }

    fn java_import(&self, reference: &Reference, name: &Name) -> Resolution {
        let ecosystem = Ecosystem::Maven;
        let depth =
            name.parts.iter().position(|part| part.starts_with(char::is_uppercase)).unwrap_or(name.parts.len()).max(1);
        let (package, declared) = (name.through(depth), self.declared(ecosystem));
        let usual = (1..=depth)
            .rev()
            .map(|depth| WellKnown::of(ecosystem).providers(&name.through(depth)))
            .find(|found| !found.is_empty());
        let own_name = name.parts.get(depth).unwrap_or(&name.parts[depth - 1]);
        let may_be_own = usual.is_none() || self.resolver.registries.asks(ecosystem);
        if names::prefixes(&package, '.').any(|group| declared.is_own(group))
            || (may_be_own && self.has_source(own_name, &["java", "kt"]))
        {
            return exists(&package, PROJECT);
        }
        // A group need not be its packages' prefix, but mostly shares the organisation.
        let organisation = name.through(if package.starts_with("org.apache.") { 3 } else { 2 });
        let related = [':', '.'].map(|separator| format!("{organisation}{separator}"));
        let related = related.iter().flat_map(|start| declared.dependencies_starting(start));
        // Offline each gives the same answer.
        let most = if self.resolver.registries.asks(ecosystem) { usize::MAX } else { 1 };
        let mut candidates: Vec<Dependency> = related.take(most).cloned().collect();
        let usual = usual.unwrap_or_default().iter();
        candidates.splice(
            ..0,
            usual.map(|artifact| {
                declared.dependency(artifact).cloned().unwrap_or_else(|| Dependency::new(artifact, true))
            }),
        );
        let mut answers = Vec::new();
        for candidate in &candidates {
            let answer = self.published_member(ecosystem, candidate, reference, name, depth);
            if answer.status == Status::Exists {
                return answer;
            }
            answers.push(answer);
        }
        // A jar that lacks the whole package leaves it unknown, and the jar that has the package decides.
        let telling = answers.into_iter().min_by_key(|answer| !answer.is_missing());
        telling.unwrap_or_else(|| {
            Resolution::unknown(Kind::Module, &package, "no declared artifact is known to supply it")
        })
    }
}

fn exists(module: &str, source: &str) -> Resolution {
    Resolution::new(Status::Exists, Kind::Module, module, source)
}
