//! What a run folder holds. These are stored as JSON, so a new field needs a default.

use std::collections::BTreeMap;

use assayist_core::{AnswerKey, Edit, Language, Reply, Request, content};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Why a model was called.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Subject,
    Mutator,
    Judge,
    Repair,
    Explain,
}

impl Purpose {
    pub fn id(self) -> &'static str {
        match self {
            Self::Subject => "subject",
            Self::Mutator => "mutator",
            Self::Judge => "judge",
            Self::Repair => "repair",
            Self::Explain => "explain",
        }
    }
}

/// One request and what came of it. Its id is the request's.
pub struct Call<'a> {
    pub purpose: Purpose,
    /// The call whose reply this one follows up.
    pub parent: Option<&'a str>,
    pub model: &'a str,
    pub request: &'a Request,
    pub reply: Result<&'a Reply, &'a str>,
}

/// One task's share of a call. It is stored when it is planned, before the call is made.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SampleRecord {
    pub call: String,
    pub study: Option<String>,
    pub task_set: String,
    pub task_id: String,
    /// The subject as the study names it, such as `openai:gpt-5-mini`.
    pub spec: String,
    pub model: String,
    pub agent: Option<String>,
    pub variant: String,
    pub factors: BTreeMap<String, String>,
    pub repeat: u32,
    pub turn: u32,
    pub language: Language,
    /// The statement as the model saw it, before the prompt template.
    pub prompt: String,
    pub edits: Vec<Edit>,
    pub known_issue: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer_key: Option<AnswerKey>,
    pub meta: BTreeMap<String, Value>,
}

impl SampleRecord {
    pub fn id(&self) -> String {
        let (repeat, turn) = (self.repeat.to_string(), self.turn.to_string());
        let study = self.study.as_deref().unwrap_or_default();
        let mut parts = vec![study, &self.task_set, &self.task_id, &self.spec, &self.variant, &repeat, &turn];
        parts.extend(self.factors.iter().flat_map(|(name, level)| [name.as_str(), level.as_str()]));
        content::id(&parts)
    }
}

/// A stored reply and the samples that it serves.
#[derive(Debug, Clone)]
pub struct Answered {
    pub request: Request,
    pub reply: Reply,
    pub samples: Vec<SampleRecord>,
}
