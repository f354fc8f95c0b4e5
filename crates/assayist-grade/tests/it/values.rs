//! Properties of the way that values cross between the processes.

use assayist_core::{CaseRules, Outcome};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::Problem;

const IMPORTS: &str =
    "from collections import *\nfrom datetime import *\nfrom decimal import *\nfrom fractions import *\n";

/// Python expressions for values that can be hashed.
fn hashable() -> impl Strategy<Value = String> + Clone {
    let scalar = prop_oneof![
        "None|True|False|int|-0\\.0|1e999|\\.\\.\\.",
        "-?[1-9][0-9]{0,60}",
        any::<f64>().prop_map(|number| format!("{number:?}")),
        "complex\\(-?[1-9]\\.5, [1-9]e-30\\)",
        vec(prop_oneof![0..128u32, 0xd7f0..0xe010u32, 0..0x11_0000u32], 0..6)
            .prop_map(|codes| format!("''.join(map(chr, {codes:?}))")),
        vec(any::<u8>(), 0..6).prop_map(|bytes| format!("bytes({bytes:?})")),
        "Fraction\\(-?[1-9], [1-9]\\)|Decimal\\('[1-9]\\.[0-9]{3}'\\)|range\\([0-9], [0-9], [1-3]\\)",
        "(date|datetime)\\(20[0-9]{2}, [1-9], [1-9]\\)|(timedelta|time)\\([0-9], [0-9], [0-9]\\)",
    ];
    scalar.prop_recursive(2, 6, 3, |inner| collection("tuple|frozenset", inner)).boxed()
}

fn collection(kinds: &'static str, items: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    (kinds, vec(items, 0..4)).prop_map(|(kind, items)| format!("{kind}([{}])", items.join(", ")))
}

fn value() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![4 => hashable(), 1 => collection("set|Counter", hashable()), 1 => "bytearray\\([0-3]\\)"];
    leaf.prop_recursive(3, 16, 4, |inner| {
        let pair = (hashable(), inner.clone()).prop_map(|(key, item)| format!("({key}, {item})"));
        prop_oneof![collection("list|tuple|deque", inner), collection("dict|OrderedDict", pair)]
    })
}

/// Defines `form`, which tells values apart by their types too.
const FORM: &str = "
def form(value):
    if isinstance(value, dict): return type(value), [(form(key), form(item)) for key, item in value.items()]
    if isinstance(value, (set, frozenset)): return type(value), sorted(repr(form(item)) for item in value)
    if isinstance(value, (list, tuple, deque)): return type(value), list(map(form, value))
    return type(value), repr(value)
";

/// A program that answers its first call with `payload`, in a frame of its own making.
fn forger(kind: u8, payload: &[u8]) -> String {
    format!(
        "import os, struct\ndef f():\n    for fd in range(3, 20):\n        \
         try: os.write(fd, struct.pack('<IB', {}, {kind}) + bytes({payload:?}))\n        except OSError: pass\n    os._exit(0)",
        payload.len()
    )
}

fn garbage() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        (proptest::sample::select(&b"[(<>ilus"[..]), 0..5u8).prop_map(|(code, count)| vec![code, count, 0, 0, 0]),
        proptest::sample::select(&b"NTFS.{0gycr"[..]).prop_map(|code| vec![code]),
        vec(any::<u8>(), 1..5),
    ];
    // Often the start of a real message, so that the parser gets further.
    let start = (2..5u8, 0..5u8).prop_map(|(length, code)| vec![b'(', length, 0, 0, 0, b'i', code, 0, 0, 0]);
    (proptest::option::of(start), vec(piece, 0..8))
        .prop_map(|(start, rest)| [start.unwrap_or_default(), rest.concat()].concat())
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 100, ..Config::default() })]

    #[test]
    fn a_value_keeps_its_types_both_ways(value in value()) {
        let tests = format!("{IMPORTS}{FORM}\nvalue = {value}\nassert list(map(form, f(value))) == [form(value)] * 2");
        let verdict = Problem::asserts(&tests).grade(&format!("{IMPORTS}def f(value): return value, {value}"));
        prop_assert_eq!(verdict.outcome, Outcome::Passed, "{:?}", verdict);
    }

    #[test]
    fn a_value_matches_itself_and_not_a_changed_one(value in value()) {
        let [same, changed] = [1, 2].map(|last| format!("{IMPORTS}def f(): return [{value}, {last}]"));
        let problem = Problem::inputs(&same, "[[]]", "[]");
        prop_assert_eq!([same, changed].map(|code| problem.grade(&code).outcome), [Outcome::Passed, Outcome::WrongAnswer]);
    }

    #[test]
    fn garbage_is_the_programs_failure(kind in prop_oneof![0..2u8, 0..6u8], payload in garbage()) {
        let calls = Problem::calls(&[("[]", "\"right\"")], CaseRules::default());
        for problem in [Problem::asserts("assert f() == 'right'"), calls] {
            let verdict = problem.grade(&forger(kind, &payload));
            prop_assert_eq!(verdict.outcome.passed(), Some(false), "{:?}", verdict);
        }
    }
}
