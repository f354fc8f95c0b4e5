//! Whether what a program printed is what was expected.

use assayist_core::CaseRules;

/// Line by line, without trailing space. Floats need only be within the tolerance, if there is one; integers must be
/// exact. Without a tolerance lines are text, but LiveCodeBench's lines of numbers are compared by their exact values.
pub(crate) fn matches(expected: &str, actual: &str, rules: &CaseRules) -> bool {
    if rules.ignore_case {
        return lines_match(&expected.to_lowercase(), &actual.to_lowercase(), rules);
    }
    lines_match(expected, actual, rules)
}

fn lines_match(expected: &str, actual: &str, rules: &CaseRules) -> bool {
    // LiveCodeBench's expected outputs were cleaned of leading space, so there it cannot count.
    let trim = if rules.lcb_prelude { str::trim } else { str::trim_end };
    if rules.by_words {
        return words_match(expected, actual, |expected, actual| word_matches(expected, actual, rules));
    }
    let is_number = |word: &str| Decimal::parse(word).is_some();
    pairwise(trim(expected).split('\n'), trim(actual).split('\n'), |expected, actual| {
        let is_numeric = || match rules.tolerance > 0.0 {
            true => expected.split_whitespace().any(is_number),
            false => rules.lcb_prelude && expected.split_whitespace().all(is_number),
        };
        trim(expected) == trim(actual)
            || (is_numeric() && words_match(expected, actual, |expected, actual| word_matches(expected, actual, rules)))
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

fn word_matches(expected: &str, actual: &str, rules: &CaseRules) -> bool {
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
        (Ok(expected), Ok(actual)) if is_float && rules.tolerance > 0.0 && expected.is_finite() => {
            let scale = if rules.absolute_only { 1.0 } else { expected.abs().max(1.0) };
            // The slack absorbs the rounding of a difference that is exactly the tolerance in decimal.
            (actual - expected).abs() <= rules.tolerance * scale * (1.0 + 1e-9) + expected.abs() * f64::EPSILON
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
        let rules = CaseRules { tolerance: 1e-6, lcb_prelude: true, ..CaseRules::default() };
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

    #[test]
    fn without_a_tolerance_only_livecodebench_reads_numbers() {
        let (own, lcb) = (CaseRules::default(), CaseRules { lcb_prelude: true, ..CaseRules::default() });
        for (expected, actual, as_lcb) in
            [("3.20", "3.2", true), ("v 3.20", "v 3.2", false), ("7 8", "7  8", true), ("5000000.00", "5000001", false)]
        {
            assert_eq!([&own, &lcb].map(|rules| matches(expected, actual, rules)), [false, as_lcb], "{expected}");
        }
    }

    #[test]
    fn an_absolute_tolerance_does_not_grow_and_letter_case_can_be_free() {
        let rules = CaseRules { tolerance: 1e-3, absolute_only: true, ignore_case: true, ..CaseRules::default() };
        assert!(matches("Area 4000.5", "AREA 4000.501", &rules));
        assert!(!matches("Area 4000.5", "Area 4000.51", &rules));
    }
}
