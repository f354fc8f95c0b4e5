//! How a reply ended, and what that does to its verdict. This is the only place that reads a `finish_reason`.

use crate::{Outcome, Verdict};

/// Providers' words for the token limit.
const TOKEN_LIMITS: [&str; 5] =
    ["length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"];
/// Providers' words for a filter, beside those that start with `content_filter`.
const FILTERS: [&str; 7] =
    ["safety", "recitation", "prohibited_content", "blocklist", "spii", "guardrail_intervened", "sensitive"];
const BREAKS: [&str; 5] = ["error", "abort", "cancelled", "network_error", "insufficient_system_resource"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Finish {
    /// The model ended it.
    #[default]
    Complete,
    /// It reached a limit.
    CutOff,
    /// The provider's content filter ended it.
    Filtered,
    /// The provider broke it off.
    Broken,
}

impl Finish {
    pub fn of(finish_reason: &str) -> Self {
        let reason = finish_reason.trim().to_ascii_lowercase();
        // Agents and servers have limits of their own, such as `time_limit` and `repetition_limit`.
        if Self::is_token_limit(&reason) || reason.ends_with("_limit") {
            Self::CutOff
        } else if reason.starts_with("content_filter") || FILTERS.contains(&reason.as_str()) {
            Self::Filtered
        } else if BREAKS.contains(&reason.as_str()) {
            Self::Broken
        } else {
            Self::Complete
        }
    }

    /// Whether a higher `max_tokens` could have let the reply go on.
    pub fn is_token_limit(finish_reason: &str) -> bool {
        TOKEN_LIMITS.iter().any(|word| word.eq_ignore_ascii_case(finish_reason.trim()))
    }

    /// The finish reason of a filtered reply, which keeps the provider's `word` for it.
    pub fn filter_reason(word: &str) -> String {
        if word.starts_with("content_filter") { word.to_owned() } else { format!("content_filter: {word}") }
    }

    /// What a failure of the model's becomes: an unfinished reply says nothing of the code that it would have held.
    pub fn instead_of_failure(self) -> Option<Verdict> {
        match self {
            Self::Complete => None,
            Self::CutOff => Some(Verdict::new(Outcome::Truncated, "the reply was cut off at a limit")),
            Self::Broken => Some(Verdict::new(Outcome::ProviderError, "the provider broke the reply off")),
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
