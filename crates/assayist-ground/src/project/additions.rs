//! Members that a project adds to the standard library's objects: polyfills and patches.

use std::collections::BTreeSet;
use std::sync::Arc;

use assayist_core::Language;
use memchr::memmem;

use super::{Project, read};
use crate::Ecosystem;

impl Project {
    /// Reads every source file of the language once, so ask only about a member that is otherwise missing.
    pub(crate) fn adds_member(&self, language: Language, member: &str) -> bool {
        let languages = crate::languages::of(language).patched_by;
        let Some(ecosystem) = Ecosystem::of(language).filter(|_| !languages.is_empty()) else { return false };
        let is_source = |extension: &str| languages.iter().any(|language| language.extensions().contains(&extension));
        let gather = || {
            let files = self
                .index()
                .values()
                .flatten()
                .filter(|file| file.extension().and_then(|own| own.to_str()).is_some_and(is_source));
            Arc::new(files.filter_map(|file| read(file)).flat_map(|source| added_in(&source)).collect::<BTreeSet<_>>())
        };
        self.additions.get(ecosystem, gather).contains(member)
    }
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
