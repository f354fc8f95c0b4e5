//! The packages in lock files. An entry shows that a package exists without asking a registry, and which release is in
//! use.

use std::path::Path;

use serde_json::Value;

use crate::Ecosystem;
use crate::find::manifest::{Dependency, entries, items, npm, read_toml};

pub(super) fn ecosystem_of(file: &str) -> Option<Ecosystem> {
    match file {
        "poetry.lock" | "uv.lock" | "pdm.lock" | "pylock.toml" | "Pipfile.lock" => Some(Ecosystem::Pypi),
        "package-lock.json" | "npm-shrinkwrap.json" | "yarn.lock" | "pnpm-lock.yaml" => Some(Ecosystem::Npm),
        "Cargo.lock" => Some(Ecosystem::Crates),
        "go.sum" => Some(Ecosystem::Go),
        "gradle.lockfile" => Some(Ecosystem::Maven),
        _ => None,
    }
}

pub(super) fn read(path: &Path) -> Vec<Dependency> {
    let text = super::read(path).unwrap_or_default();
    match path.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
        "package-lock.json" | "npm-shrinkwrap.json" | "Pipfile.lock" => {
            json(&serde_json::from_str(&text).unwrap_or_default())
        }
        "yarn.lock" | "pnpm-lock.yaml" => {
            let keys = text.lines().filter(|line| line.ends_with(':')).filter_map(|line| line.split([',', '(']).next());
            let specifiers = keys.map(|key| key.trim_matches([' ', '"', '\'', '/', ':']).replace("@npm:", "@"));
            specifiers.filter(|key| key.rfind('@') > Some(0)).filter_map(|key| npm::specifier(&key)).collect()
        }
        "go.sum" => {
            text.lines().filter_map(|line| line.split_once(' ')).map(|(name, _)| Dependency::new(name, true)).collect()
        }
        "gradle.lockfile" => {
            let coordinates = text.lines().filter_map(|line| line.split('=').next()?.rsplit_once(':'));
            coordinates.map(|(name, version)| entry(name, Some(version), true)).collect()
        }
        file => toml(&read_toml(&text).unwrap_or_default(), file == "Cargo.lock"),
    }
}

fn entry(name: &str, version: Option<&str>, from_registry: bool) -> Dependency {
    let pinned = version.map(|version| version.trim_start_matches('=').to_owned());
    Dependency { pinned, ..Dependency::new(name, from_registry) }
}

fn json(root: &Value) -> Vec<Dependency> {
    let all =
        ["packages", "dependencies", "default", "develop"].into_iter().flat_map(|section| entries(&root[section]));
    let package = |(path, detail): (&String, &Value)| {
        let resolved = detail["resolved"].as_str().unwrap_or("http");
        let from_registry =
            resolved.starts_with("http") && ["link", "git", "path"].iter().all(|key| detail[key].is_null());
        let is_nested = path.matches("node_modules/").count() > 1;
        let name = path.rsplit("node_modules/").next().unwrap_or(path);
        (!is_nested, entry(name, detail["version"].as_str(), from_registry))
    };
    // Later entries win, and the one at the top is the one that the project imports.
    let mut packages: Vec<_> = all.map(package).collect();
    packages.sort_by_key(|(is_top, _)| *is_top);
    packages.into_iter().map(|(_, package)| package).collect()
}

fn toml(root: &Value, is_cargo: bool) -> Vec<Dependency> {
    let package = |package: &Value| {
        let source = &package["source"];
        let from_registry = match source {
            Value::Null => !is_cargo,
            Value::String(source) => source.starts_with("registry+"),
            _ => !source["registry"].is_null(),
        };
        Some(entry(package["name"].as_str()?, package["version"].as_str(), from_registry))
    };
    items(&root["package"]).chain(items(&root["packages"])).filter_map(package).collect()
}
