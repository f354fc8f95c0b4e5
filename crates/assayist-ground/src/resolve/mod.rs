//! Decides whether a reference exists, from the cheapest evidence to the dearest.

mod imports;
mod local;
mod members;
mod name;
mod packages;
mod standard;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use assayist_core::Language;

use crate::library::Library;
use crate::memo::Memo;
use crate::project::{Declared, Sites};
use crate::registry::Registries;
use crate::types::Checkers;
use crate::{Ecosystem, Guard, Kind, Lack, Options, Project, Reference, Resolution, Source, Status, find, flags};
pub(crate) use local::{Gap, near_name, python_gap};
pub(crate) use name::Name;

const PROJECT: &str = "the project";

/// Looks names up. It remembers what registries answered, so share one between threads.
pub struct Resolver {
    registries: Registries,
    sites: Sites,
    checkers: Checkers,
    installed: Memo<PathBuf, Library>,
    /// What the tables say of each name. `None` where they leave it to packages.
    standard: Memo<(Language, Kind, String, Option<String>), Option<Resolution>>,
}

impl Resolver {
    /// Nothing is asked or read until a name needs it.
    pub fn new(options: &Options) -> Result<Self> {
        let asks = options.online || !options.registry.is_empty();
        let cache = asks.then(assayist_io::cache_dir).transpose()?.unwrap_or_default();
        Ok(Self::with_cache(options, &cache))
    }

    /// Keeps the registries' answers under `cache`, in place of the user's cache folder.
    pub fn with_cache(options: &Options, cache: &Path) -> Self {
        let registries = Registries::new(options, cache.join("registries"));
        Self {
            registries,
            sites: Sites::default(),
            checkers: Checkers::default(),
            installed: Memo::default(),
            standard: Memo::default(),
        }
    }

    pub fn is_online(&self) -> bool {
        Ecosystem::ALL.into_iter().any(|ecosystem| self.registries.asks(ecosystem))
    }

    /// Why registries and type checkers that should have been asked were not, or gave no answer.
    pub fn problems(&self) -> Vec<String> {
        [self.registries.problems(), self.checkers.problems()].concat()
    }

    pub fn has_checker(&self, project: &Project, language: Language) -> bool {
        self.checkers.can_check(project, language)
    }

    /// For each source, the members that its types lack, to be [added](crate::add_lacking) to its references.
    /// `None` where no checker has read it. One run of a checker serves them all.
    pub fn lacking(&self, project: &Project, sources: &[Source]) -> Vec<Option<Vec<Reference>>> {
        self.checkers.check(Some(project), &self.sites, sources)
    }

    /// [`reply_references`](crate::reply_references), and the members that a type checker misses. It starts one.
    pub fn reply_references(&self, reply: &str, language: Language) -> Vec<Reference> {
        let lacking = |language, code: &str| self.checkers.check_reply(&self.sites, language, code);
        find::typed_reply_references(reply, Some(language), &lacking)
    }

    pub fn resolve(&self, reference: &Reference) -> Resolution {
        Context::new(self, None, std::slice::from_ref(reference)).resolve(reference)
    }

    /// Whether the toolchain alone has a name. What is not standard is absent, though some package might supply it.
    pub fn resolve_standard(&self, reference: &Reference) -> Resolution {
        match reference.kind {
            Kind::Header => standard::header(&reference.name),
            Kind::Module | Kind::Member => standard::closed(reference, &Name::of(reference)),
            Kind::Package | Kind::Version | Kind::Flag => self.resolve(reference),
        }
    }

    /// Resolves one reply. The packages that it installs or declares may supply its imports.
    pub fn resolve_all(&self, references: &[Reference]) -> Vec<Resolution> {
        Context::new(self, None, references).resolve_all()
    }

    /// Resolves the references in one file of a project.
    pub fn resolve_in(&self, project: &Project, file: &Path, references: &[Reference]) -> Vec<Resolution> {
        if references.is_empty() {
            return Vec::new();
        }
        Context::new(self, Some((project, &project.folder_of(file))), references).resolve_all()
    }
}

/// One file or reply.
pub(crate) struct Context<'a> {
    resolver: &'a Resolver,
    /// The project, and the folder of the file.
    pub place: Option<(&'a Project, &'a Path)>,
    references: &'a [Reference],
    declared: [OnceCell<Arc<Declared>>; Ecosystem::ALL.len()],
    suppliers: RefCell<HashMap<(Ecosystem, String), imports::Supplier>>,
}

impl<'a> Context<'a> {
    fn new(resolver: &'a Resolver, place: Option<(&'a Project, &'a Path)>, references: &'a [Reference]) -> Self {
        Self { resolver, place, references, declared: Default::default(), suppliers: RefCell::default() }
    }

    fn declared(&self, ecosystem: Ecosystem) -> &Declared {
        self.declared[ecosystem as usize].get_or_init(|| match self.place {
            // A script or a notebook may ask for packages itself.
            Some((project, folder)) if ecosystem == Ecosystem::Pypi && self.has(Kind::Package) => {
                Arc::new(Declared::in_references(ecosystem, self.references, Some(project.declared(folder, ecosystem))))
            }
            Some((project, folder)) => project.declared(folder, ecosystem),
            None => Arc::new(Declared::in_references(ecosystem, self.references, None)),
        })
    }

    fn has(&self, kind: Kind) -> bool {
        self.references.iter().any(|reference| reference.kind == kind)
    }

    pub fn has_source(&self, stem: &str, extensions: &'static [&'static str]) -> bool {
        self.place.is_some_and(|(project, _)| project.has_source(stem, extensions))
    }

    pub fn is_alias(&self, specifier: &str) -> bool {
        self.place.is_some_and(|(project, _)| project.is_alias(self.declared(Ecosystem::Npm), specifier))
    }

    fn resolve_all(&self) -> Vec<Resolution> {
        let mut known = HashMap::new();
        let resolve = |reference: &'a Reference| {
            let key = (reference.kind, reference.language, &reference.name, &reference.within, reference.guard);
            let key = (key, &reference.lack);
            known.entry(key).or_insert_with(|| self.resolve(reference)).clone()
        };
        let mut found: Vec<Resolution> = self.references.iter().map(resolve).collect();
        self.agree_with_checker(&mut found);
        found
    }

    /// Where a look-up and a type checker both miss a member, it has one name: the look-up's, which is in full.
    fn agree_with_checker(&self, found: &mut [Resolution]) {
        for (index, lack) in self.references.iter().enumerate().filter(|(_, reference)| reference.lack.is_some()) {
            let member = lack.name.rsplit('.').next();
            let is_same = |(known, resolution): &(&Reference, &Resolution)| {
                known.lack.is_none()
                    && known.range.contains(&lack.range.start)
                    && resolution.status != Status::Unknown
                    && resolution.name.rsplit('.').next() == member
            };
            if let Some((_, resolution)) = self.references.iter().zip(&*found).find(is_same) {
                found[index] = resolution.clone();
            }
        }
    }

    fn resolve(&self, reference: &Reference) -> Resolution {
        let Reference { kind, name, .. } = reference;
        let within = reference.within.as_deref().unwrap_or_default();
        let look_up = || match (kind, Ecosystem::of(reference.language)) {
            _ if reference.needs_types() => Resolution::unknown(*kind, name, "it takes a type checker"),
            _ if name.is_empty() => Resolution::unknown(*kind, name, "the name is empty"),
            _ if reference.is_relative() => self.relative(reference),
            (Kind::Flag, _) => self.flag(within, name),
            (Kind::Header, _) => self.header(name),
            (Kind::Package, Some(Ecosystem::Go)) => self.go_package(name),
            (Kind::Package, Some(ecosystem)) => self.package(ecosystem, name),
            (Kind::Version, Some(ecosystem)) => self.version(ecosystem, within, name),
            (Kind::Package | Kind::Version, None) => Resolution::unknown(*kind, name, "C and C++ have no registry"),
            (Kind::Module | Kind::Member, ecosystem) => {
                let name = Name::of(reference);
                let third_party = || ecosystem.map(|ecosystem| self.import(ecosystem, reference, &name));
                (self.standard(reference, &name).or_else(third_party))
                    .unwrap_or_else(|| Resolution::unknown(*kind, &reference.name, "it is not a standard name"))
            }
        };
        let resolution = reference.lack.as_ref().map_or_else(look_up, |lack| lacked(name, lack));
        if resolution.is_missing() && reference.guard == Some(Guard::Condition) {
            let why = "the code tests for it, or for a version or platform that may have it";
            return Resolution::unknown(resolution.kind, &resolution.name, why);
        }
        resolution
    }

    fn flag(&self, command: &str, flag: &str) -> Resolution {
        let resolution = flags::resolve(command, flag);
        if resolution.is_missing() && command == "go test" && self.place.is_some() {
            return Resolution::unknown(Kind::Flag, flag, "the project's tests may define it");
        }
        resolution
    }
}

fn lacked(name: &str, lack: &Lack) -> Resolution {
    match lack {
        Lack { checker, doubt: None } => {
            Resolution::new(Status::Absent, Kind::Member, name, format!("the types that `{checker}` finds"))
        }
        Lack { doubt: Some(why), .. } => {
            Resolution::unknown(Kind::Member, name, format!("its type lacks it, but {why}"))
        }
    }
}
