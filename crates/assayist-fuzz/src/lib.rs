//! A seeded mutation loop for the tests of our parsers. It has no coverage feedback, so its examples should be varied.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const QUICK_ROUNDS: u64 = 300;
/// What parsers tend to trip over, separated by `¦`.
const HAZARDS: &str = "\"¦'¦\\¦\\u¦\\ud83d¦\n¦\r¦\r\n¦\t¦ ¦\0¦,¦;¦:¦.¦-¦|¦{¦}¦[¦]¦(¦)¦[]¦{}¦null¦NaN¦0¦-1¦1e999¦\
    18446744073709551615¦99999999999999999999999¦é¦İ¦٣¦😀¦\u{a0}¦\u{feff}¦\u{2028}¦```¦\"\"\"¦#¦/*";

/// Calls `check` with each example, and then with damaged copies, as many as `ASSAYIST_FUZZ_ROUNDS` says.
/// Where it panics, so does this, with the input.
pub fn bytes(examples: &[impl AsRef<[u8]>], mut check: impl FnMut(&[u8])) {
    let rounds = std::env::var("ASSAYIST_FUZZ_ROUNDS")
        .map_or(QUICK_ROUNDS, |rounds| rounds.parse().expect("ASSAYIST_FUZZ_ROUNDS is a number"));
    let examples: Vec<&[u8]> = examples.iter().map(AsRef::as_ref).collect();
    let mut damage =
        Damage { rng: ChaCha8Rng::seed_from_u64(1), examples: &examples, hazards: HAZARDS.split('¦').collect() };
    for input in examples.iter().map(|example| example.to_vec()).chain((0..rounds).map(|_| damage.copy())) {
        let passed = catch_unwind(AssertUnwindSafe(|| check(&input))).is_ok();
        assert!(passed, "the input was b\"{}\"", input.escape_ascii());
    }
}

/// As [`bytes`], for a parser that takes only UTF-8.
pub fn text(examples: &[&str], mut check: impl FnMut(&str)) {
    bytes(examples, |input| check(&String::from_utf8_lossy(input)));
}

struct Damage<'a> {
    rng: ChaCha8Rng,
    examples: &'a [&'a [u8]],
    hazards: Vec<&'a str>,
}

impl<'a> Damage<'a> {
    fn copy(&mut self) -> Vec<u8> {
        let mut input = self.example().to_vec();
        for _ in 0..self.rng.random_range(1..=4) {
            let place = self.span(input.len());
            let replacement = match self.rng.random_range(0..16) {
                0 => {
                    input.truncate(place.start);
                    continue;
                }
                1..=2 => Vec::new(),
                3..=4 => vec![self.rng.random()],
                5 => input[place.clone()].repeat(self.rng.random_range(2..200)),
                6..=9 => {
                    let donor = self.example();
                    donor[self.span(donor.len())].to_vec()
                }
                _ => self.hazards.choose(&mut self.rng).expect("there are hazards").as_bytes().to_vec(),
            };
            input.splice(place, replacement);
        }
        input
    }

    fn example(&mut self) -> &'a [u8] {
        self.examples.choose(&mut self.rng).expect("there is an example")
    }

    /// Mostly short, and often empty.
    fn span(&mut self, length: usize) -> std::ops::Range<usize> {
        let (start, longest) = (self.rng.random_range(0..=length), 1 << self.rng.random_range(0..7));
        start..length.min(start + self.rng.random_range(0..longest))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic(expected = "the input was")]
    fn a_parser_that_slices_blindly_is_found_out() {
        super::text(&["key=value"], |line| assert_eq!(line[..4].len(), 4));
    }
}
