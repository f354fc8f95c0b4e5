//! From stored replies to evidence. No model is called here.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use assayist_core::{Evidence, Outcome, Reply, Submission, Task, Tests, Verdict, is_cut_off};
use assayist_grade::Grader;
use assayist_store::{Answered, Exhibit, Extracted, Sample};
use assayist_syntax::{Source, assemble};

use super::assignment::solution_file;
use super::{Run, study_of};
use crate::interrupt;
use crate::progress::Progress;
use crate::studies::StudyName;

/// Replies in memory at once.
const CALLS_AT_ONCE: usize = 2000;

/// Changes with any analyser's version, so that a resumed run examines its old samples again.
fn examiners() -> String {
    let shared = [(Extracted::KIND, Extracted::VERSION), (Verdict::KIND, Verdict::VERSION)];
    let all = shared.iter().chain(StudyName::ALL.iter().flat_map(|name| name.study().analysers()));
    all.map(|(kind, version)| format!("{kind}:{version}")).collect::<Vec<_>>().join(",")
}

/// The program in a reply to `statement`; for an agent, in the files that it wrote.
fn extract(task: &Task, statement: &str, reply: &Reply) -> Option<Submission> {
    let in_language =
        |path: &str| path.rsplit_once('.').is_some_and(|(_, ending)| task.language.extensions().contains(&ending));
    let mut sources = reply.files.iter().filter(|(path, _)| in_language(path)).map(|(_, code)| code);
    let only_source = sources.next().filter(|_| sources.next().is_none());
    let source = match reply.files.get(&solution_file(task.language)).or(only_source) {
        Some(code) => Source::Solution(code),
        None if reply.continues_prefix => Source::Completion(&reply.text),
        None => Source::Response(&reply.text),
    };
    assemble(task, (statement != task.prompt).then_some(statement), source, None)
}

impl Run {
    /// Examines the replies that have not been examined yet.
    pub fn examine_new(&self) -> Result<()> {
        self.examine(self.store().calls_to_examine(Some(&examiners()))?)
    }

    pub(super) fn examine(&self, calls: Vec<String>) -> Result<()> {
        for ids in calls.chunks(CALLS_AT_ONCE).take_while(|_| !interrupt::requested()) {
            let calls = ids.iter().map(|id| self.store().answered(id)).collect::<Result<Vec<_>>>()?;
            for study in StudyName::ALL.map(Some).into_iter().chain([None]) {
                let own = calls.iter().filter_map(|call| {
                    let is_own = |sample: &&Sample| sample.study.as_deref() == study.map(StudyName::id);
                    let samples: Vec<_> = call.samples.iter().filter(is_own).cloned().collect();
                    (!samples.is_empty()).then(|| Answered {
                        request: call.request.clone(),
                        reply: call.reply.clone(),
                        samples,
                    })
                });
                let own: Vec<_> = own.collect();
                if !own.is_empty() {
                    study_of(study).examine(self, &own)?;
                }
            }
        }
        Ok(())
    }

    /// The usual examination: extract each sample's code and run its task's tests.
    pub fn test_each(&self, calls: &[Answered]) -> Result<()> {
        let samples: Vec<_> =
            calls.iter().flat_map(|call| call.samples.iter().map(|sample| (sample, &call.reply))).collect();
        self.in_parallel("grading", &samples, |&(sample, reply)| {
            let (program, verdict) = self.test(sample, reply)?;
            self.conclude(sample, reply, program, verdict, Vec::new())
        })
    }

    /// The sample's task and that task's tests.
    pub fn task_of(&self, sample: &Sample) -> Result<(&Arc<Task>, Arc<Tests>)> {
        let task = self.task(sample)?;
        Ok((task, self.task_set(&sample.task_set)?.tests(task)?))
    }

    pub fn task(&self, sample: &Sample) -> Result<&Arc<Task>> {
        self.task_set(&sample.task_set)?.find(&sample.task_id)
    }

    /// The code in a reply to `sample.prompt`, and its verdict if the task has tests. Stores nothing.
    pub fn test(&self, sample: &Sample, reply: &Reply) -> Result<(Option<Submission>, Option<Verdict>)> {
        let (task, tests) = self.task_of(sample)?;
        let program = extract(task, &sample.prompt, reply);
        let verdict = match &program {
            _ if *tests == Tests::None => return Ok((program, None)),
            Some(program) => self.grader()?.grade(task, &tests, program),
            None => crate::grading::no_code(&tests),
        };
        Ok((program, Some(if is_cut_off(&reply.finish_reason) { verdict.for_cut_off_reply() } else { verdict })))
    }

    /// Stores a sample's evidence, with that which every study gathers.
    pub fn conclude(
        &self,
        sample: &Sample,
        reply: &Reply,
        program: Option<Submission>,
        verdict: Option<Verdict>,
        mut exhibits: Vec<Exhibit>,
    ) -> Result<()> {
        // A signal may have reached the program under test too.
        if interrupt::requested() {
            return Ok(());
        }
        for name in StudyName::ALL {
            exhibits.extend(name.study().observe(self, sample, reply, program.as_ref())?);
        }
        exhibits.push(Exhibit::of(&Extracted(program.unwrap_or_default()))?);
        exhibits.extend(verdict.as_ref().map(Exhibit::of).transpose()?);
        let our_failure = verdict.is_some_and(|verdict| verdict.outcome == Outcome::HarnessError);
        self.store().close_examination(sample, &exhibits, (!our_failure).then(examiners).as_deref())
    }

    /// Does `work` on every item with `--jobs` threads, until an error or an interrupt.
    pub fn in_parallel<T: Sync>(&self, label: &str, items: &[T], work: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
        let (progress, next) = (Progress::new(label, Some(items.len() as u64)), AtomicUsize::new(0));
        let worker = || {
            while let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !interrupt::requested()) {
                work(item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed))?;
                progress.advance();
            }
            Ok(())
        };
        let stop_programs = || self.grader.get().into_iter().flatten().for_each(Grader::stop);
        interrupt::watching(stop_programs, || {
            crate::threads::join_all((0..self.jobs().min(items.len())).map(|_| &worker))
        })
    }
}
