//! One name can stand for several versions of a model, as when a server is given new weights. Each is scored apart.

use std::collections::BTreeMap;

use anyhow::Result;
use assayist_core::Reply;
use rusqlite::Connection;

const CAVEAT_START: &str = "Several versions answered for";

/// The subjects that more than one version answered for, and those versions.
pub struct MixedVersions(BTreeMap<String, Vec<String>>);

impl MixedVersions {
    pub fn find(connection: &Connection) -> Result<Self> {
        let mut query = connection.prepare(
            "SELECT DISTINCT model, reply ->> '$.sent.served_model' AS version FROM calls
             WHERE json_type(reply, '$.sent.served_model') = 'text' AND version != '' AND id IN (SELECT call FROM samples)
             ORDER BY version",
        )?;
        let mut versions = BTreeMap::<String, Vec<String>>::new();
        for row in query.query_map([], |row| row.try_into())? {
            let (subject, version): (String, String) = row?;
            versions.entry(subject).or_default().push(version);
        }
        versions.retain(|_, versions| versions.len() > 1);
        Ok(Self(versions))
    }

    /// The version that must be told apart in the name of this reply's model.
    pub fn of<'a>(&self, subject: &str, reply: &'a Reply) -> Option<&'a str> {
        reply.sent["served_model"].as_str().filter(|version| !version.is_empty() && self.0.contains_key(subject))
    }

    pub fn renew_caveats(&self, caveats: &mut Vec<String>) {
        caveats.retain(|caveat| !caveat.starts_with(CAVEAT_START));
        caveats.extend(self.0.iter().map(|(subject, versions)| {
            format!(
                "{CAVEAT_START} {subject}: {}. Each is scored apart, on the samples that it answered.",
                versions.join(", ")
            )
        }));
    }
}
