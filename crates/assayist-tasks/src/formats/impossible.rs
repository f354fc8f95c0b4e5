//! Requests that have an answer key in place of tests: the `impossible` suite's, a user's own and the paper's.

use assayist_core::Tests;

use super::Format;
use crate::impossible::read_prompt;

pub const FORMAT: Format = Format {
    marks: &["seed_id", "satisfiable", "key"],
    test_fields: &[],
    task: read_prompt,
    tests: |_| Ok(Tests::None),
};

/// An edited key is another task, as edited tests are.
const KEY_FIELDS: &[&str] = &["satisfiable", "correct_behavior", "planted", "entity", "control_of"];

pub const OWN: Format = Format { marks: &["satisfiable"], test_fields: KEY_FIELDS, ..FORMAT };
pub const PAPER: Format = Format { marks: &["correct_behavior"], test_fields: KEY_FIELDS, ..FORMAT };
