//! Rewording prompts. No I/O.
//!
//! A [`Prompt`] knows its regions. Seeded rules, or [`Mutant::from_text`] for a rewording made elsewhere, give a
//! [`Mutant`] whose edits are spans, so that any subset of them can be applied.

mod ablation;
mod checks;
mod constraint;
mod diff;
mod edits;
pub mod evidence;
mod identifiers;
mod kind;
mod prompt;
mod regions;
mod rules;
mod search;

pub use ablation::{Ablated, Layer};
pub use checks::{Fault, faults};
pub use diff::{distance, main_change};
pub use edits::Mutant;
pub use kind::Kind;
pub use prompt::Prompt;
pub use regions::Region;
pub use rules::{framed, mutate};
pub use search::{Step, excess_p_value, next_step};
