//! What a project holds and declares. Files are read when a question needs them, and once.

mod additions;
mod built;
mod declared;
mod installed;
mod locks;
mod node;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use assayist_core::Language;
use ignore::gitignore::Gitignore;

pub(crate) use additions::MICROPYTHON_MODULES;
pub(crate) use declared::Declared;
pub(crate) use installed::Sites;

use crate::Ecosystem;
use crate::find::manifest::Format;
use crate::memo::Memo;

/// The index of a larger tree is cut short, unless it is a repository.
const MAX_INDEXED: usize = 200_000;
/// Around a file that belongs to no repository or package, which may lie in a home folder.
const LOOSE_DEPTH: usize = 2;

const REPOSITORY_MARKS: [&str; 3] = [".git", ".hg", ".jj"];

/// The tree of files around those that are checked.
pub struct Project {
    root: PathBuf,
    depth: Option<usize>,
    listings: Memo<PathBuf, Arc<BTreeSet<String>>>,
    declarations: Memo<(PathBuf, Ecosystem), Arc<Declared>>,
    /// Every file and folder, by its name up to the first dot.
    index: OnceLock<HashMap<String, Vec<PathBuf>>>,
    additions: Memo<Ecosystem, Arc<BTreeSet<String>>>,
    sources: Memo<(String, &'static [&'static str]), bool>,
    workspaces: Memo<Ecosystem, Arc<BTreeSet<String>>>,
    node_settings: Memo<PathBuf, Arc<node::Settings>>,
    built: OnceLock<BTreeSet<String>>,
    ignore_files: Memo<PathBuf, Arc<Gitignore>>,
}

impl Project {
    /// The repository that holds `path`, else the package that does, else its folder.
    pub fn around(path: &Path) -> Self {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        let holding = |names: &[&str]| folder.ancestors().find(|at| names.iter().any(|name| at.join(name).exists()));
        let manifests =
            ["Cargo.toml", "go.mod", "package.json", "pom.xml", "pyproject.toml", "requirements.txt", "setup.py"];
        let root = holding(&REPOSITORY_MARKS).or_else(|| holding(&manifests));
        let above_packages = folder.ancestors().find(|at| !at.join("__init__.py").exists()).unwrap_or(folder);
        Self {
            root: root.unwrap_or(above_packages).to_owned(),
            depth: (root.is_none() && above_packages != path).then_some(LOOSE_DEPTH),
            listings: Memo::default(),
            declarations: Memo::default(),
            index: OnceLock::new(),
            additions: Memo::default(),
            sources: Memo::default(),
            workspaces: Memo::default(),
            node_settings: Memo::default(),
            built: OnceLock::new(),
            ignore_files: Memo::default(),
        }
    }

    /// One for each path. Paths in the same project share what is read of it.
    pub fn around_each(paths: &[PathBuf]) -> Vec<Arc<Self>> {
        let mut known = HashMap::new();
        let shared = |project: Self| {
            Arc::clone(known.entry((project.root.clone(), project.depth)).or_insert_with(|| Arc::new(project)))
        };
        paths.iter().map(|path| Self::around(path)).map(shared).collect()
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// Every file in one of the languages.
    pub(crate) fn sources(&self, languages: &'static [Language]) -> impl Iterator<Item = &PathBuf> {
        let is_source = |extension: &str| languages.iter().any(|language| language.extensions().contains(&extension));
        let files = self.index().values().flatten();
        files.filter(move |file| file.extension().and_then(|own| own.to_str()).is_some_and(is_source))
    }

    pub(crate) fn is_repository(&self) -> bool {
        REPOSITORY_MARKS.iter().any(|mark| self.listing(&self.root).contains(*mark))
    }

    /// Whether git would leave `file` out, as it does what a build writes.
    pub(crate) fn ignores(&self, file: &Path) -> bool {
        let rules = self.ancestors(file).skip(1).map(|folder| {
            self.ignore_files.get(folder.to_owned(), || Arc::new(Gitignore::new(folder.join(".gitignore")).0))
        });
        rules.filter(|rules| !rules.is_empty()).any(|rules| rules.matched_path_or_any_parents(file, false).is_ignore())
    }

    pub(crate) fn folder_of(&self, file: &Path) -> PathBuf {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        folder.canonicalize().ok().filter(|folder| folder.starts_with(&self.root)).unwrap_or_else(|| self.root.clone())
    }

    /// From `folder` up to the root.
    pub(crate) fn ancestors<'f>(&self, folder: &'f Path) -> impl Iterator<Item = &'f Path> {
        folder.ancestors().take_while(|at| at.starts_with(&self.root))
    }

    pub(crate) fn listing(&self, folder: &Path) -> Arc<BTreeSet<String>> {
        self.listings.get(folder.to_owned(), || Arc::new(list(folder)))
    }

    /// What the manifests, lock files and settings in `folder` and above it say.
    pub(crate) fn declared(&self, folder: &Path, ecosystem: Ecosystem) -> Arc<Declared> {
        self.declarations.get((folder.to_owned(), ecosystem), || {
            let outer = self.ancestors(folder).nth(1).map(|parent| self.declared(parent, ecosystem));
            Declared::read(self, folder, ecosystem, outer)
        })
    }

    /// Whether Python would find a module beside the file, or in a source folder above it.
    pub(crate) fn has_module_near(&self, folder: &Path, module: &str) -> bool {
        let holds = |at: &Path| {
            let listing = self.listing(at);
            has_python_file(&listing, module) || (listing.contains(module) && self.holds_python(&at.join(module)))
        };
        let has_source = |at: &Path, source: &str| self.listing(at).contains(source) && holds(&at.join(source));
        self.ancestors(folder).any(|at| holds(at) || has_source(at, "src") || has_source(at, "lib"))
    }

    fn holds_python(&self, folder: &Path) -> bool {
        self.listing(folder).iter().any(|name| name.ends_with(".py") || name.ends_with(".pyi"))
    }

    /// The files and folders called `stem`, with any extension, anywhere in the project.
    pub(crate) fn named(&self, stem: &str) -> &[PathBuf] {
        self.index().get(stem).map_or(&[], Vec::as_slice)
    }

    fn index(&self) -> &HashMap<String, Vec<PathBuf>> {
        self.index.get_or_init(|| self.read_index())
    }

    /// Whether there is a file of this stem and one of the extensions, or a folder of this name with such files below it.
    pub(crate) fn has_source(&self, stem: &str, extensions: &'static [&'static str]) -> bool {
        let is_source =
            |path: &Path| path.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension));
        let below = |path: &Path| ignore::WalkBuilder::new(path).standard_filters(false).max_depth(Some(3)).build();
        let search = || {
            self.named(stem)
                .iter()
                .any(|path| is_source(path) || below(path).flatten().any(|entry| is_source(entry.path())))
        };
        self.sources.get((stem.to_owned(), extensions), search)
    }

    fn read_index(&self) -> HashMap<String, Vec<PathBuf>> {
        let is_foreign = |entry: &ignore::DirEntry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            is_folder
                && ["node_modules", "site-packages", "target", "__pycache__"]
                    .iter()
                    .any(|name| entry.file_name() == *name)
        };
        let mut walker = ignore::WalkBuilder::new(&self.root);
        walker.parents(false).git_global(false).max_depth(self.depth).filter_entry(move |entry| !is_foreign(entry));
        let mut index: HashMap<String, Vec<PathBuf>> = HashMap::new();
        for entry in walker.build().flatten().take(if self.is_repository() { usize::MAX } else { MAX_INDEXED }) {
            let stem = entry.file_name().to_string_lossy().split('.').next().unwrap_or_default().to_owned();
            index.entry(stem).or_default().push(entry.into_path());
        }
        index
    }

    /// The normal names of the packages that the project itself defines, wherever their manifests lie.
    pub(crate) fn own_packages(&self, ecosystem: Ecosystem) -> Arc<BTreeSet<String>> {
        self.workspaces.get(ecosystem, || {
            let manifests =
                ["Cargo", "go", "package", "pom", "build", "pyproject"].into_iter().flat_map(|stem| self.named(stem));
            let names = manifests.filter_map(|path| {
                let format = Format::of(path).filter(|format| format.ecosystem() == ecosystem)?;
                Some(format.read(&read(path)?).ok()?.own_names)
            });
            Arc::new(names.flatten().map(|name| crate::names::normal(ecosystem, &name)).collect())
        })
    }
}

pub(crate) fn list(folder: &Path) -> BTreeSet<String> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect()
}

/// Only a regular file is read, since a pipe or a device would never end.
pub(crate) fn read(path: &Path) -> Option<String> {
    path.is_file().then(|| assayist_io::read_text(path).ok())?
}

/// Whether a folder's entries hold this name, bare or with any extension.
pub(crate) fn has_stem(listing: &BTreeSet<String>, stem: &str) -> bool {
    let start = format!("{stem}.");
    listing.contains(stem) || listing.range(start.clone()..).next().is_some_and(|name| name.starts_with(&start))
}

/// Whether a folder's entries hold a module's source, stub or compiled extension.
pub(crate) fn has_python_file(listing: &BTreeSet<String>, module: &str) -> bool {
    let start = format!("{module}.");
    let mut files = listing.range(start.clone()..).take_while(|name| name.starts_with(&start));
    files.any(|name| [".py", ".pyi", ".pyx", ".pyc", ".so", ".pyd"].iter().any(|extension| name.ends_with(extension)))
}
