//! Grades changes, and remembers what is costly: each task's survey, and its dependencies.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow};
use assayist_core::{Change, Evidence, Outcome, Repository, TestRun, Verdict, content};
use assayist_grade::Options;
use assayist_io::{Output, Temporary};
use assayist_sandbox::Sandbox;

use crate::expected::Own;
use crate::restore::Tree;
use crate::setup::Installed;
use crate::toolchains::Toolchains;
use crate::{Survey, TestPaths};

type Slot<T> = Arc<OnceLock<Result<Arc<T>, String>>>;

/// Values that are made once for each id, while other threads that want the same one wait.
pub(crate) struct Memo<T>(Mutex<HashMap<String, Slot<T>>>);

impl<T> Memo<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get_or_make(&self, id: &str, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let slot = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(id.to_owned()).or_default());
        let made = slot.get_or_init(|| make().map(Arc::new).map_err(|error| format!("{error:#}")));
        made.clone().map_err(|message| anyhow!(message))
    }
}

/// Threads share one.
pub struct Tester {
    pub(crate) sandbox: Sandbox,
    pub(crate) options: Options,
    pub(crate) toolchains: Toolchains,
    pub(crate) cache: PathBuf,
    pub(crate) installed: Memo<Installed>,
    pub(crate) warming: Mutex<()>,
    surveys: Memo<Survey>,
    /// Stands in where the user has no cache folder.
    _temporary_cache: Temporary,
}

impl Tester {
    pub fn new(sandbox: &Sandbox, options: &Options) -> Result<Self> {
        let temporary = Temporary::folder("assayist-repositories-")?;
        let kept = options.cache_dir.as_ref().map(|folder| folder.join("repositories"));
        let kept = kept.filter(|folder| std::fs::create_dir_all(folder.join("surveys")).is_ok());
        Ok(Self {
            sandbox: sandbox.clone(),
            options: options.clone(),
            toolchains: Toolchains::new()?,
            cache: kept.unwrap_or_else(|| temporary.path().to_owned()).canonicalize()?,
            installed: Memo::new(),
            warming: Mutex::default(),
            surveys: Memo::new(),
            _temporary_cache: temporary,
        })
    }

    /// The toolchains that were used so far.
    pub fn versions(&self) -> BTreeMap<String, String> {
        self.toolchains.versions().collect()
    }

    /// Installs the task's dependencies and runs its reference and its untouched state, unless that has been done.
    /// The error says why no change to the task can be graded.
    pub fn survey(&self, repository: &Repository) -> Result<Arc<Survey>> {
        let setting = format!("{} {:?} {}", Evidence::VERSION, self.options.timeout, self.sandbox.summary());
        let tools = self.toolchains.needed_by(repository).id();
        let id = content::id(&[&repository.id(), &tools, &Toolchains::support_id(), &setting]);
        self.surveys.get_or_make(&id, || {
            let path = self.cache.join("surveys").join(format!("{id}.json"));
            if let Some(survey) = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
                return Ok(survey);
            }
            let survey = self.survey_afresh(repository)?;
            // Only a passing reference shows that the machine has all that the tests need.
            if survey.reference.as_ref().is_some_and(|state| state.verdict.outcome == Outcome::Passed) {
                let keep = || {
                    let mut out = Output::create(Some(&path))?;
                    out.write_all(&serde_json::to_vec(&survey)?)?;
                    out.finish()
                };
                // A cache that cannot be written only costs time.
                let _: Result<_> = keep();
            }
            Ok(survey)
        })
    }

    /// Blocks until the verdict is known. `change` comes from [`crate::from_files`] or [`crate::from_patch`].
    pub fn grade(&self, repository: &Repository, change: &Change) -> (Verdict, TestRun) {
        let (verdict, mut run) = self.test(repository, change);
        let shows_tests =
            TestPaths::new(&repository.tests).is_ok_and(|tests| repository.files.keys().any(|path| tests.holds(path)));
        run.shown_passed = match verdict.outcome.passed() {
            _ if !shows_tests => None,
            // A withheld test may replace a shown one or keep it from being built, so only a run without them can tell.
            Some(false) if !repository.withheld.is_empty() => {
                let shown = Repository { withheld: BTreeMap::new(), ..repository.clone() };
                self.test(&shown, change).0.outcome.passed()
            }
            passed => passed,
        };
        (verdict, run)
    }

    fn test(&self, repository: &Repository, change: &Change) -> (Verdict, TestRun) {
        let mut run = TestRun::default();
        let mut attempt = || -> Result<Verdict> {
            let survey = self.survey(repository).inspect_err(|cause| run.known_issue = Some(cause.to_string()))?;
            (run.expected, run.known_issue) = (survey.expected_tests(), survey.known_issue.clone());
            let Tree { files, restored } = match Tree::changed(repository, change) {
                Ok(tree) => tree,
                Err(cause) => {
                    return Ok(Verdict::new(Outcome::NoCode, format!("the change cannot be applied: {cause}")));
                }
            };
            let seconds = self.seconds(repository, survey.reference.as_ref().map(|state| state.seconds));
            let trial = self.trial(repository, &files, None, seconds)?;
            let own = Own { files: &Tree::untouched(repository)?.files, tested: &files };
            let (verdict, passed) = survey.expected.judge(&trial, &own);
            (run.passed, run.restored) = (passed, restored);
            Ok(verdict)
        };
        let verdict = attempt().unwrap_or_else(|error| Verdict::new(Outcome::HarnessError, format!("{error:#}")));
        (verdict, run)
    }
}
