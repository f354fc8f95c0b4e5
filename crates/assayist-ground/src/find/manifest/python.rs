//! The requirements and indexes in requirements files, `pyproject.toml`, `Pipfile`, `setup.py` and `setup.cfg`.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Dependency, Manifest, entries, first_number, items};
use crate::names::squashed;

/// Reads a requirement such as `name[extra]>=1; marker`. A path, a URL or prose is none.
pub(crate) fn requirement(text: &str) -> Option<Dependency> {
    let text = text.trim();
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    let rest = if rest.trim_start().starts_with('[') { rest.split_once(']')?.1 } else { rest };
    let rest = rest.split([';', '\\']).next()?.split(" --").next()?.trim().trim_matches(['(', ')']);
    let is_file = [".whl", ".tar.gz", ".zip", ".txt", ".py", ".egg"].iter().any(|end| name.ends_with(end));
    let is_name = name.starts_with(char::is_alphanumeric) && name.ends_with(char::is_alphanumeric) && !is_file;
    if !is_name || !(rest.is_empty() || rest.starts_with(['=', '<', '>', '~', '!', '@'])) {
        return None;
    }
    let exact = rest.strip_prefix("==").map(str::trim);
    let pinned =
        exact.filter(|version| version.chars().all(|c| c.is_ascii_alphanumeric() || c == '.')).map(str::to_owned);
    Some(Dependency { pinned, least: first_number(rest), ..Dependency::new(name, !rest.starts_with('@')) })
}

pub(super) fn requirements(manifest: &mut Manifest, text: &str) {
    for line in text.lines().map(str::trim) {
        if let Some((_, egg)) = line.split_once("#egg=") {
            let name = egg.split(['&', '[', ' ']).next().unwrap_or(egg);
            manifest.dependencies.push(Dependency::new(name, false));
            continue;
        }
        let line = line.split('#').next().unwrap_or(line).trim();
        let (option, value) = line.split_once([' ', '=']).unwrap_or((line, ""));
        match option {
            "-r" | "--requirement" => manifest.includes.push(value.trim().to_owned()),
            "-i" | "--index-url" | "--no-index" => manifest.own_indexes.push(value.trim().to_owned()),
            "--extra-index-url" | "-f" | "--find-links" => manifest.has_extra_index = true,
            _ => manifest.dependencies.extend(requirement(line)),
        }
    }
}

pub(crate) fn pyproject(manifest: &mut Manifest, root: &Value) {
    let (project, poetry, uv) = (&root["project"], &root["tool"]["poetry"], &root["tool"]["uv"]);
    manifest.own_names.extend([project, poetry].iter().filter_map(|table| Some(table["name"].as_str()?.to_owned())));
    manifest.toolchain = project["requires-python"].as_str().and_then(first_number);
    let groups = entries(&project["optional-dependencies"]).chain(entries(&root["dependency-groups"]));
    let lists = [&project["dependencies"], &root["build-system"]["requires"], &uv["dev-dependencies"]];
    let written = lists.into_iter().chain(groups.map(|(_, list)| list)).flat_map(items).filter_map(Value::as_str);
    let sourced: HashSet<String> = entries(&uv["sources"]).map(|(name, _)| squashed(name)).collect();
    for mut dependency in written.filter_map(requirement) {
        dependency.from_registry &= !sourced.contains(&squashed(&dependency.name));
        manifest.dependencies.push(dependency);
    }
    let groups = entries(&poetry["group"]).map(|(_, group)| &group["dependencies"]);
    [&poetry["dependencies"], &poetry["dev-dependencies"]]
        .into_iter()
        .chain(groups)
        .for_each(|table| keyed(manifest, table));
    for index in items(&poetry["source"]).chain(items(&root["tool"]["pdm"]["source"])) {
        match index["url"].as_str() {
            Some(_) if index["priority"] == "supplemental" => manifest.has_extra_index = true,
            Some(url) if index["priority"] != "explicit" => manifest.own_indexes.push(url.to_owned()),
            _ => {}
        }
    }
    self::uv(manifest, uv);
}

/// `uv.toml`, or the table `[tool.uv]`.
pub(super) fn uv(manifest: &mut Manifest, settings: &Value) {
    let (ahead, default) = uv_indexes(settings);
    manifest.own_indexes.extend(ahead.into_iter().chain(default));
    manifest.has_extra_index |= !settings["find-links"].is_null();
}

/// The indexes that uv asks first, and the one that it takes in place of the public one.
pub(crate) fn uv_indexes(settings: &Value) -> (Vec<String>, Option<String>) {
    let tables = [settings, &settings["pip"]];
    let named = items(&settings["index"]).filter(|index| index["explicit"] != true);
    let (defaults, others): (Vec<_>, Vec<_>) = named.partition(|index| index["default"] == true);
    let extra = tables.into_iter().flat_map(|table| items(&table["extra-index-url"]));
    let ahead = others.into_iter().map(|index| &index["url"]).chain(extra);
    let mut default = defaults.into_iter().map(|index| &index["url"]).chain(tables.map(|table| &table["index-url"]));
    let text = |url: &Value| url.as_str().map(str::to_owned);
    (ahead.filter_map(text).collect(), default.find_map(text))
}

pub(super) fn pipfile(manifest: &mut Manifest, root: &Value) {
    keyed(manifest, &root["packages"]);
    keyed(manifest, &root["dev-packages"]);
    // Pipenv writes the public index into every file under this name.
    let first = items(&root["source"]).next().filter(|source| source["name"] != "pypi");
    manifest.own_indexes.extend(first.and_then(|source| source["url"].as_str()).map(str::to_owned));
}

/// A table from names to versions, or to tables that may give another source.
fn keyed(manifest: &mut Manifest, table: &Value) {
    for (name, detail) in entries(table).filter(|(name, _)| *name != "python") {
        let is_elsewhere = ["path", "git", "url", "file", "source", "index"].iter().any(|key| !detail[key].is_null());
        let least = detail.as_str().or(detail["version"].as_str()).and_then(first_number);
        manifest.dependencies.push(Dependency { least, ..Dependency::new(name, !is_elsewhere) });
    }
}

/// The literal `install_requires` of `setup.py` or `setup.cfg`.
pub(super) fn setup(manifest: &mut Manifest, text: &str) {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"install_requires[ \t]*=[ \t]*(?:\[((?:[\s,]|"[^"]*"|'[^']*'|#.*)*)\]|((?:\r?\n[ \t]+[^\r\n]*)+))"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    for list in LIST.captures_iter(text) {
        let lines = |group| {
            list.get(group).map_or("", |found| found.as_str()).lines().filter_map(|line| line.split('#').next())
        };
        let quoted = lines(1).flat_map(|line| {
            let quote = line.chars().find(|c| matches!(c, '"' | '\'')).unwrap_or('"');
            line.split(quote).skip(1).step_by(2)
        });
        manifest.dependencies.extend(quoted.chain(lines(2)).filter_map(requirement));
    }
}
