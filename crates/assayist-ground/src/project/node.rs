//! The settings that give a JavaScript specifier another meaning: path aliases and registries of a scope.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{Declared, Project, has_stem, read};
use crate::Ecosystem;
use crate::find::manifest::{entries, items};

/// Configurations may extend one another in a circle.
const MAX_EXTENDED: usize = 16;

const BUILD_TOOLS: [&str; 8] =
    [".babelrc", "build.", "config-overrides", "esbuild", "gatsby-node", "gulpfile", "rollup", "webpack"];

/// What one file of a compiler's or a bundler's settings says.
#[derive(Default)]
pub(super) struct Settings {
    /// Specifiers that stand for the project's own files, by what precedes a `*`, with what may follow it.
    aliases: BTreeMap<String, Vec<Option<String>>>,
    /// The folder whose files are imported by their bare names.
    base: Option<PathBuf>,
    /// Folders that relative imports see as one.
    roots: Vec<PathBuf>,
    /// What a file's stem may have beyond the name that is imported.
    suffixes: Vec<String>,
    types: Vec<String>,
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
    /// Whether a script in `from` finds `stem` when it looks in `folder`, or will once the build has run.
    pub(crate) fn has_script(&self, from: &Path, folder: &Path, stem: &str) -> bool {
        if has_stem(&self.listing(folder), stem) {
            return true;
        }
        let declared = self.declared(from, Ecosystem::Npm);
        let all = || declared.layers().flat_map(|layer| &layer.node_settings);
        let merged = all().flat_map(|settings| {
            let inner = settings.roots.iter().filter_map(|root| folder.strip_prefix(root).ok());
            inner.flat_map(|inner| settings.roots.iter().map(move |root| (root, root.join(inner))))
        });
        let holds = |at: &Path| {
            let mut suffixes = all().flat_map(|settings| &settings.suffixes).map(String::as_str).chain([""]);
            suffixes.any(|suffix| has_stem(&self.listing(at), &format!("{stem}{suffix}")))
        };
        let is_built = |root: &Path| root.starts_with(&self.root) && self.ignores(&root.join("any"));
        holds(folder) || { merged }.any(|(root, at)| holds(&at) || is_built(root))
    }

    /// The `types` of the compiler's settings in this very folder.
    pub(crate) fn listed_types(&self, folder: &Path) -> Vec<String> {
        let declared = self.declared(folder, Ecosystem::Npm);
        declared.node_settings.iter().flat_map(|settings| settings.types.clone()).collect()
    }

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

/// Folders whose scripts configure the build of the folder above.
pub(super) const SETTINGS_FOLDERS: [&str; 6] = [".storybook", ".vitepress", "build", "config", "configs", "webpack"];

pub(super) fn is_settings(file: &str, is_in_settings_folder: bool) -> bool {
    let is_script = [".js", ".cjs", ".mjs", ".ts", ".mts", ".cts", ".json"].iter().any(|end| file.ends_with(end));
    let is_of_a_tool = BUILD_TOOLS.iter().any(|tool| file.starts_with(tool)) || file.contains(".conf");
    if is_in_settings_folder {
        return is_script
            && (is_of_a_tool || ["main.", "config.", "alias"].iter().any(|start| file.starts_with(start)));
    }
    is_compiler_settings(file)
        || matches!(file, ".npmrc" | ".yarnrc.yml" | ".babelrc" | ".swcrc" | "package.json")
        || (is_script && is_of_a_tool)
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

/// The names that a build's settings give a meaning: the keys of its tables of aliases, however they are filled.
fn bundler_aliases(text: &str) -> Vec<String> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let table = r#"(?:[aA]lias(?:es)?|ALIAS(?:ES)?|moduleNameMapper|externals|remotes|fallback|extraNodeModules|virtual)\b["']?"#;
        let name = r"([@~$\w][@~\w/.-]*)";
        let key = [
            format!(r#"[{{,]\s*["']?(?:find|name)["']?\s*:\s*(?:["'`]|/)\^?{name}"#),
            format!(r#"[{{,]\s*["']?\^?{name}[^"'\s:,]*["']?\s*:"#),
            format!(r#"(?:\.set\(|\[)\s*["'`]{name}"#),
            r"\A\.(\w+)\s*=".to_owned(),
        ];
        [table, &key.join("|")].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [table, key] = &*PATTERNS;
    let keys = table.find_iter(text).flat_map(|found| key.captures_iter(expression(&text[found.end()..])));
    let names = keys.filter_map(|key| key.iter().skip(1).flatten().next().map(|name| name.as_str()));
    let is_field = |name: &&str| ["find", "name", "replacement", "entries", "customResolver"].contains(name);
    names.filter(|name| !is_field(name)).map(|name| name.trim_end_matches(['/', '.']).to_owned()).collect()
}

/// The start of `code`, up to where its brackets are closed and it does not go on.
fn expression(code: &str) -> &str {
    let mut depth = 0_usize;
    let mut ends = |(at, c): &(usize, char)| {
        let is_last = depth == 0
            && (",;)]}".contains(*c) || (*c == '\n' && !code[*at..].trim_start().starts_with(['.', '{', '['])));
        depth = if "([{".contains(*c) { depth + 1 } else { depth.saturating_sub(usize::from(")]}".contains(*c))) };
        is_last
    };
    code.char_indices().find(|place| ends(place)).map_or(code, |(at, _)| &code[..at])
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
    let strings = |key: &str| items(&options[key]).filter_map(Value::as_str).map(str::to_owned);
    let real =
        |root: String| folder.join(&root).canonicalize().unwrap_or_else(|_| folder.join(root).components().collect());
    settings.roots = strings("rootDirs").map(real).collect();
    (settings.suffixes, settings.types) = (strings("moduleSuffixes").collect(), strings("types").collect());
    settings.base = options["baseUrl"].as_str().and_then(|base| folder.join(base).canonicalize().ok());
    for base in items(&root["extends"]).chain([&root["extends"]]).filter_map(Value::as_str) {
        let file = if base.ends_with(".json") { base.to_owned() } else { format!("{base}.json") };
        let installed = || folder.ancestors().map(|at| at.join("node_modules").join(&file)).find(|file| file.is_file());
        settings.extends.extend(if base.starts_with('.') { Some(folder.join(&file)) } else { installed() });
    }
    settings
}
