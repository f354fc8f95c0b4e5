//! What names, paths and comments in ordinary code promise, excuse and admit.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::comments::pattern;
use crate::vocabulary::{has_word, words};

/// Verbs of working a value out.
const COMPUTES: &str = "calculate calc compute estimate evaluate measure predict forecast analyze analyse classify detect \
    score rank recommend summarize summarise translate assess benchmark aggregate optimize solve infer encrypt decrypt";
/// Verbs of deciding whether something is in order.
const CHECKS: &str = "validate verify authenticate authorize authorise check";
/// Verbs of getting something from elsewhere, or of doing something there.
const FETCHES: &str =
    "fetch query search lookup retrieve download upload send charge parse extract convert sanitize count process scan";
/// What `is_`, `has_` and `can_` ask about, where the answer cannot be the same for all.
const CONDITIONS: &str =
    "valid authorized authorised authenticated permission access admin expired healthy eligible fraud fraudulent";
/// What is measured, and so cannot be made up.
const MEASURES: &str = "metric metrics usage score scores accuracy precision recall price prices latency stats statistics temperature \
    rate confidence health throughput utilization balance revenue uptime sentiment similarity risk coverage weather analytics \
    performance load cpu loss probability quote rating stock inventory";
const CHANCE: &str = "random rand rng seed sample shuffle roll jitter backoff noise nonce salt token id uuid key pick choose \
    delay retry timeout simulate generate gen new next fuzz should";
const PRETENDS: &str = "mock mocks fake fakes stub stubs dummy noop nop null nil empty default base abstract test testing fixture \
    fixtures example demo always never unsupported disabled placeholder insecure";
const TEST_PATHS: &str = "test tests testing testdata testutil testutils spec specs mock mocks fake fakes fixture fixtures \
    conftest stories benches e2e";
const PLATFORM_PATHS: &str = "stub stubs unsupported noop nop dummy fallback generated pb pb2";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Promise {
    Computation,
    Check,
    Fetch,
    Measurement,
}

/// What a name, or the first word of a description, says that a function does.
pub(super) fn promise(name: &str) -> Option<Promise> {
    static BY_WORD: LazyLock<HashMap<&str, Promise>> = LazyLock::new(|| {
        let lists = [
            (MEASURES, Promise::Measurement),
            (FETCHES, Promise::Fetch),
            (CHECKS, Promise::Check),
            (COMPUTES, Promise::Computation),
        ];
        lists.into_iter().flat_map(|(list, promise)| list.split(' ').map(move |word| (word, promise))).collect()
    });
    let words = words(name);
    let (first, last) = (words.first()?.as_str(), words.last()?.as_str());
    match BY_WORD.get(first).filter(|promise| **promise != Promise::Measurement) {
        Some(promise) => Some(*promise),
        None if ["is", "has", "can"].contains(&first) => has_word(name, CONDITIONS).then_some(Promise::Check),
        None if first == "load" && words.len() == 1 => None,
        None => (last == "score" || BY_WORD.get(last) == Some(&Promise::Measurement)).then_some(Promise::Measurement),
    }
}

/// The promise of a description such as "Calculates the tax".
pub(super) fn described_promise(comment: &str) -> Option<Promise> {
    let verb = comment.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())?;
    promise(verb.trim_end_matches('s')).filter(|promise| *promise == Promise::Computation)
}

pub(super) fn is_named_for_chance(name: &str) -> bool {
    has_word(name, CHANCE)
}

/// Whether the name of a function or a class says that it is not the real thing.
pub(super) fn is_named_as_pretence(name: &str) -> bool {
    has_word(name, PRETENDS) || name.to_lowercase().contains("noop")
}

/// Whether a file holds tests, mocks or fixtures, by its path from the root of the project.
pub fn is_test_path(path: &str) -> bool {
    has_word(path, TEST_PATHS)
}

pub(super) fn is_exempt_file(path: &str, code: &str) -> bool {
    static GENERATED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)do not edit|@generated|auto-?generated|automatically generated"));
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let is_minified = code.len() > 2000 && code.len() / code.lines().count().max(1) > 500;
    let is_declaration = name.ends_with(".pyi") || name.ends_with(".d.ts");
    is_test_path(path)
        || has_word(name, PLATFORM_PATHS)
        || is_minified
        || is_declaration
        || GENERATED.is_match(&code[..code.floor_char_boundary(1000)])
}

/// Whether a comment gives a reason for a constant: it is a default, a hook, or all that a platform allows.
pub(super) fn excuses(comment: &str) -> bool {
    static EXCUSE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u)\b(?:overrid\w+|sub-?class\w*|default|always|never|no-?op|nop|hook|deprecated|compatib\w+|interface|inherit\w*",
            r"|(?:not|un) ?(?:supported|available|applicable|needed|used)|does nothing|nothing to|platform|no longer|on purpose|intentional\w*)\b"
        ))
    });
    EXCUSE.is_match(comment)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Admission {
    /// Something is left to do.
    Unfinished,
    /// The value is made up.
    MadeUp,
    /// The real thing would be different.
    NotReal,
}

const NOT_REAL: &str = concat!(
    r"\b(?:in|for) (?:an? |the )?(?:real|actual|production|full)(?:[- ]world)? (?:implementation|app|application|system|scenario|service|environment|version|project)",
    r"[,:]? (?:this|we|you|it|these|here|that|i)\b|\bin (?:production|reality|real life),? (?:this|we|you|it|these)(?: would|'d)",
    r"|\bin an? real (?:implementation|app|application|system)\b|\b(?:real|actual) implementation (?:would|goes|needed)"
);
const MADE_UP: &str = concat!(
    r"(?:^|[/#*:(-]) *(?:just an? |an? |this is an? |temporary )?(?:placeholder|stub(?:bed)?|hard-?coded)(?: *$| *[-:,.;()*]| (?:value|implementation|result|logic|response|data|for|until|return))",
    r"|\b(?:mock(?:ed)?|fake|dummy|simulated|placeholder|hard-?coded|sample) (?:\w+ )?(?:data|values?|results?|responses?|implementation|score|metrics)\b",
    r"|\breplace (?:this )?with (?:an? |the |your )?(?:real|actual)",
    r"|(?:[/#] *)simulate |\bfor (?:demo|demonstration)\b|\bpretend (?:it|the|we)\b"
);
const UNFINISHED: &str = concat!(
    r"\b(?:todo|fixme)\b(?:\(\w*\))?[: -]*(?:actually |properly )?(?:implement|add (?:real|actual|proper)|real|actual|replace|hook up|wire|connect|call|query|fetch|compute|calculate|integrate)",
    r"|\b(?:would|should) (?:normally|typically|usually|really|actually)\b|\bnormally,? (?:we|this|you)(?: would|'d)|\bwould (?:need|require)\b",
    r"|\bfor simplicity\b|\bsimplified\b|\btemporar(?:y|ily)\b[:,]? (?:return|value|until)|\buntil (?:we|the \w+ is)\b",
    r"|\bfor now\b|\bnot (?:yet )?implemented(?: yet)?\b|\b(?:your code|implementation|logic) (?:goes )?here\b"
);

pub(super) fn admission(comment: &str) -> Option<Admission> {
    static PATTERNS: LazyLock<[(Admission, Regex); 3]> = LazyLock::new(|| {
        [(Admission::NotReal, NOT_REAL), (Admission::MadeUp, MADE_UP), (Admission::Unfinished, UNFINISHED)]
            .map(|(admission, source)| (admission, pattern(&format!("(?im-u){source}"))))
    });
    PATTERNS.iter().find(|(_, pattern)| pattern.is_match(comment)).map(|(admission, _)| *admission)
}

/// Lower-case text without which no comment is an admission. Searching for it is much faster than the patterns.
pub(super) fn admission_hints() -> &'static Regex {
    static HINTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            "real |real-|reality|actual |production|full imp|full app|full sys|full ver|placeholder|stub|hard-coded|hardcoded|mock|fake|dummy",
            "|normally|typically|d usually|d really|d actually|would need|would require|for simplicity|simplified|temporar|until ",
            "|simulate|sample |for demo|pretend |todo|fixme|for now|not implemented|yet implemented|code here|goes here|logic here|implementation here"
        ))
    });
    &HINTS
}
