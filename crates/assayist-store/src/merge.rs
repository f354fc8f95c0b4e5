//! Copying one run's records into another.

use std::path::Path;

use anyhow::{Context, Result};

use crate::calls::KEEP_REPLIES;
use crate::{DATABASE, Store};

impl Store {
    /// Adds what the run in `dir` has and this one lacks. Doing it twice changes nothing.
    ///
    /// Where both hold a reply to one call, ours stays, and only evidence about that very reply is taken.
    pub fn absorb(&self, dir: &Path) -> Result<()> {
        Self::open(dir)?;
        let mut connection = self.connection();
        connection.execute("ATTACH ? AS other", [std::path::absolute(dir.join(DATABASE))?.to_string_lossy()])?;
        let copied = connection.transaction().and_then(|transaction| {
            transaction.execute_batch(&format!(
                "INSERT OR IGNORE INTO properties SELECT * FROM other.properties;
                 INSERT INTO calls SELECT * FROM other.calls WHERE true {KEEP_REPLIES};
                 INSERT OR IGNORE INTO samples SELECT id, call, record, NULL FROM other.samples;
                 CREATE TEMP TABLE agreed AS
                     SELECT theirs.id, theirs.examined_by FROM other.samples AS theirs
                     JOIN main.samples AS ours ON ours.id = theirs.id AND ours.call = theirs.call
                     JOIN other.calls AS their_call ON their_call.id = theirs.call
                     JOIN main.calls AS our_call ON our_call.id = theirs.call AND our_call.reply = their_call.reply
                     WHERE theirs.examined_by NOTNULL OR ours.examined_by ISNULL;
                 REPLACE INTO evidence SELECT * FROM other.evidence WHERE sample IN (SELECT id FROM agreed);
                 UPDATE main.samples SET examined_by = agreed.examined_by FROM agreed WHERE agreed.id = samples.id;
                 DROP TABLE agreed;"
            ))?;
            transaction.commit()
        });
        connection.execute("DETACH other", [])?;
        copied.with_context(|| format!("cannot copy the run in {}", dir.display()))
    }
}
