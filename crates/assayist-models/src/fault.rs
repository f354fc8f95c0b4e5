//! What went wrong with a request, and whether asking again can help.

use std::time::Duration;

use assayist_core::{Finish, Usage};
use assayist_io::http::retry_after;
use reqwest::header::HeaderMap;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// May pass by itself. The server may have acted on the request.
    Transient,
    /// No connection was made.
    Unreachable,
    /// A rate limit or an overloaded server: ask again, with fewer requests at once.
    Throttled,
    /// This request will never succeed, but others may.
    Rejected,
    BadKey,
    NoQuota,
    /// No such model or address.
    NotFound,
}

/// What a failed try cost.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Bill {
    #[default]
    Nothing,
    Known(Box<Usage>),
    /// The provider may have done the work.
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub retry_after: Option<Duration>,
    pub bill: Bill,
    /// The finish reason, where the error stands for what other providers send as a reply: a filter's block, or a loop.
    pub ending: Option<String>,
}

/// The finish reason of a reply that the server stopped because the model repeated itself.
pub const REPETITION: &str = "repetition_limit";

/// Codes and phrases, in lower case, by which providers say that waiting will not help.
const NO_QUOTA: [&str; 9] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "usage_limit_exceeded",
    "api usage limits",
    "spend_limit",
    "billing_error",
    "billing_not_active",
    "billing_hard_limit",
];
/// Gemini and OpenRouter answer a spent daily quota with a hint to retry in seconds.
const DAILY_QUOTA: [&str; 2] = ["perday", "per-day"];
const BAD_KEY: [&str; 5] =
    ["invalid_api_key", "authentication_error", "api_key_invalid", "api key not valid", "valid api key"];
const TOO_LONG: [&str; 4] = ["request too large", "exceed_context_size", "context_length_exceeded", "context length"];

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None, bill: Bill::Nothing, ending: None }
    }

    pub fn maybe_billed(self) -> Self {
        Self { bill: Bill::Unknown, ..self }
    }

    /// From a response that is no success.
    pub fn from_response(status: u16, headers: &HeaderMap, body: &Value) -> Self {
        let retry_after = retry_after(headers);
        let should_retry = headers.get("x-should-retry").and_then(|value| value.to_str().ok());
        let kind = match (classify(status, body), should_retry) {
            // OpenRouter holds credit back for requests in flight, and then says when to return.
            (FaultKind::NoQuota, _) if status == 402 && retry_after.is_some() => FaultKind::Throttled,
            (FaultKind::Rejected, Some("true")) => FaultKind::Transient,
            (FaultKind::Transient | FaultKind::Throttled, Some("false")) => FaultKind::Rejected,
            (kind, _) => kind,
        };
        // A gateway that gives up says nothing of the server behind it.
        let bill = if matches!(status, 408 | 502 | 504 | 520 | 524) { Bill::Unknown } else { Bill::Nothing };
        Self {
            kind,
            message: format!("HTTP {status}: {}", describe(body)),
            retry_after,
            bill,
            ending: ending(status, body),
        }
    }

    /// From an error that came inside a successful response, a stream or a batch's results.
    pub fn from_body(error: &Value) -> Self {
        let inner = innermost(error);
        let code = inner["code"].as_u64().or_else(|| inner["code"].as_str()?.parse().ok());
        let status = code.and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
        let status = status.unwrap_or(match inner["type"].as_str() {
            Some("invalid_request_error" | "request_too_large") => 400,
            Some("permission_error") => 403,
            Some("not_found_error") => 404,
            Some("rate_limit_error" | "overloaded_error") => 429,
            _ => 500,
        });
        Self { ending: ending(status, error), ..Self::new(classify(status, error), describe(error)) }
    }

    pub fn is_retryable(&self) -> bool {
        matches!(self.kind, FaultKind::Transient | FaultKind::Unreachable | FaultKind::Throttled)
    }
}

fn ending(status: u16, body: &Value) -> Option<String> {
    const FILTER_CODES: [&str; 3] = ["content_filter", "content_policy_violation", "invalid_prompt"];
    let (code, message) = (innermost(body)["code"].as_str(), describe(body).to_lowercase());
    let says = |phrase| message.contains(phrase);
    if says("token repeat limit reached") {
        Some(REPETITION.to_owned())
    } else if status == 403 && (says("moderation") || says("flagged")) {
        Some(Finish::filter_reason("moderation"))
    } else if status == 400 && says("blocked by content filtering policy") {
        Some(Finish::filter_reason("output blocked"))
    } else {
        code.filter(|code| FILTER_CODES.contains(code)).map(Finish::filter_reason)
    }
}

fn classify(status: u16, body: &Value) -> FaultKind {
    let text = body.to_string().to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    match status {
        // Comes first, since a moderation error quotes the prompt.
        403 if says(&["moderation", "flagged"]) => FaultKind::Rejected,
        429 if says(&DAILY_QUOTA) => FaultKind::NoQuota,
        _ if status == 402 || says(&NO_QUOTA) => FaultKind::NoQuota,
        _ if matches!(status, 401 | 403 | 407) || says(&BAD_KEY) => FaultKind::BadKey,
        _ if matches!(status, 300..400 | 404 | 405) || says(&["model_not_found", "not a valid model"]) => {
            FaultKind::NotFound
        }
        _ if says(&TOO_LONG) => FaultKind::Rejected,
        429 | 503 | 529 => FaultKind::Throttled,
        408 | 409 | 500.. => FaultKind::Transient,
        _ => FaultKind::Rejected,
    }
}

/// Providers wrap the error in `error` once or twice, and Gemini puts that in a list.
fn innermost(body: &Value) -> &Value {
    body.get(0).or_else(|| body.get("error").filter(|error| !error.is_null())).map_or(body, innermost)
}

fn describe(body: &Value) -> String {
    let error = innermost(body);
    let message = error.as_str().or(error["message"].as_str()).or(error["detail"].as_str());
    let message = message.map_or_else(|| error.to_string(), str::to_owned);
    // OpenRouter's own message only says that the host failed.
    match error["metadata"]["raw"].as_str() {
        Some(cause) => format!("{message}: {cause}"),
        None => message,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn the_body_decides_as_much_as_the_status() {
        let gemini = |quota| {
            json!([{"error": {"message": "You exceeded your current quota, please check your plan and billing details.",
                              "details": [{"violations": [{"quotaId": quota}]}]}}])
        };
        for (status, body, kind) in [
            (429, json!({"error": {"code": "rate_limit_exceeded"}}), FaultKind::Throttled),
            (429, json!({"error": {"type": "insufficient_quota"}}), FaultKind::NoQuota),
            (429, json!({"error": {"code": "project_spend_limit_exceeded"}}), FaultKind::NoQuota),
            (429, json!({"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}), FaultKind::NoQuota),
            (429, json!({"error": {"message": "Request too large for m on tokens per min"}}), FaultKind::Rejected),
            (429, gemini("GenerateRequestsPerDayPerProjectPerModel"), FaultKind::NoQuota),
            (429, gemini("GenerateRequestsPerMinutePerProjectPerModel"), FaultKind::Throttled),
            (400, json!({"error": {"message": "Your credit balance is too low"}}), FaultKind::NoQuota),
            (400, json!([{"error": {"message": "API key not valid."}}]), FaultKind::BadKey),
            (400, json!({"error": {"message": "bad input: def rent(costPerDay, billing_cycle)"}}), FaultKind::Rejected),
            (403, json!({"error": {"message": "Your input was flagged"}}), FaultKind::Rejected),
            (403, json!("Forbidden"), FaultKind::BadKey),
            (500, json!({"error": "the input length exceeds the context length"}), FaultKind::Rejected),
            (502, json!("<html>"), FaultKind::Transient),
            (529, json!({}), FaultKind::Throttled),
        ] {
            assert_eq!(Fault::from_response(status, &headers(&[]), &body).kind, kind, "{status} {body}");
        }
    }

    #[test]
    fn headers_override_the_status() {
        let kind = |status, pairs| Fault::from_response(status, &headers(pairs), &json!({})).kind;
        assert_eq!(kind(500, &[("x-should-retry", "false")]), FaultKind::Rejected);
        assert_eq!(kind(400, &[("x-should-retry", "true")]), FaultKind::Transient);
        assert_eq!(kind(402, &[("retry-after", "1")]), FaultKind::Throttled);
        assert_eq!(kind(402, &[]), FaultKind::NoQuota);
    }

    #[test]
    fn retry_after_is_read_in_every_form() {
        let seconds = |pairs| retry_after(&headers(pairs)).map(|wait| wait.as_secs_f64());
        assert_eq!(seconds(&[("retry-after", "2"), ("retry-after-ms", "250")]), Some(0.25));
        assert_eq!(seconds(&[("retry-after", "1.5")]), Some(1.5));
        let dates = [("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), ("date", "Sun, 06 Nov 1994 08:49:30 GMT")];
        assert_eq!(seconds(&dates), Some(7.0));
        for nonsense in ["-1", "NaN", "1e99", "soon"] {
            assert_eq!(retry_after(&headers(&[("retry-after", nonsense)])), None);
        }
    }
}
