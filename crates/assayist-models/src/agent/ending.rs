//! Whose doing the end of an agent's run was. Only what is not the agent's is asked again: otherwise its successes
//! alone would be kept.

use assayist_sandbox::{End, Limit};

use super::output::{AgentReport, tail};

const SIGKILL: i32 = 9;
/// A shell's statuses for a program that it cannot execute or find.
const NOT_STARTED: [i32; 2] = [126, 127];

/// Phrases, in lower case, by which agents say that no task can succeed.
const FATAL: [&str; 11] = [
    "not logged in",
    "run /login",
    "authenticationerror",
    "authentication required",
    "authentication_error",
    "invalid api key",
    "401 unauthorized",
    "credit balance",
    "insufficient_quota",
    "current quota",
    "usage limit",
];

/// Phrases by which they say that their provider did not serve them.
const UNSERVED: [&str; 16] = [
    "ratelimiterror",
    "rate_limit_e",
    "rate limit exceeded",
    "rate limit reached",
    "too many requests",
    "resource_exhausted",
    "overloaded",
    "internal server error",
    "internalservererror",
    "bad gateway",
    "service unavailable",
    "serviceunavailable",
    "apiconnectionerror",
    "connection refused",
    "econnrefused",
    "reconnecting",
];

/// Errors that are the model's own doing, with their finish reasons. The first that matches counts.
const OWN_DOING: [(&str, &str); 10] = [
    ("loop detected", "loop_limit"),
    ("maximum session turns", "turn_limit"),
    ("exceeded the token limit", "length"),
    ("output token maximum", "length"),
    ("prompt is too long", "length"),
    ("context window is near", "stop"),
    ("context window", "length"),
    ("contextwindowexceeded", "length"),
    ("malformed function call", "stop"),
    ("unexpected tool call", "stop"),
];

#[derive(Debug, PartialEq)]
pub enum Ending {
    /// Its work is graded, with this finish reason.
    Own(&'static str),
    /// It failed with nothing but a complaint, as a program does that is not set up.
    Doubtful(String),
    /// A fault of its provider or of the machine.
    Fault(String),
}

pub fn is_fatal(error: &str) -> bool {
    mentions(error, &FATAL)
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// The finish reason that an error in an agent's output format stands for, unless it is a fault.
pub fn own_doing(error: &str) -> Option<&'static str> {
    let error = error.to_lowercase();
    OWN_DOING.iter().find(|(phrase, _)| error.contains(phrase)).map(|(_, reason)| *reason)
}

impl Ending {
    /// `has_worked`: whether it changed a file that it was given.
    pub fn of(end: End, report: &AgentReport, [stdout, stderr]: [&str; 2], has_worked: bool) -> Self {
        let last_words = tail(if stderr.trim().is_empty() { stdout } else { stderr });
        let error = report.error.as_deref();
        // After work, such words more likely come from its own test runs.
        let is_unserved = !has_worked && mentions(error.unwrap_or(last_words), &UNSERVED);
        let how = match (end, report.limit.or(error.and_then(own_doing)), error) {
            (End::Exceeded(Limit::Wall), _, Some(error)) if is_unserved => return Self::Fault(error.to_owned()),
            (End::Exceeded(Limit::Wall), ..) => return Self::Own("time_limit"),
            (End::Exceeded(_), ..) => return Self::Own("output_limit"),
            (_, Some(reason), _) => return Self::Own(reason),
            (.., Some(error)) => return Self::Fault(error.to_owned()),
            (End::Exited(0), ..) => return Self::Own("stop"),
            (End::Stopped | End::Signalled(SIGKILL), ..) => return Self::Fault(format!("it was killed: {last_words}")),
            (End::Exited(code), ..) => format!("exit status {code}: {last_words}"),
            (End::Signalled(signal), ..) => format!("killed by signal {signal}: {last_words}"),
        };
        let only_complained = stdout.trim().is_empty() && !stderr.trim().is_empty();
        if is_unserved || is_fatal(last_words) {
            Self::Fault(how)
        } else if !has_worked && (only_complained || NOT_STARTED.map(End::Exited).contains(&end)) {
            Self::Doubtful(how)
        } else {
            Self::Own("nonzero_exit")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AgentOutput;
    use crate::agent::output::read;

    fn ending(format: AgentOutput, end: End, stdout: &str) -> Ending {
        Ending::of(end, &read(format, stdout, ""), [stdout, ""], false)
    }

    #[test]
    fn giving_up_and_crashing_are_the_agents_own_and_an_outage_is_not() {
        for (end, stdout) in [(End::Exited(1), "Too hard."), (End::Exited(1), ""), (End::Signalled(11), "Working.")] {
            assert_eq!(ending(AgentOutput::Text, end, stdout), Ending::Own("nonzero_exit"));
        }
        assert!(matches!(ending(AgentOutput::Text, End::Exited(1), "503 Service Unavailable"), Ending::Fault(_)));
        let retrying = r#"{"type":"error","message":"Reconnecting... 3/5"}"#;
        assert!(matches!(ending(AgentOutput::Codex, End::Exceeded(Limit::Wall), retrying), Ending::Fault(_)));
        let overflowed = r#"{"type":"result","is_error":true,"result":"Prompt is too long"}"#;
        assert_eq!(ending(AgentOutput::Claude, End::Exited(1), overflowed), Ending::Own("length"));
    }

    #[test]
    fn geminis_error_event_gives_the_cause() {
        let after = |message: &str, status: &str| {
            let events =
                serde_json::json!([{"type": "error", "message": message}, {"type": "result", "status": status}]);
            ending(AgentOutput::Gemini, End::Exited(0), &events.to_string())
        };
        assert_eq!(after("Loop detected, stopping execution", "success"), Ending::Own("loop_limit"));
        assert_eq!(after("Agent execution blocked: by a hook", "success"), Ending::Own("stop"));
        assert_eq!(after("It exceeded the token limit.", "error"), Ending::Own("length"));
        assert_eq!(after("The model response was blocked due to safety.", "error"), Ending::Own("content_filter"));
        assert_eq!(after("An empty response.", "error"), Ending::Fault("An empty response.".into()));
    }
}
