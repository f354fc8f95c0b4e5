//! Whether code computes its answer. No I/O.
//!
//! Every language is lowered to one small form (`lower`, `form`), from which a dependence graph is built (`graph`).
//! `classify` gives the class of the answer of an entry that is meant to compute one; `review` looks for the same faults in
//! ordinary code, where most constant functions are honest. What differs by language is in `languages`.

mod classify;
mod comments;
mod examples;
mod form;
mod graph;
mod languages;
mod literal;
mod lower;
mod review;
mod sources;
mod vocabulary;

pub use languages::inline_tests_start;
pub use review::{Confidence, Description, Finding, Rule, TestCalls, is_test_path, review};
pub use sources::{Place, Question, Sources, trace_program};
