//! What a call amounts to, by its name.

use std::collections::HashMap;
use std::sync::LazyLock;

use assayist_core::Language;

use crate::graph::{Graph, Id, Kind};
use crate::languages::dialect;
use crate::vocabulary::{has_word, meaning};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CallKind {
    Wait,
    Tell,
    /// Builds, wraps or words a value.
    Repackage,
    /// Is work only on what varies.
    Shape,
    /// Hands its last argument to the caller, as a promise's `resolve` does.
    Answer,
    Work,
}

/// In lower case, without underscores.
const NAMES: &[(CallKind, &str)] = &[
    (CallKind::Wait, "sleep usleep nanosleep msleep delay sleepfor thrdsleep settimeout delayms sleepms haldelay"),
    (CallKind::Tell, "print println printf puts eprintln log debug info infof infocontext warn warning fine trace"),
    (CallKind::Tell, "progress onprogress report"),
    (CallKind::Shape, "floor ceil round abs min max sin cos exp sqrt substring slice truncate"),
    (
        CallKind::Repackage,
        "callback try reject uuid uuid4 randomuuid newstring hex isoformat toisostring strftime today",
    ),
    (
        CallKind::Repackage,
        "utcnow timedelta timestamp duration unix unixnano unixmilli gettime getbytes capitalize title",
    ),
    (CallKind::Repackage, "isempty empty isblank interrupt currentthread supplyasync runasync errorf sprintf snprintf"),
    (
        CallKind::Repackage,
        "strcpy strncpy memset sizeof assign fill seconds milliseconds minutes hours fromsecs frommillis",
    ),
    (
        CallKind::Repackage,
        "ofseconds ofmillis ofminutes plusdays minusdays plushours minushours plusminutes minusminutes",
    ),
    (CallKind::Repackage, "plusseconds minusseconds adddate utc display values entries enumerate okor maperr"),
    (
        CallKind::Repackage,
        "nextdouble nextfloat nextboolean nextgaussian uniformrealdistribution uniformintdistribution",
    ),
];
/// How a handler starts to write its response.
const RESPONSES: [&str; 5] = ["res.", "w.Header()", "w.WriteHeader(", "json.NewEncoder(w)", "c.JSON("];

fn by_name(language: Language, name: &str) -> CallKind {
    static BY_NAME: LazyLock<HashMap<&str, CallKind>> =
        LazyLock::new(|| NAMES.iter().flat_map(|(act, names)| names.split(' ').map(|name| (name, *act))).collect());

    let is_capitalised = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    let otherwise = if name == "new" || dialect(language).capitals_construct && is_capitalised {
        CallKind::Repackage
    } else {
        CallKind::Work
    };
    let plain: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    BY_NAME.get(plain.as_str()).copied().unwrap_or(otherwise)
}

/// `None` for a node that is no call.
pub(super) fn act(graph: &Graph, call: Id) -> Option<CallKind> {
    let name = match graph.nodes[call].kind {
        Kind::Call(name) => name,
        // Without types, a method of the same name passes for the function itself.
        Kind::Recursion => return Some(CallKind::Work),
        _ => return None,
    };
    let (language, text) = (graph.unit(0).language, graph.unit(0).text(graph.nodes[call].span));
    // A variable that is called has no name in the graph.
    let name = if name.is_empty() { text.split('(').next().unwrap_or_default() } else { name };
    let is_declaration = dialect(language).declarations_construct
        && text.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', '{']));
    Some(match RESPONSES.iter().any(|start| text.starts_with(start)) {
        true if has_word(name, "encode json send") && !name.starts_with("New") => CallKind::Answer,
        true => CallKind::Repackage,
        false if text.starts_with("time.After(") => CallKind::Wait,
        false if text.starts_with("resolve(") && dialect(language).has_callbacks => CallKind::Answer,
        false if is_declaration || text.starts_with("new ") || text.starts_with("errors.New(") => CallKind::Repackage,
        false => by_name(language, name),
    })
}

/// The calls in `code` that may do work, as far as its text shows. This is much cheaper than its graph.
pub(super) fn working_calls(language: Language, code: &str) -> impl Iterator<Item = &str> {
    const NO_CALLS: [&str; 14] = [
        "if",
        "for",
        "while",
        "switch",
        "catch",
        "func",
        "function",
        "Header",
        "Set",
        "WriteHeader",
        "NewEncoder",
        "Encode",
        "json",
        "status",
    ];
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '!';
    let names = code.match_indices('(').map(move |(at, _)| &code[code[..at].trim_end_matches(in_name).len()..at]);
    let names =
        names.map(|name| name.trim_start_matches('!')).filter(|name| !name.is_empty() && !NO_CALLS.contains(name));
    names.filter(move |name| meaning(None, name).is_none() && by_name(language, name) == CallKind::Work)
}
