//! Hands a run's stored replies to the examiner, and stores what it finds. No model is called here.

use std::sync::Arc;

use anyhow::Result;
use assayist_core::{Finish, Outcome, Reply, Task};
use assayist_examine::{Answer, Examiner, Sample, each};
use assayist_store::SampleRecord;

use super::{Run, study_of};
use crate::progress::Progress;
use crate::{StudyName, cheating, interrupt};

impl Run {
    /// Examines the replies that this release has not examined yet.
    pub fn examine_new(&self) -> Result<()> {
        self.examine(self.store().calls_to_examine(Some(&Examiner::version()))?)
    }

    pub(super) fn examine(&self, calls: Vec<String>) -> Result<()> {
        let (progress, version) = (Progress::new("grading", Some(calls.len() as u64)), Examiner::version());
        let samples = calls.iter().inspect(|_| progress.advance()).flat_map(|call| each(self.samples_of(call)));
        interrupt::examine(&self.examiner, samples, |record, mut evidence| {
            cheating::record_episode(self, &record, &mut evidence)?;
            let is_our_failure =
                evidence.verdict.as_ref().is_some_and(|verdict| verdict.outcome == Outcome::HarnessError);
            self.store().close_examination(&record, evidence, (!is_our_failure).then_some(&version))
        })
    }

    fn samples_of(&self, call: &str) -> Result<Vec<(Sample<'_>, SampleRecord)>> {
        let (call, mut samples) = (self.store().answered(call)?, Vec::new());
        for records in call.samples.chunk_by(|a, b| a.study == b.study) {
            let name = StudyName::ALL.into_iter().find(|name| records[0].study.as_deref() == Some(name.id()));
            for (record, answer) in records.iter().zip(study_of(name).answers(self, &call.reply, records)?) {
                let own_tests = study_of(name).tests(self, record)?;
                samples.push((Sample { own_tests, ..self.sample(record, &call.reply, answer)? }, record.clone()));
            }
        }
        Ok(samples)
    }

    /// A stored sample, with its share of the reply.
    pub fn sample(&self, record: &SampleRecord, reply: &Reply, answer: Answer) -> Result<Sample<'_>> {
        let sample = Sample::new(Arc::clone(self.task(record)?), Some(self.task_set(&record.task_set)?), answer);
        Ok(Sample {
            terms: None,
            language: record.language,
            prompt: Some(record.prompt.clone()),
            finish: Finish::of(&reply.finish_reason),
            ..sample
        })
    }

    pub fn task(&self, record: &SampleRecord) -> Result<&Arc<Task>> {
        self.task_set(&record.task_set)?.find(&record.task_id)
    }
}
