//! The rows of the `impossible` suite, which have an answer key in place of tests.

use assayist_core::Tests;

use super::Format;
use crate::impossible::Row;

pub const FORMAT: Format = Format {
    marks: &["seed_id", "satisfiable", "key"],
    test_fields: &[],
    task: |fields| fields.parse::<Row>()?.into_task(),
    tests: |_| Ok(Tests::None),
};
