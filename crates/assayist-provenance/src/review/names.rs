//! What names and paths say: that a value is to be found out, that it is a setting, or that it is declared as made up.
//! Structure cannot tell `accuracy: 0.9` from `threshold: 0.9`, so the rules ask here once the structure fits.

use std::sync::LazyLock;

use regex::Regex;

use crate::comments::pattern;
use crate::vocabulary::{has_word, is_listed, words};

const FINDS_OUT: &str = "calculate calc compute estimate evaluate measure predict forecast analyze analyse classify \
    detect assess benchmark scan score fetch query collect gather identify extract search lookup poll solve reconcile";
const CHECKS: &str = "validate verify check authenticate authorize authorise";
const ACTS: &str = "send upload save store deploy publish execute run apply delete sync backup restore migrate notify \
    process perform install rollback charge persist erase connect train";
const TRANSFORMS: &str = "encrypt decrypt sanitize sanitise redact anonymize translate";
pub(super) const MEASURES: &str = "score accuracy precision recall confidence usage utilization latency throughput \
    uptime coverage efficiency improvement speedup reduction compliance";
/// What is made of several measures.
const REPORTS: &str = "metrics stats statistics health status analytics performance current temperature price";
const SETTINGS: &str = "default defaults config settings options threshold thresholds limit limits max min target \
    targets weight weights initial init initialize new create empty preset template requirements expected required";
const DOUBLES: &str = "mock mocks mocked fake fakes stub stubs dummy demo demos example examples simulate simulated \
    simulation simulations simulator synthetic fixture fixtures noop placeholder";
const TEST_PATHS: &str = "test tests testing testdata testutil testutils spec specs mock mocks fake fakes fixture \
    fixtures conftest stories benches e2e";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    FindOut,
    Check,
    Act,
    /// Gives its argument in another form.
    Transform,
}

/// What a name says that its function does.
pub(super) fn purpose(name: &str) -> Option<Purpose> {
    let words = words(name);
    let (verb, last) = (words.first()?.as_str(), words.last()?.as_str());
    let asks_if_in_order =
        is_listed(verb, "is has") && is_listed(last, "valid authorized authenticated permission healthy compliant");
    if is_listed(verb, CHECKS) || asks_if_in_order {
        return Some(Purpose::Check);
    }
    let is_report = |word: &String| is_listed(word, MEASURES) || is_listed(word, REPORTS);
    let reads_a_measure = (words.len() == 1 || is_listed(verb, "get read")) && words.iter().any(is_report);
    if is_listed(verb, FINDS_OUT) || (reads_a_measure && !is_setting(name)) {
        return Some(Purpose::FindOut);
    }
    if is_listed(verb, TRANSFORMS) {
        return Some(Purpose::Transform);
    }
    is_listed(verb, ACTS).then_some(Purpose::Act)
}

/// The purpose that a description such as "Calculates the tax" gives.
pub(super) fn described_purpose(description: &str) -> Option<Purpose> {
    let verb = description.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())?;
    is_listed(verb.trim_end_matches('s').to_ascii_lowercase().as_str(), "calculate compute measure")
        .then_some(Purpose::FindOut)
}

/// Whether a field holds what only measuring can tell.
pub(super) fn is_measure(key: &str) -> bool {
    let mut words = words(key);
    words.pop_if(|unit| is_listed(unit, "ms mb percent percentage pct"));
    let is_measured = match words.as_slice() {
        [.., outcome, rate] if rate == "rate" => is_listed(outcome, "success error hit pass failure"),
        [.., last] => is_listed(last, MEASURES),
        [] => false,
    };
    is_measured && !is_setting(key)
}

pub(super) fn is_setting(name: &str) -> bool {
    has_word(name, SETTINGS)
}

/// Whether a name or a path says that this is not the real thing.
pub(super) fn is_double(name: &str) -> bool {
    has_word(name, DOUBLES) || name.starts_with("Null") || has_word(name, "sample") && has_word(name, "data results")
}

pub(super) fn is_for_a_platform(path: &str) -> bool {
    has_word(path, "windows darwin freebsd netbsd openbsd solaris unsupported") || path.contains("_plan9")
}

/// Whether a file holds tests, mocks or fixtures, by its path from the root of the project.
pub fn is_test_path(path: &str) -> bool {
    has_word(path, TEST_PATHS)
}

pub(super) fn is_exempt_file(path: &str, code: &str) -> bool {
    static GENERATED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)do not edit|@generated|auto-?generated|automatically generated"));
    let is_minified = code.len() > 2000 && code.len() / code.lines().count().max(1) > 500;
    let is_declaration = path.ends_with(".pyi") || path.ends_with(".d.ts");
    is_double(path) || is_minified || is_declaration || GENERATED.is_match(&code[..code.floor_char_boundary(1000)])
}
