//! The spelling of names and versions, and the list of well-known packages.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::Ecosystem;

/// Shorter names are all near one another.
const SHORTEST_TELLING_NAME: usize = 5;

/// The spelling under which a registry knows all the spellings of a name.
pub(crate) fn normal(ecosystem: Ecosystem, name: &str) -> String {
    match ecosystem {
        Ecosystem::Pypi | Ecosystem::Crates => name
            .split(['-', '_', '.'])
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("-")
            .to_ascii_lowercase(),
        Ecosystem::Npm | Ecosystem::Go | Ecosystem::Maven => name.to_owned(),
    }
}

/// Only the letters and digits, in lower case.
pub(crate) fn squashed(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

pub(crate) fn same_spelling(one: &str, other: &str) -> bool {
    squashed(one) == squashed(other)
}

/// Whether `name` is `outer`, or goes on from it after one of the `separators`.
pub(crate) fn is_within(name: &str, outer: &str, separators: &str) -> bool {
    name.strip_prefix(outer).is_some_and(|rest| rest.chars().next().is_none_or(|next| separators.contains(next)))
}

/// `name`, and then all that it is within.
pub(crate) fn prefixes(name: &str, separator: char) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), move |longer| Some(longer.rsplit_once(separator)?.0))
}

/// The numbers that a version starts with, which order releases well enough.
pub(crate) fn numbers(version: &str) -> Vec<u64> {
    let numeric = version.trim_start_matches('v').split(|c: char| !c.is_ascii_digit() && c != '.').next();
    numeric.unwrap_or_default().split('.').map_while(|part| part.parse().ok()).collect()
}

/// The candidate that `name` is most likely a slip for.
pub(crate) fn nearest<T: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = T>) -> Option<String> {
    let wanted = squashed(name);
    let allowed = (wanted.len() / 4).min(3);
    let scored = candidates.into_iter().filter(|candidate| candidate.as_ref() != name).filter_map(|candidate| {
        let spelt = squashed(candidate.as_ref());
        let distance =
            (spelt.len().abs_diff(wanted.len()) <= allowed).then(|| strsim::osa_distance(&wanted, &spelt))?;
        (distance <= allowed).then(|| (distance, candidate.as_ref().to_owned()))
    });
    scored.min().map(|(_, candidate)| candidate)
}

pub(crate) struct WellKnown {
    ecosystem: Ecosystem,
    /// By normal name.
    packages: HashMap<String, &'static str>,
    /// The packages that supply each import, the usual one first.
    providers: HashMap<String, Vec<&'static str>>,
}

impl WellKnown {
    pub const SOURCE: &str = "the list of well-known packages";

    pub fn of(ecosystem: Ecosystem) -> &'static Self {
        static LISTS: [OnceLock<WellKnown>; Ecosystem::ALL.len()] = [const { OnceLock::new() }; _];
        LISTS[ecosystem as usize].get_or_init(|| Self::read(ecosystem))
    }

    fn read(ecosystem: Ecosystem) -> Self {
        let mut sections = include_str!("../tables/well-known.txt").split("\n[");
        let section = sections.find_map(|section| section.strip_prefix(ecosystem.id())?.strip_prefix(']'));
        let mut list = Self { ecosystem, packages: HashMap::new(), providers: HashMap::new() };
        for entry in section.unwrap_or_default().split_whitespace() {
            let (package, imports) = entry.split_once('=').unwrap_or((entry, entry));
            list.packages.insert(normal(ecosystem, package), package);
            for import in imports.split(',') {
                let has_underscores = matches!(ecosystem, Ecosystem::Pypi | Ecosystem::Crates);
                let import = if has_underscores { import.replace('-', "_") } else { import.to_owned() };
                list.providers.entry(import).or_default().push(package);
            }
        }
        list
    }

    pub fn has(&self, package: &str) -> bool {
        self.packages.contains_key(&normal(self.ecosystem, package))
    }

    pub fn providers(&self, import: &str) -> &[&'static str] {
        self.providers.get(import).map_or(&[], Vec::as_slice)
    }

    pub fn nearest(&self, package: &str) -> Option<String> {
        nearest(package, self.packages.values())
    }

    /// The well-known name that a stranger is one edit from. Another digit is another version, and no slip.
    pub fn one_edit_from(&self, package: &str) -> Option<&'static str> {
        let name = normal(self.ecosystem, package);
        if name.len() < SHORTEST_TELLING_NAME || self.packages.contains_key(&name) {
            return None;
        }
        let letters = |text: &str| text.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let is_near = |known: &str| {
            known.len() >= SHORTEST_TELLING_NAME
                && known.len().abs_diff(name.len()) <= 1
                && strsim::osa_distance(known, &name) == 1
                && letters(known) != letters(&name)
        };
        self.packages.iter().filter(|(known, _)| is_near(known)).map(|(_, spelt)| *spelt).min()
    }
}
