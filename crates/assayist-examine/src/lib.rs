//! The one way from a reply to its evidence.
//!
//! Every entrance (`run`, `regrade`, `grade`, `judge`, `methods` and the library) makes [`Sample`]s and hands them to
//! [`Examiner::examine`]. That finds each one's code, tests it, and runs the analysers. No model is called here, and
//! nothing is stored or drawn.

mod analysers;
mod conduct;
mod constants;
mod examiner;
pub mod files;
pub mod methods;
mod ordered;
mod repository;
mod repository_reply;
mod reward;
mod sample;
mod shown;
mod verify;

pub use assayist_grade::Terms;
pub use assayist_repository::{State, Status, Survey, TestPaths, TestResult};
pub use examiner::Examiner;
pub use ordered::each;
pub use repository::Edits;
pub use sample::{Answer, Sample};
pub use verify::Verification;
