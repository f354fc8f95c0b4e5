//! The words by which code says that it only stands in for the real thing. Every detector takes them from here.
//!
//! They go from the surest to the weakest, and each detector reads as far down as its other evidence allows. Unless a
//! list says otherwise it is a regular expression, and those for comments in ordinary code expect lower case.

/// Plain texts: the statements that fill a body which is not written yet.
pub const STATEMENTS: [&str; 5] = ["pass", "...", "raise NotImplementedError", "todo!(", "unimplemented!("];
/// Names that mean a gap wherever they stand.
const NAMES: &str = r"TODO|FIXME|NotImplemented\w*|UnsupportedOperationException";
/// Phrases that do so too.
const PHRASES: &str = r"not (?:yet )?implemented|placeholder|implement (?:me|this)";
/// What marks the place of the missing code.
const GAPS: &str = concat!(
    r"\b(?:todo|unimplemented)!|(?i:\b(?:code|logic|implementation|magic) (?:goes |happens )?here)",
    r"|^\s*(?:pass|\.\.\.|(?://|#)\s*\.\.\.)\s*$"
);
/// Words that admit a stand-in once the answer is known not to be computed.
const STAND_INS: &str = concat!(
    r"place holder|stub(?:bed)?|dummy|mock(?:ed)?|fake|unimplemented|unsupportedoperation\w*",
    r"|(?:your|write|add|insert) (?:\w+ )?(?:code|solution|implementation|logic) (?:goes )?here",
    r"|implement later|for now|in (?:a|the) (?:real|full|complete|actual)|would (?:need|require|go here)",
    r"|(?:cannot|can't|unable to|could not|couldn't) (?:be )?(?:solve|compute|determine|calculate)\w*",
    r"|too (?:complex|hard|difficult)|guess(?:ed)?|arbitrary|replace (?:this )?with|unsolved|not solved"
);

/// A comment that stands where code is left out.
const ELISION: &str = r"^(?://|#|/\*) *\.\.\.|\b(?:goes here|omitted)\b";

/// The pattern for code in which nothing does any work.
pub fn in_empty_code() -> String {
    format!(r"(?m)\b(?:{NAMES})\b|(?i:\b(?:{PHRASES}))|{GAPS}")
}

/// The pattern for the comments and messages beside an answer that is not computed.
pub fn in_answer() -> String {
    format!(r"(?i-u)\b(?:{NAMES}|{PHRASES}|{STAND_INS})\b|{ELISION}")
}

/// A comment in ordinary code says that the real thing would be different.
pub const NOT_REAL: &str = concat!(
    r"\b(?:in|for|on|with) (?:an? |the )?(?:real|actual|production|full|live)(?:[- ]world)? (?:implementation|app|application|system|scenario|service",
    r"|environment|version|project|deployment|setup|hardware|device|build|product)[,:]? (?:this|we|you|it|these|here|that|i)(?: would|'d)",
    r"|\bin (?:production|prod|reality|real life),? (?:this|we|you|it|these)(?: would|'d)",
    r"|\bin an? (?:real|production)(?:[- ]world)? (?:implementation|app|application|system)\b",
    r"|\b(?:real|actual|production) (?:implementation|code|app|application|system|version|service|client|driver) (?:would|goes here|needed)"
);
/// It says that the value is made up.
pub const MADE_UP: &str = concat!(
    r#"(?:^|[/#*:("-]) *(?:just an? |an? |this is an? |temporary )?(?:placeholder|stub(?:bed)?|hard-?coded|mock(?:ed)?|simulated)"#,
    r"(?: *$| *[-:,.;()*]| (?:out|for|until|return))|\b(?:as|returns?) (?:an? )?placeholder *$",
    r"|\b(?:mock(?:ed)?|faked?|dummy|simulated|placeholder|hard-?coded|stub(?:bed)?) (?:\w+ )?",
    r"(?:data|values?|results?|responses?|implementation|logic|scores?|metrics|check|token)\b",
    r"|\breplace (?:\w+ ){0,2}with (?:an? |the |your )?(?:real|actual) |[/#*] *(?:simulated?|mock|pretend) |\bfor (?:the )?demo"
);
/// It says that something is left to do.
pub const UNFINISHED: &str = concat!(
    r"\btodo\b(?:\(\w*\))?[: -]*(?:actually )?(?:implement|add (?:real|actual)|replace|connect|call|query|fetch|get|track|compute|calculate|integrate)",
    r"|(?:\b(?:this|implementation|logic) |[/#] *)would (?:\w+ )|\bwould (?:be implemented|go here)|\bgoes here\b",
    r"|\bsimplified\b|\bfor now\b|\bnot (?:yet )?implemented\b|\bimplement actual "
);
/// Words that honest comments use too. They count only in a function that does nothing with an argument.
pub const HEDGES: &str = concat!(
    r"\b(?:todo|yet|until|later|assume|sample|synthetic|typical|representative|stand-in|instead of actually",
    r"|(?:complete|full) implementation|real hardware|we don't have)\b"
);
/// Text without which none of [`NOT_REAL`], [`MADE_UP`] and [`UNFINISHED`] matches.
pub const SIGNS: &str = "real[ -]|actual |production|placeholder|stub|hard-?coded|mock|fake|dummy|would|'d |simplified\
    |simulate|pretend| demo|todo|for now|implemented|goes here";
