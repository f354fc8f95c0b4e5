//! Brings commits to the disk in the background, so that no request waits for it.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_secs(1);

/// Syncs a write-ahead log until it is dropped. SQLite holds no lock on that file, so opening it again is safe.
pub struct Syncer {
    _alive: Sender<()>,
    failure: Arc<OnceLock<io::Error>>,
}

impl Syncer {
    pub fn start(log: PathBuf) -> io::Result<Self> {
        let (alive, dropped) = mpsc::channel();
        let failure = Arc::<OnceLock<io::Error>>::default();
        let noted = Arc::clone(&failure);
        std::thread::Builder::new().spawn(move || {
            while dropped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // Where the file system allows no log, SQLite syncs each commit itself.
                let Ok(file) = File::open(&log) else { continue };
                if let Err(error) = file.sync_data() {
                    noted.get_or_init(|| error);
                }
            }
        })?;
        Ok(Self { _alive: alive, failure })
    }

    pub fn check(&self) -> io::Result<()> {
        self.failure.get().map_or(Ok(()), |error| Err(io::Error::new(error.kind(), format!("cannot sync: {error}"))))
    }
}
