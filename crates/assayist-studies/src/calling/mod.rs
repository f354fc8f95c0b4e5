//! The one way to a model. A reply is bought once, and committed before anything reads it.

mod budget;
mod estimate;
mod ledger;
mod reuse;
mod threads;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Result, ensure};
use assayist_core::{Halt, Model, Reply, Request};
use assayist_store::{Call, Purpose, Store};

use self::budget::Budget;
use self::estimate::Estimates;
use self::ledger::StoreLedger;
pub(crate) use self::ledger::note_key;
pub use self::reuse::EarlierRun;
use self::reuse::Reuse;
use crate::interrupt;
use crate::progress::Progress;
use crate::settings::{Settings, Subject};

/// What happens to a request that has no stored reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Live,
    /// It is counted and priced.
    DryRun,
    /// Nothing: only stored replies are used.
    Offline,
}

/// What an agent may do on this machine.
#[derive(Debug, Clone, Default)]
pub struct Confinement {
    /// Task files and the like, beside the run folder and our caches.
    pub denied: Vec<PathBuf>,
    pub allow_unsafe: bool,
}

/// Requests to one model.
pub struct Order<'a> {
    pub subject: &'a Subject,
    pub requests: Vec<Request>,
    /// The call that each request follows up, by the request's id.
    pub parents: HashMap<String, String>,
}

impl<'a> Order<'a> {
    pub fn new(subject: &'a Subject, requests: Vec<Request>) -> Self {
        Self { subject, requests, parents: HashMap::new() }
    }
}

pub struct Caller {
    pub store: Store,
    pub settings: Settings,
    pub mode: Mode,
    confinement: Confinement,
    reuse: Reuse,
    budget: Mutex<Budget>,
    out_of_budget: AtomicBool,
    estimates: Mutex<Estimates>,
    /// One embedded model is in memory, and at work, at a time.
    embedded: Mutex<Option<(String, Box<dyn Model>)>>,
    halt: OnceLock<Halt>,
    failures: AtomicUsize,
    first_failure: OnceLock<String>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Caller {
    pub fn new(store: Store, settings: Settings, mode: Mode, mut confinement: Confinement) -> Result<Self> {
        let cache_dir = assayist_io::cache_dir()?;
        let mut reuse = Reuse::new(&store)?;
        if settings.cache && mode != Mode::Offline {
            reuse.open_cache(&cache_dir, settings.source_hashes()?)?;
        }
        confinement.denied.extend([cache_dir, store.dir().to_owned()]);
        let everyone = settings.everyone()?;
        for subject in everyone.iter().filter(|subject| subject.entry.price.is_some()) {
            store.price_replies(&subject.key, |request, reply| budget::price_of(subject, request, reply))?;
        }
        Ok(Self {
            budget: Mutex::new(Budget::resume(settings.max_cost, &store, &everyone)?),
            store,
            settings,
            mode,
            confinement,
            reuse,
            out_of_budget: AtomicBool::new(false),
            estimates: Mutex::default(),
            embedded: Mutex::default(),
            halt: OnceLock::new(),
            failures: AtomicUsize::new(0),
            first_failure: OnceLock::new(),
        })
    }

    /// Lets a run of the same study answer what it can.
    pub fn borrow_from(&mut self, run: EarlierRun) -> Result<()> {
        self.reuse.add_run(run)
    }

    /// The budget is the study's, and this is one of its `shards`.
    pub fn divide_budget(&self, shards: usize) {
        lock(&self.budget).divide(shards);
    }

    /// For a command without a run folder. Its calls are kept in the cache folder, under a name made from `job`,
    /// so that a command that was cut short does not buy them again. [`Caller::discard`] removes them.
    pub fn for_job(job: &[&str], settings: Settings) -> Result<Self> {
        Self::check_models(&settings, &Confinement::default())?;
        let dir = assayist_io::cache_dir()?.join("unfinished").join(assayist_core::content::id(job));
        Self::new(Store::create(&dir)?, settings, Mode::Live, Confinement::default())
    }

    /// Removes the calls of a job whose output is safely written.
    pub fn discard(self) -> Result<()> {
        let dir = self.store.dir().to_owned();
        drop(self);
        Ok(std::fs::remove_dir_all(dir)?)
    }

    /// Finds a missing key, program or price before any work is done.
    pub fn check_models(settings: &Settings, confinement: &Confinement) -> Result<()> {
        let everyone = settings.everyone()?;
        assayist_models::check_keys(everyone.iter().map(|subject| (&subject.spec, &subject.entry.provider)))?;
        for subject in &everyone {
            open_model(subject, settings, confinement)?;
            ensure!(
                settings.max_cost.is_none() || budget::can_be_costed(subject),
                "--max-cost needs the price of {key}: in the study file, under [model.\"{key}\"], \
                 set price = {{ input = ..., output = ... }} in US dollars for a million tokens",
                key = subject.key
            );
        }
        ensure!(
            !settings.batch || everyone.iter().any(|subject| subject.spec.supports_batch()),
            "--batch needs an openai: or anthropic: model"
        );
        Ok(())
    }

    /// The reply to each request; `None` where the call failed, or was not made.
    pub fn ask(&self, purpose: Purpose, order: Order<'_>) -> Result<Vec<Option<Reply>>> {
        let ids: Vec<String> = order.requests.iter().map(|request| request.id.clone()).collect();
        self.fill(purpose, vec![order])?;
        ids.iter().map(|id| self.store.reply(id)).collect()
    }

    /// Gets the missing replies into the store, from all the models side by side.
    pub fn fill(&self, purpose: Purpose, mut orders: Vec<Order<'_>>) -> Result<()> {
        if self.mode == Mode::Offline {
            return Ok(());
        }
        self.leave_out_answered(purpose, &mut orders)?;
        orders.retain(|order| !order.requests.is_empty());
        if self.mode == Mode::DryRun {
            orders.iter().for_each(|order| lock(&self.estimates).add(purpose, order, self.settings.batch));
            return Ok(());
        }
        if orders.is_empty() || self.stopping() {
            return Ok(());
        }
        let total = orders.iter().map(|order| order.requests.len() as u64).sum();
        let progress = Progress::new(&format!("asking ({})", purpose.id()), Some(total));
        // The budget holds back the most that each open request can cost. Real costs are lower, so what
        // it refused is offered again, until a round gets nothing through.
        while !orders.is_empty() && !self.stopping() {
            let ledgers = orders.iter().map(|order| StoreLedger::new(self, purpose, order, &progress));
            let ledgers = ledgers.collect::<Result<Vec<_>, _>>()?;
            threads::join_all(ledgers.iter().map(|ledger| || self.work_through(ledger)))?;
            let answered = ledgers.into_iter().map(StoreLedger::close).collect::<Result<Vec<_>, _>>()?;
            let refused = lock(&self.budget).take_refusal();
            let Some(refusal) = refused else { break };
            if !answered.iter().flatten().any(|&answered| answered) {
                self.out_of_budget.store(self.halt.set(refusal).is_ok(), Ordering::Relaxed);
            }
            for (order, answered) in orders.iter_mut().zip(answered) {
                let mut answered = answered.into_iter();
                order.requests.retain(|_| answered.next() == Some(false));
            }
            orders.retain(|order| !order.requests.is_empty());
        }
        Ok(())
    }

    /// Leaves each order the requests that no stored reply answers, and says where the subjects' other replies are from.
    fn leave_out_answered(&self, purpose: Purpose, orders: &mut [Order<'_>]) -> Result<()> {
        let (mut seen, mut reused) = (HashSet::new(), BTreeMap::<PathBuf, usize>::new());
        for order in orders {
            for mut request in std::mem::take(&mut order.requests) {
                if !seen.insert(request.id.clone()) {
                    continue;
                }
                if self.store.has_reply(&request.id)? {
                    *reused.entry(self.store.dir().to_owned()).or_default() += 1;
                } else if let Some((reply, source)) = self.reuse.find(&self.store, order.subject, &mut request)? {
                    self.record(purpose, order, &request, Ok(&reply))?;
                    *reused.entry(source).or_default() += 1;
                } else {
                    order.requests.push(request);
                }
            }
        }
        if purpose == Purpose::Subject && !reused.is_empty() {
            let sources: Vec<_> =
                reused.iter().map(|(source, count)| format!("{count} from {}", source.display())).collect();
            say!("Reusing stored replies: {}. If the model has changed since, choose a new --out.", sources.join(", "));
        }
        Ok(())
    }

    fn record(
        &self,
        purpose: Purpose,
        order: &Order<'_>,
        request: &Request,
        reply: Result<&Reply, &str>,
    ) -> Result<()> {
        let parent = order.parents.get(&request.id).map(String::as_str);
        self.store.record_call(&Call { purpose, parent, model: &order.subject.key, request, reply })
    }

    fn work_through(&self, ledger: &StoreLedger<'_>) -> Result<()> {
        let Order { subject, requests, .. } = ledger.order;
        let open = || open_model(subject, &self.settings, &self.confinement);
        let outcome = if subject.spec.local().is_some() {
            let mut embedded = lock(&self.embedded);
            let model = match embedded.take().filter(|(key, _)| *key == subject.key) {
                Some((_, model)) => model,
                None => open()?,
            };
            embedded.insert((subject.key.clone(), model)).1.answer(requests, ledger)
        } else {
            open()?.answer(requests, ledger)
        };
        if let Err(halt) = outcome {
            let _ = self.halt.set(halt);
        }
        Ok(())
    }

    /// Frees the embedded model's weights.
    #[cfg(feature = "local")]
    pub fn unload(&self) {
        *lock(&self.embedded) = None;
    }

    pub fn stopping(&self) -> bool {
        interrupt::requested() || self.halt.get().is_some()
    }

    /// Whether the same command would get no further.
    pub fn is_out_of_budget(&self) -> bool {
        self.out_of_budget.load(Ordering::Relaxed)
    }

    /// Why some requests are without a reply.
    pub fn shortfall(&self) -> Option<String> {
        let failures = self.failures.load(Ordering::Relaxed);
        let failed =
            self.first_failure.get().map(|first| format!("{failures} of the requests failed; the first: {first}"));
        self.halt.get().map(Halt::to_string).or(failed)
    }

    /// What a dry run would have asked, and at what price.
    pub fn estimates(&self) -> String {
        lock(&self.estimates).to_string()
    }
}

fn open_model(subject: &Subject, settings: &Settings, confinement: &Confinement) -> Result<Box<dyn Model>> {
    if let Some(source) = subject.spec.local() {
        let completion = subject.entry.provider.completion;
        ensure!(
            subject.entry.provider == assayist_models::ModelSettings { completion, ..Default::default() },
            "{} runs inside assayist, so of the `provider` settings it takes only `completion`; remove the others",
            subject.key
        );
        return open_embedded(source, completion);
    }
    let options = assayist_models::Options {
        concurrency: settings.concurrency,
        batch: settings.batch && subject.spec.supports_batch(),
        settings: subject.entry.provider.clone(),
        agents: settings.agent.clone(),
        denied: confinement.denied.clone(),
        allow_unsafe: confinement.allow_unsafe,
    };
    assayist_models::open(&subject.secret_spec, &options)
}

#[cfg(feature = "local")]
fn open_embedded(source: &str, completion: bool) -> Result<Box<dyn Model>> {
    Ok(Box::new(assayist_local::LocalModel::open(source)?.completion(completion)))
}

#[cfg(not(feature = "local"))]
fn open_embedded(source: &str, _: bool) -> Result<Box<dyn Model>> {
    anyhow::bail!(
        "this slim build cannot run local:{source}: name another --model, or install with the default features"
    )
}
