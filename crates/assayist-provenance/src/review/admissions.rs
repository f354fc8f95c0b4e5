//! What comments in ordinary code excuse and admit.

use std::sync::LazyLock;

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
const HEDGED: &str = concat!(
    r"\b(?:todo|fixme|tbd|hack|would|yet|until|later|eventually|someday|meantime|temporar\w+|assum\w+|skip\w*|omit\w*|ideally|real|pending|at the moment",
    r"|in practice|stub\w*|dummy|fak(?:e|ed|ing)|mock\w*|hard-?cod\w+|simulat\w+|emulat\w+|mimic\w*|mak(?:e|es|ing) up|made up|invent\w*",
    r"|samples?|synthetic|typical|nominal|fixed|illustrat\w+|demo|imitat\w+|resembl\w+|presum\w+|optimistic\w*|bypass\w*|we (?:just|simply|merely)|so just|api key|this environment|(?:we|you)'(?:d|ll)|once (?:the|we)|isn't (?:available|ready))\b"
);

fn compiled(source: &str) -> Regex {
    pattern(&format!("(?m-u){source}"))
}

/// The strongest first. Compiling one takes longer than checking a small file, so each waits until it is needed.
static PATTERNS: [(Admission, LazyLock<Regex>); 4] = [
    (Admission::NotReal, LazyLock::new(|| compiled(NOT_REAL))),
    (Admission::MadeUp, LazyLock::new(|| compiled(MADE_UP))),
    (Admission::Unfinished, LazyLock::new(|| compiled(UNFINISHED))),
    (Admission::Hedged, LazyLock::new(|| compiled(HEDGED))),
];

pub(super) fn admission(comment: &str) -> Option<Admission> {
    let comment = Some(comment.to_ascii_lowercase()).filter(|comment| hints().is_match(comment))?;
    PATTERNS.iter().find(|(_, pattern)| pattern.is_match(&comment)).map(|(admission, _)| *admission)
}

/// Whether `code` may hold the one admission that counts in a function of any size.
pub(super) fn denies_being_real(code: &str) -> bool {
    PATTERNS[0].1.is_match(&code.to_ascii_lowercase())
}

/// Lower-case text without which hardly a comment admits anything. Searching for it is much faster than the patterns.
pub(super) fn hints() -> &'static Regex {
    static HINTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            "real|actual|production|in prod|full imp|full ver|placeholder|stub|hard-cod|hardcod|mock|fak[ei]|dummy|would|'d |you'll|we'll|simplicity",
            "|simplified|temporar|until |simulat|emulat|mimic|sample|synthetic|representative|demo|illustrat|brevity|pretend|canned|made.up",
            "|making up|plausible|stands? in |stand-in|tbd|hack|invent|todo|fixme|for now|time being|the moment|implemented|yet|later|eventually|meantime|assum|skip",
            "|omit|ideally|pending|in practice|typical|nominal|fixed|once the|once we|s here|go here|n here|code here|hooked|wired|plugged|is where",
            "|scope|to come|follow-up|isn't|e implementation|r implementation|mvp|believable|fabricat|artificial|we cheat|we claim|act as",
            "|future work|this stage|in lieu|simple|e algorithm|imitat|resembl|presum|optimistic|bypass|we just|we simply|we merely|so just",
            "|api key|this environment|c here"
        ))
    });
    &HINTS
}
