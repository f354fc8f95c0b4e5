//! Which registries may be asked.

use std::fmt;
use std::str::FromStr;

pub use assayist_core::Ecosystem;
use reqwest::Url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whether and where package names are looked up.
#[derive(Debug, Clone, Default, PartialEq, Eq, clap::Args, Serialize, Deserialize, JsonSchema)]
#[group(id = "grounding")]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Grounding")]
pub struct Options {
    /// Look packages up in the registries that your package managers use
    #[arg(long)]
    pub online: bool,
    /// Look an ecosystem's packages up at this address (pypi, npm, crates, go or maven); may be repeated
    #[arg(long, value_name = "ECOSYSTEM=URL")]
    #[schemars(with = "Vec<String>")]
    pub registry: Vec<Registry>,
}

/// `ECOSYSTEM=URL`. It is shown and serialised without the password that the URL may hold.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Registry {
    pub(crate) ecosystem: Ecosystem,
    /// More than one only from a `GOPROXY` list.
    pub(crate) urls: Vec<Url>,
}

impl FromStr for Registry {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (id, setting) =
            text.split_once('=').ok_or("expected ECOSYSTEM=URL, such as pypi=http://localhost/simple")?;
        let ecosystem = (Ecosystem::ALL.into_iter().find(|known| known.id().eq_ignore_ascii_case(id.trim())))
            .ok_or("the ecosystem before `=` must be pypi, npm, crates, go or maven")?;
        let urls = urls_in(ecosystem, setting);
        if urls.is_empty() {
            return Err(format!("the address of the {ecosystem} registry must be an http or https URL"));
        }
        Ok(Self { ecosystem, urls })
    }
}

impl TryFrom<String> for Registry {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Registry> for String {
    fn from(registry: Registry) -> Self {
        registry.to_string()
    }
}

impl fmt::Display for Registry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let urls: Vec<String> = self.urls.iter().map(without_credentials).collect();
        write!(out, "{}={}", self.ecosystem, urls.join(","))
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// The HTTP addresses in a package manager's setting, each with a final slash.
pub(crate) fn urls_in(ecosystem: Ecosystem, setting: &str) -> Vec<Url> {
    let entries = setting.split(|c| ecosystem == Ecosystem::Go && matches!(c, ',' | '|')).map(str::trim);
    entries
        .take_while(|entry| !matches!(*entry, "off" | "direct"))
        .map(|entry| entry.trim_start_matches("sparse+").trim_end_matches('/'))
        .filter_map(|entry| Url::parse(&format!("{entry}/")).ok())
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .collect()
}

pub(crate) fn without_credentials(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}
