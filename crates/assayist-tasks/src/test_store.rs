//! Keeps a set's tests in bounded memory: what does not fit is read from disk when it is asked for.

use std::collections::VecDeque;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use anyhow::{Context, Result, ensure};
use assayist_core::Tests;
use assayist_io::Fields;
use assayist_io::rows::{Bookmark, Row};

use crate::formats::Format;

/// Tests that are decoded when the set is opened and then kept. Every usual benchmark but LiveCodeBench fits.
const RESIDENT_BYTES: usize = 32 << 20;
/// Tests from disk that are kept for the samples that follow.
const RECENT_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct TestStore {
    entries: Vec<Entry>,
    resident_bytes: usize,
    /// A nameless file for the rows that cannot be found again by offset, as in a compressed file.
    spool: Mutex<Option<File>>,
    recent: Mutex<VecDeque<(Arc<Tests>, usize)>>,
}

enum Entry {
    Resident(Arc<Tests>),
    OnDisk(OnDisk),
}

struct OnDisk {
    format: &'static Format,
    /// `None` for the spool.
    file: Option<PathBuf>,
    bookmark: Bookmark,
    /// Catches a file that was changed after it was opened.
    fingerprint: String,
    decoded: Mutex<Weak<Tests>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn bytes(tests: &Tests) -> usize {
    match tests {
        Tests::None | Tests::Repository(_) => 0,
        Tests::Check { code } | Tests::Unit { code } | Tests::Compiled { code, .. } => code.len(),
        Tests::Asserts { asserts, .. } => asserts.iter().map(String::len).sum(),
        Tests::Inputs { base, plus, .. } => base.len() + plus.len(),
        Tests::Calls { cases, .. } | Tests::Stdin { cases, .. } => {
            cases.iter().map(|case| size_of_val(case) + case.input.len() + case.output.len()).sum()
        }
    }
}

/// In the cache, since the usual temporary folder is often held in memory.
fn new_spool() -> Result<File> {
    let folder = assayist_io::cache_dir()?;
    let in_cache = std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder));
    Ok(in_cache.or_else(|_| tempfile::tempfile())?)
}

impl TestStore {
    /// Adds the tests of the next task, and returns their fingerprint.
    pub fn add(&mut self, format: &'static Format, row: &Row, fields: &Fields, file: &Path) -> Result<String> {
        let fingerprint = format.fingerprint(fields);
        if self.resident_bytes + row.text().len() <= RESIDENT_BYTES {
            let tests = (format.tests)(fields)?;
            self.resident_bytes += bytes(&tests);
            if self.resident_bytes <= RESIDENT_BYTES {
                self.entries.push(Entry::Resident(Arc::new(tests)));
                return Ok(fingerprint);
            }
        }
        let (file, bookmark) = match row.bookmark() {
            Some(bookmark) => (Some(std::path::absolute(file)?), bookmark),
            None => (None, self.with_spool(|spool| row.spool(spool)).context("cannot unpack it to the cache")?),
        };
        let decoded = Mutex::default();
        self.entries.push(Entry::OnDisk(OnDisk { format, file, bookmark, fingerprint: fingerprint.clone(), decoded }));
        Ok(fingerprint)
    }

    /// Adds tests that were not read from a row.
    pub fn keep(&mut self, tests: Tests) {
        self.entries.push(Entry::Resident(Arc::new(tests)));
    }

    fn with_spool<T>(&self, act: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
        match &mut *lock(&self.spool) {
            Some(spool) => act(spool),
            none => act(none.insert(new_spool()?)),
        }
    }

    pub fn get(&self, index: usize) -> Result<Arc<Tests>> {
        let entry = match &self.entries[index] {
            Entry::Resident(tests) => return Ok(Arc::clone(tests)),
            Entry::OnDisk(entry) => entry,
        };
        // Held while decoding, so that samples of one task share one copy.
        let mut decoded = lock(&entry.decoded);
        if let Some(tests) = decoded.upgrade() {
            return Ok(tests);
        }
        let tests = Arc::new(self.decode(entry)?);
        *decoded = Arc::downgrade(&tests);
        self.keep_for_a_while(&tests);
        Ok(tests)
    }

    fn decode(&self, entry: &OnDisk) -> Result<Tests> {
        let row = match &entry.file {
            Some(path) => {
                entry.bookmark.read(&mut File::open(path).with_context(|| format!("cannot read {}", path.display()))?)
            }
            None => self.with_spool(|spool| entry.bookmark.read(spool)),
        }?;
        let fields = row.fields().unwrap_or_default();
        ensure!(entry.format.fingerprint(&fields) == entry.fingerprint, row.error("the file changed while in use"));
        (entry.format.tests)(&fields).map_err(|error| row.error(error))
    }

    fn keep_for_a_while(&self, tests: &Arc<Tests>) {
        let mut recent = lock(&self.recent);
        recent.push_back((Arc::clone(tests), bytes(tests)));
        while recent.len() > 1 && recent.iter().map(|(_, bytes)| bytes).sum::<usize>() > RECENT_BYTES {
            recent.pop_front();
        }
    }
}
