//! Where each provider lives, and which variables hold its address and key.

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;

use crate::spec::Backend;
use crate::{ModelSettings, Spec};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
    OpenRouter,
    Compat,
}

/// A key and the variable that it came from.
pub struct Key {
    pub variable: String,
    pub value: String,
}

impl Provider {
    pub const HOSTED: [Self; 5] = [Self::OpenAi, Self::Anthropic, Self::Gemini, Self::Ollama, Self::OpenRouter];

    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
            Self::OpenRouter => "openrouter",
            Self::Compat => "compat",
        }
    }

    pub fn default_concurrency(self) -> usize {
        if self == Self::Ollama { 4 } else { 16 }
    }

    pub fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::OpenAi => &["OPENAI_API_KEY"],
            Self::Anthropic => &["ANTHROPIC_API_KEY"],
            Self::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            Self::Ollama => &["OLLAMA_API_KEY"],
            Self::OpenRouter => &["OPENROUTER_API_KEY"],
            // Not OpenAI's variable: that key must not go to whichever server is named.
            Self::Compat => &["ASSAYIST_COMPAT_API_KEY"],
        }
    }

    pub fn key(self, settings: &ModelSettings) -> Result<Option<Key>> {
        let chosen = settings.api_key_env.as_deref();
        ensure!(
            chosen.is_none_or(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')),
            "api_key_env takes the name of an environment variable, not the key itself"
        );
        let variables = chosen.map_or_else(|| self.key_variables().to_vec(), |name| vec![name]);
        let key = variables.iter().find_map(|&name| Some(Key { variable: name.to_owned(), value: variable(name)? }));
        if key.is_none() && (chosen.is_some() || !matches!(self, Self::Ollama | Self::Compat)) {
            bail!("`{}:` needs a key; set {}", self.name(), variables.join(" or "));
        }
        Ok(key)
    }

    /// The study's `base_url`, else the variable that the provider's own tools read, else the public address.
    pub fn base_url(self, settings: &ModelSettings) -> Result<Url> {
        let (name, public) = match self {
            Self::OpenAi => ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
            Self::Anthropic => ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
            Self::Gemini => ("GEMINI_BASE_URL", "https://generativelanguage.googleapis.com/v1beta/openai"),
            Self::Ollama => ("OLLAMA_HOST", "127.0.0.1"),
            Self::OpenRouter => ("OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"),
            Self::Compat => bail!("compat: needs a URL"),
        };
        let origin = if settings.base_url.is_some() { "base_url" } else { name };
        let text = settings.base_url.clone().or_else(|| variable(name)).unwrap_or_else(|| public.to_owned());
        let text = if self == Self::Ollama { ollama_url(&text) } else { text };
        // These two have the version in each path, but users often add it to the address.
        let text = match self {
            Self::Anthropic | Self::Ollama => text.trim_end_matches('/').trim_end_matches("/v1"),
            _ => &text,
        };
        parse_url(text).with_context(|| format!("in {origin}"))
    }
}

/// Refuses to send one key to two servers, unless every model that would send it names it in `api_key_env`.
pub fn check_keys<'a>(models: impl Iterator<Item = (&'a Spec, &'a ModelSettings)>) -> Result<()> {
    let mut uses: Vec<(String, String, bool)> = Vec::new();
    for (spec, settings) in models {
        let Backend::Http { provider, base_url } = &spec.backend else { continue };
        let Some(Key { variable, .. }) = provider.key(settings)? else { continue };
        let server = base_url.clone().map_or_else(|| provider.base_url(settings), Ok)?.origin().ascii_serialization();
        let is_named = settings.api_key_env.is_some();
        for (other_variable, other_server, other_is_named) in &uses {
            ensure!(
                *other_variable != variable || *other_server == server || (is_named && *other_is_named),
                "the key in {variable} would go to both {other_server} and {server}; keep each server's key in a \
                 variable of its own, and name that in its model's `provider.api_key_env`"
            );
        }
        uses.push((variable, server, is_named));
    }
    Ok(())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Ollama's own client takes `host`, `host:port` and `:port` as well as a URL.
fn ollama_url(host: &str) -> String {
    if host.contains("://") {
        return host.to_owned();
    }
    let (address, path) = host.split_at(host.find('/').unwrap_or(host.len()));
    let name = if address.starts_with(':') { "127.0.0.1" } else { "" };
    let port = if address.contains(':') && !address.ends_with(']') { "" } else { ":11434" };
    format!("http://{name}{address}{port}{path}")
}

/// Errors never quote `text`, which may hold a password.
pub fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).context("the server's URL is not valid")?;
    ensure!(matches!(url.scheme(), "http" | "https"), "the server's URL must start with http:// or https://");
    Ok(url)
}

/// The URL without user, password and query.
pub fn public_url(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ollama_hosts_are_read_as_its_own_client_reads_them() {
        for (host, url) in [
            ("box", "http://box:11434"),
            ("box:1", "http://box:1"),
            (":1", "http://127.0.0.1:1"),
            ("[::1]", "http://[::1]:11434"),
            ("box/ollama", "http://box:11434/ollama"),
            ("https://box", "https://box"),
        ] {
            assert_eq!(ollama_url(host), url);
        }
    }
}
