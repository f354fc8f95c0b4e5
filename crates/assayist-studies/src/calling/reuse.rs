//! Replies that need not be bought: those that ended under a lower token limit, those of the same study in another
//! folder, and those in the cache.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use assayist_core::{Finish, Reply, Request, Usage};
use assayist_store::{ReplyCache, Store};

use crate::settings::Subject;

/// A run of the same study with other models, fewer samples or a lower token limit.
pub struct EarlierRun {
    pub store: Store,
    /// The models that are still what they were then.
    pub models: BTreeSet<String>,
}

#[derive(Default)]
pub struct Reuse {
    /// The values of `max_tokens` that each model has been asked with.
    limits: BTreeMap<String, BTreeSet<u32>>,
    earlier: Vec<EarlierRun>,
    /// With the hash of each model's files, which no request's id includes.
    cache: Option<(ReplyCache, BTreeMap<String, String>)>,
}

impl Reuse {
    pub fn new(own: &Store) -> Result<Self> {
        let mut reuse = Self::default();
        reuse.note_limits(own)?;
        Ok(reuse)
    }

    fn note_limits(&mut self, store: &Store) -> Result<()> {
        for (model, limit) in store.token_limits()? {
            self.limits.entry(model).or_default().insert(limit);
        }
        Ok(())
    }

    pub fn add_run(&mut self, run: EarlierRun) -> Result<()> {
        self.note_limits(&run.store)?;
        self.earlier.push(run);
        Ok(())
    }

    pub fn open_cache(&mut self, dir: &Path, sources: BTreeMap<String, String>) -> Result<()> {
        self.cache = Some((ReplyCache::open(dir)?, sources));
        Ok(())
    }

    fn cache_entry(&self, subject: &Subject, request: &Request) -> Option<(&ReplyCache, String)> {
        let (cache, sources) = self.cache.as_ref()?;
        Some((cache, request.id.clone() + sources.get(&subject.key).map_or("", String::as_str)))
    }

    pub fn keep(&self, subject: &Subject, request: &Request, reply: &Reply) -> Result<()> {
        self.cache_entry(subject, request).map_or(Ok(()), |(cache, key)| cache.put(&key, reply))
    }

    /// A reply to a request that `own` has none for, at no cost, and where it is from.
    ///
    /// A request whose reply was cut off takes that one's seed, so that a server which honours seeds writes the same reply
    /// to its end. A fresh draw would favour short replies.
    pub fn find(&self, own: &Store, subject: &Subject, request: &mut Request) -> Result<Option<(Reply, PathBuf)>> {
        let earlier =
            self.earlier.iter().filter(|run| run.models.contains(&subject.key) && !subject.spec.is_recording());
        let stores: Vec<&Store> = [own].into_iter().chain(earlier.map(|run| &run.store)).collect();
        let most = request.sampling.max_tokens;
        'limits: for &limit in self.limits.get(&subject.key).into_iter().flat_map(|limits| limits.range(..=most).rev())
        {
            let id = subject.id_under_limit(request, limit);
            for store in &stores {
                let Some(mut reply) = store.reply(&id)? else { continue };
                if limit < most && subject.spec.agent().is_none() && Finish::is_token_limit(&reply.finish_reason) {
                    request.seed = store.request(&id)?.map_or(request.seed, |cut| cut.seed);
                    break 'limits;
                }
                reply.usage = Usage { cost: Some(0.0), ..Usage::default() };
                reply.sent["carried_from"] = id.into();
                return Ok(Some((reply, store.dir().to_owned())));
            }
        }
        let Some((cache, key)) = self.cache_entry(subject, request) else { return Ok(None) };
        Ok(cache.get(&key)?.map(|mut reply| {
            reply.usage.cost = Some(0.0);
            (reply, "the cache".into())
        }))
    }
}
