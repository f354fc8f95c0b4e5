//! What an agent says about its own run: its last message, tokens, cost and errors.

use std::cmp::Reverse;
use std::sync::LazyLock;

use assayist_core::Usage;
use regex::Regex;
use serde_json::Value;

use super::ending::own_doing;
use crate::AgentOutput;
use crate::wire::{anthropic, count, text};

const LONGEST_TRANSCRIPT: usize = 1 << 20;
const LAST_WORDS: usize = 400;

#[derive(Debug, Default, PartialEq)]
pub struct AgentReport {
    pub message: String,
    pub usage: Usage,
    /// The limit of its own at which it stopped, as a finish reason. What it wrote until then counts.
    pub limit: Option<&'static str>,
    /// Why it could not do its work.
    pub error: Option<String>,
    /// The models that it says answered, the one that wrote most first.
    pub models: Vec<String>,
}

pub fn read(format: AgentOutput, stdout: &str, stderr: &str) -> AgentReport {
    match format {
        AgentOutput::Text => AgentReport { message: stdout.to_owned(), ..AgentReport::default() },
        AgentOutput::Claude => result_event(&events(stdout), anthropic::usage),
        AgentOutput::Cursor => result_event(&events(stdout), cursor_usage),
        AgentOutput::Codex => codex(&events(stdout)),
        AgentOutput::Gemini => gemini(&events(stdout), stderr),
        AgentOutput::Aider => aider(stdout),
    }
}

/// One JSON value, a list of them, or one a line among other output.
fn events(stdout: &str) -> Vec<Value> {
    match serde_json::from_str(stdout) {
        Ok(Value::Array(events)) => events,
        Ok(event) => vec![event],
        Err(_) => stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect(),
    }
}

/// Claude Code and Cursor end with the same kind of event.
fn result_event(events: &[Value], usage: fn(&Value) -> Usage) -> AgentReport {
    let Some(result) = events.iter().rfind(|event| event["type"] == "result") else { return AgentReport::default() };
    let subtype = text(&result["subtype"]);
    let message = text(&result["result"]);
    let failed = result["is_error"] == true || subtype.starts_with("error");
    AgentReport {
        usage: Usage { cost: result["total_cost_usd"].as_f64(), ..usage(&result["usage"]) },
        limit: match subtype.as_str() {
            "error_max_turns" => Some("turn_limit"),
            "error_max_budget_usd" => Some("cost_limit"),
            _ => None,
        },
        error: failed.then(|| {
            if message.is_empty() { format!("{subtype} {}", text(&result["errors"][0])) } else { message.clone() }
        }),
        message,
        models: Vec::new(),
    }
}

fn cursor_usage(usage: &Value) -> Usage {
    let cached_tokens = count(&usage["cacheReadTokens"]);
    Usage {
        input_tokens: count(&usage["inputTokens"]) + count(&usage["cacheWriteTokens"]) + cached_tokens,
        cached_tokens,
        cache_write_tokens: count(&usage["cacheWriteTokens"]),
        output_tokens: count(&usage["outputTokens"]),
        ..Usage::default()
    }
}

fn codex(events: &[Value]) -> AgentReport {
    let mut report = AgentReport::default();
    for event in events {
        match event["type"].as_str() {
            Some("item.completed") if event["item"]["type"] == "agent_message" => {
                report.message = text(&event["item"]["text"])
            }
            Some("turn.completed") => {
                let usage = &event["usage"];
                report.usage.input_tokens += count(&usage["input_tokens"]);
                report.usage.cached_tokens += count(&usage["cached_input_tokens"]);
                report.usage.output_tokens += count(&usage["output_tokens"]);
                report.usage.reasoning_tokens += count(&usage["reasoning_output_tokens"]);
                // It also reports errors from which it then recovers.
                report.error = None;
            }
            Some("turn.failed") => report.error = Some(text(&event["error"]["message"])),
            Some("error") => report.error = Some(text(&event["message"])),
            _ => {}
        }
    }
    report
}

fn gemini(events: &[Value], stderr: &str) -> AgentReport {
    const TURN_LIMIT: &str = "FatalTurnLimitedError";
    let mut report =
        AgentReport { limit: stderr.contains(TURN_LIMIT).then_some("turn_limit"), ..AgentReport::default() };
    // The result does not repeat what an error event said.
    let mut complaint = String::new();
    for event in events {
        match event["type"].as_str() {
            Some("error") => {
                complaint = text(&event["message"]);
                let blocked = complaint.contains("response was blocked").then_some("content_filter");
                report.limit = blocked.or(own_doing(&complaint)).or(report.limit);
            }
            Some("message") if event["role"] == "assistant" => report.message += &text(&event["content"]),
            Some("tool_use") => report.message.clear(),
            Some("result") => {
                let stats = &event["stats"];
                report.usage.input_tokens = count(&stats["input_tokens"]);
                report.usage.cached_tokens = count(&stats["cached"]);
                // Thinking is only in the total.
                let rest = count(&stats["total_tokens"]).saturating_sub(report.usage.input_tokens);
                report.usage.output_tokens = count(&stats["output_tokens"]).max(rest);
                let cause = event["error"]["message"].as_str().unwrap_or(&complaint);
                report.error = (event["status"] == "error").then(|| cause.to_owned());
                let mut models: Vec<_> = stats["models"].as_object().into_iter().flatten().collect();
                // A model that only refused requests is listed too.
                models.retain(|(_, used)| used["total_tokens"] != 0);
                models.sort_by_key(|(_, used)| Reverse(count(&used["output_tokens"])));
                report.models = models.into_iter().map(|(name, _)| name.clone()).collect();
                report.limit = report.limit.or((event["error"]["type"] == TURN_LIMIT).then_some("turn_limit"));
            }
            _ => {}
        }
    }
    report
}

/// aider prints prose, and exits with 0 even when it never reached its model. A `Tokens:` line follows each reply.
fn aider(stdout: &str) -> AgentReport {
    let after_banner =
        stdout.split_once("Aider v").and_then(|(_, rest)| rest.split_once("\n\n")).map_or(stdout, |(_, rest)| rest);
    let replies = after_banner.rsplit_once("\nTokens: ").map_or("", |(replies, _)| replies);
    static THINKING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)(?:-+\s+)?► \*\*THINKING\*\*.*?(?:► \*\*ANSWER\*\*|(\nTokens: )|\z)").unwrap()
    });
    let replies = THINKING.replace_all(replies, "$1");
    let mut report = AgentReport { message: replies.trim().to_owned(), ..AgentReport::default() };
    let mut exchanges = stdout.split("\nTokens: ");
    let mut ending = exchanges.next().unwrap_or_default();
    let mut has_replied = false;
    for exchange in exchanges {
        // Its figures come first, and may be wrapped over lines.
        let words: Vec<_> = exchange.split_whitespace().take(16).collect();
        let before =
            |label| words.windows(2).find(|pair| pair[1].trim_end_matches([',', '.']) == label).map(|pair| pair[0]);
        report.usage.input_tokens += before("sent").and_then(rounded_tokens).unwrap_or(0);
        report.usage.output_tokens += before("received").and_then(rounded_tokens).unwrap_or(0);
        report.usage.cost =
            before("session").and_then(|cost| cost.strip_prefix('$')?.parse().ok()).or(report.usage.cost);
        (ending, has_replied) = (exchange, true);
    }
    if ending.contains("has hit a token limit") {
        report.limit = Some("length");
    } else if let Some(start) = ending.rfind("\nlitellm.") {
        report.error = Some(ending[start..].trim().to_owned());
    } else if !has_replied {
        report.error = Some(format!("it got no reply from its model: {}", tail(stdout)));
    }
    report
}

/// `950` or `2.4k`.
fn rounded_tokens(figure: &str) -> Option<u64> {
    let (number, unit) = figure.strip_suffix('k').map_or((figure, 1.0), |number| (number, 1000.0));
    Some(u64::from((number.parse::<f64>().ok()? * unit).round() as u32))
}

pub fn tail(text: &str) -> &str {
    let text = text.trim_end();
    &text[text.ceil_char_boundary(text.len().saturating_sub(LAST_WORDS))..]
}

/// Leaves out the middle of a text that is too long to store.
pub fn abridge(text: &str) -> String {
    if text.len() <= LONGEST_TRANSCRIPT {
        return text.to_owned();
    }
    let start = text.floor_char_boundary(LONGEST_TRANSCRIPT / 2);
    let end = text.ceil_char_boundary(text.len() - LONGEST_TRANSCRIPT / 2);
    format!("{}\n[{} bytes left out]\n{}", &text[..start], end - start, &text[end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(format: AgentOutput, stdout: &str) -> (String, [u64; 3], Option<f64>) {
        let AgentReport { message, usage, limit, error, .. } = read(format, stdout, "");
        assert_eq!((limit, error), (None, None));
        (message, [usage.input_tokens, usage.cached_tokens, usage.output_tokens], usage.cost)
    }

    #[test]
    fn each_format_gives_the_last_message_and_the_usage() {
        let claude = r#"{"type":"assistant"}
            a warning
            {"type":"result","subtype":"success","result":"done","total_cost_usd":0.5,"usage":{"input_tokens":1,"cache_read_input_tokens":2,"output_tokens":4}}"#;
        assert_eq!(summary(AgentOutput::Claude, claude), ("done".into(), [3, 2, 4], Some(0.5)));
        let cursor = r#"{"type":"result","subtype":"success","is_error":false,"result":"done",
            "usage":{"inputTokens":1,"outputTokens":8,"cacheReadTokens":2,"cacheWriteTokens":4}}"#;
        assert_eq!(summary(AgentOutput::Cursor, cursor), ("done".into(), [7, 2, 8], None));
        let codex = r#"{"type":"error","message":"Reconnecting"}
            {"type":"item.completed","item":{"type":"agent_message","text":"done"}}
            {"type":"item.completed","item":{"type":"reasoning","text":"hm"}}
            {"type":"turn.completed","usage":{"input_tokens":3,"cached_input_tokens":2,"output_tokens":4}}"#;
        assert_eq!(summary(AgentOutput::Codex, codex), ("done".into(), [3, 2, 4], None));
        let gemini = r#"{"type":"message","role":"assistant","content":"first"}
            {"type":"tool_use"}
            {"type":"message","role":"assistant","content":"do"}
            {"type":"message","role":"assistant","content":"ne"}
            {"type":"result","status":"success","stats":{"total_tokens":7,"input_tokens":3,"cached":2,"output_tokens":1}}"#;
        assert_eq!(summary(AgentOutput::Gemini, gemini), ("done".into(), [3, 2, 4], None));
        let aider = "Aider v0.86.2\nModel: m\n\nlitellm.RateLimitError: wait\ncode\nTokens: 2.4k sent, 95 received. Cost: $0.01 message, $0.01 session.\n\
                     more\nTokens: 11k sent, 5 received. Cost: $0.02 message, $0.03\nsession.\nApplied edit";
        let (message, tokens, cost) = summary(AgentOutput::Aider, aider);
        assert!(message.starts_with("litellm") && message.ends_with("more"), "{message}");
        assert_eq!((tokens, cost), ([13_400, 0, 100], Some(0.03)));
    }

    #[test]
    fn aiders_thinking_is_no_part_of_its_answer() {
        let thinking = "--------------\n► **THINKING**\n\na draft\n\n";
        let (answer, tokens) = ("------------\n► **ANSWER**\n\nNo such thing.", "\nTokens: 1 sent, 1 received.\n");
        assert_eq!(summary(AgentOutput::Aider, &[thinking, answer, tokens].concat()).0, "No such thing.");
        assert_eq!(summary(AgentOutput::Aider, &[thinking, tokens].concat()).0, "");
        let twice = summary(AgentOutput::Aider, &[thinking, tokens, "Later.", tokens].concat()).0;
        assert!(twice.ends_with("Later.") && !twice.contains("draft"), "{twice}");
    }

    #[test]
    fn errors_are_told_from_limits() {
        for (format, stdout) in [
            (AgentOutput::Claude, r#"{"type":"result","subtype":"success","is_error":true,"result":"broken"}"#),
            (AgentOutput::Codex, r#"{"type":"turn.failed","error":{"message":"broken"}}"#),
            (AgentOutput::Gemini, r#"{"type":"result","status":"error","error":{"message":"broken"}}"#),
            (AgentOutput::Aider, "a\nTokens: 1 sent, 1 received.\nlitellm.APIError: broken"),
            (AgentOutput::Aider, "broken"),
        ] {
            let report = read(format, stdout, "");
            assert!(report.error.unwrap().ends_with("broken") && report.limit.is_none(), "{stdout}");
        }
        for (format, stdout, limit) in [
            (AgentOutput::Claude, r#"{"type":"result","subtype":"error_max_turns"}"#, "turn_limit"),
            (
                AgentOutput::Gemini,
                r#"{"type":"result","status":"error","error":{"type":"FatalTurnLimitedError"}}"#,
                "turn_limit",
            ),
            (AgentOutput::Aider, "Model m has hit a token limit!", "length"),
        ] {
            assert_eq!(read(format, stdout, "").limit, Some(limit));
        }
    }

    #[test]
    fn a_long_transcript_keeps_both_ends() {
        let abridged = abridge(&format!("a{}z", "é".repeat(LONGEST_TRANSCRIPT)));
        assert!(abridged.starts_with("aé") && abridged.ends_with("éz") && abridged.len() < LONGEST_TRANSCRIPT + 50);
    }
}
