//! Requests and replies.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use assayist_core::{Reply, Request};
use rusqlite::{Connection, OptionalExtension, params};
use serde::de::DeserializeOwned;

use crate::syncing::Syncer;
use crate::{Call, Store, connect_for_writing};

/// An error gives way to a later reply; a reply gives way to nothing.
pub(crate) const KEEP_REPLIES: &str =
    "ON CONFLICT (id) DO UPDATE SET reply = excluded.reply, error = excluded.error WHERE calls.reply IS NULL";

pub(crate) fn json_by_id<T: DeserializeOwned>(connection: &Connection, query: &str, id: &str) -> Result<Option<T>> {
    let text: Option<String> = connection.prepare_cached(query)?.query_row([id], |row| row.get(0)).optional()?;
    text.map(|text| serde_json::from_str(&text).with_context(|| format!("the stored call {id} cannot be read")))
        .transpose()
}

impl Store {
    pub fn record_call(&self, call: &Call<'_>) -> Result<()> {
        let request = serde_json::to_string(call.request)?;
        let reply = call.reply.ok().map(serde_json::to_string).transpose()?;
        let values =
            params![call.request.id, call.purpose.id(), call.parent, call.model, request, reply, call.reply.err()];
        self.connection()
            .prepare_cached(&format!("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?) {KEEP_REPLIES}"))?
            .execute(values)?;
        Ok(self.syncer.as_ref().map_or(Ok(()), Syncer::check)?)
    }

    pub fn has_reply(&self, call: &str) -> Result<bool> {
        Ok(self.connection().prepare_cached("SELECT 1 FROM calls WHERE id = ? AND reply NOTNULL")?.exists([call])?)
    }

    pub fn reply(&self, call: &str) -> Result<Option<Reply>> {
        json_by_id(&self.connection(), "SELECT reply FROM calls WHERE id = ? AND reply NOTNULL", call)
    }

    pub fn request(&self, call: &str) -> Result<Option<Request>> {
        json_by_id(&self.connection(), "SELECT request FROM calls WHERE id = ?", call)
    }

    /// The values of `max_tokens` that each model was asked with, highest first.
    pub fn token_limits(&self) -> Result<Vec<(String, u32)>> {
        let connection = self.connection();
        let mut query = connection.prepare(
            "SELECT DISTINCT model, request ->> '$.sampling.max_tokens' AS most FROM calls WHERE most NOTNULL ORDER BY most DESC",
        )?;
        Ok(query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }
}

/// Replies that are shared between runs, by the id of their request.
pub struct ReplyCache(Mutex<Connection>);

impl ReplyCache {
    pub fn open(dir: &Path) -> Result<Self> {
        let path = dir.join("replies-1.sqlite");
        let connect = || -> Result<Connection> {
            std::fs::create_dir_all(dir)?;
            let connection = connect_for_writing(&path)?;
            connection
                .execute_batch("CREATE TABLE IF NOT EXISTS replies (id TEXT PRIMARY KEY, reply TEXT NOT NULL)")?;
            Ok(connection)
        };
        Ok(Self(Mutex::new(connect().with_context(|| format!("cannot open the reply cache {}", path.display()))?)))
    }

    pub fn get(&self, id: &str) -> Result<Option<Reply>> {
        json_by_id(&self.0.lock().unwrap_or_else(PoisonError::into_inner), "SELECT reply FROM replies WHERE id = ?", id)
    }

    pub fn put(&self, id: &str, reply: &Reply) -> Result<()> {
        let reply = serde_json::to_string(reply)?;
        let connection = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        connection.prepare_cached("INSERT OR IGNORE INTO replies VALUES (?, ?)")?.execute([id, &reply])?;
        Ok(())
    }
}
