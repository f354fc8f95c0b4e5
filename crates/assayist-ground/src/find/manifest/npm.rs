//! The dependencies in `package.json`, and the `name@version` form of commands and lock files.

use serde_json::Value;

use super::{Dependency, Manifest, entries, first_number};

const SECTIONS: [&str; 4] = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

pub(super) fn package(manifest: &mut Manifest, root: &Value) {
    manifest.own_names.extend(root["name"].as_str().map(str::to_owned));
    manifest.toolchain = root["engines"]["node"].as_str().and_then(first_number);
    for (name, wanted) in SECTIONS.iter().flat_map(|section| entries(&root[section])) {
        manifest.dependencies.push(dependency(name, wanted.as_str().unwrap_or_default()));
    }
    // Bundlers replace these names.
    manifest.dependencies.extend(entries(&root["_moduleAliases"]).map(|(name, _)| Dependency::new(name, false)));
}

/// Reads `name` or `name@version`, with or without a scope. A path, a URL or a repository is none.
pub(crate) fn specifier(text: &str) -> Option<Dependency> {
    let at = text.match_indices('@').map(|(at, _)| at).find(|&at| at > 0);
    let (name, wanted) = at.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
    let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '@')
        && name.matches('/').count() == usize::from(name.starts_with('@'))
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "@/._-".contains(c))
        && !name.ends_with(".tgz");
    is_name.then(|| dependency(name, wanted))
}

fn dependency(name: &str, wanted: &str) -> Dependency {
    let aliased = wanted.strip_prefix("npm:").filter(|real| !real.contains("npm:"));
    if let Some(real) = aliased.and_then(specifier) {
        return Dependency { alias: Some(name.to_owned()), ..real };
    }
    let is_exact = wanted.split('.').count() == 3 && wanted.split('.').all(|part| part.parse::<u64>().is_ok());
    let from_registry = !wanted.contains([':', '/']) || wanted.starts_with("catalog:");
    Dependency {
        pinned: is_exact.then(|| wanted.to_owned()),
        least: first_number(wanted),
        ..Dependency::new(name, from_registry)
    }
}

/// The package in what follows `npm:` in an import, such as `@scope/name@1/file.js`.
pub(crate) fn imported(path: &str) -> Option<Dependency> {
    let path = path.trim_start_matches('/');
    let end = path.match_indices('/').nth(usize::from(path.starts_with('@'))).map_or(path.len(), |(at, _)| at);
    specifier(&path[..end])
}

/// The npm packages in the import map of `deno.json`.
pub(super) fn import_map(manifest: &mut Manifest, root: &Value) {
    let targets = entries(&root["imports"]).filter_map(|(_, target)| target.as_str()?.strip_prefix("npm:"));
    manifest.dependencies.extend(targets.filter_map(imported));
}
