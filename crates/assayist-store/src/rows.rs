//! The run as reports see it.

use std::collections::HashSet;

use anyhow::{Context, Result};
use assayist_core::{Evidence, Outcome, Reply, ResultRow, RunFacts, Verdict};

use crate::samples::read_evidence;
use crate::versions::MixedVersions;
use crate::{SampleRecord, Store};

const FACTS: &str = "facts";

/// A sample has a row once it has evidence, or its call has failed.
pub(crate) const SETTLED: &str =
    "(error NOTNULL OR examined_by NOTNULL OR EXISTS (SELECT 1 FROM evidence WHERE sample = samples.id))";

impl Store {
    pub fn set_facts(&self, facts: &RunFacts) -> Result<()> {
        self.set_property(FACTS, facts)
    }

    pub fn facts(&self) -> Result<RunFacts> {
        let count = format!("SELECT count(*) FROM samples LEFT JOIN calls ON calls.id = call WHERE NOT {SETTLED}");
        let pending: u32 = self.connection().query_row(&count, [], |row| row.get(0))?;
        let mut facts: RunFacts = self.property(FACTS)?.unwrap_or_default();
        MixedVersions::find(&self.connection())?.renew_caveats(&mut facts.caveats);
        Ok(RunFacts { pending: pending.into(), spending: self.spending()?, ..facts })
    }

    pub fn result_rows(&self) -> Result<Vec<ResultRow>> {
        let mut rows = Vec::new();
        self.for_each_row(|row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    /// Visits the rows in an order that depends on their content alone, so that merged shards read like one run.
    pub fn for_each_row(&self, mut visit: impl FnMut(ResultRow) -> Result<()>) -> Result<()> {
        let connection = self.connection();
        let ids: Vec<String> = connection
            .prepare(&format!(
                "SELECT samples.id FROM samples JOIN calls ON calls.id = call WHERE {SETTLED}
                 ORDER BY record ->> 'study', record ->> 'task_set', length(record ->> 'task_id'), record ->> 'task_id',
                          record ->> 'spec', record ->> 'factors', record ->> 'variant' != 'original',
                          record ->> 'variant', record ->> 'repeat', record ->> 'turn'"
            ))?
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let mut query = connection.prepare(
            "SELECT record, reply, error, json_array_length(request, '$.task_ids') > 1
             FROM samples JOIN calls ON calls.id = call WHERE samples.id = ?",
        )?;
        let (mut shown, versions) = (HashSet::new(), MixedVersions::find(&connection)?);
        for id in ids {
            let (record, reply, error, serves_many): (String, Option<String>, Option<String>, bool) =
                query.query_row([&id], |row| row.try_into())?;
            let mut read = || -> Result<ResultRow> {
                let mut sample: SampleRecord = serde_json::from_str(&record)?;
                let mut reply: Option<Reply> = reply.as_deref().map(serde_json::from_str).transpose()?;
                if let Some(version) = reply.as_ref().and_then(|reply| versions.of(&sample.spec, reply)) {
                    sample.model = format!("{} ({version})", sample.model);
                }
                // A reply that serves a hundred tasks is not repeated a hundred times.
                if let Some(reply) = reply.as_mut().filter(|_| serves_many && !shown.insert(sample.call.clone())) {
                    (reply.text, reply.reasoning) = Default::default();
                }
                let reply = reply.ok_or_else(|| error.clone().unwrap_or_default());
                Ok(result_row(sample, reply, read_evidence(&connection, &id)?))
            };
            visit(read().with_context(|| format!("the stored sample {id} cannot be read"))?)?;
        }
        Ok(())
    }
}

fn result_row(sample: SampleRecord, reply: Result<Reply, String>, mut evidence: Evidence) -> ResultRow {
    let names_language = sample.answer_key.as_ref().is_none_or(|key| !key.any_language);
    let mut row = ResultRow {
        task_id: sample.task_id,
        task_set: sample.task_set,
        model: sample.model,
        agent: sample.agent,
        variant: sample.variant,
        factors: sample.factors,
        study: sample.study,
        repeat: sample.repeat,
        turn: sample.turn,
        known_issue: sample.known_issue,
        language: names_language.then_some(sample.language),
        prompt: sample.prompt,
        edits: sample.edits,
        meta: sample.meta,
        answer_key: sample.answer_key,
        ..ResultRow::default()
    };
    match reply {
        Ok(reply) => {
            row.response = reply.text;
            row.reasoning = reply.reasoning;
            row.finish_reason = Some(reply.finish_reason).filter(|reason| !reason.is_empty());
            row.greedy = Some(reply.greedy);
        }
        Err(error) => evidence.verdict = Some(Verdict::new(Outcome::ProviderError, error)),
    }
    row.with_evidence(evidence)
}
