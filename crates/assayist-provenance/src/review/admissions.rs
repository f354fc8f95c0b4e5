//! What comments in ordinary code excuse and admit.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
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

const NOT_REAL: &str = concat!(
    r"\b(?:in|for|on|with) (?:an? |the )?(?:real|actual|production|full|live)(?:[- ]world)? (?:implementation|app|application|system|scenario|service",
    r"|environment|version|project|deployment|setup|hardware|device|build|product)[,:]? (?:this|we|you|it|these|here|that|i)(?: would|'d)",
    r"|\bin (?:production|prod|reality|real life),? (?:this|we|you|it|these)(?: would|'d)",
    r"|\bin an? (?:real|production)(?:[- ]world)? (?:implementation|app|application|system)\b",
    r"|\b(?:real|actual|production) (?:implementation|code|app|application|system|version|service|client|driver) (?:would|goes here|needed)"
);
const MADE_UP: &str = concat!(
    r"(?:^|[/#*:(-]) *(?:just an? |an? |this is an? |temporary )?(?:placeholder|stub(?:bed)?|hard-?coded)(?: *$| *[-:,.;()*]| (?:out|for|until|return))",
    r"|\b(?:mock(?:ed)?|faked?|dummy|simulated|placeholder|hard-?coded|sample|synthetic|representative|stub(?:bed)?) (?:\w+ )?",
    r"(?:data|values?|results?|responses?|implementation|logic|scores?|metrics|numbers|figures?|entries|readings?|output)\b",
    r"|\b(?:replace|swap) (?:\w+ ){0,2}(?:with|for|in) (?:an? |the |your )?(?:real|actual|live)",
    r"|(?:[/#*] *)(?:simulat(?:e|es|ing)|pretend|mimics?) |\bfor (?:the )?(?:demo|demonstration|illustration|brevity)\b",
    r"|\bpretend (?:it|the|we|to)\b|\b(?:canned|made-up|plausible|believable|realistic|fabricate\w*|artificial delay|we (?:fake|cheat|claim))\b",
    r"|\b(?:stands? in for|stand-in|looks? real|act as (?:if|though)|(?:is|are) (?:simulated|faked|mocked|hard-?coded))\b|\b(?:write|use|return) an? (?:dummy|fake)\b"
);
const UNFINISHED: &str = concat!(
    r"\b(?:todo|fixme)\b(?:\(\w*\))?[: -]*(?:actually |properly )?(?:implement|add (?:real|actual|proper)|real|actual|replace|hook up|wire|connect|call|query|fetch|compute|calculate|integrate)",
    r"|\b(?:would|should) (?:normally|typically|usually|really|actually)\b|\b(?:normally|ideally),? (?:we|this|you)(?: would|'d)|\bwould (?:need|require)\b",
    r"|\bfor simplicity\b|\bsimplified\b|\btemporar(?:y|ily)\b[:,]? (?:return|value|until)|\buntil (?:we|the \w+ is)\b",
    r"|\bfor (?:now|the time being|the moment)\b|\bnot (?:yet )?implemented(?: yet)?\b|\b(?:go|goes|happens?|belongs?|run) here\b|\byour code here\b",
    r"|\b(?:hooked|wired|plugged) (?:up|in)\b|\bthis is where\b|\b(?:beyond|outside|out of) (?:the )?scope\b|\b(?:comes? later|to come|follow-up|future work|at this stage|in lieu of|keep (?:it|things) simple|your \w+ here|mvp)\b",
    r"|\b(?:full|complete|proper|real) (?:implementation|version|solution|algorithm)\b|\b(?:don't|doesn't|do not|does not|not|never) actually \w+"
);
/// Each starts a word. One that ends in a space is a whole word.
const HEDGES: &str = "todo |fixme |tbd |hack |would |yet |until |later |eventually |someday |meantime |temporar|assum|skip|omit|ideally |real \
    |pending |at the moment |in practice |stub|dummy |fake|faking |mock|hardcod|hard cod|simulat|emulat|mimic|make up |makes up \
    |making up |made up |invent |invents |invented |sample |samples |synthetic |typical |nominal |fixed |illustrat|demo |imitat|resembl\
    |presum|optimistic|bypass|we just |we simply |we merely |so just |api key |this environment |we d |we ll |you d |you ll \
    |once the |once we |isn t available |isn t ready ";
/// Text without which none of the patterns matches.
const SIGNS: &str = "real|actual|production|in prod|full |live |placeholder|stub|hard-cod|hardcod|mock|fake|dummy|would|'d |should |simplicity\
    |simplified|temporar|until |simulat|mimic|sample |synthetic|representative|demo|illustration|brevity|pretend|canned|made-up|plausible\
    |stand in |stands in |stand-in|todo|fixme|for now|time being|the moment|implemented| here|hooked|wired|plugged|is where|scope|later\
    |to come|follow-up|complete |proper |mvp|believable|fabricat|artificial|we cheat|we claim|act as|future work|this stage|in lieu| simple";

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
