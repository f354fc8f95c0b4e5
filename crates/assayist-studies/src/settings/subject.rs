//! One model with all of its settings resolved.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use assayist_core::{Message, Request, Sampling, content};
use assayist_models::Spec;
use regex::Regex;
use serde_json::{Value, json};

use super::{ModelEntry, SamplingSettings, Settings};

const LOCAL_MAX_TOKENS: u32 = 768;
const LOCAL_DEMONSTRATION_MAX_TOKENS: u32 = 150;

#[derive(Clone)]
pub struct Subject {
    /// As the study names it, without credentials.
    pub key: String,
    /// The name in the results, which no other subject of the run has.
    pub name: String,
    pub spec: Spec,
    /// The spec as it was written, credentials and all.
    pub secret_spec: String,
    pub entry: ModelEntry,
    pub sampling: Sampling,
    /// Whatever can change this model's replies.
    pub(super) identity: Value,
    seed: u64,
}

/// What is asked, apart from whom.
#[derive(Debug, Clone, Default)]
pub struct Question {
    pub messages: Vec<Message>,
    pub prefix: Option<String>,
    /// They follow from the prefix, so they are no part of a request's id.
    pub prefix_stops: Vec<String>,
    pub files: BTreeMap<String, String>,
    pub task_ids: Vec<String>,
    pub variant: String,
}

impl Subject {
    /// The request for the `repeat`th reply to `question`. Asking it again gives the stored reply.
    pub fn request(&self, question: Question, repeat: u32) -> Request {
        let Question { messages, prefix, prefix_stops, files, task_ids, variant } = question;
        let sampling = self.sampling.clone();
        let request = Request {
            messages,
            prefix,
            prefix_stops,
            sampling,
            repeat,
            files,
            task_ids,
            variant,
            ..Request::default()
        };
        let (id, seed) = self.id_and_seed(&self.identity, &request);
        Request { id, seed, ..request }
    }

    /// The id that `request` had when `max_tokens` was `limit`.
    pub fn id_under_limit(&self, request: &Request, limit: u32) -> String {
        if limit == self.sampling.max_tokens {
            return request.id.clone();
        }
        let mut identity = self.identity.clone();
        identity["sampling"]["max_tokens"] = limit.into();
        self.id_and_seed(&identity, request).0
    }

    fn id_and_seed(&self, identity: &Value, request: &Request) -> (String, u64) {
        let Request { messages, prefix, files, task_ids, variant, repeat, .. } = request;
        let content = json!([identity, messages, prefix, files, task_ids, variant, repeat]).to_string();
        // Some providers take a signed 32-bit seed.
        let seed = content::number(self.seed, &[&content]) >> 33;
        (content::id(&[&content, &seed.to_string()]), seed)
    }

    /// Whether a second sample would be much the same as the first. Agents and recordings take no temperature.
    pub fn is_greedy(&self) -> bool {
        self.sampling.temperature == 0.0 && self.spec.agent().is_none() && !self.spec.is_recording()
    }
}

impl Settings {
    /// The models under study.
    pub fn subjects(&self) -> Result<Vec<Subject>> {
        let mut subjects: Vec<Subject> = Vec::new();
        for key in &self.models {
            let mut subject = self.resolve(key, &self.sampling)?;
            if subjects.iter().any(|other| other.key == subject.key) {
                continue;
            }
            // One model name at two servers must not be pooled.
            if subjects.iter().any(|other| other.name == subject.name && other.spec.agent() == subject.spec.agent()) {
                subject.name.clone_from(&subject.key);
            }
            subjects.push(subject);
        }
        Ok(subjects)
    }

    /// A mutator or a judge, to which the subjects' `[sampling]` does not apply.
    pub fn helper(&self, key: &str) -> Result<Subject> {
        self.resolve(key, &SamplingSettings::default())
    }

    /// The subjects, the mutator and the judge.
    pub fn everyone(&self) -> Result<Vec<Subject>> {
        let helpers = self.mutator.iter().chain(&self.judge).map(|key| self.helper(key));
        self.subjects()?.into_iter().map(Ok).chain(helpers).collect()
    }

    /// A hash of each recording, agent's program and folder of weights, by the model's key.
    pub fn source_hashes(&self) -> Result<BTreeMap<String, String>> {
        let hash = |subject: Subject| Some((subject.key, subject.spec.source_hash(&self.agent)?));
        Ok(self.everyone()?.into_iter().filter_map(hash).collect())
    }

    /// Refuses to buy the same greedy reply several times, unless the temperature of 0 was chosen.
    pub fn check_samples_differ(&self) -> Result<()> {
        for subject in self.subjects()?.iter().filter(|subject| self.samples > 1 && subject.is_greedy()) {
            ensure!(
                subject.entry.sampling.temperature.or(self.sampling.temperature).is_some(),
                "{} samples of {} would be the same greedy reply, and pass@k would mean nothing: set --temperature, such as \
                 0.8, or 0 to see how much greedy replies vary",
                self.samples,
                subject.key
            );
        }
        Ok(())
    }

    fn resolve(&self, key: &str, shared: &SamplingSettings) -> Result<Subject> {
        let entry = self.model.get(key).cloned().unwrap_or_default();
        let secret_spec = entry.spec.clone().unwrap_or_else(|| key.to_owned());
        let spec: Spec = secret_spec.parse()?;
        let (own, default) = (&entry.sampling, Sampling::default());
        let default_max_tokens = match spec.local() {
            Some(_) if self.demonstration => LOCAL_DEMONSTRATION_MAX_TOKENS,
            Some(_) => LOCAL_MAX_TOKENS,
            None => default.max_tokens,
        };
        let sampling = Sampling {
            temperature: own.temperature.or(shared.temperature).unwrap_or(default.temperature),
            top_p: own.top_p.or(shared.top_p),
            max_tokens: own.max_tokens.or(shared.max_tokens).unwrap_or(default_max_tokens),
            stop: own.stop.clone().or_else(|| shared.stop.clone()).unwrap_or_default(),
            reasoning_effort: own.reasoning_effort.clone().or_else(|| shared.reasoning_effort.clone()),
        };
        let agent = spec.agent().and_then(|name| self.agent.get(name)).map(|agent| agent.identity());
        let identity = json!({"spec": redact(&secret_spec), "sampling": sampling, "provider": entry.provider.identity(), "agent": agent});
        let name = if entry.spec.is_some() { redact(key) } else { spec.model().to_owned() };
        Ok(Subject { key: redact(key), name, spec, secret_spec, entry, sampling, identity, seed: self.seed })
    }
}

/// `text` without the user, password and query of any URL in it.
pub fn redact(text: &str) -> String {
    static URL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(https?://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?").expect("a valid pattern"));
    URL.replace_all(text, "$1$2").into_owned()
}

#[cfg(test)]
mod tests {
    use assayist_core::Role;

    use super::*;

    fn subjects(study: &str) -> Vec<Subject> {
        toml::from_str::<Settings>(study).unwrap().subjects().unwrap()
    }

    #[test]
    fn credentials_are_dropped() {
        assert_eq!(redact("compat:m@https://me:p@ss@host:1/v1?key=2"), "compat:m@https://host:1/v1");
        assert_eq!(redact("openai:gpt"), "openai:gpt");
    }

    #[test]
    fn one_name_at_two_servers_is_two_subjects() {
        let names: Vec<_> =
            subjects("models = ['compat:m@http://a/v1', 'compat:m@http://b/v1', 'compat:m@http://a/v1']")
                .into_iter()
                .map(|subject| subject.name)
                .collect();
        assert_eq!(names, ["m", "compat:m@http://b/v1"]);
    }

    #[test]
    fn a_request_is_known_by_its_content_settings_seed_and_repeat() {
        let id = |study: &str, text: &str, repeat| {
            let question = Question { messages: vec![Message::new(Role::User, text)], ..Question::default() };
            subjects(&format!("models = ['openai:m']\n{study}"))[0].request(question, repeat).id
        };
        let plain = id("", "hi", 0);
        assert_eq!(plain, id("concurrency = 9\nmodel.'openai:m'.price = {input = 1, output = 1}", "hi", 0));
        for other in [id("", "ho", 0), id("", "hi", 1), id("seed = 1", "hi", 0), id("sampling.max_tokens = 9", "hi", 0)]
        {
            assert_ne!(plain, other);
        }
    }
}
