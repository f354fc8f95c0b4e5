//! Packages that are installed, found without running an interpreter.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::{Project, has_python_file, list};
use crate::Ecosystem;
use crate::memo::Memo;

pub(crate) struct Installed {
    /// `site-packages`, or the package's own folder.
    pub folder: PathBuf,
    /// Whether it belongs to the project. Any other may hold versions that the project does not use.
    pub is_own: bool,
}

/// The `site-packages` folders, and what is in them.
#[derive(Default)]
pub(crate) struct Sites {
    ambient: OnceLock<Vec<PathBuf>>,
    environments: Memo<PathBuf, Vec<PathBuf>>,
    listings: Memo<PathBuf, Arc<BTreeSet<String>>>,
}

impl Sites {
    /// Where `name` is installed for the code in `folder`.
    pub fn find(&self, place: Option<(&Project, &Path)>, ecosystem: Ecosystem, name: &str) -> Option<Installed> {
        let under = |holder: &str| {
            let (project, folder) = place?;
            let holders = folder.ancestors().filter(|at| project.listing(at).contains(holder));
            let folder = holders.map(|at| at.join(holder).join(name)).find(|package| package.is_dir())?;
            Some(Installed { folder, is_own: true })
        };
        match ecosystem {
            Ecosystem::Pypi => self.python(place, |site| self.has_module(site, name)),
            Ecosystem::Npm => under("node_modules"),
            Ecosystem::Go | Ecosystem::Crates => under("vendor"),
            Ecosystem::Maven => None,
        }
    }

    pub fn find_distribution(&self, place: Option<(&Project, &Path)>, name: &str) -> Option<Installed> {
        let is_its = |entry: &String| {
            let stem = entry.strip_suffix(".dist-info").or(entry.strip_suffix(".egg-info"));
            stem.and_then(|stem| stem.split('-').next()).is_some_and(|stem| crate::names::same_spelling(stem, name))
        };
        self.python(place, |site| self.listing(site).iter().any(is_its))
    }

    /// The `site-packages` that the code in a folder is meant to run with: the project's own, else the active one.
    pub fn environment(&self, place: Option<(&Project, &Path)>) -> Option<PathBuf> {
        let active =
            active_environments().flat_map(|prefix| self.environments.get(prefix.clone(), || sites_under(&prefix)));
        self.own(place).chain(active).next()
    }

    fn own(&self, place: Option<(&Project, &Path)>) -> impl Iterator<Item = PathBuf> {
        let own = place.into_iter().flat_map(|(project, folder)| {
            project.ancestors(folder).flat_map(move |at| {
                let listing = project.listing(at);
                [".venv", "venv", "env"]
                    .into_iter()
                    .filter(move |name| listing.contains(*name))
                    .map(move |name| at.join(name))
            })
        });
        own.flat_map(|prefix| self.environments.get(prefix.clone(), || sites_under(&prefix)))
    }

    fn python(&self, place: Option<(&Project, &Path)>, holds: impl Fn(&Path) -> bool) -> Option<Installed> {
        let own = self.own(place);
        let ambient = self
            .ambient
            .get_or_init(ambient_sites)
            .iter()
            .map(|folder| Installed { folder: folder.clone(), is_own: false });
        own.map(|folder| Installed { folder, is_own: true }).chain(ambient).find(|site| holds(&site.folder))
    }

    fn listing(&self, folder: &Path) -> Arc<BTreeSet<String>> {
        self.listings.get(folder.to_owned(), || Arc::new(list(folder)))
    }

    fn has_module(&self, site: &Path, module: &str) -> bool {
        let (package, name) = module.rsplit_once('.').unwrap_or(("", module));
        let listing = self.listing(&site.join(package.replace('.', "/")));
        listing.contains(name) || has_python_file(&listing, name)
    }
}

fn active_environments() -> impl Iterator<Item = PathBuf> {
    ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(std::env::var_os).map(PathBuf::from)
}

/// Those of the active environment, and of the first `python3` on the path.
fn ambient_sites() -> Vec<PathBuf> {
    let active = active_environments();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let programs = std::env::split_paths(&path).find(|folder| folder.join("python3").exists());
    active
        .chain(programs.and_then(|folder| Some(folder.parent()?.to_owned())))
        .flat_map(|prefix| sites_under(&prefix))
        .collect()
}

fn sites_under(prefix: &Path) -> Vec<PathBuf> {
    let versions =
        list(&prefix.join("lib")).into_iter().filter(|name| name.starts_with("python") || name.starts_with("pypy"));
    let homes = versions.map(|name| prefix.join("lib").join(name)).chain([prefix.join("Lib")]);
    homes
        .flat_map(|home| [home.join("site-packages"), home.join("dist-packages")])
        .filter(|site| site.is_dir())
        .collect()
}
