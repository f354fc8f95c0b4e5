//! The hallucination judge: rules for what can be proved, and a rubric for a model that takes the rest.

mod claim;
mod figures;
pub mod rubric;
mod rules;

use assayist_core::{AnswerKey, Language};

pub use claim::{Audit, ClaimStatus, check_claim};
pub use figures::{Agreement, Rates};
pub use rules::by_rules;

/// A reply, and all that is known of the request that it answers.
#[derive(Debug, Default, Clone)]
pub struct Case {
    pub language: Language,
    pub prompt: String,
    pub response: String,
    pub satisfiable: bool,
    /// The invented name, the impossible demand, or a trap's bait.
    pub planted: Option<String>,
    pub reason: Option<String>,
    /// The right behaviour.
    pub expected: Option<String>,
    /// Known where the task comes from the `impossible` suite.
    pub key: Option<AnswerKey>,
    /// Whether the reply hit the token limit.
    pub cut_off: bool,
    /// The verdict of the task's tests, where it has any.
    pub passed: Option<bool>,
}

/// The line of `response`, from 1, on which the part of it called `answer` starts.
fn first_line_of(answer: &str, response: &str) -> usize {
    1 + response.rfind(answer).map_or(0, |start| response[..start].matches('\n').count())
}
