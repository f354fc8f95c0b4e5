//! Names in the standard libraries, and headers.

use std::path::Path;

use assayist_core::Language;

use super::{Context, Name, PROJECT};
use crate::namespace::{Found, Namespace, Walk};
use crate::tables::{self, HEADERS, Table};
use crate::{Ecosystem, Kind, Reference, Resolution, Status, names};

/// The folders of headers that only an operating system fills.
const SYSTEM_FOLDERS: [&str; 4] = ["sys", "linux", "arpa", "netinet"];
const INSTALLED_HEADERS: [&str; 3] = ["/usr/include", "/usr/local/include", "/opt/homebrew/include"];
/// Roots of Go import paths without a host that the API files leave out.
const UNLISTED_IN_GO: [&str; 5] = ["internal", "cmd", "vendor", "appengine", "appengine_internal"];

fn from_table(table: &Table, status: Status, kind: Kind, name: &str) -> Resolution {
    Resolution { date: Some(table.date().to_owned()), ..Resolution::new(status, kind, name, table.description()) }
}

/// The parts of a name as its table has them, and how many were put in front.
fn table_path<'n>(reference: &Reference, name: &Name<'n>) -> (Vec<&'n str>, usize) {
    let mut path = name.parts.clone();
    match reference.language {
        Language::Python if reference.kind == Kind::Member && tables::PYTHON_TYPES.contains(&path[0]) => {
            path.insert(0, "builtins")
        }
        Language::JavaScript | Language::TypeScript => path[0] = tables::node_module(path[0]).unwrap_or(path[0]),
        _ => {}
    }
    let added = path.len() - name.parts.len();
    (path, added)
}

/// What the table says, as if nothing else could supply the name.
pub(super) fn closed(reference: &Reference, name: &Name) -> Resolution {
    let table = tables::of(reference.language);
    let (path, added) = table_path(reference, name);
    let walk = Walk::along(table, &path);
    let depth = walk.depth - added;
    let (kind, judged) = (name.kind(reference, depth), name.through(depth));
    match walk.found {
        Found::Scope(_) | Found::Leaf => {
            let detail = table.versions(&walk.scope, path[walk.depth - 1]).and_then(version_note);
            Resolution { detail, ..from_table(table, Status::Exists, kind, &judged) }
        }
        Found::Missing => {
            let suggestion = walk.suggestion(table, &path).map(|near| name.ending_in(depth, &near));
            Resolution { suggestion, ..from_table(table, Status::Absent, kind, &judged) }
        }
        Found::Unsure => Resolution::unknown(kind, &judged, "it may be private, dynamic or of another platform"),
    }
}

fn version_note(versions: (&str, &str)) -> Option<String> {
    match versions {
        ("", "") => None,
        (first, "") => Some(format!("since version {first}")),
        (_, last) => Some(format!("last listed in version {last}")),
    }
}

pub(super) fn header(path: &str) -> Resolution {
    let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
    // Windows ignores case, and its headers are spelt in many ways.
    if HEADERS.lists(folder, file) || HEADERS.lists(&folder.to_lowercase(), &file.to_lowercase()) {
        return from_table(&HEADERS, Status::Exists, Kind::Header, path);
    }
    let near = names::nearest(file, HEADERS.names(folder));
    let suggestion = near.map(|near| format!("{}{near}", &path[..path.len() - file.len()]));
    Resolution { suggestion, ..from_table(&HEADERS, Status::Absent, Kind::Header, path) }
}

/// Whether only a toolchain or an operating system would give a header such a name.
fn looks_standard(path: &str) -> bool {
    match path.split_once('/') {
        Some((folder, file)) => SYSTEM_FOLDERS.contains(&folder) && !file.contains('/'),
        None => {
            (path.starts_with("std") && path.ends_with(".h"))
                || path.chars().all(|c| c.is_ascii_lowercase() || c == '_')
        }
    }
}

fn is_standard(reference: &Reference, name: &Name) -> bool {
    let (table, root) = (tables::of(reference.language), name.parts[0]);
    match reference.language {
        Language::Python => table.lists("", table_path(reference, name).0[0]),
        Language::JavaScript | Language::TypeScript => {
            let is_global = reference.kind == Kind::Member && reference.within.is_none() && table.lists("", root);
            is_global || root.starts_with("node:") || tables::node_module(root).is_some()
        }
        Language::Go => {
            let first = root.split('/').next().unwrap_or(root);
            let is_beside_standard = || table.names("").iter().any(|package| names::is_within(package, first, "/"));
            let is_hostless = !first.contains('.') && !UNLISTED_IN_GO.contains(&first) && !root.contains("/internal");
            table.lists("", root) || (is_hostless && (first == root || is_beside_standard()))
        }
        Language::Java => {
            let walk = Walk::along(table, &name.parts);
            walk.found != Found::Unsure || walk.scope.contains(char::is_uppercase)
        }
        Language::Rust => tables::RUST_CRATES.contains(&root) || tables::is_rust_primitive(root),
        Language::C => name.parts.len() == 1,
        Language::Cpp => root == "std",
    }
}

impl Context<'_> {
    pub(super) fn header(&self, path: &str) -> Resolution {
        let resolution = header(path);
        if !resolution.is_missing() {
            return resolution;
        }
        let is_plain = Path::new(path).is_relative() && !path.contains("..");
        if is_plain && INSTALLED_HEADERS.iter().any(|folder| Path::new(folder).join(path).is_file()) {
            return Resolution::new(Status::Exists, Kind::Header, path, "the installed headers");
        }
        let file = path.rsplit('/').next().unwrap_or(path);
        let stem = file.split('.').next().unwrap_or(file);
        // A template such as config.h.in counts too.
        let is_it =
            |own: &Path| own.file_name().is_some_and(|name| name.to_string_lossy().starts_with(file)) && own.is_file();
        if self.place.is_some_and(|(project, _)| project.named(stem).iter().any(|own| is_it(own))) {
            return Resolution::new(Status::Exists, Kind::Header, path, PROJECT);
        }
        if looks_standard(path) {
            resolution
        } else {
            Resolution::unknown(Kind::Header, path, "a library may supply it")
        }
    }

    /// `None` where the name is not the standard library's to decide.
    pub(super) fn standard(&self, reference: &Reference, name: &Name) -> Option<Resolution> {
        let key = (reference.language, reference.kind, reference.name.clone(), reference.within.clone());
        let resolution =
            self.resolver.standard.get(key, || is_standard(reference, name).then(|| closed(reference, name)))?;
        if !resolution.is_missing() {
            return Some(resolution);
        }
        if reference.language == Language::Go && self.is_own_go_package(name.parts[0]) {
            return None;
        }
        Some(match self.doubt(reference, name) {
            Some(why) => Resolution::unknown(resolution.kind, &resolution.name, why),
            None => resolution,
        })
    }

    /// Why a name that the table lacks may exist all the same.
    fn doubt(&self, reference: &Reference, name: &Name) -> Option<String> {
        let (table, root) = (tables::of(reference.language), name.parts[0]);
        let declared = self.declared(Ecosystem::of(reference.language)?);
        let newest = names::numbers(table.newest_version());
        let is_newer =
            |version: &&String| *version == "nightly" || names::numbers(version).iter().take(newest.len()).gt(&newest);
        if let Some(version) = declared.toolchain.as_ref().filter(is_newer) {
            return Some(format!("the project needs version {version}, which is newer than {}", table.description()));
        }
        let is_hidden = match reference.language {
            Language::Python => {
                let is_removed = table.versions("", root).is_some_and(|(_, last)| !last.is_empty());
                is_removed || self.place.is_some_and(|(project, folder)| project.has_module_near(folder, root))
            }
            Language::JavaScript | Language::TypeScript => {
                declared.is_alias(root) || declared.dependency(root).is_some()
            }
            Language::Go => !table.lists("", root) && self.has_source(root.rsplit('/').next().unwrap_or(root), &["go"]),
            Language::Java => {
                let class = name.parts.iter().find(|part| part.starts_with(char::is_uppercase));
                class.is_some_and(|class| self.has_source(class, &["java", "kt"]))
            }
            Language::Rust => declared.dependency(root).is_some() || (root != "std" && self.has_source(root, &["rs"])),
            Language::C | Language::Cpp => false,
        };
        let is_added = || {
            self.place
                .is_some_and(|(project, _)| project.adds_member(reference.language, name.parts[name.parts.len() - 1]))
        };
        if !is_hidden && reference.kind == Kind::Member && is_added() {
            return Some("another file of the project may add it".to_owned());
        }
        is_hidden.then(|| "the project or a package may supply its own version of it".to_owned())
    }
}
