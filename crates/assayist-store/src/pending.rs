//! The samples that were planned and have no result yet, which bound a score of an unfinished run.

use anyhow::Result;
use assayist_core::ResultRow;

use crate::rows::SETTLED;
use crate::{SampleRecord, Store};

impl Store {
    /// Visits a row for each, with only its task and its condition.
    pub fn for_each_pending(&self, mut visit: impl FnMut(ResultRow)) -> Result<()> {
        let connection = self.connection();
        let mut query = connection
            .prepare(&format!("SELECT record FROM samples LEFT JOIN calls ON calls.id = call WHERE NOT {SETTLED}"))?;
        for record in query.query_map([], |row| row.get::<_, String>(0))? {
            let SampleRecord { study, task_set, task_id, model, agent, variant, factors, turn, .. } =
                serde_json::from_str(&record?)?;
            visit(ResultRow { study, task_set, task_id, model, agent, variant, factors, turn, ..ResultRow::default() });
        }
        Ok(())
    }
}
