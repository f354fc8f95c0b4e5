//! Packages whose members are judged by their words.
//!
//! Macros, re-exports and generated code hide where a name is declared, but not the name. So a name exists if the source
//! declares it, is missing if the source never spells it, and is otherwise unknown.

use std::collections::BTreeSet;
use std::sync::Arc;

use assayist_core::Language;
use assayist_syntax::mask_literals;

use super::Files;
use crate::memo::Memo;
use crate::namespace::{Found, Namespace};

#[derive(Default)]
struct Words {
    declared: BTreeSet<String>,
    spelt: BTreeSet<String>,
    is_open: bool,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').filter(|word| !word.is_empty())
}

fn remember<'w>(set: &mut BTreeSet<String>, found: impl Iterator<Item = &'w str>) {
    for word in found {
        if !set.contains(word) {
            set.insert(word.to_owned());
        }
    }
}

/// The words that follow one of the keywords.
fn after<'c>(keywords: &[&str], code: &'c str) -> impl Iterator<Item = &'c str> {
    words(code).zip(words(code).skip(1)).filter(|(keyword, _)| keywords.contains(keyword)).map(|(_, name)| name)
}

impl Words {
    fn find(&self, name: &str) -> Found {
        if self.declared.contains(name) {
            Found::Leaf
        } else if self.is_open || self.spelt.contains(name) {
            Found::Unsure
        } else {
            Found::Missing
        }
    }

    fn names(&self) -> Vec<String> {
        self.declared.iter().cloned().collect()
    }
}

pub(super) struct NodePackage(Words);

impl NodePackage {
    pub fn new(files: &Files) -> Self {
        const KEYWORDS: [&str; 11] =
            ["function", "class", "const", "let", "var", "interface", "type", "enum", "namespace", "as", "exports"];
        let mut all = Words::default();
        let mut has_types = false;
        for path in files.paths() {
            let text = files.text(path).unwrap_or_default();
            remember(&mut all.spelt, words(&text));
            all.is_open |= text.lines().any(passes_on_another_package);
            if is_declaration_file(path) {
                has_types = true;
                let code = mask_literals(Language::TypeScript, &text);
                let properties =
                    code.lines().filter(|line| line.contains(['(', ':', ','])).filter_map(|line| words(line).next());
                remember(&mut all.declared, after(&KEYWORDS, &code).chain(properties));
            } else {
                remember(&mut all.declared, after(&["exports"], &text));
            }
        }
        // Without declarations, a package may well compute the names of its exports.
        all.is_open |= !has_types;
        Self(all)
    }
}

pub(crate) fn is_declaration_file(path: &str) -> bool {
    [".d.ts", ".d.mts", ".d.cts"].iter().any(|extension| path.ends_with(extension))
}

fn passes_on_another_package(line: &str) -> bool {
    let passes_on = ["export * from", "module.exports = require(", "__exportStar(require("]
        .iter()
        .any(|start| line.trim_start().starts_with(start));
    passes_on && line.split(['"', '\'']).nth(1).is_some_and(|specifier| !specifier.starts_with('.'))
}

impl Namespace for NodePackage {
    fn find(&self, scope: &str, name: &str) -> Found {
        if scope.is_empty() { Found::Scope(name.to_owned()) } else { self.0.find(name) }
    }

    fn names(&self, _scope: &str) -> Vec<String> {
        self.0.names()
    }
}

pub(super) struct Crate {
    words: Words,
    modules: BTreeSet<String>,
    /// Where it differs from the package's.
    library_name: Option<String>,
}

impl Crate {
    pub fn new(files: &Files) -> Self {
        const KEYWORDS: [&str; 11] = [
            "fn",
            "struct",
            "enum",
            "union",
            "trait",
            "type",
            "const",
            "static",
            "macro_rules",
            "proc_macro_derive",
            "as",
        ];
        let (mut all, mut modules, mut globbed) = (Words::default(), BTreeSet::new(), BTreeSet::new());
        let is_library = |path: &&str| {
            path.ends_with(".rs") && !["tests/", "benches/", "examples/"].iter().any(|folder| path.starts_with(folder))
        };
        for path in files.paths().filter(is_library) {
            let code = mask_literals(Language::Rust, &files.text(path).unwrap_or_default());
            remember(&mut all.spelt, words(&code));
            remember(&mut all.declared, after(&KEYWORDS, &code));
            remember(&mut modules, after(&["mod"], &code));
            for export in code.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next()) {
                remember(&mut all.declared, words(export));
                remember(&mut globbed, words(export).take(1).filter(|_| export.contains('*')));
            }
            all.is_open |= code.contains("include!") || code.contains("paste!");
        }
        all.is_open |=
            globbed.iter().any(|root| !modules.contains(root) && !["crate", "self", "super"].contains(&root.as_str()));
        let manifest = files.text("Cargo.toml").and_then(|text| crate::find::manifest::read_toml(&text).ok());
        let library_name = manifest.and_then(|root| Some(root["lib"]["name"].as_str()?.to_owned()));
        Self { words: all, modules, library_name }
    }
}

impl Namespace for Crate {
    fn find(&self, scope: &str, name: &str) -> Found {
        if scope.is_empty() || self.modules.contains(name) {
            Found::Scope(name.to_owned())
        } else {
            self.words.find(name)
        }
    }

    fn names(&self, scope: &str) -> Vec<String> {
        if scope.is_empty() {
            return Vec::from_iter(self.library_name.clone());
        }
        self.words.names().into_iter().chain(self.modules.iter().cloned()).collect()
    }
}

pub(super) struct GoModule {
    files: Files,
    packages: Memo<String, Option<Arc<Words>>>,
}

impl GoModule {
    pub fn new(files: Files) -> Self {
        Self { files, packages: Memo::default() }
    }

    fn package(&self, folder: &str) -> Option<Arc<Words>> {
        self.packages.get(folder.to_owned(), || {
            let prefix = if folder == "." { String::new() } else { format!("{folder}/") };
            let sources: Vec<String> =
                self.files.list(&prefix).into_iter().filter(|name| name.ends_with(".go")).collect();
            let mut all = Words::default();
            for name in sources.iter().filter(|name| !name.ends_with("_test.go")) {
                let code =
                    mask_literals(Language::Go, &self.files.text(&format!("{prefix}{name}")).unwrap_or_default());
                remember(&mut all.spelt, words(&code));
                let mut in_group = false;
                for line in code.lines() {
                    let keyword =
                        ["func ", "type ", "var ", "const "].into_iter().find(|keyword| line.starts_with(keyword));
                    let rest = keyword.map_or(line, |keyword| &line[keyword.len()..]);
                    let declares =
                        (keyword.is_some() && !rest.starts_with('(')) || (in_group && !line.starts_with("\t\t"));
                    remember(&mut all.declared, words(rest).take(1).filter(|_| declares));
                    in_group = (in_group && !line.starts_with(')')) || (keyword.is_some() && rest.trim() == "(");
                }
            }
            all.is_open = all.declared.is_empty();
            (!sources.is_empty()).then(|| Arc::new(all))
        })
    }
}

impl Namespace for GoModule {
    fn find(&self, scope: &str, name: &str) -> Found {
        if scope.is_empty() {
            return self.package(name).map_or(Found::Missing, |_| Found::Scope(name.to_owned()));
        }
        self.package(scope).map_or(Found::Unsure, |package| package.find(name))
    }

    fn names(&self, scope: &str) -> Vec<String> {
        if scope.is_empty() {
            let sources = self.files.paths().filter(|path| path.ends_with(".go"));
            return sources.filter_map(|path| Some(path.rsplit_once('/')?.0.to_owned())).collect();
        }
        self.package(scope).map(|package| package.names()).unwrap_or_default()
    }
}
