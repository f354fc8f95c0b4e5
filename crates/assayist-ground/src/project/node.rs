//! The settings that give a JavaScript specifier another meaning: path aliases and registries of a scope.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{Declared, Project, has_stem, read};
use crate::find::manifest::{entries, items};

/// Configurations may extend one another in a circle.
const MAX_EXTENDED: usize = 16;

/// What one file of a compiler's or a bundler's settings says.
#[derive(Default)]
pub(super) struct Settings {
    /// Specifiers that stand for the project's own files, by what precedes a `*`, with what may follow it.
    aliases: BTreeMap<String, Vec<Option<String>>>,
    /// The folder whose files are imported by their bare names.
    base: Option<PathBuf>,
    extends: Vec<PathBuf>,
}

impl Settings {
    fn add_alias(&mut self, pattern: &str) {
        let (start, end) = pattern.split_once('*').map_or((pattern, None), |(start, end)| (start, Some(end)));
        self.aliases.entry(start.to_owned()).or_default().push(end.map(str::to_owned));
    }

    fn has_alias(&self, specifier: &str) -> bool {
        (0..=specifier.len()).filter_map(|at| specifier.split_at_checked(at)).any(|(start, rest)| {
            self.aliases.get(start).into_iter().flatten().any(|end| match end {
                Some(end) => rest.ends_with(end),
                None => rest.is_empty() || rest.starts_with('/'),
            })
        })
    }
}

impl Project {
    /// Whether a specifier stands for files of the project.
    pub(crate) fn is_alias(&self, declared: &Declared, specifier: &str) -> bool {
        let first = specifier.split('/').next().unwrap_or(specifier);
        let holds = |base: &PathBuf| {
            let listing = self.listing(base);
            has_stem(&listing, first) && (listing.contains(first) || !has_stem(&listing, &format!("{first}.config")))
        };
        let mut all = declared.layers().flat_map(|layer| &layer.node_settings);
        all.any(|settings| settings.has_alias(specifier) || settings.base.as_ref().is_some_and(holds))
    }
}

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

pub(super) fn read_settings(project: &Project, declared: &mut Declared, path: &Path) {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    if is_compiler_settings(name) {
        let mut waiting = vec![path.to_owned()];
        for _ in 0..MAX_EXTENDED {
            let Some(path) = waiting.pop() else { break };
            let path = path.canonicalize().unwrap_or(path);
            let settings = project.node_settings.get(path.clone(), || Arc::new(compiler_settings(&path)));
            waiting.extend(settings.extends.iter().cloned());
            declared.node_settings.push(settings);
        }
        return;
    }
    let text = read(path).unwrap_or_default();
    match name {
        ".npmrc" => {
            for (key, url) in text.lines().filter_map(|line| line.split_once('=')) {
                if key.trim() == "registry" {
                    declared.own_indexes.insert(url.trim().to_owned());
                } else if let Some(scope) = key.trim().strip_suffix(":registry") {
                    declared.scopes.insert(scope.to_owned(), url.trim().to_owned());
                }
            }
        }
        ".yarnrc.yml" => yarn_registries(declared, &text),
        _ => {
            let mut settings = Settings::default();
            bundler_aliases(&text).iter().for_each(|alias| settings.add_alias(alias));
            declared.node_settings.push(Arc::new(settings));
        }
    }
}

fn yarn_registries(declared: &mut Declared, text: &str) {
    let mut scope = "";
    for line in text.lines() {
        let (key, value) = line.split_once(':').unwrap_or_default();
        let url = value.trim().trim_matches(['"', '\'']).to_owned();
        if key == "npmRegistryServer" {
            declared.own_indexes.insert(url);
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

fn compiler_settings(path: &Path) -> Settings {
    let text = read(path).unwrap_or_default();
    let root: Value = jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default();
    let (options, folder) = (&root["compilerOptions"], path.parent().unwrap_or(path));
    let mut settings = Settings::default();
    // A bare star only adds a place to look.
    for (pattern, _) in entries(&options["paths"]).chain(entries(&root["imports"])).filter(|(key, _)| *key != "*") {
        settings.add_alias(pattern.trim_end_matches('/'));
    }
    settings.base = options["baseUrl"].as_str().and_then(|base| folder.join(base).canonicalize().ok());
    for base in items(&root["extends"]).chain([&root["extends"]]).filter_map(Value::as_str) {
        let file = if base.ends_with(".json") { base.to_owned() } else { format!("{base}.json") };
        let installed = || folder.ancestors().map(|at| at.join("node_modules").join(&file)).find(|file| file.is_file());
        settings.extends.extend(if base.starts_with('.') { Some(folder.join(&file)) } else { installed() });
    }
    settings
}
