//! tasks -> variants -> replies -> code -> evidence -> report

mod assignment;
mod examine;
mod finish;
mod record;
mod selection;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use assayist_core::Halt;
use assayist_grade::Grader;
use assayist_ground::Resolver;
use assayist_store::{Purpose, Store};
use assayist_tasks::{Shard, TaskSet};

pub use self::assignment::Assignment;
pub use self::finish::{Ending, shard_caveat, write_html};
pub use self::record::Record;
use self::selection::Selection;
use crate::calling::{Caller, Confinement, Mode, Order};
use crate::grading::GradeOptions;
use crate::settings::{Identity, Settings, Subject};
use crate::studies::{Plain, Study, StudyName};

/// How a run is carried out here, as against what it is.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    pub out: Option<PathBuf>,
    pub shard: Option<Shard>,
    pub dry_run: bool,
    pub allow_unsafe: bool,
}

pub struct Run {
    pub caller: Caller,
    pub resolver: Resolver,
    subjects: Vec<Subject>,
    selection: Selection,
    shard: Option<Shard>,
    allow_unsafe: bool,
    grader: OnceLock<Result<Grader, Halt>>,
}

fn study_of(name: Option<StudyName>) -> &'static dyn Study {
    name.map_or(&Plain, StudyName::study)
}

impl Run {
    /// Starts a run, or resumes the one in its folder. Nothing is written before the input is known to be good.
    pub fn start(mut settings: Settings, launch: &Launch) -> Result<Self> {
        let selection = Selection::open(&settings)?;
        let confinement = Confinement { denied: selection.files(), allow_unsafe: launch.allow_unsafe };
        let identity = Identity::of(&settings, selection.hashes())?;
        if !launch.dry_run {
            Caller::check_models(&settings, &confinement)?;
        }
        let dir = launch.out.clone().unwrap_or_else(|| selection.default_folder(&identity, launch.shard));
        let store = if launch.dry_run { Store::scratch_copy(&dir)? } else { Store::create(&dir)? };
        if let Some(stored) = Record::read(&store)? {
            if let Some(change) = stored.conflict_with(&identity, launch.shard) {
                bail!(
                    "{} holds another study: {change}. On resume you may add models and samples, and change \
                     the budget and how requests are sent: undo the change, or choose another --out",
                    dir.display()
                );
            }
            stored.put_known_models_first(&mut settings);
        }
        Record::new(&settings, identity, &selection, launch.shard).write(&store)?;
        let mode = if launch.dry_run { Mode::DryRun } else { Mode::Live };
        Self::new(Caller::new(store, settings, mode, confinement)?, selection, launch.shard, launch.allow_unsafe)
    }

    /// The folder and the identity that the run would have.
    pub fn locate(settings: &Settings, launch: &Launch) -> Result<(PathBuf, Identity)> {
        let selection = Selection::open(settings)?;
        let identity = Identity::of(settings, selection.hashes())?;
        Ok((launch.out.clone().unwrap_or_else(|| selection.default_folder(&identity, launch.shard)), identity))
    }

    /// Opens a stored run with the settings that made it, after `adjust` has had its say.
    pub fn reopen(dir: &Path, mode: Mode, allow_unsafe: bool, adjust: impl FnOnce(&mut Settings)) -> Result<Self> {
        let store = Store::reopen(dir)?;
        let record = Record::read(&store)?.with_context(|| format!("{} holds no run", dir.display()))?;
        let (shard, mut settings) = (record.shard()?, record.settings.clone());
        adjust(&mut settings);
        let selection = Selection::open(&settings).context("cannot open the tasks of this run")?;
        if let Some(change) = record.identity.task_conflict(&selection.hashes()) {
            bail!("the replies in {} are to other tasks: {change}", dir.display());
        }
        let confinement = Confinement { denied: selection.files(), allow_unsafe };
        Self::new(Caller::new(store, settings, mode, confinement)?, selection, shard, allow_unsafe)
    }

    fn new(caller: Caller, selection: Selection, shard: Option<Shard>, allow_unsafe: bool) -> Result<Self> {
        Ok(Self {
            subjects: caller.settings.subjects()?,
            resolver: Resolver::new(&caller.settings.hallucination.grounding)?,
            caller,
            selection,
            shard,
            allow_unsafe,
            grader: OnceLock::new(),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.caller.settings
    }

    pub fn store(&self) -> &Store {
        &self.caller.store
    }

    pub fn task_set(&self, name: &str) -> Result<&TaskSet> {
        self.selection.get(name).with_context(|| format!("the run has no task set `{name}`"))
    }

    /// Started on first use, since some studies run no code.
    pub fn grader(&self) -> Result<&Grader> {
        let grader = self.grader.get_or_init(|| {
            let grading = &self.settings().grading;
            let defaults = GradeOptions::default();
            let options = GradeOptions {
                jobs: self.jobs(),
                timeout: grading.timeout,
                memory: grading.memory_mib.map_or(defaults.memory, |mib| mib.saturating_mul(1 << 20)),
                unsafe_no_sandbox: self.allow_unsafe,
                ..defaults
            };
            Grader::new(options.for_runner())
        });
        Ok(grader.as_ref().map_err(Halt::clone)?)
    }

    pub fn jobs(&self) -> usize {
        self.settings().grading.jobs.unwrap_or_else(|| GradeOptions::default().jobs)
    }

    /// Does whatever the run's folder does not hold yet.
    pub fn execute(&self) -> Result<()> {
        if self.caller.mode == Mode::Live && self.selection.runs_code() {
            // A broken sandbox is found before any reply is paid for.
            self.grader()?;
        }
        self.caller.fill(Purpose::Subject, self.plan()?)?;
        if self.caller.mode == Mode::DryRun {
            return Ok(());
        }
        self.examine_new()?;
        self.follow_up()
    }

    /// Stores the samples of every study, and returns the requests that they wait for.
    fn plan(&self) -> Result<Vec<Order<'_>>> {
        let mut orders: Vec<_> = self.subjects.iter().map(|subject| Order::new(subject, Vec::new())).collect();
        let mut samples = Vec::new();
        for (study, set) in self.selection.pairs() {
            for assignment in study_of(study).plan(self, set)? {
                for order in &mut orders {
                    for repeat in 0..self.settings().samples {
                        let (request, shares) = assignment.put_to(order.subject, repeat, study, set);
                        order.requests.push(request);
                        samples.extend(shares);
                    }
                }
            }
        }
        self.store().plan(&samples)?;
        Ok(orders)
    }

    /// Recomputes the evidence from the stored replies.
    pub fn regrade(&self) -> Result<()> {
        self.examine(self.store().calls_to_examine(None)?)?;
        self.follow_up()
    }

    fn follow_up(&self) -> Result<()> {
        for name in StudyName::ALL {
            if !crate::interrupt::requested() {
                name.study().follow_up(self)?;
            }
        }
        Ok(())
    }
}
