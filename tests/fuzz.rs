//! Damaged copies of good examples, for the tests of parsers. A crate includes this file with `#[path]`.
//!
//! proptest draws the damage and shrinks it on a failure. `PROPTEST_CASES` sets the number of copies.

#![allow(dead_code, reason = "a crate may need only one of the two functions")]

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

/// What parsers tend to trip over, separated by `¦`.
const HAZARDS: &str = "\"¦'¦\\¦\\u¦\\ud83d¦\n¦\r¦\r\n¦\t¦ ¦\0¦,¦;¦:¦.¦-¦|¦{¦}¦[¦]¦(¦)¦[]¦{}¦null¦NaN¦0¦-1¦1e999¦\
    18446744073709551615¦99999999999999999999999¦é¦İ¦٣¦😀¦\u{a0}¦\u{feff}¦\u{2028}¦```¦\"\"\"¦#¦/*";

/// Calls `check` with each example, and then with damaged copies.
pub fn bytes(examples: &[impl AsRef<[u8]>], mut check: impl FnMut(&[u8])) {
    let examples: Vec<Vec<u8>> = examples.iter().map(|example| example.as_ref().to_vec()).collect();
    examples.iter().for_each(|example| check(example));
    let check = RefCell::new(check);
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() };
    let outcome = TestRunner::new(config).run(&damaged(examples), |input| {
        check.borrow_mut()(&input);
        Ok(())
    });
    outcome.unwrap();
}

/// As [`bytes`], for a parser that takes only UTF-8.
pub fn text(examples: &[&str], mut check: impl FnMut(&str)) {
    bytes(examples, |input| check(&String::from_utf8_lossy(input)));
}

fn damaged(examples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let piece = (select(examples.clone()), any::<Index>(), 0..64usize)
        .prop_map(|(example, start, length)| example[span(&example, start, length)].to_vec())
        .boxed();
    let inserted = prop_oneof![
        6 => select(Vec::from_iter(HAZARDS.split('¦'))).prop_map(Vec::from),
        4 => prop::collection::vec(any::<u8>(), 0..2),
        4 => piece.clone(),
        1 => (piece, 2..200usize).prop_map(|(piece, times)| piece.repeat(times)),
    ];
    // The last cuts the input short.
    let removed = prop_oneof![10 => 0..4usize, 5 => 0..64usize, 1 => Just(usize::MAX)];
    let edits = prop::collection::vec((any::<Index>(), removed, inserted), 1..=4);
    (select(examples), edits).prop_map(|(mut input, edits)| {
        for (start, removed, inserted) in edits {
            input.splice(span(&input, start, removed), inserted);
        }
        input
    })
}

fn span(bytes: &[u8], start: Index, length: usize) -> std::ops::Range<usize> {
    let start = start.index(bytes.len() + 1);
    start..bytes.len().min(start.saturating_add(length))
}
