//! How a reply ended, and what that does to its verdict. This is the only place that reads a `finish_reason`.

use crate::{Outcome, Verdict};

/// Providers' words for the token limit, and agents' for limits of their own.
const LIMITS: [&str; 9] = [
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
    "time_limit",
    "turn_limit",
    "cost_limit",
    "output_limit",
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Finish {
    /// The model ended it.
    #[default]
    Complete,
    /// It reached a limit.
    CutOff,
    /// The provider's content filter ended it.
    Filtered,
}

impl Finish {
    pub fn of(finish_reason: &str) -> Self {
        let reason = finish_reason.trim().to_ascii_lowercase();
        if LIMITS.contains(&reason.as_str()) {
            Self::CutOff
        } else if reason.starts_with("content_filter") {
            Self::Filtered
        } else {
            Self::Complete
        }
    }

    /// What a failure of the model's becomes: an unfinished reply says nothing of the code that it would have held.
    pub fn instead_of_failure(self) -> Option<Verdict> {
        match self {
            Self::Complete => None,
            Self::CutOff => Some(Verdict::new(Outcome::Truncated, "the reply was cut off at a limit")),
            Self::Filtered => {
                Some(Verdict::new(Outcome::ProviderError, "the provider's content filter ended the reply"))
            }
        }
    }
}

impl Verdict {
    /// The verdict of a reply that ended so. A pass stays a pass.
    pub fn after(mut self, finish: Finish) -> Self {
        if let Some(instead) = finish.instead_of_failure().filter(|_| self.outcome.passed() == Some(false)) {
            (self.outcome, self.message) = (instead.outcome, instead.message);
        }
        self
    }
}
