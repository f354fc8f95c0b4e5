//! The one way from a reply to its evidence.
//!
//! Every entrance (`run`, `regrade`, `grade`, `judge`, `methods` and the library) makes [`Sample`]s and hands them to
//! [`Examiner::examine`]. That finds each one's code, tests it, and runs the analysers. No model is called here, and
//! nothing is stored or drawn.

mod analysers;
mod examiner;
pub mod files;
pub mod methods;
mod ordered;
mod sample;
mod verify;

pub use examiner::Examiner;
pub use ordered::each;
pub use sample::{Answer, Sample};
pub use verify::Verification;
