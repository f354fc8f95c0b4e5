//! The records that every stage shares, the model trait and the statistics. No I/O.

mod answer_key;
pub mod attempt;
pub mod conduct;
pub mod content;
mod coverage;
mod evidence;
mod finish;
pub mod grounding;
pub mod judgement;
mod language;
mod model;
pub mod mutation;
mod names;
pub mod provenance;
pub mod reasoning;
mod repository;
pub mod robustness;
mod row;
pub mod stats;
mod submission;
mod task;
mod test_spec;
mod verdict;

pub use answer_key::*;
pub use coverage::Coverage;
pub use evidence::Evidence;
pub use finish::Finish;
pub use language::Language;
pub use model::*;
pub use names::*;
pub use repository::*;
pub use row::*;
pub use submission::Submission;
pub use task::*;
pub use test_spec::*;
pub use verdict::*;
