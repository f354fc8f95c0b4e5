//! Members that a project adds to the standard library's objects: polyfills and patches.

use std::collections::BTreeSet;
use std::sync::Arc;

use assayist_core::Language;
use memchr::memmem;

use super::{Project, read};
use crate::Ecosystem;

/// Code that imports one of these runs on a microcontroller's Python, whose standard modules have other members.
pub(crate) const MICROPYTHON_MODULES: [&str; 8] =
    ["machine", "micropython", "utime", "uasyncio", "pyb", "rp2", "digitalio", "microbit"];

impl Project {
    /// Reads every source file of the language once, so ask only about a member that is otherwise missing.
    pub(crate) fn adds_member(&self, language: Language, member: &str) -> bool {
        self.additions(language).is_some_and(|added| added.contains(member))
    }

    /// Whether a `declare module` of the project's gives this specifier types. As dear as [`Self::adds_member`].
    pub(crate) fn declares_module(&self, specifier: &str) -> bool {
        [format!("module {specifier}"), format!("module {specifier}/*")]
            .iter()
            .any(|key| self.adds_member(Language::TypeScript, key))
    }

    /// As dear as [`Self::adds_member`].
    pub(crate) fn is_micropython(&self) -> bool {
        let is_used = |module: &&str| {
            self.adds_member(Language::Python, &format!("import {module}")) && !self.has_source(module, &["py"])
        };
        MICROPYTHON_MODULES.iter().any(is_used)
    }

    fn additions(&self, language: Language) -> Option<Arc<BTreeSet<String>>> {
        let languages = crate::languages::of(language).patched_by;
        let ecosystem = Ecosystem::of(language).filter(|_| !languages.is_empty())?;
        let texts = || self.sources(languages).filter_map(|file| read(file));
        let gather = || texts().flat_map(|source| [added_in(&source), modules_in(&source)]).flatten().collect();
        Some(self.additions.get(ecosystem, || Arc::new(gather())))
    }
}

/// `module NAME` for each that is declared, and `import NAME` for each of MicroPython's that is imported.
fn modules_in(source: &str) -> Vec<String> {
    let declared = source.split("declare module ").skip(1).filter_map(|rest| rest.split(['"', '\'']).nth(1));
    let imports = source.lines().filter_map(|line| line.strip_prefix("import ").or(line.strip_prefix("from ")));
    let firsts = imports.flat_map(|list| list.split(',')).filter_map(|item| item.split_whitespace().next());
    let imported = firsts.filter(|module| MICROPYTHON_MODULES.contains(module));
    declared.map(|name| format!("module {name}")).chain(imported.map(|name| format!("import {name}"))).collect()
}

fn in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// The names in `owner.name = ...`, in `defineProperty(..., "name"` and in a `declare global` block.
fn added_in(source: &str) -> Vec<String> {
    let assigned = memmem::find_iter(source.as_bytes(), " = ").filter_map(|at| {
        let owner = source[..at].trim_end_matches(in_name);
        let is_foreign = owner.ends_with('.') && !["self.", "this.", "cls."].iter().any(|own| owner.ends_with(own));
        is_foreign.then(|| &source[owner.len()..at])
    });
    let defined = source.split("defineProperty(").skip(1).filter_map(|call| call.split(['"', '\'']).nth(1));
    let blocks = source.split("declare global").skip(1).filter_map(|block| block.split("\n}").next());
    let declared = blocks.flat_map(|block| block.split(|c| !in_name(c)));
    assigned.chain(defined).chain(declared).map(str::to_owned).collect()
}
