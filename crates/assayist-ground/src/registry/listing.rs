//! What a registry knows of one package.

use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use reqwest::Url;

use super::settings::Index;
use crate::Ecosystem;
use crate::names::numbers;

pub(crate) struct Listing {
    /// As the registry spells it.
    pub(super) name: String,
    pub(super) index: Index,
    pub releases: Vec<Release>,
    pub first_published: Option<Timestamp>,
    pub is_quarantined: bool,
    pub is_placeholder: bool,
}

pub(crate) struct Release {
    pub(super) version: String,
    /// Where the listing gives it. Other registries have a rule for it.
    pub(super) archive: Option<Url>,
    pub(super) is_yanked: bool,
}

impl Release {
    pub(super) fn new(version: &str) -> Self {
        Self { version: version.to_owned(), archive: None, is_yanked: false }
    }

    fn is_final(&self) -> bool {
        let version = self.version.split('+').next().unwrap_or_default().to_ascii_lowercase();
        let mut words = version.split(|c: char| !c.is_ascii_alphabetic());
        !self.is_yanked
            && !words.any(|word| {
                ["a", "b", "m", "rc", "dev", "pre", "alpha", "beta", "next", "canary", "experimental", "snapshot"]
                    .contains(&word)
            })
    }
}

/// The numbers that compatible releases share: the major one, and before 1.0 the minor one too.
fn series(version: &str) -> Vec<u64> {
    let mut numbers = numbers(version);
    numbers.truncate(if numbers.first() == Some(&0) { 2 } else { 1 });
    numbers
}

/// One spelling for all the versions that PEP 440 calls equal.
fn python_version(version: &str) -> Option<String> {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x-u)^v? (?:(?<epoch>\d+)!)? (?<release>\d+(?:\.\d+)*)
            (?:[._-]? (?<phase>alpha|a|beta|b|preview|pre|rc|c) [._-]? (?<pre>\d*))?
            (?:-(?<bare_post>\d+) | [._-]? (?:post|rev|r) [._-]? (?<post>\d*))?
            (?:[._-]? dev [._-]? (?<dev>\d*))? $";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let version = version.to_ascii_lowercase();
    let parts = PARTS.captures(&version)?;
    let number = |name: &str| parts.name(name).map(|digits| digits.as_str().trim_start_matches('0'));
    let release: Vec<&str> = parts["release"].split('.').map(|part| part.trim_start_matches('0')).collect();
    let release = release.join(".");
    let phase = parts.name("phase").map(|phase| phase.as_str().chars().next().filter(|c| matches!(c, 'a' | 'b')));
    let (epoch, post) = (number("epoch").unwrap_or_default(), number("post").or(number("bare_post")));
    Some(format!("{:?}", (epoch, release.trim_end_matches('.'), phase, number("pre"), post, number("dev"))))
}

impl Listing {
    pub(super) fn new(name: &str, index: &Index, releases: Vec<Release>) -> Self {
        let is_placeholder =
            releases.iter().all(|release| release.version == "0.0.0" || release.version.ends_with("-security"));
        Self {
            name: name.to_owned(),
            index: index.clone(),
            releases,
            first_published: None,
            is_quarantined: false,
            is_placeholder,
        }
    }

    pub(super) fn release(&self, ecosystem: Ecosystem, version: &str) -> Option<&Release> {
        let plain = |version: &str| {
            let version = version.split('+').next().unwrap_or(version);
            let python = (ecosystem == Ecosystem::Pypi).then(|| python_version(version)).flatten();
            python.unwrap_or_else(|| version.to_owned())
        };
        let wanted = plain(version);
        self.releases.iter().find(|release| plain(&release.version) == wanted)
    }

    /// Newest first. Pre-releases count only where there is nothing else.
    pub fn newest_of_each_series(&self) -> Vec<String> {
        let has_final = self.releases.iter().any(Release::is_final);
        let usable = self.releases.iter().filter(|release| release.is_final() || !has_final);
        let mut versions: Vec<String> = usable.map(|release| release.version.clone()).collect();
        versions.sort_by_cached_key(|version| numbers(version));
        versions.reverse();
        versions.dedup_by_key(|version| series(version));
        versions
    }

    /// The newest release that is compatible with `version`.
    pub fn newest_like(&self, version: &str) -> Option<String> {
        self.newest_of_each_series().into_iter().find(|newest| series(newest) == series(version))
    }
}
