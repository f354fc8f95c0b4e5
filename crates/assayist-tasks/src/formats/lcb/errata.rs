//! The tasks whose tests cannot be taken as they stand: those of LiveCodeBench's errata, and those whose statements
//! allow several answers.
//!
//! The latter come from a keyword search of the statements of release 6, so some may be missing.

const CHECKERS: &str = include_str!("checkers.py");

/// Each has a function of its name in `checkers.py`.
const CHECKED_STDIN: [&str; 18] = [
    "abc311_c", "abc315_e", "abc326_d", "abc333_e", "abc335_d", "abc343_a", "abc343_e", "abc350_c", "abc362_c",
    "abc366_g", "abc373_g", "abc396_e", "abc397_d", "arc181_c", "arc185_c", "arc190_a", "arc191_c", "arc195_c",
];

/// Functions that return a list "in any order".
const ANY_ORDER: [&str; 4] = ["3194", "3221", "3234", "3453"];

pub fn checker(id: &str) -> Option<String> {
    if CHECKED_STDIN.contains(&id) {
        Some(format!("{CHECKERS}\n\naccept = on_tokens({id})\n"))
    } else {
        ANY_ORDER.contains(&id).then(|| format!("{CHECKERS}\n\naccept = in_any_order\n"))
    }
}

pub fn known_issue(id: &str) -> Option<&'static str> {
    match id {
        "abc337_e" | "abc355_e" => Some("an interactive task, which fixed tests cannot judge"),
        "abc350_c" | "arc189_a" | "3308" | "3363" => Some("LiveCodeBench's errata list its tests as wrong"),
        "arc183_d" => Some("several answers are right, but the tests accept only one"),
        _ => None,
    }
}
