//! Whether what a program printed is what was expected.

use assayist_core::CaseRules;

/// Line by line, without trailing space. Floats need only be within the tolerance; integers must be exact.
pub(crate) fn matches(expected: &str, actual: &str, rules: &CaseRules) -> bool {
    // LiveCodeBench's expected outputs were cleaned of leading space, so there it cannot count.
    let trim = if rules.lcb_prelude { str::trim } else { str::trim_end };
    pairwise(trim(expected).split('\n'), trim(actual).split('\n'), |expected, actual| {
        trim(expected) == trim(actual)
            || (expected.split_whitespace().any(|word| Decimal::parse(word).is_some())
                && words_match(expected, actual, |expected, actual| word_matches(expected, actual, rules.tolerance)))
    })
}

/// Line by line, trimmed. A line of numbers matches one of exactly the same values.
pub(crate) fn matches_as_lcb(expected: &str, actual: &str) -> bool {
    let same_number = |expected: &str, actual: &str| {
        Decimal::parse(expected).is_some_and(|value| Some(value) == Decimal::parse(actual))
    };
    pairwise(expected.trim().split('\n'), actual.trim().split('\n'), |expected, actual| {
        expected.trim() == actual.trim() || words_match(expected, actual, same_number)
    })
}

fn words_match(expected: &str, actual: &str, same: impl Fn(&str, &str) -> bool) -> bool {
    pairwise(expected.split_whitespace(), actual.split_whitespace(), same)
}

fn pairwise<'a>(
    mut expected: impl Iterator<Item = &'a str>,
    mut actual: impl Iterator<Item = &'a str>,
    same: impl Fn(&str, &str) -> bool,
) -> bool {
    expected.all(|expected| actual.next().is_some_and(|actual| same(expected, actual))) && actual.next().is_none()
}

fn word_matches(expected: &str, actual: &str, tolerance: f64) -> bool {
    if expected == actual {
        return true;
    }
    let (Some(exact), Some(given)) = (Decimal::parse(expected), Decimal::parse(actual)) else { return false };
    // `0011` is not `11`, and the hash `12e3` is not a float.
    if !expected.contains(['.', '-', '+']) && !actual.contains('.') {
        return false;
    }
    let is_float = expected.contains('.') || expected.contains("e-");
    match (expected.parse::<f64>(), actual.parse::<f64>()) {
        _ if exact == given => true,
        (Ok(expected), Ok(actual)) if is_float && tolerance > 0.0 && expected.is_finite() => {
            // The slack absorbs the rounding of a difference that is exactly the tolerance in decimal.
            (actual - expected).abs() <= tolerance * expected.abs().max(1.0) * (1.0 + 1e-9)
        }
        _ => false,
    }
}

/// A decimal number of any length, in one form for each value.
#[derive(Debug, Default, PartialEq, Eq)]
struct Decimal {
    negative: bool,
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn parse(word: &str) -> Option<Self> {
        let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let exponent = i64::from(exponent.parse::<i32>().ok()?);
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let significant = digits.trim_end_matches('0');
        if significant.is_empty() {
            return Some(Self::default());
        }
        Some(Self {
            negative: word.starts_with('-'),
            digits: significant.trim_start_matches('0').to_owned(),
            exponent: exponent + whole.len() as i64 - significant.len() as i64,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ours_beside_livecodebench() {
        let rules = CaseRules { tolerance: 1e-6, checker: None, lcb_prelude: true };
        let cases = [
            ("1 2\nYes\n", " 1  2 \r\nYes\n\n", true, true),
            ("Yes", "yes", false, false),
            ("a b", "a  b", false, false),
            ("1\n2", "1 2", false, false),
            ("1\n2", "1\n\n2", false, false),
            ("1", "1\n1", false, false),
            ("1 2", "1", false, false),
            ("", "\n", true, true),
            ("1", "1.0", true, true),
            ("1500.0", "1.5e3", true, true),
            ("0.000", "-0.0", true, true),
            ("0.5", "0.500001", true, false),
            ("0.5", "0.500002", false, false),
            ("area 2000000.0", "area 2000001", true, false),
            ("0.5", "nan", false, false),
            ("0.5", "1e999", false, false),
            ("50000000000000001", "50000000000000000", false, false),
            ("50000000000000001", "50000000000000000.0", false, false),
            ("-10000000", "-10000001", false, false),
            ("3", "3.0000001", false, false),
            ("0011", "11", false, true),
            ("12e3", "120e2", false, true),
        ];
        for (expected, actual, ours, theirs) in cases {
            let verdicts = (matches(expected, actual, &rules), matches_as_lcb(expected, actual));
            assert_eq!(verdicts, (ours, theirs), "{expected:?} and {actual:?}");
        }
    }

    #[test]
    fn elsewhere_leading_space_counts_and_floats_are_exact() {
        let rules = CaseRules::default();
        assert!(matches(" *\n***", " * \n***\n", &rules));
        assert!(!matches(" *\n***", "*\n***", &rules));
        assert!(!matches("0.5", "0.5000000000000000001", &rules));
    }
}
