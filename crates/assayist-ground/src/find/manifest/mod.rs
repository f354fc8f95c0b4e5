//! What manifests declare, in one shape for all ecosystems.

mod cargo;
mod go;
mod maven;
pub(crate) mod npm;
pub(crate) mod python;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;

use crate::{Ecosystem, Kind, Reference};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Requirements,
    Pyproject,
    Uv,
    Pipfile,
    Setup,
    PackageJson,
    Deno,
    Cargo,
    GoMod,
    Pom,
    Gradle,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let in_requirements = path.parent().is_some_and(|folder| folder.ends_with("requirements"));
        Some(match name {
            "pyproject.toml" => Self::Pyproject,
            "uv.toml" => Self::Uv,
            "Pipfile" => Self::Pipfile,
            "setup.py" | "setup.cfg" => Self::Setup,
            "package.json" => Self::PackageJson,
            "deno.json" | "deno.jsonc" | "import_map.json" => Self::Deno,
            "Cargo.toml" => Self::Cargo,
            "go.mod" | "go.work" => Self::GoMod,
            "pom.xml" => Self::Pom,
            "build.gradle" | "build.gradle.kts" | "libs.versions.toml" => Self::Gradle,
            _ if (name.contains("requirements") || in_requirements)
                && (name.ends_with(".txt") || name.ends_with(".in")) =>
            {
                Self::Requirements
            }
            _ => return None,
        })
    }

    pub fn ecosystem(self) -> Ecosystem {
        match self {
            Self::Requirements | Self::Pyproject | Self::Uv | Self::Pipfile | Self::Setup => Ecosystem::Pypi,
            Self::PackageJson | Self::Deno => Ecosystem::Npm,
            Self::Cargo => Ecosystem::Crates,
            Self::GoMod => Ecosystem::Go,
            Self::Pom | Self::Gradle => Ecosystem::Maven,
        }
    }

    pub fn read(self, text: &str) -> Result<Manifest> {
        let mut manifest = Manifest::default();
        match self {
            Self::Requirements => python::requirements(&mut manifest, text),
            Self::Pyproject => python::pyproject(&mut manifest, &read_toml(text)?),
            Self::Uv => python::uv(&mut manifest, &read_toml(text)?),
            Self::Pipfile => python::pipfile(&mut manifest, &read_toml(text)?),
            Self::Setup => python::setup(&mut manifest, text),
            Self::PackageJson => npm::package(&mut manifest, &serde_json::from_str(text)?),
            Self::Deno => {
                npm::import_map(&mut manifest, &jsonc_parser::parse_to_serde_value(text, &Default::default())?)
            }
            Self::Cargo => cargo::package(&mut manifest, &read_toml(text)?),
            Self::GoMod => go::module(&mut manifest, text),
            Self::Pom => maven::pom(&mut manifest, text)?,
            Self::Gradle => maven::gradle(&mut manifest, text),
        }
        Ok(manifest)
    }

    /// A package for each dependency that comes from the registry, and a version for each one that is pinned.
    pub fn references(self, text: &str) -> Result<Vec<Reference>> {
        let (mut found, words) = (Vec::new(), words(text));
        for dependency in self.read(text)?.dependencies.iter().filter(|one| one.from_registry) {
            found.extend(dependency.references(self.ecosystem(), locate(&words, dependency)));
        }
        Ok(found)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Manifest {
    /// Of the package that it describes: also its library, its Maven group or its Go module.
    pub own_names: Vec<String>,
    pub dependencies: Vec<Dependency>,
    /// The oldest toolchain that it accepts, as written.
    pub toolchain: Option<String>,
    /// The indexes that it uses ahead of the user's, or in its place.
    pub own_indexes: Vec<String>,
    /// Whether packages may also come from some other index.
    pub has_extra_index: bool,
    /// Further requirements files.
    pub includes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Dependency {
    pub name: String,
    /// The name that code imports it by, where the manifest renames it.
    pub alias: Option<String>,
    /// The one version that is allowed.
    pub pinned: Option<String>,
    /// The version that a range starts from.
    pub least: Option<String>,
    /// Not from a path, a repository, a workspace or a registry of its own.
    pub from_registry: bool,
}

impl Dependency {
    pub fn new(name: &str, from_registry: bool) -> Self {
        Self { name: name.to_owned(), from_registry, ..Self::default() }
    }

    /// Its pinned version, if it has one, and then the package.
    pub fn references(&self, ecosystem: Ecosystem, range: Range<usize>) -> impl Iterator<Item = Reference> {
        let named = |kind, name: &str| Reference::named(kind, ecosystem.language(), name).at(range.clone());
        let version = self.pinned.as_deref().map(|version| named(Kind::Version, version).within(&self.name));
        version.into_iter().chain([named(Kind::Package, &self.name)])
    }
}

/// TOML as JSON values, which can be indexed by keys that are missing.
pub(crate) fn read_toml(text: &str) -> Result<serde_json::Value> {
    Ok(toml::from_str(text)?)
}

pub(crate) fn entries(table: &serde_json::Value) -> impl Iterator<Item = (&String, &serde_json::Value)> {
    table.as_object().into_iter().flatten()
}

pub(crate) fn items(list: &serde_json::Value) -> impl Iterator<Item = &serde_json::Value> {
    list.as_array().into_iter().flatten()
}

/// The first version number in a requirement such as `>=1.2, <2`.
pub(crate) fn first_number(requirement: &str) -> Option<String> {
    let from = requirement.find(|c: char| c.is_ascii_digit()).filter(|_| !requirement.starts_with(['<', '!']))?;
    requirement[from..]
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()
        .map(|v| v.trim_end_matches('.').to_owned())
}

/// Where each word first stands outside comments: after the dependencies start, if it stands there at all.
pub(super) fn words(text: &str) -> HashMap<&str, usize> {
    let section = text.find("ependenc").unwrap_or(0);
    let mut found = HashMap::new();
    let code = text.lines().filter_map(|line| line.split("# ").next());
    for word in code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-/@.~".contains(c))) {
        let at = word.as_ptr().addr() - text.as_ptr().addr();
        // As in `name~=1.0`, `name@url` and `name.version = "1"`.
        for spelling in [
            word,
            word.trim_end_matches('~'),
            word.split(['.', '@']).next().unwrap_or(word),
            word.rsplit_once('@').map_or(word, |(name, _)| name),
        ] {
            let first = found.entry(spelling).or_insert(at);
            if *first <= section && at > section {
                *first = at;
            }
        }
    }
    found
}

/// Where a dependency is named, since the parsers keep no positions.
pub(super) fn locate(words: &HashMap<&str, usize>, dependency: &Dependency) -> Range<usize> {
    let artifact = dependency.name.rsplit(':').next().unwrap_or_default();
    let mut spellings = [artifact].into_iter().chain(dependency.alias.as_deref());
    spellings.find_map(|name| words.get(name).map(|&at| at..at + name.len())).unwrap_or(0..0)
}
