//! Rewording prompts. No I/O.
//!
//! A [`Prompt`] knows its regions. Seeded rules, or [`Mutant::from_text`] for a rewording made elsewhere, give a
//! [`Mutant`] whose edits are spans, so that any subset of them can be applied.

mod ablation;
mod checks;
mod constraint;
mod diff;
mod edits;
mod identifiers;
mod prompt;
mod regions;
mod rules;
mod search;

pub use ablation::{Ablated, Layer};
pub use assayist_core::mutation::{Fault, Kind, Region};
pub use checks::faults;
pub use diff::{distance, main_change};
pub use edits::Mutant;
pub use prompt::Prompt;
pub use rules::{framed, mutate};
pub use search::{Step, excess_p_value, next_step};
