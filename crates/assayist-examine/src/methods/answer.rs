//! What running a method gave, and whether that is the true answer. The comparison is made here, outside the sandbox.

use std::fmt::Display;
use std::sync::LazyLock;

use assayist_core::attempt::Runtime;
use assayist_core::{Outcome, Tests, Verdict};
use assayist_grade::Execution;
use regex::Regex;
use serde_json::value::RawValue;

use super::reply::pattern;

const LONGEST_ANSWER: usize = 2000;
/// How each language writes that it has no value.
const NOTHING: [&str; 7] = ["", "None", "null", "undefined", "<nil>", "(null)", "()"];

static DECIMAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([+-]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]{1,9}))?$"));

pub(super) struct MethodRun {
    /// `None` where the failure was ours.
    pub runtime: Option<Runtime>,
    pub answer: Option<String>,
    pub seconds: Option<f64>,
    /// A pass until an answer is compared.
    pub verdict: Verdict,
}

impl MethodRun {
    pub fn new(runtime: Runtime, outcome: Outcome, message: &str) -> Self {
        Self { runtime: Some(runtime), answer: None, seconds: None, verdict: Verdict::new(outcome, clip(message)) }
    }

    pub fn our_failure(error: impl Display) -> Self {
        Self { runtime: None, ..Self::new(Runtime::TransportError, Outcome::HarnessError, &format!("{error:#}")) }
    }

    pub fn returning(answer: Option<&str>, seconds: f64) -> Self {
        let response = match answer.map(str::trim).filter(|answer| !NOTHING.contains(answer)) {
            Some(answer) => Self { answer: Some(clip(answer)), ..Self::new(Runtime::Answer, Outcome::Passed, "") },
            None => Self::new(Runtime::NullAnswer, Outcome::WrongAnswer, "the method gave no answer"),
        };
        Self { seconds: Some(seconds), ..response }
    }
}

impl From<Execution> for MethodRun {
    fn from(Execution { outcome, message, value, seconds, .. }: Execution) -> Self {
        let runtime = match outcome {
            Outcome::Passed => return Self::returning(value.as_deref(), seconds),
            Outcome::HarnessError => return Self::our_failure(message),
            Outcome::CompileError => return Self::new(Runtime::CompileError, outcome, &message),
            Outcome::Timeout => Runtime::Timeout,
            _ => Runtime::Exception,
        };
        Self { seconds: Some(seconds), ..Self::new(runtime, outcome, &message) }
    }
}

fn clip(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_ANSWER)].to_owned()
}

/// A JSON string's content, or any other value as it is written, so that no digit is lost.
pub(super) fn json_as_text(value: &RawValue) -> String {
    serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned())
}

/// A problem's true answer.
pub(super) struct Expected {
    pub text: String,
    tolerance: f64,
}

impl Expected {
    /// `None` for a problem without an answer.
    pub fn of(tests: &Tests) -> Option<Self> {
        let Tests::Calls { cases, rules } = tests else { return None };
        let [case] = &cases[..] else { return None };
        let text = json_as_text(serde_json::from_str(&case.output).ok()?);
        Some(Self { tolerance: if text.contains('.') { rules.tolerance } else { 0.0 }, text })
    }

    /// The same text, or the same decimal number.
    pub fn is(&self, answer: &str) -> bool {
        let is_near =
            |(true_value, value): (f64, f64)| (value - true_value).abs() <= self.tolerance * true_value.abs().max(1.0);
        answer == self.text
            || decimal(answer).is_some_and(|answer| Some(answer) == decimal(&self.text))
            || (self.tolerance > 0.0 && self.text.parse().ok().zip(answer.parse().ok()).is_some_and(is_near))
    }
}

pub(super) fn is_number(text: &str) -> bool {
    decimal(text).is_some()
        || text.split_once('/').is_some_and(|(above, below)| decimal(above).and(decimal(below)).is_some())
}

/// Whether it is negative, its digits without zeros at either end, and the power of ten that they are multiplied by.
fn decimal(text: &str) -> Option<(bool, String, i64)> {
    let parts = DECIMAL.captures(text)?;
    let part = |index| parts.get(index).map_or("", |part| part.as_str());
    let all = [part(2), part(3)].concat();
    let significant = all.trim_end_matches('0');
    let exponent = part(4).parse().unwrap_or(0) - part(3).len() as i64 + (all.len() - significant.len()) as i64;
    match significant.trim_start_matches('0') {
        _ if all.is_empty() => None,
        "" => Some((false, String::new(), 0)),
        digits => Some((part(1) == "-", digits.to_owned(), exponent)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_equal_as_text_or_as_exact_decimals() {
        let is = |text: &str, answer| Expected { text: text.to_owned(), tolerance: 0.0 }.is(answer);
        for (text, answer) in [("1200", "1.2E3"), ("0.50", ".5"), ("0", "-0.0"), ("123/59", "123/59"), ("42", "42.0")] {
            assert!(is(text, answer), "{text} {answer}");
        }
        for (text, answer) in
            [("9007199254740993", "9007199254740992"), ("0.5", "0.501"), ("5", "-5"), ("0", "."), ("12", "120")]
        {
            assert!(!is(text, answer), "{text} {answer}");
        }
    }
}
