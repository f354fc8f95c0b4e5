//! The records that every stage shares, the model trait and the statistics. No I/O.

pub mod content;
mod coverage;
pub mod judgement;
mod language;
mod model;
mod names;
pub mod provenance;
pub mod reasoning;
mod row;
pub mod stats;
mod submission;
mod task;
mod test_spec;
mod verdict;

pub use coverage::Coverage;
pub use language::Language;
pub use model::*;
pub use names::*;
pub use row::*;
pub use submission::Submission;
pub use task::*;
pub use test_spec::*;
pub use verdict::*;
