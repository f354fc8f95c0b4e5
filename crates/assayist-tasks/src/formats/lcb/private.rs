//! The private tests: base64 of zlib of a pickle of one string. Loading a pickle can run code, so this reads the few
//! opcodes that a lone string needs and refuses all others.

use std::io::Read;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use assayist_io::limits::{Capped, UNPACKED_TESTS_BYTES};
use base64::engine::general_purpose::STANDARD;
use base64::read::DecoderReader;
use flate2::read::ZlibDecoder;

const PROTO: u8 = 0x80;
const FRAME: u8 = 0x95;
const MEMOIZE: u8 = 0x94;
const BINPUT: u8 = b'q';
const SHORT_BINUNICODE: u8 = 0x8c;
const BINUNICODE: u8 = b'X';
const BINUNICODE8: u8 = 0x8d;
const STOP: u8 = b'.';

pub fn unpack(packed: &str) -> Result<String> {
    let unpacked = ZlibDecoder::new(DecoderReader::new(packed.as_bytes(), &STANDARD));
    let mut pickle = Vec::new();
    Capped::new(unpacked, "their decompressed size", UNPACKED_TESTS_BYTES)
        .read_to_end(&mut pickle)
        .context("cannot unpack the tests")?;
    let string = find_string(&pickle)?;
    pickle.truncate(string.end);
    pickle.drain(..string.start);
    String::from_utf8(pickle).context("the unpacked tests are not UTF-8")
}

fn find_string(pickle: &[u8]) -> Result<Range<usize>> {
    let (mut at, mut string) = (0, None);
    loop {
        let opcode = *pickle.get(at).context("the pickle is cut short")?;
        let operand_bytes = match opcode {
            STOP => return string.context("the pickle holds no string"),
            MEMOIZE => 0,
            PROTO | BINPUT | SHORT_BINUNICODE => 1,
            BINUNICODE => 4,
            FRAME | BINUNICODE8 => 8,
            _ => bail!("the pickle holds more than a string (opcode {opcode:#04x}), so it is refused"),
        };
        let operand = pickle.get(at + 1..at + 1 + operand_bytes).context("the pickle is cut short")?;
        at += 1 + operand_bytes;
        if matches!(opcode, SHORT_BINUNICODE | BINUNICODE | BINUNICODE8) {
            let length = operand.iter().rev().fold(0, |length, byte| length << 8 | u64::from(*byte));
            let end = at.saturating_add(usize::try_from(length)?);
            ensure!(string.replace(at..end).is_none(), "the pickle holds more than one string, so it is refused");
            at = end;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PICKLES: [&[u8]; 3] = [
        b"\x80\x03X\x02\0\0\0[]q\0.",
        b"\x80\x04\x95\x06\0\0\0\0\0\0\0\x8c\x02[]\x94.",
        b"\x80\x05\x8d\x02\0\0\0\0\0\0\0[]\x94.",
    ];

    #[test]
    fn fuzzed_pickles_give_a_string_before_their_stop_or_an_error() {
        crate::fuzz::bytes(&PICKLES, |pickle| {
            assert!(find_string(pickle).map_or(true, |string| pickle[string.end..].contains(&STOP)));
        });
    }

    #[test]
    fn a_string_is_found_under_each_protocol() {
        for pickle in PICKLES {
            assert_eq!(&pickle[find_string(pickle).unwrap()], b"[]");
        }
    }

    #[test]
    fn a_pickle_that_would_call_something_is_refused() {
        let pickles: [&[u8]; 2] = [b"cbuiltins\nprint\n(S'hi'\ntR.", b"\x80\x04\x8c\x08builtins\x8c\x05print\x93)R."];
        for pickle in pickles {
            assert!(find_string(pickle).unwrap_err().to_string().contains("refused"));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn a_string_never_reaches_past_the_pickle(
            pickle in prop::collection::vec(prop::sample::select(b"\x80\x95\x94q\x8cX\x8d.\0\0\0\x01\xff".to_vec()), 0..24)
        ) {
            prop_assert!(find_string(&pickle).map_or(true, |string| string.end < pickle.len()));
        }
    }
}
