//! The database's layout. A released step is never edited; a change is a new step.

use anyhow::{Result, ensure};
use rusqlite::Connection;

const STEPS: [&str; 2] = [FORMAT_1, FORMAT_2];

const FORMAT_1: &str = "
    CREATE TABLE properties (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE calls (
        id TEXT PRIMARY KEY,
        purpose TEXT NOT NULL,
        parent TEXT,
        model TEXT NOT NULL,
        request TEXT NOT NULL,
        reply TEXT,
        error TEXT,
        CHECK ((reply IS NULL) != (error IS NULL))
    );
    CREATE TABLE samples (
        id TEXT PRIMARY KEY,
        call TEXT NOT NULL,
        record TEXT NOT NULL,
        examined_by TEXT
    );
    CREATE INDEX samples_by_call ON samples (call);
    CREATE TABLE evidence (
        sample TEXT NOT NULL,
        kind TEXT NOT NULL,
        version INTEGER NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (sample, kind)
    );
";

/// A sample's answer key also has a field of its own, which an earlier release would not see.
const FORMAT_2: &str = "
    CREATE TABLE unconfirmed (id INTEGER PRIMARY KEY, model TEXT NOT NULL, usage TEXT NOT NULL);
";

fn version(connection: &Connection) -> Result<usize> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let version = version as usize;
    ensure!(
        version <= STEPS.len(),
        "it has format version {version}, and this assayist reads up to {}: upgrade assayist",
        STEPS.len()
    );
    Ok(version)
}

pub fn check(connection: &Connection) -> Result<()> {
    ensure!(version(connection)? > 0, "it holds no run");
    Ok(())
}

pub fn migrate(connection: &mut Connection) -> Result<()> {
    for (step, next) in STEPS.iter().zip(1u32..).skip(version(connection)?) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(step)?;
        transaction.pragma_update(None, "user_version", next)?;
        transaction.commit()?;
    }
    Ok(())
}
