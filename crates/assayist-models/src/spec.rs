//! The text that names a model on the command line.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;

use crate::provider::{Provider, parse_url, public_url};

const FORMS: &str = "local:HUB_ID_OR_DIR, openai:NAME, anthropic:NAME, gemini:NAME, ollama:NAME, openrouter:NAME, \
                     compat:NAME@BASE_URL, agent:NAME/MODEL or replay:FILE";

/// A parsed model specification. It prints without credentials.
#[derive(Clone, PartialEq)]
pub struct Spec {
    pub(crate) backend: Backend,
    model: String,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Backend {
    Local,
    Http { provider: Provider, base_url: Option<Url> },
    Agent(String),
    Replay { path: String, recorded_model: Option<String> },
}

impl Spec {
    /// The model's name in result rows.
    pub fn model(&self) -> &str {
        &self.model
    }

    pub fn agent(&self) -> Option<&str> {
        match &self.backend {
            Backend::Agent(name) => Some(name),
            _ => None,
        }
    }

    /// The hub id or folder of an embedded model.
    pub fn local(&self) -> Option<&str> {
        (self.backend == Backend::Local).then_some(&self.model)
    }

    /// The whole specification, less any user, password and query in its URL.
    pub fn redacted(&self) -> String {
        let model = &self.model;
        match &self.backend {
            Backend::Local => format!("local:{model}"),
            Backend::Http { provider, base_url: None } => format!("{}:{model}", provider.name()),
            Backend::Http { provider, base_url: Some(url) } => {
                format!("{}:{model}@{}", provider.name(), public_url(url))
            }
            Backend::Agent(agent) => format!("agent:{agent}/{model}"),
            Backend::Replay { path, recorded_model: None } => format!("replay:{path}"),
            Backend::Replay { path, recorded_model: Some(_) } => format!("replay:{path}#{model}"),
        }
    }

    pub fn is_recording(&self) -> bool {
        matches!(self.backend, Backend::Replay { .. })
    }

    pub fn supports_batch(&self) -> bool {
        matches!(self.backend, Backend::Http { provider: Provider::OpenAi | Provider::Anthropic, .. })
    }

    /// Whether replies cost nothing, so that no price is to be expected.
    pub fn is_free(&self) -> bool {
        matches!(
            self.backend,
            Backend::Local | Backend::Replay { .. } | Backend::Http { provider: Provider::Ollama, .. }
        )
    }

    fn compat(rest: &str) -> Result<Self> {
        // The name and the URL's credentials may both hold an `@`.
        let at = ["@http://", "@https://"].iter().filter_map(|start| rest.find(start)).min().filter(|&at| at > 0);
        let at = at.context("write compat:NAME@BASE_URL, as in compat:my-model@http://localhost:8000/v1")?;
        let base_url = Some(parse_url(&rest[at + 1..])?);
        Ok(Self { backend: Backend::Http { provider: Provider::Compat, base_url }, model: rest[..at].to_owned() })
    }

    fn replay(rest: &str) -> Self {
        let (path, recorded_model) = match rest.rsplit_once('#') {
            Some((path, model)) if !model.is_empty() && !Path::new(rest).exists() => (path, Some(model.to_owned())),
            _ => (rest, None),
        };
        let stem = Path::new(path.strip_suffix(".gz").unwrap_or(path)).file_stem().and_then(|stem| stem.to_str());
        let model = recorded_model.as_deref().or(stem).unwrap_or(path).to_owned();
        Self { backend: Backend::Replay { path: path.to_owned(), recorded_model }, model }
    }
}

impl FromStr for Spec {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((kind, rest)) = text.split_once(':') else {
            bail!("the model `{text}` names no provider; write {FORMS}");
        };
        ensure!(!rest.trim().is_empty(), "nothing follows `{kind}:`; write {FORMS}");
        match kind {
            "local" => Ok(Self { backend: Backend::Local, model: rest.to_owned() }),
            "compat" => Self::compat(rest),
            "replay" => Ok(Self::replay(rest)),
            "agent" => {
                let parts = rest.split_once('/').filter(|(agent, model)| !agent.is_empty() && !model.is_empty());
                let (agent, model) = parts.context("write agent:NAME/MODEL, as in agent:aider/gpt-5-mini")?;
                Ok(Self { backend: Backend::Agent(agent.to_owned()), model: model.to_owned() })
            }
            _ => {
                let provider = Provider::HOSTED.into_iter().find(|provider| provider.name() == kind);
                let provider = provider.with_context(|| format!("unknown provider `{kind}`; write {FORMS}"))?;
                ensure!(!rest.contains("://"), "`{kind}:` takes no URL; set base_url, or write compat:NAME@BASE_URL");
                Ok(Self { backend: Backend::Http { provider, base_url: None }, model: rest.to_owned() })
            }
        }
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.redacted())
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_given_apart() {
        for (text, model, agent) in [
            ("openai:ft:gpt-5:org", "ft:gpt-5:org", None),
            ("ollama:qwen2.5-coder:7b", "qwen2.5-coder:7b", None),
            ("compat:org/m@v2@http://host:1/v1", "org/m@v2", None),
            ("agent:aider/openai/gpt-5", "openai/gpt-5", Some("aider")),
            ("replay:data/old.v2.jsonl.gz", "old.v2", None),
            ("replay:all.jsonl#org/m", "org/m", None),
            ("local:org/m", "org/m", None),
        ] {
            let spec: Spec = text.parse().unwrap();
            assert_eq!((spec.model(), spec.agent(), spec.redacted().as_str()), (model, agent, text));
        }
    }

    #[test]
    fn credentials_are_never_printed() {
        let spec: Spec = "compat:m@https://me:hunter2@host/v1/?key=hunter2".parse().unwrap();
        assert_eq!(format!("{spec:?}"), "compat:m@https://host/v1");
        for bad in
            ["compat:m@http://me:hunter2@host:port/v1", "compat:http://me:hunter2@host", "openai:m@http://hunter2@h"]
        {
            assert!(!format!("{:#}", bad.parse::<Spec>().unwrap_err()).contains("hunter2"));
        }
    }

    #[test]
    fn mistakes_name_the_right_form() {
        for (text, hint) in
            [("gpt-5", "openai:NAME"), ("opnai:x", "`opnai`"), ("agent:aider", "NAME/MODEL"), ("openai:", "nothing")]
        {
            assert!(text.parse::<Spec>().unwrap_err().to_string().contains(hint), "{text}");
        }
    }
}
