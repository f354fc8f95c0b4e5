//! A run: from its settings to a folder of replies, their evidence and a report. Doing it again does what is missing.

mod assignment;
mod earlier_suite;
mod examine;
mod finish;
mod record;
mod resume;
mod selection;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use assayist_examine::Examiner;
use assayist_store::{Purpose, Store};
use assayist_tasks::{Shard, TaskSet};

pub use self::assignment::Assignment;
pub use self::finish::{Finished, shard_caveat, write_html};
pub use self::record::StudyRecord;
pub use self::resume::ModelsLeftOut;
use self::selection::Selection;
pub(crate) use self::selection::tasks_of;
use crate::calling::{Caller, Confinement, Mode, Order};
use crate::plain::Plain;
use crate::settings::{Identity, Settings, Subject};
use crate::{Study, StudyName};

/// How a run is carried out here, as against what it is.
#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub out: Option<PathBuf>,
    /// The whole study's folder, where `out` is a shard's and the user named none.
    pub default_folder: Option<PathBuf>,
    pub shard: Option<Shard>,
    pub dry_run: bool,
    pub allow_unsafe: bool,
}

pub struct Run {
    pub caller: Caller,
    pub examiner: Examiner,
    subjects: Vec<Subject>,
    selection: Selection,
    shard: Option<Shard>,
}

fn study_of(name: Option<StudyName>) -> &'static dyn Study {
    name.map_or(&Plain, StudyName::study)
}

impl Run {
    /// Starts a run, or resumes the one in its folder. Nothing is written before the input is known to be good.
    pub fn start(settings: Settings, options: &RunOptions) -> Result<Self> {
        let mut settings = resume::with_stored_studies(settings, options);
        let selection = Selection::of_run(&settings, options)?;
        let confinement = Confinement { denied: selection.files(), allow_unsafe: options.allow_unsafe };
        let identity = Identity::of(&settings, selection.hashes())?;
        if !options.dry_run {
            Caller::check_models(&settings, &confinement)?;
        }
        let dir = options.out.clone().unwrap_or_else(|| selection.default_folder(&identity, options.shard));
        if !Store::exists(&dir) {
            selection.check_use(&settings)?;
            settings.check_samples_differ()?;
        }
        settings.robustness.mutants.iter().for_each(|file| assayist_io::note_input(file));
        let store = if options.dry_run { Store::scratch_copy(&dir)? } else { Store::create(&dir)? };
        if let Some(stored) = StudyRecord::read(&store)? {
            stored.check_resume(&store, &settings, &identity, &selection, options.shard)?;
            stored.put_known_models_first(&mut settings);
        }
        store.note_inputs()?;
        let default_folder = if options.out.is_none() { Some(&dir) } else { options.default_folder.as_ref() };
        let earlier = default_folder.map_or(Ok(Vec::new()), |dir| resume::earlier_runs(dir, &settings, &identity))?;
        StudyRecord::new(&settings, identity, &selection, options.shard).write(&store)?;
        let mode = if options.dry_run { Mode::DryRun } else { Mode::Live };
        let mut caller = Caller::new(store, settings, mode, confinement)?;
        earlier.into_iter().try_for_each(|run| caller.borrow_from(run))?;
        Self::new(caller, selection, options.shard, options.allow_unsafe)
    }

    /// The folder and the identity that the run would have.
    pub fn locate(settings: &Settings, options: &RunOptions) -> Result<(PathBuf, Identity)> {
        let settings = &resume::with_stored_studies(settings.clone(), options);
        settings.check_samples_differ()?;
        let selection = Selection::of_run(settings, options)?;
        let identity = Identity::of(settings, selection.hashes())?;
        Ok((options.out.clone().unwrap_or_else(|| selection.default_folder(&identity, options.shard)), identity))
    }

    /// Opens a stored run with the settings that made it, after `adjust` has had its say.
    pub fn reopen(dir: &Path, mode: Mode, allow_unsafe: bool, adjust: impl FnOnce(&mut Settings)) -> Result<Self> {
        let store = Store::reopen(dir)?;
        let record = StudyRecord::read(&store)?.with_context(|| format!("{} holds no run", dir.display()))?;
        let (shard, mut settings) = (record.shard()?, record.settings.clone());
        adjust(&mut settings);
        let mut selection = Selection::open(&settings).context("cannot open the tasks of this run")?;
        selection.keep_to_stored_suite(&store)?;
        if let Some(change) = record.identity.task_conflict(&selection.hashes()) {
            bail!("the replies in {} are to other tasks: {change}", dir.display());
        }
        let confinement = Confinement { denied: selection.files(), allow_unsafe };
        Self::new(Caller::new(store, settings, mode, confinement)?, selection, shard, allow_unsafe)
    }

    fn new(caller: Caller, selection: Selection, shard: Option<Shard>, allow_unsafe: bool) -> Result<Self> {
        caller.divide_budget(shard.map_or(1, Shard::count));
        let (settings, defaults) = (&caller.settings, assayist_grade::Options::default());
        let grading = assayist_grade::Options {
            jobs: settings.grading.jobs.unwrap_or(defaults.jobs),
            timeout: settings.grading.timeout,
            memory: settings.grading.memory_mib.map_or(defaults.memory, |mib| mib.saturating_mul(1 << 20)),
            allow_unsafe,
            ..defaults
        };
        let examiner = Examiner::new(grading, &settings.hallucination.grounding)?;
        Ok(Self { subjects: settings.subjects()?, examiner, caller, selection, shard })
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

    /// Does whatever the run's folder does not hold yet.
    pub fn execute(&self) -> Result<()> {
        if self.caller.mode == Mode::Live && self.selection.runs_code() {
            // A broken sandbox is found before any reply is paid for.
            self.examiner.grader()?;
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
