//! The settings that give a JavaScript specifier another meaning: path aliases and registries of a scope.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Declared, list, read};
use crate::find::manifest::{entries, items};

/// Configurations may extend one another in a circle.
const MAX_EXTENDED: usize = 16;

pub(super) fn is_settings(file: &str) -> bool {
    is_compiler_settings(file)
        || matches!(file, ".npmrc" | ".yarnrc.yml")
        || file.contains(".config.")
        || file == ".babelrc"
}

fn is_compiler_settings(file: &str) -> bool {
    file.ends_with(".json")
        && ["tsconfig", "jsconfig", "deno", "import_map"].iter().any(|start| file.starts_with(start))
}

pub(super) fn read_settings(declared: &mut Declared, path: &Path) {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    if is_compiler_settings(name) {
        return compiler_aliases(declared, path);
    }
    let text = read(path).unwrap_or_default();
    match name {
        ".npmrc" => {
            for (key, url) in text.lines().filter_map(|line| line.split_once('=')) {
                if key.trim() == "registry" {
                    declared.own_index = Some(url.trim().to_owned());
                } else if let Some(scope) = key.trim().strip_suffix(":registry") {
                    declared.scopes.insert(scope.to_owned(), url.trim().to_owned());
                }
            }
        }
        ".yarnrc.yml" => yarn_registries(declared, &text),
        _ => declared.aliases.extend(bundler_aliases(&text)),
    }
}

fn yarn_registries(declared: &mut Declared, text: &str) {
    let mut scope = "";
    for line in text.lines() {
        let (key, value) = line.split_once(':').unwrap_or_default();
        let url = value.trim().trim_matches(['"', '\'']).to_owned();
        if key == "npmRegistryServer" {
            declared.own_index = Some(url);
        } else if key.trim() == "npmRegistryServer" {
            declared.scopes.insert(format!("@{scope}"), url);
        } else if url.is_empty() {
            scope = key.trim_matches([' ', '"', '\'', '@']);
        }
    }
}

/// The keys of a literal `alias: { .. }`, and the names after `find:`.
fn bundler_aliases(text: &str) -> Vec<String> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"find:\s*["']([^"']+)|[{,]\s*["']?([@~a-zA-Z0-9_/.-]+)\$?["']?\s*:"#)
            .expect("the pattern is valid")
    });
    let tables = text.split("alias").skip(1).filter_map(|rest| rest.split(['}', ']']).next());
    let keys = tables.flat_map(|table| KEY.captures_iter(table));
    keys.filter_map(|key| Some(key.get(1).or(key.get(2))?.as_str().to_owned())).collect()
}

fn compiler_aliases(declared: &mut Declared, path: &Path) {
    let mut waiting: Vec<PathBuf> = vec![path.to_owned()];
    for _ in 0..MAX_EXTENDED {
        let Some(path) = waiting.pop() else { break };
        let text = read(&path).unwrap_or_default();
        let root: Value = jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default();
        let options = &root["compilerOptions"];
        let patterns = entries(&options["paths"]).chain(entries(&root["imports"])).map(|(pattern, _)| pattern);
        // A bare star only adds a place to look.
        declared
            .aliases
            .extend(patterns.filter(|pattern| *pattern != "*").map(|pattern| pattern.trim_end_matches('/').to_owned()));
        let folder = path.parent().unwrap_or(&path);
        if let Some(base) = options["baseUrl"].as_str() {
            let sources = list(&folder.join(base))
                .into_iter()
                .filter(|name| !name.contains(".config.") && name != "node_modules");
            declared.aliases.extend(sources.filter_map(|name| Some(name.split('.').next()?.to_owned())));
        }
        for base in items(&root["extends"]).chain([&root["extends"]]).filter_map(Value::as_str) {
            let file = if base.ends_with(".json") { base.to_owned() } else { format!("{base}.json") };
            waiting.push(if base.starts_with('.') {
                folder.join(file)
            } else {
                folder.join("node_modules").join(file)
            });
        }
    }
}
