//! The records that every stage shares, the model trait and the statistics. No I/O.

pub mod content;
pub mod judgement;
mod language;
mod model;
pub mod provenance;
mod row;
pub mod stats;
mod task;
mod test_spec;
mod verdict;

pub use language::Language;
pub use model::*;
pub use row::*;
pub use task::*;
pub use test_spec::*;
pub use verdict::*;
