//! The seam between the pipeline and whatever writes replies. Run folders store these types, so new fields need defaults.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A language model, a coding agent or a recording.
pub trait Model: Send + Sync {
    /// Works through `requests` in any order and with its own parallelism, handing each reply to `ledger` as it arrives.
    fn answer(&self, requests: &[Request], ledger: &dyn Ledger) -> Result<(), Halt>;
}

/// What a [`Model`] reports to. `index` is a position in the requests that it was given.
pub trait Ledger: Sync {
    /// Asked before a request is first sent, and again after each [`Ledger::charge`]. `false` (the budget is spent, or
    /// the run is stopping) leaves it unanswered.
    fn admit(&self, index: usize) -> bool;

    /// Commits a try that brought no usable reply and may have been billed: for `usage`, or else for the most that it
    /// could cost.
    fn charge(&self, _index: usize, _usage: Option<Usage>) -> Result<(), Halt> {
        Ok(())
    }

    /// Whether the run was interrupted. Waits and long computations check this.
    fn stopping(&self) -> bool;

    /// Commits the reply, or why there is none after all retries, before it returns.
    fn deliver(&self, index: usize, reply: Result<Reply, String>) -> Result<(), Halt>;

    /// A note that an earlier attempt at this run left for this model, such as a batch's id.
    fn recall(&self, key: &str) -> Option<String>;

    /// Commits a note for [`Ledger::recall`], or removes it.
    fn remember(&self, key: &str, value: Option<&str>) -> Result<(), Halt>;

    /// Tells the user what is being waited for.
    fn status(&self, text: &str);

    /// The time that the remaining requests will take, from a model whose replies end together and so say little of it.
    fn expect(&self, _time_left: Duration) {}
}

/// Why no further request can succeed: a bad key, an empty quota, a full disk. The text names the remedy.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Halt(pub String);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// Derived from the model, the content and `repeat`: 32 hexadecimal digits, the same after a restart.
    pub id: String,
    pub messages: Vec<Message>,
    /// The text that a plain-completion model continues instead of `messages`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
    /// What ends that continuation, unless `sampling` names stop sequences of its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prefix_stops: Vec<String>,
    pub sampling: Sampling,
    /// Differs between repeats of one prompt.
    pub seed: u64,
    /// The sample's number, from 0.
    pub repeat: u32,
    /// The statements and the skeleton that an agent finds in its folder, by relative path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// The tasks that this request serves, and their variant. Never sent; a recording is searched by them.
    pub task_ids: Vec<String>,
    pub variant: String,
}

impl Request {
    /// The stop sequences for a model that continues `prefix`, or for one that reads `messages`.
    pub fn stops(&self, continues_prefix: bool) -> &[String] {
        if continues_prefix && self.sampling.stop.is_empty() { &self.prefix_stops } else { &self.sampling.stop }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

impl Message {
    pub fn new(role: Role, content: impl Into<String>) -> Self {
        Self { role, content: content.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
}

/// How replies are decoded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sampling {
    /// 0 is greedy.
    pub temperature: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    /// The longest reply, reasoning included.
    pub max_tokens: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stop: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { temperature: 0.0, top_p: None, max_tokens: 4096, stop: Vec::new(), reasoning_effort: None }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// The answer, without reasoning. An agent's last message.
    pub text: String,
    /// The model's reasoning, or an agent's transcript.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    /// The files that an agent wrote or changed, by relative path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// The files that an agent was given and removed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deleted: Vec<String>,
    /// `stop`, `length`, `content_filter: WORD`, `refusal` (the model's own), or the provider's word. See [`crate::Finish`].
    pub finish_reason: String,
    pub usage: Usage,
    /// The request as it was really sent, less the messages and any key.
    pub sent: serde_json::Value,
    /// Whether decoding was greedy, which a provider may not allow.
    pub greedy: bool,
    /// Whether `text` continues the request's `prefix`.
    pub continues_prefix: bool,
    /// Whether it was bought through a batch API, at half price.
    pub batched: bool,
    pub seconds: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// All input tokens, cached ones included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    /// Input that was written to the provider's cache, and the part of it that is kept there for an hour.
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_write_tokens: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub hour_cache_write_tokens: u64,
    /// All output tokens, reasoning included.
    pub output_tokens: u64,
    pub reasoning_tokens: u64,
    /// In US dollars, as the provider or agent reported it, else from the study's prices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

impl Usage {
    /// Whether the provider counted any tokens.
    pub fn has_tokens(&self) -> bool {
        self.input_tokens + self.output_tokens > 0
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
