//! Names in the standard libraries, and headers. A name that the table lacks is absent, unless the project needs a
//! newer toolchain or may supply the name itself.

use std::path::Path;

use assayist_core::Language;

use super::{Context, Name, PROJECT};
use crate::namespace::{Found, Namespace, Walk};
use crate::project::MICROPYTHON_MODULES;
use crate::tables::{HEADERS, Table};
use crate::{Ecosystem, Kind, Reference, Resolution, Status, languages, names};

/// The folders of headers that only an operating system fills.
const SYSTEM_FOLDERS: [&str; 4] = ["sys", "linux", "arpa", "netinet"];
const INSTALLED_HEADERS: [&str; 3] = ["/usr/include", "/usr/local/include", "/opt/homebrew/include"];

fn from_table(table: &Table, status: Status, kind: Kind, name: &str) -> Resolution {
    Resolution { date: Some(table.date().to_owned()), ..Resolution::new(status, kind, name, table.description()) }
}

/// What the table says, as if nothing else could supply the name.
pub(super) fn closed(reference: &Reference, name: &Name) -> Resolution {
    let dialect = languages::of(reference.language);
    let (table, path) = (dialect.table, (dialect.table_path)(reference, name));
    let walk = Walk::along(table, &path);
    let depth = walk.depth - (path.len() - name.parts.len());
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
        let is_standard = || (languages::of(reference.language).is_standard)(reference, name);
        let resolution = self.resolver.standard.get(key, || is_standard().then(|| closed(reference, name)))?;
        if !resolution.is_missing() {
            return Some(resolution);
        }
        if Ecosystem::of(reference.language) == Some(Ecosystem::Go) && self.is_own_go_package(name.parts[0]) {
            return None;
        }
        Some(match self.doubt(reference, name) {
            Some(why) => Resolution::unknown(resolution.kind, &resolution.name, why),
            None => resolution,
        })
    }

    /// Why a name that the table lacks may exist all the same.
    fn doubt(&self, reference: &Reference, name: &Name) -> Option<String> {
        let dialect = languages::of(reference.language);
        let table = dialect.table;
        let declared = self.declared(Ecosystem::of(reference.language)?);
        let newest = names::numbers(table.newest_version());
        let is_newer =
            |version: &&String| *version == "nightly" || names::numbers(version).iter().take(newest.len()).gt(&newest);
        if let Some(version) = declared.toolchain.as_ref().filter(is_newer) {
            return Some(format!("the project needs version {version}, which is newer than {}", table.description()));
        }
        let imports_firmware =
            || self.references.iter().any(|other| MICROPYTHON_MODULES.contains(&other.name.as_str()));
        if reference.language == Language::Python
            && self.place.map_or_else(imports_firmware, |(project, _)| project.is_micropython())
        {
            return Some("the code is for MicroPython or CircuitPython".to_owned());
        }
        let is_shadowed = (dialect.is_shadowed)(self, declared, name);
        let is_added = || {
            self.place
                .is_some_and(|(project, _)| project.adds_member(reference.language, name.parts[name.parts.len() - 1]))
        };
        if !is_shadowed && reference.kind == Kind::Member && is_added() {
            return Some("another file of the project may add it".to_owned());
        }
        is_shadowed.then(|| "the project or a package may supply its own version of it".to_owned())
    }
}
