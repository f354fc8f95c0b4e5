//! Takes the imports out of a Go file, so that they can be fitted to what it uses.

use std::sync::LazyLock;

use assayist_core::Language;
use assayist_syntax::{ItemKind, Outline};
use regex::Regex;

use crate::compiled::suite::splice;
use crate::compiled::toolchain::pattern;

static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:([\w.]+)[ \t]+)?"([\w./-]+)""#));

pub(super) struct Import {
    pub alias: Option<String>,
    pub path: String,
}

impl Import {
    pub fn name(&self) -> &str {
        let last_part = || self.path.trim_end_matches("/v2").rsplit('/').next().unwrap_or_default();
        self.alias.as_deref().unwrap_or_else(last_part)
    }
}

/// The imports of `code`, and the code without them or its package clause. Its lines keep their numbers.
pub(super) fn split_imports(code: &str) -> (Vec<Import>, String) {
    let outline = Outline::of(Language::Go, code);
    let clauses = || outline.items.iter().filter(|item| item.kind == ItemKind::Import).map(|item| item.range.clone());
    let lines = clauses().flat_map(|range| code[range].trim_start_matches("import").lines());
    let found = lines.flat_map(|line| IMPORT.captures_iter(line.split("//").next().unwrap_or_default()));
    let imports = found
        .map(|found| Import { alias: found.get(1).map(|alias| alias.as_str().to_owned()), path: found[2].to_owned() });
    let blanks = clauses().map(|range| {
        let end = range.end + usize::from(code[range.end..].starts_with(';'));
        (range.start..end, "\n".repeat(code[range].matches('\n').count()))
    });
    (imports.collect(), splice(code, blanks))
}
