//! Samples and their evidence.

use anyhow::{Context, Result};
use assayist_core::Evidence;
use rusqlite::{OptionalExtension, params};

use crate::{Answered, Exhibit, Sample, Store};

impl Store {
    /// Adds the samples that are new. One that now belongs to another call loses its evidence.
    pub fn plan(&self, samples: &[Sample]) -> Result<()> {
        let mut connection = self.connection();
        let transaction = connection.transaction()?;
        for sample in samples {
            let id = sample.id();
            let changed = transaction
                .prepare_cached(
                    "INSERT INTO samples VALUES (?, ?, ?, NULL) ON CONFLICT (id) DO UPDATE
                     SET call = excluded.call, record = excluded.record, examined_by = NULL WHERE call != excluded.call",
                )?
                .execute([&id, &sample.call, &serde_json::to_string(sample)?])?;
            if changed > 0 {
                transaction.prepare_cached("DELETE FROM evidence WHERE sample = ?")?.execute([&id])?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// The answered calls with a sample that `examiners` has not examined; with `None`, all that have a sample.
    pub fn calls_to_examine(&self, examiners: Option<&str>) -> Result<Vec<String>> {
        let connection = self.connection();
        let mut query = connection.prepare(
            "SELECT call FROM samples JOIN calls ON calls.id = call
             WHERE reply NOTNULL AND (?1 ISNULL OR examined_by IS NOT ?1) GROUP BY call ORDER BY min(samples.rowid)",
        )?;
        Ok(query.query_map([examiners], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn answered(&self, call: &str) -> Result<Answered> {
        let (request, reply) = self.request(call)?.zip(self.reply(call)?).context("a call has no reply")?;
        Ok(Answered { request, reply, samples: self.samples_where("call = ?", Some(call))? })
    }

    /// Every planned sample.
    pub fn samples(&self) -> Result<Vec<Sample>> {
        self.samples_where("true", None)
    }

    fn samples_where(&self, condition: &str, value: Option<&str>) -> Result<Vec<Sample>> {
        let connection = self.connection();
        let mut query =
            connection.prepare_cached(&format!("SELECT record FROM samples WHERE {condition} ORDER BY rowid"))?;
        let records = query.query_map(rusqlite::params_from_iter(value), |row| row.get::<_, String>(0))?;
        records.map(|record| serde_json::from_str(&record?).context("a stored sample cannot be read")).collect()
    }

    /// Stores evidence in place of any of the same kind.
    pub fn add_evidence(&self, sample: &Sample, exhibits: &[Exhibit]) -> Result<()> {
        self.write_evidence(sample, exhibits, None)
    }

    /// Stores evidence and notes who examined the sample; with `None`, it will be examined again.
    pub fn close_examination(&self, sample: &Sample, exhibits: &[Exhibit], examiners: Option<&str>) -> Result<()> {
        self.write_evidence(sample, exhibits, Some(examiners))
    }

    fn write_evidence(&self, sample: &Sample, exhibits: &[Exhibit], examined_by: Option<Option<&str>>) -> Result<()> {
        let id = sample.id();
        let mut connection = self.connection();
        let transaction = connection.transaction()?;
        for Exhibit { kind, version, value } in exhibits {
            transaction
                .prepare_cached("REPLACE INTO evidence VALUES (?, ?, ?, ?)")?
                .execute(params![id, kind, version, value])?;
        }
        if let Some(examiners) = examined_by {
            transaction
                .prepare_cached("UPDATE samples SET examined_by = ? WHERE id = ?")?
                .execute(params![examiners, id])?;
        }
        Ok(transaction.commit()?)
    }

    /// The sample's evidence of this kind, if the analyser's present version made it.
    pub fn evidence<E: Evidence>(&self, sample: &Sample) -> Result<Option<E>> {
        let value: Option<String> = self
            .connection()
            .prepare_cached("SELECT value FROM evidence WHERE sample = ? AND kind = ? AND version = ?")?
            .query_row(params![sample.id(), E::KIND, E::VERSION], |row| row.get(0))
            .optional()?;
        Ok(value.map(|value| serde_json::from_str(&value)).transpose()?)
    }
}
