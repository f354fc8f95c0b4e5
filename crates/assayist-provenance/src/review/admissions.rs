//! What comments in ordinary code excuse and admit.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use assayist_syntax::placeholders::{HEDGES, MADE_UP, NOT_REAL, SIGNS, UNFINISHED};
use regex::Regex;

use crate::comments::pattern;

/// Whether a comment gives a reason for a constant: it is a default, a hook, or all that a platform allows.
pub(super) fn excuses(comment: &str) -> bool {
    static EXCUSE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u)\b(?:overrid\w+|overwritten|sub-?class\w*|default|always|never|no-?op|nop|hook|deprecated|compatib\w+|interface|inherit\w*",
            r"|(?:not|un) ?(?:supported|available|applicable|needed|used)|does nothing|nothing to|platform|no longer|on purpose|intentional\w*)\b"
        ))
    });
    EXCUSE.is_match(comment)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Admission {
    /// Words that honest comments use too, which count only where the function does nothing real.
    Hedged,
    /// Something is left to do.
    Unfinished,
    /// The value is made up.
    MadeUp,
    /// The real thing would be different.
    NotReal,
}

fn compiled(source: &str) -> Regex {
    pattern(&format!("(?m-u){source}"))
}

/// The strongest first. Compiling one takes longer than checking a small file, so each waits until it is needed.
static PATTERNS: [(Admission, LazyLock<Regex>); 3] = [
    (Admission::NotReal, LazyLock::new(|| compiled(NOT_REAL))),
    (Admission::MadeUp, LazyLock::new(|| compiled(MADE_UP))),
    (Admission::Unfinished, LazyLock::new(|| compiled(UNFINISHED))),
];

fn searcher<'a>(texts: impl Iterator<Item = &'a str>) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::ContiguousNFA));
    builder.build(texts).expect("a few short texts fit")
}

fn hedges(comment: &str) -> bool {
    let words = comment.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let spaced: String = words.flat_map(|word| [" ", word]).chain([" "]).collect();
    HEDGES.split('|').any(|hedge| spaced.match_indices(hedge).any(|(at, _)| spaced[..at].ends_with(' ')))
}

/// Descriptions are full of `would` and `until`, so hedges count only in a remark among the code.
pub(super) fn admission(line: &str, is_remark: bool) -> Option<Admission> {
    static BY_SIGN: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(SIGNS.split('|')));
    let line = line.to_ascii_lowercase();
    let patterns = if BY_SIGN.is_match(&line) { &PATTERNS[usize::from(!may_deny_being_real(&line))..] } else { &[] };
    let strong = patterns.iter().find(|(_, pattern)| pattern.is_match(&line)).map(|(admission, _)| *admission);
    strong.or_else(|| (is_remark && hedges(&line)).then_some(Admission::Hedged))
}

fn may_deny_being_real(line: &str) -> bool {
    ["real", "actual ", "prod", "full ", "live "].iter().any(|word| line.contains(word))
}

/// Whether `code` may hold the one admission that counts in a function of any size.
pub(super) fn denies_being_real(code: &str) -> bool {
    code.to_ascii_lowercase().lines().any(|line| may_deny_being_real(line) && PATTERNS[0].1.is_match(line))
}

/// Where `code` has text that may be part of an admission.
pub(super) fn hints(code: &str) -> Vec<usize> {
    static HINTS: LazyLock<AhoCorasick> =
        LazyLock::new(|| searcher(SIGNS.split('|').chain(HEDGES.split('|').map(str::trim_end))));
    HINTS.find_iter(code).map(|hint| hint.start()).collect()
}
