//! What a call of a library amounts to. Whatever is not known here may do work.

use crate::form::{Expr, Form};
use crate::languages::Dialect;
use crate::vocabulary::{LibraryCall, is_listed, meaning};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CallKind {
    Wait,
    Log,
    /// Builds, converts or words a value, or reads the clock.
    Wrap,
    /// Arithmetic, which is work only on what varies.
    Operate,
    /// Adds its arguments to its receiver.
    Fill,
    Random,
    /// Hands its last argument to the caller, as a promise's `resolve` and a web handler's response do.
    Respond,
    Fail,
    Work,
}

// Library names, in lower case and without underscores.
const WAITS: &str = "sleep usleep nanosleep sleepfor delay settimeout";
const LOGS: &str = "debug debugf info infof warn warnf warning trace log logf printexc";
const OPERATIONS: &str = "floor ceil abs min max sin cos exp sqrt reverse isempty isblank";
const WRAPS: &str = "uuid uuid4 newv4 randomuuid isoformat toisostring torfc3339 strftime utcnow timedelta unix utc \
    gettime hours minutes seconds fromsecs frommillis boxed pin tovalue success repeat \
    milliseconds days minusdays minushours plusdays plushours unixnano currentthread interrupt stepby";
/// How a web handler starts to write its response.
const RESPONSES: [&str; 8] =
    ["res.", "w.Header()", "w.WriteHeader(", "json.NewEncoder(w)", "c.JSON(", "NextResponse.", "Response.", "resolve("];

/// `text` is the source of the whole call.
pub(super) fn kind(dialect: &Dialect, callee: &Expr, text: &str) -> CallKind {
    let Some(name) = callee.last_name() else { return CallKind::Work };
    let qualifier = if let Form::Member(object, _) = &callee.form { object.last_name() } else { None };
    if RESPONSES.iter().any(|start| text.starts_with(start)) {
        let is_body = is_listed(name, "json JSON send Encode resolve");
        return if is_body { CallKind::Respond } else { CallKind::Wrap };
    }
    // `JSON.parse` and `parse::<T>()` can fail, and `toString(36)` makes an identifier.
    if name == "parse" || name == "expect" || (name == "toString" && text.ends_with("(36)")) {
        return CallKind::Work;
    }
    by_name(dialect, qualifier, name)
}

fn by_name(dialect: &Dialect, qualifier: Option<&str>, name: &str) -> CallKind {
    use LibraryCall::*;
    let is_assertion = name.contains("assert");
    // Go's package, and not a list of that name.
    let makes_error = qualifier == Some("errors") && name.starts_with(char::is_uppercase);
    if is_listed(name, "Err Errorf reject bail! anyhow! ensure!") && qualifier != Some("logger") || makes_error {
        return CallKind::Fail;
    }
    match meaning(qualifier, name) {
        _ if is_assertion || name.starts_with("write") || name.starts_with("Fprint") => CallKind::Work,
        Some(Log | Print) => CallKind::Log,
        Some(Convert | Format | Collect | Map | Clock) => CallKind::Wrap,
        Some(Append | Put | Operate(crate::form::Operator::Add)) => CallKind::Fill,
        Some(View) if is_listed(name, "len length size") => CallKind::Operate,
        Some(Operate(_)) => CallKind::Operate,
        Some(Random) => CallKind::Random,
        Some(Exit) => CallKind::Fail,
        Some(_) => CallKind::Work,
        None => {
            let plain = name.replace('_', "").to_ascii_lowercase();
            let is_class = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
            let lists = [
                (WAITS, CallKind::Wait),
                (LOGS, CallKind::Log),
                (OPERATIONS, CallKind::Operate),
                (WRAPS, CallKind::Wrap),
            ];
            let constructs = name == "new" || (dialect.capitals_construct && is_class);
            let listed = lists.into_iter().find(|(list, _)| is_listed(&plain, list)).map(|(_, kind)| kind);
            listed.unwrap_or(if constructs { CallKind::Wrap } else { CallKind::Work })
        }
    }
}

/// The calls in `code` that may do work, as far as its text shows. This is much cheaper than lowering it.
pub(super) fn working_calls<'a>(dialect: &'a Dialect, code: &'a str) -> impl Iterator<Item = &'a str> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '!';
    let names = code.match_indices('(').map(move |(at, _)| &code[code[..at].trim_end_matches(in_name).len()..at]);
    names.filter(move |name| name.len() > 2 && by_name(dialect, None, name) == CallKind::Work)
}
