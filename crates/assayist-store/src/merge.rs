//! Copying one run's records into another.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use assayist_core::content;
use rusqlite::{Connection, OptionalExtension, params};

use crate::calls::KEEP_REPLIES;
use crate::{DATABASE, SampleRecord, Store};

/// An independent reply's sample number is raised by a multiple of this, which leaves room for `--samples` to grow.
const REPEAT_STEP: u32 = 1_000_000;

/// What tells one purchase of a reply from another. A copy may differ in its cost.
fn purchase(table: &str) -> String {
    format!("json_extract({table}.reply, '$.text', '$.files', '$.seconds')")
}

impl Store {
    /// Adds what the run in `dir` has and this one lacks. Doing it twice changes nothing.
    ///
    /// Where the two got their own replies for one sample, theirs becomes a further sample. Returns how many did.
    pub fn absorb(&self, dir: &Path) -> Result<usize> {
        Self::open(dir)?;
        let mut connection = self.connection();
        connection.execute("ATTACH ? AS other", [std::path::absolute(dir.join(DATABASE))?.to_string_lossy()])?;
        let copied = connection.transaction().map_err(Into::into).and_then(|transaction| -> Result<usize> {
            let independent = copy(&transaction)?;
            transaction.commit()?;
            Ok(independent)
        });
        connection.execute("DETACH other", [])?;
        copied.with_context(|| format!("cannot copy the run in {}", dir.display()))
    }
}

fn copy(connection: &Connection) -> Result<usize> {
    connection.execute_batch(&format!(
        "INSERT OR IGNORE INTO properties SELECT * FROM other.properties;
         INSERT INTO calls SELECT * FROM other.calls WHERE true {KEEP_REPLIES};
         CREATE TEMP TABLE renumbered (id TEXT PRIMARY KEY);"
    ))?;
    if connection.table_exists(Some("other"), "unconfirmed")? {
        connection.execute("INSERT OR IGNORE INTO main.unconfirmed SELECT * FROM other.unconfirmed", [])?;
    }
    pass_over_known_samples(connection)?;
    let independent = copy_independent_samples(connection, &copy_independent_calls(connection)?)?;
    let (our_reply, their_reply) = (purchase("our_call"), purchase("their_call"));
    connection.execute_batch(&format!(
        "INSERT OR IGNORE INTO samples SELECT id, call, record, NULL FROM other.samples WHERE id NOT IN renumbered;
         CREATE TEMP TABLE agreed AS
             SELECT theirs.id, theirs.examined_by FROM other.samples AS theirs
             JOIN main.samples AS ours ON ours.id = theirs.id AND ours.call = theirs.call
             JOIN other.calls AS their_call ON their_call.id = theirs.call
             JOIN main.calls AS our_call ON our_call.id = theirs.call AND {our_reply} = {their_reply}
             WHERE theirs.examined_by NOTNULL OR ours.examined_by ISNULL;
         REPLACE INTO evidence SELECT * FROM other.evidence WHERE sample IN (SELECT id FROM agreed);
         UPDATE main.samples SET examined_by = agreed.examined_by FROM agreed WHERE agreed.id = samples.id;
         DROP TABLE agreed;
         DROP TABLE renumbered;"
    ))?;
    Ok(independent)
}

/// Folders that were merged in another order hold the same reply under another sample number.
fn pass_over_known_samples(connection: &Connection) -> Result<()> {
    let reply = purchase("calls");
    let mut ours = connection.prepare(&format!(
        "SELECT {reply} FROM main.samples JOIN main.calls ON calls.id = call WHERE samples.id = ?"
    ))?;
    let mut theirs = connection.prepare(&format!(
        "SELECT record, {reply} FROM other.samples JOIN other.calls ON calls.id = call
         WHERE record ->> 'turn' = 0 AND reply NOTNULL"
    ))?;
    for row in theirs.query_map([], |row| <(String, String)>::try_from(row))? {
        let (record, their_reply) = row?;
        let sample: SampleRecord = serde_json::from_str(&record)?;
        for repeat in (sample.repeat % REPEAT_STEP..u32::MAX).step_by(REPEAT_STEP as usize) {
            let id = SampleRecord { repeat, ..sample.clone() }.id();
            let Some(our_reply) = ours.query_row([id], |row| row.get::<_, Option<String>>(0)).optional()? else {
                break;
            };
            if repeat != sample.repeat && our_reply.as_ref() == Some(&their_reply) {
                let turns = [sample.id(), SampleRecord { turn: 1, ..sample.clone() }.id()];
                connection.execute("INSERT OR IGNORE INTO renumbered VALUES (?), (?)", turns)?;
            }
        }
    }
    Ok(())
}

/// Stores their own replies to requests that we have a reply to. Returns the new id of each, by its old one.
fn copy_independent_calls(connection: &Connection) -> Result<HashMap<String, String>> {
    let (ours, theirs) = (purchase("ours"), purchase("theirs"));
    let mut query = connection.prepare(&format!(
        "SELECT id, {theirs} FROM other.calls AS theirs JOIN main.calls AS ours USING (id) WHERE {ours} != {theirs}"
    ))?;
    let calls: Vec<(String, String)> = query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    let mut insert = connection.prepare(
        "INSERT OR IGNORE INTO main.calls
         SELECT ?2, purpose, parent, model, json_set(request, '$.id', ?2), reply, error FROM other.calls WHERE id = ?1",
    )?;
    let mut renamed = HashMap::new();
    for (id, purchase) in calls {
        let new_id = content::id(&[&id, &purchase]);
        insert.execute([&id, &new_id])?;
        renamed.insert(id, new_id);
    }
    Ok(renamed)
}

/// The same greedy reply twice is one sample, since it would only flatter pass@k.
fn copy_independent_samples(connection: &Connection, renamed: &HashMap<String, String>) -> Result<usize> {
    let (our_reply, their_reply) = (purchase("our_call"), purchase("their_call"));
    let mut query = connection.prepare(&format!(
        "SELECT theirs.id FROM other.samples AS theirs JOIN main.samples AS ours USING (id)
         JOIN other.calls AS their_call ON their_call.id = theirs.call
         JOIN main.calls AS our_call ON our_call.id = ours.call
         WHERE theirs.record ->> 'turn' = 0 AND {our_reply} != {their_reply} AND theirs.id NOT IN renumbered
           AND NOT (their_call.reply ->> 'greedy' AND our_call.reply ->> 'text' = their_call.reply ->> 'text')"
    ))?;
    let ids: Vec<String> = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let theirs = |id: &str| -> Result<Option<SampleRecord>> {
        let query = "SELECT record FROM other.samples WHERE id = ?";
        let record: Option<String> = connection.query_row(query, [id], |row| row.get(0)).optional()?;
        let sample: Option<SampleRecord> = record.as_deref().map(serde_json::from_str).transpose()?;
        Ok(sample
            .map(|sample| SampleRecord { call: renamed.get(&sample.call).unwrap_or(&sample.call).clone(), ..sample }))
    };
    let mut is_taken = connection.prepare("SELECT 1 FROM main.samples WHERE id = ? AND call != ?")?;
    for id in &ids {
        let first = theirs(id)?.context("a sample is gone")?;
        let second_turn = theirs(&SampleRecord { turn: 1, ..first.clone() }.id())?;
        let mut repeat = first.repeat + REPEAT_STEP;
        while is_taken.exists([&SampleRecord { repeat, ..first.clone() }.id(), &first.call])? {
            repeat += REPEAT_STEP;
        }
        for sample in [first].into_iter().chain(second_turn) {
            renumber(connection, sample, repeat)?;
        }
    }
    Ok(ids.len())
}

/// Copies their sample and its evidence under another sample number.
fn renumber(connection: &Connection, sample: SampleRecord, repeat: u32) -> Result<()> {
    let (old_id, sample) = (sample.id(), SampleRecord { repeat, ..sample });
    connection.execute("INSERT INTO renumbered VALUES (?)", [&old_id])?;
    connection.execute(
        "REPLACE INTO main.samples SELECT ?, ?, ?, examined_by FROM other.samples WHERE id = ?",
        params![sample.id(), sample.call, serde_json::to_string(&sample)?, old_id],
    )?;
    connection.execute(
        "REPLACE INTO main.evidence SELECT ?, kind, version, value FROM other.evidence WHERE sample = ?",
        [sample.id(), old_id],
    )?;
    Ok(())
}
