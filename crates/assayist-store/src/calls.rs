//! Requests and replies.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use assayist_core::{Reply, Request, Spending, Usage};
use rusqlite::{Connection, OptionalExtension, params};
use serde::de::DeserializeOwned;

use crate::{Call, Store, connect_for_writing};

/// An error gives way to a later reply; a reply gives way to nothing.
pub(crate) const KEEP_REPLIES: &str =
    "ON CONFLICT (id) DO UPDATE SET reply = excluded.reply, error = excluded.error WHERE calls.reply IS NULL";

fn json_by_id<T: DeserializeOwned>(connection: &Connection, query: &str, id: &str) -> Result<Option<T>> {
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
        Ok(())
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

    /// Tokens and money by model and purpose. A cost is given only where every call has one.
    pub fn spending(&self) -> Result<Vec<Spending>> {
        let connection = self.connection();
        let mut query = connection.prepare(
            "SELECT model, purpose, count(*), total(usage ->> 'input_tokens'), total(usage ->> 'cached_tokens'),
                    total(usage ->> 'output_tokens'), total(usage ->> 'reasoning_tokens'),
                    iif(count(usage ->> 'cost') = count(*), total(usage ->> 'cost'), NULL)
             FROM (SELECT model, purpose, reply -> 'usage' AS usage FROM calls WHERE reply NOTNULL ORDER BY id)
             GROUP BY model, purpose ORDER BY model, purpose",
        )?;
        let rows = query.query_map([], |row| {
            let count = |column| row.get::<_, f64>(column).map(|total| total as u64);
            let usage = Usage {
                input_tokens: count(3)?,
                cached_tokens: count(4)?,
                output_tokens: count(5)?,
                reasoning_tokens: count(6)?,
                cost: row.get(7)?,
            };
            Ok(Spending { model: row.get(0)?, purpose: row.get(1)?, calls: count(2)?, usage })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Gives a cost to this model's replies that have none, as when prices are added to a study later.
    pub fn price_replies(&self, model: &str, cost_of: impl Fn(&Request, &Reply) -> f64) -> Result<()> {
        let mut connection = self.connection();
        let transaction = connection.transaction()?;
        let unpriced: Vec<String> = transaction
            .prepare("SELECT id FROM calls WHERE model = ? AND reply NOTNULL AND reply ->> '$.usage.cost' ISNULL")?
            .query_map([model], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        for id in unpriced {
            let request = json_by_id(&transaction, "SELECT request FROM calls WHERE id = ?", &id)?;
            if let Some((request, reply)) =
                request.zip(json_by_id(&transaction, "SELECT reply FROM calls WHERE id = ?", &id)?)
            {
                let update = "UPDATE calls SET reply = json_set(reply, '$.usage.cost', ?) WHERE id = ?";
                transaction.prepare_cached(update)?.execute(params![cost_of(&request, &reply), id])?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// Every known cost, added up.
    pub fn spent(&self) -> Result<f64> {
        Ok(self.connection().query_row("SELECT total(reply ->> '$.usage.cost') FROM calls", [], |row| row.get(0))?)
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
