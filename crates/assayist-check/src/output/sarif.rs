//! SARIF 2.1.0. What was not analysed is in the invocation's notifications.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{in_full, text, unheeded};
use crate::finding::{Confidence, Finding, Review};
use crate::rules;

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn artifact(path: &str) -> Value {
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    json!({"uri": format!("{scheme}{}", utf8_percent_encode(path, NOT_IN_A_PATH))})
}

/// In a message, brackets make links and braces take arguments.
fn message(plain: &str) -> Value {
    json!({"text": plain.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

fn result(finding: &Finding) -> Value {
    let region = json!({"startLine": finding.line, "startColumn": finding.column, "endColumn": finding.end_column});
    json!({
        "ruleId": finding.rule,
        "level": match finding.confidence {
            Confidence::High => "error",
            Confidence::Medium => "warning",
            Confidence::Low => "note",
        },
        "message": message(&in_full(finding)),
        "locations": [{"physicalLocation": {"artifactLocation": artifact(&finding.path), "region": region}}],
        "properties": {"name": finding.name, "confidence": finding.confidence},
    })
}

pub fn log(review: &Review) -> Value {
    let rules = rules::all().map(|rule| {
        json!({
            "id": rule.id,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.explanation},
            "help": {"text": rule.remedy},
            "properties": {"tags": [rule.family]},
        })
    });
    let skipped = review.skipped.iter().map(|file| {
        let what = if file.partial { "Checked only in part" } else { "Skipped" };
        let locations = json!([{"physicalLocation": {"artifactLocation": artifact(&file.path)}}]);
        json!({"level": "warning", "message": {"text": format!("{what}: {}", file.reason)}, "locations": locations})
    });
    let exceptions = review.exceptions.iter().map(|added| {
        let place = json!({"artifactLocation": artifact(&added.path), "region": {"startLine": added.line}});
        json!({"level": "warning", "message": message(&unheeded(added)), "locations": [{"physicalLocation": place}]})
    });
    // An error here would say that the run was cut short.
    let problems = review.problems.iter().map(|problem| json!({"level": "warning", "message": message(problem)}));
    let checkers =
        text::checkers_needed(review).into_iter().map(|line| json!({"level": "note", "message": message(&line)}));
    let unverified = (!review.unverified.is_empty()).then(
        || json!({"level": "note", "message": {"text": format!("Names left unverified: {}", review.unverified.len())}}),
    );
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "assayist", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()}},
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": skipped.chain(exceptions).chain(problems).chain(unverified).chain(checkers).collect::<Vec<_>>(),
            }],
            "results": review.findings.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}
