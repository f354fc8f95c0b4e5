//! The run as reports see it.

use std::collections::HashSet;

use anyhow::{Context, Result};
use assayist_core::{Evidence, Outcome, Reply, ResultRow, RunFacts, Verdict};
use serde_json::{Map, Value};

use crate::{Extracted, Sample, Store};

const FACTS: &str = "facts";

/// A sample has a row once it has evidence, or its call has failed.
const SETTLED: &str =
    "(error NOTNULL OR examined_by NOTNULL OR EXISTS (SELECT 1 FROM evidence WHERE sample = samples.id))";

impl Store {
    pub fn set_facts(&self, facts: &RunFacts) -> Result<()> {
        self.set_property(FACTS, facts)
    }

    pub fn facts(&self) -> Result<RunFacts> {
        let count = format!("SELECT count(*) FROM samples LEFT JOIN calls ON calls.id = call WHERE NOT {SETTLED}");
        let pending: u32 = self.connection().query_row(&count, [], |row| row.get(0))?;
        Ok(RunFacts {
            pending: pending.into(),
            spending: self.spending()?,
            ..self.property(FACTS)?.unwrap_or_default()
        })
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
            "SELECT record, reply, error, json_array_length(request, '$.task_ids') > 1,
                    (SELECT json_group_object(kind, json(value)) FROM evidence WHERE sample = samples.id)
             FROM samples JOIN calls ON calls.id = call WHERE samples.id = ?",
        )?;
        let mut shown = HashSet::new();
        for id in ids {
            let (record, reply, error, serves_many, evidence): (String, Option<String>, Option<String>, bool, String) =
                query.query_row([&id], |row| row.try_into())?;
            let mut read = || -> Result<ResultRow> {
                let sample: Sample = serde_json::from_str(&record)?;
                let mut reply: Option<Reply> = reply.as_deref().map(serde_json::from_str).transpose()?;
                // A reply that serves a hundred tasks is not repeated a hundred times.
                if let Some(reply) = reply.as_mut().filter(|_| serves_many && !shown.insert(sample.call.clone())) {
                    (reply.text, reply.reasoning) = Default::default();
                }
                result_row(
                    sample,
                    reply.ok_or_else(|| error.clone().unwrap_or_default()),
                    serde_json::from_str(&evidence)?,
                )
            };
            visit(read().with_context(|| format!("the stored sample {id} cannot be read"))?)?;
        }
        Ok(())
    }
}

fn take<E: Evidence>(evidence: &mut Map<String, Value>) -> Result<Option<E>> {
    Ok(evidence.remove(E::KIND).map(serde_json::from_value).transpose()?)
}

fn result_row(sample: Sample, reply: Result<Reply, String>, mut evidence: Map<String, Value>) -> Result<ResultRow> {
    let (verdict, reply) = match reply {
        Ok(reply) => (take::<Verdict>(&mut evidence)?, Some(reply)),
        Err(error) => (Some(Verdict::new(Outcome::ProviderError, error)), None),
    };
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
        language: Some(sample.language),
        prompt: sample.prompt,
        edits: sample.edits,
        code: take::<Extracted>(&mut evidence)?.unwrap_or_default().0.code,
        meta: sample.meta,
        evidence: evidence.into_iter().collect(),
        ..ResultRow::default()
    };
    if let Some(verdict) = verdict {
        row.passed = verdict.outcome.passed();
        row.outcome = Some(verdict.outcome);
        row.result = verdict.result();
        row.base_passed = verdict.base_passed;
        row.failure = verdict.failure.map(Box::new);
    }
    if let Some(reply) = reply {
        row.response = reply.text;
        row.reasoning = reply.reasoning;
        row.finish_reason = Some(reply.finish_reason).filter(|reason| !reason.is_empty());
        row.greedy = Some(reply.greedy);
    }
    Ok(row)
}
