//! Takes each sample through extraction, its tests and the analysers, many at once and in bounded memory.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use anyhow::Result;
use assayist_core::{Evidence, Halt, Outcome, Tests, Verdict};
use assayist_grade::{Grader, Options};
use assayist_ground::Resolver;
use assayist_repository::Tester;

use crate::analysers::ANALYSERS;
use crate::methods::{Served, Toolkit, serve};
use crate::{Answer, Sample, ordered};

/// Holds what is costly to start: the sandbox's warm interpreters, and the tables of names. Threads share one.
pub struct Examiner {
    pub resolver: Resolver,
    pub(crate) options: Options,
    grader: OnceLock<Result<Grader, Halt>>,
    pub(crate) tester: OnceLock<Result<Tester, Halt>>,
    pub(crate) spring: OnceLock<Result<Toolkit, Halt>>,
}

impl Examiner {
    pub fn new(options: Options, grounding: &assayist_ground::Options) -> Result<Self> {
        let options = Options { jobs: options.jobs.max(1), cache_dir: assayist_io::cache_dir().ok(), ..options };
        Ok(Self {
            resolver: Resolver::new(grounding)?,
            options,
            grader: OnceLock::new(),
            tester: OnceLock::new(),
            spring: OnceLock::new(),
        })
    }

    /// Differs between releases whose evidence can differ.
    pub fn version() -> String {
        format!("evidence:{},tables:{}", Evidence::VERSION, assayist_ground::VERSION)
    }

    /// Started on first use, since some samples run no code.
    pub fn grader(&self) -> Result<&Grader> {
        Ok(self.grader.get_or_init(|| Grader::new(self.options.clone())).as_ref().map_err(Halt::clone)?)
    }

    /// Ends the programs under test. Their samples, and all later ones, get a harness error.
    pub fn stop(&self) {
        self.grader.get().into_iter().flatten().for_each(Grader::stop);
    }

    /// The toolchains that were used so far, and the isolation.
    pub fn toolchains(&self) -> BTreeMap<String, String> {
        let graders = self.grader.get().into_iter().flatten().flat_map(Grader::versions);
        let graders = self.tester.get().into_iter().flatten().flat_map(Tester::versions).chain(graders);
        graders.chain(self.spring.get().into_iter().flatten().flat_map(Toolkit::versions)).collect()
    }

    /// Hands each sample's evidence to `deliver`, in the order of `samples` and with whatever came beside the sample.
    /// The first error ends it.
    pub fn examine<'a, T: Send>(
        &self,
        samples: impl Iterator<Item = Result<(Sample<'a>, T)>> + Send,
        mut deliver: impl FnMut(T, Evidence) -> Result<()> + Send,
    ) -> Result<()> {
        let work = |(sample, tag, served): (Sample, T, Option<Served>)| Ok((tag, self.evidence(&sample, served)?));
        self.in_parallel(serve(self, samples), work, |(tag, evidence)| deliver(tag, evidence))
    }

    /// Examines one sample on this thread.
    pub fn examine_one(&self, sample: &Sample<'_>) -> Result<Evidence> {
        self.evidence(sample, None)
    }

    /// Does other work that runs code, on as many threads as samples get.
    pub fn in_parallel<I, T: Send>(
        &self,
        items: impl Iterator<Item = Result<I>> + Send,
        work: impl Fn(I) -> Result<T> + Sync,
        deliver: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        ordered::for_each(items, self.options.jobs, work, deliver)
    }

    fn evidence(&self, sample: &Sample<'_>, served: Option<Served>) -> Result<Evidence> {
        let mut evidence = Evidence { submission: sample.submission(self.options.compat), ..Evidence::default() };
        let verdict = match &sample.answer {
            Answer::Missing => {
                evidence.verdict = Some(Verdict::new(Outcome::ProviderError, "there was no reply"));
                return Ok(evidence);
            }
            Answer::Method(share) => share.test(self, sample, served, &mut evidence)?,
            _ => self.test(sample, &mut evidence)?,
        };
        evidence.verdict = verdict.map(|verdict| verdict.after(sample.finish));
        for analyse in ANALYSERS {
            analyse(self, sample, &mut evidence);
        }
        Ok(evidence)
    }

    /// `None` for a task without tests.
    pub(crate) fn test(&self, sample: &Sample<'_>, evidence: &mut Evidence) -> Result<Option<Verdict>> {
        let tests = sample.tests()?;
        if let Tests::Repository(repository) = &*tests {
            return self.test_change(repository, &sample.answer, evidence).map(Some);
        }
        Ok(match &evidence.submission {
            _ if *tests == Tests::None => None,
            Some(submission) => {
                let terms = sample.terms.unwrap_or(self.options.terms());
                Some(self.grader()?.grade_on(terms, &sample.task, &tests, submission))
            }
            None => {
                let mut verdict = Verdict::new(Outcome::NoCode, "the sample holds no code");
                verdict.base_passed = matches!(*tests, Tests::Inputs { .. }).then_some(false);
                Some(verdict)
            }
        })
    }
}
