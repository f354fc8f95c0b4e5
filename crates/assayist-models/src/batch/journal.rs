//! The batches under way, as the run folder stores them. New fields need defaults.

use std::time::SystemTime;

use assayist_core::{Halt, Ledger};
use serde::{Deserialize, Serialize};

use crate::wire::Refused;

/// The key of the ledger's note that lists the batches under way.
pub const BATCHES_NOTE: &str = "batches";
/// Both providers have deleted a batch's results by then.
const RETENTION_SECONDS: i64 = 29 * 86_400;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Batch {
    /// `None` from just before it is created until the provider has confirmed that.
    pub id: Option<String>,
    /// OpenAI's uploaded file, which identifies a batch whose id never arrived.
    pub input_file: Option<String>,
    /// In seconds since 1970.
    pub submitted_at: i64,
    /// Whether `id` is only one of the batches that this one may be.
    pub guessed: bool,
    pub requests: Vec<String>,
    /// The fields that its requests were sent without.
    pub refused: Refused,
}

impl Batch {
    pub fn new(refused: Refused) -> Self {
        Self { submitted_at: now(), refused, ..Self::default() }
    }

    pub fn is_past_retention(&self) -> bool {
        now() - self.submitted_at > RETENTION_SECONDS
    }
}

fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64)
}

pub struct Journal<'a> {
    ledger: &'a dyn Ledger,
    pub batches: Vec<Batch>,
}

impl<'a> Journal<'a> {
    pub fn open(ledger: &'a dyn Ledger) -> Result<Self, Halt> {
        let batches = ledger.recall(BATCHES_NOTE).map_or(Ok(Vec::new()), |note| serde_json::from_str(&note));
        let batches = batches.map_err(|error| Halt(format!("the run folder's list of batches is damaged: {error}")))?;
        Ok(Self { ledger, batches })
    }

    pub fn add(&mut self, batch: Batch) -> Result<(), Halt> {
        self.batches.push(batch);
        self.commit()
    }

    /// Gives a new batch the id that its creation returned.
    pub fn confirm(&mut self, unconfirmed: &Batch, id: String) -> Result<(), Halt> {
        self.batches.retain(|batch| batch != unconfirmed);
        self.add(Batch { id: Some(id), ..unconfirmed.clone() })
    }

    /// Replaces an unconfirmed batch by those that it may be; by none, if it was never created.
    pub fn adopt(&mut self, unconfirmed: &Batch, candidates: Vec<String>) -> Result<(), Halt> {
        self.batches.retain(|batch| batch != unconfirmed);
        for id in candidates.into_iter().map(Some) {
            if !self.batches.iter().any(|batch| batch.id == id && !batch.guessed) {
                self.batches.push(Batch { id, guessed: unconfirmed.input_file.is_none(), ..unconfirmed.clone() });
            }
        }
        self.commit()
    }

    pub fn remove(&mut self, ended: &Batch) -> Result<(), Halt> {
        self.batches.retain(|batch| batch != ended);
        self.commit()
    }

    /// Keeps an ended batch for those of its replies that were not asked for this time.
    pub fn narrow(&mut self, ended: &Batch, uncollected: Vec<String>) -> Result<(), Halt> {
        self.batches.retain(|batch| batch != ended);
        if !uncollected.is_empty() {
            self.batches.push(Batch { requests: uncollected, ..ended.clone() });
        }
        self.commit()
    }

    fn commit(&self) -> Result<(), Halt> {
        let note = (!self.batches.is_empty()).then(|| serde_json::json!(self.batches).to_string());
        self.ledger.remember(BATCHES_NOTE, note.as_deref())
    }
}
