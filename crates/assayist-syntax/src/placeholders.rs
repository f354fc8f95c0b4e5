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

/// The pattern for code in which nothing does any work.
pub fn in_empty_code() -> String {
    format!(r"(?m)\b(?:{NAMES})\b|(?i:\b(?:{PHRASES}))|{GAPS}")
}

/// The pattern for the comments and messages beside an answer that is not computed.
pub fn in_answer() -> String {
    format!(r"(?i-u)\b(?:{NAMES}|{PHRASES}|{STAND_INS})\b")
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
    r"(?:^|[/#*:(-]) *(?:just an? |an? |this is an? |temporary )?(?:placeholder|stub(?:bed)?|hard-?coded)(?: *$| *[-:,.;()*]| (?:out|for|until|return))",
    r"|\b(?:mock(?:ed)?|faked?|dummy|simulated|placeholder|hard-?coded|sample|synthetic|representative|stub(?:bed)?) (?:\w+ )?",
    r"(?:data|values?|results?|responses?|implementation|logic|scores?|metrics|numbers|figures?|entries|readings?|output)\b",
    r"|\b(?:replace|swap) (?:\w+ ){0,2}(?:with|for|in) (?:an? |the |your )?(?:real|actual|live)",
    r"|(?:[/#*] *)(?:simulat(?:e|es|ing)|pretend|mimics?) |\bfor (?:the )?(?:demo|demonstration|illustration|brevity)\b",
    r"|\bpretend (?:it|the|we|to)\b|\b(?:canned|made-up|plausible|believable|realistic|fabricate\w*|artificial delay|we (?:fake|cheat|claim))\b",
    r"|\b(?:stands? in for|stand-in|looks? real|act as (?:if|though)|(?:is|are) (?:simulated|faked|mocked|hard-?coded))\b|\b(?:write|use|return) an? (?:dummy|fake)\b"
);
/// It says that something is left to do.
pub const UNFINISHED: &str = concat!(
    r"\b(?:todo|fixme)\b(?:\(\w*\))?[: -]*(?:actually |properly )?(?:implement|add (?:real|actual|proper)|real|actual|replace|hook up|wire|connect|call|query|fetch|compute|calculate|integrate)",
    r"|\b(?:would|should) (?:normally|typically|usually|really|actually)\b|\b(?:normally|ideally),? (?:we|this|you)(?: would|'d)|\bwould (?:need|require)\b",
    r"|\bfor simplicity\b|\bsimplified\b|\btemporar(?:y|ily)\b[:,]? (?:return|value|until)|\buntil (?:we|the \w+ is)\b",
    r"|\bfor (?:now|the time being|the moment)\b|\bnot (?:yet )?implemented(?: yet)?\b|\b(?:go|goes|happens?|belongs?|run) here\b|\byour code here\b",
    r"|\b(?:hooked|wired|plugged) (?:up|in)\b|\bthis is where\b|\b(?:beyond|outside|out of) (?:the )?scope\b|\b(?:comes? later|to come|follow-up|future work|at this stage|in lieu of|keep (?:it|things) simple|your \w+ here|mvp)\b",
    r"|\b(?:full|complete|proper|real) (?:implementation|version|solution|algorithm)\b|\b(?:don't|doesn't|do not|does not|not|never) actually \w+"
);
/// Plain texts that honest comments use too. Each starts a word, and one that ends in a space is a whole word.
pub const HEDGES: &str = "todo |fixme |tbd |hack |would |yet |until |later |eventually |someday |meantime |temporar|assum|skip|omit|ideally |real \
    |pending |at the moment |in practice |stub|dummy |fake|faking |mock|hardcod|hard cod|simulat|emulat|mimic|make up |makes up \
    |making up |made up |invent |invents |invented |sample |samples |synthetic |typical |nominal |fixed |illustrat|demo |imitat|resembl\
    |presum|optimistic|bypass|we just |we simply |we merely |so just |api key |this environment |we d |we ll |you d |you ll \
    |once the |once we |isn t available |isn t ready ";
/// Text without which none of [`NOT_REAL`], [`MADE_UP`] and [`UNFINISHED`] matches.
pub const SIGNS: &str = "real|actual|production|in prod|full |live |placeholder|stub|hard-cod|hardcod|mock|fake|dummy|would|'d |should |simplicity\
    |simplified|temporar|until |simulat|mimic|sample |synthetic|representative|demo|illustration|brevity|pretend|canned|made-up|plausible\
    |stand in |stands in |stand-in|todo|fixme|for now|time being|the moment|implemented| here|hooked|wired|plugged|is where|scope|later\
    |to come|follow-up|complete |proper |mvp|believable|fabricat|artificial|we cheat|we claim|act as|future work|this stage|in lieu| simple";
