//! Samples and their evidence.

use anyhow::{Context, Result};
use assayist_core::Evidence;
use rusqlite::{Connection, params};

use crate::{Answered, SampleRecord, Store};

impl Store {
    /// Adds the samples that are new. One that now belongs to another call loses its evidence, and its second turn.
    pub fn plan(&self, samples: &[SampleRecord]) -> Result<()> {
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
                let next_turn = SampleRecord { turn: sample.turn + 1, ..sample.clone() }.id();
                transaction.prepare_cached("DELETE FROM samples WHERE id = ?")?.execute([next_turn])?;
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
    pub fn samples(&self) -> Result<Vec<SampleRecord>> {
        self.samples_where("true", None)
    }

    fn samples_where(&self, condition: &str, value: Option<&str>) -> Result<Vec<SampleRecord>> {
        let connection = self.connection();
        let mut query =
            connection.prepare_cached(&format!("SELECT record FROM samples WHERE {condition} ORDER BY rowid"))?;
        let records = query.query_map(rusqlite::params_from_iter(value), |row| row.get::<_, String>(0))?;
        records.map(|record| serde_json::from_str(&record?).context("a stored sample cannot be read")).collect()
    }

    /// Stores what examining a sample found, and notes who examined it; with `None`, it will be examined again.
    pub fn close_examination(&self, sample: &SampleRecord, examined: Evidence, examiners: Option<&str>) -> Result<()> {
        let (id, mut connection) = (sample.id(), self.connection());
        let transaction = connection.transaction()?;
        change_evidence(&transaction, &id, |evidence| evidence.renew(examined))?;
        transaction
            .prepare_cached("UPDATE samples SET examined_by = ? WHERE id = ?")?
            .execute(params![examiners, id])?;
        Ok(transaction.commit()?)
    }

    pub fn update_evidence(&self, sample: &SampleRecord, change: impl FnOnce(&mut Evidence)) -> Result<()> {
        let mut connection = self.connection();
        let transaction = connection.transaction()?;
        change_evidence(&transaction, &sample.id(), change)?;
        Ok(transaction.commit()?)
    }

    pub fn evidence(&self, sample: &SampleRecord) -> Result<Evidence> {
        read_evidence(&self.connection(), &sample.id())
    }
}

/// The table has a row for each field of [`Evidence`] that is present.
pub(crate) fn read_evidence(connection: &Connection, sample: &str) -> Result<Evidence> {
    let json: String = connection
        .prepare_cached("SELECT json_group_object(kind, json(value)) FROM evidence WHERE sample = ?")?
        .query_row([sample], |row| row.get(0))?;
    serde_json::from_str(&json).with_context(|| format!("the evidence of the stored sample {sample} cannot be read"))
}

fn change_evidence(connection: &Connection, sample: &str, change: impl FnOnce(&mut Evidence)) -> Result<()> {
    let mut evidence = read_evidence(connection, sample)?;
    change(&mut evidence);
    connection.prepare_cached("DELETE FROM evidence WHERE sample = ?")?.execute([sample])?;
    connection
        .prepare_cached("INSERT INTO evidence SELECT ?1, key, ?2, ?3 -> fullkey FROM json_each(?3)")?
        .execute(params![sample, Evidence::VERSION, serde_json::to_string(&evidence)?])?;
    Ok(())
}
