use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use assayist_core::{Halt, Ledger, Message, Reply, Request, Role, Usage};
use assayist_models::{ModelSettings, Options};

use crate::mock::Mock;

/// A test cannot safely set a variable, so one that is always there stands in for the key's.
pub const KEY_VARIABLE: &str = "PATH";

pub fn key() -> String {
    std::env::var(KEY_VARIABLE).unwrap()
}

/// A ledger in memory.
#[derive(Default)]
pub struct Notebook {
    pub replies: Mutex<BTreeMap<usize, Result<Reply, String>>>,
    pub notes: Mutex<BTreeMap<String, String>>,
    pub statuses: Mutex<Vec<String>>,
    pub admitted: Mutex<BTreeSet<usize>>,
    /// The output tokens of each try that was of no use, where they are known.
    pub charges: Mutex<Vec<Option<u64>>>,
    pub stop: AtomicBool,
    /// Interrupts the run at the first status that starts with this.
    pub stop_at: Option<&'static str>,
    /// Fails, as if the process had died, instead of storing a note that contains this.
    pub crash_at: Option<&'static str>,
    /// How many requests the budget allows.
    pub budget: Option<usize>,
}

impl Notebook {
    pub fn ask(&self, spec: &str, options: &Options, requests: &[Request]) -> Result<(), Halt> {
        assayist_models::open(spec, options).unwrap().answer(requests, self)
    }

    pub fn reply(&self, index: usize) -> Result<Reply, String> {
        self.replies.lock().unwrap()[&index].clone()
    }

    /// Each reply's text or error, in the order of the requests.
    pub fn texts(&self) -> Vec<String> {
        let replies = self.replies.lock().unwrap();
        replies
            .values()
            .map(|reply| reply.clone().map_or_else(|error| format!("error: {error}"), |it| it.text))
            .collect()
    }

    /// The ledger of a run that resumes this one.
    pub fn resumed(&self) -> Self {
        Self { notes: self.notes.lock().unwrap().clone().into(), ..Self::default() }
    }
}

impl Ledger for Notebook {
    fn admit(&self, index: usize) -> bool {
        let mut admitted = self.admitted.lock().unwrap();
        assert!(admitted.insert(index), "request {index} was admitted twice");
        self.budget.is_none_or(|budget| admitted.len() + self.charges.lock().unwrap().len() <= budget)
    }

    fn charge(&self, index: usize, usage: Option<Usage>) -> Result<(), Halt> {
        self.admitted.lock().unwrap().remove(&index);
        self.charges.lock().unwrap().push(usage.map(|usage| usage.output_tokens));
        Ok(())
    }

    fn stopping(&self) -> bool {
        self.stop.load(Ordering::SeqCst)
    }

    fn deliver(&self, index: usize, reply: Result<Reply, String>) -> Result<(), Halt> {
        assert!(self.replies.lock().unwrap().insert(index, reply).is_none(), "request {index} was answered twice");
        Ok(())
    }

    fn recall(&self, key: &str) -> Option<String> {
        self.notes.lock().unwrap().get(key).cloned()
    }

    fn remember(&self, key: &str, value: Option<&str>) -> Result<(), Halt> {
        let mut notes = self.notes.lock().unwrap();
        match value {
            Some(value) if self.crash_at.is_some_and(|text| value.contains(text)) => return Err(Halt("crash".into())),
            Some(value) => notes.insert(key.to_owned(), value.to_owned()),
            None => notes.remove(key),
        };
        Ok(())
    }

    fn status(&self, text: &str) {
        self.statuses.lock().unwrap().push(text.to_owned());
        self.stop.fetch_or(self.stop_at.is_some_and(|start| text.starts_with(start)), Ordering::SeqCst);
    }
}

pub fn request(number: usize) -> Request {
    Request {
        id: format!("r{number}"),
        messages: vec![Message::new(Role::User, format!("task {number}"))],
        seed: u64::MAX,
        ..Request::default()
    }
}

pub fn requests(count: usize) -> Vec<Request> {
    (0..count).map(request).collect()
}

/// Points a hosted provider at `mock`.
pub fn options(mock: &Mock) -> Options {
    let settings = ModelSettings {
        base_url: Some(format!("{}/v1", mock.url)),
        api_key_env: Some(KEY_VARIABLE.to_owned()),
        retries: Some(1),
        poll_seconds: Some(0.01),
        ..ModelSettings::default()
    };
    Options { settings, ..Options::default() }
}

/// What becomes of a single request.
pub fn ask(spec: &str, options: &Options, request: Request) -> Result<Reply, String> {
    let notebook = Notebook::default();
    notebook.ask(spec, options, &[request]).unwrap();
    notebook.reply(0)
}
