//! What a run has cost, and what it may have cost.

use anyhow::Result;
use assayist_core::{Reply, Request, Spending, Usage};
use rusqlite::params;

use crate::Store;
use crate::calls::json_by_id;

impl Store {
    /// Tokens and money by model and purpose. A cost is given only where every call has one.
    pub fn spending(&self) -> Result<Vec<Spending>> {
        let connection = self.connection();
        let mut query = connection.prepare(
            "SELECT model, purpose, count(*), total(usage ->> 'input_tokens'), total(usage ->> 'cached_tokens'),
                    total(usage ->> 'output_tokens'), total(usage ->> 'reasoning_tokens'),
                    iif(count(usage ->> 'cost') = count(*), total(usage ->> 'cost'), NULL)
             FROM (SELECT model, purpose, reply -> 'usage' AS usage FROM calls
                   WHERE reply NOTNULL AND reply ->> '$.sent.carried_from' ISNULL ORDER BY id)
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
                ..Usage::default()
            };
            Ok(Spending { model: row.get(0)?, purpose: row.get(1)?, calls: count(2)?, usage })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Gives a cost to this model's replies that have none, as when prices are added to a study later.
    pub fn price_replies(&self, model: &str, cost_of: impl Fn(&Request, &Reply) -> Option<f64>) -> Result<()> {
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

    /// The model and the usage of every reply, useful or not.
    pub fn billed(&self) -> Result<Vec<(String, Usage)>> {
        self.usages("SELECT model, reply -> 'usage' AS usage FROM calls WHERE usage NOTNULL")
    }

    /// The model and the largest possible usage of every try that was sent and never accounted for.
    pub fn unconfirmed(&self) -> Result<Vec<(String, Usage)>> {
        self.usages("SELECT model, usage FROM unconfirmed")
    }

    fn usages(&self, query: &str) -> Result<Vec<(String, Usage)>> {
        let connection = self.connection();
        let mut query = connection.prepare(query)?;
        let rows = query.query_map([], |row| <(String, String)>::try_from(row))?;
        rows.map(|row| {
            let (model, usage) = row?;
            Ok((model, serde_json::from_str(&usage)?))
        })
        .collect()
    }

    /// Notes a try before it is sent, so that it counts however the process ends. The id is random, since runs are merged.
    pub fn open_try(&self, model: &str, largest: &Usage) -> Result<i64> {
        let connection = self.connection();
        let mut insert = connection.prepare_cached("INSERT INTO unconfirmed VALUES (random(), ?, ?)")?;
        Ok(insert.insert([model, &serde_json::to_string(largest)?])?)
    }

    /// Forgets a try whose cost is stored, or that had none.
    pub fn close_try(&self, id: i64) -> Result<()> {
        self.connection().prepare_cached("DELETE FROM unconfirmed WHERE id = ?")?.execute([id])?;
        Ok(())
    }
}
