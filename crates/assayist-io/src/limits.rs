//! Bounds on what is read, set well above real use. `docs/files.md` states them.

use std::io::{self, Read};

const MIB: u64 = 1 << 20;

/// One row. A LiveCodeBench row holds all of a task's tests.
pub const ROW_BYTES: u64 = 512 * MIB;
/// The separators in one row of CSV. Each cell costs memory, however empty it is.
pub(crate) const ROW_SEPARATORS: usize = 16_000_000;
/// One task's private tests in LiveCodeBench, once unpacked.
pub const UNPACKED_TESTS_BYTES: u64 = 1024 * MIB;
/// A file that is read whole.
pub const TEXT_BYTES: u64 = 64 * MIB;
/// Lists and objects inside each other.
pub const NESTING: usize = 128;

/// What a compressed file of this size may expand to.
pub(crate) fn decompressed_bytes(compressed: u64) -> u64 {
    compressed.saturating_mul(100).max(4096 * MIB)
}

pub(crate) fn exceeded(what: &str, limit: u64) -> io::Error {
    io::Error::other(format!("{what} is over the limit of {} MiB", limit / MIB))
}

/// Fails past a limit, where [`Read::take`] would end silently.
pub struct Capped<R> {
    inner: R,
    what: &'static str,
    limit: u64,
    used: u64,
}

impl<R> Capped<R> {
    pub fn new(inner: R, what: &'static str, limit: u64) -> Self {
        Self { inner, what, limit, used: 0 }
    }

    pub(crate) fn restart(&mut self) {
        self.used = 0;
    }
}

impl<R: Read> Read for Capped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.used += count as u64;
        if self.used > self.limit { Err(exceeded(self.what, self.limit)) } else { Ok(count) }
    }
}
