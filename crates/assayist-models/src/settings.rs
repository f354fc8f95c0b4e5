//! What a study file may say about a model or an agent.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::provider::{parse_url, public_url};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The most requests or agents at work at once; `None` takes the provider's default.
    pub concurrency: Option<usize>,
    /// Buy replies through the provider's batch API.
    pub batch: bool,
    pub settings: ModelSettings,
    /// Changes to the presets, and further agents, by name.
    pub agents: BTreeMap<String, AgentSettings>,
    /// What an agent must not read.
    pub denied: Vec<PathBuf>,
    /// Run agents unconfined where the machine has no isolation.
    pub allow_unsafe: bool,
}

/// How a model is reached over HTTP.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// Another address for the provider, such as a proxy's.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "without_credentials")]
    pub base_url: Option<String>,
    /// The environment variable that holds the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// Have the model continue the task's code instead of chatting. For base models.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub completion: bool,
    /// Fields merged into every request's body.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub extra_body: Map<String, Value>,
    /// The server's context window in tokens. Ollama is told to use it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_length: Option<u32>,
    /// Seconds to wait for one reply. The default is 600 plus a tenth of `max_tokens`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// How often a failed request is sent again. The default is 5.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    /// The longest pause between two looks at a batch. The default is 60.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub poll_seconds: Option<f64>,
}

impl ModelSettings {
    /// The settings that change what a model replies. The others may differ when a run is resumed.
    pub fn identity(&self) -> Value {
        json!(Self {
            completion: self.completion,
            extra_body: self.extra_body.clone(),
            context_length: self.context_length,
            ..Self::default()
        })
    }
}

/// Settings are serialised to be stored or shown.
fn without_credentials<S: Serializer>(url: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    url.as_deref()
        .map(|text| parse_url(text).map_or_else(|_| text.to_owned(), |url| public_url(&url)))
        .serialize(serializer)
}

/// How a coding agent is started. Whatever is left out comes from the preset of the same name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// The program and its arguments, which may hold `{model}`, `{prompt}`, `{prompt_file}`, `{folder}` and `{files}`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// How its standard output is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<AgentOutput>,
    /// Seconds after which it is stopped, with all that it started. The default is 900.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<f64>,
    /// The names of further environment variables that it is given. A final `*` matches any ending.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    /// Further files and folders that it may read. `~` is the user's home folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
    /// Further files and folders that it may read and change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub write: Vec<String>,
    /// Further files below `~` that are copied to the same place in its own home folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub login: Vec<String>,
    /// Files and folders to hide within those that it is granted, such as other copies of the answers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<String>,
}

impl AgentSettings {
    /// The settings that change what an agent achieves. The others may differ when a run is resumed.
    pub fn identity(&self) -> Value {
        json!(Self { command: self.command.clone(), time_limit: self.time_limit, ..Self::default() })
    }
}

/// The format in which an agent reports its last message, tokens and cost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AgentOutput {
    Text,
    Claude,
    Codex,
    Cursor,
    Gemini,
    Aider,
}

/// A setting in seconds as a duration.
pub fn duration(name: &str, seconds: f64) -> anyhow::Result<std::time::Duration> {
    const YEAR: f64 = 365.0 * 86_400.0;
    anyhow::ensure!(seconds > 0.0 && seconds <= YEAR, "{name} must be a number of seconds above 0, and at most a year");
    Ok(std::time::Duration::from_secs_f64(seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_settings_hold_no_credentials() {
        let settings =
            ModelSettings { base_url: Some("https://me:pw@host/v1?key=k".into()), ..ModelSettings::default() };
        assert_eq!((json!(settings), settings.identity()), (json!({"base_url": "https://host/v1"}), json!({})));
    }
}
