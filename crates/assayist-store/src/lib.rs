//! The run folder and its SQLite database.

mod calls;
mod costs;
mod merge;
mod pending;
mod records;
mod rows;
mod samples;
mod schema;
mod syncing;
mod versions;

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use calls::ReplyCache;
pub use records::*;
use syncing::Syncer;

const DATABASE: &str = "run.sqlite";
const LOG: &str = "run.sqlite-wal";
const INPUTS: &str = "inputs";

/// One run's calls, samples and evidence. Every write is committed before it returns, and is on the disk a second later.
pub struct Store {
    connection: Mutex<Connection>,
    /// Held by the one process that may write. The system releases it however that process ends.
    lock: Option<File>,
    syncer: Option<Syncer>,
    dir: PathBuf,
}

impl Store {
    pub fn exists(dir: &Path) -> bool {
        dir.join(DATABASE).is_file()
    }

    fn require(dir: &Path) -> Result<()> {
        ensure!(Self::exists(dir), "{} is not a run folder: it has no {DATABASE}", dir.display());
        Ok(())
    }

    /// Opens a run for reading, even while it is in progress.
    pub fn open(dir: &Path) -> Result<Self> {
        Self::require(dir)?;
        let connect = || -> Result<Connection> {
            let connection = Connection::open_with_flags(dir.join(DATABASE), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            connection.busy_timeout(Duration::from_secs(30))?;
            schema::check(&connection)?;
            Ok(connection)
        };
        let connection = connect().with_context(|| format!("cannot read {}", dir.join(DATABASE).display()))?;
        let store = Self { connection: Mutex::new(connection), lock: None, syncer: None, dir: dir.to_owned() };
        // What the run was made from is an input of whatever reads the run.
        store.inputs()?.iter().for_each(|input| assayist_io::note_input(Path::new(input)));
        assayist_io::note_input(&dir.join(LOG));
        Ok(store)
    }

    /// The files that the run was made from. Format 1 names only its tasks.
    fn inputs(&self) -> Result<BTreeSet<String>> {
        let connection = self.connection();
        let mut query = connection.prepare(
            "SELECT file.value FROM properties, json_each(properties.value, iif(properties.key = ?1, '$', '$.settings.tasks')) AS file
             WHERE properties.key IN (?1, 'study') AND file.value LIKE '/%'",
        )?;
        Ok(query.query_map([INPUTS], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Adds the files that this process has read to those that the run was made from.
    pub fn note_inputs(&self) -> Result<()> {
        let mut inputs = self.inputs()?;
        inputs.extend(assayist_io::inputs().iter().map(|path| path.to_string_lossy().into_owned()));
        self.set_property(INPUTS, &inputs)
    }

    /// Opens an existing run for writing.
    pub fn reopen(dir: &Path) -> Result<Self> {
        Self::require(dir)?;
        Self::create(dir)
    }

    /// Opens a run for writing, and creates it if there is none.
    pub fn create(dir: &Path) -> Result<Self> {
        std::fs::create_dir_all(dir).with_context(|| format!("cannot create the run folder {}", dir.display()))?;
        let lock = File::create(dir.join(".lock")).with_context(|| format!("cannot write in {}", dir.display()))?;
        // Some cluster file systems have no locks at all; that must not keep a run from starting.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another assayist is working in {}: wait for it, or choose another folder", dir.display());
        }
        let connect = || -> Result<Connection> {
            let mut connection = connect_for_writing(&dir.join(DATABASE))?;
            schema::migrate(&mut connection)?;
            Ok(connection)
        };
        let connection = connect().with_context(|| format!("cannot open {}", dir.join(DATABASE).display()))?;
        let syncer = Some(Syncer::start(dir.join(LOG))?);
        Ok(Self { connection: Mutex::new(connection), lock: Some(lock), syncer, dir: dir.to_owned() })
    }

    /// A copy in memory of the run in `dir`, if there is one, so that a dry run changes nothing.
    pub fn scratch_copy(dir: &Path) -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        schema::migrate(&mut connection)?;
        let copy = Self { connection: Mutex::new(connection), lock: None, syncer: None, dir: dir.to_owned() };
        if Self::exists(dir) {
            copy.absorb(dir)?;
        }
        Ok(copy)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A fact about the run as a whole, or a model's note to itself.
    pub fn property<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let text: Option<String> = self
            .connection()
            .query_row("SELECT value FROM properties WHERE key = ?", [key], |row| row.get(0))
            .optional()?;
        text.map(|text| serde_json::from_str(&text).with_context(|| format!("the run's stored {key} cannot be read")))
            .transpose()
    }

    pub fn set_property<T: Serialize>(&self, key: &str, value: &T) -> Result<()> {
        let value = serde_json::to_string(value)?;
        self.connection().execute("REPLACE INTO properties VALUES (?, ?)", [key, &value])?;
        Ok(())
    }

    pub fn remove_property(&self, key: &str) -> Result<()> {
        self.connection().execute("DELETE FROM properties WHERE key = ?", [key])?;
        Ok(())
    }
}

/// Whether `cause` is the database's failing to use its disk, as against a fault in its content.
pub fn is_disk_fault(cause: &(dyn std::error::Error + 'static)) -> bool {
    let code = cause.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
    matches!(code, Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure))
}

/// With a write-ahead log, a commit survives any end of the process without waiting for the disk.
fn connect_for_writing(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")?;
    Ok(connection)
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.lock.is_some() {
            // Folds the log in, so that a finished run is one file that opens in a read-only folder too.
            // If a reader is in the way the log stays, which is as safe.
            let connection = self.connection();
            let _ = connection.busy_timeout(Duration::ZERO);
            let _ = connection.execute_batch("PRAGMA journal_mode = DELETE");
        }
    }
}
