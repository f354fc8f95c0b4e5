//! The embedded tables of standard names, searched in place. `tables/generate/table.py` describes their format.
//!
//! Each script in `tables/generate` says with `--help` what it needs. Raise [`crate::VERSION`] after running one.

use std::sync::OnceLock;

use crate::namespace::{Found, Namespace};

pub(crate) static PYTHON: Table = Table::new(include_str!("../tables/python.tsv"));
pub(crate) static NODE: Table = Table::new(include_str!("../tables/node.tsv"));
pub(crate) static GO: Table = Table::new(include_str!("../tables/go.tsv"));
pub(crate) static JAVA: Table = Table::new(include_str!("../tables/java.tsv"));
pub(crate) static RUST: Table = Table::new(include_str!("../tables/rust.tsv"));
pub(crate) static C: Table = Table::new(include_str!("../tables/c.tsv"));
pub(crate) static CPP: Table = Table::new(include_str!("../tables/cpp.tsv"));
pub(crate) static HEADERS: Table = Table::new(include_str!("../tables/headers.tsv"));
pub(crate) static FLAGS: Table = Table::new(include_str!("../tables/flags.tsv"));

/// The scope of a built-in module. Some exist only with the prefix.
pub(crate) fn node_module(specifier: &str) -> Option<&str> {
    let is_module = |name: &&str| !name.starts_with(char::is_uppercase) && !name.is_empty() && NODE.lists("", name);
    [specifier, specifier.trim_start_matches("node:")].into_iter().find(is_module)
}

pub(crate) struct Table {
    text: &'static str,
    /// Where each scope's line is, found on first use. Members stay unparsed.
    lines: OnceLock<Vec<(&'static str, Line)>>,
}

#[derive(Clone, Copy)]
struct Line {
    attributes: &'static str,
    members: &'static str,
}

impl Line {
    fn bases(self) -> impl Iterator<Item = &'static str> {
        self.attributes.split(' ').filter_map(|attribute| attribute.strip_prefix(':'))
    }

    fn has(self, attribute: &str) -> bool {
        self.attributes.split(' ').any(|own| own == attribute)
    }

    /// The versions that have the member, as `FIRST-LAST`. Empty for all of them.
    fn member(self, name: &str) -> Option<&'static str> {
        let starts = memchr::memmem::find_iter(self.members.as_bytes(), name);
        starts.filter(|&at| !name.is_empty() && (at == 0 || self.members.as_bytes()[at - 1] == b' ')).find_map(|at| {
            let rest = self.members[at + name.len()..].split(' ').next()?;
            if rest.is_empty() { Some(rest) } else { rest.strip_prefix('@') }
        })
    }
}

impl Table {
    const fn new(text: &'static str) -> Self {
        Self { text, lines: OnceLock::new() }
    }

    fn heading(&self, field: usize) -> &'static str {
        self.text.split(['\t', '\n']).nth(field).unwrap_or_default()
    }

    pub fn description(&self) -> &'static str {
        self.heading(0)
    }

    pub fn newest_version(&self) -> &'static str {
        self.heading(1)
    }

    pub fn date(&self) -> &'static str {
        self.heading(2)
    }

    fn lines(&self) -> &[(&'static str, Line)] {
        let read = |line: &'static str| {
            let (name, rest) = line.split_once('\t')?;
            rest.split_once('\t').map(|(attributes, members)| (name, Line { attributes, members }))
        };
        self.lines.get_or_init(|| self.text.lines().skip(1).filter_map(read).collect())
    }

    pub fn scopes(&self) -> impl Iterator<Item = &'static str> {
        self.lines().iter().map(|(scope, _)| *scope)
    }

    fn line(&self, scope: &str) -> Option<Line> {
        let lines = self.lines();
        lines.binary_search_by_key(&scope, |(name, _)| name).ok().map(|at| lines[at].1)
    }

    pub fn has_scope(&self, scope: &str) -> bool {
        self.line(scope).is_some()
    }

    pub fn lists(&self, scope: &str, name: &str) -> bool {
        self.versions(scope, name).is_some()
    }

    /// The first and the last version with a name. Either is empty where it is the end of what the table covers.
    pub fn versions(&self, scope: &str, name: &str) -> Option<(&'static str, &'static str)> {
        let line = self.line(scope)?;
        let own = line.member(name).map(|versions| versions.split_once('-').unwrap_or_default());
        own.or_else(|| line.bases().find_map(|base| self.versions(base, name)))
    }
}

impl Namespace for Table {
    fn find(&self, scope: &str, name: &str) -> Found {
        let Some(line) = self.line(scope) else { return Found::Unsure };
        if line.member(name).is_some() {
            let inner = if scope.is_empty() { name.to_owned() } else { format!("{scope}.{name}") };
            return if self.has_scope(&inner) { Found::Scope(inner) } else { Found::Leaf };
        }
        let is_constant = !name.contains(char::is_lowercase);
        let is_open =
            line.has("open") || (is_constant && line.has("constants")) || (name.starts_with('_') && !scope.is_empty());
        Found::first_of(line.bases().map(|base| self.find(base, name)).chain(is_open.then_some(Found::Unsure)))
    }

    fn names(&self, scope: &str) -> Vec<String> {
        let Some(line) = self.line(scope) else { return Vec::new() };
        let current = line.members.split(' ').filter(|member| !member.contains('@') || member.ends_with('-'));
        let own =
            current.filter_map(|member| member.split('@').next()).filter(|name| !name.is_empty()).map(str::to_owned);
        own.chain(line.bases().flat_map(|base| self.names(base))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_every_table_can_be_found() {
        for table in assayist_core::Language::ALL
            .map(|language| crate::languages::of(language).table)
            .into_iter()
            .chain([&HEADERS, &FLAGS])
        {
            assert_eq!(table.date().len(), 10, "{}", table.description());
            for line in table.text.lines().skip(1) {
                let fields: Vec<&str> = line.split('\t').collect();
                assert_eq!(table.line(fields[0]).map(|found| found.members), Some(fields[2]), "{}", fields[0]);
            }
        }
    }

    #[test]
    fn a_member_is_matched_whole() {
        let table = Table::new("made up\t3\t2000-01-01\na\t\tlong_name name@2- old@-2\nb\t:a\town\n");
        assert_eq!(table.versions("b", "name"), Some(("2", "")));
        assert_eq!(table.versions("a", "old"), Some(("", "2")));
        assert_eq!(table.versions("a", "long"), None);
        assert_eq!(table.versions("a", "own"), None);
        assert_eq!(table.names("b"), ["own", "long_name", "name"]);
    }
}
