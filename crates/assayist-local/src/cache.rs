//! Which pages hold a sequence's keys and values. The numbers themselves are in a backend's store.
//!
//! Sequences that begin alike share whole pages. A page goes back to its pool when no sequence holds it.

use std::sync::{Arc, Mutex, PoisonError};

/// The positions in a page.
pub const PAGE: usize = 16;

/// Hands out page numbers, used ones first, so that a store is no larger than the most that it held at once.
#[derive(Default)]
pub struct Pool {
    issued: usize,
    returned: Arc<Mutex<Vec<usize>>>,
}

impl Pool {
    fn take(&mut self) -> Arc<Page> {
        let reused = self.returned.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let number = reused.unwrap_or(self.issued);
        self.issued = self.issued.max(number + 1);
        Arc::new(Page { number, returned: self.returned.clone() })
    }

    /// How many pages the store must have.
    pub fn issued(&self) -> usize {
        self.issued
    }
}

struct Page {
    number: usize,
    returned: Arc<Mutex<Vec<usize>>>,
}

impl Drop for Page {
    fn drop(&mut self) {
        self.returned.lock().unwrap_or_else(PoisonError::into_inner).push(self.number);
    }
}

/// The first `positions` of one page, to be copied to another.
pub struct PageCopy {
    pub from: usize,
    pub to: usize,
    pub positions: usize,
}

#[derive(Default)]
pub struct Cache {
    pages: Vec<Arc<Page>>,
    len: usize,
    /// Another sequence's page, of which the last page here is yet to copy the start.
    borrowed: Option<Arc<Page>>,
}

impl Cache {
    pub fn len(&self) -> usize {
        self.len
    }

    /// The page numbers, in the order of their positions.
    pub fn pages(&self) -> Vec<usize> {
        self.pages.iter().map(|page| page.number).collect()
    }

    /// Takes pages for `count` more positions.
    pub fn reserve(&mut self, count: usize, pool: &mut Pool) {
        while self.pages.len() * PAGE < self.len + count {
            self.pages.push(pool.take());
        }
    }

    /// A cache of the first `len` positions. Some may be only reserved as yet, if the next pass fills them and has this
    /// cache's chunk before the new one's.
    pub fn share(&self, len: usize) -> Self {
        let borrowed = (!len.is_multiple_of(PAGE)).then(|| self.pages[len / PAGE].clone());
        Self { pages: self.pages[..len / PAGE].to_vec(), len, borrowed }
    }

    /// What a pass must copy once it has stored its keys and values. Call it after [`Cache::reserve`].
    pub fn pending_copy(&self) -> Option<PageCopy> {
        let from = self.borrowed.as_ref()?.number;
        Some(PageCopy { from, to: self.pages[self.len / PAGE].number, positions: self.len % PAGE })
    }

    /// Notes that a pass has filled `count` more positions.
    pub fn advance(&mut self, count: usize) {
        self.len += count;
        self.borrowed = None;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.pages.truncate(self.len.div_ceil(PAGE));
    }
}
