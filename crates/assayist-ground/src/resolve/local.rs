//! Imports of the project's own modules, which must have a file.

use std::path::Path;

use super::{Context, PROJECT};
use crate::project::{self, Project, has_python_file};
use crate::{Guard, Kind, Reference, Resolution, Status, languages, names};

/// A name with one of these in it is usually written by a build.
const BUILT: [&str; 8] = ["gen", "build", "dist", "version", "pb", "config", "env", "local"];
/// A package whose `__init__.py` has one of these may hold modules that have no file there.
const IMPORT_HOOKS: [&str; 4] = ["__path__", "sys.modules", "meta_path", "install"];

/// A name that its folder lacks.
pub(crate) struct Gap {
    pub path: std::path::PathBuf,
    /// The import up to that name.
    pub import: String,
    pub near: Option<String>,
}

impl Context<'_> {
    /// `.sibling` in Python, and `./sibling` in JavaScript.
    pub(super) fn relative(&self, reference: &Reference) -> Resolution {
        let dialect = languages::of(reference.language);
        let gap = self.place.and_then(|(project, folder)| (dialect.relative_gap)(project, folder, &reference.name));
        let found = || Resolution::new(Status::Exists, Kind::Module, &reference.name, PROJECT);
        gap.and_then(|gap| self.judge_gap(reference, gap)).unwrap_or_else(found)
    }

    /// `app.billing`, where `app` is a package of the project's. `None` unless a part is missing.
    pub(super) fn missing_from_own_package(&self, reference: &Reference) -> Option<Resolution> {
        let ((project, folder), (root, _)) = (self.place?, reference.name.split_once('.')?);
        let is_package = |at: &Path| project.listing(at).contains("__init__.py");
        let roots = project.ancestors(folder).flat_map(|at| [at.to_owned(), at.join("src")]);
        let mut packages = roots.filter(|at| !is_package(at)).map(|at| at.join(root)).filter(|at| is_package(at));
        let (package, None) = (packages.next()?, packages.next()) else { return None };
        self.judge_gap(reference, python_gap(project, &package, &reference.name, root.len() + 1)?)
    }

    fn judge_gap(&self, reference: &Reference, gap: Gap) -> Option<Resolution> {
        let (project, _) = self.place?;
        let name = gap.path.file_name()?.to_string_lossy().to_lowercase();
        let is_built =
            name.starts_with('_') || BUILT.iter().any(|word| name.contains(word)) || project.ignores(&gap.path);
        let is_built = is_built
            || name.strip_suffix(".py").is_some() && project.builds_module(&gap.path.file_stem()?.to_string_lossy());
        // A folder that is no repository may be just a part of the project.
        Some(if is_built || reference.guard == Some(Guard::Fallback) || !project.is_repository() {
            Resolution::unknown(
                Kind::Module,
                &gap.import,
                "the project has no such file here, but a build may write it",
            )
        } else {
            Resolution { suggestion: gap.near, ..Resolution::new(Status::Absent, Kind::Module, &gap.import, PROJECT) }
        })
    }
}

pub(crate) fn near_name(project: &Project, folder: &Path, name: &str) -> Option<String> {
    let listing = project.listing(folder);
    names::nearest(name, listing.iter().filter_map(|file| file.split('.').next()))
}

/// The parts of `import` from the byte `start` on are looked for below `package`.
pub(crate) fn python_gap(project: &Project, package: &Path, import: &str, mut start: usize) -> Option<Gap> {
    let mut folder = package.to_owned();
    for part in import[start..].split('.').filter(|part| !part.is_empty()) {
        let listing = project.listing(&folder);
        if has_python_file(&listing, part) {
            return None;
        }
        if !listing.contains(part) {
            let source = project::read(&folder.join("__init__.py"))?;
            return (!IMPORT_HOOKS.iter().any(|hook| source.contains(hook))).then(|| Gap {
                path: folder.join(format!("{part}.py")),
                import: import[..start + part.len()].to_owned(),
                near: near_name(project, &folder, part).map(|near| format!("{}{near}", &import[..start])),
            });
        }
        folder.push(part);
        start += part.len() + 1;
    }
    None
}
